//! Imported eval results.

use maud::{Html, html};

use super::{View, part};
use crate::console::actions::{Action, Call, noted};
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, form, input, labelled, none, plain_card, submit};
use crate::engine::{Conclusion, EvalFilter};
use crate::model::Result;
use crate::model::secret::text::masked_text;
use crate::model::text::inert;
use crate::report::markup::{scrolling_table, state};
use crate::report::table::Tone;
use crate::sessions::evals::{EvalSummary, Run};

const LISTED: usize = 50;

fn table(evals: &[EvalSummary]) -> Html {
    let rows = html! { @for eval in evals {
        tr {
            th scope="row" {
                a href=(href("/eval", &[("id", &eval.id)])) {
                    (inert(&eval.plugins.join(", "))) " " small.quiet { (widgets::code(&format!("{:.8}", eval.id))) }
                }
            }
            td { (widgets::time(eval.started_at.as_ref().unwrap_or(&eval.imported_at))) }
            td.quiet {
                @if let Some(link) = &eval.link { (inert(&format!("{} {:.8} ", link.skill, link.revision))) }
                (widgets::chips(eval.model.iter().chain(&eval.ablation)))
            }
            td {
                @if let Some(score) = eval.score { (format!("{score:.3}")) }
                @if let Some(delta) = eval.delta { " " span.quiet { (format!("({delta:+.3})")) } }
            }
            td {
                @if eval.comparable { (state(Tone::Good, "✓ yes")) }
                @for flag in &eval.flags { (state(Tone::Warn, &format!("! {flag}"))) " " }
            }
        }
    } };
    scrolling_table("Evals", &["Plugin", "Started", "Set-up", "Score", "Comparable"], rows)
}

pub fn list(view: &View<'_>) -> Html {
    let evals = view.engine.evals(&EvalFilter { limit: Some(LISTED), ..EvalFilter::default() });
    let body = evals.map(|all| {
        if all.is_empty() { none("Import the result of `claude plugin eval` to keep it.") } else { table(&all) }
    });
    card("Evals", view.controls(button("Import").icon(icons::ADD).small().opening("/evals/import")), part(body))
}

pub fn one(view: &View<'_>) -> Result<Page> {
    let eval = view.engine.eval(view.query.get("id"))?;
    let body = html! {
        div.card { (table(std::slice::from_ref(&eval.summary))) }
        @for case in &eval.cases {
            (plain_card(&case.name, view.contents(|| Ok(html! { ul.rows { @for (arm, runs) in &case.arms {
                @for (each, number) in runs.iter().zip(1..) { (run(&format!("{arm}, run {number}"), each)) }
            } } }))))
        }
    };
    Ok(Page::new("Eval", &format!("`{}`", eval.summary.id), body))
}

fn run(label: &str, run: &Run) -> Html {
    let marked = |passed, text: &str| {
        if passed { state(Tone::Good, &format!("✓ {text}")) } else { state(Tone::Bad, &format!("✗ {text}")) }
    };
    let said = |text: &str| widgets::text(masked_text(text).replace('\n', " ").trim_end());
    html! { li {
        div.stack {
            strong { (inert(label)) }
            @if let Some(fault) = run.fault() { p.bad { (said(&fault)) } }
            @for grade in &run.graders {
                p {
                    (marked(grade.passed, &grade.name))
                    " "
                    span.quiet { (said(grade.explanation.as_deref().unwrap_or_default())) }
                }
            }
        }
        (marked(run.passed, &run.score.map_or("no score".to_owned(), |score| format!("{score:.3}"))))
    } }
}

pub fn import_page(view: &View<'_>) -> Result<Page> {
    let fields = html! {
        div.fields {
            (labelled("File", "The JSON result of `claude plugin eval`.", input("file", "", "~/evals/result.json")))
        }
        (submit("Import"))
    };
    Ok(Page::new("Import an eval", "", view.controls(form(&Action::ImportEval, fields))))
}

pub fn import(call: &Call<'_>) -> Result<Conclusion> {
    let import = call.engine.import_eval(call.params.get("file").trim().as_ref(), None, call.dry_run)?;
    Ok(noted(vec![if import.imported { "It is imported." } else { "It had been imported already." }.to_owned()]))
}
