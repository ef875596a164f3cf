//! Whatever the file, edits that are made side by side give the text that they give one by one.
#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};
use trueup::document::{Document, Locator, Syntax};

fn one_by_one(document: &mut Document, changes: &[(&Locator, Option<&Value>)]) -> bool {
    changes.iter().all(|(locator, value)| match value {
        Some(value) => document.put(locator, value).is_ok(),
        None => document.delete(locator).is_ok(),
    })
}

fuzz_target!(|text: &str| {
    let locators: Vec<Locator> = (0..17).map(|number| Locator::member(&["servers", &format!("s{number}")])).collect();
    let (added, updated) = (json!({"url": "a"}), json!({"url": "b"}));
    for syntax in [Syntax::Jsonc, Syntax::Toml, Syntax::Yaml] {
        let Ok(mut document) = Document::parse(text.to_owned(), syntax) else { continue };
        for value in [Some(&added), Some(&updated), None] {
            let changes: Vec<_> = locators.iter().map(|locator| (locator, value)).collect();
            if !one_by_one(&mut document, &changes[..1]) {
                break;
            }
            let mut in_bulk = document.clone();
            in_bulk.edit_in_bulk(&changes);
            if !one_by_one(&mut document, &changes) {
                break;
            }
            assert!(one_by_one(&mut in_bulk, &changes));
            assert_eq!(in_bulk.to_text(), document.to_text());
        }
    }
});
