//! The first page: how every client stands, and what was done last. With no config, the way to one.

use maud::{Html, html};

use super::{View, matrix, part};
use crate::console::actions::{Action, Part};
use crate::console::layout::Page;
use crate::console::request::Params;
use crate::console::widgets::{self, button, card, plain_card};
use crate::console::{Console, icons};
use crate::engine::RunListing;
use crate::model::text::{counted, inert, some_of};
use crate::model::{Error, Finding, Report, Result, Severity};
use crate::report::markup::{prose, scrolling_table, state};
use crate::report::matrix::figures;
use crate::report::table::Tone;

const RECENT_RUNS: usize = 5;

pub fn page(view: &View<'_>) -> Result<Page> {
    let report = view.report()?;
    if !view.engine.has_config() {
        return welcome(view, &report);
    }
    let count = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let verdict = match errors {
        0 => format!("All that was checked is in line, with {}.", counted(warnings, "warning")),
        _ => format!("{} and {} need your attention.", counted(errors, "error"), counted(warnings, "warning")),
    };
    let has_cell = |finding: &&Finding| report.clients.iter().any(|client| matrix::concerns(finding, client));
    let general: Vec<&Finding> = report.findings.iter().filter(|finding| !has_cell(finding)).collect();
    let has_legacy = report.clients.iter().any(|client| !client.legacy_channels.is_empty());
    let tools = view.controls(html! {
        @if has_legacy { (button("Remove legacy entries").doing(&Action::RemoveLegacy)) }
        (button("Probe").icon(icons::PROBE).doing(&Action::Probe { key: None }))
        (button("Set up all").icon(icons::REPAIR).primary().doing(&Action::SetUp { client: None, part: Part::All }))
    });
    let body = html! {
        ul.figures {
            @for (count, label) in figures(&report) { li { strong { (count) } " " (label) } }
            li { strong.bad[errors > 0] { (errors) } @if errors == 1 { " error" } @else { " errors" } }
        }
        (clients(&report))
        @if !general.is_empty() { (plain_card("Other findings", widgets::findings(&general))) }
        (card("Recent runs", html! { a href="/runs" { "All runs" } }, runs(view, RECENT_RUNS)))
    };
    Ok(Page::new("Overview", &verdict, body).with_tools(tools))
}

fn clients(report: &Report) -> Html {
    if report.clients.is_empty() {
        let advice = "Install one, such as Claude Code, Codex or Cursor, and it shows up here.";
        return plain_card("Clients", widgets::empty("No AI client was found", advice));
    }
    card("Clients", html! { small.quiet { "Choose a cell for its findings and their fix" } }, matrix::table(report))
}

fn welcome(view: &View<'_>, report: &Report) -> Result<Page> {
    let names: Vec<&String> = report.clients.iter().map(|client| &client.name).collect();
    let servers: indexmap::IndexSet<&String> =
        report.clients.iter().flat_map(|client| &client.servers).map(|server| &server.name).collect();
    let found = match names.len() {
        0 => "No AI client was found. You can write the config now, and install one later.".to_owned(),
        count => format!(
            "Found {} ({}) with {}.",
            counted(count, "client"),
            some_of(&names),
            counted(servers.len(), "server")
        ),
    };
    let path = view.engine.host.shown(&view.engine.config_path);
    let body = html! {
        ol.card.steps {
            li.done { h2 { "Look at this machine" } p.quiet { (inert(&found)) } }
            li {
                h2 { "Write the config" }
                p.quiet {
                    (prose(&format!(
                        "`{path}` gets a profile for each server. Credentials become references to variables, and no client is touched."
                    )))
                }
                (view.button(button("Preview the config").primary(), &Action::Init))
            }
            li {
                h2 { "Bring the clients in line" }
                p.quiet {
                    "Set up all then gives each client its servers and skills. You see every change first, and can undo it."
                }
            }
        }
        @if !report.clients.is_empty() { (clients(report)) }
    };
    Ok(Page::new("Welcome to trueup", "One file says which MCP servers and skills your AI clients should have.", body))
}

/// Every page, for as long as the config cannot be loaded.
pub fn broken_config(console: &Console, error: &Error) -> Page {
    let engine = console.engine_without_config();
    let recent = engine.map(|engine| runs(&View { console, engine: &engine, query: &Params::default() }, RECENT_RUNS));
    let body = html! { (widgets::error(error)) (plain_card("Recent runs", part(recent))) };
    Page::new("The config cannot be used", "Mend it in your editor, and this page follows.", body)
}

pub fn runs_page(view: &View<'_>) -> Result<Page> {
    let body = html! { div.card { (runs(view, usize::MAX)) } };
    Ok(Page::new("Runs", "Every run that changed something, from here or from the command line.", body))
}

fn runs(view: &View<'_>, most: usize) -> Html {
    part(view.engine.runs().map(|runs| match runs.as_slice() {
        [] => widgets::none("No run has changed anything yet."),
        runs => {
            let rows = html! { @for each in runs.iter().take(most) { (run(view, each)) } };
            scrolling_table("Runs", &["Run", "Command", "Started", "Changed", "State", ""], rows)
        }
    }))
}

fn run(view: &View<'_>, run: &RunListing) -> Html {
    let undoable = run.id.parse().ok().filter(|_| !run.undone && run.undoes.is_none());
    html! {
        tr {
            th scope="row" { (run.id) }
            td { (widgets::code(&run.undoes.as_ref().map_or_else(|| run.command.clone(), |id| format!("undo {id}")))) }
            td { (widgets::time(&run.started_at)) }
            td.quiet {
                @if let [only] = run.paths.as_slice() {
                    (widgets::path(only))
                } @else {
                    (counted(run.paths.len(), "path"))
                }
            }
            td { @match (run.undone, run.complete) {
                (true, _) => (state(Tone::Quiet, "– undone")),
                (false, true) => (state(Tone::Good, "✓ done")),
                (false, false) => (state(Tone::Warn, "! partly done")),
            } }
            td.end {
                @if let Some(run) = undoable {
                    (view.button(button("Undo").icon(icons::UNDO).small(), &Action::Undo { run }))
                }
            }
        }
    }
}
