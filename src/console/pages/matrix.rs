//! The client-by-state matrix, and the findings behind each of its cells.

use maud::{Html, html};

use super::View;
use crate::console::actions::{Action, Part};
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button};
use crate::model::text::{counted, inert};
use crate::model::{ClientStatus, Error, Finding, Report, Result, Severity};
use crate::report::markup::{self, scrolling_table};
use crate::report::matrix::{self, Column};
use crate::report::table::{Cell, Tone};

const COLUMNS: [(Column, &str); 6] = [
    (Column::Installed, "Whether there is an app, a command or a config file."),
    (Column::Skills, "Whether the client would load every skill that it should have."),
    (Column::Mcp, "Whether the client would load an entry for every active endpoint."),
    (Column::Endpoint, "Whether the endpoints that the client is configured for answer with the required tools."),
    (Column::Hooks, "The events for which the client runs a command."),
    (Column::Legacy, "Old entries that an endpoint replaces. They go only when it has passed its probe."),
];

/// A failed probe names no client, and concerns all that have its endpoint.
pub fn concerns(finding: &Finding, client: &ClientStatus) -> bool {
    let is_of_endpoint = || client.endpoints.iter().any(|endpoint| Some(&endpoint.profile) == finding.entry.as_ref());
    match &finding.client {
        Some(id) => *id == client.id,
        None => {
            finding.clients.contains(&client.id) || (Column::of(finding.code) == Column::Endpoint && is_of_endpoint())
        }
    }
}

fn behind<'a>(report: &'a Report, client: &ClientStatus, column: Column) -> Vec<&'a Finding> {
    report.findings.iter().filter(|finding| concerns(finding, client) && Column::of(finding.code) == column).collect()
}

/// A state that holds turns yellow when there are warnings behind it, and red with errors.
pub fn cell(report: &Report, client: &ClientStatus, column: Column) -> Cell {
    let (cell, findings) = (matrix::cell(client, report, column), behind(report, client, column));
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    match (cell.tone, count(Severity::Error), count(Severity::Warning)) {
        (Tone::Quiet, 0, 0) if cell.text == matrix::NOTHING => Cell::new("– none", Tone::Quiet),
        (Tone::Bad | Tone::Warn, ..) | (_, 0, 0) => cell,
        (_, 0, warnings) => Cell::new(format!("! has {}", counted(warnings, "warning")), Tone::Warn),
        (_, errors, _) => Cell::new(format!("✗ has {}", counted(errors, "error")), Tone::Bad),
    }
}

pub fn link(report: &Report, client: &ClientStatus, column: Column) -> Html {
    let address = href("/findings", &[("client", &client.id), ("column", column.name())]);
    html! { a.cell href=(address) data-sheet { (markup::cell(&cell(report, client, column))) } }
}

pub fn table(report: &Report) -> Html {
    let header: Vec<&str> = ["Client"].into_iter().chain(COLUMNS.map(|(column, _)| column.name())).collect();
    let rows = html! { @for client in &report.clients {
        tr {
            th scope="row" { a href=(href("/client", &[("id", &client.id)])) { (inert(&client.name)) } }
            @for (column, _) in COLUMNS { td data-label=(column.name()) { (link(report, client, column)) } }
        }
    } };
    html! { div.matrix { (scrolling_table("Clients by state", &header, rows)) } }
}

pub fn cell_page(view: &View<'_>) -> Result<Page> {
    let (report, id, name) = (view.report()?, view.query.get("client"), view.query.get("column"));
    let client = report.clients.iter().find(|client| client.id == id);
    let client =
        client.ok_or_else(|| Error::unknown("client", id, report.clients.iter().map(|one| one.id.as_str())))?;
    let found = COLUMNS.into_iter().find(|(column, _)| column.name() == name);
    let (column, meaning) = found.ok_or_else(|| Error::unknown("column", name, COLUMNS.map(|(one, _)| one.name())))?;
    let findings = behind(&report, client, column);
    let repair =
        |part| Some((button("Repair").icon(icons::REPAIR), Action::SetUp { client: Some(id.to_owned()), part }));
    let fix = match column {
        Column::Endpoint => Some((button("Probe").icon(icons::PROBE), Action::Probe { key: None })),
        _ if findings.is_empty() => None,
        Column::Skills => repair(Part::Skills),
        Column::Mcp => repair(Part::Mcp),
        Column::Legacy => Some((button("Remove legacy entries"), Action::RemoveLegacy)),
        _ => None,
    };
    let body = html! {
        div.split {
            (markup::cell(&cell(&report, client, column)))
            @if let Some((button, action)) = fix.filter(|_| view.engine.has_config()) {
                (view.button(button.primary(), &action))
            }
        }
        div.card {
            @if findings.is_empty() {
                (widgets::none("There are no findings."))
            } @else {
                (widgets::findings(&findings))
            }
        }
    };
    Ok(Page::new(&format!("{}: {name}", client.name), meaning, body))
}
