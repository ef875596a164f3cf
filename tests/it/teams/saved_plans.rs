use super::*;
use crate::support::MockServer;

const CODEX: &str = ".codex/config.toml";
const OLD: &str = "[mcp_servers.hub]\nurl = \"https://hub.example.com/mcp\"\nhttp_headers = { X-Key = \"canary-in-the-file-0123\" }\n";

fn home_with_plan() -> Home {
    let mut home = team_home();
    home.set("HUB_TOKEN", "canary-in-the-environment").skill("skills/tea").write(CODEX, OLD);
    let hub = "  hub: {url: 'https://hub.example.com/mcp', auth_token_env: HUB_TOKEN}\n";
    home.config(&format!("active_profile: hub\nskills: {{repo: ~/skills}}\nprofiles:\n{hub}"));
    let before = home.snapshot();
    home.run(&["setup-all", "--dry-run", "--out", "plan.json"]).exits(0).says("trueup apply");
    assert_eq!(home.snapshot().changed_since(&before), ["plan.json"]);
    home
}

#[test]
fn a_saved_plan_holds_no_secret_and_survives_unrelated_writes() {
    let home = home_with_plan();
    assert!(!home.read("plan.json").contains("canary"));
    home.write(CODEX, format!("model = \"m\"\n{OLD}"));
    home.run(&["apply", "plan.json", "--no-probe"]).exits(0);
    assert!(home.read(CODEX).starts_with("model = ") && home.read(CODEX).contains("HUB_TOKEN"));
    assert!(home.exists(".claude/skills/tea"));
    home.run(&["apply", "plan.json", "--no-probe"]).exits(2).says("has changed since the plan was made");
}

#[test]
fn it_is_refused_when_what_it_read_has_changed() {
    let changes: [&dyn Fn(&Home) -> &Home; 4] = [
        &|home| home.write(CODEX, OLD.replace("X-Key", "X-Other")),
        &|home| home.skill("skills/coffee"),
        &|home| home.skill(".claude/skills/tea"),
        &|home| home.write(Home::CONFIG, home.read(Home::CONFIG).replace("hub.example", "new.example")),
    ];
    for change in changes {
        let home = home_with_plan();
        let before = change(&home).snapshot();
        home.run(&["apply", "plan.json", "--no-probe"]).exits(2).says("nothing was applied").never_says("canary");
        home.snapshot().assert_untouched_since(&before);
    }
}

#[test]
fn a_saved_removal_goes_through_the_gate_again() {
    let (home, server) = (team_home(), MockServer::http(&[]));
    home.write(CODEX, "[mcp_servers.old]\ncommand = \"codex\"\n");
    home.config(&format!("active_profile: hub\nprofiles:\n  hub: {{url: '{}', legacy_names: [old]}}\n", server.url));
    home.run(&["setup-all"]).exits(0);
    home.run(&["remove-legacy-mcp", "--dry-run", "--out", "plan.json"]).exits(0);
    drop(server);
    let run = home.run(&["apply", "plan.json", "--no-probe", "--json"]).exits(2);
    assert_eq!(run.json()["gate"]["open"], false);
    assert!(home.read(CODEX).contains("mcp_servers.old"));
}

#[test]
fn a_file_that_is_no_plan_gets_a_clear_error() {
    let home = home_with_plan();
    home.run(&["setup-all", "--out", "other.json"]).exits(2).says("--dry-run");
    home.write("other.json", "[1]").run(&["apply", "other.json"]).exits(2).says("make the plan again");
    home.run(&["apply", "absent.json"]).exits(2).says("there is no such plan");
}

#[test]
fn a_plan_replaces_only_an_earlier_plan() {
    let home = home_with_plan();
    home.run(&["setup-all", "--dry-run", "--out", "plan.json"]).exits(0);
    let before = home.snapshot();
    home.run(&["setup-all", "--dry-run", "--out", Home::CONFIG]).exits(2).says("would replace this file");
    assert_eq!(home.snapshot().changed_since(&before), [""; 0]);
    home.run(&["audit", "--report", "report.json"]);
    home.run(&["apply", "report.json"]).exits(2).says("this is a report");
}
