//! The use cases that put credentials into the store and take them out, and what the gate needs to know of sign-ins.

use super::{Conclusion, Engine, Look};
use crate::audit::gate::SignIns;
use crate::audit::probe_findings;
use crate::config::{Config, Profile, Via};
use crate::mcp::{self, SignIn};
use crate::model::text::counted;
use crate::model::{Error, Report, Result, Secret};
use crate::plan::inline_secrets::inline_secrets;
use crate::resolve::entry_name;
use crate::store::{Credentials, Place, Slot};

pub struct Login<'a> {
    pub key: &'a str,
    /// A personal token, even where the profile has `oauth`.
    pub with_token: bool,
    /// The variables to ask for. Empty leaves that to the profile.
    pub variables: &'a [String],
    pub probe: bool,
    pub dry_run: bool,
    /// Gets the secret of this name from the user.
    pub ask: &'a dyn Fn(&str) -> Result<Secret>,
    /// Brings the user's browser to this URL.
    pub visit: &'a dyn Fn(&str),
}

impl Engine {
    pub fn login(&self, login: &Login<'_>) -> Result<Conclusion> {
        let profile = self.config()?.profile(login.key)?;
        let (key, slots) = (&profile.key, slots_to_fill(profile, login.variables)?);
        let what = format!("{} of `{key}`", slots.iter().map(name_of).collect::<Vec<_>>().join(" and "));
        if login.dry_run {
            return Ok(self.noting(vec![format!("Would store {what}, for {} alone.", profile.account.audience)]));
        }
        let obtain = |slot: &Slot| match (slot, profile.oauth.as_ref().filter(|_| !login.with_token)) {
            (Slot::SignIn, Some(oauth)) => Ok(mcp::sign_in(profile, oauth, &self.host, login.visit)?.encoded()),
            (Slot::SignIn, None) => {
                Ok(SignIn::Token(typed(login, "the token")?.expose().trim_prefix("Bearer ").to_owned()).encoded())
            }
            (Slot::Variable(name), _) => typed(login, name),
        };
        let values = slots.iter().map(|slot| Ok((slot.clone(), obtain(slot)?))).collect::<Result<Vec<_>>>()?;
        let mut notes = vec![format!("Stored {what} in {}.", self.store_all(profile, values)?)];
        let hidden = slots.iter().filter(|slot| matches!(slot, Slot::Variable(name) if self.host.var(name).is_some()));
        notes.extend(hidden.map(|slot| format!("{} is set here too, and that value comes first.", name_of(slot))));
        if profile.signs_in_via(Via::Client) && slots == [Slot::SignIn] {
            notes.push("It is for trueup's own probe. Each client signs in by itself.".to_owned());
        } else {
            notes.push("`trueup setup-all` connects the clients to it, through the relay.".to_owned());
        }
        let probes = if login.probe { mcp::probe_all(&[profile], &self.host)? } else { Vec::new() };
        let findings = probe_findings(&probes);
        Ok(Conclusion::of(Report { next_steps: notes, ..self.report(Vec::new(), probes, findings) }))
    }

    /// It also works for a profile that has left the config.
    pub fn logout(&self, key: &str, dry_run: bool) -> Result<Conclusion> {
        let credentials = Credentials::of(&self.host);
        let count = credentials.audiences(key)?.len();
        if count == 0 {
            self.config()?.profile(key)?;
            return Ok(self.noting(vec![format!("Nothing is stored for `{key}`.")]));
        }
        let what = format!("{} of `{key}`", counted(count, "credential"));
        if dry_run {
            return Ok(self.noting(vec![format!("Would remove {what}.")]));
        }
        let profile = self.config.as_ref().and_then(|config| config.profiles.get(key));
        let is_revoked = profile.map(|profile| mcp::revoke(profile, &self.host)).transpose()?.flatten();
        credentials.lock()?.remove(key)?;
        let effect = match is_revoked {
            Some(true) => "The server has ended the sign-in.",
            Some(false) => "The server could not be told, so end the sign-in in your account there too.",
            None => "A client that is connected now stays so until it restarts.",
        };
        Ok(self.noting(vec![format!("Removed {what}. {effect}")]))
    }

    /// Stores what the clients hold in plain text for the config's variables, and says so in `notes`.
    pub(super) fn store_secrets(
        &self,
        config: &Config,
        look: &Look,
        dry_run: bool,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let mut has_stored = false;
        for profile in config.profiles.values() {
            let key = &profile.key;
            for (name, values) in inline_secrets(&look.snapshot, profile) {
                notes.retain(|note| ![" ", ":"].iter().any(|end| note.starts_with(&format!("Set {name}{end}"))));
                let choose = format!("`trueup login {key} --variable {name}` stores the one that you choose");
                notes.push(match values.as_slice() {
                    _ if profile.has_stored(&name) => format!("{name} of `{key}` is stored already; {choose}."),
                    [_] if dry_run => format!("Would store {name} of `{key}`."),
                    [value] => {
                        has_stored = true;
                        let place = self.store_all(profile, vec![(Slot::Variable(name.clone()), value.clone())])?;
                        format!("Stored {name} of `{key}` in {place}.")
                    }
                    _ => format!("The clients have different values for {name}, so none is stored; {choose}."),
                });
            }
        }
        let next =
            "`trueup setup-all` takes them out of the clients' files, and `trueup log --purge` out of its backups.";
        notes.extend(has_stored.then(|| next.to_owned()));
        Ok(())
    }

    /// The same engine, with the user's word that these clients have signed in by themselves.
    pub fn vouching_for(&self, clients: &[String]) -> Result<Self> {
        let signed_in = clients.iter().map(|name| self.client_id(name)).collect::<Result<_>>()?;
        Ok(Self { signed_in, ..self.clone() })
    }

    /// Runs the status commands of the clients that sign in by themselves.
    pub(super) fn sign_ins(&self, profiles: &[&Profile]) -> Result<SignIns> {
        let (mut questions, mut commands) = (Vec::new(), Vec::new());
        for profile in profiles.iter().filter(|profile| profile.signs_in_via(Via::Client)) {
            for client in self.registry().all().into_iter().filter(|client| profile.targets(&client.id)) {
                let is_chosen = self.only_clients.is_empty() || self.only_clients.contains(&client.id);
                let is_asked = is_chosen && !client.ignore && !self.signed_in.contains(&client.id);
                if let Some(status) = client.mcp.as_ref().and_then(|mcp| mcp.status.clone()).filter(|_| is_asked) {
                    let name = entry_name(&client, profile).to_owned();
                    commands.push(status.command_for(&name));
                    questions.push((status, name, (client.id.clone(), profile.key.clone())));
                }
            }
        }
        let outputs = mcp::statuses(&commands, self.project.as_deref().unwrap_or(&self.host.home), &self.host)?;
        let confirmed = questions
            .into_iter()
            .zip(outputs)
            .filter_map(|((status, name, pair), output)| status.shows_connected(&name, &output?).then_some(pair));
        let overridden = profiles.iter().map(|profile| self.overridden(profile)).collect::<Result<Vec<_>>>()?.concat();
        Ok(SignIns { vouched: self.signed_in.clone(), confirmed: confirmed.collect(), overridden })
    }

    /// The profile's variables, each after its key, for which this shell has another value than the store.
    fn overridden(&self, profile: &Profile) -> Result<Vec<(String, String)>> {
        let (credentials, mut found) = (Credentials::of(&self.host), Vec::new());
        for name in profile.server.variables() {
            if let Some(here) = self.host.var(name)
                && let Some(stored) = credentials.get(&profile.account, &Slot::Variable(name.to_owned()))?
                && stored.expose() != here
            {
                found.push((profile.key.clone(), name.to_owned()));
            }
        }
        Ok(found)
    }

    /// Returns where they went.
    fn store_all(&self, profile: &Profile, values: Vec<(Slot, Secret)>) -> Result<String> {
        let credentials = Credentials::of(&self.host);
        let lock = credentials.lock()?;
        let places = values.into_iter().map(|(slot, value)| lock.set(&profile.account, slot, &value));
        let is_in_file = places.collect::<Result<Vec<_>>>()?.contains(&Place::File);
        Ok(if is_in_file { self.host.shown(&credentials.path()) } else { "the system's keychain".to_owned() })
    }

    fn noting(&self, next_steps: Vec<String>) -> Conclusion {
        Conclusion::of(Report { next_steps, ..self.report(Vec::new(), Vec::new(), Vec::new()) })
    }
}

/// What the user still has to do about signing in, once the clients have their entries.
pub(super) fn next_step(profile: &&Profile) -> Option<String> {
    let key = &profile.key;
    match profile.oauth.as_ref()?.via {
        Via::Client => Some(format!("Sign in to `{}` in each client.", profile.name)),
        Via::Relay => (!profile.is_signed_in()).then(|| format!("Run `trueup login {key}`, once for all clients.")),
    }
}

fn slots_to_fill(profile: &Profile, named: &[String]) -> Result<Vec<Slot>> {
    let (known, credentials) = (profile.server.variables(), profile.credential_variables());
    if let Some(unknown) = named.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(Error::unknown("variable", unknown, known));
    }
    let variables = match () {
        () if !named.is_empty() => named.iter().map(String::as_str).collect(),
        () if profile.oauth.is_some() || (credentials.is_empty() && profile.takes_sign_in()) => {
            return Ok(vec![Slot::SignIn]);
        }
        () if credentials.is_empty() => {
            let hint = match profile.token {
                Some(_) => "it has `auth_token_file` or `auth_token_command`; remove that to sign in instead",
                None => "refer to a ${VARIABLE} in the profile, and name it with `--variable`",
            };
            return Err(Error::new(format!("the profile `{}` has no place for a credential", profile.key)).hint(hint));
        }
        () => credentials,
    };
    Ok(variables.into_iter().map(|name| Slot::Variable(name.to_owned())).collect())
}

fn name_of(slot: &Slot) -> &str {
    match slot {
        Slot::SignIn => "the sign-in",
        Slot::Variable(name) => name,
    }
}

fn typed(login: &Login<'_>, name: &str) -> Result<Secret> {
    let answer = (login.ask)(name)?;
    let value = answer.expose().trim_start_matches('\u{feff}').trim();
    if value.is_empty() || value.contains(char::is_control) {
        let hint = "type it at the prompt, or give it on stdin, one line for each value";
        return Err(Error::new(format!("{name} is empty or not plain text, so nothing is stored")).hint(hint));
    }
    Ok(Secret::new(value))
}
