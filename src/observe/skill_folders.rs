//! The folders in which clients look for skills, and what stands in each.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::{ClientView, Settings, SettingsFile, Subject};
use crate::document::value::at;
use crate::host::progress::map_in_parallel;
use crate::host::{files, real_path, stall, tree};
use crate::model::{Digest, Error};
use crate::registry::{self, Switch};
use crate::skills::{Library, MANIFEST, Skill, is_hidden, real_target};
use crate::store::Ledger;

pub struct SkillFolder {
    /// As the first client that reads it spells it.
    pub path: PathBuf,
    pub real: PathBuf,
    /// Where the folder leads, if it is itself a link.
    pub link: Option<PathBuf>,
    /// It is only named in a client's settings, so nothing is put there.
    pub is_extra: bool,
    pub items: HashMap<String, Placed>,
    pub fault: Option<Error>,
}

impl SkillFolder {
    /// Where the folder, or the link that it is, really stands.
    pub fn place(&self) -> PathBuf {
        match (&self.link, self.path.parent(), self.path.file_name()) {
            (Some(_), Some(parent), Some(name)) => real_path(parent).join(name),
            _ => self.real.clone(),
        }
    }
}

impl ClientView {
    /// The skill as the client's settings name it.
    pub fn skill_subject<'a>(&self, skill: &'a Skill) -> registry::Subject<'a> {
        let by_folder = self.client.skills.as_ref().is_some_and(|skills| skills.named_by_folder);
        registry::Subject {
            name: if by_folder { &skill.name } else { skill.declared_name() },
            path: None,
            project: None,
        }
    }

    /// A quick test that is false when no skill at all is switched off.
    pub fn has_skill_switches(&self) -> bool {
        self.settings.skill_off.iter().any(|(setting, file)| file.may_hold(setting))
    }

    /// The switches that keep the client from loading a skill which it sees through the folder `through`.
    pub fn switches_against(&self, skill: &Skill, through: &Path) -> Vec<(&SettingsFile, Switch)> {
        if !self.has_skill_switches() {
            return Vec::new();
        }
        let paths = [through.join(&skill.name).join(MANIFEST), skill.real.join(MANIFEST)];
        let subjects = paths.iter().map(|path| registry::Subject { path: Some(path), ..self.skill_subject(skill) });
        let mut switches: Vec<(&SettingsFile, Switch)> = Vec::new();
        for (file, switch) in subjects.flat_map(|subject| Settings::holding(&self.settings.skill_off, subject)) {
            if switches.iter().all(|(_, other)| *other != switch) {
                switches.push((file, switch));
            }
        }
        switches
    }
}

/// What stands under one name in a skills folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Placed {
    /// `real` is None for a link that leads nowhere.
    Link {
        target: PathBuf,
        real: Option<PathBuf>,
    },
    /// `digest` is known for our copies and for a folder with the name of a skill of the repo, which `is_copy` says it equals.
    Folder {
        digest: Option<Digest>,
        is_copy: bool,
    },
    Other,
}

#[derive(Default)]
pub(super) struct Folders(Vec<SkillFolder>);

impl Folders {
    pub fn add_those_of(&mut self, subject: &Subject<'_>, settings: &Settings) -> Vec<usize> {
        let Some(skills) = &subject.client.skills else { return Vec::new() };
        let is_project = subject.observer.project.is_some();
        let mut own = subject.places.paths(if is_project { &skills.project } else { &skills.user }, subject.base());
        for opt_out in skills.opt_outs.iter().filter(|opt_out| subject.has_opted_out(opt_out)) {
            let passed_over = subject.places.paths(&opt_out.folders, subject.base());
            own.retain(|folder| !passed_over.contains(folder));
        }
        let listed = settings.extra_skill_folders.iter().filter(|_| !is_project).flat_map(|(setting, file)| {
            let value = file.document().and_then(|document| at(document.value(), &setting.key));
            let paths: Vec<PathBuf> = match value {
                Some(serde_json::Value::String(joined)) => std::env::split_paths(joined).collect(),
                Some(serde_json::Value::Array(paths)) => {
                    paths.iter().filter_map(|path| Some(path.as_str()?.into())).collect()
                }
                _ => Vec::new(),
            };
            paths.into_iter().map(|path| subject.observer.host.resolve(path, file.path.parent().unwrap_or(&file.path)))
        });
        let all: Vec<_> = own.into_iter().map(|path| (path, false)).chain(listed.map(|path| (path, true))).collect();
        let indexes: indexmap::IndexSet<usize> =
            all.into_iter().map(|(path, is_extra)| self.index_of(path, is_extra)).collect();
        indexes.into_iter().collect()
    }

    fn index_of(&mut self, path: PathBuf, is_extra: bool) -> usize {
        if let Some(index) = self.0.iter().position(|folder| folder.path == path) {
            self.0[index].is_extra &= is_extra;
            return index;
        }
        let link = stall::watched(&path, || path.read_link()).ok();
        let real = real_path(&path);
        self.0.push(SkillFolder { path, real, link, is_extra, items: HashMap::new(), fault: None });
        self.0.len() - 1
    }

    pub fn read(mut self, library: &Library, ledger: &Ledger) -> Vec<SkillFolder> {
        let by_name = library.by_name();
        for folder in &mut self.0 {
            match files::list_unsorted(&folder.path) {
                Ok(entries) => {
                    let items = map_in_parallel(&entries, |entry| placed(entry, &folder.real, &by_name, ledger));
                    folder.items = items.into_iter().flatten().collect();
                }
                Err(error) => folder.fault = Some(error),
            }
        }
        self.0
    }
}

fn placed(
    entry: &DirEntry,
    real_folder: &Path,
    skills: &HashMap<&str, &Skill>,
    ledger: &Ledger,
) -> Option<(String, Placed)> {
    let name = entry.file_name().to_string_lossy().into_owned();
    let (kind, skill) = (entry.file_type().ok().filter(|_| !is_hidden(&name))?, skills.get(name.as_str()));
    let placed = if kind.is_symlink() {
        let target = entry.path().read_link().ok()?;
        let known = skill.filter(|skill| target.as_os_str() == skill.path.as_os_str()).map(|skill| skill.real.clone());
        Placed::Link { real: known.or_else(|| real_target(&entry.path()).ok()), target }
    } else if kind.is_dir() {
        let other = skill.filter(|skill| skill.real != real_folder.join(&name));
        let is_of_interest = other.is_some() || ledger.is_ours(&real_folder.join(&name));
        let digest = is_of_interest.then(|| tree::digest(&entry.path()).ok()).flatten();
        Placed::Folder {
            is_copy: digest.is_some() && other.and_then(|skill| tree::digest(&skill.real).ok()) == digest,
            digest,
        }
    } else {
        Placed::Other
    };
    Some((name, placed))
}
