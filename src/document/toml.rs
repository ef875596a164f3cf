//! TOML: parsed by `toml_edit`, and spliced by its spans. Printing its document would respell the whole file.

use std::ops::Range;

use serde_json::{Map, Value};
use toml_edit::{Item, Table};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::brackets::Brackets;
use super::edit::Edit;
use super::tree::{Child, Node, Style};
use super::value::{Step, extended};
use super::{SyntaxError, lines};

pub fn value(text: &str) -> Result<Value, SyntaxError> {
    let document = toml_edit::Document::parse(text).map_err(|error| SyntaxError {
        offset: error.span().map_or(0, |span| span.start),
        message: match error.message() {
            message if message.contains("recurs") => "nesting is deeper than the limit of 80 for TOML".to_owned(),
            message => message.replace('\n', "; "),
        },
    })?;
    Ok(item_value(document.as_item()))
}

fn item_value(item: &Item) -> Value {
    let table_value = |table: &Table| table.iter().map(|(key, item)| (key, item_value(item))).collect::<Value>();
    match item {
        Item::None => Value::Null,
        Item::Value(value) => inline_value(value),
        Item::Table(table) => table_value(table),
        Item::ArrayOfTables(tables) => tables.iter().map(table_value).collect(),
    }
}

fn inline_value(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::Float(number) if number.value().is_finite() => (*number.value()).into(),
        toml_edit::Value::Float(number) => number.value().to_string().into(),
        toml_edit::Value::Boolean(switch) => (*switch.value()).into(),
        toml_edit::Value::Datetime(time) => time.value().to_string().into(),
        toml_edit::Value::Array(items) => items.iter().map(inline_value).collect(),
        toml_edit::Value::InlineTable(table) => table.iter().map(|(key, value)| (key, inline_value(value))).collect(),
    }
}

pub fn tree(text: &str) -> Option<Node> {
    Some(table_node(text, toml_edit::Document::parse(text).ok()?.as_table(), true))
}

/// A node that has no text of its own.
fn around(style: Style, children: Vec<Child>) -> Node {
    let start = children.iter().map(|child| child.start).min().unwrap_or(0);
    Node::new(start..children.iter().map(Child::end).max().unwrap_or(0), style, children)
}

fn table_node(text: &str, table: &Table, is_root: bool) -> Node {
    let child = |key: Option<&str>, node: Node| {
        let start = lines::start(text, node.span.start) + lines::indent(text, node.span.start).len();
        Child { key: key.map(str::to_owned), start, node }
    };
    let node_of = |item: &Item| match item {
        Item::None => None,
        Item::Value(value) => Some(inline_node(value)),
        Item::Table(table) => Some(table_node(text, table, false)),
        Item::ArrayOfTables(tables) => {
            let items = tables.iter().map(|table| child(None, table_node(text, table, false)));
            Some(around(Style::TableList, items.collect()))
        }
    };
    let children = table.iter().filter_map(|(key, item)| Some(child(Some(key), node_of(item)?))).collect();
    if !is_root && (table.is_dotted() || table.is_implicit()) {
        return around(if table.is_dotted() { Style::Dotted } else { Style::Implicit }, children);
    }
    let header = table.span().filter(|_| !is_root).unwrap_or(0..0);
    let mut node = Node::new(header, Style::Header, children);
    node.span.end = own_keys(&node).iter().map(|child| child.end()).fold(node.span.end, usize::max);
    node
}

fn inline_node(value: &toml_edit::Value) -> Node {
    let span = value.span().unwrap_or_default();
    let children = match value {
        toml_edit::Value::Array(items) => {
            items.iter().map(inline_node).map(|node| Child { key: None, start: node.span.start, node }).collect()
        }
        toml_edit::Value::InlineTable(table) => {
            let start = |key: &str| table.key(key).and_then(toml_edit::Key::span).map_or(0, |span| span.start);
            let member =
                |(key, value)| Child { key: Some(str::to_owned(key)), start: start(key), node: inline_node(value) };
            let members = table.iter().map(member).collect();
            if table.is_dotted() {
                return around(Style::Dotted, members);
            }
            members
        }
        _ => return Node::scalar(span),
    };
    Node::new(span, Style::Brackets, children)
}

/// The `key = value` lines of a table, dotted ones included.
fn own_keys(table: &Node) -> Vec<&Child> {
    table.children.iter().flat_map(keys_of).collect()
}

fn keys_of(child: &Child) -> Vec<&Child> {
    match child.node.style {
        Style::Scalar | Style::Brackets => vec![child],
        Style::Dotted => own_keys(&child.node),
        _ => Vec::new(),
    }
}

/// The nearest table or list around `path` that is not just implied by dotted keys, and its depth.
fn holder<'a>(root: &'a Node, path: &[Step]) -> Option<(usize, &'a Node)> {
    let mut nodes = (0..=path.len()).rev().filter_map(|depth| Some((depth, root.node_at(&path[..depth])?)));
    nodes.find(|(_, node)| node.style != Style::Dotted)
}

/// An inline table or list with one child for each member between its commas, whether its key is dotted or not.
fn flattened(text: &str, node: &Node) -> Node {
    let mut values = own_keys(node);
    values.sort_by_key(|value| value.end());
    let ends = std::iter::once(node.span.start + 1).chain(values.iter().map(|value| value.end()));
    let member = |(value, previous_end): (&&Child, usize)| {
        let start = brackets(text, node).member_after(previous_end);
        Child { key: None, start, node: Node::scalar(value.node.span.clone()) }
    };
    Node::new(node.span.clone(), Style::Brackets, values.iter().zip(ends).map(member).collect())
}

fn brackets<'a>(text: &'a str, node: &'a Node) -> Brackets<'a> {
    Brackets { text, node, comment: "#" }
}

/// The sections, from header to last key, that make up a node.
fn sections(node: &Node) -> Vec<Range<usize>> {
    let own = (node.style == Style::Header).then(|| node.span.clone());
    own.into_iter().chain(node.children.iter().flat_map(|child| sections(&child.node))).collect()
}

fn inline(value: &Value) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Option<Vec<_>>>()?.join(", ")),
        Value::Object(map) if map.is_empty() => "{}".to_owned(),
        Value::Object(map) => format!("{{ {} }}", key_lines(map)?.join(", ")),
        scalar => scalar.to_string(),
    })
}

fn key_lines(map: &Map<String, Value>) -> Option<Vec<String>> {
    map.iter().map(|(key, value)| Some(format!("{} = {}", key.to_toml_key(), inline(value)?))).collect()
}

fn dotted_key(path: &[Step]) -> String {
    let keys = path.iter().filter_map(|step| match step {
        Step::Key(key) => Some(key.to_toml_key()),
        Step::Index(_) => None,
    });
    keys.collect::<Vec<_>>().join(".")
}

fn is_table_list(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_object))
}

/// A value as sections with headers. A map that holds only further tables needs no header of its own.
fn as_sections(path: &[Step], value: &Value) -> Option<String> {
    let sections: Option<Vec<String>> = match value {
        Value::Array(items) => {
            let section =
                |item: &Value| Some([vec![format!("[[{}]]", dotted_key(path))], key_lines(item.as_object()?)?]);
            items.iter().map(|item| Some(section(item)?.concat().join("\n"))).collect()
        }
        Value::Object(map)
            if !map.is_empty() && map.values().all(|inner| inner.is_object() || is_table_list(inner)) =>
        {
            map.iter().map(|(key, inner)| as_sections(&extended(path, key.as_str()), inner)).collect()
        }
        Value::Object(map) => {
            Some(vec![[vec![format!("[{}]", dotted_key(path))], key_lines(map)?].concat().join("\n")])
        }
        _ => None,
    };
    Some(sections?.join("\n\n"))
}

/// Inserts sections after those of `beside`, and after any commented-out keys that follow them.
fn insert_sections(text: &str, beside: Option<&Node>, new: &str) -> String {
    let Some(end) = beside.and_then(|node| sections(node).iter().map(|section| section.end).max()) else {
        return lines::insert(text, text.len(), &format!("{}{new}", if text.is_empty() { "" } else { "\n" }));
    };
    let after_keys = lines::next(text, end);
    let comments = text[after_keys..].split_inclusive('\n').take_while(|line| line.trim_start().starts_with('#'));
    let after_comments = after_keys + comments.map(str::len).sum::<usize>();
    let at = if lines::ends_line(text, after_comments) { after_comments } else { after_keys };
    lines::insert(text, at, &format!("\n{new}"))
}

fn append(text: &str, root: &Node, parent: &[Step], key: Option<&str>, value: &Value) -> Option<String> {
    let node = root.node_at(parent)?;
    let beside = (!parent.is_empty()).then_some(node);
    let path = key.map_or_else(|| parent.to_vec(), |key| extended(parent, key));
    let (holder_depth, holder) = holder(root, parent)?;
    let lead = key.map(|_| format!("{} = ", dotted_key(&path[holder_depth..]))).unwrap_or_default();
    let member = lead + &inline(value)?;
    if holder.style == Style::Brackets {
        let (members, end) = (flattened(text, holder), node.span.end);
        // A dotted key stays with the others of its table.
        return Some(match members.children.last() {
            Some(last) if last.end() > end => lines::spliced(text, end..end, &format!(", {member}")),
            _ => brackets(text, &members).append(None, " ", |_| member.clone()),
        });
    }
    if node.style == Style::TableList {
        return Some(insert_sections(text, beside, &as_sections(parent, &Value::Array(vec![value.clone()]))?));
    }
    let keys = own_keys(node);
    let takes_sections = parent.is_empty() || (keys.is_empty() && node.style != Style::Dotted);
    if takes_sections && (value.is_object() || is_table_list(value)) {
        return Some(insert_sections(text, beside, &as_sections(&path, value)?));
    }
    if node.style == Style::Implicit {
        return Some(insert_sections(text, beside, &format!("[{}]\n{member}", dotted_key(parent))));
    }
    let (at, indent) = match keys.iter().max_by_key(|child| child.end()) {
        Some(last) => (lines::next(text, last.end()), lines::indent(text, last.start)),
        None if parent.is_empty() => (0, ""),
        None => (lines::next(text, node.span.end), ""),
    };
    Some(lines::insert(text, at, &format!("{indent}{member}")))
}

fn remove(text: &str, root: &Node, path: &[Step]) -> Option<String> {
    let child = root.child_at(path)?;
    let keys = keys_of(child);
    let (_, holder) = holder(root, &path[..path.len() - 1])?;
    if holder.style == Style::Brackets {
        let members = flattened(text, holder);
        let index = members.children.iter().position(|member| keys.iter().any(|key| key.end() == member.end()))?;
        let text = brackets(text, &members).remove(index);
        return if keys.len() > 1 { remove(&text, &tree(&text)?, path) } else { Some(text) };
    }
    // A section takes along the empty line that sets it off.
    let with_gap = |section: Range<usize>| {
        let before = &text[..lines::start(text, section.start)];
        let previous = before.len().checked_sub(1).map(|at| lines::start(text, at));
        previous.filter(|at| before[*at..].trim_matches(['\r', '\n']).is_empty()).unwrap_or(section.start)..section.end
    };
    let mut ranges: Vec<_> = keys.iter().map(|key| key.start..key.end()).collect();
    ranges.extend(sections(&child.node).into_iter().map(with_gap));
    ranges.sort_by_key(|range| std::cmp::Reverse(range.start));
    Some(ranges.into_iter().fold(text.to_owned(), |text, range| lines::remove(&text, range)))
}

pub fn splice(text: &str, root: Option<&Node>, edit: Edit<'_>) -> Option<Vec<String>> {
    let spliced = match edit {
        Edit::Start(value) => value
            .as_object()?
            .iter()
            .try_fold(text.to_owned(), |text, (key, value)| append(&text, &tree(&text)?, &[], Some(key), value))?,
        Edit::Append { parent, key, value } => append(text, root?, parent, key, value)?,
        Edit::Replace { path, value } => {
            let child = root?.child_at(path)?;
            match (child.node.style, path.split_last()?) {
                (Style::Scalar | Style::Brackets, _) => lines::spliced(text, child.node.span.clone(), &inline(value)?),
                (_, (_, parent)) => {
                    let text = remove(text, root?, path)?;
                    append(&text, &tree(&text)?, parent, child.key.as_deref(), value)?
                }
            }
        }
        Edit::Remove { path: [] } => text.to_owned(),
        Edit::Remove { path } => remove(text, root?, path)?,
    };
    Some(vec![spliced])
}
