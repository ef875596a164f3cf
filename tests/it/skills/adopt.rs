//! `skills adopt`, `skills new`, and the offer of them after `init`.

use super::*;

#[test]
fn every_file_reaches_the_repo_and_undo_brings_it_back() {
    let home = Home::new();
    home.install(&["claude", "codex"]).config("").skill(".claude/skills/chai").skill(".codex/skills/.system/bundled");
    for file in [".env", ".git/HEAD", "node_modules/a/b.js", "brew.sh"] {
        home.write(format!(".claude/skills/chai/{file}"), file);
    }
    home.chmod(".claude/skills/chai/brew.sh", 0o755).chmod(".claude/skills/chai/.env", 0o600);
    home.mkdir(".claude/skills/chai/.git/refs").symlink(".claude/skills/chai/out", "elsewhere");
    let (before, original) = (home.snapshot(), Tree::of(&home.path(".claude/skills/chai")));

    untouched(&home, "skills adopt --dry-run").exits(0).says("chai");
    run(&home, "skills adopt").exits(0).never_says("bundled");
    assert_eq!(Tree::of(&home.path("skills/chai")).changed_since(&original), [""; 0]);
    assert_eq!(link(&home, ".claude/skills/chai").unwrap(), "skills/chai");
    run(&home, "audit --skills --client claude").exits(0);
    untouched(&home, "skills adopt").exits(0).says("No skill");

    run(&home, "undo").exits(0);
    assert_eq!(changed_since(&home, &before), [""; 0]);
}

#[test]
fn copies_that_differ_are_shown_and_wait_for_a_choice() {
    for (keep, text) in [("repo", "green"), ("claude", "black"), ("codex", "white")] {
        let home = home_with(&["claude", "codex"]);
        for (folder, colour) in [("team", "green"), (".claude/skills", "black"), (".codex/skills", "white")] {
            home.skill(format!("{folder}/tea")).write(format!("{folder}/tea/leaf.md"), format!("{colour}\n"));
        }
        untouched(&home, "skills adopt").exits(2).says("-green").says("+black").says("+white").says("--keep");
        run(&home, &format!("skills adopt tea --keep {keep}")).exits(0);
        for folder in ["team", ".claude/skills", ".codex/skills"] {
            assert_eq!(home.read(format!("{folder}/tea/leaf.md")).trim(), text);
        }
        let tree = home.snapshot();
        assert!(["green\n", "black\n", "white\n"].iter().all(|text| !tree.holding(text).is_empty()), "one was lost");
    }
}

#[test]
fn a_difference_in_hidden_files_is_told_but_not_shown() {
    let home = home_with(&["claude"]);
    home.skill(".claude/skills/tea").write(".claude/skills/tea/.env", CANARY).skill(".claude/skills/chai");
    run(&home, "skills adopt").exits(2).says("hidden files").never_says(CANARY);
    assert!(home.exists("team/chai/SKILL.md"), "the other skill is adopted");
    untouched(&home, "skills adopt tee").exits(2).says("`tea`");
}

#[test]
fn a_group_of_the_same_name_in_the_repo_is_never_replaced() {
    let home = home_with(&["claude"]);
    home.skill("team/hot/chai").skill(".claude/skills/hot");
    untouched(&home, "skills adopt --keep claude").exits(2).says("rename");
}

#[test]
fn a_skill_whose_link_would_break_stays_where_it_is() {
    let home = home_with(&["claude"]);
    home.skill(".claude/skills/chai").write(".claude/notes.md", "shared");
    std::os::unix::fs::symlink("../../notes.md", home.path(".claude/skills/chai/notes.md")).unwrap();
    untouched(&home, "skills adopt").exits(2).says("notes.md");
}

#[test]
fn an_adopted_skill_is_in_line_in_every_mode() {
    for mode in ["per-skill", "root", "copy"] {
        let home = home_with(&["claude", "codex", "kiro-cli"]);
        configure(home.skill(".claude/skills/chai").skill(".kiro/skills/chai"), &format!("mode: {mode}"));
        run(&home, "skills adopt").exits(0);
        run(&home, "fix-skills").exits(0);
        assert_eq!(states(&home)["codex"]["chai"], "enabled");
        untouched(&home, "skills adopt").exits(0);
    }
}

#[test]
fn init_offers_adoption_or_an_example_that_passes_lint() {
    let home = Home::new();
    run(home.install(&["claude"]), "init").exits(0).says("trueup skills new summarise");
    run(&home, "skills new summarise").exits(0);
    run(&home, "skills lint --fail-on warning").exits(0);
    untouched(&home, "skills new summarise").exits(2);
    untouched(&home, "skills new ../up").exits(2);

    let home = Home::new();
    run(home.install(&["claude"]).skill(".claude/skills/chai"), "init").exits(0).says("(chai)").says("skills adopt");
    assert_eq!(link(&home, ".claude/skills/chai"), None);
}

#[test]
fn undo_leaves_a_client_the_edits_that_came_after_the_adoption() {
    let home = home_with(&["claude"]);
    run(home.skill(".claude/skills/jam"), "skills adopt").exits(0);
    run(home.write("team/jam/more.md", "My edits."), "undo").exits(2).says("cannot be taken back whole");
    assert_eq!(home.read(".claude/skills/jam/more.md"), "My edits.");
}
