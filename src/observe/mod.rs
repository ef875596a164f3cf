//! The machine as a [`Snapshot`]. Observing reads files, and starts no process and opens no socket.

mod documents;
mod hooks;
mod plugins;
mod presence;
mod servers;
mod settings;
mod sieve;
mod sightings;
mod skill_folders;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use documents::{Documents, Loaded};
pub use hooks::Hook;
pub use plugins::{Plugin, marketplace_listing};
pub use presence::installed_version;
pub use servers::{Entry, Off, Source};
pub use settings::{Settings, SettingsFile};
pub use sieve::Sieve;
pub use sightings::{Contents, Sighting, Via};
pub use skill_folders::{Placed, SkillFolder};

use crate::document::Interest;
use crate::host::Host;
use crate::model::Scope;
use crate::registry::{Client, Places, Registry};
use crate::skills::Library;
use crate::store::Ledger;

/// The questions that a run asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Areas {
    pub mcp: bool,
    pub skills: bool,
    pub hooks: bool,
    pub plugins: bool,
}

impl Areas {
    /// All that an audit judges.
    pub const ALL: Self = Self { mcp: true, skills: true, hooks: true, plugins: false };
    /// All that a client can load.
    pub const ITEMS: Self = Self { mcp: true, skills: true, plugins: true, hooks: false };
    pub const NONE: Self = Self { mcp: false, skills: false, hooks: false, plugins: false };
    pub const MCP: Self = Self { mcp: true, ..Self::NONE };
    pub const SKILLS: Self = Self { skills: true, ..Self::NONE };
}

pub struct Observer<'a> {
    pub host: &'a Host,
    pub registry: &'a Registry,
    pub ledger: &'a Ledger,
    pub documents: &'a Documents,
    /// The repository to look at, in place of the user's scope.
    pub project: Option<&'a Path>,
    /// With one, a snapshot may lack the entries of other projects that do not matter.
    pub sieve: Option<&'a Sieve>,
}

pub struct Snapshot {
    pub clients: Vec<ClientView>,
    pub library: Library,
    /// Each path once, however many clients read it.
    pub skill_folders: Vec<SkillFolder>,
}

pub struct ClientView {
    pub client: Arc<Client>,
    /// What shows that it is installed. Empty if nothing does.
    pub signs: Vec<PathBuf>,
    /// The places that hold its MCP servers, strongest first.
    pub sources: Vec<Source>,
    pub settings: Settings,
    /// The variables that the client sets for itself.
    pub own_variables: Vec<String>,
    /// Indexes into [`Snapshot::skill_folders`], in the client's order of preference.
    pub skill_folders: Vec<usize>,
    /// None if the registry does not say where its hooks are, or they were not asked for.
    pub hooks: Option<Vec<Hook>>,
    pub plugins: Vec<Plugin>,
    /// Its records of plugins that could not be read.
    pub plugin_faults: Vec<crate::model::Error>,
}

impl ClientView {
    pub fn id(&self) -> &str {
        &self.client.id
    }

    pub fn is_installed(&self) -> bool {
        !self.signs.is_empty()
    }
}

/// One client on one host: what every part of observing it needs.
struct Subject<'a> {
    observer: &'a Observer<'a>,
    client: &'a Client,
    places: Places<'a>,
    /// Everything that is read from any of its files, so that a large one is scanned once.
    interest: Interest,
}

impl Subject<'_> {
    /// Where the relative locations of the run's own scope start.
    fn base(&self) -> &Path {
        self.observer.project.unwrap_or(&self.observer.host.home)
    }
}

impl Observer<'_> {
    pub fn scope(&self) -> Scope {
        if self.project.is_some() { Scope::Project } else { Scope::User }
    }

    /// The clients that are installed, each with what shows it.
    pub fn installed(&self) -> Vec<(Arc<Client>, Vec<PathBuf>)> {
        let clients = self.registry.candidates(self.host).into_iter().filter_map(|id| self.registry.client(id));
        clients
            .map(|client| (self.signs(&client), client))
            .filter(|(signs, _)| !signs.is_empty())
            .map(|(s, c)| (c, s))
            .collect()
    }

    pub fn signs(&self, client: &Client) -> Vec<PathBuf> {
        presence::signs(client, self.host, self.ledger)
    }

    fn subject<'a>(&'a self, client: &'a Client) -> Subject<'a> {
        self.subject_with(client, &Interest::Whole)
    }

    fn subject_with<'a>(&'a self, client: &'a Client, of_projects: &Interest) -> Subject<'a> {
        Subject {
            observer: self,
            client,
            places: Places::of(client, self.host),
            interest: settings::interest(client, self.project, self.host.platform, of_projects),
        }
    }

    /// The folders that a client has a record of having worked in.
    pub fn projects_known_to(&self, client: &Client) -> Vec<PathBuf> {
        self.subject(client).known_projects()
    }

    /// The plugin marketplaces that a client uses, each with its folder on this machine.
    pub fn marketplaces(&self, client: &Client) -> indexmap::IndexMap<String, PathBuf> {
        self.subject(client).marketplaces()
    }

    /// A client's files in the observer's project, without the user's.
    pub fn project_sources(&self, client: &Client) -> Vec<Source> {
        let subject = self.subject(client);
        let sources = |mcp| {
            let locations = subject.places.mcp_locations(mcp, Scope::Project, subject.base());
            locations.into_iter().map(|location| subject.source(location, mcp)).collect()
        };
        client.mcp.as_ref().map(sources).unwrap_or_default()
    }

    pub fn snapshot(&self, clients: Vec<(Arc<Client>, Vec<PathBuf>)>, areas: Areas, library: Library) -> Snapshot {
        let mut folders = skill_folders::Folders::default();
        let view = |(client, signs): (Arc<Client>, Vec<PathBuf>)| {
            let subject = self.subject_with(&client, &self.sifted(&client).unwrap_or(Interest::Whole));
            let settings = subject.settings(areas);
            let sources = if areas.mcp { subject.sources(&settings, !signs.is_empty()) } else { Vec::new() };
            let skill_folders = if areas.skills { folders.add_those_of(&subject, &settings) } else { Vec::new() };
            let hooks = areas.hooks.then(|| subject.hooks()).flatten();
            let own_variables = if areas.mcp { subject.own_variables() } else { Vec::new() };
            let (plugins, plugin_faults) = if areas.plugins { subject.plugins(&settings) } else { Default::default() };
            ClientView { plugins, plugin_faults, client, signs, sources, settings, own_variables, skill_folders, hooks }
        };
        let clients = clients.into_iter().map(view).collect();
        Snapshot { clients, skill_folders: folders.read(&library, self.ledger), library }
    }
}
