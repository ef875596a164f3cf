//! A folder for each launch: its record, its sealed manifest, its log, and what was handed to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, read_json, write_json};
use crate::host::{FileLock, Held, LockStyle, files, is_held, replace, tree};
use crate::model::launch::{Launch, Sealed, State};
use crate::model::{Error, Result};

const VERSION: u32 = 1;
/// How long a launch that is over stays.
const KEPT: SignedDuration = SignedDuration::from_hours(12);
/// By this time after its record was written, a launch has started or never will.
const STARTS_WITHIN: SignedDuration = SignedDuration::from_mins(2);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Debug, Clone)]
pub struct LaunchFolder(pub PathBuf);

impl Store {
    fn launches_folder(&self) -> PathBuf {
        self.folder.join("launches")
    }

    pub fn launch_folder(&self, id: &str) -> LaunchFolder {
        LaunchFolder(self.launches_folder().join(id))
    }

    fn all_launches(&self, now: Timestamp) -> Result<impl Iterator<Item = Launch>> {
        let folders =
            files::list_unsorted(&self.launches_folder())?.into_iter().map(|entry| LaunchFolder(entry.path()));
        let launch =
            move |folder: LaunchFolder| folder.launch(now).ok().filter(|launch| folder.0.ends_with(&launch.id));
        Ok(folders.filter_map(launch))
    }

    /// Newest first.
    pub fn launches(&self, now: Timestamp) -> Result<Vec<Launch>> {
        let mut launches: Vec<Launch> = self.all_launches(now)?.filter(|launch| !has_expired(launch, now)).collect();
        launches.sort_by_key(|launch| std::cmp::Reverse(launch.started_at));
        Ok(launches)
    }

    /// Records a launch that is about to start, and deletes those that have expired.
    pub fn begin_launch(&self, launch: &Launch, manifest: Option<&Sealed>) -> Result<()> {
        let (folder, now) = (self.launch_folder(&launch.id), Timestamp::now());
        replace::create_private_folder(&folder.0)?;
        self.keep_out_of_git()?;
        for old in self.all_launches(now)?.filter(|old| has_expired(old, now) && old.id != launch.id) {
            // Another launch may be deleting it too.
            self.launch_folder(&old.id).remove().ok();
        }
        tree::remove(&folder.stop_request())?;
        if let Some(manifest) = manifest.filter(|_| !files::exists(&folder.manifest_file())) {
            write(&folder.manifest_file(), manifest)?;
        }
        folder.save(launch)
    }
}

fn has_expired(launch: &Launch, now: Timestamp) -> bool {
    launch.state.is_over() && now.duration_since(launch.ended_at.unwrap_or(launch.started_at)) > KEPT
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    Ok(read_json::<Versioned<T>>(path, VERSION)?.map(|file| file.content))
}

fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    write_json(path, &Versioned { version: VERSION, content })
}

impl LaunchFolder {
    fn record(&self) -> PathBuf {
        self.0.join("launch.json")
    }

    fn manifest_file(&self) -> PathBuf {
        self.0.join("manifest.json")
    }

    fn job(&self) -> PathBuf {
        self.0.join("job.json")
    }

    fn lock(&self) -> PathBuf {
        self.0.join("running")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }

    /// While this exists, the launch is asked to stop.
    pub fn stop_request(&self) -> PathBuf {
        self.0.join("stop")
    }

    /// For the files that the harness is given.
    pub fn given(&self) -> PathBuf {
        self.0.join("given")
    }

    /// Marks the launch as running for as long as the result lives, and no longer than this process does.
    pub fn hold(&self) -> Result<Held> {
        let held = FileLock { style: LockStyle::Flock, path: self.lock() }.acquire(Duration::from_secs(5));
        held.map_err(|_| Error::new("this session is running already").hint("`trueup sessions stop` ends it"))
    }

    fn is_held(&self) -> bool {
        is_held(&self.lock())
    }

    fn recorded(&self) -> Result<Launch> {
        read(&self.record())?.ok_or_else(|| Error::new("there is no such session").in_file(&self.0))
    }

    /// The record, which says `lost` if nothing is left to end it.
    pub fn launch(&self, now: Timestamp) -> Result<Launch> {
        let launch = self.recorded()?;
        let since = launch.resumes.last().map_or(launch.started_at, |resume| resume.at);
        let is_awaited = launch.state == State::Starting && now.duration_since(since) < STARTS_WITHIN;
        if launch.state.is_over() || is_awaited || self.is_held() {
            return Ok(launch);
        }
        // It may have ended since the first read.
        let launch = self.recorded()?;
        Ok(if launch.state.is_over() { launch } else { Launch { state: State::Lost, ..launch } })
    }

    pub fn save(&self, launch: &Launch) -> Result<()> {
        write(&self.record(), launch)
    }

    pub fn change(&self, change: impl FnOnce(&mut Launch)) -> Result<Launch> {
        let mut launch = self.recorded()?;
        change(&mut launch);
        self.save(&launch).map(|()| launch)
    }

    /// None for a script.
    pub fn manifest(&self) -> Result<Option<Sealed>> {
        match read::<Sealed>(&self.manifest_file())? {
            Some(sealed) if sealed.manifest.digest() != sealed.seal => {
                let error = Error::new("the manifest was changed after it was sealed").hint("start the skill again");
                Err(error.in_file(&self.manifest_file()))
            }
            sealed => Ok(sealed),
        }
    }

    /// Leaves a job for another process.
    pub fn put_job(&self, job: &impl Serialize) -> Result<()> {
        write(&self.job(), job)
    }

    /// The file does not stay, because a harness's arguments may hold a credential.
    pub fn take_job<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let job = read(&self.job())?;
        Ok(job.filter(|_| fs_err::remove_file(self.job()).is_ok()))
    }

    pub fn remove(&self) -> Result<()> {
        Ok(tree::remove(&self.0)?)
    }
}
