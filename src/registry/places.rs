//! Turns the registry's locations into paths on one host.

use std::path::{Path, PathBuf};

use super::{Client, Dialect, Location, Mcp, McpFile, Role};
use crate::document::{Quirk, Syntax};
use crate::host::{FileLock, Host, Platform, files, normalized, with_suffix};
use crate::model::Scope;

pub struct Places<'a> {
    host: &'a Host,
    root: Option<PathBuf>,
}

/// One place where a client keeps MCP servers, with all that reading and writing it takes.
#[derive(Clone)]
pub struct McpLocation {
    pub path: PathBuf,
    pub scope: Scope,
    pub role: Role,
    pub is_made_first: bool,
    pub syntax: Syntax,
    /// Ways of saving the file that the client cannot read.
    pub chokes_on: Vec<Quirk>,
    pub section: Vec<String>,
    pub dialect: Dialect,
    pub lock: Option<FileLock>,
}

impl<'a> Places<'a> {
    pub(super) fn without_root(host: &'a Host) -> Self {
        Self { host, root: None }
    }

    pub fn of(client: &Client, host: &'a Host) -> Self {
        let mut roots = Self::without_root(host).paths(&client.root, &host.home);
        let existing = roots.iter().position(|root| roots.len() > 1 && files::exists(root));
        Self { host, root: existing.map(|index| roots.swap_remove(index)).or_else(|| roots.pop()) }
    }

    /// A relative location starts at `base`. None if it is for another platform, or needs a variable that is not set.
    pub fn path(&self, location: &Location, base: &Path) -> Option<PathBuf> {
        let text = match (location, self.host.platform) {
            (Location::Everywhere(text), _) => text,
            (Location::ByPlatform { windows, .. }, Platform::Windows) => windows.as_ref()?,
            (Location::ByPlatform { macos, unix, .. }, Platform::Macos) => macos.as_ref().or(unix.as_ref())?,
            (Location::ByPlatform { linux, unix, .. }, Platform::Linux) => linux.as_ref().or(unix.as_ref())?,
        };
        // A client takes a relative path in a variable from the folder that it is started in.
        let base = if text.starts_with("${") { &self.host.current_dir } else { base };
        Some(normalized(&base.join(self.expand(text)?)))
    }

    pub fn paths(&self, locations: &[Location], base: &Path) -> Vec<PathBuf> {
        locations.iter().filter_map(|location| self.path(location, base)).collect()
    }

    pub(super) fn expand(&self, text: &str) -> Option<PathBuf> {
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        let mut start = match first {
            "~" => self.host.home.clone(),
            "$ROOT" => self.root.clone()?,
            "$APP" => self.host.app_settings_dir(),
            "$XDG" => self.host.xdg_config_dir(),
            _ => return self.expand_variables(text),
        };
        if !rest.is_empty() {
            start.push(self.expand_variables(rest)?);
        }
        Some(start)
    }

    fn expand_variables(&self, text: &str) -> Option<PathBuf> {
        let Some((at, _)) = text.match_indices('$').find(|(at, _)| text[*at..].starts_with("${")) else {
            return Some(text.into());
        };
        let (before, after) = (&text[..at], &text[at + 2..]);
        let mut depth = 1;
        let closes = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        let (inside, rest) = after.split_once(closes)?;
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = self.host.var(name).map(PathBuf::from).or_else(|| self.expand(default?))?;
        let mut path = std::ffi::OsString::from(before);
        path.extend([value.as_os_str(), self.expand_variables(rest)?.as_os_str()]);
        Some(path.into())
    }

    /// A client's MCP files of one scope, strongest first. `base` is the home folder or the project.
    pub fn mcp_locations(&self, mcp: &Mcp, scope: Scope, base: &Path) -> Vec<McpLocation> {
        let listed = if scope == Scope::Project { &mcp.project } else { &mcp.user };
        let mut locations: Vec<McpLocation> = Vec::new();
        for location in listed.iter().filter_map(|file| self.mcp_location(mcp, file, scope, base)) {
            // A file that is ignored under one root may be the client's own under another.
            let is_same = |earlier: &McpLocation| earlier.path == location.path && earlier.section == location.section;
            if location.role != Role::Ignored || !locations.iter().any(is_same) {
                locations.push(location);
            }
        }
        locations
    }

    fn mcp_location(&self, mcp: &Mcp, file: &McpFile, scope: Scope, base: &Path) -> Option<McpLocation> {
        let details = file.details();
        let path = match file {
            McpFile::Path(location) => self.path(location, base)?,
            McpFile::Detailed(file) => self.path(&file.path, base)?,
        };
        let syntax = details.and_then(|file| file.syntax).or(mcp.syntax).unwrap_or_else(|| Syntax::of_path(&path));
        let mut chokes_on = mcp.chokes_on.clone();
        if syntax == Syntax::Json {
            chokes_on.extend([Quirk::Comments, Quirk::TrailingCommas]);
        }
        let section = details.and_then(|file| file.at.clone()).or_else(|| mcp.at.clone());
        let shape = details.and_then(|file| file.shape.as_ref()).or(mcp.shape.as_ref());
        let references = details.and_then(|file| file.references.as_ref()).unwrap_or(&mcp.references);
        let lock = mcp.lock.as_ref().filter(|_| scope != Scope::Project).map(|lock| {
            let named = lock.path.as_ref().and_then(|location| self.path(location, base));
            FileLock { style: lock.style, path: named.unwrap_or_else(|| with_suffix(&path, ".lock")) }
        });
        Some(McpLocation {
            scope,
            role: details.map_or(Role::Own, |file| file.role),
            is_made_first: details.is_some_and(|file| file.create),
            syntax,
            chokes_on,
            section: section.unwrap_or_else(|| vec!["mcpServers".to_owned()]),
            dialect: Dialect::new(shape, references)?,
            lock,
            path,
        })
    }
}
