//! What stands in the skills folders and is not needed there.

use std::collections::HashSet;
use std::path::Path;

use super::skill_spots::{Presence, Spot};
use super::{Assessment, Goal, leaving, skill_switches};
use crate::model::text::{counted, some_of};
use crate::model::{Code, Finding};
use crate::observe::{ClientView, Placed};
use crate::skills::Library;
use crate::store::Claim;

pub fn assess(spots: &[Spot<'_>], clients: &[&ClientView], library: &Library, goal: &Goal<'_>, out: &mut Assessment) {
    let wanted: HashSet<&str> = library.skills.iter().map(|skill| skill.name.as_str()).collect();
    for spot in spots {
        let is_selected = spot.readers.iter().any(|(client, _)| goal.covers(clients[*client]));
        if !is_selected || spot.is_in_repo || spot.is_reported || spot.items.is_none() || spot.folder.fault.is_some() {
            continue;
        }
        let leftovers = Leftovers { spot, readers: spot.reader_ids(clients), wanted: &wanted, goal };
        if library.is_complete {
            leftovers.assess_ours(out);
        }
        leftovers.report_dangling(out);
    }
    if spots.len() > 1 && library.is_complete {
        assess_needless(spots, clients, library, goal, out);
    }
    for view in clients.iter().filter(|view| goal.prune && goal.covers(view) && library.is_complete) {
        skill_switches::clear_ours(view, goal, &mut out.plan, |skill| !wanted.contains(skill));
    }
}

/// A folder that was filled for a later client may reach an earlier one too, which then finds each skill twice.
fn assess_needless(
    spots: &[Spot<'_>],
    clients: &[&ClientView],
    library: &Library,
    goal: &Goal<'_>,
    out: &mut Assessment,
) {
    let is_read_elsewhere = |spot: &Spot<'_>, others: &[&Spot<'_>]| {
        spot.readers.iter().all(|(client, _)| {
            goal.covers(clients[*client])
                && others.iter().any(|other| other.is_read_by(*client) && !std::ptr::eq(*other, spot))
        })
    };
    let filled: Vec<&Spot<'_>> =
        spots.iter().filter(|spot| spot.items.is_some_and(|items| !items.is_empty())).collect();
    let may_go = |spot: &&Spot<'_>| !spot.is_in_repo && !spot.is_reported && goal.owned.skills.contains_key(&spot.real);
    let mut given_up: HashSet<(&Path, &str)> = HashSet::new();
    for spot in filled.iter().copied().filter(may_go).filter(|spot| is_read_elsewhere(spot, &filled)) {
        let (readers, mut names) = (spot.reader_ids(clients), Vec::new());
        // A skill that is disabled for one of the readers has rules of its own.
        for skill in library
            .skills
            .iter()
            .filter(|skill| !readers.iter().any(|id| goal.config.skills.is_disabled(id, &skill.name)))
        {
            let holds_it = |spot: &&Spot<'_>| {
                matches!(spot.presence(skill, goal), Presence::Right) && !given_up.contains(&(&spot.real, &skill.name))
            };
            let holding: Vec<&Spot<'_>> = filled.iter().copied().filter(holds_it).collect();
            let is_needless = holds_it(&spot) && is_read_elsewhere(spot, &holding);
            let Some(before) = is_needless.then(|| spot.our_unchanged(&skill.name, goal)).flatten() else { continue };
            given_up.insert((&spot.real, &skill.name));
            names.push(skill.name.as_str());
            if goal.prune {
                let (what, path) = (format!("skill `{}`", skill.name), spot.real.join(&skill.name));
                out.plan.paths.push(leaving::path_removal(what, readers.clone(), path, before));
            }
        }
        if !names.is_empty() {
            let message =
                format!("{} seen through another folder too: {}", counted(names.len(), "skill"), some_of(&names));
            let finding =
                Finding::new(Code::SkillUnwanted, message, "run `trueup setup-all --prune`").client(&readers[0]);
            out.differences.push(Finding { clients: readers, ..finding.at(&spot.real, None) });
        }
    }
}

struct Leftovers<'a> {
    spot: &'a Spot<'a>,
    readers: Vec<String>,
    wanted: &'a HashSet<&'a str>,
    goal: &'a Goal<'a>,
}

impl Leftovers<'_> {
    fn finding(&self, code: Code, name: &str, message: String, hint: &str) -> Finding {
        let finding = Finding::new(code, message, hint).client(&self.readers[0]).entry(name);
        Finding { clients: self.readers.clone(), ..finding.at(&self.spot.real.join(name), None) }
    }

    fn assess_ours(&self, out: &mut Assessment) {
        let recorded = self.goal.owned.skills.get(&self.spot.real).into_iter().flat_map(|records| records.keys());
        for name in recorded.filter(|name| !self.wanted.contains(name.as_str())) {
            let path = self.spot.real.join(name);
            let Some(before) = self.spot.our_unchanged(name, self.goal) else {
                out.plan.claims.push(Claim::Skill { path, record: None });
                continue;
            };
            let message = format!("the skill `{name}` is no longer in the repo");
            out.differences.push(self.finding(Code::SkillUnwanted, name, message, "run `trueup setup-all --prune`"));
            if self.goal.removes(crate::config::ItemKind::Skill, name, "") {
                let what = format!("skill `{name}`");
                out.plan.paths.push(leaving::path_removal(what, self.readers.clone(), path, before));
            }
        }
    }

    /// These are not ours, so they are never removed.
    fn report_dangling(&self, out: &mut Assessment) {
        let is_dangling = |(_, item): &(&String, &Placed)| matches!(item, Placed::Link { real: None, .. });
        let mut names: Vec<&str> = self.spot.folder.items.iter().filter(is_dangling).map(|(name, _)| &**name).collect();
        names.retain(|name| !self.wanted.contains(name) && self.spot.our_unchanged(name, self.goal).is_none());
        names.sort_unstable();
        for name in names {
            let message = format!("the link `{name}` leads nowhere");
            out.differences.push(self.finding(Code::SkillDanglingLink, name, message, "remove it"));
        }
    }
}
