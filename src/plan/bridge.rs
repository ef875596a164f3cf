//! Writes, keeps and removes the bridge's entry in each client.

use indexmap::IndexSet;

use super::shown::Harmless;
use super::{Assessment, EntryChange, Goal, Plan, Target, drift, leaving, unreadable};
use crate::model::{Code, Digest, Finding, Scope, Server, Template};
use crate::observe::{ClientView, Snapshot, Source};
use crate::registry::Location;
use crate::resolve::Resolver;
use crate::resolve::bridge::{ENTRY_NAME, SWITCH_VARIABLE, is_bridge};
use crate::store::{EntryRecord, Item, Origin, Owned};

/// The variables that say where trueup's own files are.
const OWN_PLACES: [&str; 5] =
    ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "TRUEUP_SYSTEM_CONFIG", "TRUEUP_KEYCHAIN"];

pub fn record<'a>(owned: &'a Owned, client: &str) -> Option<&'a EntryRecord> {
    owned.entries.iter().find(|record| record.item == Item::Bridge && record.client == client)
}

/// What is the same for the entries of all clients.
pub struct Connection<'a> {
    pub snapshot: &'a Snapshot,
    pub resolver: &'a Resolver<'a>,
    pub owned: &'a Owned,
}

impl Connection<'_> {
    /// The variables that are set here and move trueup's or a client's files. A client may start the bridge without them.
    fn places(&self) -> impl Iterator<Item = (String, Template)> {
        let roots = self.snapshot.clients.iter().flat_map(|view| view.client.root.iter());
        let spelled = roots.filter_map(|root| if let Location::Everywhere(text) = root { Some(text) } else { None });
        let of_clients = spelled.filter_map(|text| text.strip_prefix("${")?.split([':', '}']).next());
        let names = OWN_PLACES.into_iter().chain(of_clients);
        names.filter_map(|name| Some((name.to_owned(), Template::literal(self.resolver.host.var(name)?))))
    }

    /// `needed` are the variables of the shared servers, which some clients hand on only if the entry names them.
    fn wanted(&self, view: &ClientView, source: &Source, needed: &IndexSet<&str>) -> Result<Server, String> {
        let mut server = self.resolver.bridge_command(view.id()).map_err(|error| error.message)?;
        let filters = view.client.mcp.as_ref().is_some_and(|mcp| mcp.filters_env && !mcp.unset_variable_stops_file);
        let passed = needed.iter().copied().chain([SWITCH_VARIABLE]).filter(|_| filters);
        let passed: Vec<_> = passed.map(|name| (name.to_owned(), Template::variable(name))).collect();
        // A client that cannot take the variables still gets the bridge.
        for variables in [passed, self.places().collect()] {
            let mut fuller = server.clone();
            fuller.settings_mut().extend(variables);
            if source.location.dialect.express(ENTRY_NAME, &fuller).is_ok() {
                server = fuller;
            }
        }
        Ok(server)
    }

    /// Plans one client's entry, or the refusal of it.
    pub fn add(&self, view: &ClientView, needed: &IndexSet<&str>, plan: &mut Plan) {
        let Some(source) = view.target(ENTRY_NAME, Scope::User) else { return };
        if let Some(fault) = view.blocking_fault(source) {
            return plan.refusals.push(unreadable(view, fault));
        }
        let (file, dialect) = (&source.location.path, &source.location.dialect);
        let locator = dialect.locator(&source.location.section, ENTRY_NAME);
        let (record, found) = (self.owned.entry(file, &locator), source.entry(ENTRY_NAME));
        // Clients that share a file share the first one's entry.
        if plan.pending(file, &locator).is_some()
            || record.is_some_and(|r| r.item == Item::Bridge && r.client != view.id())
        {
            return;
        }
        let old = found.and_then(|entry| entry.server());
        if found.is_some()
            && record.is_none_or(|record| record.item != Item::Bridge)
            && !old.as_ref().is_some_and(is_bridge)
        {
            let conflict = finding(view, source, Code::McpConflict, "names another server", "rename that one");
            return plan.refusals.push(conflict);
        }
        let written = self.wanted(view, source, needed).and_then(|wanted| {
            let (fresh, mut updated) = (dialect.express(ENTRY_NAME, &wanted)?, wanted.clone());
            let fields = record.map_or(&[][..], |record| &record.fields);
            for (name, value) in
                old.iter().filter(|old| is_bridge(old)).flat_map(|old| drift::users_own(old, &wanted, fields))
            {
                updated.settings_mut().insert(name.clone(), value.clone());
            }
            let after =
                found.map_or_else(|| Ok(fresh.clone()), |found| dialect.rewrite(ENTRY_NAME, &updated, &found.raw))?;
            Ok((drift::field_names(&wanted), fresh, after))
        });
        let (fields, fresh, after) = match written {
            Ok(written) => written,
            Err(why) => {
                let (predicate, hint) = (format!("cannot be written: {why}"), "name the other clients with `--client`");
                return plan.refusals.push(finding(view, source, Code::McpUnsupported, &predicate, hint));
            }
        };
        let claimed = EntryRecord {
            file: file.clone(),
            locator: locator.clone(),
            client: view.id().to_owned(),
            project: None,
            item: Item::Bridge,
            origin: if found.is_none() { Origin::Created } else { record.map_or(Origin::Adopted, |r| r.origin) },
            fields,
            digest: Digest::of_value(&fresh),
        };
        let is_recorded = record == Some(&claimed);
        let claim = claimed.claim();
        let (before, target) = (found.map(|entry| &entry.raw), Target::of(view, source));
        if before == Some(&after) {
            return plan.claims.extend((!is_recorded).then_some(claim));
        }
        let change = EntryChange::new(&what(), &target, &locator, before, Some(&after), &Harmless::all_in(&fresh));
        let destroys = before.is_some_and(|raw| record.is_none_or(|record| record.digest != Digest::of_value(raw)));
        plan.change(&target, EntryChange { claim: Some(claim), destroys, ..change.of(view) });
    }
}

fn what() -> String {
    format!("the bridge's entry `{ENTRY_NAME}`")
}

fn finding(view: &ClientView, source: &Source, code: Code, predicate: &str, hint: &str) -> Finding {
    let line = source.entry(ENTRY_NAME).and_then(|entry| source.line(&entry.locator));
    let finding = Finding::new(code, format!("{} {predicate}", what()), hint);
    finding.client(view.id()).entry(ENTRY_NAME).at(&source.location.path, line)
}

/// A connected client's entry that is gone, or starts something else, is put back.
pub(super) fn assess(snapshot: &Snapshot, goal: &Goal<'_>, out: &mut Assessment) {
    let connection = Connection { snapshot, resolver: &goal.resolver, owned: goal.owned };
    for view in snapshot.clients.iter().filter(|view| goal.scope() == Scope::User && goal.covers(view)) {
        let Some(record) = record(goal.owned, view.id()) else { continue };
        let target = view.target(ENTRY_NAME, Scope::User).filter(|source| view.blocking_fault(source).is_none());
        let (Some(source), Ok(wanted)) = (target, goal.resolver.bridge_command(view.id())) else { continue };
        let (code, predicate) = match source.entry(ENTRY_NAME).map(|entry| &entry.reading) {
            None => (Code::McpMissing, "is missing"),
            Some(Ok(reading)) if reading.server.is_same_endpoint(&wanted) => continue,
            Some(_) => (Code::McpDrift, "does not start this trueup's bridge for this client"),
        };
        let hint = "run `trueup setup-all`, or `trueup bridge disconnect` if it is no longer wanted";
        out.differences.push(finding(view, source, code, predicate, hint));
        let needed = record.fields.iter().filter_map(|field| field.strip_prefix("env.")).collect();
        connection.add(view, &needed, &mut out.plan);
    }
}

/// Takes our entry out of the client. One that has become another server's stays.
pub fn removal(view: &ClientView, owned: &Owned, scope: Scope) -> Plan {
    let (mut plan, record) = (Plan::default(), record(owned, view.id()).filter(|_| scope == Scope::User));
    let Some(source) = view.target(ENTRY_NAME, Scope::User) else { return plan };
    let entry = source.entry(ENTRY_NAME).filter(|entry| entry.server().as_ref().is_some_and(is_bridge));
    match (record, entry, &source.fault) {
        (Some(_), _, Some(fault)) => plan.refusals.push(unreadable(view, fault)),
        (Some(_), Some(entry), None) => {
            plan.change(&Target::of(view, source), leaving::removal(&what(), view, source, entry));
        }
        _ => plan.claims.extend(record.map(EntryRecord::release)),
    }
    plan
}
