//! One form of an entry: which keys hold which parts of a server.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::{Field, References, Shape};
use crate::document::{JS_TAG, value};
use crate::model::{Error, Remote, Result, Server, Stdio, Template, Transport};

const AUTHORIZATION: &str = "Authorization";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Name,
    Command,
    Args,
    Argv,
    Env,
    Url,
    Headers,
    BearerEnv,
    HeaderEnv,
    PassEnv,
    UsedEnv,
}

const SLOTS: [(&str, Slot); 11] = [
    ("$name", Slot::Name),
    ("$command", Slot::Command),
    ("$args", Slot::Args),
    ("$argv", Slot::Argv),
    ("$env", Slot::Env),
    ("$url", Slot::Url),
    ("$headers", Slot::Headers),
    ("$bearer_env", Slot::BearerEnv),
    ("$header_env", Slot::HeaderEnv),
    ("$pass_env", Slot::PassEnv),
    ("$used_env", Slot::UsedEnv),
];

#[derive(Debug, PartialEq)]
pub enum Leaf {
    Slot(Slot),
    Constant(Value),
}

pub struct Form {
    pub transport: Transport,
    pub leaves: Vec<(Vec<String>, Leaf)>,
    /// The places at which only other forms of the shape have a constant.
    foreign: Vec<Vec<String>>,
}

/// A shape with its forms taken apart, in the order in which an entry is tried against them.
pub struct Forms {
    pub shape: Shape,
    pub all: Vec<Form>,
}

impl Forms {
    pub fn new(shape: Shape) -> Self {
        let by_transport =
            [(Transport::StreamableHttp, &shape.http), (Transport::Sse, &shape.sse), (Transport::Stdio, &shape.stdio)];
        let all = by_transport.iter().flat_map(|(transport, forms)| {
            forms.iter().map(|form| Form { transport: *transport, leaves: leaves(form, &[]), foreign: Vec::new() })
        });
        let mut all: Vec<Form> = all.collect();
        let constants = all.iter().flat_map(|form| &form.leaves).filter(|(_, leaf)| matches!(leaf, Leaf::Constant(_)));
        let places: IndexSet<Vec<String>> = constants.map(|(keys, _)| keys.clone()).collect();
        for form in &mut all {
            form.foreign = places.iter().filter(|keys| form.leaf(keys).is_none()).cloned().collect();
        }
        Self { all, shape }
    }

    pub fn leaves(&self) -> impl Iterator<Item = &(Vec<String>, Leaf)> {
        self.all.iter().flat_map(|form| &form.leaves)
    }

    pub fn check(&self) -> Result<()> {
        for (_, leaf) in self.leaves() {
            if let Leaf::Constant(Value::String(text)) = leaf
                && text.starts_with('$')
            {
                return Err(Error::unknown("slot", text, SLOTS.map(|(name, _)| name)));
            }
        }
        match self.all.iter().find(|form| form.address().is_none()) {
            Some(form) => Err(Error::new(format!("the {} form has no $command, $argv or $url", form.transport))),
            None => Ok(()),
        }
    }
}

fn leaves(form: &Map<String, Value>, above: &[String]) -> Vec<(Vec<String>, Leaf)> {
    let flatten = |(key, inner): (&String, &Value)| {
        let keys = [above, std::slice::from_ref(key)].concat();
        match (inner, SLOTS.iter().find(|(name, _)| inner == name)) {
            (Value::Object(nested), _) => leaves(nested, &keys),
            (_, Some((_, slot))) => vec![(keys, Leaf::Slot(*slot))],
            (_, None) => vec![(keys, Leaf::Constant(inner.clone()))],
        }
    };
    form.iter().flat_map(flatten).collect()
}

impl Form {
    pub fn leaf(&self, keys: &[String]) -> Option<&Leaf> {
        self.leaves.iter().find(|(own, _)| own == keys).map(|(_, leaf)| leaf)
    }

    pub fn keys_of(&self, slot: Slot) -> Option<&[String]> {
        self.leaves.iter().find(|(_, leaf)| *leaf == Leaf::Slot(slot)).map(|(keys, _)| keys.as_slice())
    }

    /// Whether the entry has the form's address and constants, and no key that is a constant only in other forms.
    pub fn fits(&self, entry: &Value) -> bool {
        let is_address = |found: &Value| match self.keys_of(Slot::Argv) {
            Some(_) => found.is_array(),
            None => found.is_string() || found.get(JS_TAG).is_some(),
        };
        let agrees = |(keys, leaf): &(Vec<String>, Leaf)| match leaf {
            Leaf::Constant(own) => value::at(entry, keys) == Some(own),
            Leaf::Slot(_) => true,
        };
        self.address().and_then(|keys| value::at(entry, keys)).is_some_and(is_address)
            && self.leaves.iter().all(agrees)
            // An entry in another form may have a map here, whose own keys tell it apart.
            && self.foreign.iter().all(|keys| value::at(entry, keys).is_none_or(Value::is_object))
    }

    /// How many of the entry's keys the form accounts for.
    pub fn explains(&self, entry: &Value) -> usize {
        self.leaves.iter().filter(|(keys, _)| value::at(entry, keys).is_some()).count()
    }

    fn address(&self) -> Option<&[String]> {
        [Slot::Command, Slot::Argv, Slot::Url].into_iter().find_map(|slot| self.keys_of(slot))
    }

    /// The server that an entry of this form describes, or which key is of the wrong type.
    pub fn read(&self, entry: &Value, references: &References) -> Result<Server, String> {
        let (mut argv, mut args, mut url) = (Vec::new(), Vec::new(), Template::default());
        let mut settings = IndexMap::new();
        for (keys, leaf) in &self.leaves {
            let (Leaf::Slot(slot), Some(found)) = (leaf, value::at(entry, keys).filter(|found| !found.is_null()))
            else {
                continue;
            };
            let wrong = |kind: &str| format!("`{}` is not {kind}", keys.join("."));
            let text = |found: &Value, field| references.read(found, field).ok_or_else(|| wrong("text"));
            let list = || found.as_array().ok_or_else(|| wrong("a list"));
            let map =
                || Ok::<_, String>(found.as_object().ok_or_else(|| wrong("a map"))?.iter().filter(|m| !m.1.is_null()));
            let name = |found: &Value| Some(found.get("name").unwrap_or(found).as_str()?.to_owned());
            let variable = |found: &Value| name(found).ok_or_else(|| wrong("a variable's name"));
            match slot {
                Slot::Command => argv = vec![text(found, Field::Command)?],
                Slot::Args => args = list()?.iter().map(|arg| text(arg, Field::Args)).collect::<Result<_, _>>()?,
                Slot::Argv => argv = list()?.iter().map(|arg| text(arg, Field::Args)).collect::<Result<_, _>>()?,
                Slot::Url => url = text(found, Field::Url)?,
                Slot::Env | Slot::Headers => {
                    let field = if *slot == Slot::Env { Field::Env } else { Field::Headers };
                    for (key, found) in map()? {
                        settings.entry(key.clone()).or_insert(text(found, field)?);
                    }
                }
                Slot::BearerEnv => drop(settings.insert(AUTHORIZATION.to_owned(), Template::bearer(&variable(found)?))),
                Slot::HeaderEnv => {
                    for (header, found) in map()? {
                        settings.insert(header.clone(), Template::variable(&variable(found)?));
                    }
                }
                Slot::PassEnv => {
                    for found in list()? {
                        let name = variable(found)?;
                        settings.entry(name.clone()).or_insert(Template::variable(&name));
                    }
                }
                Slot::Name | Slot::UsedEnv => {}
            }
        }
        if self.transport == Transport::Stdio {
            let mut argv = argv.into_iter().chain(args);
            let command =
                argv.next().filter(|command| *command != Template::default()).ok_or("its command is empty")?;
            return Ok(Server::Stdio(Stdio { command, args: argv.collect(), env: settings }));
        }
        let server = Server::Remote(Remote { sse: self.transport == Transport::Sse, url, headers: settings });
        let Some(keys) = self.keys_of(Slot::UsedEnv) else { return Ok(server) };
        // Such a client expands only the variables that the entry lists.
        let is_listed =
            |name: &str| value::at(entry, keys).and_then(Value::as_array).is_some_and(|l| l.contains(&name.into()));
        Ok(server.map(|_, value| match value.variables().all(is_listed) {
            true => value.clone(),
            false => Template::literal(&value.spelled()),
        }))
    }

    /// The value of each slot, for those that are not empty. What still says the same in `old` keeps its spelling.
    pub fn fill(
        &self,
        name: &str,
        server: &Server,
        references: &References,
        old: &Value,
    ) -> Result<Vec<(Slot, Value)>, String> {
        let old_at = |slot| self.keys_of(slot).and_then(|keys| value::at(old, keys)).unwrap_or(&Value::Null);
        let spell = |value: &Template, field: Field, old: &Value| match references.read(old, field) {
            Some(found) if found == *value => Ok(old.clone()),
            _ => references.write(value, field).ok_or_else(|| {
                let (variable, place) =
                    (value.variables().next().unwrap_or_default(), format!("{field:?}").to_lowercase());
                format!("it cannot refer to the variable {variable} in an entry's {place}")
            }),
        };
        let spell_all = |values: &mut dyn Iterator<Item = &Template>, slot| {
            values
                .enumerate()
                .map(|(index, value)| spell(value, Field::Args, &old_at(slot)[index]))
                .collect::<Result<Value, _>>()
        };
        let has = |slot| self.keys_of(slot).is_some();
        let mut filled = vec![(Slot::Name, Value::from(name))];
        let (inline_slot, field) = match server {
            Server::Stdio(stdio) if has(Slot::Argv) => {
                filled.push((
                    Slot::Argv,
                    spell_all(&mut std::iter::once(&stdio.command).chain(&stdio.args), Slot::Argv)?,
                ));
                (Slot::Env, Field::Env)
            }
            Server::Stdio(stdio) => {
                filled.push((Slot::Command, spell(&stdio.command, Field::Command, old_at(Slot::Command))?));
                let had_none =
                    stdio.args.is_empty() && !old_at(Slot::Command).is_null() && old_at(Slot::Args).is_null();
                if !had_none {
                    filled.push((Slot::Args, spell_all(&mut stdio.args.iter(), Slot::Args)?));
                }
                (Slot::Env, Field::Env)
            }
            Server::Remote(remote) => {
                filled.push((Slot::Url, spell(&remote.url, Field::Url, old_at(Slot::Url))?));
                (Slot::Headers, Field::Headers)
            }
        };
        let (mut inline, mut from_variables, mut passed) = (Map::new(), Map::new(), Vec::new());
        for (key, value) in server.settings() {
            let spelled = spell(value, field, &old_at(inline_slot)[key]);
            let stays_inline = spelled.as_ref().is_ok_and(|spelled| *spelled == old_at(inline_slot)[key]);
            match (value.variable_after(""), value.variable_after("Bearer ")) {
                _ if stays_inline => drop(inline.insert(key.clone(), spelled?)),
                (Some(variable), _) if has(Slot::PassEnv) && variable == key => passed.push(Value::from(variable)),
                (Some(variable), _) if has(Slot::HeaderEnv) => {
                    drop(from_variables.insert(key.clone(), variable.into()))
                }
                (_, Some(variable)) if has(Slot::BearerEnv) && key.eq_ignore_ascii_case(AUTHORIZATION) => {
                    filled.push((Slot::BearerEnv, variable.into()));
                }
                _ if has(inline_slot) => drop(inline.insert(key.clone(), spelled?)),
                _ => return Err(format!("its entries have no place for {}", server.setting_part(key))),
            }
        }
        let mut used = old_at(Slot::UsedEnv).as_array().cloned().unwrap_or_default();
        let unlisted: Vec<Value> =
            server.variables().into_iter().map(Value::from).filter(|v| !used.contains(v)).collect();
        used.extend(unlisted);
        let collections: [(Slot, Value); 4] = [
            (inline_slot, inline.into()),
            (Slot::HeaderEnv, from_variables.into()),
            (Slot::PassEnv, passed.into()),
            (Slot::UsedEnv, used.into()),
        ];
        filled.extend(collections.into_iter().filter(|(slot, new)| !value::is_hollow(new) || new == old_at(*slot)));
        Ok(filled)
    }
}
