//! The words that every other module speaks: servers, findings, reports and errors. Nothing here does I/O.

/// Shows an enum as the word that stands for it in JSON.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )*};
}
pub(crate) use display_as_serialized;

mod code;
mod digest;
mod error;
mod finding;
pub mod fleet;
pub mod inventory;
pub mod launch;
mod one_or_many;
mod probe;
mod report;
pub mod secret;
mod server;
mod skill_fault;
mod template;
pub mod text;

pub use code::{Code, Severity};
pub use digest::{Checksum, Digest};
pub use error::{Error, Result};
pub use finding::Finding;
pub use one_or_many::OneOrMany;
pub use probe::{Era, Probe, Tool, Verdict};
pub use report::{
    Action, Change, ClientStatus, EndpointStatus, Gate, Loading, Outcome, Report, Scope, ServerStatus, Summary,
};
pub use secret::{Redactor, Secret};
pub use server::{Part, Remote, Server, Stdio, Transport};
pub use skill_fault::SkillFault;
pub use template::{Piece, Template, is_variable_name};

/// The limits past which input is refused.
pub mod limits {
    const MIB: u64 = 1024 * 1024;
    pub const CLIENT_FILE: u64 = 256 * MIB;
    pub const OWN_FILE: u64 = 16 * MIB;
    pub const NESTING: usize = 128;
    pub const MCP_MESSAGE: usize = 16 * MIB as usize;
    pub const TOOL_PAGES: usize = 1000;
}

/// Whether a choice such as `--client` takes in this id. An empty one takes in all.
pub fn is_chosen(choice: &[String], id: &str) -> bool {
    choice.is_empty() || choice.iter().any(|chosen| chosen == id)
}
