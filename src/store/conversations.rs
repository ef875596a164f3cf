//! The conversations that have a bridge running. Each keeps a file about itself, beside a lock that ends with its process.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bridge::VERSION;
use super::{Store, read_json};
use crate::host::{FileLock, Held, LockStyle, files, is_held, private_file_options, replace};
use crate::model::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub id: String,
    pub client: Option<String>,
    pub folder: PathBuf,
    pub started_at: Timestamp,
    /// The process that started its bridge.
    pub agent_pid: Option<u32>,
    /// The conversations that it is a helper of, nearest first.
    pub helps: Vec<String>,
    pub servers: Vec<ServerRun>,
    pub pending: Vec<Pending>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ServerRun {
    pub number: u64,
    pub item: String,
    /// The tools that it has and that were not recorded.
    pub new_tools: Vec<String>,
}

/// A call that waits for approval. Its arguments are on disk only for as long as it waits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub id: String,
    pub conversation: String,
    pub client: Option<String>,
    pub item: String,
    pub tool: String,
    /// Why it asks.
    pub reason: String,
    /// As JSON, with known credentials masked.
    pub arguments: String,
    pub expires_at: Timestamp,
}

/// A conversation's files, which go when this is dropped.
pub struct Attendance {
    path: PathBuf,
    _lock: File,
}

fn forget(path: &Path) {
    // Another process may be clearing the same files away.
    fs_err::remove_file(path).ok();
    fs_err::remove_file(path.with_extension("lock")).ok();
}

impl Store {
    fn conversations_folder(&self) -> PathBuf {
        self.bridge_folder().join("conversations")
    }

    /// The open conversations, oldest first. What a killed bridge has left is cleared away.
    pub fn conversations(&self) -> Result<Vec<Presence>> {
        let mut open = Vec::new();
        for path in files::list(&self.conversations_folder())?.iter().map(std::fs::DirEntry::path) {
            match path.extension().is_some_and(|ending| ending == "json") {
                true if is_held(&path.with_extension("lock")) => open.extend(read_json::<Presence>(&path, VERSION)?),
                true => forget(&path),
                false => {}
            }
        }
        open.sort_by_key(|presence| presence.started_at);
        Ok(open)
    }

    pub fn attend(&self, presence: &Presence) -> Result<Attendance> {
        replace::create_private_folder(&self.conversations_folder())?;
        self.keep_out_of_git()?;
        let path = self.conversations_folder().join(&presence.id).with_extension("json");
        let lock = private_file_options().write(true).open(path.with_extension("lock"))?;
        lock.lock()?;
        let attendance = Attendance { path, _lock: lock };
        attendance.publish(presence).map(|()| attendance)
    }

    fn hold_path(&self) -> PathBuf {
        self.bridge_folder().join("held-off")
    }

    /// Keeps every bridge off for as long as the lock is held. None if another process does that already.
    pub fn hold_bridge_off(&self) -> Result<Option<Held>> {
        replace::create_private_folder(&self.bridge_folder())?;
        Ok(FileLock { style: LockStyle::Flock, path: self.hold_path() }.acquire(Duration::from_secs(1)).ok())
    }

    pub fn is_bridge_held_off(&self) -> bool {
        is_held(&self.hold_path())
    }
}

impl Attendance {
    pub fn publish(&self, presence: &Presence) -> Result<()> {
        let mut json = serde_json::to_value(presence).map_err(|error| Error::new(error.to_string()))?;
        json["version"] = VERSION.into();
        Ok(replace::write_unsynced(&self.path, json.to_string().as_bytes())?)
    }
}

impl Drop for Attendance {
    fn drop(&mut self) {
        forget(&self.path);
    }
}
