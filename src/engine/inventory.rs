//! Lists all that the clients have, for the user and in each project.

use std::path::{Path, PathBuf};

use super::Engine;
use crate::audit::inventory::Collector;
use crate::audit::states::SkillStates;
use crate::host::{files, real_path};
use crate::model::inventory::{ClientSummary, Filter, Inventory, Item, ItemType, Reach};
use crate::model::{Result, is_chosen};
use crate::observe::{Areas, ClientView, Observer, Snapshot};
use crate::skills::Library;
use crate::store::Ledger;

impl Engine {
    pub fn inventory(&self, filter: &Filter) -> Result<Inventory> {
        let filter = filter.clone();
        self.patiently(move |engine| Ok(engine.gather(&filter)?.0))
    }

    /// The items of one name and the states of all skills, which for the user's scope takes one look at the machine.
    pub fn items_and_states(&self, name: &str) -> Result<(Inventory, SkillStates)> {
        let filter = Filter { name: Some(name.to_owned()), ..Filter::default() };
        self.patiently(move |engine| {
            let (inventory, users) = engine.gather(&filter)?;
            let (states, _) = if engine.project.is_some() { engine.skill_states()? } else { engine.states_in(&users) };
            Ok((inventory, states))
        })
    }

    /// Observes the user's scope, and then each project: the one that is named, or else all that are known.
    pub(super) fn visit_scopes(
        &self,
        areas: Areas,
        has_projects: bool,
        mut visit: impl FnMut(&Snapshot, Option<&Path>),
    ) -> Result<Snapshot> {
        let ledger = self.store.ledger()?;
        let observer = Observer { project: None, ..self.observer(&ledger) };
        let mut clients = observer.installed();
        clients.retain(|(client, _)| !client.ignore);
        let users = observer.snapshot(clients.clone(), areas, self.library(areas));
        visit(&users, None);
        for project in has_projects.then(|| self.projects(&users, &ledger)).into_iter().flatten() {
            visit(
                &Observer { project: Some(&project), ..self.observer(&ledger) }.snapshot(
                    clients.clone(),
                    areas,
                    Library::default(),
                ),
                Some(&project),
            );
        }
        Ok(users)
    }

    fn projects(&self, users: &Snapshot, ledger: &Ledger) -> Vec<PathBuf> {
        if let Some(project) = &self.project {
            return vec![project.clone()];
        }
        let observer = self.observer(ledger);
        let recorded = users.clients.iter().flat_map(|view| observer.projects_known_to(&view.client));
        let all = self.config.iter().flat_map(|config| config.inventory.projects.iter().cloned()).chain(recorded);
        let mut projects: indexmap::IndexSet<PathBuf> =
            all.filter(|project| files::exists(project)).map(|project| real_path(&project)).collect();
        projects.shift_remove(&real_path(&self.host.home));
        projects.into_iter().collect()
    }

    pub(super) fn extra_folders(&self) -> impl Iterator<Item = (&PathBuf, Library)> {
        self.config
            .iter()
            .flat_map(|config| &config.inventory.folders)
            .map(|folder| (folder, Library::of_repos(std::slice::from_ref(folder))))
    }

    fn gather(&self, filter: &Filter) -> Result<(Inventory, Snapshot)> {
        let filter = Filter { clients: self.only_clients.clone(), ..filter.clone() };
        let mut collector = Collector::new(&self.host);
        let users = self.visit_scopes(Areas::ITEMS, filter.scope != Some(Reach::Global), |snapshot, project| {
            collector.add_snapshot(snapshot, project)
        })?;
        for (folder, library) in self.extra_folders() {
            collector.add_folder(&library, &format!("folder {}", self.host.shown(folder)), None);
        }
        let warnings = std::mem::take(&mut collector.warnings).into_iter().collect();
        let mut items = collector.into_items(filter.name.as_deref());
        for item in &mut items {
            if let Some(config) = self.config.as_ref().filter(|_| item.kind == ItemType::Skill) {
                (item.tags, item.pinned) = (
                    config.skills.tags.get(&item.name).cloned().unwrap_or_default(),
                    config.skills.pinned.contains(&item.name),
                );
            }
            for copy in &mut item.copies {
                copy.path = self.host.shown(&copy.path).into();
                copy.project = copy.project.as_deref().map(|project| self.host.shown(project).into());
            }
        }
        items.retain_mut(|item| filter.narrow(item));
        items.sort_by_key(|item| (item.kind, !item.pinned));
        let views = users.clients.iter().filter(|view| is_chosen(&filter.clients, view.id()));
        let clients = views.map(|view| self.summary(&users, view, &items)).collect();
        Ok((Inventory { clients, items, warnings }, users))
    }

    fn summary(&self, users: &Snapshot, view: &ClientView, items: &[Item]) -> ClientSummary {
        let mut counts = std::collections::BTreeMap::new();
        let own =
            items.iter().filter(|item| item.copies.iter().any(|copy| copy.clients.iter().any(|id| id == view.id())));
        own.for_each(|item| *counts.entry(item.kind).or_default() += 1);
        let client = &view.client;
        let unread = [
            ("MCP servers", client.mcp.is_none()),
            ("skills", client.skills.is_none()),
            ("plugins", client.extras.plugins.is_empty()),
        ];
        let unread: Vec<&str> = unread.into_iter().filter_map(|(kind, is_unread)| is_unread.then_some(kind)).collect();
        let unread = (!unread.is_empty()).then(|| format!("No {} are looked for.", unread.join(" or ")));
        let folders = view
            .skill_folders
            .iter()
            .map(|index| &users.skill_folders[*index])
            .filter(|folder| !folder.items.is_empty());
        ClientSummary {
            id: client.id.clone(),
            name: client.name.clone(),
            counts,
            skills_folders: folders.map(|folder| self.host.shown(&folder.path).into()).collect(),
            unseen: client.extras.unseen.iter().cloned().chain(unread).collect::<Vec<_>>().join(" "),
        }
    }
}
