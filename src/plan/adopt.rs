//! Moves skills that live in a client's folder into the repo, and links them back.
//!
//! The repo gets a full copy first, and the original then goes to a backup, so no file is ever in neither place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::skill_spots::link_target;
use super::{Goal, PathChange, Plan, Put};
use crate::config::SkillMode;
use crate::host::{files, normalized, real_path, tree};
use crate::model::{Code, Digest, Error, Finding, Result, is_chosen};
use crate::observe::{Placed, Snapshot};
use crate::skills::Library;
use crate::store::{Claim, Owned, SkillRecord, Thing};

/// A real folder of a skill, outside the repo.
pub struct Stray {
    pub path: PathBuf,
    clients: Vec<String>,
    wants_copy: bool,
}

/// Which of differing copies the repo is to have.
#[derive(Clone, Copy)]
pub enum Keep<'a> {
    Repo,
    OfClient(&'a str),
}

/// Two copies of a skill that differ.
pub struct Disagreement {
    pub first: PathBuf,
    pub second: PathBuf,
}

/// By name. Our own copies are not among them unless they have been edited.
pub fn strays(
    snapshot: &Snapshot,
    repos: &[PathBuf],
    owned: &Owned,
    covers: impl Fn(&str) -> bool,
) -> BTreeMap<String, Vec<Stray>> {
    let repos: Vec<PathBuf> = repos.iter().map(|repo| real_path(repo)).collect();
    let of_repo = snapshot.library.by_name();
    let mut strays: BTreeMap<String, Vec<Stray>> = BTreeMap::new();
    for (index, folder) in snapshot.skill_folders.iter().enumerate().filter(|(_, folder)| !folder.is_extra) {
        let readers = || snapshot.clients.iter().filter(|view| view.skill_folders.contains(&index));
        for (name, item) in folder.items.iter().filter(|_| readers().any(|view| covers(view.id()))) {
            let (Placed::Folder { digest, .. }, path) = (item, folder.real.join(name)) else { continue };
            let is_ours =
                digest.as_ref().is_some_and(|digest| owned.skill(&path) == Some(&SkillRecord::Copy(digest.clone())));
            let touches_repo = repos.iter().any(|repo| path.starts_with(repo) || repo.starts_with(&path));
            let is_linked_from_repo = of_repo.get(&**name).is_some_and(|skill| skill.real == path);
            let is_known = strays.get(name).is_some_and(|copies| copies.iter().any(|copy| copy.path == path));
            let is_skill = || Library::single(&path).is_some_and(|skill| skill.stopped_by(&[]).is_none());
            if !(is_ours || touches_repo || is_linked_from_repo || is_known) && is_skill() {
                let wants_copy =
                    readers().any(|view| view.client.skills.as_ref().is_some_and(|rules| rules.ignores_links));
                strays.entry(name.clone()).or_default().push(Stray {
                    path,
                    clients: readers().map(|view| view.id().to_owned()).collect(),
                    wants_copy,
                });
            }
        }
    }
    strays
}

pub fn plan(
    snapshot: &Snapshot,
    goal: &Goal<'_>,
    names: &[String],
    keep: Option<Keep<'_>>,
) -> Result<(Plan, Vec<Disagreement>)> {
    let covers = |id: &str| is_chosen(goal.only_clients, id);
    let strays = strays(snapshot, &goal.config.skills.repos, goal.owned, covers);
    if let Some(unknown) = names.iter().find(|name| !strays.contains_key(*name)) {
        return Err(Error::unknown("skill outside the repo", unknown, strays.keys().map(String::as_str)));
    }
    let (mut plan, mut disagreements, of_repo) = (Plan::default(), Vec::new(), snapshot.library.by_name());
    for (name, copies) in strays.iter().filter(|(name, _)| names.is_empty() || names.contains(name)) {
        let in_repo = of_repo.get(&**name).copied();
        let home = in_repo.map_or_else(|| goal.config.skills.repos[0].join(name), |skill| skill.path.clone());
        let adoption = Adoption { name, copies, home: &home, real_home: &real_path(&home), goal };
        let is_taken = in_repo.is_none() && files::exists(&home);
        let planned = if is_taken { Err(name_is_taken(&home)) } else { adoption.plan(keep, &mut disagreements) };
        match planned {
            Ok(changes) => plan.extend(changes),
            Err(finding) => plan.refusals.push(finding.entry(name)),
        }
    }
    Ok((plan, disagreements))
}

fn name_is_taken(home: &Path) -> Box<Finding> {
    let message = "the repo has something of this name that is not a skill";
    Finding::new(Code::SkillConflict, message, "rename one of them").at(home, None).into()
}

/// A relative link out of the folder, which would lead somewhere else from the folder's new place.
fn link_that_would_break(folder: &Path, new_place: &Path) -> Option<PathBuf> {
    let breaks = |link: &PathBuf| {
        let (Ok(target), Ok(inner)) = (link.read_link(), link.strip_prefix(folder)) else { return false };
        let [old, new] = [folder, new_place].map(|root| normalized(&root.join(inner).with_file_name(&target)));
        !old.starts_with(folder) && old != new && old.exists()
    };
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten();
    entries.filter(walkdir::DirEntry::path_is_symlink).map(walkdir::DirEntry::into_path).find(breaks)
}

struct Adoption<'a> {
    name: &'a str,
    copies: &'a [Stray],
    /// Its place in the repo.
    home: &'a Path,
    real_home: &'a Path,
    goal: &'a Goal<'a>,
}

impl Adoption<'_> {
    fn plan(&self, keep: Option<Keep<'_>>, disagreements: &mut Vec<Disagreement>) -> Result<Plan, Box<Finding>> {
        let unreadable =
            |error: Error| Finding::from_error(Code::SkillUnreadable, &error, "mend that, and run it again");
        let digests = self
            .copies
            .iter()
            .map(|copy| tree::digest(&copy.path))
            .collect::<Result<Vec<Digest>>>()
            .map_err(unreadable)?;
        let at_home = Thing::at(self.real_home).map_err(unreadable)?;
        let mut versions: Vec<(&Path, &Digest)> =
            self.copies.iter().map(|copy| copy.path.as_path()).zip(&digests).collect();
        if let Thing::Folder(digest) = &at_home {
            versions.insert(0, (self.real_home, digest));
        }
        let of_client = |id: &str| {
            self.copies.iter().zip(&digests).find(|(copy, _)| copy.clients.iter().any(|client| client == id))
        };
        let chosen = match keep {
            _ if versions.iter().all(|(_, digest)| *digest == versions[0].1) => Some(versions[0]),
            Some(Keep::Repo) => Some(versions[0]).filter(|(path, _)| *path == self.real_home),
            Some(Keep::OfClient(id)) => of_client(id).map(|(copy, digest)| (copy.path.as_path(), digest)),
            None => None,
        };
        let others = versions.iter().filter(|(_, digest)| *digest != versions[0].1);
        disagreements.extend(
            others
                .clone()
                .map(|(path, _)| Disagreement { first: versions[0].0.to_owned(), second: path.to_path_buf() }),
        );
        let Some((source, digest)) = chosen else {
            let hint = "choose with `--keep repo` or `--keep CLIENT`; the others go to a backup";
            let finding =
                Finding::new(Code::SkillConflict, format!("the copies of the skill `{}` differ", self.name), hint);
            return Err(finding.at(others.map(|(path, _)| *path).next().unwrap_or(self.home), None).into());
        };
        let is_of_source = self.goal.extension.skills.iter().any(|(_, folder)| folder == self.home);
        if is_of_source && source != self.real_home {
            let message = format!("the skill `{}` comes from a source, which only an approval changes", self.name);
            let hint = "rename this copy, or give it up with `--keep repo`";
            return Err(Finding::new(Code::SkillConflict, message, hint).at(source, None).into());
        }
        if let Some(link) = link_that_would_break(source, self.real_home) {
            let hint = "put what it leads to inside the skill, or make the link absolute";
            let finding = Finding::new(Code::SkillConflict, "this relative link would not work from the repo", hint);
            return Err(finding.at(&link, None).into());
        }
        Ok(self.changes(source, digest, at_home.clone(), &digests))
    }

    /// Gives the repo the copy at `source`, and makes each stray a link to that or a copy of it.
    fn changes(&self, source: &Path, digest: &Digest, at_home: Thing, digests: &[Digest]) -> Plan {
        let change = |path: &Path, before, after, clients: &[String], claims| PathChange {
            what: format!("skill `{}`", self.name),
            clients: clients.to_vec(),
            path: path.to_owned(),
            before,
            after,
            claims,
        };
        let mut plan = Plan::default();
        for (copy, own) in self.copies.iter().zip(digests) {
            let may_link = !copy.wants_copy && self.goal.config.skills.mode != SkillMode::Copy;
            let target = copy.path.parent().and_then(|folder| link_target(self.home, folder, self.goal));
            let (after, record) = match target.filter(|_| may_link) {
                Some(target) => (Put::Link(target.clone()), SkillRecord::Link(target)),
                None => (Put::CopyOf(source.to_owned()), SkillRecord::Copy(digest.clone())),
            };
            let claim = Claim::Skill { path: copy.path.clone(), record: Some(record) };
            match after {
                Put::CopyOf(_) if own == digest => plan.claims.push(claim),
                _ => plan.paths.push(change(&copy.path, Thing::Folder(own.clone()), after, &copy.clients, vec![claim])),
            }
        }
        // Copies are taken while the source is still in its place.
        plan.paths.sort_by_key(|change| matches!(change.after, Put::Link(_)));
        if at_home != Thing::Folder(digest.clone()) {
            // A copy that stays becomes ours only once the repo has the skill.
            let claims = std::mem::take(&mut plan.claims);
            plan.paths.insert(0, change(self.real_home, at_home, Put::CopyOf(source.to_owned()), &[], claims));
        }
        plan
    }
}
