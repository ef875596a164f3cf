//! The three edits that every syntax splices, and the check that stands behind each of them.

use serde_json::Value;

use super::outline::{EDIT_MARK, LARGE, Outline};
use super::tree::Node;
use super::value::{self, Step, extended, is_hollow, wrapped};
use super::{Document, Interest, Syntax, json, toml, yaml};
use crate::model::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Edit<'a> {
    /// The first content of a blank document.
    Start(&'a Value),
    /// A last member or item for the map or list at `parent`.
    Append {
        parent: &'a [Step],
        key: Option<&'a str>,
        value: &'a Value,
    },
    Replace {
        path: &'a [Step],
        value: &'a Value,
    },
    Remove {
        path: &'a [Step],
    },
}

impl<'a> Edit<'a> {
    fn path(self) -> &'a [Step] {
        match self {
            Self::Start(_) => &[],
            Self::Append { parent: path, .. } | Self::Replace { path, .. } | Self::Remove { path } => path,
        }
    }

    /// All that splicing and checking it has to see.
    fn interest(self) -> Interest {
        let added = if let Self::Append { key, .. } = self { key.map(Step::from) } else { None };
        let key = |step: &Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
        let mut interest = Interest::none();
        interest.add(&self.path().iter().chain(&added).map_while(key).collect::<Vec<_>>());
        interest
    }
}

/// The texts that an edit could give, best first.
pub(super) type Splicer = fn(&str, Option<&Node>, Edit<'_>) -> Option<Vec<String>>;

impl Document {
    /// Gives `path` this value, making the maps and lists that lead to it. Of an existing map, only what differs changes.
    pub fn set(&mut self, path: &[Step], new: &Value) -> Result<()> {
        let depth = self.existing_depth(path);
        let (existing, missing) = path.split_at(depth);
        let old = value::get(&self.value, existing).unwrap_or(&Value::Null);
        let Some((step, inner)) = missing.split_first() else {
            return self.update(path, &old.clone(), new);
        };
        match (old, step) {
            (Value::Null, _) if depth == 0 => self.apply(Edit::Start(&wrapped(missing, new.clone()))),
            (Value::Null, _) => self.apply(Edit::Replace { path: existing, value: &wrapped(missing, new.clone()) }),
            (Value::Object(_), Step::Key(key)) => {
                self.apply(Edit::Append { parent: existing, key: Some(key), value: &wrapped(inner, new.clone()) })
            }
            (Value::Array(_), Step::Index(_)) => {
                self.apply(Edit::Append { parent: existing, key: None, value: &wrapped(inner, new.clone()) })
            }
            (_, step) => Err(self.wrong_type(existing, matches!(step, Step::Index(_)))),
        }
    }

    /// Removes the value at `path`, if there is one. The empty path leaves a blank document.
    pub fn remove(&mut self, path: &[Step]) -> Result<()> {
        match value::get(&self.value, path) {
            Some(Value::Null) if path.is_empty() => Ok(()),
            Some(_) => self.apply(Edit::Remove { path }),
            None => Ok(()),
        }
    }

    /// How many steps of `path` exist.
    pub(super) fn existing_depth(&self, path: &[Step]) -> usize {
        (0..=path.len()).rev().find(|depth| value::get(&self.value, &path[..*depth]).is_some()).unwrap_or(0)
    }

    pub(super) fn wrong_type(&self, path: &[Step], wants_list: bool) -> Error {
        let place = if path.is_empty() { "the top of the file".to_owned() } else { format!("`{}`", dotted(path)) };
        let message = format!("{place} is not a {}", if wants_list { "list" } else { "map" });
        let start = self.tree().and_then(|tree| tree.node_at(path)).map_or(0, |node| node.span.start);
        self.error_at(start, &message)
    }

    fn update(&mut self, path: &[Step], old: &Value, wanted: &Value) -> Result<()> {
        if old == wanted {
            return Ok(());
        }
        if let (Value::Object(old), Value::Object(new)) = (old, wanted) {
            // Adding comes first, so that the map is never empty on the way and keeps its style.
            let mut edited = self.clone();
            let mut gone = old.keys().filter(|key| !new.contains_key(*key));
            let by_member = new
                .iter()
                .try_for_each(|(key, value)| edited.set(&extended(path, key.as_str()), value))
                .and_then(|()| gone.try_for_each(|key| edited.remove(&extended(path, key.as_str()))));
            // In TOML, a table that is only implied goes with its last member.
            if by_member.is_ok() && value::get(&edited.value, path) == Some(wanted) {
                *self = edited;
                return Ok(());
            }
        }
        self.apply(if old.is_null() && path.is_empty() {
            Edit::Start(wanted)
        } else {
            Edit::Replace { path, value: wanted }
        })
    }

    fn apply(&mut self, edit: Edit<'_>) -> Result<()> {
        let Some(text) = self.spliced_in_outline(edit) else { return self.splice(edit) };
        let value = expected_after(self.value.take(), edit);
        *self = Self { bom: self.bom, outline: self.outline.take(), text, value, ..Self::blank(self.syntax) };
        Ok(())
    }

    /// Edits large JSON in an outline of just the edit's place, so that the check need not parse the rest again.
    fn spliced_in_outline(&self, edit: Edit<'_>) -> Option<String> {
        if self.syntax != Syntax::Jsonc || self.text.len() < LARGE {
            return None;
        }
        let (text, outline) = Outline::of(self.text.clone(), &edit.interest(), EDIT_MARK).ok()?;
        let mut narrow = Self { outline: Some(outline?), ..Self::blank(self.syntax) }.with_text(text).ok()?;
        narrow.splice(edit).ok()?;
        Some(narrow.outline.as_ref()?.fill(&narrow.text).concat())
    }

    pub(super) fn splicer(&self) -> Splicer {
        match self.syntax {
            Syntax::Toml => toml::splice,
            Syntax::Yaml => yaml::splice,
            _ => json::splice,
        }
    }

    fn splice(&mut self, edit: Edit<'_>) -> Result<()> {
        let path = edit.path();
        if let Some(twice) = self.tree().and_then(|tree| tree.duplicate_on(path)) {
            let message = format!("the key `{}` stands a second time", twice.key.as_deref().unwrap_or_default());
            return Err(self.error_at(twice.start, &message).hint("join the two into one"));
        }
        let expected = settled(expected_after(self.value.clone(), edit), path);
        let candidates = self.splicer()(&self.text, self.tree(), edit).unwrap_or_default();
        let mut reparsed = candidates.into_iter().filter_map(|text| self.with_text(text).ok());
        let edited = reparsed.find(|edited| settled(edited.value.clone(), path) == expected);
        *self = edited.ok_or_else(|| {
            if self.text.contains('\r') && !self.text.contains('\n') {
                return Error::new("the file's lines end in a bare carriage return").hint("save it with LF or CRLF");
            }
            let place = if path.is_empty() { "the file".to_owned() } else { format!("`{}`", dotted(path)) };
            Error::new(format!("{place} is written in a way that cannot be edited without changing something else"))
                .hint("spell it out without anchors, merges or other shorthand, or make the change by hand")
                .at_line(self.line(path))
        })?;
        Ok(())
    }
}

fn dotted(path: &[Step]) -> String {
    let name = |step: &Step| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => index.to_string(),
    };
    path.iter().map(name).collect::<Vec<_>>().join(".")
}

pub(super) fn expected_after(mut root: Value, edit: Edit<'_>) -> Value {
    match edit {
        Edit::Start(value) => root = value.clone(),
        Edit::Append { parent, key, value } => match (value::get_mut(&mut root, parent), key) {
            (Some(Value::Object(map)), Some(key)) => drop(map.insert(key.to_owned(), value.clone())),
            (Some(Value::Array(items)), None) => items.push(value.clone()),
            _ => {}
        },
        Edit::Replace { path, value } => {
            if let Some(place) = value::get_mut(&mut root, path) {
                *place = value.clone();
            }
        }
        Edit::Remove { path } => take_out(&mut root, path),
    }
    root
}

fn take_out(root: &mut Value, path: &[Step]) {
    let Some((last, parents)) = path.split_last() else { return *root = Value::Null };
    match (value::get_mut(root, parents), last) {
        (Some(Value::Object(map)), Step::Key(key)) => drop(map.shift_remove(key)),
        (Some(Value::Array(items)), Step::Index(index)) => drop(items.remove(*index)),
        _ => {}
    }
}

/// Drops the empty maps and lists around `path`: in TOML, a table that only its last member implied goes with it.
fn settled(mut root: Value, path: &[Step]) -> Value {
    for depth in (0..path.len()).rev() {
        if value::get(&root, &path[..depth]).is_some_and(is_hollow) {
            take_out(&mut root, &path[..depth]);
        }
    }
    root
}
