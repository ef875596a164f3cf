//! What a client would make of a server that has answered: its tools' names and schemas, and the context they take.

use super::Audit;
use crate::config::Profile;
use crate::model::text::some_of;
use crate::model::{Code, Finding, Probe, Tool, Transport};
use crate::observe::{ClientView, Snapshot};
use crate::plan::Standing;
use crate::skills::{Library, Skill};

/// The usual rule of thumb for English text and JSON.
pub const CHARACTERS_PER_TOKEN: usize = 4;
/// An eighth of a common context window.
const MANY_TOOL_TOKENS: usize = 25_000;

pub fn findings(view: &ClientView, standing: &Standing, profile: &Profile, probe: &Probe) -> Vec<Finding> {
    let Some(mcp) = &view.client.mcp else { return Vec::new() };
    let (client, key) = (&view.client.name, &profile.key);
    let mut findings = Vec::new();
    let mut check = |is_faulty: &dyn Fn(&Tool) -> bool, fault: &str, hint: &str| {
        let names: Vec<&str> =
            probe.definitions.iter().filter(|tool| is_faulty(tool)).map(|tool| tool.name.as_str()).collect();
        if !names.is_empty() {
            findings.push(Finding::new(
                Code::ToolDropped,
                format!("tools of `{key}` {fault}: {}", some_of(&names)),
                hint,
            ));
        }
    };
    let tell_makers = "ask the server's makers to change it";
    check(
        &|tool| !tool.has_valid_schema(),
        "have an input schema that is not a valid one of type `object`, which can fail the whole list",
        tell_makers,
    );
    if let Some(rules) = &mcp.tools {
        let full_name = |tool: &Tool| rules.name.replace("$server", &standing.name).replace("$tool", &tool.name);
        if let Some(limit) = rules.max_name_length {
            let fault = format!("get names longer than the {limit} characters that {client} allows");
            check(&|tool| full_name(tool).chars().count() > limit, &fault, "give the profile a shorter `name`");
        }
        let has_refused = |tool: &Tool| {
            rules.refused_keywords.iter().any(|keyword| tool.definition["inputSchema"].get(keyword).is_some())
        };
        check(
            &has_refused,
            &format!("have {} at the top of their schema, which {client} refuses", rules.refused_keywords.join(" or ")),
            tell_makers,
        );
    }
    if let Some(limit) = mcp.startup_timeout.filter(|limit| probe.handshake_ms > limit * 1000) {
        let message =
            format!("`{key}` took {} seconds to start, and {client} waits {limit}", probe.handshake_ms / 1000);
        findings.push(Finding::new(
            Code::ProbeNote,
            message,
            "install the server ahead of time, or raise the client's start-up timeout",
        ));
    }
    if mcp.filters_env && profile.server.transport() == Transport::Stdio {
        let message = format!("the probe gave `{key}` all of this shell's variables, and {client} passes on only some");
        findings.push(Finding::new(
            Code::ProbeEnvironment,
            message,
            "list in `env` what the server needs, such as proxy settings",
        ));
    }
    findings
}

/// The tokens that the wanted skills' descriptions and the probed tools take in every conversation.
pub fn estimate_context(audit: &Audit<'_>, view: &ClientView, findings: &mut Vec<Finding>) -> Option<usize> {
    let config = audit.goal?.config;
    let listed = |skill: &Skill| skill.name.len() + skill.manifest.description.len();
    let budget = view.client.skills.as_ref().and_then(|skills| skills.listing_budget);
    let library = &audit.snapshot.library.skills;
    let is_wanted =
        |skill: &&Skill| !view.skill_folders.is_empty() && !config.skills.is_disabled(view.id(), &skill.name);
    let others = if budget.is_some() { skills_from_elsewhere(audit.snapshot, view) } else { Vec::new() };
    let seen = library.iter().filter(is_wanted).chain(&others);
    let skills: usize = seen.clone().map(listed).sum();
    let probes: Vec<&Probe> = audit.standings(view).filter_map(|(_, profile)| audit.probe(profile)).collect();
    let tools: usize =
        probes.iter().flat_map(|probe| &probe.definitions).map(|tool| tool.definition.to_string().len()).sum();
    let mut report =
        |message: String, hint: &str| findings.push(Finding::new(Code::ContextLarge, message, hint).client(view.id()));
    if let Some(budget) = budget.filter(|budget| skills > *budget) {
        let mut largest: Vec<&Skill> = seen.collect();
        largest.sort_by_key(|skill| std::cmp::Reverse(listed(skill)));
        let names: Vec<&str> = largest.iter().take(3).map(|skill| skill.name.as_str()).collect();
        let (taken, budget) = (skills / CHARACTERS_PER_TOKEN, budget / CHARACTERS_PER_TOKEN);
        let message = format!(
            "by estimate the skills' descriptions take {taken} tokens, and past about {budget} some are left out; the largest are {}",
            names.join(", ")
        );
        report(message, "shorten descriptions, or disable skills for this client");
    }
    if tools / CHARACTERS_PER_TOKEN > MANY_TOOL_TOKENS {
        report(
            format!("by estimate the tools take {} tokens in every conversation", tools / CHARACTERS_PER_TOKEN),
            "give this client fewer profiles",
        );
    }
    (skills > 0 || probes.iter().any(|probe| probe.listed_tools())).then_some((skills + tools) / CHARACTERS_PER_TOKEN)
}

/// Those in the client's folders that the repo does not have. They take from the same budget.
fn skills_from_elsewhere(snapshot: &Snapshot, view: &ClientView) -> Vec<Skill> {
    let (of_repo, mut found) = (snapshot.library.by_name(), Vec::new());
    let takes_nested = view.client.skills.as_ref().is_some_and(|rules| rules.nested);
    for folder in view.skill_folders.iter().map(|index| &snapshot.skill_folders[*index]) {
        if folder.items.keys().any(|name| !of_repo.contains_key(&**name)) {
            let skills = Library::under_except(&folder.path, &|name| of_repo.contains_key(name)).skills;
            let is_listed = |skill: &Skill| {
                (takes_nested || !skill.is_nested) && view.switches_against(skill, &folder.path).is_empty()
            };
            found.extend(skills.into_iter().filter(is_listed));
        }
    }
    found
}
