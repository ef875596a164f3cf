//! A plugin or extension: its manifest and its parts. Nothing in it is ever run.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Library, Skill};
use crate::document::{Document, Syntax};
use crate::host::{files, normalized};
use crate::model::{Error, limits};

const MANIFESTS: [&str; 9] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".factory-plugin/plugin.json",
    ".github/plugin/plugin.json",
    "plugin.json",
    "gemini-extension.json",
    "qwen-extension.json",
    "manifest.json",
];

#[derive(Default)]
pub struct Package {
    /// The manifest that was found, relative to the folder.
    pub manifest_file: Option<&'static str>,
    pub manifest: Value,
    pub skills: Vec<Skill>,
    /// Each entry with its name and file. An entry may hold credentials.
    pub servers: Vec<(String, Value, PathBuf)>,
    pub connectors: Vec<String>,
    pub commands: Vec<PathBuf>,
    pub agents: Vec<PathBuf>,
    /// Each declaration of hooks, as it stands.
    pub hooks: Vec<Value>,
    pub has_rules: bool,
    /// Paths that the manifest names and that do not exist.
    pub missing: Vec<String>,
    pub faults: Vec<Error>,
}

/// The commands or agents in a folder, by their file's ending.
pub fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let entries = files::is_folder(folder).then(|| walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name());
    let paths = entries.into_iter().flatten().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "md" || ending == "toml")).collect()
}

impl Package {
    pub fn manifest_in(folder: &Path) -> Option<&'static str> {
        MANIFESTS.into_iter().find(|name| files::exists(&folder.join(name)))
    }

    pub fn read(folder: &Path) -> Self {
        let mut package = Self { manifest_file: Self::manifest_in(folder), ..Self::default() };
        package.manifest = package.manifest_file.and_then(|name| package.json(&folder.join(name))).unwrap_or_default();
        for path in package.paths(folder, "skills", &["skills"]) {
            package
                .skills
                .extend(Library::single(&path).map_or_else(|| Library::under(&path).skills, |skill| vec![skill]));
        }
        let documents = |paths: Vec<PathBuf>| {
            paths.into_iter().flat_map(|path| if path.is_dir() { markdown_files(&path) } else { vec![path] }).collect()
        };
        package.commands = documents(package.paths(folder, "commands", &["commands"]));
        package.agents = documents(package.paths(folder, "agents", &["agents"]));
        package.has_rules = !package.paths(folder, "rules", &["rules"]).is_empty();
        package.hooks = package
            .declarations(folder, "hooks", &["hooks/hooks.json", "hooks.json"])
            .into_iter()
            .map(|(hooks, _)| hooks)
            .collect();
        for (servers, file) in package.declarations(folder, "mcpServers", &[".mcp.json", "mcp.json", "mcp_config.json"])
        {
            let entries = servers.as_object().into_iter().flatten().filter(|(_, entry)| entry.is_object());
            package.servers.extend(entries.map(|(name, entry)| (name.clone(), entry.clone(), file.clone())));
        }
        // A desktop extension is one server.
        if let (Some(name), Some(entry)) = (package.name(), package.manifest["server"].get("mcp_config")) {
            package.servers.push((name.to_owned(), entry.clone(), folder.join("manifest.json")));
        }
        let apps = package.declarations(folder, "apps", &[".app.json"]);
        package.connectors =
            apps.iter().filter_map(|(apps, _)| apps.as_object()).flat_map(|apps| apps.keys().cloned()).collect();
        package
    }

    pub fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str()
    }

    pub fn display_name(&self) -> Option<&str> {
        self.manifest["interface"]["displayName"].as_str().or(self.manifest["display_name"].as_str())
    }

    pub fn version(&self) -> Option<&str> {
        self.manifest["version"].as_str()
    }

    /// The kinds of part that it has.
    pub fn parts(&self) -> Vec<&'static str> {
        let kinds = [
            ("skills", !self.skills.is_empty()),
            ("mcp", !self.servers.is_empty()),
            ("connectors", !self.connectors.is_empty()),
            ("commands", !self.commands.is_empty()),
            ("agents", !self.agents.is_empty()),
            ("hooks", !self.hooks.is_empty()),
            ("rules", self.has_rules),
        ];
        kinds.into_iter().filter_map(|(kind, has_it)| has_it.then_some(kind)).collect()
    }

    fn json(&mut self, path: &Path) -> Option<Value> {
        let text = files::read_text(path, limits::OWN_FILE).transpose()?;
        let parsed = text.and_then(|(text, _)| Document::parse(text, Syntax::Jsonc));
        parsed.map(|document| document.value().clone()).map_err(|error| self.faults.push(error.in_file(path))).ok()
    }

    /// The usual places of a kind of part that exist, and those that the manifest adds.
    fn paths(&mut self, folder: &Path, key: &str, usual: &[&str]) -> Vec<PathBuf> {
        let named =
            self.manifest[key].as_array().map_or_else(|| vec![&self.manifest[key]], |paths| paths.iter().collect());
        let mut paths: indexmap::IndexSet<PathBuf> =
            usual.iter().map(|name| folder.join(name)).filter(|path| files::exists(path)).collect();
        for name in named.into_iter().filter_map(Value::as_str) {
            match normalized(&folder.join(name)) {
                path if !path.starts_with(normalized(folder)) => {
                    self.faults.push(
                        Error::new(format!("`{key}` names `{name}`, which is outside the plugin")).in_file(folder),
                    );
                }
                path if files::exists(&path) => drop(paths.insert(path)),
                _ => self.missing.push(name.to_owned()),
            }
        }
        paths.into_iter().collect()
    }

    /// The maps of a kind that stand in the manifest or in files of their own, each with its file.
    fn declarations(&mut self, folder: &Path, key: &str, usual: &[&str]) -> Vec<(Value, PathBuf)> {
        let inline = self
            .manifest
            .get(key)
            .filter(|inline| inline.is_object())
            .cloned()
            .zip(self.manifest_file.map(|name| folder.join(name)));
        let files = self.paths(folder, key, usual).into_iter().filter_map(|path| Some((self.json(&path)?, path)));
        inline.into_iter().chain(files).map(|(value, file)| (value.get(key).cloned().unwrap_or(value), file)).collect()
    }
}

/// What a client calls the command or agent in a file of this folder.
pub fn command_name(folder: &Path, file: &Path) -> String {
    file.strip_prefix(folder).unwrap_or(file).with_extension("").to_string_lossy().replace(['/', '\\'], ":")
}
