//! Works out how each wanted item reaches one harness, and writes that down as the manifest.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Stage;
use super::equipment::{Equipment, Piece, hash_of_folder, hash_of_server};
use super::wishes::{Grant, Wish, Wishes};
use crate::config::Profile;
use crate::host::progress::map_in_parallel;
use crate::model::launch::{Capability, Delivery, Excluded, Kind, Launch, Managed, Manifest, Observed};
use crate::model::secret::credentials;
use crate::model::{Digest, Error, Result, Server, Template, Transport};
use crate::registry::{Client, Dialect, Handover, Mcp, ShapeChoice};
use crate::resolve::{Resolver, entry_name, relayed_profile};
use crate::sessions::launch::AcpServer;
use crate::sessions::launch::handover::{Parcel, means_to_withhold};
use crate::sessions::launch::prompt::{Subject, listing_of};
use crate::skills::{MANIFEST, Package, Skill};

/// The bytes of a prompt that may go to naming skills which are only optional.
const LISTING_BUDGET: usize = 8000;

#[derive(Default)]
pub struct Outfit {
    pub subject: Option<Subject>,
    pub manifest: Manifest,
    pub handover: Handover,
    pub parcel: Parcel,
    pub acp_servers: Vec<AcpServer>,
    /// The skills that the prompt names.
    pub listed: Vec<Skill>,
    pub required: Vec<Profile>,
    pub notes: Vec<String>,
}

pub struct Outfitter<'a> {
    pub stage: &'a Stage,
    pub client: Option<Arc<Client>>,
    pub equipment: Equipment,
    pub wishes: Wishes,
    pub skills: IndexMap<String, Skill>,
    pub outfit: Outfit,
    /// The client's own pieces that the manifest has accounted for.
    claimed: HashSet<(Kind, String)>,
}

/// How an item reaches the harness and with what hash, or why it does not.
type Reached = Result<(Delivery, Option<Digest>), String>;

impl<'a> Outfitter<'a> {
    pub fn new(stage: &'a Stage, launch: &Launch) -> Result<Self> {
        let (engine, harness) = (&stage.scopes.of_project, &stage.harness);
        let client = harness.client.as_ref().and_then(|id| engine.registry().client(id));
        let equipment =
            client.as_ref().map(|client| Equipment::of(client, &stage.scopes)).transpose()?.unwrap_or_default();
        let library = engine.config.iter().flat_map(|config| engine.extension.library(config).skills);
        let unknown = || if client.is_none() && !harness.acp { Handover::by_variable() } else { Handover::default() };
        let handover = harness.handover.clone().unwrap_or_else(unknown);
        Ok(Self {
            wishes: Wishes::of(stage, launch, &equipment)?,
            skills: library.map(|skill| (skill.name.clone(), skill)).collect(),
            outfit: Outfit { handover, notes: stage.scopes.notes(), ..Outfit::default() },
            claimed: HashSet::new(),
            stage,
            client,
            equipment,
        })
    }

    pub fn finish(mut self) -> Result<Outfit> {
        let mut wishes: Vec<_> = self.wishes.items.clone().into_iter().collect();
        // A plugin that arrives whole brings its parts, and room in the prompt goes to the narrowest wishes first.
        wishes.sort_by_key(|((kind, _), wish)| (*kind != Kind::Plugin, wish.is_base()));
        let hashes = map_in_parallel(&wishes, |((kind, name), _)| self.hash_of(*kind, name));
        for ((key @ (kind, name), wish), hash) in wishes.iter().zip(hashes) {
            let item = Capability { kind: *kind, name: name.clone(), hash };
            match wish {
                Wish::Wanted(grant) => self.provide(item, grant, self.delivery_of_plugin(key)),
                Wish::Disabled(layer) => self.withhold(item, format!("the layer `{layer}` disables it"), false)?,
                Wish::Declined => self.withhold(item, "`--without` leaves it out".to_owned(), true)?,
                Wish::Unlisted(_) if !self.pieces_of(&item).is_empty() => {}
                Wish::Unlisted(reason) => self.outfit.manifest.excluded.push(Excluded { item, reason: reason.clone() }),
            }
        }
        let (host, manifest) = (&self.stage.scopes.of_user.host, &mut self.outfit.manifest);
        let is_gone = |plugin: &String| {
            manifest.excluded.iter().any(|own| own.item.kind == Kind::Plugin && own.item.name == *plugin)
        };
        for piece in
            self.equipment.pieces.iter().filter(|piece| piece.loads && !piece.plugin.as_ref().is_some_and(is_gone))
        {
            if self.claimed.insert((piece.item.kind, piece.item.name.clone())) {
                manifest.observed.push(Observed { item: piece.item.clone(), path: host.shown(&piece.path).into() });
            }
        }
        manifest.managed.sort_by_key(|own| own.item.id());
        manifest.observed.sort_by_key(|own| own.item.id());
        manifest.excluded.sort_by_key(|own| own.item.id());
        Ok(self.outfit)
    }

    fn profile(&self, key: &str) -> Option<&'a Profile> {
        self.stage.scopes.of_project.config.as_ref()?.profiles.get(key)
    }

    fn plugin_folder(&self, name: &str) -> Option<&'a std::path::Path> {
        let plugins = &self.stage.scopes.of_project.extension.plugins;
        plugins.iter().find(|plugin| plugin.name == name).map(|plugin| plugin.folder.as_path())
    }

    /// Of the config's own copy, unless the client's is that very folder and has been read already.
    fn hash_of(&self, kind: Kind, name: &str) -> Option<Digest> {
        let managed = match kind {
            Kind::Mcp => return self.profile(name).map(|profile| hash_of_server(&profile.server)),
            Kind::Plugin => self.plugin_folder(name),
            _ => self.skills.get(name).map(|skill| skill.real.as_path()),
        };
        let same = self.equipment.named(kind, name).find(|piece| managed.is_none_or(|folder| folder == piece.path));
        same.map_or_else(|| hash_of_folder(managed?), |piece| piece.item.hash.clone())
    }

    /// What the client would load of this item by itself. A server counts under any name.
    fn pieces_of(&self, item: &Capability) -> Vec<&Piece> {
        let profile = self.profile(&item.name).filter(|_| item.kind == Kind::Mcp);
        if profile.is_none() {
            return self.equipment.named(item.kind, &item.name).filter(|piece| piece.loads).collect();
        }
        let is_it = |piece: &&Piece| match (profile, &piece.server) {
            (Some(profile), Some(server)) => {
                server.is_same_endpoint(&profile.server) || relayed_profile(server) == Some(&profile.key)
            }
            _ => piece.item.kind == item.kind && piece.item.name == item.name,
        };
        self.equipment.pieces.iter().filter(|piece| piece.loads).filter(is_it).collect()
    }

    /// How the plugin that this is a part of arrives, if it arrives whole.
    fn delivery_of_plugin(&self, part: &(Kind, String)) -> Option<(String, Delivery)> {
        let plugin = self.wishes.plugins.get(part)?;
        let mut managed = self.outfit.manifest.managed.iter();
        let whole = managed
            .find(|own| own.item.kind == Kind::Plugin && own.item.name == *plugin && own.via != Delivery::Parts)?;
        Some((plugin.clone(), whole.via))
    }

    fn provide(&mut self, item: Capability, grant: &Grant, in_plugin: Option<(String, Delivery)>) {
        let profile = self.profile(&item.name).filter(|_| item.kind == Kind::Mcp);
        self.outfit.required.extend(profile.filter(|_| grant.required).cloned());
        let reached = match (self.claim(&item), in_plugin, profile) {
            (Some(hash), ..) => Ok((Delivery::Installed, hash)),
            (_, Some((plugin, via)), _) => {
                self.subject_if(&item)
                    .into_iter()
                    .for_each(|own| own.known_as = Some(format!("{plugin}:{}", item.name)));
                Ok((via, item.hash.clone()))
            }
            (_, _, Some(profile)) => self.hand_over_server(profile, grant).map(|via| (via, item.hash.clone())),
            _ if item.kind == Kind::Plugin => Ok((self.hand_over_plugin(&item.name), item.hash.clone())),
            _ => self.hand_over_skill(&item, grant),
        };
        let (id, harness) = (item.id(), &self.stage.name);
        match reached {
            Ok((via, hash)) => {
                if hash != item.hash {
                    self.outfit.notes.push(format!("{harness} loads its own {id}, which differs from the config's."));
                } else if via == Delivery::Offered && (grant.required || grant.is_asked_for) {
                    self.outfit.notes.push(format!("{id} reaches {harness} only if that reads $TRUEUP_MCP_CONFIG."));
                }
                let Grant { required, layer, .. } = grant.clone();
                self.outfit.manifest.managed.push(Managed { item: Capability { hash, ..item }, required, layer, via });
            }
            Err(reason) => {
                if item.kind == Kind::Mcp || grant.required || grant.is_asked_for {
                    self.outfit.notes.push(format!("{id} is left out: {reason}."));
                }
                self.outfit.manifest.excluded.push(Excluded { item, reason });
            }
        }
    }

    /// If the client loads the item by itself, the hash of what it loads.
    fn claim(&mut self, item: &Capability) -> Option<Option<Digest>> {
        let piece = *self.pieces_of(item).first()?;
        let hash = if item.kind == Kind::Skill { piece.item.hash.clone() } else { item.hash.clone() };
        let (key, known_as, folder) =
            ((item.kind, piece.item.name.clone()), piece.known_as.clone(), piece.path.clone());
        if let Some(subject) = self.subject_if(item) {
            (subject.known_as, subject.path) = (Some(known_as), folder.join(MANIFEST));
        }
        self.claimed.insert(key);
        Some(hash)
    }

    fn subject_if(&mut self, item: &Capability) -> Option<&mut Subject> {
        self.outfit.subject.as_mut().filter(|subject| subject.kind == item.kind && subject.name == item.name)
    }

    fn hand_over_plugin(&mut self, name: &str) -> Delivery {
        let install = self.client.as_ref().and_then(|client| client.plugins.as_ref());
        let is_understood = |folder: &&std::path::Path| {
            let manifest = Package::read(folder).manifest_file;
            install.is_some_and(|install| install.manifests.iter().any(|file| Some(file.as_str()) == manifest))
        };
        let is_apart = |(key, plugin): (&(Kind, String), &String)| {
            let has_it = self.equipment.loading(key.0, &key.1).is_some();
            plugin == name && (has_it || !matches!(self.wishes.items.get(key), Some(Wish::Wanted(_))))
        };
        let is_possible = self.outfit.handover.add_plugin.is_some() && !self.wishes.plugins.iter().any(is_apart);
        match self.plugin_folder(name).filter(|_| is_possible).filter(is_understood) {
            Some(folder) => {
                self.outfit.parcel.plugins.push(folder.to_owned());
                Delivery::HandedOver
            }
            None => Delivery::Parts,
        }
    }

    fn hand_over_skill(&mut self, item: &Capability, grant: &Grant) -> Reached {
        let skill = self.skills.get(&item.name).ok_or("it cannot be read")?.clone();
        let rules = self.client.as_ref().and_then(|client| client.skills.as_ref());
        let is_refused =
            rules.is_some_and(|rules| skill.manifest.faults.iter().any(|fault| fault.kind.stops(&rules.refuses)));
        let known_as =
            if rules.is_none_or(|rules| rules.named_by_folder) { &skill.name } else { skill.declared_name() }
                .to_owned();
        let (is_off, is_insisted_on) = (self.equipment.has_switched_off(&skill), grant.required || grant.is_asked_for);
        if is_off && !is_insisted_on {
            return Err("it is switched off in the client".to_owned());
        }
        if !is_off && !is_refused && self.outfit.handover.add_skills.is_some() {
            self.subject_if(item).into_iter().for_each(|subject| subject.known_as = Some(known_as.clone()));
            self.outfit.parcel.skills.push((skill.name, skill.real));
            return Ok((Delivery::HandedOver, item.hash.clone()));
        }
        if self.subject_if(item).is_none() {
            let length: usize = self.outfit.listed.iter().chain([&skill]).map(|skill| listing_of(skill).len()).sum();
            if length > LISTING_BUDGET && !is_insisted_on {
                return Err("the harness takes no skills for one run, and the prompt has no room to name it".to_owned());
            }
            self.outfit.listed.push(skill);
        }
        Ok((Delivery::Prompt, item.hash.clone()))
    }

    fn hand_over_server(&mut self, profile: &Profile, grant: &Grant) -> Result<Delivery, String> {
        let (engine, harness) = (&self.stage.scopes.of_project, &self.stage.harness);
        let own_name = self.client.as_ref().map_or(profile.name.as_str(), |client| entry_name(client, profile));
        let namesake = self.equipment.named(Kind::Mcp, own_name).next();
        let is_same = |server: &Server| server.is_same_endpoint(&profile.server) || relayed_profile(server).is_some();
        if namesake.and_then(|piece| piece.server.as_ref()).is_some_and(is_same)
            && !grant.required
            && !grant.is_asked_for
        {
            return Err("the client has it switched off, or has yet to trust it".to_owned());
        }
        // Some clients would merge two entries of one name.
        let name = if namesake.is_some() { format!("{own_name}-run") } else { own_name.to_owned() };
        // Arguments can be read by other users, and files stay behind.
        let profile = &Profile {
            always_relay: profile.always_relay || !credentials(&profile.server).is_empty(),
            ..profile.clone()
        };
        let resolver = Resolver { host: &engine.host, configs: &[], project: None };
        if harness.acp {
            let must_relay = profile.always_relay || profile.token.is_some() || resolver.needs_store(profile);
            let direct = (!must_relay).then(|| profile.server.clone());
            let relay = resolver.relay(profile).map(|mut relay| {
                let set = profile.server.variables().into_iter().filter(|name| engine.host.var(name).is_some());
                relay.env.extend(set.map(|name| (name.to_owned(), Template::variable(name))));
                Server::Stdio(relay)
            });
            let ways = match direct {
                Some(direct) if direct.transport() == Transport::Stdio => vec![direct],
                Some(direct) => std::iter::once(direct).chain(relay).collect(),
                None => vec![relay.map_err(|error| error.message)?],
            };
            self.outfit.acp_servers.push(AcpServer::new(&name, &ways));
            return Ok(if must_relay { Delivery::Relay } else { Delivery::HandedOver });
        }
        if self.outfit.handover.add_servers.is_none() {
            return Err("the harness takes no servers for one run".to_owned());
        }
        let generic = Mcp { shape: Some(ShapeChoice::Named("typed".to_owned())), ..Mcp::default() };
        let mcp = self.client.as_ref().and_then(|client| client.mcp.as_ref()).unwrap_or(&generic);
        let dialect =
            Dialect::for_one_run(mcp, self.outfit.handover.literal_servers).ok_or("its shape is not known")?;
        let wanted = resolver.wanted(profile, &name, mcp, &dialect).map_err(|error| error.message)?;
        wanted.starved.map_or(Ok(()), |error| Err(error.message))?;
        self.outfit.parcel.servers.insert(name.clone(), dialect.express(&name, &wanted.server)?);
        Ok(match wanted.via_relay {
            _ if harness.handover.is_none() => Delivery::Offered,
            true => Delivery::Relay,
            false => Delivery::HandedOver,
        })
    }

    /// What cannot be kept from the run is an error if the user has asked for that, and else is noted.
    fn withhold(&mut self, item: Capability, reason: String, was_asked_for: bool) -> Result<()> {
        let is_withheld = |plugin: &String| {
            matches!(self.wishes.items.get(&(Kind::Plugin, plugin.clone())), Some(Wish::Disabled(_) | Wish::Declined))
        };
        let mut pieces = self.pieces_of(&item);
        // The user may mean the client's own server of that name as well as the profile.
        let namesake = self.equipment.loading(item.kind, &item.name).filter(|_| was_asked_for);
        pieces.extend(namesake.filter(|own| !pieces.iter().any(|other| std::ptr::eq(*other, *own))));
        pieces.retain(|piece| !piece.plugin.as_ref().is_some_and(is_withheld));
        let installed_whole = self.delivery_of_plugin(&(item.kind, item.name.clone())).map(|(plugin, _)| plugin);
        let in_plugin = pieces.iter().find_map(|piece| piece.plugin.clone()).or(installed_whole);
        if in_plugin.is_some() || (!pieces.is_empty() && means_to_withhold(&self.outfit.handover, item.kind).is_none())
        {
            let message =
                format!("{} loads {} by itself, and cannot be kept from that for one run", self.stage.name, item.id());
            let hint = in_plugin
                .map_or("switch it off in the client".to_owned(), |plugin| format!("leave out plugin/{plugin}"));
            if was_asked_for {
                return Err(Error::new(message).hint(hint));
            }
            self.outfit.notes.push(format!("{message}, though {reason}; {hint}."));
            return Ok(());
        }
        let names: Vec<_> = pieces.iter().map(|piece| (piece.item.name.clone(), piece.known_as.clone())).collect();
        let hash = item.hash.clone().or_else(|| pieces.first()?.item.hash.clone());
        for (name, known_as) in names {
            self.claimed.insert((item.kind, name));
            self.outfit.parcel.withheld.push((item.kind, known_as));
        }
        self.outfit.manifest.excluded.push(Excluded { item: Capability { hash, ..item }, reason });
        Ok(())
    }
}
