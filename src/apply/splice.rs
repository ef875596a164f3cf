//! The first links of the safety chain: read the live file, splice it, and reparse it. Nothing is written here.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Trouble;
use crate::document::value::{is_hollow, steps};
use crate::document::{Document, Interest, Locator, Scaffold};
use crate::host::files;
use crate::model::{Checksum, Result, limits};
use crate::observe::{Documents, Loaded};
use crate::plan::{EntryChange, FileChange, WholeChange};
use crate::store::Ledger;

pub enum Content {
    Document(Arc<Loaded>),
    Edited(Box<Document>, Interest),
    Bytes(Vec<u8>),
}

impl Content {
    pub fn pieces(&self) -> Vec<&[u8]> {
        match self {
            Self::Document(loaded) => loaded.document.pieces(),
            Self::Edited(document, _) => document.pieces(),
            Self::Bytes(bytes) => vec![bytes],
        }
    }
}

pub struct Prepared {
    /// None for a file that does not exist, or is to be deleted.
    pub old: Option<Content>,
    pub new: Option<Content>,
    pub scaffolds: Vec<Scaffold>,
}

/// None if the file is already as wanted.
pub fn prepare(change: &FileChange, documents: &Documents, ledger: &Ledger) -> Result<Option<Prepared>, Trouble> {
    let target = &change.target;
    let mut scaffolds = ledger.scaffolds.get(&target.path).cloned().unwrap_or_default();
    if let Some(whole) = &change.whole {
        return prepare_whole(change, whole, scaffolds);
    }
    let mut interest = Interest::none();
    change.entries.iter().for_each(|entry| interest.add(&entry.locator.area()));
    let old = load_settled(change, documents, &interest)?;
    let mut document = old.as_ref().map_or_else(|| Document::blank(target.syntax), |old| old.document.clone());
    let mut is_changed = false;
    // Those that were found as planned, and may since have been changed in part.
    let mut begun = HashSet::new();
    for (index, entry) in change.entries.iter().enumerate() {
        let live = document.entry(&entry.locator);
        if live == entry.after.as_ref() {
            continue;
        }
        if live != entry.before.as_ref() && !begun.contains(&entry.locator) {
            return Err(Trouble::Stale);
        }
        if let Some(after) = &entry.after {
            for (key, value) in target.seed.iter().filter(|_| document.value().is_null()).collect::<Vec<_>>() {
                document.set(&steps(&[key]), value)?;
            }
            scaffolds.extend(document.put(&entry.locator, after)?.filter(|scaffold| !scaffolds.contains(scaffold)));
        } else {
            document.delete(&entry.locator)?;
        }
        // The first change has made its section, which is most often that of the others too.
        if !std::mem::replace(&mut is_changed, true) {
            begun = edit_in_bulk(&mut document, &change.entries[index + 1..]);
        }
    }
    if !is_changed && !change.drops_bom {
        return Ok(None);
    }
    let is_made = ledger.made.contains(&target.path);
    // A file that we made and the user has since moved behind a link is theirs, so it is neither emptied nor deleted.
    let is_taken_over = is_made && target.path.is_symlink();
    if !is_taken_over && change.entries.iter().any(|entry| entry.after.is_none()) {
        let is_emptied =
            |scaffold: &Scaffold| change.entries.iter().any(|entry| entry.locator.section.starts_with(&scaffold.keys));
        scaffolds.sort_by_key(|scaffold| std::cmp::Reverse(scaffold.keys.len()));
        scaffolds.retain(|scaffold| !(is_emptied(scaffold) && document.dismantle(scaffold).unwrap_or(false)));
    }
    let document = if change.drops_bom { document.without_bom() } else { document };
    let is_needless = is_made && !is_taken_over && holds_only(&document, &target.seed);
    let interest = old.as_ref().map_or(Interest::Whole, |old| old.interest.clone());
    let new = (!is_needless).then(|| Content::Edited(document.into(), interest));
    Ok(Some(Prepared { old: old.map(Content::Document), new, scaffolds }))
}

/// Takes the entries that are as planned and change only once, and returns their places.
fn edit_in_bulk<'a>(document: &mut Document, entries: &'a [EntryChange]) -> HashSet<&'a Locator> {
    let mut counts: HashMap<&Locator, usize> = HashMap::new();
    entries.iter().for_each(|entry| *counts.entry(&entry.locator).or_default() += 1);
    let is_ready =
        |entry: &&EntryChange| counts[&entry.locator] == 1 && document.entry(&entry.locator) == entry.before.as_ref();
    let ready: Vec<_> = entries.iter().filter(is_ready).map(|entry| (&entry.locator, entry.after.as_ref())).collect();
    document.edit_in_bulk(&ready);
    ready.into_iter().map(|(locator, _)| locator).collect()
}

/// Whether nothing is left of a file that we made but what we started it with.
fn holds_only(document: &Document, seed: &Map<String, Value>) -> bool {
    let is_seed = document.value().as_object() == Some(seed) || is_hollow(document.value());
    // Of a large file, the value has only the parts that were asked for.
    document.is_whole()
        && is_seed
        && !document.pieces().iter().any(|piece| piece.contains(&b'#') || piece.contains(&b'/'))
}

/// A file that has just become empty may be in the middle of a write in place, so it gets a moment to fill.
fn load_settled(change: &FileChange, documents: &Documents, interest: &Interest) -> Result<Option<Arc<Loaded>>> {
    const MOMENT: Duration = Duration::from_millis(50);
    let load = || documents.load(&change.target.path, change.target.syntax, interest);
    let loaded = load()?;
    let emptied_at =
        loaded.as_ref().filter(|loaded| loaded.metadata.len() == 0).and_then(|loaded| loaded.metadata.modified().ok());
    match emptied_at.and_then(|time| MOMENT.checked_sub(time.elapsed().ok()?)) {
        Some(rest) => {
            std::thread::sleep(rest);
            load()
        }
        None => Ok(loaded),
    }
}

fn prepare_whole(
    change: &FileChange,
    whole: &WholeChange,
    scaffolds: Vec<Scaffold>,
) -> Result<Option<Prepared>, Trouble> {
    let old = files::read(&change.target.path, limits::CLIENT_FILE)?.map(|(bytes, _)| bytes);
    if old == whole.after {
        return Ok(None);
    }
    if old.as_ref().map(|bytes| Checksum::of(&[bytes])) != whole.before {
        return Err(Trouble::Stale);
    }
    Ok(Some(Prepared { old: old.map(Content::Bytes), new: whole.after.clone().map(Content::Bytes), scaffolds }))
}
