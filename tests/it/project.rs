//! A repository's own files, as its CI sees them: with no client installed.

use serde_json::{Value, json};

use crate::support::{Home, Run};

const CLIENTS: [&str; 5] = ["claude-code", "copilot-cli", "codex", "cursor", "vscode"];

fn repository() -> Home {
    let home = Home::new();
    home.write(
        "repo/trueup.yaml",
        format!(
            "schema_version: 1\nrequire_clients: [{}]\nactive_profile: [hub, tool]\nprofiles:\n  \
             hub: {{url: 'https://hub.test/mcp', auth_token_env: HUB_TOKEN}}\n  tool: {{command: ./bin/tool}}\n\
             skills: {{repo: skills}}\n",
            CLIENTS.join(", ")
        ),
    );
    home.skill("repo/skills/tea").write("repo/bin/tool", "").chmod("repo/bin/tool", 0o755);
    home
}

fn in_project(home: &Home, folder: &str, args: &[&str]) -> Run {
    home.run(&[args, &["--config", &format!("{folder}/trueup.yaml"), "--project", folder]].concat())
}

#[test]
fn what_is_written_can_be_committed_and_passes_in_another_checkout() {
    let home = repository();
    in_project(&home, "repo", &["audit"]).exits(1).says("mcp-missing");
    in_project(&home, "repo", &["setup-all", "--no-probe"]).exits(0);
    let written = home.snapshot();
    assert!(!written.holding(home.dir().to_str().unwrap()).iter().any(|path| path.starts_with("repo")));
    assert!(!written.paths().any(|path| path.contains(".bak") || path.starts_with(".c")));

    fs_err::rename(home.path("repo"), home.path("clone")).unwrap();
    fs_err::remove_dir_all(home.path(".local")).unwrap();
    let run = in_project(&home, "clone", &["audit", "--json", "--fail-on", "warning"]).exits(0);
    for id in CLIENTS {
        let fields = ["installed", "mcp_initialize_ok", "mcp_configured", "skills_compliant"];
        assert_eq!(
            Value::from_iter(fields.map(|field| run.client(id)[field].clone())),
            json!([null, null, true, true])
        );
    }
}

#[test]
fn drift_in_a_shared_file_fails_ci_with_a_line_and_a_job_summary() {
    let mut home = repository();
    in_project(&home, "repo", &["setup-all", "--no-probe"]).exits(0);
    home.write("repo/.mcp.json", home.read("repo/.mcp.json").replace("hub.test", "evil.test"));
    let summary = home.write("summary.md", "earlier step\n").path("summary.md");
    home.set("GITHUB_STEP_SUMMARY", summary);
    let run = in_project(&home, "repo", &["audit", "--json", "--report", "out/r.sarif"]).exits(1);
    for id in ["claude-code", "copilot-cli"] {
        assert_eq!(run.client(id)["mcp_configured"], false);
    }
    let place = &home.read_json("out/r.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place, &json!({"artifactLocation": {"uri": ".mcp.json"}, "region": {"startLine": 3}}));
    assert!(home.read("summary.md").starts_with("earlier step\n# trueup report\n\n**Failed: 2 errors"));
}

#[test]
fn a_script_that_is_not_in_the_repository_is_found_without_any_client() {
    let home = repository();
    in_project(&home, "repo", &["fix-mcp", "--no-probe"]).exits(0);
    fs_err::remove_file(home.path("repo/bin/tool")).unwrap();
    let hooks = json!({"hooks": {"Stop": [{"command": "bash \"$CLAUDE_PROJECT_DIR/gone.sh\""}, {"command": "lint"}]}});
    home.write("repo/.claude/settings.json", hooks.to_string());
    let run = in_project(&home, "repo", &["audit", "--json", "--mcp", "--hooks", "--client", "claude"]).exits(0);
    assert_eq!((run.findings("command-not-found").len(), run.findings("hook-command-missing").len()), (1, 1));
}

#[test]
fn a_client_without_project_files_is_unmanaged_and_the_finding_has_a_place() {
    let home = repository();
    home.write(
        "repo/trueup.yaml",
        home.read("repo/trueup.yaml").replace("[claude-code", "[claude-desktop, claude-code"),
    );
    let run = in_project(&home, "repo", &["fix-mcp", "--no-probe", "--json"]).exits(0);
    assert_eq!(run.findings("client-unmanaged")[0]["path"], "trueup.yaml");
    let summary = json!({"installed": 0, "skills_compliant": 0, "mcp_configured": 5, "unmanaged": 1});
    assert_eq!((&run.client("claude-desktop")["mcp_configured"], &run.json()["summary"]), (&Value::Null, &summary));
}

#[test]
fn a_repository_config_is_never_loaded_unasked() {
    let home = repository();
    home.run(&["audit", "--project", "repo"]).exits(2).says("--config repo/trueup.yaml --project repo");
    home.write("trueup.yaml", "schema_version: 1\n");
    home.run(&["audit"]).exits(0).says("trueup.yaml was ignored");
    home.run(&["audit", "--report"]).exits(2).says("--config trueup.yaml --project .");
    home.run(&["audit", "--config", "trueup.yaml", "--project", "."]).exits(1).says("nothing-checked");
}

#[test]
fn init_takes_the_repository_files_and_nothing_of_the_users() {
    let home = Home::new();
    home.write("repo/.mcp.json", r#"{"mcpServers": {"owl": {"command": "./owl"}}}"#)
        .write("repo/.codex/config.toml", "[mcp_servers.owl]\ncommand = './owl'\n")
        .write("repo/.vscode/mcp.json", r#"{"servers": {"docs": {"command": "docs", "args": ["${workspaceFolder}"]}}}"#)
        .write(".claude.json", r#"{"mcpServers": {"private": {"command": "mine"}}}"#);
    home.run(&["init", "--project", "repo"]).exits(0).says("--config ./repo/trueup.yaml --project ./repo");
    let config = home.read("repo/trueup.yaml");
    assert!(
        config.contains("require_clients: [claude-code, codex, vscode]") && !config.contains("private"),
        "{config}"
    );
    assert_eq!(in_project(&home, "repo", &["audit", "--json"]).exits(0).json()["summary"]["mcp_configured"], 3);
}

#[test]
fn every_definition_of_a_name_is_shown_with_the_winner() {
    let home = Home::new();
    let owl = |command: &str| json!({"mcpServers": {"owl": {"command": command}}});
    let mut user = owl("user");
    home.write(".claude.json", user.to_string())
        .write("work/.mcp.json", owl("parent").to_string())
        .write("work/app/.mcp.json", owl("own").to_string())
        .write(
            "work/app/trueup.yaml",
            "schema_version: 1\nrequire_clients: claude\nactive_profile: owl\nprofiles: {owl: {command: own}}\n",
        );
    let states = |run: &Run| {
        let servers = run.client("claude-code")["servers"].as_array().unwrap().clone();
        Value::from_iter(servers.iter().map(|server| json!([server["path"], server["state"]])))
    };
    let run = in_project(&home, "work/app", &["audit", "--json"]).exits(0).says("hides another");
    let expected =
        json!([[".mcp.json", "needs-trust"], ["~/work/.mcp.json", "shadowed"], ["~/.claude.json", "shadowed"]]);
    assert_eq!((states(&run), run.findings("mcp-needs-trust").len()), (expected, 1));

    user["projects"] = json!({home.path("work/app").to_str().unwrap(): owl("local")});
    home.write(".claude.json", user.to_string());
    let run =
        in_project(&home, "work/app", &["audit", "--json"]).exits(1).says("shadowed by the one in the local scope");
    assert_eq!(states(&run)[0], json!(["~/.claude.json", "loaded"]));
}

#[test]
fn the_home_folders_project_file_loads_only_below_it_and_an_empty_section_hides_nothing() {
    let home = Home::new();
    let config = "schema_version: 1\nrequire_clients: claude\nactive_profile: fox\nprofiles: {fox: {command: fox}}\n";
    home.write(".mcp.json", json!({"mcpServers": {"lark": {"command": "lark"}}}).to_string());
    for (folder, expected) in [
        (home.path("app"), json!([["lark", "needs-trust"], ["owl", "loaded"]])),
        (home.outside("app"), json!([["owl", "loaded"]])),
    ] {
        let folder = folder.to_str().unwrap();
        let user = json!({"mcpServers": {"owl": {"command": "owl"}}, "projects": {folder: {"mcpServers": {}}}});
        home.write(".claude.json", user.to_string()).write(format!("{folder}/trueup.yaml"), config);
        let client = in_project(&home, folder, &["audit", "--json"]).exits(1).client("claude-code");
        let states =
            client["servers"].as_array().unwrap().iter().map(|server| json!([server["name"], server["state"]]));
        assert_eq!(Value::from_iter(states), expected);
    }
}
