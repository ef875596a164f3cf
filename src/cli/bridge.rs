//! The commands of the bridge.

use std::io::IsTerminal;

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;

use super::args::Global;
use super::output;
use crate::engine::{BridgeChange, Engine, Exit};
use crate::gateway::status::{Approvals, BridgeStatus, ItemStatus, ToolStatus};
use crate::gateway::{Loaded, Mode};
use crate::host::Host;
use crate::model::text::{counted, timestamp};
use crate::model::{Error, Result};
use crate::report::table::{Cell, Table, Tone, or_else};
use crate::store::bridge::Answer;
use crate::store::conversations::{Pending, Presence};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum BridgeCommand {
    /// Give every client the bridge's entry, and start each server once to record its tools
    #[command(after_help = "Example:\n  trueup bridge connect --client claude-code --dry-run")]
    Connect {
        /// Start no server; one is shared only after `bridge load`
        #[arg(long)]
        no_load: bool,
    },
    /// Take the bridge's entry out of the clients
    #[command(after_help = "Example:\n  trueup bridge disconnect")]
    Disconnect,
    /// Speak MCP on stdio; clients start this
    #[command(after_help = "Example:\n  trueup bridge serve --client codex")]
    Serve,
    /// List what is shared and the open conversations, or one item's tools
    #[command(after_help = "Examples:\n  trueup bridge list --client codex\n  trueup bridge list github")]
    List {
        item: Option<String>,
        #[command(flatten)]
        within: Within,
    },
    /// Start servers once and record their tools
    #[command(after_help = "Example:\n  trueup bridge load github")]
    Load {
        /// Default: every server that is on
        #[arg(value_name = "ITEM")]
        items: Vec<String>,
    },
    /// Stop running servers; each starts again with its next call
    #[command(after_help = "Example:\n  trueup bridge stop github")]
    Stop {
        /// Default: all
        item: Option<String>,
        #[command(flatten)]
        within: Within,
    },
    /// Share an item
    #[command(after_help = "Example:\n  trueup bridge on web --conversation 3fa9c1d2")]
    On(SwitchArgs),
    /// Keep an item back
    #[command(after_help = "Example:\n  trueup bridge off skill/deploy")]
    Off(SwitchArgs),
    /// Set whether a tool runs, asks or is off; `allow` needs a terminal
    #[command(after_help = "Example:\n  trueup bridge tool github create_issue allow")]
    Tool { item: String, tool: String, mode: Mode },
    /// List the calls that wait for approval
    #[command(after_help = "Example:\n  trueup bridge pending")]
    Pending,
    /// Let a waiting call run; needs a terminal
    #[command(after_help = "Example:\n  trueup bridge approve 7be01a44 --scope conversation")]
    Approve {
        /// As `bridge pending` shows it
        id: String,
        #[arg(long, value_enum, default_value_t)]
        scope: Reach,
    },
    /// Refuse a waiting call
    #[command(after_help = "Example:\n  trueup bridge deny 7be01a44")]
    Deny {
        /// As `bridge pending` shows it
        id: String,
    },
    /// List the standing approvals and the latest decisions
    #[command(
        after_help = "Examples:\n  trueup bridge approvals\n  trueup bridge approvals --revoke github create_issue"
    )]
    Approvals {
        /// Take back the approvals of an item, or of one of its tools
        #[arg(long, num_args = 1..=2, value_names = ["ITEM", "TOOL"])]
        revoke: Vec<String>,
    },
    /// Switch the bridge on again, in running conversations too
    #[command(after_help = "Example:\n  trueup bridge enable")]
    Enable,
    /// Switch the bridge off and stop its servers, in running conversations too
    #[command(after_help = "Example:\n  trueup bridge disable")]
    Disable,
}

#[derive(Args)]
pub struct SwitchArgs {
    /// A name, or an id such as mcp/NAME, skill/NAME or plugin/NAME
    item: String,
    #[command(flatten)]
    within: Within,
}

#[derive(Args)]
pub struct Within {
    /// Only in this conversation, as `bridge list` shows it
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Reach {
    /// This call
    #[default]
    Once,
    /// This conversation and its helpers
    Conversation,
    /// Every agent
    Everyone,
}

impl BridgeCommand {
    /// A broken config must not keep anyone from stopping the bridge.
    pub fn needs_config(&self) -> bool {
        !matches!(
            self,
            Self::Disable
                | Self::Enable
                | Self::Stop { .. }
                | Self::Pending
                | Self::Deny { .. }
                | Self::Approvals { .. }
        )
    }
}

pub fn run(engine: &Engine, global: &Global, command: BridgeCommand) -> Result<Exit> {
    let switch =
        |args: SwitchArgs, on| BridgeChange::Switch { item: args.item, on, conversation: args.within.conversation };
    let change = match command {
        BridgeCommand::Serve => {
            super::progress::end();
            return crate::bridge::serve(engine).map(|()| Exit::Compliant);
        }
        BridgeCommand::Connect { no_load } => {
            return global.conclude(&engine.bridge_connect(!no_load, global.dry_run)?);
        }
        BridgeCommand::Disconnect => return global.conclude(&engine.bridge_disconnect(global.dry_run)?),
        BridgeCommand::List { item, within } => return list(engine, global, item.as_deref(), &within),
        BridgeCommand::Load { items } => return load(global, &engine.bridge_load(&items, global.dry_run)?),
        BridgeCommand::Pending => {
            let calls = engine.bridge_pending()?;
            return global.show(&json!({"pending": calls}), || pending(&calls));
        }
        BridgeCommand::Approvals { revoke } => match revoke.split_first() {
            Some((item, tool)) => BridgeChange::Revoke { item: item.clone(), tool: tool.first().cloned() },
            None => return engine.bridge_approvals().and_then(|all| global.show(&all, || approvals(&all))),
        },
        BridgeCommand::Stop { item, within } => BridgeChange::Stop { item, conversation: within.conversation },
        BridgeCommand::On(args) => switch(args, true),
        BridgeCommand::Off(args) => switch(args, false),
        BridgeCommand::Tool { item, tool, mode } => BridgeChange::Mode { item, tool, mode },
        BridgeCommand::Approve { id, scope } => {
            let answer = match scope {
                Reach::Once => Answer::Once,
                Reach::Conversation => Answer::Conversation,
                Reach::Everyone => Answer::Everyone,
            };
            BridgeChange::Answer { call: id, answer }
        }
        BridgeCommand::Deny { id } => BridgeChange::Answer { call: id, answer: Answer::Deny },
        BridgeCommand::Enable => BridgeChange::Enable(true),
        BridgeCommand::Disable => BridgeChange::Enable(false),
    };
    if change.grants() && !std::io::stdin().is_terminal() {
        let error = Error::new("only a person can approve or allow a tool, and this is not a terminal");
        return Err(error.hint("run it in a terminal of your own, or use `trueup console`"));
    }
    let message = engine.bridge_change(&change, global.dry_run)?;
    let preface = if global.dry_run { "Dry run, after which this would hold: " } else { "" };
    global.show(&json!({"message": message, "dry_run": global.dry_run}), || {
        Tone::Plain.line(&format!("{preface}{message}"))
    })
}

/// What `init` ends with.
pub fn offer(host: Host, global: &Global) -> Result<Exit> {
    const OFFER: &str = "Let every agent use the servers and skills that the others have";
    if global.project.is_some() {
        return Ok(Exit::Compliant);
    }
    if !std::io::stdin().is_terminal() {
        return output::print(&format!("{OFFER} with `trueup bridge connect`.\n")).map(|()| Exit::Compliant);
    }
    match output::ask(&format!("{OFFER}? That starts each server once. [y/N]"))?.to_lowercase().starts_with('y') {
        true => global.conclude(&Engine::open(host, &global.selection())?.bridge_connect(true, false)?),
        false => Ok(Exit::Compliant),
    }
}

/// The word that stands for a value in JSON.
fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or("–").to_owned()
}

fn load(global: &Global, loaded: &[Loaded]) -> Result<Exit> {
    let row = |loaded: &Loaded| {
        let outcome = match (loaded.tools, &loaded.error) {
            (_, Some(error)) => Cell::new(error, Tone::Bad),
            (Some(tools), None) => Cell::new(counted(tools, "tool"), Tone::Good),
            (None, None) => Cell::new("would be started", Tone::Quiet),
        };
        vec![Cell::plain(&loaded.item), outcome]
    };
    let table = || or_else(&Table::new(&["Item", "Recorded"], loaded.iter().map(row)), "There is no server to load.");
    global.show(&json!({"loaded": loaded}), table)?;
    Ok(if loaded.iter().any(|loaded| loaded.error.is_some()) { Exit::Findings } else { Exit::Compliant })
}

fn list(engine: &Engine, global: &Global, item: Option<&str>, within: &Within) -> Result<Exit> {
    let mut status = engine.bridge_status(within.conversation.as_deref())?;
    let Some(name) = item else { return global.show(&status, || overview(&status, &engine.host)) };
    let unknown = Error::unknown("item", name, status.items.iter().map(|item| item.id.as_str()));
    status.items.retain(|item| item.id == name || item.name == name);
    status.items.first().ok_or(unknown)?;
    global.show(&status, || status.items.iter().map(details).collect::<Vec<_>>().join("\n"))
}

fn items_table(items: &[ItemStatus]) -> Table {
    let row = |item: &ItemStatus| {
        let switch = match (item.on, item.recommended_off) {
            (true, true) => Cell::new("on, recommended off", Tone::Warn),
            (true, false) => Cell::new("on", Tone::Good),
            (false, _) => Cell::new("off", Tone::Quiet),
        };
        let tools = match (item.loaded, item.tools.len()) {
            (Some(false), 0) => Cell::new("not loaded", Tone::Warn),
            (Some(false), _) => Cell::new("changed: load it", Tone::Warn),
            (None, 0) => Cell::plain("–"),
            (_, count) => Cell::plain(count.to_string()),
        };
        let origin =
            item.plugin.as_ref().map_or(item.origin.clone(), |plugin| format!("{} (plugin {plugin})", item.origin));
        let kept: Vec<&str> = item.kept_from.keys().map(String::as_str).collect();
        let kept = if kept.is_empty() { "–".to_owned() } else { kept.join(", ") };
        vec![Cell::plain(&item.id), switch, tools, Cell::plain(origin), Cell::plain(kept)]
    };
    Table::new(&["Item", "Shared", "Tools", "From", "Not offered to"], items.iter().map(row))
}

fn overview(status: &BridgeStatus, host: &Host) -> String {
    let state = match (status.enabled, status.connected.as_slice()) {
        (false, _) => Tone::Warn.line("The bridge is disabled."),
        (true, []) => Tone::Warn.line("No client is connected. Run `trueup bridge connect`."),
        (true, clients) => Tone::Plain.line(&format!("Connected: {}.", clients.join(", "))),
    };
    let row = |own: &Presence| {
        let servers: Vec<&str> = own.servers.iter().map(|run| run.item.as_str()).collect();
        let texts = [
            own.id.clone(),
            word(&own.client),
            host.shown(&own.folder),
            timestamp(own.started_at),
            word(own.helps.first()),
            servers.join(", "),
        ];
        texts.map(Cell::plain).into()
    };
    let header = ["Conversation", "Client", "Folder", "Started", "Helper of", "Running"];
    let conversations = Table::new(&header, status.conversations.iter().map(row)).to_terminal();
    let warnings: String = status.warnings.iter().map(|warning| Tone::Warn.line(warning)).collect();
    let parts = [state, items_table(&status.items).to_terminal(), conversations, warnings];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn details(item: &ItemStatus) -> String {
    let row = |tool: &ToolStatus| {
        let effect = match (&tool.asks, tool.mode) {
            (Some(why), _) => Cell::new(format!("asks: {why}"), Tone::Warn),
            (None, Mode::Off) => Cell::new("is refused", Tone::Quiet),
            (None, _) => Cell::new("runs", Tone::Good),
        };
        vec![Cell::plain(&tool.name), Cell::plain(word(tool.mode)), effect]
    };
    let kept = item.kept_from.iter().map(|(client, why)| Tone::Plain.line(&format!("Not offered to {client}: {why}.")));
    let tools = Table::new(&["Tool", "Mode", "A call"], item.tools.iter().map(row)).to_terminal();
    format!("{}{}\n{tools}", items_table(std::slice::from_ref(item)).to_terminal(), kept.collect::<String>())
}

fn pending(calls: &[Pending]) -> String {
    let told = |call: &Pending| {
        let Pending { id, item, tool, reason, conversation, .. } = call;
        let asker = format!(
            "  {} in conversation {conversation}; it asks because {reason}",
            call.client.as_deref().unwrap_or("an agent")
        );
        Tone::Heading.line(&format!("{id}  `{tool}` of {item}"))
            + &Tone::Plain.line(&asker)
            + &Tone::Plain.line(&format!("  {}", call.arguments))
    };
    match calls {
        [] => "No call waits for approval.\n".to_owned(),
        _ => {
            calls.iter().map(told).collect::<String>()
                + "\nAnswer with `trueup bridge approve ID` or `trueup bridge deny ID`.\n"
        }
    }
}

fn approvals(all: &Approvals) -> String {
    let standing = all.approvals.iter().map(|own| {
        let reach = own.conversation.as_ref().map_or("every agent".to_owned(), |id| format!("conversation {id}"));
        [own.item.clone(), own.tool.clone(), reach, timestamp(own.at)].map(Cell::plain).into()
    });
    let decisions = all.decisions.iter().map(|own| {
        [timestamp(own.at), word(&own.client), own.item.clone(), own.tool.clone(), word(own.decision)]
            .map(Cell::plain)
            .into()
    });
    let standing = or_else(&Table::new(&["Item", "Tool", "For", "Since"], standing), "No tool is allowed or approved.");
    format!(
        "{standing}\n{}",
        or_else(
            &Table::new(&["When", "Client", "Item", "Tool", "Decision"], decisions),
            "Nothing has been decided yet."
        )
    )
}
