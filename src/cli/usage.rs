//! The `usage` command.

use std::collections::BTreeSet;

use clap::Args;
use jiff::Timestamp;

use super::args::Global;
use super::conversations::minute;
use crate::engine::{Engine, Exit, Idle};
use crate::model::Result;
use crate::report::table::{Cell, Table, Tone, or_else};
use crate::sessions::usage::{Kind, Used};

const DAYS_PER_BAR: usize = 3;
const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Args)]
pub struct UsageArgs {
    /// Only items with this text in their name
    text: Option<String>,
    /// Only this type; repeatable
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// List what takes up context and has never been used, with the command that turns it off
    #[arg(long)]
    unused: bool,
}

impl UsageArgs {
    fn admits(&self, kind: Kind, name: &str) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind))
            && self.text.as_ref().is_none_or(|text| name.to_lowercase().contains(&text.to_lowercase()))
    }
}

pub fn run(engine: &Engine, global: &Global, args: &UsageArgs) -> Result<Exit> {
    if args.unused {
        let mut found = engine.unused(global.dry_run)?;
        found.unused.retain(|idle| args.admits(idle.kind, &idle.name));
        super::skills::warn(found.warnings.iter().filter(|_| !global.json));
        let table =
            || Table::new(&["Type", "Name", "Client", "Tokens", "Turn it off with"], found.unused.iter().map(idle_row));
        return global.show(&found, || with_basis(&table(), "Nothing is unused.", &found.clients, found.since));
    }
    let mut usage = engine.usage(global.dry_run)?;
    usage.items.retain(|item| args.admits(item.kind, &item.name));
    super::skills::warn(usage.warnings.iter().filter(|_| !global.json));
    let header = ["Type", "Name", "30 days", "In all", "Last use (UTC)", "90 days", "By client", "Notes"];
    let table = || Table::new(&header, usage.items.iter().map(used_row));
    global.show(&usage, || with_basis(&table(), "No use was found.", &usage.clients, usage.since))
}

fn with_basis(table: &Table, if_empty: &str, clients: &BTreeSet<String>, since: Option<Timestamp>) -> String {
    if clients.is_empty() {
        return "There is no conversation to count from.\n".to_owned();
    }
    let since = since.map(|time| format!(", since {}", time.strftime("%Y-%m-%d"))).unwrap_or_default();
    let clients = clients.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    format!(
        "{}{}\n",
        or_else(table, if_empty),
        Tone::Quiet.paint(&format!("From the conversations of {clients}{since}."))
    )
}

fn used_row(item: &Used) -> Vec<Cell> {
    let clients: Vec<String> = item.clients.iter().map(|(id, uses)| format!("{id} {}", uses.total)).collect();
    let notes = [(item.reads, "read as a file"), (item.failures, "failed")].into_iter().filter(|(count, _)| *count > 0);
    let notes: Vec<String> = notes.map(|(count, what)| format!("{count} {what}")).collect();
    let (recent, total) = (item.uses.last_30_days.to_string(), item.uses.total.to_string());
    let plain =
        [item.kind.to_string(), item.name.clone(), recent, total, minute(item.uses.last_used), sparkline(&item.daily)];
    plain
        .map(Cell::plain)
        .into_iter()
        .chain([Cell::plain(clients.join(", ")), Cell::new(notes.join(", "), Tone::Quiet)])
        .collect()
}

fn idle_row(idle: &Idle) -> Vec<Cell> {
    let tokens = idle.tokens.map_or_else(|| "?".to_owned(), |tokens| format!("~{tokens}"));
    let command = idle.command.clone().unwrap_or_else(|| format!("({})", idle.note.as_deref().unwrap_or_default()));
    [idle.kind.to_string(), idle.name.clone(), idle.client.clone(), tokens, command].map(Cell::plain).into()
}

fn sparkline(daily: &[u32]) -> String {
    let sums: Vec<usize> = daily.chunks(DAYS_PER_BAR).map(|days| days.iter().sum::<u32>() as usize).collect();
    let highest = sums.iter().copied().max().unwrap_or(0).max(1);
    sums.iter().map(|sum| BARS[(sum * (BARS.len() - 1)).div_ceil(highest)]).collect()
}
