//! The `inventory` command.

use clap::Args;

use super::args::Global;
use crate::engine::{Engine, Exit};
use crate::model::Result;
use crate::model::inventory::{ClientSummary, Copy, Filter, Item, ItemType, Reach};
use crate::model::text::some_of;
use crate::report::table::{Cell, Table, Tone, or_else};

#[derive(Args)]
pub struct InventoryArgs {
    /// Only items with this text in their name, description or path
    text: Option<String>,
    /// The same as TEXT
    #[arg(long, value_name = "TEXT", conflicts_with = "text")]
    search: Option<String>,
    /// Only this type; repeatable
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<ItemType>,
    /// Only this scope
    #[arg(long)]
    scope: Option<Reach>,
    /// Only skills with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
}

pub fn run(engine: &Engine, global: &Global, args: InventoryArgs) -> Result<Exit> {
    let InventoryArgs { text, search, types, scope, tags } = args;
    let inventory = engine.inventory(&Filter { text: text.or(search), types, scope, tags, ..Filter::default() })?;
    super::skills::warn(inventory.warnings.iter().filter(|_| !global.json));
    global.show(&inventory, || {
        let rows = inventory
            .items
            .iter()
            .flat_map(|item| item.copies.iter().enumerate().map(move |(index, copy)| copy_row(item, copy, index == 0)));
        let items = Table::new(&["Type", "Name", "State", "Clients", "From", "Where", "Notes"], rows);
        let clients = Table::new(&["Client", "Has", "Not seen"], inventory.clients.iter().map(client_row));
        format!("{}\n{}", or_else(&items, "Nothing was found."), clients.to_terminal())
    })
}

fn copy_row(item: &Item, copy: &Copy, is_first: bool) -> Vec<Cell> {
    let mut notes: Vec<String> = item.tags.iter().filter(|_| is_first).map(|tag| format!("#{tag}")).collect();
    notes.extend((is_first && item.pinned).then(|| "pinned".to_owned()));
    notes.extend(copy.project.iter().map(|project| format!("in {}", project.display())));
    notes.extend(copy.differs.then(|| "differs".to_owned()));
    if let Some(plugin) = &copy.plugin {
        notes.extend(
            plugin
                .display_name
                .iter()
                .chain(&plugin.version)
                .cloned()
                .chain(plugin.parts.iter().map(|part| (*part).to_owned())),
        );
        notes.extend(
            (!plugin.missing_files.is_empty()).then(|| format!("missing files: {}", some_of(&plugin.missing_files))),
        );
        notes.extend((!plugin.location_known).then(|| "install location unknown".to_owned()));
    }
    let state = match (copy.enabled, copy.clients.is_empty()) {
        (true, _) => Cell::new("✓ configured", Tone::Good),
        (false, true) => Cell::new("– unused", Tone::Quiet),
        (false, false) => Cell::new("✗ disabled", Tone::Warn),
    };
    let once = |text: String| Cell::plain(if is_first { text } else { String::new() });
    let origin = if copy.origin.starts_with("folder ") { "folder" } else { &copy.origin };
    let (clients, place) = (Cell::plain(some_of(&copy.clients)), Cell::plain(copy.path.display().to_string()));
    vec![
        once(item.kind.to_string()),
        once(item.name.clone()),
        state,
        clients,
        Cell::plain(origin),
        place,
        Cell::new(notes.join(", "), Tone::Quiet),
    ]
}

fn client_row(client: &ClientSummary) -> Vec<Cell> {
    let counts: Vec<String> = client.counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    vec![
        Cell::plain(&client.name),
        Cell::plain(if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") }),
        Cell::new(&client.unseen, Tone::Quiet),
    ]
}
