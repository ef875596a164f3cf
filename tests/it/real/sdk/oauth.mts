// The official SDK's authorization server, and on another port an MCP server that takes only its tokens.
// `oauth.mts SECONDS open|closed|slow` sets how long tokens last, and whether clients may register or renewals are slow.
// It prints the MCP server's URL, and then each event.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { AccessDeniedError, InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import * as routers from "@modelcontextprotocol/sdk/server/auth/router.js";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import express from "express";
import { z } from "zod";

const [lifetime, registration] = [Number(process.argv[2]), process.argv[3]];

async function listen(): Promise<[express.Express, URL]> {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return [app, new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)];
}
const [[issuer, issuerUrl], [mcp, origin]] = [await listen(), await listen()];
const resourceServerUrl = new URL("/mcp", origin);

// The SDK's demo provider, with refresh tokens that are good only once.
class Provider extends DemoInMemoryAuthProvider {
  refreshTokens = new Set<string>();
  accessTokens = new Set<string>();

  issue(event: string) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    this.accessTokens.add(access_token);
    this.refreshTokens.add(refresh_token);
    console.log(event);
    return { access_token, refresh_token, token_type: "bearer", expires_in: lifetime };
  }

  async authorize(...[client, params, response]: Parameters<DemoInMemoryAuthProvider["authorize"]>) {
    if (params.scopes?.includes("admin")) throw new AccessDeniedError("not an admin");
    // The router has checked it, and allows any port on loopback.
    return super.authorize({ ...client, redirect_uris: [params.redirectUri] }, params, response);
  }

  async exchangeAuthorizationCode(...args: Parameters<DemoInMemoryAuthProvider["exchangeAuthorizationCode"]>) {
    const { scope } = await super.exchangeAuthorizationCode(...args);
    return this.issue(`granted ${scope} to ${args[0].client_name}`);
  }

  async exchangeRefreshToken(_: unknown, token: string, _scopes?: string[], resource?: URL) {
    if (!isOurs(resource) || !this.refreshTokens.delete(token)) throw new InvalidGrantError(`${token} is not valid`);
    if (registration === "slow") await sleep(3000);
    // Long enough for a second process to try the same token.
    await sleep(300);
    return this.issue("refreshed");
  }

  async revokeToken(_: unknown, { token }: { token: string }) {
    if (this.refreshTokens.delete(token) || this.accessTokens.delete(token)) console.log(`revoked ${token.split("-")[0]}`);
  }

  async verifyAccessToken(token: string) {
    if (!this.accessTokens.has(token)) throw new InvalidTokenError("not valid");
    return { token, clientId: "any", scopes: [], expiresAt: Date.now() / 1000 + 60 };
  }
}

const isOurs = (resource?: URL) => resource?.href === resourceServerUrl.href;
const provider = new Provider(isOurs);
await provider.clientsStore.registerClient({
  client_id: "saved-id",
  client_name: "the saved client",
  redirect_uris: ["http://127.0.0.1/callback"],
});
if (registration === "closed") Object.assign(provider.clientsStore, { registerClient: undefined });

const options = { provider, issuerUrl, scopesSupported: ["tools"] };
issuer.use(routers.mcpAuthRouter(options));
const oauthMetadata = routers.createOAuthMetadata(options);
mcp.use(routers.mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl, scopesSupported: ["tools"] }));

function build(): McpServer {
  const server = new McpServer({ name: "guarded", version: "1.0.0" });
  server.registerTool("echo", { inputSchema: z.object({ message: z.string() }) }, ({ message }) => ({
    content: [{ type: "text", text: message }],
  }));
  return server;
}
const resourceMetadataUrl = routers.getOAuthProtectedResourceMetadataUrl(resourceServerUrl);
mcp.all("/mcp", requireBearerAuth({ verifier: provider, resourceMetadataUrl }), (request, response) =>
  toNodeHandler(createMcpHandler(build))(request, response),
);
mcp.get("/revoke/:kind", ({ params }, response) => {
  provider.accessTokens.clear();
  if (params.kind === "all") provider.refreshTokens.clear();
  response.end();
});
console.log(resourceServerUrl.href);
