//! Makes a large JSON file small. One pass checks all of it, and each run of members that nobody asked for is replaced
//! by a mark. Reading, editing and reparsing then work on the small text, and the marks are filled in again on the way out.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::SyntaxError;
use super::holes::{self, Hole};
use super::interest::Interest;
use super::skim::{Fault, Skim};
use crate::model::{Error, Result};

/// Below this size, parsing the whole file is as fast.
pub const LARGE: usize = 32 * 1024;
/// Noncharacters, which no ordinary text holds: for the outline of a file, and for an outline of that for one edit.
pub const FILE_MARK: &str = "\u{fdd0}";
pub const EDIT_MARK: &str = "\u{fdd1}";

pub struct Outline {
    source: String,
    /// Each is shown as its number between two marks.
    holes: Vec<Hole>,
    mark: &'static str,
}

impl Outline {
    /// The text to work on, and what its marks stand for. Small or not strictly valid text comes back whole.
    pub fn of(source: String, interest: &Interest, mark: &'static str) -> Result<(String, Option<Arc<Self>>)> {
        let (Interest::Members(members), true) = (interest, source.len() >= LARGE) else { return Ok((source, None)) };
        let mut skim = Skim::new(&source);
        let holes = match holes::find(&source, &mut skim, members) {
            Ok(holes) => holes,
            Err(Fault::Invalid) => return Ok((source, None)),
            Err(Fault::TooDeep) => {
                return Err(Error::new(SyntaxError::too_deep(skim.at).message).at_line(Some(skim.lines + 1)));
            }
        };
        let (mut text, mut kept_from) = (String::new(), 0);
        for (index, hole) in holes.iter().enumerate() {
            write!(text, "{}\"{mark}{index}{mark}\"", &source[kept_from..hole.span.start]).ok();
            kept_from = hole.span.end;
        }
        text += &source[kept_from..];
        if memmem::find_iter(text.as_bytes(), mark).count() != holes.len() * 2 {
            return Ok((source, None));
        }
        Ok((text, Some(Arc::new(Self { source, holes, mark }))))
    }

    /// Each hole that `text` shows, with the span of the string that stands for it.
    fn holes_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a Hole)> {
        let (mut marks, length) = (memmem::find_iter(text.as_bytes(), self.mark), self.mark.len());
        std::iter::from_fn(move || marks.next().zip(marks.next())).filter_map(move |(first, second)| {
            let hole = self.holes.get(text[first + length..second].parse::<usize>().ok()?)?;
            Some((first - 1..second + length + 1, hole))
        })
    }

    /// The pieces of the whole text that `text` stands for. What is still as in the source comes in one piece.
    pub fn fill<'a>(&'a self, text: &'a str) -> Vec<&'a str> {
        let (mut pieces, mut unchanged, mut done) = (Vec::new(), 0..0, 0);
        for (shown, hole) in self.holes_in(text) {
            let between = &text[done..shown.start];
            if self.source.get(unchanged.end..hole.span.start) != Some(between) {
                pieces.extend([&self.source[unchanged.clone()], between]);
                unchanged.start = hole.span.start;
            }
            (unchanged.end, done) = (hole.span.end, shown.end);
        }
        pieces.extend([&self.source[unchanged], &text[done..]]);
        pieces
    }

    /// Where `text` hides line ends, and how many.
    pub fn hidden_lines<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, usize)> {
        self.holes_in(text).map(|(shown, hole)| (shown.end - 1, hole.lines.len()))
    }
}

/// New JSON text with the marks' characters escaped, so that they are never taken for marks.
pub fn without_marks(json: &str) -> String {
    json.replace(FILE_MARK, "\\ufdd0").replace(EDIT_MARK, "\\ufdd1")
}
