//! Finds the runs of members in a large JSON file that nobody asked for.

use std::collections::BTreeMap;
use std::ops::Range;

use super::interest::{ANY_KEY, Interest, KEY_ITSELF, Test};
use super::json;
use super::skim::{Fault, Skim};
use crate::host::progress::map_in_parallel;

/// From the value of one member to that of the same or a later one.
pub struct Hole {
    pub span: Range<usize>,
    /// The line ends before its start and its end.
    pub lines: Range<usize>,
}

impl Hole {
    fn extend_to(&mut self, later: &Self) {
        (self.span.end, self.lines.end) = (later.span.end, later.lines.end);
    }
}

/// Checks all of the source. The tests of values wait until then, as there may be thousands, and run on all cores.
pub fn find(source: &str, skim: &mut Skim<'_>, interests: &BTreeMap<String, Interest>) -> Result<Vec<Hole>, Fault> {
    if skim.peek() != b'{' {
        return Err(Fault::Invalid);
    }
    let mut scan = Scan { source, to_test: Vec::new() };
    let members = scan.map(skim, interests, false)?;
    skim.end()?;
    let passed = map_in_parallel(&scan.to_test, |(test, value)| (test.passes)(value));
    let mut holes = Vec::new();
    settle(members, &passed, &mut holes);
    Ok(holes)
}

/// What is kept of a member's value.
enum Keep {
    Nothing,
    All,
    /// All, if it passes the test of this number.
    IfPassed(usize),
    /// What is kept of the map's own members. If that is nothing, only a required map stays.
    Some {
        members: Members,
        is_required: bool,
    },
}

/// Each with the hole that would hide it. Neighbours of which nothing is kept are one item.
type Members = Vec<(Hole, Keep)>;

struct Scan<'a> {
    source: &'a str,
    to_test: Vec<(&'a Test, &'a str)>,
}

impl<'a> Scan<'a> {
    /// Moves past a map. Below [`ANY_KEY`], empty values are of no interest.
    fn map(
        &mut self,
        skim: &mut Skim<'_>,
        interests: &'a BTreeMap<String, Interest>,
        any: bool,
    ) -> Result<Members, Fault> {
        let (of_any_key, mut members) = (interests.get(ANY_KEY), Members::new());
        skim.children(|skim, key| {
            let named = key.and_then(|key| interests.get(json::unquoted(&self.source[key])?.as_ref()));
            let (start, lines) = (skim.at, skim.lines);
            let keep = self.value(skim, named.or(of_any_key), any || named.is_none())?;
            let hole = Hole { span: start..skim.at, lines: lines..skim.lines };
            match (members.last_mut(), keep) {
                (Some((last, Keep::Nothing)), Keep::Nothing) => last.extend_to(&hole),
                (_, keep) => members.push((hole, keep)),
            }
            Ok(())
        })?;
        Ok(members)
    }

    fn value(&mut self, skim: &mut Skim<'_>, interest: Option<&'a Interest>, any: bool) -> Result<Keep, Fault> {
        if let (Some(Interest::Members(inner)), b'{') = (interest, skim.peek()) {
            let (members, is_required) = (self.map(skim, inner, any)?, !any || inner.contains_key(KEY_ITSELF));
            let is_hidden = !is_required && matches!(members[..], [] | [(_, Keep::Nothing)]);
            return Ok(if is_hidden { Keep::Nothing } else { Keep::Some { members, is_required } });
        }
        let start = skim.at;
        skim.value()?;
        let value = &self.source[start..skim.at];
        Ok(match interest.filter(|_| !(any && matches!(value, "{}" | "[]"))) {
            None => Keep::Nothing,
            Some(Interest::Tested(test)) => {
                self.to_test.push((test, value));
                Keep::IfPassed(self.to_test.len() - 1)
            }
            Some(_) => Keep::All,
        })
    }
}

/// Adds the holes of one map, and tells whether anything in it is kept.
fn settle(members: Members, passed: &[bool], holes: &mut Vec<Hole>) -> bool {
    let (mut keeps_any, mut is_in_hole) = (false, false);
    for (hole, keep) in members {
        let holes_before = holes.len();
        let is_kept = match keep {
            Keep::Nothing => false,
            Keep::All => true,
            Keep::IfPassed(test) => passed[test],
            Keep::Some { members, is_required } => settle(members, passed, holes) || is_required,
        };
        if !is_kept {
            holes.truncate(holes_before);
            match holes.last_mut() {
                Some(last) if is_in_hole => last.extend_to(&hole),
                _ => holes.push(hole),
            }
        }
        is_in_hole = !is_kept;
        keeps_any |= is_kept;
    }
    keeps_any
}
