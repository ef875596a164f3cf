//! The `catalog` commands.

use std::io::IsTerminal;

use clap::{Args, Subcommand};
use serde_json::json;

use super::args::Global;
use super::output;
use crate::catalog::review::ItemReview;
use crate::engine::{Candidate, Engine, Exit, NewSource, Review, SourceState};
use crate::model::Result;
use crate::model::text::{shortened, some_of};
use crate::report::catalog::{abilities, source_state};
use crate::report::table::{Cell, Table, Tone, or_else, yes_or_dash};
use crate::report::terminal;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CatalogCommand {
    /// Add a source of skills, servers, plugins and layers; nothing is installed or run
    #[command(
        after_help = "Examples:\n  trueup catalog add acme/agent-kit --pick skill/review\n  trueup catalog add formatter@team-plugins"
    )]
    Add(AddArgs),
    /// List the sources and what is approved of each
    #[command(after_help = "Example:\n  trueup catalog list --json")]
    List,
    /// Show the newest version of a source, and what each item can do
    #[command(after_help = "Example:\n  trueup catalog review kit")]
    Review { name: String },
    /// Pin the reviewed version in trueup.lock, with the tools of its servers; or pin the tools of a profile
    #[command(after_help = "Example:\n  trueup catalog approve kit")]
    Approve {
        name: String,
        /// Do not start or call its servers, and so do not pin their tools
        #[arg(long)]
        no_probe: bool,
    },
    /// Bar the reviewed version, or else the newest
    #[command(after_help = "Example:\n  trueup catalog reject kit")]
    Reject {
        name: String,
        /// Bar the version that is approved now instead
        #[arg(long)]
        approved: bool,
    },
    /// Show what newer versions change; nothing is replaced
    #[command(after_help = "Example:\n  trueup catalog check")]
    Check {
        /// Default: all
        names: Vec<String>,
    },
    /// Bring the approved versions to this machine, and verify their hashes
    #[command(after_help = "Example:\n  trueup catalog fetch --locked")]
    Fetch {
        /// Default: all
        names: Vec<String>,
        /// Refuse if a source has no approved version
        #[arg(long)]
        locked: bool,
    },
    /// Take a source out of the config and the lock file
    #[command(after_help = "Example:\n  trueup catalog remove kit")]
    Remove { name: String },
}

#[derive(Args)]
pub struct AddArgs {
    /// owner/repo, a git URL, a folder, or plugin@marketplace
    source: String,
    /// Its name in the config [default: the last part of SOURCE]
    #[arg(long)]
    name: Option<String>,
    /// A branch, tag or commit
    #[arg(long = "ref")]
    reference: Option<String>,
    /// A folder inside the repository
    #[arg(long)]
    path: Option<String>,
    /// Take only this item, such as skill/review; repeatable [default: ask on a terminal, else all]
    #[arg(long = "pick", value_name = "ITEM", value_delimiter = ',')]
    picks: Vec<String>,
    /// Take all items without asking
    #[arg(long, conflicts_with = "picks")]
    all: bool,
}

pub fn run(engine: &Engine, global: &Global, command: CatalogCommand) -> Result<Exit> {
    let dry_run = global.dry_run;
    match command {
        CatalogCommand::Add(AddArgs { source, name, reference, path, picks, all }) => {
            let candidate = engine.examine_source(&NewSource { place: source, name, reference, path })?;
            let may_ask = picks.is_empty() && !all && candidate.all_items.len() > 1 && std::io::stdin().is_terminal();
            global.conclude(&engine.add_source(
                &candidate,
                &if may_ask { ask_for_picks(&candidate)? } else { picks },
                dry_run,
            )?)
        }
        CatalogCommand::List => list(engine, global),
        CatalogCommand::Review { name } => {
            let review = engine.review_sources(&[name], dry_run)?.swap_remove(0);
            global.show(&review, || {
                [heading(&review), review.items.iter().map(item).collect(), changes(&review), next_step(&review)]
                    .concat()
            })
        }
        CatalogCommand::Check { names } => {
            let reviews = engine.review_sources(&names, dry_run)?;
            let of_source = |review: &Review| {
                let is_new = |item: &&ItemReview| {
                    let id = format!("{}/{}", item.kind, item.name);
                    review.changes.iter().any(|changes| changes.added.contains(&id) || changes.changed.contains(&id))
                };
                let items = review.items.iter().filter(is_new).map(item).collect();
                [heading(review), items, changes(review), next_step(review)].concat()
            };
            global.show(&json!({"sources": reviews}), || reviews.iter().map(of_source).collect::<Vec<_>>().join("\n"))
        }
        CatalogCommand::Approve { name, no_probe } => global.conclude(&engine.approve(&name, !no_probe, dry_run)?),
        CatalogCommand::Reject { name, approved } => global.conclude(&engine.reject(&name, approved, dry_run)?),
        CatalogCommand::Fetch { names, locked } => {
            let fetched = engine.fetch_sources(&names, locked, dry_run)?;
            let told = format!("{} {}.", if dry_run { "Would fetch" } else { "Fetched" }, some_of(&fetched));
            global.show(&json!({"fetched": fetched}), || {
                if fetched.is_empty() {
                    "All approved content is here, and matches its hash.\n".to_owned()
                } else {
                    told + "\n"
                }
            })
        }
        CatalogCommand::Remove { name } => global.conclude(&engine.remove_source(&name, dry_run)?),
    }
}

fn ask_for_picks(candidate: &Candidate) -> Result<Vec<String>> {
    let ids: Vec<&String> = candidate.all_items.keys().collect();
    output::tell(
        &ids.iter()
            .zip(1..)
            .map(|(id, number)| format!("{number:>3}  {}\n", Tone::Plain.paint(id)))
            .collect::<String>(),
    );
    let answer = output::ask("Which do you want? Give numbers or names, or nothing for all:")?;
    let by_number = |word: &str| ids.get(word.parse::<usize>().ok()?.checked_sub(1)?).map(|id| (*id).clone());
    Ok(answer
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .map(|word| by_number(word).unwrap_or_else(|| word.to_owned()))
        .collect())
}

fn list(engine: &Engine, global: &Global) -> Result<Exit> {
    let sources = engine.source_listings()?;
    let rows = sources.iter().map(|source| {
        let version = source
            .commit
            .as_deref()
            .or(source.hash.as_ref().map(|hash| hash.as_str()))
            .map_or("–", |version| &version[..12]);
        vec![
            Cell::plain(&source.name),
            source_state(source.state),
            Cell::plain(version),
            yes_or_dash(source.fetched),
            Cell::plain(&source.source),
            Cell::plain(some_of(&source.items)),
        ]
    });
    let header = ["Source", "State", "Version", "Fetched", "From", "Items"];
    global.show(&json!({"sources": sources}), || {
        or_else(&Table::new(&header, rows), "There are no sources yet. `trueup catalog add` adds one.")
    })
}

fn facts<'a>(label: &str, tone: Tone, values: impl IntoIterator<Item = &'a String>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    values.into_iter().zip(labels).map(|(value, label)| format!("  {label:<16}{}\n", tone.paint(value))).collect()
}

fn heading(review: &Review) -> String {
    let Cell { text, tone } = source_state(review.state);
    let title = format!("{}  {}\n", Tone::Heading.paint(&review.name), tone.paint(&text));
    [
        title,
        facts("source", Tone::Plain, [&review.source]),
        facts("commit", Tone::Plain, &review.commit),
        facts("content hash", Tone::Plain, [&review.hash.to_string()]),
    ]
    .concat()
}

fn item(item: &ItemReview) -> String {
    let found: String = abilities(item).iter().map(|(label, tone, values)| facts(label, *tone, *values)).collect();
    let title = format!("{}/{} {}", item.kind, item.name, item.version.as_deref().unwrap_or_default());
    let found = if found.is_empty() { format!("  {}\n", Tone::Good.paint("valid, and only text")) } else { found };
    let description = format!("  {}", shortened(&item.description, 100));
    format!("\n{}{}\n{found}", Tone::Heading.paint(title.trim_end()), Tone::Quiet.paint(description.trim_end()))
}

fn changes(review: &Review) -> String {
    let Some(changes) = &review.changes else { return String::new() };
    let lists = [
        facts("added", Tone::Good, &changes.added),
        facts("removed", Tone::Bad, &changes.removed),
        facts("changed", Tone::Warn, &changes.changed),
    ];
    format!("\nSince the approved version:\n{}{}", lists.concat(), terminal::diff(&changes.diff))
}

fn next_step(review: &Review) -> String {
    match review.state {
        SourceState::Approved => "\nThis is the approved version, and there is no newer one.\n".to_owned(),
        SourceState::Rejected => "\nThis version has been rejected.\n".to_owned(),
        SourceState::Unapproved => format!(
            "\n`trueup catalog approve {0}` pins this version, and `trueup catalog reject {0}` bars it.\n",
            review.name
        ),
    }
}
