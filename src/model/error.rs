//! An error says what went wrong and where; the fix comes apart from it, as a hint.

use std::fmt;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, path: None, line: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn in_file(self, path: &Path) -> Self {
        Self { path: self.path.or_else(|| Some(path.to_owned())), ..self }
    }

    pub fn at_line(self, line: Option<usize>) -> Self {
        Self { line: self.line.or(line), ..self }
    }

    /// An error for a name that is not among `known`, with the nearest one as its hint.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let name_in_lower_case = name.to_lowercase();
        // An id such as `skill/tea` is often typed without its kind.
        let likeness = |other: &str| {
            let of = |other| match strsim::osa_distance(&name_in_lower_case, other) {
                0 | 1 if name.len() > 2 => 1.0,
                _ => strsim::jaro_winkler(&name_in_lower_case, other),
            };
            of(other).max(of(other.rsplit('/').next().unwrap_or(other)))
        };
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = match nearest {
            None => format!("there is no {kind} yet"),
            Some(nearest) if likeness(nearest) > 0.75 || known.len() > 24 => format!("did you mean `{nearest}`?"),
            Some(nearest) => format!("the nearest is `{nearest}`; choose from {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} `{name}`")).hint(hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}
