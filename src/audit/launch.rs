//! Whether a client could start what an entry names: its command, its variables and its package.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Audit;
use super::entries::About;
use crate::config::TokenSource;
use crate::config::draft::FROM_THE_CLIENT;
use crate::host::{Host, Platform, files, real_path};
use crate::model::secret::masked;
use crate::model::{Code, Finding, Part, Server, Stdio, Template};
use crate::observe::ClientView;
use crate::registry::Kind;
use crate::resolve::bridge::is_bridge;
use crate::resolve::{Resolver, relayed_profile};

pub fn findings(audit: &Audit<'_>, about: &About<'_>) -> Vec<Finding> {
    let Ok(reading) = about.entry.effective() else { return Vec::new() };
    let relayed = relayed_profile(&reading.server).and_then(|key| audit.goal?.config.profiles.get(key));
    let mut servers = vec![reading.server.clone()];
    servers.extend(relayed.map(|profile| profile.server.clone()));
    let mut findings: Vec<Finding> = servers.iter().filter_map(|server| unpinned(about, server)).collect();
    findings.extend(of_relay(audit, about, &reading.server));
    // For a project, the PATH and variables of a machine without the client say nothing.
    if !about.view.is_installed() {
        let is_in_project =
            |server: &&Server| server.part(Part::Command).is_some_and(|c| c.spelled().starts_with("./"));
        findings.extend(servers.iter().filter(is_in_project).filter_map(|server| of_command(audit, about, server)));
        return findings;
    }
    if let Some(TokenSource::Command(argv)) = relayed.and_then(|profile| profile.token.as_ref()) {
        servers.push(Server::Stdio(Stdio { command: Template::literal(&argv[0]), ..Stdio::default() }));
    }
    findings.extend(servers.iter().filter_map(|server| of_command(audit, about, server)));
    let mut variables: IndexSet<&str> = servers.iter().flat_map(Server::required_variables).collect();
    if is_bridge(&reading.server) {
        // Its entry only hands variables on, if they are set.
        variables.clear();
    }
    if let Some(profile) = relayed {
        variables.retain(|name| !profile.has_stored(name) || reading.server.variables().contains(name));
        let lacks_sign_in = profile.oauth.is_some() && !profile.is_signed_in();
        let hint = format!("run `trueup login {}`", profile.key);
        findings.extend(lacks_sign_in.then(|| about.finding(Code::LoginNeeded, "is not signed in", &hint)));
    }
    findings.extend(variables.into_iter().filter_map(|name| of_variable(audit, about, name)));
    findings
}

fn of_relay(audit: &Audit<'_>, about: &About<'_>, server: &Server) -> Option<Finding> {
    let key = match audit.goal {
        Some(goal) if goal.extension.is_incomplete => None,
        Some(goal) => goal.resolver.own_relay(server).filter(|key| !goal.config.profiles.contains_key(*key)),
        None => Resolver { host: audit.host, configs: &[], project: None }.own_relay(server),
    }?;
    let hint = "bring the profile back, as with `trueup undo`, or remove the entry";
    Some(about.finding(Code::RelayOrphaned, &format!("cannot start, as its profile `{key}` is gone"), hint))
}

/// Folders to search, or `None` for the PATH.
type Folders = Option<Vec<PathBuf>>;

/// Where commands were found during one audit. Most entries start the same few.
#[derive(Default)]
pub struct Commands(RefCell<HashMap<(String, Folders), Option<PathBuf>>>);

impl Commands {
    fn find(&self, host: &Host, command: &str, folders: Folders) -> Option<PathBuf> {
        let search = |(command, folders): &(String, Folders)| match folders {
            Some(folders) => host.which_in(command, folders),
            None => host.which(command),
        };
        self.0.borrow_mut().entry((command.to_owned(), folders)).or_insert_with_key(search).clone()
    }
}

fn desktop_path(audit: &Audit<'_>, view: &ClientView) -> Option<Vec<PathBuf>> {
    audit.host.desktop_search_path().filter(|_| view.client.kind == Kind::Desktop)
}

fn of_command(audit: &Audit<'_>, about: &About<'_>, server: &Server) -> Option<Finding> {
    let Server::Stdio(stdio) = server else { return None };
    // Anywhere else, a `cmd /c` that came along from Windows is itself what cannot be started.
    let command = if audit.host.platform == Platform::Windows { stdio.unwrapped().next()? } else { &stdio.command };
    let (text, shown) =
        (command.as_literal().filter(|text| !text.contains("${"))?, masked(Part::Command, command).spelled());
    let is_bare = !text.contains(['/', '\\']);
    let own_path = stdio.env.get("PATH").and_then(|path| path.expand(|name| audit.host.var(name)).ok());
    let find = |command: &str, folders| audit.commands.find(audit.host, command, folders);
    let found = match (&own_path, audit.project()) {
        (Some(path), _) if is_bare => find(text, Some(std::env::split_paths(path).collect())),
        _ if is_bare || Path::new(text).has_root() => find(text, None),
        (_, project) => find(project?.join(text).to_str()?, None),
    };
    let Some(found) = found else {
        let predicate = format!("starts `{shown}`, which is not {}", if is_bare { "on the PATH" } else { "a program" });
        return Some(about.finding(Code::CommandNotFound, &predicate, "install it, or give its full path"));
    };
    let folders = desktop_path(audit, about.view).filter(|_| own_path.is_none() && about.view.is_installed())?;
    let needed = match is_bare {
        true => text,
        // Even by its full path, npx looks for `node` on the PATH.
        false => found.ends_with("npx").then_some("node")?,
    };
    let hint = format!("give its full path, and put {} in the entry's `env.PATH`", audit.host.shown(found.parent()?));
    let (name, meant) = if is_bare { (shown.as_str(), found.clone()) } else { (needed, found.with_file_name(needed)) };
    let predicate = match find(needed, Some(folders)) {
        None => format!("needs `{name}` from the shell's PATH, which an app started from the desktop may not have"),
        Some(other) if files::exists(&meant) && real_path(&other) != real_path(&meant) => {
            format!(
                "may get {} for `{name}` in an app started from the desktop, and not the shell's",
                audit.host.shown(&other)
            )
        }
        Some(_) => return None,
    };
    Some(about.finding(Code::CommandNeedsShell, &predicate, &hint))
}

fn of_variable(audit: &Audit<'_>, about: &About<'_>, name: &str) -> Option<Finding> {
    const FROM_THE_LOGIN: [&str; 4] = ["HOME", "PATH", "USER", "TMPDIR"];
    if FROM_THE_CLIENT.contains(&name) || about.view.own_variables.iter().any(|own| own == name) {
        return None;
    }
    if audit.host.var(name).is_none() {
        let stops_file = about.view.client.mcp.as_ref().is_some_and(|mcp| mcp.unset_variable_stops_file);
        let predicate = format!(
            "needs the variable {name}, which is not set{}",
            if stops_file { ", and that stops the whole file" } else { "" }
        );
        return Some(about.finding(
            Code::VariableUnset,
            &predicate,
            &format!("set {name} where the client is started"),
        ));
    }
    let predicate =
        format!("needs the variable {name}, which an app started from the desktop may not get from the shell");
    let hint = "store it with `trueup login`, or set it for the whole login session";
    let may_lack_it = desktop_path(audit, about.view).is_some() && !FROM_THE_LOGIN.contains(&name);
    may_lack_it.then(|| about.finding(Code::VariableNeedsShell, &predicate, hint))
}

fn unpinned(about: &About<'_>, server: &Server) -> Option<Finding> {
    let Server::Stdio(stdio) = server else { return None };
    let words: Vec<String> = stdio.unwrapped().map(Template::spelled).collect();
    let (runner, args) = match (Path::new(words.first()?).file_stem()?.to_str()?, &words[1..]) {
        (runner @ ("npx" | "bunx" | "uvx"), args) => (runner, args),
        (runner @ ("pnpm" | "yarn"), [verb, args @ ..]) if verb == "dlx" => (runner, args),
        (runner @ "pipx", [verb, args @ ..]) if verb == "run" => (runner, args),
        _ => return None,
    };
    let is_python = ["uvx", "pipx"].contains(&runner);
    let package = package_of(args, is_python)?;
    // For npm, `1` and `1.2` are ranges.
    let is_exact = |version: &str| {
        version.starts_with(|c: char| c.is_ascii_digit()) && (is_python || version.matches('.').count() >= 2)
    };
    let version = package.get(1..)?.rsplit_once(['@', '=']).map(|(_, version)| version);
    let is_fixed = version.is_some_and(|version| is_exact(version) || version.starts_with('$'))
        && !package.contains(['>', '<', '~', '*', '!'])
        && !package.ends_with(".x");
    let is_local = package.starts_with(['.', '/', '$']) || package.contains("://");
    let predicate = format!("lets {runner} fetch whichever version of its package is newest");
    (!is_fixed && !is_local)
        .then(|| about.finding(Code::PackageUnpinned, &predicate, "name the version, as in `package@1.2.3`"))
}

fn package_of(args: &[String], is_python: bool) -> Option<&str> {
    let naming = if is_python { ["--from", "--spec"] } else { ["--package", "-p"] };
    const TAKING_A_VALUE: [&str; 8] =
        ["--python", "-p", "--with", "--index", "--index-url", "--env-file", "--registry", "--cache"];
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        match arg.split_once('=') {
            Some((flag, package)) if naming.contains(&flag) => return Some(package),
            _ if naming.contains(&arg) => return args.next(),
            _ if TAKING_A_VALUE.contains(&arg) => drop(args.next()),
            _ if !arg.starts_with('-') => return Some(arg),
            _ => {}
        }
    }
    None
}
