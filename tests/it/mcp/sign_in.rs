//! Stored credentials, and clients that sign in by themselves. OAuth itself is in `real`.

use serde_json::json;

use super::client::Client;
use super::{LEGACY, Server, configure};
use crate::support::{Home, MockServer, Run, TRUEUP, mock_command};

const TOKEN: &str = "tok-heron-4471";
const STORE: &str = ".local/state/trueup/credentials.json";
const CURSOR: &str = ".cursor/mcp.json";

fn guarded(transport: &str) -> Server {
    Server::new(transport, &format!("--token {TOKEN}"))
}

fn login(home: &Home, flags: &[&str], lines: &str) -> Run {
    let mut login = home.start(&[&["login", "s0"], flags].concat());
    login.send(lines);
    login.finish().never_says(TOKEN)
}

fn with_cursor(entries: serde_json::Value) -> Home {
    let home = Home::new();
    home.write(CURSOR, json!({"mcpServers": entries}).to_string());
    home
}

#[test]
fn a_personal_token_reaches_the_server_through_the_relay_until_logout() {
    let cases = [
        (guarded("http"), &[][..]),
        (guarded("sse"), &[]),
        (guarded("http").with(json!({"oauth": {}})), &["--token"]),
        (guarded("http").with(json!({"auth_token_env": "HUB_TOKEN"})), &[]),
        (guarded("http").with(json!({"headers": {"Authorization": "Bearer ${HUB}"}})), &[]),
        (guarded("stdio").with(json!({"env": {"MOCK_TOKEN": "${ODD}"}})), &["--variable", "ODD"]),
    ];
    for (server, flags) in cases {
        let home = with_cursor(json!({}));
        configure(&home, [&server]);
        login(&home, flags, TOKEN).exits(0);
        assert_eq!(home.mode(STORE), 0o600);
        let setup = home.run(&["setup-all", "--json", "--fail-on", "warning"]).exits(0).never_says(TOKEN);
        assert_eq!(setup.client("cursor")["endpoints"][0]["via_relay"], true);
        assert!(!home.read(CURSOR).contains("${") && !home.read(CURSOR).contains(TOKEN));
        let mut client = Client::of(&home, LEGACY);
        client.shake_hands();
        client.assert_echoes("stored");
        home.run(&["eject", "--dry-run"]).says("credentials that trueup stores");
        home.run(&["logout", "s0"]).exits(0);
        assert!(!home.read(STORE).contains(TOKEN));
        home.run(&["probe"]).exits(1).says("trueup login s0");
    }
}

#[test]
fn a_stored_credential_never_goes_to_another_origin() {
    for keys in [json!({}), json!({"auth_token_env": "HUB_TOKEN"})] {
        let (mut home, first, second) = (Home::new(), guarded("http"), guarded("http"));
        configure(&home, [&Server::of(json!({"url": "${HUB_URL}"})).with(keys.clone())]);
        login(home.set("HUB_URL", &first.mock().url), &[], TOKEN).exits(0);
        home.set("HUB_URL", &second.mock().url).run(&["probe"]).exits(1).says("trueup login s0");
        let second = second.with(keys);
        configure(&home, [&second]).run(&["probe"]).exits(1);
        assert!(second.mock().received().iter().all(|request| request.token.is_none()));
    }
}

#[test]
fn the_environment_comes_first_and_the_gate_knows_it() {
    let mut home = with_cursor(json!({"old": {"command": "old"}}));
    let server = guarded("http").with(json!({"auth_token_env": "HUB_TOKEN", "legacy_names": "old"}));
    configure(&home, [&server]);
    login(&home, &[], "tok-stale-0000").exits(1).says("trueup login s0").says("admin");
    home.set("HUB_TOKEN", TOKEN).run(&["setup-all"]).exits(0);
    home.run(&["remove-legacy-mcp"]).exits(2).says("the stored HUB_TOKEN of `s0` was not probed");
    login(&home, &[], TOKEN).exits(0);
    home.run(&["remove-legacy-mcp"]).exits(0);
}

#[test]
fn bad_input_stores_nothing() {
    let url = "https://hub.test/mcp";
    let cases = [
        (json!({"url": url}), &[][..], "is empty"),
        (json!({"url": url, "auth_token_file": "token"}), &[], "no place for a credential"),
        (json!({"command": "tool"}), &[], "no place for a credential"),
        (json!({"url": url, "auth_token_env": "HUB_TOKEN"}), &["--variable", "HUB_TOKN"], "`HUB_TOKEN`"),
        (json!({"url": url, "oauth": {}, "auth_token_env": "HUB_TOKEN"}), &[], "both `oauth` and a token"),
        (json!({"command": "tool", "oauth": {}}), &[], "only for a profile with `url`"),
    ];
    for (profile, flags, why) in cases {
        let home = Home::new();
        configure(&home, [&Server::of(profile)]).run(&[&["login", "s0"], flags].concat()).exits(2).says(why);
        assert!(!home.exists(STORE));
    }
}

#[test]
fn a_server_without_oauth_is_told_apart() {
    let (home, server) = (Home::new(), guarded("http").with(json!({"oauth": {}})));
    configure(&home, [&server]).run(&["login", "s0", "--no-open"]).exits(2).says("trueup login s0 --token");
}

#[test]
fn a_store_of_a_newer_format_is_left_alone() {
    let home = Home::new();
    configure(&home, [&Server::of(json!({"url": "https://hub.test/mcp"}))]).write(STORE, r#"{"version": 2}"#);
    home.run(&["logout", "s0"]).exits(2).says("update trueup");
}

#[test]
fn an_oauth_entry_leads_to_the_store_and_asks_for_the_sign_in() {
    let mut home = with_cursor(json!({}));
    let state = home.outside("state");
    configure(home.set("XDG_STATE_HOME", &state), [&Server::of(json!({"url": "https://hub.test/mcp", "oauth": {}}))]);
    let setup = home.run(&["setup-all", "--no-probe", "--json"]).exits(0).says("once for all clients");
    assert_eq!(setup.findings("login-needed").len(), 1);
    assert_eq!(home.read_json(CURSOR)["mcpServers"]["s0"]["env"], json!({"XDG_STATE_HOME": state}));
}

#[test]
fn inline_secrets_move_to_the_store_and_out_of_the_clients() {
    let hub = MockServer::http(&["--token", TOKEN]);
    let local = json!({"command": mock_command(), "args": ["--token", TOKEN], "env": {"MOCK_TOKEN": TOKEN}});
    let remote = json!({"url": hub.url, "headers": {"Authorization": format!("Bearer {TOKEN}")}});
    for commands in [&["init --store-secrets"][..], &["init", "profiles import --store-secrets"]] {
        let home = with_cursor(json!({"hub": remote, "local": local}));
        let desktop = ".config/Claude/claude_desktop_config.json";
        home.write(desktop, json!({"mcpServers": {"local": local}}).to_string());
        home.run(&["init", "--store-secrets", "--dry-run"]).exits(0).says("Would store MOCK_TOKEN");
        assert!(!home.exists(STORE));
        for command in commands {
            home.run(&Vec::from_iter(command.split(' '))).exits(0).never_says(TOKEN);
        }
        home.run(&["setup-all", "--fail-on", "warning"]).exits(0).never_says(TOKEN);
        for file in [CURSOR, desktop, Home::CONFIG] {
            assert!(!home.read(file).contains(TOKEN), "{}", home.read(file));
        }
    }
}

#[test]
fn different_inline_secrets_are_never_mixed_up() {
    let entry = |key: &str| json!({"tool": {"command": "tool", "env": {"API_KEY": key}}});
    let home = with_cursor(entry("key-of-cursor"));
    home.write(".claude.json", json!({"mcpServers": entry("key-of-claude")}).to_string());
    home.config("active_profile: tool\nprofiles: {tool: {command: tool, env: {API_KEY: '${API_KEY}'}}}\n");
    home.run(&["profiles", "import", "--store-secrets"]).exits(0).says("different values for API_KEY");
    assert!(!home.exists(STORE));

    home.run(&["init", "--store-secrets", "--config", "split.yaml"]).exits(0).never_says("Set API_KEY");
    let stored = home.read_json(STORE);
    let pairs = stored["credentials"].as_array().unwrap().iter().map(|own| json!([own["profile"], own["value"]]));
    assert_eq!(json!(Vec::from_iter(pairs)), json!([["tool", "key-of-claude"], ["tool-cursor", "key-of-cursor"]]));
}

#[test]
fn a_client_that_signs_in_by_itself_passes_the_gate_on_its_status_or_the_users_word() {
    let home = with_cursor(json!({"old": {"command": "old"}}));
    let server = guarded("http").with(json!({"oauth": {"via": "client"}, "legacy_names": "old"}));
    configure(&home, [&server]).script("claude", "echo 'Status: ! Needs authentication'");
    let setup = home.run(&["setup-all", "--json"]).exits(0).says("Sign in to `s0` in each client");
    assert_eq!(setup.findings("probe-failed")[0]["severity"], "warning");
    assert_eq!(setup.client("cursor")["mcp_initialize_ok"], json!(null));
    home.run(&["remove-legacy-mcp", "--signed-in", "cursor,claude-code"]).exits(2).says("needs-login");

    login(&home, &["--token"], TOKEN).exits(0);
    home.run(&["setup-all"]).exits(0);
    assert_eq!(home.read_json(CURSOR)["mcpServers"]["s0"]["url"], server.mock().url);
    home.run(&["remove-legacy-mcp", "--signed-in", "cursor"]).exits(2).says("--signed-in claude-code");
    home.script("claude", "echo 'Status: ✔ Connected'");
    home.run(&["remove-legacy-mcp"]).exits(2).says("--signed-in cursor").never_says("--signed-in claude-code");
    home.run(&["remove-legacy-mcp", "--signed-in", "cursor"]).exits(0);
    assert!(!home.read(CURSOR).contains("\"old\""));
}

#[test]
fn slips_at_login_are_met_without_showing_the_token() {
    let home = Home::new();
    home.config("profiles: {hub: {url: 'https://hub.test/mcp'}, db: {command: db}}\n");
    home.run(&["login", "hub", "--token", "owl-secret-1"]).exits(2).says("on stdin").never_says("owl-secret");
    home.run(&["login", "hbu"]).exits(2).says("did you mean `hub`");
    Run::of(home.expose("sh").command("/bin/sh").args([
        "-c",
        "echo 'Bearer owl-1' | \"$0\" login hub --no-probe",
        TRUEUP,
    ]))
    .exits(0);
    let stored = home.read(".local/state/trueup/credentials.json");
    assert!(stored.contains("owl-1") && !stored.contains("Bearer"));
}
