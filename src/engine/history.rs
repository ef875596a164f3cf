//! Past runs: listing them, taking one back, and deleting their backups.

use std::path::PathBuf;

use serde::Serialize;

use super::write::Written;
use super::{Conclusion, Engine};
use crate::apply::{Applied, Recovered, Writer, undo};
use crate::host::files;
use crate::model::text::timestamp;
use crate::model::{Code, Finding, Result};
use crate::observe::Areas;
use crate::store::{Run, RunId};

#[derive(Debug, Serialize)]
pub struct RunListing {
    pub id: String,
    pub command: String,
    pub started_at: String,
    pub undoes: Option<String>,
    pub undone: bool,
    /// It made every change that it had planned.
    pub complete: bool,
    pub paths: Vec<PathBuf>,
    /// Those that still exist.
    pub backups: Vec<PathBuf>,
}

fn backups_of(run: &Run) -> impl Iterator<Item = &PathBuf> {
    run.steps.iter().filter_map(|(_, step)| step.backup.as_ref()).filter(|backup| files::exists(backup))
}

impl Engine {
    /// Newest first.
    pub fn runs(&self) -> Result<Vec<RunListing>> {
        let listing = |(run, undone): (Run, bool)| RunListing {
            id: run.id.to_string(),
            command: run.command.clone(),
            started_at: timestamp(run.started_at),
            undoes: run.undoes.map(|id| id.to_string()),
            undone,
            complete: run.is_complete,
            paths: run.steps.iter().map(|(_, step)| self.shown(&step.path)).collect(),
            backups: backups_of(&run).map(|backup| self.shown(backup)).collect(),
        };
        undo::history(&self.store)?.map(|entry| entry.map(listing)).collect()
    }

    pub fn has_unfinished_run(&self) -> bool {
        self.store.has_unfinished_run()
    }

    pub fn undo(&self, named: Option<RunId>, force: bool, dry_run: bool) -> Result<Conclusion> {
        let (written, run) = if dry_run { self.rehearse_undo(named, force)? } else { self.take_back(named, force)? };
        let verb = if dry_run { "would take" } else { "takes" };
        let summary = match run {
            Some(run) if !written.refusals.is_empty() => format!(
                "Run {}, `{}`, cannot be taken back whole. `trueup undo RUN` takes back an earlier one alone.",
                run.id, run.command
            ),
            Some(run) => format!("This {verb} back run {}, `{}`.", run.id, run.command),
            None => "The interrupted run had changed nothing. Undo again to take back the run before it.".to_owned(),
        };
        Ok(self.concluded(written, vec![summary]))
    }

    fn rehearse_undo(&self, named: Option<RunId>, force: bool) -> Result<(Written, Option<Run>)> {
        let interrupted = self.store.open_run()?.filter(|run| run.undoes.is_none() && named.is_none());
        let run = interrupted.map_or_else(|| undo::choose(&self.store, named), Ok)?;
        let (plan, look) = (undo::plan(&run, &self.documents, force)?, self.look(Areas::NONE)?);
        self.witness.see(&plan, false)?;
        Ok((self.rehearsed(plan, true, look), Some(run)))
    }

    fn take_back(&self, named: Option<RunId>, force: bool) -> Result<(Written, Option<Run>)> {
        // With nothing to undo, not even the state folder is made.
        if !self.store.has_open_journal() {
            undo::choose(&self.store, named)?;
        }
        let mut writer = Writer::open(&self.host, &self.store, &self.documents, "undo", &self.config_path)?;
        // The user means the run that they saw break off, and not the one before it.
        let is_void = named.is_none() && writer.recovered == Some(Recovered::Void);
        let run = (!is_void).then(|| undo::choose(&self.store, named)).transpose()?;
        let (mut applied, mut refusals) = (Applied::default(), Vec::new());
        if let Some(run) = &run {
            let plan = undo::plan(run, &self.documents, force)?;
            if let Err(changed) = self.witness.see(&plan, false) {
                return writer.finish().and(Err(changed));
            }
            writer.take_back(run);
            (applied, refusals) = (writer.apply(&plan), plan.refusals);
        }
        if applied.is_stale {
            let message = "a file changed while it was being restored";
            refusals.push(Finding::new(Code::WriteFailed, message, "run `trueup undo` again"));
        }
        Ok((self.finished(writer, applied, refusals, Areas::NONE, None)?, run))
    }

    /// Deletes every backup, after which the runs that made them cannot be undone. Returns what was deleted.
    pub fn purge_backups(&self, dry_run: bool) -> Result<Vec<PathBuf>> {
        let writes = !dry_run && files::exists(&self.store.folder);
        let open = || Writer::open(&self.host, &self.store, &self.documents, "log --purge", &self.config_path);
        let writer = writes.then(open).transpose()?;
        let mut backups = Vec::new();
        for entry in undo::history(&self.store)? {
            backups.extend(backups_of(&entry?.0).cloned());
        }
        if let Some(mut writer) = writer {
            writer.purge(&backups)?;
            writer.finish()?;
        }
        Ok(backups.iter().map(|backup| self.shown(backup)).collect())
    }
}
