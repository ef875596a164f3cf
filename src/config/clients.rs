//! The `clients:` section: overrides of the registry, and the entry names that follow from them.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Config, Profile, YamlFile};
use crate::document::value::merge;
use crate::model::{Error, Result};
use crate::registry::{Client, Registry, UnifiedName};

/// `merged` holds each changed client's whole entry, as earlier files have left it.
pub fn lay_over(
    registry: &mut Registry,
    merged: &mut IndexMap<String, Value>,
    file: &YamlFile,
    overrides: &IndexMap<String, Value>,
) -> Result<()> {
    for (name, overlay) in overrides {
        let keys = ["clients", name.as_str()];
        let id = match registry.id_of(name) {
            Ok(id) => id.to_owned(),
            Err(_) if ["mcp", "skills", "commands", "signs"].iter().any(|key| overlay.get(key).is_some()) => {
                name.to_lowercase()
            }
            Err(unknown) => {
                let hint =
                    format!("{} A new client needs `mcp` or `skills`", unknown.hint.as_deref().unwrap_or_default());
                return Err(file.at(&keys, unknown.hint(hint)));
            }
        };
        let value = merged.entry(id.clone()).or_insert_with(|| Registry::built_in(&id).unwrap_or_default());
        merge(value, overlay);
        registry.define(&id, file.typed_at(&keys, value.clone())?).map_err(|error| file.at(&keys, error))?;
    }
    Ok(())
}

pub fn ignored(registry: &Registry) -> Vec<String> {
    registry.customised().filter(|client| client.ignore).map(|client| client.id.clone()).collect()
}

/// No two of the profiles may have one name in any client.
pub fn check_entry_names(config: &Config, selected: &[&Profile]) -> Result<()> {
    let renaming: Vec<&Client> = config.registry.customised().filter(|client| client.unified_name.is_some()).collect();
    for client in &renaming {
        let here = |error| config.file.at(&["clients", &client.id, "unified_name"], error);
        if let Some(UnifiedName::ByProfile(names)) = &client.unified_name {
            names
                .keys()
                .filter(|_| config.sources.is_empty())
                .try_for_each(|key| config.profile(key).map(drop).map_err(here))?;
        } else if selected.iter().filter(|profile| profile.targets(&client.id)).count() > 1 {
            let error = Error::new(format!("`unified_name` gives {} one name for several profiles", client.id));
            return Err(here(error.hint("write it as a map, such as `unified_name: {hub: hub-remote}`")));
        }
    }
    let names: HashSet<&str> = selected.iter().map(|profile| profile.name.as_str()).collect();
    if renaming.is_empty() && names.len() == selected.len() {
        return Ok(());
    }
    let name_in = |id: &str, profile: &Profile| {
        let renamed = renaming.iter().find(|client| client.id == id).and_then(|client| client.entry_name(&profile.key));
        profile.targets(id).then(|| renamed.unwrap_or(&profile.name).to_owned())
    };
    let pairs = selected
        .iter()
        .enumerate()
        .flat_map(|(index, later)| selected[..index].iter().map(move |earlier| (earlier, later)));
    for (earlier, later) in pairs {
        let clashes = |id: &&str| name_in(id, earlier).is_some_and(|name| name_in(id, later) == Some(name));
        let clash = if earlier.name == later.name {
            config.registry.ids().find(clashes)
        } else {
            renaming.iter().map(|client| client.id.as_str()).find(clashes)
        };
        if let Some(id) = clash {
            let message =
                format!("the profiles `{}` and `{}` have the same entry name in {id}", earlier.key, later.key);
            return Err(Error::new(message).hint("give one of them another `name`, or other `clients`"));
        }
    }
    Ok(())
}
