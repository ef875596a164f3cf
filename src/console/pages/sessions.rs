//! What was launched, what each launch got, and which skills a conversation has in its context.

use maud::{Html, html};

use super::launching::{self, Step};
use super::{View, part};
use crate::console::actions::Action;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, chips, code, facts, lines, none, plain_card, text, time};
use crate::model::launch::{Capability, Launch, Mode, Sealed, State};
use crate::model::secret::text::masked_text;
use crate::model::text::inert;
use crate::model::{Error, Result};
use crate::report::markup::{prose, scrolling_table, state};
use crate::report::table::Tone;
use crate::sessions::transcript;

const RECENT_CONVERSATIONS: usize = 15;
const LAST_LINES: usize = 300;

fn outcome(launch: &Launch) -> Html {
    let (tone, symbol) = match launch.state {
        State::Starting | State::Running => (Tone::Warn, '●'),
        State::Finished => (Tone::Good, '✓'),
        State::Failed | State::Lost => (Tone::Bad, '✗'),
        State::Stopped => (Tone::Quiet, '–'),
    };
    state(tone, &format!("{symbol} {}", launch.outcome()))
}

fn control(view: &View<'_>, launch: &Launch) -> Html {
    let id = launch.id.clone();
    match (launch.state.is_over(), &launch.harness) {
        (false, _) => view.button(button("Stop").small(), &Action::Launch(Step::Stop { id })),
        (true, Some(_)) => view.button(button("Connect").small(), &Action::Launch(Step::Reopen { id })),
        (true, None) => html! {},
    }
}

fn folder(view: &View<'_>, path: Option<&std::path::Path>) -> Html {
    lines(path.map(|path| code(&view.engine.host.shown(path))))
}

pub fn list(view: &View<'_>) -> Result<Page> {
    let launches = view.engine.launches()?;
    let rows = html! { @for launch in &launches {
        tr id={ "launch-" (launch.id) } {
            th scope="row" { a href=(href("/session", &[("id", &launch.id)])) { (inert(&launch.name)) } }
            td { (inert(launch.harness.as_deref().unwrap_or("script"))) }
            td.quiet.wide { (folder(view, launch.file.as_deref().or(Some(&launch.folder)))) }
            td { (time(&launch.started_at.to_string())) }
            td { (outcome(launch)) }
            td.end { (control(view, launch)) }
        }
    } };
    let table = match launches.len() {
        0 => widgets::empty("Nothing was launched", "Run a skill from its page, or a pinned one from the palette."),
        _ => scrolling_table("Launches", &["Name", "Harness", "On", "Started", "State", ""], rows),
    };
    let body = html! {
        (card("Launches", html! { small.quiet { "The last 12 hours" } }, table))
        (plain_card("Conversations", part(conversations(view))))
        (part(launching::scripts(view)))
        (super::evals::list(view))
    };
    Ok(Page::new("Sessions", "What you have launched, and which skills your agents have in their context.", body)
        .polled())
}

fn conversations(view: &View<'_>) -> Result<Html> {
    let rows = html! { @for own in view.engine.conversations(None, RECENT_CONVERSATIONS)? {
        tr {
            th scope="row" { a href=(href("/conversation", &[("id", &own.id)])) { (code(&format!("{:.18}", own.id))) } }
            td { (inert(&own.client)) }
            td.quiet.wide { (folder(view, own.folder.as_deref())) }
            td { @if let Some(at) = own.updated_at { (time(&at.to_string())) } }
        }
    } };
    Ok(match widgets::is_empty(&rows) {
        true => none("No client has a transcript that trueup can read."),
        false => scrolling_table("Conversations", &["Conversation", "Client", "Folder", "Last active"], rows),
    })
}

pub fn launch(view: &View<'_>) -> Result<Page> {
    let session = view.engine.session(view.query.get("id"))?;
    let launch = &session.launch;
    let notes = launch.notes.iter().chain(launch.resumes.iter().flat_map(|resume| &resume.differences));
    let about = facts(&[
        ("State", outcome(launch)),
        ("Started", time(&launch.started_at.to_string())),
        ("Ended", lines(launch.ended_at.map(|at| time(&at.to_string())))),
        ("Harness", html! { (text(launch.harness.as_deref().unwrap_or_default())) (chips(&launch.agent)) }),
        ("Folder", folder(view, Some(&launch.folder))),
        ("File", folder(view, launch.file.as_deref())),
        ("Notes", lines(notes.map(|note| prose(note)))),
    ]);
    // A harness may keep no transcript, or none that trueup reads.
    let context = launch.conversation.as_deref().and_then(|id| context(view, id).ok());
    let body = html! {
        (card("Launch", control(view, launch), about))
        @if launch.mode == Mode::Headless { (plain_card("Log", view.contents(|| log(view, &launch.id)))) }
        @if let Some(context) = context { (context) }
        @if let Some(sealed) = &session.manifest { (manifest(sealed)) }
    };
    Ok(Page::new(&launch.name, &format!("A {} in {} mode · `{}`", launch.kind, launch.mode, launch.id), body).polled())
}

fn log(view: &View<'_>, id: &str) -> Result<Html> {
    let (mut last, mut from) = (Vec::new(), 0);
    loop {
        let chunk = view.engine.launch_log(id, from)?;
        last.extend(chunk.text.lines().map(str::to_owned));
        last.drain(..last.len().saturating_sub(LAST_LINES));
        if chunk.is_complete || std::mem::replace(&mut from, chunk.next) == chunk.next {
            return Ok(if last.is_empty() {
                none("It has printed nothing.")
            } else {
                widgets::source(&masked_text(&last.join("\n")))
            });
        }
    }
}

fn manifest(Sealed { manifest, seal }: &Sealed) -> Html {
    let row = |item: &Capability, standing: Html, why: Html| {
        html! {
            tr {
                th scope="row" { (inert(&item.id())) }
                td { (standing) }
                td.quiet { (why) }
                td.quiet { @if let Some(hash) = &item.hash { (code(&format!("{:.8}", hash.as_str()))) } }
            }
        }
    };
    let rows = html! {
        @for own in &manifest.managed {
            (row(
                &own.item,
                state(Tone::Good, if own.required { "✓ required" } else { "✓ managed" }),
                html! { (own.via) ", from the layer " (code(&own.layer)) },
            ))
        }
        @for own in &manifest.observed {
            (row(&own.item, state(Tone::Quiet, "– the harness's own"), widgets::path(&own.path)))
        }
        @for own in &manifest.excluded { (row(&own.item, state(Tone::Quiet, "– left out"), prose(&own.reason))) }
    };
    let sealed = html! { small.quiet { "Sealed as " (code(&format!("{:.12}", seal.as_str()))) } };
    card("Manifest", sealed, scrolling_table("Manifest", &["Item", "State", "How", "Hash"], rows))
}

pub fn conversation(view: &View<'_>) -> Result<Page> {
    let id = view.query.get("id");
    // The engine would also take the path of any file.
    if id.contains(['/', '\\']) {
        return Err(Error::new("this is no conversation's id"));
    }
    let found = view.engine.conversation(Some(id))?;
    let place =
        found.folder.as_deref().map(|folder| format!(" in `{}`", view.engine.host.shown(folder))).unwrap_or_default();
    Ok(Page::new("Conversation", &format!("{}{place} · `{}`", found.client, found.id), context(view, id)?).polled())
}

fn context(view: &View<'_>, id: &str) -> Result<Html> {
    let (loaded, attempts) = (view.engine.skills_loaded(Some(id), false)?, view.engine.skill_failures(Some(id))?);
    let skills = html! {
        ul.rows { @for skill in &loaded.skills {
            li {
                span {
                    strong { (inert(&skill.name)) }
                    " "
                    (chips([skill.via.to_string()]))
                    @if skill.setup_needed { (state(Tone::Warn, "! needs setup")) }
                }
                @match skill.state {
                    transcript::State::Loaded => (state(Tone::Good, "✓ loaded")),
                    transcript::State::Truncated => (state(Tone::Warn, "! truncated")),
                    transcript::State::Pruned => (state(Tone::Bad, "✗ pruned")),
                }
            }
        } }
        @if loaded.skills.is_empty() { (none("No skill has been loaded.")) }
        @for note in &loaded.notes { (none(note)) }
    };
    let failures = html! { @for failure in &attempts.failures {
        tr {
            th scope="row" { (inert(failure.skill.as_deref().unwrap_or("unnamed"))) }
            td { (state(Tone::Bad, &format!("✗ {}", failure.reason))) }
            td { (failure.line) }
            td.quiet.wide { @if !view.console.is_read_only { (inert(masked_text(&failure.message).trim_end())) } }
        }
    } };
    let failures = match attempts.failures.len() {
        0 => none("No skill has failed to load."),
        _ => scrolling_table("Failed loads", &["Skill", "Reason", "Line", "The client said"], failures),
    };
    Ok(html! { (plain_card("Skills in context", skills)) (plain_card("Failed loads", failures)) })
}
