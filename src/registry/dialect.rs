//! Translates between a [`Server`] and an entry in one client's shape and reference syntax.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::form::{Form, Forms, Leaf, Slot};
use super::{Layout, References, ShapeChoice, named_shape, shape_names, strings};
use crate::document::value::{self, matches, put, take};
use crate::document::{Locator, Pick};
use crate::model::{Server, Transport};

#[derive(Clone)]
pub struct Dialect {
    forms: Arc<Forms>,
    references: Arc<References>,
}

/// What a client makes of an entry.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub server: Server,
    /// The client tries both remote transports, so the entry serves for either.
    pub any_remote: bool,
}

impl Reading {
    pub fn serves(&self, transport: Transport) -> bool {
        self.server.transport() == transport || (self.any_remote && transport != Transport::Stdio)
    }
}

impl Dialect {
    pub const NO_FORM: &str = "it has none of the forms that the client reads";

    pub(super) fn new(shape: Option<&ShapeChoice>, references: &References) -> Option<Self> {
        let forms = match shape {
            None => named_shape("plain")?,
            Some(ShapeChoice::Named(name)) => named_shape(name)?,
            Some(ShapeChoice::Inline(shape)) => Arc::new(Forms::new((**shape).clone())),
        };
        Some(Self { forms, references: references.clone().into() })
    }

    /// For entries that are handed to a client for one run, where it may expand no references.
    pub fn for_one_run(mcp: &super::Mcp, is_literal: bool) -> Option<Self> {
        Self::new(mcp.shape.as_ref(), &if is_literal { References::default() } else { mcp.references.clone() })
    }

    /// Reads an entry in whichever built-in shape explains most of its keys.
    pub fn guess(entry: &Value) -> Option<Server> {
        let references = Arc::new(References::any());
        let readings = shape_names().filter_map(named_shape).filter_map(|forms| {
            let dialect = Self { forms, references: Arc::clone(&references) };
            let form = dialect.form_of(entry)?;
            Some((form.explains(entry), form.read(entry, &dialect.references).ok()?))
        });
        readings.min_by_key(|(explained, _)| std::cmp::Reverse(*explained)).map(|(_, server)| server)
    }

    fn layout(&self) -> Layout {
        self.forms.shape.layout
    }

    pub fn is_list(&self) -> bool {
        self.layout() != Layout::Map
    }

    /// Whether some form writes this key of an entry.
    pub fn owns_key(&self, key: &str) -> bool {
        self.forms.leaves().any(|(keys, _)| keys[0] == key)
    }

    fn name_keys(&self) -> &[String] {
        self.forms.all.iter().find_map(|form| form.keys_of(Slot::Name)).unwrap_or_default()
    }

    /// What all forms have in common, which marks a row as an MCP server among rows of other kinds.
    fn common_constants(&self) -> Value {
        let mut pattern = Value::Object(Map::new());
        for (keys, leaf) in self.forms.all.first().into_iter().flat_map(|form| &form.leaves) {
            if let (Leaf::Constant(constant), true) = (leaf, self.forms.all.iter().all(|f| f.leaf(keys) == Some(leaf)))
            {
                put(&mut pattern, keys, constant.clone());
            }
        }
        pattern
    }

    pub fn locator(&self, section: &[String], name: &str) -> Locator {
        let with_name = |mut pattern: Value| {
            put(&mut pattern, self.name_keys(), name.into());
            pattern
        };
        let pick = match self.layout() {
            Layout::Map => Pick::Key(name.to_owned()),
            Layout::List => Pick::Item(with_name(Value::Null)),
            Layout::CordisPatches => Pick::PatchRow(with_name(self.common_constants())),
            Layout::Strings => Pick::Prefix(format!("{name}=")),
        };
        Locator { section: section.to_vec(), pick }
    }

    /// The servers in a section, by name.
    pub fn entries<'a>(&self, section: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let named = |entry: &'a Value| Some((value::at(entry, self.name_keys())?.as_str()?, entry));
        let items = section.as_array().into_iter().flatten();
        let mut entries: Vec<_> = match self.layout() {
            Layout::Map => {
                section.as_object().into_iter().flatten().map(|(name, entry)| (name.as_str(), entry)).collect()
            }
            Layout::List => items.filter_map(named).collect(),
            Layout::Strings => items.filter_map(|item| Some((strings::name_of(item.as_str()?)?, item))).collect(),
            Layout::CordisPatches => {
                let (rows, marks) = (Locator::patch_rows(section, &[]), self.common_constants());
                rows.into_iter().filter(|(_, row)| matches(row, &marks)).filter_map(|(_, row)| named(row)).collect()
            }
        };
        let not_servers: Vec<Value> = self.forms.shape.not_servers.iter().cloned().map(Value::Object).collect();
        entries.retain(|(_, entry)| !not_servers.iter().any(|pattern| matches(entry, pattern)));
        entries
    }

    fn unpacked<'a>(&self, entry: &'a Value) -> Cow<'a, Value> {
        match self.layout() {
            Layout::Strings => Cow::Owned(strings::unpack(entry).unwrap_or_default()),
            _ => Cow::Borrowed(entry),
        }
    }

    fn form_of(&self, entry: &Value) -> Option<&Form> {
        let mut fitting = self.forms.all.iter().filter(|form| form.fits(entry)).peekable();
        let transport = fitting.peek()?.transport;
        fitting.filter(|form| form.transport == transport).min_by_key(|form| std::cmp::Reverse(form.explains(entry)))
    }

    /// The server that the client would start, or why it would not take the entry.
    pub fn read(&self, entry: &Value) -> Result<Reading, String> {
        let entry = &*self.unpacked(entry);
        if let Some(keys) = self.forms.shape.invalid.iter().find(|keys| keys.iter().all(|key| entry.get(key).is_some()))
        {
            return Err(format!("it has `{}`", keys.join("` together with `")));
        }
        let form = self.form_of(entry).ok_or(Self::NO_FORM)?;
        let is_twin = |other: &Form| other.transport != form.transport && other.leaves == form.leaves;
        Ok(Reading { server: form.read(entry, &self.references)?, any_remote: self.forms.all.iter().any(is_twin) })
    }

    /// A new entry that the client reads as exactly this server, or why there can be none.
    pub fn express(&self, name: &str, server: &Server) -> Result<Value, String> {
        if let Some((part, _)) = server.parts().into_iter().find(|(_, value)| self.references.takes_specially(value)) {
            return Err(format!("it would not take the text of {part} literally"));
        }
        self.rewrite(name, server, &Value::Null)
    }

    /// `old` changed to describe this server. Keys that say nothing about the server stay.
    pub fn rewrite(&self, name: &str, server: &Server, old: &Value) -> Result<Value, String> {
        let old = &*self.unpacked(old);
        let mut forms: Vec<&Form> = self.forms.all.iter().filter(|form| form.transport == server.transport()).collect();
        let current = self.form_of(old);
        forms.sort_by_key(|form| current.is_none_or(|current| current.leaves != form.leaves));
        let mut reason = None;
        for form in forms {
            match self.write(form, name, server, old) {
                Ok(entry) => return Ok(entry),
                Err(why) => reason = reason.or(Some(why)),
            }
        }
        Err(reason.unwrap_or_else(|| format!("it does not speak the {} transport", server.transport())))
    }

    fn write(&self, form: &Form, name: &str, server: &Server, old: &Value) -> Result<Value, String> {
        let filled = form.fill(name, server, &self.references, old)?;
        let value_of = |slot: &Slot| filled.iter().find(|(own, _)| own == slot).map(|(_, value)| value);
        let is_filled_group = |group: &[String]| {
            let is_filled = |leaf: &Leaf| matches!(leaf, Leaf::Slot(slot) if value_of(slot).is_some());
            form.leaves.iter().any(|(keys, leaf)| keys.starts_with(group) && is_filled(leaf))
        };
        let leaves = form.leaves.iter().filter_map(|(keys, leaf)| match leaf {
            Leaf::Slot(slot) => Some((keys, value_of(slot)?)),
            Leaf::Constant(constant) => is_filled_group(&keys[..keys.len() - 1]).then_some((keys, constant)),
        });
        let leaves: Vec<_> = leaves.collect();

        let mut entry = if old.is_object() { old.clone() } else { Value::Object(Map::new()) };
        for keys in self.stale_keys(form, old).iter().filter(|keys| !leaves.iter().any(|(own, _)| own == keys)) {
            take(&mut entry, keys);
        }
        leaves.into_iter().for_each(|(keys, value)| put(&mut entry, keys, value.clone()));
        for (key, default) in self.forms.shape.defaults.iter().filter(|_| !old.is_object()) {
            put(
                &mut entry,
                std::slice::from_ref(key),
                value::map_strings(default, &|text| text.replace("$name", name)),
            );
        }
        if self.layout() == Layout::Strings {
            entry = strings::pack(&entry).unwrap_or_default();
        }

        let reading = self.read(&entry)?;
        let differing = server.parts().into_iter().find(|(part, value)| reading.server.part(*part) != Some(value));
        match differing {
            Some((part, _)) => Err(format!("it would not take the text of {part} literally")),
            None if !reading.serves(server.transport()) => Err("it would choose another transport".to_owned()),
            None => Ok(entry),
        }
    }

    /// The keys that must go from `old` unless the new form writes them.
    fn stale_keys(&self, form: &Form, old: &Value) -> Vec<Vec<String>> {
        let mut keys: Vec<Vec<String>> = self.forms.leaves().map(|(keys, _)| keys.clone()).collect();
        let is_stdio = |form: &Form| form.transport == Transport::Stdio;
        let was_same_kind = self.read(old).is_ok() && self.form_of(old).is_some_and(|f| is_stdio(f) == is_stdio(form));
        if old.is_object() && !was_same_kind {
            // What the old entry meant is replaced, in whichever client's shape it was written.
            let is_name = |leaf: &Leaf| *leaf == Leaf::Slot(Slot::Name);
            for forms in shape_names().filter_map(named_shape).filter(|forms| forms.shape.layout == self.layout()) {
                keys.extend(forms.leaves().filter(|(_, leaf)| !is_name(leaf)).map(|(keys, _)| keys.clone()));
            }
            let is_broken_by = |rule: &&Vec<String>| rule.len() == 1 || form.leaf(&rule[..1]).is_some();
            keys.extend(self.forms.shape.invalid.iter().filter(is_broken_by).flatten().map(|key| vec![key.clone()]));
        }
        // A key that leads to some of the form's own is no leaf in this form.
        keys.retain(|keys| !form.leaves.iter().any(|(own, _)| own.len() > keys.len() && own.starts_with(keys)));
        keys
    }
}
