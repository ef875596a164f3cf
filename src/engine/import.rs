//! Makes a config of what the clients have now, or adds to one what was set up by hand since.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Conclusion, Engine, Look};
use crate::config::{self, Config, PROJECT_FILE, SCHEMA_FILE, SCHEMA_VERSION, YamlFile};
use crate::document::{Locator, Syntax, excerpt};
use crate::host::{files, real_path};
use crate::model::text::{counted, inert};
use crate::model::{Error, Result, is_chosen};
use crate::observe::Areas;
use crate::plan::shown::unified;
use crate::plan::survey::{Found, Survey, Surveyor};
use crate::plan::{Plan, Target, WholeChange};
use crate::registry::Role;

impl Engine {
    /// The config's text, and the run that wrote it. It never overwrites a config.
    pub fn init(
        mut self,
        is_path_named: bool,
        all_clients: bool,
        store_secrets: bool,
        dry_run: bool,
    ) -> Result<(String, Conclusion)> {
        if let (Some(project), false) = (&self.project, is_path_named) {
            self.config_path = project.join(PROJECT_FILE);
        }
        if files::exists(&self.config_path) {
            let hint = "`trueup profiles import` adds what was set up by hand since; `--config FILE` starts another";
            return Err(Error::new("there is already a config, and init never overwrites one")
                .hint(hint)
                .in_file(&self.config_path));
        }
        let look = self.survey_look()?;
        let survey = self.survey(&look, None, all_clients);
        let text = self.config_text(&survey, &look);
        let config = Config::check(&self.host, YamlFile::parse(&self.config_path, text.clone())?)?;
        let written = self.write("init", Areas::NONE, dry_run, |_| {
            let mut plan = Plan::default();
            let mut add = |path: &Path, what: &str, text: &str, diff| {
                let (what, after) = (what.to_owned(), Some(text.into()));
                plan.file(&Target::plain(path, self.project.is_some())).whole =
                    Some(WholeChange { what, clients: Vec::new(), before: None, after, diff, claims: Vec::new() });
            };
            add(&self.config_path, "the config", &text, Some(unified("", &text)));
            let schema = self.config_path.with_file_name(SCHEMA_FILE);
            if !files::exists(&schema) {
                add(&schema, "its schema, for completion in editors", &config::schema(), None);
            }
            Ok(plan)
        })?;
        let mut notes = summary(&survey, all_clients);
        // A repository's paths are given from the current folder, as its CI will give them.
        let near = |path: &Path| {
            let relative = pathdiff::diff_paths(real_path(path), real_path(&self.host.current_dir));
            relative
                .map_or_else(|| self.host.shown(path), |relative| Path::new(".").join(relative).display().to_string())
        };
        if store_secrets && (dry_run || files::exists(&self.config_path)) {
            self.store_secrets(&config, &look, dry_run, &mut notes)?;
        }
        let flags = match (&self.project, is_path_named) {
            (Some(project), _) => {
                format!(" --config {} --project {}", near(&self.config_path), near(project))
            }
            (None, true) => format!(" --config {}", self.host.shown(&self.config_path)),
            (None, false) => String::new(),
        };
        notes.push(format!("Next: `trueup setup-all --dry-run{flags}` shows what would change."));
        Ok((text, self.concluded(written, notes)))
    }

    pub fn import_profiles(&self, all_clients: bool, store_secrets: bool, dry_run: bool) -> Result<Conclusion> {
        let (config, look) = (self.config()?, self.survey_look()?);
        let survey = self.survey(&look, Some(config), all_clients);
        let imported = RefCell::new(None);
        let mut conclusion = self.change_config("profiles import", dry_run, |edit| {
            for found in &survey.profiles {
                edit.set(&["profiles", &found.key], found.keys.clone().into())?;
            }
            let mut append =
                |keys: &[&str], more: Vec<String>| edit.set_names(keys, &[edit.names(keys), more].concat());
            for (key, clients) in &survey.joined {
                append(&["profiles", key, "clients"], clients.clone())?;
            }
            let active = survey.profiles.iter().filter(|found| found.is_active).map(|found| found.key.clone());
            append(&["active_profile"], active.collect())?;
            let seen = look.snapshot.clients.iter().filter(|_| self.project.is_some()).map(|view| view.id().to_owned());
            append(&["require_clients"], seen.filter(|id| !config.require_clients.contains(id)).collect())?;
            imported.replace(Some(edit.config()?));
            Ok(summary(&survey, all_clients))
        })?;
        if let Some(config) = imported.into_inner().filter(|_| store_secrets && conclusion.report.result_ok) {
            self.store_secrets(&config, &look, dry_run, &mut conclusion.report.next_steps)?;
        }
        Ok(conclusion)
    }

    /// For a project, the clients that have files in it. Of those that share a file, the first stands for all.
    fn survey_look(&self) -> Result<Look> {
        let mut engine = self.clone();
        if self.project.is_some() && self.only_clients.is_empty() {
            let (ledger, mut seen) = (self.store.ledger()?, HashSet::new());
            for client in self.registry().all() {
                let sources = self.observer(&ledger).project_sources(&client).into_iter();
                let own = sources.filter(|source| source.location.role == Role::Own && !source.entries.is_empty());
                if own.filter(|source| seen.insert(source.location.path.clone())).count() > 0 {
                    engine.only_clients.push(client.id.clone());
                }
            }
        }
        let mut look = engine.look(Areas::MCP)?;
        look.snapshot.clients.retain(|view| is_chosen(&self.only_clients, view.id()));
        Ok(look)
    }

    /// Leaves out a server that would not be a valid profile, so that one odd entry does not stop the rest.
    fn survey(&self, look: &Look, config: Option<&Config>, spreads: bool) -> Survey {
        let (host, snapshot) = (&self.host, &look.snapshot);
        let mut survey = Surveyor { host, snapshot, scope: self.scope(), config, spreads }.survey();
        let fault = |found: &Found| {
            let mut keys = found.keys.clone();
            keys.retain(|key, _| !key.ends_with("clients"));
            let text = json!({"schema_version": SCHEMA_VERSION, "profiles": {&found.key: keys}}).to_string();
            let checked = YamlFile::parse(&self.config_path, text).and_then(|file| Config::check(&self.host, file));
            checked.err().map(|error| error.message.replacen("profile ", "", 1).replacen(": ", ", because ", 1))
        };
        survey.profiles.retain(|found| fault(found).map(|why| survey.left_out.push(why)).is_none());
        survey
    }

    fn config_text(&self, survey: &Survey, look: &Look) -> String {
        let member = |key: &str, value: Value| excerpt(Syntax::Yaml, &Locator::member(&[key]), &value);
        let mut text = format!(
            "# yaml-language-server: $schema={SCHEMA_FILE}\n\
             # What every AI client should have. `trueup setup-all` applies it, and `trueup audit` checks it.\n\
             # ${{VAR}} refers to an environment variable, whose value is never written to a file.\n\
             schema_version: {SCHEMA_VERSION}\n"
        );
        if self.project.is_some() {
            let ids: Vec<&str> = look.snapshot.clients.iter().map(|view| view.id()).collect();
            text += &format!(
                "\n# The clients to keep files for in this repository.\n{}",
                member("require_clients", json!(ids))
            );
        }
        let active: Vec<&str> =
            survey.profiles.iter().filter(|found| found.is_active).map(|found| found.key.as_str()).collect();
        text += &format!("\n# The profiles in use.\n{}", member("active_profile", json!(active)));
        text += "\n# One profile for each MCP server. Without `clients`, every installed client gets it.\nprofiles:\n";
        for found in &survey.profiles {
            let lines = format!(
                "# {}\n{}",
                inert(&found.comment).replace(['\u{2028}', '\u{2029}'], " "),
                member(&found.key, found.keys.clone().into())
            );
            text.extend(lines.lines().map(|line| format!("  {line}\n")));
        }
        if survey.profiles.is_empty() {
            text += "  # hub:\n  #   url: https://example.internal/mcp\n  #   auth_token_env: HUB_TOKEN\n";
        }
        text + "\n# A folder of skills that every client should see.\n# skills:\n#   repo: ~/skills\n"
    }
}

fn summary(survey: &Survey, all_clients: bool) -> Vec<String> {
    let servers = counted(survey.profiles.len(), "new server");
    let found = match (survey.profiles.is_empty(), all_clients) {
        (true, _) => "Found no new server. `trueup profiles add` adds one.".to_owned(),
        (false, true) => format!("Found {servers}. Each goes to every client, as `--all-clients` asks."),
        (false, false) => {
            format!("Found {servers}. Each stays with the clients that have it; `--all-clients` spreads them.")
        }
    };
    let mut notes = vec![found];
    notes.extend(survey.joined.iter().map(|(key, clients)| format!("`{key}` is now for {} too.", clients.join(", "))));
    notes.extend(survey.disagreements.iter().cloned());
    notes.extend(survey.left_out.iter().map(|what| format!("Left as it is: {what}.")));
    notes.extend(survey.profiles.iter().flat_map(|found| found.notes.iter().cloned()));
    notes
}
