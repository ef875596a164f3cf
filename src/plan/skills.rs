//! Judges whether each client sees each skill of the repo, and plans the links and copies that make it so.

use std::collections::HashMap;

use super::cover::{Candidate, cover};
use super::skill_spots::{Presence, Spot, link_target, spots};
use super::{
    Assessment, Goal, PathChange, Put, leaving, skill_doubles, skill_leftovers, skill_roots, skill_secrets,
    skill_switches,
};
use crate::host::{real_path, tree};
use crate::model::text::{counted, some_of};
use crate::model::{Code, Finding, SkillFault};
use crate::observe::{ClientView, Placed, Snapshot};
use crate::skills::Skill;
use crate::store::{Claim, SkillRecord, Thing};

const RUN_SETUP: &str = "run `trueup setup-all`";

struct Planner<'a> {
    goal: &'a Goal<'a>,
    clients: Vec<&'a ClientView>,
    /// For each client, whether any skill is switched off in it.
    has_switches: Vec<bool>,
    spots: Vec<Spot<'a>>,
    /// For each client, the skills that it lacks and those that are out of date.
    missing: Vec<Vec<&'a str>>,
    stale: Vec<Vec<&'a str>>,
    /// By the clients that are uncovered and those that are barred, which are the same for most skills.
    covers: HashMap<(Vec<usize>, Vec<usize>), Vec<usize>>,
}

pub fn assess(snapshot: &Snapshot, goal: &Goal<'_>, out: &mut Assessment) {
    // Folders are chosen with all clients in mind, so that narrowing a run does not change where a skill goes.
    let clients: Vec<_> =
        snapshot.clients.iter().filter(|view| goal.is_present(view) && !view.skill_folders.is_empty()).collect();
    let mut spots = spots(snapshot, &clients, goal);
    out.skills_checked = clients.iter().filter(|view| goal.covers(view)).map(|view| view.id().to_owned()).collect();
    out.differences.extend(snapshot.library.problems.iter().cloned());
    if snapshot.library.skills.is_empty() && !snapshot.library.is_complete {
        return out.plan.refusals.extend(snapshot.library.problems.iter().cloned());
    }
    if goal.toggled.is_none() {
        skill_roots::assess(&mut spots, &clients, goal, out);
    }
    let lists = vec![Vec::new(); clients.len()];
    let has_switches = clients.iter().map(|view| view.has_skill_switches()).collect();
    let mut planner =
        Planner { goal, clients, has_switches, spots, missing: lists.clone(), stale: lists, covers: HashMap::new() };
    let skills = snapshot.library.skills.iter().filter(|skill| goal.toggled.is_none_or(|name| name == skill.name));
    skills.for_each(|skill| planner.place(skill, out));
    if goal.resolver.project.is_some() {
        skill_secrets::refuse_copies(&mut out.plan);
    }
    planner.report_lacks(out);
    if goal.toggled.is_none() {
        skill_leftovers::assess(&planner.spots, &planner.clients, &snapshot.library, goal, out);
        skill_doubles::assess(&planner.spots, &planner.clients, &snapshot.library, goal, out);
    }
}

impl<'a> Planner<'a> {
    fn is_selected(&self, client: usize) -> bool {
        self.goal.covers(self.clients[client])
    }

    fn place(&mut self, skill: &'a Skill, out: &mut Assessment) {
        let is_barred = |client: &usize| self.goal.config.skills.is_disabled(self.clients[*client].id(), &skill.name);
        let barred: Vec<usize> = (0..self.clients.len()).filter(is_barred).collect();
        // For each client, a spot through which it sees the skill, or will.
        let mut seen_in: Vec<Option<usize>> = vec![None; self.clients.len()];
        for index in 0..self.spots.len() {
            let is_there = self.settle(index, skill, &barred, out);
            let spot = &self.spots[index];
            let is_below = spot.is_in_repo && skill.is_nested && skill.real.starts_with(&spot.real);
            for (client, _) in &spot.readers {
                if is_there
                    || (is_below && self.clients[*client].client.skills.as_ref().is_some_and(|skills| skills.nested))
                {
                    seen_in[*client].get_or_insert(index);
                }
            }
        }
        let uncovered: Vec<usize> =
            (0..self.clients.len()).filter(|c| seen_in[*c].is_none() && !barred.contains(c)).collect();
        if !uncovered.is_empty() {
            uncovered.iter().for_each(|client| self.missing[*client].push(&skill.name));
            for index in self.cover(&uncovered, &barred) {
                let spot = &self.spots[index];
                if spot.readers.iter().any(|(client, _)| uncovered.contains(client) && self.is_selected(*client)) {
                    out.plan.paths.push(self.change(spot, skill, Thing::Nothing));
                    spot.readers.iter().for_each(|(client, _)| seen_in[*client] = seen_in[*client].or(Some(index)));
                }
            }
        }
        for (client, view) in self.clients.iter().enumerate() {
            match seen_in[client].map(|index| self.spots[index].folder.path.as_path()) {
                // A link that is made for one client must not bring the skill to another for which it is disabled.
                Some(through) if barred.contains(&client) && (self.is_selected(client) || !uncovered.is_empty()) => {
                    skill_switches::switch_off(view, skill, through, self.goal, out);
                }
                Some(through) if self.is_selected(client) => {
                    if self.has_switches[client] {
                        skill_switches::switch_on(view, skill, through, self.goal, out);
                    }
                    out.differences.extend(self.refusal_by(view, skill, seen_in[client]));
                }
                _ => {}
            }
        }
    }

    /// Deals with what already stands in a spot under the skill's name. Returns whether something stays there.
    fn settle(&mut self, index: usize, skill: &'a Skill, barred: &[usize], out: &mut Assessment) -> bool {
        let spot = &self.spots[index];
        let presence = spot.presence(skill, self.goal);
        if matches!(presence, Presence::Absent) || (matches!(presence, Presence::Right) && barred.is_empty()) {
            return matches!(presence, Presence::Right);
        }
        let selected: Vec<usize> =
            spot.readers.iter().map(|(client, _)| *client).filter(|c| self.is_selected(*c)).collect();
        let wanting: Vec<usize> = selected.iter().copied().filter(|client| !barred.contains(client)).collect();
        let path = spot.real.join(&skill.name);
        if spot.readers.iter().all(|(client, _)| barred.contains(client)) && !selected.is_empty() && !spot.is_in_repo {
            let ours = spot.our_unchanged(&skill.name, self.goal);
            let asked_for = match spot.item(&skill.name) {
                Some(Placed::Link { target, real })
                    if real.as_ref() == Some(&skill.real) && self.goal.toggled == Some(&skill.name) =>
                {
                    Some(Thing::Link(target.clone()))
                }
                _ => None,
            };
            let Some(before) = ours.or(asked_for) else { return true };
            let finding = Finding::new(
                Code::SkillStillEnabled,
                format!("the skill `{}` is disabled, but still there", skill.name),
                RUN_SETUP,
            );
            out.differences.extend(spot.for_each_reader(&self.clients, &finding.entry(&skill.name).at(&path, None)));
            out.plan.paths.push(leaving::path_removal(
                format!("skill `{}`", skill.name),
                spot.reader_ids(&self.clients),
                path,
                before,
            ));
            return false;
        }
        match presence {
            _ if wanting.is_empty() => {}
            Presence::Stale(before) => {
                out.plan.paths.push(self.change(spot, skill, before));
                wanting.iter().for_each(|client| self.stale[*client].push(&skill.name));
            }
            Presence::Conflict(what) => {
                let hint = "run `trueup skills adopt` to compare the two, or pass `--force` to move it to a backup";
                let finding = Finding::new(
                    Code::SkillConflict,
                    format!("{what} stands in the place of the skill `{}`", skill.name),
                    hint,
                );
                let finding = finding.entry(&skill.name).at(&path, None);
                let findings = wanting.iter().map(|client| finding.clone().client(self.clients[*client].id()));
                let mut repos = self.goal.config.skills.repos.iter().map(|repo| real_path(repo));
                let holds_repo = skill.real.starts_with(&path) || repos.any(|repo| repo.starts_with(&path));
                match Thing::at(&path).ok().filter(|_| self.goal.force && !holds_repo) {
                    Some(before) => out.plan.paths.push(self.change(spot, skill, before)),
                    None => out.plan.refusals.extend(findings.clone()),
                }
                out.differences.extend(findings);
            }
            Presence::Absent | Presence::Right => {}
        }
        true
    }

    fn cover(&mut self, uncovered: &[usize], barred: &[usize]) -> Vec<usize> {
        let harm = |spot: &Spot<'_>| {
            let exposed = barred.iter().filter(|client| spot.is_read_by(**client));
            exposed
                .map(|client| if skill_switches::can_switch(self.clients[*client], self.goal) { 1 } else { 2 })
                .max()
                .unwrap_or(0)
        };
        let takes_skills = |spot: &Spot<'_>| !spot.is_in_repo && !spot.folder.is_extra && spot.folder.fault.is_none();
        let candidate = |(folder, spot): (usize, &Spot<'_>)| {
            // Copies are second best for clients that follow links, so a folder of them is not shared.
            let forces_copies = spot.wants_copies && self.spots.iter().any(|other| !other.wants_copies);
            Candidate { folder, readers: spot.readers.clone(), harm: harm(spot).max(u8::from(forces_copies)) }
        };
        let choose = || {
            cover(
                &self.spots.iter().enumerate().filter(|(_, s)| takes_skills(s)).map(candidate).collect::<Vec<_>>(),
                uncovered.to_vec(),
            )
        };
        let key = (uncovered.to_vec(), barred.to_vec());
        let chosen = self.covers.get(&key).cloned().unwrap_or_else(choose);
        self.covers.entry(key).or_insert(chosen).clone()
    }

    fn change(&self, spot: &Spot<'_>, skill: &Skill, before: Thing) -> PathChange {
        let path = spot.real.join(&skill.name);
        let (after, record) = match link_target(&skill.path, &spot.real, self.goal).filter(|_| !spot.wants_copies) {
            Some(target) => (Put::Link(target.clone()), Some(SkillRecord::Link(target))),
            None => (Put::CopyOf(skill.real.clone()), tree::digest(&skill.real).ok().map(SkillRecord::Copy)),
        };
        let (what, clients) = (format!("skill `{}`", skill.name), spot.reader_ids(&self.clients));
        PathChange { what, clients, claims: vec![Claim::Skill { path: path.clone(), record }], path, before, after }
    }

    /// Why a client that sees the skill would not load it.
    fn refusal_by(&self, view: &ClientView, skill: &Skill, spot: Option<usize>) -> Option<Finding> {
        let refuses = &view.client.skills.as_ref()?.refuses;
        // A copy of a linked file leads nowhere.
        let breaks_copy = |kind: SkillFault| {
            kind == SkillFault::LinkedFile && spot.is_some_and(|index| self.spots[index].wants_copies)
        };
        let fault = skill.manifest.faults.iter().find(|fault| fault.kind.stops(refuses) || breaks_copy(fault.kind))?;
        let message = format!("{} would not load the skill `{}`: {}", view.client.name, skill.name, fault.message);
        let finding = Finding::new(Code::SkillNotLoaded, message, fault.kind.fix());
        Some(finding.client(view.id()).entry(&skill.name).at(&skill.manifest_path(), Some(fault.line)))
    }

    fn report_lacks(&self, out: &mut Assessment) {
        for (client, view) in self.clients.iter().enumerate().filter(|(client, _)| self.is_selected(*client)) {
            let mut spots: Vec<&Spot<'_>> = self.spots.iter().filter(|spot| spot.is_read_by(client)).collect();
            spots.sort_by_key(|spot| spot.readers.iter().find(|(reader, _)| *reader == client).map(|(_, rank)| *rank));
            let faults = spots.iter().filter_map(|spot| spot.folder.fault.as_ref());
            let faults =
                faults.map(|fault| Finding::from_error(Code::SkillUnreadable, fault, "make it a readable folder"));
            out.differences.extend(
                faults.map(|finding| finding.client(view.id()).error_only_if(!self.missing[client].is_empty())),
            );
            let hint = match spots.iter().all(|spot| spot.is_in_repo || spot.folder.is_extra) {
                true => {
                    "its skills folder is the repo itself, and it does not look inside groups; use `mode: per-skill`, or flatten the repo"
                }
                false => RUN_SETUP,
            };
            for (code, names, verb) in [
                (Code::SkillMissing, &self.missing[client], "missing"),
                (Code::SkillDrift, &self.stale[client], "out of date"),
            ] {
                if !names.is_empty() {
                    let mut names = names.clone();
                    names.dedup();
                    let message = format!("{} {verb}: {}", counted(names.len(), "skill"), some_of(&names));
                    out.differences
                        .push(Finding::new(code, message, hint).client(view.id()).at(&spots[0].folder.path, None));
                }
            }
        }
    }
}
