//! Spellings and limits that the generated documents do not reach.

use serde_json::{Value, json};
use trueup::document::{Document, Interest, Locator, Syntax};

fn parse(syntax: Syntax, text: &str) -> Document {
    Document::parse(text.to_owned(), syntax).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn refusal(syntax: Syntax, text: String) -> String {
    Document::parse_for(text, syntax, &Interest::none()).err().expect("it should be refused").message
}

fn owl() -> Locator {
    Locator::member(&["servers", "owl"])
}

#[test]
fn deep_nesting_is_refused_with_its_limit() {
    for depth in [129, 200_000] {
        let lists = "[".repeat(depth) + &"]".repeat(depth);
        for (syntax, text) in [
            (Syntax::Json, format!("{{\"a\": {lists}}}")),
            (Syntax::Jsonc, format!("// mine\n{{\"a\": {lists}}}")),
            (Syntax::Json5, "{a:".repeat(depth)),
            (Syntax::Toml, format!("a = {lists}")),
            (Syntax::Toml, format!("{}a = 1", "a.".repeat(depth))),
            (Syntax::Toml, format!("[{}a]", "a.".repeat(depth))),
            (Syntax::Yaml, format!("a: {lists}")),
            (Syntax::Yaml, format!("a:\n{}b", "- ".repeat(depth))),
        ] {
            let text = if syntax == Syntax::Json5 { text + "1" + &"}".repeat(depth) } else { text };
            let message = refusal(syntax, text);
            assert!(message.starts_with("nesting is deeper than the limit of"), "{syntax:?} {depth}: {message}");
        }
    }
}

#[test]
fn nesting_up_to_the_limit_and_brackets_in_strings_are_edited() {
    let (lists, opened) = ("[".repeat(127) + &"]".repeat(127), "[".repeat(5000));
    for syntax in [Syntax::Json, Syntax::Yaml] {
        let mut document = parse(syntax, &format!("{{\"a\": {lists}, \"b\": \"{opened}\"}}"));
        document.put(&owl(), &json!({"command": "owl"})).unwrap();
        assert_eq!(document.value()["servers"]["owl"]["command"], "owl");
    }
}

#[test]
fn aliases_that_multiply_a_file_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let repeated = format!("b: [{}]\n", "*a, ".repeat(5000));
    for text in [
        format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>()),
        format!("a: &a [{}]\n{repeated}", "x, ".repeat(5000)),
        format!("a: &a {}\n{repeated}", "x".repeat(5000)),
    ] {
        assert!(refusal(Syntax::Yaml, text).starts_with("aliases repeat more than the limit"));
    }
}

#[test]
fn yaml_shorthand_is_read_as_clients_read_it() {
    for (text, value) in [
        ("a: &a {x: 1}\nb: &b {<<: *a, y: 2}\nit: {<<: [*b, {x: 0, z: 3}], y: 4}", json!({"x": 1, "y": 4, "z": 3})),
        ("it: {'<<': shift}", json!({"<<": "shift"})),
        (
            "it: [123456789012345678901234567890, .inf, no, 010]",
            json!(["123456789012345678901234567890", "inf", "no", "010"]),
        ),
        ("it: [!!js process.env.A, '!!js a', !own b]", json!([{"!!js": "process.env.A"}, "!!js a", {"!own": "b"}])),
    ] {
        assert_eq!(parse(Syntax::Yaml, text).value()["it"], value, "{text}");
    }
}

#[test]
fn an_edit_that_would_change_something_else_is_refused() {
    for (syntax, text, reason) in [
        (Syntax::Yaml, "servers: &all\n  bat: {}\nspare: *all\n", "without changing something else"),
        (
            Syntax::Yaml,
            "base: &base\n  owl: {command: old}\nservers:\n  <<: *base\n",
            "without changing something else",
        ),
        (Syntax::Json, r#"{"servers": {}, "servers": {}}"#, "`servers` stands a second time"),
        (Syntax::Toml, "servers = 1", "`servers` is not a map"),
    ] {
        let mut document = parse(syntax, text);
        let error = document.put(&owl(), &json!({"command": "owl"})).unwrap_err();
        assert!(error.message.contains(reason) && error.line.is_some(), "{text}: {error}");
        assert_eq!(document.to_text(), text);
    }
}

#[test]
fn unusual_files_take_an_entry_and_give_it_back() {
    for (syntax, text) in [
        (Syntax::Json, r#"{"cut": "\ud83d", "big": 123456789012345678901234567890, "n": 1.10, "far": 1e400}"#),
        (Syntax::Json, " \n"),
        (Syntax::Json, "{\"servers\": null}"),
        (Syntax::Json, "{\n  \"servers\": {\n\n  }\n}\n"),
        (Syntax::Jsonc, "// only a comment"),
        (Syntax::Jsonc, "{\n  \"servers\": {\n    // \"old\": {}\n  }\n}\n"),
        (Syntax::Json5, "{hex: 0xff, half: .5, up: +1, far: Infinity, s: 'a\\\nb',}"),
        (Syntax::Toml, "# only a comment"),
        (Syntax::Toml, "[servers.bat]\na = 1\n# b = 2\n\n[other]\n\n[servers.bat.env]\nA = '1'"),
        (Syntax::Yaml, "# only a comment"),
        (Syntax::Yaml, "---\n"),
        (Syntax::Yaml, "---\n# nothing yet\n...\n"),
        (Syntax::Yaml, "servers:\n"),
        (Syntax::Yaml, "servers: # none yet\n  # old: {}\nz: 1\n"),
        (Syntax::Yaml, "servers: null\n"),
        (Syntax::Yaml, "servers: ~ # none\n"),
        (Syntax::Yaml, "servers:\n  {}\n"),
        (Syntax::Yaml, "  a: 1\n  servers:\n    bat: {}\n"),
        (Syntax::Yaml, "a: |+\n  kept\n\n"),
        (Syntax::Yaml, "a: |\n  unended"),
        (Syntax::Yaml, "a: plain text\n  that goes on\nb: &b {x: 1}\nservers:\n  bat:\n    <<: *b\n"),
        (Syntax::Yaml, "%YAML 1.1\n---\na: 1\n...\n"),
    ] {
        let (mut document, entry) = (parse(syntax, text), json!({"command": "owl"}));
        let scaffold = document.put(&owl(), &entry).unwrap_or_else(|error| panic!("{error} in {text:?}"));
        assert_eq!(parse(syntax, &document.to_text()).entry(&owl()), Some(&entry), "{text:?}");
        document.delete(&owl()).unwrap();
        assert!(scaffold.is_none_or(|scaffold| document.dismantle(&scaffold).unwrap()), "{text:?}");
        assert_eq!(document.to_text(), text);
    }
}

#[test]
fn a_toml_entry_is_updated_in_the_form_that_it_has() {
    let entry: Value = json!({"command": "new", "env": {"A": "1"}});
    for text in [
        "[servers.\"owl\"]\ncommand = \"old\" # pinned\nenv = { A = '1' }\n",
        "servers.owl.command = \"old\"\nservers.owl.env.A = '1'\n",
        "[servers]\nowl = { command = \"old\", env.A = '1' }\n",
        "[servers.owl]\ncommand = \"old\"\n[other]\n[servers.owl.env]\nA = '1'\n",
    ] {
        let mut document = parse(Syntax::Toml, text);
        document.put(&owl(), &entry).unwrap();
        assert_eq!(document.to_text(), text.replace("old", "new"));
        document.delete(&owl()).unwrap();
        assert!(!document.to_text().contains("owl"), "{text}");
    }
}

#[test]
fn a_fault_that_cannot_be_seen_is_named() {
    for (syntax, text, cause) in [
        (Syntax::Json, "```json\n{}\n```\n", "a Markdown code fence at line 1"),
        (Syntax::Toml, "a =\u{a0}1\n", "no-break space at line 1, column 4"),
        (Syntax::Yaml, "a:\u{a0}1\nb: 2\n", "no-break space at line 1, column 3"),
    ] {
        let message = refusal(syntax, text.to_owned());
        assert!(message.contains(cause), "{message}");
    }
    let error = parse(Syntax::Yaml, "a: 1\rservers:\r  bat: {}\r").put(&owl(), &json!({"command": "owl"})).unwrap_err();
    assert!(error.message.contains("carriage return"), "{error}");
}

#[test]
fn removing_all_entries_in_bulk_leaves_an_empty_map() {
    let text: String = (0..20).map(|number| format!("  # About {number}.\n  s{number}:\n    url: a\n")).collect();
    let mut document = Document::parse(format!("servers:\n{text}last: 1\n"), Syntax::Yaml).unwrap();
    let locators: Vec<_> = (0..20).map(|number| Locator::member(&["servers", &format!("s{number}")])).collect();
    document.edit_in_bulk(&locators.iter().map(|locator| (locator, None)).collect::<Vec<_>>());
    assert!(document.value()["servers"].as_object().unwrap().len() < 16);
    locators.iter().for_each(|locator| document.delete(locator).unwrap());
    assert_eq!(*document.value(), json!({"servers": {}, "last": 1}));
}

#[test]
fn an_entry_that_stands_in_many_maps_leaves_them_all_in_bulk() {
    let projects = |servers: Value| Value::from_iter((0..20).map(|number| (format!("p{number}"), servers.clone())));
    let locators: Vec<_> = (0..20).map(|number| Locator::member(&[&format!("p{number}"), "old"])).collect();
    for (before, after) in [(json!({"old": 1}), json!({})), (json!({"old": 1, "fox": 2}), json!({"fox": 2}))] {
        let mut document = Document::parse(format!("{:#}", projects(before)), Syntax::Json).unwrap();
        document.edit_in_bulk(&locators.iter().map(|locator| (locator, None)).collect::<Vec<_>>());
        assert_eq!(*document.value(), projects(after));
    }
}
