//! The config's MCP endpoints, and what each answered when it was last probed.

use maud::{Html, html};

use super::View;
use crate::config::Profile;
use crate::console::actions::Action;
use crate::console::icons;
use crate::console::layout::Page;
use crate::console::probes::Probed;
use crate::console::request::href;
use crate::console::widgets::{self, button, card, chips, code, facts, lines, none, plain_card, text};
use crate::model::text::{counted, inert};
use crate::model::{Probe, Result, Verdict};
use crate::report::markup::{prose, scrolling_table, state};
use crate::report::table::Tone;

fn verdict(probed: Option<&Probed>) -> Html {
    match probed.map(|probed| &probed.probe) {
        None => state(Tone::Quiet, "– not probed"),
        Some(probe) if probe.verdict == Verdict::Ok => {
            state(Tone::Good, &format!("✓ {}", counted(probe.tools.len(), "tool")))
        }
        Some(probe) if probe.fails_the_run() => state(Tone::Bad, &format!("✗ {}", probe.verdict)),
        Some(probe) => state(Tone::Warn, &format!("! {}", probe.verdict)),
    }
}

pub fn tabs(shown: &str) -> Html {
    let parts = [("Endpoints", "/mcp"), ("Bridge", "/bridge"), ("Approvals", "/approvals")];
    widgets::tabs("MCP", parts.map(|(name, path)| (name, path.to_owned(), path == shown)))
}

pub fn list(view: &View<'_>) -> Result<Page> {
    let listings = if view.engine.has_config() { view.engine.profile_listings()? } else { Vec::new() };
    let probes = view.console.probes.current(view.engine);
    let rows = html! { @for listing in &listings {
        @let key = &listing.key;
        tr {
            th scope="row" { a href=(href("/endpoint", &[("key", key)])) { (inert(key)) } }
            td.quiet.wide { (code(&listing.address)) }
            td.short { (listing.transport) }
            td { (verdict(probes.get(key))) }
            td {
                (view.switch(
                    &format!("{key} is active"),
                    listing.active,
                    &Action::Activate { key: key.clone(), on: !listing.active },
                ))
            }
        }
    } };
    let table = match listings.len() {
        0 => widgets::empty(
            "There is no endpoint yet",
            "Add one by its URL or command, or import those that your clients have.",
        ),
        _ => scrolling_table("Endpoints", &["Endpoint", "Server", "Transport", "Last probe", "Active"], rows),
    };
    let tools = view.controls(html! {
        @if view.engine.has_config() { (button("Import from clients").doing(&Action::ImportEndpoints)) }
        @if !listings.is_empty() { (button("Probe").icon(icons::PROBE).doing(&Action::Probe { key: None })) }
        (button("Add endpoint").icon(icons::ADD).primary().opening("/mcp/new"))
    });
    let body = html! { (tabs("/mcp")) div.card { (table) } };
    Ok(Page::new("MCP", "The servers that your clients should have, and whether they answer.", body).with_tools(tools))
}

pub fn one(view: &View<'_>) -> Result<Page> {
    let key = view.query.get("key");
    let profile = view.engine.config()?.profile(key)?;
    let listing = view.engine.profile_listing(profile, &view.engine.profiles()?);
    let probed = view.console.probes.current(view.engine).remove(key);
    let (probe, report) = (probed.as_ref().map(|probed| &probed.probe), view.report()?);
    let clients = html! { @for client in &report.clients { @for own in client.endpoints.iter().filter(|own| own.profile == key) {
        a.cell href=(href("/client", &[("id", &client.id)])) {
            @if own.mcp_configured {
                (state(Tone::Good, &format!("✓ {}", client.name)))
            } @else {
                (state(Tone::Bad, &format!("✗ {}", client.name)))
            }
        } " "
    } } };
    let about = facts(&[
        ("Server", code(&listing.address)),
        ("Transport", text(&listing.transport.to_string())),
        ("Entry name", code(&listing.name)),
        ("Legacy names", chips(&profile.legacy_names)),
        ("Defined in", widgets::path(&listing.file)),
        ("Configured in", clients),
        ("Sign-in", sign_in(view, profile)),
    ]);
    let body = html! {
        (plain_card("Profile", about))
        (card(
            "Last probe",
            verdict(probed.as_ref()),
            probed.as_ref().map_or_else(|| none("A probe shakes hands with the server, and lists its tools."), answer),
        ))
        @if !profile.required_capabilities.is_empty() {
            (plain_card("Capability groups", capabilities(profile, probe)))
        }
        @if let Some(probe) = probe.filter(|probe| !probe.definitions.is_empty()) {
            (plain_card("Tools", tools(probe)))
        }
    };
    let controls = view.controls(html! {
        @if profile.file == view.engine.config_path {
            (button("Remove").icon(icons::REMOVE).doing(&Action::RemoveEndpoint { key: key.to_owned() }))
            (button("Edit").icon(icons::EDIT).opening(&href("/endpoint/edit", &[("key", key)])))
        }
        (button("Probe").icon(icons::PROBE).primary().doing(&Action::Probe { key: Some(key.to_owned()) }))
    });
    let intro =
        if listing.active { "An active endpoint." } else { "This endpoint is not active, so no client gets it." };
    Ok(Page::new(key, intro, body).with_tools(controls))
}

fn sign_in(view: &View<'_>, profile: &Profile) -> Html {
    let (key, has_stored) = (&profile.key, !profile.stored.is_empty());
    let takes_token = profile.takes_sign_in() || !profile.credential_variables().is_empty();
    html! { @if takes_token || has_stored { div.inline {
        @if has_stored { (state(Tone::Good, "✓ stored")) } @else { (state(Tone::Quiet, "– nothing stored")) }
        (view.controls(html! {
            @if profile.oauth.is_some() {
                (button("Sign in").icon(icons::KEY).small().doing(&Action::SignIn { key: key.clone() }))
            }
            @if takes_token { (button("Store a token").small().opening(&href("/endpoint/token", &[("key", key)]))) }
            @if has_stored { (button("Sign out").small().doing(&Action::SignOut { key: key.clone() })) }
        }))
    } } }
}

fn answer(Probed { probe, at, .. }: &Probed) -> Html {
    facts(&[
        ("When", html! { (widgets::time(at)) ", in " (probe.elapsed_ms) " ms" }),
        ("Protocols", chips(&probe.protocols)),
        ("Why it failed", lines(probe.message.as_deref().map(prose))),
        ("Fix", lines(probe.hint.as_deref().map(prose))),
        ("Notes", lines(probe.notes.iter().map(|note| prose(note)))),
    ])
}

fn capabilities(profile: &Profile, probe: Option<&Probe>) -> Html {
    let listed = probe.filter(|probe| probe.listed_tools());
    let tool = |name: &String| match listed.map(|probe| probe.tools.contains(name)) {
        Some(true) => state(Tone::Good, &format!("✓ {name}")),
        Some(false) => state(Tone::Bad, &format!("✗ {name}")),
        None => state(Tone::Quiet, &format!("– {name}")),
    };
    let groups = profile.required_capabilities.iter();
    facts(&Vec::from_iter(
        groups.map(|(group, tools)| (group.as_str(), html! { @for name in tools { (tool(name)) " " } })),
    ))
}

fn tools(probe: &Probe) -> Html {
    html! { ul.rows { @for (tool, description) in probe.definitions.iter().zip(&probe.descriptions) {
        li {
            div { (code(&tool.name)) p.quiet { (inert(&description.replace('\n', " "))) } }
            @if tool.definition["annotations"]["readOnlyHint"] == true { span.chip { "read-only" } }
        }
    } } }
}
