//! The report on a terminal. It reads the same without colour.

use indexmap::{IndexMap, IndexSet};

use super::table::Tone;
use super::{by_place, count, fleet, headline, matrix};
use crate::model::text::{counted, some_of};
use crate::model::{Change, Code, Error, Finding, Outcome, Report, Severity};

/// Past this many links or copies in one folder, the rest are counted.
const LISTED_IN_A_FOLDER: usize = 10;

pub fn render(report: &Report, is_dry_run: bool) -> String {
    let unmended = report.findings.iter().filter(|finding| !(is_dry_run && is_mended_by_plan(finding, report)));
    let is_beside_the_point = |finding: &&Finding| report.changes.is_some() && report.result_ok && is_advice(finding);
    let (advice, told): (Vec<_>, Vec<_>) = unmended.partition(is_beside_the_point);
    let parts = [
        report.changes.as_deref().map(|changes| render_changes(changes, is_dry_run)).unwrap_or_default(),
        if is_dry_run { String::new() } else { clients(report) },
        fleet::hosts(report).to_terminal(),
        matrix::probes(report).to_terminal(),
        findings(told.into_iter()),
        aside(advice.len(), || format!("`trueup audit` lists {}.", counted(advice.len(), "more warning"))),
        blockers(report),
        last_line(report, is_dry_run) + "\n",
        report.next_steps.iter().map(|step| Tone::Plain.line(step)).collect(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn is_mended_by_plan(finding: &Finding, report: &Report) -> bool {
    match finding.code {
        Code::LegacyEntry => report.gate.as_ref().is_some_and(|gate| gate.open),
        code => matches!(code, Code::McpMissing | Code::McpDrift | Code::SkillMissing | Code::SkillDrift),
    }
}

/// Whether it says nothing about how a write went.
pub fn is_advice(finding: &Finding) -> bool {
    matches!(finding.code, Code::PackageUnpinned | Code::SecretInline | Code::SecretExposed | Code::HookCommandMissing)
}

/// A quiet line about some things, if there are any.
fn aside(things: usize, text: impl FnOnce() -> String) -> String {
    if things == 0 { String::new() } else { Tone::Quiet.line(&text()) }
}

fn clients(report: &Report) -> String {
    let (table, unchecked) = matrix::checked_clients(report);
    table.to_terminal() + &aside(unchecked.len(), || format!("Not checked: {}", unchecked.join(", ")))
}

fn blockers(report: &Report) -> String {
    let blockers = report.gate.iter().flat_map(|gate| &gate.blockers);
    let lines: String = blockers.map(|blocker| format!("  {}\n", Tone::Plain.paint(blocker))).collect();
    if lines.is_empty() { lines } else { format!("{}\n{lines}", Tone::Bad.paint("The legacy entries stay, because:")) }
}

fn last_line(report: &Report, is_dry_run: bool) -> String {
    let verdict = if report.result_ok { Tone::Good } else { Tone::Bad }.paint(&headline(report));
    let Some(changes) = &report.changes else {
        // With no config nothing is required, so nothing has passed.
        let only_looked = report.config_digest.is_none() && report.result_ok && !report.next_steps.is_empty();
        return match report.summary.installed {
            _ if !only_looked => verdict,
            0 => "No AI client was found.".to_owned(),
            clients => format!("Found {}, with {}.", counted(clients, "client"), count(report, Severity::Warning)),
        };
    };
    let count = |outcome| counted(changes.iter().filter(|change| change.outcome == outcome).count(), "change");
    let done = match (&report.run, is_dry_run) {
        (_, true) => return format!("Dry run: {} planned, nothing written.", count(Outcome::Planned)),
        (Some(run), _) => format!("Made {} in run {run}.", count(Outcome::Applied)),
        (None, _) => "Nothing was changed.".to_owned(),
    };
    if report.clients.is_empty() && report.result_ok { done } else { format!("{done} {verdict}") }
}

fn render_changes(changes: &[Change], shows_diffs: bool) -> String {
    let mut text = String::new();
    for (place, changes) in by_place(changes) {
        let clients: IndexSet<&str> = changes.iter().flat_map(|change| &change.clients).map(String::as_str).collect();
        let notes: Vec<&str> = clients.into_iter().chain(changes[0].git_tracked.then_some("tracked by git")).collect();
        let notes =
            if notes.is_empty() { String::new() } else { Tone::Quiet.paint(&format!(" ({})", notes.join(", "))) };
        let place = place.display().to_string();
        text += &format!("{}{notes}\n", Tone::Heading.paint(&place));
        let listed = if changes[0].diff.is_some() { changes.len() } else { LISTED_IN_A_FOLDER };
        for change in changes.iter().take(listed) {
            let failure = (!matches!(change.outcome, Outcome::Planned | Outcome::Applied))
                .then(|| Tone::Bad.paint(&format!(": {}", change.outcome)));
            text +=
                &format!("  {} {}{}\n", change.action, Tone::Plain.paint(&change.what), failure.unwrap_or_default());
        }
        if changes.len() > listed {
            text += &format!("  and {} more\n", changes.len() - listed);
        }
        let hunks: String = changes.iter().filter_map(|change| change.diff.as_deref()).collect();
        if shows_diffs && !hunks.is_empty() {
            text += &diff(&format!("--- {place}\n+++ {place}\n{hunks}"));
        }
    }
    text
}

pub fn diff(unified: &str) -> String {
    unified.lines().map(|line| Tone::of_diff_line(line).paint(&line.replace('\t', "    ")) + "\n").collect()
}

/// Findings of one kind stand together, with each message, place and hint told once.
pub fn findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let mut kinds: IndexMap<_, IndexMap<_, IndexMap<_, Vec<&Finding>>>> = IndexMap::new();
    for finding in findings {
        let hints = kinds.entry((finding.severity as u8, finding.code)).or_default();
        hints.entry(&finding.hint).or_default().entry(&finding.message).or_default().push(finding);
    }
    let paragraphs = kinds
        .values()
        .flatten()
        .map(|(advice, messages)| messages.values().map(|alike| message(alike)).collect::<String>() + &hint(advice));
    paragraphs.collect::<Vec<_>>().join("\n")
}

fn message(alike: &[&Finding]) -> String {
    let mut places: IndexMap<Option<String>, IndexSet<&String>> = IndexMap::new();
    for finding in alike {
        places.entry(finding.place()).or_default().extend(finding.client.iter().chain(&finding.clients));
    }
    let lines = places.into_iter().filter(|(place, clients)| place.is_some() || !clients.is_empty());
    let lines = lines.map(|(place, clients)| {
        let line = format!("{}  {}", some_of(&Vec::from_iter(clients)), place.unwrap_or_default());
        format!("  {}\n", Tone::Quiet.paint(line.trim()))
    });
    let Finding { severity, code, message, .. } = alike[0];
    let label = Tone::from(*severity).paint(&format!("{severity}[{code}]"));
    format!("{label}: {}\n{}", Tone::Plain.paint(message), lines.collect::<String>())
}

fn hint(hint: &str) -> String {
    let lines: Vec<String> = hint.lines().map(|line| Tone::Plain.paint(line)).collect();
    if lines.is_empty() { String::new() } else { format!("  hint: {}\n", lines.join("\n    ")) }
}

pub fn error(error: &Error) -> String {
    format!(
        "{}: {}\n{}",
        Tone::Bad.paint("error"),
        Tone::Plain.paint(&error.to_string()),
        hint(error.hint.as_deref().unwrap_or_default())
    )
}
