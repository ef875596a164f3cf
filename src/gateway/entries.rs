//! The server entries of the clients and of their plugins: which of them may be shared, and how each is started.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::item::ToolFilter;
use super::stock::Surroundings;
use crate::catalog::placed_servers;
use crate::config::Profile;
use crate::host::{git, real_path};
use crate::mcp::Launch;
use crate::model::{Loading, Piece, Scope, Server, Template};
use crate::observe::{self, ClientView, Settings, Source};
use crate::registry::{Dialect, Role, Subject};

/// The keys under which clients narrow an entry's tools.
const ONLY_KEYS: [&str; 4] = ["enabled_tools", "includeTools", "enabledTools", "tools"];
const ALL_BUT_KEYS: [&str; 3] = ["disabled_tools", "excludeTools", "disabledTools"];
const FOLDER_KEYS: [&str; 3] = ["cwd", "working_directory", "workingDirectory"];

/// One client's entry for a server.
pub struct Entry<'a> {
    pub client: &'a str,
    pub name: &'a str,
    pub server: Server,
    raw: Value,
    pub plugin: Option<&'a str>,
    /// The project that it belongs to.
    pub project: Option<&'a Path>,
    /// Where a relative folder of its own starts.
    base: Option<&'a Path>,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Shareable,
    /// The client loads it, but the user has not approved it there, or it stands in another client's file.
    OnlyLoaded,
    Unapproved,
    Off,
}

impl<'a> Surroundings<'a> {
    /// The user's entries come from the user's scope alone, so that no project's file can alter them.
    pub(super) fn entries(&self) -> Vec<Entry<'a>> {
        let of_project = self.project.into_iter().map(|(folder, snapshot)| (Some(folder), snapshot));
        let mut entries = Vec::new();
        for (project, snapshot) in std::iter::once((None, self.user)).chain(of_project) {
            for view in &snapshot.clients {
                let in_scope = |source: &Source| (source.location.scope != Scope::User) == project.is_some();
                let own = view.entries().filter(|(source, _)| source.is_in_effect && in_scope(source));
                entries.extend(own.filter_map(|(source, entry)| self.of_client(view, source, entry, project)));
                entries.extend(view.plugins.iter().flat_map(|plugin| self.of_plugin(view, plugin, project)));
            }
        }
        entries
    }

    fn of_client(
        &self,
        view: &'a ClientView,
        source: &Source,
        entry: &'a observe::Entry,
        project: Option<&'a Path>,
    ) -> Option<Entry<'a>> {
        let standing = match entry.state {
            Loading::Disabled => Standing::Off,
            Loading::Loaded if self.switches_off(view.id(), &entry.name) => Standing::Off,
            Loading::NeedsTrust => Standing::Unapproved,
            Loading::Loaded if source.location.role != Role::Own => Standing::OnlyLoaded,
            Loading::Loaded if source.location.scope == Scope::Project && !self.is_approved(view, &entry.name) => {
                Standing::OnlyLoaded
            }
            Loading::Loaded => Standing::Shareable,
            _ => return None,
        };
        let (server, raw) = (entry.effective().as_ref().ok()?.server.clone(), entry.raw.clone());
        Some(Entry {
            client: view.id(),
            name: &entry.name,
            server,
            raw,
            plugin: None,
            project,
            base: project,
            standing,
        })
    }

    /// A project's own files can switch a plugin on, so that is no approval.
    fn of_plugin(
        &self,
        view: &'a ClientView,
        plugin: &'a observe::Plugin,
        project: Option<&'a Path>,
    ) -> Vec<Entry<'a>> {
        let Some(folder) = plugin.folder.as_deref() else { return Vec::new() };
        let standing = match (plugin.is_enabled, project) {
            (false, _) => Standing::Off,
            (true, Some(_)) => Standing::OnlyLoaded,
            (true, None) => Standing::Shareable,
        };
        let entry = |(name, raw): (&'a str, Value)| {
            let (server, plugin) = (Dialect::guess(&raw)?, Some(plugin.name()));
            Some(Entry { client: view.id(), name, server, raw, plugin, project, base: Some(folder), standing })
        };
        let data = self.host.plugin_data_dir(plugin.name());
        placed_servers(&plugin.package, folder, &data).into_iter().filter_map(entry).collect()
    }

    fn subject<'s>(&'s self, name: &'s str) -> Subject<'s> {
        Subject { name, path: None, project: self.project.map(|(folder, _)| folder) }
    }

    /// Whether the client's settings switch off any server of this name, here.
    pub(super) fn switches_off(&self, client: &str, name: &str) -> bool {
        let is_off = |view: &ClientView| {
            Settings::holding(&view.settings.server_off, self.subject(name)).next().is_some()
                || view.definitions(name).next().is_some_and(|(_, entry)| entry.state == Loading::Disabled)
        };
        self.views_of(client).any(is_off)
    }

    /// A client with no step of approval has approved nothing. Nor has an approval that came with the repository.
    fn is_approved(&self, view: &ClientView, name: &str) -> bool {
        Settings::holding(&view.settings.trust, self.subject(name)).any(|(file, _)| {
            let is_inside = self.project.is_some_and(|(folder, _)| file.path.starts_with(folder));
            !is_inside
                || ((self.knows_project)(&view.client) && git::is_surely_untracked(self.host, &real_path(&file.path)))
        })
    }

    /// Fills in what the entry's own client would.
    pub(super) fn launch(&self, name: &str, entry: &Entry<'_>) -> Launch {
        let workspace = self.project.map_or(&*self.host.current_dir, |(folder, _)| folder);
        let place = |name: &str| match name {
            "workspaceFolder" | "CLAUDE_PROJECT_DIR" => Some(workspace.to_string_lossy()),
            "workspaceFolderBasename" => workspace.file_name().map(|name| name.to_string_lossy()),
            "userHome" => Some(self.host.home.to_string_lossy()),
            _ => None,
        };
        let placed = |text: &str| {
            let replace = |text: String, name| text.replace(&format!("${{{name}}}"), &place(name).unwrap_or_default());
            crate::config::draft::FROM_THE_CLIENT.into_iter().fold(text.to_owned(), replace)
        };
        let add = |filled: Template, piece: &Piece| match piece {
            Piece::Text(text) => filled.then_text(&placed(text)),
            Piece::Variable { name, default } => match place(name) {
                Some(path) => filled.then_text(&path),
                None => filled.then_variable(name, default.as_deref()),
            },
        };
        let server = entry.server.map(|_, value| value.pieces().iter().fold(Template::default(), add));
        let named = FOLDER_KEYS.iter().find_map(|key| entry.raw[key].as_str());
        let named: Option<PathBuf> =
            named.map(|folder| self.host.resolve(placed(folder), entry.base.unwrap_or(workspace)));
        let filters_env = |view: &ClientView| view.client.mcp.as_ref().is_some_and(|mcp| mcp.filters_env);
        Launch {
            folder: named.or(entry.project.map(Path::to_owned)),
            hides_credentials: self.views_of(entry.client).any(filters_env),
            ..Launch::of(Profile::foreign(name, server))
        }
    }
}

impl Entry<'_> {
    pub fn filters(&self) -> Vec<ToolFilter> {
        let names = |key: &str| serde_json::from_value::<Vec<String>>(self.raw.get(key)?.clone()).ok();
        let only = ONLY_KEYS.into_iter().filter_map(names).filter(|names| names.iter().all(|name| name != "*"));
        only.map(ToolFilter::Only).chain(ALL_BUT_KEYS.into_iter().filter_map(names).map(ToolFilter::AllBut)).collect()
    }

    /// Stays the same when the server's shared name changes.
    pub fn key(&self) -> String {
        let project = self.project.map(|folder| folder.to_string_lossy()).unwrap_or_default();
        format!("mcp/{}@{}:{}:{project}", self.name, self.client, self.plugin.unwrap_or_default())
    }
}
