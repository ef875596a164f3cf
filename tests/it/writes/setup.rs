//! `setup-all` and `fix-mcp` on ordinary homes: what they write, print and exit with.

use serde_json::json;

use super::*;
use crate::support::{ClosedPort, MockServer};

#[test]
fn adds_the_entry_keeps_every_other_byte_and_then_has_nothing_to_do() {
    let (home, server) = (lived_in_home(), MockServer::http(&[]));
    home.config(&hub(&format!("url: '{}'", server.url)));
    let run = home.run(&["setup-all", "--json"]).exits(0);
    assert_eq!(run.json()["summary"]["mcp_configured"], 4);
    assert_eq!(run.client("codex")["mcp_tools_list_ok"], true);
    for (path, old) in LIVED_IN {
        let new = home.read(path);
        let mut rest = new.bytes();
        assert!(new.contains(&server.url) && old.bytes().all(|byte| rest.any(|kept| kept == byte)), "{new}");
    }
    assert!(changes(&untouched(&home, || setup(&home, &[]).exits(0))).is_empty());
    home.config("profiles: {}\n");
    setup(&home, &["--prune"]);
    assert_eq!(LIVED_IN.map(|(path, _)| home.read(path)), LIVED_IN.map(|(_, old)| old));
}

#[test]
fn a_dry_run_shows_a_diff_for_each_file_and_touches_nothing() {
    let (home, server) = (lived_in_home(), MockServer::http(&[]));
    home.config(&(hub(&format!("url: '{}'", server.url)) + "skills: {repo: ~/skills}\n")).skill("skills/tea");
    let run = untouched(&home, || home.run(&["setup-all", "--dry-run"]).exits(0));
    assert!(server.received().is_empty());
    let _filters = home.filters();
    let diffs = changes(&setup(&home, &["--dry-run"]));
    let diffs: Vec<&str> = diffs.iter().filter_map(|change| change["diff"].as_str()).collect();
    assert!(diffs.iter().flat_map(|diff| diff.lines()).all(|line| run.stdout.contains(line)), "{run}");
    insta::assert_snapshot!(diffs.join("\n"));
}

#[test]
fn fix_mcp_and_fix_skills_each_keep_to_their_area_in_both_spellings() {
    for (args, has_entry, has_skill) in [
        (&["fix-mcp"][..], true, false),
        (&["--fix-mcp"], true, false),
        (&["--fix-skills"], false, true),
        (&["--fix-mcp", "--fix-skills"], true, true),
        (&["--client", "Claude", "--setup-all", "--probe-mcp"], true, true),
        (&["--setup-all", "--dry-run"], false, false),
    ] {
        let home = home_with(&["claude"]);
        home.config(&(hub(&format!("url: '{URL}'")) + "skills: {repo: ~/skills}\n")).skill("skills/tea");
        home.run(&[args, &["--no-probe"]].concat()).exits(0);
        assert_eq!((home.exists(CLAUDE), home.exists(".claude/skills/tea")), (has_entry, has_skill), "{args:?}");
    }
}

#[test]
fn a_failed_probe_exits_1_and_the_entries_stay() {
    let (home, port) = (home_with(&["claude"]), ClosedPort::reserve());
    home.config(&hub(&format!("url: '{}'", port.url)));
    home.run(&["--setup-all", "--report"]).exits(1).says("unreachable");
    assert_eq!(servers(&home)["hub"]["url"], port.url);
    assert!(home.read("trueup-report.md").contains("unreachable"));
}

#[test]
fn a_bad_config_or_report_name_exits_2_before_anything_is_written() {
    let home = lived_in_home();
    untouched(&home, || setup(&home, &["--report", "out.docx"]).exits(2));
    untouched(&home, || setup(&home, &["--profile", "hob"]).exits(2).says("hub"));
    home.config(&hub(&format!("url: '{URL}', hedaers: {{}}")));
    untouched(&home, || setup(&home, &[]).exits(2).says("headers"));
}

#[test]
fn with_no_client_installed_it_does_not_pass() {
    let home = home_with(&[]);
    for flags in [&[][..], &["--dry-run"]] {
        assert_has_finding(&untouched(&home, || setup(&home, flags).exits(1)), "nothing-checked");
    }
}

#[test]
fn it_ends_with_what_each_changed_client_needs_next() {
    let home = home_with(&["claude", "cursor"]);
    home.config(&hub(&format!("url: '{URL}', auth_token_env: HUB_TOKEN")));
    let run = home.run(&["setup-all", "--no-probe"]).exits(0);
    run.says("Claude Code: restart").says("Cursor: quit fully").says("Set HUB_TOKEN");
}

#[test]
fn an_entry_that_a_client_writes_away_is_drift_that_the_next_run_repairs() {
    let home = lived_in_home();
    setup(&home, &[]).exits(0);
    home.write(CLAUDE, LIVED_IN[0].1);
    assert_has_finding(&home.run(&["audit", "--json"]).exits(1), "mcp-missing");
    assert_eq!(changes(&setup(&home, &[]).exits(0)).len(), 1);
}

#[test]
fn what_was_added_by_hand_between_runs_stays() {
    let home = lived_in_home();
    setup(&home, &[]).exits(0);
    let edited = home.read(CODEX) + "\n[mcp_servers.mine]\ncommand = \"owl\"\n\n[features]\nx = true\n";
    home.write(CODEX, &edited).config(&hub("url: 'https://hub.test/v2'"));
    setup(&home, &[]).exits(0);
    assert_eq!(home.read(CODEX), edited.replace(URL, "https://hub.test/v2"));
}

#[test]
fn a_change_of_transport_drops_the_keys_of_the_old_one() {
    let home = home_with(&["codex", "owl"]);
    home.config(&hub("command: owl, args: [serve], env: {MODE: fast}"));
    setup(&home, &[]).exits(0);
    home.write(CODEX, home.read(CODEX).replace("command =", "cwd = \"/srv\"\ntool_timeout_sec = 45\ncommand ="));
    home.config(&hub(&format!("url: '{URL}'")));
    setup(&home, &[]).exits(0);
    assert_eq!(home.read(CODEX), format!("[mcp_servers.hub]\ntool_timeout_sec = 45\nurl = \"{URL}\"\n"));
}

#[test]
fn each_client_is_written_where_its_own_variable_points() {
    let mut home = home_with(&["claude", "codex"]);
    let (claude, codex) = (home.path("work/claude"), home.path("work/codex"));
    home.set("CLAUDE_CONFIG_DIR", claude).set("CODEX_HOME", codex);
    setup(&home, &[]).exits(0).says("~/work/codex/config.toml");
    assert!(home.read("work/claude/.claude.json").contains(URL) && home.read("work/codex/config.toml").contains(URL));
    assert!(!home.exists(CLAUDE) && !home.exists(".codex"));
}

#[test]
fn of_two_candidate_files_it_edits_the_one_that_exists_or_holds_the_entry() {
    let (jsonc, json) = (".config/opencode/opencode.jsonc", ".config/opencode/opencode.json");
    let home = home_with(&["opencode"]);
    home.write(jsonc, "// mine\n{}\n");
    setup(&home, &[]).exits(0);
    assert!(home.read(jsonc).contains(URL) && !home.exists(json));

    let home = home_with(&["opencode"]);
    home.config(&hub(&format!("url: '{URL}', headers: {{X-Team: blue}}"))).write(jsonc, "{}");
    home.write(json, json!({"mcp": {"hub": {"type": "remote", "url": URL}}}).to_string());
    setup(&home, &[]).exits(0);
    assert!(home.read(json).contains("blue") && home.read(jsonc) == "{}");
}

#[test]
fn an_entry_that_would_merge_with_another_layer_into_an_invalid_one_is_not_written() {
    let home = home_with(&["codex"]);
    home.config(&(hub(&format!("url: '{URL}'")) + "require_clients: [codex]\n")).mkdir("app");
    home.write(CODEX, "[mcp_servers.hub]\ncommand = \"owl\"\n");
    untouched(&home, || setup(&home, &["--project", "app"]).exits(2).says("would merge"));
}

#[test]
fn without_project_no_file_of_the_current_folder_is_written() {
    let home = home_with(&["claude"]);
    home.write("app/.mcp.json", "{}");
    let mut command = home.command(crate::support::TRUEUP);
    Run::of(command.args(["setup-all", "--no-probe"]).current_dir(home.path("app"))).exits(0);
    assert!(home.exists(CLAUDE) && home.read("app/.mcp.json") == "{}");
}

#[test]
fn a_credential_from_the_environment_reaches_no_file_and_no_output() {
    let (mut home, server) = (lived_in_home(), MockServer::http(&["--token", CANARY]));
    home.set("HUB_TOKEN", CANARY).set("HUB_KEY", CANARY).install(&["zed", "claude-desktop", "opencode"]);
    home.config(&hub(&format!("url: '{}', auth_token_env: HUB_TOKEN, headers: {{X-Key: '${{HUB_KEY}}'}}", server.url)));
    for args in [&["setup-all", "--dry-run"][..], &["setup-all", "--json", "--report"], &["eject"], &["log"], &["undo"]]
    {
        home.run(args).never_says(CANARY);
        assert_eq!(home.snapshot().holding(CANARY), [""; 0], "{args:?}");
    }
    assert_eq!(server.received()[0].token.as_deref(), Some(CANARY));
}

#[test]
fn a_credential_in_a_clients_file_reaches_only_its_private_backups() {
    let url = format!("https://me:{CANARY}@old.test/{CANARY}?k={CANARY}");
    for entry in [
        json!({"command": "owl", "args": [CANARY, format!("--x={CANARY}")], "env": {"PLAIN": CANARY}}),
        json!({"command": format!("owl --token {CANARY}"), "cwd": CANARY}),
        json!({"type": "http", "url": url, "headers": {"X-Any": CANARY}, "oauth": {"clientSecret": CANARY}}),
        json!({"type": "http", "url": URL, "headers": {"X-Team": CANARY}}),
        json!({"type": "http", "url": URL, "headers": {"X-Team": format!("${{TEAM:-{CANARY}}}")}}),
        json!({"type": CANARY, "url": [CANARY], "args": {"a": CANARY}}),
        json!(CANARY),
    ] {
        let home = home_with(&["claude"]);
        home.config(&hub(&format!("url: '{URL}', headers: {{X-Team: blue}}")));
        home.write(CLAUDE, json!({"mcpServers": {"hub": entry, "owl": entry}}).to_string()).chmod(CLAUDE, 0o644);
        let commands: [&[&str]; 4] = [
            &["setup-all", "--no-probe", "--dry-run"],
            &["setup-all", "--no-probe", "--force", "--dry-run"],
            &["setup-all", "--no-probe", "--force", "--json", "--report", "r.html", "--report", "r.md"],
            &["log", "--json"],
        ];
        commands.iter().for_each(|args| drop(home.run(args).never_says(CANARY)));
        rewrite(&home, CLAUDE, |file| file["starts"] = 1.into());
        home.run(&["undo", "--dry-run"]).never_says(CANARY);
        undo(&home, &[]).exits(0).never_says(CANARY);
        assert_eq!(servers(&home)["hub"], entry);
        let (tree, backups) = (home.snapshot(), backups(&home));
        for path in tree.holding(CANARY).into_iter().filter(|path| *path != CLAUDE) {
            assert!(backups.iter().any(|backup| backup == path) && home.mode(path) == 0o600, "{path}");
        }
    }
}

#[test]
fn eight_runs_at_once_lose_nothing_of_each_other() {
    let home = lived_in_home();
    let keys = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let profiles: String = keys.iter().map(|key| format!("  {key}: {{url: 'https://{key}.test/mcp'}}\n")).collect();
    home.config(&format!("active_profile: {keys:?}\nprofiles:\n{profiles}skills: {{repo: ~/skills}}\n"));
    home.skill("skills/tea");
    let at_once = |args: &dyn Fn(&'static str) -> Vec<&'static str>| {
        keys.map(|key| home.start(&args(key))).map(|running| running.finish().exits(0).never_says("interrupted"))
    };
    at_once(&|key| vec!["setup-all", "--no-probe", "--profile", key]);
    home.run(&["audit"]).exits(0);
    assert_eq!(runs(&home).len(), 8);
    at_once(&|_| vec!["undo"]);
    assert_eq!(LIVED_IN.map(|(path, _)| home.read(path)), LIVED_IN.map(|(_, old)| old));
    at_once(&|_| vec!["setup-all", "--no-probe"]);
    assert_eq!(runs(&home).len(), 17, "only one of the eight had anything to do");
}

#[test]
fn a_dry_run_says_which_apps_to_quit_first() {
    let home = home_with(&["claude-desktop"]);
    untouched(&home, || home.run(&["setup-all", "--dry-run"]).exits(0).says("Claude Desktop: quit fully"));
}

#[test]
fn two_valid_layers_that_merge_into_an_invalid_entry_fail_the_audit() {
    let home = home_with(&["codex", "owl"]);
    home.config(&(hub(&format!("url: '{URL}'")) + "require_clients: [codex]\n"));
    home.write("app/.codex/config.toml", format!("[mcp_servers.hub]\nurl = \"{URL}\"\n"));
    let audit = || home.run(&["audit", "--json", "--project", "app"]);
    audit().exits(0);
    home.write(CODEX, "[mcp_servers.hub]\ncommand = \"owl\"\n");
    let run = audit().exits(1);
    assert_has_finding(&run, "file-stopped");
    assert_eq!(run.client("codex")["mcp_configured"], false);
}

#[test]
fn of_two_files_that_hold_the_entry_the_winner_is_edited_and_the_other_is_named() {
    let (jsonc, json) = (".config/opencode/opencode.jsonc", ".config/opencode/opencode.json");
    let holding = |url: &str| json!({"mcp": {"hub": {"type": "remote", "url": url}}}).to_string();
    let (home, loser) = (home_with(&["opencode"]), holding("https://old.test/mcp"));
    home.config(&hub(&format!("url: '{URL}', headers: {{X-Team: blue}}")))
        .write(jsonc, holding(URL))
        .write(json, &loser);
    let shadowed = setup(&home, &[]).exits(0).findings("mcp-shadowed");
    assert_eq!(shadowed[0]["path"], format!("~/{json}"));
    assert!(home.read(jsonc).contains("blue") && home.read(json) == loser);
}

#[test]
fn the_other_clients_follow_their_variables_too() {
    for (command, variable, file) in [
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("droid", "FACTORY_HOME_OVERRIDE", ".factory/mcp.json"),
        ("cline", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
    ] {
        let mut home = home_with(&[command]);
        let moved = home.path("moved");
        setup(home.set(variable, moved), &[]).exits(0).says(&format!("~/moved/{file}"));
        assert!(home.read(format!("moved/{file}")).contains(URL), "{variable}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn vs_code_is_written_in_its_servers_folder_where_there_is_no_other() {
    let home = home_with(&["code"]);
    setup(home.mkdir(".vscode-server/data/User"), &[]).exits(0);
    assert!(home.read(".vscode-server/data/User/mcp.json").contains(URL) && !home.exists(".config/Code"));
}

#[test]
fn a_neighbours_reference_is_never_expanded_by_an_addition_or_a_removal() {
    let mut home = home_with(&["claude", "gemini", "owl"]);
    let text = json!({"mcpServers": {"owl": {"command": "owl", "env": {"KEY": "${OWL_SECRET}"}}}}).to_string();
    home.set("OWL_SECRET", CANARY).write(CLAUDE, &text).write(GEMINI, &text);
    setup(&home, &[]).exits(0).never_says(CANARY);
    assert_eq!(home.snapshot().holding(CANARY), [""; 0]);
    setup(home.config(""), &["--prune"]).never_says(CANARY);
    assert!(home.read(CLAUDE) == text && home.read(GEMINI) == text);
    assert_eq!(home.snapshot().holding(CANARY), [""; 0]);
}
