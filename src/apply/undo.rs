//! Plans the taking back of a run. The plan goes through the same chain as any other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::document::{Document, Interest, Syntax};
use crate::host::{files, real_path};
use crate::model::{Checksum, Code, Digest, Error, Finding, Result, limits};
use crate::observe::Documents;
use crate::plan::shown::Harmless;
use crate::plan::{EntryChange, PathChange, Plan, Put, Target, WholeChange};
use crate::store::{Claim, FileStep, PathStep, Run, RunId, Step, Store, Thing};

/// Every run, newest first, each with whether it has been taken back.
pub fn history(store: &Store) -> Result<impl Iterator<Item = Result<(Run, bool)>>> {
    let mut undone = Vec::new();
    let runs = store.run_ids()?.into_iter().rev().filter_map(|id| store.run(id).transpose());
    Ok(runs.map(move |run| {
        let run = run?;
        let is_undone = undone.contains(&run.id);
        undone.extend(run.undoes.filter(|_| run.is_complete && !is_undone));
        Ok((run, is_undone))
    }))
}

/// The named run, or else the last that is neither an undo nor undone.
pub fn choose(store: &Store, named: Option<RunId>) -> Result<Run> {
    for entry in history(store)? {
        match (entry?, named) {
            ((run, true), Some(id)) if run.id == id => {
                return Err(Error::new(format!("run {id} has already been undone")));
            }
            ((run, false), Some(id)) if run.id == id => return Ok(run),
            ((run, false), None) if run.undoes.is_none() => return Ok(run),
            _ => {}
        }
    }
    let message = named.map_or("there is no run to undo".to_owned(), |id| format!("there is no run {id}"));
    Err(Error::new(message).hint("`trueup log` lists the runs"))
}

/// It is refused whole if a backup that it needs is gone.
pub fn plan(run: &Run, documents: &Documents, force: bool) -> Result<Plan> {
    let mut plan = Plan::default();
    // A file that the run wrote twice cannot go back whole in one step.
    let mut writes: HashMap<&PathBuf, usize> = HashMap::new();
    for (_, step) in run.steps.iter().filter(|(_, step)| step.file.is_some()) {
        *writes.entry(&step.path).or_default() += 1;
    }
    for (_, step) in run.steps.iter().rev() {
        let reversal = Reversal { step, force };
        match (&step.file, &step.thing) {
            (Some(file), _) => {
                reversal.of_file(file, writes[&step.path] == 1, documents, &mut plan)?;
            }
            (_, Some(thing)) => reversal.of_thing(thing, &mut plan)?,
            _ => {}
        }
    }
    // A folder that was edited since stays, and so do the links by which clients get those edits.
    let left: Vec<PathBuf> = plan.refusals.iter().filter_map(|refusal| refusal.path.clone()).collect();
    if !left.is_empty() {
        plan.paths
            .retain(|change| !(matches!(change.before, Thing::Link(_)) && left.contains(&real_path(&change.path))));
    }
    Ok(plan)
}

struct Reversal<'a> {
    step: &'a Step,
    force: bool,
}

impl Reversal<'_> {
    fn claims(&self) -> Vec<Claim> {
        self.step.claims.iter().rev().map(|(_, inverse)| inverse.clone()).collect()
    }

    fn backup(&self) -> Result<&Path> {
        self.step.backup.as_deref().filter(|backup| files::exists(backup)).ok_or_else(|| self.backup_is("gone"))
    }

    fn backup_is(&self, state: &str) -> Error {
        let message = format!("the backup that undo needs for it is {state}, so nothing was undone");
        Error::new(message).hint("put the backup back, or make the change by hand").in_file(&self.step.path)
    }

    fn changed_since(&self, what: &str) -> Finding {
        let message = format!("{what} has been changed since that run, and is left as it is");
        let finding = Finding::new(Code::WriteFailed, message, "pass `--force` to undo it all the same")
            .at(&self.step.path, None);
        Finding { client: self.step.clients.first().cloned(), ..finding }
    }

    fn old_bytes(&self, file: &FileStep) -> Result<Option<Vec<u8>>> {
        let Some(expected) = &file.before else { return Ok(None) };
        let bytes = files::read(self.backup()?, limits::CLIENT_FILE)?.map(|(bytes, _)| bytes);
        bytes.filter(|bytes| Checksum::of(&[bytes]) == *expected).map(Some).ok_or_else(|| self.backup_is("damaged"))
    }

    fn of_file(&self, file: &FileStep, is_only_write: bool, documents: &Documents, plan: &mut Plan) -> Result<()> {
        let path = &self.step.path;
        let live = files::read(path, limits::CLIENT_FILE).map(|live| live.map(|(bytes, _)| Checksum::of(&[&bytes])));
        if live.as_ref() == Ok(&file.before) {
            plan.claims.extend(self.claims());
            return Ok(());
        }
        let target = Target {
            syntax: file.syntax.unwrap_or(Syntax::Json),
            lock: file.lock.clone(),
            ..Target::plain(path, file.is_shared)
        };
        // A file that we made and the user has since moved behind a link is no longer ours to delete.
        let is_adopted = file.before.is_none() && path.is_symlink();
        let is_unchanged = live.as_ref() == Ok(&file.after) && is_only_write && !is_adopted;
        match (file.syntax, live) {
            (_, Ok(before)) if is_unchanged || (file.syntax.is_none() && self.force) => {
                let named: Vec<&str> = file.entries.iter().map(|entry| entry.what.as_str()).collect();
                let what = if named.is_empty() {
                    "the file".to_owned()
                } else {
                    format!("the file, as before {}", named.join(", "))
                };
                let (clients, after, claims) = (self.step.clients.clone(), self.old_bytes(file)?, self.claims());
                plan.file(&target).whole = Some(WholeChange { what, clients, before, after, diff: None, claims });
            }
            (Some(syntax), _) => self.of_entries(file, syntax, &target, documents, plan)?,
            (None, _) => plan.refusals.push(self.changed_since("the file")),
        }
        Ok(())
    }

    /// The client has rewritten the file, so only our entries go back.
    fn of_entries(
        &self,
        file: &FileStep,
        syntax: Syntax,
        target: &Target,
        documents: &Documents,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut interest = Interest::none();
        file.entries.iter().for_each(|entry| interest.add(&entry.locator.area()));
        let needs_old = file.entries.iter().any(|entry| entry.before.is_some());
        let old = if needs_old { self.old_bytes(file)? } else { None };
        let old =
            Document::parse_for(String::from_utf8(old.unwrap_or_default()).unwrap_or_default(), syntax, &interest)?;
        let live = match documents.load(&target.path, syntax, &interest) {
            Ok(live) => live,
            Err(fault) => {
                plan.refusals.push(Finding::from_error(
                    Code::FileUnreadable,
                    &fault,
                    "correct the file, and run undo again",
                ));
                return Ok(());
            }
        };
        let inverses = self.step.claims.iter().filter_map(|(_, inverse)| match inverse {
            Claim::Entry { locator, .. } => Some((locator, inverse)),
            Claim::Skill { .. } => None,
        });
        let claims: HashMap<_, _> = inverses.collect();
        for entry in file.entries.iter().rev() {
            let found = live.as_ref().and_then(|live| live.document.entry(&entry.locator));
            let claim = claims.get(&entry.locator).copied().cloned();
            match found.map(Digest::of_value) {
                digest if digest == entry.before => plan.claims.extend(claim),
                digest if digest == entry.after || self.force => {
                    let change = EntryChange::new(
                        &entry.what,
                        target,
                        &entry.locator,
                        found,
                        old.entry(&entry.locator),
                        &Harmless::default(),
                    );
                    plan.change(
                        target,
                        EntryChange {
                            clients: self.step.clients.clone(),
                            claim,
                            destroys: digest != entry.after,
                            ..change
                        },
                    );
                }
                _ => plan.refusals.push(self.changed_since(&entry.what)),
            }
        }
        Ok(())
    }

    fn of_thing(&self, thing: &PathStep, plan: &mut Plan) -> Result<()> {
        let path = &self.step.path;
        // A folder that was made in a link's place goes when the last of its links does.
        let is_emptied =
            thing.after == Thing::Nothing && plan.paths.iter().any(|change| change.path.parent() == Some(path));
        let live = if is_emptied { Thing::Nothing } else { Thing::in_real_folder(path)? };
        if live == thing.before {
            plan.claims.extend(self.claims());
        } else if live == thing.after || self.force {
            let after = match &thing.before {
                Thing::Nothing => Put::Nothing,
                Thing::Link(target) => Put::Link(target.clone()),
                Thing::Folder(_) | Thing::Other => Put::CopyOf(self.backup()?.to_owned()),
            };
            let (what, clients) = (thing.what.clone(), self.step.clients.clone());
            plan.paths.push(PathChange {
                what,
                clients,
                path: path.clone(),
                before: live,
                after,
                claims: self.claims(),
            });
        } else {
            plan.refusals.push(self.changed_since(&thing.what));
        }
        Ok(())
    }
}
