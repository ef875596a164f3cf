//! What holds for every generated document. A failure shows the shortest one that fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};
use trueup::document::value::is_hollow;
use trueup::document::{ANY_KEY, Document, Interest, Locator, Syntax};

use super::sample::{Pen, SECTION, Sample, TARGET};

const SEEDS: u64 = 400;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn require(holds: bool, fault: &str, document: &Document) -> Outcome {
    if holds { Ok(()) } else { Err(format!("{fault}:\n{}", document.to_text()).into()) }
}

fn for_all_samples(property: impl Fn(&mut Sample) -> Outcome) {
    for_samples(SEEDS, property);
}

fn for_samples(count: u64, property: impl Fn(&mut Sample) -> Outcome) {
    let seeds = std::env::var("TRUEUP_SEEDS").map_or(count, |seeds| seeds.parse().unwrap());
    let mut report = String::new();
    for syntax in [Syntax::Json, Syntax::Jsonc, Syntax::Json5, Syntax::Toml, Syntax::Yaml] {
        let failure = |seed| {
            let mut sample = Sample::new(syntax, seed);
            let outcome = catch_unwind(AssertUnwindSafe(|| property(&mut sample)));
            Some((sample.text, seed, outcome.unwrap_or_else(|_| Err("it panicked".into())).err()?))
        };
        let failures: Vec<_> = (0..seeds).filter_map(failure).collect();
        if let Some((text, seed, fault)) = failures.iter().min_by_key(|(text, ..)| text.len()) {
            report +=
                &format!("\n=== {} {syntax:?} samples fail, such as {seed}:\n{text}\n=== {fault}", failures.len());
        }
    }
    assert!(report.is_empty(), "{report}");
}

fn parse(sample: &Sample) -> trueup::model::Result<Document> {
    Document::parse(sample.text.clone(), sample.syntax)
}

fn is_subsequence(old: &str, new: &str) -> bool {
    let mut new = new.chars();
    old.chars().all(|c| new.any(|other| other == c))
}

/// Whether the text reads as `wanted`, in the line ends that the sample has.
fn require_value(sample: &Sample, document: &Document, mut wanted: Value) -> Outcome {
    let text = document.to_text();
    let mut found = Document::parse(text.clone(), sample.syntax)?.value().clone();
    for value in [&mut found, &mut wanted].into_iter().filter(|value| is_hollow(&value[SECTION])) {
        value.as_object_mut().map(|map| map.shift_remove(SECTION));
    }
    require(found == wanted, &format!("the value should be {wanted}"), document)?;
    require(
        !sample.text.contains("\r\n") || !text.replace("\r\n", "").contains('\n'),
        "line ends are mixed",
        document,
    )?;
    require(
        sample.syntax != Syntax::Json || serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).is_ok(),
        "not strict",
        document,
    )
}

#[test]
fn a_document_reads_as_the_value_that_it_spells() {
    for_all_samples(|sample| {
        let document = parse(sample)?;
        require(*document.value() == sample.value && document.to_text() == sample.text, "it is misread", &document)
    });
}

#[test]
fn adding_and_then_removing_gives_the_original_bytes() {
    for_all_samples(|sample| {
        let name = sample.pen.text();
        let (locator, entry) = (sample.locator(&name), sample.pen.entry(&name));
        let mut document = parse(sample)?;
        let scaffold = document.put(&locator, &entry)?;
        require_value(sample, &document, sample.value_with(&name, Some(&entry)))?;
        // In YAML, a block takes the place of empty brackets.
        let kept = if sample.syntax == Syntax::Yaml {
            sample.text.replace(['{', '}', '[', ']', ' '], "")
        } else {
            sample.text.clone()
        };
        let added = document.clone();
        require(is_subsequence(&kept, &added.to_text()), "old bytes are gone", &added)?;

        let mut document = Document::parse(added.to_text(), sample.syntax)?;
        document.delete(&locator).map_err(|error| format!("{error}:\n{}", added.to_text()))?;
        scaffold.map(|scaffold| document.dismantle(&scaffold)).transpose()?;
        require(document.to_text() == sample.text, &format!("it became\n{}\n=== and then", added.to_text()), &document)
    });
}

#[test]
fn an_update_touches_only_the_entry() {
    for_all_samples(|sample| {
        let [first, .., last] = &sample.around_target[..] else { return Ok(()) };
        let entry = sample.pen.entry(TARGET);
        let mut document = parse(sample)?;
        document.put(&sample.locator(TARGET), &entry).map_err(|error| format!("{error}: {entry}"))?;
        require_value(sample, &document, sample.value_with(TARGET, Some(&entry)))?;
        let text = document.to_text();
        let later_lines = last.split_once('\n').map_or("", |(_, lines)| lines.trim());
        let is_kept =
            text.starts_with(first.trim_end()) && is_subsequence(&visible(&sample.around_target.concat()), &text);
        require(is_kept && text.trim_end().ends_with(later_lines), "other text changed", &document)
    });
}

/// Without the space and commas that set an entry off.
fn visible(text: &str) -> String {
    text.replace([' ', '\t', '\r', '\n', ','], "")
}

#[test]
fn a_removal_keeps_the_neighbours_and_their_comments() {
    for_all_samples(|sample| {
        let mut document = parse(sample)?;
        document.delete(&sample.locator(TARGET))?;
        let [_, _, ..] = &sample.around_target[..] else {
            return require(document.to_text() == sample.text, "it changed", &document);
        };
        require_value(sample, &document, sample.value_with(TARGET, None))?;
        require(
            is_subsequence(&visible(&sample.around_target.concat()), &document.to_text()),
            "text is gone",
            &document,
        )
    });
}

#[test]
fn damaged_text_is_refused_or_edited_rightly() {
    for_all_samples(|sample| {
        for _ in 0..sample.pen.rng.usize(1..4) {
            let at = sample.text.floor_char_boundary(sample.pen.rng.usize(..=sample.text.len()));
            let to = sample.text.ceil_char_boundary(at + sample.pen.rng.usize(..3));
            let new = sample.pen.pick(&[
                "", "é", "🦉", "\r", "\n", "\t", " ", "\u{a0}", "\u{2028}", "\\", "\"", ":", "#", "- ", "? ", "!!js ",
                "&a ",
            ]);
            sample.text.replace_range(at..to, new);
        }
        let mut document = match parse(sample) {
            Ok(document) => document,
            Err(error) => return error.line.map(drop).ok_or(format!("no line in: {error}").into()),
        };
        for name in [TARGET, "fox"] {
            let (locator, entry, before) = (sample.locator(name), sample.pen.entry(name), document.to_text());
            match document.put(&locator, &entry) {
                Ok(_) => require(document.entry(&locator) == Some(&entry), "the entry is wrong", &document)?,
                Err(_) => require(document.to_text() == before, "a refusal changed it", &document)?,
            }
            let is_removed = document.line_of(&locator).is_some() && document.delete(&locator).is_ok();
            require(!is_removed || document.entry(&locator).is_none(), "the entry stayed", &document)?;
        }
        Ok(())
    });
}

/// A file in the manner of Claude Code's: much history, and servers both at the top and in some projects.
fn large_sample(seed: u64) -> Sample {
    let mut pen = Pen::new(seed);
    let mut project = |index: usize| {
        let mut project = Value::from(pen.map(2));
        project["history"] = "é \\\" ".repeat(400).into();
        match index % 3 {
            0 => project[SECTION] = json!({"local": pen.entry("local")}),
            1 => project[SECTION] = json!({}),
            _ => {}
        }
        (format!("/w/é{index}"), project)
    };
    let projects: Value = (0..20).map(&mut project).collect();
    let mut members = vec![("projects".to_owned(), projects), (SECTION.into(), json!({"bat": pen.entry("bat")}))];
    members.truncate(pen.rng.usize(1..3));
    members.extend(pen.map(2));
    pen.rng.shuffle(&mut members);
    Sample::of(Syntax::Json, members.into_iter().collect(), false, pen)
}

#[test]
fn a_large_file_read_in_outline_is_edited_like_one_read_whole() {
    let mut outlined = 0;
    for seed in 0..60 {
        let mut sample = large_sample(seed);
        let project = format!("/w/é{}", seed % 24);
        let (top, local) =
            (Locator::member(&[SECTION, "fox"]), Locator::member(&["projects", &project, SECTION, "fox"]));
        let seen = Locator::member(&["projects", "/w/é9", SECTION, "local"]);
        let mut interest = Interest::none();
        for area in [top.area(), local.area(), ["projects", ANY_KEY, SECTION].map(String::from).to_vec()] {
            interest.add(&area);
        }
        let outline = Document::parse_for(sample.text.clone(), Syntax::Json, &interest).unwrap();
        let whole = parse(&sample).unwrap();
        outlined += usize::from(!outline.is_whole());
        assert_eq!(
            (outline.entry(&seen), outline.line_of(&seen)),
            (whole.entry(&seen), whole.line_of(&seen)),
            "{seed}"
        );

        for locator in [top, local] {
            let (mut outline, mut whole, entry) = (outline.clone(), whole.clone(), sample.pen.entry("fox"));
            let scaffold = outline.put(&locator, &entry).unwrap();
            whole.put(&locator, &entry).unwrap();
            assert!(Document::parse(outline.to_text(), Syntax::Json).unwrap().value() == whole.value(), "{seed}");
            let mut outline = Document::parse_for(outline.to_text(), Syntax::Json, &interest).unwrap();
            outline.delete(&locator).unwrap();
            assert!(scaffold.is_none_or(|scaffold| outline.dismantle(&scaffold).unwrap()), "{seed}");
            assert!(outline.to_text() == sample.text, "{seed}");
        }
    }
    assert!(outlined > 40, "only {outlined} files were read in outline");
}

#[test]
fn edits_in_bulk_give_the_bytes_of_single_ones() {
    for_samples(SEEDS / 10, |sample| {
        let mut document = parse(sample)?;
        let names: Vec<String> = (0..20).map(|number| format!("{}{number}", sample.pen.text())).collect();
        let locators: Vec<Locator> = names.iter().map(|name| sample.locator(name)).collect();
        let added: Vec<Value> = names.iter().map(|name| json!({"name": name, "url": sample.pen.text()})).collect();
        let updated: Vec<Value> = names.iter().map(|name| json!({"name": name, "url": "new", "more": [1]})).collect();
        for values in [Some(&added), Some(&updated), None] {
            let changes: Vec<_> =
                locators.iter().enumerate().map(|(at, locator)| (locator, values.map(|values| &values[at]))).collect();
            let make = |document: &mut Document, changes: &[(&Locator, Option<&Value>)]| {
                changes.iter().try_for_each(|(locator, value)| match value {
                    Some(value) => document.put(locator, value).map(drop),
                    None => document.delete(locator),
                })
            };
            make(&mut document, &changes[..1])?;
            let mut in_bulk = document.clone();
            in_bulk.edit_in_bulk(&changes);
            make(&mut in_bulk, &changes)?;
            make(&mut document, &changes)?;
            require(
                in_bulk.to_text() == document.to_text(),
                &format!("wanted\n{}\n=== got", document.to_text()),
                &in_bulk,
            )?;
        }
        Ok(())
    });
}
