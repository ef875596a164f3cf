//! OAuth through rmcp: signing in, and renewing the token.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, CredentialStore,
    InMemoryCredentialStore, OAuthClientConfig, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::{Url, form_urlencoded};

use super::failure::Failure;
use super::http::{self, Clients};
use super::oauth_redirect::Redirect;
use crate::config::{OAuth, Profile, UrlPolicy};
use crate::model::{Secret, Verdict};

const REQUEST: Duration = Duration::from_secs(15);
const OFFLINE_ACCESS: &str = "offline_access";

/// What a sign-in yields. It holds credentials, and so has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Grant {
    /// Some servers give one even to a client that registers as public.
    client_secret: Option<String>,
    tokens: StoredCredentials,
}

impl Grant {
    pub fn access_token(&self) -> Secret {
        Secret::new(json!(self.tokens.token_response)["access_token"].as_str().unwrap_or_default())
    }

    /// Whether the token has run out, or could on its way to the server.
    pub fn is_stale(&self) -> bool {
        let lifetime = json!(self.tokens.token_response)["expires_in"].as_u64();
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let age = self.tokens.token_received_at.map(|received| now.saturating_sub(received));
        age.zip(lifetime).is_some_and(|(age, lifetime)| age + (lifetime / 2).min(30) >= lifetime)
    }

    pub fn secrets(&self) -> Vec<String> {
        let tokens = json!(self.tokens.token_response);
        let own = ["access_token", "refresh_token"].into_iter().filter_map(|name| tokens[name].as_str());
        own.chain(self.client_secret.as_deref()).map(str::to_owned).collect()
    }
}

/// The authorization server of one endpoint.
pub struct Authority {
    profile: Profile,
    requests: Arc<Requests>,
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    /// rmcp leaves the tokens here. They are stored, and locked, by the caller.
    tokens: InMemoryCredentialStore,
}

impl Authority {
    pub async fn discover(profile: &Profile, endpoint: &Url) -> Result<Self, Failure> {
        let failed = |error| failure(error, profile);
        let requests = Arc::new(Requests { clients: Clients::default(), policy: profile.url_policy });
        let mut manager = AuthorizationManager::new_with_oauth_http_client(endpoint.as_str(), requests.clone())
            .await
            .map_err(failed)?;
        let metadata = manager.resolve_metadata().await.map_err(failed)?.metadata;
        let tokens = InMemoryCredentialStore::new();
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(tokens.clone());
        Ok(Self { profile: profile.clone(), requests, manager, metadata, tokens })
    }

    /// `visit` has to bring the user's browser to a URL.
    pub async fn sign_in(mut self, oauth: &OAuth, visit: &dyn Fn(&str)) -> Result<Grant, Failure> {
        let profile = &self.profile;
        let failed = |error| failure(error, profile);
        let redirect = Redirect::listen(oauth.redirect_port.unwrap_or(0)).await?;
        let scopes = self.scopes(oauth).await;
        let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
        let client = match &oauth.client_id {
            Some(id) => OAuthClientConfig::new(id, &redirect.uri),
            None => self.manager.register_client("trueup", &redirect.uri, &scopes).await.map_err(failed)?,
        };
        let client_secret = client.client_secret.clone();
        self.manager.configure_client(client).map_err(failed)?;
        let page = self.manager.get_authorization_url(&scopes).await.map_err(failed)?;
        // The server chose this URL, and the system would open one of any scheme.
        let page = profile.url_policy.check(&page).map_err(|error| Failure {
            hint: error.hint,
            ..Failure::protocol(format!("the server's sign-in page is refused: {}", error.message))
        })?;
        visit(page.as_str());
        let answer = AuthorizationCallback::from_redirect_url(redirect.answer_to(&page).await?.as_str());
        let AuthorizationCallback { code, csrf_token, issuer, .. } = answer.map_err(failed)?;
        self.manager
            .exchange_code_for_token_with_issuer(&code, &csrf_token, issuer.as_deref())
            .await
            .map_err(failed)?;
        self.grant(client_secret).await
    }

    /// rmcp sends the refresh token only to the server that issued it.
    pub async fn renew(mut self, grant: Grant) -> Result<Grant, Failure> {
        let profile = &self.profile;
        let failed = |error| failure(error, profile);
        let mut client = OAuthClientConfig::new(&grant.tokens.client_id, Redirect::uri_for(0));
        client.client_secret.clone_from(&grant.client_secret);
        self.manager.configure_client(client).map_err(failed)?;
        self.tokens.save(grant.tokens).await.map_err(failed)?;
        self.manager.refresh_token().await.map_err(failed)?;
        self.grant(grant.client_secret).await
    }

    /// Tells the server that issued the grant to end it (RFC 7009). None if it offers no way to, or does not agree.
    pub async fn revoke(&self, grant: &Grant) -> Option<()> {
        let endpoint = self.metadata.additional_fields.get("revocation_endpoint")?.as_str()?;
        let url = self.requests.policy.check(endpoint).ok().filter(|_| grant.tokens.issuer == self.metadata.issuer)?;
        let client = self.requests.clients.for_url(&url).ok()?;
        // As rmcp does at the token endpoint.
        let methods = &json!(self.metadata)["token_endpoint_auth_methods_supported"];
        let offers = |method: &str| methods.as_array().is_some_and(|all| all.contains(&method.into()));
        let is_in_form = offers("client_secret_post") && !offers("client_secret_basic");
        let tell = async |kind: &str, token: &str| {
            let form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([("token", token), ("token_type_hint", kind), ("client_id", &grant.tokens.client_id)])
                .extend_pairs(grant.client_secret.iter().filter(|_| is_in_form).map(|secret| ("client_secret", secret)))
                .finish();
            let mut request = client.post(url.clone()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
            if let Some(secret) = grant.client_secret.as_ref().filter(|_| !is_in_form) {
                request = request.basic_auth(&grant.tokens.client_id, Some(secret));
            }
            request.body(form).send().await.is_ok_and(|answer| answer.status().is_success())
        };
        let (tokens, mut outcomes) = (json!(grant.tokens.token_response), Vec::new());
        for kind in ["refresh_token", "access_token"] {
            if let Some(token) = tokens[kind].as_str() {
                outcomes.push(tell(kind, token).await);
            }
        }
        // Some servers revoke only refresh tokens, and let the others run out.
        outcomes.first()?.then_some(())
    }

    async fn scopes(&self, oauth: &OAuth) -> Vec<String> {
        if oauth.scopes.is_empty() {
            return self.manager.select_initial_scopes(&[]).await;
        }
        // A server that offers this scope gives no refresh token without it.
        let offered = self.metadata.scopes_supported.iter().flatten();
        let offline = offered.filter(|scope| *scope == OFFLINE_ACCESS && !oauth.scopes.contains(scope));
        oauth.scopes.iter().chain(offline).cloned().collect()
    }

    async fn grant(&self, client_secret: Option<String>) -> Result<Grant, Failure> {
        let tokens = self.tokens.load().await.and_then(|tokens| tokens.ok_or(AuthError::AuthorizationRequired));
        Ok(Grant { client_secret, tokens: tokens.map_err(|error| failure(error, &self.profile))? })
    }
}

fn failure(error: AuthError, profile: &Profile) -> Failure {
    let key = &profile.key;
    let causes = std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
    let message = causes.last().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"));
    let (verdict, hint) = match error {
        AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => {
            let expired = Failure::new(Verdict::NeedsLogin, "the sign-in has expired or was revoked");
            return expired.hint(format!("run `trueup login {key}`"));
        }
        AuthError::RegistrationFailed(_) | AuthError::NoAuthorizationSupport => {
            let uri = Redirect::uri_for(profile.oauth.as_ref().and_then(|oauth| oauth.redirect_port).unwrap_or(0));
            let hint = format!(
                "ask the server's admin to register a public client with the redirect URI {uri}, and put its id in \
                 `oauth.client_id`; or use a personal token, with `trueup login {key} --token`"
            );
            (Verdict::NeedsLogin, hint)
        }
        AuthError::DiscoveryRequestFailed { .. } | AuthError::AuthorizationServersUnavailable { .. } => {
            (Verdict::Unreachable, "check the URL, the network, any proxy, and that the server runs".to_owned())
        }
        _ => {
            let hint = format!("run `trueup login {key}`; if that fails too, show this to the server's admin");
            (Verdict::CredentialRejected, hint)
        }
    };
    Failure::new(verdict, message).hint(hint)
}

/// Holds rmcp's requests to the rules of our own: the profile's URL policy, proxies, redirects and limits.
struct Requests {
    clients: Clients,
    policy: UrlPolicy,
}

impl OAuthHttpClient for Requests {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let mut request = reqwest::Request::try_from(request.request)?;
            *request.timeout_mut() = Some(REQUEST);
            let url = self.policy.check(request.url().as_str())?;
            let response = self.clients.for_url(&url)?.execute(request).await?;
            let mut answer = ::http::Response::new(Vec::new());
            (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
            *answer.body_mut() = http::body(response).await?;
            Ok(answer)
        })
    }
}
