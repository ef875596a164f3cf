//! Whatever cannot be read is a warning on that item, and the rest is done.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::*;
use crate::support::TRUEUP;

const COMMANDS: [&str; 5] =
    ["skills states", "skills lint .claude/skills", "inventory", "skills backup", "skills adopt"];

fn make_fifo(home: &Home, path: &str) {
    Run::of(Command::new("mkfifo").arg(home.path(path))).exits(0);
}

#[test]
fn a_bad_item_in_a_clients_folder_is_named_and_the_rest_is_done() {
    let home = home_with(&["claude"]);
    home.skill(".claude/skills/chai").mkdir(".claude/skills/pipe").mkdir(".claude/skills/huge");
    make_fifo(&home, ".claude/skills/pipe/SKILL.md");
    fs_err::File::create(home.path(".claude/skills/huge/SKILL.md")).unwrap().set_len(1 << 30).unwrap();
    home.symlink(".claude/skills/loop", ".claude/skills/loop").symlink(".claude/skills/up", ".claude");
    let mut names = vec!["pipe", "huge", "loop", "up"];
    #[cfg(target_os = "linux")]
    {
        let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b".claude/skills/odd\xff");
        home.skill(name);
        names.push("odd");
    }
    for command in COMMANDS {
        let run = run(&home, command).exits(0);
        for name in &names {
            assert!(run.output().contains(&format!("skills/{name}")), "{name}\n{run:?}");
        }
    }
    assert_eq!(link(&home, ".claude/skills/chai").unwrap(), "team/chai");
    run(&home, "skills show chai").exits(0);
    run(&home, "fix-skills").exits(0);
}

#[test]
fn a_bad_item_in_the_repo_does_not_stop_the_others() {
    for mode in ["per-skill", "copy"] {
        let home = home_with(&["claude"]);
        configure(home.symlink("team/loop", "team/loop").symlink("team/tea/again", "team"), &format!("mode: {mode}"));
        make_fifo(&home, "team/coffee/pipe");
        run(&home, "fix-skills").exits(if mode == "copy" { 2 } else { 0 }).says("team/loop");
        assert_eq!(states(&home)["claude-code"]["tea"], "enabled");
        run(&home, "skills backup").exits(0).says("pipe: it is not a regular file");
    }
}

#[test]
fn an_unreadable_folder_is_a_warning_and_its_skills_are_not_pruned() {
    const NOBODY: u32 = 65534;
    let home = home_with(&["claude"]);
    home.skill("team/locked/chai").skill(".claude/skills/shut").skill(".claude/skills/mate");
    // No permission stops root, so root runs a copy of trueup as another user.
    let (is_root, program) = (rustix::process::geteuid().is_root(), home.outside("trueup"));
    Run::of(Command::new("cp").arg(TRUEUP).arg(&program)).exits(0);
    if is_root {
        Run::of(Command::new("chown").args(["-R", &NOBODY.to_string()]).arg(home.outside(""))).exits(0);
    }
    let run = |line: &str| {
        let mut command = home.command(&program);
        Run::of(if is_root { command.uid(NOBODY).gid(NOBODY) } else { &mut command }.args(line.split(' ')))
    };
    run("fix-skills").exits(0);
    home.chmod("team/locked", 0).chmod(".claude/skills/shut", 0);
    for command in COMMANDS {
        run(command).exits(0).says("skills/shut");
    }
    run("fix-skills --prune").exits(0).says("team/locked");
    assert!(home.exists(".claude/skills/chai") && home.exists("team/mate"));
    home.chmod("team/locked", 0o700).chmod(".claude/skills/shut", 0o700);
}

#[test]
fn a_group_too_deep_to_search_is_named() {
    let home = home_with(&["claude"]);
    run(home.skill("team/a/b/c/d/e/f/g/h/chai"), "fix-skills").says("team/a/b/c/d/e/f/g/h");
}

#[test]
fn loops_inside_a_skill_are_warnings_and_are_copied_as_links() {
    let home = home_with(&["claude"]);
    home.symlink("team/tea/up", "team").symlink("team/tea/x", "team/tea/y").symlink("team/tea/y", "team/tea/x");
    assert_eq!(run(&home, "skills lint --json").exits(0).findings("skill-link-loop").len(), 3);
    run(&home, "skills lint --fail-on warning").exits(1);
    configure(&home, "mode: copy");
    run(&home, "fix-skills").exits(0);
    assert_eq!(link(&home, ".claude/skills/tea/up").unwrap(), "team");
}
