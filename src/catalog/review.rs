//! What each item of a source can do, read from its files.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::bundle::{Bundle, Member};
use super::{Items, Kind, declared_in, plugin_profiles, skill_at};
use crate::config::{Declared, Layer, Pattern, Profile, TokenSource};
use crate::host::Host;
use crate::model::secret::{inline_credentials, without_credentials};
use crate::model::{Redactor, Result, Server, Template};
use crate::registry::Registry;
use crate::skills::{Manifest, Package, Skill};

const SCRIPT_ENDINGS: [&str; 12] = ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "ps1", "bat", "cmd"];

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize)]
pub struct ItemReview {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub name: String,
    pub path: String,
    pub version: Option<String>,
    pub description: String,
    /// The skills, servers, commands and agents of a plugin.
    pub parts: BTreeSet<String>,
    /// What is wrong with it.
    pub validation: BTreeSet<String>,
    pub commands: BTreeSet<String>,
    pub hooks: BTreeSet<String>,
    pub allowed_tools: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    pub sign_in: BTreeSet<String>,
    pub scripts: BTreeSet<String>,
    /// Characters that a reader would not see, or that reorder what they see.
    pub hidden_unicode: BTreeSet<String>,
    /// What a layer requires, offers and disables.
    pub rules: BTreeSet<String>,
}

pub struct Reviewer<'a> {
    pub bundle: &'a Bundle,
    /// Where the bundle has been written.
    pub folder: &'a Path,
    pub host: &'a Host,
    pub registry: &'a Registry,
}

impl Reviewer<'_> {
    pub fn review(&self, items: &Items) -> Result<Vec<ItemReview>> {
        let all = Kind::ALL.into_iter().flat_map(|kind| kind.among(items).map(move |(name, path)| (kind, name, path)));
        all.map(|(kind, name, path)| self.review_item(kind, name, path)).collect()
    }

    fn review_item(&self, kind: Kind, name: &str, path: &str) -> Result<ItemReview> {
        let mut review =
            ItemReview { kind: kind.word(), name: name.to_owned(), path: path.to_owned(), ..ItemReview::default() };
        let declared = || declared_in(self.folder, path, self.host, self.registry);
        match kind {
            Kind::Skill => skill_at(self.folder, name, path).iter().for_each(|skill| {
                review.description.clone_from(&skill.manifest.description);
                review.add_faults(skill);
            }),
            Kind::Mcp => {
                declared()?.profiles.get(name).into_iter().for_each(|profile| review.add_profile(profile, self.folder))
            }
            Kind::Layer => {
                declared()?.layers.iter().filter(|layer| layer.name == name).for_each(|layer| review.add_layer(layer))
            }
            Kind::Plugin => self.add_plugin(&mut review, &self.folder.join(path))?,
        }
        for (file, member) in self.bundle.below(path) {
            if let Member::File { bytes, is_executable } = member {
                review.add_file(file, bytes, *is_executable, matches!(kind, Kind::Skill | Kind::Plugin));
            }
        }
        Ok(review)
    }

    fn add_plugin(&self, review: &mut ItemReview, folder: &Path) -> Result<()> {
        let package = Package::read(folder);
        let Declared { profiles, .. } =
            plugin_profiles(&package, folder, Path::new("${PLUGIN_DATA}"), self.host, self.registry)?;
        review.version = package.version().map(str::to_owned);
        package.manifest["description"].as_str().unwrap_or_default().clone_into(&mut review.description);
        let named = |kind: &str, path: &Path| format!("{kind}/{}", path.file_stem().unwrap_or_default().display());
        review.parts.extend(package.skills.iter().map(|skill| Kind::Skill.id(&skill.name)));
        review.parts.extend(package.servers.iter().map(|(name, ..)| Kind::Mcp.id(name)));
        review.parts.extend(package.commands.iter().map(|path| named("command", path)));
        review.parts.extend(package.agents.iter().map(|path| named("agent", path)));
        profiles.values().for_each(|profile| review.add_profile(profile, self.folder));
        package.skills.iter().for_each(|skill| review.add_faults(skill));
        package.hooks.iter().for_each(|hooks| review.add_hooks(hooks));
        review.add_hooks(&serde_json::json!({"language server": package.manifest["lspServers"]}));
        review.sign_in.extend(package.connectors.iter().map(|name| format!("the account's connector `{name}`")));
        review.sign_in.extend(
            package.servers.iter().filter(|(_, entry, _)| entry.get("oauth").is_some()).map(|_| "OAuth".to_owned()),
        );
        review
            .commands
            .extend(package.servers.iter().filter_map(|(_, entry, _)| entry["headersHelper"].as_str()).map(masked));
        review
            .validation
            .extend(package.missing.iter().map(|path| format!("its manifest names `{path}`, which it does not have")));
        review.validation.extend(package.faults.iter().map(|fault| fault.message.clone()));
        review.validation.extend(package.name().is_none().then(|| "its manifest has no `name`".to_owned()));
        Ok(())
    }
}

/// A command line without anything in it that has the form of a credential.
fn masked(command: &str) -> String {
    let mut redactor = Redactor::default();
    let args = shlex::split(command).unwrap_or_default().iter().map(|word| Template::literal(word)).collect();
    inline_credentials(&Server::Stdio(crate::model::Stdio { args, ..Default::default() }))
        .iter()
        .for_each(|(_, secret)| redactor.learn(secret.expose()));
    redactor.redact(command)
}

impl ItemReview {
    fn add_faults(&mut self, skill: &Skill) {
        self.validation.extend(skill.manifest.faults.iter().map(|fault| format!("{}: {}", skill.name, fault.message)));
    }

    fn add_profile(&mut self, profile: &Profile, folder: &Path) {
        let inside = |text: String| text.replace(folder.to_string_lossy().as_ref(), ".");
        match without_credentials(&profile.server) {
            Server::Stdio(stdio) => {
                let env = stdio.env.iter().map(|(name, value)| format!("{name}={}", value.spelled()));
                self.commands
                    .insert(inside(env.chain(stdio.unwrapped().map(Template::spelled)).collect::<Vec<_>>().join(" ")))
            }
            remote => self.hosts.insert(remote.origin().unwrap_or_default()),
        };
        self.sign_in.extend(profile.server.variables().iter().map(|name| format!("gets the variable {name}")));
        self.sign_in.extend(
            inline_credentials(&profile.server)
                .iter()
                .map(|(part, _)| format!("has a credential of its own in {part}")),
        );
        match &profile.token {
            Some(TokenSource::File(path)) => {
                self.sign_in.insert(inside(format!("gets the content of {}", path.display())));
            }
            Some(TokenSource::Command(argv)) => {
                self.sign_in.insert("gets the output of a command".to_owned());
                self.commands.insert(inside(masked(&argv.join(" "))));
            }
            None => {}
        }
        self.rules.extend(profile.legacy_names.iter().map(|name| format!("replaces the entry `{name}`")));
    }

    fn add_layer(&mut self, layer: &Layer) {
        let verbs = [("requires", &layer.required), ("offers", &layer.optional), ("disables", &layer.disabled)];
        self.rules.extend(
            verbs
                .iter()
                .flat_map(|(verb, patterns)| patterns.iter().map(move |pattern: &Pattern| format!("{verb} {pattern}"))),
        );
        self.rules.extend(layer.forbids_unlisted_servers.then(|| "forbids servers that no layer lists".to_owned()));
    }

    fn add_hooks(&mut self, events: &Value) {
        for (event, below) in events.as_object().into_iter().flatten() {
            let mut ahead = vec![below];
            while let Some(value) = ahead.pop() {
                self.hooks.extend(
                    ["command", "bash", "url", "prompt"]
                        .iter()
                        .filter_map(|key| value[key].as_str())
                        .map(|run| format!("{event}: {}", masked(run))),
                );
                ahead.extend(
                    value
                        .as_array()
                        .into_iter()
                        .flatten()
                        .chain(value.as_object().into_iter().flat_map(|map| map.values())),
                );
            }
        }
    }

    fn add_file(&mut self, path: &str, bytes: &[u8], is_executable: bool, is_content: bool) {
        let ending = path.rsplit_once('.').map(|(_, ending)| ending).unwrap_or_default();
        if is_content && (is_executable || bytes.starts_with(b"#!") || SCRIPT_ENDINGS.contains(&ending)) {
            self.scripts.insert(path.to_owned());
        }
        if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
            self.validation.insert(format!("`{path}` is a Git LFS pointer, and its content is not fetched"));
        }
        let text = std::str::from_utf8(bytes).unwrap_or_default().trim_start_matches('\u{feff}');
        for (number, line) in std::iter::once(path)
            .chain(text.lines())
            .enumerate()
            .filter(|(_, line)| !line.bytes().all(|b| b == b'\t' || (b' '..=b'~').contains(&b)))
        {
            let hidden: BTreeSet<String> =
                line.chars().filter(|c| is_hidden(*c)).map(|c| format!("U+{:04X}", c as u32)).collect();
            let place = if number == 0 { format!("{path} (its name)") } else { format!("{path}:{number}") };
            self.hidden_unicode.extend(
                (!hidden.is_empty())
                    .then(|| format!("{place}: {}", crate::model::text::some_of(&Vec::from_iter(hidden)))),
            );
        }
        if is_content {
            let urls =
                ["https://", "http://"].iter().flat_map(|scheme| text.match_indices(scheme).map(|(at, _)| &text[at..]));
            let urls = urls.filter_map(|rest| {
                url::Url::parse(rest.split(|c: char| c.is_whitespace() || "\"'`)>],".contains(c)).next()?).ok()
            });
            self.hosts.extend(urls.map(|url| url.origin().ascii_serialization()));
        }
        if ending == "md" && is_content {
            self.add_instructions(text);
        }
    }

    /// What a skill, command or agent grants itself, and the shell that Claude Code runs when it loads one.
    fn add_instructions(&mut self, text: &str) {
        let values = Manifest::values(text);
        for granted in [&values["allowed-tools"], &values["tools"]] {
            self.allowed_tools.extend(
                granted.as_array().into_iter().flatten().chain([granted]).filter_map(Value::as_str).map(str::to_owned),
            );
        }
        self.add_hooks(&values["hooks"]);
        let inline = text
            .split("!`")
            .skip(1)
            .filter_map(|rest| rest.split_once('`'))
            .filter(|(command, _)| !command.contains('\n'));
        let fenced = text.split("```!").skip(1).filter_map(|rest| rest.split_once("```"));
        self.commands.extend(
            inline.chain(fenced).map(|(command, _)| masked(command.trim())).filter(|command| !command.is_empty()),
        );
    }
}

fn is_hidden(c: char) -> bool {
    const RANGES: [(char, char); 8] = [
        ('\u{ad}', '\u{ad}'),
        ('\u{61c}', '\u{61c}'),
        ('\u{180e}', '\u{180e}'),
        ('\u{200b}', '\u{200f}'),
        ('\u{2028}', '\u{202e}'),
        ('\u{2060}', '\u{206f}'),
        ('\u{feff}', '\u{feff}'),
        ('\u{e0000}', '\u{e01ef}'),
    ];
    (c.is_control() && c != '\t') || RANGES.iter().any(|(first, last)| (*first..=*last).contains(&c))
}

/// A unified diff of the files of these items between two versions.
pub fn diff(old: &Bundle, new: &Bundle, paths: &BTreeSet<&str>, unified: impl Fn(&str, &str) -> String) -> String {
    let files: BTreeSet<&String> =
        paths.iter().flat_map(|path| old.below(path).chain(new.below(path))).map(|(file, _)| file).collect();
    let text = |bundle: &Bundle, file: &String| match bundle.members.get(file) {
        None => String::new(),
        Some(Member::Link(target)) => format!("a link to {target}\n"),
        Some(Member::File { bytes, .. }) => match std::str::from_utf8(bytes) {
            // These files may hold credentials; what their servers do is in the review of the items.
            Ok(text) if !file.ends_with("mcp.json") && !file.ends_with(crate::config::PROJECT_FILE) => text.to_owned(),
            _ => format!("content with the hash {}\n", crate::model::Digest::of(bytes)),
        },
    };
    let of_file = |file: &String| {
        Some(unified(&text(old, file), &text(new, file)))
            .filter(|hunks| !hunks.is_empty())
            .map(|hunks| format!("--- approved/{file}\n+++ new/{file}\n{hunks}"))
    };
    files.into_iter().filter(|file| old.members.get(*file) != new.members.get(*file)).filter_map(of_file).collect()
}
