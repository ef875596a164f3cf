//! Puts the count of loaded skills into a client: as its status line, or as a plugin of its desktop app.

use std::path::Path;

use serde_json::{Value, json};

use super::{Conclusion, Engine};
use crate::document::{Interest, Locator, Pick};
use crate::host::files;
use crate::model::{Checksum, Code, Digest, Error, Finding, Result, limits};
use crate::observe::Areas;
use crate::plan::shown::Harmless;
use crate::plan::{EntryChange, Plan, Target, WholeChange};
use crate::registry::{Chip, Client, Places};
use crate::store::{Claim, EntryRecord, Item, Ledger, Origin};

const PLUGIN_ID: &str = "trueup";
/// Tells the plugin's back end where trueup is.
const PLUGIN_SETTINGS: &str = "dashboard/trueup.json";
const PLUGIN_FILES: [(&str, &str); 5] = [
    ("plugin.yaml", include_str!("../../plugins/hermes/plugin.yaml")),
    ("__init__.py", include_str!("../../plugins/hermes/__init__.py")),
    ("dashboard/manifest.json", include_str!("../../plugins/hermes/dashboard/manifest.json")),
    ("dashboard/plugin_api.py", include_str!("../../plugins/hermes/dashboard/plugin_api.py")),
    ("desktop/plugin.js", include_str!("../../plugins/hermes/desktop/plugin.js")),
];

fn chip_of(client: &Client) -> Option<&Chip> {
    client.conversations.as_ref()?.chip.as_ref()
}

/// The one setting that switches a client's chip on.
struct Switch<'a> {
    client: &'a str,
    target: Target,
    locator: Locator,
    found: Option<Value>,
}

impl Switch<'_> {
    fn change(&self, after: Option<&Value>, plan: &mut Plan) {
        let (file, locator) = (self.target.path.clone(), self.locator.clone());
        let record = after.map(|after| {
            let (file, locator, client) = (file.clone(), locator.clone(), self.client.to_owned());
            let (item, origin, digest) = (Item::Chip, Origin::Created, Digest::of_value(after));
            Box::new(EntryRecord { file, locator, client, project: None, item, origin, fields: Vec::new(), digest })
        });
        // Both are trueup's own text.
        let harmless = Harmless::all_in(&json!([self.found, after]));
        let change =
            EntryChange::new("chip of loaded skills", &self.target, &locator, self.found.as_ref(), after, &harmless);
        let claim = Some(Claim::Entry { file, locator, record });
        plan.change(&self.target, EntryChange { clients: vec![self.client.to_owned()], claim, ..change });
    }
}

impl Engine {
    /// With no client named, it sets status lines only: a plugin is code that a client runs, so it must be asked for.
    pub fn install_chip(&self, dry_run: bool) -> Result<Conclusion> {
        let mut clients = self.recording_clients();
        clients.retain(|client| match chip_of(client) {
            Some(Chip::StatusLine { .. }) => true,
            chip => chip.is_some() && !self.only_clients.is_empty(),
        });
        if let Some(id) = self.only_clients.iter().find(|id| clients.iter().all(|client| client.id != **id)) {
            let hint = "tmux can show it beside any client: `trueup statusline --help` has the line to add";
            return Err(Error::new(format!("`{id}` has no place for the chip")).hint(hint));
        }
        if self.project.is_some() {
            return Err(
                Error::new("the chip is a setting of the user's, not of a project").hint("leave out `--project`")
            );
        }
        let program = self.lasting_executable()?;
        let written = self.write("statusline install", Areas::NONE, dry_run, |look| {
            let mut plan = Plan::default();
            clients
                .iter()
                .try_for_each(|client| self.plan_chip(client, &program, &look.ledger, &mut plan))
                .map(|()| plan)
        })?;
        let has_plugin = clients.iter().any(|client| matches!(chip_of(client), Some(Chip::DesktopPlugin { .. })));
        let step = has_plugin.then(|| "In the desktop app, switch trueup on under Capabilities → Plugins.".to_owned());
        Ok(self.concluded(written, step.into_iter().collect()))
    }

    pub fn uninstall_chip(&self, dry_run: bool) -> Result<Conclusion> {
        let written =
            self.write("statusline uninstall", Areas::NONE, dry_run, |look| self.chip_removal(&look.ledger))?;
        Ok(self.concluded(written, Vec::new()))
    }

    fn switch<'a>(&self, client: &'a Client, chip: &Chip) -> Result<Switch<'a>> {
        let (file, locator) = match chip {
            Chip::StatusLine { file, key } => (file, Locator::member(key)),
            Chip::DesktopPlugin { file, key, .. } => {
                (file, Locator { section: key.clone(), pick: Pick::Item(PLUGIN_ID.into()) })
            }
        };
        let path = Places::of(client, &self.host).path(file, &self.host.home);
        let path = path.ok_or_else(|| Error::new(format!("{} has no settings on this platform", client.name)))?;
        let target = Target::plain(&path, false);
        let loaded = self.documents.load(&path, target.syntax, &Interest::Whole)?;
        let found = loaded.and_then(|loaded| loaded.document.entry(&locator).cloned());
        Ok(Switch { client: &client.id, target, locator, found })
    }

    fn plan_chip(&self, client: &Client, program: &Path, ledger: &Ledger, plan: &mut Plan) -> Result<()> {
        let Some(chip) = chip_of(client) else { return Ok(()) };
        let switch = self.switch(client, chip)?;
        if matches!(chip, Chip::DesktopPlugin { .. }) {
            let settings = format!("{:#}\n", json!({"version": 1, "program": program}));
            self.plan_plugin(client, Some(&settings), plan)?;
            switch.found.is_none().then(|| switch.change(Some(&PLUGIN_ID.into()), plan));
            return Ok(());
        }
        // The client hands it to a POSIX shell, on Windows too.
        let program = program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let command =
            shlex::try_join([program.as_str(), "statusline"]).map_err(|error| Error::new(error.to_string()))?;
        let wanted = json!({"type": "command", "command": command});
        let record = self.owned(ledger).entry(&switch.target.path, &switch.locator);
        let shows_chip = |line: &str| line.contains(&command) || line.contains("trueup statusline");
        match &switch.found {
            Some(found) if *found == wanted => {}
            None | Some(Value::Null) => switch.change(Some(&wanted), plan),
            Some(found) if record.is_some_and(|record| record.digest == Digest::of_value(found)) => {
                switch.change(Some(&wanted), plan)
            }
            Some(found) if found["command"].as_str().is_some_and(shows_chip) => {}
            Some(_) => {
                let hint =
                    format!("to show both, have your script also print what `{command}` prints for the same input");
                let finding = Finding::new(Code::StatusLineTaken, "there is a status line already, and it stays", hint);
                plan.refusals.push(finding.client(&client.id).at(&switch.target.path, None));
            }
        }
        Ok(())
    }

    /// Writes the plugin's files or, with no settings, deletes them.
    fn plan_plugin(&self, client: &Client, settings: Option<&str>, plan: &mut Plan) -> Result<()> {
        let Some(Chip::DesktopPlugin { folder, .. }) = chip_of(client) else { return Ok(()) };
        let Some(folder) = Places::of(client, &self.host).path(folder, &self.host.home) else { return Ok(()) };
        for (name, text) in PLUGIN_FILES.into_iter().chain([(PLUGIN_SETTINGS, settings.unwrap_or_default())]) {
            let path = folder.join(PLUGIN_ID).join(name);
            let old = files::read(&path, limits::OWN_FILE)?.map(|(bytes, _)| bytes);
            let after = settings.map(|_| text.as_bytes().to_vec());
            if old != after {
                let (what, clients) = ("file of the chip's plugin".to_owned(), vec![client.id.clone()]);
                let before = old.map(|bytes| Checksum::of(&[&bytes]));
                plan.file(&Target::plain(&path, false)).whole =
                    Some(WholeChange { what, clients, before, after, diff: None, claims: Vec::new() });
            }
        }
        Ok(())
    }

    /// Takes out of this run's clients the chips that we put there. A status line that the user has changed stays.
    pub(super) fn chip_removal(&self, ledger: &Ledger) -> Result<Plan> {
        let (mut plan, owned) = (Plan::default(), self.owned(ledger));
        for client in self.recording_clients().iter().filter(|_| self.project.is_none()) {
            let is_its = |record: &EntryRecord| record.item == Item::Chip && record.client == client.id;
            let Some(chip) = chip_of(client).filter(|_| owned.entries.iter().any(is_its)) else { continue };
            let switch = self.switch(client, chip)?;
            let Some(record) = owned.entry(&switch.target.path, &switch.locator) else { continue };
            if switch.found.as_ref().is_some_and(|found| Digest::of_value(found) == record.digest) {
                switch.change(None, &mut plan);
            } else {
                plan.claims.push(record.release());
            }
            self.plan_plugin(client, None, &mut plan)?;
        }
        Ok(plan)
    }
}
