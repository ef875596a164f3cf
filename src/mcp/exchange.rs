//! The HTTP exchanges that rmcp's streamable transport asks for.
//!
//! rmcp's types drop the members that they do not know, and the relay must not. So messages travel here as plain JSON,
//! and rmcp gets typed copies, from which it keeps the session, the protocol's headers and the event streams in order.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use futures::StreamExt;
use futures::stream::BoxStream;
use http::header::ACCEPT;
use http::{HeaderName, HeaderValue, Method};
use rmcp::model::{ClientJsonRpcMessage, ClientResult, CustomResult, GetExtensions, JsonRpcMessage};
use rmcp::transport::common::http_header::{
    EVENT_STREAM_MIME_TYPE as EVENTS, HEADER_LAST_EVENT_ID, HEADER_SESSION_ID, JSON_MIME_TYPE as JSON,
};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use serde::Deserialize;
use serde_json::Value;
use sse_stream::Sse;
use tokio::sync::{Notify, mpsc};

use super::endpoint::Address;
use super::failure::{Cause, Failure};
use super::http::{self as plain, content_type_failure, has_type, not_json_rpc, status_failure};
use super::rpc::{self, Kind};
use super::wire::Event;

use crate::host::locked;

pub type Error = StreamableHttpError<Failure>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

#[derive(Clone)]
pub struct Exchange {
    client: reqwest::Client,
    address: Address,
    incoming: mpsc::Sender<Event>,
    /// The ids of the requests that have no response yet.
    open: Arc<Mutex<HashSet<Value>>>,
    /// Tells of each new request.
    asked: Arc<Notify>,
}

/// A message as it was given to us, which rides along with its typed copy.
#[derive(Clone)]
struct Original(Arc<Value>);

impl Exchange {
    pub fn new(client: reqwest::Client, address: Address, incoming: mpsc::Sender<Event>) -> Self {
        Self { client, address, incoming, open: Arc::default(), asked: Arc::default() }
    }

    fn open(&self) -> MutexGuard<'_, HashSet<Value>> {
        locked(&self.open)
    }

    /// Takes note of an outgoing message, and gives rmcp's copy of it.
    pub fn typed(&self, message: &Arc<Value>) -> Option<ClientJsonRpcMessage> {
        let mut typed = ClientJsonRpcMessage::deserialize(&**message).ok()?;
        let original = Original(Arc::clone(message));
        match &mut typed {
            JsonRpcMessage::Request(request) => {
                self.open().insert(message["id"].clone());
                self.asked.notify_waiters();
                request.request.extensions_mut().insert(original);
            }
            JsonRpcMessage::Notification(notification) => {
                self.open().remove(rpc::cancelled_id(message).unwrap_or(&Value::Null));
                notification.notification.extensions_mut().insert(original);
            }
            JsonRpcMessage::Response(response) => {
                response.result = ClientResult::CustomResult(CustomResult(message["result"].clone()));
            }
            JsonRpcMessage::Error(_) => {}
        }
        Some(typed)
    }

    /// Passes on a server's message. Of responses, only the first to an open request goes through.
    pub async fn deliver(&self, message: Value) {
        if !matches!(rpc::kind(&message), Kind::Response { id } if !self.open().remove(id)) {
            self.incoming.send(Event::Message(message)).await.ok();
        }
    }

    /// Says that the connection has ended, without waiting for rmcp to let go of it.
    pub async fn close(&self, failure: Failure) {
        self.incoming.send(Event::Closed(failure)).await.ok();
    }

    pub async fn undelivered(&self, message: Arc<Value>, failure: Failure) {
        self.open().remove(rpc::request_id(&message).unwrap_or(&Value::Null));
        self.incoming.send(Event::Undelivered(Arc::unwrap_or_clone(message), failure)).await.ok();
    }

    fn request(&self, method: Method, session: Option<&str>, headers: Headers) -> reqwest::RequestBuilder {
        let request = self.client.request(method, self.address.url.clone()).headers(headers.into_iter().collect());
        let request = session.into_iter().fold(request, |request, id| request.header(HEADER_SESSION_ID, id));
        request.header(ACCEPT, format!("{JSON}, {EVENTS}"))
    }

    fn refusal(&self, status: http::StatusCode) -> Error {
        Error::Client(status_failure(status.as_u16(), &self.address))
    }

    fn delivering(&self, response: reqwest::Response) -> Events {
        let exchange = self.clone();
        plain::events(response).then(move |event| exchange.clone().deliver_event(event)).boxed()
    }

    async fn deliver_event(self, event: Result<Sse, Failure>) -> Result<Sse, SseError> {
        match event {
            Ok(event) => {
                let message = plain::message_in(&event);
                let data = message.as_ref().map(Value::to_string);
                if let Some(message) = message {
                    self.deliver(message).await;
                }
                Ok(Sse { data, ..event })
            }
            Err(failure) => {
                // A stream that broke off may be resumed. One that is over the limit would only be so again.
                if failure.cause != Cause::Closed {
                    self.close(failure.clone()).await;
                }
                Err(SseError::Body(Box::new(failure)))
            }
        }
    }
}

fn original(typed: &ClientJsonRpcMessage) -> serde_json::Result<Arc<Value>> {
    let kept = match typed {
        JsonRpcMessage::Request(request) => request.request.extensions().get::<Original>(),
        JsonRpcMessage::Notification(notification) => notification.notification.extensions().get::<Original>(),
        _ => None,
    };
    kept.map_or_else(|| serde_json::to_value(typed).map(Arc::new), |kept| Ok(Arc::clone(&kept.0)))
}

impl StreamableHttpClient for Exchange {
    type Error = Failure;

    async fn post_message(
        &self,
        _: Arc<str>,
        typed: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        let message = original(&typed)?;
        let request = self.request(Method::POST, session.as_deref(), headers).json(&*message);
        let response = plain::send(request, &self.address).await.map_err(Error::Client)?;
        let (status, id) = (response.status(), rpc::request_id(&message));
        let new_session = response.headers().get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok()).map(str::to_owned);
        match status.as_u16() {
            202 | 204 => return Ok(Posted::Accepted),
            200..=299 if id.is_none() => return Ok(Posted::Accepted),
            200..=299 if has_type(&response, EVENTS) => return Ok(Posted::Sse(self.delivering(response), new_session)),
            200..=299 if !has_type(&response, JSON) => return Err(Error::Client(content_type_failure(&response))),
            404 if session.is_some() => return Err(Error::SessionExpired),
            300..=399 | 401 | 403 | 429 => return Err(self.refusal(status)),
            _ => {}
        }
        let body = plain::body(response).await.map_err(Error::Client)?;
        // The specification asks for 404, but many servers say with 400 that they have forgotten a session.
        if status == 400 && session.is_some() && String::from_utf8_lossy(&body).to_lowercase().contains("session") {
            return Err(Error::SessionExpired);
        }
        let Some((mut reply, id)) = rpc::parse(&body).filter(|reply| reply.get("method").is_none()).zip(id) else {
            return Err(if status.is_success() { Error::Client(not_json_rpc()) } else { self.refusal(status) });
        };
        // A server that refuses a request unread cannot know its id.
        reply["id"] = id.clone();
        let typed = Deserialize::deserialize(&reply).map_err(|_| Error::Client(not_json_rpc()))?;
        self.deliver(reply).await;
        Ok(Posted::Json(typed, new_session))
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let request = self.request(Method::GET, session.as_deref(), headers);
        let request = last_event.into_iter().fold(request, |request, id| request.header(HEADER_LAST_EVENT_ID, id));
        let response = plain::send(request, &self.address).await.map_err(Error::Client);
        let stream = response.and_then(|response| match response.status().as_u16() {
            200 if has_type(&response, EVENTS) => Ok(self.delivering(response)),
            404 if session.is_some() => Err(Error::SessionExpired),
            200 | 400 | 404 | 405 => Err(Error::ServerDoesNotSupportSse),
            _ => Err(self.refusal(response.status())),
        });
        // rmcp has only a few tries. While nobody waits, they are saved for after the next request, which renews the token.
        if matches!(stream, Err(Error::Client(_))) && self.open().is_empty() {
            self.asked.notified().await;
        }
        stream
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let request = self.request(Method::DELETE, Some(&session), headers);
        plain::send(request, &self.address).await.map(drop).map_err(Error::Client)
    }
}
