//! References to variables in a client's own spelling, in both directions.

use serde_json::Value;

use super::{Field, References};
use crate::document::JS_TAG;
use crate::model::{Error, OneOrMany, Piece, Result, Template, is_variable_name};

const JS: &str = "js";
const JS_VARIABLE: &str = "process.env.";

impl References {
    /// Every spelling that some client has, for text whose client is not known.
    pub fn any() -> Self {
        let syntax = ["${VAR}", "${VAR:-DEFAULT}", "${env:VAR}", "{env:VAR}", "${{ secrets.VAR }}"].map(str::to_owned);
        Self { syntax: OneOrMany(syntax.to_vec()), ..Self::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.syntax.iter().find(|syntax| *syntax != JS && syntax.find("VAR").is_none_or(|at| at == 0)) {
            Some(bad) => Err(Error::new(format!("bad reference syntax `{bad}`")).hint("write it like `${VAR}`")),
            None => Ok(()),
        }
    }

    fn spellings(&self, field: Field) -> &[String] {
        if self.fields.as_ref().is_none_or(|fields| fields.contains(&field)) { &self.syntax } else { &[] }
    }

    /// Whether the client would expand or run text that is meant literally.
    pub(super) fn takes_specially(&self, value: &Template) -> bool {
        let Some(special) = self.special.as_deref() else { return false };
        let text = value.expand(|_| Some("v")).unwrap_or_default();
        regex_lite::Regex::new(special).is_ok_and(|special| special.is_match(&text))
    }

    pub fn read(&self, value: &Value, field: Field) -> Option<Template> {
        match value {
            Value::String(text) => Some(read_text(text, self.spellings(field))),
            Value::Number(_) | Value::Bool(_) => Some(Template::literal(&value.to_string())),
            Value::Object(tagged) => Some(read_js(tagged.get(JS_TAG)?.as_str()?)),
            _ => None,
        }
    }

    /// None if the value holds a reference that the client cannot spell in this field.
    pub(super) fn write(&self, value: &Template, field: Field) -> Option<Value> {
        if let Some(text) = value.as_literal() {
            return Some(text.into());
        }
        let spellings = self.spellings(field);
        if spellings.iter().any(|syntax| syntax == JS) {
            return Some(Value::from_iter([(JS_TAG, write_js(value)?)]));
        }
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Variable { name, default } => {
                let syntax = spellings.iter().find(|syntax| syntax.contains("DEFAULT") == default.is_some())?;
                let (before, after) = syntax.split_once("VAR")?;
                Some(format!("{before}{name}{}", after.replace("DEFAULT", default.as_deref().unwrap_or_default())))
            }
        };
        value.pieces().iter().map(spell).collect::<Option<String>>().map(Value::from)
    }
}

fn read_text<S: AsRef<str>>(mut text: &str, spellings: &[S]) -> Template {
    let mut template = Template::default();
    let may_open = |byte: u8| spellings.iter().any(|syntax| syntax.as_ref().as_bytes().first() == Some(&byte));
    while !text.is_empty() {
        (template, text) = match spellings.iter().find_map(|syntax| reference_at(text, syntax.as_ref())) {
            Some((name, default, rest)) => (template.then_variable(name, default), rest),
            None => {
                let plain = text.bytes().skip(1).position(may_open).map_or(text.len(), |length| length + 1);
                (template.then_text(&text[..plain]), &text[plain..])
            }
        };
    }
    template
}

/// The name, the default and the text after a reference that `text` starts with.
fn reference_at<'a>(text: &'a str, syntax: &str) -> Option<(&'a str, Option<&'a str>, &'a str)> {
    if text.as_bytes().first() != syntax.as_bytes().first() {
        return None;
    }
    let (before, after) = syntax.split_once("VAR")?;
    let text = text.strip_prefix(before)?;
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()));
    let (default, rest) = match after.split_once("DEFAULT") {
        Some((opening, closing)) => rest.strip_prefix(opening)?.split_once(closing).map(|(d, rest)| (Some(d), rest))?,
        None => (None, rest.strip_prefix(after)?),
    };
    is_variable_name(name).then_some((name, default, rest))
}

/// Understands the two forms that [`write_js`] writes. Any other expression is opaque, and is never evaluated.
fn read_js(expression: &str) -> Template {
    let literal = expression.strip_circumfix('`', '`');
    match (expression.strip_prefix(JS_VARIABLE).filter(|name| is_variable_name(name)), literal) {
        (Some(name), _) => Template::variable(name),
        (_, Some(text)) => read_text(text, &["${process.env.VAR}"]),
        _ => Template::literal(&format!("${{{expression}}}")),
    }
}

fn write_js(value: &Template) -> Option<String> {
    if let Some(name) = value.variable_after("") {
        return Some(format!("{JS_VARIABLE}{name}"));
    }
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => (!text.contains(['`', '\\', '$', '\r', '\n'])).then(|| text.clone()),
        Piece::Variable { name, default } => default.is_none().then(|| format!("${{{JS_VARIABLE}{name}}}")),
    };
    Some(format!("`{}`", value.pieces().iter().map(spell).collect::<Option<String>>()?))
}
