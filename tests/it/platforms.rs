//! What is particular to Windows, through the library: the platform is a value that it is given.

use serde_json::{Value, json};
use trueup::engine::{Engine, Reconcile, Selection};
use trueup::host::{Host, Platform};
use trueup::model::Report;
use trueup::observe::Areas;

use crate::support::Home;

const CONFIG: &str = "schema_version: 1\nactive_profile: owl\nprofiles: {owl: {command: npx, args: [-y, owl@1.2.3]}}\n";

fn fix_mcp(home: &Home, platform: Platform) -> Report {
    let variables = [("TRUEUP_SYSTEM_CONFIG", home.outside("none.yaml")), ("LOCALAPPDATA", home.path("AppData/Local"))];
    let variables = variables.map(|(name, path)| (name.to_owned(), path.display().to_string()));
    let selection = Selection { config: Some(home.path("trueup.yaml")), ..Selection::default() };
    let engine = Engine::open(Host::new(platform, &home.dir(), variables), &selection).unwrap();
    let options = Reconcile { areas: Areas::MCP, dry_run: false, force: false, prune: false, probe: false };
    engine.reconcile("fix-mcp", options).unwrap().report
}

fn command_line(home: &Home) -> Value {
    let entry = &home.read_json(".claude.json")["mcpServers"]["owl"];
    json!([entry["command"], entry["args"]])
}

#[test]
fn a_script_gets_its_wrapper_once_and_only_on_windows_for_a_client_that_needs_it() {
    let (bare, wrapped) = (json!(["npx", ["-y", "owl@1.2.3"]]), json!(["cmd", ["/c", "npx", "-y", "owl@1.2.3"]]));
    for (platform, expected) in [(Platform::Windows, wrapped), (Platform::Linux, bare)] {
        let home = Home::new();
        home.write("trueup.yaml", CONFIG).write(".claude.json", "{}").write(".codex/config.toml", "");
        fix_mcp(&home, platform);
        assert!(fix_mcp(&home, platform).changes.unwrap().is_empty());
        assert_eq!(command_line(&home), expected);
        assert!(home.read(".codex/config.toml").contains("command = \"npx\""));
    }
}

#[test]
fn a_wrapped_and_a_bare_script_are_the_same_server() {
    for (platform, command, args) in [
        (Platform::Windows, "npx", json!(["-y", "owl@1.2.3"])),
        (Platform::Windows, "cmd", json!(["/c", "npx", "-y", "owl@1.2.3"])),
        (Platform::Linux, "cmd.exe", json!(["/c", "npx", "-y", "owl@1.2.3"])),
    ] {
        let (home, file) = (Home::new(), json!({"mcpServers": {"owl": {"command": command, "args": args}}}));
        home.write("trueup.yaml", CONFIG).write(".claude.json", file.to_string());
        let report = fix_mcp(&home, platform);
        assert!(report.result_ok && report.changes.unwrap().is_empty());
    }
}

#[test]
fn a_wrapper_that_came_along_from_windows_is_taken_off_elsewhere() {
    let file = json!({"mcpServers": {"owl": {"command": "cmd", "args": ["/c", "npx", "-y", "owl@1.2.3"]}}});
    for platform in [Platform::Linux, Platform::Macos] {
        let home = Home::new();
        home.write("trueup.yaml", CONFIG).write(".claude.json", file.to_string());
        assert!(fix_mcp(&home, platform).result_ok);
        assert_eq!(command_line(&home), json!(["npx", ["-y", "owl@1.2.3"]]));
    }
}

#[test]
fn the_store_build_of_claude_desktop_gets_the_entry_and_the_other_file_is_named() {
    let store = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let plain = "AppData/Roaming/Claude/claude_desktop_config.json";
    let theirs = json!({"mcpServers": {"lark": {"command": "lark"}}}).to_string();

    let home = Home::new();
    fix_mcp(home.write("trueup.yaml", CONFIG).write(plain, &theirs), Platform::Windows);
    assert!(home.read(plain).contains("owl@1.2.3") && !home.exists("AppData/Local/Packages"));

    let home = Home::new();
    let report = fix_mcp(home.write("trueup.yaml", CONFIG).write(plain, &theirs).write(store, "{}"), Platform::Windows);
    assert!(home.read(store).contains("owl@1.2.3") && home.read(plain) == theirs);
    assert!(report.findings.iter().any(|finding| finding.code == trueup::model::Code::McpIgnoredFile));
}
