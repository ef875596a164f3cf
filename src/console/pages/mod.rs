//! The pages. Each is a function from what the engine says to markup, and none changes anything.

pub mod bridge;
pub mod catalog;
mod clients;
pub mod endpoint_form;
mod endpoints;
pub mod evals;
mod history;
mod inventory;
pub mod launching;
mod matrix;
mod overview;
mod palette;
mod sessions;
pub mod settings;
mod skill;
mod usage;

use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, get};
use maud::{Html, html};

use super::Console;
use super::actions::Action;
use super::layout::{CATALOG, CLIENTS, Frame, MCP, OVERVIEW, Page, SESSIONS, SETTINGS, SKILLS, Section};
use super::request::{Params, cookie, rendered};
use super::widgets::{self, Button};
use crate::engine::Engine;
use crate::model::text::inert;
use crate::model::{Report, Result};

type Render = fn(&View<'_>) -> Result<Page>;

const PAGES: &[(&str, Section, Render)] = &[
    ("/", OVERVIEW, overview::page),
    ("/findings", OVERVIEW, matrix::cell_page),
    ("/runs", OVERVIEW, overview::runs_page),
    ("/palette", OVERVIEW, palette::page),
    ("/clients", CLIENTS, clients::list),
    ("/client", CLIENTS, clients::one),
    ("/skills", SKILLS, inventory::page),
    ("/skills/new", SKILLS, inventory::new_skill),
    ("/skills/lint", SKILLS, inventory::lint),
    ("/skills/history", SKILLS, history::archive),
    ("/skill", SKILLS, skill::page),
    ("/revisions", SKILLS, history::page),
    ("/usage", SKILLS, usage::page),
    ("/run", SKILLS, launching::run_page),
    ("/mcp", MCP, endpoints::list),
    ("/bridge", MCP, bridge::page),
    ("/bridge/item", MCP, bridge::item),
    ("/approvals", MCP, bridge::approvals),
    ("/mcp/new", MCP, endpoint_form::new),
    ("/endpoint", MCP, endpoints::one),
    ("/endpoint/edit", MCP, endpoint_form::edit),
    ("/endpoint/token", MCP, endpoint_form::token),
    ("/sessions", SESSIONS, sessions::list),
    ("/session", SESSIONS, sessions::launch),
    ("/conversation", SESSIONS, sessions::conversation),
    ("/script", SESSIONS, launching::script_page),
    ("/eval", SESSIONS, evals::one),
    ("/evals/import", SESSIONS, evals::import_page),
    ("/catalog", CATALOG, catalog::page),
    ("/catalog/new", CATALOG, catalog::new),
    ("/harness", SETTINGS, launching::harness_page),
    ("/settings", SETTINGS, settings::page),
];

pub struct View<'a> {
    console: &'a Console,
    engine: &'a Engine,
    query: &'a Params,
}

pub fn routes() -> Router<Arc<Console>> {
    let missing =
        |_: &View<'_>| Ok(Page::new("Not found", "", widgets::empty("There is no such page", "Choose a section.")));
    let routes = PAGES.iter().fold(Router::new(), |routes, (path, section, render)| {
        routes.route(path, handler(StatusCode::OK, *section, *render))
    });
    routes.fallback(handler(StatusCode::NOT_FOUND, OVERVIEW, missing))
}

fn handler(status: StatusCode, section: Section, render: Render) -> MethodRouter<Arc<Console>> {
    get(move |State(console): State<Arc<Console>>, RawQuery(query): RawQuery, headers: HeaderMap| async move {
        let theme = cookie(&headers, "trueup-theme").next().map(str::to_owned);
        let page = rendered(move || {
            let (console, query) = (console.as_ref(), &Params::parse(&query.unwrap_or_default()));
            let changes = *console.changes.borrow();
            let waiting = console.engine_without_config().and_then(|engine| engine.bridge_pending());
            let frame =
                Frame { console, section, changes, theme, waiting_approvals: waiting.map_or(0, |calls| calls.len()) };
            frame.around(&match console.engine() {
                Ok(engine) => render(&View { console, engine: &engine, query })
                    .unwrap_or_else(|error| Page::new("This cannot be shown", "", widgets::error(&error))),
                Err(error) => overview::broken_config(console, &error),
            })
        });
        let mut response = page.await;
        if response.status().is_success() {
            *response.status_mut() = status;
        }
        response
    })
}

impl View<'_> {
    /// The audit, with the endpoints' last answers.
    fn report(&self) -> Result<Report> {
        let probed = self.console.probes.current(self.engine);
        self.engine.audit_given(probed.into_values().map(|probed| probed.probe).collect())
    }

    /// Controls that change something, which a read-only console leaves out.
    fn controls(&self, controls: Html) -> Html {
        if self.console.is_read_only {
            html! {}
        } else {
            controls
        }
    }

    fn button(&self, button: Button<'_>, action: &Action) -> Html {
        self.controls(button.doing(action))
    }

    fn switch(&self, label: &str, is_on: bool, action: &Action) -> Html {
        let (state, is_disabled) = (is_on.to_string(), self.console.is_read_only);
        widgets::form(
            action,
            html! {
                button.switch role="switch" aria-checked=(state) aria-label=(inert(label)) disabled[is_disabled] {}
            },
        )
    }

    /// What shows a file's contents, which a read-only console does not.
    fn contents(&self, render: impl FnOnce() -> Result<Html>) -> Html {
        if self.console.is_read_only {
            return widgets::none("A read-only console shows no file's contents.");
        }
        part(render())
    }

    /// In place of a page that means nothing without a config.
    fn without_config(&self, title: &str) -> Option<Page> {
        let body = html! { section.card {
            (widgets::empty("There is no config yet", "The first page writes one from what your clients have now."))
            p.centred { a.button.primary href="/" { "Get started" } }
        } };
        (!self.engine.has_config()).then(|| Page::new(title, "", body))
    }
}

/// A part of a page that fails alone.
fn part(rendered: Result<Html>) -> Html {
    rendered.unwrap_or_else(|error| html! { div.padded { (widgets::error(&error)) } })
}
