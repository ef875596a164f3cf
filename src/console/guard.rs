//! Lets in only the user's own browser, and only from the console's own pages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Console;
use super::request::{Params, cookie};
use crate::host::random;
use crate::model::{Digest, Result};

const ON_EVERY_RESPONSE: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

pub struct Guard {
    port: u16,
    token: String,
    /// Stands for the token once.
    ticket: String,
    is_ticket_used: AtomicBool,
}

type Refusal = (StatusCode, &'static str);

pub fn random_key() -> Result<String> {
    Ok(hex::encode(random::<32>()?))
}

/// Digests are compared, so that the time it takes tells nothing of the key.
fn is_key(given: &str, key: &str) -> bool {
    Digest::of(given) == Digest::of(key)
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: random_key()?, ticket: random_key()?, is_ticket_used: AtomicBool::default() })
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("{}/?token={}", self.origin(), self.token)
    }

    pub fn url_for_one_visit(&self) -> String {
        format!("{}/?token={}", self.origin(), self.ticket)
    }

    /// Ports share their cookies, so each console needs a name of its own.
    fn cookie_name(&self) -> String {
        format!("trueup-{}", self.port)
    }

    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
    }

    /// Whether the request has brought the token in its URL, and so is due the cookie.
    fn check(&self, method: &Method, query: &str, headers: &HeaderMap) -> Result<bool, Refusal> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbidden = |why| Err((StatusCode::FORBIDDEN, why));
        let Some(host) = text("host").filter(|host| self.is_own_host(host)) else {
            return forbidden("The console answers only as 127.0.0.1 or localhost, at its own port.\n");
        };
        let origin = text("origin");
        if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return forbidden("The console takes no requests from other origins.\n");
        }
        let params = Params::parse(query);
        let given = params.get("token");
        let is_in_url = is_key(given, &self.token)
            || (is_key(given, &self.ticket) && !self.is_ticket_used.swap(true, Ordering::Relaxed));
        if !is_in_url && !cookie(headers, &self.cookie_name()).any(|value| is_key(value, &self.token)) {
            return Err((StatusCode::UNAUTHORIZED, "Open the URL that `trueup console` printed, with its token.\n"));
        }
        // A page on another port of this machine counts as the same site, so the browser sends it with the cookie.
        let is_foreign = text("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site));
        if (is_foreign && !is_in_url) || (!method.is_safe() && origin.is_none()) {
            return forbidden("The console takes requests only from its own pages.\n");
        }
        Ok(is_in_url)
    }
}

pub async fn admit(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let guard = &console.guard;
    let mut response = match guard.check(request.method(), request.uri().query().unwrap_or_default(), request.headers())
    {
        Err(refusal) => refusal.into_response(),
        Ok(_) if console.is_read_only && !request.method().is_safe() => {
            (StatusCode::FORBIDDEN, "This console is read-only.\n").into_response()
        }
        Ok(false) => next.run(request).await,
        Ok(true) => {
            let cookie = format!("{}={}; Path=/; HttpOnly; SameSite=Strict", guard.cookie_name(), guard.token);
            ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response()
        }
    };
    for (name, value) in ON_EVERY_RESPONSE {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
