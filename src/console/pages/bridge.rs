//! The bridge: what it shares, the mode of each tool, and the calls that wait for approval.

use maud::{Html, html};
use serde::{Deserialize, Serialize};

use super::{View, endpoints};
use crate::console::actions::{Action, Call, noted};
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, chips, code, facts, form, lines, none, plain_card, text, time};
use crate::engine::{BridgeChange, Conclusion, Exit};
use crate::gateway::Mode;
use crate::gateway::status::{BridgeStatus, ItemStatus, ToolStatus};
use crate::model::text::{counted, inert, shortened};
use crate::model::{Error, Result};
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;
use crate::store::bridge::Answer;
use crate::store::conversations::Pending;

const MODES: [(Mode, &str); 4] =
    [(Mode::Default, "Default"), (Mode::Allow, "Allow"), (Mode::Ask, "Ask"), (Mode::Off, "Off")];

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum Step {
    Connect,
    Disconnect,
    Load { item: String },
    Change { change: BridgeChange },
}

impl Step {
    pub fn title(&self) -> String {
        match self {
            Self::Connect => "Connect the clients to the bridge".to_owned(),
            Self::Disconnect => "Disconnect the clients from the bridge".to_owned(),
            Self::Load { item } => format!("Record the tools of {item}"),
            Self::Change { .. } => "Change the bridge".to_owned(),
        }
    }

    /// An answer is itself the confirmation of a call that is shown whole.
    pub fn needs_preview(&self) -> bool {
        !matches!(
            self,
            Self::Load { .. } | Self::Change { change: BridgeChange::Answer { .. } | BridgeChange::Stop { .. } }
        )
    }

    pub fn perform(&self, &Call { engine, dry_run, .. }: &Call<'_>) -> Result<Conclusion> {
        match self {
            Self::Connect => engine.bridge_connect(true, dry_run),
            Self::Disconnect => engine.bridge_disconnect(dry_run),
            Self::Load { item } => {
                let loaded = engine.bridge_load(std::slice::from_ref(item), dry_run)?.swap_remove(0);
                Ok(match loaded.error {
                    Some(error) => Conclusion { exit: Exit::Findings, ..noted(vec![error]) },
                    None => noted(vec![format!("{item} has {}.", counted(loaded.tools.unwrap_or(0), "tool"))]),
                })
            }
            Self::Change { change } => {
                let preface = if dry_run { "After this: " } else { "" };
                Ok(noted(vec![format!("{preface}{}", engine.bridge_change(change, dry_run)?)]))
            }
        }
    }
}

fn changing(change: BridgeChange) -> Action {
    Action::Bridge(Step::Change { change })
}

fn sharing(view: &View<'_>, item: &ItemStatus) -> Html {
    let change = BridgeChange::Switch { item: item.id.clone(), on: !item.on, conversation: None };
    view.switch(&format!("Share {}", item.id), item.on, &changing(change))
}

fn marks(item: &ItemStatus) -> Html {
    html! {
        @if item.recommended_off { (state(Tone::Warn, "! recommended off")) " " }
        @if item.loaded == Some(false) { (state(Tone::Quiet, "– tools not recorded")) }
    }
}

pub fn page(view: &View<'_>) -> Result<Page> {
    let status = view.engine.bridge_status(None)?;
    let connected = if status.connected.is_empty() { state(Tone::Quiet, "– none") } else { chips(&status.connected) };
    let about = facts(&[
        (
            "Enabled",
            view.switch("The bridge is enabled", status.enabled, &changing(BridgeChange::Enable(!status.enabled))),
        ),
        ("Connected clients", connected),
        ("Warnings", lines(status.warnings.iter().map(|warning| text(warning)))),
    ]);
    let rows = html! { @for (index, item) in status.items.iter().enumerate() {
        li.split hidden[index >= widgets::ROWS_AT_FIRST] {
            a href=(href("/bridge/item", &[("id", &item.id)])) {
                div { strong { (inert(&item.id)) } " " (marks(item)) p { (inert(&shortened(&item.description, 200))) } }
                small {
                    @if !item.tools.is_empty() { (counted(item.tools.len(), "tool")) " · " }
                    (inert(&shortened(&item.origin, 40)))
                }
            }
            (sharing(view, item))
        }
    } };
    let body = html! {
        (endpoints::tabs("/bridge"))
        div.card { (about) }
        @if !status.conversations.is_empty() { (plain_card("Open conversations", conversations(view, &status))) }
        div.filtered data-filtered data-in-address {
            form role="search" { div.filters.first { (widgets::search("Search what is shared")) } }
            (widgets::items(
                status.items.len(),
                rows,
                widgets::empty(
                    "There is nothing here to share",
                    "The bridge offers each agent the servers and skills of the others.",
                ),
            ))
        }
    };
    let tools = view.controls(html! {
        @if !status.connected.is_empty() { (button("Disconnect").doing(&Action::Bridge(Step::Disconnect))) }
        (button("Connect clients").icon(icons::MCP).primary().doing(&Action::Bridge(Step::Connect)))
    });
    Ok(Page::new("MCP", "The bridge lets every agent use the servers and skills that the others have.", body)
        .with_tools(tools))
}

fn conversations(view: &View<'_>, status: &BridgeStatus) -> Html {
    let rows = html! { @for own in &status.conversations {
        tr id={ "conversation-" (own.id) } {
            th scope="row" { (inert(own.client.as_deref().unwrap_or("an agent"))) }
            td.quiet.wide { (code(&view.engine.host.shown(&own.folder))) }
            td { (time(&own.started_at.to_string())) }
            td { (chips(own.servers.iter().map(|run| &run.item))) }
            td.end { @if !own.servers.is_empty() {
                (view.button(
                    button("Stop its servers").small(),
                    &changing(BridgeChange::Stop { item: None, conversation: Some(own.id.clone()) }),
                ))
            } }
        }
    } };
    scrolling_table("Open conversations", &["Client", "Folder", "Started", "Running", ""], rows)
}

pub fn item(view: &View<'_>) -> Result<Page> {
    let (id, status) = (view.query.get("id"), view.engine.bridge_status(None)?);
    let item = status.items.iter().find(|item| item.id == id);
    let item = item.ok_or_else(|| Error::unknown("item", id, status.items.iter().map(|item| item.id.as_str())))?;
    let about = facts(&[
        ("Shared", html! { div.inline { (sharing(view, item)) (marks(item)) } }),
        ("From", text(&item.origin)),
        ("Plugin", chips(&item.plugin)),
        ("Not offered to", lines(item.kept_from.iter().map(|(client, why)| text(&format!("{client}: {why}"))))),
    ]);
    let load = html! {
        @if item.loaded.is_some() {
            (view.button(button("Record them").small(), &Action::Bridge(Step::Load { item: id.to_owned() })))
        }
    };
    let tools = html! {
        ul.rows { @for each in &item.tools { (tool(view, id, each)) } }
        @if item.tools.is_empty() { (none("None is recorded.")) }
    };
    let body = html! {
        div.card { (about) } @if item.loaded.is_some() || !item.tools.is_empty() { (card("Tools", load, tools)) }
    };
    Ok(Page::new(id, &shortened(&item.description, 400), body))
}

fn tool(view: &View<'_>, item: &str, tool: &ToolStatus) -> Html {
    html! { li.wraps {
        div {
            (code(&tool.name)) " "
            @match (&tool.asks, tool.mode) {
                (Some(why), _) => (state(Tone::Warn, &format!("! asks: {why}"))),
                (None, Mode::Off) => (state(Tone::Quiet, "– is refused")),
                (None, _) => (state(Tone::Good, "✓ runs")),
            }
            p.quiet { (inert(&shortened(&tool.description.replace('\n', " "), 600))) }
        }
        div.segments role="group" aria-label={ "Mode of " (inert(&tool.name)) } { @for (mode, label) in MODES {
            @let action = changing(BridgeChange::Mode { item: item.to_owned(), tool: tool.name.clone(), mode });
            (form(
                &action,
                html! {
                    button.small aria-pressed=((mode == tool.mode).to_string()) disabled[view.console.is_read_only] {
                        (label)
                    }
                },
            ))
        } }
    } }
}

pub fn approvals(view: &View<'_>) -> Result<Page> {
    let (waiting, all) = (view.engine.bridge_pending()?, view.engine.bridge_approvals()?);
    let standing = html! { @for own in &all.approvals {
        tr {
            th scope="row" { (code(&own.tool)) }
            td { (inert(&own.item)) }
            td { @if own.conversation.is_some() { "one conversation" } @else { "every agent" } }
            td { (time(&own.at.to_string())) }
            td.end {
                (view.button(
                    button("Revoke").small(),
                    &changing(BridgeChange::Revoke { item: own.item.clone(), tool: Some(own.tool.clone()) }),
                ))
            }
        }
    } };
    let decisions = html! { @for own in &all.decisions {
        tr {
            th scope="row" { (code(&own.tool)) }
            td { (inert(&own.item)) }
            td { (inert(own.client.as_deref().unwrap_or_default())) }
            td { (time(&own.at.to_string())) }
            td { (serde_json::json!(own.decision).as_str().unwrap_or_default().replace('-', " ")) }
        }
    } };
    let body = html! {
        (endpoints::tabs("/approvals"))
        @for each in &waiting { (call(view, each)) }
        @if waiting.is_empty() {
            div.card {
                (widgets::empty("No call waits for approval", "One that does shows in the header of every page."))
            }
        }
        @if !all.approvals.is_empty() {
            (plain_card(
                "Allowed and approved", scrolling_table("Approvals", &["Tool", "Of", "For", "Since", ""], standing),
            ))
        }
        @if !all.decisions.is_empty() {
            (plain_card(
                "Recent decisions",
                scrolling_table("Decisions", &["Tool", "Of", "Client", "When", "Decision"], decisions),
            ))
        }
    };
    Ok(Page::new("MCP", "A tool that is not known to be harmless asks before it runs.", body))
}

/// Its id keeps a renewed page from giving a focused button to another call.
fn call(view: &View<'_>, call: &Pending) -> Html {
    let answer =
        |button, answer| view.button(button, &changing(BridgeChange::Answer { call: call.id.clone(), answer }));
    let body = html! {
        (facts(&[("It asks because", text(&call.reason)), ("It is denied at", time(&call.expires_at.to_string()))]))
        (view.contents(|| Ok(widgets::source(&call.arguments))))
        (view.controls(html! { div.padded.tools {
            (answer(button("Approve once").primary(), Answer::Once))
            (answer(button("For this conversation"), Answer::Conversation))
            (answer(button("For every agent"), Answer::Everyone))
            (answer(button("Deny"), Answer::Deny))
        } }))
    };
    let title =
        format!("{} wants to call {} of {}", call.client.as_deref().unwrap_or("An agent"), call.tool, call.item);
    html! { div.waiting id={ "call-" (call.id) } { (plain_card(&title, body)) } }
}
