//! From hand-made client files to one config: `init` and `profiles import`.

use serde_json::{Value, json};

use crate::support::Home;

const DESKTOP: &str = ".config/Claude/claude_desktop_config.json";

fn servers(entries: Value) -> String {
    format!("{:#}\n", json!({"mcpServers": entries}))
}

fn messy_home() -> Home {
    let home = Home::new();
    let files = json!({"command": "npx", "args": ["-y", "files@1.0.0", "/srv"]});
    let hub = |token: &str| json!({"type": "http", "url": "https://hub.test/mcp", "headers": {"Authorization": token}});
    let claude = json!({
        "mcpServers": {"hub": hub("Bearer CANARY-one"), "files": files, "here": {"command": "./bin/here"}},
        "projects": {"/work/app": {"mcpServers": {"app": {"command": "app"}}}},
    });
    let opencode = json!({"mcp": {
        "files": {"type": "local", "command": ["npx", "-y", "files@1.0.0", "/srv"]},
        "vault": {"type": "remote", "url": "https://vault.test/mcp", "headers": {"X-Key": "{file:~/key}"}},
    }});
    let search = json!({"command": "search", "env": {"SEARCH_KEY": "CANARY-two"}});
    home.write(".claude.json", format!("{claude:#}"))
        .write(
            ".codex/config.toml",
            "[mcp_servers.hub]\nurl = 'https://hub.test/mcp'\nbearer_token_env_var = 'HUB_TOKEN'\n\n\
             [mcp_servers.files]\ncommand = 'npx'\nargs = ['-y', 'files@1.0.0', '/srv']\nenabled = false\n\n\
             [mcp_servers.notes]\ncommand = 'node'\nargs = ['index.js']\ncwd = '/opt/notes'\n",
        )
        .write(".config/opencode/opencode.json", opencode.to_string())
        .write(".cursor/mcp.json", servers(json!({"hub": hub("Bearer CANARY-one"), "files": {"command": "other"}})))
        .write(".config/Code/User/mcp.json", json!({"servers": {"hub": hub("Bearer ${input:token}")}}).to_string())
        .write(DESKTOP, servers(json!({"files": files, "search": search})));
    home
}

#[test]
fn a_messy_home_becomes_one_commented_config() {
    let home = messy_home();
    let before = home.snapshot();
    let dry = home.run(&["init", "--dry-run"]).exits(0);
    assert!(home.snapshot().written_since(&before).is_empty());
    insta::assert_snapshot!(dry);
    home.run(&["init"]).exits(0).never_says("CANARY");
    assert_eq!(home.read(Home::CONFIG), dry.stdout);
    home.run(&["init"]).exits(2).says("never overwrites").says("profiles import");
    home.run(&["profiles", "import"]).exits(0).says("no new server");
    assert_eq!(home.read(Home::CONFIG), dry.stdout);
}

#[test]
fn straight_after_init_nothing_has_drifted_and_setup_changes_nothing() {
    let home = messy_home();
    home.run(&["init"]).exits(0);
    home.run(&["audit"]).exits(0).never_says("CANARY");
    assert_eq!(home.run(&["setup-all", "--no-probe", "--json"]).exits(0).json()["changes"], json!([]));
}

#[test]
fn a_credential_gives_way_only_where_the_client_will_have_the_variable() {
    let mut home = messy_home();
    home.run(&["init"]).exits(0);
    home.set("HUB_TOKEN", "CANARY-one").set("SEARCH_KEY", "CANARY-two");
    home.run(&["setup-all", "--no-probe"]).exits(0).never_says("CANARY");
    assert!(home.read(".claude.json").contains("Bearer ${HUB_TOKEN}"));
    assert!(home.read(".cursor/mcp.json").contains("CANARY-one") && home.read(DESKTOP).contains("CANARY-two"));
}

#[test]
fn a_variable_that_means_something_else_is_not_taken() {
    let mut home = Home::new();
    let with_key = |command: &str, key: &str| json!({"command": command, "env": {"API_KEY": key}});
    home.set("API_KEY", "another")
        .write(".claude.json", servers(json!({"owl": with_key("owl", "CANARY-a")})))
        .write(".gemini/settings.json", servers(json!({"owl": with_key("owl", "CANARY-b")})))
        .write(".qwen/settings.json", servers(json!({"owl": with_key("owl", "${API_KEY}")})));
    home.run(&["init"])
        .exits(0)
        .says("Set API_KEY_2:")
        .says("Set API_KEY_3:")
        .says("disagree on `owl`, in env.API_KEY");
    assert_eq!(home.run(&["setup-all", "--no-probe", "--json"]).exits(0).json()["changes"], json!([]));
}

#[test]
fn all_clients_spreads_servers_but_keeps_what_is_off_different_or_tied() {
    let home = messy_home();
    home.write(".gemini/settings.json", servers(json!({"my search": {"command": "find"}})));
    home.run(&["init", "--all-clients"]).exits(0).says("every client").says("`notes` stays with codex");
    home.run(&["setup-all", "--no-probe"]).exits(0);
    let names = |file: &str| Vec::from_iter(home.read_json(file)["mcpServers"].as_object().unwrap().keys().cloned());
    assert_eq!(names(".gemini/settings.json"), ["my search", "hub", "files", "search"]);
    assert_eq!(names(".claude.json"), ["hub", "files", "here", "search"]);
    assert_eq!(home.read_json(".cursor/mcp.json")["mcpServers"]["files"]["command"], "other");
    assert!(home.read(".codex/config.toml").contains("enabled = false"));
    assert!(home.read(".config/Code/User/mcp.json").contains("${input:token}"));
}

#[test]
fn import_picks_up_new_servers_and_new_holders() {
    let home = Home::new();
    home.write(".claude.json", servers(json!({"owl": {"command": "owl"}}))).run(&["init"]).exits(0);
    home.write(".cursor/mcp.json", servers(json!({"owl": {"command": "owl"}, "fox": {"url": "https://fox.test/sse"}})));
    home.run(&["profiles", "import"]).exits(0).says("1 new server").says("`owl` is now for cursor too");
    assert!(home.read(Home::CONFIG).contains("# From claude-code."));
    let cursor = home.run(&["audit", "--json"]).exits(0).client("cursor");
    assert_eq!((&cursor["mcp_configured"], cursor["endpoints"].as_array().unwrap().len()), (&json!(true), 2));
}

#[test]
fn an_empty_home_gets_a_valid_config_that_profiles_can_be_added_to() {
    let home = Home::new();
    home.run(&["init", "--config", "dots/trueup.yaml"]).exits(0).says("--config ~/dots/trueup.yaml");
    home.run(&["profiles", "add", "context7", "--config", "dots/trueup.yaml"]).exits(0);
    home.run(&["validate", "--config", "dots/trueup.yaml"]).exits(0).says("1 profile, 1 active");
}

#[test]
fn a_credential_reaches_no_output_and_no_config_wherever_it_stands() {
    let args = |args: &[&str]| json!({"command": "owl", "args": args});
    let env = |name: &str, value: &str| json!({"command": "owl", "env": {name: value}});
    let url = |url: &str| json!({"type": "http", "url": url});
    let entries = [
        args(&["--token", "CANARY"]),
        args(&["--api-key=CANARY"]),
        args(&["postgres://me:CANARY@db/app"]),
        args(&["postgres://${USER}:CANARY@db/app"]),
        args(&["-c", "TOKEN=CANARY exec owl --key CANARY2"]),
        args(&["--header", "Authorization: Bearer CANARY"]),
        args(&["--config", r#"{"apiKey": "CANARY"}"#]),
        args(&["CANARY0a1b2c3d4e5f6"]),
        env("OWL_SECRET", "CANARY"),
        env("OWL", "sk-CANARY-0123456789"),
        env("OWL", "CANARY0a1b2c3d4e5f6"),
        env("DATABASE", "Server=db;Password=CANARY;"),
        env("OWL_TOKEN", "${OWL_TOKEN:-CANARY}"),
        url("https://me:CANARY@owl.test/mcp"),
        url("https://owl.test/mcp?access_token=CANARY"),
        url("https://owl.test/s/CANARY0a1b2c3d4e5f6/mcp"),
        json!({"type": "http", "url": "https://owl.test/mcp", "headers": {"Cookie": "session=CANARY"}}),
        json!({"type": "http", "url": "https://owl.test/mcp", "oauth": {"clientSecret": "CANARY"}}),
        json!({"command": "TOKEN=CANARY owl --key CANARY"}),
        json!({"command": "/opt/owl --key CANARY"}),
        json!({"command": ["CANARY"], "type": "CANARY"}),
    ];
    let entries: Value = entries.into_iter().enumerate().map(|(number, entry)| (format!("s{number}"), entry)).collect();
    let home = Home::new();
    home.write(".claude.json", servers(entries))
        .write(".claude/settings.json", r#"{"hooks": {"Stop": [{"command": "KEY=CANARY tell --token CANARY"}]}}"#)
        .write(".codex/config.toml", "[mcp_servers.owl]\nbearer_token = CANARY\n")
        .write(".gemini/settings.json", r#"{"key": CANARY}"#)
        .write(".hermes/config.yaml", "mcp_servers: *CANARY\n");
    for line in
        ["audit", "audit --json", "init --dry-run", "init --json", "profiles list --json", "setup-all --dry-run"]
    {
        home.run(&line.split(' ').collect::<Vec<_>>()).never_says("CANARY").never_says("error: ");
    }
    home.run(&["setup-all", "--dry-run", "--force"]).never_says("CANARY").says("update MCP entry");
    home.run(&["audit", "--report", "r.md", "--report", "r.html", "--report", "r.sarif", "--report", "r.xml"]).exits(1);
    assert!(home.read(Home::CONFIG).contains("TOKEN=${S4_TOKEN} exec owl --key ${S4_KEY}"));
    let theirs =
        [".claude.json", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".hermes/config.yaml"];
    assert_eq!(home.snapshot().holding("CANARY"), theirs);
}

#[test]
fn an_entry_that_needs_its_own_folder_is_named_and_left() {
    let home = Home::new();
    let entry = format!(
        "[mcp_servers.py]\ncommand = 'python'\nargs = ['server.py']\ncwd = {:?}\n",
        home.mkdir("py").path("py")
    );
    home.write(".codex/config.toml", entry).run(&["init"]).exits(0).says("in a folder of its own");
    assert!(!home.read(Home::CONFIG).contains("server.py"));
}
