//! Starting skills and scripts, and the harnesses and defaults that they start with.

use maud::{Html, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::View;
use crate::config::{Choice, Script};
use crate::console::actions::{Action, Call, noted};
use crate::console::fields::command_line;
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::{Params, href};
use crate::console::widgets::{self, button, card, chips, code, form, input, labelled, none, select, submit};
use crate::engine::{Conclusion, NewHarness, Prepared, RunRequest, Started};
use crate::model::launch::Mode;
use crate::model::secret::MASK;
use crate::model::secret::text::masked_text;
use crate::model::text::inert;
use crate::model::{Error, Result};
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;

const MODES: [(&str, &str); 2] = [("headless", "In the background, with a log"), ("terminal", "In a new terminal")];

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum Step {
    Run {
        skill: String,
    },
    /// A pinned skill, in one click.
    RunPinned {
        skill: String,
    },
    RunScript {
        name: String,
    },
    Reopen {
        id: String,
    },
    Stop {
        id: String,
    },
    /// None adds one.
    SaveScript {
        name: Option<String>,
    },
    RemoveScript {
        name: String,
    },
    AddHarness,
    RemoveHarness {
        name: String,
    },
    /// For one skill, or for all.
    SetDefaults {
        skill: Option<String>,
    },
}

impl Step {
    pub fn title(&self) -> String {
        match self {
            Self::Run { skill: name } | Self::RunPinned { skill: name } | Self::RunScript { name } => {
                format!("Run {name}")
            }
            Self::Reopen { .. } => "Reopen the conversation".to_owned(),
            Self::Stop { .. } => "Stop the session".to_owned(),
            Self::SaveScript { .. } => "Save the script".to_owned(),
            Self::RemoveScript { name } | Self::RemoveHarness { name } => format!("Remove {name}"),
            Self::AddHarness => "Add a harness".to_owned(),
            Self::SetDefaults { .. } => "Change the launch defaults".to_owned(),
        }
    }

    pub fn perform(&self, call: &Call<'_>) -> Result<Conclusion> {
        let Call { engine, params, dry_run } = *call;
        match self {
            Self::Run { skill } | Self::RunPinned { skill } => {
                start(call, |mode| engine.prepare_run(&request(skill, params, mode)))
            }
            Self::RunScript { name } => start(call, |mode| engine.prepare_script(name, &[], mode)),
            Self::Reopen { id } => start(call, |_| engine.prepare_connect(id, true)),
            Self::Stop { id } => Ok(noted(vec![format!("The session is {}.", engine.stop_launch(id)?.outcome())])),
            Self::SaveScript { name } => save_script(call, name.as_deref()),
            Self::RemoveScript { name } => engine.remove_script(name, dry_run),
            Self::AddHarness => engine.add_harness(&new_harness(params)?, dry_run),
            Self::RemoveHarness { name } => engine.remove_harness(name, dry_run),
            Self::SetDefaults { skill } => {
                engine.set_run_defaults(skill.as_deref(), &choice(params), params.filled("terminal"), dry_run)
            }
        }
    }
}

fn choice(params: &Params) -> Choice {
    let [harness, agent] = ["harness", "agent"].map(|name| params.filled(name).map(str::to_owned));
    Choice { harness, agent, mode: serde_json::from_value(json!(params.get("mode"))).ok() }
}

fn request(skill: &str, params: &Params, mode: Option<Mode>) -> RunRequest {
    let chosen = choice(params);
    RunRequest {
        name: skill.to_owned(),
        file: params.filled("file").map(Into::into),
        folder: params.filled("folder").map(Into::into),
        message: params.filled("message").map(str::to_owned),
        choice: Choice { mode: mode.or(chosen.mode), ..chosen },
        ..RunRequest::default()
    }
}

/// A browser has no foreground, so what would run there runs in the background.
fn start(call: &Call<'_>, prepare: impl Fn(Option<Mode>) -> Result<Prepared>) -> Result<Conclusion> {
    let prepared = prepare(None)?;
    let prepared = if prepared.is_foreground() { prepare(Some(Mode::Headless))? } else { prepared };
    let (launch, notes) = (&prepared.launch, prepared.notes.clone());
    if call.dry_run {
        // The id is another in each preparation.
        let command = command_line(&prepared.command).replace(&launch.id, "{session}");
        let on =
            launch.file.as_deref().map(|file| format!(" on `{}`", call.engine.host.shown(file))).unwrap_or_default();
        let place = format!("It runs{on} in `{}`, in {} mode.", call.engine.host.shown(&launch.folder), launch.mode);
        return Ok(noted([vec![format!("The command is `{command}`."), place], notes].concat()));
    }
    Ok(match call.engine.start(prepared)? {
        Started::Blocked(conclusion) => *conclusion,
        Started::Launched(launch) => {
            noted([vec![format!("`{}` has started. Sessions shows how it goes.", launch.name)], notes].concat())
        }
    })
}

fn save_script(call: &Call<'_>, old_name: Option<&str>) -> Result<Conclusion> {
    let (params, body) = (call.params, call.params.get("body"));
    let masks = |text: &str| text.matches(MASK).count();
    let old = old_name.and_then(|name| call.engine.scripts().shift_remove(name));
    if old.is_some_and(|old| masks(&masked_text(&old.body)) > masks(&old.body)) && body.contains(MASK) {
        return Err(Error::new("the script holds a masked credential").hint("write a $VARIABLE in place of the stars"));
    }
    let (description, mode) = (params.get("description").trim().to_owned(), choice(params).mode.unwrap_or_default());
    let name = old_name.unwrap_or(params.get("name").trim());
    call.engine.add_script(name, &Script { description, mode, body: body.to_owned() }, old_name.is_some(), call.dry_run)
}

fn new_harness(params: &Params) -> Result<NewHarness> {
    let words = |name| {
        let unclosed = || Error::new("a command has a quote that is not closed");
        params.filled(name).map(|line| shlex::split(line).ok_or_else(unclosed)).transpose()
    };
    let (name, command) = (params.get("name").trim().to_owned(), words("command")?.unwrap_or_default());
    Ok(NewHarness { name, command, resume: words("resume")?, acp: params.has("acp"), ..NewHarness::default() })
}

fn choice_fields(view: &View<'_>, chosen: &Choice, modes: &[(&str, &str)]) -> Html {
    let harnesses = view.engine.harnesses(false);
    let mut names: indexmap::IndexSet<&str> = harnesses.iter().map(|harness| harness.name.as_str()).collect();
    names.extend(chosen.harness.as_deref());
    let mode = chosen.mode.map(|mode| mode.to_string()).unwrap_or_default();
    html! {
        (labelled(
            "Harness",
            "",
            select(
                "harness",
                chosen.harness.as_deref().unwrap_or_default(),
                [("", "Default")].into_iter().chain(names.iter().map(|name| (*name, *name))),
            ),
        ))
        (labelled("Mode", "", select("mode", &mode, [("", "Default")].into_iter().chain(modes.iter().copied()))))
        (labelled(
            "Agent", "", input("agent", chosen.agent.as_deref().unwrap_or_default(), "Default: the harness's own"),
        ))
    }
}

fn every_mode() -> Vec<(&'static str, &'static str)> {
    [&[("foreground", "In the foreground, where there is one")][..], &MODES].concat()
}

pub fn run_page(view: &View<'_>) -> Result<Page> {
    let skill = view.query.get("skill");
    let fields = html! {
        div.fields {
            (labelled("File", "", input("file", "", "Optional, such as ~/notes/plan.md")))
            (labelled("Folder", "", input("folder", "", &view.engine.host.shown(view.engine.working_folder()))))
            (labelled(
                "Message",
                "",
                html! { textarea name="message" rows="2" placeholder="Optional, and added to the prompt" {} },
            ))
            (choice_fields(view, &Choice::default(), &MODES))
        }
        (submit("Preview"))
    };
    let body = view.controls(html! {
        (form(&Action::Launch(Step::Run { skill: skill.to_owned() }), fields))
        details.card {
            summary { "Its own defaults" } (defaults_form(view, skill.split_once('/').map(|(_, name)| name)))
        }
    });
    Ok(Page::new(&format!("Run {skill}"), "You see the command before it starts.", body))
}

/// Those of one skill, or of all.
pub fn defaults_form(view: &View<'_>, skill: Option<&str>) -> Html {
    let defaults = view.engine.run_defaults();
    let settings = &defaults.settings;
    let chosen =
        skill.map_or_else(|| settings.general(), |skill| settings.skills.get(skill).cloned().unwrap_or_default());
    // With no value, the terminal stays as the config has it, which may be a whole command.
    let now =
        if settings.terminal.is_empty() { "Detect one".to_owned() } else { format!("Keep {}", settings.terminal[0]) };
    let detect = (!settings.terminal.is_empty()).then_some(("auto", "Detect one"));
    let terminals =
        [("", now.as_str())].into_iter().chain(detect).chain(defaults.terminals.iter().map(|name| (*name, *name)));
    let fields = html! {
        div.fields {
            (choice_fields(view, &chosen, &every_mode()))
            @if skill.is_none() { (labelled("Terminal", "", select("terminal", "", terminals))) }
        }
        (submit("Preview defaults"))
    };
    html! { div.padded { (form(&Action::Launch(Step::SetDefaults { skill: skill.map(str::to_owned) }), fields)) } }
}

pub fn harnesses(view: &View<'_>) -> Html {
    let rows = html! { @for harness in view.engine.harnesses(false) {
        @let marks = [("default", harness.default), ("built in", harness.built_in), ("ACP", harness.acp)];
        tr {
            th scope="row" {
                (inert(&harness.name)) " " (chips(marks.into_iter().filter_map(|(mark, holds)| holds.then_some(mark))))
            }
            td.quiet.wide { (code(&command_line(&harness.command))) }
            td {
                @if harness.installed {
                    (state(Tone::Good, "✓ installed"))
                } @else {
                    (state(Tone::Warn, "! not found"))
                }
            }
            td.end { @if !harness.built_in {
                (view.button(
                    button("Remove").small(), &Action::Launch(Step::RemoveHarness { name: harness.name.clone() }),
                ))
            } }
        }
    } };
    let body = match widgets::is_empty(&rows) {
        true => none("No known harness is installed. Add the command that runs your agent."),
        false => scrolling_table("Harnesses", &["Harness", "Command", "State", ""], rows),
    };
    card("Harnesses", view.controls(button("Add harness").icon(icons::ADD).small().opening("/harness")), body)
}

pub fn harness_page(view: &View<'_>) -> Result<Page> {
    let fields = html! {
        div.fields {
            (labelled("Name", "", input("name", "", "mine")))
            (labelled(
                "Protocol",
                "",
                select("acp", "", [("", "Its arguments hold the prompt"), ("on", "Agent Client Protocol")]),
            ))
            (labelled(
                "Command",
                "`{prompt}` stands for the prompt. No shell reads it.",
                input("command", "", "/opt/bin/agent -p {prompt}"),
            ))
            (labelled(
                "Resume command",
                "Optional. `{session}` stands for the id.",
                input("resume", "", "/opt/bin/agent -r {session}"),
            ))
        }
        (submit("Preview"))
    };
    Ok(Page::new(
        "Add a harness",
        "A harness is the command that runs a skill.",
        view.controls(form(&Action::Launch(Step::AddHarness), fields)),
    ))
}

pub fn scripts(view: &View<'_>) -> Result<Html> {
    let scripts = view.engine.scripts();
    let rows = html! { ul.rows { @for (name, script) in &scripts {
        li {
            div { strong { (inert(name)) } p.quiet { (inert(&script.description)) } }
            div.tools { (view.controls(html! {
                (button("Remove").small().doing(&Action::Launch(Step::RemoveScript { name: name.clone() })))
                (button("Edit").small().opening(&href("/script", &[("name", name)])))
                (button("Run").icon(icons::RUN).small().doing(&Action::Launch(Step::RunScript { name: name.clone() })))
            })) }
        }
    } } };
    let body = if scripts.is_empty() {
        none("A script is a few lines of shell that the config keeps, to run from here.")
    } else {
        rows
    };
    Ok(card("Scripts", view.controls(button("Add script").icon(icons::ADD).small().opening("/script")), body))
}

pub fn script_page(view: &View<'_>) -> Result<Page> {
    let (name, scripts) = (view.query.filled("name"), view.engine.scripts());
    let known = |name| {
        scripts.get(name).cloned().ok_or_else(|| Error::unknown("script", name, scripts.keys().map(String::as_str)))
    };
    let script = name.map(known).transpose()?.unwrap_or_default();
    let fields = html! {
        div.fields {
            @if name.is_none() { (labelled("Name", "", input("name", "", "update-agents"))) }
            (labelled("Description", "", input("description", &script.description, "")))
            (labelled("Mode", "", select("mode", &script.mode.to_string(), every_mode())))
            (labelled(
                "Script",
                "A `#!` line chooses the interpreter.",
                html! { textarea name="body" rows="9" spellcheck="false" required { (masked_text(&script.body)) } },
            ))
        }
        (submit("Preview"))
    };
    let form = view.controls(form(&Action::Launch(Step::SaveScript { name: name.map(str::to_owned) }), fields));
    Ok(Page::new(
        &name.map_or("Add a script".to_owned(), |name| format!("Edit {name}")),
        "It is saved in the config.",
        form,
    ))
}
