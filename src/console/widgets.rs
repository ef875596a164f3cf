//! The small parts that pages are made of.

use std::path::Path;

use maud::{Html, ToHtml, html};

use super::actions::Action;
use super::icons::{self, Icon};
use crate::model::text::inert;
use crate::model::{Error, Finding};
use crate::report::markup::{self, class, prose};
use crate::report::table::Tone;

/// Past this many findings, the rest are counted.
const LISTED_FINDINGS: usize = 100;

/// A filtered list shows this many rows until all are asked for, since drawing a thousand is slow.
pub const ROWS_AT_FIRST: usize = 30;

/// The rows of a list that the page's script filters, of which those past [`ROWS_AT_FIRST`] must start hidden.
pub fn items(count: usize, rows: Html, if_none: Html) -> Html {
    html! {
        ul.card.items data-most=(ROWS_AT_FIRST) { (rows) }
        div.card data-no-match hidden[count > 0] { (if_none) }
        p.more hidden[count <= ROWS_AT_FIRST] { button type="button" { "Show all " span { (count) } } }
    }
}

pub fn card(title: &str, tools: Html, body: Html) -> Html {
    html! { section.card { header { h2 { (inert(title)) } div.tools { (tools) } } (body) } }
}

pub fn plain_card(title: &str, body: Html) -> Html {
    card(title, html! {}, body)
}

pub fn empty(title: &str, advice: &str) -> Html {
    html! { div.empty { (icons::EMPTY) strong { (title) } p { (prose(advice)) } } }
}

/// One quiet line in place of a card's rows.
pub fn none(sentence: &str) -> Html {
    html! { p.padded.quiet { (prose(sentence)) } }
}

pub fn notice(tone: Tone, body: Html) -> Html {
    html! { div.notice.(class(tone)) { (body) } }
}

pub fn error(error: &Error) -> Html {
    notice(
        Tone::Bad,
        html! {
            p role="alert" { strong { "✗ " (prose(&error.to_string())) } }
            @if let Some(hint) = &error.hint { p { (prose(hint)) } }
        },
    )
}

pub fn sentences<S: AsRef<str>>(all: &[S]) -> Html {
    html! { @if !all.is_empty() { ul.sentences { @for each in all { li { (prose(each.as_ref())) } } } } }
}

pub fn findings(all: &[&Finding]) -> Html {
    html! {
        (markup::findings(all.iter().copied().take(LISTED_FINDINGS)))
        @if all.len() > LISTED_FINDINGS { (none(&format!("And {} more.", all.len() - LISTED_FINDINGS))) }
    }
}

/// Labels and values. One whose value is empty is left out.
pub fn facts(pairs: &[(&str, Html)]) -> Html {
    html! { dl.facts { @for (label, value) in pairs.iter().filter(|(_, value)| !is_empty(value)) {
        div { dt { (label) } dd { (value) } }
    } } }
}

pub fn is_empty(html: &Html) -> bool {
    html.clone().into_string().is_empty()
}

pub fn text(text: &str) -> Html {
    inert(text).to_html()
}

pub fn code(text: &str) -> Html {
    html! { code { (inert(text)) } }
}

pub fn path(path: &Path) -> Html {
    code(&path.to_string_lossy())
}

pub fn lines(all: impl IntoIterator<Item = Html>) -> Html {
    html! { @for each in all { div { (each) } } }
}

pub fn chips<S: AsRef<str>>(all: impl IntoIterator<Item = S>) -> Html {
    html! { @for each in all { span.chip { (inert(each.as_ref())) } " " } }
}

/// The page's script shows it in the user's own zone and language.
pub fn time(timestamp: &str) -> Html {
    html! { time datetime=(timestamp) { (timestamp) } }
}

/// Text in lines, with what could hide or reorder it spelled out.
pub fn inert_lines(text: &str) -> String {
    text.lines().map(|line| inert(&line.replace('\t', "    ")).into_owned() + "\n").collect()
}

pub fn source(text: &str) -> Html {
    html! { pre.source { (inert_lines(text)) } }
}

pub fn diff(unified: &str) -> Html {
    let unified = inert_lines(unified);
    html! {
        pre.diff {
            @for line in unified.lines() {
                span.(class(Tone::of_diff_line(line))).file[line.starts_with("--- ") || line.starts_with("+++ ")] {
                    (line) "\n"
                }
            }
        }
    }
}

/// Links to the parts of one page: each part's label, its address, and whether it is the one shown.
pub fn tabs<'a>(label: &str, parts: impl IntoIterator<Item = (&'a str, String, bool)>) -> Html {
    html! { nav.tabs aria-label=(label) { @for (name, address, is_current) in parts {
        a href=(address) aria-current=[is_current.then_some("page")] { (name) }
    } } }
}

/// A form whose fields go with the action.
pub fn form(action: &Action, fields: Html) -> Html {
    html! {
        form method="post" action="/act" {
            input type="hidden" name="do" value=(serde_json::json!(action).to_string());
            (fields)
        }
    }
}

pub fn submit(label: &str) -> Html {
    html! { div.submit { button.primary { (label) } } }
}

/// A labelled control. It must have no `id`, since a page and a dialog may hold the same form.
pub fn labelled(label: &str, help: &str, control: Html) -> Html {
    html! { label.field { span { (label) } (control) @if !help.is_empty() { small.quiet { (prose(help)) } } } }
}

pub fn input(name: &str, value: &str, example: &str) -> Html {
    html! { input name=(name) value=(value) placeholder=(example) autocomplete="off" spellcheck="false"; }
}

/// The field by which the page's script filters a list.
pub fn search(what: &str) -> Html {
    html! {
        label.search {
            (icons::SEARCH) input type="search" name="q" aria-label="Search" placeholder=(what) autocomplete="off";
        }
    }
}

/// Each option is a value and its label.
pub fn select<'a>(name: &str, chosen: &str, options: impl IntoIterator<Item = (&'a str, &'a str)>) -> Html {
    html! { select name=(name) { @for (value, label) in options {
        option value=(value) selected[value == chosen] { (inert(label)) }
    } } }
}

#[derive(Clone, Copy)]
pub struct Button<'a> {
    label: &'a str,
    icon: Option<Icon>,
    style: Option<&'static str>,
}

pub fn button(label: &str) -> Button<'_> {
    Button { label, icon: None, style: None }
}

impl Button<'_> {
    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn primary(self) -> Self {
        Self { style: Some("primary"), ..self }
    }

    pub fn small(self) -> Self {
        Self { style: Some("small"), ..self }
    }

    fn face(self) -> Html {
        html! { @if let Some(icon) = self.icon { (icon) } (inert(self.label)) }
    }

    pub fn doing(self, action: &Action) -> Html {
        form(action, html! { button class=[self.style] { (self.face()) } })
    }

    /// The page opens in a dialog, above the present one.
    pub fn opening(self, address: &str) -> Html {
        html! { a class={ "button " (self.style.unwrap_or_default()) } href=(address) data-sheet { (self.face()) } }
    }
}
