//! `skills lint`. That real clients do as it says is proved in `real::skills`.

use super::*;

/// One line for each finding.
fn digest(run: &Run) -> String {
    let line = |finding: &Value| {
        let text = |field: &str| finding[field].as_str().unwrap().to_owned();
        let clients: Vec<&str> = finding["clients"].as_array().into_iter().flatten().flat_map(Value::as_str).collect();
        let clients = if clients.len() > 50 { "all".to_owned() } else { clients.join(" ") };
        format!("{}:{} {}: {} [{clients}]\n", text("path"), finding["line"], text("severity"), text("message"))
    };
    run.json()["findings"].as_array().unwrap().iter().map(line).collect()
}

fn lint_one(text: impl AsRef<[u8]>) -> Run {
    let home = Home::new();
    run(home.write("tea/SKILL.md", text), "skills lint tea --json")
}

#[test]
fn each_case_names_the_clients_that_would_refuse_it() {
    let home = Home::new();
    write_cases(&home, "shelf");
    insta::assert_snapshot!(digest(&untouched(&home, "skills lint shelf --json").exits(1)));
}

#[test]
fn fix_mends_what_is_mechanical_and_undo_takes_it_back() {
    let home = Home::new();
    write_cases(&home, "shelf");
    let before = home.snapshot();
    untouched(&home, "skills lint shelf --fix --dry-run").exits(0).says("+description: \"Use when: D-zq-colon text\"");
    run(&home, "skills lint shelf --fix").exits(1).never_says("`--fix` does that");
    let mended = changed_since(&home, &before).into_iter().filter(|path| home.exists(path));
    insta::assert_snapshot!(mended.map(|path| format!("{path} {:?}\n", home.read(&path))).collect::<String>());
    untouched(&home, "skills lint shelf --fix").exits(1);
    run(&home, "undo").exits(0);
    assert_eq!(changed_since(&home, &before), [""; 0]);
}

#[test]
fn fix_keeps_the_meaning_and_the_line_ends() {
    for (faulty, mended) in [
        (
            "---\r\ndescription: Say: \"hi\" \\o/\r\n---\r\n",
            "---\r\nname: tea\r\ndescription: \"Say: \\\"hi\\\" \\\\o/\"\r\n---\r\n",
        ),
        ("\u{feff}\n\n\n\n---\nname: tea\ndescription: Tea.\n---\n", "---\nname: tea\ndescription: Tea.\n---\n"),
        ("---\nname: tea\nname: tea\nname: tea\ndescription: Tea.\n---\n", "---\nname: tea\ndescription: Tea.\n---\n"),
        (
            "---\nname: tea\ndescription: >\n  Old.\n\n  Older.\ndescription: Tea.\n---\n",
            "---\nname: tea\ndescription: Tea.\n---\n",
        ),
        ("---\nname:\ndescription: Tea.\n---\n", "---\nname: tea\ndescription: Tea.\n---\n"),
        (
            "---\nname: tea\ndescription: Use when: hot\n  or cold\n---\n",
            "---\nname: tea\ndescription: \"Use when: hot or cold\"\n---\n",
        ),
    ] {
        let home = Home::new();
        run(home.write("tea/SKILL.md", faulty), "skills lint tea/SKILL.md --fix").exits(0);
        assert_eq!(home.read("tea/SKILL.md"), mended);
    }
}

#[test]
fn valid_spellings_pass() {
    let long = format!("name: tea\n# {}\ndescription: {}", "pad ".repeat(2000), "é".repeat(1024));
    for yaml in [
        "name: tea\ndescription: >-\n  Brew tea: green\n  or black.",
        "name: 'tea' # mine\ndescription: \"Brew: hot\"\nmetadata:\n  a: b",
        "{name: tea, description: Tea.}",
        "name: tea\ndescription: |\n  Above\n  ---\n  below",
        &long,
    ] {
        assert_eq!(digest(&lint_one(format!("---\n{yaml}\n---")).exits(0)), "");
    }
}

#[test]
fn a_fault_has_its_line() {
    for (text, line) in [
        (&b"---\n# one\n# two\nname: tea\ndescription: Tea.\n\tbad: tab\n---\n"[..], 6),
        (b"---\nname: tea\ndescription: Th\xe9.\n---\n", 3),
        (&[b"---\nname: tea\ndescription: Tea.\n---\n", &[b'\n'; 5000][..], b"Th\xe9\n"].concat(), 5005),
    ] {
        assert_eq!(each(&lint_one(text).exits(1).json()["findings"], "line"), [line]);
    }
}

#[test]
fn broken_links_clashes_and_loops_are_found() {
    let home = Home::new();
    let body = "[a](a%20b.md#top) [b](https://tea.test) [c](#top) `[d](code.md)`\n\n![e](gone.png)\n";
    home.write("shelf/tea/SKILL.md", format!("---\nname: tea\ndescription: Tea.\n---\n{body}"));
    home.write("shelf/tea/a b.md", "").symlink("shelf/tea/again", "shelf");
    home.symlink("shelf/a", "shelf/b").symlink("shelf/b", "shelf/a").skill("shelf/skills/tea");
    home.skill("elsewhere/mate").symlink("shelf/mate/SKILL.md", "elsewhere/mate/SKILL.md");
    insta::assert_snapshot!(digest(&run(&home, "skills lint shelf --json").exits(1)));
}

#[test]
fn without_a_folder_it_lints_the_repo_or_else_the_project_here() {
    let home = Home::new();
    run(&home, "skills lint").exits(1).says("no skill here");
    run(&home, "skills lint nowhere").exits(2);
    home.write(".claude/skills/bare/SKILL.md", "No frontmatter.");
    run(&home, "skills lint").exits(1).says(".claude/skills/bare/SKILL.md");
    configure(home.skill("team/hot/chai"), "");
    run(&home, "skills lint").exits(0).says("Checked 1 skill");
}

#[test]
fn it_writes_the_audits_report_formats() {
    let home = Home::new();
    home.write("shelf/bare/SKILL.md", "No frontmatter.");
    for format in ["md", "json", "html", "sarif", "xml"] {
        run(&home, &format!("skills lint shelf --report lint.{format}")).exits(1);
        assert!(home.read(format!("lint.{format}")).contains("shelf/bare/SKILL.md"), "{format}");
    }
}

#[test]
fn a_name_clashes_across_plugins_only_when_they_are_linked_flat() {
    let home = Home::new();
    write_plugin(&home, "shop/kit", "1.0.0");
    write_plugin(&home, "shop/box", "1.0.0");
    run(&home, "skills lint shop").exits(0);
    run(home.config("skills: {repo: ~/shop}\n"), "skills lint").exits(1).says("skill-name-clash");
}

#[test]
fn a_skill_file_that_leads_nowhere_is_one_finding() {
    let home = Home::new();
    home.mkdir("shelf/tea").symlink("shelf/tea/SKILL.md", "gone.md");
    assert_eq!(each(&run(&home, "skills lint shelf --json").json()["findings"], "code"), ["skill-unreadable"]);
}

#[test]
fn a_description_one_character_over_the_limit_is_refused() {
    lint_one(format!("---\nname: tea\ndescription: {}\n---\n", "é".repeat(1025))).exits(1).says("1,024 characters");
}
