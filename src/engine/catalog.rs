//! Sources: looking at a version, and bringing approved versions to this machine.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::Engine;
use crate::catalog::review::{ItemReview, Reviewer, diff};
use crate::catalog::{self, Bundle, Items, Lock, Shelf, Version};
use crate::config::Source;
use crate::model::{Code, Digest, Error, Finding, Result};
use crate::plan::shown::unified;

/// A fetched version, unpacked where nothing loads it.
pub struct Candidate {
    pub source: Source,
    pub(super) version: Version,
    pub(super) hash: Digest,
    pub all_items: Items,
    /// Those that the config takes, or that it would take if it named none.
    pub items: Items,
    pub(super) folder: tempfile::TempDir,
}

#[derive(Debug, Serialize)]
pub struct Review {
    pub name: String,
    pub source: String,
    pub commit: Option<String>,
    pub hash: Digest,
    pub state: SourceState,
    pub items: Vec<ItemReview>,
    /// Against the approved version, if that is another.
    pub changes: Option<Changes>,
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceState {
    Approved,
    Rejected,
    Unapproved,
}

#[derive(Debug, Serialize)]
pub struct SourceListing {
    pub name: String,
    pub source: String,
    pub state: SourceState,
    pub commit: Option<String>,
    pub hash: Option<Digest>,
    pub items: Vec<String>,
    /// The approved content is on this machine.
    pub fetched: bool,
}

impl Engine {
    pub(super) fn source(&self, name: &str) -> Result<&Source> {
        let sources = &self.config()?.sources;
        let found = sources.iter().find(|source| source.name == name);
        found.ok_or_else(|| Error::unknown("source", name, sources.iter().map(|source| source.name.as_str())))
    }

    /// The named sources, or all.
    fn sources(&self, names: &[String]) -> Result<Vec<&Source>> {
        if names.is_empty() {
            Ok(self.config()?.sources.iter().collect())
        } else {
            names.iter().map(|name| self.source(name)).collect()
        }
    }

    pub fn source_listings(&self) -> Result<Vec<SourceListing>> {
        let listing = |source: &Source| {
            let lock = Lock::read(&source.lock_path())?;
            let (approval, has_rejection) = (
                lock.approval(source),
                lock.sources.get(&source.name).is_some_and(|pinned| !pinned.rejected.is_empty()),
            );
            Ok(SourceListing {
                name: source.name.clone(),
                source: source.origin.to_string(),
                state: approval
                    .map_or(if has_rejection { SourceState::Rejected } else { SourceState::Unapproved }, |_| {
                        SourceState::Approved
                    }),
                commit: approval.and_then(|approval| approval.commit.clone()),
                hash: approval.map(|approval| approval.hash.clone()),
                items: approval.map_or_else(
                    || source.picked().to_vec(),
                    |approval| approval.items.keys().filter(|id| source.picks(id)).cloned().collect(),
                ),
                fetched: approval.is_some_and(|approval| Shelf::of(&self.host, &source.name, &approval.hash).exists()),
            })
        };
        self.config()?.sources.iter().map(listing).collect()
    }

    /// Fetches the source as it is now, and finds its items.
    pub(super) fn candidate(&self, source: &Source) -> Result<Candidate> {
        let (version, folder) = (catalog::fetch(source, None, &self.host)?, tempfile::tempdir()?);
        version.bundle.write_to(folder.path())?;
        let (all_items, of_plugins) = catalog::discover(&version.bundle, folder.path(), &source.name)
            .map_err(|error| of_source(error, source, folder.path()))?;
        let mut items = all_items.clone();
        items.retain(|id, _| source.picks(id) && (source.picked().contains(id) || !of_plugins.contains(id)));
        Ok(Candidate { source: source.clone(), hash: version.bundle.hash(), version, all_items, items, folder })
    }

    /// Shows the newest version of each named source, or of all. That is then the version which `approve` takes.
    pub fn review_sources(&self, names: &[String], dry_run: bool) -> Result<Vec<Review>> {
        let review = |source: &Source| {
            let review = self.review(&self.candidate(source)?)?;
            self.note_as_seen(source, &review.hash, dry_run)?;
            Ok(review)
        };
        self.sources(names)?.into_iter().map(review).collect()
    }

    pub(super) fn note_as_seen(&self, source: &Source, hash: &Digest, dry_run: bool) -> Result<()> {
        if dry_run {
            return Ok(());
        }
        self.store.change_trust(|trust| {
            trust.reviewed.entry(source.config.clone()).or_default().insert(source.name.clone(), hash.clone());
        })
    }

    pub(super) fn review(&self, candidate: &Candidate) -> Result<Review> {
        let Candidate { source, version, hash, items, folder, .. } = candidate;
        let lock = Lock::read(&source.lock_path())?;
        let reviewer =
            Reviewer { bundle: &version.bundle, folder: folder.path(), host: &self.host, registry: self.registry() };
        let reviewed = reviewer.review(items).map_err(|error| of_source(error, source, folder.path()))?;
        let approval = lock.approval(source);
        let changes = approval.filter(|approval| approval.hash != *hash || approval.items != *items).map(|approval| {
            let shelf = Shelf::of(&self.host, &source.name, &approval.hash);
            let fetch = || {
                catalog::fetch(source, approval.commit.as_deref(), &self.host)
                    .ok()
                    .map(|old| old.bundle)
                    .filter(|old| old.hash() == approval.hash)
            };
            changes_between(
                &shelf.verified().ok().or_else(fetch).unwrap_or_default(),
                &approval.items,
                &version.bundle,
                items,
            )
        });
        let state = match approval {
            _ if lock.is_rejected(&source.name, hash) => SourceState::Rejected,
            Some(_) if changes.is_none() => SourceState::Approved,
            _ => SourceState::Unapproved,
        };
        Ok(Review {
            name: source.name.clone(),
            source: source.origin.to_string(),
            commit: version.commit.clone(),
            hash: hash.clone(),
            state,
            items: reviewed,
            changes,
        })
    }

    /// Brings the approved versions into the store, and checks those that are there. Returns the names of the fetched.
    ///
    /// With `locked`, a source that has no approved version is a refusal too.
    pub fn fetch_sources(&self, names: &[String], locked: bool, dry_run: bool) -> Result<Vec<String>> {
        let (mut fetched, mut locks) = (Vec::new(), std::collections::HashMap::new());
        for source in self.sources(names)? {
            if !locks.contains_key(&source.config) {
                locks.insert(&source.config, Lock::read(&source.lock_path())?);
            }
            let Some(approval) = locks[&source.config].approval(source) else {
                let error =
                    Error::new(format!("the lock file has no approved version of the source `{}`", source.name));
                if locked {
                    return Err(error.hint(format!("run `trueup catalog approve {}`", source.name)));
                } else {
                    continue;
                }
            };
            let shelf = Shelf::of(&self.host, &source.name, &approval.hash);
            if shelf.exists() {
                shelf.verified()?;
                continue;
            }
            if !dry_run {
                let version = catalog::fetch(source, approval.commit.as_deref(), &self.host)?;
                shelf
                    .stock(&version.bundle, &approval.items)
                    .map_err(|error| of_source(error, source, Path::new("")))?;
            }
            fetched.push(source.name.clone());
        }
        Ok(fetched)
    }

    /// Read-only modes stop neither root nor a `chmod`, so only the hash tells that the store holds what was approved.
    pub(super) fn altered_sources(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for source in &self.config()?.sources {
            let lock = Lock::read(&source.lock_path())?;
            let shelf = lock.approval(source).map(|approval| Shelf::of(&self.host, &source.name, &approval.hash));
            if let Some(Err(error)) = shelf.filter(Shelf::exists).map(|shelf| shelf.verified()) {
                let error = of_source(error, source, Path::new(""));
                findings.push(
                    Finding::from_error(Code::SourceAltered, &error, "run `trueup catalog fetch`").entry(&source.name),
                );
            }
        }
        Ok(findings)
    }

    /// This engine, once every approved source is in the store.
    pub(super) fn with_sources(&self, dry_run: bool) -> Result<Self> {
        let has_fetched = !self.config()?.sources.is_empty() && !self.fetch_sources(&[], false, dry_run)?.is_empty();
        if has_fetched && !dry_run { self.reloaded() } else { Ok(self.clone()) }
    }
}

/// Names the source in an error, and its files as they are called inside it.
fn of_source(error: Error, source: &Source, unpacked: &Path) -> Error {
    let path = error.path.as_deref().map(|path| path.strip_prefix(unpacked).unwrap_or(path).to_owned());
    Error { message: format!("source `{}`: {}", source.name, error.message), path, ..error }
}

fn changes_between(old: &Bundle, old_items: &Items, new: &Bundle, new_items: &Items) -> Changes {
    let only_in = |these: &Items, those: &Items| these.keys().filter(|id| !those.contains_key(*id)).cloned().collect();
    let is_changed = |(id, path): &(&String, &String)| {
        old_items.get(*id).is_some_and(|old_path| !old.below(old_path).eq(new.below(path)))
    };
    let paths: BTreeSet<&str> = old_items.values().chain(new_items.values()).map(String::as_str).collect();
    Changes {
        added: only_in(new_items, old_items),
        removed: only_in(old_items, new_items),
        changed: new_items.iter().filter(is_changed).map(|(id, _)| id.clone()).collect(),
        diff: diff(old, new, &paths, unified),
    }
}
