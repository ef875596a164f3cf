//! The decisions on a source, which the lock file records: approving a version, rejecting it, and removing the source.

use std::path::Path;

use super::catalog::Candidate;
use super::{Conclusion, Engine};
use crate::catalog::{Approval, Kind, Lock, Shelf, declared_in, plugin_profiles};
use crate::config::{LOCK_FILE, Profile, Source};
use crate::host::git;
use crate::mcp::probe_all;
use crate::model::{Code, Digest, Error, Finding, Result};
use crate::observe::Areas;
use crate::plan::shown::unified;
use crate::plan::{Plan, Target, WholeChange};
use crate::skills::Package;

/// The plan that makes a change to a lock file.
fn lock_plan(path: &Path, change: impl FnOnce(&mut Lock)) -> Result<Plan> {
    let (mut lock, mut plan) = (Lock::read(path)?, Plan::default());
    let before = lock.to_text();
    change(&mut lock);
    let after = lock.to_text();
    if after != before {
        let (what, diff) =
            ("the lock file".to_owned(), Some(unified(lock.text.as_deref().unwrap_or_default(), &after)));
        // It holds no credential, and beside a system-wide config every user must be able to read it.
        plan.file(&Target::plain(path, true)).whole = Some(WholeChange {
            what,
            clients: Vec::new(),
            before: lock.checksum(),
            after: Some(after.into_bytes()),
            diff,
            claims: Vec::new(),
        });
    }
    Ok(plan)
}

impl Engine {
    /// The newest version, which must be the one that was last reviewed if a review is waiting for its decision.
    fn reviewed_candidate(&self, source: &Source) -> Result<Candidate> {
        let (candidate, lock) = (self.candidate(source)?, Lock::read(&source.lock_path())?);
        let is_decided = |hash: &Digest| {
            lock.is_rejected(&source.name, hash) || lock.approval(source).is_some_and(|approval| approval.hash == *hash)
        };
        match self.store.trust()?.reviewed.get(&source.config).and_then(|reviewed| reviewed.get(&source.name)) {
            Some(reviewed) if *reviewed != candidate.hash && !is_decided(reviewed) => {
                let error = Error::new(format!(
                    "the source `{}` has changed since you reviewed it, so nothing was approved",
                    source.name
                ));
                Err(error.hint(format!("run `trueup catalog review {}` again", source.name)))
            }
            _ => Ok(candidate),
        }
    }

    /// Pins a source's version and the tools of its servers. The key of one of the config's own profiles pins its tools.
    pub fn approve(&self, name: &str, probe: bool, dry_run: bool) -> Result<Conclusion> {
        let source = match (self.source(name), self.config()?.profiles.get(name)) {
            (Err(_), Some(profile)) => return self.approve_tools(profile, dry_run),
            (source, _) => source?,
        };
        let candidate = self.reviewed_candidate(source)?;
        if Lock::read(&source.lock_path())?.is_rejected(name, &candidate.hash) {
            let error = Error::new(format!("this version of the source `{name}` has been rejected"));
            return Err(error.hint(format!("wait for a newer one, or take its hash out of `rejected` in {LOCK_FILE}")));
        }
        // Reviewing it proves that all its items can be read, so that approving cannot break the config.
        self.review(&candidate)?;
        let Candidate { version, hash, items, all_items, .. } = candidate;
        let (shelf, mut probes) = (Shelf::of(&self.host, name, &hash), Vec::new());
        let approval = Approval { origin: source.origin.clone(), commit: version.commit, hash, items };
        let record =
            |lock: &mut Lock| lock.sources.entry(name.to_owned()).or_default().approved = Some(approval.clone());
        // A preview cannot hold the tools, and no server of a version that it did not show may be started.
        self.witness.see(&lock_plan(&source.lock_path(), record)?, false)?;
        let unwitnessed = Self { witness: std::sync::Arc::default(), ..self.clone() };
        if !dry_run {
            shelf.stock(&version.bundle, &all_items)?;
            let profiles = self.profiles_of(&shelf, &approval)?;
            probes = probe_all(&profiles.iter().filter(|_| probe).collect::<Vec<_>>(), &self.host)?;
        }
        let pin = |lock: &mut Lock| {
            record(lock);
            lock.tools.extend(
                probes
                    .iter()
                    .filter(|probe| probe.listed_tools())
                    .map(|probe| (probe.profile.clone(), probe.tool_digests())),
            );
        };
        let written = unwitnessed
            .write(&format!("catalog approve {name}"), Areas::NONE, dry_run, |_| lock_plan(&source.lock_path(), pin))?;
        if let (Err(conflict), Some(run)) = (self.reloaded(), written.run) {
            unwitnessed.undo(Some(run), false, false)?;
            return Err(Error { message: format!("nothing was approved: {}", conflict.message), ..conflict });
        }
        let unpinned = probes.iter().filter(|probe| !probe.listed_tools()).map(|probe| {
            let message = format!(
                "the tools of `{}` are not pinned, because its probe ended in {}",
                probe.profile, probe.verdict
            );
            Finding::new(
                Code::ToolsUnpinned,
                message,
                format!("mend that, then run `trueup catalog approve {name}` again"),
            )
            .entry(&probe.profile)
        });
        let mut report = self.report(Vec::new(), Vec::new(), written.findings().into_iter().chain(unpinned).collect());
        let version = approval.commit.as_deref().unwrap_or(approval.hash.as_str());
        report.next_steps.push(format!(
            "Version {} of `{name}` {} approved. `trueup setup-all` installs it.",
            &version[..12],
            if dry_run { "would be" } else { "is" }
        ));
        report.next_steps.extend(
            git::work_tree(&source.config)
                .map(|_| format!("Commit {LOCK_FILE}, and every machine gets the same bytes.")),
        );
        Ok(self.conclude(report, written))
    }

    fn profiles_of(&self, shelf: &Shelf, approval: &Approval) -> Result<Vec<Profile>> {
        let (content, mut profiles) = (shelf.content(), Vec::new());
        for (key, file) in Kind::Mcp.among(&approval.items) {
            profiles.extend(declared_in(&content, file, &self.host, self.registry())?.profiles.swap_remove(key));
        }
        for (name, folder) in Kind::Plugin.among(&approval.items).map(|(name, path)| (name, content.join(path))) {
            profiles.extend(
                plugin_profiles(
                    &Package::read(&folder),
                    &folder,
                    &self.host.plugin_data_dir(name),
                    &self.host,
                    self.registry(),
                )?
                .profiles
                .into_values(),
            );
        }
        Ok(profiles)
    }

    fn approve_tools(&self, profile: &Profile, dry_run: bool) -> Result<Conclusion> {
        let probes = probe_all(&[profile], &self.host)?;
        let pins = probes
            .iter()
            .filter(|probe| probe.listed_tools())
            .map(|probe| (probe.profile.clone(), probe.tool_digests()));
        let pin = |_: &_| lock_plan(&profile.config.with_file_name(LOCK_FILE), |lock| lock.tools.extend(pins.clone()));
        let written = self.write(&format!("catalog approve {}", profile.key), Areas::NONE, dry_run, pin)?;
        let findings = [written.findings(), crate::audit::probe_findings(&probes)].concat();
        // The pins that it is about to replace are no reason to complain.
        let unpinned = Self { extension: std::sync::Arc::default(), ..self.clone() };
        Ok(self.conclude(unpinned.report(Vec::new(), probes.clone(), findings), written))
    }

    /// Bars the version that was last reviewed, or else the newest. With `approved`, the one that is in use.
    pub fn reject(&self, name: &str, approved: bool, dry_run: bool) -> Result<Conclusion> {
        let source = self.source(name)?;
        let lock = Lock::read(&source.lock_path())?;
        let in_use = lock.approval(source).map(|approval| approval.hash.clone());
        let reviewed =
            self.store.trust()?.reviewed.get(&source.config).and_then(|reviewed| reviewed.get(name)).cloned();
        let hash = match reviewed.filter(|hash| Some(hash) != in_use.as_ref() && !lock.is_rejected(name, hash)) {
            _ if approved => {
                in_use.clone().ok_or_else(|| Error::new(format!("the source `{name}` has no approved version")))?
            }
            Some(reviewed) => reviewed,
            None => crate::catalog::fetch(source, None, &self.host)?.bundle.hash(),
        };
        let bar = |lock: &mut Lock| {
            let pinned = lock.sources.entry(name.to_owned()).or_default();
            pinned.rejected.retain(|other| *other != hash);
            pinned.rejected.push(hash.clone());
            if in_use.as_ref() == Some(&hash) {
                lock.tools.retain(|key, _| !self.profiles_of_source(name).contains(&key));
            }
        };
        let written = self
            .write(&format!("catalog reject {name}"), Areas::NONE, dry_run, |_| lock_plan(&source.lock_path(), bar))?;
        let next = match in_use {
            Some(in_use) if in_use == hash => {
                "That was the approved version. `trueup setup-all` takes it out of the clients."
            }
            Some(_) => "The approved version stays in use.",
            None => "That version can no longer be approved.",
        };
        Ok(self.concluded(written, vec![next.to_owned()]))
    }

    fn profiles_of_source(&self, name: &str) -> Vec<&String> {
        self.extension.profile_sources.iter().filter(|(_, source)| *source == name).map(|(key, _)| key).collect()
    }

    pub fn remove_source(&self, name: &str, dry_run: bool) -> Result<Conclusion> {
        let source = self.source(name)?;
        if source.config != self.config_path {
            return Err(Error::new(format!("the source `{name}` is declared in this wider config"))
                .hint("remove it there")
                .in_file(&source.config));
        }
        let profiles = self.profiles_of_source(name);
        let written = self.write(&format!("catalog remove {name}"), Areas::NONE, dry_run, |_| {
            let mut edit = self.edit_config()?;
            edit.remove(&["sources", name])?;
            profiles.iter().try_for_each(|key| edit.set_membership(&["active_profile"], key, false))?;
            let mut plan = edit.into_plan()?;
            plan.extend(lock_plan(&source.lock_path(), |lock| {
                lock.sources.remove(name);
                lock.tools.retain(|key, _| !profiles.contains(&key));
            })?);
            Ok(plan)
        })?;
        Ok(self.concluded(written, vec!["`trueup setup-all --prune` takes its items out of the clients.".to_owned()]))
    }
}
