//! A conversation with an agent over the Agent Client Protocol.

use std::process::Stdio;
use std::sync::OnceLock;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, EnvVariable, HttpHeader, Implementation, InitializeRequest, LoadSessionRequest,
    McpCapabilities, McpServer, McpServerHttp, McpServerSse, McpServerStdio, NewSessionRequest, PermissionOptionKind,
    PromptRequest, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse,
    SelectedPermissionOutcome, SessionId, SessionNotification, SessionUpdate, SetSessionModeRequest, StopReason,
    TextContent,
};
use agent_client_protocol::{Agent, ByteStreams, Client, ErrorCode};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use super::is_attended;
use super::supervisor::{Ending, GRACE, Watch};
use crate::mcp::child::Child;
use crate::mcp::interrupted;
use crate::model::text::{inert, shortened};
use crate::model::{Error, Redactor, Result, Server, Template, Transport};

const HANDSHAKE: Duration = Duration::from_secs(120);
const INTERRUPTED: i32 = 130;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AcpJob {
    /// None when a session is reopened.
    pub prompt: Option<String>,
    pub servers: Vec<AcpServer>,
}

/// The ways to reach one server, the best first. Which is used is known only once the agent has answered.
#[derive(Debug, Serialize, Deserialize)]
pub struct AcpServer {
    name: String,
    ways: Vec<Way>,
}

/// Its values are spelled as in the config, so no variable's value is in it.
#[derive(Debug, Serialize, Deserialize)]
struct Way {
    transport: Transport,
    /// The URL, or the command and its arguments.
    words: Vec<String>,
    /// Headers or variables.
    settings: Vec<(String, String)>,
}

impl AcpServer {
    pub fn new(name: &str, ways: &[Server]) -> Self {
        let way = |server: &Server| {
            let parts = server.parts();
            let words = parts[..parts.len() - server.settings().len()].iter().map(|(_, value)| value.spelled());
            let settings = server.settings().iter().map(|(name, value)| (name.clone(), value.spelled()));
            Way { transport: server.transport(), words: words.collect(), settings: settings.collect() }
        };
        Self { name: name.to_owned(), ways: ways.iter().map(way).collect() }
    }
}

struct Conversation<'a> {
    job: &'a AcpJob,
    watch: &'a Watch<'a>,
    keyboard: Mutex<Lines<BufReader<Stdin>>>,
    session: OnceLock<SessionId>,
    redactor: Redactor,
}

/// What the agent sends unasked.
enum Event {
    Update(Box<SessionUpdate>),
    Question(Box<RequestPermissionRequest>, tokio::sync::oneshot::Sender<RequestPermissionOutcome>),
}

pub(super) async fn converse(job: &AcpJob, watch: &Watch<'_>) -> Result<Ending> {
    let mut child = Child::guarded(watch.spawn(Stdio::piped(), Stdio::piped(), true)?);
    let (stdin, stdout) = child.0.stdin().take().zip(child.0.stdout().take()).ok_or(Error::new("it has no stdio"))?;
    let keyboard = Mutex::new(BufReader::new(tokio::io::stdin()).lines());
    let conversation = Conversation { job, watch, keyboard, session: OnceLock::new(), redactor: redactor(job, watch) };
    let (updates, mut events) = tokio::sync::mpsc::unbounded_channel();
    let questions = updates.clone();
    let talked = Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                updates.send(Event::Update(Box::new(notification.update))).ok();
                Ok(())
            },
            agent_client_protocol::on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                let (answer, answered) = tokio::sync::oneshot::channel();
                questions.send(Event::Question(Box::new(request), answer)).ok();
                let outcome = answered.await.unwrap_or(RequestPermissionOutcome::Cancelled);
                responder.respond(RequestPermissionResponse::new(outcome))
            },
            agent_client_protocol::on_receive_request!(),
        )
        .connect_with(ByteStreams::new(stdin.compat_write(), stdout.compat()), async |agent: ConnectionTo<Agent>| {
            // Events come first, so that all the text of a turn is shown before its end is.
            let ending = tokio::select! {
                biased;
                () = interrupted() => None,
                () = watch.stop_requested() => None,
                () = conversation.attend(&mut events) => None,
                code = conversation.hold(&agent) => Some(code),
            };
            if let (None, Some(session)) = (&ending, conversation.session.get()) {
                agent.send_notification(CancelNotification::new(session.clone()))?;
            }
            Ok(ending)
        })
        .await;
    child.exit_within(GRACE / 5).await;
    child.stop(crate::mcp::child::GRACE).await;
    match talked.map_err(|error| conversation.failure(&error))? {
        Some(code) => Ok(Ending { code: code?, was_stopped: false }),
        None => Ok(Ending { code: INTERRUPTED, was_stopped: true }),
    }
}

/// Knows the values that are sent to the agent, which its errors may repeat.
fn redactor(job: &AcpJob, watch: &Watch<'_>) -> Redactor {
    let mut redactor = watch.host.redactor();
    let ways = job.servers.iter().flat_map(|server| &server.ways);
    let texts = ways.flat_map(|way| way.words.iter().chain(way.settings.iter().map(|(_, value)| value)));
    for template in texts.filter_map(|text| Template::parse(text).ok()) {
        template.variables().filter_map(|name| watch.host.var(name)).for_each(|value| redactor.learn(value));
    }
    redactor
}

impl Conversation<'_> {
    fn failure(&self, error: &agent_client_protocol::Error) -> Error {
        let details = error.data.as_ref().map(|data| format!(" {data}")).unwrap_or_default();
        let said = shortened(&self.redactor.redact(&format!("{}{details}", error.message)), 400);
        let hint = match error.code {
            ErrorCode::AUTH_REQUIRED => "start the agent by itself once, and sign in",
            _ => "check that the harness's command starts an ACP agent, and that the agent works by itself",
        };
        Error::new(format!("the agent failed: {said}")).hint(hint)
    }

    fn note(&self, note: String) -> Result<()> {
        self.watch.output.tell(&format!("note: {note}"));
        self.watch.folder.change(|launch| launch.notes.push(note)).map(drop)
    }

    async fn hold(&self, agent: &ConnectionTo<Agent>) -> Result<i32> {
        let silent = |_| Error::new("the agent did not answer within two minutes").hint("check that it speaks ACP");
        let session = timeout(HANDSHAKE, self.open(agent)).await.map_err(silent)??;
        self.session.get_or_init(|| session.clone());
        let (mut code, mut next) = (0, self.job.prompt.clone());
        if next.is_none() {
            next = self.ask("\n> ").await;
        }
        while let Some(text) = next {
            let request = PromptRequest::new(session.clone(), vec![ContentBlock::Text(TextContent::new(text))]);
            let answer = agent.send_request(request).block_task().await.map_err(|error| self.failure(&error))?;
            tokio::task::yield_now().await;
            self.watch.output.print("\n");
            code = i32::from(answer.stop_reason != StopReason::EndTurn);
            if code != 0 {
                self.note(format!("The agent stopped early: {:?}.", answer.stop_reason))?;
            }
            next = if self.watch.job.is_interactive { self.ask("> ").await } else { None };
        }
        Ok(code)
    }

    async fn open(&self, agent: &ConnectionTo<Agent>) -> Result<SessionId> {
        let (launch, failure) = (self.watch.launch, |error| self.failure(&error));
        let hello = InitializeRequest::new(ProtocolVersion::V1)
            .client_info(Implementation::new("trueup", env!("CARGO_PKG_VERSION")));
        let abilities = agent.send_request(hello).block_task().await.map_err(failure)?.agent_capabilities;
        let mut servers = Vec::new();
        for server in &self.job.servers {
            servers.extend(self.offer(server, &abilities.mcp_capabilities)?);
        }
        if let Some(known) = &launch.conversation {
            if !abilities.load_session {
                return Err(Error::new("this agent cannot reopen a session").hint("start the skill again"));
            }
            let request = LoadSessionRequest::new(known.clone(), &launch.folder).mcp_servers(servers);
            return agent.send_request(request).block_task().await.map(|_| known.clone().into()).map_err(failure);
        }
        let request = NewSessionRequest::new(&launch.folder).mcp_servers(servers);
        let session = agent.send_request(request).block_task().await.map_err(failure)?.session_id;
        self.watch.folder.change(|launch| launch.conversation = Some(session.to_string()))?;
        if let Some(mode) = &launch.agent {
            let request = SetSessionModeRequest::new(session.clone(), mode.clone());
            let refused = |error| failure(error).hint(format!("`{mode}` must be one of the agent's modes"));
            agent.send_request(request).block_task().await.map_err(refused)?;
        }
        Ok(session)
    }

    /// The server in the first way that the agent supports. Any but the best is noted.
    fn offer(&self, server: &AcpServer, supported: &McpCapabilities) -> Result<Option<McpServer>> {
        let AcpServer { name, ways } = server;
        let is_supported = |way: &Way| match way.transport {
            Transport::Stdio => true,
            Transport::StreamableHttp => supported.http,
            Transport::Sse => supported.sse,
        };
        let lack = || format!("the agent does not say that it supports {}", ways[0].transport);
        let position = ways.iter().position(is_supported);
        match position.ok_or_else(lack).and_then(|index| self.entry(name, &ways[index])) {
            Ok(entry) if position == Some(0) => Ok(Some(entry)),
            Ok(entry) => self.note(format!("mcp/{name} goes through the relay: {}.", lack())).map(|()| Some(entry)),
            Err(reason) => self.note(format!("mcp/{name} is left out: {reason}.")).map(|()| None),
        }
    }

    fn entry(&self, name: &str, way: &Way) -> Result<McpServer, String> {
        let host = self.watch.host;
        let expand = |text: &String| {
            let template = Template::parse(text)?;
            template.expand(|variable| host.var(variable)).map_err(|variable| format!("{variable} is not set"))
        };
        let mut words = way.words.iter().map(expand).collect::<Result<Vec<_>, String>>()?;
        let settings = way.settings.iter().map(|(name, value)| Ok((name.clone(), expand(value)?)));
        let (first, settings) = (words.remove(0), settings.collect::<Result<Vec<_>, String>>()?);
        let headers = || settings.iter().map(|(name, value)| HttpHeader::new(name, value)).collect::<Vec<_>>();
        Ok(match way.transport {
            Transport::StreamableHttp => McpServer::Http(McpServerHttp::new(name, first).headers(headers())),
            Transport::Sse => McpServer::Sse(McpServerSse::new(name, first).headers(headers())),
            Transport::Stdio => {
                let program = host.which(&first).ok_or("its command was not found")?;
                let env = settings.iter().map(|(name, value)| EnvVariable::new(name, value)).collect::<Vec<_>>();
                McpServer::Stdio(McpServerStdio::new(name, program).args(words).env(env))
            }
        })
    }

    /// The next line that the user types. None for an empty one, or at the end of the input.
    async fn ask(&self, question: &str) -> Option<String> {
        self.watch.output.print(if is_attended() { question } else { "" });
        self.keyboard.lock().await.next_line().await.ok()?.filter(|line| !line.trim().is_empty())
    }

    async fn attend(&self, events: &mut tokio::sync::mpsc::UnboundedReceiver<Event>) {
        let output = self.watch.output;
        while let Some(event) = events.recv().await {
            match event {
                Event::Question(request, answer) => drop(answer.send(self.decide(&request).await)),
                Event::Update(update) => match *update {
                    SessionUpdate::AgentMessageChunk(chunk) => {
                        if let ContentBlock::Text(content) = chunk.content {
                            output.print(&content.text);
                        }
                    }
                    SessionUpdate::ToolCall(call) => output.tell(&format!("· {}", self.redactor.redact(&call.title))),
                    _ => {}
                },
            }
        }
        std::future::pending().await
    }

    /// Only the user allows anything.
    async fn decide(&self, request: &RequestPermissionRequest) -> RequestPermissionOutcome {
        let (call, options) = (&request.tool_call.fields, &request.options);
        let title = self.redactor.redact(call.title.as_deref().unwrap_or("a tool call"));
        let mut chosen = None;
        if is_attended() && !self.watch.job.is_headless {
            let input =
                call.raw_input.as_ref().map(|input| self.redactor.redact(&input.to_string())).unwrap_or_default();
            let list: String =
                (1..).zip(options).map(|(number, option)| format!("  {number}. {}\n", inert(&option.name))).collect();
            let question =
                format!("\nThe agent asks for permission: {} {input}\n{list}Number [refuse]: ", inert(&title));
            let number = self.ask(&question).await.and_then(|line| line.trim().parse::<usize>().ok());
            chosen = number.and_then(|number| options.get(number.checked_sub(1)?));
        } else {
            self.note(format!("Refused, since nobody is there to ask: {title}")).ok();
        }
        match chosen.or_else(|| options.iter().find(|option| option.kind == PermissionOptionKind::RejectOnce)) {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            None => RequestPermissionOutcome::Cancelled,
        }
    }
}
