//! Which client is offered which server, and under what names.

use super::*;

fn look(home: &Home, name: &str) -> Value {
    mock(home, name, &[tool("look", true)], &[])
}

fn loaded_for(home: &Home, client: &str) -> Vec<String> {
    bridge(home, "load");
    let mut servers: Vec<String> = offered_to(home, client).iter().map(|name| name.replace("__look", "")).collect();
    servers.sort();
    servers
}

#[test]
fn a_client_gets_what_it_lacks_and_is_not_kept_from() {
    let home = Home::new();
    let entry = |name| look(&home, name);
    let mut private = entry("private");
    give_codex(&home, "renamed", &private);
    private["clients"] = json!(["codex"]);
    let profiles = json!({"hub": entry("hub"), "private": private, "dormant": entry("dormant")});
    home.config(&format!("active_profile: [hub, private]\nprofiles: {profiles}\n"));
    for name in ["theirs", "both", "denied", "twin"] {
        give_codex(&home, name, &entry(name));
    }
    let mut off = entry("off");
    off["enabled"] = false.into();
    give_codex(&home, "off", &off);
    let own = json!({"also-both": entry("both"), "twin": entry("other-twin"), "off": entry("off")});
    home.write(".claude.json", json!({"mcpServers": own}).to_string());
    home.write(".claude/settings.json", r#"{"deniedMcpServers": [{"serverName": "denied"}]}"#);

    assert_eq!(loaded_for(&home, "claude-code"), ["hub", "theirs", "twin-codex"]);
    assert_eq!(loaded_for(&home, "codex"), ["hub", "twin"]);
    bridge(&home, "list private").says("Not offered to claude-code: the profile `private` is for other clients");
    assert!(!home.exists("dormant.log"));
}

#[test]
fn an_off_switch_follows_its_server_to_another_name() {
    let home = home_with(&[tool("look", true)], &[]);
    bridge(&home, "off notes");
    home.write(".claude.json", json!({"mcpServers": {"notes": look(&home, "newcomer")}}).to_string());
    bridge(&home, "load notes-codex");
    assert!(offered_to(&home, "claude-code").is_empty());
}

#[test]
fn tools_that_the_owner_has_switched_off_are_off() {
    let home = home_with_notes();
    home.write(".codex/config.toml", home.read(".codex/config.toml") + "disabled_tools = [\"save\"]\n");
    assert_eq!(offered_to(&home, "claude-code"), ["notes__look"]);
}

#[test]
fn a_plugins_servers_and_skills_are_shared_and_switched_together() {
    let home = Home::new();
    let folder = ".codex/plugins/cache/shop/kit/1.0";
    let mut entry = look(&home, "kit");
    home.symlink(format!("{folder}/server"), mock_command()).skill(format!("{folder}/skills/review"));
    entry["command"] = "${CLAUDE_PLUGIN_ROOT}/server".into();
    home.write(format!("{folder}/.mcp.json"), json!({"mcpServers": {"lint": entry}}).to_string());
    home.write(format!("{folder}/.codex-plugin/plugin.json"), r#"{"name": "kit"}"#);
    home.write(".codex/config.toml", "[plugins.\"kit@shop\"]\nenabled = true\n").write(".claude.json", "{}");
    assert_eq!(loaded_for(&home, "claude-code"), ["lint", "use_skill"]);
    assert!(offered_to(&home, "codex").is_empty());
    assert_runs(&mut agent(&home), "lint__look");
    bridge(&home, "off plugin/kit");
    assert!(offered_to(&home, "claude-code").is_empty());
}

#[test]
fn a_projects_server_is_shared_only_once_its_own_client_has_approved_it() {
    let home = Home::new();
    let project = home.path("shop");
    let file = json!({"mcpServers": {"db": look(&home, "db")}}).to_string();
    home.write("shop/.mcp.json", &file).write(".claude.json", "{}").write(".codex/config.toml", "");
    // Cursor has no step of approval, and the other file came with the repository.
    home.write(".cursor/mcp.json", "{}").write("shop/.cursor/mcp.json", &file);
    home.write("shop/.claude/settings.local.json", r#"{"enableAllProjectMcpServers": true}"#);
    let in_project = || {
        Run::of(home.command(TRUEUP).args(words("load")).current_dir(&project)).exits(0);
        names(&mut greeted(serving(&home, "codex").current_dir(&project), LEGACY, false))
    };
    assert!(in_project().is_empty() && !home.exists("db.log"));
    bridge(&home, "list --project shop").says("you have not approved it in claude-code");

    home.write(
        ".claude.json",
        json!({"projects": {project.to_str().unwrap(): {"enabledMcpjsonServers": ["db"]}}}).to_string(),
    );
    assert_eq!(in_project(), ["db__look"]);
    assert!(offered_to(&home, "codex").is_empty());
}

#[test]
fn an_approval_inside_a_repository_counts_only_if_git_says_that_it_is_not_tracked() {
    for (git, is_shared) in [(None, false), (Some("exit 128"), false), (Some("exit 0"), true)] {
        let home = Home::new();
        let project = home.mkdir("shop/.git").path("shop");
        home.write("shop/.mcp.json", json!({"mcpServers": {"db": look(&home, "db")}}).to_string());
        home.write("shop/.claude/settings.local.json", r#"{"enableAllProjectMcpServers": true}"#);
        home.write(".claude.json", json!({"projects": {project.to_str().unwrap(): {}}}).to_string());
        git.into_iter().for_each(|script| _ = home.script("git", script));
        Run::of(home.write(".codex/config.toml", "").command(TRUEUP).args(words("load")).current_dir(&project))
            .exits(0);
        assert_eq!(home.exists("db.log"), is_shared, "{git:?}");
    }
}

#[test]
fn a_layers_disable_wins_over_switches_and_approvals_at_once() {
    let home = home_with_notes();
    home.skill(".codex/skills/tea");
    bridge(&home, "on notes");
    at_terminal(&home, "tool notes save allow");
    let mut client = agent(&home);
    assert_runs(&mut client, "notes__save");
    for layer in ["disabled: [mcp/no*, skill/tea]", "disabled: skill/*, forbid_unlisted_servers: true"] {
        home.config(&format!("layers: [{{name: company, {layer}}}]"));
        assert_fails(&client.call("notes__save", json!({})), "not available");
        assert!(names(&mut client).is_empty());
        home.run(&words("load notes")).exits(2).says("the layer `company`");
    }
    wait_for_end(&home, "notes");

    home.config("layers: [{name: shop, disabled: mcp/notes, repositories: 'git.example/shop'}]");
    home.write("shop/.git/config", "[remote \"origin\"]\nurl = https://git.example/shop.git\n").mkdir("shop/src");
    assert_runs(&mut client, "notes__save");
    assert_eq!(
        names(&mut greeted(serving(&home, "claude-code").current_dir(home.path("shop/src")), LEGACY, false)),
        ["use_skill"]
    );

    home.config("layers: [oops");
    assert_fails(&client.call("notes__save", json!({})), "until this is mended");
}

#[test]
fn names_fit_the_client_and_never_collide() {
    let long = "a-very-long-name-".repeat(6);
    let tools = ["a.b", "a_b", "a-b", "A_B", "é", "x__y", &format!("{long}1"), &format!("{long}2")];
    let home = home_with(&tools.map(|name| tool(name, true)), &[]);
    give_codex(&home, "notes__x", &mock(&home, "other", &[tool("y", true)], &[]));
    bridge(&home, "load");
    let mut client = agent(&home);
    let names = names(&mut client);
    let folded: std::collections::HashSet<_> = names.iter().map(|name| name.to_lowercase().replace('-', "_")).collect();
    assert_eq!(folded.len(), tools.len() + 1, "{names:?}");
    for name in &names {
        assert!(
            regex_lite::Regex::new("^[A-Za-z0-9_-]{1,64}$").unwrap().is_match(&format!("mcp__trueup__{name}")),
            "{name}"
        );
        assert_runs(&mut client, name);
    }
    let called = received(&home, "notes", "tools/call");
    assert_eq!(called.iter().map(|call| call.message["params"]["name"].as_str().unwrap()).collect::<Vec<_>>(), tools);
}

#[test]
fn a_schema_that_the_client_would_refuse_is_mended() {
    let home = home_with(
        &[json!({"name": "bare"}), json!({"name": "either", "inputSchema": {"anyOf": [{}], "required": true}})],
        &[],
    );
    assert!(listed(&mut agent(&home)).iter().all(|tool| tool["inputSchema"] == json!({"type": "object"})));
}

#[test]
fn a_bridge_behind_a_wrapper_does_not_share_itself() {
    let home = home_with_notes();
    give_codex(
        home.script("wrapper", &format!("exec '{TRUEUP}' bridge serve")),
        "inner",
        &json!({"command": "wrapper"}),
    );
    bridge(&home, "load inner").says("0 tools");
}

#[test]
fn disabling_takes_effect_in_a_running_conversation() {
    let mut home = home_with_notes();
    let mut client = agent(&home);
    assert_eq!(names(&mut client).len(), 2);
    assert_runs(&mut client, "notes__look");
    bridge(&home, "disable --dry-run");
    assert_runs(&mut client, "notes__look");
    bridge(&home, "disable");
    assert_fails(&client.call("notes__look", json!({})), "disabled the bridge");
    client.heard("notifications/tools/list_changed");
    wait_for_end(&home, "notes");
    bridge(&home, "enable");
    assert_runs(&mut client, "notes__look");

    assert!(offered_to(home.set("TRUEUP_BRIDGE", "0"), "claude-code").is_empty());
    let watcher = home.start(&["watch"]);
    wait_until("the watcher holds the bridge off", || names(&mut client).is_empty());
    drop(watcher);
    wait_until("the bridge is back", || names(&mut client).len() == 2);
}
