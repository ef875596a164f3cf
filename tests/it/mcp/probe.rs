//! Verdicts, protocol eras, lists of tools and the deadline.

use serde_json::json;

use super::{LEGACY, MODERN, Server, TRANSPORTS, configure, expect_verdicts, probe};
use crate::support::{ClosedPort, Home, mock_command};

#[test]
fn tells_the_eras_that_a_server_speaks() {
    let mut cases = vec![("sse", "--era legacy", json!([LEGACY])), ("sse", "--era modern", json!([MODERN]))];
    for transport in ["stdio", "http"] {
        cases.extend([
            (transport, "--era legacy", json!([LEGACY])),
            (transport, "--era modern", json!([MODERN])),
            (transport, "--era dual", json!([LEGACY, MODERN])),
            (transport, "--era modern --delay-ms 1200", json!([MODERN])),
            (transport, "--era dual --delay-ms 1200", json!([LEGACY, MODERN])),
            (transport, "--fault ignore-discover", json!([LEGACY])),
        ]);
    }
    cases.push(("stdio", "--fault exit-on-discover", json!([LEGACY])));
    let servers: Vec<Server> = cases.iter().map(|(transport, flags, _)| Server::new(transport, flags)).collect();
    let report = probe(&Home::new(), &servers).exits(0).json();
    for (index, (transport, flags, protocols)) in cases.iter().enumerate() {
        let record = &report["probes"][index];
        assert_eq!((&record["protocols"], &record["tools"]), (protocols, &json!(["echo"])), "{transport} {flags}");
    }
}

#[test]
fn follows_pages_and_stops_on_those_that_never_end() {
    for transport in TRANSPORTS {
        let paged = "--tools a,b,c --page-size 2";
        expect_verdicts(
            &Home::new(),
            &[
                (Server::new(transport, paged), "ok", r#""tools":["a","b","c"]"#),
                (Server::new(transport, &format!("{paged} --era modern")), "ok", "come in 2 pages"),
                (Server::new(transport, "--fault no-tools"), "ok", r#""tools":[]"#),
                (Server::new(transport, "--fault repeat-cursor"), "protocol-error", "same cursor"),
                (Server::new(transport, "--fault endless-pages"), "protocol-error", "1,000 pages"),
                (Server::new(transport, r#"--tool-json {"title":"x"}"#), "protocol-error", "named tools"),
                (Server::new(transport, r#"--tool-json {"name":"bare"}"#), "ok", "bare"),
            ],
        );
    }
}

#[test]
fn names_the_required_tools_that_are_missing() {
    let groups = json!({"required_capabilities": {"read": ["find"], "write": ["find", "store"]}});
    let server = Server::new("http", "--tools find").with(groups);
    let run = expect_verdicts(&Home::new(), &[(server, "missing-tools", "does not list store")]);
    assert_eq!(run.json()["probes"][0]["capabilities"], json!({"read": true, "write": false}));
}

#[test]
fn tells_remote_failures_apart() {
    let closed = ClosedPort::reserve();
    for transport in ["http", "sse"] {
        let server = |flags| Server::new(transport, flags);
        expect_verdicts(
            &Home::new(),
            &[
                (server("").with(json!({"url": closed.url})), "unreachable", "cannot connect"),
                (server("--status 503"), "unreachable", "503"),
                (server("--status 429"), "unreachable", "429"),
                (server("--status 500"), "protocol-error", "500"),
                (server("--status 404"), "not-mcp", "404"),
                (server("--status 200"), "not-mcp", ""),
                (server("--fault html"), "not-mcp", "text/html"),
                (server("--token owl"), "needs-login", "401"),
                (server("--status 403"), "needs-login", "403"),
            ],
        );
    }
}

#[test]
fn says_which_transport_a_url_really_serves() {
    let server = Server::new("sse", "").with(json!({"transport": "streamable-http"}));
    expect_verdicts(&Home::new(), &[(server, "not-mcp", "transport: sse")]);
}

#[test]
fn a_service_that_sends_the_request_back_is_not_mcp() {
    expect_verdicts(&Home::new(), &[(Server::new("http", "--fault parrot"), "not-mcp", "not JSON-RPC")]);
}

#[test]
fn tells_why_a_command_is_no_server() {
    let home = Home::new();
    home.script("crash", r"printf 'up\n\033[31mError: no database\033[0m\n  at main\n' >&2; exit 7");
    home.script("usage", "echo 'usage: owl FILE'").write("plain", "");
    let command = |name: &str| Server::of(json!({"command": name}));
    expect_verdicts(
        &home,
        &[
            (command("absent"), "spawn-failed", "not found"),
            (command("~/plain"), "spawn-failed", "cannot be run"),
            (command("crash"), "spawn-failed", "7), and said: Error: no database | at main"),
            (command("usage"), "not-mcp", "ended"),
            (Server::new("stdio", "--fault banner"), "ok", "not JSON-RPC on stdout"),
            (Server::new("stdio", "--fault flood-stderr"), "ok", "echo"),
        ],
    );
}

#[test]
fn a_server_that_hangs_or_floods_gets_its_verdict() {
    let home = Home::new();
    home.script("chatter", r#"while :; do echo '{"jsonrpc":"2.0","method":"notifications/message"}'; done"#);
    let short = |server: Server| (server.with(json!({"probe_timeout": 1})), "timeout", "within 1s");
    let mut cases = vec![
        short(Server::of(json!({"command": "chatter"}))),
        short(Server::new("stdio", "--fault html")),
        (Server::new("http", "--fault flood --sse-replies"), "protocol-error", "16 MiB"),
    ];
    for transport in TRANSPORTS {
        cases.push(short(Server::new(transport, "--fault hang")));
        // Each answer is in time, but the deadline is for all of them together.
        cases.push(short(Server::new(transport, "--delay-ms 600")));
        cases.push((Server::new(transport, "--fault flood"), "protocol-error", "16 MiB"));
    }
    expect_verdicts(&home, &cases);
}

#[test]
fn probes_all_endpoints_at_once() {
    let home = Home::new();
    let mock = mock_command();
    home.expose("sleep").script("meet", &format!(": > $1; until [ -e $2 ]; do sleep 0.02; done; exec '{mock}'"));
    let meeting = |args| (Server::of(json!({"command": "meet", "args": args})), "ok", "echo");
    expect_verdicts(&home, &[meeting(["a", "b"]), meeting(["b", "a"])]);
}

#[test]
fn keeps_a_session_at_the_exact_url_and_then_closes_it() {
    let server = Server::new("http", "--path /api --sessions --sse-replies --fault hold-stream");
    let server = server.with(json!({"headers": {"X-Team": "blue"}}));
    probe(&Home::new(), [&server]).exits(0);
    let received = server.mock().received();
    assert!(received.iter().all(|request| request.path == "/api" && request.headers["x-team"] == "blue"));
    assert!(received.iter().all(|request| request.method() != "tools/call"));
    let list = received.iter().find(|request| request.method() == "tools/list").unwrap();
    assert_eq!(list.headers["mcp-protocol-version"], LEGACY);
    let end = received.iter().find(|request| request.verb == "DELETE").unwrap();
    assert_eq!(end.headers["mcp-session-id"], list.headers["mcp-session-id"]);
}

#[test]
fn probes_only_the_profiles_that_are_named() {
    let (home, servers) = (Home::new(), [Server::new("http", ""), Server::new("http", "")]);
    configure(&home, &servers).run(&["probe", "s1"]).exits(0).says("s1").never_says("s0");
    assert!(servers[0].mock().received().is_empty());
    home.run(&["probe", "s2"]).exits(2);
}

#[test]
fn a_command_gets_longer_than_a_url_and_its_failure_says_whose_path_was_used() {
    let home = Home::new();
    home.config("profiles: {near: {command: absent}, far: {url: 'https://far.test/mcp'}}\n");
    for (key, seconds) in [("near", 30.0), ("far", 8.0)] {
        assert_eq!(home.run(&["profiles", "show", key, "--json"]).exits(0).json()["probe_timeout"], seconds);
    }
    home.run(&["probe", "near"]).exits(1).says("this shell's PATH");
}
