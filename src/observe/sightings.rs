//! Every skill that each client comes across, in the repo or not, and whether it loads it.

use std::path::Path;

use super::{ClientView, Placed, Plugin, SkillFolder, Snapshot};
use crate::model::{Code, Finding};
use crate::skills::{Library, Skill};

/// The skills in each of a snapshot's folders.
pub struct Contents<'a> {
    snapshot: &'a Snapshot,
    /// For each folder, the repo's skills that it links to, which need not be read again.
    linked: Vec<Vec<&'a Skill>>,
    others: Vec<Library>,
    /// The skills that no client can read.
    unreadable: Vec<Finding>,
}

pub struct Sighting<'a> {
    pub skill: &'a Skill,
    pub via: Via<'a>,
    /// The client would load it: it accepts its SKILL.md, and has not switched it off.
    pub loads: bool,
}

#[derive(Clone, Copy)]
pub enum Via<'a> {
    Folder(&'a SkillFolder),
    Plugin(&'a Plugin),
}

impl<'a> Contents<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let by_name = snapshot.library.by_name();
        let read = |folder: &'a SkillFolder| {
            let linked_to = |name: &str| match (folder.items.get(name)?, by_name.get(name)?) {
                (Placed::Link { real: Some(real), .. }, skill) if real.as_os_str() == skill.real.as_os_str() => {
                    Some(*skill)
                }
                _ => None,
            };
            let linked: Vec<&Skill> =
                snapshot.library.skills.iter().filter_map(|skill| linked_to(&skill.name)).collect();
            let has_others = linked.len() < folder.items.len() || folder.fault.is_some();
            (
                linked,
                if has_others {
                    Library::under_except(&folder.path, &|name| linked_to(name).is_some())
                } else {
                    Library::default()
                },
            )
        };
        let (linked, others): (_, Vec<Library>) = snapshot.skill_folders.iter().map(read).unzip();
        let warning = |skill: &Skill| {
            let fault = skill.stopped_by(&[])?;
            let finding = Finding::new(Code::SkillUnreadable, &fault.message, fault.kind.fix());
            Some(finding.entry(&skill.name).at(&skill.path, None).error_only_if(false))
        };
        let skills = others.iter().chain([&snapshot.library]).flat_map(|library| &library.skills);
        Self { unreadable: skills.filter_map(warning).collect(), snapshot, linked, others }
    }

    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.others.iter().chain([&self.snapshot.library]).flat_map(|library| &library.problems).chain(&self.unreadable)
    }

    pub fn seen_by<'s>(&'s self, view: &'s ClientView) -> Vec<Sighting<'s>> {
        let refuses = view.client.skills.as_ref().map_or(&[][..], |skills| &skills.refuses);
        let is_accepted = |skill: &Skill| skill.stopped_by(refuses).is_none();
        let has_switches = view.has_skill_switches();
        let is_on = |skill: &Skill, through: &Path| !has_switches || view.switches_against(skill, through).is_empty();
        let mut sightings = Vec::new();
        for (&index, rules) in
            view.skill_folders.iter().zip(std::iter::repeat(view.client.skills.as_ref()).map_while(|rules| rules))
        {
            let folder = &self.snapshot.skill_folders[index];
            let follows = |skill: &&Skill| {
                !rules.ignores_links || !matches!(folder.items.get(&skill.name), Some(Placed::Link { .. }))
            };
            let others = self.others[index].skills.iter().filter(|skill| rules.nested || !skill.is_nested);
            sightings.extend(self.linked[index].iter().copied().chain(others).filter(follows).map(|skill| Sighting {
                skill,
                via: Via::Folder(folder),
                loads: is_accepted(skill) && is_on(skill, &folder.path),
            }));
        }
        for plugin in &view.plugins {
            let loads = |skill: &Skill| plugin.is_enabled && is_accepted(skill);
            sightings.extend(plugin.package.skills.iter().map(|skill| Sighting {
                skill,
                via: Via::Plugin(plugin),
                loads: loads(skill),
            }));
        }
        sightings
    }
}
