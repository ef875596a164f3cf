//! Forms over the config: each field shows one value as text, and only the fields that the user changed are written.

use indexmap::IndexMap;
use maud::{Html, html};
use serde_json::Value;

use super::request::Params;
use super::widgets::{input, labelled, select};
use crate::document::value::at;
use crate::engine::Setting;
use crate::model::secret::MASK;
use crate::model::{Error, Result};

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Number,
    /// Values and their labels. The empty value removes the key.
    Choice(&'static [(&'static str, &'static str)]),
    /// A map of which only this member is chosen, with its default first.
    ChoiceIn(&'static str, &'static [(&'static str, &'static str)]),
    /// A list, quoted as in a shell.
    Words,
    /// A list, with commas.
    Names,
    /// A map with one `name: value` on each line.
    Lines(&'static Shape),
}

pub struct Field {
    /// With dots between the keys.
    pub key: &'static str,
    pub label: &'static str,
    pub shape: Shape,
    pub example: &'static str,
    pub help: &'static str,
}

pub const fn field(key: &'static str, label: &'static str, shape: Shape, example: &'static str) -> Field {
    Field { key, label, shape, example, help: "" }
}

impl Shape {
    fn text(self, value: &Value) -> String {
        let items = |list: &[Value]| list.iter().map(|item| Self::Text.text(item)).collect::<Vec<_>>();
        match (self, value) {
            (_, Value::Null) => String::new(),
            (Self::ChoiceIn(member, choices), _) => value[member].as_str().unwrap_or(choices[0].0).to_owned(),
            (Self::Words, Value::Array(list)) => command_line(&items(list)),
            (_, Value::Array(list)) => items(list).join(", "),
            (Self::Lines(inner), Value::Object(map)) => {
                map.iter().map(|(name, value)| format!("{name}: {}\n", inner.text(value))).collect()
            }
            (_, Value::String(text)) => text.clone(),
            (_, other) => other.to_string(),
        }
    }

    fn value(self, text: &str) -> Result<Option<Value>, &'static str> {
        if text.contains(MASK) {
            return Err("holds a masked credential; write a ${VARIABLE} in place of the stars");
        }
        Ok(Some(match self {
            _ if text.is_empty() => return Ok(None),
            Self::Number => text.parse::<serde_json::Number>().map_err(|_| "is not a number")?.into(),
            Self::Words => shlex::split(text).ok_or("has a quote that is not closed")?.into(),
            Self::Names => text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
            _ => text.into(),
        }))
    }
}

pub fn command_line<S: AsRef<str>>(words: &[S]) -> String {
    let quoted = |word: &S| match word.as_ref() {
        plain if !plain.is_empty() && !plain.contains([' ', '\t', '\n', '\'', '"', '\\', '#']) => plain.to_owned(),
        word => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

fn lines_of(text: &str) -> Result<IndexMap<&str, &str>, &'static str> {
    let pairs = text.lines().filter(|line| !line.trim().is_empty()).map(|line| line.split_once([':', '=']));
    pairs
        .map(|pair| pair.map(|(name, value)| (name.trim(), value.trim())).ok_or("needs `name: value` on each line"))
        .collect()
}

impl Field {
    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    fn keys(&self, below: Option<&str>) -> Vec<String> {
        self.key.split('.').chain(below).map(str::to_owned).collect()
    }

    fn render(&self, settings: &Value) -> Html {
        let text = at(settings, &self.keys(None)).map(|value| self.shape.text(value)).unwrap_or_default();
        let control = match self.shape {
            Shape::Choice(choices) | Shape::ChoiceIn(_, choices) => select(self.key, &text, choices.iter().copied()),
            Shape::Lines(_) => {
                html! { textarea name=(self.key) rows="2" placeholder=(self.example) spellcheck="false" { (text) } }
            }
            // A one-line control drops line breaks, which would count as an edit.
            _ if text.contains('\n') => html! { textarea name=(self.key) rows="2" spellcheck="false" { (text) } },
            _ => input(self.key, &text, self.example),
        };
        html! {
            (labelled(self.label, self.help, control)) input type="hidden" name={ "was." (self.key) } value=(text);
        }
    }

    fn changes(&self, params: &Params) -> Result<Vec<Setting>, &'static str> {
        let (old, new) = (params.get(&format!("was.{}", self.key)).trim(), params.get(self.key).trim());
        match self.shape {
            _ if old == new => Ok(Vec::new()),
            _ if new.is_empty() => Ok(vec![(self.keys(None), None)]),
            Shape::ChoiceIn(member, _) => Ok(vec![(self.keys(Some(member)), Some(new.into()))]),
            Shape::Lines(inner) => {
                let (old, new) = (lines_of(old)?, lines_of(new)?);
                let changed = new.iter().filter(|(name, text)| old.get(*name) != Some(text));
                let set = changed
                    .map(|(name, text)| Ok((self.keys(Some(name)), Some(inner.value(text)?.unwrap_or("".into())))));
                let gone = old.keys().filter(|name| !new.contains_key(*name));
                set.chain(gone.map(|name| Ok((self.keys(Some(name)), None)))).collect()
            }
            shape => Ok(vec![(self.keys(None), shape.value(new)?)]),
        }
    }
}

pub fn render(fields: &[Field], settings: &Value) -> Html {
    html! { @for field in fields { (field.render(settings)) } }
}

pub fn changes<'a>(fields: impl IntoIterator<Item = &'a Field>, params: &Params) -> Result<Vec<Setting>> {
    let of_field = |field: &Field| field.changes(params).map_err(|why| Error::new(format!("“{}” {why}", field.label)));
    Ok(fields.into_iter().map(of_field).collect::<Result<Vec<_>>>()?.concat())
}
