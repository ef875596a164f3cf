//! `fix-skills`: where each skill is put, and what is left alone.

use fs_err as fs;

use super::*;

const MODES: [&str; 3] = ["per-skill", "root", "copy"];

fn shape(home: &Home, folder: &str) -> &'static str {
    assert_eq!(home.read(format!("{folder}/tea/SKILL.md")), home.read("team/tea/SKILL.md"));
    match (link(home, folder), link(home, &format!("{folder}/tea"))) {
        (Some(_), _) => "root",
        (None, Some(_)) => "per-skill",
        (None, None) => "copy",
    }
}

#[test]
fn each_mode_leads_to_each_other_and_back() {
    for (from, to) in MODES.into_iter().flat_map(|from| MODES.map(|to| (from, to))).filter(|(from, to)| from != to) {
        let home = home_with(&["claude", "codex"]);
        let mut earlier = Vec::new();
        for mode in [from, to] {
            configure(&home, &format!("mode: {mode}"));
            earlier.push(home.snapshot());
            untouched(&home, "audit --skills").exits(1);
            untouched(&home, "fix-skills --dry-run").exits(0);
            run(&home, "fix-skills").exits(0);
            assert_eq!(
                [".claude/skills", ".agents/skills"].map(|folder| shape(&home, folder)),
                [mode; 2],
                "{from} to {to}"
            );
            untouched(&home, "fix-skills").exits(0);
            untouched(&home, "audit --skills --fail-on warning").exits(0);
        }
        for before in earlier.iter().rev() {
            run(&home, "undo").exits(0);
            let changed = changed_since(&home, before);
            assert!(changed.iter().all(|path| path == Home::CONFIG), "{from} to {to}: {changed:?}");
        }
    }
}

#[test]
fn the_fewest_folders_are_used() {
    let home = home_with(&["claude", "codex", "gemini", "opencode", "copilot", "hermes"]);
    run(&home, "fix-skills").exits(0);
    let tree = home.snapshot();
    let places: Vec<&str> = tree.paths().filter(|path| path.ends_with("skills/tea")).collect();
    assert_eq!(places, [".agents/skills/tea", ".claude/skills/tea", ".hermes/skills/tea"]);
}

#[test]
fn a_client_that_ignores_links_gets_copies_in_every_mode() {
    for mode in MODES {
        let home = home_with(&["claude", "kiro-cli"]);
        configure(&home, &format!("mode: {mode}"));
        run(&home, "fix-skills").exits(0);
        assert_eq!([shape(&home, ".claude/skills"), shape(&home, ".kiro/skills")], [mode, "copy"]);
    }
}

#[test]
fn groups_and_several_repos_are_linked_flat_and_a_clash_is_named() {
    let home = home_with(&["claude"]);
    home.skill("team/hot/spiced/chai").skill("mine/mate").config("skills: {repo: [~/team, ~/mine]}\n");
    run(&home, "fix-skills").exits(0);
    assert_eq!(link(&home, ".claude/skills/chai").unwrap(), "team/hot/spiced/chai");
    assert_eq!(link(&home, ".claude/skills/mate").unwrap(), "mine/mate");

    home.skill("mine/tea");
    assert_eq!(run(&home, "fix-skills --json").exits(1).findings("skill-name-clash").len(), 1);
    assert_eq!(link(&home, ".claude/skills/tea").unwrap(), "team/tea");
}

#[test]
fn a_group_behind_a_linked_root_is_reported_for_the_clients_that_miss_it() {
    let home = home_with(&["claude", "codex"]);
    configure(home.skill("team/hot/chai"), "mode: root");
    let missing =
        run(&home, "fix-skills --json").exits(1).says("does not look inside groups").findings("skill-missing");
    assert_eq!(each(&missing.into(), "client"), ["claude-code"]);
}

#[test]
fn a_repo_that_is_a_clients_own_folder_is_never_written() {
    for (mode, is_linked) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let home = Home::new();
        let repo = if is_linked { "team" } else { ".claude/skills" };
        home.install(&["claude", "codex"]).skill(format!("{repo}/tea"));
        if is_linked {
            home.symlink(".claude/skills", repo);
        }
        home.config(&format!("skills: {{repo: ~/{repo}, mode: {mode}}}\n"));
        let before = Tree::of(&home.path(repo));
        run(&home, "fix-skills --force --prune").exits(0);
        assert!(home.exists(".agents/skills/tea/SKILL.md") && home.exists(".claude/skills/tea/SKILL.md"));
        run(&home, "eject").exits(0);
        Tree::of(&home.path(repo)).assert_untouched_since(&before);
    }
}

#[test]
fn a_skills_folder_that_is_a_link_into_dotfiles_is_filled_through_it() {
    let home = home_with(&["claude"]);
    home.mkdir("dots/ai/skills").symlink(".claude/skills", "dots/ai/skills");
    run(&home, "fix-skills").exits(0);
    assert_eq!(link(&home, "dots/ai/skills/tea").unwrap(), "team/tea");
    assert_eq!(link(&home, ".claude/skills").unwrap(), "dots/ai/skills");
}

#[test]
fn links_follow_a_moved_repo_and_nothing_is_pruned_while_it_is_away() {
    for mode in MODES {
        let home = home_with(&["claude"]);
        configure(&home, &format!("mode: {mode}"));
        run(&home, "fix-skills").exits(0);
        fs::rename(home.path("team"), home.path("moved")).unwrap();
        untouched(&home, "fix-skills --prune").exits(2).says("the skills repo is not a folder");

        home.config(&format!("skills: {{repo: ~/moved, mode: {mode}}}\n"));
        run(&home, "fix-skills").exits(0);
        assert_eq!(home.read(".claude/skills/tea/SKILL.md"), home.read("moved/tea/SKILL.md"));
    }
}

#[test]
fn prune_removes_only_what_is_ours_and_unchanged() {
    for mode in ["per-skill", "copy"] {
        let home = home_with(&["claude"]);
        configure(home.skill("team/chai"), &format!("mode: {mode}"));
        run(&home, "fix-skills").exits(0);
        fs::remove_dir_all(home.path(".claude/skills/chai")).unwrap();
        home.write(".claude/skills/chai/SKILL.md", "mine now").symlink(".claude/skills/stray", "nowhere");
        ["team/tea", "team/chai"].iter().for_each(|skill| fs::remove_dir_all(home.path(skill)).unwrap());

        let audit = run(&home, "fix-skills --json").exits(0);
        assert_eq!(each(&audit.findings("skill-unwanted").into(), "entry"), ["tea"]);
        assert_eq!(each(&audit.findings("skill-dangling-link").into(), "entry"), ["stray"]);
        run(&home, "fix-skills --prune").exits(0);
        assert_eq!(
            ["tea", "chai", "stray"].map(|name| home.exists(format!(".claude/skills/{name}"))),
            [false, true, true]
        );
    }
}

#[test]
fn a_folder_in_the_way_gives_way_only_if_it_is_equal_or_by_force() {
    for mode in MODES {
        let home = home_with(&["claude"]);
        configure(home.skill(".claude/skills/coffee").skill(".claude/skills/tea"), &format!("mode: {mode}"));
        home.write(".claude/skills/tea/.notes", "only here");
        let before = home.snapshot();
        let refused = run(&home, "fix-skills --json").exits(2);
        assert_eq!(refused.findings("skill-conflict").len(), 1, "{refused:?}");
        assert_eq!(home.read(".claude/skills/tea/.notes"), "only here");
        assert_eq!(link(&home, ".claude/skills/coffee").is_some(), mode == "per-skill");

        run(&home, "fix-skills --force").exits(0);
        assert!(!home.exists(".claude/skills/tea/.notes"));
        assert_eq!(home.snapshot().holding("only here").len(), 1, "it is in a backup");
        run(&home, "undo").exits(0);
        if mode == "per-skill" {
            run(&home, "undo").exits(0);
        }
        assert_eq!(changed_since(&home, &before), [""; 0]);
    }
}

#[test]
fn a_copy_follows_the_repo_until_someone_edits_it() {
    let home = home_with(&["claude"]);
    configure(&home, "mode: copy");
    run(&home, "fix-skills").exits(0);
    home.write("team/tea/brew.sh", "steep").chmod("team/tea/brew.sh", 0o755);
    assert_eq!(run(&home, "audit --skills --json").exits(1).findings("skill-drift").len(), 1);
    run(&home, "fix-skills").exits(0);
    assert_eq!(home.mode(".claude/skills/tea/brew.sh"), 0o755);

    home.write(".claude/skills/tea/brew.sh", "boil");
    untouched(&home, "fix-skills --prune").exits(2).says("skills adopt");
}

#[test]
fn a_project_gets_relative_links_or_else_copies() {
    let home = home_with(&[]);
    home.skill("app/skills/chai").mkdir("app/.git");
    home.write("app/trueup.yaml", "schema_version: 1\nrequire_clients: [claude-code]\nskills: {repo: skills}\n");
    let before = home.snapshot();
    run(&home, "fix-skills --config app/trueup.yaml --project app").exits(0);
    assert_eq!(changed_since(&home, &before), ["app/.claude", "app/.claude/skills", "app/.claude/skills/chai"]);
    assert_eq!(link(&home, "app/.claude/skills/chai").unwrap(), "../../skills/chai");
    fs::rename(home.path("app"), home.path("clone")).unwrap();
    run(&home, "audit --skills --config clone/trueup.yaml --project clone").exits(0);

    run(&home, "fix-skills --project clone --client codex").exits(0);
    assert_eq!(shape(&home, "clone/.agents/skills"), "copy");
}

#[test]
fn a_skills_private_variables_are_never_copied_into_a_project() {
    let home = home_with(&[]);
    home.write("team/tea/scripts/.env.local", "KEY=1").write("team/coffee/.env.example", "KEY=").mkdir("app");
    run(&home, "fix-skills --project app --client codex --force").exits(2).says("tea/scripts/.env.local");
    assert!(home.exists("app/.agents/skills/coffee/.env.example") && !home.exists("app/.agents/skills/tea"));
}

#[test]
fn descriptions_past_a_clients_budget_are_an_estimate_that_names_the_largest() {
    let home = home_with(&["claude"]);
    for number in 0..30 {
        let text = format!("---\nname: s{number}\ndescription: {}\n---\n", "a".repeat(400 + number));
        home.write(format!("team/s{number}/SKILL.md"), text);
    }
    run(&home, "fix-skills").exits(0).says("by estimate").says("s29, s28, s27");
}

#[test]
fn a_link_that_a_later_one_makes_needless_goes_with_prune() {
    let home = home_with(&["gemini"]);
    run(&home, "fix-skills").exits(0);
    assert_eq!(link(&home, ".gemini/skills/tea").unwrap(), "team/tea");
    run(home.install(&["zed"]), "fix-skills").exits(0).says("skill-unwanted");
    run(&home, "fix-skills --prune").exits(0).never_says("skill-unwanted");
    assert_eq!([".agents/skills/tea", ".gemini/skills/tea"].map(|path| home.exists(path)), [true, false]);
}

#[test]
fn a_second_link_to_a_skill_is_no_conflict_but_another_skill_of_its_name_is() {
    let home = home_with(&["gemini"]);
    run(&home, "fix-skills").exits(0);
    home.symlink(".agents/skills/tea", "team/tea");
    untouched(&home, "audit --skills").exits(0).never_says("skill-conflict");

    fs::remove_file(home.path(".agents/skills/tea")).unwrap();
    home.skill("mine/tea").write("mine/tea/notes.md", "mine").symlink(".agents/skills/tea", "mine/tea");
    assert_eq!(untouched(&home, "audit --skills --json").exits(1).findings("skill-conflict").len(), 1);
}

#[test]
fn a_repo_that_stands_in_a_skills_place_is_never_moved_even_by_force() {
    for (repos, skill) in [("~/.claude/skills/tea", "tea"), ("~/team, ~/.claude/skills/tea", "chai")] {
        let home = home_with(&["claude"]);
        home.skill(format!(".claude/skills/tea/{skill}")).config(&format!("skills: {{repo: [{repos}]}}\n"));
        let before = Tree::of(&home.path(".claude/skills/tea"));
        run(&home, "fix-skills --force").exits(2).says("skill-conflict");
        Tree::of(&home.path(".claude/skills/tea")).assert_untouched_since(&before);
    }
}

fn write_wordy_skills(home: &Home, folder: &str) {
    for number in 0..24 {
        let text = format!("---\nname: w{number}\ndescription: {}\n---\n", "a".repeat(500));
        home.write(format!("{folder}/w{number}/SKILL.md"), text);
    }
}

#[test]
fn skills_from_outside_the_repo_count_against_the_budget_too() {
    let home = home_with(&["claude"]);
    write_wordy_skills(&home, ".claude/skills");
    run(&home, "fix-skills").exits(0).says("by estimate");
}

#[test]
fn disabling_skills_for_a_client_brings_it_within_its_budget() {
    let home = home_with(&["claude"]);
    write_wordy_skills(&home, "team");
    run(&home, "fix-skills").exits(0).says("context-large");
    let names: Vec<String> = (0..12).map(|number| format!("w{number}")).collect();
    configure(&home, &format!("disabled: {{claude-code: {names:?}}}"));
    run(&home, "fix-skills --prune").exits(0).never_says("context-large");
}

#[test]
fn an_empty_repo_takes_nothing_from_a_client() {
    for mode in MODES {
        let home = Home::new();
        home.install(&["claude"]).mkdir("team/chai").skill(".claude/skills/chai");
        configure(&home, &format!("mode: {mode}"));
        let before = Tree::of(&home.path(".claude"));
        assert_ne!(run(&home, "fix-skills --prune").code, 0, "{mode}");
        Tree::of(&home.path(".claude")).assert_untouched_since(&before);
    }
}

#[test]
fn a_skill_that_one_client_would_refuse_fails_that_client_alone() {
    let spoilers: [fn(&Home); 2] = [
        |home| _ = home.skill("notes/chai").symlink("team/chai/SKILL.md", "notes/chai/SKILL.md"),
        |home| _ = home.write("team/chai/SKILL.md", "\u{feff}---\nname: chai\ndescription: Chai.\n---\n"),
    ];
    for spoil in spoilers {
        let home = home_with(&["claude", "codex"]);
        spoil(&home);
        run(&home, "fix-skills").exits(1);
        let audit = untouched(&home, "audit --skills --json").exits(1);
        assert_eq!(each(&audit.findings("skill-not-loaded").into(), "client"), ["codex"]);
        assert_eq!(["claude-code", "codex"].map(|id| audit.client(id)["skills_compliant"] == true), [true, false]);
    }
}

#[test]
fn a_relative_link_starts_at_the_real_folder_behind_a_linked_one() {
    let home = home_with(&[]);
    home.skill("app/skills/chai").mkdir("app/tools/ai/shared").symlink("app/.claude/skills", "app/tools/ai/shared");
    home.write("app/trueup.yaml", "schema_version: 1\nrequire_clients: [claude-code]\nskills: {repo: skills}\n");
    run(&home, "fix-skills --config app/trueup.yaml --project app").exits(0);
    assert_eq!(link(&home, "app/tools/ai/shared/chai").unwrap(), "../../../skills/chai");
    assert_eq!(home.read("app/.claude/skills/chai/SKILL.md"), home.read("app/skills/chai/SKILL.md"));
}

#[test]
fn a_second_link_stays_wherever_something_may_need_it() {
    type Case = (fn(&Home), &'static str);
    let cases: [Case; 4] = [
        (|_| {}, " --client gemini"),
        (|home| _ = home.config("skills: {repo: ~/team}\nclients: {codex: {ignore: true}}\n"), ""),
        (|home| _ = home.write(".gemini/settings.json", r#"{"skills": {"disabled": ["other"]}}"#), ""),
        (
            |home| {
                fs::remove_file(home.path(".agents/skills/tea")).unwrap();
                home.symlink(".agents/skills/tea", ".gemini/skills/tea");
            },
            "",
        ),
    ];
    for (index, (prepare, flags)) in cases.into_iter().enumerate() {
        let home = home_with(&["gemini"]);
        run(&home, "fix-skills").exits(0);
        run(home.install(&["zed"]), "fix-skills").exits(0);
        prepare(&home);
        run(&home, &format!("fix-skills --prune{flags}")).exits(0);
        assert!(home.exists(".gemini/skills/tea/SKILL.md") && home.exists(".agents/skills/tea/SKILL.md"), "{index}");
    }
}
