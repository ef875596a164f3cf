//! The forms that add an endpoint, change it and store its token.

use maud::{Html, html};
use serde_json::{Map, Value, json};

use super::View;
use crate::config::READY_MADE;
use crate::console::actions::{Action, Call};
use crate::console::fields::{self, Field, Shape, field};
use crate::console::layout::Page;
use crate::console::widgets::{form, input, labelled, select, submit};
use crate::document::value::put;
use crate::engine::{Conclusion, NewProfile};
use crate::model::{Error, Remote, Result, Server, Stdio, Template};

const SIGN_IN: Shape = Shape::ChoiceIn(
    "via",
    &[("relay", "OAuth, once for all clients"), ("client", "OAuth, in each client"), ("", "No OAuth")],
);

const REMOTE: &[Field] = &[
    field("url", "URL", Shape::Text, "https://example.internal/mcp"),
    field(
        "transport",
        "Transport",
        Shape::Choice(&[("", "Default"), ("streamable-http", "Streamable HTTP"), ("sse", "SSE")]),
        "",
    ),
    field("auth_token_env", "Variable with the token", Shape::Text, "HUB_TOKEN").help("Its name, never its value."),
    field("oauth", "Sign-in", SIGN_IN, ""),
    field("headers", "Headers", Shape::Lines(&Shape::Text), "X-Key: ${HUB_KEY}"),
];
const LOCAL: &[Field] = &[
    field("command", "Command", Shape::Text, "npx"),
    field("args", "Arguments", Shape::Words, "-y some-server@1.2.3").help("Quoted as in a shell."),
    field("env", "Environment", Shape::Lines(&Shape::Text), "API_KEY: ${FILES_KEY}"),
];
const COMMON: &[Field] = &[
    field("required_capabilities", "Capability groups", Shape::Lines(&Shape::Names), "search: find, fetch")
        .help("The tools that a probe must find."),
    field("name", "Entry name", Shape::Text, "Default: the key"),
    field("clients", "Clients", Shape::Names, "Default: all"),
    field("legacy_names", "Legacy names", Shape::Names, "old-hub"),
    field("probe_timeout", "Probe timeout in seconds", Shape::Number, "Default: 8, or 30 for a command"),
];

fn all_fields() -> impl Iterator<Item = &'static Field> {
    REMOTE.iter().chain(LOCAL).chain(COMMON)
}

pub fn new(view: &View<'_>) -> Result<Page> {
    let way = |title: &str, is_open: bool, own: Html| {
        html! {
            details.card name="way" open[is_open] {
                summary { (title) }
                div.padded { (form(&Action::AddEndpoint, html! { div.fields { (own) } (submit("Preview")) })) }
            }
        }
    };
    let typed = |own: &[Field]| {
        html! {
            (labelled(
                "Key", "", input("key", "", "hub"),
            )) (fields::render(own, &Value::Null)) (fields::render(&COMMON[..1], &Value::Null))
        }
    };
    let ready_made = select("ready-made", "", READY_MADE.iter().map(|(key, _)| (*key, *key)));
    let pasted = html! { textarea name="pasted" rows="5" spellcheck="false" required {} };
    let body = view.controls(html! {
        (way("A server at a URL", true, typed(REMOTE)))
        (way("A command on this machine", false, typed(LOCAL)))
        (way("A ready-made profile", false, labelled("Profile", "", ready_made)))
        (way(
            "Pasted from elsewhere",
            false,
            labelled(
                "Snippet", "A piece of a client's config, or an `mcp add` line. Credentials become variables.", pasted,
            ),
        ))
    });
    Ok(Page::new("Add an endpoint", "It is saved in the config. Set up all then brings it to the clients.", body))
}

pub fn add(&Call { engine, params, dry_run }: &Call<'_>) -> Result<Conclusion> {
    let mut keys = json!({});
    for (path, value) in fields::changes(all_fields(), params)? {
        put(&mut keys, &path, value.unwrap_or_default());
    }
    let mut keys = keys.as_object().cloned().unwrap_or_default();
    let new = match (params.filled("pasted"), params.filled("ready-made")) {
        (Some(text), _) => NewProfile::Pasted(text.to_owned()),
        (_, Some(name)) => NewProfile::ReadyMade(name.to_owned()),
        _ => NewProfile::Server(take_server(&mut keys)?),
    };
    engine.add_profile(params.filled("key"), &new, &keys, dry_run)
}

fn take_server(keys: &mut Map<String, Value>) -> Result<Server> {
    let template = |value: &Value| Template::parse(value.as_str().unwrap_or_default()).map_err(Error::new);
    let args = keys.shift_remove("args").unwrap_or_default();
    match (keys.shift_remove("url"), keys.shift_remove("command")) {
        (Some(url), _) => Ok(Server::Remote(Remote { sse: false, url: template(&url)?, headers: Default::default() })),
        (None, Some(command)) => {
            let args = args.as_array().into_iter().flatten().map(template).collect::<Result<_>>()?;
            Ok(Server::Stdio(Stdio { command: template(&command)?, args, ..Stdio::default() }))
        }
        (None, None) => Err(Error::new("the endpoint has no URL or command")),
    }
}

pub fn edit(view: &View<'_>) -> Result<Page> {
    let key = view.query.get("key");
    let own = if matches!(view.engine.config()?.profile(key)?.server, Server::Remote(_)) { REMOTE } else { LOCAL };
    let keys = &view.engine.settings()?["profiles"][key];
    let fields =
        html! { div.fields { (fields::render(own, keys)) (fields::render(COMMON, keys)) } (submit("Preview")) };
    let body = view.controls(form(&Action::EditEndpoint { key: key.to_owned() }, fields));
    Ok(Page::new(&format!("Edit {key}"), "Only what you change is written. `***` hides a credential.", body))
}

pub fn save(call: &Call<'_>, key: &str) -> Result<Conclusion> {
    let changes = fields::changes(all_fields(), call.params)?.into_iter().map(|(path, value)| (path.join("."), value));
    call.engine.set_profile(key, &changes.collect::<Vec<_>>(), call.dry_run)
}

pub fn token(view: &View<'_>) -> Result<Page> {
    let key = view.query.get("key");
    let profile = view.engine.config()?.profile(key)?;
    let variables = if profile.oauth.is_some() { Vec::new() } else { profile.credential_variables() };
    let secret = |label: &str, name: &str| {
        labelled(label, "", html! { input type="password" name=(name) autocomplete="off" required; })
    };
    let fields = html! {
        div.fields {
            @for name in &variables { (secret(name, &format!("secret.{name}"))) }
            @if variables.is_empty() { (secret("Token", "secret")) }
        }
        (submit("Store and probe"))
    };
    let intro = "It goes into the system's keychain, or else a file that only you can read. No page ever shows it.";
    Ok(Page::new(
        &format!("Store a token for {key}"),
        intro,
        view.controls(form(&Action::StoreToken { key: key.to_owned() }, fields)),
    ))
}
