//! One client's entry as a survey sees it: whether a profile can stand for it, and for which others with it.

use indexmap::IndexSet;

use crate::config::Config;
use crate::config::draft::{FROM_THE_CLIENT, Variables};
use crate::host::{Host, files};
use crate::model::secret::credentials;
use crate::model::{Piece, Scope, Server, Template};
use crate::observe::{ClientView, Entry, Source};
use crate::plan::drift;
use crate::registry::Reading;
use crate::resolve::entry_name;

const FOLDER_KEYS: [&str; 3] = ["cwd", "working_directory", "workingDirectory"];

#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub view: &'a ClientView,
    pub source: &'a Source,
    pub entry: &'a Entry,
    pub reading: &'a Reading,
}

impl Holder<'_> {
    pub fn server(&self) -> &Server {
        &self.reading.server
    }

    /// Whether it stands in one project's section of the user's file.
    pub fn is_local(&self) -> bool {
        self.source.project_key.is_some()
    }

    pub fn is_on(&self) -> bool {
        self.entry.off.is_empty() && !self.is_local()
    }

    /// Whether it is this server, with at most plain text in place of references.
    fn fills_in(&self, server: &Server) -> bool {
        let filled = drift::keeping_values(server, self.server(), |_| true);
        drift::between(self.reading, &filled, &drift::field_names(self.server())).is_empty()
    }

    /// Whether it would go on working as this server: plain text may give way only to a variable that is to hold it.
    pub fn works_as(&self, server: &Server, host: &Host) -> bool {
        let own = credentials(self.server());
        let may_give_way = |(part, wanted): (_, &Template)| {
            let Some(found) = self.server().part(part).filter(|found| *found != wanted) else { return true };
            match wanted.expand(|name| host.var(name)) {
                _ if wanted.as_literal().is_some() => true,
                Ok(value) => found.as_literal() == Some(&value),
                Err(_) => own.iter().any(|credential| credential.part == part),
            }
        };
        self.fills_in(server) && server.parts().into_iter().all(may_give_way)
    }

    pub fn is_same_as(&self, other: &Self, host: &Host) -> bool {
        let in_transport_of = |holder: &Self, of: &Self| match (holder.server().clone(), of.server()) {
            (Server::Remote(mut remote), Server::Remote(of)) if holder.reading.any_remote => {
                remote.sse = of.sse;
                Server::Remote(remote)
            }
            (server, _) => server,
        };
        self.works_as(&in_transport_of(other, self), host) || other.works_as(&in_transport_of(self, other), host)
    }

    fn has_placeholder(&self) -> bool {
        let is_placeholder = |piece: &Piece| match piece {
            Piece::Text(text) => text.contains("${"),
            Piece::Variable { name, .. } => FROM_THE_CLIENT.contains(&name.as_str()),
        };
        self.server().parts().iter().flat_map(|(_, value)| value.pieces()).any(is_placeholder)
    }

    /// Why a profile would make `setup-all` break the entry, or would never pass its probe.
    pub fn obstacle(&self, host: &Host) -> Option<&'static str> {
        let (name, location) = (&self.entry.name, &self.source.location);
        let command = match self.server() {
            Server::Stdio(stdio) => stdio.command.spelled(),
            Server::Remote(_) => String::new(),
        };
        let is_relative = command.contains('/') && !command.starts_with(['/', '$']) && !command.contains(':');
        let in_project = location.scope == Scope::Project;
        if self.view.client.mcp.as_ref().is_some_and(|mcp| !mcp.accepts_name(name)) {
            Some("the client does not accept its name")
        } else if (self.has_placeholder() && !in_project) || location.dialect.express(name, self.server()).is_err() {
            Some("it holds a placeholder that only this client fills in")
        } else if is_relative && !(in_project && command.starts_with("./")) {
            Some("its command depends on the folder that the client is started in")
        } else if !in_project
            && FOLDER_KEYS
                .iter()
                .filter_map(|key| self.entry.raw[key].as_str())
                .any(|folder| files::is_folder(&host.resolve(folder, &host.home)))
        {
            Some("it is started in a folder of its own, which a profile cannot name")
        } else if !self.fills_in(&Variables::beside(host, []).replace_credentials(name, self.server())) {
            Some("one of its values mixes a variable with a credential in plain text")
        } else {
            None
        }
    }

    /// What it relies on that another client would not get from its profile.
    pub fn tie(&self) -> Option<String> {
        const NOT_IN_PROFILES: [&str; 4] = ["envFile", "headersHelper", "oauth", "authProviderType"];
        let key = FOLDER_KEYS.iter().chain(&NOT_IN_PROFILES).find(|key| self.entry.raw.get(**key).is_some());
        key.map(|key| format!("its `{key}` key")).or_else(|| self.has_placeholder().then(|| "a placeholder".to_owned()))
    }
}

pub fn client_ids<'a, 'h: 'a>(holders: impl IntoIterator<Item = &'a Holder<'h>>) -> Vec<&'h str> {
    Vec::from_iter(holders.into_iter().map(|holder| holder.view.id()).collect::<IndexSet<_>>())
}

/// Whether the config already speaks of this entry: as a profile's in this client, as a legacy one, or as the same server.
pub fn is_known(config: &Config, view: &ClientView, source: &Source, entry: &Entry) -> bool {
    config.profiles.values().any(|profile| {
        let is_namesake = entry_name(&view.client, profile) == entry.name;
        let is_it = |found: Server| found.is_same_endpoint(&drift::keeping_values(&profile.server, &found, |_| true));
        let is_its_server = || entry.server().is_some_and(is_it);
        let is_dormant = !entry.off.is_empty() || source.project_key.is_some();
        let is_wanted = profile.targets(view.id()) && config.active.contains(&profile.key) && !is_dormant;
        let is_for_client = profile.targets(view.id()) || is_dormant;
        profile.legacy_names.contains(&entry.name) || (is_namesake && (is_wanted || (is_for_client && is_its_server())))
    })
}
