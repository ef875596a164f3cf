//! Makes one flat config of the configs, approved sources and layers that apply in a place.
//!
//! Afterwards the active profiles, the disabled skills and the plugins say who gets what, and nothing later knows of layers.

mod layers;
mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::policy::{Basis, Offer, Policy};
use crate::catalog::{Lock, Shelf, ToolPins};
use crate::config::{Audience, Config, ItemKind, LOCK_FILE, SkillMode};
use crate::host::Host;
use crate::host::progress::map_in_parallel;
use crate::model::{Code, Error, Finding, Result};
use crate::skills::Library;

/// What sources and layers add to a config.
#[derive(Default)]
pub struct Extension {
    pub policy: Policy,
    pub offers: Vec<Offer>,
    /// The skills of sources, each with its name and folder.
    pub skills: Vec<(String, PathBuf)>,
    pub plugins: Vec<WantedPlugin>,
    /// By profile.
    pub tool_pins: BTreeMap<String, ToolPins>,
    /// For each profile that comes from a source, that source.
    pub profile_sources: BTreeMap<String, String>,
    /// Sources that are not approved, and the like.
    pub notices: Vec<Finding>,
    /// An approved source is not on this machine yet, so what is not listed may still be wanted.
    pub is_incomplete: bool,
    /// The items of a version that was approved and has since been rejected.
    pub withdrawn: Vec<(ItemKind, String)>,
}

pub struct WantedPlugin {
    pub name: String,
    pub folder: PathBuf,
    pub shelf: Shelf,
    pub audience: Audience,
    /// The clients that install it whole. The others get its skills and servers separately.
    pub installers: Vec<String>,
    /// Its kinds of part that cannot be delivered separately.
    pub left_out: Vec<&'static str>,
    pub skills: Vec<String>,
    pub profiles: Vec<String>,
}

struct Composer<'a> {
    config: &'a mut Config,
    host: &'a Host,
    project: Option<&'a Path>,
    out: Extension,
}

pub fn compose(config: &mut Config, host: &Host, project: Option<&Path>) -> Result<Extension> {
    let mut composer = Composer { config, host, project, out: Extension::default() };
    composer.add_own_items();
    let lock_paths: indexmap::IndexSet<PathBuf> =
        composer.config.files.iter().map(|file| file.with_file_name(LOCK_FILE)).collect();
    for lock in lock_paths.iter().map(|path| Lock::read(path)) {
        let lock = lock?;
        for source in composer.config.sources.clone().iter().filter(|source| source.lock_path() == lock.path) {
            composer.add_source(source, &lock)?;
        }
        composer.out.tool_pins.extend(lock.tools);
    }
    composer.apply_layers()?;
    let Composer { config, mut out, .. } = composer;
    out.notices.extend(config.ignored_under_layers.iter().map(|id| {
        let message = "it is ignored, so it does not get what the layers of a wider config require";
        let finding = Finding::new(Code::PolicyUnmet, message, "take out its `ignore`").client(id);
        finding.at(&config.file.path, None).error_only_if(false)
    }));
    if config.skills.mode == SkillMode::Root && !out.skills.is_empty() {
        let error =
            Error::new("`mode: root` links one folder, and skills come from sources too").hint("use `mode: per-skill`");
        return Err(config.file.at(&["skills", "mode"], error));
    }
    config.select(&config.active).map_err(|error| config.file.at(&["active_profile"], error))?;
    Ok(out)
}

impl Composer<'_> {
    fn offer(&mut self, kind: ItemKind, name: &str, groups: Vec<String>, basis: Basis) {
        self.out.offers.push(Offer { kind, name: name.to_owned(), groups, basis });
    }

    fn add_own_items(&mut self) {
        for key in self.config.profiles.keys().cloned().collect::<Vec<_>>() {
            self.offer(
                ItemKind::Mcp,
                &key,
                Vec::new(),
                if self.config.active.contains(&key) { Basis::Chosen } else { Basis::Dormant },
            );
        }
    }
}

/// The skills of the config's own repos.
pub fn skill_offers(config: &Config) -> Vec<Offer> {
    let of_repo = |repo: &PathBuf| {
        let basis = if config.skills.dormant_repos.contains(repo) { Basis::Dormant } else { Basis::Chosen };
        let offer = |skill: crate::skills::Skill| {
            let folders = skill.path.parent().and_then(|parent| parent.strip_prefix(repo).ok()).into_iter().flatten();
            Offer {
                kind: ItemKind::Skill,
                groups: folders.map(|name| name.to_string_lossy().into_owned()).collect(),
                name: skill.name,
                basis,
            }
        };
        Library::under(repo).skills.into_iter().map(offer).collect::<Vec<_>>()
    };
    config.skills.repos.iter().flat_map(of_repo).collect()
}

impl Extension {
    pub fn is_withdrawn(&self, kind: ItemKind, name: &str) -> bool {
        self.withdrawn.iter().any(|(own, other)| *own == kind && other == name)
    }

    /// The skills of the config's repos and of its sources.
    pub fn library(&self, config: &Config) -> Library {
        let of_sources = map_in_parallel(&self.skills, |(name, folder)| Library::named(folder, name));
        let mut library = Library::of_repos_and(&config.skills.repos, of_sources.into_iter().flatten());
        library.is_complete &= !self.is_incomplete;
        library
    }
}
