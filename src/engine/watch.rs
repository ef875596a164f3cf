//! Audits and saves revisions whenever a file of interest changes. In between it sleeps.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use notify::RecursiveMode;
use serde::Serialize;

use super::{Engine, Reconcile, Selection};
use crate::config::{Config, LOCK_FILE};
use crate::host::watches::Watches;
use crate::host::{Host, files, real_path};
use crate::model::text::timestamp;
use crate::model::{Change, Finding, Outcome, Result, Severity};
use crate::observe::{Areas, Placed};
use crate::skills::MANIFEST;

/// What one round has to tell, beside the round before it.
#[derive(Debug, Default, Serialize)]
pub struct Round {
    /// It counts the rounds that had nothing to tell, too.
    pub round: u64,
    pub at: String,
    pub result_ok: bool,
    pub appeared: Vec<Finding>,
    pub resolved: Vec<Finding>,
    pub changes: Vec<Change>,
    pub saved: Vec<String>,
    /// Why the round could not be completed, such as a config that is being edited.
    pub error: Option<String>,
}

/// What a watch may write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Nothing,
    Revisions,
    Repairs,
}

/// Runs until `tell` fails. Each round starts from the config as it is then.
pub fn watch(
    host: &Host,
    selection: &Selection,
    writes: Writes,
    mut tell: impl FnMut(&Round) -> Result<()>,
) -> Result<()> {
    Engine::open(host.clone(), selection)?;
    let (mut watches, mut known, mut last_error) = (Watches::new()?, None::<Vec<Finding>>, None);
    for number in 1.. {
        let host = host.later();
        let mut round = Round { round: number, at: timestamp(host.now), ..Round::default() };
        watches.interests.insert(Config::locate(&host, selection.config.as_deref()).0, RecursiveMode::NonRecursive);
        let findings = Engine::open(host, selection).and_then(|engine| {
            watches.interests = engine.interests()?;
            watches.register();
            engine.round(writes, &mut round)
        });
        let is_first = known.is_none();
        match findings {
            Ok(findings) => {
                let before = known.take().unwrap_or_default();
                (round.appeared, round.resolved) = (without(&findings, &before), without(&before, &findings));
                known = Some(findings);
            }
            Err(error) => round.error = Some(error.to_string()),
        }
        let is_error_new = std::mem::replace(&mut last_error, round.error.clone()) != round.error;
        if is_first
            || is_error_new
            || round.appeared.len() + round.resolved.len() + round.changes.len() + round.saved.len() > 0
        {
            tell(&round)?;
        }
        watches.wait();
    }
    Ok(())
}

/// The findings that are not among the others.
fn without(findings: &[Finding], others: &[Finding]) -> Vec<Finding> {
    let key = |finding: &Finding| (finding.client.clone(), finding.path.clone(), finding.message.clone());
    let others: HashSet<_> = others.iter().map(key).collect();
    findings.iter().filter(|finding| !others.contains(&key(finding))).cloned().collect()
}

/// Calls `changed` whenever what an audit reads, or our own state, may have changed. It writes nothing, and never ends.
pub fn follow(host: &Host, selection: &Selection, changed: impl Fn()) -> Result<()> {
    let mut watches = Watches::new()?;
    loop {
        if let Ok(interests) = Engine::open_for_creating(host.later(), selection).and_then(|engine| engine.interests())
        {
            watches.interests = interests;
        }
        let config = Config::locate(host, selection.config.as_deref()).0;
        watches.interests.extend([real_path(&config), config].map(|path| (path, RecursiveMode::NonRecursive)));
        watches.interests.insert(host.state_dir(), RecursiveMode::Recursive);
        watches.register();
        changed();
        watches.wait();
    }
}

impl Engine {
    fn round(&self, writes: Writes, round: &mut Round) -> Result<Vec<Finding>> {
        if writes != Writes::Nothing {
            round.saved = self.back_up_skills(false)?.saved;
            // Counted before the clients delete their transcripts. A fault in that is for `usage` to tell.
            self.usage(false).ok();
        }
        let mut report = self.audit(Areas::ALL, false, false)?.report;
        if writes == Writes::Repairs && !report.result_ok {
            report = self
                .reconcile(
                    "watch --fix",
                    Reconcile { areas: Areas::ALL, dry_run: false, force: false, prune: false, probe: false },
                )?
                .report;
        }
        round.result_ok = report.result_ok;
        round.changes =
            report.changes.into_iter().flatten().filter(|change| change.outcome == Outcome::Applied).collect();
        Ok(report.findings.into_iter().filter(|finding| finding.severity != Severity::Note).collect())
    }

    /// The files that an audit reads, and the folders of skills.
    fn interests(&self) -> Result<BTreeMap<PathBuf, RecursiveMode>> {
        let snapshot = self.look(Areas { plugins: true, ..Areas::ALL })?.snapshot;
        let of_clients = snapshot.clients.iter().flat_map(|view| {
            let settings = view.settings.server_off.iter().chain(&view.settings.skill_off).map(|(_, file)| &file.path);
            view.sources
                .iter()
                .map(|source| &source.location.path)
                .chain(settings)
                .chain(view.plugins.iter().map(|plugin| &plugin.record))
        });
        let configs = self.config.iter().flat_map(|config| &config.files);
        let locks: Vec<PathBuf> = configs.clone().map(|file| file.with_file_name(LOCK_FILE)).collect();
        let of_config = configs.chain(&locks).chain(self.config.iter().flat_map(|config| &config.profile_files));
        let files =
            of_clients.chain(of_config).chain([&self.config_path]).flat_map(|path| [path.clone(), real_path(path)]);
        let configured =
            self.config.iter().flat_map(|config| config.skills.repos.iter().chain(&config.inventory.folders));
        let mut folders: Vec<PathBuf> = snapshot
            .skill_folders
            .iter()
            .map(|folder| &folder.path)
            .chain(configured)
            .map(|folder| real_path(folder))
            .collect();
        let targets =
            snapshot.skill_folders.iter().flat_map(|folder| folder.items.values()).filter_map(|item| match item {
                Placed::Link { real, .. } => real.as_ref(),
                _ => None,
            });
        let is_skill_elsewhere = |real: &&PathBuf| {
            !folders.iter().any(|folder| real.starts_with(folder)) && files::exists(&real.join(MANIFEST))
        };
        let reals = snapshot.library.skills.iter().map(|skill| &skill.real).chain(targets);
        folders.extend(reals.filter(is_skill_elsewhere).cloned().collect::<Vec<_>>());
        let links = snapshot.skill_folders.iter().filter(|folder| folder.link.is_some()).map(|folder| folder.place());
        let single = files.chain(links).map(|path| (path, RecursiveMode::NonRecursive));
        Ok(single.chain(folders.into_iter().map(|folder| (folder, RecursiveMode::Recursive))).collect())
    }
}
