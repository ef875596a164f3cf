//! One item of the inventory: its copies and its text, and for a skill its switches, tags and lint results.

use maud::{Html, html};

use super::{View, part, usage};
use crate::audit::states::{SkillState, SkillStates};
use crate::console::actions::Action;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, none, path, plain_card};
use crate::console::{icons, markdown};
use crate::model::inventory::{Copy, Inventory, Item, ItemType};
use crate::model::text::{inert, shortened, some_of};
use crate::model::{Error, Finding, Result};
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;
use crate::sessions::usage::Kind;

pub fn page(view: &View<'_>) -> Result<Page> {
    let (name, kind) = (view.query.get("name"), view.query.filled("type").unwrap_or("skill"));
    let (inventory, states) = view.engine.items_and_states(name)?;
    let item = inventory.items.iter().find(|item| item.kind.to_string() == kind);
    let item =
        item.ok_or_else(|| Error::new(format!("no client has the {kind} `{name}`")).hint("it may have been deleted"))?;
    let shown = view.query.get("copy").parse().ok().filter(|index| *index < item.copies.len()).unwrap_or(0);
    let (copy, is_skill) = (&item.copies[shown], item.kind == ItemType::Skill);
    let has_text = matches!(item.kind, ItemType::Skill | ItemType::Command | ItemType::Agent);
    let text = html! { @if has_text {
        (card(
            "Text",
            html! { small.quiet { (path(&copy.path)) } },
            view.contents(|| Ok(markdown::render(&view.engine.text_of(copy)?))),
        ))
    } };
    let body = html! {
        @if is_skill {
            div.two {
                div { (usage::card(Kind::Skill, name)) (text) (plain_card("Lint", part(lint(view, copy)))) }
                div {
                    (switches(view, &inventory, &states, name))
                    @if view.engine.has_config() { (plain_card("Tags", tags(view, item))) }
                }
            }
        } @else { (text) }
        @if item.kind == ItemType::Mcp { (usage::card(Kind::Server, name)) }
        @if item.kind == ItemType::Plugin { (usage::card(Kind::Plugin, name)) }
        (plain_card("Copies", copies(view, item, has_text.then_some(shown))))
    };
    let pin = Action::Pin { skill: name.to_owned(), on: !item.pinned };
    let tools = html! { @if is_skill {
        a.button href=(href("/revisions", &[("skill", &copy.path.to_string_lossy())])) { "History" }
        @if view.engine.has_config() {
            (view.button(button(if item.pinned { "Unpin" } else { "Pin" }).icon(icons::PIN), &pin))
        }
    } @if is_skill || item.kind == ItemType::Command {
        (view.controls(button("Run").icon(icons::RUN).primary().opening(&href(
            "/run", &[("skill", &format!("{kind}/{name}"))],
        ))))
    } };
    Ok(Page::new(name, &shortened(&item.description, 400), body).with_tools(tools))
}

fn switches(view: &View<'_>, inventory: &Inventory, states: &SkillStates, skill: &str) -> Html {
    let state_in = |id: &str| states.get(id).and_then(|own| own.get(skill)).copied();
    let switch =
        |client: Option<&str>, on| Action::Switch { skill: skill.to_owned(), client: client.map(str::to_owned), on };
    if states.keys().all(|id| state_in(id).is_none_or(|state| state == SkillState::NotInRepo)) {
        return plain_card(
            "Clients",
            none("Only a skill of your repo has a switch for each client. Adopt a copy to move it there."),
        );
    }
    let all = view.controls(html! {
        (button("All on").small().doing(&switch(None, true))) (button("All off").small().doing(&switch(None, false)))
    });
    let rows = html! { ul.rows { @for client in &inventory.clients {
        @if let Some(is_on) = state_in(&client.id).map(|state| state != SkillState::Disabled) {
            li { span { (inert(&client.name)) } (view.switch(&client.name, is_on, &switch(Some(&client.id), !is_on))) }
        }
    } } };
    card("Clients", all, rows)
}

fn tags(view: &View<'_>, item: &Item) -> Html {
    let add = html! {
        div.inline {
            input name="tags" aria-label="New tags" placeholder="Add a tag" autocomplete="off" required;
            button { "Add" }
        }
    };
    html! { div.padded.stack {
        @if !item.tags.is_empty() { div.tags { @for tag in &item.tags {
            div.chip { (inert(tag)) (view.controls(widgets::form(
                &Action::Untag { skill: item.name.clone(), tag: tag.clone() },
                html! { button.bare aria-label={ "Remove the tag " (inert(tag)) } { (icons::CLOSE) } },
            ))) }
        } } } @else if view.console.is_read_only { p.quiet { "It has none." } }
        (view.controls(widgets::form(&Action::Tag { skill: item.name.clone() }, add)))
    } }
}

fn lint(view: &View<'_>, copy: &Copy) -> Result<Html> {
    let folder = view.engine.host.resolve(&copy.path, &view.engine.host.home);
    let report = view.engine.lint_skills(Some(&folder), false, true)?.report;
    let findings: Vec<&Finding> = report.findings.iter().collect();
    Ok(if findings.is_empty() { none("✓ Every known client would load it.") } else { widgets::findings(&findings) })
}

fn copies(view: &View<'_>, item: &Item, shown: Option<usize>) -> Html {
    let kind = item.kind.to_string();
    let is_as_in_repo =
        item.copies.iter().any(|copy| copy.origin == "repo") && !item.copies.iter().any(|copy| copy.differs);
    let may_stray = item.kind == ItemType::Skill && !is_as_in_repo;
    let is_adoptable = may_stray && view.engine.adoptable_skills().is_ok_and(|names| names.contains(&item.name));
    let rows = html! { @for (index, copy) in item.copies.iter().enumerate() {
        tr {
            td { (path(&copy.path)) @for note in notes(copy) { div { small.quiet { (inert(&note)) } } } }
            td {
                @match (copy.enabled, copy.clients.is_empty()) {
                    (true, _) => (state(Tone::Good, "✓ configured")),
                    (false, true) => (state(Tone::Quiet, "– unused")),
                    (false, false) => (state(Tone::Quiet, "– disabled")),
                }
                @if copy.differs { " " (state(Tone::Warn, "! differs")) }
            }
            td { (inert(&some_of(&copy.clients))) }
            td { (copy.scope) }
            td { (inert(&copy.origin)) }
            td.end { div.tools {
                @if shown.is_some_and(|shown| shown != index) {
                    a.button.small href=(href("/skill", &[("name", &item.name), ("type", &kind), ("copy", &index.to_string())])) {
                        "Read"
                    }
                }
                @if is_adoptable && copy.project.is_none() {
                    @let keep = Some(&copy.origin).filter(|origin| *origin == "repo").or(copy.clients.first()).cloned();
                    (view.button(button("Adopt").small(), &Action::Adopt { skill: Some(item.name.clone()), keep }))
                }
            } }
        }
    } };
    scrolling_table("Copies", &["Where", "State", "Clients", "Scope", "From", ""], rows)
}

fn notes(copy: &Copy) -> Vec<String> {
    let mut notes = Vec::from_iter(copy.project.as_ref().map(|project| format!("In {}", project.display())));
    if let Some(plugin) = &copy.plugin {
        notes.extend(plugin.display_name.clone());
        notes.extend(plugin.version.as_ref().map(|version| format!("Version {version}")));
        notes.extend((!plugin.parts.is_empty()).then(|| format!("Includes {}", plugin.parts.join(", "))));
        notes
            .extend((!plugin.missing_files.is_empty()).then(|| format!("Missing: {}", some_of(&plugin.missing_files))));
        notes.extend((!plugin.location_known).then(|| "Its install location is unknown".to_owned()));
    }
    notes
}
