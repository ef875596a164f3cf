//! A legacy client on a modern server.
//!
//! A modern server cannot send requests. It ends a call with `input_required`, so we put those questions to the client as
//! requests and repeat the call with the answers. It sends notifications only to a listener, so we listen for the client.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

use super::{ACKNOWLEDGED, INPUT_REQUIRED, LISTS, Out, Translator, with_shared_members};
use crate::document::value::{put, take};
use crate::mcp::rpc::{self, CANCELLED, Identity, Kind, LISTEN};

pub struct LegacyClient {
    greeting: Value,
    identity: Identity,
    version: String,
    log_level: Option<Value>,
    /// By the id under which the server knows each.
    calls: HashMap<Value, Call>,
    /// For each question that the client has yet to answer, its call and its key.
    questions: HashMap<Value, (Value, String)>,
    subscribed: BTreeSet<String>,
    listener: Option<Value>,
    ids: usize,
}

struct Call {
    /// As the client sent it.
    request: Value,
    state: Option<Value>,
    answers: Map<String, Value>,
}

impl LegacyClient {
    pub fn new(greeting: Value, identity: Identity, version: &str) -> Self {
        let (calls, questions, subscribed) = Default::default();
        let version = version.to_owned();
        Self { greeting, identity, version, log_level: None, calls, questions, subscribed, listener: None, ids: 0 }
    }

    fn new_id(&mut self) -> Value {
        self.ids += 1;
        format!("trueup-relay-{}", self.ids).into()
    }

    fn send(&mut self, id: Value, mut call: Call) -> Out {
        let mut params = self.identity.stamped(call.request["params"].clone());
        if let Some(level) = &self.log_level {
            put(&mut params, &["_meta", rpc::META_LOG_LEVEL], level.clone());
        }
        if let Some(state) = call.state.take() {
            params["requestState"] = state;
        }
        if !call.answers.is_empty() {
            params["inputResponses"] = std::mem::take(&mut call.answers).into();
        }
        let request = rpc::request(id.clone(), call.request["method"].as_str().unwrap_or_default(), params);
        self.calls.insert(id, call);
        Out::Server(request)
    }

    /// Sends a call again once none of its questions is open.
    fn resume(&mut self, id: &Value) -> Option<Out> {
        if self.questions.values().any(|(call, _)| call == id) {
            return None;
        }
        let (call, new_id) = (self.calls.remove(id)?, self.new_id());
        Some(self.send(new_id, call))
    }

    /// Replaces the listener with one for all that the client now expects to hear of.
    fn listen(&mut self) -> Vec<Out> {
        let changing = LISTS.iter().filter(|(list, _)| self.greeting["capabilities"][list]["listChanged"] == true);
        let mut filter: Map<String, Value> = changing.map(|(_, key)| ((*key).to_owned(), true.into())).collect();
        if !self.subscribed.is_empty() {
            filter.insert("resourceSubscriptions".into(), self.subscribed.iter().cloned().collect());
        }
        let cancel = self.listener.take().map(rpc::cancellation);
        self.listener = (!filter.is_empty()).then(|| self.new_id());
        let params = self.identity.stamped(json!({"notifications": filter}));
        let listen = self.listener.clone().map(|id| rpc::request(id, LISTEN, params));
        cancel.into_iter().chain(listen).map(Out::Server).collect()
    }

    fn answer(&mut self, id: &Value, response: &Value) -> Option<Out> {
        let (call_id, key) = self.questions.remove(id)?;
        let Some(answer) = response.get("result") else {
            let call = self.calls.remove(&call_id)?;
            return Some(Out::Client(json!({"jsonrpc": "2.0", "id": call.request["id"], "error": response["error"]})));
        };
        self.calls.get_mut(&call_id)?.answers.insert(key, answer.clone());
        self.resume(&call_id)
    }
}

impl Translator for LegacyClient {
    fn of_client(&mut self, message: Value) -> Vec<Out> {
        let done = |id| Out::Client(rpc::result(id, json!({})));
        match rpc::kind(&message) {
            Kind::Request { id, method: rpc::INITIALIZE } => {
                let info = self.greeting["_meta"].get(rpc::META_SERVER).cloned().unwrap_or(Identity::ours().info);
                let result = json!({"protocolVersion": self.version, "capabilities": {}, "serverInfo": info});
                vec![Out::Client(rpc::result(id, with_shared_members(result, &self.greeting)))]
            }
            Kind::Request { id, method: "ping" } => vec![done(id)],
            Kind::Request { id, method: "logging/setLevel" } => {
                self.log_level = message["params"].get("level").cloned();
                vec![done(id)]
            }
            Kind::Request { id, method: method @ ("resources/subscribe" | "resources/unsubscribe") } => {
                let uri = message["params"]["uri"].as_str().unwrap_or_default();
                self.subscribed.retain(|other| other != uri);
                self.subscribed.extend((method == "resources/subscribe").then(|| uri.to_owned()));
                self.listen().into_iter().chain([done(id)]).collect()
            }
            Kind::Request { id, .. } => {
                // The listener ends with its connection, and is lacking on one that was made again.
                let mut outs = if self.listener.is_none() { self.listen() } else { Vec::new() };
                outs.push(self.send(id.clone(), Call { request: message.clone(), state: None, answers: Map::new() }));
                outs
            }
            Kind::Notification { method: rpc::INITIALIZED } => self.listen(),
            Kind::Notification { method: CANCELLED } => {
                let cancelled = self.calls.extract_if(|_, call| call.request["id"] == message["params"]["requestId"]);
                cancelled.map(|(id, _)| Out::Server(rpc::cancellation(id))).collect()
            }
            // The modern era has no other notification from a client.
            Kind::Notification { .. } => Vec::new(),
            Kind::Response { id } => self.answer(id, &message).into_iter().collect(),
        }
    }

    fn of_server(&mut self, mut message: Value) -> Vec<Out> {
        let id = match rpc::kind(&message) {
            Kind::Response { id } => id.clone(),
            Kind::Notification { method: ACKNOWLEDGED } => return Vec::new(),
            _ => {
                take(&mut message, &["params", "_meta", rpc::META_SUBSCRIPTION]);
                return vec![Out::Client(message)];
            }
        };
        // A server that knows no such method is not asked again.
        self.listener.take_if(|listener| *listener == id && message["error"]["code"] != rpc::METHOD_NOT_FOUND);
        let Some(mut call) = self.calls.remove(&id) else { return Vec::new() };
        if message["result"]["resultType"] != INPUT_REQUIRED {
            message["id"] = call.request["id"].take();
            // Legacy clients check some results for being exactly empty.
            if let Some(result) = message.get_mut("result") {
                take(result, &["resultType"]);
                keep_output_to_objects(result, &call.request["method"]);
            }
            return vec![Out::Client(message)];
        }
        call.state = message["result"].get("requestState").cloned();
        self.calls.insert(id.clone(), call);
        let mut outs = Vec::new();
        for (key, question) in message["result"]["inputRequests"].as_object().into_iter().flatten() {
            let (asked, mut params) = (self.new_id(), question.get("params").cloned().unwrap_or_else(|| json!({})));
            if params["mode"] == "url" && params.get("elicitationId").is_none() {
                params["elicitationId"] = asked.as_str().map_or_else(|| asked.to_string(), str::to_owned).into();
            }
            self.questions.insert(asked.clone(), (id.clone(), key.clone()));
            outs.push(Out::Client(rpc::request(asked, question["method"].as_str().unwrap_or_default(), params)));
        }
        outs.extend(self.resume(&id));
        outs
    }
}

/// In the legacy era a tool's structured output, and its schema, must be an object. Anything else fails the whole answer.
fn keep_output_to_objects(result: &mut Value, method: &Value) {
    let Some(result) = result.as_object_mut() else { return };
    if method == "tools/list" {
        let tools = result.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten();
        for tool in tools.filter_map(Value::as_object_mut) {
            tool.retain(|key, schema| key != "outputSchema" || schema["type"] == "object");
        }
    } else if method == "tools/call" && result.get("structuredContent").is_some_and(|output| !output.is_object()) {
        let output = result.shift_remove("structuredContent").unwrap_or_default();
        let spells_it = |block: &Value| {
            block["text"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()).as_ref() == Some(&output)
        };
        let blocks = result.entry("content").or_insert(json!([])).as_array_mut();
        if let Some(blocks) = blocks.filter(|blocks| !blocks.iter().any(spells_it)) {
            blocks.push(json!({"type": "text", "text": output.to_string()}));
        }
    }
}
