//! A client's MCP entries, and which of them it would really load.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::settings::USUAL_SECTIONS;
use super::{ClientView, Loaded, Settings, SettingsFile, Subject};
use crate::document::value::{at, is_hollow, merge};
use crate::document::{Locator, Pick, Quirk};
use crate::host::real_path;
use crate::model::{Error, Loading, Scope, Server};
use crate::registry::{self, Dialect, Mcp, McpLocation, Reading, Role, Switch};

/// One section of one file.
pub struct Source {
    pub location: McpLocation,
    /// For one project's section of the user's file, that project's key.
    pub project_key: Option<String>,
    pub loaded: Option<Arc<Loaded>>,
    /// The client reads it when it is started in this run's scope.
    pub is_in_effect: bool,
    /// Why it cannot be read, by us or by the client. It is then never written.
    pub fault: Option<Error>,
    /// The client cannot read past its byte order mark.
    pub has_fatal_bom: bool,
    pub entries: Vec<Entry>,
    /// Of the last entry of each name.
    positions: HashMap<String, usize>,
    /// Keys of the file under which servers stand that the client does not look at.
    pub stray_sections: Vec<&'static str>,
}

pub struct Entry {
    pub name: String,
    pub locator: Locator,
    pub raw: Value,
    /// What the client makes of this entry alone.
    pub reading: Result<Reading, String>,
    /// The same after it has been merged with weaker entries of its name, in a client that does that.
    pub merged: Option<Result<Reading, String>>,
    pub off: Vec<Off>,
    pub state: Loading,
}

/// What switches an entry off.
pub enum Off {
    Key(String),
    Setting(Box<SettingsFile>, Switch),
}

impl Off {
    pub fn describe(&self) -> String {
        match self {
            Self::Key(key) => format!("its `{key}` key"),
            Self::Setting(file, switch) => {
                let name = file.path.file_name().unwrap_or_default().to_string_lossy();
                format!("`{}` in {name}", switch.locator.section.join("."))
            }
        }
    }
}

impl Entry {
    pub fn effective(&self) -> &Result<Reading, String> {
        self.merged.as_ref().unwrap_or(&self.reading)
    }

    /// The server that the entry names, even if it is in another client's shape.
    pub fn server(&self) -> Option<Server> {
        self.reading.as_ref().map(|reading| reading.server.clone()).ok().or_else(|| Dialect::guess(&self.raw))
    }
}

impl Source {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.positions.get(name).map(|position| &self.entries[*position])
    }

    pub fn entry_at(&self, locator: &Locator) -> Option<&Entry> {
        let named = if let Pick::Key(name) = &locator.pick { self.entry(name) } else { None };
        named.into_iter().chain(&self.entries).find(|entry| entry.locator == *locator)
    }

    pub fn line(&self, locator: &Locator) -> Option<usize> {
        self.loaded.as_ref()?.document.line_of(locator)
    }

    /// The entry that makes the client refuse the whole file.
    pub fn stopper(&self, mcp: &Mcp) -> Option<&Entry> {
        self.entries.iter().find(|entry| mcp.bad_entry_stops_file && entry.effective().is_err())
    }
}

impl ClientView {
    /// The source that an entry of this name is written to: the one that holds it, else one that exists, else a new one.
    pub fn target(&self, name: &str, scope: Scope) -> Option<&Source> {
        let is_own = |source: &&Source| source.location.scope == scope && source.location.role == Role::Own;
        let own = || self.sources.iter().filter(is_own);
        let holding = own().find(|source| source.is_in_effect && source.entry(name).is_some());
        let existing = || own().find(|source| source.loaded.is_some() || source.fault.is_some());
        holding
            .or_else(existing)
            .or_else(|| own().find(|source| source.location.is_made_first))
            .or_else(|| own().next())
    }

    /// Why nothing can be said of `target`: it cannot be read, or a file of the client's that it is loaded with.
    pub fn blocking_fault<'a>(&'a self, target: &'a Source) -> Option<&'a Error> {
        let is_beside = |other: &&Source| {
            other.is_in_effect && other.location.role == Role::Own && other.location.scope == target.location.scope
        };
        target.fault.as_ref().or_else(|| self.sources.iter().filter(is_beside).find_map(|other| other.fault.as_ref()))
    }

    /// The definitions of a name that are in effect, strongest first.
    pub fn definitions<'a>(&'a self, name: &str) -> impl Iterator<Item = (&'a Source, &'a Entry)> {
        self.sources
            .iter()
            .filter(|source| source.is_in_effect)
            .filter_map(move |source| Some((source, source.entry(name)?)))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Source, &Entry)> {
        self.sources.iter().flat_map(|source| source.entries.iter().map(move |entry| (source, entry)))
    }
}

impl Subject<'_> {
    pub(super) fn sources(&self, settings: &Settings, is_installed: bool) -> Vec<Source> {
        let Some(mcp) = &self.client.mcp else { return Vec::new() };
        let (home, project) = (&self.observer.host.home, self.observer.project);
        let read_scope = |locations: Vec<McpLocation>| {
            let mut sources: Vec<Source> = locations.into_iter().map(|location| self.source(location, mcp)).collect();
            let existing = sources
                .iter_mut()
                .filter(|s| s.location.role == Role::Own && (s.loaded.is_some() || s.fault.is_some()));
            existing.skip(1).for_each(|source| source.is_in_effect &= !mcp.first_file_only);
            sources
        };
        let mut user = read_scope(self.places.mcp_locations(mcp, Scope::User, home));
        let mut of_project =
            project.map(|dir| read_scope(self.places.mcp_locations(mcp, Scope::Project, dir))).unwrap_or_default();
        for parent in project.filter(|_| mcp.reads_parents).into_iter().flat_map(|dir| dir.ancestors().skip(1)) {
            let own =
                self.places.mcp_locations(mcp, Scope::Project, parent).into_iter().filter(|l| l.role == Role::Own);
            of_project.extend(own.map(|location| self.source(McpLocation { role: Role::Read, ..location }, mcp)));
        }
        user.retain(|source| !of_project.iter().any(|other| other.location.path == source.location.path));
        let local =
            user.iter().find(|source| source.location.role == Role::Own).map(|main| self.local_sources(main, mcp));
        let (stronger, weaker) = if mcp.user_wins { (user, of_project) } else { (of_project, user) };
        let mut sources: Vec<Source> = local.into_iter().flatten().chain(stronger).chain(weaker).collect();
        if mcp.merges_fields {
            merge_layers(&mut sources);
        }
        self.judge(&mut sources, mcp, settings, is_installed);
        sources
    }

    pub(super) fn source(&self, location: McpLocation, mcp: &Mcp) -> Source {
        let loaded = self.load(&location.path, location.syntax, &location.section);
        let mut source = Source::of(location, loaded.clone().ok().flatten(), mcp);
        source.fault = source.fault.take().or(loaded.err());
        if let (Some(loaded), Role::Own) = (&source.loaded, source.location.role) {
            let holds_servers = |key: &&str| {
                let entries = loaded.document.value()[key].as_object();
                source.location.section.first().is_some_and(|own| own != key)
                    && entries.is_some_and(|entries| {
                        entries.values().any(|entry| entry.is_object() && Dialect::guess(entry).is_some())
                    })
            };
            source.stray_sections = USUAL_SECTIONS.into_iter().filter(holds_servers).collect();
        }
        source
    }

    /// The per-project sections of the user's file: all that hold something, or in a project run its own.
    fn local_sources(&self, main: &Source, mcp: &Mcp) -> Vec<Source> {
        let keys = mcp.local_at.as_deref().unwrap_or_default();
        let (Some(position), Some(loaded)) = (keys.iter().position(|key| key == "$project"), &main.loaded) else {
            return Vec::new();
        };
        let projects = at(loaded.document.value(), &keys[..position]).and_then(Value::as_object).into_iter().flatten();
        let holding = projects.filter(|(_, project)| at(project, &keys[position + 1..]).is_some_and(|s| !is_hollow(s)));
        let is_this_project =
            |key: &str| self.observer.project.is_some_and(|project| real_path(key.as_ref()) == project);
        let source = |(key, _): (&String, _)| {
            let section = keys.iter().map(|part| if part == "$project" { key } else { part }).cloned().collect();
            let location = McpLocation { scope: Scope::Local, section, ..main.location.clone() };
            let source = Source::of(location, Some(Arc::clone(loaded)), mcp);
            Source {
                project_key: Some(key.clone()),
                is_in_effect: self.observer.project.is_some(),
                fault: None,
                ..source
            }
        };
        holding.filter(|(key, _)| self.observer.project.is_none() || is_this_project(key)).map(source).collect()
    }

    fn judge(&self, sources: &mut [Source], mcp: &Mcp, settings: &Settings, is_installed: bool) {
        let mut taken = HashSet::new();
        for source in sources {
            let is_read = source.is_in_effect || source.location.scope == Scope::Local;
            let file_loads =
                is_read && source.fault.is_none() && !source.has_fatal_bom && source.stopper(mcp).is_none();
            let asks_trust = source.location.scope == Scope::Project && mcp.trust.is_some() && is_installed;
            for entry in &mut source.entries {
                let subject = registry::Subject { name: &entry.name, path: None, project: self.observer.project };
                let switches = Settings::holding(&settings.server_off, subject);
                entry.off.extend(switches.map(|(file, switch)| Off::Setting(file.clone().into(), switch)));
                entry.state = match entry.effective() {
                    Err(_) if is_read => Loading::Invalid,
                    _ if !file_loads => Loading::FileNotLoaded,
                    _ if source.is_in_effect && !taken.insert(entry.name.clone()) => Loading::Shadowed,
                    _ if !entry.off.is_empty() => Loading::Disabled,
                    _ if asks_trust && Settings::holding(&settings.trust, subject).next().is_none() => {
                        Loading::NeedsTrust
                    }
                    _ => Loading::Loaded,
                };
            }
        }
    }
}

impl Source {
    fn of(location: McpLocation, loaded: Option<Arc<Loaded>>, mcp: &Mcp) -> Self {
        let document = loaded.as_ref().map(|loaded| &loaded.document);
        let dialect = &location.dialect;
        let section = document.map_or(Ok(None), |document| document.section(&location.section, dialect.is_list()));
        let entry = |(name, raw): (&str, &Value)| Entry {
            name: name.to_owned(),
            locator: dialect.locator(&location.section, name),
            raw: raw.clone(),
            reading: dialect.read(raw),
            merged: None,
            off: mcp
                .off
                .iter()
                .filter_map(|setting| setting.key_in_entry(raw))
                .map(|key| Off::Key(key.to_owned()))
                .collect(),
            state: Loading::Loaded,
        };
        let entries: Vec<Entry> =
            section.iter().flatten().flat_map(|section| dialect.entries(section)).map(entry).collect();
        let but_bom: Vec<Quirk> = location.chokes_on.iter().copied().filter(|quirk| *quirk != Quirk::Bom).collect();
        let quirk = document.and_then(|document| document.find_quirk(&but_bom)).map(|error| {
            Error { message: format!("the client cannot read {}", error.message), ..error }.hint("remove it")
        });
        Self {
            fault: section.err().or(quirk).map(|error| error.in_file(&location.path)),
            has_fatal_bom: location.chokes_on.contains(&Quirk::Bom)
                && document.is_some_and(|d| d.find_quirk(&[Quirk::Bom]).is_some()),
            is_in_effect: location.role != Role::Ignored,
            project_key: None,
            positions: entries.iter().map(|entry| entry.name.clone()).zip(0..).collect(),
            stray_sections: Vec::new(),
            entries,
            location,
            loaded,
        }
    }
}

/// Lays each entry over the weaker ones of its name.
fn merge_layers(sources: &mut [Source]) {
    let mut below: HashMap<String, Value> = HashMap::new();
    for source in sources.iter_mut().rev().filter(|source| source.is_in_effect) {
        for entry in &mut source.entries {
            let merged = below.entry(entry.name.clone()).or_default();
            let is_layered = !merged.is_null();
            merge(merged, &entry.raw);
            entry.merged = is_layered.then(|| source.location.dialect.read(merged));
        }
    }
}
