//! When an entry goes through the relay, and what it says of the binary and the config.

use std::path::Path;

use serde_json::json;

use super::*;
use crate::support::{MockServer, Running, TRUEUP};

const DESKTOP: &str = ".config/Claude/claude_desktop_config.json";

fn desktop_entry(home: &Home) -> Value {
    home.read_json(DESKTOP)["mcpServers"]["hub"].clone()
}

/// Runs `setup-all` from a copy of trueup at this path.
fn setup_from(home: &Home, program: &Path) -> Run {
    fs_err::create_dir_all(program.parent().unwrap()).unwrap();
    // A copy made by this process could still be open for writing in another test's child, and would not start.
    Run::of(home.command("/bin/cp").arg(TRUEUP).arg(program)).exits(0);
    Run::of(home.command(program).args(["setup-all", "--no-probe", "--json"]))
}

#[test]
fn the_relay_is_used_exactly_where_a_client_cannot_express_the_profile() {
    let url = format!("url: '{URL}'");
    for (keys, relayed) in [
        (url.clone(), &["claude-desktop"][..]),
        (format!("{url}, auth_token_env: HUB_TOKEN"), &["claude-desktop", "zed"]),
        (format!("{url}, transport: sse"), &["claude-desktop", "codex", "zed"]),
        (format!("{url}, auth_token_file: ~/token"), &["claude-code", "claude-desktop", "codex", "zed"]),
        ("command: owl, env: {MODE: fast}".to_owned(), &[]),
        ("command: owl, env: {KEY: '${HUB_TOKEN}'}".to_owned(), &["claude-desktop", "codex", "zed"]),
    ] {
        let mut home = home_with(&["claude", "claude-desktop", "codex", "zed", "owl"]);
        home.set("HUB_TOKEN", CANARY).write("token", CANARY).config(&hub(&keys));
        let run = setup(&home, &[]).exits(0);
        let clients = ["claude-code", "claude-desktop", "codex", "zed"].into_iter();
        let found: Vec<&str> = clients.filter(|id| run.client(id)["endpoints"][0]["via_relay"] == true).collect();
        assert_eq!(found, relayed, "{keys}");
        assert_eq!(home.snapshot().holding(CANARY), ["token"]);
        assert!(desktop_entry(&home)["url"].is_null() && !home.read(ZED).contains("${"));
    }
}

#[test]
fn the_entry_works_with_no_path_and_no_variables() {
    let (home, server) = (home_with(&["claude-desktop"]), MockServer::http(&["--token", CANARY]));
    let config = hub(&format!("url: '{}', auth_token_file: token", server.url));
    home.write("team/token", CANARY).write("team/hub.yaml", format!("schema_version: 1\n{config}"));
    setup(&home, &["--config", "team/hub.yaml"]).exits(0);
    let args = ["relay", "hub", "--config", home.path("team/hub.yaml").to_str().unwrap()].map(str::to_owned);
    assert_eq!(desktop_entry(&home), json!({"command": TRUEUP, "args": args}));
    let mut command = home.command(TRUEUP);
    let mut relay = Running::start(command.env_clear().env("HOME", home.dir()).current_dir(home.bin()).args(args));
    let client =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let answer = relay.request(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}));
    assert!(answer["result"]["serverInfo"].is_object(), "{answer}");
}

#[test]
fn a_moved_binary_or_config_is_drift_that_is_repaired() {
    let home = home_with(&["claude-desktop"]);
    setup_from(&home, &home.outside("old/trueup")).exits(0);
    fs_err::remove_file(home.outside("old/trueup")).unwrap();
    assert_has_finding(&home.run(&["audit", "--json"]).exits(1), "mcp-drift");
    setup(&home, &[]).exits(0);
    assert_eq!(desktop_entry(&home)["command"], TRUEUP);
    fs_err::rename(home.path(Home::CONFIG), home.path("moved.yaml")).unwrap();
    setup(&home, &["--config", "moved.yaml"]).exits(0);
    assert_eq!(desktop_entry(&home)["args"][3], home.path("moved.yaml").to_str().unwrap());
}

#[test]
fn a_path_in_a_package_cache_is_never_written() {
    for cache in [".npm/_npx/3f2a/node_modules/trueup/bin/trueup", ".cache/uv/archive-v0/Xy/bin/trueup"] {
        let home = home_with(&["claude-desktop", "claude"]);
        setup_from(&home, &home.outside(cache)).exits(1).says("install trueup");
        assert!(!home.exists(DESKTOP) && home.exists(CLAUDE));
        let installed = home.bin().join("trueup");
        setup_from(home.symlink(&installed, TRUEUP), &home.outside(cache)).exits(0);
        assert_eq!(desktop_entry(&home)["command"], installed.to_str().unwrap());
    }
}

#[test]
fn a_projects_entry_says_plain_trueup_and_no_absolute_path() {
    let home = Home::new();
    let config = hub(&format!("url: '{URL}', auth_token_env: HUB_TOKEN"));
    home.write("app/trueup.yaml", format!("schema_version: 1\nrequire_clients: [zed]\n{config}"));
    setup(&home, &["--config", "app/trueup.yaml", "--project", "app"]).exits(0);
    let entry = json!({"command": "trueup", "args": ["relay", "hub", "--config", "trueup.yaml"]});
    assert_eq!(home.read_json("app/.zed/settings.json")["context_servers"]["hub"], entry);
}

#[test]
fn another_configs_relay_entry_is_another_server() {
    let home = home_with(&["claude"]);
    home.config(&hub(&format!("url: '{URL}', relay: true")));
    setup(&home, &[]).exits(0);
    home.write("other.yaml", format!("schema_version: 1\n{}", hub("url: 'https://elsewhere.test/mcp'")));
    assert_has_finding(&untouched(&home, || setup(&home, &["--config", "other.yaml"]).exits(2)), "mcp-conflict");
    untouched(&home, || home.run(&["eject", "--config", "other.yaml"]).exits(1));
}

#[test]
fn a_client_that_would_withhold_a_variable_from_the_relay_gets_a_finding_and_no_entry() {
    let mut home = home_with(&["vibe", "owl"]);
    home.set("OWL_KEY", CANARY).config(&hub("command: owl, env: {KEY: '${OWL_KEY}'}"));
    let run = untouched(&home, || setup(&home, &[]).exits(1).says("OWL_KEY"));
    assert_has_finding(&run, "mcp-unsupported");
    assert_eq!(run.client("vibe")["mcp_configured"], false);
}

#[test]
fn a_url_in_claude_desktops_file_becomes_the_relay_and_is_missed_once_the_app_saves_over_it() {
    let home = home_with(&["claude-desktop", "owl"]);
    let old = json!({"mcpServers": {"owl": {"command": "owl"}, "hub": {"url": URL}}}).to_string();
    setup(home.write(DESKTOP, &old), &[]).exits(0).says("Claude Desktop: quit fully").says("trueup audit");
    assert!(desktop_entry(&home)["url"].is_null() && desktop_entry(&home)["command"] == TRUEUP);
    assert_eq!(home.read_json(DESKTOP)["mcpServers"]["owl"], json!({"command": "owl"}));
    assert_eq!(home.read(&backups(&home)[0]), old);

    let marked = home.write(DESKTOP, format!("\u{feff}{}", home.read(DESKTOP))).run(&["audit", "--json"]).exits(1);
    assert!(marked.findings("file-bom")[0]["hint"].as_str().unwrap().contains("--force"));
    assert_has_finding(&home.write(DESKTOP, &old).run(&["audit", "--json"]).exits(1), "mcp-wrong-shape");
}

#[test]
fn a_relay_entry_whose_profile_or_config_is_gone_is_reported() {
    let home = home_with(&["claude-desktop"]);
    setup(home.write(DESKTOP, json!({"mcpServers": {"hub": {"url": URL}}}).to_string()), &[]).exits(0);
    home.run(&["audit"]).exits(0).never_says("relay-orphaned");
    home.config("active_profile: fox\nprofiles: {fox: {url: 'https://fox.test/mcp'}}\n");
    setup(&home, &["--prune"]).exits(0).says("relay-orphaned");
    fs_err::remove_file(home.path(Home::CONFIG)).unwrap();
    assert_eq!(home.run(&["audit", "--json"]).findings("relay-orphaned").len(), 2);
}
