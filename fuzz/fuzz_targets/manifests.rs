//! Any SKILL.md can be read, and mending it never breaks its frontmatter or touches its body.
#![no_main]

use libfuzzer_sys::fuzz_target;
use trueup::model::SkillFault;
use trueup::skills::Manifest;
use trueup::skills::mend::mended;

fuzz_target!(|text: &str| {
    let (before, new_text) = (Manifest::parse(text, "tea"), mended(text, "tea"));
    // The quick reader of frontmatter must agree with the YAML parser.
    if let (Some(description), true) = (Manifest::values(text)["description"].as_str(), before.faults.is_empty()) {
        assert_eq!(before.description.trim(), description.trim());
    }
    let after = Manifest::parse(&new_text, "tea");
    assert!(before.has(SkillFault::BadYaml) || !after.has(SkillFault::BadYaml));
    assert!(before.frontmatter.is_none_or(|frontmatter| new_text.ends_with(&text[frontmatter.end..])));
});
