//! Views of one [`Report`]. Each treats every name and message as text.

pub mod catalog;
mod fleet;
mod html;
mod junit;
pub mod launch;
mod markdown;
pub mod markup;
pub mod matrix;
mod sarif;
pub mod table;
pub mod terminal;

use std::path::Path;

use indexmap::IndexMap;

use crate::model::text::{counted, inert};
use crate::model::{Change, Error, Report, Result, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Json,
    Html,
    Sarif,
    Junit,
}

impl Format {
    pub fn of_path(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => Ok(Self::Markdown),
            "json" => Ok(Self::Json),
            "html" | "htm" => Ok(Self::Html),
            "sarif" => Ok(Self::Sarif),
            "xml" => Ok(Self::Junit),
            _ => {
                let error = Error::new("the report's format is not clear from this name");
                Err(error.hint("end it in .md, .json, .html, .sarif or .xml").in_file(path))
            }
        }
    }

    /// What stands near the start of every report in this format.
    pub fn marks(self) -> &'static [&'static str] {
        match self {
            Self::Markdown => &["# trueup report"],
            Self::Json => &["\"schema_version\"", "\"result_ok\""],
            Self::Html => &["<title>trueup report</title>"],
            Self::Sarif => &["sarif-2.1.0", "\"trueup\""],
            Self::Junit => &["<testsuites name=\"trueup\""],
        }
    }

    pub fn render(self, report: &Report) -> String {
        match self {
            Self::Markdown => markdown::render(report),
            Self::Json => json(report),
            Self::Html => html::render(report),
            Self::Sarif => json(&sarif::render(report)),
            Self::Junit => junit::render(report),
        }
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("views hold only text, numbers and maps with text keys");
    // JSON itself escapes only the first 32 control characters, and a terminal obeys others too.
    if text.is_ascii() && memchr::memchr(0x7f, text.as_bytes()).is_none() {
        return text + "\n";
    }
    let (mut escaped, mut copied) = (String::with_capacity(text.len() + 1), 0);
    for (at, found) in text.match_indices(|c: char| c > '~' && inert(c.encode_utf8(&mut [0; 4])).is_ascii()) {
        escaped += &text[copied..at];
        escaped.extend(found.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        copied = at + found.len();
    }
    escaped + &text[copied..] + "\n"
}

/// Changes by their file. Links and copies of skills stand under their folder.
pub fn by_place<'a>(changes: impl IntoIterator<Item = &'a Change>) -> IndexMap<&'a Path, Vec<&'a Change>> {
    let mut by_place: IndexMap<&Path, Vec<&Change>> = IndexMap::new();
    for change in changes {
        let is_in_folder = change.what.starts_with("skill `");
        by_place.entry(change.path.parent().filter(|_| is_in_folder).unwrap_or(&change.path)).or_default().push(change);
    }
    by_place
}

fn count(report: &Report, severity: Severity) -> String {
    counted(report.findings.iter().filter(|finding| finding.severity == severity).count(), &severity.to_string())
}

/// The result in one line.
fn headline(report: &Report) -> String {
    let verdict = if report.result_ok { "Passed" } else { "Failed" };
    let hosts = fleet::tally(report).unwrap_or_default();
    format!("{verdict}: {hosts}{}, {}", count(report, Severity::Error), count(report, Severity::Warning))
}
