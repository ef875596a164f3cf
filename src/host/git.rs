//! What git thinks of a path.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Host, files};
use crate::model::limits;

pub fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| files::exists(&folder.join(".git")))
}

/// Those of the paths, which must be real paths, that git tracks. Git is started only for paths in a work tree.
pub fn tracked<'a>(host: &Host, paths: &[&'a Path]) -> HashSet<&'a Path> {
    let mut by_tree: HashMap<&Path, Vec<&Path>> = HashMap::new();
    for path in HashSet::<&Path>::from_iter(paths.iter().copied()) {
        work_tree(path).into_iter().for_each(|tree| by_tree.entry(tree).or_default().push(path));
    }
    let listed: HashSet<PathBuf> =
        by_tree.iter().filter_map(|(tree, paths)| tracked_in(host, tree, paths)).flatten().collect();
    paths.iter().copied().filter(|path| listed.contains(*path)).collect()
}

/// False too where git is missing, or fails as it does in another user's repository.
pub fn is_surely_untracked(host: &Host, path: &Path) -> bool {
    work_tree(path).is_none_or(|tree| tracked_in(host, tree, &[path]).is_some_and(|listed| listed.is_empty()))
}

fn tracked_in(host: &Host, tree: &Path, paths: &[&Path]) -> Option<Vec<PathBuf>> {
    // A repository's config could name any program as its file-system monitor.
    let arguments = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z", "--"];
    let output =
        Command::new(host.which("git")?).args(arguments).args(paths).current_dir(tree).stdin(Stdio::null()).output();
    let listing = output.ok().filter(|output| output.status.success())?.stdout;
    Some(String::from_utf8_lossy(&listing).split_terminator('\0').map(|name| tree.join(name)).collect())
}

/// A git work tree, read from its files: an audit starts no process.
#[derive(Debug, Clone)]
pub struct Repository {
    pub root: PathBuf,
    /// Each as `host/path`.
    pub remotes: Vec<String>,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|folder| files::exists(&folder.join(".git")))?;
        let text = |path: PathBuf| files::read_text(&path, limits::OWN_FILE).ok().flatten().map(|(text, _)| text);
        // In a linked work tree, `.git` is a file that leads to a folder, which in turn names the shared one.
        let own = text(root.join(".git")).and_then(|pointer| Some(root.join(pointer.strip_prefix("gitdir:")?.trim())));
        let own = own.unwrap_or_else(|| root.join(".git"));
        let shared = text(own.join("commondir")).map_or_else(|| own.clone(), |common| own.join(common.trim()));
        let (config, mut is_in_remote, mut remotes) =
            (text(shared.join("config")).unwrap_or_default(), false, Vec::new());
        for line in config.lines().map(str::trim) {
            match line.split_once('=') {
                _ if line.starts_with('[') => is_in_remote = line.to_lowercase().starts_with("[remote "),
                Some((key, url)) if is_in_remote && key.trim().eq_ignore_ascii_case("url") => {
                    remotes.push(Self::name_of(url.trim().trim_matches('"')))
                }
                _ => {}
            }
        }
        Some(Self { root: root.to_owned(), remotes })
    }

    /// The one name of all the spellings of a remote: without scheme, user, port and `.git`, and in lower case.
    pub fn name_of(url: &str) -> String {
        let (host, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
            None => url.split_once([':', '/']).unwrap_or((url, "")),
        };
        let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
        format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).trim_end_matches('/').to_lowercase()
    }
}
