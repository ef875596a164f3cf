//! The use cases that bring clients in line, and those that take things out of them again.

use std::cell::RefCell;
use std::path::PathBuf;

use indexmap::IndexSet;

use super::{Conclusion, Engine, Exit, Look, login};
use crate::apply::rehearse;
use crate::audit::gate::gate;
use crate::config::Profile;
use crate::host::files;
use crate::mcp::probe_all;
use crate::model::{Finding, Probe, Report, Result, Verdict};
use crate::observe::{Areas, ClientView, Observer};
use crate::plan::{Assessment, Goal, Plan, Standing, leaving, legacy};

#[derive(Debug, Clone, Copy)]
pub struct Reconcile {
    pub areas: Areas,
    pub dry_run: bool,
    pub force: bool,
    pub prune: bool,
    pub probe: bool,
}

fn passed<'a>(probes: impl IntoIterator<Item = &'a Probe>) -> Vec<String> {
    probes.into_iter().filter(|probe| probe.verdict == Verdict::Ok).map(|probe| probe.profile.clone()).collect()
}

impl Engine {
    pub fn reconcile(&self, command: &str, options: Reconcile) -> Result<Conclusion> {
        let (profiles, areas) = (self.profiles()?, options.areas);
        let may_probe = options.probe && areas.mcp;
        // Replacing a legacy entry that has the new entry's name needs the probe first, even with `--force`.
        let takes_legacy_name = |profile: &&Profile| {
            let renamed = self.registry().customised().filter_map(|client| client.entry_name(&profile.key));
            renamed.chain([profile.name.as_str()]).any(|name| profile.legacy_names.iter().any(|legacy| legacy == name))
        };
        let probes_first = options.force && may_probe && profiles.iter().any(takes_legacy_name);
        let mut probes = if probes_first { probe_all(&profiles, &self.host)? } else { Vec::new() };
        let written = self.judging().write(command, areas, options.dry_run, |look| {
            let proven = self.usable_in_place_of_legacy(look, &profiles, &probes)?;
            let goal = Goal {
                force: options.force,
                prune: options.prune,
                proven: &proven,
                ..self.goal(&profiles, &look.ledger)?
            };
            Ok(Assessment::of(&look.snapshot, &goal, areas).plan)
        })?;
        if may_probe && !probes_first && !options.dry_run {
            probes = probe_all(&profiles, &self.host)?;
        }
        let mut report = self.audited(&written.look, areas, probes, written.findings())?;
        if areas.mcp && !written.applied.changes.is_empty() {
            let unset = profiles
                .iter()
                .flat_map(|profile| profile.unstored_variables())
                .filter(|name| self.host.var(name).is_none());
            let unset: IndexSet<&str> = unset.collect();
            report.next_steps.extend(unset.iter().map(|name| format!("Set {name} where the clients are started.")));
            report.next_steps.extend(profiles.iter().filter_map(login::next_step));
        }
        Ok(self.conclude(report, written))
    }

    /// The profiles that have passed their probe in an era that each client speaks whose legacy entry they would replace.
    fn usable_in_place_of_legacy(&self, look: &Look, profiles: &[&Profile], probes: &[Probe]) -> Result<Vec<String>> {
        let proven = passed(probes);
        if proven.is_empty() {
            return Ok(proven);
        }
        let goal = Goal { proven: &proven, ..self.goal(profiles, &look.ledger)? };
        let standings = Assessment::of(&look.snapshot, &goal, Areas::MCP).standings;
        let speaks = |standing: &Standing, probe: &Probe| {
            let view = look.snapshot.clients.iter().find(|view| view.id() == standing.client);
            view.is_some_and(|view| standing.shares_era(view, probe))
        };
        let is_usable = |probe: &&Probe| {
            let mut replacing = standings.iter().filter(|s| s.replaces_legacy && s.profile == probe.profile);
            replacing.all(|standing| speaks(standing, probe))
        };
        Ok(passed(probes.iter().filter(is_usable)))
    }

    pub fn remove_legacy(&self, dry_run: bool) -> Result<Conclusion> {
        let profiles = self.profiles()?;
        let with_legacy: Vec<&Profile> =
            profiles.iter().copied().filter(|profile| !profile.legacy_names.is_empty()).collect();
        let probes = probe_all(&with_legacy, &self.host)?;
        let sign_ins = self.sign_ins(&with_legacy)?;
        let (proven, last_gate) = (passed(&probes), RefCell::new(None));
        let written = self.write("remove-legacy-mcp", Areas::MCP, dry_run, |look| {
            let goal = Goal { proven: &proven, ..self.goal(&profiles, &look.ledger)? };
            let assessment = Assessment::of(&look.snapshot, &goal, Areas::MCP);
            let gate = gate(&self.auditor(look, Some(&goal), &assessment, &probes, Areas::MCP), &sign_ins);
            let is_open = last_gate.borrow_mut().insert(gate).open;
            let gated = Plan { is_gated: true, ..Plan::default() };
            Ok(if is_open { legacy::removal(&look.snapshot, &goal, assessment.plan) } else { gated })
        })?;
        let findings = [written.findings(), self.committed_legacy(&written.look, &with_legacy)].concat();
        let mut report =
            Report { gate: last_gate.into_inner(), ..self.audited(&written.look, Areas::MCP, probes, findings)? };
        if with_legacy.is_empty() {
            report.next_steps.push("No active profile has `legacy_names`, so there is nothing to remove.".into());
        }
        let mut conclusion = self.conclude(report, written);
        if conclusion.report.gate.as_ref().is_some_and(|gate| !gate.open) {
            (conclusion.exit, conclusion.report.result_ok) = (Exit::Refused, false);
        }
        Ok(conclusion)
    }

    /// Legacy entries in the files of the current folder and of the projects that the clients know.
    fn committed_legacy(&self, look: &Look, profiles: &[&Profile]) -> Vec<Finding> {
        if self.project.is_some() || profiles.is_empty() {
            return Vec::new();
        }
        let observer = self.observer(&look.ledger);
        let known = look.snapshot.clients.iter().flat_map(|view| observer.projects_known_to(&view.client));
        let mut projects: IndexSet<_> = known.chain([self.host.current_dir.clone()]).collect();
        projects.retain(|project| *project != self.host.home && files::is_folder(project));
        let in_project = |project: &PathBuf| {
            let observer = Observer { project: Some(project), ..self.observer(&look.ledger) };
            let hint = format!("run `trueup remove-legacy-mcp --project {}`", self.host.shown(project));
            let of_client =
                |view: &ClientView| legacy::committed(view, &observer.project_sources(&view.client), profiles, &hint);
            look.snapshot.clients.iter().flat_map(of_client).collect::<Vec<_>>()
        };
        projects.iter().flat_map(in_project).collect()
    }

    /// Removes what trueup created in one client, and saves `ignore: true` for it.
    pub fn disconnect(&self, name: &str, dry_run: bool) -> Result<Conclusion> {
        let (id, profiles) = (self.client_id(name)?, self.profiles()?);
        let engine = Self { only_clients: vec![id.clone()], ..self.clone() };
        let left = RefCell::new(Vec::new());
        let written =
            engine.write(&format!("disconnect {id}"), Areas { hooks: false, ..Areas::ALL }, dry_run, |look| {
                let mut plan = Plan::default();
                if let Some(view) = look.snapshot.clients.iter().find(|view| view.id() == id) {
                    (plan, *left.borrow_mut()) =
                        leaving::disconnect(&look.snapshot, view, &engine.goal(&profiles, &look.ledger)?);
                }
                plan.extend(engine.chip_removal(&look.ledger)?);
                // An ignored client is never looked at again, so nothing of ours may be stranded in it.
                let failures = rehearse(&plan, &self.host, &self.documents, &look.ledger).failures;
                if !failures.is_empty() || !plan.refusals.is_empty() {
                    return Ok(Plan { refusals: [plan.refusals, failures].concat(), ..Plan::default() });
                }
                let mut edit = self.edit_config()?;
                let key = edit.key_of_client(&["clients"], &id);
                edit.set(&["clients", &key, "ignore"], true.into())?;
                plan.extend(edit.into_plan()?);
                Ok(plan)
            })?;
        Ok(self.concluded(written, left.into_inner()))
    }

    /// Leaves every client working without trueup or its state, and lists what cannot.
    pub fn eject(&self, dry_run: bool) -> Result<Conclusion> {
        let (profiles, stuck) = (self.profiles()?, RefCell::new(Vec::new()));
        let written = self.write("eject", Areas::MCP, dry_run, |look| {
            let mut plan;
            (plan, *stuck.borrow_mut()) = leaving::eject(&look.snapshot, &self.goal(&profiles, &look.ledger)?);
            plan.extend(self.chip_removal(&look.ledger)?);
            Ok(plan)
        })?;
        let mut report = self.report(Vec::new(), Vec::new(), [written.findings(), stuck.into_inner()].concat());
        if report.result_ok && !dry_run {
            let state = self.host.shown(&self.store.folder);
            report.next_steps.push(format!(
                "No client needs trueup. Skills stay linked to your own repo. {state} holds only history and backups."
            ));
        }
        Ok(self.conclude(report, written))
    }
}
