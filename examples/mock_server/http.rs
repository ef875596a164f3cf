//! Streamable HTTP and legacy SSE, with a thread for each connection.

use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::actions::Outlet;
use crate::wire::{Reply, Request};
use crate::{Era, Fault, Options, Transport, actions, flood, hang, protocol};

const JSON: (&str, &str) = ("Content-Type", "application/json");
const EVENTS: (&str, &str) = ("Content-Type", "text/event-stream");
const MESSAGES: &str = "/messages/";

struct Server<'a> {
    options: &'a Options,
    /// The event streams of legacy SSE. A client posts to `MESSAGES` and its stream's index.
    streams: Mutex<Vec<Outlet>>,
    /// Another process has another, as a server that has been restarted does.
    session: String,
}

pub fn serve(options: &Options) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))?;
    println!("http://{}{}", listener.local_addr()?, options.path);
    let server = &Server { options, streams: Mutex::default(), session: format!("mock-{}", std::process::id()) };
    std::thread::scope(|scope| {
        for stream in listener.incoming() {
            let stream = stream?;
            // A client that hangs up ends its own thread and nothing else.
            scope.spawn(move || server.converse(&stream));
        }
        Ok(())
    })
}

impl Server<'_> {
    fn converse(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        while let Some(request) = Request::read(&mut reader)? {
            let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
            let token = request.header("authorization").strip_prefix("Bearer ");
            self.options.record(json!({"verb": request.verb, "path": request.target, "headers": request.headers,
                                       "message": message, "token": token}))?;
            self.route(&request, &message, token, Reply { stream, head_only: request.verb == "HEAD" })?;
        }
        Ok(())
    }

    fn route(&self, request: &Request, message: &Value, token: Option<&str>, mut reply: Reply) -> io::Result<()> {
        let options = self.options;
        if options.has(Fault::Hang) {
            hang();
        }
        if options.has(Fault::Flood) {
            reply.open_ended(&[if options.sse_replies || request.verb == "GET" { EVENTS } else { JSON }])?;
            if options.sse_replies || request.verb == "GET" {
                reply.stream.write_all(b"data: ")?;
            }
            return flood(reply.stream);
        }
        if options.has(Fault::Html) {
            return reply.whole(200, &[("Content-Type", "text/html")], "<!doctype html><title>Sign in</title>");
        }
        if let Some(status) = options.status {
            return reply.whole(status, &[JSON], &self.refusal(request));
        }
        if let Some(location) = options.redirect.as_deref().filter(|_| request.path() == options.path) {
            return reply.whole(options.redirect_status, &[("Location", location)], "");
        }
        let at_endpoint = request.path() == options.redirect.as_ref().unwrap_or(&options.path);
        let stream_index = request.path().strip_prefix(MESSAGES).and_then(|index| index.parse().ok());
        if !at_endpoint && stream_index.is_none() {
            return reply.whole(404, &[], "");
        }
        let required = options.token_file.as_ref().map(fs_err::read_to_string).transpose()?.or(options.token.clone());
        if required.is_some() && required.as_deref() != token {
            return reply.whole(401, &[JSON, ("WWW-Authenticate", r#"Bearer realm="mock""#)], &self.refusal(request));
        }
        match (options.transport, request.verb.as_str(), stream_index) {
            (Transport::Http, "POST", None) => self.post(request, message, reply),
            (Transport::Http, "DELETE", None) if options.sessions => reply.whole(200, &[], ""),
            (Transport::Http, "GET", None) if options.actions => self.hold_stream(reply, required),
            (Transport::Sse, "GET", None) => self.open_stream(reply),
            (Transport::Sse, "POST", Some(index)) => self.post_to_stream(index, request, message, reply),
            _ => reply.whole(405, &[], ""),
        }
    }

    fn refusal(&self, request: &Request) -> String {
        let quoted = if self.options.has(Fault::EchoToken) { request.header("authorization") } else { "the request" };
        json!({"error": {"message": format!("refused {quoted}")}}).to_string()
    }

    fn post(&self, request: &Request, message: &Value, mut reply: Reply) -> io::Result<()> {
        let options = self.options;
        if ![JSON.1, EVENTS.1].iter().all(|kind| request.header("accept").contains(kind)) {
            return reply.whole(406, &[], "");
        }
        let stateless = options.era != Era::Legacy && protocol::modern_version(message).is_some();
        let starts_session = options.sessions && message["method"] == "initialize";
        if options.sessions && !stateless && !starts_session && request.header("mcp-session-id") != self.session {
            let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No session"}});
            return reply.whole(400, &[JSON], &error.to_string());
        }
        if actions::takes(options, message) {
            return self.perform(message, reply);
        }
        let Some(response) = protocol::respond(options, message, request.header("authorization")) else {
            return reply.whole(202, &[], "");
        };
        if response["error"]["code"] == protocol::UNSUPPORTED_VERSION {
            return reply.whole(400, &[JSON], &response.to_string());
        }
        let mut headers = vec![if options.sse_replies { EVENTS } else { JSON }];
        headers.extend(starts_session.then_some(("Mcp-Session-Id", self.session.as_str())));
        if !options.sse_replies {
            return reply.whole(200, &headers, &response.to_string());
        }
        let note =
            json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "hi"}});
        let split = response.to_string().replacen(',', ",\ndata: ", 1);
        let events = format!("id: 0\ndata:\n\ndata: {note}\n\nevent: message\ndata: {split}\n\n");
        if options.has(Fault::HoldStream) {
            reply.open_ended(&headers)?;
            return reply.stream.write_all(events.as_bytes());
        }
        reply.whole(200, &headers, &events)
    }

    /// Logs the method `hung-up` if the client closes the stream first, which is how the modern era cancels.
    fn perform(&self, message: &Value, mut reply: Reply) -> io::Result<()> {
        let (outlet, stream, request) = (events(&mut reply)?, reply.stream.try_clone()?, message.clone());
        let action =
            std::thread::spawn(move || actions::perform(&request, &outlet).then(|| stream.shutdown(Shutdown::Write)));
        reply.stream.peek(&mut [0]).ok();
        if action.is_finished() { Ok(()) } else { self.options.record(json!({"message": {"method": "hung-up"}})) }
    }

    /// The stream ends when the token in the file changes.
    fn hold_stream(&self, mut reply: Reply, token: Option<String>) -> io::Result<()> {
        actions::listen(events(&mut reply)?);
        let Some(file) = &self.options.token_file else { return Ok(()) };
        while fs_err::read_to_string(file).ok() == token {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        reply.stream.shutdown(Shutdown::Both)
    }

    fn open_stream(&self, mut reply: Reply) -> io::Result<()> {
        let mut streams = self.streams.lock().unwrap();
        let endpoint = format!("event: endpoint\ndata: {MESSAGES}{}\n\n", streams.len());
        let outlet = events(&mut reply)?;
        actions::listen(outlet.clone());
        streams.push(outlet);
        reply.stream.write_all(endpoint.as_bytes())
    }

    fn post_to_stream(&self, index: usize, request: &Request, message: &Value, mut reply: Reply) -> io::Result<()> {
        reply.whole(202, &[], "")?;
        let outlet = self.streams.lock().unwrap().get(index).ok_or(io::ErrorKind::NotFound)?.clone();
        if actions::takes(self.options, message) {
            let message = message.clone();
            std::thread::spawn(move || actions::perform(&message, &outlet));
        } else if let Some(response) = protocol::respond(self.options, message, request.header("authorization")) {
            outlet(&response);
        }
        Ok(())
    }
}

fn events(reply: &mut Reply) -> io::Result<Outlet> {
    reply.open_ended(&[EVENTS])?;
    Ok(actions::outlet(reply.stream.try_clone()?, "event: message\ndata: ", "\n\n"))
}
