//! The IDEs and agents: what shows that each is there, its files, and all that it loads.

use maud::{Html, html};

use super::{View, matrix, part};
use crate::audit::states::SkillState;
use crate::console::actions::{Action, Part};
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, facts, lines, none, path, plain_card, text};
use crate::engine::{ClientListing, Selection};
use crate::model::text::{counted, inert};
use crate::model::{ClientStatus, Error, Finding, Loading, Report, Result};
use crate::registry::{Evidence, Kind};
use crate::report::markup::{scrolling_table, state};
use crate::report::matrix::Column;
use crate::report::table::Tone;

/// The skills page lists them all.
const LISTED_SKILLS: usize = 60;

fn status<'a>(report: &'a Report, client: &ClientListing) -> Option<&'a ClientStatus> {
    report.clients.iter().find(|status| status.id == client.id)
}

fn link(client: &ClientListing) -> Html {
    html! { a href=(href("/client", &[("id", &client.id)])) { (inert(&client.name)) } }
}

pub fn list(view: &View<'_>) -> Result<Page> {
    let (report, all) = (view.report()?, view.engine.clients(true)?);
    let (installed, others): (Vec<_>, Vec<_>) = all.iter().partition(|client| client.installed);
    let row = |client: &ClientListing| {
        html! {
            tr {
                th scope="row" {
                    (link(client))
                    @if let Some(version) = &client.installed_version { " " small.quiet { (inert(version)) } }
                }
                td.quiet.wide { @if let Some(file) = &client.mcp_file { (path(file)) } }
                @if let Some(status) = status(&report, client) {
                    @for column in [Column::Mcp, Column::Skills] {
                        td data-label=(column.name()) { (matrix::link(&report, status, column)) }
                    }
                } @else {
                    td colspan="2" {
                        (state(Tone::Quiet, if client.ignored { "– disconnected" } else { "– not checked" }))
                    }
                }
            }
        }
    };
    let body = html! {
        @for (kind, title) in [(Kind::Cli, "Agents"), (Kind::Desktop, "IDEs and apps")] {
            @let rows = html! {
                @for client in installed.iter().filter(|client| client.kind == kind) { (row(client)) }
            };
            @if !widgets::is_empty(&rows) {
                div.aligned {
                    (plain_card(title, scrolling_table(title, &["Client", "Servers are in", "MCP", "Skills"], rows)))
                }
            }
        }
        @if installed.is_empty() {
            div.card { (widgets::empty("No AI client was found", "Install one of those below, and it shows up here.")) }
        }
        details.card open[installed.is_empty()] {
            summary { (others.len()) " more that trueup knows" }
            ul.columns { @for client in others { li { (link(client)) } } }
        }
    };
    Ok(Page::new("Clients", &format!("{} on this machine.", counted(installed.len(), "AI client")), body))
}

pub fn one(view: &View<'_>) -> Result<Page> {
    let (id, report, all) = (view.query.get("id"), view.report()?, view.engine.clients(true)?);
    let client = all.iter().find(|client| client.id == id);
    let client = client.ok_or_else(|| Error::unknown("client", id, all.iter().map(|client| client.id.as_str())))?;
    let tools = html! {
        @if client.ignored {
            (button("Connect").icon(icons::MCP).primary().doing(&Action::Connect { client: id.to_owned() }))
        } @else if status(&report, client).is_some() && view.engine.has_config() {
            (button("Disconnect").doing(&Action::Disconnect { client: id.to_owned() }))
            (button("Repair").icon(icons::REPAIR).primary().doing(&Action::SetUp {
                client: Some(id.to_owned()), part: Part::All
            }))
        }
    };
    let body = html! {
        @if let Some(status) = status(&report, client) {
            @let findings: Vec<&Finding> = report.findings.iter().filter(
                |finding| matrix::concerns(finding, status)
            ).collect();
            @if !findings.is_empty() { (plain_card("Findings", widgets::findings(&findings))) }
            (plain_card("Servers", servers(status)))
            (card(
                "Skills",
                html! { a href=(href("/skills", &[("client", id)])) { "Show in the inventory" } },
                part(skills(view, id)),
            ))
            (plain_card("Hooks", part(hooks(view, client))))
        }
        (plain_card("Evidence and files", evidence(client)))
    };
    let kind = if client.kind == Kind::Desktop { "IDE or app" } else { "Agent" };
    let standing = match (client.installed, client.ignored) {
        (false, _) => "not installed",
        (true, true) => "disconnected, so trueup leaves it alone",
        (true, false) => "installed",
    };
    Ok(Page::new(&client.name, &format!("{kind} · `{id}` · {standing}"), body).with_tools(view.controls(tools)))
}

fn evidence(client: &ClientListing) -> Html {
    let known = match (client.evidence, &client.tested_version) {
        (Evidence::Tested, Some(version)) => format!("Checked by running version {version}"),
        (Evidence::Tested, None) => "Checked by running it".to_owned(),
        (Evidence::Documented, _) => "Read in its own docs or source".to_owned(),
        (Evidence::Reported, _) => "Known from third parties".to_owned(),
    };
    facts(&[
        ("Found by", lines(client.signs.iter().map(|sign| path(sign)))),
        ("Version", text(client.installed_version.as_deref().unwrap_or_default())),
        ("Its formats", text(&known)),
        ("Servers are in", lines(client.mcp_file.as_deref().map(path))),
        ("Skills are in", lines(client.skills_folders.iter().map(|folder| path(folder)))),
    ])
}

fn servers(status: &ClientStatus) -> Html {
    if status.servers.is_empty() {
        return none(if status.managed {
            "It has no MCP server."
        } else {
            "trueup has no verified format for its servers."
        });
    }
    let rows = html! { @for server in &status.servers {
        @let ours = status.endpoints.iter().find(|endpoint| endpoint.entry == server.name);
        tr {
            th scope="row" { (inert(&server.name)) }
            td { @match server.state {
                Loading::Loaded => (state(Tone::Good, "✓ loaded")),
                Loading::Disabled => (state(Tone::Quiet, "– disabled")),
                Loading::Shadowed | Loading::NeedsTrust => (state(Tone::Warn, &format!("! {}", server.state))),
                other => (state(Tone::Bad, &format!("✗ {other}"))),
            } }
            td { @if let Some(ours) = ours {
                a href=(href("/endpoint", &[("key", &ours.profile)])) { (inert(&ours.profile)) }
                @if ours.via_relay { span.quiet { " through the relay" } }
            } @else { span.quiet { "its own" } } }
            td { @if let Some(transport) = server.transport { (transport) } }
            td { (server.scope) }
            td.quiet { (path(&server.path)) }
        }
    } };
    scrolling_table("Servers", &["Entry", "State", "Endpoint", "Transport", "Scope", "File"], rows)
}

fn skills(view: &View<'_>, id: &str) -> Result<Html> {
    let engine = view.engine.clone().narrowed(&Selection { clients: vec![id.to_owned()], ..Selection::default() })?;
    let own = engine.skill_states()?.0.swap_remove(id).unwrap_or_default();
    let with = |wanted| {
        let names: Vec<&String> = own.iter().filter(|(_, state)| **state == wanted).map(|(name, _)| name).collect();
        html! {
            @for name in names.iter().take(LISTED_SKILLS) {
                a.chip href=(href("/skill", &[("name", name)])) { (inert(name)) } " "
            }
            @if names.len() > LISTED_SKILLS { span.quiet { "and " (names.len() - LISTED_SKILLS) " more" } }
        }
    };
    let groups = [
        ("Loads", with(SkillState::Enabled)),
        ("Does not load", with(SkillState::Disabled)),
        ("Has of its own", with(SkillState::NotInRepo)),
    ];
    Ok(if own.is_empty() { none("It has no skill.") } else { facts(&groups) })
}

fn hooks(view: &View<'_>, client: &ClientListing) -> Result<Html> {
    let rows = html! { @for hook in view.engine.hook_listings(&client.id)? {
        tr {
            th scope="row" { (inert(&hook.event)) }
            td { (widgets::code(&hook.program)) }
            td.quiet { (path(&hook.file)) }
        }
    } };
    Ok(match (widgets::is_empty(&rows), client.hooks) {
        (false, _) => scrolling_table("Hooks", &["Event", "Runs", "File"], rows),
        (true, true) => none("It has no hook."),
        (true, false) => none("trueup does not know where it keeps hooks."),
    })
}
