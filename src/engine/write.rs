//! How every use case writes: plan, apply, and plan again if something changed in between.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{Conclusion, Engine, Exit, Look};
use crate::apply::{Applied, Writer, rehearse};
use crate::host::{real_path, stall};
use crate::model::{Change, Code, Finding, Outcome, Probe, Report, Result, Severity};
use crate::observe::{Areas, ClientView};
use crate::plan::Plan;
use crate::registry::{Client, Kind};
use crate::store::{Ledger, RunId};

/// How often a plan that went stale is made again.
const ATTEMPTS: usize = 4;

pub(super) struct Written {
    pub applied: Applied,
    pub refusals: Vec<Finding>,
    pub run: Option<RunId>,
    pub is_dry_run: bool,
    /// It began by recovering an interrupted run.
    pub has_recovered: bool,
    /// The machine after the write.
    pub look: Look,
}

impl Engine {
    pub(super) fn write(
        &self,
        command: &str,
        areas: Areas,
        is_dry_run: bool,
        make_plan: impl Fn(&Look) -> Result<Plan>,
    ) -> Result<Written> {
        let open = || Writer::open(&self.host, &self.store, &self.documents, command, &real_path(&self.config_path));
        // What a crash has left is put right before anything is planned from it.
        let recovering = (!is_dry_run && self.store.has_open_journal()).then(open).transpose()?;
        let mut look = self.look(areas)?;
        let make_plan =
            |look: &Look, has_begun| make_plan(look).and_then(|plan| self.witness.see(&plan, has_begun).map(|()| plan));
        let mut plan = make_plan(&look, false)?;
        let has_work = !plan.changes_nothing() || !plan.claims.is_empty() || recovering.is_some();
        if is_dry_run || !has_work {
            return Ok(self.rehearsed(plan, is_dry_run, look));
        }
        let mut writer = recovering.map_or_else(open, Ok)?;
        let mut applied = Applied { is_stale: !writer.has_ledger(look.ledger_stamp), ..Applied::default() };
        for _ in 0..ATTEMPTS {
            if applied.is_stale {
                look = self.look_with(writer.ledger.clone(), areas, None);
                plan = match make_plan(&look, applied.changes.iter().any(|change| change.outcome == Outcome::Applied)) {
                    Ok(plan) => plan,
                    Err(error) => return writer.finish().and(Err(error)),
                };
            }
            let attempt = writer.apply(&plan);
            applied.changes.retain(|change| change.outcome == Outcome::Applied);
            applied.changes.extend(attempt.changes);
            (applied.failures, applied.is_stale) = (attempt.failures, attempt.is_stale);
            if !applied.is_stale {
                break;
            }
        }
        if applied.is_stale {
            let finding = Finding::new(
                Code::WriteFailed,
                "another program keeps changing the same entries",
                "close it, and run this again",
            );
            plan.refusals.push(finding);
        }
        self.finished(writer, applied, plan.refusals, areas, Some(&look))
    }

    pub(super) fn rehearsed(&self, plan: Plan, is_dry_run: bool, look: Look) -> Written {
        let applied = rehearse(&plan, &self.host, &self.documents, &look.ledger);
        Written { applied, refusals: plan.refusals, run: None, is_dry_run, has_recovered: false, look }
    }

    /// Ends the run, and looks at the machine again.
    pub(super) fn finished(
        &self,
        writer: Writer<'_>,
        applied: Applied,
        refusals: Vec<Finding>,
        areas: Areas,
        before: Option<&Look>,
    ) -> Result<Written> {
        let has_recovered = writer.recovered.is_some();
        let (ledger, run) = writer.finish()?;
        let look = self.look_with(ledger, areas, before);
        Ok(Written { applied, refusals, run, is_dry_run: false, has_recovered, look })
    }

    /// A write installs no client, so those of the look `before` it need not be searched for again.
    fn look_with(&self, ledger: Ledger, areas: Areas, before: Option<&Look>) -> Look {
        let found = |view: &ClientView| (Arc::clone(&view.client), view.signs.clone());
        let known: Option<Vec<_>> = before.map(|look| look.snapshot.clients.iter().map(found).collect());
        let (engine, ledger) = (self.clone(), Arc::new(ledger));
        let shared = Arc::clone(&ledger);
        let snapshot = stall::patiently(move || {
            let clients = known.clone().unwrap_or_else(|| engine.clients_to_observe(&shared));
            engine.snapshot_of(clients, &shared, areas)
        });
        Look { snapshot, ledger: Arc::unwrap_or_clone(ledger), ledger_stamp: None }
    }

    /// Adds what a write did to the report that followed it, which must hold [`Written::findings`].
    pub(super) fn conclude(&self, mut report: Report, written: Written) -> Conclusion {
        let mut changes = written.applied.changes;
        for change in &mut changes {
            change.path = self.shown(&change.path);
            change.backup = change.backup.as_deref().map(|backup| self.shown(backup));
        }
        let has = |outcome| changes.iter().any(|change| change.outcome == outcome);
        // Keeping a legacy entry is what a write must do, and a dry run's differences are what its plan would mend.
        let counts = |finding: &Finding| match finding.code {
            Code::LegacyEntry => false,
            code => finding.severity == Severity::Error && (!written.is_dry_run || code == Code::NothingChecked),
        };
        let has_failed_probe = report.probes.iter().any(Probe::fails_the_run);
        let exit = if !written.refusals.is_empty() || has(Outcome::Refused) || has(Outcome::RollbackFailed) {
            Exit::Refused
        } else if has(Outcome::RolledBack) || has_failed_probe || report.findings.iter().any(counts) {
            Exit::Findings
        } else {
            Exit::Compliant
        };
        report.result_ok &= exit == Exit::Compliant;
        report.next_steps.splice(..0, self.restarts(&changes));
        (report.changes, report.run) = (Some(changes), written.run.map(|id| id.to_string()));
        Conclusion { report, exit }
    }

    /// The conclusion of a write that is not followed by an audit.
    pub(super) fn concluded(&self, written: Written, next_steps: Vec<String>) -> Conclusion {
        let report = Report { next_steps, ..self.report(Vec::new(), Vec::new(), written.findings()) };
        self.conclude(report, written)
    }

    fn restarts(&self, changes: &[Change]) -> Vec<String> {
        let is_planned = changes.iter().any(|change| change.outcome == Outcome::Planned);
        let applied = changes.iter().filter(|change| matches!(change.outcome, Outcome::Applied | Outcome::Planned));
        let ids: IndexSet<&String> = applied.flat_map(|change| &change.clients).collect();
        let (apps, commands): (Vec<_>, Vec<_>) =
            ids.iter().filter_map(|id| self.registry().client(id)).partition(|client| client.kind == Kind::Desktop);
        let step = |clients: &[Arc<Client>], advice: &str| {
            let names: Vec<&str> = clients.iter().map(|client| client.name.as_str()).collect();
            (!names.is_empty()).then(|| format!("{}: {advice}", names.join(", ")))
        };
        if is_planned {
            return Vec::from_iter(step(
                &apps,
                "quit fully before the change. A running app may write its old settings back.",
            ));
        }
        let of_apps = step(
            &apps,
            "quit fully and restart, then run `trueup audit`. A running app may write its old settings back.",
        );
        step(&commands, "restart any open session.").into_iter().chain(of_apps).collect()
    }
}

impl Written {
    pub fn findings(&self) -> Vec<Finding> {
        let recovery = self.has_recovered.then(|| {
            let message = "an earlier run was interrupted, and has been recovered";
            let finding = Finding::new(Code::UnfinishedRun, message, "`trueup log` shows how far it got");
            Finding { severity: Severity::Note, ..finding }
        });
        self.applied.failures.iter().chain(&self.refusals).cloned().chain(recovery).collect()
    }
}
