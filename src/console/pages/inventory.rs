//! All that the clients have, in one list that the page's script filters.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use maud::{Html, html};

use super::View;
use crate::console::actions::Action;
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, chips, input, labelled, select, submit};
use crate::model::inventory::{Filter, Inventory, Item, ItemType};
use crate::model::text::{counted, inert, shortened};
use crate::model::{Finding, Result};
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;

const TYPES: [(ItemType, &str); 6] = [
    (ItemType::Skill, "Skills"),
    (ItemType::Plugin, "Plugins"),
    (ItemType::Mcp, "MCP servers"),
    (ItemType::Connector, "Connectors"),
    (ItemType::Command, "Commands"),
    (ItemType::Agent, "Agents"),
];

pub fn page(view: &View<'_>) -> Result<Page> {
    let inventory = view.engine.inventory(&Filter::default())?;
    let tools = html! {
        a.button href="/skills/history" { "History" }
        a.button href="/skills/lint" { "Lint" }
        (view.controls(html! {
            (button("Adopt").doing(&Action::Adopt { skill: None, keep: None }))
            (button("New skill").icon(icons::ADD).primary().opening("/skills/new"))
        }))
    };
    let body = html! {
        @if inventory.items.is_empty() {
            div.card {
                (widgets::empty(
                    "No client has a skill yet",
                    "Start one from an example with New skill, or name your folder of skills in Settings.",
                ))
            }
        } @else {
            div.filtered data-filtered data-in-address {
                (filters(&inventory))
                @let rows = html! {
                    @for (index, item) in inventory.items.iter().enumerate() { (row(&inventory, item, index)) }
                };
                (widgets::items(
                    inventory.items.len(),
                    rows,
                    widgets::empty("Nothing matches", "Try fewer words, or another filter."),
                ))
            }
        }
        @if !inventory.warnings.is_empty() {
            details.card {
                summary.warn { "! " (counted(inventory.warnings.len(), "warning")) " from the scan" }
                div.padded { (widgets::sentences(&inventory.warnings)) }
            }
        }
        @if !inventory.clients.is_empty() {
            details.card { summary { "What each client has, and what cannot be seen" } (by_client(&inventory)) }
        }
    };
    Ok(Page::new("Skills", "The skills, plugins and servers of every client, and where each copy lives.", body)
        .with_tools(tools))
}

fn filters(inventory: &Inventory) -> Html {
    let tags: BTreeSet<&str> = inventory.items.iter().flat_map(|item| &item.tags).map(String::as_str).collect();
    let clients = inventory.clients.iter().map(|client| (client.id.as_str(), client.name.as_str()));
    let facet = |name: &str, label: &str, all: &'static str, options: Vec<(&str, &str)>| {
        html! {
            @if !options.is_empty() {
                label { span.unseen { (label) } (select(name, "", [("", all)].into_iter().chain(options))) }
            }
        }
    };
    let tab = |value: &str, label: &str, count: usize| {
        html! {
            label {
                input type="radio" name="type" value=(value) checked[value.is_empty()];
                (label)
                " "
                span.count { (count) }
            }
        }
    };
    html! {
        form role="search" {
            div.tabs role="radiogroup" aria-label="Type" {
                (tab("", "All", inventory.items.len()))
                @for (kind, label) in TYPES {
                    @let count = inventory.items.iter().filter(|item| item.kind == kind).count();
                    @if count > 0 { (tab(&kind.to_string(), label, count)) }
                }
            }
            div.filters {
                (widgets::search("Search names, descriptions and paths"))
                (facet("client", "Client", "Every client", clients.collect()))
                (facet("scope", "Scope", "Every scope", vec![("global", "Global"), ("project", "Project")]))
                (facet("tag", "Tag", "Every tag", tags.iter().map(|tag| (*tag, *tag)).collect()))
            }
        }
    }
}

fn row(inventory: &Inventory, item: &Item, index: usize) -> Html {
    let clients: IndexSet<&str> = item.copies.iter().flat_map(|copy| &copy.clients).map(String::as_str).collect();
    let scopes: IndexSet<String> = item.copies.iter().map(|copy| copy.scope.to_string()).collect();
    let paths: Vec<_> = item.copies.iter().map(|copy| copy.path.to_string_lossy()).collect();
    let users = match clients.len() {
        0 => "no client".to_owned(),
        1 => inventory.clients.iter().find(|one| one.id == clients[0]).map_or(clients[0], |one| &one.name).to_owned(),
        count => counted(count, "client"),
    };
    let kind = item.kind.to_string();
    html! {
        li hidden[index >= widgets::ROWS_AT_FIRST] data-type=(kind) data-client=(
            Vec::from_iter(clients).join("\t")
        ) data-scope=(Vec::from_iter(scopes).join("\t"))
            data-tag=(item.tags.join("\t")) data-text=(inert(&paths.join(" "))) {
            a href=(href("/skill", &[("name", &item.name), ("type", &kind)])) {
                div {
                    strong { (inert(&item.name)) } " "
                    @if item.pinned { span.pinned { (icons::PIN) span.unseen { "pinned" } } }
                    (chips(&item.tags))
                    @if item.copies.iter().any(|copy| copy.differs) { (state(Tone::Warn, "! copies differ")) }
                    @if item.copies.iter().all(|copy| !copy.enabled) { (state(Tone::Quiet, "– not loaded")) }
                    p {
                        (inert(&shortened(
                            if item.description.is_empty() { &paths[0] } else { &item.description }, 1024,
                        )))
                    }
                }
                small { (kind) " · " (inert(&users)) }
            }
        }
    }
}

fn by_client(inventory: &Inventory) -> Html {
    let rows = html! { @for client in &inventory.clients {
        tr {
            th scope="row" { a href=(href("/skills", &[("client", &client.id)])) { (inert(&client.name)) } }
            @for (kind, _) in &TYPES[..3] { td { (client.counts.get(kind).unwrap_or(&0)) } }
            td.quiet { (inert(&client.unseen)) }
        }
    } };
    scrolling_table("Counts by client", &["Client", TYPES[0].1, TYPES[1].1, TYPES[2].1, "Not seen"], rows)
}

pub fn new_skill(view: &View<'_>) -> Result<Page> {
    let fields = html! {
        div.fields { (labelled("Name", "Lower-case letters, digits and hyphens.", input("name", "", "summarise"))) }
        (submit("Preview"))
    };
    let form = view.controls(widgets::form(&Action::NewSkill, fields));
    Ok(Page::new("New skill", "It starts in your repo, as an example to edit.", form))
}

pub fn lint(view: &View<'_>) -> Result<Page> {
    // With no repo, the engine would lint whatever folder the console was started in.
    if !view.engine.config().is_ok_and(|config| !config.skills.repos.is_empty()) {
        let advice = "Name your folder of skills in Settings. A single skill's page shows its own lint results.";
        return Ok(Page::new(
            "Lint",
            "",
            html! { div.card { (widgets::empty("There is no repo of skills", advice)) } },
        ));
    }
    let report = view.engine.lint_skills(None, false, true)?.report;
    let findings: Vec<&Finding> = report.findings.iter().collect();
    let body = html! { div.card {
        @if findings.is_empty() {
            (widgets::empty("Nothing to mend", "Every known client would load every skill."))
        } @else {
            (widgets::findings(&findings))
        }
    } };
    let mend = html! {
        @if !findings.is_empty() {
            (view.button(button("Mend what is mechanical").icon(icons::REPAIR).primary(), &Action::MendSkills))
        }
    };
    Ok(Page::new("Lint", &report.next_steps.join(" "), body).with_tools(mend))
}
