//! What is used, and what takes up context without ever being used.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::Engine;
use super::conversations::invoked_as;
use super::explain::Decisions;
use crate::audit::tools::CHARACTERS_PER_TOKEN;
use crate::config::{ItemKind, Profile};
use crate::model::{Loading, Result};
use crate::observe::{Areas, ClientView, Contents, Entry, Plugin, Sighting, Source, Via};
use crate::registry::Conversations;
use crate::resolve::entry_name;
use crate::resolve::policy::Decision;
use crate::sessions::usage::{Kind, Usage, folded};
use crate::skills::Skill;
use crate::store::{Ledger, Origin};

#[derive(Debug, Default, Serialize)]
pub struct Unused {
    pub unused: Vec<Idle>,
    /// The clients whose conversations were counted. Of any other, nothing can be said.
    pub clients: BTreeSet<String>,
    /// The first use of anything.
    pub since: Option<Timestamp>,
    pub warnings: Vec<String>,
}

/// Something that one client loads and has never used.
#[derive(Debug, Serialize)]
pub struct Idle {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub name: String,
    pub client: String,
    /// By estimate, what the names and descriptions of its skills take. A server's tools are not known without a probe.
    pub tokens: Option<usize>,
    /// Turns it off in this client. None if no command can.
    pub command: Option<String>,
    /// Why there is no command.
    pub note: Option<String>,
}

/// The command that turns something off, or why there is none.
type Remedy = Result<String, String>;

fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}

fn tokens<'a>(skills: impl IntoIterator<Item = &'a Skill>) -> Option<usize> {
    let characters: usize = skills.into_iter().map(|skill| skill.name.len() + skill.manifest.description.len()).sum();
    (characters > 0).then(|| characters.div_ceil(CHARACTERS_PER_TOKEN))
}

impl Engine {
    /// Counts what is new in the transcripts. With `dry_run`, the index does not keep it.
    pub fn usage(&self, dry_run: bool) -> Result<Usage> {
        let (usage, faults) = Usage::count(&self.store, &self.archives()?, self.host.now, !dry_run)?;
        let shown = |fault: crate::model::Error| {
            format!("{}: {}", self.host.shown(&fault.path.unwrap_or_default()), fault.message)
        };
        Ok(Usage { warnings: faults.into_iter().map(shown).collect(), ..usage })
    }

    /// Looks at the user's scope, and at each client that has conversations.
    pub fn unused(&self, dry_run: bool) -> Result<Unused> {
        let Usage { items, clients, since, warnings } = self.usage(dry_run)?;
        let engine = Self { project: None, ..self.clone() };
        let look = engine.look(Areas::ITEMS)?;
        let (contents, mut unused) = (Contents::of(&look.snapshot), Vec::new());
        let (in_repo, profiles) = (&look.snapshot.library.by_name(), &engine.profiles().unwrap_or_default());
        for view in look.snapshot.clients.iter().filter(|view| clients.contains(view.id())) {
            let Some(conversations) = &view.client.conversations else { continue };
            let own = items.iter().filter(|item| item.clients.contains_key(view.id()));
            let used = own.map(|item| (item.kind, folded(&item.name))).collect();
            let (ledger, decisions) = (&look.ledger, engine.decisions(Some(view.id()))?);
            let judge = Judge { engine: &engine, in_repo, profiles, ledger, view, conversations, used, decisions };
            unused.extend(contents.seen_by(view).iter().filter_map(|sighting| judge.skill(sighting)));
            unused.extend(view.entries().filter_map(|(source, entry)| judge.server(source, entry)));
            unused.extend(view.plugins.iter().filter_map(|plugin| judge.plugin(plugin)));
        }
        unused.sort_by(|a, b| (a.kind, &a.name, &a.client).cmp(&(b.kind, &b.name, &b.client)));
        unused.dedup_by(|a, b| (a.kind, &a.name, &a.client) == (b.kind, &b.name, &b.client));
        Ok(Unused { unused, clients, since, warnings })
    }
}

/// Tells what one client has never used.
struct Judge<'a> {
    engine: &'a Engine,
    in_repo: &'a HashMap<&'a str, &'a Skill>,
    profiles: &'a [&'a Profile],
    ledger: &'a Ledger,
    view: &'a ClientView,
    conversations: &'a Conversations,
    used: HashSet<(Kind, String)>,
    decisions: Decisions,
}

impl Judge<'_> {
    fn has_used(&self, kind: Kind, name: &str) -> bool {
        self.used.contains(&(kind, folded(name)))
    }

    fn idle(&self, kind: Kind, name: &str, tokens: Option<usize>, remedy: Remedy) -> Option<Idle> {
        let (name, client) = (name.to_owned(), self.view.id().to_owned());
        Some(Idle { kind, name, client, tokens, note: remedy.clone().err(), command: remedy.ok() })
    }

    fn own_command(template: Option<&Vec<String>>, name: &str) -> Remedy {
        let template = template.ok_or("switch it off in the client's settings")?;
        Ok(command_line(template.iter().map(|word| if word == "$name" { name } else { word })))
    }

    /// Whether the config has the item installed. It is an error if a layer requires it.
    fn is_wanted(&self, kind: ItemKind, name: &str) -> Result<bool, String> {
        match self.decisions.get(&(kind, name.to_owned())) {
            Some(Decision::Included { required: true, layer: Some(layer) }) => {
                Err(format!("the layer `{layer}` requires it"))
            }
            decision => Ok(decision.is_some_and(Decision::is_included)),
        }
    }

    /// A plugin's skills go with their plugin.
    fn skill(&self, sighting: &Sighting<'_>) -> Option<Idle> {
        let (skill, name) = (sighting.skill, invoked_as(&self.view.client, sighting));
        let is_used = self.has_used(Kind::Skill, &name) || self.has_used(Kind::Skill, &skill.name);
        if !sighting.loads || matches!(sighting.via, Via::Plugin(_)) || is_used {
            return None;
        }
        let disable = command_line(["trueup", "skills", "disable", &skill.name, "--client", self.view.id()]);
        let is_in_repo = self.in_repo.contains_key(&*skill.name);
        let adopt = command_line(["trueup", "skills", "adopt", &skill.name]);
        let command = if is_in_repo { disable } else { format!("{adopt} && {disable}") };
        self.idle(Kind::Skill, &name, tokens([skill]), self.is_wanted(ItemKind::Skill, &skill.name).map(|_| command))
    }

    fn server(&self, source: &Source, entry: &Entry) -> Option<Idle> {
        if entry.state != Loading::Loaded || !source.is_in_effect || self.has_used(Kind::Server, &entry.name) {
            return None;
        }
        self.idle(Kind::Server, &entry.name, None, self.server_remedy(source, entry))
    }

    fn server_remedy(&self, source: &Source, entry: &Entry) -> Remedy {
        let (engine, id) = (self.engine, self.view.id());
        let remove = Self::own_command(self.conversations.remove_server.as_ref(), &entry.name);
        let is_its = |profile: &&Profile| profile.targets(id) && entry_name(&self.view.client, profile) == entry.name;
        // Removing an entry that a profile wants would last only until the next run.
        let Some(profile) = self.profiles.iter().copied().find(is_its) else { return remove };
        self.is_wanted(ItemKind::Mcp, &profile.key)?;
        if profile.file != engine.config_path {
            return Err(disabling(ItemKind::Mcp, &profile.key));
        }
        let excluded: Vec<&str> = profile.exclude_clients.iter().map(String::as_str).chain([id]).collect();
        let exclude = command_line([
            "trueup",
            "profiles",
            "set",
            &profile.key,
            &format!("exclude_clients=[{}]", excluded.join(", ")),
        ]);
        let record = engine.owned(self.ledger).entry(&source.location.path, &entry.locator);
        let is_ours = record.is_some_and(|record| record.origin == Origin::Created);
        Ok(format!(
            "{exclude} && {}",
            if is_ours { command_line(["trueup", "fix-mcp", "--prune", "--client", id]) } else { remove? }
        ))
    }

    fn plugin(&self, plugin: &Plugin) -> Option<Idle> {
        let package = &plugin.package;
        let takes_context = !package.skills.is_empty() || !package.servers.is_empty() || !package.commands.is_empty();
        // These do their work without leaving a trace that is counted.
        let works_unseen = !package.hooks.is_empty()
            || !package.agents.is_empty()
            || !package.connectors.is_empty()
            || package.has_rules;
        let is_used = self.has_used(Kind::Plugin, plugin.name())
            || package.skills.iter().any(|skill| self.has_used(Kind::Skill, &skill.name))
            || package.servers.iter().any(|(name, ..)| {
                self.has_used(Kind::Server, name)
                    || self.has_used(Kind::Server, &format!("plugin_{}_{name}", plugin.name()))
            });
        if !plugin.is_enabled || !takes_context || works_unseen || is_used {
            return None;
        }
        let remedy = self.is_wanted(ItemKind::Plugin, plugin.name()).and_then(|is_wanted| match is_wanted {
            true => Err(disabling(ItemKind::Plugin, plugin.name())),
            false => Self::own_command(self.conversations.disable_plugin.as_ref(), &plugin.id),
        });
        self.idle(Kind::Plugin, plugin.name(), tokens(&package.skills), remedy)
    }
}

fn disabling(kind: ItemKind, name: &str) -> String {
    format!("put {kind}/{name} under `disabled` in a layer of your config")
}
