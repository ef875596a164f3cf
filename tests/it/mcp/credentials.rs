//! Where tokens come from, and that none is shown.

use serde_json::{Value, json};

use super::{Server, configure, expect_verdicts};
use crate::support::Home;

const CANARY: &str = "canary-7f3a91";

fn home_with_tokens() -> Home {
    let mut home = Home::new();
    home.set("HUB", CANARY).write("token", format!("\u{feff}{CANARY}\r\n"));
    home.script("vault", &format!("echo {CANARY}; echo {CANARY} >&2"));
    home
}

fn sources() -> [Value; 5] {
    [
        json!({"auth_token_env": "HUB"}),
        json!({"auth_token_file": "~/token"}),
        json!({"auth_token_command": ["vault"]}),
        json!({"headers": {"Authorization": "Bearer ${HUB}"}}),
        json!({"headers": {"Authorization": format!("Bearer {CANARY}")}}),
    ]
}

#[test]
fn every_source_of_a_token_is_sent_and_can_be_rejected() {
    let mut cases = Vec::new();
    for transport in ["http", "sse"] {
        for source in sources() {
            cases.push((Server::new(transport, &format!("--token {CANARY}")).with(source.clone()), "ok", "echo"));
            cases.push((Server::new(transport, "--token other").with(source), "credential-rejected", "401"));
        }
    }
    expect_verdicts(&home_with_tokens(), &cases).never_says(CANARY);
}

#[test]
fn nothing_is_sent_without_the_token() {
    let mut home = Home::new();
    home.set("EMPTY", "").set("BROKEN", "a\nb").write("blank", " \n").write("two", "a\nb\n").mkdir("folder");
    home.script("locked", &format!("echo {CANARY}; echo {CANARY} >&2; exit 1")).script("mute", "");
    let cases = [
        (json!({"auth_token_env": "UNSET"}), "UNSET is not set"),
        (json!({"auth_token_env": "EMPTY"}), "EMPTY is not set"),
        (json!({"auth_token_env": "BROKEN"}), "one line"),
        (json!({"headers": {"X-Key": "${UNSET}"}}), "UNSET is not set"),
        (json!({"auth_token_file": "~/absent"}), "does not exist"),
        (json!({"auth_token_file": "~/blank"}), "is empty"),
        (json!({"auth_token_file": "~/two"}), "several lines"),
        (json!({"auth_token_file": "~/folder"}), "~/folder"),
        (json!({"auth_token_command": ["absent"]}), "not found"),
        (json!({"auth_token_command": ["locked"]}), "exit status: 1"),
        (json!({"auth_token_command": ["mute"]}), "is empty"),
    ];
    let cases = cases.map(|(source, text)| (Server::new("http", "").with(source), "credential-missing", text));
    expect_verdicts(&home, &cases).never_says(CANARY);
    assert!(cases.iter().all(|(server, ..)| server.mock().received().is_empty()));
}

#[test]
fn no_view_shows_a_credential_that_a_server_repeats() {
    let home = home_with_tokens();
    home.script("blurt", r#"echo "Error: bad $*" >&2; exit 1"#).install(&["claude"]);
    let mut servers = Vec::from(sources().map(|source| Server::new("http", "--fault echo-token").with(source)));
    let refusing = Server::new("http", "--status 500 --fault echo-token");
    let url = format!("{}?key=${{HUB}}", refusing.mock().url);
    servers.extend([
        refusing.with(json!({"url": url, "auth_token_env": "HUB"})),
        Server::new("sse", "--fault echo-token").with(json!({"auth_token_file": "~/token"})),
        Server::new("stdio", "--fault echo-token").with(json!({"env": {"MOCK_TOKEN": "${HUB}"}})),
        Server::new("stdio", "--fault echo-token").with(json!({"env": {"MOCK_TOKEN": CANARY}})),
        Server::of(json!({"command": "blurt", "args": ["--password", CANARY]})),
        Server::of(json!({"command": "blurt", "args": ["postgres://owl:${HUB}@db/app"]})),
    ]);
    let before = configure(&home, &servers).snapshot();
    home.run(&["probe"]).exits(1).says("cannot use Bearer ***").says("bad --password ***").never_says(CANARY);
    for report in ["r.md", "r.json", "r.html", "r.sarif", "r.xml"] {
        home.run(&["audit", "--probe-mcp", "--json", "--report", report]).exits(1).never_says(CANARY);
        assert!(home.read(report).contains("cannot use"), "{report}");
    }
    assert_eq!(home.snapshot().holding(CANARY), before.holding(CANARY));
}

#[test]
fn a_challenge_opens_no_browser_and_borrows_no_clients_token() {
    let (mut home, server) = (Home::new(), Server::new("http", &format!("--token {CANARY}")));
    let entry =
        json!({"type": "http", "url": server.mock().url, "headers": {"Authorization": format!("Bearer {CANARY}")}});
    let browser = home.script("xdg-open", ": > opened").script("open", ": > opened").bin().join("open");
    home.set("BROWSER", browser).write(".claude.json", json!({"mcpServers": {"s0": entry}}).to_string());
    let run = configure(&home, [&server]).run(&["audit", "--probe-mcp", "--json"]).exits(1);
    assert_eq!(run.json()["probes"][0]["verdict"], "needs-login");
    assert!(!home.exists("opened") && server.mock().received().iter().all(|request| request.token.is_none()));
}
