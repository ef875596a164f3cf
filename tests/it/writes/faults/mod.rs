//! Kills a write, or fails its file-system calls, with strace's fault injection.
//!
//! By default each test takes an even sample of the calls. `scripts/stress faults` takes every call with every fault.
#![cfg(target_os = "linux")]

mod sweep;

use rustix::process::Signal;

use super::undo::residue;
use super::*;
use crate::real::tool;
use crate::support::{MockServer, Running, TRUEUP, wait_until};
use sweep::{Aftermath, NOTES, points, sweep, traced};

const FILES: [&str; 6] = [CLAUDE, "dots/codex.toml", GEMINI, ".cursor/mcp.json", "skills", ".claude/skills/tea"];
const SETUP: &[&str] = &["setup-all", "--no-probe", "--force"];

/// Entries to add and to replace, a linked file, a file to create, and skills: one new, and one in a real folder.
fn home_before_setup(url: &str, mode: &str) -> Home {
    let home = home_with(&["claude", "codex", "cursor", "gemini", "owl"]);
    let claude = format!(r#"{{"mcpServers": {{"old-hub": {{"command": "owl", "env": {{"K": "{CANARY}"}}}}}}}}"#);
    home.write(CLAUDE, claude).chmod(CLAUDE, 0o600).write(GEMINI, r#"{"mcpServers": {"hub": {"command": "owl"}}}"#);
    home.write(FILES[1], "[mcp_servers.old-hub]\ncommand = \"owl\"\n").symlink(CODEX, FILES[1]);
    home.skill("skills/tea")
        .skill("skills/jam")
        .skill(".claude/skills/tea")
        .write(".claude/skills/tea/notes.md", NOTES);
    let profile = hub(&format!("url: '{url}', legacy_names: [old-hub]"));
    home.config(&format!("{profile}skills: {{repo: ~/skills, mode: {mode}}}\n"));
    home
}

fn home_after_setup(url: &str) -> Home {
    let home = home_before_setup(url, "per-skill");
    home.run(SETUP).exits(0);
    home
}

fn running_again_converges(args: &[&str]) -> impl Fn(&Aftermath) {
    move |after| {
        let run = after.home.run(args).exits(0);
        assert_eq!(run.output().contains("has been recovered"), after.is_unfinished, "{run:?}");
        assert_eq!((after.differences)(), [""; 0], "{run:?}");
    }
}

#[test]
#[ignore = "needs strace"]
fn setup_converges_after_any_fault() {
    sweep(|| home_before_setup(URL, "per-skill"), SETUP, &FILES, running_again_converges(SETUP));
}

#[test]
#[ignore = "needs strace"]
fn setup_with_copied_skills_converges_after_any_fault() {
    sweep(|| home_before_setup(URL, "copy"), SETUP, &FILES, running_again_converges(SETUP));
}

#[test]
#[ignore = "needs strace"]
fn a_change_of_skills_mode_converges_after_any_fault() {
    for (from, to) in [("per-skill", "root"), ("root", "copy")] {
        let prepare = || {
            let home = home_before_setup(URL, from);
            home.run(SETUP).exits(0);
            home.write(Home::CONFIG, home.read(Home::CONFIG).replace(from, to));
            home
        };
        // The client is without its links for a moment, so only the repo stays whole throughout.
        sweep(prepare, SETUP, &["skills"], running_again_converges(SETUP));
    }
}

#[test]
#[ignore = "needs strace"]
fn a_disturbed_setup_can_be_undone() {
    let undo_all = |Aftermath { home, before, .. }: &Aftermath| {
        let run = undo(home, &[]);
        assert!(run.code == 0 || run.stderr.contains("no run to undo"), "{run:?}");
        let mut left = residue(home, before);
        // A folder whose making was not recorded may stay behind, empty.
        left.retain(|path| !home.path(path).is_dir() || before.paths().any(|old| old == path));
        assert_eq!(left, [""; 0], "{run:?}");
    };
    sweep(|| home_before_setup(URL, "per-skill"), SETUP, &FILES, undo_all);
}

#[test]
#[ignore = "needs strace"]
fn removing_legacy_entries_converges_after_any_fault() {
    let (server, args) = (MockServer::http(&[]), &["remove-legacy-mcp"]);
    sweep(|| home_after_setup(&server.url), args, &FILES, running_again_converges(args));
}

#[test]
#[ignore = "needs strace"]
fn undo_converges_after_any_fault() {
    let undo_again = |after: &Aftermath| {
        let run = undo(after.home, &["1"]);
        assert!(run.code == 0 || run.stderr.contains("already been undone"), "{run:?}");
        assert_eq!((after.differences)(), [""; 0], "{run:?}");
    };
    sweep(|| home_after_setup(URL), &["undo"], &FILES, undo_again);
}

/// Claude Code has a skill that the repo lacks, and Codex has the same.
fn home_with_strays() -> Home {
    let home = home_with(&["claude", "codex"]);
    for folder in [".claude/skills/tea", ".codex/skills/tea"] {
        home.skill(folder).write(format!("{folder}/deep/notes.md"), NOTES);
    }
    home
}

const ADOPTED: [&str; 4] = [Home::CONFIG, "skills/tea", ".claude/skills/tea", ".codex/skills/tea"];

#[test]
#[ignore = "needs strace"]
fn a_first_adoption_converges_after_any_fault() {
    let args = &["skills", "adopt"];
    sweep(home_with_strays, args, &ADOPTED, running_again_converges(args));
}

#[test]
#[ignore = "needs strace"]
fn an_adoption_over_the_repos_copy_converges_after_any_fault() {
    let prepare = || {
        let home = home_with_strays();
        home.config("skills: {repo: ~/skills}\n").skill("skills/tea").write("skills/tea/older.md", "older");
        home
    };
    let args = &["skills", "adopt", "--keep", "claude-code"];
    sweep(prepare, args, &ADOPTED, running_again_converges(args));
}

#[test]
#[ignore = "needs strace"]
fn restoring_a_skill_converges_after_any_fault() {
    let saved = || {
        let home = home_with(&["claude"]);
        home.config("skills: {repo: ~/skills}\n").skill("skills/tea").write("skills/tea/deep/steps.md", "first");
        home.run(&["skills", "backup"]).exits(0);
        home
    };
    let prepare = || {
        let home = saved();
        home.write("skills/tea/deep/steps.md", "second").write("skills/tea/notes.md", NOTES);
        home
    };
    let history = saved().run(&["skills", "history", "tea", "--json"]).json();
    let args = &["skills", "restore", "tea", "--revision", history["revisions"][0]["hash"].as_str().unwrap()];
    sweep(prepare, args, &["skills/tea"], running_again_converges(args));
}

#[test]
#[ignore = "needs strace"]
fn approving_a_newer_version_converges_after_any_fault() {
    let args = &["catalog", "approve", "kit"];
    let prepare = || {
        let home = home_with(&["claude"]);
        home.config("sources: {kit: {folder: ~/kit}}\nlayers: [{name: all, optional: [skill/tea]}]\n");
        home.skill("kit/skills/tea").write("kit/skills/tea/notes.md", NOTES).run(args).exits(0);
        home.run(SETUP).exits(0);
        home.write("kit/skills/tea/steps.md", "newer").run(&["catalog", "review", "kit"]).exits(0);
        home
    };
    let whole = [".config/trueup/trueup.lock", ".claude/skills/tea", "kit"];
    sweep(prepare, args, &whole, |after| {
        running_again_converges(args)(after);
        after.home.run(SETUP).exits(0);
        assert_eq!(after.home.read(".claude/skills/tea/steps.md"), "newer");
    });
}

#[test]
#[ignore = "needs strace"]
fn a_write_that_fails_its_check_exits_1_and_one_that_cannot_be_rolled_back_exits_2() {
    let prepare = || {
        let home = home_with(&["codex"]);
        home.write(CODEX, "a = 1\n");
        home
    };
    let args = ["fix-mcp", "--no-probe", "--json"];
    let points = points(&prepare(), &[], &args);
    let mut after_replacing =
        points.iter().skip_while(|p| !(p.call.contains("rename") && p.line.contains("config.toml\")")));
    let sync = after_replacing.find(|point| point.call == "fsync").unwrap().number;
    for (calls, code, outcome) in
        [(format!("{sync}"), 1, "rolled-back"), (format!("{sync}..{}", sync + 1), 2, "rollback-failed")]
    {
        let home = prepare();
        let run = traced(&home, &["-e", &format!("inject=fsync:error=EIO:when={calls}")], &args).exits(code);
        assert_eq!(changes(&run)[0]["outcome"], outcome);
        if outcome == "rollback-failed" {
            undo(&home, &[]).exits(0);
        }
        assert_eq!(home.read(CODEX), "a = 1\n");
    }
}

#[test]
#[ignore = "needs strace"]
fn undo_after_a_run_that_broke_off_before_any_change_spares_the_run_before_it() {
    let home = lived_in_home();
    setup(&home, &[]).exits(0);
    home.config(&hub("url: 'https://hub.test/v2'"));
    traced(&home, &["-e", "inject=fdatasync:signal=KILL"], SETUP).exits(137);
    untouched(&home, || undo(&home, &["--dry-run"]).exits(0).says("run 2"));
    undo(&home, &[]).exits(0).says("had changed nothing");
    assert_eq!(servers(&home)["hub"]["url"], URL);
}

#[test]
#[ignore = "needs strace"]
fn what_a_client_writes_between_our_reading_and_replacing_is_kept() {
    let (home, theirs) = (home_with(&["codex"]), "a = 1\nb = 2\n");
    let trace = home.write(CODEX, "a = 1\n").outside("trace");
    let mut command = home.command(tool("strace/env/bin/strace"));
    // The new content gets its mode last of all, just before the final check.
    command.args(["-D", "-e", "inject=fchmod:signal=STOP:when=1", "-o"]).arg(&trace).arg(TRUEUP).args(SETUP);
    let running = Running::start(&mut command);
    wait_until("it has stopped", || home.exists(&trace) && home.read(&trace).contains("stopped by SIGSTOP"));
    home.write(CODEX, theirs);
    running.signal(Signal::CONT);
    running.finish().exits(0);
    assert!(home.read(CODEX).starts_with(theirs) && home.read(CODEX).contains(URL));
    assert_eq!(backups(&home).iter().map(|backup| home.read(backup)).collect::<Vec<_>>(), [theirs]);
}

#[test]
#[ignore = "needs strace"]
fn where_no_link_can_be_made_a_users_skill_stays_and_can_come_back() {
    let home = home_with(&["claude"]);
    home.config("skills: {repo: ~/skills}\n").skill("skills/tea").skill(".claude/skills/tea");
    let before = home.write(".claude/skills/tea/notes.md", NOTES).snapshot();
    let no_links = ["-e", "inject=/^symlink:error=EPERM"];
    assert_ne!(traced(&home, &no_links, SETUP).code, 0);
    assert_eq!(residue(&home, &before), [""; 0]);
    home.run(SETUP).exits(0);
    traced(&home, &no_links, &["undo"]).exits(0);
    assert_eq!(residue(&home, &before), [""; 0]);
}
