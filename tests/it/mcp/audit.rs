//! What `audit` makes of a probe, for each client.

use serde_json::{Value, json};

use super::{Server, configure};
use crate::support::{Home, Run};

fn set_up(servers: &[Server]) -> Home {
    let home = Home::new();
    configure(home.install(&["claude", "gemini"]), servers).run(&["setup-all", "--no-probe"]).exits(0);
    home
}

fn audit(home: &Home) -> Run {
    home.run(&["audit", "--probe-mcp", "--json"])
}

fn probe_fields(run: &Run, client: &str) -> Value {
    let client = run.client(client);
    json!([client["mcp_initialize_ok"], client["mcp_tools_list_ok"], client["capabilities"]["search"]])
}

fn searching(flags: &str) -> Server {
    Server::new("http", flags).with(json!({"required_capabilities": {"search": ["find"]}}))
}

#[test]
fn nothing_is_started_or_connected_to_unless_asked() {
    let home = Home::new();
    home.script("mark", ": > marked; echo owl-1").install(&["claude", "gemini"]);
    let remote = searching("--tools find").with(json!({"auth_token_command": ["mark"]}));
    configure(&home, [&remote, &Server::of(json!({"command": "mark"}))]);
    for command in ["setup-all --dry-run", "setup-all --no-probe", "validate", "", "audit --mcp --report"] {
        home.run(&command.split_whitespace().collect::<Vec<_>>()).exits(0);
    }
    let run = home.run(&["audit", "--json"]).exits(0);
    assert_eq!(probe_fields(&run, "claude-code"), json!([null, null, null]));
    assert!(!home.exists("marked") && remote.mock().received().is_empty());
    audit(&home).exits(1);
    assert!(home.exists("marked") && !remote.mock().received().is_empty());
}

#[test]
fn each_field_answers_its_own_question() {
    for (flags, code, fields) in [
        ("--tools find", 0, [true, true, true]),
        ("--tools other", 1, [true, true, false]),
        ("--tools find --fault repeat-cursor", 1, [true, false, false]),
        ("--status 503", 1, [false, false, false]),
    ] {
        let servers = [searching(flags)];
        let run = audit(&set_up(&servers)).exits(code);
        assert_eq!(probe_fields(&run, "claude-code"), json!(fields), "{flags}");
        assert_eq!(run.client("claude-code")["mcp_configured"], true);
    }
}

#[test]
fn a_client_passes_only_if_configured_for_every_endpoint_that_passed() {
    let servers = [searching("--tools find"), Server::new("http", "--status 503").with(json!({"clients": ["codex"]}))];
    let home = set_up(&servers[..1]);
    configure(home.install(&["codex"]), &servers).run(&["setup-all", "--no-probe"]).exits(0);
    let run = audit(home.write(".gemini/settings.json", "{}")).exits(1);
    assert_eq!(probe_fields(&run, "claude-code"), json!([true, true, true]));
    assert_eq!(probe_fields(&run, "gemini-cli"), json!([false, false, false]));
    assert_eq!(probe_fields(&run, "codex"), json!([false, false, true]));
}

#[test]
fn a_legacy_client_needs_the_relay_for_a_modern_server() {
    let servers = [searching("--tools find --era modern")];
    let home = set_up(&servers);
    let run = audit(&home).exits(1);
    let clients: Vec<Value> = run.findings("mcp-era-mismatch").iter().map(|found| found["client"].clone()).collect();
    assert_eq!(clients, ["gemini-cli"]);
    assert_eq!(probe_fields(&run, "gemini-cli"), json!([false, false, false]));
    assert_eq!(probe_fields(&run, "claude-code"), json!([true, true, true]));

    let servers = servers.map(|server| server.with(json!({"relay": true})));
    configure(&home, &servers).run(&["setup-all"]).exits(0);
    assert_eq!(probe_fields(&audit(&home).exits(0), "gemini-cli"), json!([true, true, true]));
}

#[test]
fn names_the_tools_that_a_client_would_drop() {
    let tool = |name: &str, schema: Value| format!("--tool-json {}", json!({"name": name, "inputSchema": schema}));
    let flags = [
        format!("--tools {},{}", "f".repeat(27), "l".repeat(28)),
        tool("untyped", json!({"properties": {}})),
        tool("misspelt", json!({"type": "object", "properties": {"a": {"type": "text"}}})),
        tool("either", json!({"type": "object", "anyOf": [{"required": ["a"]}]})),
        tool("referring", json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {}}})),
    ];
    let servers = [Server::new("http", &flags.join(" ")).with(json!({"name": "n".repeat(30)}))];
    let findings = audit(&set_up(&servers)).findings("tool-dropped");
    let named = |client: &str| -> Vec<&str> {
        let own = findings.iter().filter(|finding| finding["client"] == client);
        own.map(|finding| finding["message"].as_str().unwrap().rsplit(": ").next().unwrap()).collect()
    };
    assert_eq!(named("claude-code"), ["untyped, misspelt", &"l".repeat(28), "either"]);
    assert_eq!(named("gemini-cli"), ["untyped, misspelt"]);
}

#[test]
fn says_where_a_client_would_start_a_server_otherwise_than_the_probe() {
    let home = Home::new();
    configure(home.install(&["claude", "codex"]), &[Server::new("stdio", "--delay-ms 1100")]);
    let mut config: Value = serde_yaml::from_str(&home.read(Home::CONFIG)).unwrap();
    config["clients"] =
        json!({"codex": {"mcp": {"startup_timeout": 1}}, "claude-code": {"mcp": {"startup_timeout": 900}}});
    let run = home.write(Home::CONFIG, config.to_string()).run(&["setup-all", "--json"]).exits(0).says("Codex waits 1");
    for code in ["probe-note", "probe-environment"] {
        assert_eq!(
            Value::from_iter(run.findings(code).iter().map(|finding| finding["client"].clone())),
            json!(["codex"])
        );
    }
}

#[test]
fn a_probe_that_expands_a_variable_does_not_vouch_for_a_client_that_would_not() {
    let (mut home, settings) = (Home::new(), ".config/zed/settings.json");
    let server = searching("--tools find --token lark-4417").with(json!({"auth_token_env": "LARK_KEY"}));
    let entry = json!({"url": server.mock().url, "headers": {"Authorization": "Bearer ${LARK_KEY}"}});
    home.set("LARK_KEY", "lark-4417").write(settings, json!({"context_servers": {"s0": entry}}).to_string());
    let run = audit(configure(&home, [&server])).exits(1);
    assert_eq!(run.json()["probes"][0]["verdict"], "ok");
    assert_eq!(probe_fields(&run, "zed"), json!([false, false, false]));

    home.run(&["setup-all"]).exits(0);
    assert_eq!(probe_fields(&audit(&home).exits(0), "zed"), json!([true, true, true]));
    assert_eq!(home.snapshot().holding("lark-4417"), [""; 0]);
}

#[test]
fn a_shorter_name_is_suggested_and_brings_the_tool_back() {
    let (home, tool) = (Home::new(), "t".repeat(40));
    let server = Server::new("http", &format!("--tools {tool}")).with(json!({"name": "n".repeat(20)}));
    configure(home.install(&["cursor"]), [&server]).run(&["setup-all"]).exits(0).says(&tool).says("shorter `name`");
    let server = server.with(json!({"name": "n".repeat(19)}));
    configure(&home, [&server]).run(&["setup-all", "--prune"]).exits(0).never_says("tool-dropped");
}
