//! What stands in the skills folders under names that the repo does not have.

use std::collections::HashSet;

use super::skill_spots::Spot;
use super::{Assessment, Goal, leaving, skill_switches};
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
    for view in clients.iter().filter(|view| goal.prune && goal.covers(view) && library.is_complete) {
        skill_switches::clear_ours(view, goal, &mut out.plan, |skill| !wanted.contains(skill));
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
