//! Lists and edits the config's harnesses, and the defaults of `run`.

use serde::Serialize;
use serde_json::{Value, json};

use crate::config::{Choice, RunSpec};
use crate::engine::{Conclusion, Engine};
use crate::model::launch::Mode;
use crate::model::secret::masked_command;
use crate::model::{Error, Result};
use crate::registry::Harness;
use crate::sessions::launch::terminal;

const HARNESSES: &str = "harnesses";
const RUN: &str = "run";

#[derive(Debug, Serialize)]
pub struct HarnessListing {
    pub name: String,
    pub built_in: bool,
    pub installed: bool,
    /// It is used where no other is chosen.
    pub default: bool,
    pub client: Option<String>,
    pub acp: bool,
    pub resumes: bool,
    pub takes_agent: bool,
    /// Without credentials.
    pub command: Vec<String>,
}

#[derive(Debug, Default, Clone)]
pub struct NewHarness {
    pub name: String,
    pub command: Vec<String>,
    pub interactive: Option<Vec<String>>,
    pub resume: Option<Vec<String>>,
    pub client: Option<String>,
    pub acp: bool,
    /// One of this name may exist already.
    pub replaces: bool,
}

#[derive(Debug, Serialize)]
pub struct RunDefaults {
    #[serde(flatten)]
    pub settings: RunSpec,
    /// Those that are installed.
    pub terminals: Vec<&'static str>,
}

impl Engine {
    /// The user's own harnesses and the built-in ones that are installed, or with `all` every one.
    pub fn harnesses(&self, all: bool) -> Vec<HarnessListing> {
        let running = self.running();
        let listing = |(name, harness): (String, Harness)| HarnessListing {
            built_in: !running.harnesses.contains_key(&name),
            installed: self.host.which(&harness.command[0]).is_some(),
            default: running.defaults.harness.as_ref() == Some(&name),
            resumes: harness.acp || harness.resume.is_some(),
            takes_agent: harness.acp || harness.agent.is_some(),
            command: masked_command(&harness.command),
            acp: harness.acp,
            client: harness.client,
            name,
        };
        let mut listings: Vec<_> = running.all_harnesses().into_iter().map(listing).collect();
        if let (None, Some(first)) = (&running.defaults.harness, listings.iter_mut().find(|own| own.installed)) {
            first.default = true;
        }
        listings.retain(|own| all || own.installed || own.default || !own.built_in);
        listings
    }

    pub fn add_harness(&self, new: &NewHarness, dry_run: bool) -> Result<Conclusion> {
        // The config would take a relative path from its own folder.
        let located = |command: &Vec<String>| {
            let mut command = command.clone();
            if let Some(program) =
                command.first_mut().filter(|word| word.contains(['/', '\\']) && !word.starts_with('~'))
            {
                *program = self.host.absolute(&*program).display().to_string();
            }
            command
        };
        let command = located(&new.command);
        let mut entry = json!({"command": command, "interactive": new.interactive.as_ref().map(located),
                               "resume": new.resume.as_ref().map(located), "client": new.client, "acp": new.acp.then_some(true)});
        entry.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
        self.change_config("harnesses add", dry_run, |config| {
            if config.get(&[HARNESSES, &new.name]).is_some_and(|old| *old != entry) && !new.replaces {
                return Err(Error::new(format!("there is a harness `{}` already", new.name))
                    .hint("add `--force` to replace it"));
            }
            config.set(&[HARNESSES, &new.name], entry.clone())?;
            let missing = command.first().filter(|program| self.host.which(program).is_none());
            let missing = missing.map(|program| format!("Install {program}, which was not found."));
            Ok(missing.into_iter().chain([format!("`trueup run SKILL --harness {}` uses it.", new.name)]).collect())
        })
    }

    /// Defaults that name it go too.
    pub fn remove_harness(&self, name: &str, dry_run: bool) -> Result<Conclusion> {
        let is_built_in = Harness::built_in().contains_key(name);
        self.change_config("harnesses remove", dry_run, |config| {
            let keys = |keys: &[&str]| -> Vec<String> {
                config.get(keys).and_then(Value::as_object).into_iter().flat_map(|map| map.keys().cloned()).collect()
            };
            let (own, skills) = (keys(&[HARNESSES]), keys(&[RUN, "skills"]));
            if !own.iter().any(|other| other == name) {
                let built_in =
                    Error::new(format!("`{name}` is built in")).hint("only your own harnesses can be removed");
                return Err(if is_built_in {
                    built_in
                } else {
                    Error::unknown("harness", name, own.iter().map(String::as_str))
                });
            }
            config.remove(&[HARNESSES, name])?;
            let places = skills.iter().map(|skill| vec![RUN, "skills", skill.as_str()]).chain([vec![RUN]]);
            for place in places.filter(|_| !is_built_in) {
                let key = |last| [place.as_slice(), &[last]].concat();
                if config.get(&key("harness")).is_some_and(|value| value == name) {
                    config.remove(&key("harness")).and_then(|()| config.remove(&key("agent")))?;
                }
            }
            Ok(Vec::new())
        })
    }

    pub fn run_defaults(&self) -> RunDefaults {
        let mut settings = self.running().defaults.clone();
        settings.notify = settings.notify.as_deref().map(masked_command);
        RunDefaults { settings, terminals: terminal::installed(&self.host) }
    }

    /// Makes these the defaults, or one skill's own. What is None is removed, but for the terminal.
    pub fn set_run_defaults(
        &self,
        skill: Option<&str>,
        choice: &Choice,
        terminal: Option<&str>,
        dry_run: bool,
    ) -> Result<Conclusion> {
        terminal.map_or(Ok(()), |name| terminal::check(&[name.to_owned()]))?;
        let place = skill.map_or(vec![RUN], |skill| vec![RUN, "skills", skill]);
        let mode = choice.mode.as_ref().map(Mode::to_string);
        self.change_config("harnesses defaults", dry_run, |config| {
            let mut put = |keys: &[&str], value: Option<&str>| match value {
                Some(value) => config.set(keys, value.into()),
                None => config.remove(keys),
            };
            if skill.is_some() && *choice == Choice::default() {
                return put(&place, None).map(|()| Vec::new());
            }
            for (key, value) in [("harness", &choice.harness), ("agent", &choice.agent), ("mode", &mode)] {
                put(&[place.as_slice(), &[key]].concat(), value.as_deref())?;
            }
            terminal.map_or(Ok(()), |name| put(&[RUN, "terminal"], Some(name).filter(|name| *name != "auto")))?;
            Ok(Vec::new())
        })
    }
}
