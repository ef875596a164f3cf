//! Signs in to a profile's server, and asks clients whether they have.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anstream::adapter::strip_str;
use futures::future::join_all;

use super::block_on;
use super::endpoint::{Filled, redactor_for};
use super::failure::Failure;
use super::oauth::Authority;
use super::stored::{SignIn, Stored};
use crate::config::{OAuth, Profile};
use crate::host::Host;
use crate::model::text::shortened;
use crate::model::{Error, Result};

/// A client's status command connects to the server, and may have to renew its token first.
const STATUS: Duration = Duration::from_secs(90);

/// `visit` has to bring the user's browser to a URL.
pub fn sign_in(profile: &Profile, oauth: &OAuth, host: &Host, visit: &dyn Fn(&str)) -> Result<SignIn> {
    let mut redactor = redactor_for(profile, host);
    let granted = block_on(async {
        let endpoint = Filled::of(profile, host, &mut redactor).await?.url()?;
        Authority::discover(profile, &endpoint).await?.sign_in(oauth, visit).await
    })?;
    granted.map(|grant| SignIn::OAuth(Box::new(grant))).map_err(|Failure { message, hint, .. }| {
        let why = shortened(&redactor.redact(&message), 400);
        Error { hint, ..Error::new(format!("cannot sign in to `{}`: {why}", profile.key)) }
    })
}

/// Whether the server has agreed to end the stored sign-in. None if there is no OAuth sign-in.
pub fn revoke(profile: &Profile, host: &Host) -> Result<Option<bool>> {
    block_on(async {
        let SignIn::OAuth(grant) = Stored { profile, host }.sign_in().await.ok()?? else { return None };
        let tell = async {
            let endpoint = Filled::of(profile, host, &mut redactor_for(profile, host)).await.ok()?.url().ok()?;
            Authority::discover(profile, &endpoint).await.ok()?.revoke(&grant).await
        };
        Some(tokio::time::timeout(profile.probe_timeout, tell).await.is_ok_and(|told| told.is_some()))
    })
}

/// What each command prints, without colours. None for one that is missing, fails or does not end.
pub fn statuses(commands: &[Vec<String>], folder: &Path, host: &Host) -> Result<Vec<Option<String>>> {
    let ask = async |argv: &Vec<String>| {
        let mut command = tokio::process::Command::new(host.which(argv.first()?)?);
        command.args(&argv[1..]).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(STATUS, command.output()).await.ok()?.ok()?;
        output.status.success().then(|| strip_str(&String::from_utf8_lossy(&output.stdout)).to_string())
    };
    block_on(join_all(commands.iter().map(ask)))
}
