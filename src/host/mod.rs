//! The machine: its paths, variables and files. Home, environment, platform and clock are values in [`Host`].

pub mod files;
pub mod git;
#[cfg(target_os = "linux")]
mod large;
pub mod links;
mod lock;
mod paths;
pub mod progress;
pub mod replace;
pub mod stall;
pub mod tree;
pub mod watches;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use lock::{FileLock, Held, LockStyle, is_held, private_file_options};
pub use paths::{normalized, real_path, with_suffix};

use crate::model::{Error, Redactor, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    Macos,
    Windows,
}

#[derive(Clone)]
pub struct Host {
    pub platform: Platform,
    pub home: PathBuf,
    pub current_dir: PathBuf,
    /// This program.
    pub executable: PathBuf,
    pub now: jiff::Timestamp,
    variables: HashMap<String, String>,
    search_path: OnceLock<Vec<PathBuf>>,
}

impl Host {
    /// A host whose current folder is its home.
    pub fn new(platform: Platform, home: &Path, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let key = |name: String| if platform == Platform::Windows { name.to_uppercase() } else { name };
        Self {
            platform,
            home: home.to_owned(),
            current_dir: home.to_owned(),
            executable: PathBuf::new(),
            now: jiff::Timestamp::now(),
            variables: variables.into_iter().map(|(name, value)| (key(name), value)).collect(),
            search_path: OnceLock::new(),
        }
    }

    pub fn current() -> Result<Self> {
        let platform = match std::env::consts::OS {
            "windows" => Platform::Windows,
            "macos" => Platform::Macos,
            _ => Platform::Linux,
        };
        let home = std::env::home_dir().ok_or_else(|| Error::new("there is no home folder").hint("set HOME"))?;
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let mut host = Self::new(platform, &home, variables);
        host.current_dir = std::env::current_dir().unwrap_or(home);
        host.executable = std::env::current_exe()?;
        Ok(host)
    }

    /// The same host, at the present time.
    pub fn later(&self) -> Self {
        Self { now: jiff::Timestamp::now(), search_path: OnceLock::new(), ..self.clone() }
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    /// A variable's value. An empty one counts as not set.
    pub fn var(&self, name: &str) -> Option<&str> {
        let value = match self.platform {
            Platform::Windows => self.variables.get(&name.to_uppercase()),
            _ => self.variables.get(name),
        };
        value.map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Where a command is found on the PATH. A command with a folder in it is looked for there.
    pub fn which(&self, command: &str) -> Option<PathBuf> {
        self.which_in(command, self.search_path())
    }

    fn search_path(&self) -> &[PathBuf] {
        self.search_path.get_or_init(|| {
            let listed = std::env::split_paths(self.var("PATH").unwrap_or_default());
            let mut folders: Vec<PathBuf> = listed.filter(|folder| files::is_folder(folder)).collect();
            folders.dedup();
            folders
        })
    }

    /// Tells of each of many commands whether it is on the PATH. Listing a small folder costs less than asking for them all.
    pub fn command_finder(&self) -> impl Fn(&str) -> bool {
        const SMALL: u64 = 4096;
        // Without its ending and case, which some systems do not mind.
        let stem = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
        let stems_in = |folder: &PathBuf| {
            stall::watched(folder, || folder.metadata()).ok().filter(|found| found.len() <= SMALL)?;
            let entries = files::list_unsorted(folder).ok()?;
            Some(entries.iter().map(|entry| stem(&entry.file_name().to_string_lossy())).collect::<HashSet<_>>())
        };
        let listed: Vec<_> = self.search_path().iter().map(|folder| (folder, stems_in(folder))).collect();
        move |command| {
            let wanted = stem(command);
            let possible =
                listed.iter().filter(|(_, stems)| stems.as_ref().is_none_or(|stems| stems.contains(&wanted)));
            let folders: Vec<PathBuf> = possible.map(|(folder, _)| (*folder).clone()).collect();
            !folders.is_empty() && self.which_in(command, &folders).is_some()
        }
    }

    pub fn which_in(&self, command: &str, folders: &[PathBuf]) -> Option<PathBuf> {
        let folders = std::env::join_paths(folders).ok()?;
        which::which_in(command, Some(folders), &self.current_dir).ok()
    }

    /// A path as the user has typed it, from the current folder.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.resolve(path, &self.current_dir)
    }

    /// One that knows the credentials among the variables.
    pub fn redactor(&self) -> Redactor {
        let mut redactor = Redactor::default();
        self.variables().for_each(|(name, value)| redactor.learn_if_credential(name, value));
        redactor
    }

    pub fn name(&self) -> String {
        gethostname::gethostname().to_string_lossy().into_owned()
    }

    pub fn user(&self) -> String {
        let named = ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| self.var(name)).map(str::to_owned);
        named.unwrap_or_else(|| self.home.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }
}

/// A panic elsewhere leaves none of our shared values half-changed, so a poisoned lock is still good.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(format!("the system gives no random numbers: {error}")))?;
    Ok(bytes)
}
