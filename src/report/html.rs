//! The report as one HTML page, with no script and no outside request.

use maud::{DOCTYPE, Html, html};

use super::markup::{LOOK, class, findings, table};
use super::table::Tone;
use super::{headline, matrix};
use crate::model::Report;

pub fn render(report: &Report) -> String {
    let figures = matrix::figures(report);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "trueup report" }
                style { (Html::from_already_escaped_const(LOOK)) (Html::from_already_escaped_const(include_str!("report.css"))) }
            }
            body {
                main {
                    h1 { "trueup report" }
                    p.verdict.(class(if report.result_ok { Tone::Good } else { Tone::Bad })) { (headline(report)) }
                    p.quiet { (report.user) "@" (report.host) " · " (report.generated_at) " · trueup " (report.version) }
                    @if !figures.is_empty() {
                        ul.figures { @for (count, label) in figures { li { strong { (count) } " " (label) } } }
                    }
                    @for (heading, rows) in matrix::sections(report) {
                        h2 { (heading) }
                        @if heading == matrix::FINDINGS {
                            div.card { (findings(&report.findings)) }
                        } @else {
                            div.card { (table(heading, &rows)) }
                        }
                    }
                }
            }
        }
    };
    page.into_string() + "\n"
}
