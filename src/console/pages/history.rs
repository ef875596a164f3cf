//! The revisions of skills: a timeline, with each revision as it was and what it changed.

use maud::{Html, html};

use super::View;
use crate::console::actions::Action;
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, empty, tabs};
use crate::engine::SkillHistory;
use crate::model::Result;
use crate::model::secret::text::masked_text;
use crate::model::text::{counted, inert};
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;
use crate::skills::MANIFEST;

const HOW: &str =
    "A revision is saved of each skill that has changed, when you ask for it here and while `trueup watch` runs.";

fn save(view: &View<'_>) -> Html {
    view.button(button("Save revisions").primary(), &Action::SaveRevisions)
}

pub fn archive(view: &View<'_>) -> Result<Page> {
    let rows = html! { @for skill in view.engine.archived_skills()? {
        tr {
            th scope="row" { a href=(href("/revisions", &[("skill", &skill.id)])) { (inert(&skill.name)) } }
            td { (skill.revisions) }
            td.quiet { (widgets::path(&skill.path)) @if skill.deleted { " " (state(Tone::Warn, "! deleted")) } }
        }
    } };
    let body = html! { div.card {
        @if widgets::is_empty(&rows) {
            (empty("No revision has been saved", HOW))
        } @else {
            (scrolling_table("Skills", &["Skill", "Revisions", "Where"], rows))
        }
    } };
    Ok(Page::new("History", "Every skill that has revisions, deleted ones too.", body).with_tools(save(view)))
}

pub fn page(view: &View<'_>) -> Result<Page> {
    let skill = view.query.get("skill");
    let history = match view.engine.skill_history(skill) {
        Ok(history) if !history.revisions.is_empty() => history,
        Err(error) if error.path.is_some() => return Err(error),
        _ => {
            let body = html! { div.card { (empty("This skill has no revision yet", HOW)) } };
            return Ok(Page::new("History", "", body).with_tools(save(view)));
        }
    };
    let chosen = history.revisions.iter().position(|one| one.hash == view.query.get("revision")).unwrap_or(0);
    let (hash, file) = (&history.revisions[chosen].hash, view.query.filled("file"));
    let at =
        |revision: &str, file: &str| href("/revisions", &[("skill", skill), ("revision", revision), ("file", file)]);
    let timeline = html! { ol.timeline { @for (index, revision) in history.revisions.iter().enumerate() {
        li { a href=(at(
            &revision.hash, file.map_or("", |_| MANIFEST),
        )) aria-current=[(index == chosen).then_some("true")] {
            strong { (widgets::time(&revision.captured_at)) }
            @if index == 0 { " " span.chip { "newest" } }
            @if revision.partial { " " (state(Tone::Warn, "! partial")) }
            small.quiet {
                code { (format!("{:.8}", revision.hash)) }
                " · "
                (counted(revision.files as usize, "file"))
                " · "
                (counted(revision.bytes as usize, "byte"))
            }
        } }
    } } };
    let restore = Action::Restore { skill: skill.to_owned(), revision: hash.clone() };
    let shown = html! {
        (tabs("View", [("Changes", at(hash, ""), file.is_none()), ("Snapshot", at(hash, MANIFEST), file.is_some())]))
        (view.contents(|| match file {
            None => Ok(widgets::diff(&masked_text(&history.diff(std::slice::from_ref(hash))?))),
            Some(file) => snapshot(&history, hash, file, |other| at(hash, other)),
        }))
    };
    let body = html! { div.two.reversed {
        div { (widgets::plain_card("Revisions", timeline)) }
        div {
            (card(
                &format!("Revision {hash:.8}"),
                view.button(button("Restore").icon(icons::UNDO).small(), &restore),
                shown,
            ))
        }
    } };
    let tools = html! {
        @if history.skill.exists() {
            a.button href=(href("/skill", &[("name", &history.skill.name)])) { "Open the skill" }
        }
        (save(view))
    };
    let place = format!("`{}`", view.engine.host.shown(history.skill.path.as_ref()));
    Ok(Page::new(&format!("History of {}", history.skill.name), &place, body).with_tools(tools))
}

fn snapshot(history: &SkillHistory, hash: &str, file: &str, address: impl Fn(&str) -> String) -> Result<Html> {
    let (files, bytes) = (history.files(Some(hash))?, history.file(Some(hash), Some(file))?);
    Ok(html! {
        @if files.len() > 1 { nav.padded.tags aria-label="Files" { @for other in &files {
            a.chip href=(address(other)) aria-current=[(other == file).then_some("true")] { (inert(other)) }
        } } }
        @match std::str::from_utf8(&bytes) {
            Ok(text) => (widgets::source(&masked_text(text))),
            Err(_) => (widgets::none("This file is not text.")),
        }
    })
}
