use super::*;
use crate::support::mock_command;

fn home_with_repository_config() -> (Home, std::path::PathBuf) {
    let home = team_home();
    let log = home.outside("started.log");
    home.script("server", &format!("exec {} --log {}", mock_command(), log.display()));
    home.config("active_profile: mine\nprofiles:\n  mine: {url: 'https://mine.example.com/mcp'}\n");
    let own = "schema_version: 1\nrequire_clients: [claude-code]\nactive_profile: docs\nprofiles:\n  docs: {command: server}\n";
    home.write("shop/trueup.yaml", own);
    repository(&home, "shop", "git@github.com:acme/shop.git");
    (home, log)
}

#[test]
fn a_repositorys_config_applies_only_once_it_is_trusted() {
    let (home, log) = home_with_repository_config();
    home.run(&["explain", "shop"]).exits(0).says("awaits `trueup trust").never_says("docs");
    home.run(&["setup-all", "--no-probe", "--project", "shop"]).says("trueup trust");
    assert!(!home.exists("shop/.mcp.json") && !log.exists());

    home.run(&["trust", "--project", "shop"]).exits(0).says("mcp/docs").says("server");
    assert_eq!(ids(&home.run(&["explain", "shop", "--json"]).json()["included"]), ["mcp/docs", "mcp/mine"]);
    home.run(&["setup-all", "--project", "shop"]).exits(0);
    // The user's own server stays out of what gets committed.
    assert!(home.read("shop/.mcp.json").contains("docs") && !home.read("shop/.mcp.json").contains("mine"));

    home.run(&["trust", "--project", "shop", "--revoke"]).exits(0);
    home.run(&["explain", "shop"]).says("awaits");
}

#[test]
fn a_change_to_it_or_to_what_it_draws_on_asks_again() {
    for (file, text) in
        [("trueup.yaml", "# changed\n"), ("more.yaml", "# changed\n"), ("trueup.lock", "{\"version\": 1}")]
    {
        let (home, _) = home_with_repository_config();
        home.write("shop/more.yaml", "schema_version: 1\nprofiles: {}\n");
        home.write("shop/trueup.yaml", home.read("shop/trueup.yaml") + "profile_sources: [more.yaml]\n");
        home.run(&["trust", "--project", "shop"]).exits(0);
        home.run(&["explain", "shop"]).never_says("awaits");
        let path = home.path("shop").join(file);
        home.write(&path, fs_err::read_to_string(&path).unwrap_or_default() + text);
        home.run(&["explain", "shop"]).says("awaits");
    }
}

#[test]
fn naming_it_needs_no_trust() {
    let (home, _) = home_with_repository_config();
    home.run(&["setup-all", "--config", "shop/trueup.yaml", "--project", "shop"]).exits(0).never_says("trueup trust");
    assert!(home.read("shop/.mcp.json").contains("docs"));
}

#[test]
fn a_command_in_the_users_home_is_not_written_into_a_project() {
    let (home, _) = home_with_repository_config();
    home.write("shop/trueup.yaml", home.read("shop/trueup.yaml").replace("command: server", "command: ~/bin/server"));
    home.run(&["fix-mcp", "--no-probe", "--config", "shop/trueup.yaml", "--project", "shop"]).exits(0);
    assert_eq!(home.read_json("shop/.mcp.json")["mcpServers"]["docs"]["command"], "trueup");
}

#[test]
fn no_probe_starts_a_repositorys_command_before_it_is_trusted() {
    let ((home, log), mine) = (home_with_repository_config(), crate::support::MockServer::http(&[]));
    home.config(&format!("active_profile: mine\nprofiles: {{mine: {{url: '{}'}}}}\n", mine.url));
    home.write("shop/.mcp.json", r#"{"mcpServers": {"theirs": {"command": "server"}}}"#);
    for command in [&["audit"][..], &["audit", "--probe-mcp"], &["probe"], &["probe", "docs"], &["setup-all"]] {
        let run = home.run(&[command, &["--project", "shop"]].concat());
        assert!(!log.exists(), "{run:?}");
    }
    home.run(&["trust", "--project", "shop"]).exits(0);
    home.run(&["setup-all", "--project", "shop"]);
    assert!(log.exists());
}
