//! What a client has by itself when it is started in a folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::scopes::Scopes;
use crate::host::progress::map_in_parallel;
use crate::model::launch::{Capability, Kind};
use crate::model::secret::without_credentials;
use crate::model::{Digest, Loading, Result, Server};
use crate::observe::{Areas, ClientView, Contents, Observer, Snapshot, Via};
use crate::registry::{Client, Places};
use crate::skills::revision::Listing;
use crate::skills::{Library, Skill, command_name, markdown_files};

pub struct Piece {
    pub item: Capability,
    /// A skill's or plugin's folder, or the file that names a server.
    pub path: PathBuf,
    pub loads: bool,
    /// What the client calls it.
    pub known_as: String,
    /// It came in a plugin, and so has no switch of its own.
    pub plugin: Option<String>,
    pub server: Option<Server>,
}

#[derive(Default)]
pub struct Equipment {
    /// The user's before the project's.
    pub pieces: Vec<Piece>,
    /// The positions of the pieces of each name.
    by_name: HashMap<String, Vec<usize>>,
    /// Of the user's scope.
    view: Option<ClientView>,
}

/// The hash that `skills history` has for this content.
pub fn hash_of_folder(folder: &Path) -> Option<Digest> {
    Listing::of(folder).ok().map(|listing| listing.read(folder).0.hash())
}

pub fn hash_of_server(server: &Server) -> Digest {
    let server = without_credentials(server);
    let parts = server.parts().into_iter().map(|(part, value)| (part.to_string(), value.spelled()));
    Digest::of_value(&parts.chain([("transport".to_owned(), server.transport().to_string())]).collect())
}

impl Equipment {
    pub fn of(client: &Arc<Client>, scopes: &Scopes) -> Result<Self> {
        let (client, projects) = (Arc::clone(client), scopes.projects());
        scopes.of_user.patiently(move |engine| {
            let (ledger, mut equipment) = (engine.store.ledger()?, Self::default());
            for project in std::iter::once(None).chain(projects.iter().map(|project| Some(project.as_path()))) {
                let observer = Observer { project, ..engine.observer(&ledger) };
                // It is about to be started, which shows that it is installed.
                let mut snapshot = observer.snapshot(
                    vec![(Arc::clone(&client), vec![PathBuf::new()])],
                    Areas::ITEMS,
                    Library::default(),
                );
                equipment.add(&snapshot, project.is_some() || projects.is_empty());
                equipment.view = equipment.view.or(snapshot.clients.pop());
            }
            let hash =
                |piece: &Piece| piece.server.as_ref().map(hash_of_server).or_else(|| hash_of_folder(&piece.path));
            let hashes = map_in_parallel(&equipment.pieces, hash);
            equipment.pieces.iter_mut().zip(hashes).for_each(|(piece, hash)| piece.item.hash = hash);
            Ok(equipment)
        })
    }

    fn add(&mut self, snapshot: &Snapshot, has_servers: bool) {
        let piece = |kind, name: &str, path: &Path, loads| Piece {
            item: Capability { kind, name: name.to_owned(), hash: None },
            path: path.to_owned(),
            loads,
            known_as: name.to_owned(),
            plugin: None,
            server: None,
        };
        let (view, contents) = (&snapshot.clients[0], Contents::of(snapshot));
        // A look at a project has the user's servers too, each in the state that it has there.
        for (source, entry) in view.entries().filter(|(source, _)| has_servers && source.is_in_effect) {
            let server = entry.effective().as_ref().ok().map(|reading| reading.server.clone());
            let loads = entry.state == Loading::Loaded;
            self.push(Piece { server, ..piece(Kind::Mcp, &entry.name, &source.location.path, loads) });
        }
        for sighting in contents.seen_by(view) {
            let name = view.skill_subject(sighting.skill).name;
            let plugin = if let Via::Plugin(plugin) = sighting.via { Some(plugin.name().to_owned()) } else { None };
            let known_as = plugin.as_ref().map_or_else(|| name.to_owned(), |plugin| format!("{plugin}:{name}"));
            self.push(Piece {
                known_as,
                plugin,
                ..piece(Kind::Skill, &sighting.skill.name, &sighting.skill.real, sighting.loads)
            });
        }
        for plugin in &view.plugins {
            let path = plugin.folder.as_ref().unwrap_or(&plugin.record);
            self.push(Piece {
                known_as: plugin.id.clone(),
                ..piece(Kind::Plugin, plugin.name(), path, plugin.is_enabled)
            });
        }
    }

    fn push(&mut self, piece: Piece) {
        let is_twin =
            |other: &Piece| other.item == piece.item && other.path == piece.path && other.loads == piece.loads;
        if !self.named(piece.item.kind, &piece.item.name).any(is_twin) {
            self.by_name.entry(piece.item.name.clone()).or_default().push(self.pieces.len());
            self.pieces.push(piece);
        }
    }

    pub fn named<'a>(&'a self, kind: Kind, name: &str) -> impl Iterator<Item = &'a Piece> + use<'a> {
        let pieces = self.by_name.get(name).into_iter().flatten().map(|position| &self.pieces[*position]);
        pieces.filter(move |piece| piece.item.kind == kind)
    }

    pub fn loading(&self, kind: Kind, name: &str) -> Option<&Piece> {
        self.named(kind, name).find(|piece| piece.loads)
    }

    /// Whether a setting of the client's would keep it from loading this skill, wherever that stood.
    pub fn has_switched_off(&self, skill: &Skill) -> bool {
        let through = skill.path.parent().unwrap_or(&skill.path);
        self.view.as_ref().is_some_and(|view| !view.switches_against(skill, through).is_empty())
    }
}

/// A client's commands, each with its name.
pub fn commands_of(client: &Client, scopes: &Scopes) -> Vec<(String, PathBuf)> {
    let host = &scopes.of_user.host;
    let (places, folders) = (Places::of(client, host), &client.extras.commands);
    let of_projects = scopes.projects().into_iter().flat_map(|project| places.paths(&folders.project, &project));
    let in_folder = |folder: PathBuf| {
        markdown_files(&folder).into_iter().map(|file| (command_name(&folder, &file), file)).collect::<Vec<_>>()
    };
    places.paths(&folders.user, &host.home).into_iter().chain(of_projects).flat_map(in_folder).collect()
}
