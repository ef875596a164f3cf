//! Signing in with OAuth, which waits in the middle for the user to visit the server's own page.

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use axum::extract::State;
use axum::response::Response;
use maud::{Html, html};

use super::actions::Action;
use super::request::Params;
use super::{Console, flow, outcome};
use crate::engine::{Conclusion, Login};
use crate::model::{Error, Result};

pub struct Underway {
    key: String,
    login: JoinHandle<Result<Conclusion>>,
}

pub fn begin(console: &Console, key: &str) -> Result<Html> {
    let (engine, profile, (tell, told)) = (console.engine()?, key.to_owned(), mpsc::channel());
    let login = std::thread::spawn(move || {
        engine.login(&Login {
            key: &profile,
            with_token: false,
            variables: &[],
            probe: true,
            dry_run: false,
            ask: &|_| Err(Error::new("the profile does not sign in with OAuth").hint("store a token for it")),
            visit: &|url| drop(tell.send(url.to_owned())),
        })
    });
    let underway = Underway { key: key.to_owned(), login };
    let Ok(address) = told.recv() else { return underway.conclude(console) };
    if !["https://", "http://"].iter().any(|scheme| address.starts_with(scheme)) {
        return Err(Error::new("the server's sign-in page is not on the web"));
    }
    let body = html! {
        p { "The server asks you to sign in on its own page. This dialog goes on by itself when you have." }
        form method="post" action="/signed-in" data-awaited {
            input type="hidden" name="sign-in" value=(console.sign_ins.keep(underway)?);
        }
    };
    let visit = html! {
        a.button.primary href=(address) target="_blank" rel="noreferrer" autofocus { "Open the sign-in page" }
    };
    Ok(outcome::dialog(&format!("Sign in to {key}"), body, html! { (outcome::closer("Cancel")) (visit) }))
}

pub async fn finish(State(console): State<Arc<Console>>, body: String) -> Response {
    flow::step(move || console.sign_ins.take(Params::parse(&body).get("sign-in"))?.conclude(&console)).await
}

impl Underway {
    fn conclude(self, console: &Console) -> Result<Html> {
        let conclusion = self.login.join().map_err(|_| Error::new("the sign-in broke off"))??;
        Ok(flow::done(console, &console.engine()?, &Action::SignIn { key: self.key }, &conclusion))
    }
}
