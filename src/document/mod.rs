//! Text in, text out: reads JSON, TOML and YAML, and changes them without touching any other byte.
//!
//! A [`Document`] has a value and a tree of spans. Each syntax turns an edit into a splice of the text, and the splice
//! is accepted only if the new text parses to the old value plus exactly that edit.

mod brackets;
mod bulk;
mod edit;
mod holes;
mod interest;
mod json;
mod lines;
mod locator;
mod outline;
mod skim;
mod toml;
mod tree;
pub mod value;
mod yaml;
mod yaml_text;
mod yaml_value;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use interest::{ANY_KEY, Interest, KEY_ITSELF, Test};
pub use locator::{Locator, Pick, Scaffold};
pub use outline::LARGE;
pub use value::Step;
pub use yaml_value::JS_TAG;

use crate::model::{Error, Result, limits};
use outline::{FILE_MARK, Outline};
use tree::Node;

const BOM: &str = "\u{feff}";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// JSON with no comments and no trailing commas.
    Json,
    Jsonc,
    Json5,
    Toml,
    Yaml,
}

impl Syntax {
    pub fn of_path(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            Some("json5") => Self::Json5,
            _ => Self::Jsonc,
        }
    }

    /// The syntax that it is parsed as. What strict JSON forbids is reported as a [`Quirk`].
    pub fn lenient(self) -> Self {
        if self == Self::Json { Self::Jsonc } else { self }
    }
}

/// A way of saving a file that some clients cannot read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Quirk {
    Bom,
    Comments,
    TrailingCommas,
}

#[derive(Clone)]
pub struct Document {
    syntax: Syntax,
    bom: bool,
    /// The text after the BOM. In a large JSON file, marks stand for the parts that [`Outline`] holds.
    text: String,
    outline: Option<Arc<Outline>>,
    /// Null for a blank document.
    value: Value,
    tree: OnceLock<Option<Arc<Node>>>,
    quirks: Vec<(Quirk, usize)>,
    /// Each offset past which the line's number is higher, with that number.
    line_numbers: OnceLock<Vec<(usize, usize)>>,
}

/// A fault at a byte offset of the text.
struct SyntaxError {
    offset: usize,
    message: String,
}

impl SyntaxError {
    fn too_deep(offset: usize) -> Self {
        Self { offset, message: format!("nesting is deeper than the limit of {}", limits::NESTING) }
    }

    /// Names what copying from a web page or a chat brings along, which a parser's own words leave a riddle.
    fn explained(self, text: &str) -> Self {
        let offset = text.floor_char_boundary(self.offset);
        let line = lines::start(text, offset);
        // YAML notices a key that lacks its space only on the next line.
        let from = lines::start(text, line.saturating_sub(1));
        match text[from..lines::end(text, offset)].find('\u{a0}') {
            _ if text[line..].starts_with("```") => Self { offset: line, message: "a Markdown code fence".into() },
            Some(at) => Self { offset: from + at, message: format!("{}, near a no-break space", self.message) },
            None => self,
        }
    }
}

impl Document {
    pub fn parse(text: String, syntax: Syntax) -> Result<Self> {
        Self::parse_for(text, syntax, &Interest::Whole)
    }

    /// Like [`Self::parse`], but a large JSON file gets a value only where `interest` leads; the rest is just checked.
    pub fn parse_for(mut text: String, syntax: Syntax, interest: &Interest) -> Result<Self> {
        let bom = text.starts_with(BOM);
        if bom {
            text.drain(..BOM.len());
        }
        let syntax = syntax.lenient();
        let (text, outline) =
            if syntax == Syntax::Jsonc { Outline::of(text, interest, FILE_MARK)? } else { (text, None) };
        let blank = Self { syntax, bom, text: String::new(), outline, ..Self::blank(syntax) };
        blank.with_text(text)
    }

    pub fn blank(syntax: Syntax) -> Self {
        let (text, value, tree, quirks, line_numbers) = Default::default();
        Self { syntax: syntax.lenient(), bom: false, text, outline: None, value, tree, quirks, line_numbers }
    }

    fn with_text(&self, text: String) -> Result<Self> {
        let mut document = Self { bom: self.bom, outline: self.outline.clone(), text, ..Self::blank(self.syntax) };
        let parsed = match self.syntax {
            Syntax::Toml => toml::value(&document.text),
            Syntax::Yaml => yaml_value::parse(&document.text),
            _ => serde_json::from_str(&document.text).or_else(|_| {
                let parsed = json::parse(&document.text, self.syntax)?;
                document.tree = OnceLock::from(parsed.tree.map(Arc::new));
                document.quirks = parsed.quirks;
                Ok(parsed.value)
            }),
        };
        document.value = parsed.map_err(|error| {
            let SyntaxError { offset, message } = error.explained(&document.text);
            document.error_at(offset, &message)
        })?;
        Ok(document)
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Whether the value has all of the file, and not only what was of interest.
    pub fn is_whole(&self) -> bool {
        self.outline.is_none()
    }

    fn tree(&self) -> Option<&Node> {
        let build = || match self.syntax {
            Syntax::Toml => toml::tree(&self.text),
            Syntax::Yaml => yaml::tree(&self.text),
            _ => json::tree(&self.text),
        };
        self.tree.get_or_init(|| build().map(Arc::new)).as_deref()
    }

    /// The file's bytes, in pieces that need not be joined to be written.
    pub fn pieces(&self) -> Vec<&[u8]> {
        let mut pieces = if self.bom { vec![BOM.as_bytes()] } else { Vec::new() };
        match &self.outline {
            Some(outline) => pieces.extend(outline.fill(&self.text).into_iter().map(str::as_bytes)),
            None => pieces.push(self.text.as_bytes()),
        }
        pieces
    }

    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.pieces().concat()).into_owned()
    }

    /// An error that names the first of these quirks that the document has.
    pub fn find_quirk(&self, among: &[Quirk]) -> Option<Error> {
        if self.bom && among.contains(&Quirk::Bom) {
            return Some(self.error_at(0, "a byte order mark"));
        }
        let (quirk, offset) = self.quirks.iter().find(|(quirk, _)| among.contains(quirk))?;
        Some(self.error_at(*offset, if *quirk == Quirk::Comments { "a comment" } else { "a trailing comma" }))
    }

    pub fn without_bom(&self) -> Self {
        Self { bom: false, ..self.clone() }
    }

    /// The line of the value at `path`, or of the nearest value around it.
    pub fn line(&self, path: &[Step]) -> Option<usize> {
        let tree = self.tree()?;
        let child = (1..=path.len()).rev().find_map(|length| tree.child_at(&path[..length]))?;
        Some(self.line_at(child.start))
    }

    /// How the scalar at `path` is spelled in the text.
    pub fn spelling(&self, path: &[Step]) -> Option<&str> {
        self.text.get(self.tree()?.child_at(path)?.node.span.clone())
    }

    fn line_at(&self, offset: usize) -> usize {
        let numbers = self.line_numbers.get_or_init(|| {
            let mut breaks: Vec<_> = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| (at, 1)).collect();
            breaks.extend(self.outline.iter().flat_map(|outline| outline.hidden_lines(&self.text)));
            breaks.sort_unstable();
            let mut number = 1;
            for (_, count) in &mut breaks {
                number += *count;
                *count = number;
            }
            breaks
        });
        numbers[..numbers.partition_point(|(at, _)| *at < offset)].last().map_or(1, |(_, number)| *number)
    }

    fn error_at(&self, offset: usize, message: &str) -> Error {
        let offset = self.text.floor_char_boundary(offset);
        let (line, column) = (self.line_at(offset), lines::column(&self.text, offset) + 1);
        Error::new(format!("{message} at line {line}, column {column}")).at_line(Some(line))
    }
}

/// A file of this syntax that holds one entry and nothing else.
pub fn snippet(syntax: Syntax, locator: &Locator, entry: &Value) -> String {
    let mut document = Document::blank(syntax);
    document.put(locator, entry).map_or_else(|_| format!("{entry:#}\n"), |_| document.text)
}

/// The lines of one entry, without what is around it.
pub fn excerpt(syntax: Syntax, locator: &Locator, entry: &Value) -> String {
    let key = if let Pick::Key(key) = &locator.pick { Some(key.as_str()) } else { None };
    match (syntax, key) {
        (Syntax::Toml, _) => snippet(syntax, locator, entry),
        (Syntax::Yaml, _) => yaml_text::block_member(key, entry, 0, 2) + "\n",
        (_, Some(key)) => format!("{}: {entry:#}\n", Value::from(key)),
        (_, None) => format!("{entry:#}\n"),
    }
}
