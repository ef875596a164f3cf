//! The bridge: what it has to offer, connecting clients to it, and its conversations.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;

use super::scopes::Scopes;
use super::{Conclusion, Engine};
use crate::config::PROJECT_FILE;
use crate::gateway::status::{Approval, Approvals, BridgeStatus, ItemStatus};
use crate::gateway::{self, Consent, Conversation, Item, Loaded, Stock, Surroundings, UNNAMED_CLIENT};
use crate::host::{Held, files, real_path};
use crate::mcp::Line;
use crate::model::text::counted;
use crate::model::{Error, Result, Scope, is_chosen};
use crate::observe::{Areas, ClientView, Snapshot};
use crate::plan::Plan;
use crate::plan::bridge::{self, Connection};
use crate::registry::Client;
use crate::resolve::Resolver;
use crate::resolve::bridge::{ENTRY_NAME, SWITCH_VARIABLE};
use crate::store::conversations::Pending;

const SHOWN_DECISIONS: usize = 50;

impl Engine {
    /// What there is to share in the current folder, under the configs as they are now.
    ///
    /// It is judged for the given clients, or else for all that are installed and for one that is not named.
    fn stock_for(&self, callers: Vec<String>) -> Result<Stock> {
        self.patiently(move |engine| {
            if engine.is_config_named && !files::exists(&engine.config_path) {
                return Err(Error::new("the config does not exist").in_file(&engine.config_path));
            }
            let Scopes { of_user, of_project, .. } = engine.scopes_of(None)?;
            // What a client finds in the home folder is the user's own, and desktop apps start their servers in `/`.
            let folder = of_project.project.clone().filter(|folder| !real_path(&engine.host.home).starts_with(folder));
            let of_project = folder.is_some().then_some(of_project);
            let ledger = engine.store.ledger()?;
            let user = of_user.snapshot(&ledger, Areas::ITEMS);
            let clients = || user.clients.iter().map(|view| (Arc::clone(&view.client), view.signs.clone())).collect();
            let project: Option<Snapshot> =
                of_project.as_ref().map(|own| own.snapshot_of(clients(), &ledger, Areas::ITEMS));
            let everyone: Vec<String> =
                user.clients.iter().map(ClientView::id).chain([UNNAMED_CLIENT]).map(str::to_owned).collect();
            let knows_project = |client: &Client| {
                of_user.observer(&ledger).projects_known_to(client).iter().any(|known| Some(real_path(known)) == folder)
            };
            let engines = std::iter::once(&of_user).chain(&of_project);
            let around = Surroundings {
                host: &engine.host,
                store: &engine.store,
                callers: if callers.is_empty() { &everyone } else { &callers },
                configs: engines.filter_map(|own| Some((own.config.as_deref()?, &*own.extension))).collect(),
                user: &user,
                project: folder.as_deref().zip(project.as_ref()),
                knows_project: &knows_project,
            };
            let own_config = folder.iter().map(|folder| folder.join(PROJECT_FILE));
            Ok(around
                .stock(of_user.wider_configs.iter().chain([&of_user.config_path]).cloned().chain(own_config).collect()))
        })
    }

    pub(super) fn stock(&self) -> Result<Stock> {
        self.stock_for(self.only_clients.clone())
    }

    /// Begins the conversation of the client that `--client` names. What it sends on `caller` is for that client.
    pub fn open_conversation(&self, caller: Rc<Line>) -> Result<Conversation> {
        if self.only_clients.len() > 1 {
            return Err(Error::new("a bridge serves one client").hint("give `--client` once"));
        }
        let (engine, client) = (self.clone(), self.only_clients.first().cloned());
        let callers = vec![client.clone().unwrap_or_else(|| UNNAMED_CLIENT.to_owned())];
        // Parsed files are not kept between looks: a client's may be tens of megabytes.
        let survey = move || Self { documents: Arc::default(), ..engine.clone() }.stock_for(callers.clone());
        Conversation::open(Arc::clone(&self.host), client, caller, survey)
    }

    /// With a conversation, the switches and approvals are as they hold there, and the items those of its folder.
    pub fn bridge_status(&self, conversation: Option<&str>) -> Result<BridgeStatus> {
        let presence = conversation.map(|id| self.presence(id)).transpose()?;
        let (stock, rules) = (self.stock_in(presence.as_ref())?, self.store.rules()?);
        let lineage: Vec<String> =
            presence.into_iter().flat_map(|own| std::iter::once(own.id).chain(own.helps)).collect();
        let is_shown = |item: &&Item| item.toolbox.as_ref().is_none_or(|own| own.is_expected || own.recorded.is_some());
        let status = |item| ItemStatus::of(item, Consent { rules: &rules, lineage: &lineage }, &self.host);
        let mut items: Vec<ItemStatus> = stock.items.values().filter(is_shown).map(status).collect();
        let risky: IndexSet<String> =
            items.iter().filter(|item| item.recommended_off).filter_map(|i| i.plugin.clone()).collect();
        for plugin in items.iter_mut().filter(|item| item.kind == gateway::ItemKind::Plugin) {
            plugin.recommended_off = risky.contains(&plugin.name);
        }
        let ledger = self.store.ledger()?;
        let owned = self.owned(&ledger);
        let is_off = rules.disabled || self.host.var(SWITCH_VARIABLE) == Some("0") || self.store.is_bridge_held_off();
        Ok(BridgeStatus {
            enabled: !is_off,
            connected: self
                .registry()
                .ids()
                .filter(|id| bridge::record(owned, id).is_some())
                .map(str::to_owned)
                .collect(),
            conversations: self.store.conversations()?,
            warnings: stock.warnings.clone(),
            items,
        })
    }

    /// The calls that wait for `approve` or `deny`, oldest conversation first.
    pub fn bridge_pending(&self) -> Result<Vec<Pending>> {
        Ok(self.store.conversations()?.into_iter().flat_map(|presence| presence.pending).collect())
    }

    pub fn bridge_approvals(&self) -> Result<Approvals> {
        let approvals = Approval::all(&self.store.rules()?, &self.store.conversations()?);
        Ok(Approvals { approvals, decisions: self.store.decisions(SHOWN_DECISIONS)? })
    }

    /// Starts the named servers once and records their tools. With no name, all that are on and that some client gets.
    pub fn bridge_load(&self, names: &[String], dry_run: bool) -> Result<Vec<Loaded>> {
        let stock = self.stock_for(Vec::new())?;
        let is_for_someone = |item: &Item| item.kept_from.len() <= stock.clients.len();
        let named = |name: &String| match stock.find_server(name)? {
            item if is_for_someone(item) => Ok(item),
            item => Err(Error::new(format!("no client gets `{name}`: {}", item.kept_from[UNNAMED_CLIENT]))),
        };
        let mut items = names.iter().map(named).collect::<Result<Vec<_>>>()?;
        if names.is_empty() {
            let rules = self.store.rules()?;
            let is_due = |item: &&Item| {
                let is_known = item.toolbox.as_ref().is_some_and(|own| own.is_expected || own.recorded.is_some());
                is_known
                    && item.launch().is_some()
                    && is_for_someone(item)
                    && Consent { rules: &rules, lineage: &[] }.is_on(item)
            };
            items.extend(stock.items.values().filter(is_due));
        }
        match dry_run {
            true => Ok(items.iter().map(|item| Loaded { item: item.id.clone(), tools: None, error: None }).collect()),
            false => gateway::load(&items, &self.host, &self.store),
        }
    }

    fn refuse_project(&self) -> Result<()> {
        let error = Error::new("the bridge's entry is in the user's own files").hint("leave out `--project`");
        if self.project.is_some() { Err(error) } else { Ok(()) }
    }

    fn bridged<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a ClientView> {
        let is_chosen = |view: &&ClientView| is_chosen(&self.only_clients, view.id());
        snapshot.clients.iter().filter(is_chosen).filter(|view| view.target(ENTRY_NAME, Scope::User).is_some())
    }

    /// Gives each installed client the bridge's entry, and then records the servers' tools if it `loads`.
    pub fn bridge_connect(&self, loads: bool, dry_run: bool) -> Result<Conclusion> {
        self.refuse_project()?;
        let stock = self.stock_for(Vec::new())?;
        let launches = stock.items.values().filter_map(Item::launch);
        let needed: IndexSet<&str> = launches.flat_map(|launch| launch.profile.server.variables()).collect();
        let needed = needed.into_iter().filter(|name| self.host.var(name).is_some()).collect();
        let configs = self.config.as_ref().map_or(&[][..], |config| &config.files);
        let resolver = Resolver { host: &self.host, configs, project: None };
        let written = self.write("bridge connect", Areas::MCP, dry_run, |look| {
            let (mut plan, owned) = (Plan::default(), self.owned(&look.ledger));
            let mut clients = self.bridged(&look.snapshot).filter(|view| view.is_installed()).peekable();
            let none = Error::new("there is no installed client to connect")
                .hint("`trueup clients` lists those that are found");
            clients.peek().ok_or(none)?;
            let connection = Connection { snapshot: &look.snapshot, resolver: &resolver, owned };
            clients.for_each(|view| connection.add(view, &needed, &mut plan));
            Ok(plan)
        })?;
        let loaded = if loads { self.bridge_load(&[], dry_run)? } else { Vec::new() };
        let step = |loaded: &Loaded| match (loaded.tools, &loaded.error) {
            (_, Some(error)) => {
                format!("{0} did not load: {error}. Mend that, then run `trueup bridge load {0}`.", loaded.item)
            }
            (Some(tools), None) => format!("{} has {}.", loaded.item, counted(tools, "tool")),
            (None, None) => format!("{} would be started once, to record its tools.", loaded.item),
        };
        let disabled =
            self.store.rules()?.disabled.then(|| "The bridge is disabled: run `trueup bridge enable`.".to_owned());
        let review =
            (!dry_run).then(|| "`trueup bridge list` shows what is shared, and what is recommended off.".to_owned());
        Ok(self.concluded(written, loaded.iter().map(step).chain(disabled).chain(review).collect()))
    }

    pub fn bridge_disconnect(&self, dry_run: bool) -> Result<Conclusion> {
        self.refuse_project()?;
        let written = self.write("bridge disconnect", Areas::MCP, dry_run, |look| {
            let (mut plan, owned) = (Plan::default(), self.owned(&look.ledger));
            self.bridged(&look.snapshot).for_each(|view| plan.extend(bridge::removal(view, owned, Scope::User)));
            Ok(plan)
        })?;
        Ok(self.concluded(written, Vec::new()))
    }

    /// For a command that keeps running: under `TRUEUP_BRIDGE=0`, every bridge is off until the result is dropped.
    pub fn hold_bridge_off(&self) -> Result<Option<Held>> {
        if self.host.var(SWITCH_VARIABLE) == Some("0") { self.store.hold_bridge_off() } else { Ok(None) }
    }
}
