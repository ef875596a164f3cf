//! The gate on legacy entries: they go only when every client that would lose one can use the proven endpoint.

use super::Audit;
use crate::config::Via;
use crate::model::{Gate, Verdict};
use crate::observe::ClientView;

/// What is known of credentials beyond the probe's.
pub struct SignIns {
    /// The clients that the user says have signed in by themselves.
    pub vouched: Vec<String>,
    /// Each client whose own status command shows it connected, with the profile's key.
    pub confirmed: Vec<(String, String)>,
    /// Each profile's key, with a variable for which the probe took the shell's value over another in the store.
    pub overridden: Vec<(String, String)>,
}

pub fn gate(audit: &Audit<'_>, sign_ins: &SignIns) -> Gate {
    let mut blockers = Vec::new();
    let profiles =
        audit.goal.into_iter().flat_map(|goal| goal.profiles).filter(|profile| !profile.legacy_names.is_empty());
    for profile in profiles {
        let key = &profile.key;
        let passed = audit.probe(profile).filter(|probe| probe.verdict == Verdict::Ok);
        if passed.is_none() {
            let verdict = audit.probe(profile).map_or("not probed".to_owned(), |probe| probe.verdict.to_string());
            blockers.push(format!("`{key}` has not passed its probe: {verdict}"));
        }
        blockers.extend(sign_ins.overridden.iter().filter(|(own, _)| own == key).map(|(_, name)| {
            format!("the stored {name} of `{key}` was not probed, since this shell has another; unset it")
        }));
        let mut has_client = false;
        for view in &audit.snapshot.clients {
            for (standing, _) in audit.standings(view).filter(|(_, own)| own.key == *key) {
                has_client = true;
                let id = view.id().to_owned();
                // A legacy entry of the same name would show as connected too.
                let is_confirmed = standing.is_configured && sign_ins.confirmed.contains(&(id.clone(), key.clone()));
                let signs_in_itself = profile.signs_in_via(Via::Client) && !standing.via_relay;
                if signs_in_itself && !is_confirmed && !sign_ins.vouched.contains(&id) {
                    blockers.push(format!(
                        "{id} is not known to have signed in to `{key}`; once it has, pass `--signed-in {id}`"
                    ));
                }
                let misses_credential =
                    standing.keeps_own_credential || (profile.depends_on_store() && !standing.via_relay);
                let obstacle = match passed {
                    _ if !standing.is_configured && !standing.replaces_legacy => "is not configured for",
                    _ if misses_credential => "does not use the credential that was probed for",
                    Some(probe) if !standing.shares_era(view, probe) => "does not speak the protocol era of",
                    _ => continue,
                };
                blockers.push(format!("{} {obstacle} `{key}`", view.id()));
            }
        }
        if !has_client {
            blockers.push(format!("no client that can have `{key}` is installed"));
        }
    }
    let is_named = |view: &&ClientView| audit.only_clients.iter().any(|id| id == view.id());
    let absent =
        audit.snapshot.clients.iter().filter(is_named).filter(|view| audit.goal.is_some_and(|goal| !goal.covers(view)));
    blockers.extend(absent.map(|view| format!("{} is not installed", view.id())));
    Gate { open: blockers.is_empty(), blockers }
}
