//! The clients, as data. Code here knows entry shapes and path spellings, and never a client's name.

mod conversations;
mod dialect;
mod extras;
mod form;
mod harness;
mod places;
mod references;
mod setting;
mod spec;
mod status;
mod strings;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value;

pub use conversations::{Chip, Conversations, TranscriptFormat};
pub use dialect::{Dialect, Reading};
pub use extras::{ByScope, Extras, MarketplacePlugins, PluginSource};
pub use harness::{Handover, Harness, Means};
pub use places::{McpLocation, Places};
pub use setting::{Subject, Switch};
pub use spec::*;

use crate::host::{Host, files};
use crate::model::{Era, Error, Result};

/// What start-up needs to know of a built-in client before it is worth parsing.
struct Listing {
    id: &'static str,
    aliases: &'static [&'static str],
    commands: &'static [&'static str],
    /// Unless one of these paths exists or a command is found, the client is not installed.
    traces: &'static [&'static str],
    takes_plugins: bool,
    has_conversations: bool,
    json: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/registry.rs"));

const CHECKED_BY_TESTS: &str = "the built-in registry is valid";

/// Whether a built-in client's entry refers to this variable.
pub fn names_variable(name: &str) -> bool {
    let spellings = [format!("${{{name}}}"), format!("${{{name}:-")];
    LISTINGS.iter().any(|listing| spellings.iter().any(|spelling| listing.json.contains(spelling)))
}

/// The built-in clients, with the user's overrides and additions.
#[derive(Debug, Default, Clone)]
pub struct Registry {
    custom: IndexMap<String, Arc<Client>>,
}

impl Registry {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        LISTINGS.iter().map(|listing| listing.id).chain(self.added())
    }

    fn added(&self) -> impl Iterator<Item = &str> {
        self.custom.keys().map(String::as_str).filter(|id| listing(id).is_none())
    }

    /// The id that a name or alias stands for, in any letter case.
    pub fn id_of(&self, name: &str) -> Result<&str> {
        let is = |other: &str| other.eq_ignore_ascii_case(name);
        let built_in = || LISTINGS.iter().find(|listing| listing.aliases.iter().any(|alias| is(alias))).map(|l| l.id);
        let custom = || self.custom.values().find(|client| client.aliases.iter().any(|a| is(a))).map(|c| c.id.as_str());
        let found = self.ids().find(|id| is(id)).or_else(built_in).or_else(custom);
        found.ok_or_else(|| Error::unknown("client", name, self.ids()))
    }

    pub fn client(&self, id: &str) -> Option<Arc<Client>> {
        static PARSED: [OnceLock<Arc<Client>>; LISTINGS.len()] = [const { OnceLock::new() }; LISTINGS.len()];
        let parse = |json| Arc::new(serde_json::from_str::<Client>(json).expect(CHECKED_BY_TESTS).named(id));
        let built_in = || {
            let index = LISTINGS.iter().position(|listing| listing.id == id)?;
            Some(PARSED[index].get_or_init(|| parse(LISTINGS[index].json)))
        };
        self.custom.get(id).or_else(built_in).cloned()
    }

    /// The clients that the user has added or changed.
    pub fn customised(&self) -> impl Iterator<Item = &Client> {
        self.custom.values().map(Arc::as_ref)
    }

    /// The clients that install plugins in a way of their own.
    pub fn taking_plugins(&self) -> impl Iterator<Item = Arc<Client>> {
        let may = |id: &&str| listing(id).is_none_or(|listing| listing.takes_plugins) || self.custom.contains_key(*id);
        self.ids().filter(may).filter_map(|id| self.client(id)).filter(|client| client.plugins.is_some())
    }

    pub fn all(&self) -> Vec<Arc<Client>> {
        self.ids().filter_map(|id| self.client(id)).collect()
    }

    /// The clients whose conversations can be read. The others are not parsed.
    pub fn with_conversations(&self) -> Vec<Arc<Client>> {
        let may_have =
            |id: &&str| self.custom.contains_key(*id) || listing(id).is_some_and(|one| one.has_conversations);
        self.ids().filter(may_have).filter_map(|id| self.client(id)).filter(|one| one.conversations.is_some()).collect()
    }

    /// The ids of all clients that are installed and of a few more, found without parsing any client.
    pub fn candidates(&self, host: &Host) -> Vec<&str> {
        let places = Places::without_root(host);
        // Most traces are in the home folder, and listing that costs less than asking for each.
        let lowered = |entry: &std::fs::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
        let in_home = files::list_unsorted(&host.home).ok().map(|all| all.iter().map(lowered).collect::<HashSet<_>>());
        let exists = |trace: &&str| {
            let first = trace.strip_prefix("~/").and_then(|rest| rest.split('/').next());
            let is_ruled_out =
                first.zip(in_home.as_ref()).is_some_and(|(name, all)| !all.contains(&name.to_lowercase()));
            !is_ruled_out && places.expand(trace).is_some_and(|path| files::exists(&path))
        };
        let is_on_path = host.command_finder();
        let may_be_installed = |listing: &&Listing| {
            self.custom.contains_key(listing.id)
                || listing.traces.iter().any(exists)
                || listing.commands.iter().any(|command| is_on_path(command))
        };
        LISTINGS.iter().filter(may_be_installed).map(|listing| listing.id).chain(self.added()).collect()
    }

    /// A built-in client's entry, for a user's override to be laid over.
    pub fn built_in(id: &str) -> Option<Value> {
        listing(id).map(|listing| serde_json::from_str(listing.json).expect(CHECKED_BY_TESTS))
    }

    pub fn ignores_any(&self) -> bool {
        self.custom.values().any(|client| client.ignore)
    }

    pub fn define(&mut self, id: &str, client: Client) -> Result<()> {
        client.mcp.as_ref().map_or(Ok(()), Mcp::check)?;
        self.custom.insert(id.to_owned(), Arc::new(client.named(id)));
        Ok(())
    }
}

fn listing(id: &str) -> Option<&'static Listing> {
    LISTINGS.iter().find(|listing| listing.id == id)
}

fn shape_names() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().map(|(name, _)| *name)
}

fn named_shape(name: &str) -> Option<Arc<form::Forms>> {
    static PARSED: OnceLock<Vec<OnceLock<Arc<form::Forms>>>> = OnceLock::new();
    let index = shape_names().position(|known| known == name)?;
    let parse = || Arc::new(form::Forms::new(serde_json::from_str(SHAPES[index].1).expect(CHECKED_BY_TESTS)));
    Some(PARSED.get_or_init(|| vec![OnceLock::new(); SHAPES.len()])[index].get_or_init(parse).clone())
}

impl Client {
    fn named(self, id: &str) -> Self {
        let name = if self.name.is_empty() { id.to_owned() } else { self.name };
        Self { id: id.to_owned(), name, ..self }
    }

    /// The name of a profile's entry in this client, if that is not the profile's own.
    pub fn entry_name(&self, profile_key: &str) -> Option<&str> {
        match self.unified_name.as_ref()? {
            UnifiedName::Only(name) => Some(name),
            UnifiedName::ByProfile(names) => names.get(profile_key).map(String::as_str),
        }
    }
}

impl Mcp {
    pub fn eras(&self) -> &[Era] {
        self.eras.as_deref().unwrap_or(&[Era::Legacy])
    }

    pub fn accepts_name(&self, name: &str) -> bool {
        self.names.as_deref().is_none_or(|pattern| regex_lite::Regex::new(pattern).is_ok_and(|re| re.is_match(name)))
    }

    /// Finds what the types cannot: unknown shapes and slots, and bad patterns.
    pub fn check(&self) -> Result<()> {
        let details = || self.user.iter().chain(self.project.iter()).filter_map(McpFile::details);
        for shape in self.shape.iter().chain(details().filter_map(|file| file.shape.as_ref())) {
            match shape {
                ShapeChoice::Named(name) => {
                    named_shape(name).ok_or_else(|| Error::unknown("shape", name, shape_names()))?.check()?;
                }
                ShapeChoice::Inline(shape) => form::Forms::new((**shape).clone()).check()?,
            }
        }
        let references = || std::iter::once(&self.references).chain(details().filter_map(|f| f.references.as_ref()));
        references().try_for_each(References::check)?;
        for pattern in self.names.iter().chain(references().filter_map(|references| references.special.as_ref())) {
            regex_lite::Regex::new(pattern).map_err(|error| Error::new(format!("bad pattern `{pattern}`: {error}")))?;
        }
        Ok(())
    }
}

impl McpFile {
    fn details(&self) -> Option<&DetailedFile> {
        match self {
            Self::Path(_) => None,
            Self::Detailed(file) => Some(file),
        }
    }
}
