//! Adds the approved items of sources to a config.

use std::path::{Path, PathBuf};

use super::{Composer, WantedPlugin};
use crate::catalog::{Kind, Lock, Shelf, declared_in, plugin_profiles};
use crate::config::{Audience, Declared, ItemKind, Profile, Source};
use crate::model::secret::inline_credentials;
use crate::model::{Code, Finding, Result};
use crate::resolve::policy::Basis;
use crate::skills::Package;

impl Composer<'_> {
    fn notice(&mut self, source: &Source, code: Code, predicate: &str, hint: &str) {
        let finding = Finding::new(code, format!("the source `{}` {predicate}", source.name), hint);
        self.out.notices.push(finding.entry(&source.name).at(&source.config, source.line));
    }

    pub(super) fn add_source(&mut self, source: &Source, lock: &Lock) -> Result<()> {
        let Some(approval) = lock.approval(source) else {
            self.note_withdrawn(source, lock);
            let hint = format!("run `trueup catalog review {}`, then approve it, or remove the source", source.name);
            self.notice(
                source,
                Code::SourceUnapproved,
                "has no approved version, so nothing of it is installed",
                &hint,
            );
            return Ok(());
        };
        let shelf = || Shelf::of(self.host, &source.name, &approval.hash);
        if !shelf().exists() {
            self.out.is_incomplete = true;
            self.notice(
                source,
                Code::SourceMissing,
                "is approved, but not on this machine yet",
                "run `trueup setup-all`, or `trueup catalog fetch`",
            );
            return Ok(());
        }
        let content = crate::host::real_path(&shelf().content());
        let picked = |kind: Kind| {
            kind.among(&approval.items)
                .filter(move |(name, _)| source.picked().is_empty() || source.picks(&kind.id(name)))
        };
        let place = |path: &str| if path.is_empty() { content.clone() } else { content.join(path) };
        for (name, path) in picked(Kind::Skill) {
            let groups =
                std::iter::once(source.name.as_str()).chain(path.rsplit('/').skip(1)).map(str::to_owned).collect();
            self.offer(ItemKind::Skill, name, groups, self.basis_of(source));
            self.out.skills.push((name.to_owned(), place(path)));
        }
        for file in
            picked(Kind::Mcp).chain(picked(Kind::Layer)).map(|(_, file)| file).collect::<indexmap::IndexSet<_>>()
        {
            let Declared { profiles, layers } = declared_in(&content, file, self.host, &self.config.registry)?;
            for profile in
                profiles.into_values().filter(|profile| picked(Kind::Mcp).any(|item| item == (&profile.key, file)))
            {
                let basis =
                    if self.config.active.contains(&profile.key) { Basis::Chosen } else { self.basis_of(source) };
                let key = self.add_profile(profile, source, &content);
                key.iter().for_each(|key| self.offer(ItemKind::Mcp, key, vec![source.name.clone()], basis));
            }
            // A source's layers are wider than those of the config that names it.
            let position = self
                .config
                .layers
                .iter()
                .position(|layer| layer.file == source.config)
                .unwrap_or(self.config.layers.len());
            self.config.layers.splice(
                position..position,
                layers
                    .into_iter()
                    .filter(|layer| picked(Kind::Layer).any(|(name, _)| name == layer.name))
                    .map(|layer| layer.brought_by(&source.config)),
            );
        }
        picked(Kind::Plugin).try_for_each(|(name, path)| self.add_plugin(name, place(path), shelf(), source))
    }

    fn note_withdrawn(&mut self, source: &Source, lock: &Lock) {
        let approval = lock.sources.get(&source.name).and_then(|pinned| pinned.approved.as_ref());
        let Some(approval) = approval.filter(|approval| lock.is_rejected(&source.name, &approval.hash)) else { return };
        for (kind, item_kind) in
            [(Kind::Skill, ItemKind::Skill), (Kind::Mcp, ItemKind::Mcp), (Kind::Plugin, ItemKind::Plugin)]
        {
            self.out.withdrawn.extend(kind.among(&approval.items).map(|(name, _)| (item_kind, name.to_owned())));
        }
        for (_, path) in Kind::Plugin.among(&approval.items) {
            let package = Package::read(&Shelf::of(self.host, &source.name, &approval.hash).content().join(path));
            self.out.withdrawn.extend(package.skills.into_iter().map(|skill| (ItemKind::Skill, skill.name)));
            self.out.withdrawn.extend(package.servers.into_iter().map(|(name, ..)| (ItemKind::Mcp, name)));
        }
    }

    /// In a repository that has its own config, the user's things stay in the user's scope.
    fn basis_of(&self, source: &Source) -> Basis {
        if self.config.dormant_files.contains(&source.config) { Basis::Dormant } else { Basis::Approved }
    }

    /// Returns its key, unless that is taken.
    fn add_profile(&mut self, mut profile: Profile, source: &Source, content: &Path) -> Option<String> {
        if let Some(other) = self.config.profiles.get(&profile.key) {
            let predicate = format!("has a profile `{}`, and so has {}", profile.key, self.host.shown(&other.file));
            self.notice(
                source,
                Code::PolicyConflict,
                &predicate,
                "rename your own, or leave that item out of the source's `items`",
            );
            return None;
        }
        // A path into this machine's store cannot be committed.
        let holds_store_path = profile
            .server
            .parts()
            .iter()
            .any(|(_, value)| value.spelled().contains(content.to_string_lossy().as_ref()));
        profile.always_relay |= holds_store_path && self.project.is_some();
        // The user cannot turn it into a reference, and it must not be copied into their clients' files.
        profile.always_relay |= !inline_credentials(&profile.server).is_empty();
        profile.config.clone_from(&source.config);
        let key = profile.key.clone();
        self.config.profiles.insert(key.clone(), profile);
        self.out.profile_sources.insert(key.clone(), source.name.clone());
        Some(key)
    }

    fn add_plugin(&mut self, name: &str, folder: PathBuf, shelf: Shelf, source: &Source) -> Result<()> {
        let package = Package::read(&folder);
        let data = self.host.plugin_data_dir(name);
        let declared = plugin_profiles(&package, &folder, &data, self.host, &self.config.registry)?;
        let profiles =
            declared.profiles.into_values().filter_map(|profile| self.add_profile(profile, source, &folder)).collect();
        let own_skills =
            package.skills.iter().filter(|skill| self.out.skills.iter().all(|(_, other)| *other != skill.path));
        let own_skills: Vec<_> = own_skills.map(|skill| (skill.name.clone(), skill.path.clone())).collect();
        let takes_it = |client: &std::sync::Arc<crate::registry::Client>| {
            client.plugins.as_ref().is_some_and(|install| {
                self.project.is_none()
                    && install.manifests.iter().any(|file| Some(file.as_str()) == package.manifest_file)
            })
        };
        let installers =
            self.config.registry.taking_plugins().filter(takes_it).map(|client| client.id.clone()).collect();
        self.offer(ItemKind::Plugin, name, vec![source.name.clone()], self.basis_of(source));
        self.out.plugins.push(WantedPlugin {
            name: name.to_owned(),
            audience: Audience::Everyone,
            installers,
            left_out: package.parts().into_iter().filter(|part| !["skills", "mcp"].contains(part)).collect(),
            skills: own_skills.iter().map(|(name, _)| name.clone()).collect(),
            profiles,
            folder,
            shelf,
        });
        self.out.skills.extend(own_skills);
        Ok(())
    }
}
