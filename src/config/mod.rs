//! The user's file. Loading checks all of it, so that a mistake stops a run before anything is written.

mod audience;
mod bridge;
mod clients;
pub mod draft;
mod layers;
pub mod pasted;
mod profile;
mod running;
mod sign_in;
mod skills;
mod sources;
mod spec;
mod yaml_file;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

pub use audience::Audience;
pub use bridge::{BridgeConfig, SearchProvider};
pub use layers::{ItemKind, Layer, Pattern};
pub use profile::{Profile, TokenSource, is_loopback};
pub use running::{Choice, RunSpec, Running, Script};
pub use sign_in::{OAuth, Via};
pub use skills::SkillsConfig;
pub use sources::{LOCK_FILE, Origin, Source, SourceSpec, is_plain_name, stays_inside};
pub use spec::{ConfigFile, LegacyDetection, Silence, SkillMode, UrlPolicy};
pub use yaml_file::YamlFile;

use crate::document::{Document, Syntax};
use crate::host::{Host, real_path};
use crate::model::{Digest, Error, Result};
use crate::registry::Registry;
use layers::LayerSpec;
use spec::{ProfileSpec, SourceFile};

pub const SCHEMA_VERSION: u32 = 1;
/// What a repository calls its config. It is never loaded unasked.
pub const PROJECT_FILE: &str = "trueup.yaml";

/// What `init` calls the schema that it puts beside a config.
pub const SCHEMA_FILE: &str = "trueup.schema.json";

/// The JSON Schema of the config.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(ConfigFile).to_value())
}

/// The ready-made profiles: each key with the text of its file.
pub static READY_MADE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

/// One config, on top of any wider ones: the system's, then the user's, then a repository's.
pub struct Config {
    /// The narrowest file.
    pub file: YamlFile,
    /// Its path with links resolved. The ledger knows a config by it.
    pub identity: PathBuf,
    /// Every config file, widest first.
    pub files: Vec<PathBuf>,
    /// The wider files, in a run on a repository. What they choose belongs in the user's scope.
    pub dormant_files: Vec<PathBuf>,
    /// The files that the narrowest names in `profile_sources`.
    pub profile_files: Vec<PathBuf>,
    /// Of all those files.
    pub digest: Digest,
    pub profiles: IndexMap<String, Profile>,
    pub active: Vec<String>,
    pub skills: SkillsConfig,
    pub sources: Vec<Source>,
    pub layers: Vec<Layer>,
    pub teams: Vec<String>,
    pub inventory: InventoryConfig,
    pub running: Running,
    pub bridge: BridgeConfig,
    pub registry: Registry,
    pub require_clients: Vec<String>,
    /// The clients that a narrower file ignores, although a wider one's layers require items of them.
    pub ignored_under_layers: Vec<String>,
    pub silence: Vec<Silence>,
    /// The overrides behind `registry`, for a narrower file to add to.
    overrides: IndexMap<String, Value>,
}

#[derive(Default)]
pub struct InventoryConfig {
    pub projects: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}

/// The profiles and layers of a file in a source. Its other keys are for those who use it as their own config.
#[derive(Default)]
pub struct Declared {
    pub profiles: IndexMap<String, Profile>,
    pub layers: Vec<Layer>,
}

impl Declared {
    pub fn read(file: &YamlFile, host: &Host, registry: &Registry) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Spec {
            profiles: IndexMap<String, ProfileSpec>,
            layers: Vec<LayerSpec>,
        }
        check_version(file)?;
        let Spec { profiles, layers } = file.typed()?;
        Self::check(file, profiles, layers, host, registry)
    }

    fn check(
        file: &YamlFile,
        profiles: IndexMap<String, ProfileSpec>,
        layers: Vec<LayerSpec>,
        host: &Host,
        registry: &Registry,
    ) -> Result<Self> {
        let profile = |(key, spec): (String, _)| {
            Ok((key.clone(), profile::Checker { file, key: &key, host, registry }.check(spec)?))
        };
        let layer = |(index, spec)| Layer::check(spec, file, index, registry);
        Ok(Self {
            profiles: profiles.into_iter().map(profile).collect::<Result<_>>()?,
            layers: layers.into_iter().enumerate().map(layer).collect::<Result<_>>()?,
        })
    }
}

impl Config {
    /// The config's path, and whether the user named it.
    pub fn locate(host: &Host, flag: Option<&Path>) -> (PathBuf, bool) {
        match flag.or_else(|| host.var("TRUEUP_CONFIG").map(Path::new)) {
            Some(named) => (host.absolute(named), true),
            None => (host.default_config(), false),
        }
    }

    /// A config that asks for nothing.
    pub fn blank() -> Self {
        Self {
            file: YamlFile { path: PathBuf::new(), document: Document::blank(Syntax::Yaml) },
            identity: PathBuf::new(),
            files: Vec::new(),
            dormant_files: Vec::new(),
            profile_files: Vec::new(),
            digest: Digest::of(""),
            profiles: IndexMap::new(),
            active: Vec::new(),
            skills: SkillsConfig::default(),
            sources: Vec::new(),
            layers: Vec::new(),
            teams: Vec::new(),
            inventory: InventoryConfig::default(),
            running: Running::default(),
            bridge: BridgeConfig::default(),
            registry: Registry::default(),
            require_clients: Vec::new(),
            ignored_under_layers: Vec::new(),
            silence: Vec::new(),
            overrides: IndexMap::new(),
        }
    }

    /// One file alone, with no sources.
    pub fn check(host: &Host, file: YamlFile) -> Result<Self> {
        let config = Self::blank().narrowed_by(host, file)?;
        config.select(&config.active).map_err(|error| config.file.at(&["active_profile"], error))?;
        Ok(config)
    }

    pub fn known_as(self, identity: PathBuf) -> Self {
        Self { identity, ..self }
    }

    /// Keeps all that this config defines and forbids, and drops what it chooses.
    pub fn dormant(mut self) -> Self {
        self.skills.dormant_repos.clone_from(&self.skills.repos);
        self.skills.disabled.clear();
        Self { dormant_files: self.files.clone(), active: Vec::new(), ..self }
    }

    /// This config with a narrower file on top. That can add to it, and replace none of its profiles or sources.
    pub fn narrowed_by(mut self, host: &Host, file: YamlFile) -> Result<Self> {
        check_version(&file)?;
        let spec: ConfigFile = file.typed()?;
        let ignored_before = clients::ignored(&self.registry);
        clients::lay_over(&mut self.registry, &mut self.overrides, &file, &spec.clients)?;
        for id in clients::ignored(&self.registry).into_iter().filter(|id| !ignored_before.contains(id)) {
            if self.require_clients.contains(&id) && self.dormant_files.is_empty() {
                let error = Error::new(format!("a wider config requires the client {id}, so it cannot be ignored"));
                return Err(file.at(&["clients"], error.hint("take out its `ignore`")));
            }
            let requires = |layer: &Layer| !layer.required.is_empty() && layer.reaches(Some(&id));
            if self.dormant_files.is_empty() && self.layers.iter().any(requires) {
                self.ignored_under_layers.push(id);
            }
        }
        // A repository is written for its own clients, if it names any.
        if !self.dormant_files.is_empty() && !spec.require_clients.is_empty() {
            self.require_clients.clear();
        }
        let registry = &self.registry;
        let id =
            |keys: &[&str], name: &str| registry.id_of(name).map(str::to_owned).map_err(|error| file.at(keys, error));
        let paths = |listed: &[String]| listed.iter().map(|path| host.resolve(path, file.folder())).collect::<Vec<_>>();
        let redefined = |kind: &str, key: &str, wider: &Path| {
            let error =
                Error::new(format!("`{key}` is already defined in {}", host.shown(wider))).hint("choose another key");
            file.at(&[kind, key], error)
        };

        let mut texts = self.digest.to_string() + &file.document.to_text();
        let Declared { mut profiles, layers } = Declared::check(&file, spec.profiles, spec.layers, host, registry)?;
        self.profile_files = paths(&spec.profile_sources);
        for path in &self.profile_files {
            let missing =
                || Error::new(format!("{} does not exist", path.display())).hint("correct the path, or remove it");
            let source = YamlFile::read(path)?.ok_or_else(|| file.at(&["profile_sources"], missing()))?;
            check_version(&source)?;
            profiles.extend(
                Declared::check(&source, source.typed::<SourceFile>()?.profiles, Vec::new(), host, registry)?.profiles,
            );
            texts += &source.document.to_text();
        }
        for (key, profile) in profiles {
            let is_required = || {
                self.layers.iter().flat_map(|layer| &layer.required).any(|item| item.matches(ItemKind::Mcp, &key, &[]))
            };
            match self.profiles.get(&key) {
                // A repository may have its own server under a key that the user happens to use too.
                Some(wider) if self.dormant_files.is_empty() || is_required() => {
                    return Err(redefined("profiles", &key, &wider.file));
                }
                _ => drop(self.profiles.insert(key, Profile { config: file.path.clone(), ..profile })),
            }
        }
        for (name, source) in spec.sources {
            if let Some(wider) = self.sources.iter().find(|wider| wider.name == name) {
                return Err(redefined("sources", &name, &wider.config));
            }
            self.sources.push(Source::check(&name, source, &file)?);
        }
        for rule in spec.silence {
            self.silence.push(Silence {
                client: rule.client.as_deref().map(|name| id(&["silence"], name)).transpose()?,
                spares_errors: !self.layers.is_empty(),
                ..rule
            });
        }
        for name in spec.require_clients.iter() {
            self.require_clients.push(id(&["require_clients"], name)?);
        }
        self.skills.add(spec.skills, &file, host, registry)?;
        let running = Running { harnesses: spec.harnesses, defaults: spec.run, scripts: spec.scripts };
        self.running.add(running, &file, host, registry)?;
        self.inventory.projects.extend(paths(&spec.inventory.projects));
        self.inventory.folders.extend(paths(&spec.inventory.folders));
        self.bridge = spec.bridge.over(self.bridge, &file)?;
        self.active.extend(spec.active_profile.0);
        self.teams.extend(spec.teams.0);
        self.layers.extend(layers);
        self.files.push(file.path.clone());
        Ok(Self { identity: real_path(&file.path), digest: Digest::of(texts), file, ..self })
    }

    pub fn profile(&self, key: &str) -> Result<&Profile> {
        self.profiles.get(key).ok_or_else(|| Error::unknown("profile", key, self.profiles.keys().map(String::as_str)))
    }

    /// The profiles with these keys, checked to get entries of different names in every client.
    pub fn select(&self, keys: &[String]) -> Result<Vec<&Profile>> {
        let keys: indexmap::IndexSet<&String> = keys.iter().collect();
        let selected = keys.iter().map(|key| self.profile(key)).collect::<Result<Vec<_>>>()?;
        clients::check_entry_names(self, &selected).map(|()| selected)
    }
}

fn check_version(file: &YamlFile) -> Result<()> {
    match file.document.value()["schema_version"].as_u64().filter(|version| *version != u64::from(SCHEMA_VERSION)) {
        None => Ok(()),
        Some(version) => {
            let error = Error::new(format!("this trueup reads schema_version {SCHEMA_VERSION}, not {version}"));
            Err(file.at(&["schema_version"], error.hint("correct the number, or update trueup")))
        }
    }
}
