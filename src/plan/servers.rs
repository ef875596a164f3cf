//! Judges each client's entry for each profile.

use serde_json::Value;

use super::shown::Harmless;
use super::{Assessment, EntryChange, Goal, Standing, Target, drift, leaving, misfit, switch_change, unreadable};
use crate::config::Profile;
use crate::document::Locator;
use crate::document::value::{merge, take};
use crate::model::secret::without_credentials;
use crate::model::{Code, Digest, Error, Finding, Loading, Server, Template};
use crate::observe::{ClientView, Entry, Off, Settings, SettingsFile, Snapshot, Source};
use crate::registry::{Dialect, Kind, Mcp, Reading, Subject, Switch};
use crate::resolve::{Wanted, entry_name, relayed_profile};
use crate::store::{EntryRecord, Item, Origin};

const RUN_SETUP: &str = "run `trueup setup-all`";

pub fn assess(snapshot: &Snapshot, goal: &Goal<'_>, out: &mut Assessment) {
    for view in snapshot.clients.iter().filter(|view| goal.covers(view)) {
        let Some(mcp) = &view.client.mcp else { continue };
        for profile in goal.profiles.iter().filter(|profile| profile.targets(view.id())) {
            let name = entry_name(&view.client, profile);
            let Some(source) = view.target(name, goal.scope()) else { continue };
            let locator = source.location.dialect.locator(&source.location.section, name);
            let record = goal.owned.entry(&source.location.path, &locator);
            let standing = Case { goal, view, mcp, profile, name, source, locator, record }.assess(out);
            out.configured.extend(standing.is_configured.then(|| (standing.path.clone(), standing.name.clone())));
            out.standings.push(standing);
        }
    }
    if goal.has_all_profiles {
        leaving::assess_unwanted(snapshot, goal, out);
    }
}

/// One profile in one client.
struct Case<'a> {
    goal: &'a Goal<'a>,
    view: &'a ClientView,
    mcp: &'a Mcp,
    profile: &'a Profile,
    name: &'a str,
    source: &'a Source,
    locator: Locator,
    record: Option<&'a EntryRecord>,
}

impl Case<'_> {
    fn dialect(&self) -> &Dialect {
        &self.source.location.dialect
    }

    fn written(&self) -> &[String] {
        self.record.map_or(&[], |record| &record.fields)
    }

    fn finding(&self, code: Code, predicate: &str, hint: &str) -> Finding {
        let finding = Finding::new(code, format!("the entry `{}` {predicate}", self.name), hint);
        finding.client(self.view.id()).entry(self.name).at(&self.source.location.path, self.source.line(&self.locator))
    }

    fn unsupported(&self, error: &Error) -> Finding {
        let predicate = format!("cannot be written for {}: {}", self.view.client.name, error.message);
        self.finding(Code::McpUnsupported, &predicate, error.hint.as_deref().unwrap_or_default())
    }

    fn assess(&self, out: &mut Assessment) -> Standing {
        let mut standing = Standing {
            client: self.view.id().to_owned(),
            profile: self.profile.key.clone(),
            name: self.name.to_owned(),
            path: self.source.location.path.clone(),
            via_relay: false,
            is_configured: false,
            keeps_own_credential: false,
            replaces_legacy: false,
        };
        if let Some(fault) = self.view.blocking_fault(self.source) {
            out.plan.refusals.push(unreadable(self.view, fault));
            return standing;
        }
        let mut wanted = match self.goal.resolver.wanted(self.profile, self.name, self.mcp, self.dialect()) {
            Ok(wanted) => wanted,
            Err(error) => {
                out.differences.push(self.unsupported(&error));
                return standing;
            }
        };
        if self.source.has_fatal_bom && self.goal.force {
            out.plan.file(&Target::of(self.view, self.source)).drops_bom = true;
        }
        let found = self.source.loaded.as_ref().and_then(|loaded| loaded.document.entry(&self.locator));
        let found_server =
            found.and_then(|raw| self.dialect().read(raw).map(|r| r.server).ok().or_else(|| Dialect::guess(raw)));
        if let Some(kept) = found_server.as_ref().and_then(|found| self.keeping_credentials(found, &wanted, out)) {
            (wanted.server, wanted.via_relay, standing.keeps_own_credential) = (kept, false, true);
        } else if let Some(error) = &wanted.starved {
            out.differences.push(self.unsupported(error));
            return standing;
        }
        standing.via_relay = wanted.via_relay;
        let wanted = &wanted.server;
        let Some(found) = found else {
            out.differences.push(self.finding(Code::McpMissing, "is missing", RUN_SETUP));
            self.write_anew(None, wanted, out);
            return standing;
        };
        let is_same = found_server.as_ref().is_some_and(|found| self.is_same_server(found, wanted));
        if !is_same && self.record.is_none() {
            let is_legacy = self.profile.legacy_names.iter().any(|legacy| legacy == self.name);
            self.replace_other_server(found, wanted, is_legacy, out);
            standing.replaces_legacy = is_legacy && out.plan.pending(&standing.path, &self.locator).is_some();
            return standing;
        }
        let entry = self.source.entry(self.name);
        let difference = self.difference(found, wanted);
        let is_in_line = difference.is_none();
        out.differences.extend(difference);
        let off = entry.map_or(&[][..], |entry| &entry.off);
        if !off.is_empty() {
            let hint = "switch it on in the client, pass `--force`, or leave the client out with `exclude_clients`";
            let finding = self.finding(Code::McpDisabled, &format!("is switched off by {}", off[0].describe()), hint);
            if !self.goal.force {
                out.refuse(finding);
                return standing;
            }
            out.differences.push(finding);
        }
        if is_in_line && off.is_empty() {
            self.catch_up(wanted, out);
            standing.is_configured = entry.is_some_and(|entry| self.loads(entry, wanted, out));
        } else {
            self.update(found, found_server.as_ref(), wanted, off, out);
        }
        standing
    }

    fn is_same_server(&self, found: &Server, wanted: &Server) -> bool {
        let direct = self.goal.resolver.direct(self.profile, self.mcp);
        found.is_same_endpoint(wanted)
            || found.is_same_endpoint(&drift::keeping_values(&direct, found, |_| true))
            || self.goal.resolver.own_relay(found) == Some(&self.profile.key)
    }

    /// A working entry keeps its plain-text credential where the client would lack the variable that is to replace it.
    fn keeping_credentials(&self, found: &Server, wanted: &Wanted, out: &mut Assessment) -> Option<Server> {
        let is_desktop =
            self.view.client.kind == Kind::Desktop && self.goal.resolver.host.desktop_search_path().is_some();
        let lacks = |value: &Template| {
            let is_unset = value.required_variables().any(|name| self.goal.resolver.host.var(name).is_none());
            let is_stored = value.variables().all(|name| self.profile.has_stored(name));
            !is_stored && (is_desktop || wanted.starved.is_some() || is_unset)
        };
        let direct = self.goal.resolver.direct(self.profile, self.mcp);
        let kept = drift::keeping_values(&direct, found, lacks);
        if self.goal.force || self.goal.resolver.project.is_some() || kept == direct || !found.is_same_endpoint(&kept) {
            return None;
        }
        // A client that cannot refer to variables would need the relay for the others, so those stay too.
        let candidates = [kept, drift::keeping_values(&direct, found, |_| true)];
        let kept = candidates.into_iter().find(|kept| self.dialect().express(self.name, kept).is_ok())?;
        let variables: Vec<&str> =
            direct.variables().into_iter().filter(|name| !kept.variables().contains(name)).collect();
        let (why, hint) = match is_desktop {
            true => (
                "a desktop app may not get",
                "run `trueup profiles import --store-secrets`, or pass `--force` if the app has it",
            ),
            false if wanted.starved.is_some() => {
                ("this client cannot pass on", "run `trueup profiles import --store-secrets`")
            }
            false => ("this shell does not set", "set it, then run `trueup setup-all`"),
        };
        let predicate = format!("keeps its own value in plain text, because {why} {}", variables.join(", "));
        out.differences.push(self.finding(Code::SecretKept, &predicate, hint));
        Some(kept)
    }

    fn drifts(&self, found: &Reading, wanted: &Server, written: &[String]) -> Vec<drift::Drift> {
        drift::on(self.goal.resolver.host.platform, found, wanted, written)
    }

    fn difference(&self, found: &Value, wanted: &Server) -> Option<Finding> {
        let reading = match self.dialect().read(found) {
            Ok(reading) => reading,
            Err(why) => {
                let (code, predicate) = misfit(found, &why);
                return Some(self.finding(code, &predicate, RUN_SETUP));
            }
        };
        let drifts = self.drifts(&reading, wanted, self.written());
        let described: Vec<&str> = drifts.iter().map(|drift| drift.description.as_str()).collect();
        let finding = (!drifts.is_empty())
            .then(|| self.finding(Code::McpDrift, &format!("has drifted: {}", described.join("; ")), RUN_SETUP));
        finding.map(|finding| Finding { fields: drifts.into_iter().map(|drift| drift.field).collect(), ..finding })
    }

    /// Whether the client gets the wanted server from an entry that is right in itself.
    fn loads(&self, entry: &Entry, wanted: &Server, out: &mut Assessment) -> bool {
        if entry.state == Loading::FileNotLoaded {
            return false;
        }
        let mut loading = self.view.definitions(self.name).filter(|(_, other)| other.state != Loading::FileNotLoaded);
        let Some((source, winner)) = loading.next() else { return false };
        let is_right = winner.effective().as_ref().is_ok_and(|reading| self.drifts(reading, wanted, &[]).is_empty());
        if is_right && winner.off.is_empty() {
            return true;
        }
        let other =
            if std::ptr::eq(winner, entry) { loading.next().map_or(source, |(other, _)| other) } else { source };
        let verb = if self.mcp.merges_fields { "changed by merging with" } else { "shadowed by" };
        let place = self.goal.resolver.host.shown(&other.location.path);
        let predicate = format!("is {verb} the one in the {} scope, in {place}", other.location.scope);
        out.differences.push(self.finding(Code::McpShadowed, &predicate, "remove or rename the other entry"));
        false
    }

    fn replace_other_server(&self, found: &Value, wanted: &Server, is_legacy: bool, out: &mut Assessment) {
        let (may_replace, hint) = match is_legacy {
            true => (
                self.goal.proven.contains(&self.profile.key) && self.would_load_if_replaced(),
                "run `trueup remove-legacy-mcp`, which replaces it once the probe passes",
            ),
            false => (self.goal.force, "pass `--force` to replace it, or give this client a `unified_name`"),
        };
        let finding = self.finding(Code::McpConflict, "names another server, and trueup did not write it", hint);
        if may_replace {
            out.differences.push(finding);
            self.write_anew(Some(found), wanted, out);
        } else {
            out.refuse(finding);
        }
    }

    /// The client's settings that switch off any entry of this name.
    fn off_switches(&self) -> impl Iterator<Item = (&SettingsFile, Switch)> {
        let subject = Subject { name: self.name, path: None, project: self.goal.resolver.project };
        Settings::holding(&self.view.settings.server_off, subject)
    }

    fn clear_switch(&self, file: &SettingsFile, switch: &Switch, out: &mut Assessment) {
        let change = switch_change(format!("off switch of `{}`", self.name), self.view, file, switch, false);
        out.plan.change(&Target::of_settings(file), change);
    }

    fn would_load_if_replaced(&self) -> bool {
        let stops_file =
            |other: &Entry| self.mcp.bad_entry_stops_file && other.name != self.name && other.effective().is_err();
        let is_held_back = self.source.has_fatal_bom || self.off_switches().next().is_some();
        (self.goal.force || !is_held_back) && !self.source.entries.iter().any(stops_file)
    }

    /// Writes an entry that keeps nothing of what stood there.
    fn write_anew(&self, before: Option<&Value>, wanted: &Server, out: &mut Assessment) {
        for (file, switch) in self.off_switches().filter(|_| self.goal.force) {
            self.clear_switch(file, &switch, out);
        }
        self.write(before, self.dialect().express(self.name, wanted), wanted, out);
    }

    fn update(&self, found: &Value, found_server: Option<&Server>, wanted: &Server, off: &[Off], out: &mut Assessment) {
        let (mut updated, mut base) = (wanted.clone(), found.clone());
        if let Some(old) = found_server {
            let mut own = drift::users_own(old, wanted, self.written());
            // The relay takes the profile's values from the config, so its entry keeps no copy of them.
            own.retain(|(name, _)| self.profile.server.part(old.setting_part(name)).is_none());
            let is_same_kind = std::mem::discriminant(old) == std::mem::discriminant(wanted);
            if old.origin() != wanted.origin() {
                let sends_token = self.profile.token.is_some() || self.profile.is_signed_in();
                let is_replaced = |name: &str| sends_token && name.eq_ignore_ascii_case("authorization");
                let credential =
                    own.iter().find(|(name, value)| drift::holds_credential(name, value) && !is_replaced(name));
                let credential = credential.map(|(name, _)| old.setting_part(name).to_string());
                let sign_in =
                    ["oauth", "auth"].into_iter().find(|key| found[key].is_object() && !self.dialect().owns_key(key));
                if let (Some(field), false) = (
                    credential.or(sign_in.filter(|_| !self.profile.is_signed_in()).map(str::to_owned)),
                    self.goal.force,
                ) {
                    let predicate = format!(
                        "holds a credential in {field} that the profile does not replace, and its server would change"
                    );
                    let hint = "put the credential in the profile, or pass `--force` to drop it";
                    return out.refuse(self.finding(Code::McpConflict, &predicate, hint));
                }
                own.retain(|(name, value)| !drift::holds_credential(name, value));
                sign_in.map(|key| take(&mut base, &[key]));
            }
            if is_same_kind {
                updated.settings_mut().extend(own.into_iter().map(|(name, value)| (name.clone(), value.clone())));
            }
        }
        for off in off {
            match off {
                Off::Key(key) => base[key] = (base[key] == false).into(),
                Off::Setting(file, switch) => self.clear_switch(file, switch, out),
            }
        }
        self.write(Some(found), self.dialect().rewrite(self.name, &updated, &base), wanted, out);
    }

    fn write(&self, before: Option<&Value>, after: Result<Value, String>, wanted: &Server, out: &mut Assessment) {
        let path = &self.source.location.path;
        let after = after.and_then(|after| self.check_merge(after));
        let after = after.and_then(|after| {
            match out.plan.pending(path, &self.locator).and_then(|other| other.after.as_ref()) {
                None if !self.is_right_for_another(out) => Ok(after),
                Some(shared) if self.dialect().read(shared).is_ok_and(|r| self.drifts(&r, wanted, &[]).is_empty()) => {
                    Ok(shared.clone())
                }
                _ => Err("another client reads the same entry and needs it written differently".to_owned()),
            }
        });
        let after = match after {
            Ok(after) if Some(&after) == before => return,
            Ok(after) => after,
            Err(why) => {
                let hint = "change it by hand, or give this client a `unified_name`";
                return out.refuse(self.finding(Code::McpConflict, &format!("cannot be written: {why}"), hint));
            }
        };
        let is_as_we_left_it =
            |before: &Value| self.record.is_some_and(|record| record.digest == Digest::of_value(before));
        let origin = if before.is_none() {
            Origin::Created
        } else {
            self.record.map_or(Origin::Adopted, |record| record.origin)
        };
        let direct = self.goal.resolver.direct(self.profile, self.mcp);
        let from_config = if relayed_profile(wanted).is_some() { wanted } else { &direct };
        let harmless =
            Harmless::all_in(&self.dialect().express(self.name, &without_credentials(from_config)).unwrap_or_default());
        let (what, target) = (format!("MCP entry `{}`", self.name), Target::of(self.view, self.source));
        let change = EntryChange {
            destroys: before.is_some_and(|before| !is_as_we_left_it(before)),
            claim: Some(self.record_of(wanted, origin).claim()),
            ..EntryChange::new(&what, &target, &self.locator, before, Some(&after), &harmless).of(self.view)
        };
        out.plan.change(&target, change);
    }

    fn is_right_for_another(&self, out: &Assessment) -> bool {
        out.configured.contains(&(self.source.location.path.clone(), self.name.to_owned()))
    }

    /// In a client that merges layers, two valid entries can make one that stops the whole file.
    fn check_merge(&self, after: Value) -> Result<Value, String> {
        let others = self.view.definitions(self.name).filter(|(source, _)| !std::ptr::eq(*source, self.source));
        for (source, other) in others.filter(|_| self.mcp.merges_fields) {
            let mut merged = other.raw.clone();
            merge(&mut merged, &after);
            let place = self.goal.resolver.host.shown(&source.location.path);
            self.dialect()
                .read(&merged)
                .map_err(|why| format!("the client would merge it with the one in {place}, and then {why}"))?;
        }
        Ok(after)
    }

    /// The digest is of the entry as we would make it anew, so that one with the user's own keys is never pruned.
    fn record_of(&self, wanted: &Server, origin: Origin) -> EntryRecord {
        EntryRecord {
            file: self.source.location.path.clone(),
            locator: self.locator.clone(),
            client: self.record.map_or(self.view.id(), |record| &record.client).to_owned(),
            project: self.goal.resolver.project.map(ToOwned::to_owned),
            item: Item::Profile(self.profile.key.clone()),
            origin,
            fields: drift::field_names(wanted),
            digest: Digest::of_value(&self.dialect().express(self.name, wanted).unwrap_or_default()),
        }
    }

    fn catch_up(&self, wanted: &Server, out: &mut Assessment) {
        let record = self.record_of(wanted, self.record.map_or(Origin::Adopted, |record| record.origin));
        if self.record != Some(&record) && !self.is_right_for_another(out) {
            out.plan.claims.push(record.claim());
        }
    }
}
