//! How a found server differs from the wanted one, and what an update makes of the two.

use crate::host::Platform;
use crate::model::secret::{inline_credentials, is_credential_name, masked, without_credentials};
use crate::model::{Part, Server, Stdio, Template};
use crate::registry::Reading;

pub struct Drift {
    pub field: String,
    /// In words, with nothing that may be a credential.
    pub description: String,
}

/// The headers or variables of a server, as the ledger lists them.
pub fn field_names(server: &Server) -> Vec<String> {
    server.settings().keys().map(|name| server.setting_part(name).to_string()).collect()
}

/// `written` are the fields that we wrote earlier. The user's own headers and variables are no drift.
pub fn between(found: &Reading, wanted: &Server, written: &[String]) -> Vec<Drift> {
    let (server, shown) = (&found.server, without_credentials(wanted));
    let drift = |field: String, is: String, should: String| Drift {
        description: format!("{field} is {is} and should be {should}"),
        field,
    };
    let quoted = |value: &Template| format!("`{}`", value.spelled());
    let differs = |part: Part<'_>| {
        let should = quoted(shown.part(part)?);
        match server.part(part) {
            found if found == wanted.part(part) => None,
            found => {
                Some(drift(part.to_string(), found.map_or("missing".into(), |v| quoted(&masked(part, v))), should))
            }
        }
    };
    let mut drifts = Vec::new();
    if !found.serves(wanted.transport()) {
        drifts.push(drift("transport".into(), server.transport().to_string(), wanted.transport().to_string()));
    }
    match (server, wanted, &shown) {
        (Server::Remote(_), Server::Remote(_), _) => drifts.extend(differs(Part::Url)),
        (Server::Stdio(_), Server::Stdio(_), _) if server.is_same_endpoint(wanted) => {}
        (Server::Stdio(found), Server::Stdio(wanted), Server::Stdio(shown)) => {
            drifts.extend(differs(Part::Command));
            if found.args != wanted.args {
                let should: Vec<String> = shown.args.iter().map(Template::spelled).collect();
                drifts
                    .push(Drift { field: "args".into(), description: format!("args differ and should be {should:?}") });
            }
        }
        _ => return drifts,
    }
    drifts.extend(wanted.settings().keys().filter_map(|name| differs(wanted.setting_part(name))));
    let left_over = server.settings().keys().map(|name| server.setting_part(name));
    let left_over = left_over.filter(|part| wanted.part(*part).is_none() && written.contains(&part.to_string()));
    drifts.extend(
        left_over.map(|part| Drift { field: part.to_string(), description: format!("{part} is no longer wanted") }),
    );
    drifts
}

/// As [`between`], for an entry that has to start on this platform.
pub fn on(platform: Platform, found: &Reading, wanted: &Server, written: &[String]) -> Vec<Drift> {
    // Under WSL, `cmd.exe` is a command that runs.
    let starts_cmd = |server: &Server| {
        server
            .part(Part::Command)
            .and_then(Template::as_literal)
            .is_some_and(|command| command.eq_ignore_ascii_case("cmd"))
    };
    let mut drifts = between(found, wanted, written);
    if platform != Platform::Windows
        && found.server.is_same_endpoint(wanted)
        && starts_cmd(&found.server)
        && !starts_cmd(wanted)
    {
        let description = "it starts through `cmd /c`, which only Windows has".into();
        drifts.push(Drift { field: Part::Command.to_string(), description });
    }
    drifts
}

/// The headers or variables of `found` that the user added.
pub fn users_own<'a>(found: &'a Server, wanted: &Server, written: &[String]) -> Vec<(&'a String, &'a Template)> {
    let is_own = |part: Part<'_>| wanted.part(part).is_none() && !written.contains(&part.to_string());
    found.settings().iter().filter(|(name, _)| is_own(found.setting_part(name))).collect()
}

pub fn holds_credential(name: &str, value: &Template) -> bool {
    let alone = Server::Stdio(Stdio { env: [(name.to_owned(), value.clone())].into(), ..Default::default() });
    is_credential_name(name) || value.as_literal().is_none() || !inline_credentials(&alone).is_empty()
}

/// Whether `found` is `wanted` with plain text in place of its references.
pub fn fills_in(found: &Template, wanted: &Template) -> bool {
    const GAP: &str = "\0";
    let (Some(text), Ok(pattern)) = (found.as_literal(), wanted.expand(|_| Some(GAP))) else { return false };
    let fixed: Vec<String> = pattern.split(GAP).map(regex_lite::escape).collect();
    // A placeholder in the wrong client's spelling is no value.
    let is_value = !["${", "{env:"].iter().any(|opening| text.contains(opening))
        && !text.trim_start_matches("Bearer ").starts_with('$');
    fixed.len() > 1
        && is_value
        && regex_lite::Regex::new(&format!("^{}$", fixed.join(".+"))).is_ok_and(|re| re.is_match(text))
}

/// `wanted`, with the plain text of `found` wherever that fills in a reference for which `keeps` holds.
pub fn keeping_values(wanted: &Server, found: &Server, keeps: impl Fn(&Template) -> bool) -> Server {
    wanted.map(|part, value| {
        found.part(part).filter(|found| keeps(value) && fills_in(found, value)).unwrap_or(value).clone()
    })
}
