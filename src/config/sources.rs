//! Where skills, servers and plugins from elsewhere come from.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::YamlFile;
use crate::model::{Error, OneOrMany, Result};

pub const LOCK_FILE: &str = "trueup.lock";

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    /// `owner/repo` on GitHub, or any git URL.
    pub git: Option<String>,
    /// The branch, tag or commit that `catalog review` and `catalog check` look at. Default: the remote's HEAD.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The folder inside the repository that is the source.
    pub path: Option<String>,
    pub folder: Option<String>,
    /// The items to take, as in a layer, and `layer/NAME`. Default: all.
    pub items: Option<OneOrMany<String>>,
}

/// As the config spells it. An approval holds only for the origin that it was given for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Origin {
    Git {
        git: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
    },
    Folder {
        folder: String,
    },
}

#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub origin: Origin,
    pub reference: Option<String>,
    items: Option<Vec<String>>,
    /// The config that declares it. Relative paths start beside it, and its lock file stands there.
    pub config: PathBuf,
    pub line: Option<usize>,
}

/// A name that is safe as a folder's, and in a client's settings.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

impl Source {
    pub fn check(name: &str, spec: SourceSpec, file: &YamlFile) -> Result<Self> {
        let refuse = |message: &str, hint: &str| {
            Err(file.at(&["sources", name], Error::new(format!("source `{name}`: {message}")).hint(hint)))
        };
        let has_password = |git: &str| {
            url::Url::parse(git).is_ok_and(|url| {
                url.password().is_some() || (url.scheme().starts_with("http") && url.username().len() > 19)
            })
        };
        let origin = match (spec.git, spec.folder, spec.path) {
            _ if !is_plain_name(name) => {
                return refuse(
                    "its name is not plain",
                    "use letters, digits, `-`, `_` and `.`; `catalog add` takes `--name`",
                );
            }
            (Some(git), _, _) if has_password(&git) => {
                return refuse("its URL holds a credential", "leave that to git's own credential helper");
            }
            (_, _, Some(path)) if !stays_inside(&path) => {
                return refuse("its `path` leaves the repository", "name a folder inside it");
            }
            (Some(git), None, path) => Origin::Git { git, path },
            (None, Some(folder), None) if spec.reference.is_none() => Origin::Folder { folder },
            _ => return refuse("it needs `git` or else `folder`", "`ref` and `path` go with `git`"),
        };
        let line = file.document.line(&["sources".into(), name.into()]);
        Ok(Self {
            name: name.to_owned(),
            origin,
            reference: spec.reference,
            items: spec.items.map(|items| items.0),
            config: file.path.clone(),
            line,
        })
    }

    pub fn lock_path(&self) -> PathBuf {
        self.config.with_file_name(LOCK_FILE)
    }

    /// The items that the config names. None means all.
    pub fn picked(&self) -> &[String] {
        self.items.as_deref().unwrap_or_default()
    }

    pub fn picks(&self, item: &str) -> bool {
        let fits = |pick: &String| {
            pick == item || (pick.contains(['*', '?']) && wildmatch::WildMatch::new(pick).matches(item))
        };
        self.items.as_ref().is_none_or(|picks| picks.iter().any(fits))
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Git { git, path: Some(path) } => write!(f, "{git} ({path})"),
            Self::Git { git: place, .. } | Self::Folder { folder: place } => f.write_str(place),
        }
    }
}
