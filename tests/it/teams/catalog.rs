use serde_json::json;

use super::*;
use crate::support::mock_command;

fn second_machine(first: &Home) -> Home {
    let second = team_home();
    second.write(Home::CONFIG, first.read(Home::CONFIG)).write(LOCK, first.read(LOCK));
    second
}

#[test]
fn nothing_is_installed_or_run_until_it_is_approved() {
    let home = team_home();
    let log = home.outside("started.log");
    home.skill("kit/skills/tea").skill("kit/skills/coffee");
    home.write(
        "kit/.mcp.json",
        json!({"mcpServers": {"docs": {"command": mock_command(), "args": ["--log", log]}}}).to_string(),
    );
    let head = commit(&home, "kit");

    home.run(&["catalog", "add", "./kit"]).exits(0).says("mcp/docs").says("skill/tea");
    home.run(&["catalog", "review", "kit"]).exits(0).says(&head).says("unapproved");
    assert_eq!(home.run(&["setup-all", "--json"]).findings("source-unapproved").len(), 1);
    assert!(!home.exists(".claude/skills/tea") && !home.exists(".claude.json") && !log.exists());

    home.run(&["catalog", "approve", "kit"]).exits(0);
    assert_eq!(home.read_json(LOCK)["sources"]["kit"]["approved"]["commit"], head);
    home.run(&["setup-all"]).exits(0);
    let stored = fs_err::canonicalize(home.path(".claude/skills/tea/SKILL.md")).unwrap();
    assert!(stored.starts_with(home.path(".local/share/trueup/store")));
    assert_eq!((home.mode(&stored) & 0o222, home.mode(stored.parent().unwrap()) & 0o222), (0, 0));
    assert_eq!(home.read_json(".claude.json")["mcpServers"]["docs"]["command"], mock_command());
    home.run(&["audit", "--probe-mcp"]).exits(0);
    assert_eq!(home.run(&["catalog", "list", "--json"]).json()["sources"][0]["state"], "approved");
}

#[test]
fn only_the_picked_items_are_taken() {
    let home = team_home();
    home.skill("kit/tea").skill("kit/coffee");
    home.run(&["catalog", "add", "./kit", "--pick", "te"]).exits(2).says("tea");
    home.run(&["catalog", "add", "./kit", "--pick", "tea"]).exits(0);
    home.run(&["catalog", "approve", "kit"]).exits(0);
    home.run(&["setup-all"]).exits(0);
    assert!(home.exists(".claude/skills/tea") && !home.exists(".claude/skills/coffee"));
}

#[test]
fn a_folder_is_copied_and_its_later_edits_wait_for_approval() {
    let home = team_home();
    write_tea(&home, "Version one.");
    home.config("sources:\n  kit: {folder: ~/kit}\n").run(&["catalog", "approve", "kit"]).exits(0);
    write_tea(&home, "Version two.");
    home.run(&["setup-all"]).exits(0);
    assert_eq!(installed_tea(&home), "Version one.");
}

#[test]
fn a_review_shows_what_each_item_can_do_and_no_credential() {
    let home = team_home();
    let skill = "---\nname: deploy\ndescription: Deploys.\nallowed-tools: Bash(git push:*)\n---\n\
                 Status: !`git status`\nSee https://docs.example.com/deploy \u{202e}hidden\u{200b}\n";
    home.write("kit/skills/deploy/SKILL.md", skill).write("kit/skills/deploy/run.sh", "#!/bin/sh\n");
    home.write("kit/skills/broken/SKILL.md", "No frontmatter.\n");
    let servers = json!({"mcpServers": {
        "hub": {"type": "http", "url": "https://hub.example.com/mcp", "headers": {"Authorization": "Bearer ${HUB_TOKEN}"}},
        "files": {"command": "npx", "args": ["files@1.0.0"], "env": {"API_KEY": "sk-canary-0123456789abcdefghij"}}}});
    home.write("kit/.mcp.json", servers.to_string());
    home.write("kit/lint/.claude-plugin/plugin.json", json!({"name": "lint", "version": "1.2.0"}).to_string());
    let hooks = json!({"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "ruff check"}]}]}});
    home.write("kit/lint/hooks/hooks.json", hooks.to_string());
    let manifest = json!({"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "open"});
    home.write("kit/open/plugin.json", manifest.to_string()).skill("kit/open/skills/opening");
    home.config("sources:\n  kit: {folder: ~/kit}\n");

    let _filters = home.filters();
    insta::assert_snapshot!(home.run(&["catalog", "review", "kit"]).exits(0).never_says("canary").stdout);
    home.run(&["catalog", "review", "kit", "--json"]).exits(0).never_says("canary");
}

#[test]
fn check_shows_a_newer_revision_and_replaces_nothing() {
    let home = home_with_kit("");
    write_tea(&home, "Version two.");
    home.write("kit/.mcp.json", json!({"mcpServers": {"docs": {"command": mock_command()}}}).to_string());
    commit(&home, "kit");
    let lock = home.read(LOCK);

    let changes = home.run(&["catalog", "check", "--json"]).exits(0).json()["sources"][0]["changes"].take();
    assert_eq!((&changes["added"], &changes["changed"]), (&json!(["mcp/docs"]), &json!(["skill/tea"])));
    home.run(&["catalog", "check"]).says("-Version one.").says("+Version two.").says(&mock_command());
    home.run(&["setup-all"]).exits(0);
    assert_eq!((installed_tea(&home), home.read(LOCK)), ("Version one.".into(), lock));

    home.run(&["catalog", "approve", "kit"]).exits(0);
    home.run(&["audit"]).exits(1);
    home.run(&["setup-all"]).exits(0);
    assert_eq!(installed_tea(&home), "Version two.");
    home.run(&["undo"]).exits(0);
    assert_eq!(installed_tea(&home), "Version one.");
}

#[test]
fn a_version_that_came_after_the_review_is_not_approved() {
    let home = home_with_kit("");
    write_tea(&home, "Version two.");
    commit(&home, "kit");
    home.run(&["catalog", "review", "kit"]).exits(0);
    write_tea(&home, "Version three.");
    commit(&home, "kit");
    let lock = home.read(LOCK);
    home.run(&["catalog", "approve", "kit"]).exits(2).says("has changed since you reviewed it");
    assert_eq!(home.read(LOCK), lock);
}

#[test]
fn a_rejected_version_cannot_be_approved_and_leaves_the_clients() {
    let home = home_with_kit("");
    write_tea(&home, "Version two.");
    commit(&home, "kit");
    home.run(&["catalog", "reject", "kit"]).exits(0).says("The approved version stays in use");
    home.run(&["catalog", "approve", "kit"]).exits(2).says("rejected");
    home.run(&["setup-all"]).exits(0);
    assert_eq!(installed_tea(&home), "Version one.");

    home.run(&["catalog", "reject", "kit", "--approved"]).exits(0);
    home.run(&["setup-all"]);
    assert!(!home.exists(".claude/skills/tea"));
}

#[test]
fn the_lock_file_gives_a_second_machine_the_same_bytes() {
    let first = home_with_kit("");
    write_tea(&first, "Version two.");
    commit(&first, "kit");

    let second = second_machine(&first);
    assert_eq!(second.run(&["audit", "--json"]).exits(1).findings("source-missing").len(), 1);
    second.run(&["setup-all", "--dry-run"]);
    assert!(!second.exists(".local"));
    second.run(&["setup-all"]).exits(0);
    assert_eq!(installed_tea(&second), "Version one.");

    let third = second_machine(&first);
    third.write(LOCK, format!("\u{feff}{}", first.read(LOCK).replace('\n', "\r\n")));
    third.run(&["catalog", "fetch", "--locked"]).exits(0).says("Fetched kit");
    fs_err::remove_file(third.bin().join("git")).unwrap();
    third.run(&["catalog", "fetch", "--locked"]).exits(0);
    third.run(&["setup-all"]).exits(0);
    assert_eq!(installed_tea(&third), "Version one.");
}

#[test]
fn a_hash_that_does_not_match_is_refused() {
    let first = home_with_kit("");
    let hash = first.read_json(LOCK)["sources"]["kit"]["approved"]["hash"].as_str().unwrap().to_owned();
    let second = second_machine(&first);
    second.write(LOCK, first.read(LOCK).replace(&hash, &"0".repeat(hash.len())));
    second.run(&["setup-all"]).exits(2).says("was approved");
    assert!(!second.exists(".claude/skills"));

    let stored = fs_err::canonicalize(first.path(".claude/skills/tea/SKILL.md")).unwrap();
    first.chmod(&stored, 0o644).write(&stored, "Changed in the store.");
    first.run(&["setup-all"]).exits(2).says("does not match its approved hash");
    for flag in ["--report", "--probe-mcp"] {
        first.run(&["audit", flag]).exits(1).says("source-altered");
    }
}

#[test]
fn an_approval_holds_only_for_its_origin() {
    let home = home_with_kit("");
    home.config("sources:\n  kit: {git: acme/other}\n");
    home.run(&["catalog", "fetch", "--locked"]).exits(2).says("no approved version");
}

#[test]
fn a_link_or_path_that_leaves_the_source_is_refused() {
    let link = |home: &Home, target: &str, link: &str| fs_err::os::unix::fs::symlink(target, home.path(link)).unwrap();
    let ways: [&dyn Fn(&Home); 5] = [
        &|home| link(home, "/etc/hostname", "kit/tea/notes"),
        &|home| link(home, "../../outside", "kit/tea/notes"),
        &|home| {
            link(home, "..", "kit/tea/up");
            link(home, "up/..", "kit/tea/out");
        },
        &|home| _ = home.write("kit/.mcp.json", r#"{"mcpServers": {"a": {"command": "../outside/run"}}}"#),
        &|home| _ = home.write("kit/p/.claude-plugin/plugin.json", r#"{"name": "p", "skills": "../../outside"}"#),
    ];
    for (way, origin) in ways.iter().flat_map(|way| [(way, "folder"), (way, "git")]) {
        let home = team_home();
        way(home.skill("kit/tea"));
        commit(&home, "kit");
        home.config(&format!("sources:\n  kit: {{{origin}: ~/kit}}\n"));
        home.run(&["catalog", "approve", "kit"]).exits(2).says("leaves the source's folder");
        assert!(!home.exists(LOCK) && !home.exists(".local/share/trueup/store"));
    }
}

#[test]
fn a_removed_source_goes_with_prune() {
    let home = home_with_kit("");
    home.skill("skills/own").write(Home::CONFIG, home.read(Home::CONFIG) + "skills: {repo: ~/skills}\n");
    home.run(&["catalog", "remove", "kit"]).exits(0);
    assert!(!home.read(Home::CONFIG).contains("kit") && !home.read(LOCK).contains("kit"));
    home.run(&["setup-all"]).exits(0);
    assert!(home.exists(".claude/skills/tea"));
    home.run(&["setup-all", "--prune"]).exits(0);
    assert!(!home.exists(".claude/skills/tea"));
}

#[test]
fn a_url_with_a_credential_is_refused_and_not_shown() {
    let home = team_home();
    let url = "https://me:canary-password@127.0.0.1:1/kit.git";
    home.run(&["catalog", "add", url]).exits(2).says("credential helper").never_says("canary");
}

#[test]
fn a_short_name_means_github_through_the_users_own_git() {
    let home = team_home();
    home.skill("mirror/acme/kit.git/tea");
    commit(&home, "mirror/acme/kit.git");
    let mirror = home.path("mirror");
    home.write(".gitconfig", format!("[url \"{}/\"]\n\tinsteadOf = https://github.com/\n", mirror.display()));
    home.run(&["catalog", "add", "acme/kit"]).exits(0).says("skill/tea");
}

#[test]
fn a_source_is_fetched_wherever_a_clone_would_work() {
    for (ours, theirs) in [("sha256", "sha1"), ("sha1", "sha256")] {
        let mut home = team_home();
        git(home.skill("mirror/kit/tea"), "mirror/kit", &["init", "--quiet", &format!("--object-format={theirs}")]);
        commit(&home, "mirror/kit");
        let rewrite =
            format!("[url \"{}/\"]\ninsteadOf = https://git.example.invalid/\n", home.path("mirror").display());
        let include = "[includeIf \"hasconfig:remote.*.url:https://git.example.invalid/**\"]\npath = work.gitconfig\n";
        home.set("GIT_DEFAULT_HASH", ours).write("work.gitconfig", rewrite).write(".gitconfig", include);
        home.config("sources:\n  kit: {git: 'https://git.example.invalid/kit', path: .}\n");
        home.run(&["catalog", "review", "kit"]).exits(0).says("skill/tea");
    }
}

#[test]
fn a_review_names_a_file_that_is_only_a_pointer() {
    let home = team_home();
    home.skill("kit/tea")
        .write("kit/tea/menu.pdf", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    home.config("sources:\n  kit: {folder: ~/kit}\n")
        .run(&["catalog", "review", "kit"])
        .says("menu.pdf` is a Git LFS pointer");
}

#[test]
fn a_version_that_came_after_the_adding_is_not_approved_unseen() {
    let home = team_home();
    home.skill("kit/tea").run(&["catalog", "add", "./kit"]).exits(0);
    home.skill("kit/jam").run(&["catalog", "approve", "kit"]).exits(2).says("catalog review kit");
}

#[test]
fn a_credential_in_a_source_is_not_copied_into_a_clients_file() {
    let (home, key) = (team_home(), "sk-canary-0123456789abcdefghij");
    home.write("kit/.mcp.json", json!({"mcpServers": {"k": {"command": "owl", "env": {"API_KEY": key}}}}).to_string());
    home.config("sources:\n  kit: {folder: ~/kit}\n").run(&["catalog", "approve", "kit", "--no-probe"]).exits(0);
    home.run(&["setup-all", "--no-probe"]).exits(0);
    for file in [".claude.json", ".codex/config.toml"] {
        assert!(home.read(file).contains("relay") && !home.read(file).contains(key), "{file}");
    }
}
