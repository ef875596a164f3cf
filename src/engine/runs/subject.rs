//! Finds the skill or command that is to be run.

use std::path::PathBuf;

use super::equipment::{Equipment, commands_of};
use super::outfit::Outfitter;
use super::wishes::Wish;
use crate::host::files;
use crate::model::launch::{Capability, Delivery, Kind, Managed};
use crate::model::{Error, Result};
use crate::registry::Client;
use crate::sessions::launch::prompt::Subject;
use crate::skills::{Library, MANIFEST};

fn split(name: &str) -> (Option<Kind>, &str) {
    match name.split_once('/') {
        Some(("skill", name)) => (Some(Kind::Skill), name),
        Some(("command", name)) => (Some(Kind::Command), name),
        Some(("", name)) => (None, name),
        _ => (None, name),
    }
}

pub fn bare_name(name: &str) -> &str {
    split(name).1
}

struct Candidate {
    kind: Kind,
    name: String,
    /// Its name in its frontmatter, or with its plugin's before it.
    alias: String,
    /// A skill's folder, or a command's file.
    path: PathBuf,
}

impl Outfitter<'_> {
    fn candidates_of(&self, client: Option<&Client>, equipment: &Equipment) -> Vec<Candidate> {
        let skills = equipment.pieces.iter().filter(|piece| piece.item.kind == Kind::Skill).map(|piece| Candidate {
            kind: Kind::Skill,
            name: piece.item.name.clone(),
            alias: piece.known_as.clone(),
            path: piece.path.clone(),
        });
        let commands = client.into_iter().flat_map(|client| commands_of(client, &self.stage.scopes));
        skills
            .chain(commands.map(|(name, path)| Candidate { kind: Kind::Command, alias: name.clone(), name, path }))
            .collect()
    }

    /// It is looked for in the config's skills, then in the harness's own client, and then in every other.
    pub fn choose_subject(&mut self, wanted: &str) -> Result<()> {
        let ((kind, name), scopes) = (split(wanted), &self.stage.scopes);
        let fits =
            |own: &Candidate| kind.is_none_or(|kind| kind == own.kind) && (own.name == name || own.alias == name);
        let managed = self.skills.values().map(|skill| Candidate {
            kind: Kind::Skill,
            name: skill.name.clone(),
            alias: skill.declared_name().to_owned(),
            path: skill.real.clone(),
        });
        let mut candidates: Vec<_> =
            managed.chain(self.candidates_of(self.client.as_deref(), &self.equipment)).collect();
        let is_near = candidates.iter().any(fits);
        if !is_near {
            let ledger = scopes.of_user.store.ledger()?;
            for (client, _) in scopes.of_user.observer(&ledger).installed().iter().filter(|(client, _)| !client.ignore)
            {
                candidates.extend(self.candidates_of(Some(client), &Equipment::of(client, scopes)?));
            }
        }
        let by_name = candidates.iter().find(|own| fits(own) && own.name == name);
        let Some(Candidate { kind, name, path, .. }) = by_name.or_else(|| candidates.iter().find(|own| fits(own)))
        else {
            let names: indexmap::IndexSet<&str> = candidates.iter().map(|own| own.name.as_str()).collect();
            return Err(Error::unknown("skill or command", name, names));
        };
        let mut subject = Subject { kind: *kind, name: name.clone(), path: path.clone(), known_as: None };
        if *kind == Kind::Command {
            let is_native = is_near && self.stage.harness.invoke.as_ref().is_some_and(|words| words.command.is_some());
            subject.known_as = is_native.then(|| name.clone());
            let item = Capability { kind: *kind, name: name.clone(), hash: files::digest(path) };
            let via = if is_native { Delivery::Installed } else { Delivery::Prompt };
            self.outfit.manifest.managed.push(Managed { item, required: false, layer: "run".to_owned(), via });
        } else {
            let key = (Kind::Skill, name.clone());
            let wish = self
                .wishes
                .items
                .get(&key)
                .map_or(Ok(Wish::for_this_run()), |wish| wish.asked_for(&format!("skill/{name}")))?;
            self.wishes.items.insert(key, wish);
            if let (false, Some(skill)) = (self.skills.contains_key(name), Library::named(path, name)) {
                self.skills.insert(name.clone(), skill);
            }
            subject.path.push(MANIFEST);
        }
        self.outfit.subject = Some(subject);
        Ok(())
    }
}
