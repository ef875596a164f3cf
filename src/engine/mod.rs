//! The use cases. Every front end calls these, and none has logic of its own.

mod adopt;
mod approvals;
mod backup;
mod bridge;
mod bridge_rules;
mod catalog;
mod check;
mod chip;
mod clients;
mod config_edit;
mod conversations;
mod details;
mod evals;
mod explain;
mod fleet;
mod history;
mod import;
mod inventory;
mod lint;
mod loading;
mod login;
mod new_source;
mod previews;
mod profiles;
mod reconcile;
mod restore;
mod revisions;
mod runs;
mod saved_plans;
mod scopes;
mod skills;
mod usage;
mod watch;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use backup::{ArchivedListing, BackedUp};
pub use bridge_rules::BridgeChange;
pub use catalog::{Candidate, Changes, Review, SourceListing, SourceState};
pub use clients::ClientListing;
pub use conversations::{Available, Loaded};
pub use details::{HookListing, Setting};
pub use evals::{EvalFilter, Imported};
pub use explain::Explanation;
pub use fleet::Merge;
pub use history::RunListing;
pub use login::Login;
pub use new_source::NewSource;
pub use previews::Preview;
pub use profiles::{NewProfile, ProfileListing};
pub use reconcile::Reconcile;
pub use revisions::SkillHistory;
pub use runs::{HarnessListing, LogChunk, NewHarness, Prepared, RunDefaults, RunRequest, Session, Started};
pub use saved_plans::Job;
pub use skills::Tagging;
pub use usage::{Idle, Unused};
pub use watch::{Round, Writes, follow, watch};

use crate::config::{Config, Profile};
use crate::host::files::Stamp;
use crate::host::{Host, real_path, stall};
use crate::model::{Error, Report, Result, Scope};
use crate::observe::{Areas, Documents, Observer, Sieve, Snapshot};
use crate::plan::Goal;
use crate::registry::{Client, Registry};
use crate::resolve::Resolver;
use crate::resolve::compose::Extension;
use crate::skills::Library;
use crate::store::{Ledger, Owned, Store};

/// What a run is narrowed to, as the user spelled it.
#[derive(Debug, Default, Clone)]
pub struct Selection {
    pub config: Option<PathBuf>,
    pub profiles: Vec<String>,
    pub clients: Vec<String>,
    pub project: Option<PathBuf>,
}

/// How a run ended. The numbers are the exit codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Compliant = 0,
    Findings = 1,
    Refused = 2,
}

pub struct Conclusion {
    pub report: Report,
    pub exit: Exit,
}

#[derive(Clone)]
pub struct Engine {
    pub host: Arc<Host>,
    /// Where the config is, or would be.
    pub config_path: PathBuf,
    is_config_named: bool,
    /// The configs that it adds to, widest first. They need not exist.
    wider_configs: Vec<PathBuf>,
    config: Option<Arc<Config>>,
    extension: Arc<Extension>,
    witness: Arc<previews::Witness>,
    store: Store,
    documents: Arc<Documents>,
    sieve: Option<Sieve>,
    /// As `--profile` names them. Empty for the config's active ones.
    profile_keys: Vec<String>,
    /// Ids. Empty for all clients.
    only_clients: Vec<String>,
    /// Ids, as `--signed-in` names them.
    signed_in: Vec<String>,
    /// A real path.
    project: Option<PathBuf>,
}

/// One observation, with the ledger as it was then.
struct Look {
    snapshot: Snapshot,
    ledger: Ledger,
    ledger_stamp: Option<Stamp>,
}

impl Engine {
    pub fn has_config(&self) -> bool {
        self.config.is_some()
    }

    pub fn config(&self) -> Result<&Config> {
        self.config.as_deref().ok_or_else(|| {
            let error = Error::new(format!("there is no config at {}", self.host.shown(&self.config_path)));
            error.hint(
                self.ignored_config()
                    .unwrap_or_else(|| "run `trueup init`, or name one with `--config FILE`".to_owned()),
            )
        })
    }

    fn registry(&self) -> &Registry {
        static BUILT_IN: std::sync::LazyLock<Registry> = std::sync::LazyLock::new(Registry::default);
        self.config.as_ref().map_or(&BUILT_IN, |config| &config.registry)
    }

    fn client_id(&self, name: &str) -> Result<String> {
        self.registry().id_of(name).map(str::to_owned)
    }

    fn scope(&self) -> Scope {
        if self.project.is_some() { Scope::Project } else { Scope::User }
    }

    /// The profiles of this run.
    pub fn profiles(&self) -> Result<Vec<&Profile>> {
        let config = self.config()?;
        config.select(if self.profile_keys.is_empty() { &config.active } else { &self.profile_keys })
    }

    fn observer<'a>(&'a self, ledger: &'a Ledger) -> Observer<'a> {
        let (host, documents) = (&self.host, &self.documents);
        let (project, sieve) = (self.project.as_deref(), self.sieve.as_ref());
        Observer { host, registry: self.registry(), ledger, documents, project, sieve }
    }

    /// The same run, for looks that are only judged: nothing lists the entries of other projects from them.
    fn judging(&self) -> Self {
        Self { sieve: crate::audit::sieve(self.config.clone(), &self.extension.policy), ..self.clone() }
    }

    /// Does work that only reads, in a way that survives a mount which never answers.
    fn patiently<T: Send + 'static>(&self, work: impl Fn(&Self) -> T + Send + Sync + 'static) -> T {
        let engine = self.clone();
        stall::patiently(move || work(&engine))
    }

    fn look(&self, areas: Areas) -> Result<Look> {
        self.patiently(move |engine| engine.look_now(areas))
    }

    fn look_now(&self, areas: Areas) -> Result<Look> {
        let ledger_stamp = Stamp::of_path(&self.store.ledger_path());
        let ledger = self.store.ledger()?;
        Ok(Look { snapshot: self.snapshot(&ledger, areas), ledger, ledger_stamp })
    }

    /// A path to trueup that will still be there tomorrow.
    pub fn lasting_executable(&self) -> Result<PathBuf> {
        Resolver { host: &self.host, configs: &[], project: None }.lasting_executable()
    }

    fn owned<'a>(&self, ledger: &'a Ledger) -> &'a Owned {
        ledger.owned(&real_path(&self.config_path))
    }

    fn snapshot(&self, ledger: &Ledger, areas: Areas) -> Snapshot {
        self.snapshot_of(self.clients_to_observe(ledger), ledger, areas)
    }

    fn snapshot_of(&self, clients: Vec<(Arc<Client>, Vec<PathBuf>)>, ledger: &Ledger, areas: Areas) -> Snapshot {
        self.observer(ledger).snapshot(clients, areas, self.library(areas))
    }

    /// The installed clients, or for a project the required ones, and any that are asked for by name; each with its signs.
    fn clients_to_observe(&self, ledger: &Ledger) -> Vec<(Arc<Client>, Vec<PathBuf>)> {
        let observer = self.observer(ledger);
        let mut clients = if self.project.is_some() { Vec::new() } else { observer.installed() };
        let required = self.config.iter().flat_map(|config| &config.require_clients);
        for id in required.chain(&self.only_clients) {
            if let Some(client) =
                self.registry().client(id).filter(|_| clients.iter().all(|(other, _)| other.id != *id))
            {
                let signs = observer.signs(&client);
                clients.push((client, signs));
            }
        }
        clients.retain(|(client, _)| !client.ignore);
        clients
    }

    /// The skills that the config has, if the run is about skills.
    fn library(&self, areas: Areas) -> Library {
        self.config
            .as_ref()
            .filter(|_| areas.skills)
            .map_or_else(|| Library::of_repos(&[]), |config| self.extension.library(config))
    }

    fn goal<'a>(&'a self, profiles: &'a [&'a Profile], ledger: &'a Ledger) -> Result<Goal<'a>> {
        let config = self.config()?;
        Ok(Goal {
            config,
            extension: &self.extension,
            profiles,
            has_all_profiles: self.profile_keys.is_empty() && !self.extension.is_incomplete,
            only_clients: &self.only_clients,
            resolver: Resolver { host: &self.host, configs: &config.files, project: self.project.as_deref() },
            owned: ledger.owned(&config.identity),
            force: false,
            prune: false,
            proven: &[],
            toggled: None,
        })
    }

    /// A path as reports show it: from the project's root, or with `~` for the home folder.
    fn shown(&self, path: &Path) -> PathBuf {
        let in_project = self.project.as_ref().and_then(|project| path.strip_prefix(project).ok());
        in_project.map_or_else(|| self.host.shown(path), |inside| inside.to_string_lossy().replace('\\', "/")).into()
    }
}
