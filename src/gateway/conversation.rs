//! One client's connection to the bridge: what it is offered, kept in step with the files that say so.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::consent::Consent;
use super::item::Item;
use super::lineage;
use super::menu::Menu;
use super::pool::{Pool, Run};
use super::stock::{Stock, UNNAMED_CLIENT};
use crate::host::files::Stamp;
use crate::host::{Host, random};
use crate::mcp::Line;
use crate::mcp::rpc::{self, Identity};
use crate::model::{Digest, Error, Result, Tool};
use crate::resolve::bridge::SWITCH_VARIABLE;
use crate::store::Store;
use crate::store::bridge::Rules;
use crate::store::conversations::{Attendance, Presence, ServerRun};

/// How often the rules are looked at between calls. The clients' files are looked at every fourth time.
pub(super) const TICK: Duration = Duration::from_millis(250);

/// What holds at one moment.
#[derive(Default)]
pub(super) struct View {
    pub stock: Rc<Stock>,
    pub rules: Rc<Rules>,
    pub menu: Menu,
    /// Why nothing is offered. What cannot be read might have forbidden something.
    pub closed: Option<String>,
}

/// Something that is read from files, and read again when one of them has changed.
struct Watched<T> {
    value: Result<Rc<T>>,
    stamps: HashMap<PathBuf, Option<Stamp>>,
}

/// A server's tools as it last listed them. They count until it is loaded again, or becomes another server.
struct LiveTools {
    tools: Arc<[Tool]>,
    basis: (Digest, Option<Timestamp>),
}

pub struct Conversation {
    pub(super) host: Arc<Host>,
    pub(super) store: Store,
    pub(super) caller: Rc<Line>,
    pub(super) identity: RefCell<Identity>,
    pub(super) pool: Pool,
    /// Its own id, then those of the conversations that it helps.
    pub(super) lineage: Vec<String>,
    pub(super) presence: RefCell<Presence>,
    /// The client has closed its side, so nobody is left to wait for an approval.
    pub(super) leaving: CancellationToken,
    attendance: Attendance,
    survey: Box<dyn Fn() -> Result<Stock>>,
    stock: RefCell<Watched<Stock>>,
    rules: RefCell<Watched<Rules>>,
    live: RefCell<HashMap<String, LiveTools>>,
    view: RefCell<Rc<View>>,
    has_listed: Cell<bool>,
}

pub(super) fn random_id() -> Result<String> {
    Ok(hex::encode(random::<4>()?))
}

impl<T> Watched<T> {
    fn unread() -> Self {
        Self { value: Err(Error::new("it has not been read")), stamps: HashMap::new() }
    }

    fn has_changed<'a>(&self, mut paths: impl Iterator<Item = &'a PathBuf>) -> bool {
        paths.any(|path| self.stamps.get(path) != Some(&Stamp::of_path(path)))
    }

    /// The known files are stamped first, so that a change during the reading is noticed next time.
    fn read(&mut self, read: impl FnOnce() -> Result<T>, paths: impl FnOnce(&T) -> Vec<PathBuf>) {
        self.stamps.iter_mut().for_each(|(path, stamp)| *stamp = Stamp::of_path(path));
        self.value = read().map(Rc::new);
        for path in self.value.as_deref().map(paths).unwrap_or_default() {
            self.stamps.entry(path).or_insert_with_key(|path| Stamp::of_path(path));
        }
    }
}

fn files_of(stock: &Stock) -> Vec<PathBuf> {
    [stock.config_files.clone(), stock.sources.clone()].concat()
}

impl Conversation {
    /// Its identity is made here, from the connection alone.
    pub fn open(
        host: Arc<Host>,
        client: Option<String>,
        caller: Rc<Line>,
        survey: impl Fn() -> Result<Stock> + 'static,
    ) -> Result<Self> {
        let (store, agent_pid) = (Store::of(&host), lineage::agent_pid());
        let (mut stock, mut rules) = (Watched::unread(), Watched::unread());
        rules.stamps.insert(store.rules_path(), None);
        rules.read(|| store.rules(), |_| Vec::new());
        stock.read(&survey, files_of);
        stock.value.clone().and(rules.value.clone())?;
        let presence = Presence {
            id: random_id()?,
            client,
            folder: host.current_dir.clone(),
            started_at: Timestamp::now(),
            helps: lineage::helped_by(agent_pid, &store.conversations()?),
            agent_pid,
            servers: Vec::new(),
            pending: Vec::new(),
        };
        let conversation = Self {
            lineage: std::iter::once(&presence.id).chain(&presence.helps).cloned().collect(),
            attendance: store.attend(&presence)?,
            presence: RefCell::new(presence),
            identity: RefCell::new(Identity::ours()),
            survey: Box::new(survey),
            stock: RefCell::new(stock),
            rules: RefCell::new(rules),
            pool: Pool::default(),
            leaving: CancellationToken::new(),
            live: RefCell::default(),
            view: RefCell::default(),
            has_listed: Cell::new(false),
            host,
            store,
            caller,
        };
        conversation.rebuild(conversation.why_closed());
        Ok(conversation)
    }

    /// Servers are told of those of the client's capabilities that the bridge can pass on.
    pub fn meet(&self, mut identity: Identity) {
        if let Some(capabilities) = identity.capabilities.as_object_mut() {
            capabilities.retain(|name, _| ["elicitation", "sampling", "roots"].contains(&name.as_str()));
            capabilities.entry("roots").and_modify(|roots| *roots = json!({}));
        }
        self.identity.replace(identity);
    }

    pub fn tools(&self) -> Vec<Value> {
        self.has_listed.set(false);
        let view = self.look(true);
        self.has_listed.set(true);
        view.menu.listed.clone()
    }

    pub(super) fn consent<'a>(&'a self, rules: &'a Rules) -> Consent<'a> {
        Consent { rules, lineage: &self.lineage }
    }

    fn why_closed(&self) -> Option<String> {
        match (&self.stock.borrow().value, &self.rules.borrow().value) {
            (Err(error), _) | (_, Err(error)) => {
                Some(format!("the bridge offers nothing until this is mended: {error}"))
            }
            _ if self.host.var(SWITCH_VARIABLE) == Some("0") || self.store.is_bridge_held_off() => {
                Some(format!("the bridge is disabled by {SWITCH_VARIABLE}=0"))
            }
            (_, Ok(rules)) => rules.disabled.then(|| "the user has disabled the bridge".to_owned()),
        }
    }

    /// What holds now. The rules and the configs are always checked, and the clients' files only if it is `thorough`.
    pub(super) fn look(&self, thorough: bool) -> Rc<View> {
        let (mut stock, mut rules) = (self.stock.borrow_mut(), self.rules.borrow_mut());
        let has_new_rules = rules.has_changed(rules.stamps.keys());
        if has_new_rules {
            rules.read(|| self.store.rules(), |_| Vec::new());
        }
        let has_new_stock = match &stock.value {
            Ok(known) if !thorough => stock.has_changed(known.config_files.iter()),
            _ => stock.has_changed(stock.stamps.keys()),
        };
        if has_new_stock {
            stock.read(&self.survey, files_of);
        }
        drop((stock, rules));
        let (closed, has_new_tools) = (self.why_closed(), self.note_live_tools());
        if has_new_rules || has_new_stock || has_new_tools || closed != self.view.borrow().closed {
            self.rebuild(closed);
        }
        Rc::clone(&self.view.borrow())
    }

    fn basis(item: &Item) -> Option<(Digest, Option<Timestamp>)> {
        item.toolbox.as_ref().map(|own| (own.fingerprint.clone(), own.recorded.as_ref().map(|recorded| recorded.at)))
    }

    /// Says whether any running server has listed tools that were not noted yet.
    fn note_live_tools(&self) -> bool {
        let (view, mut live, mut has_news) = (self.view.borrow(), self.live.borrow_mut(), false);
        for item in self.pool.runs().iter().filter_map(|run| view.stock.items.get(&run.item)) {
            let Some((tools, basis)) = self.pool.live_tools(item).zip(Self::basis(item)) else { continue };
            if live.get(&item.id).is_none_or(|known| !Arc::ptr_eq(&known.tools, &tools) || known.basis != basis) {
                live.insert(item.id.clone(), LiveTools { tools, basis });
                has_news = true;
            }
        }
        has_news
    }

    fn rebuild(&self, closed: Option<String>) {
        let stock = self.stock.borrow().value.clone().unwrap_or_default();
        let rules = self.rules.borrow().value.clone().unwrap_or_default();
        let client = self.presence.borrow().client.clone().unwrap_or_else(|| UNNAMED_CLIENT.to_owned());
        let (consent, live) = (self.consent(&rules), self.live.borrow());
        let is_offered =
            |item: &&Item| closed.is_none() && !item.kept_from.contains_key(&client) && consent.is_on(item);
        let offered: Vec<&Item> = stock.items.values().filter(is_offered).collect();
        let tools_of = |item: &Item| {
            let recorded = &item.toolbox.as_ref()?.recorded.as_ref()?.tools;
            let seen = live.get(&item.id).filter(|seen| Self::basis(item).as_ref() == Some(&seen.basis));
            Some(Arc::clone(seen.map_or(recorded, |seen| &seen.tools)))
        };
        let limits = stock.clients.get(&client).and_then(|client| client.mcp.as_ref()?.tools.as_ref());
        let menu = Menu::of(&offered, tools_of, consent, limits);
        if self.has_listed.get() && menu.listed != self.view.borrow().menu.listed {
            self.caller.send(rpc::notification(rpc::TOOLS_CHANGED, json!({})));
        }
        self.view.replace(Rc::new(View { stock, rules, menu, closed }));
    }

    /// Follows the user's changes and stops idle servers. It never returns.
    pub async fn keep_up(&self) {
        for tick in (0..4).cycle() {
            tokio::time::sleep(TICK).await;
            let view = self.look(tick == 3);
            let stops = view.rules.conversations.get(&self.lineage[0]).map(|own| &own.stops);
            self.pool.sweep(view.stock.settings.idle_timeout(), |run: &Run| {
                let item = view.stock.items.get(&run.item).filter(|item| view.menu.tools.contains_key(&item.id));
                !item.is_some_and(|item| run.is_of(item)) || stops.is_some_and(|stops| stops.contains(&run.number))
            });
            self.publish_servers();
        }
    }

    pub(super) fn publish_servers(&self) {
        let view = Rc::clone(&self.view.borrow());
        let described = |run: &Rc<Run>| {
            let recorded = view.stock.items.get(&run.item).map(Item::recorded_tools).unwrap_or_default();
            let live = run.upstream.last_tools().unwrap_or_default();
            let known: HashSet<&str> = recorded.iter().map(|tool| tool.name.as_str()).collect();
            let new_tools = live.iter().filter(|tool| !known.contains(&*tool.name));
            ServerRun {
                number: run.number,
                item: run.item.clone(),
                new_tools: new_tools.map(|t| t.name.clone()).collect(),
            }
        };
        let servers: Vec<ServerRun> = self.pool.runs().iter().map(described).collect();
        if servers != self.presence.borrow().servers {
            // The list is only for `bridge list` and `bridge stop`, and no call depends on it.
            self.publish(|presence| presence.servers = servers).ok();
        }
    }

    pub(super) fn publish(&self, change: impl FnOnce(&mut Presence)) -> Result<()> {
        change(&mut self.presence.borrow_mut());
        self.attendance.publish(&self.presence.borrow())
    }

    /// Denies the calls that wait for approval.
    pub fn leave(&self) {
        self.leaving.cancel();
    }

    /// Returns when every server has ended.
    pub async fn end(&self) {
        self.pool.stop_all().await;
    }
}
