//! Finds the skills in a folder, flat or in groups.

use std::collections::HashMap;
use std::fs::{DirEntry, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Fault, MANIFEST, Manifest};
use crate::host::progress::map_in_parallel;
use crate::host::{files, real_path, stall};
use crate::model::{Code, Error, Finding, Result, SkillFault, limits};

/// Groups inside groups go no deeper than this.
const DEEPEST: usize = 8;
const TOO_DEEP: &str = "folders this deep are not searched for skills";
/// Frontmatter nearly always ends within this many bytes, so the body need not be read.
const HEAD: usize = 4096;

#[derive(Debug, Clone)]
pub struct Skill {
    /// The folder's name.
    pub name: String,
    /// As it was reached, which may be through a link.
    pub path: PathBuf,
    pub real: PathBuf,
    /// Whether it stands in a grouping folder.
    pub is_nested: bool,
    pub manifest: Manifest,
}

#[derive(Debug, Clone, Default)]
pub struct Library {
    pub skills: Vec<Skill>,
    pub problems: Vec<Finding>,
    /// Every folder could be read, so a skill that is not listed is really gone.
    pub is_complete: bool,
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "__pycache__")
}

/// Where a link leads, or why it leads nowhere.
pub fn real_target(link: &Path) -> Result<PathBuf, Box<Finding>> {
    stall::watched(link, || dunce::canonicalize(link)).map_err(|error| {
        let finding = match &error {
            error if files::is_absent(error) => {
                Finding::new(Code::SkillDanglingLink, "the link leads nowhere", "remove it")
            }
            error if is_loop(error) => {
                Finding::new(Code::SkillLinkLoop, "links lead in a circle", "remove one of them")
            }
            error => unreadable(&files::cannot_read(link, error)),
        };
        Box::new(finding.at(link, None))
    })
}

fn is_loop(error: &std::io::Error) -> bool {
    #[cfg(unix)]
    const TOO_MANY_LINKS: i32 = rustix::io::Errno::LOOP.raw_os_error();
    #[cfg(windows)]
    const TOO_MANY_LINKS: i32 = 1921;
    error.raw_os_error() == Some(TOO_MANY_LINKS)
}

pub(super) fn leads_above(link: &Path) -> Finding {
    Finding::new(Code::SkillLinkLoop, "the link leads to a folder above it", "remove it").at(link, None)
}

pub(super) fn unreadable(error: &Error) -> Finding {
    Finding::from_error(Code::SkillUnreadable, error, "check its permissions").error_only_if(false)
}

impl Skill {
    pub fn manifest_path(&self) -> PathBuf {
        self.path.join(MANIFEST)
    }

    /// The `skills` folder that it stands in, if that lies below where the search began, as a plugin's does.
    pub fn inner_skills_folder(&self) -> Option<&Path> {
        self.path.parent().filter(|folder| self.is_nested && folder.ends_with("skills"))
    }

    /// The first fault for which a client with this list of refusals would not load it.
    pub fn stopped_by(&self, refuses: &[SkillFault]) -> Option<&Fault> {
        self.manifest.faults.iter().find(|fault| fault.kind.stops(refuses))
    }

    /// The name that the frontmatter gives it, which most clients go by.
    pub fn declared_name(&self) -> &str {
        self.manifest.name.as_deref().unwrap_or(&self.name)
    }
}

/// None if the folder has no SKILL.md.
fn read_manifest(folder: &Path, name: &str) -> Option<Manifest> {
    let path = folder.join(MANIFEST);
    let (opened, is_link) = files::open_telling_link(&path);
    let read = |(file, metadata): (File, Metadata)| read_opened(&path, file, metadata.len(), name);
    let mut manifest = match opened.and_then(|opened| opened.map(read).transpose()) {
        Ok(None) if is_link => Manifest::with_fault(SkillFault::Unreadable, "SKILL.md is a link that leads nowhere"),
        Ok(None) => return None,
        Ok(Some(manifest)) => manifest,
        Err(_) if !files::exists(&path) => return None,
        Err(error) => Manifest::with_fault(SkillFault::Unreadable, format!("SKILL.md {}", error.message)),
    };
    if is_link && !manifest.has(SkillFault::Unreadable) {
        manifest.note(SkillFault::LinkedFile, 1, "SKILL.md is a link");
    }
    Some(manifest)
}

/// Reads the whole file only if its frontmatter does not end in its first lines.
fn read_opened(path: &Path, mut file: File, length: u64, name: &str) -> Result<Manifest> {
    let (mut buffer, is_whole) = ([0; HEAD], length <= HEAD as u64);
    let head = &mut buffer[..length.min(HEAD as u64) as usize];
    if length <= limits::OWN_FILE && file.read_exact(head).is_ok() {
        let end = if is_whole { head.len() } else { memchr::memrchr(b'\n', head).unwrap_or(0) };
        let manifest = Manifest::of_bytes(&head[..end], is_whole, name);
        if is_whole || manifest.frontmatter.is_some() {
            return Ok(manifest);
        }
    }
    let bytes = files::read(path, limits::OWN_FILE)?.map(|(bytes, _)| bytes).unwrap_or_default();
    Ok(Manifest::of_bytes(&bytes, true, name))
}

impl Library {
    /// The skills of the user's repos, each name once.
    pub fn of_repos(repos: &[PathBuf]) -> Self {
        Self::of_repos_and(repos, [])
    }

    /// The same, with more skills after them.
    pub fn of_repos_and(repos: &[PathBuf], more: impl IntoIterator<Item = Skill>) -> Self {
        let mut library = Self { is_complete: true, ..Self::default() };
        for repo in repos {
            if files::is_folder(repo) {
                library.add(repo, &real_path(repo), &[], &|_| false);
            } else {
                let finding = Finding::new(
                    Code::SkillUnreadable,
                    "the skills repo is not a folder",
                    "create it, or correct `skills.repo`",
                );
                library.problems.push(finding.at(repo, None));
                library.is_complete = false;
            }
        }
        let of_repos = library.skills.len();
        library.skills.extend(more);
        // One flat folder cannot hold a name twice.
        if repos.len() > 1 || library.skills.len() > of_repos || library.skills.iter().any(|skill| skill.is_nested) {
            let clashes = library.clashes(|skill| (None, &skill.name));
            library.problems.extend(clashes);
            let mut seen = std::collections::HashSet::new();
            library.skills.retain(|skill| seen.insert(skill.name.clone()));
        }
        library
    }

    /// All skills under a folder, which need not exist.
    pub fn under(folder: &Path) -> Self {
        Self::under_except(folder, &|_| false)
    }

    /// The same without the folder's own entries whose names are `known`.
    pub fn under_except(folder: &Path, known: &dyn Fn(&str) -> bool) -> Self {
        let mut library = Self { is_complete: true, ..Self::default() };
        library.add(folder, &real_path(folder), &[], known);
        library
    }

    /// The folder as a skill, if it is one.
    pub fn single(folder: &Path) -> Option<Skill> {
        let real = real_path(folder);
        let name = real.file_name()?.to_string_lossy().into_owned();
        Some(Skill { manifest: read_manifest(folder, &name)?, name, path: folder.to_owned(), real, is_nested: false })
    }

    /// The folder, whose path must be real, as a skill of this name.
    pub fn named(real: &Path, name: &str) -> Option<Skill> {
        let (manifest, name) = (read_manifest(real, name)?, name.to_owned());
        Some(Skill { manifest, name, path: real.to_owned(), real: real.to_owned(), is_nested: false })
    }

    pub fn by_name(&self) -> HashMap<&str, &Skill> {
        self.skills.iter().map(|skill| (skill.name.as_str(), skill)).collect()
    }

    /// A finding for each skill whose name an earlier, different one has. A name may count only within some folder.
    pub fn clashes(&self, name_of: impl Fn(&Skill) -> (Option<&Path>, &str)) -> Vec<Finding> {
        let mut first: HashMap<_, &Skill> = HashMap::with_capacity(self.skills.len());
        let clash = |skill| {
            let key @ (_, name) = name_of(skill);
            let other = *first.entry(key).or_insert(skill);
            let place = || pathdiff::diff_paths(&other.path, &skill.path).unwrap_or_else(|| other.path.clone());
            let message = || format!("`{name}` is also the name of the skill in {}", place().display());
            let finding = || Finding::new(Code::SkillNameClash, message(), "rename one of them").entry(name);
            (!std::ptr::eq(other, skill) && other.real != skill.real)
                .then(|| finding().at(&skill.manifest_path(), None))
        };
        self.skills.iter().filter_map(clash).collect()
    }

    /// `above` holds the real paths of the folders that led here.
    fn add(&mut self, folder: &Path, real: &Path, above: &[&Path], known: &dyn Fn(&str) -> bool) {
        let mut entries = match files::list(folder) {
            Ok(entries) => entries,
            Err(error) => {
                self.is_complete = false;
                return self.problems.push(unreadable(&error));
            }
        };
        let is_misnamed = |entry: &&DirEntry| entry.file_name().eq_ignore_ascii_case(MANIFEST);
        if let (Some(_), Some(name)) = (above.first().and(entries.iter().find(is_misnamed)), folder.file_name()) {
            let manifest =
                Manifest::with_fault(SkillFault::WrongFileName, "the file is not called SKILL.md, in capitals");
            let (name, path, real) = (name.to_string_lossy().into_owned(), folder.to_owned(), real.to_owned());
            return self.skills.push(Skill { name, path, real, is_nested: above.len() > 1, manifest });
        }
        entries.retain(|entry| !known(&entry.file_name().to_string_lossy()));
        let above = [above, &[real]].concat();
        for found in map_in_parallel(&entries, |entry| examine(entry, real, above.len() > 1)) {
            match found {
                Ok(Found::Skill(skill)) => self.skills.push(skill),
                Ok(Found::Group(path, real)) if above.iter().any(|outer| outer.starts_with(&real)) => {
                    self.problems.push(leads_above(&path));
                }
                Ok(Found::Group(path, real)) if above.len() < DEEPEST => self.add(&path, &real, &above, &|_| false),
                Ok(Found::Group(path, _)) if !self.problems.iter().any(|problem| problem.message == TOO_DEEP) => {
                    let finding = Finding::new(Code::SkillUnreadable, TOO_DEEP, "move any skills in it further up");
                    self.problems.push(finding.at(&path, None).error_only_if(false));
                }
                Ok(_) => {}
                Err(problem) => self.problems.push(*problem),
            }
        }
    }
}

enum Found {
    Skill(Skill),
    /// A folder without a SKILL.md, and its real path.
    Group(PathBuf, PathBuf),
    Nothing,
}

fn examine(entry: &DirEntry, real_parent: &Path, is_nested: bool) -> Result<Found, Box<Finding>> {
    let (path, name) = (entry.path(), entry.file_name());
    let kind = entry.file_type().map_err(|error| unreadable(&files::cannot_read(&path, &error)))?;
    if is_hidden(&name.to_string_lossy()) || !(kind.is_dir() || kind.is_symlink()) {
        return Ok(Found::Nothing);
    }
    let real = if kind.is_symlink() { real_target(&path)? } else { real_parent.join(&name) };
    let Ok(name) = name.into_string() else {
        return Err(unreadable(&Error::new("the name is not UTF-8").hint("rename it").in_file(&path)).into());
    };
    Ok(match read_manifest(&path, &name) {
        Some(manifest) => Found::Skill(Skill { name, path, real, is_nested, manifest }),
        None if kind.is_dir() || files::is_folder(&real) => Found::Group(path, real),
        None => Found::Nothing,
    })
}
