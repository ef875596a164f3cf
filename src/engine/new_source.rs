//! Works out where a new source is, and saves it in the config.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Candidate, Conclusion, Engine};
use crate::catalog;
use crate::config::{Origin, Source, SourceSpec, YamlFile};
use crate::document::{Document, Syntax};
use crate::host::{files, real_path};
use crate::model::{Error, Result};
use crate::observe::marketplace_listing;

/// What `catalog add` is given.
#[derive(Debug, Default, Clone)]
pub struct NewSource {
    /// `owner/repo`, a git URL, a folder, or `plugin@marketplace`.
    pub place: String,
    pub name: Option<String>,
    pub reference: Option<String>,
    pub path: Option<String>,
}

impl Engine {
    /// What a new source holds. Nothing is saved yet.
    pub fn examine_source(&self, new: &NewSource) -> Result<Candidate> {
        let (name, mut spec) = self.origin_of(&new.place)?;
        (spec.reference, spec.path) = (new.reference.clone().or(spec.reference), new.path.clone().or(spec.path));
        let name = new.name.clone().unwrap_or(name);
        if self.source(&name).is_ok() {
            return Err(Error::new(format!("there is already a source `{name}`")).hint("choose another with `--name`"));
        }
        let file = YamlFile { path: self.config_path.clone(), document: Document::blank(Syntax::Yaml) };
        let candidate = self.candidate(&Source::check(&name, spec, &file).map_err(|error| Error {
            path: None,
            line: None,
            ..error
        })?)?;
        if candidate.all_items.is_empty() {
            return Err(Error::new("the source holds no skill, MCP server, plugin or layer")
                .hint("check the place, and `--ref`"));
        }
        Ok(candidate)
    }

    fn origin_of(&self, place: &str) -> Result<(String, SourceSpec)> {
        let path = self.host.absolute(place);
        let last_part = |text: &str| {
            text.trim_end_matches('/')
                .rsplit(['/', ':', '\\'])
                .next()
                .unwrap_or_default()
                .trim_end_matches(".git")
                .to_owned()
        };
        let git = |url: String| SourceSpec { git: Some(url), ..SourceSpec::default() };
        if files::is_folder(&path) {
            // A repository's config travels with it, so there a folder inside it is relative.
            let beside_config = real_path(&path)
                .strip_prefix(real_path(self.config_path.parent().unwrap_or(&path)))
                .map(|inside| Path::new(".").join(inside));
            let spelled = beside_config.map_or_else(|_| self.host.shown(&path), |inside| inside.display().to_string());
            let is_repository = files::exists(&path.join(".git"))
                || (files::exists(&path.join("HEAD")) && files::exists(&path.join("objects")));
            let spec = if is_repository {
                git(spelled)
            } else {
                SourceSpec { folder: Some(spelled), ..SourceSpec::default() }
            };
            return Ok((last_part(&path.to_string_lossy()), spec));
        }
        match place.split_once('@').filter(|_| !place.contains([':', '/'])) {
            Some((plugin, marketplace)) => Ok((plugin.to_owned(), self.marketplace_origin(plugin, marketplace)?)),
            None if place.contains(':') || catalog::is_shorthand(place) => {
                Ok((last_part(place), git(place.to_owned())))
            }
            None => Err(Error::new(format!("there is no folder `{place}`"))
                .hint("give owner/repo, a git URL, a folder, or plugin@marketplace")),
        }
    }

    /// Where a plugin really comes from, going by the copy of its marketplace that a client keeps.
    fn marketplace_origin(&self, plugin: &str, marketplace: &str) -> Result<SourceSpec> {
        let ledger = self.store.ledger()?;
        let observer = self.observer(&ledger);
        let known: indexmap::IndexMap<_, _> =
            observer.installed().iter().flat_map(|(client, _)| observer.marketplaces(client)).collect();
        let folder = known
            .get(marketplace)
            .ok_or_else(|| Error::unknown("marketplace", marketplace, known.keys().map(String::as_str)))?;
        let listing = marketplace_listing(folder, plugin).ok_or_else(|| {
            Error::new(format!("the marketplace `{marketplace}` has no plugin `{plugin}`"))
                .hint("update it in the client")
        })?;
        let source = &listing["source"];
        let text = |keys: &[&str]| keys.iter().find_map(|key| source[key].as_str()).map(str::to_owned);
        match (text(&["repo", "url"]), source.as_str().map(str::to_owned).or(text(&["path"]))) {
            (Some(git), path) => {
                Ok(SourceSpec { git: Some(git), reference: text(&["sha", "ref"]), path, ..SourceSpec::default() })
            }
            (None, Some(path)) if crate::config::stays_inside(&path) => Ok(SourceSpec {
                folder: Some(self.host.shown(&crate::host::normalized(&folder.join(path)))),
                ..SourceSpec::default()
            }),
            _ => Err(Error::new(format!(
                "the plugin `{plugin}` is neither in a git repository nor inside its marketplace"
            ))
            .hint("add its folder instead")),
        }
    }

    /// Saves the source in the config. With no picks, it takes all that the source has, now and later.
    pub fn add_source(&self, candidate: &Candidate, picks: &[String], dry_run: bool) -> Result<Conclusion> {
        let (source, known) = (&candidate.source, || candidate.all_items.keys().map(String::as_str));
        let id_of = |pick: &String| {
            let is_it = |id: &&str| id == pick || id.split_once('/').is_some_and(|(_, name)| name == pick);
            let glob = known().any(|id| wildmatch::WildMatch::new(pick).matches(id)).then_some(pick.as_str());
            known().find(is_it).or(glob).map(str::to_owned).ok_or_else(|| Error::unknown("item", pick, known()))
        };
        let picks = picks.iter().map(id_of).collect::<Result<Vec<_>>>()?;
        let mut keys: Map<String, Value> = json!(source.origin).as_object().cloned().unwrap_or_default();
        keys.extend(
            source
                .reference
                .iter()
                .filter(|_| matches!(source.origin, Origin::Git { .. }))
                .map(|name| ("ref".to_owned(), json!(name))),
        );
        keys.extend((!picks.is_empty()).then(|| ("items".to_owned(), json!(picks))));
        let taken: Vec<&String> =
            if picks.is_empty() { candidate.items.keys().collect() } else { picks.iter().collect() };
        let conclusion = self.change_config("catalog add", dry_run, |edit| {
            edit.set(&["sources", &source.name], keys.clone().into())?;
            let next = format!(
                "Nothing is installed until you run `trueup catalog review {0}` and `trueup catalog approve {0}`.",
                source.name
            );
            Ok(vec![format!("The source `{}` brings {}.", source.name, crate::model::text::some_of(&taken)), next])
        })?;
        // An approval with no review in between takes only the version whose items were named here.
        self.note_as_seen(source, &candidate.hash, conclusion.report.run.is_none())?;
        Ok(conclusion)
    }
}
