//! Brings a revision of a skill back.

use std::path::Path;

use super::revisions::content_diff;
use super::{Conclusion, Engine};
use crate::host::{real_path, tree};
use crate::model::{Error, Result};
use crate::observe::Areas;
use crate::plan::{PathChange, Plan, Put};
use crate::skills::revision::Listing;
use crate::store::{Content, Thing};

impl Engine {
    /// Replaces the skill's folder in one step, by a copy of it that holds the revision. What no revision holds stays.
    pub fn restore_skill(&self, name: &str, hash: Option<&str>, dry_run: bool) -> Result<Conclusion> {
        let history = self.skill_history(name)?;
        let (skill, wanted) = (&history.skill, history.content(hash)?);
        if skill.is_delivered() {
            return Err(Error::new("the skill belongs to a plugin or a source, whose files change only by an update")
                .hint("`trueup skills show` prints the revision"));
        }
        let folder = &real_path(skill.path.as_ref());
        // A file that was passed over would stay, and make the result a mix of two states.
        let current = Listing::of(folder)?.read_all(folder)?;
        if skill.exists() {
            self.save(&[skill], dry_run)?;
        }
        let staging = tempfile::tempdir()?;
        let mut after = Content { partial: wanted.partial, files: wanted.files.clone() };
        after
            .files
            .extend(current.files.iter().filter(|file| wanted.partial && wanted.file(&file.path).is_none()).cloned());
        let diff = content_diff(&current, &after, &[skill.name.clone(), skill.name.clone()]);
        let written = self.write(&format!("skills restore {}", skill.name), Areas::NONE, dry_run, |_| {
            let (before, staged) = (Thing::at(folder)?, staging.path().join("skill"));
            if diff.is_empty() {
                return Ok(Plan::default());
            }
            stage(folder, &staged, &current, &after)?;
            let (what, after) = (format!("the files of skill `{}`", skill.name), Put::CopyOf(staged));
            Ok(Plan {
                paths: vec![PathChange {
                    what,
                    clients: Vec::new(),
                    path: folder.to_owned(),
                    before,
                    after,
                    claims: Vec::new(),
                }],
                ..Plan::default()
            })
        })?;
        if written.run.is_some() {
            self.save(&[skill], false)?;
        }
        let mut conclusion = self.concluded(written, Vec::new());
        conclusion.report.changes.iter_mut().flatten().for_each(|change| change.diff = Some(diff.clone()));
        Ok(conclusion)
    }
}

/// Makes at `staged` the folder as it is, with the files of `current` replaced by those of `wanted`.
fn stage(folder: &Path, staged: &Path, current: &Content, wanted: &Content) -> Result<()> {
    tree::remove(staged)?;
    if folder.is_dir() {
        tree::stage_copy(folder, staged)?.commit()?
    } else {
        fs_err::create_dir(staged)?
    }
    for file in current.files.iter().filter(|file| wanted.file(&file.path).is_none()) {
        fs_err::remove_file(staged.join(&file.path))?;
        Path::new(&file.path)
            .ancestors()
            .skip(1)
            .take_while(|inner| *inner != Path::new(""))
            .for_each(|inner| drop(std::fs::remove_dir(staged.join(inner))));
    }
    for file in wanted.files.iter().filter(|file| current.file(&file.path) != Some(file)) {
        let path = staged.join(&file.path);
        // What stands in the way may be a link, which must not be written through.
        let on_the_way: Vec<&Path> = path.ancestors().take_while(|inner| *inner != staged).collect();
        on_the_way
            .into_iter()
            .rev()
            .filter(|inner| inner.is_symlink() || inner.is_file())
            .try_for_each(tree::remove)?;
        tree::write_file(&path, &file.bytes, file.executable)?;
    }
    Ok(())
}
