//! Shows and edits the config's profiles.

use std::cell::RefCell;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::config_edit::ConfigEdit;
use super::{Conclusion, Engine};
use crate::config::draft::{Variables, profile_keys};
use crate::config::{Profile, READY_MADE, TokenSource, UrlPolicy, pasted};
use crate::document::value::{is_hollow, merge, steps, take};
use crate::document::{Document, Syntax};
use crate::host::files;
use crate::model::secret::{inline_credentials, is_plain_name, without_credentials};
use crate::model::{Code, Error, Finding, Part, Result, Secret, Server, Stdio, Template, Transport};
use crate::observe::Areas;
use crate::store::Credentials;

const ACTIVE: [&str; 1] = ["active_profile"];

#[derive(Debug, Serialize)]
pub struct ProfileListing {
    pub key: String,
    pub name: String,
    pub active: bool,
    pub transport: Transport,
    /// The URL or the command line.
    pub address: String,
    pub file: PathBuf,
    /// Its keys as the config spells them, with credentials masked.
    #[serde(flatten)]
    pub keys: Map<String, Value>,
}

/// What `profiles add` starts from.
pub enum NewProfile {
    Server(Server),
    Pasted(String),
    ReadyMade(String),
}

impl Engine {
    pub fn profile_listings(&self) -> Result<Vec<ProfileListing>> {
        let active = self.profiles()?;
        Ok(self.config()?.profiles.values().map(|profile| self.profile_listing(profile, &active)).collect())
    }

    pub fn profile_listing(&self, profile: &Profile, active: &[&Profile]) -> ProfileListing {
        let server = without_credentials(&profile.server);
        let address = match &server {
            Server::Remote(remote) => remote.url.spelled(),
            Server::Stdio(stdio) => stdio.unwrapped().map(Template::spelled).collect::<Vec<_>>().join(" "),
        };
        let mut keys = profile_keys(&server);
        keys.retain(|key, _| key != "transport" && key != "url_policy");
        keys.extend(profile.token.as_ref().map(|token| match token {
            TokenSource::File(path) => ("auth_token_file".to_owned(), self.host.shown(path).into()),
            TokenSource::Command(argv) => {
                let args = argv.iter().map(|arg| Template::literal(arg)).collect();
                let masked = without_credentials(&Server::Stdio(Stdio { args, ..Stdio::default() }));
                ("auth_token_command".to_owned(), masked.parts().iter().skip(1).map(|(_, arg)| arg.spelled()).collect())
            }
        }));
        let rules = &profile.legacy_detection;
        let detection = [
            ("server_name_keywords", json!(*rules.server_name_keywords)),
            ("command_patterns", json!(*rules.command_patterns)),
            ("env_keys", json!(*rules.env_keys)),
            ("url_pattern", json!(rules.url_pattern)),
        ];
        let more = [
            ("url_policy", (profile.url_policy == UrlPolicy::Relaxed).then_some("relaxed").into()),
            ("oauth", json!(profile.oauth)),
            ("relay", profile.always_relay.then_some(true).into()),
            ("probe_timeout", profile.probe_timeout.as_secs_f64().into()),
            ("required_capabilities", json!(profile.required_capabilities)),
            ("legacy_names", json!(profile.legacy_names)),
            ("legacy_detection", detection.into_iter().filter(|(_, value)| !is_hollow(value)).collect()),
            ("clients", json!(profile.clients)),
            ("exclude_clients", json!(profile.exclude_clients)),
        ];
        keys.extend(
            more.into_iter().filter(|(_, value)| !is_hollow(value)).map(|(key, value)| (key.to_owned(), value)),
        );
        ProfileListing {
            key: profile.key.clone(),
            name: profile.name.clone(),
            active: active.iter().any(|other| other.key == profile.key),
            transport: server.transport(),
            address,
            file: self.shown(&profile.file),
            keys,
        }
    }

    /// The config has been checked by loading it. This adds what is allowed but unwise.
    pub fn validate(&self) -> Result<Conclusion> {
        let config = self.config()?;
        self.profiles()?;
        let mut findings = Vec::new();
        for profile in config.profiles.values() {
            let line = (profile.file == config.file.path)
                .then(|| config.file.document.line(&steps(&["profiles", &profile.key])))
                .flatten();
            findings.extend(inline_credentials(&profile.server).iter().map(|(part, _)| {
                let message = format!("the profile `{}` holds a credential in plain text, in {part}", profile.key);
                Finding::new(Code::SecretInline, message, "write it as a ${VARIABLE}")
                    .entry(&profile.key)
                    .at(&profile.file, line)
            }));
        }
        for repo in config.skills.repos.iter().filter(|repo| !files::is_folder(repo)) {
            let message = format!("the skills folder {} does not exist", self.host.shown(repo));
            let finding = Finding::new(Code::SkillUnreadable, message, "create it, or correct `skills.repo`");
            let line = config.file.document.line(&steps(&["skills", "repo"]));
            findings.push(finding.at(&config.file.path, line).error_only_if(false));
        }
        Ok(Conclusion::of(self.report(Vec::new(), Vec::new(), findings)))
    }

    /// Makes one edit of the config as a run of its own. The edit returns what the user should do next.
    pub(super) fn change_config(
        &self,
        command: &str,
        dry_run: bool,
        edit: impl Fn(&mut ConfigEdit<'_>) -> Result<Vec<String>>,
    ) -> Result<Conclusion> {
        let next_steps = RefCell::new(Vec::new());
        let written = self.write(command, Areas::NONE, dry_run, |_| {
            let mut config = self.edit_config()?;
            next_steps.replace(edit(&mut config)?);
            config.into_plan()
        })?;
        Ok(self.concluded(written, next_steps.into_inner()))
    }

    /// Adds profiles and makes them active. `more` are further keys for each.
    pub fn add_profile(
        &self,
        key: Option<&str>,
        new: &NewProfile,
        more: &Map<String, Value>,
        dry_run: bool,
    ) -> Result<Conclusion> {
        let drafts = self.drafts(key, new)?;
        self.change_config("profiles add", dry_run, |config| {
            let is_taken = |key: &str| self.config.as_ref().is_some_and(|own| own.profiles.contains_key(key));
            let (old, new): (Vec<_>, Vec<_>) =
                drafts.iter().partition(|(key, _)| config.get(&["profiles", key]).is_some() || is_taken(key));
            if let (Some((key, _)), []) = (old.first(), new.as_slice()) {
                let hint = "change it with `trueup profiles set`, or choose another key";
                return Err(Error::new(format!("there is already a profile `{key}`")).hint(hint));
            }
            let mut next_steps: Vec<String> =
                old.iter().map(|(key, _)| format!("`{key}` was not added: there is already such a profile.")).collect();
            for (key, keys) in new {
                let mut keys = keys.clone();
                merge(&mut keys, &more.clone().into());
                if !self.only_clients.is_empty() {
                    keys["clients"] = json!(self.only_clients);
                }
                config.set(&["profiles", key], keys)?;
                config.set_names(&ACTIVE, &[config.names(&ACTIVE), vec![key.clone()]].concat())?;
                let checked = config.config()?;
                let server = &checked.profile(key)?.server;
                refuse_new_credentials(server, &[])?;
                let unset = server.required_variables().into_iter().filter(|name| self.host.var(name).is_none());
                next_steps.extend(unset.map(|name| {
                    format!("Set {name}: `{key}` refers to it, and no credential is saved in the config.")
                }));
            }
            next_steps.push("`trueup setup-all` brings it to the clients.".to_owned());
            Ok(next_steps)
        })
    }

    /// The key and the keys of each profile to add.
    fn drafts(&self, key: Option<&str>, new: &NewProfile) -> Result<Vec<(String, Value)>> {
        let servers = match new {
            NewProfile::ReadyMade(name) => return Ok(vec![(key.unwrap_or(name).to_owned(), ready_made(name)?)]),
            NewProfile::Server(server) => vec![(None, server.clone())],
            NewProfile::Pasted(text) => pasted::servers(text)?,
        };
        if key.is_some() && servers.len() > 1 {
            let hint = "leave out the key, and each keeps its own name";
            return Err(Error::new("the pasted text holds several servers").hint(hint));
        }
        let known = self.config.iter().flat_map(|config| config.profiles.values()).map(|profile| &profile.server);
        let mut variables = Variables::beside(&self.host, known);
        let draft = |(name, server): (Option<String>, Server)| {
            let nameless = || Error::new("the profile has no name").hint("give one: `trueup profiles add KEY ...`");
            let key = key.map(str::to_owned).or(name).ok_or_else(nameless)?;
            let mut keys = Value::from(profile_keys(&variables.replace_credentials(&key, &server)));
            // Who types a URL is asked before tokens go out in the clear.
            if matches!(new, NewProfile::Server(_)) {
                take(&mut keys, &["url_policy"]);
            }
            Ok((key, keys))
        };
        servers.into_iter().map(draft).collect()
    }

    /// Sets keys of a profile, given as paths such as `headers.X-Team`. None removes one.
    pub fn set_profile(&self, key: &str, changes: &[(String, Option<Value>)], dry_run: bool) -> Result<Conclusion> {
        let known = inline_credentials(&self.own_profile(key)?.server);
        self.change_config("profiles set", dry_run, |config| {
            for (field, value) in changes {
                let path: Vec<&str> = ["profiles", key].into_iter().chain(field.splitn(2, '.')).collect();
                match value {
                    Some(value) => config.set(&path, value.clone())?,
                    None if config.get(&path).is_none() => {
                        let hint = format!("`trueup profiles show {key}` lists its keys");
                        return Err(Error::new(format!("the profile `{key}` has no `{field}`")).hint(hint));
                    }
                    None => config.remove(&path)?,
                }
            }
            refuse_new_credentials(&config.config()?.profile(key)?.server, &known)?;
            Ok(vec!["`trueup setup-all` brings the change to the clients.".to_owned()])
        })
    }

    pub fn remove_profile(&self, key: &str, dry_run: bool) -> Result<Conclusion> {
        self.own_profile(key)?;
        self.change_config("profiles remove", dry_run, |config| {
            let others: Vec<String> = config.names(&ACTIVE).into_iter().filter(|other| other != key).collect();
            config.set_names(&ACTIVE, &others)?;
            config.remove(&["profiles", key])?;
            for client in config
                .get(&["clients"])
                .and_then(Value::as_object)
                .map(|map| map.keys().cloned().collect::<Vec<_>>())
                .unwrap_or_default()
            {
                config.remove(&["clients", &client, "unified_name", key])?;
            }
            let prune = "`trueup setup-all --prune` removes the entries that trueup created for it. Those that were yours stay.";
            let has_stored = !Credentials::of(&self.host).audiences(key)?.is_empty();
            let logout = has_stored.then(|| format!("`trueup logout {key}` removes its stored credentials."));
            Ok(std::iter::once(prune.to_owned()).chain(logout).collect())
        })
    }

    /// Makes these the active profiles.
    pub fn use_profiles(&self, keys: &[String], dry_run: bool) -> Result<Conclusion> {
        self.config()?.select(keys)?;
        self.change_config("profiles use", dry_run, |config| {
            config.set_names(&ACTIVE, keys)?;
            Ok(vec!["`trueup setup-all --prune` brings the clients in line.".to_owned()])
        })
    }

    /// Puts one profile among the active ones, or takes it out.
    pub fn activate_profile(&self, key: &str, is_active: bool, dry_run: bool) -> Result<Conclusion> {
        self.config()?.profile(key)?;
        self.change_config("profiles use", dry_run, |config| {
            config.set_membership(&ACTIVE, key, is_active)?;
            Ok(vec!["`trueup setup-all --prune` brings the clients in line.".to_owned()])
        })
    }

    /// A profile that the config defines itself, and so can be edited there.
    fn own_profile(&self, key: &str) -> Result<&Profile> {
        let profile = self.config()?.profile(key)?;
        if profile.file == self.config_path {
            return Ok(profile);
        }
        Err(Error::new(format!("the profile `{key}` comes from this file, through `profile_sources`"))
            .hint("edit it there")
            .in_file(&profile.file))
    }
}

fn refuse_new_credentials(server: &Server, known: &[(Part<'_>, Secret)]) -> Result<()> {
    match inline_credentials(server).iter().find(|credential| !known.contains(credential)) {
        Some((part, _)) => Err(Error::new(format!("{part} would hold a credential in plain text"))
            .hint("write it as '${VARIABLE}', in single quotes")),
        None => Ok(()),
    }
}

fn ready_made(name: &str) -> Result<Value> {
    let known = || READY_MADE.iter().map(|(key, _)| *key);
    let (_, text) = READY_MADE.iter().find(|(key, _)| *key == name).ok_or_else(|| {
        let hint = format!("give `--url` or a command, or choose from {}", known().collect::<Vec<_>>().join(", "));
        let name = if is_plain_name(name) { format!("`{name}`") } else { "of that name".to_owned() };
        Error::new(format!("there is no ready-made profile or file {name}")).hint(hint)
    })?;
    Ok(Document::parse((*text).to_owned(), Syntax::Yaml)?.value().clone())
}
