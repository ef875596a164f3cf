//! Survives a mount that never answers.
//!
//! A call into a dead mount cannot be interrupted. So [`patiently`] does read-only work on a thread of its own, and when
//! one [`watched`] call hangs, it leaves that thread behind and starts again, with that path failing at once.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::locked;

const PATIENCE: Duration = Duration::from_secs(2);

/// What one thread is waiting for, and since when.
#[derive(Default)]
struct Call {
    path: PathBuf,
    since: Option<Instant>,
}

static CALLS: Mutex<Vec<Arc<Mutex<Call>>>> = Mutex::new(Vec::new());
static DEAD: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());

thread_local! {
    static CALL: Arc<Mutex<Call>> = {
        let call = Arc::default();
        let mut calls = locked(&CALLS);
        calls.retain(|other| Arc::strong_count(other) > 1);
        calls.push(Arc::clone(&call));
        call
    };
}

/// Makes a file-system call on `path`, unless that place has already failed to answer.
pub fn watched<T>(path: &Path, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    if DEAD.read().is_ok_and(|dead| dead.iter().any(|place| path.starts_with(place))) {
        return Err(io::Error::new(io::ErrorKind::TimedOut, "it did not answer within 2 seconds"));
    }
    CALL.with(|current| {
        let mut current = locked(current);
        path.clone_into(&mut current.path);
        current.since = Some(Instant::now());
    });
    let result = call();
    let was_given_up = CALL.with(|current| locked(current).since.take().is_none());
    if was_given_up && let Ok(mut dead) = DEAD.write() {
        dead.retain(|place| place != path);
    }
    result
}

/// Runs `work`, which must write nothing, again each time that one of its calls hangs.
pub fn patiently<T: Send + 'static>(work: impl Fn() -> T + Send + Sync + 'static) -> T {
    let work = Arc::new(work);
    let (sender, results) = mpsc::channel();
    let start = || {
        let (work, sender) = (Arc::clone(&work), sender.clone());
        std::thread::spawn(move || drop(sender.send(work())))
    };
    let mut worker = start();
    loop {
        match results.recv_timeout(PATIENCE / 8) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) if give_up_on_hung_calls() => worker = start(),
            Err(_) if worker.is_finished() => match worker.join() {
                Ok(()) => return results.recv().expect("a worker that ends has sent its result"),
                Err(panic) => std::panic::resume_unwind(panic),
            },
            Err(_) => {}
        }
    }
}

fn give_up_on_hung_calls() -> bool {
    let mut any = false;
    for call in locked(&CALLS).iter() {
        let mut call = locked(call);
        if call.since.take_if(|since| since.elapsed() > PATIENCE).is_some() {
            DEAD.write().unwrap_or_else(PoisonError::into_inner).push(call.path.clone());
            any = true;
        }
    }
    any
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_hangs_becomes_an_error() {
        let hang = || -> io::Result<()> {
            loop {
                std::thread::park();
            }
        };
        let result = patiently(move || watched(Path::new("/dead-mount/config.toml"), hang));
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
