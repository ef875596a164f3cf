//! The use cases that only read: audit, probe and relay. And the report, which every use case ends with.

use std::collections::HashSet;

use super::{Conclusion, Engine, Exit, Look};
use crate::audit::policy::{changed_tools, unpinned_tools};
use crate::audit::{Audit, probe_findings};
use crate::mcp;
use crate::model::text::timestamp;
use crate::model::{ClientStatus, Code, Error, Finding, Probe, Report, Result, Severity, Summary};
use crate::observe::Areas;
use crate::plan::{Assessment, Goal};

impl Engine {
    /// With no config it shows what is installed, and always passes. `must_check` refuses that.
    pub fn audit(&self, areas: Areas, probes: bool, must_check: bool) -> Result<Conclusion> {
        if self.config.is_none() && !must_check && !probes && self.project.is_none() && self.profile_keys.is_empty() {
            let look = self.judging().look(areas)?;
            let (clients, findings) = self.auditor(&look, None, &Assessment::default(), &[], areas).run();
            let mut report =
                self.report(clients, Vec::new(), findings.into_iter().map(|f| f.error_only_if(false)).collect());
            report.next_steps.push("There is no config yet, so nothing is required. `trueup init` writes one from what your clients have now.".into());
            report.next_steps.extend(self.ignored_config());
            return Ok(Conclusion { report, exit: Exit::Compliant });
        }
        let profiles = self.profiles()?;
        let altered = if probes || must_check { self.altered_sources()? } else { Vec::new() };
        let probes = if probes { mcp::probe_all(&profiles, &self.host)? } else { Vec::new() };
        Ok(Conclusion::of(self.audited(&self.judging().look(areas)?, areas, probes, altered)?))
    }

    pub fn probe(&self, keys: &[String]) -> Result<Conclusion> {
        let config = self.config()?;
        let profiles = if keys.is_empty() {
            self.profiles()?
        } else {
            keys.iter().map(|key| config.profile(key)).collect::<Result<_>>()?
        };
        if profiles.is_empty() {
            return Err(
                Error::new("no profile is active").hint("name one, as in `trueup probe hub`, or set `active_profile`")
            );
        }
        let probes = mcp::probe_all(&profiles, &self.host)?;
        let findings = probe_findings(&probes);
        Ok(Conclusion::of(self.report(Vec::new(), probes, findings)))
    }

    pub fn relay(&self, key: &str) -> Result<()> {
        mcp::relay(self.config()?.profile(key)?, &self.host)
    }

    pub(super) fn auditor<'a>(
        &'a self,
        look: &'a Look,
        goal: Option<&'a Goal<'a>>,
        assessment: &'a Assessment,
        probes: &'a [Probe],
        areas: Areas,
    ) -> Audit<'a> {
        let (host, snapshot, only_clients) = (&self.host, &look.snapshot, &self.only_clients);
        Audit {
            host,
            snapshot,
            goal,
            assessment,
            probes,
            areas,
            scope: self.scope(),
            only_clients,
            commands: Default::default(),
        }
    }

    /// The report on one look at the machine. `more` are findings of the run itself.
    pub(super) fn audited(&self, look: &Look, areas: Areas, probes: Vec<Probe>, more: Vec<Finding>) -> Result<Report> {
        let profiles = self.profiles()?;
        let goal = self.goal(&profiles, &look.ledger)?;
        let assessment = Assessment::of(&look.snapshot, &goal, areas);
        let (clients, mut findings) = self.auditor(look, Some(&goal), &assessment, &probes, areas).run();
        findings.extend(more.into_iter().chain(self.extension.notices.iter().cloned()));
        findings.extend(unpinned_tools(&probes, &self.extension));
        findings.extend(self.untrusted_config().map(|path| {
            let hint = self.ignored_config().unwrap_or_default();
            Finding::new(
                Code::ConfigUntrusted,
                "the repository's own config does not apply, as it is new or has changed",
                hint,
            )
            .at(&path, None)
        }));
        Ok(self.report(clients, probes, findings))
    }

    pub(super) fn report(
        &self,
        mut clients: Vec<ClientStatus>,
        probes: Vec<Probe>,
        mut findings: Vec<Finding>,
    ) -> Report {
        if self.store.has_unfinished_run() {
            let hint = "run it again, or `trueup undo`; either recovers it first";
            findings.push(Finding::new(Code::UnfinishedRun, "an earlier run was interrupted", hint));
        }
        findings.extend(changed_tools(&probes, &self.extension.tool_pins));
        let rules = self.config.as_ref().map_or(&[][..], |config| &config.silence);
        let is_silenced = |finding: &Finding| {
            let is_for = |id: &String| finding.client.as_ref() == Some(id) || finding.clients == [id.as_str()];
            let mut rules = rules.iter().filter(|rule| rule.code == finding.code && rule.code != Code::NothingChecked);
            rules.any(|rule| {
                rule.client.as_ref().is_none_or(is_for) && !(rule.spares_errors && finding.severity == Severity::Error)
            })
        };
        // Of two findings that say the same, the graver one stays.
        findings.sort_by_key(|finding| finding.severity);
        let mut seen = HashSet::new();
        findings.retain(|finding| {
            !is_silenced(finding)
                && seen.insert((finding.code, finding.client.clone(), finding.path.clone(), finding.message.clone()))
        });
        // A review tool shows only findings that are in a file.
        for finding in findings.iter_mut().filter(|_| self.project.is_some() && self.config.is_some()) {
            finding.path.get_or_insert_with(|| self.config_path.clone());
        }
        let of_clients = clients.iter_mut().flat_map(|client| {
            let endpoints = client.endpoints.iter_mut().filter_map(|endpoint| endpoint.path.as_mut());
            endpoints.chain(client.servers.iter_mut().map(|server| &mut server.path))
        });
        findings
            .iter_mut()
            .filter_map(|finding| finding.path.as_mut())
            .chain(of_clients)
            .for_each(|path| *path = self.shown(path));
        Report {
            schema_version: Report::SCHEMA_VERSION,
            result_ok: findings.iter().all(|finding| finding.severity != Severity::Error),
            host: self.host.name(),
            user: self.host.user(),
            generated_at: timestamp(self.host.now),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            config_digest: self.config.as_ref().map(|config| config.digest.to_string()),
            summary: Summary::of(&clients),
            clients,
            probes,
            findings,
            ..Report::default()
        }
    }
}

impl Conclusion {
    /// A silenced finding does not make a failed probe pass.
    pub(super) fn of(report: Report) -> Self {
        let passes = report.result_ok && !report.probes.iter().any(Probe::fails_the_run);
        Self {
            exit: if passes { Exit::Compliant } else { Exit::Findings },
            report: Report { result_ok: passes, ..report },
        }
    }

    /// Makes findings of this severity fail the run too.
    pub fn failing_on(mut self, severity: Severity) -> Self {
        if severity > Severity::Error && self.report.has(severity) {
            (self.report.result_ok, self.exit) = (false, self.exit.max(Exit::Findings));
        }
        self
    }
}
