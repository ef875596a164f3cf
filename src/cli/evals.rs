//! The `eval` commands.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use serde_json::json;

use super::args::Global;
use crate::engine::{Engine, EvalFilter, Exit};
use crate::model::Result;
use crate::report::table::{Cell, Table, Tone, or_else};
use crate::sessions::evals::{Eval, EvalSummary, Run};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum EvalCommand {
    /// Keep a result; the same one is imported once
    #[command(
        after_help = "Example:\n  trueup eval import claude-plugin aggregate-result.json --skill tea --revision 3fa9"
    )]
    Import {
        format: EvalFormat,
        file: PathBuf,
        /// Tie the result to this skill, for good
        #[arg(long, requires = "revision")]
        skill: Option<String>,
        /// The start of the hash of the revision that was evaluated
        #[arg(long, value_name = "HASH", requires = "skill", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        revision: Option<String>,
    },
    /// List the results, the latest first
    #[command(after_help = "Example:\n  trueup eval list --skill tea --comparable")]
    List {
        /// Only results that are tied to this skill
        #[arg(long)]
        skill: Option<String>,
        /// Only results that are tied to this revision
        #[arg(long, value_name = "HASH")]
        revision: Option<String>,
        /// Only runs that named this model
        #[arg(long)]
        model: Option<String>,
        /// Only results with no flag
        #[arg(long)]
        comparable: bool,
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Print a result, with each run's error and each grader's evidence
    #[command(after_help = "Example:\n  trueup eval show 5c1e")]
    Show {
        /// Its id, or the start of it
        id: String,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EvalFormat {
    /// The aggregate-result.json of `claude plugin eval`
    ClaudePlugin,
}

pub fn run(engine: &Engine, global: &Global, command: EvalCommand) -> Result<Exit> {
    match command {
        EvalCommand::Import { format: EvalFormat::ClaudePlugin, file, skill, revision } => {
            let import = engine.import_eval(&file, skill.as_deref().zip(revision.as_deref()), global.dry_run)?;
            let done = match (import.imported, global.dry_run) {
                (false, _) => "Already imported",
                (true, true) => "Would import",
                (true, false) => "Imported",
            };
            global.show(&import, || format!("{done}:\n{}", table(std::slice::from_ref(&import.eval)).to_terminal()))
        }
        EvalCommand::List { skill, revision, model, comparable, limit } => {
            let evals = engine.evals(&EvalFilter { skill, revision, model, only_comparable: comparable, limit })?;
            global.show(&json!({"evals": evals}), || {
                or_else(&table(&evals), "There is no such eval; `trueup eval import` adds one.")
            })
        }
        EvalCommand::Show { id } => {
            let eval = engine.eval(&id)?;
            global.show(&eval, || details(&eval))
        }
    }
}

fn score(score: Option<f64>) -> String {
    score.map(|score| format!("{score:.3}")).unwrap_or_default()
}

fn table(evals: &[EvalSummary]) -> Table {
    let row = |eval: &EvalSummary| {
        let flags = eval.flags.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let reason = eval.partial_reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let verdict = match eval.comparable {
            true => Cell::new("✓ yes", Tone::Good),
            false => Cell::new(format!("✗ {flags}{reason}"), Tone::Warn),
        };
        let texts = [
            eval.id.clone(),
            eval.started_at.as_ref().map(|time| format!("{time:.16}").replace('T', " ")).unwrap_or_default(),
            eval.plugins.join(", "),
            eval.link.as_ref().map(|link| format!("{} {:.8}", link.skill, link.revision)).unwrap_or_default(),
            eval.model.clone().unwrap_or_default(),
            eval.ablation.clone().unwrap_or_default(),
            score(eval.score),
            eval.delta.map(|delta| format!("{delta:+.3}")).unwrap_or_default(),
        ];
        texts.map(Cell::plain).into_iter().chain([verdict]).collect()
    };
    let header = ["Id", "Started (UTC)", "Plugin", "Revision", "Model", "Ablation", "Score", "Delta", "Comparable"];
    let mut table = Table::new(&header, evals.iter().map(row));
    table.drop_columns_of("");
    table
}

fn details(eval: &Eval) -> String {
    let mut text = table(std::slice::from_ref(&eval.summary)).to_terminal();
    for case in &eval.cases {
        text += &format!("\n{}\n", Tone::Heading.paint(&case.name));
        for (arm, runs) in &case.arms {
            text.extend(runs.iter().zip(1..).map(|(run, number)| run_text(&format!("{arm}, run {number}"), run)));
        }
    }
    text
}

fn run_text(label: &str, run: &Run) -> String {
    let marked = |passed: bool, text: &str| {
        if passed { Tone::Good.paint(&format!("✓ {text}")) } else { Tone::Bad.paint(&format!("✗ {text}")) }
    };
    let mut lines = vec![format!("  {}", marked(run.passed, &format!("{label}: {}", score(run.score))))];
    lines.extend(run.fault().map(|fault| format!("    {}", Tone::Bad.paint(&format!("error: {fault}")))));
    for grade in &run.graders {
        let unscored = if grade.scored == Some(false) { " (not scored)" } else { "" };
        let explanation = Tone::Plain.paint(grade.explanation.as_deref().unwrap_or_default());
        lines.push(format!("    {}{unscored}: {explanation}", marked(grade.passed, &grade.name)));
        lines.extend(
            grade
                .evidence
                .iter()
                .flat_map(|text| text.lines())
                .map(|line| format!("      {}", Tone::Quiet.paint(&format!("> {line}")))),
        );
    }
    lines.join("\n") + "\n"
}
