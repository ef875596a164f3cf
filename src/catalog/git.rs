//! Fetches with the user's own `git`, so that their credentials work.
//!
//! Each fetch has a bare repository of its own, so one that dies leaves nothing behind. Files are read from the objects and
//! never checked out: no filter or line-end setting runs, and every machine gets the same bytes.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Version;
use super::bundle::{Bundle, Member};
use crate::host::Host;
use crate::model::{Error, Result};

/// `owner/repo`, which means GitHub.
pub fn is_shorthand(text: &str) -> bool {
    text.split_once('/').is_some_and(|(owner, repo)| [owner, repo].into_iter().all(crate::config::is_plain_name))
}

pub fn url_of(git: &str, base: &Path, host: &Host) -> String {
    match git {
        _ if is_shorthand(git) => format!("https://github.com/{}.git", git.trim_end_matches(".git")),
        _ if git.starts_with(['.', '~', '/']) => host.resolve(git, base).display().to_string(),
        _ => git.to_owned(),
    }
}

struct Git<'a> {
    host: &'a Host,
    repository: tempfile::TempDir,
}

impl<'a> Git<'a> {
    fn scratch(host: &'a Host, url: &str, object_format: &str) -> Result<Self> {
        let git = Self { host, repository: tempfile::tempdir()? };
        git.run(&["init", "--quiet", "--bare", "--template=", &format!("--object-format={object_format}")], &[])?;
        // The user's `includeIf "hasconfig:remote.*.url:…"` looks for this.
        git.run(&["config", "--", "remote.origin.url", url], &[])?;
        Ok(git)
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let program = self.host.which("git").ok_or_else(|| Error::new("git is not on the PATH").hint("install git"))?;
        let mut command = Command::new(program);
        command
            .args(["-c", "protocol.ext.allow=never", "-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "--git-dir"])
            .arg(self.repository.path());
        // A git hook that starts us has these set for its own repository.
        for name in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
            command.env_remove(name);
        }
        // Its messages are read here.
        command.env("LANGUAGE", "en");
        if !std::io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        let mut child =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let mut redactor = self.host.redactor();
        let said = String::from_utf8_lossy(&output.stderr);
        said.split([' ', '\'', '\n']).for_each(|word| redactor.learn_if_credential("", word));
        let said = said
            .lines()
            .find(|line| line.starts_with("fatal:") || line.starts_with("error:"))
            .map_or_else(|| output.status.to_string(), |line| redactor.redact(line));
        Err(Error::new(format!("git {} failed: {said}", arguments[0]))
            .hint("check the URL, the `ref`, and that `git clone` of it works for you"))
    }

    fn fetch(&self, url: &str, options: &[&str], wanted: &[&str]) -> Result<()> {
        self.run(
            &[
                &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"],
                options,
                &["--end-of-options", url],
                wanted,
            ]
            .concat(),
            &[],
        )
        .map(drop)
    }

    fn commit_of(&self, name: &str) -> Result<String> {
        let id = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")], &[])?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }

    fn bundle(&self, commit: &str, path: Option<&str>) -> Result<Bundle> {
        let folders: Vec<&str> = path.unwrap_or_default().split('/').filter(|part| !["", "."].contains(part)).collect();
        let tree = format!("{commit}:{}", folders.join("/"));
        let listing = self
            .run(&["ls-tree", "-r", "-z", "--long", &tree], &[])
            .map_err(|error| error.hint("check that `path` is a folder of the repository"))?;
        let listing = String::from_utf8(listing)
            .map_err(|_| Error::new("a file's name is not UTF-8").hint("tell the source's makers"))?;
        let (mut bundle, mut blobs) = (Bundle::default(), Vec::new());
        for (facts, path) in listing.split_terminator('\0').filter_map(|line| line.split_once('\t')) {
            // Anything else is a submodule, whose content is not the source's.
            if let ([mode, "blob", id, size], false) =
                (facts.split_whitespace().collect::<Vec<_>>().as_slice(), Bundle::is_ignored(path))
            {
                let size: usize = size.parse().unwrap_or(usize::MAX);
                bundle.reserve(blobs.len() + 1, size as u64)?;
                blobs.push((*mode, *id, size, path));
            }
        }
        let contents = self.run(
            &["cat-file", "--batch="],
            blobs.iter().map(|(_, id, ..)| format!("{id}\n")).collect::<String>().as_bytes(),
        )?;
        let mut at = 0;
        for (mode, _, size, path) in blobs {
            // Each content stands between an empty header line and a line end.
            let bytes = contents
                .get(at + 1..at + 1 + size)
                .ok_or_else(|| Error::new("git gave less than it had listed"))?
                .to_vec();
            at += size + 2;
            let member = match mode {
                "120000" => Member::Link(String::from_utf8_lossy_owned(bytes)),
                _ => Member::File { bytes, is_executable: mode == "100755" },
            };
            bundle.add(path.to_owned(), member)?;
        }
        Ok(bundle)
    }
}

pub fn fetch(
    host: &Host,
    url: &str,
    reference: Option<&str>,
    commit: Option<&str>,
    path: Option<&str>,
) -> Result<Version> {
    // A repository takes only objects of its own hash function, and unlike a clone it cannot ask for the server's.
    let in_format = |format| fetch_into(&Git::scratch(host, url, format)?, url, reference, commit, path);
    in_format("sha1")
        .or_else(|error| if error.message.contains("mismatched algorithms") { in_format("sha256") } else { Err(error) })
}

fn fetch_into(
    git: &Git<'_>,
    url: &str,
    reference: Option<&str>,
    commit: Option<&str>,
    path: Option<&str>,
) -> Result<Version> {
    let wanted = commit.or(reference).unwrap_or("HEAD");
    let commit = match git.fetch(url, &["--depth=1"], &[wanted]).and_then(|()| git.commit_of("FETCH_HEAD")) {
        Ok(commit) => commit,
        // Not every server hands out a commit by its id, or a shallow history.
        Err(shallow) => {
            git.fetch(
                url,
                &[],
                &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/remotes/HEAD"],
            )?;
            let gone = |commit| {
                Error::new(format!("the approved commit {commit} is no longer in the repository"))
                    .hint("review and approve what it has now")
            };
            git.commit_of(if wanted == "HEAD" { "refs/remotes/HEAD" } else { wanted })
                .map_err(|_| commit.map_or(shallow, gone))?
        }
    };
    Ok(Version { bundle: git.bundle(&commit, path)?, commit: Some(commit) })
}
