//! Makes many edits with few reparses. Each is spliced into the same text, and those that lie apart are then joined.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

use super::edit::{Edit, expected_after};
use super::value::{self, Step, extended, steps};
use super::{Document, Locator, Pick};

/// Fewer edits are as quickly made one by one.
const MANY: usize = 16;
/// A round takes at least every second or third of a row of neighbours.
const MOST_ROUNDS: usize = 32;

/// A member of a map, with its new value or none.
struct Change<'a> {
    path: Vec<Step>,
    new: Option<&'a Value>,
    is_addition: bool,
}

/// What one edit does to the text. Where repeated text leaves its place open, the span covers every reading.
struct Patch {
    span: Range<usize>,
    text: String,
}

impl Document {
    /// Does what it can of these changes side by side. [`Self::put`] and [`Self::delete`] must follow for the rest.
    pub fn edit_in_bulk(&mut self, entries: &[(&Locator, Option<&Value>)]) {
        for _ in 0..MOST_ROUNDS {
            let Some(edited) = self.one_round(entries) else { return };
            *self = edited;
        }
    }

    fn one_round(&self, entries: &[(&Locator, Option<&Value>)]) -> Option<Self> {
        let mut changes = Vec::new();
        for (locator, new) in entries.iter().filter(|(locator, _)| matches!(locator.pick, Pick::Key(_))) {
            gather(steps(&locator.area()), self.entry(locator), *new, &mut changes);
        }
        if changes.len() < MANY {
            return None;
        }
        let mut patches = self.patches(&changes);
        patches.sort_by_key(|(patch, _)| patch.span.start);
        let (mut text, mut copied, mut made) = (String::new(), 0, Vec::new());
        for (patch, changes) in patches {
            if made.is_empty() || patch.span.start > copied {
                text.extend([&self.text[copied..patch.span.start], &patch.text]);
                copied = patch.span.end;
                made.extend(changes);
            }
        }
        let expected = made.iter().fold(self.value.clone(), |value, change| expected_after(value, change.edit()));
        let edited = self.with_text(text + &self.text[copied..]).ok()?;
        (made.len() >= MANY / 4 && edited.value == expected).then_some(edited)
    }

    /// One for each change that can be spliced, except that all additions to a map share one.
    fn patches<'a>(&self, changes: &'a [Change<'a>]) -> Vec<(Patch, Vec<&'a Change<'a>>)> {
        let (mut patches, mut additions) = (Vec::<(Patch, Vec<_>)>::new(), HashMap::new());
        let mut removals: HashMap<&[Step], usize> = HashMap::new();
        for change in changes {
            let parent = &change.path[..change.path.len() - 1];
            let size = value::get(&self.value, parent).and_then(Value::as_object).map_or(0, |map| map.len());
            let removed = removals.entry(parent).or_default();
            *removed += usize::from(change.new.is_none());
            // A map's first member, and the loss of its last, change how the map itself is written. So they come alone.
            if size == 0 || (size > 1 && *removed == size) {
                continue;
            }
            let Some(patch) = self.patch_for(change) else { continue };
            let shared = change.is_addition.then(|| *additions.entry(parent).or_insert(patches.len()));
            match shared.and_then(|index| patches.get_mut(index)) {
                Some((earlier, changes)) => changes.extend(earlier.append(&patch, &self.text).map(|()| change)),
                None => patches.push((patch, vec![change])),
            }
        }
        patches
    }

    fn patch_for(&self, change: &Change<'_>) -> Option<Patch> {
        let tree = self.tree()?;
        let is_plain = tree.duplicate_on(&change.path).is_none();
        let candidates = is_plain.then(|| self.splicer()(&self.text, Some(tree), change.edit()))??;
        Some(Patch::between(&self.text, candidates.first()?))
    }
}

/// As in a single edit, only what differs in an existing map changes.
fn gather<'a>(path: Vec<Step>, old: Option<&Value>, new: Option<&'a Value>, changes: &mut Vec<Change<'a>>) {
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
            // With no member that stays, the map could be empty on the way.
            for key in keys.filter(|_| new.keys().any(|key| old.contains_key(key))) {
                gather(extended(&path, key.as_str()), old.get(key), new.get(key), changes);
            }
        }
        _ => changes.push(Change { path, new, is_addition: old.is_none() }),
    }
}

impl Change<'_> {
    fn edit(&self) -> Edit<'_> {
        match (self.new, self.path.split_last()) {
            (Some(value), Some((Step::Key(key), parent))) if self.is_addition => {
                Edit::Append { parent, key: Some(key), value }
            }
            (Some(value), _) => Edit::Replace { path: &self.path, value },
            (None, _) => Edit::Remove { path: &self.path },
        }
    }
}

impl Patch {
    fn between(old: &str, new: &str) -> Self {
        const BLOCK: usize = 256;
        let (old_bytes, new_bytes) = (old.as_bytes(), new.as_bytes());
        let same = |(a, b): &(&[u8], &[u8])| a == b;
        let shorter = old.len().min(new.len());
        let head = (old_bytes.chunks(BLOCK).zip(new_bytes.chunks(BLOCK)).take_while(same).count() * BLOCK).min(shorter);
        let head = head + old_bytes[head..].chunks(1).zip(new_bytes[head..].chunks(1)).take_while(same).count();
        let tail =
            (old_bytes.rchunks(BLOCK).zip(new_bytes.rchunks(BLOCK)).take_while(same).count() * BLOCK).min(shorter);
        let (old_rest, new_rest) = (&old_bytes[..old.len() - tail], &new_bytes[..new.len() - tail]);
        let tail = tail + old_rest.rchunks(1).zip(new_rest.rchunks(1)).take_while(same).count();
        let start = old.floor_char_boundary(head.min(shorter - tail));
        let end = old.ceil_char_boundary(old.len() - tail.min(shorter - head));
        Self { span: start..end, text: new[start..new.len() - (old.len() - end)].to_owned() }
    }

    /// Puts the text that `later` inserts into `old` after our own, if both can be read as insertions at one place.
    fn append(&mut self, later: &Self, old: &str) -> Option<()> {
        let at = self.span.end.min(later.span.end);
        let text = [self.inserted_at(at, old)?, later.inserted_at(at, old)?].concat();
        *self = Self { span: at..at, text };
        Some(())
    }

    fn inserted_at(&self, at: usize, old: &str) -> Option<&str> {
        self.text.strip_circumfix(old.get(self.span.start..at)?, old.get(at..self.span.end)?)
    }
}
