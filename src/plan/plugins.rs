//! Installs plugins in the way of each client that has one: by its settings, and for some by a copy in its cache.

use std::path::Path;

use super::{Assessment, EntryChange, Goal, PathChange, Put, Target, leaving, switch_change, unreadable};
use crate::catalog::Shelf;
use crate::host::{real_path, tree};
use crate::model::{Code, Digest, Finding};
use crate::observe::{ClientView, SettingsFile, Snapshot};
use crate::registry::{Places, Subject, Switch};
use crate::resolve::compose::WantedPlugin;
use crate::store::{Claim, EntryRecord, Item, Origin, SkillRecord, Thing};

/// What the clients call the version of a plugin that comes from a folder.
const LOCAL_VERSION: &str = "local";

pub fn assess(snapshot: &Snapshot, goal: &Goal<'_>, out: &mut Assessment) {
    for view in snapshot.clients.iter().filter(|view| goal.covers(view)) {
        let mut installer = Installer { view, goal, switches: Vec::new(), copies: Vec::new() };
        for plugin in goal.extension.plugins.iter().filter(|plugin| plugin.audience.includes(view.id())) {
            if plugin.installers.iter().any(|id| id == view.id()) {
                installer.install(plugin, out);
                out.plugins_checked = true;
            } else if !plugin.left_out.is_empty() {
                let message = format!(
                    "the plugin `{}` comes as its skills and servers only; left out: {}",
                    plugin.name,
                    plugin.left_out.join(", ")
                );
                out.differences.push(
                    Finding::new(Code::PluginPartial, message, "use a client that installs plugins for those")
                        .client(view.id())
                        .entry(&plugin.name),
                );
            }
        }
        if goal.resolver.project.is_none() && !goal.extension.is_incomplete {
            installer.remove_others(goal.prune, out);
        }
    }
}

/// Removes all that we installed in a client.
pub fn uninstall_all(view: &ClientView, goal: &Goal<'_>) -> super::Plan {
    let mut out = Assessment::default();
    Installer { view, goal, switches: Vec::new(), copies: Vec::new() }
        .remove_others(goal.resolver.project.is_none(), &mut out);
    out.plan
}

struct Installer<'a> {
    view: &'a ClientView,
    goal: &'a Goal<'a>,
    /// What is wanted so far.
    switches: Vec<Switch>,
    copies: Vec<std::path::PathBuf>,
}

impl Installer<'_> {
    fn finding(&self, code: Code, plugin: &str, predicate: &str, hint: &str, path: &Path) -> Finding {
        Finding::new(code, format!("the plugin `{plugin}` {predicate}"), hint)
            .client(self.view.id())
            .entry(plugin)
            .at(path, None)
    }

    fn cache(&self) -> Option<std::path::PathBuf> {
        let (client, host) = (&self.view.client, self.goal.resolver.host);
        Places::of(client, host)
            .path(client.plugins.as_ref()?.cache.as_ref()?, &host.home)
            .map(|cache| real_path(&cache))
    }

    fn install(&mut self, plugin: &WantedPlugin, out: &mut Assessment) {
        if let Some(file) = self.view.settings.without_plugins() {
            let (predicate, hint) = ("would not load, as the client has plugins switched off", "switch them on there");
            out.differences.push(self.finding(Code::PluginMissing, &plugin.name, predicate, hint, &file.path));
        }
        self.link_marketplace(plugin, out);
        let id = format!("{}@{}", plugin.name, plugin.shelf.marketplace);
        let names = [(&plugin.shelf.marketplace, "marketplace"), (&id, "plugin")];
        for ((setting, file), (name, kind)) in self.view.settings.plugin_install.iter().zip(names) {
            if let Some(switch) = setting.switch(Subject { name, path: Some(&plugin.shelf.current), project: None }) {
                self.set(plugin, &format!("{kind} `{name}`"), file, &switch, out);
                self.switches.push(switch);
            }
        }
        let Some(path) =
            self.cache().map(|cache| cache.join(&plugin.shelf.marketplace).join(&plugin.name).join(LOCAL_VERSION))
        else {
            return;
        };
        if let (Ok(before), Ok(digest)) = (Thing::at(&path), tree::digest(&plugin.folder))
            && before != Thing::Folder(digest.clone())
        {
            out.differences.push(self.not_as_approved(plugin, &path));
            let claims = vec![Claim::Skill { path: path.clone(), record: Some(SkillRecord::Copy(digest)) }];
            let (what, clients) = (format!("plugin `{}`", plugin.name), vec![self.view.id().to_owned()]);
            out.plan.paths.push(PathChange {
                what,
                clients,
                path: path.clone(),
                before,
                after: Put::CopyOf(plugin.folder.clone()),
                claims,
            });
        }
        self.copies.push(path);
    }

    fn link_marketplace(&self, plugin: &WantedPlugin, out: &mut Assessment) {
        let Shelf { folder, current, marketplace, .. } = &plugin.shelf;
        let Some(before) = Thing::at(current).ok().filter(|found| *found != Thing::Link(folder.clone())) else {
            return;
        };
        out.differences.push(self.not_as_approved(plugin, current));
        let path = current.parent().map(real_path).unwrap_or_default().join(current.file_name().unwrap_or_default());
        match out.plan.paths.iter_mut().find(|change| change.path == path) {
            Some(change) if change.clients.iter().any(|id| id == self.view.id()) => {}
            Some(change) => change.clients.push(self.view.id().to_owned()),
            None => {
                let (what, clients) = (format!("marketplace `{marketplace}`"), vec![self.view.id().to_owned()]);
                let after = Put::Link(folder.clone());
                out.plan.paths.push(PathChange { what, clients, path, before, after, claims: Vec::new() });
            }
        }
    }

    fn not_as_approved(&self, plugin: &WantedPlugin, path: &Path) -> Finding {
        self.finding(Code::PluginMissing, &plugin.name, "is not installed as approved", "run `trueup setup-all`", path)
    }

    fn set(&self, plugin: &WantedPlugin, what: &str, file: &SettingsFile, switch: &Switch, out: &mut Assessment) {
        if let Err(fault) = &file.loaded {
            return out.refuse(unreadable(self.view, fault));
        }
        let found = file.document().and_then(|document| document.entry(&switch.locator));
        if file.document().is_some_and(|document| switch.is_set_in(document)) {
            return;
        }
        if found.is_some_and(|found| found.get("enabled").unwrap_or(found) == false) && !self.goal.force {
            return out.refuse(self.finding(
                Code::PluginMissing,
                &plugin.name,
                "is switched off in the client",
                "switch it on there, disable it in a layer, or pass `--force`",
                &file.path,
            ));
        }
        out.differences.push(self.not_as_approved(plugin, &file.path));
        let record = EntryRecord {
            file: file.path.clone(),
            locator: switch.locator.clone(),
            client: self.view.id().to_owned(),
            project: None,
            item: Item::Plugin(plugin.name.clone()),
            origin: Origin::Created,
            fields: Vec::new(),
            digest: Digest::of_value(&switch.value),
        };
        let claim = Some(record.claim());
        if self.switches.iter().all(|earlier| earlier != switch) {
            out.plan.change(
                &Target::of_settings(file),
                EntryChange { claim, ..switch_change(what.to_owned(), self.view, file, switch, true) },
            );
        }
    }

    /// One that a layer keeps from the client, or that has been rejected, goes without `--prune`.
    fn remove_others(&self, prunes: bool, out: &mut Assessment) {
        let still_offered = |name: &str| self.goal.extension.plugins.iter().any(|plugin| plugin.name == name);
        let goes = |name: &str| {
            prunes || still_offered(name) || self.goal.extension.is_withdrawn(crate::config::ItemKind::Plugin, name)
        };
        for record in self.goal.owned.entries.iter().filter(|record| record.client == self.view.id()) {
            let (Item::Plugin(name), false) =
                (&record.item, self.switches.iter().any(|switch| switch.locator == record.locator))
            else {
                continue;
            };
            let Some((_, file)) = self
                .view
                .settings
                .plugin_install
                .iter()
                .find(|(_, file)| file.path == record.file && file.loaded.is_ok())
            else {
                continue;
            };
            let Some(value) = file.document().and_then(|document| document.entry(&record.locator)) else {
                out.plan.claims.push(record.release());
                continue;
            };
            let hint = if goes(name) { "run `trueup setup-all`" } else { "run `trueup setup-all --prune`" };
            out.differences.push(self.finding(Code::PluginUnwanted, name, "is no longer wanted", hint, &file.path));
            if goes(name) {
                let switch = Switch { locator: record.locator.clone(), value: value.clone() };
                let kind = if value.get("source").is_some() { "marketplace of plugin" } else { "plugin" };
                let change = switch_change(format!("{kind} `{name}`"), self.view, file, &switch, false);
                out.plan.change(&Target::of_settings(file), EntryChange { claim: Some(record.release()), ..change });
            }
        }
        let Some(cache) = (!self.goal.owned.skills.is_empty()).then(|| self.cache()).flatten() else { return };
        for folder in self.goal.owned.skills.keys().filter(|folder| folder.starts_with(&cache)) {
            let (path, name) = (folder.join(LOCAL_VERSION), folder.file_name().unwrap_or_default().to_string_lossy());
            if let (false, true, Ok(before @ Thing::Folder(_))) =
                (self.copies.contains(&path), goes(&name), Thing::at(&path))
            {
                out.plan.paths.push(leaving::path_removal(
                    format!("plugin `{name}`"),
                    vec![self.view.id().to_owned()],
                    path,
                    before,
                ));
            }
        }
    }
}
