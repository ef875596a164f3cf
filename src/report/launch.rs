//! Launches and their manifests, for the terminal.

use super::table::{Cell, Table, Tone};
use crate::config::Choice;
use crate::engine::{Prepared, RunDefaults, Session};
use crate::host::Host;
use crate::model::launch::{Capability, Launch, Mode, Sealed, State};
use crate::model::text::timestamp;

/// For reading. No shell ever sees it.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let shown = |word: &String| if word.contains(char::is_whitespace) { format!("'{word}'") } else { word.clone() };
    words.into_iter().map(shown).collect::<Vec<_>>().join(" ")
}

pub fn started(launch: &Launch) -> String {
    let (name, id) = (&launch.name, launch.short_id());
    match launch.mode {
        Mode::Headless if launch.resumes.is_empty() => Tone::Plain
            .line(&format!("Started {name} as session {id}. `trueup sessions logs {id} --follow` shows its output.")),
        _ => Tone::Plain.line(&format!("Opened {name} in a new terminal, as session {id}.")),
    }
}

pub fn table(launches: &[Launch], host: &Host) -> Table {
    let row = |launch: &Launch| {
        let tone = match launch.state {
            State::Starting | State::Running => Tone::Good,
            State::Failed | State::Lost => Tone::Bad,
            State::Finished | State::Stopped => Tone::Plain,
        };
        vec![
            Cell::plain(launch.short_id()),
            Cell::plain(timestamp(launch.started_at)),
            Cell::plain(format!("{}/{}", launch.kind, launch.name)),
            Cell::plain(launch.harness.as_deref().unwrap_or("–")),
            Cell::plain(launch.mode.to_string()),
            Cell::new(launch.outcome(), tone),
            Cell::plain(host.shown(launch.file.as_ref().unwrap_or(&launch.folder))),
        ]
    };
    Table::new(&["Session", "Started", "Runs", "Harness", "Mode", "State", "On"], launches.iter().map(row))
}

fn facts(launch: &Launch, host: &Host, more: Vec<(&str, Option<String>)>) -> String {
    let own = [
        ("Runs", Some(format!("{}/{}", launch.kind, launch.name))),
        ("File", launch.file.as_deref().map(|file| host.shown(file))),
        ("Folder", Some(host.shown(&launch.folder))),
        ("Harness", launch.harness.clone()),
        ("Agent", launch.agent.clone()),
        ("Mode", Some(launch.mode.to_string())),
    ];
    own.into_iter()
        .chain(more)
        .filter_map(|(label, value)| Some(Tone::Plain.line(&format!("{label:<13}{}", value?))))
        .collect()
}

pub fn rehearsal(prepared: &Prepared, host: &Host) -> String {
    let mut text = facts(&prepared.launch, host, vec![("Command", Some(command_line(&prepared.command)))]);
    if let Some(prompt) = &prepared.prompt {
        text += &format!("\n{}", Tone::Heading.line("Prompt"));
        text.extend(prompt.lines().map(|own| Tone::Plain.line(&format!("  {}", own.replace('\t', "    ")))));
    }
    text + &prepared.manifest.as_ref().map(manifest).unwrap_or_default() + "\nDry run: nothing was probed or started.\n"
}

pub fn session(Session { launch, manifest: sealed }: &Session, host: &Host) -> String {
    let more = vec![
        ("Session", Some(launch.id.clone())),
        ("Conversation", launch.conversation.clone()),
        ("State", Some(launch.outcome())),
        ("Started", Some(timestamp(launch.started_at))),
        ("Ended", launch.ended_at.map(timestamp)),
        ("Seal", sealed.as_ref().map(|sealed| sealed.seal.to_string())),
    ];
    let mut text = facts(launch, host, more) + &sealed.as_ref().map(manifest).unwrap_or_default();
    if !launch.notes.is_empty() {
        text += &format!("\n{}", Tone::Heading.line("Notes"));
        text.extend(launch.notes.iter().map(|note| Tone::Warn.line(note)));
    }
    for resume in &launch.resumes {
        let verdict = if resume.differences.is_empty() { "as sealed" } else { "with differences" };
        text += &format!("\n{}", Tone::Heading.line(&format!("Resumed at {}, {verdict}", timestamp(resume.at))));
        text.extend(resume.differences.iter().map(|difference| Tone::Warn.line(difference)));
    }
    text
}

fn manifest(Sealed { manifest, .. }: &Sealed) -> String {
    let row = |item: &Capability, more: &[&str]| {
        let hash = item.hash.as_ref().and_then(|hash| hash.as_str().get(..12)).unwrap_or("–");
        [Cell::plain(item.id()), Cell::new(hash, Tone::Quiet)]
            .into_iter()
            .chain(more.iter().copied().map(Cell::plain))
            .collect()
    };
    let managed = manifest.managed.iter().map(|own| {
        row(&own.item, &[&own.layer, if own.required { "required" } else { "optional" }, &own.via.to_string()])
    });
    let observed = manifest.observed.iter().map(|own| row(&own.item, &[&own.path.to_string_lossy()]));
    let tables = [
        Table::new(&["Managed", "Hash", "Layer", "Need", "Via"], managed),
        Table::new(&["Observed", "Hash", "Path"], observed),
        Table::new(&["Excluded", "Hash", "Reason"], manifest.excluded.iter().map(|own| row(&own.item, &[&own.reason]))),
    ];
    let shown = |table: &Table| match table.rows.is_empty() {
        true => format!("\n{}", Tone::Quiet.line(&format!("{}: none", table.header[0]))),
        false => format!("\n{}", table.to_terminal()),
    };
    tables.iter().map(shown).collect()
}

pub fn defaults(RunDefaults { settings, terminals }: &RunDefaults) -> String {
    let row = |(name, Choice { harness, agent, mode }): (&str, Choice)| {
        let values = [Some(name.to_owned()), harness, agent, mode.map(|mode| mode.to_string())];
        values.map(|value| Cell::plain(value.unwrap_or_else(|| "–".to_owned()))).into()
    };
    let of_skills = settings.skills.iter().map(|(name, choice)| (name.as_str(), choice.clone()));
    let rows = std::iter::once(("(every skill)", settings.general())).chain(of_skills).map(row);
    let terminal =
        if settings.terminal.is_empty() { "auto".to_owned() } else { command_line(settings.terminal.iter()) };
    let installed = if terminals.is_empty() { "none".to_owned() } else { terminals.join(", ") };
    Table::new(&["For", "Harness", "Agent", "Mode"], rows).to_terminal()
        + &Tone::Plain.line(&format!("Terminal: {terminal}. Installed: {installed}."))
}
