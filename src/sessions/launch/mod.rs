//! Starts a harness or a script, and keeps its record until it ends.
//!
//! A [`Job`] says what to run. Whatever the mode, one process calls [`supervise`] for it: the user's own trueup in the
//! foreground, else a second one in the background or in a new terminal.

mod acp;
mod detach;
pub mod handover;
mod notice;
pub mod prompt;
mod supervisor;
pub mod terminal;

use std::io::IsTerminal;

use serde::{Deserialize, Serialize};

pub use acp::{AcpJob, AcpServer};
pub use detach::detach;
pub use supervisor::{supervise, supervise_detached};

use crate::host::random;
use crate::model::Result;

/// The hidden command, under `sessions`, with which a second trueup takes over a job.
pub const SUPERVISE: &str = "supervise";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// The first is the program's full path.
    pub argv: Vec<String>,
    /// Beside the variables that the supervisor has.
    pub env: Vec<(String, String)>,
    pub acp: Option<AcpJob>,
    /// It runs in the background.
    pub is_headless: bool,
    /// The user ends it, and so has seen its output by then.
    pub is_interactive: bool,
    /// See [`crate::config::RunSpec::notify`].
    pub notify: Option<Vec<String>>,
}

pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

/// A random UUID.
pub fn new_id() -> Result<String> {
    let mut bytes = random::<16>()?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-"))
}

/// The template with each placeholder replaced. What is put in is not searched again.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let found =
        values.iter().filter_map(|(placeholder, value)| Some((template.find(placeholder)?, placeholder, value)));
    match found.min() {
        Some((at, placeholder, value)) => {
            format!("{}{value}{}", &template[..at], fill(&template[at + placeholder.len()..], values))
        }
        None => template.to_owned(),
    }
}
