//! A profile's stored credentials, read afresh each time: another process may have renewed or removed them.

use serde::{Deserialize, Serialize};
use url::Url;

use super::failure::Failure;
use super::oauth::{Authority, Grant};
use super::to_the_end;
use crate::config::Profile;
use crate::host::Host;
use crate::model::secret::inline_credentials;
use crate::model::{Error, Redactor, Result, Secret, Verdict};
use crate::store::{Account, Credentials, CredentialsLock, Slot};

/// It holds credentials, and so has no `Debug`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignIn {
    Token(String),
    OAuth(Box<Grant>),
}

impl SignIn {
    pub fn encoded(&self) -> Secret {
        Secret::new(serde_json::json!(self).to_string())
    }
}

pub struct Stored<'a> {
    pub profile: &'a Profile,
    pub host: &'a Host,
}

impl Stored<'_> {
    /// The values of those variables that the environment lacks.
    pub async fn variables(&self, redactor: &mut Redactor) -> Result<Vec<(String, Secret)>, Failure> {
        let mut values = Vec::new();
        for name in self.profile.server.variables().into_iter().filter(|name| self.host.var(name).is_none()) {
            if let Some(value) = self.get(Slot::Variable(name.to_owned())).await? {
                redactor.learn(value.expose());
                values.push((name.to_owned(), value));
            }
        }
        Ok(values)
    }

    /// The bearer token, renewed if it has run out or is the one that the server has just `refused`.
    pub async fn token(
        &self,
        endpoint: &Url,
        refused: Option<&Secret>,
        redactor: &mut Redactor,
    ) -> Result<Option<Secret>, Failure> {
        // A stored variable may have changed the host.
        if !self.profile.takes_sign_in() || endpoint.origin().ascii_serialization() != self.profile.account.audience {
            return Ok(None);
        }
        let mut lock: Option<CredentialsLock> = None;
        loop {
            let grant = match self.sign_in().await? {
                None => return Ok(None),
                Some(SignIn::Token(token)) => return Ok(Some(Secret::new(token))),
                Some(SignIn::OAuth(grant)) => grant,
            };
            if !grant.is_stale() && refused != Some(&grant.access_token()) {
                return Ok(Some(grant.access_token()));
            }
            // A refresh token may be good only once, so look again under the lock: another relay may have been first.
            let Some(lock) = lock.take() else {
                lock = Some(self.with_store(|credentials, _| credentials.lock()).await?);
                continue;
            };
            grant.secrets().iter().for_each(|secret| redactor.learn(secret));
            let (authority, account) =
                (Authority::discover(self.profile, endpoint).await?, self.profile.account.clone());
            // Cut off between these two steps, it would leave a spent token in the store and sign every client out.
            let renewal = to_the_end(async move {
                let renewed = authority.renew(*grant).await?;
                let (token, value) = (renewed.access_token(), SignIn::OAuth(Box::new(renewed)).encoded());
                blocking(move || lock.set(&account, Slot::SignIn, &value)).await.map(|_| Some(token))
            });
            return renewal.await;
        }
    }

    pub async fn sign_in(&self) -> Result<Option<SignIn>, Failure> {
        let damaged = |_| {
            Failure::new(Verdict::NeedsLogin, "the stored sign-in is damaged")
                .hint(format!("run `trueup login {}`", self.profile.key))
        };
        self.get(Slot::SignIn).await?.map(|value| serde_json::from_str(value.expose()).map_err(damaged)).transpose()
    }

    async fn get(&self, slot: Slot) -> Result<Option<Secret>, Failure> {
        self.with_store(move |credentials, account| credentials.get(account, &slot)).await
    }

    async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Credentials, &Account) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (credentials, account) = (Credentials::of(self.host), self.profile.account.clone());
        blocking(move || work(&credentials, &account)).await
    }
}

/// On a thread of its own, so that deadlines still hold while a lock or the keychain's prompt is waited for.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(Error::new(error.to_string()))).map_err(|error| Failure {
        hint: error.hint.clone(),
        ..Failure::new(Verdict::CredentialMissing, error.to_string())
    })
}

/// Who has to do what when the server turns the profile away.
pub fn advice(profile: &Profile, host: &Host, sends_sign_in: bool) -> String {
    let login = format!("`trueup login {}`", profile.key);
    let variables = profile.credential_variables();
    let from_environment: Vec<&str> = variables.iter().copied().filter(|name| host.var(name).is_some()).collect();
    let remedy = match () {
        () if sends_sign_in => format!("run {login} again"),
        () if profile.oauth.is_some() => return format!("run {login}"),
        () if profile.token.is_some() => "check that the token is current and for this server".to_owned(),
        () if !from_environment.is_empty() => format!("set {} to a current credential", from_environment.join(" and ")),
        () if !variables.is_empty() => format!("run {login} again"),
        () if !profile.takes_sign_in() || !inline_credentials(&profile.server).is_empty() => {
            "check that the credential is current and for this server".to_owned()
        }
        () => {
            return format!("run {login} with a personal token, or give the profile `oauth: {{}}` or `auth_token_env`");
        }
    };
    format!("{remedy}; if it is still refused, ask the server's admin for access")
}
