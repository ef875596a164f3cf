//! What the user has seen and agreed to: repositories' own configs, and the versions of sources that they have reviewed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Store, read_json, write_json};
use crate::host::files;
use crate::model::{Digest, Result};

const VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Trust {
    version: u32,
    /// For each repository's config, the digest of every file that it draws on. None is for a file that did not exist.
    pub configs: BTreeMap<PathBuf, BTreeMap<PathBuf, Option<Digest>>>,
    /// By config, then by source: the hash that was last shown.
    pub reviewed: BTreeMap<PathBuf, BTreeMap<String, Digest>>,
}

impl Trust {
    /// Whether the config was trusted, and none of its files has changed since.
    pub fn covers(&self, config: &Path) -> bool {
        self.configs.get(config).is_some_and(|files| files.iter().all(|(path, digest)| files::digest(path) == *digest))
    }
}

impl Store {
    fn trust_path(&self) -> PathBuf {
        self.folder.join("trust.json")
    }

    pub fn trust(&self) -> Result<Trust> {
        Ok(read_json(&self.trust_path(), VERSION)?.unwrap_or_default())
    }

    pub fn change_trust(&self, change: impl FnOnce(&mut Trust)) -> Result<()> {
        let _lock = self.lock()?;
        let mut trust = Trust { version: VERSION, ..self.trust()? };
        change(&mut trust);
        write_json(&self.trust_path(), &trust)
    }
}
