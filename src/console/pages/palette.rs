//! The command palette: pinned skills, actions, pages, and everything that has a page.

use maud::{Html, html};

use super::View;
use super::launching::Step;
use crate::console::actions::{Action, Part};
use crate::console::icons::{self, Icon};
use crate::console::layout::{Page, SECTIONS};
use crate::console::request::href;
use crate::console::widgets::{ROWS_AT_FIRST, form, none};
use crate::model::Result;
use crate::model::inventory::{Filter, ItemType};
use crate::model::text::inert;

fn face(icon: Icon, label: &str, kind: &str) -> Html {
    html! { (icon) span { (inert(label)) } " " small { (kind) } }
}

fn link(icon: Icon, label: &str, kind: &str, address: &str) -> Html {
    html! { li { a href=(address) { (face(icon, label, kind)) } } }
}

fn command(icon: Icon, label: &str, kind: &str, action: &Action) -> Html {
    html! { li { (form(action, html! { button { (face(icon, label, kind)) } })) } }
}

pub fn page(view: &View<'_>) -> Result<Page> {
    let inventory = view.engine.inventory(&Filter { types: vec![ItemType::Skill], ..Filter::default() })?;
    let commands = html! { @if view.engine.has_config() {
        @for item in inventory.items.iter().filter(|item| item.pinned) {
            @let run = Action::Launch(Step::RunPinned { skill: format!("skill/{}", item.name) });
            (command(icons::RUN, &format!("Run {}", item.name), "Pinned", &run))
        }
        (command(icons::REPAIR, "Set up all", "Action", &Action::SetUp { client: None, part: Part::All }))
        (command(icons::PROBE, "Probe the endpoints", "Action", &Action::Probe { key: None }))
        (command(icons::REMOVE, "Remove legacy entries", "Action", &Action::RemoveLegacy))
        (command(icons::SKILLS, "Save revisions", "Action", &Action::SaveRevisions))
    } };
    let body = html! { div.palette data-filtered {
        form role="search" {
            label.search {
                (icons::SEARCH)
                input name="q" aria-label="Search or run" placeholder="Search pages, skills and actions"
                    autocomplete="off" autofocus;
            }
        }
        ul.items data-most=(ROWS_AT_FIRST) {
            (view.controls(commands))
            @for section in SECTIONS { (link(section.icon, section.name, "Page", section.path)) }
            @for client in &inventory.clients {
                (link(icons::CLIENTS, &client.name, "Client", &href("/client", &[("id", &client.id)])))
            }
            @for key in view.engine.config().iter().flat_map(|config| config.profiles.keys()) {
                (link(icons::MCP, key, "Endpoint", &href("/endpoint", &[("key", key)])))
            }
            // An icon in each of a thousand rows would make the page several times as large.
            @for (index, item) in inventory.items.iter().enumerate() {
                li hidden[index >= ROWS_AT_FIRST] {
                    a.indented href=(href("/skill", &[("name", &item.name)])) {
                        span { (inert(&item.name)) } " " small { "Skill" }
                    }
                }
            }
        }
        div data-no-match hidden { (none("Nothing matches.")) }
    } };
    Ok(Page::new("Search or run", "", body))
}
