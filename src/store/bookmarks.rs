//! How far the status line has read each long transcript. It is a cache: one that is lost or stale costs only time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use crate::host::{files, replace};
use crate::model::{Checksum, Result, limits};

/// Another version may read the same records differently.
const VERSION: &str = concat!("1 ", env!("CARGO_PKG_VERSION"));
const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Store {
    fn bookmarks(&self) -> PathBuf {
        self.folder.join("bookmarks")
    }

    fn bookmark_path(&self, transcript: &Path) -> PathBuf {
        self.bookmarks().join(format!("{}.json", Checksum::of(&[transcript.as_os_str().as_encoded_bytes()])))
    }

    pub fn bookmark<T: DeserializeOwned>(&self, transcript: &Path) -> Option<T> {
        let (json, _) = files::read(&self.bookmark_path(transcript), limits::OWN_FILE).ok()??;
        let (version, bookmark): (String, T) = serde_json::from_slice(&json).ok()?;
        (version == VERSION).then_some(bookmark)
    }

    /// It does not wait for the disk, since the status line is being drawn.
    pub fn save_bookmark(&self, transcript: &Path, bookmark: &impl Serialize) -> Result<()> {
        let (folder, path) = (self.bookmarks(), self.bookmark_path(transcript));
        if !files::exists(&path) {
            replace::create_private_folder(&folder)?;
            self.keep_out_of_git()?;
            let age = |entry: &std::fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            let mut old = files::list_unsorted(&folder)?.into_iter().filter(|entry| age(entry) > Some(KEPT));
            old.try_for_each(|entry| fs_err::remove_file(entry.path()))?;
        }
        Ok(replace::write_unsynced(&path, &serde_json::to_vec(&(VERSION, bookmark)).map_err(std::io::Error::from)?)?)
    }
}
