//! The history of skills.

use fs_err as fs;
use rustix::process::Signal;

use super::*;
use crate::support::wait_until;

const STORE: &str = ".local/state/trueup/history.db";

/// The skills that got a new revision.
fn back_up(home: &Home) -> Value {
    run(home, "skills backup --json").exits(0).json()["saved"].clone()
}

fn revisions(home: &Home, skill: &str) -> Value {
    run(home, &format!("skills history {skill} --json")).exits(0).json()["revisions"].clone()
}

fn hash(home: &Home, skill: &str, age: usize) -> String {
    revisions(home, skill)[age]["hash"].as_str().unwrap()[..8].to_owned()
}

fn archived(home: &Home) -> Value {
    run(home, "skills list --json").exits(0).json()["skills"].clone()
}

#[test]
fn a_revision_is_saved_for_each_change_and_can_be_read() {
    let home = home_with(&["claude"]);
    untouched(&home, "skills history tea").exits(2).says("skills backup");
    untouched(&home, "skills backup --dry-run").exits(0).says("Would save 2");
    home.write("team/tea/guide/leaf.md", "green\n").write("team/tea/.env", CANARY);
    home.write("team/tea/node_modules/a.js", CANARY).write("team/tea/__pycache__/a.pyc", CANARY);
    assert_eq!([back_up(&home), back_up(&home)], [json!(["coffee", "tea"]), json!([])]);
    assert_eq!((home.mode(STORE), home.snapshot().holding(CANARY).len()), (0o600, 3));

    home.write("team/tea/guide/leaf.md", "black\n");
    untouched(&home, "skills diff tea").exits(0).says("-green\n+black").says("now/guide/leaf.md");
    assert_eq!(back_up(&home), json!(["tea"]));
    assert_eq!(each(&revisions(&home, "tea"), "files"), [2, 2]);
    let [new, old] = [0, 1].map(|age| hash(&home, "tea", age));
    assert_eq!(run(&home, "skills show tea").stdout, home.read("team/tea/SKILL.md"));
    assert_eq!(run(&home, &format!("skills show tea --revision {old} --file guide/leaf.md")).stdout, "green\n");
    run(&home, &format!("skills diff tea {new}")).says("-green\n+black");
    run(&home, &format!("skills diff tea {new} {old}")).says("-black\n+green");
    for wrong in ["tee", "tea --revision zz", "tea --file ../coffee/SKILL.md"] {
        untouched(&home, &format!("skills show {wrong}")).exits(2);
    }
}

#[test]
fn restore_keeps_what_no_revision_holds_and_can_be_undone() {
    let home = home_with(&["claude"]);
    home.write("team/tea/brew.sh", "steep").chmod("team/tea/brew.sh", 0o755).write("team/tea/.git/HEAD", "main");
    back_up(&home);
    let (first, old) = (home.snapshot(), hash(&home, "tea", 0));
    fs::remove_file(home.path("team/tea/brew.sh")).unwrap();
    home.write("team/tea/SKILL.md", "unsaved").write("team/tea/new/file.md", "");
    let second = home.snapshot();

    untouched(&home, &format!("skills restore tea --revision {old} --dry-run")).exits(0).says("-unsaved");
    run(&home, &format!("skills restore tea --revision {old}")).exits(0);
    assert_eq!(changed_since(&home, &first), [""; 0]);
    assert_eq!(run(&home, &format!("skills show tea --revision {}", hash(&home, "tea", 1))).stdout, "unsaved");
    run(&home, "undo").exits(0);
    assert_eq!(changed_since(&home, &second), [""; 0]);
}

#[test]
fn a_deleted_skill_stays_readable_and_comes_back() {
    let home = home_with(&["claude"]);
    back_up(&home);
    let before = home.snapshot();
    fs::remove_dir_all(home.path("team/tea")).unwrap();
    back_up(&home);
    assert_eq!(each(&archived(&home), "deleted"), [false, true]);
    run(&home, "skills show tea").exits(0).says("How to do tea");
    run(&home, "skills restore tea").exits(0);
    assert_eq!(changed_since(&home, &before), [""; 0]);
}

#[test]
fn a_revision_over_a_limit_is_partial_and_restoring_it_deletes_nothing() {
    const MIB: u64 = 1 << 20;
    for (sizes, kept, limit) in
        [(vec![8 * MIB + 1], 1, "8 MiB"), (vec![8 * MIB; 4], 4, "32 MiB"), (vec![0; 512], 512, "512")]
    {
        let home = home_with(&[]);
        for (number, size) in sizes.iter().enumerate() {
            fs::File::create(home.path(format!("team/tea/A{number}"))).unwrap().set_len(*size).unwrap();
        }
        run(&home, "skills backup").exits(0).says(limit);
        let revision = &revisions(&home, "tea")[0];
        assert_eq!([&revision["partial"], &revision["files"]], [&json!(true), &json!(kept)]);
        if kept == 1 {
            home.write("team/tea/SKILL.md", "changed").write("team/tea/later.md", "");
            run(&home, "skills restore tea").exits(0);
            assert!(home.read("team/tea/SKILL.md").contains("How to do tea"));
            assert!(home.exists("team/tea/later.md") && home.exists("team/tea/A0"));
        }
    }
}

#[test]
fn a_plugins_skill_keeps_one_history_across_updates() {
    let home = home_with(&["claude"]);
    for version in ["1.0.0", "2.0.0"] {
        home.write(format!("{}/skills/brew/version.md", install_plugin(&home, version)), version);
        back_up(&home);
    }
    run(&home, "skills diff brew").exits(0).says("-1.0.0").says("+2.0.0");
    assert_eq!(each(&run(&home, "skills list --client claude --json").json()["skills"], "revisions"), [2]);
    untouched(&home, "skills restore brew").exits(2).says("plugin");
}

#[test]
fn a_history_follows_its_skill_through_adoption_copies_and_a_move() {
    let home = Home::new();
    home.install(&["claude", "kiro-cli"]).skill(".claude/skills/chai").mkdir("team");
    configure(&home, "");
    back_up(&home);
    home.write(".claude/skills/chai/more.md", "");
    run(&home, "skills adopt").exits(0);
    run(&home, "fix-skills").exits(0);
    back_up(&home);
    fs::rename(home.path("team"), home.path("moved")).unwrap();
    run(home.config("skills: {repo: ~/moved}\n"), "fix-skills").exits(0);
    back_up(&home);
    let all = archived(&home);
    assert_eq!((each(&all, "path"), each(&all, "revisions")), (vec![json!("~/moved/chai")], vec![json!(2)]));
    assert_eq!(all[0]["clients"], json!(["claude-code", "kiro"]));
}

#[test]
fn skills_of_one_name_are_told_apart_by_id_or_path() {
    let home = home_with(&["claude", "codex"]);
    home.write(".claude/skills/chai/SKILL.md", "one").write(".codex/skills/chai/SKILL.md", "two");
    back_up(&home);
    let id = archived(&home)[0]["id"].as_str().unwrap().to_owned();
    run(&home, "skills show chai").exits(2).says(&id);
    assert_eq!(run(&home, &format!("skills show {id}")).stdout, "one");
    assert_eq!(run(&home, "skills show .codex/skills/chai").stdout, "two");
}

#[test]
fn control_characters_are_shown_only_on_request() {
    let home = home_with(&[]);
    back_up(home.write("team/tea/SKILL.md", "a\u{1b}[2J\tb\r\n"));
    run(&home, "skills show tea").never_says("\u{1b}").says("\tb\r\n");
    run(&home, "skills show tea --raw").says("\u{1b}[2J");
}

#[test]
fn a_store_of_a_newer_format_is_left_alone() {
    let home = home_with(&[]);
    back_up(&home);
    rusqlite::Connection::open(home.path(STORE)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    untouched(&home, "skills backup").exits(2).says("update trueup");
}

fn home_with_many() -> Home {
    let home = home_with(&[]);
    (0..98).fold(&home, |home, number| home.skill(format!("team/s{number}")));
    home
}

#[test]
fn writers_at_once_save_each_revision_once() {
    let home = home_with_many();
    let writers: Vec<_> = (0..4).map(|_| home.start(&["skills", "backup", "--json"])).collect();
    let saved = writers.into_iter().map(|writer| writer.finish().exits(0).json()["saved"].as_array().unwrap().len());
    assert_eq!(saved.sum::<usize>(), 100);
    assert_eq!(each(&archived(&home), "revisions"), [1; 100]);
}

#[test]
fn a_writer_that_is_killed_leaves_whole_revisions() {
    let home = home_with_many();
    back_up(&home);
    for round in 1..4 {
        // More than SQLite's cache, so that part of it is in the file before the commit.
        home.write("team/s0/big", vec![round; 3 << 20]).write("team/tea/round", [round]);
        let size = || fs::metadata(home.path(STORE)).unwrap().len();
        let (before, writer) = (size(), home.start(&["skills", "backup"]));
        wait_until("the store grows", || size() > before);
        writer.signal(Signal::KILL);
        writer.finish();
        run(&home, "skills show s0").exits(0);
        back_up(&home);
        assert_eq!(revisions(&home, "tea").as_array().unwrap().len(), usize::from(round) + 1);
    }
}

#[test]
fn the_history_stays_out_of_a_dotfiles_repository() {
    let home = home_with(&["claude"]);
    crate::teams::git(home.expose("git"), ".", &["init", "--quiet"]);
    back_up(&home);
    let listed = crate::teams::git(&home, ".", &["status", "--porcelain", "--untracked-files"]);
    assert!(home.exists(STORE) && listed.contains("SKILL.md") && !listed.contains("history.db"), "{listed}");
}
