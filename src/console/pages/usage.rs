//! How often a skill, server or plugin was used. Pages load this later, since a first count reads every transcript.

use jiff::SignedDuration;
use maud::{Html, html};

use super::View;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, chips, none, plain_card};
use crate::model::Result;
use crate::model::text::counted;
use crate::sessions::usage::{Kind, SERIES_DAYS, Used, folded};

const HEIGHT: f64 = 60.0;

pub fn card(kind: Kind, name: &str) -> Html {
    let address = href("/usage", &[("type", &kind.to_string()), ("name", name)]);
    plain_card("Usage", html! { div #usage data-later=(address) { (none("Counting…")) } })
}

pub fn page(view: &View<'_>) -> Result<Page> {
    let (kind, name, usage) =
        (view.query.get("type"), view.query.get("name"), view.engine.usage(view.console.is_read_only)?);
    let body = match usage.items.iter().find(|used| used.kind.to_string() == kind && folded(&used.name) == folded(name))
    {
        Some(used) => html! { div.padded.stack { (figures(used)) (chart(view, &used.daily)) } },
        None if usage.clients.is_empty() => none("No client has a transcript that trueup can read."),
        None => none(&format!("No conversation of {} has used it.", Vec::from_iter(usage.clients).join(" or "))),
    };
    Ok(Page::new(&format!("Usage of {name}"), "", body))
}

fn figures(used: &Used) -> Html {
    html! { div.split.wraps {
        p {
            strong { (counted(used.uses.last_30_days as usize, "use")) } " in 30 days, " (used.uses.total) " in all"
            @if used.failures > 0 { ", " span.bad { (counted(used.failures as usize, "failure")) } }
            @if let Some(at) = used.uses.last_used { span.quiet { " · last on " (widgets::time(&at.to_string())) } }
        }
        p { (chips(used.clients.iter().map(|(client, uses)| format!("{client} {}", uses.total)))) }
    } }
}

fn chart(view: &View<'_>, daily: &[u32]) -> Html {
    let most = daily.iter().copied().max().unwrap_or(0);
    let date = |index: usize| {
        let ago = SignedDuration::from_hours(24 * (daily.len() - 1 - index) as i64);
        (view.engine.host.now - ago).strftime("%b %-d").to_string()
    };
    html! { figure.chart {
        svg role="img" aria-label={
            "Uses on each of the last " (SERIES_DAYS) " days, at most " (most)
        } viewBox={ "0 0 " (daily.len()) " " (HEIGHT) } preserveAspectRatio="none" {
            @for (index, uses) in daily.iter().enumerate() {
                @let height = (HEIGHT * f64::from(*uses) / f64::from(most.max(1))).max(1.5);
                rect.idle[*uses == 0] x=(index) y=(HEIGHT - height) width="0.72" height=(height) {
                    title { (date(index)) ": " (counted(*uses as usize, "use")) }
                }
            }
        }
        figcaption.split.quiet { small { (date(0)) } small { "At most " (most) " a day" } small { "Today" } }
    } }
}
