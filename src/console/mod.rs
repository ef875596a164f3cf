//! The management console: pages that are rendered here from what the engine says, for a browser on this machine.
//!
//! A request passes the [`guard`], and becomes one of the [`pages`] or a step of the [`flow`], which shows what an
//! [`actions::Action`] would change and then applies exactly that.

mod actions;
mod assets;
mod fields;
mod flow;
mod guard;
mod icons;
mod layout;
mod markdown;
mod outcome;
mod pages;
mod probes;
mod request;
mod sign_in;
mod widgets;

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Router, middleware};
use futures::{Stream, stream};
use tokio::sync::watch;

use crate::engine::{Engine, Selection, follow};
use crate::host::{Host, locked};
use crate::model::{Error, Result};

/// What outlives a request. The engine does not: each request opens one on the files as they are then.
struct Console {
    host: Host,
    selection: Selection,
    is_read_only: bool,
    guard: guard::Guard,
    /// Counts the changes on disk, and ours. A page that was made at a lower count is out of date.
    changes: watch::Sender<u64>,
    probes: probes::Remembered,
    previews: flow::Waiting<flow::Previewed>,
    sign_ins: flow::Waiting<sign_in::Underway>,
    /// Held while something is applied, so that stopping the console never cuts a write short.
    writing: Mutex<()>,
}

impl Console {
    fn engine(&self) -> Result<Engine> {
        Engine::open_for_creating(self.host.later(), &self.selection)
    }

    /// For what must work while the config is broken.
    fn engine_without_config(&self) -> Result<Engine> {
        Engine::without_config(self.host.later(), &self.selection)
    }

    fn note_change(&self) {
        self.changes.send_modify(|count| *count += 1);
    }
}

pub struct Server {
    listener: TcpListener,
    console: Arc<Console>,
}

impl Server {
    pub fn bind(host: Host, selection: Selection, port: u16, is_read_only: bool) -> Result<Self> {
        Engine::without_config(host.clone(), &selection)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Error::new(format!("cannot listen on 127.0.0.1:{port}: {error}")).hint("`--port 0` picks a free port")
        })?;
        listener.set_nonblocking(true)?;
        let console = Console {
            host,
            selection,
            is_read_only,
            guard: guard::Guard::new(listener.local_addr()?.port())?,
            changes: watch::Sender::new(0),
            probes: Default::default(),
            previews: Default::default(),
            sign_ins: Default::default(),
            writing: Mutex::default(),
        };
        Ok(Self { listener, console: Arc::new(console) })
    }

    pub fn url(&self) -> String {
        self.console.guard.url()
    }

    /// For a browser's command line, which other users of the machine can read.
    pub fn url_for_one_visit(&self) -> String {
        self.console.guard.url_for_one_visit()
    }

    /// Runs until it is interrupted, or `end` comes.
    pub fn serve_until(self, end: impl Future) -> Result<()> {
        let Self { listener, console } = self;
        let (follower, runtime) =
            (Arc::clone(&console), tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        // Where files cannot be watched, a page is still renewed whenever its window comes to the front.
        std::thread::spawn(move || follow(&follower.host, &follower.selection, || follower.note_change()));
        let served = runtime.block_on(async {
            tokio::select! {
                served = axum::serve(tokio::net::TcpListener::from_std(listener)?, router(&console)) => served,
                () = crate::mcp::interrupted() => Ok(()),
                _ = end => Ok(()),
            }
        });
        let _no_write_is_under_way = locked(&console.writing);
        runtime.shutdown_background();
        Ok(served?)
    }
}

fn router(console: &Arc<Console>) -> Router {
    pages::routes()
        .route("/assets/{version}/{name}", get(assets::serve))
        .route("/changes", get(changes))
        .route("/act", post(flow::act))
        .route("/apply", post(flow::apply))
        .route("/signed-in", post(sign_in::finish))
        .layer(middleware::from_fn_with_state(Arc::clone(console), guard::admit))
        .with_state(Arc::clone(console))
}

/// The count of changes: at once, and whenever it grows.
async fn changes(State(console): State<Arc<Console>>) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let mut counts = console.changes.subscribe();
    counts.mark_changed();
    Sse::new(stream::unfold(counts, async |mut counts| {
        counts.changed().await.ok()?;
        let count = counts.borrow_and_update().to_string();
        Some((Ok(Event::default().data(count)), counts))
    }))
}
