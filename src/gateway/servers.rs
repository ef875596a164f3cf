//! Makes one item of each server, however many profiles, clients and plugins have it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::entries::{Entry, Standing};
use super::item::{Item, ItemKind, Toolbox};
use super::layers::Layers;
use super::stock::Surroundings;
use crate::config::Profile;
use crate::host::files;
use crate::mcp::Launch;
use crate::model::secret::without_credentials;
use crate::model::{Digest, Server, Stdio, Template};
use crate::observe::ClientView;
use crate::plan::drift::keeping_values;
use crate::registry::Places;
use crate::resolve::bridge::is_bridge;
use crate::resolve::relayed_profile;

pub const HAS_IT: &str = "it has it already";
pub const SWITCHED_OFF: &str = "it is switched off in that client";

/// What an item is made from.
#[derive(Clone, Copy)]
enum Model<'a> {
    Profile { profile: &'a Profile, plugin: Option<&'a str> },
    Entry(&'a Entry<'a>),
}

fn reaches(entry: &Entry<'_>, profile: &Profile) -> bool {
    relayed_profile(&entry.server) == Some(&profile.key)
        || entry.server.is_same_endpoint(&keeping_values(&profile.server, &entry.server, |_| true))
}

impl<'a> Model<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Profile { profile, .. } => &profile.key,
            Self::Entry(entry) => entry.name,
        }
    }

    fn server(self) -> &'a Server {
        match self {
            Self::Profile { profile, .. } => &profile.server,
            Self::Entry(entry) => &entry.server,
        }
    }

    fn plugin(self) -> Option<&'a str> {
        match self {
            Self::Profile { plugin, .. } => plugin,
            Self::Entry(entry) => entry.plugin,
        }
    }

    /// One command under two names, with different variables, is two servers. Each client has its own copy of a plugin.
    fn stands_for(self, entry: &Entry<'_>) -> bool {
        let (is_same_endpoint, is_namesake) = match self {
            Self::Profile { profile, .. } if relayed_profile(&entry.server) == Some(&profile.key) => return true,
            Self::Profile { profile, .. } => (reaches(entry, profile), profile.name == entry.name),
            Self::Entry(own) => (own.server.is_same_endpoint(&entry.server), own.name == entry.name),
        };
        (is_same_endpoint && (is_namesake || self.server().settings() == entry.server.settings()))
            || (is_namesake && entry.plugin.is_some() && self.plugin() == entry.plugin)
    }
}

/// Finds the entries that a model stands for, without comparing each entry with every other.
struct Twins<'a> {
    entries: &'a [Entry<'a>],
    by_name: HashMap<&'a str, Vec<usize>>,
    by_endpoint: HashMap<Vec<String>, Vec<usize>>,
}

fn endpoint_of(server: &Server) -> Vec<String> {
    match server {
        Server::Stdio(stdio) => stdio.unwrapped().map(Template::spelled).collect(),
        Server::Remote(remote) => vec![remote.url.spelled()],
    }
}

impl<'a> Twins<'a> {
    fn among(entries: &'a [Entry<'a>]) -> Self {
        let mut twins = Self { entries, by_name: HashMap::new(), by_endpoint: HashMap::new() };
        for (position, entry) in entries.iter().enumerate() {
            twins.by_name.entry(entry.name).or_default().push(position);
            twins.by_endpoint.entry(endpoint_of(&entry.server)).or_default().push(position);
        }
        twins
    }

    /// Their positions.
    fn of(&self, model: Model<'_>) -> BTreeSet<usize> {
        let is_twin = |position: &usize| model.stands_for(&self.entries[*position]);
        let Model::Entry(entry) = model else { return (0..self.entries.len()).filter(is_twin).collect() };
        let similar = [self.by_name.get(entry.name), self.by_endpoint.get(&endpoint_of(&entry.server))];
        similar.into_iter().flatten().flatten().copied().filter(is_twin).collect()
    }
}

struct Gatherer<'a> {
    around: &'a Surroundings<'a>,
    layers: &'a Layers<'a>,
    twins: Twins<'a>,
    names: HashSet<String>,
}

pub fn gather(around: &Surroundings<'_>, layers: &Layers<'_>, warnings: &mut Vec<String>) -> Vec<Item> {
    let mut entries = around.entries();
    entries.retain(|entry| !is_bridge(&entry.server));
    let mut models: Vec<Model<'_>> = Vec::new();
    for (config, extension) in &around.configs {
        for profile in config.active.iter().filter_map(|key| config.profiles.get(key)) {
            let plugin = extension.plugins.iter().find(|plugin| plugin.profiles.contains(&profile.key));
            let is_known = models.iter().any(|model| model.name() == profile.key && *model.server() == profile.server);
            if !is_known && !is_bridge(&profile.server) {
                models.push(Model::Profile { profile, plugin: plugin.map(|plugin| plugin.name.as_str()) });
            }
        }
    }
    let twins = Twins::among(&entries);
    let mut covered: HashSet<usize> = models.iter().flat_map(|model| twins.of(*model)).collect();
    for (position, entry) in entries.iter().enumerate() {
        if entry.standing == Standing::Shareable && !covered.contains(&position) {
            covered.extend(twins.of(Model::Entry(entry)));
            models.push(Model::Entry(entry));
        }
    }
    let is_unapproved = |(position, entry): &(usize, &Entry<'_>)| {
        entry.project.is_some() && entry.standing != Standing::Off && !covered.contains(position)
    };
    warnings.extend(entries.iter().enumerate().filter(is_unapproved).map(|(_, entry)| {
        format!("This project's `{}` is not shared, because you have not approved it in {}.", entry.name, entry.client)
    }));
    let mut gatherer = Gatherer { around, layers, twins, names: HashSet::new() };
    let mut items: Vec<Item> = models.into_iter().map(|model| gatherer.item(model)).collect();
    items.extend(around.user.clients.iter().filter_map(|view| gatherer.connectors(view)));
    items
}

fn toolbox(id: &str, launch: Launch, identity: &Server, place: &str) -> Toolbox {
    let shown = without_credentials(identity);
    let parts: Vec<String> = shown.parts().iter().map(|(part, value)| format!("{part}={}", value.spelled())).collect();
    Toolbox {
        launch: Some(launch),
        fingerprint: Digest::of_value(&serde_json::json!([parts, place])),
        recording_key: format!("{id} {place}"),
        recorded: None,
        pins: None,
        filters: Vec::new(),
        is_expected: true,
    }
}

impl<'a> Gatherer<'a> {
    fn free_name(&mut self, name: &str, owner: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}-{owner}-{number}"));
        let mut names = [name.to_owned(), format!("{name}-{owner}")].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    fn item(&mut self, model: Model<'a>) -> Item {
        let twins: Vec<&Entry<'_>> =
            self.twins.of(model).into_iter().map(|position| &self.twins.entries[position]).collect();
        let sharing = || twins.iter().filter(|entry| entry.standing == Standing::Shareable);
        let mut item = match model {
            Model::Profile { profile, .. } => {
                let mut item = Item::new(ItemKind::Mcp, &self.free_name(&profile.key, "project"), "profile".to_owned());
                let launch = Launch::of(profile.clone());
                let pins = self.around.configs.iter().find_map(|(_, extension)| extension.tool_pins.get(&profile.key));
                let toolbox = toolbox(&item.id, launch, &profile.server, &profile.config.to_string_lossy());
                item.toolbox = Some(Toolbox { pins: pins.cloned(), ..toolbox });
                item.keys.extend(sharing().map(|entry| entry.key()));
                item
            }
            Model::Entry(entry) => {
                let owners: indexmap::IndexSet<&str> = sharing().map(|entry| entry.client).collect();
                let origin =
                    Vec::from_iter(owners).join(", ") + if entry.project.is_some() { " (project)" } else { "" };
                let mut item = Item::new(ItemKind::Mcp, &self.free_name(entry.name, entry.client), origin);
                let place = entry.project.map(|folder| folder.to_string_lossy()).unwrap_or_default();
                let toolbox = toolbox(&item.id, self.around.launch(&item.name, entry), &entry.server, &place);
                item.toolbox = Some(Toolbox { filters: entry.filters(), ..toolbox });
                item.keys.splice(..0, sharing().map(|entry| entry.key()));
                item
            }
        };
        item.plugin = model.plugin().map(str::to_owned);
        item.kept_from = self.around.kept_from(|caller| self.against(model, &twins, caller));
        item
    }

    fn against(&self, model: Model<'a>, twins: &[&Entry<'_>], caller: &str) -> Option<String> {
        let configs = || self.around.configs.iter().map(|(config, _)| *config);
        // An entry for the server of a profile that is not active still goes only where that profile would.
        let (listed_as, profiles): (_, Vec<&Profile>) = match model {
            Model::Profile { profile, .. } => {
                let active = configs().filter(|config| config.active.contains(&profile.key));
                let same = active.filter_map(|config| config.profiles.get(&profile.key));
                (Some(profile.key.as_str()), same.filter(|other| other.server == profile.server).collect())
            }
            Model::Entry(entry) => {
                (None, configs().flat_map(|config| config.profiles.values()).filter(|p| reaches(entry, p)).collect())
            }
        };
        let names = twins.iter().map(|entry| entry.name).chain(profiles.iter().map(|profile| profile.key.as_str()));
        let names: Vec<&str> = names.collect();
        let own =
            |wanted: &[Standing]| twins.iter().any(|entry| entry.client == caller && wanted.contains(&entry.standing));
        let keeping = profiles.iter().find(|profile| !profile.targets(caller));
        let keeping =
            keeping.filter(|_| listed_as.is_none() || !profiles.iter().any(|profile| profile.targets(caller)));
        self.layers.against_server(&names, listed_as, model.plugin(), caller).or_else(|| match keeping {
            _ if own(&[Standing::Shareable, Standing::OnlyLoaded]) => Some(HAS_IT.to_owned()),
            _ if own(&[Standing::Off]) || names.iter().any(|name| self.around.switches_off(caller, name)) => {
                Some(SWITCHED_OFF.to_owned())
            }
            Some(profile) => Some(format!("the profile `{}` is for other clients", profile.key)),
            None => None,
        })
    }

    fn connectors(&mut self, view: &ClientView) -> Option<Item> {
        let (spec, host) = (view.client.extras.connectors.as_ref()?, self.around.host);
        let (program, args) = spec.command.split_first()?;
        let name = self.free_name(&format!("{}-apps", view.id()), view.id());
        let (command, args) = (Template::literal(program), args.iter().map(|arg| Template::literal(arg)).collect());
        let server = Server::Stdio(Stdio { command, args, ..Stdio::default() });
        // Outside any project, the app server reads no project's settings.
        let (folder, hosted_server) = (Some(host.home.clone()), Some(spec.server.clone()));
        let launch = Launch { folder, hosted_server, ..Launch::of(Profile::foreign(&name, server.clone())) };
        let mut item = Item::new(ItemKind::Connector, &name, view.id().to_owned());
        let sign = Places::of(&view.client, host).path(&spec.signed_in, &host.home);
        let is_expected = sign.is_some_and(|sign| files::exists(&sign)) && host.which(program).is_some();
        item.toolbox = Some(Toolbox { is_expected, ..toolbox(&item.id, launch, &server, &spec.server) });
        item.description = format!("The connectors of your account in {}.", view.client.name);
        item.kept_from = self.around.kept_from(|caller| {
            let forbidden = self.layers.against_server(&[&name], Some(&name), None, caller);
            forbidden.or_else(|| (caller == view.id()).then(|| HAS_IT.to_owned()))
        });
        Some(item)
    }
}
