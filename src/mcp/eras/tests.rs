//! The orders of events that a real connection seldom gives.

use serde_json::{Value, json};

use super::{Out, Translator, translator};
use crate::mcp::rpc::{self, Identity, cancellation, error, notification, request, result};
use crate::model::Era;

fn between(client: Era, server: Era) -> Box<dyn Translator> {
    let greeting = json!({"capabilities": {"logging": {}, "resources": {"subscribe": true}}});
    translator(client, server, greeting, Identity::ours(), rpc::LEGACY.as_str())
}

/// The messages, of which there must be so many, all for that side.
#[track_caller]
fn sent<const N: usize>(outs: Vec<Out>, side: fn(Value) -> Out) -> [Value; N] {
    let message = |out: Out| {
        let (Out::Client(message) | Out::Server(message)) = &out;
        assert_eq!(out, side(message.clone()));
        message.clone()
    };
    outs.into_iter().map(message).collect::<Vec<_>>().try_into().unwrap()
}

/// A legacy client's call 1, at which a modern server has asked two questions.
fn asked_twice() -> (Box<dyn Translator>, [Value; 2]) {
    let mut eras = between(Era::Legacy, Era::Modern);
    eras.of_client(request(1, "tools/call", json!({"name": "ask"})));
    let questions = json!({"a": {"method": "roots/list"}, "b": {"method": "elicitation/create"}});
    let asked = json!({"resultType": "input_required", "inputRequests": questions, "requestState": "s"});
    let questions = sent(eras.of_server(result(&1.into(), asked)), Out::Client);
    (eras, questions)
}

#[test]
fn a_call_is_repeated_under_a_new_id_once_all_its_questions_are_answered() {
    let (mut eras, [a, b]) = asked_twice();
    assert_eq!(eras.of_client(result(&b["id"], json!({"n": 2}))), []);
    let [again] = sent(eras.of_client(result(&a["id"], json!({"n": 1}))), Out::Server);
    assert_eq!(again["params"]["inputResponses"], json!({"a": {"n": 1}, "b": {"n": 2}}));
    assert_eq!(again["params"]["requestState"], "s");
    assert_ne!(again["id"], 1);
    assert_eq!(eras.of_client(cancellation(1)), [Out::Server(cancellation(again["id"].clone()))]);
    assert_eq!(eras.of_server(result(&again["id"], json!({}))), []);
}

#[test]
fn a_refused_question_fails_its_call_once() {
    let (mut eras, [a, b]) = asked_twice();
    assert_eq!(eras.of_client(error(&a["id"], -1, "no")), [Out::Client(error(&1.into(), -1, "no"))]);
    assert_eq!(eras.of_client(error(&b["id"], -1, "no")), []);
}

#[test]
fn a_listener_that_has_ended_is_replaced_at_the_next_request() {
    let mut eras = between(Era::Legacy, Era::Modern);
    let mut outs = eras.of_client(request(1, "resources/subscribe", json!({"uri": "owl:a"})));
    assert_eq!(outs.pop(), Some(Out::Client(result(&1.into(), json!({})))));
    let [listen] = sent(outs, Out::Server);
    assert_eq!(listen["params"]["notifications"], json!({"resourceSubscriptions": ["owl:a"]}));
    assert_eq!(eras.of_server(error(&listen["id"], rpc::INTERNAL_ERROR, "gone")), []);
    let [again, _] = sent(eras.of_client(request(2, "tools/list", json!({}))), Out::Server);
    assert_eq!(again["params"], listen["params"]);
}

/// A modern client's call, at which a legacy server has asked question 9: the server's id for it, and its state.
fn away() -> (Box<dyn Translator>, Value, Value) {
    let mut eras = between(Era::Modern, Era::Legacy);
    let [call] = sent(eras.of_client(request(1, "tools/call", json!({"_meta": {"progressToken": "p"}}))), Out::Server);
    let [asked] = sent(eras.of_server(request(9, "roots/list", json!({}))), Out::Client);
    (eras, call["id"].clone(), asked["result"]["requestState"].clone())
}

#[test]
fn a_response_waits_for_a_client_that_is_away() {
    let (mut eras, id, state) = away();
    assert_eq!(eras.of_server(result(&id, json!({}))), []);
    let done = result(&2.into(), json!({"resultType": "complete"}));
    assert_eq!(eras.of_client(request(2, "tools/call", json!({"requestState": state}))), [Out::Client(done)]);
    let [late] = sent(eras.of_client(request(3, "tools/call", json!({"requestState": state}))), Out::Client);
    assert_eq!(late["error"]["code"], rpc::INTERNAL_ERROR);
}

#[test]
fn progress_follows_the_open_try_and_a_withdrawn_question_is_not_asked_again() {
    let (mut eras, _, state) = away();
    let progress = |token| notification("notifications/progress", json!({"progressToken": token}));
    assert_eq!(eras.of_server(progress("p")), []);
    assert_eq!(eras.of_server(cancellation(9)), []);
    let again = json!({"requestState": state, "_meta": {"progressToken": "q"}});
    assert_eq!(eras.of_client(request(2, "tools/call", again)), []);
    assert_eq!(eras.of_server(progress("p")), [Out::Client(progress("q"))]);
}

#[test]
fn a_modern_client_gets_logs_only_when_it_asks_and_requests_never() {
    let mut eras = between(Era::Modern, Era::Legacy);
    let log = notification("notifications/message", json!({"level": "info"}));
    assert_eq!(eras.of_server(log.clone()), []);
    assert_eq!(eras.of_server(request(1, "ping", json!({}))), [Out::Server(result(&1.into(), json!({})))]);
    let [refusal] = sent(eras.of_server(request(2, "roots/list", json!({}))), Out::Server);
    assert_eq!(refusal["error"]["code"], rpc::METHOD_NOT_FOUND);

    let call = request(1, "tools/call", json!({"_meta": {rpc::META_LOG_LEVEL: "info"}}));
    let [level, _] = sent(eras.of_client(call), Out::Server);
    assert_eq!((&level["method"], &level["params"]["level"]), (&json!("logging/setLevel"), &json!("info")));
    assert_eq!(eras.of_server(log.clone()), [Out::Client(log)]);
}

#[test]
fn a_legacy_client_gets_only_objects_as_structured_output() {
    let mut eras = between(Era::Legacy, Era::Modern);
    let mut answer = |method, answer| {
        eras.of_client(request(1, method, json!({})));
        let [message] = sent(eras.of_server(result(&1.into(), answer)), Out::Client);
        message["result"].clone()
    };
    let (of_list, of_map) = (json!({"outputSchema": {"type": "array"}}), json!({"outputSchema": {"type": "object"}}));
    assert_eq!(answer("tools/list", json!({"tools": [of_list, of_map]})), json!({"tools": [{}, of_map]}));
    let as_text = json!({"content": [{"type": "text", "text": "[1]"}]});
    assert_eq!(answer("tools/call", json!({"structuredContent": [1]})), as_text);
    assert_eq!(answer("tools/call", json!({"structuredContent": [1], "content": as_text["content"]})), as_text);
    assert_eq!(answer("tools/call", json!({"structuredContent": {"n": 1}})), json!({"structuredContent": {"n": 1}}));
}

#[test]
fn a_legacy_client_gets_an_id_with_a_page_to_visit() {
    let mut eras = between(Era::Legacy, Era::Modern);
    eras.of_client(request(1, "tools/call", json!({})));
    let question = json!({"method": "elicitation/create", "params": {"mode": "url", "url": "https://owl.test"}});
    let asked = json!({"resultType": "input_required", "inputRequests": {"a": question}});
    let [question] = sent(eras.of_server(result(&1.into(), asked)), Out::Client);
    assert!(question["params"]["elicitationId"].is_string());
}
