//! What the layers forbid, and tools that are no longer as they were approved.

use std::collections::BTreeMap;

use super::entries::About;
use crate::catalog::ToolPins;
use crate::config::{ItemKind, Layer, Profile};
use crate::model::text::some_of;
use crate::model::{Code, Finding, Loading, Probe, Scope};
use crate::observe::{ClientView, Contents, Entry, Sighting, Snapshot};
use crate::plan::Goal;
use crate::registry::Role;
use crate::resolve::compose::Extension;
use crate::resolve::policy::Decision;
use crate::resolve::{entry_name, relayed_profile};

/// A source's server that could not be probed at its approval, as before a sign-in, would otherwise never be compared.
pub fn unpinned_tools(probes: &[Probe], extension: &Extension) -> Vec<Finding> {
    let unpinned = |probe: &Probe| {
        let key = &probe.profile;
        let source = extension.profile_sources.get(key).filter(|_| !extension.tool_pins.contains_key(key))?;
        let (message, hint) =
            (format!("the tools of `{key}` are not pinned"), format!("run `trueup catalog approve {source}`"));
        Some(Finding::new(Code::ToolsUnpinned, message, hint).entry(key))
    };
    probes.iter().filter(|probe| probe.listed_tools()).filter_map(unpinned).collect()
}

pub fn changed_tools(probes: &[Probe], pins: &BTreeMap<String, ToolPins>) -> Vec<Finding> {
    let changes = |probe: &Probe| {
        let (pinned, live) = (pins.get(&probe.profile).filter(|_| probe.listed_tools())?, probe.tool_digests());
        let kinds: [(&str, Vec<&String>); 3] = [
            ("added", live.keys().filter(|name| !pinned.contains_key(*name)).collect()),
            ("removed", pinned.keys().filter(|name| !live.contains_key(*name)).collect()),
            (
                "changed",
                live.keys().filter(|name| pinned.get(*name).is_some_and(|digest| *digest != live[*name])).collect(),
            ),
        ];
        let told: Vec<String> = kinds
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(kind, names)| format!("{kind} {}", some_of(names)))
            .collect();
        let message = format!("the tools of `{}` are not as approved: {}", probe.profile, told.join("; "));
        let fields = kinds.iter().flat_map(|(_, names)| names).map(|name| (*name).clone()).collect();
        let finding =
            Finding::new(Code::ToolsChanged, message, "review the server, then approve its source or profile again");
        (!told.is_empty()).then(|| Finding { fields, ..finding.entry(&probe.profile) })
    };
    probes.iter().filter_map(changes).collect()
}

/// The servers that a client loads although a layer disables them, or forbids what it does not list.
pub fn forbidden_servers(view: &ClientView, goal: &Goal<'_>) -> Vec<Finding> {
    let (policy, client) = (&goal.extension.policy, Some(view.id()));
    if policy.layers().next().is_none() {
        return Vec::new();
    }
    let forbidding = policy.layers().find(|layer| layer.forbids_unlisted_servers && layer.reaches(client));
    let offers = goal.extension.offers.iter().filter(|offer| offer.kind == ItemKind::Mcp);
    let decided: Vec<(&Profile, Decision)> = offers
        .filter_map(|offer| Some((goal.config.profiles.get(&offer.name)?, policy.ruling(offer).ok()?.decide(client))))
        .collect();
    // A name proves nothing: an entry is a profile's only if it reaches that profile's server.
    let is_of = |entry: &Entry, profile: &Profile| {
        let is_its_server =
            |server| profile.server.is_same_endpoint(&server) || relayed_profile(&server) == Some(&profile.key);
        entry.server().is_some_and(is_its_server)
    };
    let of_plugins = goal
        .extension
        .plugins
        .iter()
        .filter(|plugin| plugin.audience.includes(view.id()))
        .flat_map(|plugin| &plugin.profiles);
    let of_plugins: Vec<&Profile> = of_plugins.filter_map(|key| goal.config.profiles.get(key)).collect();
    let loaded = view.entries().filter(|(source, entry)| {
        source.location.role == Role::Own && matches!(entry.state, Loading::Loaded | Loading::NeedsTrust)
    });
    let judge = |(source, entry): (&crate::observe::Source, &Entry)| {
        let about = About { view, source, entry };
        let own: Vec<&(&Profile, Decision)> = decided.iter().filter(|(profile, _)| is_of(entry, profile)).collect();
        let is_listed = own.iter().any(|(_, decision)| matches!(decision, Decision::Included { layer: Some(_), .. }))
            || of_plugins.iter().any(|profile| is_of(entry, profile));
        let disabling = own.iter().find_map(|(profile, decision)| match decision {
            Decision::Disabled { layer } if !is_listed || entry_name(&view.client, profile) == entry.name => {
                Some(layer)
            }
            _ => None,
        });
        let finding = match (disabling, forbidding) {
            (Some(layer), _) => about.finding(
                Code::PolicyForbidden,
                &format!("is disabled by the layer `{layer}`"),
                "run `trueup setup-all`, or remove it by hand if trueup did not make it",
            ),
            (None, Some(layer)) if !is_listed => about.finding(
                Code::PolicyForbidden,
                &format!("is listed in no layer, which the layer `{}` forbids", layer.name),
                "remove it, or have it listed",
            ),
            _ => return None,
        };
        Some(finding.error_only_if((source.location.scope == Scope::Project) == (goal.scope() == Scope::Project)))
    };
    // The bridge shares nothing that the layers forbid.
    let bridge = goal.resolver.bridge_command(view.id()).ok();
    let is_the_bridge = |entry: &Entry| entry.server().zip(bridge.as_ref()).is_some_and(|(a, b)| a.is_same_endpoint(b));
    loaded.filter(|(_, entry)| !is_the_bridge(entry)).filter_map(judge).collect()
}

/// The skills that a client loads although a layer disables them. Those of the config itself are the plan's business.
pub fn forbidden_skills(snapshot: &Snapshot, goal: &Goal<'_>) -> Vec<Finding> {
    let policy = &goal.extension.policy;
    let disabling = |name: &str, client: Option<&str>| {
        let names_it = |layer: &&Layer| layer.disabled.iter().any(|item| item.matches(ItemKind::Skill, name, &[]));
        policy.layers().filter(|layer| client.is_none() || layer.reaches(client)).find(names_it)
    };
    let is_suspect =
        |name: &String| !goal.config.skills.audiences.contains_key(name) && disabling(name, None).is_some();
    if policy.layers().all(|layer| layer.disabled.is_empty())
        || !snapshot.skill_folders.iter().any(|folder| folder.items.keys().any(is_suspect))
    {
        return Vec::new();
    }
    let contents = Contents::of(snapshot);
    let of_client = |view: &ClientView| {
        let loaded = contents.seen_by(view).into_iter().filter(|seen| seen.loads && is_suspect(&seen.skill.name));
        let finding = |Sighting { skill, .. }| {
            let layer = disabling(&skill.name, Some(view.id()))?;
            let message = format!("the skill `{}` is disabled by the layer `{}`", skill.name, layer.name);
            let finding = Finding::new(Code::PolicyForbidden, message, "remove it, or switch it off in the client");
            Some(finding.client(view.id()).entry(&skill.name).at(&skill.path, None))
        };
        loaded.filter_map(finding).collect::<Vec<_>>()
    };
    snapshot.clients.iter().filter(|view| goal.covers(view)).flat_map(of_client).collect()
}
