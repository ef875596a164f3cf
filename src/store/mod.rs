//! Our own state, in an owner-only folder. No file here holds a credential, except the backups and the credential store.

mod bookmarks;
pub mod bridge;
pub mod conversations;
mod credentials;
mod evals;
mod history;
mod journal;
mod launches;
mod ledger;
mod trust;
mod usage;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use credentials::{Account, Credentials, CredentialsLock, Place, Slot};
pub use evals::{EvalLink, EvalRecord};
pub use history::{Archived, Content, History, Revision, SavedFile};
pub use journal::{EntryStep, FileStep, Journal, PathStep, Run, RunId, Step, Thing};
pub use launches::LaunchFolder;
pub use ledger::{Backup, Claim, EntryRecord, Item, Ledger, Origin, Owned, SkillRecord};
pub use trust::Trust;
pub use usage::{Occurrence, SECONDS_PER_DAY, UsageCounts, UsageIndex, UsageSource, UsageSubject};

use crate::host::replace::{self, Access};
use crate::host::{FileLock, Held, Host, LockStyle, files, git, is_held};
use crate::model::{Error, Result, limits};

#[derive(Debug, Clone)]
pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    pub fn of(host: &Host) -> Self {
        Self { folder: host.state_dir() }
    }

    fn lock_path(&self) -> PathBuf {
        self.folder.join("lock")
    }

    /// Makes other trueup processes wait before they write.
    pub fn lock(&self) -> Result<Held> {
        replace::create_private_folder(&self.folder)?;
        let held = FileLock { style: LockStyle::Flock, path: self.lock_path() }.acquire(Duration::from_secs(120))?;
        self.keep_out_of_git().map(|()| held)
    }

    /// Where the home folder is itself a work tree, backups and credentials must not get committed from here.
    fn keep_out_of_git(&self) -> Result<()> {
        let ignore_file = self.folder.join(".gitignore");
        if !files::exists(&ignore_file) && git::work_tree(&self.folder).is_some() {
            replace::write(&ignore_file, &[b"*\n"], Access::OwnerOnly)?;
        }
        Ok(())
    }

    fn is_locked(&self) -> bool {
        is_held(&self.lock_path())
    }

    /// Where backups go that must not stand beside their file.
    pub fn backups(&self) -> PathBuf {
        self.folder.join("backups")
    }
}

fn damaged(path: &Path, error: &serde_json::Error) -> Error {
    let message = format!("trueup's own file is damaged at line {}, column {}", error.line(), error.column());
    Error::new(message).hint("restore it from a backup, or move it away to start afresh").in_file(path)
}

fn check_version(version: u32, newest: u32) -> Result<()> {
    let message = || format!("has format version {version}, and this trueup reads up to {newest}");
    if version > newest { Err(Error::new(message()).hint("update trueup")) } else { Ok(()) }
}

/// Parses one of our JSON records, which all carry the version of their format.
pub fn parse_versioned<T: DeserializeOwned>(json: &[u8], newest: u32, path: &Path) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    // We write the version first, which spares a large file a second pass.
    if !json.starts_with(format!("{{\"version\":{newest},").as_bytes()) {
        let Versioned { version } = serde_json::from_slice(json).map_err(|error| damaged(path, &error))?;
        check_version(version, newest).map_err(|error| error.in_file(path))?;
    }
    serde_json::from_slice(json).map_err(|error| damaged(path, &error))
}

fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<T>> {
    files::read(path, limits::CLIENT_FILE)?.map(|(json, _)| parse_versioned(&json, newest, path)).transpose()
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).map_err(|error| Error::new(error.to_string()).in_file(path))?;
    replace::write(path, &[&json], Access::OwnerOnly).map_err(|error| Error::from(error).in_file(path))
}
