//! Compares what is wanted, what is found and what we last wrote, and says what to change. Nothing here writes.
//!
//! An audit is the differences of an [`Assessment`]; a dry run is its [`Plan`], not applied.

pub mod adopt;
pub mod bridge;
mod cover;
pub mod drift;
pub mod inline_secrets;
pub mod leaving;
pub mod legacy;
pub mod plugins;
pub mod saved;
mod servers;
pub mod shown;
mod skill_doubles;
mod skill_leftovers;
mod skill_roots;
mod skill_secrets;
mod skill_spots;
mod skill_switches;
mod skills;
pub mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::config::{Config, ItemKind, Profile};
use crate::document::{Locator, Syntax};
use crate::host::FileLock;
use crate::model::{Checksum, Code, Error, Finding, Probe, Scope, is_chosen};
use crate::observe::{Areas, ClientView, SettingsFile, Snapshot, Source};
use crate::registry::{Dialect, Switch};
use crate::resolve::Resolver;
use crate::store::{Claim, Owned, Thing};
use shown::Harmless;

/// Its entries hold values from clients' files, so it cannot be printed. Each change carries its own masked diff.
#[derive(Default)]
pub struct Plan {
    pub files: Vec<FileChange>,
    pub paths: Vec<PathChange>,
    /// Changes to the ledger that need no write, such as adopting an entry that is already right.
    pub claims: Vec<Claim>,
    /// Why something that had to change is left as it is.
    pub refusals: Vec<Finding>,
    /// It is empty because a gate is closed.
    pub is_gated: bool,
}

#[derive(Clone)]
pub struct Target {
    pub path: PathBuf,
    pub syntax: Syntax,
    pub lock: Option<FileLock>,
    /// It belongs to a repository.
    pub is_shared: bool,
    /// Top-level keys that it needs if it is new.
    pub seed: Map<String, Value>,
}

pub struct FileChange {
    pub target: Target,
    pub entries: Vec<EntryChange>,
    pub drops_bom: bool,
    /// In place of entries: the whole new content.
    pub whole: Option<WholeChange>,
}

pub struct EntryChange {
    pub what: String,
    pub clients: Vec<String>,
    pub locator: Locator,
    /// What the plan read. If the entry has become something else, the plan is stale.
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// `after` and the diff, with all masked that may be a credential.
    pub shown_after: Option<Value>,
    pub diff: String,
    pub claim: Option<Claim>,
    /// It removes or overwrites something that we did not write.
    pub destroys: bool,
}

pub struct WholeChange {
    pub what: String,
    pub clients: Vec<String>,
    pub before: Option<Checksum>,
    /// None deletes the file.
    pub after: Option<Vec<u8>>,
    pub diff: Option<String>,
    pub claims: Vec<Claim>,
}

pub struct PathChange {
    pub what: String,
    pub clients: Vec<String>,
    /// With the links above it resolved, so that nothing is ever moved or deleted through one.
    pub path: PathBuf,
    pub before: Thing,
    pub after: Put,
    pub claims: Vec<Claim>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Put {
    Nothing,
    Link(PathBuf),
    CopyOf(PathBuf),
}

impl EntryChange {
    pub fn new(
        what: &str,
        target: &Target,
        locator: &Locator,
        before: Option<&Value>,
        after: Option<&Value>,
        harmless: &Harmless,
    ) -> Self {
        Self {
            what: what.to_owned(),
            clients: Vec::new(),
            locator: locator.clone(),
            before: before.cloned(),
            after: after.cloned(),
            shown_after: after.map(|after| harmless.mask(after)),
            diff: harmless.diff(target.syntax, locator, before, after),
            claim: None,
            destroys: false,
        }
    }

    fn of(self, view: &ClientView) -> Self {
        Self { clients: vec![view.id().to_owned()], ..self }
    }
}

impl Plan {
    pub fn changes_nothing(&self) -> bool {
        self.files.is_empty() && self.paths.is_empty()
    }

    pub fn file(&mut self, target: &Target) -> &mut FileChange {
        let index = self.files.iter().position(|file| file.target.path == target.path).unwrap_or_else(|| {
            self.files.push(FileChange { target: target.clone(), entries: Vec::new(), drops_bom: false, whole: None });
            self.files.len() - 1
        });
        &mut self.files[index]
    }

    /// Adds a change. If another client has already asked for the same one, it becomes that of both.
    pub fn change(&mut self, target: &Target, change: EntryChange) {
        let entries = &mut self.file(target).entries;
        match entries.iter_mut().find(|other| other.locator == change.locator) {
            Some(other) => other.clients.extend(change.clients),
            None => entries.push(change),
        }
    }

    fn pending(&self, path: &Path, locator: &Locator) -> Option<&EntryChange> {
        let file = self.files.iter().find(|file| file.target.path == path)?;
        file.entries.iter().find(|change| change.locator == *locator)
    }

    /// Appends another plan, whose changes come after ours.
    pub fn extend(&mut self, other: Self) {
        for file in other.files {
            let ours = self.file(&file.target);
            ours.entries.extend(file.entries);
            ours.drops_bom |= file.drops_bom;
            ours.whole = file.whole.or(ours.whole.take());
        }
        self.paths.extend(other.paths);
        self.claims.extend(other.claims);
        self.refusals.extend(other.refusals);
    }
}

impl Target {
    /// A file that no client locks.
    pub fn plain(path: &Path, is_shared: bool) -> Self {
        Self { path: path.to_owned(), syntax: Syntax::of_path(path), lock: None, is_shared, seed: Map::new() }
    }

    fn of_settings(file: &SettingsFile) -> Self {
        Self { syntax: file.syntax, lock: file.lock.clone(), ..Self::plain(&file.path, false) }
    }

    pub fn of(view: &ClientView, source: &Source) -> Self {
        let location = &source.location;
        Self {
            path: location.path.clone(),
            syntax: location.syntax,
            lock: location.lock.clone(),
            is_shared: location.scope == Scope::Project,
            seed: view.client.mcp.as_ref().map(|mcp| mcp.seed.clone()).unwrap_or_default(),
        }
    }
}

/// Sets or clears one of a client's switches.
fn switch_change(what: String, view: &ClientView, file: &SettingsFile, switch: &Switch, sets: bool) -> EntryChange {
    let before = file.document().and_then(|document| document.entry(&switch.locator));
    let (after, harmless) = (sets.then_some(&switch.value), Harmless::all_in(&switch.value));
    let change = EntryChange::new(&what, &Target::of_settings(file), &switch.locator, before, after, &harmless);
    EntryChange { destroys: sets && before.is_some(), ..change.of(view) }
}

pub fn unreadable(view: &ClientView, fault: &Error) -> Finding {
    let hint = "correct the file; trueup never writes one that it or the client cannot read";
    Finding::from_error(Code::FileUnreadable, fault, hint).client(view.id())
}

/// The code for an entry that its client would not take, and what to say of the entry.
pub fn misfit(raw: &Value, why: &str) -> (Code, String) {
    match why.starts_with(Dialect::NO_FORM) && Dialect::guess(raw).is_some() {
        true => (Code::McpWrongShape, "is in another client's shape, which this one does not read".to_owned()),
        false => (Code::McpInvalid, format!("would not load: {why}")),
    }
}

/// What one run is after.
pub struct Goal<'a> {
    pub config: &'a Config,
    pub extension: &'a crate::resolve::compose::Extension,
    pub profiles: &'a [&'a Profile],
    /// The run is about all active profiles, so an entry for any other is no longer wanted.
    pub has_all_profiles: bool,
    /// Empty for all clients.
    pub only_clients: &'a [String],
    pub resolver: Resolver<'a>,
    pub owned: &'a Owned,
    pub force: bool,
    pub prune: bool,
    /// Profiles that have passed their probe in this run, and so may replace a legacy entry of their own name.
    pub proven: &'a [String],
    /// A skill that the user has just switched on or off by name.
    pub toggled: Option<&'a str>,
}

impl Goal<'_> {
    pub fn scope(&self) -> Scope {
        if self.resolver.project.is_some() { Scope::Project } else { Scope::User }
    }

    /// Whether the client is one to set up. A user's client that is not installed is only ever reported.
    fn is_present(&self, view: &ClientView) -> bool {
        view.is_installed() || self.resolver.project.is_some()
    }

    /// Whether an unwanted item goes. What a layer keeps from a client, or what has been rejected, needs no `--prune`.
    fn removes(&self, kind: ItemKind, name: &str, client: &str) -> bool {
        let is_withheld = kind == ItemKind::Mcp
            && self.config.profiles.get(name).is_some_and(|profile| !profile.audience.includes(client));
        self.prune || is_withheld || self.extension.is_withdrawn(kind, name)
    }

    pub fn covers(&self, view: &ClientView) -> bool {
        self.is_present(view) && is_chosen(self.only_clients, view.id())
    }
}

/// How one client stands with one profile.
#[derive(Debug, Clone)]
pub struct Standing {
    pub client: String,
    pub profile: String,
    pub name: String,
    pub path: PathBuf,
    pub via_relay: bool,
    /// The client would load the entry as it is wanted.
    pub is_configured: bool,
    /// The entry has a credential of its own, which is not the one that the probe uses.
    pub keeps_own_credential: bool,
    /// A legacy entry has its name, and the plan replaces it with one that the client would load.
    pub replaces_legacy: bool,
}

impl Standing {
    /// Whether the client and the endpoint have a protocol era in common. The relay speaks both.
    pub fn shares_era(&self, view: &ClientView, probe: &Probe) -> bool {
        self.via_relay || view.client.mcp.as_ref().is_some_and(|mcp| probe.answered_in(mcp.eras()))
    }
}

#[derive(Default)]
pub struct Assessment {
    pub plan: Plan,
    pub differences: Vec<Finding>,
    pub standings: Vec<Standing>,
    /// The file and entry of each standing that is configured.
    configured: HashSet<(PathBuf, String)>,
    /// The clients whose skills were judged.
    pub skills_checked: Vec<String>,
    pub plugins_checked: bool,
}

impl Assessment {
    pub fn of(snapshot: &Snapshot, goal: &Goal<'_>, areas: Areas) -> Self {
        let mut assessment = Self::default();
        if areas.mcp {
            servers::assess(snapshot, goal, &mut assessment);
            bridge::assess(snapshot, goal, &mut assessment);
        }
        let has_skills =
            !goal.config.skills.repos.is_empty() || !goal.extension.skills.is_empty() || !goal.owned.skills.is_empty();
        if areas.skills && goal.toggled.is_none() {
            plugins::assess(snapshot, goal, &mut assessment);
        }
        if areas.skills && has_skills {
            skills::assess(snapshot, goal, &mut assessment);
        }
        assessment
    }

    fn refuse(&mut self, finding: Finding) {
        self.plan.refusals.push(finding.clone());
        self.differences.push(finding);
    }
}
