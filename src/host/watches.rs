//! Waits for a change to any of some files and folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::files;
use crate::model::{Error, Result};

const EVERY: Duration = Duration::from_secs(15 * 60);
/// An editor saves in several steps, and a client may write many times in a row.
const QUIET: Duration = Duration::from_millis(300);
const LONGEST_WAIT_FOR_QUIET: Duration = Duration::from_secs(3);

pub struct Watches {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// A folder that is of interest whole is recursive.
    pub interests: BTreeMap<PathBuf, RecursiveMode>,
    registered: BTreeMap<PathBuf, RecursiveMode>,
}

impl Watches {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        // Our own reads must not wake us, and links are watched where they lead.
        let options = notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let watcher = RecommendedWatcher::new(sender, options)
            .map_err(|error| Error::new(format!("files cannot be watched: {error}")))?;
        Ok(Self { watcher, events, interests: BTreeMap::new(), registered: BTreeMap::new() })
    }

    /// A file is watched through its folder, since a save replaces it, and what does not exist yet through a folder above.
    pub fn register(&mut self) {
        let above =
            self.interests.keys().filter_map(|path| path.ancestors().skip(1).find(|folder| files::is_folder(folder)));
        let whole =
            self.interests.iter().filter(|(path, mode)| **mode == RecursiveMode::Recursive && files::is_folder(path));
        let mut wanted: BTreeMap<PathBuf, RecursiveMode> =
            above.map(|folder| (folder.to_owned(), RecursiveMode::NonRecursive)).collect();
        wanted.extend(whole.map(|(folder, mode)| (folder.clone(), *mode)));
        for (folder, _) in self.registered.extract_if(.., |folder, mode| wanted.get(folder) != Some(mode)) {
            self.watcher.unwatch(&folder).ok();
        }
        for (folder, mode) in wanted {
            // What cannot be watched is still seen by the round that comes every 15 minutes.
            if !self.registered.contains_key(&folder) && self.watcher.watch(&folder, mode).is_ok() {
                self.registered.insert(folder, mode);
            }
        }
    }

    fn matters(&mut self, event: notify::Result<notify::Event>) -> bool {
        let Ok(event) = event else { return false };
        if event.kind.is_remove() || matches!(event.kind, notify::EventKind::Modify(notify::event::ModifyKind::Name(_)))
        {
            self.registered.retain(|folder, _| !event.paths.contains(folder));
        }
        let is_of_interest = |path: &PathBuf| {
            let is_inside =
                |folder: &Path| path.strip_prefix(folder).is_ok_and(|inner| !inner.iter().any(|name| name == ".git"));
            self.interests.iter().any(|(interest, mode)| {
                interest.starts_with(path) || (*mode == RecursiveMode::Recursive && is_inside(interest))
            })
        };
        event.need_rescan() || event.paths.iter().any(is_of_interest)
    }

    /// Returns once something has changed and gone quiet again, or the interval is over.
    pub fn wait(&mut self) {
        let (mut deadline, mut first_change) = (Instant::now() + EVERY, None);
        while let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            if self.matters(event) {
                deadline = (Instant::now() + QUIET)
                    .min(*first_change.get_or_insert_with(Instant::now) + LONGEST_WAIT_FOR_QUIET);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
    }
}
