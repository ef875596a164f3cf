//! Takes the lock that a client itself takes, so that neither side loses the other's write.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LockStyle {
    /// An empty folder exists while the lock is held.
    Directory,
    /// A folder with an owner file exists while the lock is held. An empty one holds nothing.
    OwnedDirectory,
    /// An exclusive `flock` on a file.
    Flock,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileLock {
    pub style: LockStyle,
    pub path: PathBuf,
}

/// Releases the lock when dropped.
pub enum Held {
    Folder(PathBuf),
    File(File),
}

/// Clients take over a lock folder that nobody has touched for this long, and so do we.
const STALE: Duration = Duration::from_secs(10);

impl FileLock {
    pub fn acquire(&self, wait: Duration) -> Result<Held> {
        let deadline = Instant::now() + wait;
        loop {
            let attempt = match self.style {
                LockStyle::Flock => self.try_flock(),
                LockStyle::Directory | LockStyle::OwnedDirectory => self.try_folder(),
            };
            match attempt.map_err(|error| Error::new(format!("cannot be locked: {error}")).in_file(&self.path))? {
                Some(held) => return Ok(held),
                None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
                None => {
                    let message = format!("another program has held this lock for {} seconds", wait.as_secs());
                    return Err(Error::new(message).hint("let it finish, then try again").in_file(&self.path));
                }
            }
        }
    }

    fn try_flock(&self) -> io::Result<Option<Held>> {
        let file = private_file_options().write(true).open(&self.path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Held::File(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn try_folder(&self) -> io::Result<Option<Held>> {
        match std::fs::create_dir(&self.path) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if is_stale(&self.path) {
                    std::fs::remove_dir_all(&self.path).ok();
                }
                return Ok(None);
            }
            Err(error) => return Err(error),
        }
        if self.style == LockStyle::OwnedDirectory {
            let owner = self.path.join(format!("owner.trueup-{}", std::process::id()));
            File::create(&owner)?;
            // The client may have renamed its own folder over ours while that was still empty.
            if self.path.read_dir()?.count() > 1 {
                return std::fs::remove_file(owner).map(|()| None);
            }
        }
        Ok(Some(Held::Folder(self.path.clone())))
    }
}

/// Options that create a missing file for its owner alone.
pub fn private_file_options() -> std::fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

fn is_stale(folder: &Path) -> bool {
    let touched = folder.metadata().and_then(|metadata| metadata.modified());
    touched.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE))
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Self::Folder(folder) = self {
            std::fs::remove_dir_all(folder).ok();
        }
    }
}

/// Whether some process has an exclusive lock on the file.
pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}
