//! The one way to change anything: show what a dry run would do, then apply exactly that.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::response::Response;
use maud::Html;

use super::actions::{Action, Call};
use super::guard::random_key;
use super::outcome::{self, Offer};
use super::pages::catalog;
use super::request::{Params, rendered};
use super::{Console, locked, sign_in};
use crate::engine::{Conclusion, Engine, Preview};
use crate::model::{Error, Result};

/// The newest few things that wait for the user's next step, each under a key that is good once.
pub struct Waiting<T>(Mutex<VecDeque<(String, T)>>);

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Waiting<T> {
    const KEPT: usize = 8;

    pub fn keep(&self, thing: T) -> Result<String> {
        let (key, mut waiting) = (random_key()?, locked(&self.0));
        waiting.truncate(Self::KEPT - 1);
        waiting.push_front((key.clone(), thing));
        Ok(key)
    }

    pub fn take(&self, key: &str) -> Result<T> {
        let mut waiting = locked(&self.0);
        let found = waiting.iter().position(|(other, _)| other == key).and_then(|index| waiting.remove(index));
        let gone = || Error::new("this step was taken already, or is too old").hint("close this, and start again");
        found.map(|(_, thing)| thing).ok_or_else(gone)
    }
}

pub struct Previewed {
    action: Action,
    params: Params,
    plan: Preview,
    /// What the dry run said, if it is of something that has no plan, such as a launch.
    promise: Option<Vec<String>>,
}

pub async fn act(State(console): State<Arc<Console>>, body: String) -> Response {
    step(move || {
        let params = Params::parse(&body);
        let action: Action = serde_json::from_str(params.get("do"))
            .map_err(|_| Error::new("the console has no such action").hint("load the page again"))?;
        match &action {
            Action::SignIn { key } => sign_in::begin(&console, key),
            Action::Review { name } => catalog::review(&console.engine()?, name),
            _ if action.needs_preview() => preview(&console, action, params, false),
            _ => {
                let engine = action.engine(&console)?;
                let conclusion = action.perform(&Call { engine: &engine, params: &params, dry_run: false })?;
                Ok(done(&console, &engine, &action, &conclusion))
            }
        }
    })
    .await
}

pub async fn apply(State(console): State<Arc<Console>>, body: String) -> Response {
    step(move || {
        let Previewed { action, params, plan, promise } = console.previews.take(Params::parse(&body).get("preview"))?;
        let writing = locked(&console.writing);
        let engine = action.engine(&console)?;
        if let Some(promise) = promise
            && action.perform(&Call { engine: &engine, params: &params, dry_run: true })?.report.next_steps != promise
        {
            return preview(&console, action, params, true);
        }
        let applied = engine.held_to(plan, |engine| action.perform(&Call { engine, params: &params, dry_run: false }));
        drop(writing);
        match applied? {
            Some(conclusion) => Ok(done(&console, &engine, &action, &conclusion)),
            None => preview(&console, action, params, true),
        }
    })
    .await
}

pub async fn step(work: impl FnOnce() -> Result<Html> + Send + 'static) -> Response {
    rendered(|| work().unwrap_or_else(|error| outcome::failed(&error))).await
}

fn preview(console: &Console, action: Action, params: Params, is_renewed: bool) -> Result<Html> {
    let engine = action.engine(console)?;
    let (conclusion, plan) =
        engine.previewing(|engine| action.perform(&Call { engine, params: &params, dry_run: true }))?;
    console.probes.keep(&engine, &conclusion.report.probes);
    let options = action.options(&engine, &conclusion.report);
    let promise = conclusion.report.changes.is_none().then(|| conclusion.report.next_steps.clone());
    let key = console.previews.keep(Previewed { action: action.clone(), params: params.clone(), plan, promise })?;
    Ok(Offer { action: &action, params: &params, options, conclusion: &conclusion, key, is_renewed }.render())
}

pub fn done(console: &Console, engine: &Engine, action: &Action, conclusion: &Conclusion) -> Html {
    // What the action stored, such as a sign-in, is part of what was probed.
    console.probes.keep(console.engine().as_ref().unwrap_or(engine), &conclusion.report.probes);
    console.note_change();
    outcome::done(action, conclusion)
}
