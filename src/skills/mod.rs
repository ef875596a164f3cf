//! Skills as they lie on disk: a folder with a SKILL.md, alone or in a plugin.

pub mod body;
mod frontmatter;
mod library;
mod manifest;
pub mod mend;
mod package;
pub mod revision;
mod simple_yaml;

pub use library::{Library, Skill, is_hidden, real_target};
pub use manifest::{Fault, MANIFEST, Manifest};
pub use package::{Package, command_name, markdown_files};
