//! The views of one report.

use serde_json::json;

use crate::support::Home;

fn drifted_home() -> Home {
    let home = Home::new();
    let unpinned = |package: &str| json!({"command": "npx", "args": [package]});
    let entries =
        json!({"hub": {"type": "http", "url": "https://hub.test/mcp"}, "owl": unpinned("owl"), "fox": unpinned("fox")});
    home.install(&["codex", "gemini", "npx"]).write(".claude.json", format!("{:#}", json!({"mcpServers": entries})));
    home.config("active_profile: hub\nprofiles: {hub: {url: 'https://hub.test/mcp'}}\n");
    home
}

#[test]
fn the_terminal_shows_what_was_checked_and_each_hint_once() {
    insta::assert_snapshot!(drifted_home().run(&["audit"]));
}

#[test]
fn colour_is_for_terminals_and_obeys_no_color() {
    let mut home = drifted_home();
    home.set("CLICOLOR_FORCE", "1").run(&["audit"]).says("\u{1b}[32m✓ configured");
    home.set("NO_COLOR", "1").run(&["audit"]).never_says("\u{1b}");
}

#[test]
fn a_report_takes_the_format_of_its_extension() {
    let home = drifted_home();
    home.run(&["audit", "--report", "r.txt"]).exits(2).says(".sarif");
    let run =
        home.run(&["--json", "--report", "--report", "r.json", "--report", "r.xml", "--report", "r.sarif"]).exits(1);
    assert_eq!(home.read("r.json"), run.stdout);
    assert_eq!(home.read_json("r.sarif")["runs"][0]["results"].as_array().unwrap().len(), 4);
    assert!(home.read("r.xml").contains(r#"<testsuite name="findings" tests="4""#));
    assert_eq!(home.read("r.xml").matches("<failure").count(), 4);
    let markdown = home.read("trueup-report.md");
    let timeless = markdown.lines().filter(|line| !line.contains("tester@")).collect::<Vec<_>>().join("\n");
    insta::assert_snapshot!(timeless);
}

#[test]
fn junit_has_no_failure_when_the_run_passes() {
    let home = drifted_home();
    home.write(Home::CONFIG, home.read(Home::CONFIG) + "silence: [{code: mcp-missing}]\n");
    home.run(&["audit", "--report", "r.xml"]).exits(0);
    assert!(!home.read("r.xml").contains("<failure"));
    home.run(&["audit", "--report", "r.xml", "--fail-on", "warning"]).exits(1);
    assert!(home.read("r.xml").contains("<failure"));
}

#[test]
fn markup_and_escapes_in_a_name_stay_text() {
    let home = drifted_home();
    let name = "<img src=x>`|[a](b)\u{1b}]0;t\u{7}\u{9b}2J\u{202e}\n# h";
    let file = json!({"mcpServers": {name: {"command": "gone"}}, "hooks": {name: [{"command": "gone"}]}});
    home.write(".gemini/settings.json", file.to_string());
    let run =
        home.run(&["audit", "--report", "r.md", "--report", "r.html", "--report", "r.xml", "--report", "r.sarif"]);
    let as_json = home.run(&["audit", "--json"]);
    assert_eq!(as_json.findings("command-not-found")[0]["entry"], name);
    let [markdown, html, junit, sarif] = ["r.md", "r.html", "r.xml", "r.sarif"].map(|file| home.read(file));
    for text in [&run.output(), &as_json.stdout, &markdown, &html, &junit, &sarif] {
        assert!(text.contains("img src=x") && !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{text}");
        assert!(!text.contains("\n# h"), "{text}");
    }
    assert!([&markdown, &html, &junit].iter().all(|text| !text.contains("<img")));
    assert!(markdown.contains(r"\`\|\[a\](b)") && !sarif.contains("[a](b)"));
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let home = drifted_home();
    for name in ["r.md", "r.json", "r.html", "r.sarif", "r.xml"] {
        home.write(name, "{\"schema_version\": 1, \"mine\": true}\n");
        home.run(&["audit", "--report", name]).exits(2).says("would replace this file");
        assert!(home.read(name).contains("mine"));
        home.write(name, "");
        for _ in 0..2 {
            home.run(&["audit", "--report", name]).exits(1).says("Wrote");
        }
    }
}

#[test]
fn a_hint_names_the_config_that_the_run_was_given() {
    let home = drifted_home();
    home.write("my own.yaml", home.read(Home::CONFIG));
    home.run(&["audit", "--config", "my own.yaml"]).exits(1).says("`trueup setup-all --config 'my own.yaml'`");
}
