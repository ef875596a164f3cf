//! Layers: who gets which skill, server and plugin. A disable at any level wins, and no requirement can be weakened.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::YamlFile;
use crate::document::Step;
use crate::host::git::Repository;
use crate::model::{Error, OneOrMany, Result};
use crate::registry::Registry;

/// Items are written `skill/NAME`, `mcp/PROFILE`, `plugin/NAME` or `group/NAME`, and a name may be a glob.
#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LayerSpec {
    pub name: String,
    /// Items that are installed and cannot be disabled.
    #[serde(default)]
    pub required: OneOrMany<String>,
    /// Items that are installed unless they are disabled.
    #[serde(default)]
    pub optional: OneOrMany<String>,
    #[serde(default)]
    pub disabled: OneOrMany<String>,
    /// Globs on a git remote as `host/path`, or `any` for every repository. Default: everywhere.
    pub repositories: Option<OneOrMany<String>>,
    #[serde(default)]
    pub exclude_repositories: OneOrMany<String>,
    /// Only for users whose config names one of these teams.
    #[serde(default, alias = "team")]
    pub teams: OneOrMany<String>,
    /// Only for these clients.
    #[serde(default)]
    pub clients: OneOrMany<String>,
    /// Only for these harnesses. A harness that is a client counts as that client.
    #[serde(default)]
    pub harnesses: OneOrMany<String>,
    /// Report every server that neither this layer nor another which applies lists.
    #[serde(default)]
    pub forbid_unlisted_servers: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    Skill,
    Mcp,
    Plugin,
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone)]
pub struct Pattern {
    /// None for a group.
    pub kind: Option<ItemKind>,
    pub name: String,
    glob: Option<WildMatch>,
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    pub required: Vec<Pattern>,
    pub optional: Vec<Pattern>,
    pub disabled: Vec<Pattern>,
    /// None: everywhere.
    repositories: Option<Vec<String>>,
    exclude_repositories: Vec<String>,
    pub teams: Vec<String>,
    /// Client ids and harness names. Empty for all.
    pub audience: Vec<String>,
    pub forbids_unlisted_servers: bool,
    /// The config that has it, or that names its source.
    pub config: PathBuf,
    pub file: PathBuf,
    pub line: Option<usize>,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            Error::new(format!("`{text}` is not an item"))
                .hint("write skill/NAME, mcp/PROFILE, plugin/NAME or group/NAME")
        };
        let (kind, name) = text.split_once('/').filter(|(_, name)| !name.is_empty()).ok_or_else(malformed)?;
        let kinds = [
            ("skill", Some(ItemKind::Skill)),
            ("mcp", Some(ItemKind::Mcp)),
            ("plugin", Some(ItemKind::Plugin)),
            ("group", None),
        ];
        let (_, kind) = kinds.into_iter().find(|(word, _)| *word == kind).ok_or_else(malformed)?;
        Ok(Self { kind, name: name.to_owned(), glob: name.contains(['*', '?']).then(|| WildMatch::new(name)) })
    }

    /// The one item that it names, unless it is a glob or a group.
    pub fn exact(&self) -> Option<(ItemKind, &str)> {
        self.glob.is_none().then_some((self.kind?, self.name.as_str()))
    }

    fn fits(&self, name: &str) -> bool {
        self.glob.as_ref().map_or_else(|| self.name == name, |glob| glob.matches(name))
    }

    pub fn matches(&self, kind: ItemKind, name: &str, groups: &[String]) -> bool {
        match self.kind {
            Some(own) => own == kind && self.fits(name),
            None => groups.iter().any(|group| self.fits(group)),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.map_or("group".to_owned(), |kind| kind.to_string()), self.name)
    }
}

impl Layer {
    pub fn check(spec: LayerSpec, file: &YamlFile, index: usize, registry: &Registry) -> Result<Self> {
        let line = file.document.line(&["layers".into(), Step::Index(index)]);
        let here = |error: Error| error.in_file(&file.path).at_line(line);
        let patterns =
            |texts: &[String]| texts.iter().map(|text| Pattern::parse(text).map_err(here)).collect::<Result<Vec<_>>>();
        let clients = spec.clients.iter().map(|name| registry.id_of(name).map(str::to_owned).map_err(here));
        let harnesses = spec.harnesses.iter().map(|name| Ok(registry.id_of(name).unwrap_or(name).to_owned()));
        let globs = |texts: &[String]| texts.iter().map(|text| Repository::name_of(text)).collect::<Vec<_>>();
        // What is for everywhere but some repositories cannot be in the user's scope, which those would load too.
        let all_but_some = (!spec.exclude_repositories.is_empty()).then(|| vec![Self::ANY.to_owned()]);
        Ok(Self {
            required: patterns(&spec.required)?,
            optional: patterns(&spec.optional)?,
            disabled: patterns(&spec.disabled)?,
            repositories: spec.repositories.as_deref().map(globs).or(all_but_some),
            exclude_repositories: globs(&spec.exclude_repositories),
            teams: spec.teams.0,
            audience: clients.chain(harnesses).collect::<Result<_>>()?,
            forbids_unlisted_servers: spec.forbid_unlisted_servers,
            name: spec.name,
            config: file.path.clone(),
            file: file.path.clone(),
            line,
        })
    }

    const ANY: &str = "any";

    pub fn brought_by(self, config: &std::path::Path) -> Self {
        Self { config: config.to_owned(), ..self }
    }

    pub fn is_for_repositories(&self) -> bool {
        self.repositories.is_some()
    }

    fn lists(globs: &[String], remote: &str) -> bool {
        globs.iter().any(|glob| glob == Self::ANY || WildMatch::new(glob).matches(remote))
    }

    /// Why the layer does not apply to this user in this place, if it does not.
    pub fn misses(&self, teams: &[String], repository: Option<&Repository>) -> Option<String> {
        if !self.teams.is_empty() && !self.teams.iter().any(|team| teams.contains(team)) {
            return Some(format!("is for the team {}", self.teams.join(" or ")));
        }
        let chosen = self.repositories.as_deref()?;
        let Some(remotes) = repository.map(|repository| &repository.remotes) else {
            return Some("is for repositories, and goes only into their own files".to_owned());
        };
        if let Some(remote) = remotes.iter().find(|remote| Self::lists(&self.exclude_repositories, remote)) {
            return Some(format!("excludes {remote}"));
        }
        let is_chosen = Self::lists(chosen, "") || remotes.iter().any(|remote| Self::lists(chosen, remote));
        (!is_chosen).then(|| format!("is for {}", chosen.join(", ")))
    }

    /// With no client named, only a layer that is for all.
    pub fn reaches(&self, client: Option<&str>) -> bool {
        self.audience.is_empty() || client.is_some_and(|client| self.audience.iter().any(|id| id == client))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.required.iter().chain(&self.optional).chain(&self.disabled)
    }

    pub fn shares_client_with(&self, other: &Self) -> bool {
        self.audience.is_empty()
            || other.audience.is_empty()
            || self.audience.iter().any(|id| other.audience.contains(id))
    }

    /// Whether some client in some place surely gets both layers.
    pub fn meets(&self, other: &Self) -> bool {
        let within = |inner: &Self, outer: &Self| {
            let is_inside = |glob: &String| outer.repositories.as_deref().is_none_or(|globs| Self::lists(globs, glob));
            inner.repositories.as_deref().is_some_and(|globs| {
                globs.iter().any(|glob| is_inside(glob) && !Self::lists(&outer.exclude_repositories, glob))
            })
        };
        self.shares_client_with(other)
            && (self.repositories.is_none()
                || other.repositories.is_none()
                || within(self, other)
                || within(other, self))
    }
}
