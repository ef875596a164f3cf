//! The commands that list things.

use serde_json::json;

use super::args::Global;
use crate::engine::{ClientListing, Engine, Exit, RunListing};
use crate::model::Result;
use crate::model::text::counted;
use crate::report::table::{Cell, Table, Tone, or_else, yes_or_dash};

pub fn clients(engine: &Engine, global: &Global, all: bool) -> Result<Exit> {
    let clients = engine.clients(all)?;
    let row = |client: &ClientListing| {
        let mcp = match &client.mcp_file {
            _ if client.ignored => Cell::new("ignored", Tone::Quiet),
            Some(file) => Cell::plain(file.display().to_string()),
            None => Cell::new("UNMANAGED", Tone::Warn),
        };
        let version = |version: &Option<String>| Cell::plain(version.as_deref().unwrap_or("–"));
        vec![
            Cell::plain(&client.id),
            Cell::plain(&client.name),
            yes_or_dash(client.installed),
            version(&client.installed_version),
            Cell::plain(client.evidence.to_string()),
            version(&client.tested_version),
            yes_or_dash(client.skills),
            mcp,
        ]
    };
    let header = ["Id", "Name", "Installed", "Version", "Evidence", "Tested with", "Skills", "MCP file"];
    let none = "No AI client was found. `trueup clients --all` lists those that trueup knows.";
    let mut table = Table::new(&header, clients.iter().map(row));
    table.drop_columns_of("–");
    global.show(&json!({"clients": clients}), || or_else(&table, none))
}

pub fn log(engine: &Engine, global: &Global, purge: bool) -> Result<Exit> {
    if purge {
        let purged = engine.purge_backups(global.dry_run)?;
        let verb = if global.dry_run { "Would delete" } else { "Deleted" };
        let paths: String = purged.iter().map(|path| Tone::Plain.line(&path.display().to_string())).collect();
        return global
            .show(&json!({"purged": purged}), || format!("{paths}{verb} {}.\n", counted(purged.len(), "backup")));
    }
    let (runs, unfinished) = (engine.runs()?, engine.has_unfinished_run());
    let row = |run: &RunListing| {
        let command = run.undoes.as_ref().map_or_else(|| run.command.clone(), |id| format!("undo {id}"));
        let state = match (run.undone, run.complete) {
            (true, _) => Cell::new("undone", Tone::Quiet),
            (false, true) => Cell::new("done", Tone::Good),
            (false, false) => Cell::new("partly done", Tone::Warn),
        };
        let texts = [
            run.id.clone(),
            run.started_at.clone(),
            command,
            run.paths.len().to_string(),
            run.backups.len().to_string(),
        ];
        texts.map(Cell::plain).into_iter().chain([state]).collect()
    };
    global.show(&json!({"runs": runs, "unfinished": unfinished}), || {
        let table = Table::new(&["Run", "Started", "Command", "Paths", "Backups", "State"], runs.iter().map(row));
        or_else(&table, "No run has changed anything yet.")
            + if unfinished { "A later run was interrupted. The next write recovers it.\n" } else { "" }
    })
}
