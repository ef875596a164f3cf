//! Sources of skills, servers and plugins: reviewing and approving them, and what a repository gets.

use maud::{Html, html};
use serde::{Deserialize, Serialize};

use super::{View, part};
use crate::catalog::review::ItemReview;
use crate::console::actions::{Action, Call, noted};
use crate::console::layout::Page;
use crate::console::widgets::{self, button, chips, code, facts, input, labelled, lines, none, plain_card, submit};
use crate::console::{icons, outcome};
use crate::engine::{Conclusion, Engine, NewSource, SourceState};
use crate::model::Result;
use crate::model::text::{inert, shortened, some_of};
use crate::report::catalog::{abilities, source_state};
use crate::report::markup::{cell, class, prose, scrolling_table, state};
use crate::report::table::Tone;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum Step {
    Add,
    Fetch,
    Approve { name: String },
    Reject { name: String, is_in_use: bool },
    Remove { name: String },
}

impl Step {
    pub fn title(&self) -> String {
        match self {
            Self::Add => "Add a source".to_owned(),
            Self::Fetch => "Fetch the approved versions".to_owned(),
            Self::Approve { name } => format!("Approve {name}"),
            Self::Reject { name, .. } => format!("Reject this version of {name}"),
            Self::Remove { name } => format!("Remove {name}"),
        }
    }

    pub fn perform(&self, &Call { engine, params, dry_run }: &Call<'_>) -> Result<Conclusion> {
        match self {
            Self::Add => {
                let [name, reference, path] = ["name", "ref", "path"].map(|key| params.filled(key).map(str::to_owned));
                let new = NewSource { place: params.get("place").trim().to_owned(), name, reference, path };
                engine.add_source(&engine.examine_source(&new)?, &params.words("items"), dry_run)
            }
            Self::Fetch => {
                let fetched = some_of(&engine.fetch_sources(&[], false, dry_run)?);
                Ok(noted(vec![format!("{} {fetched}.", if dry_run { "This fetches" } else { "Fetched" })]))
            }
            Self::Approve { name } => engine.approve(name, true, dry_run),
            Self::Reject { name, is_in_use } => engine.reject(name, *is_in_use, dry_run),
            Self::Remove { name } => engine.remove_source(name, dry_run),
        }
    }
}

pub fn page(view: &View<'_>) -> Result<Page> {
    if let Some(page) = view.without_config("Catalog") {
        return Ok(page);
    }
    let sources = view.engine.source_listings()?;
    let is_missing = |source: &crate::engine::SourceListing| source.state == SourceState::Approved && !source.fetched;
    let rows = html! { @for source in &sources {
        @let version = source.commit.as_deref().or(source.hash.as_ref().map(|hash| hash.as_str()));
        tr {
            th scope="row" { (inert(&source.name)) }
            td {
                (cell(&source_state(source.state))) @if is_missing(source) { " " (state(Tone::Warn, "! not fetched")) }
            }
            td.quiet.wide {
                (code(&source.source)) @if let Some(version) = version { " at " (code(&format!("{version:.8}"))) }
            }
            td.quiet { @if source.items.is_empty() { "all" } @else { (inert(&some_of(&source.items))) } }
            td.end { div.tools { (view.controls(html! {
                (button("Review").small().doing(&Action::Review { name: source.name.clone() }))
                (button("Remove").small().doing(&Action::Catalog(Step::Remove { name: source.name.clone() })))
            })) } }
        }
    } };
    let table = match sources.len() {
        0 => widgets::empty(
            "There is no source yet",
            "Add a git repository or a folder. Nothing is installed or run until you approve it.",
        ),
        _ => scrolling_table("Sources", &["Source", "State", "From", "Items", ""], rows),
    };
    let tools = view.controls(html! {
        @if sources.iter().any(is_missing) { (button("Fetch").doing(&Action::Catalog(Step::Fetch))) }
        (button("Add source").icon(icons::ADD).primary().opening("/catalog/new"))
    });
    let preview = html! {
        form.padded.inline action="/catalog" {
            input name="folder" value=(view.query.get("folder")) aria-label="Folder" placeholder="~/code/web-shop"
                spellcheck="false" required;
            button { "Preview" }
        }
        @if let Some(folder) = view.query.filled("folder") { (part(explanation(view, folder))) }
    };
    let body = html! {
        (plain_card("Sources", table))
        (widgets::card(
            "Preview a repository",
            html! { small.quiet { "What a session there gets, and why not the rest" } },
            preview,
        ))
    };
    Ok(Page::new(
        "Catalog",
        "Skills, servers and plugins from elsewhere, each pinned at the version that you approved.",
        body,
    )
    .with_tools(tools))
}

fn explanation(view: &View<'_>, folder: &str) -> Result<Html> {
    let explanation = view.console.engine_without_config()?.explain(Some(folder.as_ref()), &[])?;
    let rows = html! {
        @for item in &explanation.included {
            tr {
                th scope="row" { (inert(&format!("{}/{}", item.kind, item.name))) }
                td { (state(Tone::Good, if item.required { "✓ required" } else { "✓ included" })) }
                td.quiet { "from the layer " (code(&item.layer)) ", in the " (item.scope) " scope" }
            }
        }
        @for item in &explanation.excluded {
            tr {
                th scope="row" { (inert(&format!("{}/{}", item.kind, item.name))) }
                td { (state(Tone::Quiet, "– left out")) }
                td.quiet { (prose(&item.reason)) }
            }
        }
    };
    let remotes = explanation.repository.as_ref().map_or_else(|| widgets::text("None, this is a plain folder"), chips);
    Ok(html! {
        (facts(&[("Repository", remotes), ("Notes", lines(explanation.notes.iter().map(|note| prose(note))))]))
        @if widgets::is_empty(&rows) {
            (none("The config has no item."))
        } @else {
            (scrolling_table("Items", &["Item", "State", "Why"], rows))
        }
    })
}

pub fn new(view: &View<'_>) -> Result<Page> {
    let fields = html! {
        div.fields {
            (labelled(
                "Source",
                "owner/repo, a git URL, a folder, or plugin@marketplace.",
                input("place", "", "acme/agent-kit"),
            ))
            (labelled("Name", "", input("name", "", "Default: its last part")))
            (labelled("Branch, tag or commit", "", input("ref", "", "Default: its default branch")))
            (labelled("Folder inside it", "", input("path", "", "Default: all of it")))
            (labelled("Only these items", "Such as `skill/review, mcp/*`.", input("items", "", "Default: all")))
        }
        (submit("Preview"))
    };
    let form = view.controls(widgets::form(&Action::Catalog(Step::Add), fields));
    Ok(Page::new("Add a source", "Nothing of it is installed or run until you have approved it.", form))
}

/// The newest version, as a dialog. It is no page, since it fetches the source and decides what Approve takes.
pub fn review(engine: &Engine, name: &str) -> Result<Html> {
    let review = engine.review_sources(&[name.to_owned()], false)?.swap_remove(0);
    let about = facts(&[
        ("Newest version", cell(&source_state(review.state))),
        ("From", code(&review.source)),
        ("Commit", lines(review.commit.as_deref().map(code))),
        ("Content hash", code(review.hash.as_str())),
    ]);
    let body = html! {
        div.card { (about) }
        @if let Some(changes) = &review.changes {
            details.card open {
                summary { "Since the approved version" }
                (facts(&[
                    ("Added", chips(&changes.added)),
                    ("Removed", chips(&changes.removed)),
                    ("Changed", chips(&changes.changed)),
                ]))
                // Nothing is masked here: a reviewer must see every word.
                (widgets::diff(&changes.diff))
            }
        }
        @for each in &review.items { (item(each)) }
    };
    let reject = Step::Reject { name: name.to_owned(), is_in_use: review.state == SourceState::Approved };
    let buttons = html! {
        (outcome::closer("Close"))
        @if review.state != SourceState::Rejected { (button("Reject").doing(&Action::Catalog(reject))) }
        @if review.state == SourceState::Unapproved {
            (button("Approve").primary().doing(&Action::Catalog(Step::Approve { name: name.to_owned() })))
        }
    };
    Ok(outcome::dialog(&format!("Review {name}"), body, buttons))
}

fn item(item: &ItemReview) -> Html {
    let found = abilities(item).map(|(label, tone, values)| {
        (label, lines(values.iter().map(|value| html! { code class=(class(tone)) { (inert(value)) } })))
    });
    let is_only_text = found.iter().all(|(_, values)| widgets::is_empty(values));
    html! { div.card {
        div.padded.split {
            div {
                h3 { (item.kind) "/" (inert(&item.name)) " " (chips(&item.version)) }
                p.quiet { (inert(&shortened(&item.description, 300))) }
            }
            @if is_only_text { (state(Tone::Good, "✓ valid, and only text")) }
        }
        @if !is_only_text { (facts(&found)) }
    } }
}
