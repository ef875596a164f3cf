//! Gathers what the clients have into items, each with its copies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::catalog::Shelf;
use crate::host::progress::map_in_parallel;
use crate::host::{Host, files, tree};
use crate::model::inventory::{Copy, Item, ItemType, PluginDetails, Reach};
use crate::model::secret::without_credentials;
use crate::model::{Error, Finding, Loading, Scope, Server};
use crate::observe::{ClientView, Contents, Placed, Plugin, Snapshot, Via};
use crate::registry::{Dialect, Places, Role};
use crate::skills::{Library, Skill, command_name, markdown_files};

/// One client's view of one thing.
struct Seen<'a> {
    kind: ItemType,
    name: &'a str,
    description: &'a str,
    path: &'a Path,
    client: Option<&'a str>,
    project: Option<&'a Path>,
    enabled: bool,
    origin: &'a str,
}

struct Gathered {
    description: String,
    /// Each copy with its server, if it is one. The others are compared by their files.
    copies: Vec<(Copy, Option<Server>)>,
}

pub struct Collector<'a> {
    host: &'a Host,
    items: IndexMap<ItemType, IndexMap<String, Gathered>>,
    /// Folders that were already found to equal the repo's skill of their name.
    as_in_repo: HashSet<PathBuf>,
    pub warnings: indexmap::IndexSet<String>,
}

impl<'a> Collector<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, items: IndexMap::new(), as_in_repo: HashSet::new(), warnings: indexmap::IndexSet::new() }
    }

    fn add(&mut self, seen: &Seen<'_>) -> &mut (Copy, Option<Server>) {
        let named = self.items.entry(seen.kind).or_default();
        let index = named.get_index_of(seen.name).unwrap_or_else(|| {
            named
                .insert_full(
                    seen.name.to_owned(),
                    Gathered { description: seen.description.to_owned(), copies: Vec::new() },
                )
                .0
        });
        let copies = &mut named[index].copies;
        let is_it =
            |copy: &Copy| copy.path.as_os_str() == seen.path.as_os_str() && copy.project.as_deref() == seen.project;
        // The repo's skill stands with no client until one turns out to have it.
        let existing = copies
            .iter()
            .position(|(copy, _)| is_it(copy) && (copy.enabled == seen.enabled || copy.clients.is_empty()));
        let index = existing.unwrap_or_else(|| {
            let (scope, project) =
                (if seen.project.is_some() { Reach::Project } else { Reach::Global }, seen.project.map(Path::to_owned));
            let origin =
                copies.iter().find(|(copy, _)| is_it(copy)).map_or(seen.origin, |(copy, _)| &copy.origin).to_owned();
            copies.push((
                Copy {
                    path: seen.path.to_owned(),
                    clients: Vec::new(),
                    scope,
                    project,
                    enabled: false,
                    origin,
                    differs: false,
                    plugin: None,
                },
                None,
            ));
            copies.len() - 1
        });
        let copy = &mut copies[index].0;
        copy.enabled = seen.enabled;
        copy.clients.extend(seen.client.filter(|id| !copy.clients.iter().any(|other| other == id)).map(str::to_owned));
        &mut copies[index]
    }

    fn warn(&mut self, path: Option<&Path>, message: &str) {
        self.warnings
            .insert(path.map_or_else(|| message.to_owned(), |path| format!("{}: {message}", self.host.shown(path))));
    }

    fn warn_of<'e>(&mut self, findings: impl Iterator<Item = &'e Finding>, errors: impl Iterator<Item = &'e Error>) {
        findings.for_each(|finding| self.warn(finding.path.as_deref(), &finding.message));
        errors.for_each(|error| self.warn(error.path.as_deref(), &error.message));
    }

    fn add_skill(&mut self, skill: &Skill, like: &Seen<'_>) {
        skill.stopped_by(&[]).into_iter().for_each(|fault| self.warn(Some(&skill.path), &fault.message));
        self.add(&Seen {
            kind: ItemType::Skill,
            name: &skill.name,
            description: &skill.manifest.description,
            path: &skill.real,
            ..*like
        });
    }

    /// Skills in a folder that no client's entry in the registry names.
    pub fn add_folder(&mut self, library: &Library, origin: &str, client: Option<&str>) {
        let like = Seen { client, enabled: client.is_some(), origin, ..Seen::blank() };
        library.skills.iter().for_each(|skill| self.add_skill(skill, &like));
        self.warn_of(library.problems.iter(), std::iter::empty());
    }

    pub fn add_snapshot(&mut self, snapshot: &Snapshot, project: Option<&Path>) {
        let contents = Contents::of(snapshot);
        let source_of = Shelf::source_finder(self.host);
        for skill in &snapshot.library.skills {
            let source = source_of(&skill.real).map(|source| format!("source {source}"));
            self.add_skill(skill, &Seen { origin: source.as_deref().unwrap_or("repo"), ..Seen::blank() });
        }
        self.warn_of(contents.problems(), std::iter::empty());
        for folder in &snapshot.skill_folders {
            let copies = folder.items.iter().filter(|(_, item)| matches!(item, Placed::Folder { is_copy: true, .. }));
            self.as_in_repo.extend(copies.map(|(name, _)| folder.real.join(name)));
        }
        let folders: Vec<String> =
            snapshot.skill_folders.iter().map(|folder| format!("folder {}", self.host.shown(&folder.path))).collect();
        for view in &snapshot.clients {
            let like = Seen { client: Some(view.id()), project, enabled: true, ..Seen::blank() };
            for sighting in contents.seen_by(view) {
                let Via::Folder(folder) = sighting.via else { continue };
                let index = snapshot.skill_folders.iter().position(|other| std::ptr::eq(other, folder)).unwrap_or(0);
                self.add_skill(sighting.skill, &Seen { enabled: sighting.loads, origin: &folders[index], ..like });
            }
            self.add_servers(view, &like);
            self.add_documents(snapshot, view, &like);
            view.plugins.iter().for_each(|plugin| self.add_plugin(plugin, &like));
            self.warn_of(std::iter::empty(), view.plugin_faults.iter());
        }
    }

    fn add_servers(&mut self, view: &ClientView, like: &Seen<'_>) {
        let is_listed =
            |scope: Scope, role: Role| role != Role::Ignored && (scope == Scope::Project) == like.project.is_some();
        for source in view.sources.iter().filter(|source| is_listed(source.location.scope, source.location.role)) {
            self.warn_of(std::iter::empty(), source.fault.iter());
            let project = source.project_key.as_deref().map(Path::new).or(like.project);
            for entry in &source.entries {
                let enabled = matches!(entry.state, Loading::Loaded | Loading::NeedsTrust);
                let seen = Seen {
                    kind: ItemType::Mcp,
                    name: &entry.name,
                    path: &source.location.path,
                    project,
                    enabled,
                    origin: "config",
                    ..*like
                };
                self.add(&seen).1 = entry.server().as_ref().map(without_credentials);
            }
        }
    }

    fn add_documents(&mut self, snapshot: &Snapshot, view: &ClientView, like: &Seen<'_>) {
        let (extras, places, base) =
            (&view.client.extras, Places::of(&view.client, self.host), like.project.unwrap_or(&self.host.home));
        let mut add = |kind, folder: &Path, file: &Path| {
            let name = command_name(folder, file);
            let origin = format!("folder {}", self.host.shown(folder));
            self.add(&Seen {
                kind,
                name: name.trim_end_matches(".agent").trim_end_matches(".prompt"),
                path: file,
                origin: &origin,
                ..*like
            });
        };
        for (kind, folders) in [(ItemType::Command, &extras.commands), (ItemType::Agent, &extras.agents)] {
            for folder in places.paths(if like.project.is_some() { &folders.project } else { &folders.user }, base) {
                markdown_files(&folder).iter().for_each(|file| add(kind, &folder, file));
            }
        }
        for folder in
            view.skill_folders.iter().filter(|_| extras.single_file_skills).map(|index| &snapshot.skill_folders[*index])
        {
            let names = folder.items.keys().filter(|name| name.ends_with(".md") && *name != "README.md");
            names.for_each(|name| add(ItemType::Skill, &folder.path, &folder.path.join(name)));
        }
        for folder in places.paths(&extras.own_skills, base).iter().filter(|_| like.project.is_none()) {
            self.add_folder(&Library::under(folder), &format!("{}'s own", view.client.name), like.client);
        }
    }

    fn add_plugin(&mut self, plugin: &Plugin, like: &Seen<'_>) {
        let (package, path) = (&plugin.package, plugin.folder.as_deref().unwrap_or(&plugin.record));
        let origin = format!("plugin {}", plugin.id);
        let like = &Seen { enabled: plugin.is_enabled, origin: &origin, path, ..*like };
        let is_gone = plugin.folder.as_deref().is_some_and(|folder| !files::exists(folder));
        let description = package.manifest["description"].as_str().unwrap_or_default();
        self.add(&Seen { kind: ItemType::Plugin, name: plugin.name(), description, ..*like }).0.plugin =
            Some(PluginDetails {
                version: plugin.version.clone(),
                display_name: package.display_name().map(str::to_owned),
                parts: package.parts(),
                missing_files: if is_gone { vec![".".to_owned()] } else { package.missing.clone() },
                location_known: plugin.folder.is_some(),
            });
        package.skills.iter().for_each(|skill| self.add_skill(skill, like));
        for (name, entry, path) in &package.servers {
            self.add(&Seen { kind: ItemType::Mcp, name, path, ..*like }).1 =
                Dialect::guess(entry).as_ref().map(without_credentials);
        }
        for name in &package.connectors {
            self.add(&Seen { kind: ItemType::Connector, name, ..*like });
        }
        self.warn_of(std::iter::empty(), package.faults.iter());
    }

    /// The items by type and name, or those of one name. Files are compared only where an item has several copies.
    pub fn into_items(self, only: Option<&str>) -> Vec<Item> {
        let all = self
            .items
            .into_iter()
            .flat_map(|(kind, named)| named.into_iter().map(move |(name, gathered)| (kind, name, gathered)));
        let mut all: Vec<_> = all.filter(|(_, name, _)| only.is_none_or(|only| only == name)).collect();
        all.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let differences = map_in_parallel(&all, |(_, _, gathered)| gathered.differences(&self.as_in_repo));
        let item = |((kind, name, gathered), differences): ((_, _, Gathered), Vec<bool>)| {
            let copies = gathered
                .copies
                .into_iter()
                .zip(differences)
                .map(|((copy, _), differs)| Copy { differs, ..copy })
                .collect();
            Item { kind, name, description: gathered.description, tags: Vec::new(), pinned: false, copies }
        };
        all.into_iter().zip(differences).map(item).collect()
    }
}

impl Seen<'_> {
    fn blank() -> Self {
        Self {
            kind: ItemType::Skill,
            name: "",
            description: "",
            path: Path::new(""),
            client: None,
            project: None,
            enabled: false,
            origin: "",
        }
    }
}

impl Gathered {
    /// Whether each copy differs from the first, which is the repo's if that has one.
    fn differences(&self, as_in_repo: &HashSet<PathBuf>) -> Vec<bool> {
        let content = |path: &PathBuf| match files::is_folder(path) {
            true => tree::digest(path).ok(),
            false => files::digest(path),
        };
        let (first, first_server) = &self.copies[0];
        let first_content = std::cell::LazyCell::new(|| content(&first.path));
        let differs =
            |(copy, server): &(Copy, Option<Server>)| match (server, first_server, &copy.plugin, &first.plugin) {
                (None, None, Some(own), Some(first)) => (&own.version, &own.parts) != (&first.version, &first.parts),
                (None, None, _, _) if copy.path == first.path || as_in_repo.contains(&copy.path) => false,
                (None, None, _, _) => content(&copy.path) != *first_content,
                _ => server != first_server,
            };
        self.copies.iter().map(differs).collect()
    }
}
