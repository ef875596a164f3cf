//! Which configs a run is under: the system's, the user's, and a repository's own once it is trusted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Engine, Selection};
use crate::config::{Config, LOCK_FILE, PROJECT_FILE, YamlFile};
use crate::host::{Host, files, normalized, real_path};
use crate::model::{Error, Result};
use crate::resolve::compose::{Extension, compose};
use crate::store::Store;

impl Engine {
    /// A config that the user has named must exist.
    pub fn open(host: Host, selection: &Selection) -> Result<Self> {
        let engine = Self::without_config(host, selection)?;
        if engine.is_config_named && !files::exists(&engine.config_path) {
            let error =
                Error::new("the config does not exist").hint("correct the path, or create it with `trueup init`");
            return Err(error.in_file(&engine.config_path));
        }
        engine.loaded()?.narrowed(selection)
    }

    pub fn open_for_creating(host: Host, selection: &Selection) -> Result<Self> {
        Self::without_config(host, selection)?.loaded()?.narrowed(selection)
    }

    pub fn narrowed(self, selection: &Selection) -> Result<Self> {
        let only_clients = selection.clients.iter().map(|name| self.client_id(name)).collect::<Result<_>>()?;
        Ok(Self { only_clients, ..self })
    }

    /// For the use cases that need no config, and so work when it is broken.
    pub fn without_config(host: Host, selection: &Selection) -> Result<Self> {
        let project = selection.project.as_ref().map(|dir| real_path(&host.absolute(dir)));
        if let Some(dir) = project.as_deref().filter(|dir| !files::is_folder(dir)) {
            return Err(Error::new("the project is not a folder")
                .hint("give `--project` the root of a repository")
                .in_file(dir));
        }
        let (config_path, is_config_named) = Config::locate(&host, selection.config.as_deref());
        Ok(Self {
            wider_configs: vec![host.system_config()],
            config_path,
            is_config_named,
            config: None,
            extension: Arc::default(),
            witness: Arc::default(),
            store: Store::of(&host),
            host: Arc::new(host),
            documents: Arc::default(),
            sieve: None,
            profile_keys: selection.profiles.clone(),
            only_clients: Vec::new(),
            signed_in: Vec::new(),
            project,
        })
    }

    /// Reads the configs. In a project, its own takes the lead if the user has trusted it.
    pub(super) fn loaded(mut self) -> Result<Self> {
        if let Some(own) = self.project_config().filter(|own| *own != self.config_path && !self.is_config_named)
            && self.store.trust()?.covers(&own)
        {
            self.wider_configs.push(std::mem::replace(&mut self.config_path, own));
        }
        self.reloaded()
    }

    /// The same run, under the files as they are now.
    pub(super) fn reloaded(&self) -> Result<Self> {
        let (config, extension) = self.compose(YamlFile::read(&self.config_path)?)?.unzip();
        Ok(Self { config: config.map(Arc::new), extension: Arc::new(extension.unwrap_or_default()), ..self.clone() })
    }

    /// The config that results when this is the narrowest file. None if there is no file at all.
    pub(super) fn compose(&self, narrowest: Option<YamlFile>) -> Result<Option<(Config, Extension)>> {
        let mut config = Config::blank();
        for file in self
            .wider_configs
            .iter()
            .filter(|path| **path != self.config_path)
            .filter_map(|path| YamlFile::read(path).transpose())
        {
            config = config.narrowed_by(&self.host, file?)?;
        }
        if self.project.is_some() {
            config = config.dormant();
        }
        let mut config = match narrowest {
            Some(file) => config.narrowed_by(&self.host, file)?,
            None if config.files.is_empty() => return Ok(None),
            // What is written under the system's config stays ours when the user comes to have one.
            None => config.known_as(real_path(&self.config_path)),
        };
        let extension = compose(&mut config, &self.host, self.project.as_deref())?;
        Ok(Some((config, extension)))
    }

    fn project_config(&self) -> Option<PathBuf> {
        Some(self.project.as_ref()?.join(PROJECT_FILE)).filter(|path| files::exists(path))
    }

    /// The project's own config, if it has one that does not apply.
    pub(super) fn untrusted_config(&self) -> Option<PathBuf> {
        self.project_config().filter(|own| real_path(own) != real_path(&self.config_path) && !self.is_config_named)
    }

    /// Tells of a repository's own config, which is never loaded unasked: it can name commands to run and hosts to call.
    pub(super) fn ignored_config(&self) -> Option<String> {
        let folder = self.project.as_deref().unwrap_or(&self.host.current_dir);
        let relative =
            pathdiff::diff_paths(folder, real_path(&self.host.current_dir)).filter(|path| path != Path::new(""));
        let shown = relative.unwrap_or_else(|| ".".into());
        let (file, folder_shown) = (normalized(&shown.join(PROJECT_FILE)), shown.display());
        let hint = format!(
            "{0} was ignored; to load it, pass `--config {0} --project {folder_shown}`, or run `trueup trust --project {folder_shown}`",
            file.display()
        );
        files::exists(&folder.join(PROJECT_FILE)).then_some(hint)
    }

    /// Lets a repository's config apply for as long as it and the files that it draws on stay as they are now.
    pub fn trust(&self, revokes: bool, dry_run: bool) -> Result<Option<Config>> {
        let project = self.project.clone().unwrap_or_else(|| real_path(&self.host.current_dir));
        let path = project.join(PROJECT_FILE);
        if revokes {
            return if dry_run {
                Ok(None)
            } else {
                self.store.change_trust(|trust| drop(trust.configs.remove(&path))).map(|()| None)
            };
        }
        let missing = || {
            Error::new(format!("there is no {PROJECT_FILE} here"))
                .hint("name the repository with `--project DIR`")
                .in_file(&project)
        };
        let config = Config::blank().narrowed_by(&self.host, YamlFile::read(&path)?.ok_or_else(missing)?)?;
        let inputs = config.profile_files.iter().cloned().chain([path.clone(), project.join(LOCK_FILE)]);
        let digests =
            inputs.map(|input| (files::digest(&input), input)).map(|(digest, input)| (input, digest)).collect();
        if !dry_run {
            self.store.change_trust(|trust| drop(trust.configs.insert(path.clone(), digests)))?;
        }
        Ok(Some(config))
    }
}
