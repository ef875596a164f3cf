//! A folder that was filled for a later client may reach an earlier one too, which then finds each skill twice.
//!
//! A link goes only where it is certain that nobody needs it, so anything unusual leaves it alone.

use super::skill_spots::{Presence, Spot};
use super::{Assessment, Goal, leaving};
use crate::model::text::{counted, some_of};
use crate::model::{Code, Finding};
use crate::observe::ClientView;
use crate::skills::{Library, Skill};

pub fn assess(spots: &[Spot<'_>], clients: &[&ClientView], library: &Library, goal: &Goal<'_>, out: &mut Assessment) {
    // A project's folders serve the clients of teammates too, and an ignored client is not among the readers.
    let knows_all_readers =
        goal.resolver.project.is_none() && goal.only_clients.is_empty() && !goal.config.registry.ignores_any();
    if !knows_all_readers || !library.is_complete {
        return;
    }
    let filled: Vec<&Spot<'_>> =
        spots.iter().filter(|spot| spot.items.is_some_and(|items| !items.is_empty())).collect();
    let is_covered = |spot: &Spot<'_>, by: &[&Spot<'_>]| {
        let has_other = |client: usize| by.iter().any(|other| other.is_read_by(client) && !std::ptr::eq(*other, spot));
        spot.readers.iter().all(|(client, _)| sees_all_folders(clients[*client]) && has_other(*client))
    };
    // One folder in a run, so that two never give way to each other.
    let may_go =
        |spot: &&&Spot<'_>| !spot.is_in_repo && !spot.is_reported && goal.owned.skills.contains_key(&spot.real);
    let Some(spot) = filled.iter().filter(may_go).find(|spot| is_covered(spot, &filled)) else { return };
    let readers = spot.reader_ids(clients);
    let needless = |skill: &Skill| {
        let holding: Vec<&Spot<'_>> = filled.iter().copied().filter(|spot| spot.item(&skill.name).is_some()).collect();
        // A link of the user's may lead through ours.
        let is_ours = |spot: &&Spot<'_>| {
            matches!(spot.presence(skill, goal), Presence::Right) && spot.our_unchanged(&skill.name, goal).is_some()
        };
        let is_disabled = readers.iter().any(|id| goal.config.skills.is_disabled(id, &skill.name));
        spot.our_unchanged(&skill.name, goal)
            .filter(|_| !is_disabled && holding.iter().all(is_ours) && is_covered(spot, &holding))
    };
    let mut names = Vec::new();
    for (skill, before) in library.skills.iter().filter_map(|skill| Some((skill, needless(skill)?))) {
        names.push(skill.name.as_str());
        if goal.prune {
            let (what, path) = (format!("skill `{}`", skill.name), spot.real.join(&skill.name));
            out.plan.paths.push(leaving::path_removal(what, readers.clone(), path, before));
        }
    }
    if !names.is_empty() {
        let message = format!("{} seen through another folder too: {}", counted(names.len(), "skill"), some_of(&names));
        let finding = Finding::new(Code::SkillUnwanted, message, "run `trueup setup-all --prune`").client(&readers[0]);
        out.differences.push(Finding { clients: readers, ..finding.at(&spot.real, None) });
    }
}

/// A switch may be on one folder's path alone, and a variable may hide a folder in another shell than ours.
fn sees_all_folders(view: &ClientView) -> bool {
    !view.has_skill_switches() && view.client.skills.as_ref().is_some_and(|rules| rules.opt_outs.is_empty())
}
