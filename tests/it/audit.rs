//! The audit's states, exit codes and findings.

use serde_json::{Value, json};

use crate::support::{Home, MockServer, Run};

const OWL: &str = "active_profile: owl\nprofiles: {owl: {command: owl}}\n";

fn servers(entries: Value) -> String {
    json!({"mcpServers": entries}).to_string()
}

fn codes(run: &Run) -> Vec<String> {
    run.json()["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap().into()).collect()
}

fn states(run: &Run, id: &str) -> Value {
    let fields = "installed managed skills_compliant mcp_configured mcp_initialize_ok mcp_tools_list_ok capabilities \
                  hooks_configured legacy_channels";
    fields.split(' ').map(|field| run.client(id)[field].clone()).collect()
}

#[test]
fn with_no_config_it_shows_what_is_installed_and_cannot_stand_in_for_a_check() {
    let home = Home::new();
    home.run(&[]).exits(0).says("No AI client was found").says("trueup init");
    home.install(&["claude"]).write(".codex/config.toml", "broken =");
    let before = home.snapshot();
    home.run(&[]).exits(0).says("Found 2 clients, with 1 warning").never_says("Passed");
    for flag in ["--report", "--full", "--probe-mcp", "--project=."] {
        home.run(&["audit", flag]).exits(2).says("there is no config");
    }
    assert!(home.snapshot().written_since(&before).is_empty());
}

#[test]
fn each_question_has_its_own_answer_and_null_when_not_asked() {
    let (home, server) = (Home::new(), MockServer::http(&["--tools", "find"]));
    home.install(&["codex"]).skill("skills/tea").symlink(".claude/skills/tea", "skills/tea").config(&format!(
        "active_profile: hub\nskills: {{repo: ~/skills}}\nrequire_clients: zed\nprofiles:\n  hub:\n    url: {}\n    \
         legacy_names: old\n    required_capabilities: {{search: find, write: [find, save]}}\n",
        server.url
    ));
    home.write(".claude.json", servers(json!({"hub": {"type": "http", "url": server.url}, "old": {"command": "x"}})))
        .write(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "echo done"}]}]}}"#);

    let run = home.run(&["--mcp", "--json"]).exits(1);
    let unasked = json!({"search": null, "write": null});
    assert_eq!(states(&run, "claude-code"), json!([true, true, null, true, null, null, unasked, null, ["old"]]));
    assert!(server.received().is_empty());

    let run = home.run(&["audit", "--probe-mcp", "--json"]).exits(1);
    let (some, none) = (json!({"search": true, "write": false}), json!({"search": false, "write": false}));
    assert_eq!(states(&run, "claude-code"), json!([true, true, true, true, true, true, some, true, ["old"]]));
    assert_eq!(states(&run, "codex"), json!([true, true, false, false, false, false, none, false, []]));
    assert_eq!(states(&run, "zed"), json!([false, true, null, null, null, null, {}, null, []]));
    assert_eq!(
        run.json()["summary"],
        json!({"installed": 2, "skills_compliant": 1, "mcp_configured": 1, "unmanaged": 0})
    );
    assert!(run.client("claude-code")["context_tokens"].as_u64().unwrap() > 0);
}

#[test]
fn a_run_that_checks_nothing_fails() {
    let unmanaged =
        format!("{OWL}skills: {{repo: ~/skills}}\nclients: {{fox: {{commands: [fox], skills: {{user: ~/.fox}}}}}}\n");
    let silenced = format!("{OWL}silence: [{{code: nothing-checked}}]\n");
    let cases: [(&str, &[&str], &str); 7] = [
        ("", &["claude"], "--mcp"),
        (OWL, &[], "--mcp"),
        (OWL, &[], "--hooks"),
        (OWL, &["claude"], "--skills"),
        (&format!("{OWL}clients: {{claude: {{ignore: true}}}}\n"), &["claude"], "--mcp"),
        (&unmanaged, &["fox"], "--fail-on=error"),
        (&silenced, &[], "--mcp"),
    ];
    for (config, installed, flag) in cases {
        let home = Home::new();
        home.skill("skills/tea").install(installed).config(config);
        home.run(&["audit", flag]).exits(1).says("error[nothing-checked]");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_and_never_shown_as_empty() {
    let home = Home::new();
    home.write(".claude.json", servers(json!({"owl": {"command": "owl"}}))).write(".codex/config.toml", "broken =");
    home.config("active_profile: owl\nprofiles: {owl: {command: owl, clients: claude}}\n");
    home.run(&["audit"]).exits(1).says("error[file-unreadable]").says("! unreadable").never_says("0 servers");
}

#[test]
fn warnings_fail_only_when_asked_and_can_be_silenced_by_code_and_client() {
    let home = Home::new();
    let entry = servers(json!({"owl": {"command": "owl"}}));
    home.write(".claude.json", &entry).write(".gemini/settings.json", &entry);
    let rule = |rest: &str| format!("{OWL}silence: [{{code: command-not-found{rest}}}]\n");
    home.config(OWL).run(&["audit"]).exits(0);
    let run = home.config(&rule(", client: Gemini")).run(&["audit", "--json", "--fail-on", "warning"]).exits(1);
    assert_eq!((&run.json()["result_ok"], codes(&run).len()), (&json!(false), 1));
    assert_eq!(run.findings("command-not-found")[0]["client"], "claude-code");
    home.config(&rule("")).run(&["audit", "--fail-on", "warning"]).exits(0);
}

#[test]
fn it_says_why_a_server_does_not_load() {
    let one = |entry: Value| servers(json!({"owl": entry}));
    let (plain, runs) = (one(json!({"command": "owl"})), |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        one(json!({"command": words[0], "args": words[1..]}))
    });
    let needs = |variable: &str| one(json!({"url": "https://owl.test", "headers": {"X-Key": variable}}));
    let split = json!({"projects": {"C:/w/app": {"mcpServers": {"owl": {"command": "owl"}}}, "c:\\w\\app": {}}});
    let cases: [(&str, String, &[&str]); 32] = [
        (".claude.json", plain.clone(), &[]),
        (".claude/settings.json", plain.clone(), &["mcp-ignored-file"]),
        (".mcp.json", plain.clone(), &["mcp-ignored-file"]),
        (".config/opencode/opencode.json", plain.clone(), &["mcp-wrong-shape"]),
        (".claude.json", one(json!({"httpUrl": "https://owl.test"})), &["mcp-wrong-shape"]),
        (".claude.json", one(json!({"args": []})), &["mcp-invalid"]),
        (".claude.json", split.to_string(), &["project-key-split"]),
        (".claude.json", format!("// mine\n{plain}"), &["file-unreadable"]),
        (".gemini/settings.json", format!("\u{feff}{plain}"), &["file-bom"]),
        (".codex/config.toml", "[mcp_servers.owl]\ncommand = 'owl'\nenabled = false".into(), &["mcp-disabled"]),
        (".codex/config.toml", "[mcp_servers.owl]\ntimeout = 1".into(), &["file-stopped", "mcp-invalid"]),
        (".config/Claude/claude_desktop_config.json", one(json!({"url": "https://owl.test"})), &["mcp-wrong-shape"]),
        (
            ".codex/config.toml",
            "[mcp_servers.owl]\ncommand = 'owl'\nargs = [\"C:\\tools\\new.js\"]".into(),
            &["path-mangled"],
        ),
        (".codex/config.toml", "[mcp_servers.owl]\ncommand = 'owl'\nargs = ['C:\\tools\\new.js']".into(), &[]),
        (
            ".config/zed/settings.json",
            needs("${OWL_KEY}").replace("mcpServers", "context_servers"),
            &["reference-literal"],
        ),
        (".cursor/mcp.json", needs("{env:OWL_KEY}"), &["reference-literal"]),
        (".cursor/mcp.json", needs("${workspaceFolder}"), &[]),
        (
            ".codex/config.toml",
            "[mcp_servers.owl]\ncommand = 'owl'\nenv.A = '${OWL_KEY}'".into(),
            &["reference-literal"],
        ),
        (".codex/config.toml", "[mcp_servers.owl]\ncommand = 'owl'\nargs = ['-c', 'echo ${OWL_KEY}']".into(), &[]),
        (".claude.json", runs("cmd /c owl"), &["command-not-found"]),
        (".claude.json", runs("gone"), &["command-not-found"]),
        (".cursor/mcp.json", plain.clone(), &["command-needs-shell"]),
        (".gemini/settings.json", needs("$GONE"), &["variable-unset"]),
        (".gemini/settings.json", needs("${GONE:-}"), &[]),
        (".cursor/mcp.json", needs("${env:LANG}"), &["variable-needs-shell"]),
        (".gemini/settings.json", needs("hunter2"), &["secret-inline", "secret-exposed"]),
        (".claude.json", runs("npx -y @acme/owl"), &["package-unpinned"]),
        (".claude.json", runs("npx owl@latest"), &["package-unpinned"]),
        (".claude.json", runs("npx owl@1"), &["package-unpinned"]),
        (".claude.json", runs("uvx owl>=1.0"), &["package-unpinned"]),
        (".claude.json", runs("npx -y -p @acme/owl@1.2.3 owl"), &[]),
        (".claude.json", runs("uvx -p 3.12 owl==1.0"), &[]),
    ];
    for (file, text, expected) in cases {
        let home = Home::new();
        home.install(&["claude", "owl", "npx", "uvx"]).write(file, &text).chmod(file, 0o644);
        let run = home.run(&["audit", "--json"]).exits(0);
        assert_eq!(codes(&run), expected, "{file}: {text}");
        for finding in run.json()["findings"].as_array().unwrap() {
            assert!(finding["path"] == format!("~/{file}") && finding["hint"] != "", "{finding}");
        }
    }
}

#[test]
fn the_command_in_the_hint_brings_a_misplaced_server_home() {
    let text = r#"{"mcpServers": {"owl": {"command": "owl"}}, "hooks": {"Stop": [{"command": "echo"}]}}"#;
    for (file, code, id) in [
        (".claude/settings.json", "mcp-ignored-file", "claude-code"),
        (".config/opencode/opencode.json", "mcp-wrong-shape", "opencode"),
    ] {
        let home = Home::new();
        let hint = home.write(file, text).run(&["--json"]).findings(code)[0]["hint"].as_str().unwrap().to_owned();
        home.run(&hint.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>()).exits(0);
        assert_eq!(home.run(&["fix-mcp", "--no-probe", "--json"]).exits(0).client(id)["mcp_configured"], true);
    }
}

#[test]
fn tools_that_a_client_would_drop_or_that_fill_its_context_are_named() {
    let odd = json!({"name": "odd", "inputSchema": {"type": "object", "anyOf": [{}]}}).to_string();
    let wordy =
        json!({"name": "wordy", "description": "w".repeat(110_000), "inputSchema": {"type": "object"}}).to_string();
    let long = "t".repeat(60);
    let (home, server) =
        (Home::new(), MockServer::http(&["--tools", &long, "--tool-json", &odd, "--tool-json", &wordy]));
    home.install(&["claude"]).config(&format!("active_profile: hub\nprofiles: {{hub: {{url: '{}'}}}}\n", server.url));
    let run = home.run(&["setup-all", "--json"]).exits(0).says(&format!("allows: {long}")).says("refuses: odd");
    assert_eq!(codes(&run), ["tool-dropped", "tool-dropped", "context-large"]);
}

#[test]
fn legacy_heuristics_only_warn() {
    let home = Home::new();
    let entries = json!({
        "owl": {"command": "owl"}, "My-OWL": {"command": "owl"}, "a": {"command": "owl", "args": ["/x/bridge.py"]},
        "b": {"command": "owl", "env": {"OWL_URL": "x"}}, "c": {"type": "sse", "url": "https://owl.old/sse"},
        "d": {"type": "sse", "url": "https://owlxold/sse"},
    });
    home.install(&["owl"]).write(".claude.json", servers(entries)).config(
        "active_profile: owl\nprofiles:\n  owl:\n    command: owl\n    legacy_detection: {server_name_keywords: [owl], \
         command_patterns: [bridge.py], env_keys: [OWL_URL], url_pattern: 'owl\\.old'}\n",
    );
    let run = home.run(&["--hermes", "--json"]).exits(0);
    let names: Value = run.findings("legacy-suspect").iter().map(|finding| finding["entry"].clone()).collect();
    assert_eq!((names, &run.client("claude-code")["legacy_channels"]), (json!(["My-OWL", "a", "b", "c"]), &json!([])));
}

#[test]
fn hooks_are_read_in_each_layout_and_a_missing_command_is_a_warning() {
    let nested = "{\"hooks\": {\"Stop\": [{\"hooks\": [\n{\"type\": \"command\", \"command\": \"gone --now\"}]}]}}";
    let cases = [
        ("claude-code", "claude", ".claude/settings.json", nested, "Stop"),
        ("gemini-cli", "gemini", ".gemini/settings.json", nested, "Stop"),
        ("codex", "codex", ".codex/config.toml", "[[hooks.Stop]]\nhooks = [{command = 'A=1 ~/gone'}]", "Stop"),
        (
            "cursor",
            "cursor",
            ".cursor/hooks.json",
            "{\"hooks\": {\"stop\":\n[{\"command\": \"sh ~/gone.sh\"}]}}",
            "stop",
        ),
        ("copilot-cli", "copilot", ".copilot/hooks/a.json", "{\"hooks\": {\"end\":\n[{\"bash\": \"gone\"}]}}", "end"),
        ("hermes", "hermes", ".hermes/config.yaml", "hooks:\n  on_end: [{command: /gone}]", "on_end"),
        ("vibe", "vibe", ".vibe/hooks.toml", "[[hooks]]\ncommand = 'gone'\ntype = 'post_agent'", "post_agent"),
        ("antigravity", "agy", ".gemini/config/hooks.json", "{\"a\": {\"Stop\":\n[{\"command\": \"gone\"}]}}", "Stop"),
    ];
    for (id, command, file, text, event) in cases {
        let home = Home::new();
        let run = home.install(&[command, "sh"]).write(file, text).run(&["--hooks", "--json", "--client", id]).exits(0);
        assert_eq!(
            (&run.client(id)["hooks_configured"], &run.client(id)["hook_events"]),
            (&json!(true), &json!([event]))
        );
        assert_eq!(run.findings("hook-command-missing")[0]["line"], 2, "{id}");
    }
    let home = Home::new();
    home.install(&["cline", "cursor"]).write(".cline/hooks/TaskStart", "").write(".cursor/hooks.json", "{\"hooks\":");
    let run = home.run(&["--hooks", "--json"]).exits(0);
    assert_eq!(codes(&run), ["file-unreadable", "hook-command-missing"]);
    assert_eq!(
        (&run.client("cline")["hook_events"], &run.client("cursor")["hooks_configured"]),
        (&json!(["TaskStart"]), &Value::Null)
    );
}

#[test]
fn only_a_command_or_a_file_of_the_clients_own_shows_that_it_is_installed() {
    let home = Home::new();
    let installed = || {
        let listed = home.run(&["clients", "--json"]).exits(0).json();
        Value::from_iter(listed["clients"].as_array().unwrap().iter().map(|client| client["id"].clone()))
    };
    home.skill("tea")
        .symlink(".claude/skills/tea", "tea")
        .symlink(".codeium/windsurf/skills/tea", "tea")
        .mkdir(".cursor");
    assert_eq!(installed(), json!([]));
    home.write(".codex/config.toml", "").install(&["gemini"]);
    assert_eq!(installed(), json!(["codex", "gemini-cli"]));
    home.config(OWL).run(&["fix-mcp", "--no-probe"]).exits(0);
    fs_err::remove_file(home.bin().join("gemini")).unwrap();
    assert_eq!(installed(), json!(["codex"]));
}

#[test]
fn clients_shows_the_installed_version_beside_the_tested_one() {
    let home = Home::new();
    let (package, native) = ("lib/node_modules/@openai/codex", ".local/share/claude/versions/2.0.1");
    home.write(format!("{package}/package.json"), r#"{"version": "0.9.9"}"#);
    for (command, file) in [("codex", format!("{package}/bin/codex.js")), ("claude", native.to_owned())] {
        home.write(&file, "").chmod(&file, 0o755).symlink(home.bin().join(command), &file);
    }
    home.run(&["clients"]).exits(0).says("0.9.9").says("2.0.1").says("Tested with");
    let all = home.run(&["clients", "--all", "--json"]).exits(0).json()["clients"].as_array().unwrap().clone();
    assert!(all.len() >= 85 && all.iter().filter(|client| client["mcp"] == true).count() >= 45);
}

#[test]
fn a_large_file_gives_the_findings_that_a_small_one_gives_on_other_projects() {
    let projects = [
        ("plain", json!({"command": "tea"})),
        ("owl", json!({"command": "another"})),
        ("old", json!({"command": "tea"})),
        ("hoot", json!({"command": "tea", "args": ["owl_bridge.py"]})),
        ("leaky", json!({"command": "tea", "env": {"API_KEY": "hunter2"}})),
        ("broken", json!({"url": "https://owl.test/mcp"})),
        ("alias", json!({"command": "lark"})),
    ];
    let project = |(name, entry): &(&str, Value)| {
        (format!("/work/{name}"), json!({"history": ["FILLER"], "mcpServers": {*name: entry}, "lastCost": 1}))
    };
    let projects: Value = projects.iter().map(project).collect();
    let text = format!("{:#}", json!({"projects": projects, "mcpServers": {"owl": {"command": "owl"}}}));
    let findings_with = |layer: &str, filler: &str| {
        let home = Home::new();
        home.install(&["claude", "owl"]).write(".claude.json", text.replace("FILLER", filler)).config(&format!(
            "active_profile: owl\nlayers: [{layer}]\nprofiles:\n  lark: {{command: lark}}\n  owl:\n    command: owl\n    \
             legacy_names: old\n    legacy_detection: {{command_patterns: [owl_bridge.py]}}\n"
        ));
        let findings = home.run(&["audit", "--json"]).exits(1).json()["findings"].clone();
        assert!(home.run(&["inventory"]).output().contains("plain"));
        findings
    };
    for (layer, plain_is_found) in
        [("{name: all, disabled: [mcp/lark]}", false), ("{name: all, forbid_unlisted_servers: true}", true)]
    {
        let small = findings_with(layer, "");
        let is_found = |name: &str| small.as_array().unwrap().iter().any(|finding| finding["entry"] == name);
        assert!(["owl", "old", "hoot", "leaky", "broken", "alias"].into_iter().all(is_found), "{small:#}");
        assert_eq!(is_found("plain"), plain_is_found);
        assert_eq!(findings_with(layer, &"a \\\"quoted\\\" line\\n".repeat(40_000)), small);
    }
}

#[test]
fn a_desktop_app_that_would_find_another_program_of_that_name_is_warned_of() {
    let home = Home::new();
    let [npx, node] = ["npx", "node"].map(|name| home.path(".nvm/versions/node/v26/bin").join(name));
    home.install(&["sh"]).write(&npx, "").chmod(&npx, 0o755).write(&node, "").chmod(&node, 0o755);
    for command in ["sh", npx.to_str().unwrap()] {
        home.write(".cursor/mcp.json", servers(json!({"owl": {"command": command}})));
        assert_eq!(home.run(&["audit", "--json"]).exits(0).findings("command-needs-shell").len(), 1, "{command}");
    }
}

#[test]
fn every_other_spelling_of_a_project_is_named_in_one_finding() {
    let own = json!({"mcpServers": {"owl": {"command": "owl"}}});
    let projects = json!({"D:/src/shop": own, "d:/src/shop": {}, "D:\\src\\shop": {}, "D:/src/shops": {}});
    let home = Home::new();
    let run = home.write(".claude.json", json!({"projects": projects}).to_string()).run(&["audit", "--json"]).exits(0);
    let found = run.findings("project-key-split");
    let message = found[0]["message"].as_str().unwrap();
    assert!(found.len() == 1 && message.contains("d:/src/shop") && message.contains("D:\\src\\shop"), "{message}");
    assert!(!message.contains("shops"), "{message}");
}

#[test]
fn a_desktop_app_is_told_which_folder_to_put_on_its_path() {
    let home = Home::new();
    let warnings = |entry: Value| {
        home.install(&["owl"]).write(".cursor/mcp.json", servers(json!({"owl": entry})));
        home.run(&["audit", "--json"]).exits(0).findings("command-needs-shell")
    };
    let hint = warnings(json!({"command": "owl"}))[0]["hint"].to_string();
    assert!(hint.contains("env.PATH") && hint.contains(home.bin().to_str().unwrap()), "{hint}");
    assert!(warnings(json!({"command": "owl", "env": {"PATH": home.bin()}})).is_empty());
}
