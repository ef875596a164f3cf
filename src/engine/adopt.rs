//! Brings skills into the repo: from the clients' folders, or new from a template.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::config_edit::ConfigEdit;
use super::revisions::content_diff;
use super::{Conclusion, Engine};
use crate::host::{files, real_path};
use crate::model::{Error, Report, Result, Severity, SkillFault};
use crate::observe::{Areas, Contents};
use crate::plan::adopt::{self, Disagreement, Keep};
use crate::plan::{Plan, Target, WholeChange};
use crate::skills::revision::Listing;
use crate::skills::{MANIFEST, Manifest};

impl Engine {
    /// An edit of the config that gives it a skills repo if it has none, and the engine as it would be after that.
    fn with_repo(&self) -> Result<(ConfigEdit<'_>, Self)> {
        let mut edit = self.edit_config()?;
        if edit.names(&["skills", "repo"]).is_empty() {
            edit.set(&["skills", "repo"], if self.project.is_some() { "skills" } else { "~/skills" }.into())?;
        }
        let config = Some(Arc::new(edit.config()?));
        Ok((edit, Self { config, ..self.clone() }))
    }

    /// The names of the skills that live in the clients' folders and not in the repo.
    pub fn adoptable_skills(&self) -> Result<Vec<String>> {
        let look = self.look(Areas::SKILLS)?;
        let repos = self.config.as_ref().map_or(&[][..], |config| &config.skills.repos);
        Ok(adopt::strays(&look.snapshot, repos, self.owned(&look.ledger), |_| true).into_keys().collect())
    }

    /// `keep` is `repo` or a client, and decides between copies that differ. Returns their diffs too.
    pub fn adopt_skills(&self, names: &[String], keep: Option<&str>, dry_run: bool) -> Result<(Conclusion, String)> {
        let keeper = keep.filter(|keep| *keep != "repo").map(|name| self.client_id(name)).transpose()?;
        let keep = keep.map(|_| keeper.as_deref().map_or(Keep::Repo, Keep::OfClient));
        let (engine, diffs) = (self.with_repo()?.1, RefCell::new(String::new()));
        let written = engine.write("skills adopt", Areas::SKILLS, dry_run, |look| {
            let goal = engine.goal(&[], &look.ledger)?;
            let (mut plan, disagreements) = adopt::plan(&look.snapshot, &goal, names, keep)?;
            diffs.replace(disagreements.iter().map(|copies| self.diff_of(copies)).collect::<Result<_>>()?);
            // An earlier run may have moved the skills, and failed to name the repo in the config.
            let repo = real_path(&goal.config.skills.repos[0]);
            let has_moved_some = !goal.owned.skills.is_empty()
                && look.snapshot.library.skills.iter().any(|skill| skill.real.starts_with(&repo));
            if !plan.changes_nothing() || has_moved_some {
                plan.extend(self.with_repo()?.0.into_plan()?);
            }
            Ok(plan)
        })?;
        let next = match written.applied.changes.is_empty() {
            true if written.refusals.is_empty() => "No skill is left to adopt.",
            true => "",
            false => "`trueup setup-all` gives the repo's skills to every client.",
        };
        let contents = Contents::of(&written.look.snapshot);
        let passed_over = contents.problems().filter(|problem| problem.severity != Severity::Error).cloned();
        let report = Report {
            next_steps: Vec::from_iter((!next.is_empty()).then(|| next.to_owned())),
            ..self.report(Vec::new(), Vec::new(), written.findings().into_iter().chain(passed_over).collect())
        };
        Ok((self.conclude(report, written), diffs.into_inner()))
    }

    fn diff_of(&self, Disagreement { first, second }: &Disagreement) -> Result<String> {
        let read = |folder: &PathBuf| Listing::of(folder).map(|listing| listing.read(folder).0);
        let labels = [first, second].map(|folder| self.shown(folder).display().to_string());
        let diff = content_diff(&read(first)?, &read(second)?, &labels);
        Ok(if diff.is_empty() {
            format!("{} and {} differ only in hidden files or links\n", labels[0], labels[1])
        } else {
            diff
        })
    }

    /// Starts a skill in the repo, as an example to edit.
    pub fn new_skill(&self, name: &str, dry_run: bool) -> Result<Conclusion> {
        let text = format!(
            "---\nname: {name}\ndescription: Summarise a file in five lines. Use when the user asks for a short summary.\n---\n\n\
             Read the file that the user names. Answer with at most five lines: what it is for, then what matters most in it.\n"
        );
        if let Some(fault) = Manifest::parse(&text, name).faults.first() {
            return Err(Error::new(format!("`{name}` cannot be a skill's name: {}", fault.message))
                .hint(SkillFault::BadName.fix()));
        }
        let written = self.write("skills new", Areas::NONE, dry_run, |_| {
            let ((edit, engine), mut plan) = (self.with_repo()?, Plan::default());
            let folder = engine.config()?.skills.repos[0].join(name);
            if files::exists(&folder) {
                return Err(Error::new("there is already a skill of this name")
                    .hint("choose another")
                    .in_file(&folder));
            }
            let (what, after) = (format!("the file of skill `{name}`"), Some(text.clone().into_bytes()));
            plan.file(&Target::plain(&folder.join(MANIFEST), true)).whole =
                Some(WholeChange { what, clients: Vec::new(), before: None, after, diff: None, claims: Vec::new() });
            plan.extend(edit.into_plan()?);
            Ok(plan)
        })?;
        Ok(self
            .concluded(written, vec!["Edit its SKILL.md, and `trueup setup-all` gives it to every client.".to_owned()]))
    }
}
