//! A client's own switch for a skill: the way to keep it from one client that shares a folder with others.

use super::{Assessment, Goal, Plan, Target, switch_change, unreadable};
use crate::model::{Code, Digest, Finding};
use crate::observe::{ClientView, SettingsFile};
use crate::registry::Switch;
use crate::skills::Skill;
use crate::store::{EntryRecord, Item, Origin};

fn what(skill: &str) -> String {
    format!("off switch of skill `{skill}`")
}

pub fn can_switch(view: &ClientView, goal: &Goal<'_>) -> bool {
    // The switches are in the user's files, which a project run never writes.
    goal.resolver.project.is_none() && !view.settings.skill_off.is_empty()
}

/// Keeps a skill that the client sees from loading.
pub fn switch_off(view: &ClientView, skill: &Skill, through: &std::path::Path, goal: &Goal<'_>, out: &mut Assessment) {
    if !view.switches_against(skill, through).is_empty() {
        return;
    }
    let finding = |hint: &str| {
        let message = format!("the skill `{}` is disabled in the config, but still loads", skill.name);
        Finding::new(Code::SkillStillEnabled, message, hint).client(view.id()).entry(&skill.name).at(through, None)
    };
    let first = view.settings.skill_off.first().filter(|_| can_switch(view, goal));
    let Some((switch, file)) =
        first.and_then(|(setting, file)| Some((setting.switch(view.skill_subject(skill))?, file)))
    else {
        let hint = format!(
            "{} has no switch for one skill, and removing it here would take it from others or from the repo",
            view.client.name
        );
        return out.refuse(finding(&hint));
    };
    out.differences.push(finding("run `trueup setup-all`"));
    if let Err(fault) = &file.loaded {
        return out.refuse(unreadable(view, fault));
    }
    let record = EntryRecord {
        file: file.path.clone(),
        locator: switch.locator.clone(),
        client: view.id().to_owned(),
        project: None,
        item: Item::SkillSwitch(skill.name.clone()),
        origin: Origin::Created,
        fields: Vec::new(),
        digest: Digest::of_value(&switch.value),
    };
    let mut change = switch_change(what(&skill.name), view, file, &switch, true);
    change.claim = Some(record.claim());
    out.plan.change(&Target::of_settings(file), change);
}

/// Clears the switches that keep a wanted skill from loading. The user's own are cleared only on request.
pub fn switch_on(view: &ClientView, skill: &Skill, through: &std::path::Path, goal: &Goal<'_>, out: &mut Assessment) {
    for (file, switch) in view.switches_against(skill, through) {
        let record = goal.owned.entry(&file.path, &switch.locator);
        let may_clear = can_switch(view, goal) && (record.is_some() || goal.force || goal.toggled == Some(&skill.name));
        let hint =
            format!("run `trueup skills enable {0} --client {1}`, or `disable` to keep it off", skill.name, view.id());
        let finding = Finding::new(
            Code::SkillNotLoaded,
            format!("the skill `{}` is switched off in the client", skill.name),
            hint,
        );
        let line = file.document().and_then(|document| document.line_of(&switch.locator));
        out.differences.push(finding.client(view.id()).entry(&skill.name).at(&file.path, line));
        if may_clear {
            clear(view, &skill.name, file, &switch, record, &mut out.plan);
        }
    }
}

fn clear(
    view: &ClientView,
    skill: &str,
    file: &SettingsFile,
    switch: &Switch,
    record: Option<&EntryRecord>,
    plan: &mut Plan,
) {
    let mut change = switch_change(what(skill), view, file, switch, false);
    change.claim = record.map(EntryRecord::release);
    plan.change(&Target::of_settings(file), change);
}

/// Clears the switches that we set in a client, for the skills that `is_obsolete` names.
pub fn clear_ours(view: &ClientView, goal: &Goal<'_>, plan: &mut Plan, is_obsolete: impl Fn(&str) -> bool) {
    for record in goal.owned.entries.iter().filter(|record| record.client == view.id() && can_switch(view, goal)) {
        let Item::SkillSwitch(skill) = &record.item else { continue };
        let Some((_, file)) =
            view.settings.skill_off.iter().find(|(_, file)| file.path == record.file && is_obsolete(skill))
        else {
            continue;
        };
        match file.document().and_then(|document| document.entry(&record.locator)) {
            Some(value) if Digest::of_value(value) == record.digest => {
                clear(
                    view,
                    skill,
                    file,
                    &Switch { locator: record.locator.clone(), value: value.clone() },
                    Some(record),
                    plan,
                );
            }
            _ => plan.claims.push(record.release()),
        }
    }
}
