//! Reads the history of skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Engine;
use super::backup::short_id;
use crate::host::real_path;
use crate::model::{Error, Result};
use crate::plan::shown::unified;
use crate::skills::MANIFEST;
use crate::skills::revision::Listing;
use crate::store::{Archived, Content, History, Revision};

impl Engine {
    /// The history of the skill with this name, id or path. Of several with one name, the repo's is meant.
    pub fn skill_history(&self, name: &str) -> Result<SkillHistory> {
        let history = self.store.history(false)?;
        let all: Vec<Archived> = history.skills()?.into_iter().map(|(skill, _)| skill).collect();
        let path = real_path(&self.host.absolute(name));
        let is_meant = |skill: &&Archived| {
            skill.name == name
                || (name.contains('@') && short_id(skill) == name)
                || (name.contains('/') && Path::new(&skill.path) == path)
        };
        let repos: Vec<PathBuf> =
            self.config.iter().flat_map(|config| &config.skills.repos).map(|repo| real_path(repo)).collect();
        let rank =
            |skill: &Archived| (repos.iter().any(|repo| Path::new(&skill.path).starts_with(repo)), skill.exists());
        let best = all.iter().filter(is_meant).map(rank).max();
        match all.iter().filter(is_meant).filter(|skill| Some(rank(skill)) == best).collect::<Vec<_>>().as_slice() {
            [skill] => Ok(SkillHistory { revisions: history.revisions(&skill.id)?, skill: (*skill).clone(), history }),
            [] if all.is_empty() => {
                Err(Error::new("no revision of any skill has been saved").hint("run `trueup skills backup`"))
            }
            [] => Err(Error::unknown("skill in the history", name, all.iter().map(|skill| skill.name.as_str()))),
            several => {
                let choices: Vec<String> = several
                    .iter()
                    .map(|skill| format!("{} for {}", short_id(skill), self.host.shown(skill.path.as_ref())))
                    .collect();
                Err(Error::new(format!("several skills are called `{name}`"))
                    .hint(format!("write {}", choices.join(", or "))))
            }
        }
    }
}

pub struct SkillHistory {
    pub skill: Archived,
    /// Newest first.
    pub revisions: Vec<Revision>,
    history: History,
}

impl SkillHistory {
    /// The position of the revision whose hash starts like this, or of the newest.
    fn position(&self, hash: Option<&str>) -> Result<usize> {
        let prefix = hash.unwrap_or_default().to_lowercase();
        let mut matching = self.revisions.iter().enumerate().filter(|(_, revision)| revision.hash.starts_with(&prefix));
        let hint = format!("`trueup skills history {}` lists them", self.skill.name);
        match matching.next() {
            Some((_, first)) if hash.is_some() && matching.any(|(_, other)| other.hash != first.hash) => {
                Err(Error::new(format!("several revisions start with `{prefix}`")).hint(hint))
            }
            Some((position, _)) => Ok(position),
            None => Err(Error::new(format!("the skill has no revision `{prefix}`")).hint(hint)),
        }
    }

    pub(super) fn link_to(&self, hash: &str) -> Result<crate::store::EvalLink> {
        let revision = self.revisions[self.position(Some(hash))?].hash.clone();
        Ok(crate::store::EvalLink { skill: self.skill.name.clone(), skill_id: short_id(&self.skill), revision })
    }

    /// Keeps the linked revision for good.
    pub(super) fn hold(&self, link: &crate::store::EvalLink) -> Result<()> {
        self.history.hold(&self.skill.id, &link.revision)
    }

    pub(super) fn content(&self, hash: Option<&str>) -> Result<Content> {
        self.history.content(&self.revisions[self.position(hash)?])
    }

    fn on_disk(&self) -> Result<Content> {
        Ok(Listing::of(self.skill.path.as_ref())?.read(self.skill.path.as_ref()).0)
    }

    pub fn files(&self, hash: Option<&str>) -> Result<Vec<String>> {
        Ok(self.content(hash)?.files.into_iter().map(|file| file.path).collect())
    }

    pub fn file(&self, hash: Option<&str>, path: Option<&str>) -> Result<Vec<u8>> {
        let (content, path) = (self.content(hash)?, path.unwrap_or(MANIFEST).trim_start_matches("./"));
        let file = content.file(path).ok_or_else(|| {
            Error::unknown("file in this revision", path, content.files.iter().map(|file| file.path.as_str()))
        })?;
        Ok(file.bytes.clone())
    }

    /// With two revisions, from the first to the second. With one, what it changed. With none, the latest change, saved or not.
    pub fn diff(&self, hashes: &[String]) -> Result<String> {
        let label = |position: usize| {
            self.revisions.get(position).map_or("nothing".to_owned(), |revision| revision.hash[..8].to_owned())
        };
        let at = |position: usize| {
            self.revisions
                .get(position)
                .map_or_else(|| Ok(Content::default()), |revision| self.history.content(revision))
        };
        let (from, to) = match hashes {
            [from, to, ..] => (self.position(Some(from))?, self.position(Some(to))?),
            [one] => self.position(Some(one)).map(|position| (position + 1, position))?,
            [] => match content_diff(&at(0)?, &self.on_disk()?, &[label(0), "now".to_owned()]) {
                unsaved if !unsaved.is_empty() && self.skill.exists() => return Ok(unsaved),
                _ => (1, 0),
            },
        };
        Ok(content_diff(&at(from)?, &at(to)?, &[label(from), label(to)]))
    }
}

/// A unified diff of two states of a skill, whose files are named below the two labels.
pub(super) fn content_diff(old: &Content, new: &Content, labels: &[String; 2]) -> String {
    let paths: BTreeSet<&str> = old.files.iter().chain(&new.files).map(|file| file.path.as_str()).collect();
    let of_file = |path: &str| {
        let text = |content: &'_ Content| {
            content.file(path).map_or(Some(String::new()), |file| String::from_utf8(file.bytes.clone()).ok())
        };
        let hunks = text(old)
            .zip(text(new))
            .map_or("the binary content differs\n".to_owned(), |(old, new)| unified(&old, &new));
        let hunks = if hunks.is_empty() { "only its mode or existence differs\n".to_owned() } else { hunks };
        format!("--- {}/{path}\n+++ {}/{path}\n{hunks}", labels[0], labels[1])
    };
    paths.into_iter().filter(|path| old.file(path) != new.file(path)).map(of_file).collect()
}
