//! Imports and lists the results of evals.

use std::path::Path;

use serde::Serialize;

use super::Engine;
use crate::document::{Document, Syntax};
use crate::host::files;
use crate::model::text::{some_of, timestamp};
use crate::model::{Digest, Error, Result, limits};
use crate::sessions::evals::{Eval, EvalSummary};
use crate::store::{EvalLink, EvalRecord};

const ID_LENGTH: usize = 16;

#[derive(Debug, Serialize)]
pub struct Imported {
    /// False if the same result was there already.
    pub imported: bool,
    #[serde(flatten)]
    pub eval: EvalSummary,
}

#[derive(Debug, Default)]
pub struct EvalFilter {
    pub skill: Option<String>,
    /// The start of a hash.
    pub revision: Option<String>,
    pub model: Option<String>,
    pub only_comparable: bool,
    pub limit: Option<usize>,
}

impl EvalFilter {
    fn admits(&self, eval: &EvalSummary) -> bool {
        let link = eval.link.as_ref();
        self.skill.as_ref().is_none_or(|skill| link.is_some_and(|link| link.skill == *skill || link.skill_id == *skill))
            && self
                .revision
                .as_ref()
                .is_none_or(|hash| link.is_some_and(|link| link.revision.starts_with(&hash.to_lowercase())))
            && self.model.as_ref().is_none_or(|model| eval.model.as_ref() == Some(model))
            && (eval.comparable || !self.only_comparable)
    }
}

impl Engine {
    /// `revision` names a skill and the start of a hash. That revision is then kept for good.
    pub fn import_eval(&self, file: &Path, revision: Option<(&str, &str)>, dry_run: bool) -> Result<Imported> {
        let path = self.host.absolute(file);
        let missing =
            || Error::new("does not exist").hint("give the path of an `aggregate-result.json`").in_file(&path);
        let (text, _) = files::read_text(&path, limits::CLIENT_FILE)?.ok_or_else(missing)?;
        let result = Document::parse(text, Syntax::Json).map_err(|error| error.in_file(&path))?.value().clone();
        // By value, so that a copy with other line ends or indentation is the same result.
        let id = Digest::of_value(&result).as_str()[..ID_LENGTH].to_owned();
        let linked =
            revision.map(|(skill, hash)| self.skill_history(skill).map(|history| (history, hash))).transpose()?;
        let link = linked.as_ref().map(|(history, hash)| history.link_to(hash)).transpose()?;
        let now = timestamp(self.host.now);
        let record = EvalRecord::new(id, now, link, result);
        let eval = Eval::of(record.clone()).map_err(|error| error.in_file(&path))?.summary;

        let _held = (!dry_run).then(|| self.store.lock()).transpose()?;
        if let Some(earlier) = self.store.eval(&record.id)? {
            if record.link.is_some() && record.link != earlier.link {
                return Err(relinked(&earlier.id, earlier.link.as_ref()));
            }
            return Ok(Imported { imported: false, eval: Eval::of(earlier)?.summary });
        }
        if !dry_run {
            linked.iter().zip(&record.link).try_for_each(|((history, _), link)| history.hold(link))?;
            self.store.save_eval(&record)?;
        }
        Ok(Imported { imported: true, eval })
    }

    /// The latest run first.
    pub fn evals(&self, filter: &EvalFilter) -> Result<Vec<EvalSummary>> {
        let mut all = Vec::new();
        for id in self.store.eval_ids()? {
            let eval = self.store.eval(&id)?.map(Eval::of).transpose()?;
            all.extend(eval.map(|eval| eval.summary).filter(|summary| filter.admits(summary)));
        }
        all.sort_by(|a, b| (&b.started_at, &b.imported_at).cmp(&(&a.started_at, &a.imported_at)));
        all.truncate(filter.limit.unwrap_or(usize::MAX));
        Ok(all)
    }

    /// The eval whose id starts like this.
    pub fn eval(&self, prefix: &str) -> Result<Eval> {
        let mut ids = self.store.eval_ids()?;
        ids.retain(|id| id.starts_with(&prefix.to_lowercase()));
        let unknown = || Error::new(format!("there is no eval `{prefix}`")).hint("`trueup eval list` lists them");
        match ids.as_slice() {
            [] => Err(unknown()),
            [id] => Eval::of(self.store.eval(id)?.ok_or_else(unknown)?),
            _ => Err(Error::new(format!("several evals start with `{prefix}`"))
                .hint(format!("write more of one of {}", some_of(&ids)))),
        }
    }
}

fn relinked(id: &str, link: Option<&EvalLink>) -> Error {
    let tie = |link: &EvalLink| format!("tied to revision {:.8} of `{}`", link.revision, link.skill);
    let how = link.map_or_else(|| "with no link to a revision".to_owned(), tie);
    Error::new(format!("this result is already imported as {id}, {how}"))
        .hint("an import's link cannot be changed; run the eval again to get a result for this revision")
}
