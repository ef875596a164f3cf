//! Files that are not plain: linked, private, read-only, broken, too large or locked.

use std::fs::{File, FileTimes};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::json;

use super::*;
use crate::support::{TRUEUP, wait_until};

/// How to put something in the way, and the reason that is then given.
type Obstacle = (fn(&Home), &'static str);

#[test]
fn a_missing_blank_or_comment_only_file_is_empty() {
    for (path, text) in [(CLAUDE, ""), (CLAUDE, " \n"), (CODEX, "# mine"), (GEMINI, "// mine\n"), (HERMES, "# mine\n")]
    {
        let home = home_with(&["claude", "codex", "gemini", "hermes"]);
        home.write(path, text);
        assert_eq!(setup(&home, &[]).exits(0).json()["summary"]["mcp_configured"], 4);
        assert!(home.read(path).contains(text.trim()));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone_and_the_others_are_done() {
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(200), "]".repeat(200));
    for (path, text, reason) in [
        (CLAUDE, format!("{{\n\"token\": \"{CANARY}\", \"mcpServers\": {{").into_bytes(), "column"),
        (CLAUDE, b"[]".into(), "file-unreadable"),
        (CLAUDE, br#"{"mcpServers": "none"}"#.into(), "mcpServers"),
        (CLAUDE, deep.into(), "128"),
        (CODEX, format!("a = 1\ntoken = {CANARY}\n").into(), "column"),
        (CODEX, b"a = '\xff'".into(), "UTF-8"),
        (HERMES, format!("a: [\ntoken: \"{CANARY}\n").into(), "column"),
    ] {
        let home = lived_in_home();
        home.write(path, &text);
        let run = setup(&home, &["--force"]).exits(2).says(reason).never_says(CANARY);
        assert_eq!(fs_err::read(home.path(path)).unwrap(), text);
        assert_eq!(run.json()["summary"]["mcp_configured"], 3, "{run:?}");
    }
}

#[test]
fn a_fifo_folder_device_or_huge_file_in_a_files_place_is_a_finding() {
    let obstacles: [Obstacle; 4] = [
        (|home| mknodat(CWD, home.path(CLAUDE), FileType::Fifo, Mode::RWXU, 0).unwrap(), "not a regular file"),
        (|home| _ = home.mkdir(CLAUDE), "not a regular file"),
        (|home| _ = home.symlink(CLAUDE, "/dev/zero"), "not a regular file"),
        (|home| File::create(home.path(CLAUDE)).unwrap().set_len(257 << 20).unwrap(), "256 MiB"),
    ];
    for (place, reason) in obstacles {
        let home = home_with(&["claude", "codex"]);
        place(&home);
        let inode = || home.path(CLAUDE).symlink_metadata().unwrap().ino();
        let before = inode();
        assert_has_finding(&setup(&home, &[]).exits(2).says(reason), "file-unreadable");
        assert!(inode() == before && home.exists(CODEX));
    }
}

#[test]
fn a_linked_file_is_written_through_its_links() {
    let home = home_with(&["claude"]);
    home.write("dots/real.json", "{}\n").chmod("dots/real.json", 0o640).symlink(CLAUDE, "dots/hop.json");
    std::os::unix::fs::symlink("../dots/real.json", home.path("dots/hop.json")).unwrap();
    let is_intact =
        || home.path(CLAUDE).is_symlink() && home.path("dots/hop.json").is_symlink() && home.mode(CLAUDE) == 0o640;
    setup(&home, &[]).exits(0);
    assert!(home.read("dots/real.json").contains(URL) && is_intact());
    undo(&home, &[]).exits(0);
    assert!(home.read("dots/real.json") == "{}\n" && is_intact());
}

#[test]
fn two_clients_may_be_linked_to_one_file() {
    let home = home_with(&["claude", "opencode"]);
    home.write("all.json", "{}\n").symlink(CLAUDE, "all.json").symlink(".config/opencode/opencode.json", "all.json");
    setup(&home, &[]).exits(0);
    undo(&home, &[]).exits(0);
    assert_eq!(home.read("all.json"), "{}\n");
}

#[test]
fn a_file_that_may_not_be_written_is_refused_with_the_snippet_to_add() {
    let obstacles: [Obstacle; 5] = [
        (|home| _ = home.write(CODEX, "a = 1\n").chmod(CODEX, 0o444), "the file is read-only"),
        (|home| _ = home.write("real", "").chmod("real", 0o444).symlink(CODEX, "real"), "the file is read-only"),
        (|home| _ = home.mkdir(".codex").chmod(".codex", 0o555), "its folder is read-only"),
        (|home| _ = home.symlink(CODEX, "gone"), "leads nowhere"),
        (|home| _ = home.symlink(".codex", "gone"), "leads nowhere"),
    ];
    for (place, reason) in obstacles {
        let home = home_with(&["claude", "codex"]);
        place(&home);
        let before = home.snapshot();
        for flags in [&["--dry-run"][..], &["--force"]] {
            setup(&home, flags).exits(2).says(reason).says("[mcp_servers.hub]");
        }
        let written = home.snapshot().written_since(&before);
        assert!(written.iter().all(|path| path == CLAUDE || path.starts_with(".local")), "{written:?}");
        assert!(home.exists(CLAUDE));
    }
}

#[test]
fn modes_stay_and_what_is_new_is_private_except_in_a_project() {
    let home = lived_in_home();
    home.install(&["cursor"]).chmod(CODEX, 0o664).chmod(CLAUDE, 0o600).mkdir("app");
    home.config(&(hub(&format!("url: '{URL}'")) + "require_clients: [cursor]\n"));
    let with_umask = |args: &str| {
        Run::of(home.command("/bin/sh").args(["-c", &format!("umask 022; exec \"$0\" {args}"), TRUEUP])).exits(0)
    };
    with_umask("setup-all --no-probe");
    assert_eq!([CODEX, CLAUDE, ".cursor/mcp.json", STATE].map(|path| home.mode(path)), [0o664, 0o600, 0o600, 0o700]);
    for path in home.snapshot().paths().filter(|path| path.starts_with(STATE) || path.ends_with(".bak")) {
        assert_eq!(home.mode(path) & 0o077, 0, "{path}");
    }
    for commands in [&["setup-all --no-probe --project app"][..], &["disconnect cursor --project app", "undo"]] {
        commands.iter().for_each(|args| drop(with_umask(args)));
        assert_eq!(home.mode("app/.cursor/mcp.json"), 0o644, "{commands:?}");
    }
}

#[test]
fn a_byte_order_mark_stays_unless_it_stops_the_client_and_the_run_is_forced() {
    let home = home_with(&["claude", "gemini"]);
    home.write(CLAUDE, "\u{feff}{}").write(GEMINI, "\u{feff}{}");
    assert_has_finding(&setup(&home, &[]).exits(1), "file-bom");
    setup(&home, &["--force"]).exits(0);
    assert_eq!([CLAUDE, GEMINI].map(|path| home.read(path).starts_with('\u{feff}')), [true, false]);
}

/// Starts a run while the client holds its lock, lets the client write, and requires both writes to survive.
fn assert_waits_for_the_client(home: &Home, path: &str, release: impl FnOnce()) {
    home.write(path, "{}");
    let running = home.start(&["setup-all", "--no-probe"]);
    wait_until("the plan is made", || home.exists(format!("{STATE}/lock")));
    assert_eq!(home.read(path), "{}");
    home.write(path, r#"{"mcpServers": {"owl": {"command": "owl"}}}"#);
    release();
    running.finish().exits(0);
    let names: Vec<String> = home.read_json(path)["mcpServers"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(names, ["owl", "hub"]);
}

#[test]
fn it_waits_for_a_lock_folder() {
    let home = home_with(&["claude"]);
    home.mkdir(".claude.json.lock");
    assert_waits_for_the_client(&home, CLAUDE, || fs_err::remove_dir(home.path(".claude.json.lock")).unwrap());
    assert!(!home.exists(".claude.json.lock"));
}

#[test]
fn it_waits_for_a_locked_file() {
    let home = home_with(&["copilot"]);
    let lock = File::create(home.mkdir(".copilot").path(".copilot/.mcp-writer.lock")).unwrap();
    lock.lock().unwrap();
    assert_waits_for_the_client(&home, ".copilot/mcp-config.json", || lock.unlock().unwrap());
}

#[test]
fn it_plans_again_when_the_entry_itself_changed_while_it_waited() {
    let home = home_with(&["claude"]);
    let running = home.mkdir(".claude.json.lock").start(&["setup-all", "--no-probe"]);
    wait_until("the plan is made", || home.exists(format!("{STATE}/lock")));
    let theirs = json!({"mcpServers": {"hub": {"command": "owl"}}}).to_string();
    fs_err::remove_dir(home.write(CLAUDE, &theirs).path(".claude.json.lock")).unwrap();
    running.finish().exits(2).says("names another server");
    assert_eq!(home.read(CLAUDE), theirs);
}

/// Makes Claude Code's lock folder, if there is one, look long abandoned.
pub fn abandon_lock(home: &Home) {
    if let Ok(folder) = File::open(home.path(".claude.json.lock")) {
        folder.set_times(FileTimes::new().set_modified(SystemTime::UNIX_EPOCH)).unwrap();
    }
}

#[test]
fn it_takes_over_an_abandoned_lock_folder() {
    let home = home_with(&["claude"]);
    abandon_lock(home.mkdir(".claude.json.lock"));
    setup(&home, &[]).exits(0);
    assert!(!home.exists(".claude.json.lock"));
}

#[test]
fn damaged_or_newer_state_stops_a_write_and_says_what_to_do() {
    for (ledger, advice) in [("{\"version\": 1, \"con", "move it away"), ("{\"version\": 99}", "update trueup")] {
        let home = lived_in_home();
        home.write(format!("{STATE}/ledger.json"), ledger);
        untouched(&home, || setup(&home, &[]).exits(2).says("ledger.json").says(advice));
    }
}

#[test]
fn a_file_that_is_blank_in_the_middle_of_a_clients_write_is_read_again() {
    let home = home_with(&["claude"]);
    let running = home.write(CLAUDE, "").mkdir(".claude.json.lock").start(&["setup-all", "--no-probe"]);
    wait_until("the plan is made", || home.exists(format!("{STATE}/lock")));
    fs_err::remove_dir(home.write(CLAUDE, r#"{"theme": "dark"}"#).path(".claude.json.lock")).unwrap();
    running.finish().exits(0);
    assert!(home.read_json(CLAUDE)["theme"] == "dark" && servers(&home)["hub"]["url"] == URL);
}
