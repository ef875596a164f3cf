# Every client that trueup knows. docs/registry.md explains the format.
# yaml-language-server: $schema=schemas/registry.schema.json
schema_version: 1

shapes:
  # No type key: a url is streamable HTTP.
  plain:
    stdio: &stdio {command: $command, args: $args, env: $env}
    http: &url {url: $url, headers: $headers}
  # No type key: the client works out whether a url is streamable HTTP or SSE.
  plain-any-remote:
    stdio: *stdio
    http: *url
    sse: *url
  typed:
    stdio: [&typed-stdio {type: stdio, command: $command, args: $args, env: $env}, *stdio]
    http: &typed-http {type: http, url: $url, headers: $headers}
    sse: &typed-sse {type: sse, url: $url, headers: $headers}
  claude:
    stdio: [*typed-stdio, *stdio]
    http: [*typed-http, &typed-streamable {type: streamable-http, url: $url, headers: $headers}]
    sse: *typed-sse
  vscode:
    stdio: [*typed-stdio, *stdio]
    http: [*typed-http, *url]
    sse: *typed-sse
  codex:
    stdio: {command: $command, args: $args, env: $env, env_vars: $pass_env}
    http: {url: $url, bearer_token_env_var: $bearer_env, http_headers: $headers, env_http_headers: $header_env}
    invalid:
      - [bearer_token]
      - [url, command]
      - [url, args]
      - [url, env]
      - [url, env_vars]
      - [url, cwd]
      - [command, bearer_token_env_var]
      - [command, http_headers]
      - [command, env_http_headers]
  gemini:
    stdio: [*stdio, *typed-stdio]
    http: [*typed-http, &http-url {httpUrl: $url, headers: $headers}, *url]
    sse: *typed-sse
  qwen:
    stdio: *stdio
    http: *http-url
    sse: *url
  opencode:
    stdio: {type: local, command: $argv, environment: $env}
    http: &remote {type: remote, url: $url, headers: $headers}
    sse: *remote
    not_servers: &off-switch-alone [{type: null, url: null, command: null, enabled: false}]
  copilot:
    stdio: [{type: local, command: $command, args: $args, env: $env}, *typed-stdio, *stdio]
    http: [*typed-http, *url]
    sse: *typed-sse
    defaults: {tools: ["*"]}
  transport-sse:
    stdio: *stdio
    http: [*url, &transport-http {transport: http, url: $url, headers: $headers}]
    sse: &transport-sse {transport: sse, url: $url, headers: $headers}
  zed:
    stdio: [*stdio, {command: {path: $command, args: $args, env: $env}}]
    http: *url
    not_servers: [{command: null, url: null, settings: {}}]
  goose:
    stdio: {type: stdio, name: $name, cmd: $command, args: $args, envs: $env, env_keys: $pass_env}
    http: {type: streamable_http, name: $name, uri: $url, headers: $headers, env_keys: $used_env}
    defaults: {enabled: true, description: "", timeout: 300}
    not_servers: [{type: builtin}, {type: platform}, {type: frontend}, {type: inline_python}]
  stdio-only:
    stdio: *stdio
  # A type key may be there; without one, a url is streamable HTTP.
  optional-type:
    stdio: [*stdio, *typed-stdio]
    http: [*typed-http, *url]
    sse: *typed-sse
  typed-no-sse:
    stdio: [*stdio, *typed-stdio]
    http: *typed-http
  transport-key:
    stdio: [&transport-stdio {transport: stdio, command: $command, args: $args, env: $env}, *stdio]
    http: [*transport-http, *url]
    sse: *transport-sse
  antigravity:
    stdio: *stdio
    http: &server-url {serverUrl: $url, headers: $headers}
    sse: *server-url
  windsurf:
    stdio: *stdio
    http: [*server-url, *url]
    sse: [*server-url, *url]
  cline:
    stdio: [*stdio, *typed-stdio, {transport: *typed-stdio}]
    http: [&typed-camel {type: streamableHttp, url: $url, headers: $headers}, {transport: *typed-camel}]
    sse: [*typed-sse, {transport: *typed-sse}, *url]
  roo:
    stdio: [*stdio, *typed-stdio]
    http: *typed-streamable
    sse: *typed-sse
  nanobot:
    stdio: [*stdio, *typed-stdio]
    http: [*typed-camel, *url]
    sse: *typed-sse
  pi:
    stdio: [*stdio, *typed-stdio]
    http: [*url, *typed-http, *typed-streamable]
    not_servers: *off-switch-alone
  grok:
    stdio: [*stdio, *typed-stdio]
    http:
      - {url: $url, headers: $headers, bearer_token_env_var: $bearer_env}
      - {type: http, url: $url, headers: $headers, bearer_token_env_var: $bearer_env}
    sse: {type: sse, url: $url, headers: $headers, bearer_token_env_var: $bearer_env}
  kimi:
    stdio: [*stdio, *transport-stdio]
    http:
      - {url: $url, headers: $headers, bearerTokenEnvVar: $bearer_env}
      - {transport: http, url: $url, headers: $headers, bearerTokenEnvVar: $bearer_env}
    sse: {transport: sse, url: $url, headers: $headers, bearerTokenEnvVar: $bearer_env}
  openclaw:
    stdio: [*stdio, *transport-stdio]
    http: {transport: streamable-http, url: $url, headers: $headers}
    sse: [*transport-sse, *url]
  muse:
    stdio: *transport-stdio
    http: {transport: streamable_http, url: $url, headers: $headers}
  fx:
    stdio:
      - {type: local, command: $argv, environment: $env}
      - {type: local, command: $command, args: $args, env: $env}
      - *typed-stdio
      - *stdio
    http: {type: http, url: $url, headers: $headers, bearer_token_env: $bearer_env, header_env: $header_env}
    sse: {type: sse, url: $url, headers: $headers, bearer_token_env: $bearer_env, header_env: $header_env}
  mcporter:
    stdio: *stdio
    http: [{baseUrl: $url, headers: $headers}, *url, *server-url]
  continue:
    layout: list
    stdio:
      - &named-stdio {name: $name, command: $command, args: $args, env: $env}
      - &named-typed-stdio {name: $name, type: stdio, command: $command, args: $args, env: $env}
    http:
      - {name: $name, type: streamable-http, url: $url, requestOptions: {headers: $headers}}
      - {name: $name, url: $url, requestOptions: {headers: $headers}}
    sse: {name: $name, type: sse, url: $url, requestOptions: {headers: $headers}}
  vibe:
    layout: list
    stdio:
      # A command given as text is split at spaces, so the list form is written.
      - {name: $name, transport: stdio, command: $argv, env: $env}
      - &named-transport-stdio {name: $name, transport: stdio, command: $command, args: $args, env: $env}
    http:
      - {name: $name, transport: streamable-http, url: $url}
      - {name: $name, transport: streamable-http, url: $url, auth: &static {type: static, api_key_env: $bearer_env, headers: $headers}}
      - {name: $name, transport: streamable-http, url: $url, api_key_env: $bearer_env, headers: $headers}
      - {name: $name, transport: streamable-http, url: $url, auth: {type: oauth}}
      - {name: $name, transport: http, url: $url, api_key_env: $bearer_env, headers: $headers}
      - {name: $name, transport: http, url: $url, auth: *static}
      - {name: $name, transport: http, url: $url, auth: {type: oauth}}
    invalid: [[auth, headers], [auth, api_key_env], [auth, api_key_header], [auth, api_key_format]]
  autohand:
    layout: list
    stdio: *named-transport-stdio
    http: {name: $name, transport: http, url: $url, headers: $headers}
  reasonix:
    layout: list
    stdio: [*named-stdio, *named-typed-stdio]
    http: {name: $name, type: http, url: $url, headers: $headers}
    sse: {name: $name, type: sse, url: $url, headers: $headers}
  reasonix-strings:
    layout: strings
    stdio: {name: $name, transport: stdio, argv: $argv}
    http: {name: $name, transport: http, url: $url}
    sse: {name: $name, transport: sse, url: $url}
  dsh:
    layout: cordis-patches
    stdio:
      name: &dsh-plugin "@deepseek-ai/dsh-mcp-client"
      config: {serverName: $name, transport: stdio, command: $command, args: $args, env: $env}
    http:
      name: *dsh-plugin
      config: {serverName: $name, transport: streamable-http, url: $url, headers: $headers}
    defaults: {id: mcp-$name}

clients:
  claude-code:
    name: Claude Code
    aliases: [claude]
    evidence: tested
    tested_version: 2.1.358
    commands: [claude]
    root: ${CLAUDE_CONFIG_DIR:-~/.claude}
    signs: [$ROOT/settings.json]
    mcp:
      user:
        - ${CLAUDE_CONFIG_DIR:-~}/.claude.json
        - {path: $ROOT/settings.json, role: ignored}
        - {path: $ROOT/mcp.json, role: ignored}
        - {path: ~/.mcp.json, role: ignored}
      project:
        - .mcp.json
        - {path: .claude/settings.json, role: ignored}
        - {path: .claude/mcp.json, role: ignored}
      syntax: json
      local_at: [projects, $project, mcpServers]
      shape: claude
      references: &braces-with-default {syntax: ["${VAR}", "${VAR:-DEFAULT}"]}
      off:
        - {key: [projects, $project, disabledMcpServers], holds: $name}
        - {file: $ROOT/settings.json, key: [deniedMcpServers], holds: {serverName: $name}}
      trust:
        - {key: [projects, $project, enabledMcpjsonServers], holds: $name}
        - {file: $ROOT/settings.json, key: [enableAllProjectMcpServers], is: true}
        - {file: .claude/settings.local.json, key: [enabledMcpjsonServers], holds: $name}
        - {file: .claude/settings.local.json, key: [enableAllProjectMcpServers], is: true}
      lock: {style: directory}
      names: &simple-names "^[A-Za-z0-9_-]+$"
      reads_parents: true
      needs_cmd_wrapper: true
      eras: [legacy, modern]
      startup_timeout: 30
      status: {command: [claude, mcp, get, $server], connected: '(?m)^\s*Status: \S+ Connected\s*$'}
      tools: {name: mcp__$server__$tool, max_name_length: 64, refused_keywords: [anyOf, oneOf, allOf]}
    skills:
      user: $ROOT/skills
      project: .claude/skills
      named_by_folder: true
      off: [{file: $ROOT/settings.json, key: [skillOverrides, $name], is: "off"}]
      listing_budget: 8000
    hooks:
      user: $ROOT/settings.json
      project: [.claude/settings.json, .claude/settings.local.json]
    plugins: &settings-plugins
      manifests: [.claude-plugin/plugin.json]
      marketplace: {file: $ROOT/settings.json, key: [extraKnownMarketplaces, $name], is: {source: {source: directory, path: $path}}}
      enabled: {file: $ROOT/settings.json, key: [enabledPlugins, $name], is: true}
    conversations:
      format: claude-code
      folders: $ROOT/projects
      chip: {kind: status-line, file: $ROOT/settings.json, key: [statusLine]}
      remove_server: [claude, mcp, remove, --scope, user, $name]
      disable_plugin: [claude, plugin, disable, $name]
    extras:
      commands: {user: $ROOT/commands, project: .claude/commands}
      agents: {user: $ROOT/agents, project: .claude/agents}
      plugins:
        - format: marketplace
          settings: $ROOT/settings.json
          project_settings: [.claude/settings.json, .claude/settings.local.json]
          key: enabledPlugins
          marketplaces: extraKnownMarketplaces
          marketplace_records: $ROOT/plugins/known_marketplaces.json
          records: $ROOT/plugins/installed_plugins.json
      unseen: Bundled skills, managed settings and the account's connectors are not seen.

  codex:
    name: Codex
    aliases: [codex-cli]
    evidence: tested
    tested_version: 0.177.4
    commands: [codex]
    root: ${CODEX_HOME:-~/.codex}
    signs: [$ROOT/auth.json]
    mcp:
      user: $ROOT/config.toml
      project: .codex/config.toml
      at: [mcp_servers]
      shape: codex
      off: [&not-enabled {entry: enabled, is: false}]
      trust: [{key: [projects, $project, trust_level], is: trusted}]
      names: "^[A-Za-z0-9_:@/.-]+$"
      merges_fields: true
      bad_entry_stops_file: true
      filters_env: true
      startup_timeout: 10
    skills:
      user: [~/.agents/skills, $ROOT/skills]
      project: [.agents/skills, .codex/skills]
      nested: true
      refuses: [not-utf8, bom, no-frontmatter, late-frontmatter, bad-yaml, duplicate-key, no-description, description-not-text,
                long-name, linked-file]
      off:
        - {key: [skills, config], holds: {name: $name, enabled: false}}
        - {key: [skills, config], holds: {path: $path, enabled: false}}
    hooks:
      user: [$ROOT/hooks.json, $ROOT/config.toml]
      project: [.codex/hooks.json, .codex/config.toml]
    plugins:
      manifests: [.claude-plugin/plugin.json, .codex-plugin/plugin.json]
      marketplace: {key: [marketplaces, $name], is: {source_type: local, source: $path}}
      enabled: {key: [plugins, $name], is: {enabled: true}}
      off: [{key: [features, plugins], is: false}]
      cache: $ROOT/plugins/cache
    conversations:
      format: codex
      folders: [$ROOT/sessions, $ROOT/archived_sessions]
      remove_server: [codex, mcp, remove, $name]
      disable_plugin: [codex, plugin, remove, $name]
    extras:
      commands: {user: $ROOT/prompts}
      agents: {user: $ROOT/agents, project: .codex/agents}
      own_skills: $ROOT/skills/.system
      plugins: [{format: marketplace, settings: $ROOT/config.toml, key: plugins, marketplaces: marketplaces, cache: $ROOT/plugins/cache}]
      connectors: {command: [codex, app-server], server: codex_apps, signed_in: $ROOT/auth.json}
      unseen: A connector is only declared; whether the account has it is not seen.

  gemini-cli:
    name: Gemini CLI
    aliases: [gemini]
    evidence: tested
    tested_version: 0.72.0
    commands: [gemini]
    root: ${GEMINI_CLI_HOME:-~}/.gemini
    mcp:
      user: $ROOT/settings.json
      project: .gemini/settings.json
      chokes_on: [bom, trailing-commas]
      shape: gemini
      references: {syntax: ["${VAR}", "${VAR:-DEFAULT}", $VAR], special: '\$\{'}
      off:
        - &excluded {key: [mcp, excluded], holds: $name}
        - {file: $ROOT/mcp-server-enablement.json, key: [$name, enabled], is: false}
      trust: [{file: $ROOT/trustedFolders.json, key: [$project], is: TRUST_FOLDER}]
      filters_env: true
    skills:
      user: [$ROOT/skills, "${GEMINI_CLI_HOME:-~}/.agents/skills"]
      project: [.gemini/skills, .agents/skills]
      refuses: [no-frontmatter, late-frontmatter, no-name, no-description]
      off: [&skills-disabled {key: [skills, disabled], holds: $name}]
    hooks:
      user: $ROOT/settings.json
      project: .gemini/settings.json
    extras:
      commands: {user: $ROOT/commands, project: .gemini/commands}
      agents: {user: $ROOT/agents, project: .gemini/agents}
      plugins: &extensions
        - format: folder
          path: $ROOT/extensions
          off: [{file: $ROOT/extensions/extension-enablement.json, key: [$name, overrides]}]
      unseen: Bundled skills and system-wide settings are not seen.

  qwen-code:
    name: Qwen Code
    aliases: [qwen]
    evidence: tested
    tested_version: 0.35.1
    commands: [qwen]
    root: ${QWEN_HOME:-~/.qwen}
    mcp:
      user: $ROOT/settings.json
      project: [.qwen/settings.json, {path: .mcp.json, role: read, shape: claude}]
      chokes_on: [trailing-commas]
      shape: qwen
      references: {syntax: ["${VAR}", $VAR]}
      off: [*excluded]
      trust: [{file: $ROOT/mcpApprovals.json, key: [$project, $name, status], is: approved}]
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.qwen/skills, .agents/skills]
      refuses: [no-frontmatter, late-frontmatter, no-name, spaced-name, no-description]
      off: [*skills-disabled]
    hooks:
      user: $ROOT/settings.json
      project: .qwen/settings.json
    extras:
      commands: {user: $ROOT/commands, project: .qwen/commands}
      agents: {user: $ROOT/agents, project: .qwen/agents}
      plugins: *extensions
      unseen: Bundled skills and the switches in its extension store are not seen.

  opencode:
    name: OpenCode
    evidence: tested
    tested_version: 1.19.5
    commands: [opencode]
    root: $XDG/opencode
    mcp:
      user:
        - {path: "${OPENCODE_CONFIG}", role: read}
        - $ROOT/opencode.jsonc
        - $ROOT/opencode.json
        - $ROOT/config.json
      project: [.opencode/opencode.jsonc, .opencode/opencode.json, opencode.jsonc, {path: opencode.json, create: true}]
      syntax: jsonc
      at: [mcp]
      shape: opencode
      references: &env-braces {syntax: "{env:VAR}", special: '\{file:'}
      off: [*not-enabled, &disabled {entry: disabled, is: true}]
      merges_fields: true
      bad_entry_stops_file: true
      status: {command: [opencode, mcp, list], connected: '(?m)✓ $server connected'}
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.opencode/skills]
      project: [.opencode/skills, .agents/skills, .claude/skills]
      nested: true
      refuses: [no-frontmatter, late-frontmatter, loose-brackets, bad-yaml, duplicate-key, no-name, no-description, description-not-text]
      off: [{key: [permission, skill, $name], is: deny}]
      extra_folders: [{key: [skills, paths]}]
      opt_outs:
        - {variable: OPENCODE_DISABLE_CLAUDE_CODE_SKILLS, folders: &claude-skills [~/.claude/skills, .claude/skills]}
        - {variable: OPENCODE_DISABLE_EXTERNAL_SKILLS, folders: [~/.claude/skills, .claude/skills, ~/.agents/skills, .agents/skills]}
    extras:
      commands: {user: [$ROOT/commands, $ROOT/command], project: [.opencode/commands, .opencode/command]}
      agents: {user: [$ROOT/agents, $ROOT/agent], project: [.opencode/agents, .opencode/agent]}
      plugins:
        - {format: listed, key: plugin}
        - {format: folder, path: $ROOT/plugins}
        - {format: folder, path: .opencode/plugins, in_project: true}
      unseen: Remote configuration is not fetched.

  copilot-cli:
    name: GitHub Copilot CLI
    aliases: [copilot, github-copilot]
    evidence: tested
    tested_version: 1.0.102
    commands: [copilot]
    root: ${COPILOT_HOME:-~/.copilot}
    signs: [$ROOT/config.json, $ROOT/settings.json]
    mcp:
      user: $ROOT/mcp-config.json
      project: [{path: .mcp.json, shape: claude}, {path: .github/mcp.json, role: read}]
      shape: copilot
      references: {syntax: ["${VAR}", "${VAR:-DEFAULT}", $VAR], in: [env, headers]}
      off: [*disabled, {file: $ROOT/settings.json, key: [disabledMcpServers], holds: $name}]
      trust: [{file: $ROOT/config.json, key: [trustedFolders], holds: $project}]
      lock: {style: flock, path: $ROOT/.mcp-writer.lock}
      eras: [legacy, modern]
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.github/skills, .agents/skills, .claude/skills]
      nested: true
      refuses: [no-frontmatter, late-frontmatter, unquoted-colon, loose-brackets, bad-yaml, duplicate-key, description-not-text, long-description, long-name]
      off: [{file: $ROOT/settings.json, key: [disabledSkills], holds: $name}]
    hooks:
      user: $ROOT/hooks
      project: [.github/hooks, .claude/settings.json]
    plugins: *settings-plugins
    extras:
      agents: {user: $ROOT/agents, project: .github/agents}
      plugins:
        - format: marketplace
          settings: $ROOT/settings.json
          project_settings: .github/copilot/settings.json
          key: enabledPlugins
          marketplaces: extraKnownMarketplaces
          cache: $ROOT/installed-plugins
        - {format: folder, path: $ROOT/installed-plugins/_direct}
      unseen: IDE extensions and built-in servers are not seen.

  hermes:
    name: Hermes Agent
    aliases: [hermes-agent]
    evidence: tested
    tested_version: 0.19.0
    commands: [hermes]
    root: {unix: "${HERMES_HOME:-~/.hermes}", windows: "${HERMES_HOME:-${LOCALAPPDATA}/hermes}"}
    mcp:
      user: $ROOT/config.yaml
      at: [mcp_servers]
      shape: transport-sse
      references: {syntax: ["${VAR}", "${env:VAR}"]}
      env_file: $ROOT/.env
      off: [*not-enabled]
      filters_env: true
    skills:
      user: $ROOT/skills
      nested: true
      refuses: [not-utf8]
      off: [*skills-disabled]
      extra_folders: [{key: [skills, external_dirs]}]
    conversations:
      format: hermes
      folders: $ROOT
      chip: {kind: desktop-plugin, folder: $ROOT/plugins, file: $ROOT/config.yaml, key: [plugins, enabled]}
      remove_server: [hermes, mcp, remove, $name]
    hooks:
      user: $ROOT/config.yaml

  cursor:
    name: Cursor
    kind: desktop
    evidence: documented
    commands: [cursor, cursor-agent]
    root: ~/.cursor
    signs:
      - $ROOT/cli-config.json
      - $ROOT/argv.json
      - {macos: /Applications/Cursor.app, windows: "${LOCALAPPDATA}/Programs/Cursor/Cursor.exe"}
    version_files:
      - linux: /usr/share/cursor/resources/app/package.json
        macos: /Applications/Cursor.app/Contents/Resources/app/package.json
        windows: ${LOCALAPPDATA}/Programs/Cursor/resources/app/package.json
    mcp:
      user: $ROOT/mcp.json
      project: .cursor/mcp.json
      shape: plain-any-remote
      references: &env-colon {syntax: "${env:VAR}"}
      tools: {name: "$server:$tool", max_name_length: 60}
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.codex/skills]
      project: [.cursor/skills, .agents/skills, .claude/skills, .codex/skills]
      nested: true
      refuses: [no-frontmatter, late-frontmatter, name-mismatch]
    hooks:
      user: $ROOT/hooks.json
      project: .cursor/hooks.json
    extras:
      commands: {user: $ROOT/commands, project: .cursor/commands}
      agents: {user: $ROOT/agents, project: .cursor/agents}
      plugins: [{format: folder, path: $ROOT/plugins/local}]
      unseen: What is switched off in the app, and marketplace plugins, are not seen.

  vscode:
    name: Visual Studio Code
    aliases: [code, vs-code]
    kind: desktop
    evidence: documented
    commands: [code]
    root: [$APP/Code/User, {linux: ~/.vscode-server/data/User}, $APP/Code/User]
    signs:
      - $ROOT/settings.json
      - {macos: /Applications/Visual Studio Code.app, windows: "${LOCALAPPDATA}/Programs/Microsoft VS Code/Code.exe"}
    version_files:
      - linux: /usr/share/code/resources/app/package.json
        macos: /Applications/Visual Studio Code.app/Contents/Resources/app/package.json
        windows: ${LOCALAPPDATA}/Programs/Microsoft VS Code/resources/app/package.json
    mcp: &vscode-mcp
      user:
        - $ROOT/mcp.json
        - path: ${COPILOT_HOME:-~/.copilot}/mcp-config.json
          role: read
          at: [mcpServers]
          shape: copilot
          references: *braces-with-default
        - {path: ~/.vscode/mcp.json, role: ignored}
      project:
        - .vscode/mcp.json
        - {path: .mcp.json, role: read, at: [mcpServers], references: *braces-with-default}
      at: [servers]
      shape: vscode
      references: *env-colon
    skills: &vscode-skills
      user: [~/.copilot/skills, ~/.agents/skills, ~/.claude/skills]
      project: [.github/skills, .agents/skills, .claude/skills]
    hooks: &vscode-hooks
      user: [~/.copilot/hooks, ~/.claude/settings.json]
      project: [.github/hooks, .claude/settings.json, .claude/settings.local.json]

  vscode-insiders:
    name: Visual Studio Code Insiders
    aliases: [code-insiders]
    kind: desktop
    evidence: documented
    commands: [code-insiders]
    root: $APP/Code - Insiders/User
    signs: [$ROOT/settings.json, {macos: /Applications/Visual Studio Code - Insiders.app}]
    version_files:
      - linux: /usr/share/code-insiders/resources/app/package.json
        macos: /Applications/Visual Studio Code - Insiders.app/Contents/Resources/app/package.json
    mcp: *vscode-mcp
    skills: *vscode-skills
    hooks: *vscode-hooks

  zed:
    name: Zed
    kind: desktop
    evidence: documented
    commands: [zed, zeditor]
    root: {linux: "${FLATPAK_XDG_CONFIG_HOME:-$XDG}/zed", macos: ~/.config/zed, windows: $APP/Zed}
    signs: [{linux: ~/.local/zed.app, macos: /Applications/Zed.app, windows: "${LOCALAPPDATA}/Programs/Zed/zed.exe"}]
    mcp:
      user: $ROOT/settings.json
      project: .zed/settings.json
      at: [context_servers]
      shape: zed
      off: [*not-enabled]
    skills:
      user: ~/.agents/skills
      project: .agents/skills
      refuses: [no-frontmatter, late-frontmatter, name-mismatch]

  goose:
    name: Goose
    evidence: documented
    # A database migration tool is called goose too, so the command proves nothing.
    root: {unix: $XDG/goose, windows: $APP/Block/goose/config}
    signs: [$ROOT]
    mcp:
      user: $ROOT/config.yaml
      at: [extensions]
      shape: goose
      references: {syntax: ["${VAR}", $VAR], in: [url, headers]}
      off: [*not-enabled]
    skills:
      user: [~/.agents/skills, $ROOT/skills, ~/.claude/skills]
      project: [.agents/skills, .goose/skills, .claude/skills]

  droid:
    name: Factory Droid
    aliases: [factory, factory-droid]
    evidence: tested
    tested_version: 0.215.0
    commands: [droid]
    root: ${FACTORY_HOME_OVERRIDE:-~}/.factory
    signs: [$ROOT/settings.json]
    mcp:
      user: $ROOT/mcp.json
      project: .factory/mcp.json
      chokes_on: [bom, trailing-commas]
      shape: typed
      references: *braces-with-default
      off: [*disabled]
      user_wins: true
      reads_parents: true
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.factory/skills, .agents/skills, .agent/skills]
      nested: true
      refuses: [bom, no-frontmatter, late-frontmatter, no-name, bad-name, spaced-name, no-description, description-not-text]
      off: [{file: $ROOT/settings.json, key: [disabledSkills], holds: $name}]
    hooks:
      user: [$ROOT/hooks.json, $ROOT/hooks/hooks.json, $ROOT/settings.json]
      project: [.factory/hooks.json, .factory/hooks/hooks.json, .factory/settings.json]
    extras:
      commands: {user: $ROOT/commands, project: .factory/commands}
      agents: {user: $ROOT/droids, project: .factory/droids}
      plugins:
        - format: marketplace
          settings: $ROOT/settings.json
          project_settings: .factory/settings.json
          key: enabledPlugins
          cache: $ROOT/plugins/cache

  cline:
    name: Cline
    evidence: tested
    tested_version: 3.0.76
    commands: [cline]
    root: ${CLINE_DIR:-~/.cline}
    signs: [$ROOT/data]
    mcp:
      user:
        - ${CLINE_MCP_SETTINGS_PATH:-${CLINE_DATA_DIR:-$ROOT/data}/settings/cline_mcp_settings.json}
        # The extension moves this older file to the one above, and then ignores it.
        - $APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json
      first_file_only: true
      syntax: json
      chokes_on: [bom]
      shape: cline
      # The extension expands ${env:VAR}; the CLI sends it as it stands.
      references: {special: '\$\{env:'}
      off: [*disabled]
      lock: {style: owned-directory}
      bad_entry_stops_file: true
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.cline/skills, .agents/skills, .claude/skills, .clinerules/skills]
      refuses: [unquoted-colon, loose-brackets, bad-yaml, duplicate-key, description-not-text]
    hooks:
      user: [$ROOT/hooks, ~/Documents/Cline/Hooks]
      project: [.cline/hooks, .clinerules/hooks]
      programs: true

  kilo:
    name: Kilo Code
    aliases: [kilo-code, kilocode]
    evidence: tested
    tested_version: 7.7.9
    commands: [kilo]
    root: $XDG/kilo
    signs: [$APP/Code/User/globalStorage/kilocode.kilo-code]
    mcp:
      user:
        - {path: "${KILO_CONFIG}", role: read}
        - $ROOT/kilo.jsonc
        - $ROOT/kilo.json
        - $ROOT/config.json
      # Kilo ignores a project's file that refers to a variable.
      project:
        - {path: .kilo/kilo.jsonc, references: {}}
        - {path: .kilo/kilo.json, references: {}}
        - {path: kilo.jsonc, references: {}}
        - {path: kilo.json, references: {}}
      syntax: jsonc
      at: [mcp]
      shape: opencode
      references: *env-braces
      off: [*not-enabled]
      merges_fields: true
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.kilo/skills, ~/.kilocode/skills]
      project: [.kilo/skills, .agents/skills, .claude/skills, .kilocode/skills]
      nested: true
      refuses: [no-frontmatter, late-frontmatter, loose-brackets, bad-yaml, duplicate-key, no-name, no-description, description-not-text]
      off: [{key: [permission, skill, $name], is: deny}]

  vibe:
    name: Mistral Vibe
    aliases: [mistral-vibe]
    evidence: tested
    tested_version: 3.0.2
    commands: [vibe]
    root: ${VIBE_HOME:-~/.vibe}
    mcp:
      user: $ROOT/config.toml
      project: .vibe/config.toml
      at: [mcp_servers]
      chokes_on: [bom]
      shape: vibe
      off: [*disabled]
      filters_env: true
      startup_timeout: 10
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.vibe/skills, .agents/skills]
      refuses: [no-frontmatter, unquoted-colon, loose-brackets, bad-yaml, no-name, bad-name, spaced-name, long-name,
                no-description, description-not-text, long-description]
      off: [{key: [disabled_skills], holds: $name}]
      extra_folders: [{key: [skill_paths]}]
    hooks: {user: $ROOT/hooks.toml, project: .vibe/hooks.toml, event_key: type}

  amp:
    name: Amp
    aliases: [ampcode]
    evidence: tested
    tested_version: 0.0.1790142911-g7618fb
    commands: [amp]
    root: $XDG/amp
    mcp:
      user: ["${AMP_SETTINGS_FILE:-$ROOT/settings.json}", "${AMP_SETTINGS_FILE:-$ROOT/settings.jsonc}"]
      project: [.amp/settings.json, .amp/settings.jsonc]
      first_file_only: true
      syntax: jsonc
      chokes_on: [bom]
      at: [amp.mcpServers]
      shape: plain-any-remote
      references: {syntax: "${VAR}", in: [url, headers]}
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.config/agents/skills, ~/.claude/skills]
      project: [.agents/skills, .claude/skills]
      extra_folders: [{key: [amp.skills.path]}]
      opt_outs:
        - {setting: {key: [amp.skills.disableClaudeCodeSkills], is: true}, folders: *claude-skills}
        - {setting: {key: [amp.skills.disableGlobalAgentsSkills], is: true}, folders: [~/.agents/skills, ~/.config/agents/skills]}
    extras:
      unseen: Skills from Claude Code plugins and from skill repositories are not seen.

  claude-desktop:
    name: Claude Desktop
    kind: desktop
    commands: [claude-desktop]
    # The Store build on Windows has a private copy of the settings folder.
    root: [{windows: "${LOCALAPPDATA}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"}, $APP/Claude]
    signs: [$ROOT, {macos: /Applications/Claude.app}]
    mcp:
      user:
        - $ROOT/claude_desktop_config.json
        - {path: {windows: $APP/Claude/claude_desktop_config.json}, role: ignored}
      syntax: json
      chokes_on: [bom]
      shape: stdio-only
    extras:
      own_skills: $ROOT/local-agent-mode-sessions/skills-plugin
      plugins:
        - format: folder
          path: $ROOT/Claude Extensions
          off: [{file: $ROOT/Claude Extensions Settings/$name.json, key: [isEnabled], is: false}]
      unseen: Connectors that were added in the app are not seen.

  windsurf:
    name: Windsurf
    aliases: [cascade]
    kind: desktop
    commands: [windsurf]
    root: ~/.codeium/windsurf
    signs: [$ROOT, {macos: /Applications/Windsurf.app, windows: "${LOCALAPPDATA}/Programs/Windsurf/Windsurf.exe"}]
    mcp:
      user: $ROOT/mcp_config.json
      shape: windsurf
      references: &env-colon-or-file {syntax: "${env:VAR}", special: '\$\{file:'}
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.config/devin/skills]
      project: [.agents/skills, .devin/skills, .windsurf/skills]
    hooks:
      user: $ROOT/hooks.json
      project: [.devin/hooks.json, .windsurf/hooks.json]
    extras:
      unseen: Skill catalogs in the cloud are not fetched.

  devin:
    name: Devin
    aliases: [devin-cli, devin-desktop]
    evidence: documented
    commands: [devin, devin-desktop]
    root: {unix: $XDG/devin, windows: $APP/devin}
    signs: [$ROOT/config.json, {macos: /Applications/Devin.app}]
    mcp:
      user:
        - $ROOT/mcp_config.json
        - {path: $ROOT/config.json, role: read}
        - &claude-user-file {path: ~/.claude.json, role: read, at: [mcpServers], shape: claude, references: *braces-with-default}
        - &cursor-user-file {path: ~/.cursor/mcp.json, role: read, at: [mcpServers], shape: plain-any-remote, references: *env-colon}
        - {path: ~/.codeium/windsurf/mcp_config.json, role: read, shape: windsurf}
      project:
        - {path: .devin/mcp_config.local.json, role: read}
        - .devin/mcp_config.json
        - {path: .devin/config.json, role: read}
        - &claude-project-file {path: .mcp.json, role: read, at: [mcpServers], shape: claude, references: *braces-with-default}
        - &cursor-project-file {path: .cursor/mcp.json, role: read, at: [mcpServers], shape: plain-any-remote, references: *env-colon}
      shape: transport-sse
      references: *env-colon-or-file
      off: [*disabled]
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.codeium/windsurf/skills, ~/.claude/skills, ~/.cursor/skills, ~/.copilot/skills]
      project: [.devin/skills, .agents/skills, .windsurf/skills, .claude/skills, .cursor/skills, .github/skills]
    hooks:
      user: [$ROOT/config.json, ~/.claude/settings.json]
      project: [.devin/hooks.v1.json, .devin/config.json, .claude/settings.json]
      whole_file: hooks.v1.json
    extras:
      unseen: Skill catalogs in the cloud are not fetched.

  antigravity:
    name: Antigravity
    aliases: [agy, antigravity-cli]
    kind: desktop
    evidence: documented
    commands: [agy]
    root: ~/.gemini/config
    signs: [$ROOT, ~/.gemini/antigravity, ~/.gemini/antigravity-cli]
    mcp:
      user: [$ROOT/mcp_config.json, ~/.gemini/antigravity/mcp_config.json]
      project: .agents/mcp_config.json
      first_file_only: true
      shape: antigravity
      off: [*disabled]
    skills:
      user: [$ROOT/skills, ~/.gemini/antigravity/skills, ~/.gemini/antigravity-cli/skills]
      project: [.agents/skills, .agent/skills]
      ignores_links: true
    hooks: {user: $ROOT/hooks.json, project: .agents/hooks.json, at: ["*"]}
    extras:
      single_file_skills: true
      plugins: [{format: folder, path: $ROOT/plugins}, {format: folder, path: .agents/plugins, in_project: true}]

  grok:
    name: Grok Build
    aliases: [grok-build]
    evidence: documented
    commands: [grok]
    root: ${GROK_HOME:-~/.grok}
    mcp:
      user: [$ROOT/config.toml, *claude-user-file, *cursor-user-file]
      project: [.grok/config.toml, *cursor-project-file, *claude-project-file]
      at: [mcp_servers]
      shape: grok
      references: *braces-with-default
      off: [*not-enabled, {key: [disabled_mcp_servers], holds: $name}]
      names: *simple-names
      reads_parents: true
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.cursor/skills]
      project: [.grok/skills, .agents/skills, .claude/skills, .cursor/skills]
    hooks:
      user: [$ROOT/hooks, $ROOT/config.toml, ~/.claude/settings.json, ~/.cursor/hooks.json]
    extras:
      unseen: Plugin registries and custom skill paths are not seen.

  warp:
    name: Warp
    kind: desktop
    evidence: documented
    root: ~/.warp
    signs: [$ROOT/settings.toml, {linux: $XDG/warp-terminal, windows: "${LOCALAPPDATA}/warp/Warp"}]
    mcp:
      user: $ROOT/.mcp.json
      project: .warp/.mcp.json
      shape: plain-any-remote
      references: &braces {syntax: "${VAR}"}
      unset_variable_stops_file: true
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.codex/skills, ~/.cursor/skills, ~/.gemini/skills,
             ~/.copilot/skills, ~/.factory/skills, ~/.github/skills, ~/.opencode/skills]
      project: [.warp/skills, .agents/skills, .claude/skills, .codex/skills, .cursor/skills, .gemini/skills,
                .copilot/skills, .factory/skills, .github/skills, .opencode/skills]
    extras:
      unseen: Rules and servers that are saved in the app are not seen.

  roo:
    name: Roo Code
    aliases: [roo-code]
    kind: desktop
    evidence: documented
    root: $APP/Code/User/globalStorage/rooveterinaryinc.roo-cline
    signs: [$ROOT]
    mcp:
      user: $ROOT/settings/mcp_settings.json
      project: .roo/mcp.json
      shape: roo
      references: *env-colon
      off: [*disabled]
    skills:
      user: [~/.roo/skills, ~/.agents/skills]
      project: [.roo/skills, .agents/skills]

  continue:
    name: Continue
    kind: desktop
    evidence: documented
    root: ${CONTINUE_GLOBAL_DIR:-~/.continue}
    signs: [$ROOT]
    mcp:
      user: $ROOT/config.yaml
      # Every file in this folder is loaded, whatever its name.
      project: .continue/mcpServers/mcp.yaml
      seed: {name: Local Config, version: 1.0.0, schema: v1}
      shape: continue
      # ${{ secrets.NAME }} names one of Continue's own secrets, which need not be a variable.
      references: {special: '\$\{\{'}
    skills:
      user: $ROOT/skills
      project: [.continue/skills, .claude/skills]
    hooks: {user: $ROOT/settings.json, project: .continue/settings.json}

  kiro:
    name: Kiro
    aliases: [kiro-cli]
    kind: desktop
    evidence: documented
    commands: [kiro-cli]
    root: ~/.kiro
    signs: [$ROOT]
    mcp:
      user: $ROOT/settings/mcp.json
      project: .kiro/settings/mcp.json
      shape: plain-any-remote
      # The IDE expands only the variables that the user has approved in its settings.
      references: {special: '\$\{'}
      off: [*disabled]
    skills: {user: $ROOT/skills, project: .kiro/skills, ignores_links: true}
    hooks: {user: $ROOT/hooks, project: .kiro/hooks, event_key: trigger}

  omp:
    name: OMP
    aliases: [oh-my-pi]
    evidence: documented
    commands: [omp]
    root: ~/.omp/agent
    signs: [$ROOT]
    mcp:
      user: [$ROOT/mcp.json, $ROOT/.mcp.json]
      project: [.omp/mcp.json, .omp/.mcp.json, {path: mcp.json, role: read}, *claude-project-file]
      shape: typed
      references: *braces-with-default
      off: [*not-enabled, {key: [disabledServers], holds: $name}]
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.agent/skills]
      project: [.omp/skills, .agents/skills, .agent/skills, .claude/skills, .codex/skills, .opencode/skills]

  pi:
    name: Pi
    aliases: [pi-coding-agent]
    evidence: documented
    root: ${PI_CODING_AGENT_DIR:-~/.pi/agent}
    signs: [$ROOT]
    mcp:
      user: $ROOT/mcp.json
      project: .pi/mcp.json
      shape: pi
      # A value that starts with ! is run as a command.
      references: {syntax: "${VAR}", in: [env, headers], special: "^!"}
      off: [*not-enabled]
      names: *simple-names
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.pi/skills, .agents/skills]

  dsh:
    name: DeepSeek Harness
    aliases: [deepseek-harness]
    evidence: documented
    commands: [dsh]
    root: ${DSH_HOME:-~/.dsh}
    signs: [$ROOT, {macos: /Applications/DeepSeek Harness.app}]
    mcp:
      # Only the first file applies to every profile.
      user:
        - $ROOT/cordis.patch.yml
        - {path: $ROOT/profiles/desktop/cordis.patch.yml, role: read}
        - {path: $ROOT/profiles/web/cordis.patch.yml, role: read}
      at: []
      shape: dsh
      references: {syntax: js, in: [env, headers]}
      off: [*disabled]
      names: "^[A-Za-z0-9_-]{1,32}$"
    skills:
      user: [$ROOT/skills, "${DSH_AGENTS_HOME:-~/.agents}/skills"]
      project: [.dsh/skills, .agents/skills]
    extras:
      single_file_skills: true

  reasonix:
    name: Reasonix
    evidence: documented
    commands: [reasonix]
    root: {unix: "${REASONIX_HOME:-~/.reasonix}", windows: "${REASONIX_HOME:-$APP/reasonix}"}
    signs: [{macos: /Applications/Reasonix.app}]
    mcp:
      user:
        - $ROOT/config.toml
        # The file of 0.x, which 1.x still reads.
        - path: &reasonix-strings-file ${REASONIX_HOME:-~/.reasonix}/config.json
          syntax: json
          at: [mcp]
          shape: reasonix-strings
          references: {}
      project: [reasonix.toml, *claude-project-file]
      at: [plugins]
      shape: reasonix
      references: *braces-with-default
      off:
        - {entry: auto_start, is: false}
        - {file: $ROOT/mcp-activation.json, key: [overrides], holds: {server: $name, enabled: false}}
        - {file: *reasonix-strings-file, key: [mcpDisabled], holds: $name}
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.agent/skills, ~/.claude/skills]
      project: [.reasonix/skills, .agents/skills, .agent/skills, .claude/skills]
    hooks: {user: $ROOT/settings.json, project: .reasonix/settings.json}

  codebuddy:
    name: CodeBuddy Code
    aliases: [codebuddy-code]
    evidence: documented
    commands: [codebuddy, codebuddy-code]
    root: ${CODEBUDDY_CONFIG_DIR:-~/.codebuddy}
    signs: [$ROOT/settings.json]
    mcp:
      user: [$ROOT/.mcp.json, $ROOT/mcp.json, ~/.codebuddy.json]
      project: [.mcp.json, mcp.json]
      first_file_only: true
      shape: vscode
      references: *braces-with-default
      off: [{key: [disabledMcpServers], holds: $name}]
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.codebuddy/skills, .agents/skills]
    hooks:
      user: $ROOT/settings.json
      project: [.codebuddy/settings.json, .codebuddy/settings.local.json]

  workbuddy:
    name: WorkBuddy
    kind: desktop
    commands: [workbuddy]
    root: ~/.workbuddy
    signs: [$ROOT, {macos: /Applications/WorkBuddy.app}]
    mcp: {user: $ROOT/mcp.json}
    skills: {user: $ROOT/skills}

  trae:
    name: Trae
    kind: desktop
    commands: [trae]
    root: $APP/Trae/User
    signs: [$ROOT, {macos: /Applications/Trae.app, windows: "${LOCALAPPDATA}/Programs/Trae/Trae.exe"}]
    mcp: &trae-mcp {user: $ROOT/mcp.json, project: .trae/mcp.json}
    skills: {user: ~/.trae/skills, project: .trae/skills}

  trae-cn:
    name: Trae CN
    kind: desktop
    root: $APP/Trae CN/User
    signs: [$ROOT]
    mcp: *trae-mcp
    skills: {user: ~/.trae-cn/skills, project: .trae/skills}

  junie:
    name: Junie
    kind: desktop
    root: ~/.junie
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp/mcp.json, project: .junie/mcp/mcp.json}
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.junie/skills, .agents/skills]
    hooks: {user: $ROOT/config.json}

  crush:
    name: Crush
    evidence: documented
    commands: [crush]
    root: $XDG/crush
    signs: [$ROOT/crushrc, {unix: ~/.local/share/crush/crush.json, windows: "${LOCALAPPDATA}/crush/crush.json"}]
    mcp:
      user: ${CRUSH_GLOBAL_CONFIG:-$ROOT}/crush.json
      project: [.crush.json, crush.json]
      at: [mcp]
      shape: {stdio: *typed-stdio, http: *typed-http, sse: *typed-sse}
      # Values go through a shell's expansion, which runs commands.
      references: {syntax: ["${VAR}", $VAR], special: '\$[({]|`'}
      off: [*disabled]
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.config/agents/skills, ~/.claude/skills]
      project: [.crush/skills, .agents/skills, .claude/skills, .cursor/skills]
    hooks:
      user: ${CRUSH_GLOBAL_CONFIG:-$ROOT}/crush.json
      project: [.crush.json, crush.json]

  kimi-code:
    name: Kimi Code
    aliases: [kimi]
    evidence: documented
    commands: [kimi]
    root: ${KIMI_CODE_HOME:-~/.kimi-code}
    signs: [$ROOT/config.toml]
    mcp: {user: $ROOT/mcp.json, project: .kimi-code/mcp.json, shape: kimi, off: [*not-enabled]}
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.kimi-code/skills, .agents/skills]
    hooks: {user: $ROOT/config.toml, event_key: event}

  kimi-cli:
    name: Kimi CLI
    evidence: documented
    # Its command is the same as that of Kimi Code, which replaced it.
    root: ${KIMI_SHARE_DIR:-~/.kimi}
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp.json}
    skills: {user: ~/.kimi/skills, project: [.kimi/skills, .agents/skills]}

  openclaw:
    name: OpenClaw
    evidence: documented
    commands: [openclaw]
    root: ${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}
    mcp:
      user: ${OPENCLAW_CONFIG_PATH:-$ROOT/openclaw.json}
      syntax: json5
      at: [mcp, servers]
      shape: openclaw
      references: *braces
      off: [*not-enabled]
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      refuses: [linked-file]
      extra_folders: [{key: [skills, load, extraDirs]}]

  augment:
    name: Augment
    aliases: [auggie]
    commands: [auggie]
    root: ~/.augment
    mcp:
      user: $ROOT/settings.json
      project: [{path: .augment/settings.local.json, role: read}, .augment/settings.json]
      shape: typed
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills]
      project: [.augment/skills, .agents/skills, .claude/skills]
    hooks:
      user: $ROOT/settings.json
      project: [.augment/settings.json, .augment/settings.local.json]

  lm-studio:
    name: LM Studio
    aliases: [lmstudio]
    kind: desktop
    root: [~/.lmstudio, ~/.cache/lm-studio, ~/.lmstudio]
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp.json, shape: plain-any-remote}

  amazon-q:
    name: Amazon Q Developer CLI
    aliases: [amazonq]
    evidence: documented
    root: ~/.aws/amazonq
    signs: [$ROOT]
    mcp:
      user: $ROOT/mcp.json
      project: .amazonq/mcp.json
      shape: typed-no-sse
      references: {syntax: "${env:VAR}", in: [env, headers]}
      off: [*disabled]

  fx:
    name: fx
    evidence: documented
    root: ~/.fx
    signs: [$ROOT/settings.json]
    mcp:
      user: $ROOT/mcp.json
      syntax: json
      at: [mcp]
      shape: fx
      off: [*not-enabled]
      eras: [legacy, modern]
    skills:
      user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills, ~/.codex/skills, ~/.config/opencode/skills]
      project: [.fx/skills, .agents/skills, .claude/skills, .codex/skills, .opencode/skills, skills]

  forgecode:
    name: ForgeCode
    aliases: [forge]
    evidence: documented
    root: ["${FORGE_CONFIG:-~/forge}", "${FORGE_CONFIG:-~/.forge}"]
    signs: [$ROOT/.forge.toml]
    mcp:
      user: $ROOT/.mcp.json
      project: {path: .mcp.json, role: read}
      shape: {stdio: *stdio, http: [*url, *server-url]}
      references: {syntax: "{{env.VAR}}", in: [headers], special: '\{\{'}
      off: [&disable {entry: disable, is: true}]
    skills: {user: [$ROOT/skills, ~/.agents/skills], project: .forge/skills}

  deepagents:
    name: Deep Agents Code
    aliases: [deep-agents, dcode]
    evidence: documented
    commands: [deepagents-code]
    root: ~/.deepagents
    signs: [$ROOT]
    mcp:
      user: $ROOT/.mcp.json
      project: [*claude-project-file, .deepagents/.mcp.json]
      syntax: json
      shape: optional-type
      references: {syntax: ["${VAR}", "${VAR:-DEFAULT}"], special: '\$\{'}
    skills:
      user: [~/.agents/skills, $ROOT/agent/skills, ~/.claude/skills]
      project: [.agents/skills, .claude/skills]

  openhands:
    name: OpenHands
    evidence: documented
    commands: [openhands]
    root: ${OPENHANDS_PERSISTENCE_DIR:-~/.openhands}
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp.json, syntax: json, shape: transport-key, off: [*not-enabled]}
    skills: {user: ~/.openhands/skills, project: .openhands/skills}

  mastra-code:
    name: Mastra Code
    aliases: [mastracode]
    evidence: documented
    commands: [mastracode]
    root: ~/.mastracode
    mcp: {user: $ROOT/mcp.json, project: .mastracode/mcp.json, syntax: json, chokes_on: [bom]}

  mcporter:
    name: MCPorter
    evidence: documented
    commands: [mcporter]
    root: ["${XDG_CONFIG_HOME}/mcporter", ~/.mcporter]
    mcp:
      user: ["${MCPORTER_CONFIG:-$ROOT/mcporter.json}", "${MCPORTER_CONFIG:-$ROOT/mcporter.jsonc}"]
      project: config/mcporter.json
      first_file_only: true
      shape: mcporter
      references: {syntax: ["${VAR}", "${VAR:-DEFAULT}"], special: '\$env:'}

  pochi:
    name: Pochi
    kind: desktop
    evidence: documented
    root: ~/.pochi
    signs: [$ROOT]
    mcp: {user: $ROOT/config.jsonc, project: .pochi/config.jsonc, at: [mcp], shape: plain-any-remote, off: [*disabled]}
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.pochi/skills, .agents/skills]

  neovate:
    name: Neovate
    evidence: documented
    commands: [neovate]
    root: ~/.neovate
    signs: [$ROOT]
    mcp:
      user: $ROOT/config.json
      project: [{path: .neovate/config.local.json, role: read}, .neovate/config.json]
      syntax: json
      shape: vscode
      off: [*disable]
    skills: {user: $ROOT/skills, project: .neovate/skills}

  autohand:
    name: Autohand Code CLI
    aliases: [autohand-code]
    evidence: documented
    commands: [autohand]
    root: ${AUTOHAND_HOME:-~/.autohand}
    mcp:
      user: [$ROOT/config.json, $ROOT/config.toml, $ROOT/config.yaml, $ROOT/config.yml]
      first_file_only: true
      at: [mcp, servers]
      shape: autohand
      off: [{entry: autoConnect, is: false}, {key: [mcp, enabled], is: false}]
    skills:
      user: [$ROOT/skills, ~/.agents/skills]
      project: [.autohand/skills, .agents/skills]
      nested: true

  eca:
    name: Editor Code Assistant
    kind: desktop
    evidence: documented
    root: $XDG/eca
    signs: [$ROOT]
    mcp:
      user: $ROOT/config.json
      project: .eca/config.json
      references: {syntax: "${env:VAR}", special: '\$[{A-Za-z_]'}
      off: [*disabled]
    skills: {user: $ROOT/skills, project: [.eca/skills, .agents/skills]}

  nanobot:
    name: nanobot
    evidence: documented
    root: ~/.nanobot
    mcp: {user: $ROOT/config.json, syntax: json, at: [tools, mcpServers], shape: nanobot, references: *braces, unset_variable_stops_file: true}
    skills: {user: $ROOT/workspace/skills}

  rovo-dev:
    name: Rovo Dev
    aliases: [rovodev]
    evidence: documented
    root: ~/.rovodev
    signs: [$ROOT]
    mcp:
      user: $ROOT/mcp.json
      shape: transport-key
      off: [{file: $ROOT/config.yml, key: [mcp, disabledMcpServers], holds: $name}]
    skills: {user: $ROOT/skills, project: .rovodev/skills}

  command-code:
    name: Command Code
    aliases: [commandcode]
    root: ~/.commandcode
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp.json, shape: transport-key, off: [*not-enabled]}
    skills: {user: $ROOT/skills, project: .commandcode/skills}
    hooks: {user: $ROOT/settings.json}

  cortex-code:
    name: Cortex Code
    aliases: [cortex]
    root: ~/.snowflake/cortex
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp.json, shape: typed}
    skills: {user: $ROOT/skills}
    hooks: {user: $ROOT/hooks.json}

  muse-code:
    name: Muse Code
    aliases: [muse]
    root: ~/.config/muse
    mcp: {user: $ROOT/settings.json, seed: {schema_version: 1}, at: [mcp_servers], shape: muse, off: [*not-enabled]}
    skills: {user: [$ROOT/skills, ~/.agents/skills]}

  tabnine:
    name: Tabnine CLI
    aliases: [tabnine-cli]
    root: ~/.tabnine/agent
    mcp: {user: $ROOT/settings.json, project: .tabnine/agent/settings.json, shape: optional-type}
    skills: {user: $ROOT/skills, project: .tabnine/agent/skills}

  sema4:
    name: Sema4.ai Studio
    kind: desktop
    root: {unix: ~/.sema4ai/sema4ai-studio, windows: "${LOCALAPPDATA}/sema4ai/sema4ai-studio"}
    signs: [$ROOT]
    mcp: {user: $ROOT/mcp_servers.json, shape: {stdio: *transport-stdio}}

  # No verified MCP file: these clients are UNMANAGED, and get skills only.
  adal: {name: AdaL, root: ~/.adal, signs: [$ROOT], skills: {user: $ROOT/skills, project: .adal/skills}}
  aider-desk: {name: AiderDesk, root: ~/.aider-desk, signs: [$ROOT], skills: {user: $ROOT/skills, project: .aider-desk/skills}}
  astrbot: {name: AstrBot, root: ~/.astrbot, signs: [$ROOT], skills: {user: $ROOT/data/skills, project: data/skills}}
  bob: {name: IBM Bob, root: ~/.bob, signs: [$ROOT], skills: {user: $ROOT/skills, project: .bob/skills}}
  code-studio: {name: Code Studio, root: ~/.codestudio, signs: [$ROOT], skills: {user: $ROOT/skills, project: .codestudio/skills}}
  codearts: {name: CodeArts Agent, root: ~/.codeartsdoer, signs: [$ROOT], skills: {user: $ROOT/skills, project: .codeartsdoer/skills}}
  codemaker: {name: Codemaker, root: ~/.codemaker, signs: [$ROOT], skills: {user: $ROOT/skills, project: .codemaker/skills}}
  dexto: {name: Dexto, root: ~/.dexto, signs: [$ROOT], skills: {user: ~/.agents/skills, project: .agents/skills}}
  firebender: {name: Firebender, root: ~/.firebender, signs: [$ROOT], skills: {user: $ROOT/skills, project: .agents/skills}}
  gptme: {name: gptme, evidence: documented, root: ~/.config/gptme, signs: [$ROOT], skills: {user: [$ROOT/skills, ~/.agents/skills, ~/.claude/skills], project: .gptme/skills}}
  iflow: {name: iFlow CLI, root: ~/.iflow, signs: [$ROOT], skills: {user: $ROOT/skills, project: .iflow/skills}}
  inference-sh: {name: inference.sh, root: ~/.inferencesh, signs: [$ROOT], skills: {user: $ROOT/skills, project: .inferencesh/skills}}
  jazz: {name: Jazz, root: ~/.jazz, signs: [$ROOT], skills: {user: $ROOT/skills, project: .jazz/skills}}
  kimchi: {name: Kimchi, root: ~/.config/kimchi, signs: [$ROOT], skills: {user: $ROOT/harness/skills, project: .kimchi/skills}}
  kode: {name: Kode, root: ~/.kode, signs: [$ROOT], skills: {user: $ROOT/skills, project: .kode/skills}}
  letta-code: {name: Letta Code, evidence: documented, root: ~/.letta, signs: [$ROOT], skills: {user: $ROOT/skills, project: .agents/skills}}
  lingma: {name: Lingma, root: ~/.lingma, signs: [$ROOT], skills: {user: $ROOT/skills, project: .lingma/skills}}
  loaf: {name: Loaf, root: ~/.loaf, signs: [$ROOT], skills: {user: ~/.agents/skills, project: .agents/skills}}
  mcpjam: {name: MCPJam, root: ~/.mcpjam, signs: [$ROOT], skills: {user: $ROOT/skills, project: .mcpjam/skills}}
  minimax-code: {name: MiniMax Code, root: ~/.minimax, signs: [$ROOT], skills: {user: $ROOT/skills, project: .minimax/skills}}
  moxby: {name: Moxby, root: ~/.moxby, signs: [$ROOT], skills: {user: $ROOT/skills, project: .moxby/skills}}
  mux: {name: Mux, root: ~/.mux, signs: [$ROOT], skills: {user: $ROOT/skills, project: .mux/skills}}
  omnigent: {name: Omnigent, evidence: documented, commands: [omnigent]}
  ona: {name: Ona, root: ~/.ona, signs: [$ROOT], skills: {user: $ROOT/skills, project: .ona/skills}}
  picoclaw: {name: PicoClaw, evidence: documented, root: ~/.picoclaw, signs: [$ROOT], skills: {user: $ROOT/skills}}
  pool: {name: Pool, root: ~/.config/poolside, signs: [$ROOT], skills: {user: $ROOT/skills}}
  posit-assistant: {name: Posit Assistant, root: ~/.posit/assistant, signs: [$ROOT], skills: {user: $ROOT/skills, project: .posit/assistant/skills}}
  qoder-cn: {name: Qoder CN, root: ~/.qoder-cn, signs: [$ROOT], skills: {user: $ROOT/skills, project: .qoder/skills}}
  qoder: {name: Qoder, root: ~/.qoder, signs: [$ROOT], skills: {user: $ROOT/skills, project: .qoder/skills}}
  sarvam-code: {name: Sarvam Code, root: "${SARVAM_HOME:-~/.sarvam}", signs: [$ROOT], skills: {user: ~/.agents/skills, project: .agents/skills}}
  terramind: {name: Terramind, root: ~/.terramind, signs: [$ROOT], skills: {user: $ROOT/skills, project: .terramind/skills}}
  tinycloud: {name: Tinycloud, root: ~/.tinycloud, signs: [$ROOT], skills: {user: $ROOT/skills, project: .tinycloud/skills}}
  zcode: {name: ZCode, root: ~/.zcode, signs: [$ROOT], skills: {user: $ROOT/skills, project: .zcode/skills}}
  zencoder: {name: Zencoder, root: ~/.zencoder, signs: [$ROOT], skills: {user: $ROOT/skills, project: .zencoder/skills}}
  zenflow: {name: Zenflow, root: ~/.zencoder, signs: [$ROOT], skills: {user: $ROOT/skills, project: .zencoder/skills}}

# No command here may skip a permission prompt. Of those that are installed, the first is the default.
harnesses:
  claude-code:
    client: claude-code
    command: [claude, --print, "{options}", "--session-id={session}", --, "{prompt}"]
    interactive: [claude, "{options}", "--session-id={session}", --, "{prompt}"]
    resume: [claude, "{options}", "--resume={session}"]
    agent: &agent-flag ["--agent={agent}"]
    invoke: &slash {skill: "/{name}", command: "/{name}"}
    handover:
      add_servers: &mcp-config-flag {args: ["--mcp-config={file}"]}
      add_skills: &add-dir-flag {args: ["--add-dir={folder}"]}
      skills_at: .claude/skills
      add_plugin: &plugin-dir-flag {args: ["--plugin-dir={folder}"]}
      drop_server: {settings: {deniedMcpServers: [{serverName: "{name}"}]}}
      drop_skill: {settings: {skillOverrides: {"{name}": "off"}}}
      drop_plugin: {settings: {enabledPlugins: {"{name}": false}}}
      settings: {args: ["--settings={file}"]}
  codex:
    client: codex
    # Without the flag, `exec` refuses any folder outside git. Its sandbox and approvals stay as they are.
    command: [codex, exec, --skip-git-repo-check, "{options}", --, "{prompt}"]
    interactive: [codex, "{options}", --, "{prompt}"]
    resume: [codex, resume, "{options}", "{session}"]
    session_pattern: '(?m)^session id: (\S+)'
    invoke: {skill: "${name}"}
    handover:
      add_servers: {settings: {mcp_servers: "{servers}"}}
      drop_server: {settings: {mcp_servers: {"{name}": {enabled: false}}}}
      drop_skill: {settings: {skills: {config: [{name: "{name}", enabled: false}]}}}
      drop_plugin: {settings: {plugins: {"{name}": {enabled: false}}}}
      settings: {args: [-c, "{toml}"]}
  opencode:
    client: opencode
    command: [opencode, run, "{options}", --, "{prompt}"]
    interactive: [opencode, "{options}", "--prompt={prompt}"]
    resume: [opencode, "{options}", --continue]
    agent: *agent-flag
    handover:
      add_servers: {settings: {mcp: "{servers}"}}
      add_skills: {settings: {skills: {paths: ["{folder}"]}}}
      drop_server: {settings: {mcp: {"{name}": {enabled: false}}}}
      drop_skill: {settings: {permission: {skill: {"{name}": deny}}}}
      settings: {env: {OPENCODE_CONFIG_CONTENT: "{json}"}}
  copilot-cli:
    client: copilot-cli
    command: [copilot, "{options}", "--session-id={session}", "--prompt={prompt}"]
    interactive: [copilot, "{options}", "--session-id={session}", "--interactive={prompt}"]
    resume: [copilot, "{options}", "--resume={session}"]
    agent: *agent-flag
    handover:
      add_servers: {args: ["--additional-mcp-config=@{file}"]}
      add_skills: *add-dir-flag
      skills_at: .github/skills
      add_plugin: *plugin-dir-flag
      drop_server: &disable-server-flag {args: ["--disable-mcp-server={name}"]}
  qwen-code:
    client: qwen-code
    command: [qwen, "{options}", "--session-id={session}", "--prompt={prompt}"]
    interactive: [qwen, "{options}", "--session-id={session}", "--prompt-interactive={prompt}"]
    resume: [qwen, "{options}", "--resume={session}"]
    invoke: *slash
    handover: {add_servers: *mcp-config-flag, literal_servers: true, drop_server: *disable-server-flag}
  gemini-cli:
    client: gemini-cli
    command: [gemini, "--session-id={session}", "--prompt={prompt}"]
    interactive: [gemini, "--session-id={session}", "--prompt-interactive={prompt}"]
    resume: [gemini, "--resume={session}"]
  hermes:
    client: hermes
    command: [hermes, chat, --quiet, "--query={prompt}"]
    resume: [hermes, chat, "--resume={session}"]
    session_pattern: '(?m)^session_id: (\S+)'
  omnigent:
    client: omnigent
    command: [omnigent, run, "{options}", -p, "{prompt}"]
    agent: ["{agent}"]
  gemini-cli-acp: {client: gemini-cli, acp: true, command: [gemini, --acp]}
  qwen-code-acp: {client: qwen-code, acp: true, command: [qwen, --acp]}
  opencode-acp: {client: opencode, acp: true, command: [opencode, acp]}
  copilot-cli-acp: {client: copilot-cli, acp: true, command: [copilot, --acp]}
  hermes-acp: {client: hermes, acp: true, command: [hermes, acp]}
  cline-acp: {client: cline, acp: true, command: [cline, --acp]}
  kilo-acp: {client: kilo, acp: true, command: [kilo, acp]}
  vibe-acp: {client: vibe, acp: true, command: [vibe-acp]}
