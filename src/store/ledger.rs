//! What is ours. It is the third state beside "wanted" and "found": only what it lists is ever pruned.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer};

use super::{Store, read_json, write_json};
use crate::document::{Locator, Scaffold};
use crate::model::{Digest, Result};

const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    version: u32,
    /// By the real path of the config that wrote it.
    pub configs: BTreeMap<PathBuf, Owned>,
    /// Files and folders that we made, which are no evidence that a client is installed.
    pub made: BTreeSet<PathBuf>,
    /// By file.
    pub scaffolds: BTreeMap<PathBuf, Vec<Scaffold>>,
    /// By file, oldest first.
    pub backups: BTreeMap<PathBuf, Vec<Backup>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owned {
    pub entries: Entries,
    /// By folder, then by name.
    pub skills: BTreeMap<PathBuf, BTreeMap<String, SkillRecord>>,
}

/// By file and place. They are stored as a list.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Vec<EntryRecord>")]
pub struct Entries(IndexMap<(PathBuf, Locator), EntryRecord>);

impl Entries {
    pub fn iter(&self) -> impl Iterator<Item = &EntryRecord> {
        self.0.values()
    }
}

impl From<Vec<EntryRecord>> for Entries {
    fn from(records: Vec<EntryRecord>) -> Self {
        Self(records.into_iter().map(|record| ((record.file.clone(), record.locator.clone()), record)).collect())
    }
}

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EntryRecord {
    pub file: PathBuf,
    pub locator: Locator,
    pub client: String,
    pub project: Option<PathBuf>,
    pub item: Item,
    pub origin: Origin,
    /// The headers and variables that we wrote, as `headers.NAME` and `env.NAME`. Others are the user's.
    pub fields: Vec<String>,
    /// Of the entry as we left it.
    pub digest: Digest,
}

/// What an entry is there for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    Profile(String),
    /// A client's own switch that turns this skill off.
    SkillSwitch(String),
    /// A setting by which the client installs this plugin.
    Plugin(String),
    /// The status line, or the plugin, that shows the loaded skills.
    Chip,
    /// The entry that starts the bridge. It is wanted until it is disconnected.
    Bridge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Created,
    Adopted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkillRecord {
    Link(PathBuf),
    Copy(Digest),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backup {
    pub path: PathBuf,
    /// It holds something that exists nowhere else, so it is never pruned.
    pub precious: bool,
    /// An undo made it.
    pub of_undo: bool,
}

/// One change to what a config owns. No record gives the thing up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
    Entry { file: PathBuf, locator: Locator, record: Option<Box<EntryRecord>> },
    Skill { path: PathBuf, record: Option<SkillRecord> },
}

impl Default for Ledger {
    fn default() -> Self {
        let (configs, made, scaffolds, backups) = Default::default();
        Self { version: VERSION, configs, made, scaffolds, backups }
    }
}

impl Store {
    pub fn ledger_path(&self) -> PathBuf {
        self.folder.join("ledger.json")
    }

    pub fn ledger(&self) -> Result<Ledger> {
        Ok(read_json(&self.ledger_path(), VERSION)?.unwrap_or_default())
    }

    pub fn save_ledger(&self, ledger: &Ledger) -> Result<()> {
        write_json(&self.ledger_path(), ledger)
    }
}

impl Ledger {
    pub fn owned(&self, config: &Path) -> &Owned {
        static NOTHING: LazyLock<Owned> = LazyLock::new(Owned::default);
        self.configs.get(config).unwrap_or(&NOTHING)
    }

    /// Whether the path is a file, folder, link or copy that some config made.
    pub fn is_ours(&self, path: &Path) -> bool {
        self.made.contains(path) || self.configs.values().any(|owned| owned.skill(path).is_some())
    }

    pub fn claim(&mut self, config: &Path, claim: &Claim) {
        let owned = self.configs.entry(config.to_owned()).or_default();
        match claim {
            Claim::Entry { file, locator, record } => {
                let place = (file.clone(), locator.clone());
                match record {
                    Some(record) => owned.entries.0.insert(place, (**record).clone()),
                    None => owned.entries.0.shift_remove(&place),
                };
            }
            Claim::Skill { path, record } => {
                let Some((folder, name)) = split(path) else { return };
                let names = owned.skills.entry(folder.to_owned()).or_default();
                match record {
                    Some(record) => names.insert(name.to_owned(), record.clone()),
                    None => names.remove(name),
                };
                if names.is_empty() {
                    owned.skills.remove(folder);
                }
            }
        }
    }
}

impl EntryRecord {
    pub fn claim(self) -> Claim {
        Claim::Entry { file: self.file.clone(), locator: self.locator.clone(), record: Some(self.into()) }
    }

    pub fn release(&self) -> Claim {
        Claim::Entry { file: self.file.clone(), locator: self.locator.clone(), record: None }
    }
}

impl Owned {
    pub fn entry(&self, file: &Path, locator: &Locator) -> Option<&EntryRecord> {
        self.entries.0.get(&(file.to_owned(), locator.clone()))
    }

    pub fn skill(&self, path: &Path) -> Option<&SkillRecord> {
        let (folder, name) = split(path)?;
        self.skills.get(folder)?.get(name)
    }

    /// The claim that would put back what `claim` replaces.
    pub fn inverse(&self, claim: &Claim) -> Claim {
        match claim.clone() {
            Claim::Entry { file, locator, .. } => {
                Claim::Entry { record: self.entry(&file, &locator).cloned().map(Box::new), file, locator }
            }
            Claim::Skill { path, .. } => Claim::Skill { record: self.skill(&path).cloned(), path },
        }
    }
}

fn split(path: &Path) -> Option<(&Path, &str)> {
    Some((path.parent()?, path.file_name()?.to_str()?))
}
