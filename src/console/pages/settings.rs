//! The config: forms for its plain settings, and the whole of it to read.

use maud::{Html, html};
use serde_json::Value;

use super::{View, launching};
use crate::console::actions::{Action, Call};
use crate::console::fields::{self, Field, Shape, field};
use crate::console::layout::Page;
use crate::console::widgets::{self, card, form, plain_card, submit};
use crate::document::{Locator, Syntax, excerpt};
use crate::engine::Conclusion;
use crate::model::{Error, Finding, Result};

const MODES: Shape = Shape::Choice(&[
    ("", "Default: a link for each skill"),
    ("per-skill", "A link for each skill"),
    ("root", "One link to the whole folder"),
    ("copy", "A copy of each skill"),
]);

const GROUPS: &[(&str, &[Field])] = &[(
    "Skills and clients",
    &[
        field("skills.repo", "Folders of skills", Shape::Names, "~/skills")
            .help("Every client gets the skills in these."),
        field("skills.mode", "How clients get them", MODES, ""),
        field("require_clients", "Required clients", Shape::Names, "claude-code, codex")
            .help("A missing one is an error."),
        field("inventory.projects", "More projects", Shape::Names, "~/code/app")
            .help("The inventory looks in these too."),
    ],
)];

pub fn page(view: &View<'_>) -> Result<Page> {
    if let Some(page) = view.without_config("Settings") {
        return Ok(page);
    }
    let (settings, report) = (view.engine.settings()?, view.engine.validate()?.report);
    let findings: Vec<&Finding> = report.findings.iter().collect();
    let note = html! { small.quiet { "Without its comments, and with credentials masked" } };
    let body = html! {
        @if !findings.is_empty() { (plain_card("Findings", widgets::findings(&findings))) }
        @for (group, (title, own)) in GROUPS.iter().enumerate() {
            @let fields = html! { div.fields { (fields::render(own, &settings)) } (submit("Preview changes")) };
            (view.controls(plain_card(title, html! { div.padded { (form(&Action::EditSettings { group }, fields)) } })))
        }
        (view.controls(plain_card("Launch defaults", launching::defaults_form(view, None))))
        (launching::harnesses(view))
        (card("The config", note, view.contents(|| Ok(as_yaml(&settings)))))
    };
    let intro = format!(
        "These are saved in `{}`. Its comments and layout stay.",
        view.engine.host.shown(&view.engine.config_path)
    );
    Ok(Page::new("Settings", &intro, body))
}

fn as_yaml(settings: &Value) -> Html {
    let members = settings.as_object().into_iter().flatten();
    widgets::source(
        &members.map(|(key, value)| excerpt(Syntax::Yaml, &Locator::member(&[key]), value)).collect::<String>(),
    )
}

pub fn save(call: &Call<'_>, group: usize) -> Result<Conclusion> {
    let (_, own) = GROUPS.get(group).ok_or_else(|| Error::new("there are no such settings"))?;
    call.engine.change_settings("settings", &fields::changes(*own, call.params)?, call.dry_run)
}
