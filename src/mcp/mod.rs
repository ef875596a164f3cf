//! MCP connections: the probe, the relay and those of the bridge. Nothing else in trueup opens a socket or starts a server.
//!
//! A [`connector::Connector`] opens a [`wire::Wire`] of JSON-RPC messages over one of the three transports, and a
//! [`peer::Peer`] shakes hands on it in either protocol era.

mod app_server;
pub(crate) mod child;
mod connector;
mod endpoint;
pub(crate) mod eras;
mod exchange;
mod failure;
mod http;
#[cfg(target_os = "linux")]
mod input;
mod line;
mod listing;
mod login;
mod oauth;
mod oauth_redirect;
mod peer;
mod probe;
mod relay;
pub(crate) mod rpc;
mod sse;
pub(crate) mod stdio;
mod stored;
mod streamable;
mod upstream;
pub mod web;
mod wire;

pub use endpoint::redactor_for;
pub use failure::Failure;
pub use line::Line;
pub use login::{revoke, sign_in, statuses};
pub use probe::probe_all;
pub use relay::relay;
pub use stored::SignIn;
pub use upstream::{Launch, Upstream};

use crate::model::Result;

/// Shared by the work that a runtime must not end before.
static UNFINISHED: tokio::sync::RwLock<()> = tokio::sync::RwLock::const_new(());

/// A prompt of the keychain may never be answered.
const LONGEST_WAIT: std::time::Duration = std::time::Duration::from_secs(20);

/// Runs work that neither a deadline nor a signal may cut short.
async fn to_the_end<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let share = UNFINISHED.read().await;
    let task = tokio::spawn(async move { (work.await, share).0 });
    task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Runs async work on this thread. The runtime exists only while something is probed or relayed.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.block_on(async { drop(tokio::time::timeout(LONGEST_WAIT, UNFINISHED.write()).await) });
    // A name look-up or a read of stdin cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    Ok(result)
}

/// Resolves when the user or the system asks us to stop. Our children are in groups of their own and do not hear it.
pub(crate) async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let mut signals: Vec<_> = kinds.into_iter().filter_map(|kind| signal(kind).ok()).collect();
        let mut heard =
            |context: &mut std::task::Context<'_>| signals.iter_mut().any(|s| s.poll_recv(context).is_ready());
        std::future::poll_fn(|context| if heard(context) { ().into() } else { std::task::Poll::Pending }).await;
    }
    #[cfg(not(unix))]
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
