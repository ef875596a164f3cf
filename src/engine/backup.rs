//! Finds every skill on the machine, and saves a revision of each that has changed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexMap;
use serde::Serialize;

use super::Engine;
use crate::catalog::Shelf;
use crate::host::progress::{self, map_in_parallel};
use crate::host::real_path;
use crate::model::text::timestamp;
use crate::model::{Digest, Error, Result, SkillFault};
use crate::observe::{Areas, Contents, Placed, SkillFolder, Via};
use crate::registry::Places;
use crate::skills::revision::Listing;
use crate::skills::{Library, Skill};
use crate::store::{Archived, History, SkillRecord};

/// How much is read before it is saved, which bounds the memory that a first backup takes.
const BATCH_BYTES: u64 = 32 << 20;

#[derive(Debug, Default, Serialize)]
pub struct BackedUp {
    pub skills: usize,
    /// The skills that got a new revision.
    pub saved: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ArchivedListing {
    /// Names it where several skills have one name.
    pub id: String,
    pub name: String,
    pub path: PathBuf,
    pub clients: Vec<String>,
    pub revisions: u32,
    pub deleted: bool,
}

/// Every skill on the machine by its id, with the clients that have it.
type Found = IndexMap<String, (Archived, Vec<String>)>;

pub(super) fn short_id(skill: &Archived) -> String {
    format!("{}@{}", skill.name, &Digest::of(&skill.id).as_str()[..6])
}

/// By name, the skills of the history that are not among these and may have moved, each with its newest revision.
fn departed(history: &History, present: &[&Archived]) -> Result<HashMap<String, Vec<(Archived, String)>>> {
    let present: HashSet<&str> = present.iter().map(|skill| skill.id.as_str()).collect();
    let mut departed: HashMap<String, Vec<_>> = HashMap::new();
    for (skill, _) in history.skills()? {
        if !skill.is_delivered()
            && !present.contains(skill.id.as_str())
            && let Some(newest) = history.revisions(&skill.id)?.into_iter().next()
        {
            departed.entry(skill.name.clone()).or_default().push((skill, newest.hash));
        }
    }
    Ok(departed)
}

impl Engine {
    fn find_skills(&self) -> Result<(Found, Vec<String>)> {
        let (mut found, mut warnings) = (Found::new(), Vec::new());
        let source_of = Shelf::source_finder(&self.host);
        let mut add = |skill: &Skill, id: Option<String>, client: Option<&str>| {
            let id = source_of(&skill.real).map(|source| format!("source {source} {}", skill.name)).or(id);
            let Some(path) = skill.real.to_str().filter(|_| !skill.manifest.has(SkillFault::WrongFileName)) else {
                return;
            };
            let id = id.as_deref().unwrap_or(path);
            let index = found.get_index_of(id).unwrap_or_else(|| {
                found
                    .insert_full(
                        id.to_owned(),
                        (Archived { id: id.to_owned(), name: skill.name.clone(), path: path.to_owned() }, Vec::new()),
                    )
                    .0
            });
            found[index].1.extend(client.map(str::to_owned));
        };
        let ledger = self.store.ledger()?;
        let owned = self.owned(&ledger);
        let is_plain_copy = |folder: &SkillFolder, skill: &Skill| match folder.items.get(&skill.name) {
            Some(Placed::Folder { digest: Some(digest), is_copy }) if !skill.is_nested => {
                *is_copy || owned.skill(&skill.real) == Some(&SkillRecord::Copy(digest.clone()))
            }
            _ => false,
        };
        self.visit_scopes(Areas { plugins: true, ..Areas::SKILLS }, true, |snapshot, project| {
            let in_repo = snapshot.library.by_name();
            let contents = Contents::of(snapshot);
            warnings.extend(contents.problems().map(|problem| {
                format!("{}: {}", self.host.shown(problem.path.as_deref().unwrap_or(Path::new(""))), problem.message)
            }));
            snapshot.library.skills.iter().for_each(|skill| add(skill, None, None));
            for view in &snapshot.clients {
                for sighting in contents.seen_by(view) {
                    let skill = sighting.skill;
                    match sighting.via {
                        Via::Plugin(plugin) => {
                            add(
                                skill,
                                Some(format!("{} plugin {} {}", view.id(), plugin.id, skill.name)),
                                Some(view.id()),
                            );
                        }
                        // A copy of the repo's skill has no history of its own until someone edits it.
                        Via::Folder(folder) => {
                            let original = in_repo.get(skill.name.as_str()).filter(|_| is_plain_copy(folder, skill));
                            add(original.unwrap_or(&skill), None, Some(view.id()));
                        }
                    }
                }
                let own = Places::of(&view.client, &self.host).paths(&view.client.extras.own_skills, &self.host.home);
                let own = own.iter().filter(|_| project.is_none()).flat_map(|folder| Library::under(folder).skills);
                own.for_each(|skill| add(&skill, None, Some(view.id())));
            }
        })?;
        self.extra_folders().flat_map(|(_, library)| library.skills).for_each(|skill| add(&skill, None, None));
        Ok((found, warnings))
    }

    /// Saves a revision of each skill that has changed.
    pub fn back_up_skills(&self, dry_run: bool) -> Result<BackedUp> {
        let (found, warnings) = self.patiently(Self::find_skills)?;
        let is_selected = |clients: &[String]| {
            self.only_clients.is_empty() || clients.iter().any(|id| self.only_clients.contains(id))
        };
        let skills: Vec<&Archived> =
            found.values().filter(|(_, clients)| is_selected(clients)).map(|(skill, _)| skill).collect();
        let mut backed_up = self.save(&skills, dry_run)?;
        backed_up.warnings.extend(warnings);
        Ok(backed_up)
    }

    pub(super) fn save(&self, skills: &[&Archived], dry_run: bool) -> Result<BackedUp> {
        let mut history = self.store.history(!dry_run && !skills.is_empty())?;
        let (known, now) = (history.fingerprints()?, SystemTime::now());
        let examine = |skill: &&Archived| {
            let listing = Listing::of(skill.path.as_ref())?;
            let fingerprint = listing.fingerprint(now).map(|sum| format!("{sum} {}", skill.path));
            Ok((fingerprint.is_none() || fingerprint.as_ref() != known.get(&skill.id))
                .then_some((listing, fingerprint)))
        };
        let mut backed_up = BackedUp { skills: skills.len(), ..BackedUp::default() };
        let mut changed = Vec::new();
        for (skill, examined) in skills.iter().zip(map_in_parallel(skills, examine)) {
            match examined {
                Ok(listed) => changed.extend(listed.map(|(listing, fingerprint)| (*skill, listing, fingerprint))),
                Err::<_, Error>(error) => backed_up.warnings.push(error.to_string()),
            }
        }
        let departed = if changed.is_empty() { HashMap::new() } else { departed(&history, skills)? };
        let (time, mut rest) = (timestamp(self.host.now), changed.as_slice());
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |(_, listing, _): &&(_, Listing, _)| {
                bytes += listing.bytes();
                bytes - listing.bytes() < BATCH_BYTES
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let contents = map_in_parallel(batch, |(skill, listing, _)| listing.read(skill.path.as_ref()));
            progress::expect(batch.len());
            let saving = history.begin()?;
            for ((skill, _, fingerprint), (content, omissions)) in batch.iter().zip(contents) {
                progress::advance();
                let is_heir = |(old, hash): &&(Archived, String)| {
                    real_path(old.path.as_ref()) == Path::new(&skill.path)
                        || (!old.exists() && content.hash().as_str() == hash)
                };
                if let Some((old, _)) =
                    departed.get(&skill.name).filter(|_| !skill.is_delivered()).into_iter().flatten().find(is_heir)
                {
                    saving.hand_over(old, skill)?;
                }
                if saving.save(skill, fingerprint.as_deref(), &content, &time)? {
                    backed_up.saved.push(skill.name.clone());
                    let shown = self.host.shown(skill.path.as_ref());
                    backed_up.warnings.extend(
                        omissions.iter().map(|omission| format!("{shown} is saved in part, without {omission}")),
                    );
                }
            }
            if !dry_run {
                saving.commit()?;
            }
        }
        Ok(backed_up)
    }

    pub fn archived_skills(&self) -> Result<Vec<ArchivedListing>> {
        let (found, _) = self.patiently(Self::find_skills)?;
        let listing = |(skill, revisions): (Archived, u32)| ArchivedListing {
            id: short_id(&skill),
            path: self.host.shown(skill.path.as_ref()).into(),
            clients: found
                .get(&skill.id)
                .map(|(_, clients)| clients.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect())
                .unwrap_or_default(),
            deleted: !found.contains_key(&skill.id) && !skill.exists(),
            name: skill.name,
            revisions,
        };
        let mut listings: Vec<ArchivedListing> =
            self.store.history(false)?.skills()?.into_iter().map(listing).collect();
        listings.retain(|listing| {
            self.only_clients.is_empty() || listing.clients.iter().any(|id| self.only_clients.contains(id))
        });
        Ok(listings)
    }
}
