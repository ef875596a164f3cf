//! Turns a snapshot, its assessment and the probes into statuses and findings.

mod entries;
pub mod gate;
mod hooks;
pub mod inventory;
mod launch;
pub mod lint;
pub mod policy;
mod spelling;
pub mod states;
pub mod tools;

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;

pub use entries::sieve;
pub use launch::Commands;

use crate::config::Profile;
use crate::host::Host;
use crate::model::{
    ClientStatus, Code, EndpointStatus, Finding, Probe, Scope, ServerStatus, Severity, Verdict, is_chosen,
};
use crate::observe::{Areas, ClientView, Snapshot};
use crate::plan::{Assessment, Goal, Standing, legacy};
use crate::registry::Role;

pub struct Audit<'a> {
    pub host: &'a Host,
    pub snapshot: &'a Snapshot,
    /// None when there is no config, and so nothing is wanted.
    pub goal: Option<&'a Goal<'a>>,
    pub assessment: &'a Assessment,
    pub probes: &'a [Probe],
    pub areas: Areas,
    pub scope: Scope,
    /// Empty for all clients.
    pub only_clients: &'a [String],
    pub commands: Commands,
}

impl Audit<'_> {
    pub fn run(&self) -> (Vec<ClientStatus>, Vec<Finding>) {
        let mut findings = self.assessment.differences.clone();
        findings.extend(probe_findings(self.probes));
        let is_asked_for = |view: &&ClientView| is_chosen(self.only_clients, view.id());
        let mut statuses = Vec::new();
        for view in self.snapshot.clients.iter().filter(is_asked_for) {
            let mut status = self.blank_status(view);
            if status.installed == Some(false) {
                let finding = Finding::new(
                    Code::ClientMissing,
                    format!("{} is not installed", view.client.name),
                    "install it, or stop asking for it",
                );
                findings.push(finding.client(view.id()));
            } else {
                self.judge(view, &mut status, &mut findings);
            }
            statuses.push(status);
        }
        let goal = self.goal.filter(|_| self.areas.skills);
        findings.extend(goal.into_iter().flat_map(|goal| policy::forbidden_skills(self.snapshot, goal)));
        findings.extend(self.nothing_checked());
        (statuses, findings)
    }

    fn blank_status(&self, view: &ClientView) -> ClientStatus {
        let files =
            view.client.mcp.as_ref().map(|mcp| if self.scope == Scope::Project { &mcp.project } else { &mcp.user });
        ClientStatus {
            id: view.id().to_owned(),
            name: view.client.name.clone(),
            installed: (self.scope == Scope::User).then(|| view.is_installed()),
            managed: files.is_some_and(|files| !files.is_empty()),
            ..ClientStatus::default()
        }
    }

    fn judge(&self, view: &ClientView, status: &mut ClientStatus, findings: &mut Vec<Finding>) {
        if self.assessment.skills_checked.iter().any(|id| id == view.id()) {
            let is_about_skills = |finding: &&Finding| {
                finding.severity == Severity::Error && finding.code.to_string().starts_with("skill-")
            };
            let mut errors = self.assessment.differences.iter().filter(is_about_skills);
            status.skills_compliant =
                Some(!errors.any(|finding| finding.client.as_deref().is_none_or(|id| id == view.id())));
        }
        if let Some(hooks) = &view.hooks {
            status.hooks_configured = Some(!hooks.is_empty());
            status.hook_events = Vec::from_iter(hooks.iter().map(|hook| hook.event.clone()).collect::<IndexSet<_>>());
        }
        if self.areas.hooks {
            findings.extend(hooks::findings(self, view));
        }
        if self.areas.mcp {
            self.judge_servers(view, status, findings);
        }
        status.context_tokens = tools::estimate_context(self, view, findings);
    }

    fn judge_servers(&self, view: &ClientView, status: &mut ClientStatus, findings: &mut Vec<Finding>) {
        let is_targeted = self.goal.is_some_and(|goal| goal.profiles.iter().any(|profile| profile.targets(view.id())));
        if !status.managed && is_targeted {
            let place = if self.scope == Scope::Project { " for a project" } else { "" };
            let message = format!("{} has no verified MCP file{place}, so it gets no servers", view.client.name);
            let hint = "set it up by hand, describe it under `clients:`, or set `ignore: true` there";
            findings.push(Finding::new(Code::ClientUnmanaged, message, hint).client(view.id()));
        }
        status.endpoints =
            self.standings(view).map(|(standing, profile)| self.endpoint(view, standing, profile, findings)).collect();
        let all = |field: fn(&EndpointStatus) -> Option<bool>| all_of(status.endpoints.iter().map(field));
        status.mcp_configured = all(|endpoint| Some(endpoint.mcp_configured));
        status.mcp_initialize_ok = all(|endpoint| endpoint.mcp_initialize_ok);
        status.mcp_tools_list_ok = all(|endpoint| endpoint.mcp_tools_list_ok);
        for (group, holds) in status.endpoints.iter().flat_map(|endpoint| &endpoint.capabilities) {
            let so_far = status.capabilities.entry(group.clone()).or_insert(*holds);
            *so_far = all_of([*so_far, *holds].into_iter());
        }
        let listed = view.entries().filter(|(source, _)| {
            source.location.role != Role::Ignored && (source.is_in_effect || source.project_key.is_none())
        });
        status.servers = listed
            .map(|(source, entry)| ServerStatus {
                name: entry.name.clone(),
                path: source.location.path.clone(),
                scope: source.location.scope,
                transport: entry.effective().as_ref().ok().map(|reading| reading.server.transport()),
                state: entry.state,
            })
            .collect();
        for found in self.goal.map(|goal| legacy::find(view, goal)).unwrap_or_default() {
            if found.suspicion.is_none() && !status.legacy_channels.contains(&found.entry.name) {
                status.legacy_channels.push(found.entry.name.clone());
            }
            findings.push(entries::legacy_finding(view, &found));
        }
        findings.extend(entries::findings(self, view));
        findings.extend(self.goal.into_iter().flat_map(|goal| policy::forbidden_servers(view, goal)));
    }

    fn standings<'a>(&'a self, view: &'a ClientView) -> impl Iterator<Item = (&'a Standing, &'a Profile)> {
        let own = self.assessment.standings.iter().filter(|standing| standing.client == view.id());
        own.filter_map(|standing| Some((standing, self.goal?.config.profiles.get(&standing.profile)?)))
    }

    fn project(&self) -> Option<&Path> {
        self.goal?.resolver.project
    }

    fn probe(&self, profile: &Profile) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.profile == profile.key)
    }

    fn endpoint(
        &self,
        view: &ClientView,
        standing: &Standing,
        profile: &Profile,
        findings: &mut Vec<Finding>,
    ) -> EndpointStatus {
        let probe = self.probe(profile).filter(|probe| standing.via_relay || !probe.is_left_to_clients);
        let reaches = |probe: &Probe| standing.is_configured && probe.initialized() && standing.shares_era(view, probe);
        if let Some(probe) = probe.filter(|probe| probe.initialized()) {
            let about = |finding: Finding| finding.client(view.id()).entry(&standing.name);
            if !standing.shares_era(view, probe) {
                let message = format!(
                    "`{}` answers only in protocol {}, which {} does not speak",
                    profile.key,
                    probe.protocols.join(", "),
                    view.client.name
                );
                findings.push(about(Finding::new(Code::McpEraMismatch, message, "set `relay: true` on the profile")));
            }
            findings.extend(tools::findings(view, standing, profile, probe).into_iter().map(about));
        }
        let capability = |group: &String| {
            (group.clone(), probe.map(|probe| reaches(probe) && probe.capabilities.get(group) == Some(&true)))
        };
        EndpointStatus {
            profile: profile.key.clone(),
            entry: standing.name.clone(),
            path: Some(standing.path.clone()),
            via_relay: standing.via_relay,
            mcp_configured: standing.is_configured,
            mcp_initialize_ok: probe.map(reaches),
            mcp_tools_list_ok: probe.map(|probe| reaches(probe) && probe.listed_tools()),
            capabilities: profile.required_capabilities.keys().map(capability).collect::<BTreeMap<_, _>>(),
        }
    }

    /// CI must not pass by checking nothing.
    fn nothing_checked(&self) -> Option<Finding> {
        let goal = self.goal.filter(|_| self.areas != Areas::NONE)?;
        let (has_skills, has_profiles) =
            (!self.snapshot.library.skills.is_empty(), self.areas.mcp && !goal.profiles.is_empty());
        let only_hooks = !self.areas.mcp && !self.areas.skills;
        // Skills do not make up for servers that no client gets, unless the run is narrowed to clients without any.
        let skills_suffice = has_skills && (!has_profiles || !self.only_clients.is_empty());
        if !self.assessment.standings.is_empty()
            || self.assessment.plugins_checked
            || (skills_suffice && !self.assessment.skills_checked.is_empty())
            || (only_hooks && !self.snapshot.clients.is_empty())
        {
            return None;
        }
        let (message, hint) = match (has_skills || has_profiles || only_hooks, self.scope) {
            (true, Scope::Project) => {
                ("no client has files to check in this project", "name the clients in `require_clients`")
            }
            (true, _)
                if self
                    .only_clients
                    .iter()
                    .any(|id| goal.config.registry.client(id).is_some_and(|client| client.ignore)) =>
            {
                ("the config says to ignore this client", "remove `ignore: true` from its entry under `clients`")
            }
            (true, _) => (
                "no installed client can have what the config asks for",
                "`trueup clients --all` shows what is found; for a repository's files, pass `--project DIR`",
            ),
            (false, _) if !self.areas.mcp => {
                ("the config has no skills to check", "set `skills.repo` to a folder that holds some")
            }
            (false, _) => ("the config asks for nothing that this run checks", "set `active_profile` or `skills.repo`"),
        };
        Some(Finding::new(Code::NothingChecked, message, hint).at(&goal.config.file.path, None))
    }
}

/// False if any is false, and not checked if any is not, or if there are none.
fn all_of(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    values.reduce(|a, b| if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }).flatten()
}

pub fn probe_findings(probes: &[Probe]) -> Vec<Finding> {
    let of = |probe: &Probe| {
        let failed = (probe.verdict != Verdict::Ok).then(|| {
            let message = format!(
                "`{}` failed its probe ({}): {}",
                probe.profile,
                probe.verdict,
                probe.message.as_deref().unwrap_or_default()
            );
            Finding::new(Code::ProbeFailed, message, probe.hint.as_deref().unwrap_or_default())
                .error_only_if(probe.fails_the_run())
        });
        let noted = |note: &String| {
            Finding::new(Code::ProbeNote, format!("`{}`: {note}", probe.profile), "change the server or the profile")
        };
        failed
            .into_iter()
            .chain(probe.notes.iter().map(noted))
            .map(|finding| finding.entry(&probe.profile))
            .collect::<Vec<_>>()
    };
    probes.iter().flat_map(of).collect()
}
