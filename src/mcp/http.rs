//! What both HTTP transports share: the client, bodies read within the limit, and what each failure means.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use futures::{Stream, StreamExt};
use http::header::CONTENT_TYPE;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Response;
use reqwest::redirect::{Attempt, Policy};
use serde_json::Value;
use sse_stream::{Sse, SseStream};
use url::Url;

use super::endpoint::Address;
use super::failure::{Cause, Failure};
use super::rpc;
use crate::config::is_loopback;
use crate::host::locked;
use crate::model::{Verdict, limits};

/// HTTP clients, made on first use and shared: one with TLS has to load the system's roots.
#[derive(Default)]
pub struct Clients {
    by_tls_and_loopback: Mutex<HashMap<(bool, bool), reqwest::Client>>,
    /// The path that each redirected URL led to.
    redirects: Arc<Mutex<HashMap<Url, String>>>,
}

impl Clients {
    pub fn for_url(&self, url: &Url) -> Result<reqwest::Client, Failure> {
        let (has_tls, is_local) = (url.scheme() == "https", is_loopback(url));
        let mut clients = locked(&self.by_tls_and_loopback);
        if let Some(client) = clients.get(&(has_tls, is_local)) {
            return Ok(client.clone());
        }
        let redirects = Arc::clone(&self.redirects);
        let policy = Policy::custom(move |attempt| {
            if !may_follow(&attempt) {
                return attempt.stop();
            }
            let (from, to) = (attempt.previous()[0].clone(), attempt.url().path().to_owned());
            locked(&redirects).insert(from, to);
            attempt.follow()
        });
        let mut builder = builder_for(url).redirect(policy);
        if is_local {
            builder = builder.no_proxy();
        }
        let no_roots = |error| Failure::new(Verdict::TlsError, format!("TLS cannot be set up: {}", deepest(&error)));
        let client =
            builder.build().map_err(|error| no_roots(error).hint("install CA certificates, or set SSL_CERT_FILE"))?;
        Ok(clients.entry((has_tls, is_local)).or_insert(client).clone())
    }

    pub fn redirect_of(&self, url: &Url) -> Option<String> {
        locked(&self.redirects).get(url).cloned()
    }
}

/// Without TLS, the system's roots are not loaded.
pub fn builder_for(url: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder().user_agent(concat!("trueup/", env!("CARGO_PKG_VERSION")));
    if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) }
}

/// Only a redirect that keeps the request whole and its headers on the same origin.
fn may_follow(attempt: &Attempt<'_>) -> bool {
    matches!(attempt.status().as_u16(), 307 | 308)
        && (1..=5).contains(&attempt.previous().len())
        && attempt.previous()[0].origin() == attempt.url().origin()
}

/// The innermost cause. The outer ones only repeat the URL, which may hold a credential.
pub fn deepest(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

/// The host and port of the proxy that reqwest takes for the URL.
fn proxy_of(url: &Url) -> Option<String> {
    let proxy = Matcher::from_system().intercept(&url.as_str().parse().ok()?).filter(|_| !is_loopback(url))?;
    Some(proxy.uri().authority()?.as_str().rsplit('@').next()?.to_owned())
}

fn request_failure(error: &reqwest::Error, address: &Address) -> Failure {
    let (cause, origin) = (deepest(error), address.url.origin().ascii_serialization());
    let is_of_tls = ["certificate", "tls", "corrupt message", "alert", "peer "]
        .iter()
        .any(|sign| cause.to_lowercase().contains(sign));
    if address.url.scheme() == "https" && error.is_connect() && is_of_tls {
        let hint =
            "if a private CA signed the server's certificate, add it to the system's roots or name it in SSL_CERT_FILE";
        Failure::new(Verdict::TlsError, format!("TLS with {origin} failed: {cause}")).hint(hint)
    } else if error.is_connect() {
        let through = proxy_of(&address.url).map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
        Failure::new(Verdict::Unreachable, format!("cannot connect to {origin}{through}: {cause}"))
    } else {
        let verdict = if cause.contains("invalid HTTP") { Verdict::NotMcp } else { Verdict::Unreachable };
        Failure::new(verdict, format!("the request to {origin} broke off: {cause}")).because(Cause::Closed)
    }
}

pub fn status_failure(status: u16, address: &Address) -> Failure {
    let (verdict, meaning) = match status {
        401 | 403 if address.has_credential => (Verdict::CredentialRejected, "it does not accept the credential"),
        401 | 403 => (Verdict::NeedsLogin, "it wants a credential, and the profile has none"),
        300..=399 => {
            (Verdict::NotMcp, "a redirect that is not followed, since it leaves the origin or drops the request")
        }
        429 | 502..=504 => (Verdict::Unreachable, "it is not available now"),
        500..=599 => (Verdict::ProtocolError, "it failed to handle the request"),
        _ => (Verdict::NotMcp, "there is no MCP endpoint of this transport at the URL"),
    };
    let hint = matches!(status, 401 | 403).then(|| address.advice.clone());
    let failure = Failure::new(verdict, format!("the server answered HTTP {status}: {meaning}"));
    Failure { hint, ..failure.because(Cause::Http(status)) }
}

pub fn content_type_failure(response: &Response) -> Failure {
    let kind = content_type(response).unwrap_or("untyped content");
    Failure::new(Verdict::NotMcp, format!("the server answered with {kind}, not MCP"))
}

pub fn not_json_rpc() -> Failure {
    Failure::new(Verdict::NotMcp, "the server's answer is not JSON-RPC")
}

pub fn content_type(response: &Response) -> Option<&str> {
    response.headers().get(CONTENT_TYPE)?.to_str().ok()?.split(';').next().map(str::trim)
}

pub fn has_type(response: &Response, wanted: &str) -> bool {
    content_type(response).is_some_and(|kind| kind.eq_ignore_ascii_case(wanted))
}

/// Sends a request with the profile's headers as they are now.
pub async fn send(request: reqwest::RequestBuilder, address: &Address) -> Result<Response, Failure> {
    request.headers(address.headers()).send().await.map_err(|error| request_failure(&error, address))
}

pub async fn body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| Failure::closed())? {
        body.extend_from_slice(&chunk);
        if body.len() > limits::MCP_MESSAGE {
            return Err(Failure::too_large());
        }
    }
    Ok(body)
}

pub fn events(response: Response) -> impl Stream<Item = Result<Sse, Failure>> + Unpin + Send {
    let since_event = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&since_event);
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(std::io::Error::other)?;
        let is_too_large = counted.fetch_add(chunk.len(), Ordering::Relaxed) > limits::MCP_MESSAGE;
        if is_too_large { Err(std::io::Error::other("too large")) } else { Ok(chunk) }
    });
    Box::pin(SseStream::from_bytes_stream(bytes)).map(move |event| {
        let was_too_large = since_event.swap(0, Ordering::Relaxed) > limits::MCP_MESSAGE;
        event.map_err(|_| if was_too_large { Failure::too_large() } else { Failure::closed() })
    })
}

pub fn message_in(event: &Sse) -> Option<Value> {
    let data = event.data.as_ref().filter(|_| event.event.as_ref().is_none_or(|name| name == "message"))?;
    rpc::parse(data.as_bytes())
}
