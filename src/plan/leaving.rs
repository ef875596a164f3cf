//! Takes away what is ours and no longer wanted: by pruning, by disconnecting a client, or by ejecting.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;

use super::shown::Harmless;
use super::{Assessment, EntryChange, Goal, PathChange, Plan, Put, Target, skill_roots, skill_switches, unreadable};
use crate::model::secret::without_credentials;
use crate::model::{Code, Digest, Finding, Severity};
use crate::observe::{ClientView, Entry, Placed, SkillFolder, Snapshot, Source};
use crate::registry::Role;
use crate::resolve::{entry_name, relayed_profile};
use crate::store::{Claim, EntryRecord, Item, Origin, SkillRecord, Thing};

pub(super) fn removal(what: &str, view: &ClientView, source: &Source, entry: &Entry) -> EntryChange {
    replacement(what, view, source, entry, None, &Harmless::all_in(&entry.name.as_str().into()))
}

/// Changes an entry into one that is not ours.
fn replacement(
    what: &str,
    view: &ClientView,
    source: &Source,
    entry: &Entry,
    after: Option<&Value>,
    harmless: &Harmless,
) -> EntryChange {
    EntryChange {
        claim: Some(Claim::Entry { file: source.location.path.clone(), locator: entry.locator.clone(), record: None }),
        destroys: true,
        ..EntryChange::new(what, &Target::of(view, source), &entry.locator, Some(&entry.raw), after, harmless).of(view)
    }
}

/// Our records of this client's servers in the run's scope, each with its entry if that is still there.
fn recorded<'a>(view: &'a ClientView, goal: &Goal<'a>) -> Vec<(&'a EntryRecord, &'a Source, Option<&'a Entry>)> {
    let is_here = |record: &&EntryRecord| {
        matches!(record.item, Item::Profile(_))
            && record.client == view.id()
            && record.project.as_deref() == goal.resolver.project
    };
    let with_entry = |record: &'a EntryRecord| {
        let holds_it =
            |source: &&Source| source.location.path == record.file && source.location.section == record.locator.section;
        let source = view.sources.iter().find(holds_it).filter(|source| source.fault.is_none())?;
        Some((record, source, source.entry_at(&record.locator)))
    };
    goal.owned.entries.iter().filter(is_here).filter_map(with_entry).collect()
}

fn is_removable(record: &EntryRecord, entry: &Entry) -> bool {
    record.origin == Origin::Created && record.digest == Digest::of_value(&entry.raw)
}

pub(super) fn assess_unwanted(snapshot: &Snapshot, goal: &Goal<'_>, out: &mut Assessment) {
    // Clients may share a file, so an entry is unwanted only if the run has looked at all who could want it.
    let mut wanted = HashSet::new();
    for view in &snapshot.clients {
        let names = goal
            .profiles
            .iter()
            .filter(|profile| profile.targets(view.id()))
            .map(|profile| entry_name(&view.client, profile));
        wanted.extend(names.filter_map(|name| Some((view.target(name, goal.scope())?.location.path.as_path(), name))));
    }
    for view in snapshot.clients.iter().filter(|view| goal.covers(view)) {
        for (record, source, entry) in recorded(view, goal) {
            match entry {
                Some(entry) if wanted.contains(&(record.file.as_path(), entry.name.as_str())) => {}
                // A legacy entry goes through the gate, even if it was ours once.
                Some(entry)
                    if goal.profiles.iter().any(|p| p.targets(view.id()) && p.legacy_names.contains(&entry.name)) => {}
                None if out.plan.pending(&record.file, &record.locator).is_some() => {}
                Some(entry) if record.origin == Origin::Created => {
                    let (message, hint, severity) = match is_removable(record, entry) {
                        true => {
                            ("is no longer wanted", "run `trueup setup-all --prune` to remove it", Severity::Warning)
                        }
                        false => (
                            "is no longer wanted, but has been changed since trueup wrote it",
                            "remove it by hand",
                            Severity::Note,
                        ),
                    };
                    let finding =
                        Finding::new(Code::McpUnwanted, format!("the entry `{}` {message}", entry.name), hint);
                    let finding =
                        finding.client(view.id()).entry(&entry.name).at(&record.file, source.line(&entry.locator));
                    out.differences.push(Finding { severity, ..finding });
                    let goes = matches!(&record.item, Item::Profile(key) if goal.removes(crate::config::ItemKind::Mcp, key, view.id()));
                    if goes && is_removable(record, entry) {
                        out.plan.change(
                            &Target::of(view, source),
                            removal(&format!("MCP entry `{}`", entry.name), view, source, entry),
                        );
                    }
                }
                _ => out.plan.claims.push(record.release()),
            }
        }
    }
}

/// What stands in a folder under a name that we have a record of, if it is still as we left it.
pub(super) fn unchanged_skill(folder: &SkillFolder, name: &str, record: &SkillRecord) -> Option<Thing> {
    match (folder.items.get(name)?, record) {
        (Placed::Link { target, .. }, SkillRecord::Link(ours)) if target == ours => Some(Thing::Link(target.clone())),
        (Placed::Folder { digest: Some(digest), .. }, SkillRecord::Copy(ours)) if digest == ours => {
            Some(Thing::Folder(digest.clone()))
        }
        _ => None,
    }
}

pub(super) fn path_removal(what: String, clients: Vec<String>, path: PathBuf, before: Thing) -> PathChange {
    PathChange {
        what,
        clients,
        claims: vec![Claim::Skill { path: path.clone(), record: None }],
        path,
        before,
        after: Put::Nothing,
    }
}

/// Removes what we created for one client. Returns the plan, and what is left and why.
pub fn disconnect(snapshot: &Snapshot, view: &ClientView, goal: &Goal<'_>) -> (Plan, Vec<String>) {
    let (mut plan, mut left) = (Plan::default(), Vec::new());
    let others = || snapshot.clients.iter().filter(|other| other.id() != view.id() && goal.is_present(other));
    let holds_ours = |source: &&Source| goal.owned.entries.iter().any(|record| record.file == source.location.path);
    let faults = view.sources.iter().filter(holds_ours).filter_map(|source| source.fault.as_ref());
    plan.refusals.extend(faults.map(|fault| unreadable(view, fault)));
    for (record, source, entry) in recorded(view, goal) {
        let shares_it = |entry: &Entry| {
            others().any(|o| o.target(&entry.name, goal.scope()).is_some_and(|s| s.location.path == record.file))
        };
        match entry {
            Some(entry) if shares_it(entry) => {
                left.push(format!("The entry `{}` stays: another client reads it.", entry.name))
            }
            Some(entry) if is_removable(record, entry) => {
                plan.change(
                    &Target::of(view, source),
                    removal(&format!("MCP entry `{}`", entry.name), view, source, entry),
                );
            }
            _ => {
                let why =
                    if record.origin == Origin::Created { "you have changed it" } else { "it was there before trueup" };
                left.extend(entry.map(|entry| format!("The entry `{}` stays: {why}.", entry.name)));
                plan.claims.push(record.release());
            }
        }
    }
    plan.extend(super::bridge::removal(view, goal.owned, goal.scope()));
    skill_switches::clear_ours(view, goal, &mut plan, |_| true);
    plan.extend(super::plugins::uninstall_all(view, goal));
    for folder in view.skill_folders.iter().map(|index| &snapshot.skill_folders[*index]) {
        let (clients, shown) = (vec![view.id().to_owned()], goal.resolver.host.shown(&folder.path));
        let root = skill_roots::our_link(folder, goal);
        let names = goal.owned.skills.get(&folder.real).into_iter().flatten();
        let reads_it = |other: &&ClientView| {
            other.skill_folders.iter().any(|index| snapshot.skill_folders[*index].place() == folder.place())
        };
        if let Some(other) = others().find(reads_it) {
            let has_ours = root.is_some() || names.count() > 0;
            left.extend(
                has_ours.then(|| format!("The skills in {shown} stay: {} reads that folder too.", other.client.name)),
            );
        } else if let Some(link) = root {
            plan.paths.push(path_removal("skills folder".into(), clients, folder.place(), link));
        } else {
            for (name, record) in names {
                match unchanged_skill(folder, name, record) {
                    Some(before) => plan.paths.push(path_removal(
                        format!("skill `{name}`"),
                        clients.clone(),
                        folder.real.join(name),
                        before,
                    )),
                    None => {
                        left.extend(
                            folder
                                .items
                                .contains_key(name)
                                .then(|| format!("The skill `{name}` in {shown} stays: you have changed it.")),
                        );
                        plan.claims.push(Claim::Skill { path: folder.real.join(name), record: None });
                    }
                }
            }
        }
    }
    (plan, left)
}

/// Makes each entry that goes through the relay direct. What cannot be direct is a finding.
pub fn eject(snapshot: &Snapshot, goal: &Goal<'_>) -> (Plan, Vec<Finding>) {
    let (mut plan, mut stuck) = (Plan::default(), Vec::new());
    for view in snapshot.clients.iter().filter(|view| goal.covers(view)) {
        let Some(mcp) = &view.client.mcp else { continue };
        plan.extend(super::bridge::removal(view, goal.owned, goal.scope()));
        let is_own = |source: &Source| source.location.role == Role::Own && source.location.scope == goal.scope();
        let faults = view.sources.iter().filter(|source| is_own(source)).filter_map(|source| source.fault.as_ref());
        plan.refusals.extend(faults.map(|fault| unreadable(view, fault)));
        for (source, entry) in view.entries().filter(|(source, _)| is_own(source)) {
            let (server, dialect) = (entry.server(), &source.location.dialect);
            let Some(key) = server.as_ref().and_then(relayed_profile) else { continue };
            let own_key = server.as_ref().and_then(|server| goal.resolver.own_relay(server));
            let direct = match own_key.and_then(|key| goal.config.profiles.get(key)) {
                None => Err(format!("its profile `{key}` is not in this config")),
                Some(profile) if profile.token.is_some() => {
                    Err("the client cannot fetch a token from a file or command".to_owned())
                }
                Some(profile) if goal.resolver.needs_store(profile) => {
                    Err("the client cannot read the credentials that trueup stores".to_owned())
                }
                Some(profile) => Ok(goal.resolver.direct(profile, mcp)),
            };
            let rewritten = direct.and_then(|direct| {
                let fresh = dialect
                    .express(&entry.name, &direct)
                    .and(dialect.express(&entry.name, &without_credentials(&direct)))?;
                Ok((dialect.rewrite(&entry.name, &direct, &entry.raw)?, Harmless::all_in(&fresh)))
            });
            match rewritten {
                Ok((after, harmless)) => {
                    let what = format!("MCP entry `{}`", entry.name);
                    plan.change(
                        &Target::of(view, source),
                        replacement(&what, view, source, entry, Some(&after), &harmless),
                    );
                }
                Err(why) => {
                    let message =
                        format!("the entry `{}` works only while trueup and its config are there: {why}", entry.name);
                    let finding = Finding::new(
                        Code::NeedsTrueup,
                        message,
                        "keep trueup, or set this server up in the client by hand",
                    );
                    stuck.push(
                        finding
                            .client(view.id())
                            .entry(&entry.name)
                            .at(&source.location.path, source.line(&entry.locator)),
                    );
                }
            }
        }
    }
    (plan, stuck)
}
