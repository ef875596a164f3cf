//! The frame around every page.

use maud::{DOCTYPE, Html, html};

use super::icons::{self, Icon};
use super::{Console, assets};
use crate::model::text::inert;
use crate::report::markup::prose;

#[derive(Clone, Copy)]
pub struct Section {
    pub name: &'static str,
    pub path: &'static str,
    pub icon: Icon,
}

pub const OVERVIEW: Section = Section { name: "Overview", path: "/", icon: icons::OVERVIEW };
pub const CLIENTS: Section = Section { name: "Clients", path: "/clients", icon: icons::CLIENTS };
pub const SKILLS: Section = Section { name: "Skills", path: "/skills", icon: icons::SKILLS };
pub const MCP: Section = Section { name: "MCP", path: "/mcp", icon: icons::MCP };
pub const SESSIONS: Section = Section { name: "Sessions", path: "/sessions", icon: icons::SESSIONS };
pub const CATALOG: Section = Section { name: "Catalog", path: "/catalog", icon: icons::CATALOG };
pub const SETTINGS: Section = Section { name: "Settings", path: "/settings", icon: icons::SETTINGS };
pub const SECTIONS: [Section; 7] = [OVERVIEW, CLIENTS, SKILLS, MCP, SESSIONS, CATALOG, SETTINGS];

#[derive(Default)]
pub struct Page {
    pub title: String,
    pub intro: String,
    pub tools: Html,
    pub body: Html,
    /// It shows something that changes without a watched file, and so is renewed every few seconds.
    pub is_polled: bool,
}

impl Page {
    pub fn new(title: &str, intro: &str, body: Html) -> Self {
        Self { title: title.to_owned(), intro: intro.to_owned(), body, ..Self::default() }
    }

    pub fn polled(self) -> Self {
        Self { is_polled: true, ..self }
    }

    pub fn with_tools(self, tools: Html) -> Self {
        Self { tools, ..self }
    }
}

pub struct Frame<'a> {
    pub console: &'a Console,
    pub section: Section,
    /// The count of changes from before the page was made.
    pub changes: u64,
    pub theme: Option<String>,
    pub waiting_approvals: usize,
}

impl Frame<'_> {
    pub fn around(&self, page: &Page) -> Html {
        html! {
            (DOCTYPE)
            html lang="en" data-theme=[&self.theme] {
                (head(&page.title))
                body {
                    a.skip href="#main" { "Skip to the content" }
                    div #frame data-changes=(self.changes) data-polled[page.is_polled] {
                        (self.sidebar())
                        (self.top_bar(page))
                        main #main tabindex="-1" {
                            div.heading {
                                div {
                                    h1 { (inert(&page.title)) }
                                    @if !page.intro.is_empty() { p.quiet { (prose(&page.intro)) } }
                                }
                                div.tools { (page.tools) }
                            }
                            (page.body)
                        }
                    }
                    (overlays())
                }
            }
        }
    }

    fn sidebar(&self) -> Html {
        let host = &self.console.host;
        html! {
            nav.sidebar aria-label="Sections" {
                a.brand href="/" { img src=(assets::address("icon.svg")) alt="" width="22" height="22"; "trueup" }
                @for section in SECTIONS {
                    a.section href=(section.path) aria-current=[(section.path == self.section.path).then_some("page")] {
                        (section.icon) (section.name)
                    }
                }
                small.quiet {
                    (inert(&host.user())) "@" (inert(&host.name())) br; "Version " (env!("CARGO_PKG_VERSION"))
                }
            }
        }
    }

    fn top_bar(&self, page: &Page) -> Html {
        let (section, selection) = (self.section, &self.console.selection);
        html! {
            header.top {
                div.crumbs {
                    a href=(section.path) { (section.name) }
                    @if page.title != section.name { span aria-hidden="true" { "/" } span { (inert(&page.title)) } }
                }
                @if let Some(project) = &selection.project {
                    span.state { "Project " (inert(&project.to_string_lossy())) }
                }
                @if self.console.is_read_only { span.state { (icons::LOCK) " Read-only" } }
                @if self.waiting_approvals > 0 {
                    a.state.warn href="/approvals" {
                        (icons::WAITING) " " (self.waiting_approvals) " awaiting approval"
                    }
                }
                button #open-palette type="button" aria-keyshortcuts="Control+K Meta+K" {
                    (icons::SEARCH) span.words { "Search or run" } kbd aria-hidden="true" { "Ctrl K" }
                }
                button #theme .bare type="button" aria-label="Switch between light and dark" title="Light or dark" {
                    (icons::THEME)
                }
            }
        }
    }
}

fn head(title: &str) -> Html {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (inert(title)) " · trueup" }
            @for (name, _) in assets::ALL {
                @let address = assets::address(name);
                @match name.split_once('.').unwrap_or_default().1 {
                    "css" => link rel="stylesheet" href=(address);,
                    "svg" => link rel="icon" href=(address);,
                    "js" => script type="module" src=(address) {},
                    _ => script defer src=(address) {},
                }
            }
        }
    }
}

/// What the scripts fill: a page above the page, a step of the flow, the palette and the messages.
fn overlays() -> Html {
    html! {
        @for id in ["sheet", "step"] {
            dialog id=(id) {
                button.bare.close type="button" data-close aria-label="Close" { (icons::CLOSE) } div.content {}
            }
        }
        dialog #palette aria-label="Search or run" { div.content {} }
        div #toast role="status" {}
        p #offline .notice.warn role="alert" hidden {
            "The console has stopped, so this page is no longer kept up to date. " code {
                "trueup console"
            } " starts another."
        }
        noscript { p.notice.warn { "The console needs JavaScript to change anything." } }
    }
}
