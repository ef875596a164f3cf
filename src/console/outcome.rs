//! The dialogs of the flow: what an action would do, and what it did.

use indexmap::IndexSet;
use maud::{Html, html};

use super::actions::{Action, Choice};
use super::request::Params;
use super::widgets::{self, button, notice, sentences};
use crate::engine::{Conclusion, Exit};
use crate::model::secret::text::masked_text;
use crate::model::text::{counted, inert, some_of};
use crate::model::{self, Change, Error, Finding, Outcome, Report, Severity};
use crate::report::markup::{self, prose, state};
use crate::report::table::Tone;
use crate::report::{by_place, matrix, terminal};

/// A place with more changes than this starts folded.
const UNFOLDED: usize = 12;

pub fn dialog(title: &str, body: Html, buttons: Html) -> Html {
    html! {
        h2 { (inert(title)) }
        div.body tabindex="0" role="group" aria-label="Details" { (body) }
        div.buttons { (buttons) }
    }
}

pub fn closer(label: &str) -> Html {
    html! { button type="button" data-close { (label) } }
}

pub fn failed(error: &Error) -> Html {
    dialog("That did not work", widgets::error(error), closer("Close"))
}

/// What a dry run found, with the button that applies it.
pub struct Offer<'a> {
    pub action: &'a Action,
    pub params: &'a Params,
    pub options: Vec<Choice>,
    pub conclusion: &'a Conclusion,
    pub key: String,
    /// The files changed after an earlier offer was made.
    pub is_renewed: bool,
}

impl Offer<'_> {
    pub fn render(&self) -> Html {
        let (report, is_refused) = (&self.conclusion.report, self.conclusion.exit == Exit::Refused);
        let planned = count(report, Outcome::Planned);
        let can_apply = if report.changes.is_some() { planned > 0 } else { !is_refused };
        let body = html! {
            @if self.is_renewed {
                (notice(
                    Tone::Warn,
                    html! {
                        p role="alert" {
                            strong { "! The files have changed, so nothing was applied." } " This is the new plan."
                        }
                    },
                ))
            }
            @if !can_apply && !is_refused { (notice(Tone::Good, html! { "✓ There is nothing to change." })) }
            (details(self.action, report, true))
            // What comes after a write is told when it is done.
            @if planned == 0 { (sentences(&report.next_steps)) }
            (self.options())
        };
        let label = if planned > 0 { format!("Apply {}", counted(planned, "change")) } else { "Confirm".to_owned() };
        let buttons = html! {
            (closer(if can_apply { "Cancel" } else { "Close" }))
            @if can_apply {
                form method="post" action="/apply" {
                    input type="hidden" name="preview" value=(self.key);
                    button.primary autofocus { (label) }
                }
            }
        };
        dialog(&self.action.title(), body, buttons)
    }

    /// Changing one makes the plan again.
    fn options(&self) -> Html {
        let boxes = html! { div.options data-submits { @for Choice { name, value, label } in &self.options {
            label {
                input type="checkbox" name=(name) value=(value) checked[self.params.all(name).contains(value)];
                (inert(label))
            }
        } } };
        html! { @if !self.options.is_empty() { (widgets::form(self.action, boxes)) } }
    }
}

pub fn done(action: &Action, Conclusion { report, exit }: &Conclusion) -> Html {
    let applied = count(report, Outcome::Applied);
    let headline = match (exit, applied) {
        (Exit::Compliant, 0) if !report.probes.is_empty() && report.next_steps.is_empty() => {
            format!("✓ {} answered.", counted(report.probes.len(), "endpoint"))
        }
        (Exit::Compliant, 0) => "✓ Done.".to_owned(),
        (Exit::Compliant, _) => format!("✓ Made {}.", counted(applied, "change")),
        (Exit::Findings, 0) => "✗ There are errors.".to_owned(),
        (Exit::Refused, 0) => "✗ Nothing was changed.".to_owned(),
        _ => format!("! Made {}, and something is still wrong.", counted(applied, "change")),
    };
    let run = report.run.as_ref().and_then(|run| run.parse().ok()).filter(|_| !matches!(action, Action::Undo { .. }));
    let undo = html! { @if let Some(run) = run { (button("Undo").doing(&Action::Undo { run })) } };
    let summary = if *exit == Exit::Compliant && report.next_steps.len() <= 3 {
        html! {
            div data-brief {
                div { strong { (headline) } @for step in &report.next_steps { p { (prose(step)) } } } (undo)
            }
        }
    } else {
        let tone = if *exit == Exit::Compliant {
            Tone::Good
        } else if applied > 0 {
            Tone::Warn
        } else {
            Tone::Bad
        };
        let body = html! {
            (notice(tone, html! { strong { (headline) } }))
            (details(action, report, false))
            (sentences(&report.next_steps))
        };
        dialog(&action.title(), body, html! { (undo) (closer("Close")) })
    };
    html! { (summary) span data-done data-next=[action.next_page().filter(|_| applied > 0)] {} }
}

fn count(report: &Report, outcome: Outcome) -> usize {
    report.changes.iter().flatten().filter(|change| change.outcome == outcome).count()
}

/// What holds the gate, the changes, the probes, and the findings that the changes do not mend.
fn details(action: &Action, report: &Report, is_dry_run: bool) -> Html {
    let blockers = report.gate.as_ref().map_or(&[][..], |gate| &gate.blockers);
    let is_told = |finding: &&Finding| {
        let is_mended = is_dry_run && terminal::is_mended_by_plan(finding, report);
        finding.severity != Severity::Note && !is_mended && !terminal::is_advice(finding)
    };
    let findings: Vec<&Finding> = report.findings.iter().filter(is_told).filter(|_| blockers.is_empty()).collect();
    let mut changes: Vec<&Change> = report.changes.iter().flatten().collect();
    changes.retain(|change| change.outcome != Outcome::Applied);
    html! {
        @if !blockers.is_empty() {
            (notice(Tone::Bad, html! { strong { "✗ The legacy entries stay, because:" } (sentences(blockers)) }))
        }
        @for (path, changes) in by_place(changes) { (place(action, path, &changes)) }
        @if !report.probes.is_empty() { div.card { (markup::table("Probes", &matrix::probes(report))) } }
        @if !findings.is_empty() {
            @if is_dry_run && count(report, Outcome::Planned) > 0 { h3 { "What this leaves as it is" } }
            div.card { (widgets::findings(&findings)) }
        }
    }
}

fn place(action: &Action, path: &std::path::Path, changes: &[&Change]) -> Html {
    let clients: IndexSet<&String> = changes.iter().flat_map(|change| &change.clients).collect();
    let mut notes = vec![some_of(&Vec::from_iter(clients)), counted(changes.len(), "change")];
    notes.extend(changes[0].git_tracked.then(|| "tracked by git".to_owned()));
    notes.retain(|note| !note.is_empty());
    html! {
        details.card.place open[changes.len() <= UNFOLDED] {
            summary { (widgets::path(path)) small.quiet { (notes.join(" · ")) } }
            @for change in changes {
                p {
                    @match change.action {
                        model::Action::Add => (state(Tone::Good, "+ add")),
                        model::Action::Update => (state(Tone::Warn, "~ update")),
                        model::Action::Remove => (state(Tone::Bad, "− remove")),
                    }
                    " " (prose(&change.what))
                    @if change.outcome != Outcome::Planned { " " (state(Tone::Bad, &format!("✗ {}", change.outcome))) }
                }
                @if let Some(diff) = change.diff.as_deref().filter(|diff| !diff.is_empty()) {
                    // The engine masks the diffs of entries, but not those of a skill's own files.
                    @if action.changes_skill_files() {
                        (widgets::diff(&masked_text(diff)))
                    } @else {
                        (widgets::diff(diff))
                    }
                }
            }
        }
    }
}
