//! A profile with its references filled in. This is the only place where credentials are fetched.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::io::AsyncReadExt;

use super::child::Child;
use super::failure::{Cause, Failure};
use super::stored::{Stored, advice};
use crate::config::{Profile, TokenSource};
use crate::host::{Host, files, locked};
use crate::model::secret::inline_credentials;
use crate::model::{Part, Redactor, Secret, Server, Template, Verdict};

const LONGEST_TOKEN: u64 = 1024 * 1024;

/// It holds credentials, and so has no `Debug`.
#[derive(Clone)]
pub enum Endpoint {
    Remote(Address),
    Stdio { argv: Vec<String>, env: Vec<(String, String)> },
}

#[derive(Clone)]
pub struct Address {
    pub url: url::Url,
    /// Shared with the open connections, so that a new token reaches them.
    headers: Arc<Mutex<HeaderMap>>,
    pub sse: bool,
    pub has_credential: bool,
    /// What to do if the server turns us away.
    pub advice: String,
}

impl Address {
    pub fn headers(&self) -> HeaderMap {
        locked(&self.headers).clone()
    }
}

/// Knows every credential that this profile's server could repeat back, but for a token that is yet to be fetched.
pub fn redactor_for(profile: &Profile, host: &Host) -> Redactor {
    let mut redactor = host.redactor();
    profile.server.variables().into_iter().filter_map(|name| host.var(name)).for_each(|value| redactor.learn(value));
    inline_credentials(&profile.server).iter().for_each(|(_, secret)| redactor.learn(secret.expose()));
    redactor
}

fn missing(message: String, hint: &str) -> Failure {
    Failure::new(Verdict::CredentialMissing, message).hint(hint)
}

/// A profile's server with the values of its variables: the environment's, else the stored ones.
pub struct Filled<'a> {
    profile: &'a Profile,
    host: &'a Host,
    stored: Vec<(String, Secret)>,
}

impl<'a> Filled<'a> {
    pub async fn of(profile: &'a Profile, host: &'a Host, redactor: &mut Redactor) -> Result<Self, Failure> {
        Ok(Self { profile, host, stored: Stored { profile, host }.variables(redactor).await? })
    }

    fn text(&self, value: &Template) -> Result<String, Failure> {
        let stored = |name: &str| self.stored.iter().find(|(own, _)| own == name).map(|(_, value)| value.expose());
        value.expand(|name| self.host.var(name).or_else(|| stored(name))).map_err(|name| {
            let hint = format!("set {name}, or store it with `trueup login {} --variable {name}`", self.profile.key);
            missing(format!("the variable {name} is not set"), &hint)
        })
    }

    pub fn url(&self) -> Result<url::Url, Failure> {
        let text = self.profile.server.part(Part::Url).map(|url| self.text(url)).transpose()?;
        let checked = self.profile.url_policy.check(&text.unwrap_or_default());
        checked.map_err(|error| Failure { hint: error.hint, ..Failure::new(Verdict::Unreachable, error.message) })
    }
}

impl Endpoint {
    pub async fn of(profile: &Profile, host: &Host, redactor: &mut Redactor) -> Result<Self, Failure> {
        Self::replacing(None, profile, host, redactor).await
    }

    async fn replacing(
        refused: Option<&Secret>,
        profile: &Profile,
        host: &Host,
        redactor: &mut Redactor,
    ) -> Result<Self, Failure> {
        let filled = Filled::of(profile, host, redactor).await?;
        let fill = |value: &Template| filled.text(value);
        let settings = profile.server.settings().iter().map(|(name, value)| Ok((name.clone(), fill(value)?)));
        let mut settings = settings.collect::<Result<Vec<_>, Failure>>()?;
        let remote = match &profile.server {
            Server::Remote(remote) => remote,
            Server::Stdio(stdio) => {
                let argv = std::iter::once(&stdio.command).chain(&stdio.args).map(fill);
                return Ok(Self::Stdio { argv: argv.collect::<Result<_, _>>()?, env: settings });
            }
        };
        let url = filled.url()?;
        let token = match &profile.token {
            Some(source) => Some(fetch(source, host).await?),
            None => Stored { profile, host }.token(&url, refused, redactor).await?,
        };
        if let Some(token) = &token {
            redactor.learn(token.expose());
            settings.push(("Authorization".to_owned(), format!("Bearer {}", token.expose())));
        }
        let header = |(name, value): &(String, String)| {
            let unfit = || missing(format!("the value for the header {name} is not one line of text"), "correct it");
            let mut value = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| unfit())?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| unfit())?, value))
        };
        let headers = Arc::new(Mutex::new(settings.iter().map(header).collect::<Result<_, Failure>>()?));
        let has_credential = token.is_some() || (profile.oauth.is_none() && profile.has_credential());
        let advice = advice(profile, host, token.is_some() && profile.token.is_none());
        Ok(Self::Remote(Address { url, headers, sse: remote.sse, has_credential, advice }))
    }

    /// Whether an OAuth token was refused before its time, so that a renewed one may pass.
    pub fn may_renew(&self, profile: &Profile, failure: &Failure) -> bool {
        failure.cause == Cause::Http(401) && profile.oauth.is_some() && self.bearer().is_some()
    }

    fn bearer(&self) -> Option<Secret> {
        let Self::Remote(address) = self else { return None };
        address.headers().get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ").map(Secret::new)
    }

    /// Fetches the credentials again, for the connections that are open too.
    pub async fn renew(&self, profile: &Profile, host: &Host, redactor: &mut Redactor) -> Result<(), Failure> {
        let fresh = Self::replacing(self.bearer().as_ref(), profile, host, redactor).await?;
        if let (Self::Remote(address), Self::Remote(fresh)) = (self, fresh) {
            *locked(&address.headers) = fresh.headers();
        }
        Ok(())
    }
}

async fn fetch(source: &TokenSource, host: &Host) -> Result<Secret, Failure> {
    let (text, origin) = match source {
        TokenSource::File(path) => {
            let origin = format!("the token file {}", host.shown(path));
            let unusable = |why: &str| missing(format!("{origin} {why}"), "put the token in it, alone");
            let read = files::read_text(path, LONGEST_TOKEN).map_err(|error| unusable(&error.message))?;
            (read.ok_or_else(|| unusable("does not exist"))?.0, origin)
        }
        TokenSource::Command(argv) => {
            let origin = format!("the output of the token command `{}`", argv[0]);
            let failed =
                |why| missing(format!("the token command `{}` failed: {why}", argv[0]), "run it yourself to see why");
            (output_of(argv, host).await.map_err(failed)?, origin)
        }
    };
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(missing(format!("{origin} is empty"), "it must hold the token")),
        token if token.contains('\n') => {
            Err(missing(format!("{origin} has several lines"), "it must hold the token alone"))
        }
        token => Ok(Secret::new(token)),
    }
}

/// Its stderr is dropped unread, because it may hold a credential that we do not know and so cannot mask.
async fn output_of(argv: &[String], host: &Host) -> std::io::Result<String> {
    let mut child = Child::spawn(host, argv, &[], Stdio::null())?;
    drop(child.0.stdin().take());
    let mut text = String::new();
    if let Some(stdout) = child.0.stdout().take() {
        stdout.take(LONGEST_TOKEN).read_to_string(&mut text).await?;
    }
    let status = child.0.inner_mut().wait().await?;
    if status.success() { Ok(text) } else { Err(std::io::Error::other(status.to_string())) }
}
