//! The `explain` and `trust` commands.

use std::path::Path;

use serde_json::json;

use super::args::Global;
use crate::engine::{Engine, Exit};
use crate::model::Result;
use crate::report::table::{Cell, Table, Tone, or_else};

pub fn explain(engine: &Engine, global: &Global, folder: Option<&Path>) -> Result<Exit> {
    let explanation = engine.explain(folder, &global.clients)?;
    let included = explanation.included.iter().map(|item| {
        let need = if item.required { Cell::new("required", Tone::Good) } else { Cell::plain("optional") };
        vec![
            Cell::plain(format!("{}/{}", item.kind, item.name)),
            need,
            Cell::plain(&item.layer),
            Cell::plain(item.scope.to_string()),
        ]
    });
    let excluded = explanation
        .excluded
        .iter()
        .map(|item| vec![Cell::plain(format!("{}/{}", item.kind, item.name)), Cell::new(&item.reason, Tone::Quiet)]);
    global.show(&explanation, || {
        let place = match explanation.repository.as_deref() {
            None => "Outside any repository".to_owned(),
            Some([]) => "In a repository with no remote".to_owned(),
            Some(remotes) => format!("In {}", remotes.join(", ")),
        };
        let parts = [
            Tone::Heading.line(&place),
            or_else(
                &Table::new(&["Gets", "As", "From layer", "Scope"], included),
                "A session here gets nothing from the config.",
            ),
            Table::new(&["Does not get", "Because"], excluded).to_terminal(),
            explanation.notes.iter().map(|note| Tone::Warn.line(note)).collect(),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    })
}

pub fn trust(engine: &Engine, global: &Global, revokes: bool) -> Result<Exit> {
    let Some(config) = engine.trust(revokes, global.dry_run)? else {
        return global.show(&json!({"trusted": false}), || "The repository's config no longer applies.\n".to_owned());
    };
    let profiles: Vec<_> = config.profiles.values().map(|profile| engine.profile_listing(profile, &[])).collect();
    let servers =
        profiles.iter().map(|profile| vec![Cell::plain(format!("mcp/{}", profile.key)), Cell::plain(&profile.address)]);
    let sources = config
        .sources
        .iter()
        .map(|source| vec![Cell::plain(format!("source {}", source.name)), Cell::plain(source.origin.to_string())]);
    let commands = config.running.commands().into_iter().map(|(what, line)| vec![Cell::plain(what), Cell::plain(line)]);
    let path = engine.host.shown(&config.file.path);
    global.show(&json!({"trusted": !global.dry_run, "path": path, "profiles": profiles}), || {
        let told = format!(
            "{path} {} with `--project`, until it or its lock file changes.",
            if global.dry_run { "would apply" } else { "now applies" }
        );
        format!(
            "{}{}\n",
            Table::new(&["It names", "Which runs or calls"], servers.chain(sources).chain(commands)).to_terminal(),
            Tone::Plain.paint(&told)
        )
    })
}
