//! The pieces of HTML that the report and the console share. Each treats names and messages as text.

use maud::{Html, html};

use super::table::{Cell, Table, Tone};
use crate::model::text::{inert, some_of};
use crate::model::{Finding, Severity};

pub const LOOK: &str = include_str!("look.css");

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Warn => "warn",
        Tone::Bad => "bad",
        Tone::Quiet => "quiet",
        Tone::Plain | Tone::Heading => "plain",
    }
}

/// A state in a symbol and words, as well as in colour.
pub fn state(tone: Tone, words: &str) -> Html {
    html! { span.state.(class(tone)) { (inert(words)) } }
}

pub fn cell(Cell { text, tone }: &Cell) -> Html {
    let is_state = *tone != Tone::Plain && ["✓ ", "✗ ", "! ", "– "].iter().any(|symbol| text.starts_with(symbol));
    if is_state {
        state(*tone, text)
    } else {
        html! { span class=(class(*tone)) { (prose(text)) } }
    }
}

/// A table that scrolls sideways, by keyboard too, where it does not fit.
pub fn scrolling_table<S: AsRef<str>>(label: &str, header: &[S], rows: Html) -> Html {
    html! {
        div.scrolls tabindex="0" role="group" aria-label=(label) {
            table {
                thead { tr { @for name in header {
                    @if name.as_ref().is_empty() { td {} } @else { th scope="col" { (name.as_ref()) } }
                } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn table(label: &str, table: &Table) -> Html {
    let rows = html! { @for row in &table.rows { tr { @for each in row { td { (cell(each)) } } } } };
    scrolling_table(label, &table.header, rows)
}

/// A list, since sentences are too long for the columns of a table.
pub fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Html {
    html! { ul.findings { @for each in findings { (finding(each)) } } }
}

fn finding(finding: &Finding) -> Html {
    let clients: Vec<&String> = finding.client.iter().chain(&finding.clients).collect();
    let mut origin = vec![finding.code.to_string(), some_of(&clients), finding.place().unwrap_or_default()];
    origin.retain(|part| !part.is_empty());
    let symbol = match finding.severity {
        Severity::Error => '✗',
        Severity::Warning => '!',
        Severity::Note => '–',
    };
    html! {
        li {
            (state(finding.severity.into(), &format!("{symbol} {}", finding.severity)))
            div {
                p { (prose(&finding.message)) }
                p.quiet { (inert(&origin.join(" · "))) }
                @if !finding.hint.is_empty() { p.quiet { strong { "Fix: " } (prose(&finding.hint)) } }
            }
        }
    }
}

/// A sentence, with what it has in backticks as code.
pub fn prose(text: &str) -> Html {
    let text = inert(text);
    html! {
        @for (index, piece) in text.split('`').enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } }
    }
}
