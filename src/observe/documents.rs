//! Parsed files, kept for as long as they do not change on disk. Many clients and both ends of a write share them.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::document::{Document, Interest, LARGE, Syntax};
use crate::host::files::{self, Stamp};
use crate::host::locked;
use crate::model::{Result, limits};

pub struct Loaded {
    pub document: Document,
    pub metadata: Metadata,
    pub interest: Interest,
}

type Cache = HashMap<(PathBuf, Syntax), Arc<Loaded>>;

#[derive(Default)]
pub struct Documents(Mutex<Cache>);

impl Documents {
    fn cache(&self) -> MutexGuard<'_, Cache> {
        locked(&self.0)
    }

    /// None if there is no such file.
    pub fn load(&self, path: &Path, syntax: Syntax, interest: &Interest) -> Result<Option<Arc<Loaded>>> {
        self.load_for(path, syntax, || interest.clone())
    }

    /// Like [`Self::load`], for an interest that is worked out only if it is needed.
    pub fn load_for(
        &self,
        path: &Path,
        syntax: Syntax,
        interest: impl Fn() -> Interest,
    ) -> Result<Option<Arc<Loaded>>> {
        let cached = self.cache().get(&(path.to_owned(), syntax.lenient())).cloned();
        let earlier =
            cached.as_ref().filter(|cached| !cached.document.is_whole()).map(|cached| cached.interest.clone());
        let widened = || {
            let mut interest = interest();
            earlier.iter().for_each(|earlier| interest.include(earlier));
            interest
        };
        if let Some(cached) = cached {
            let has_enough = earlier.as_ref().is_none_or(|earlier| widened() == *earlier);
            if has_enough && Stamp::of_path(path) == Some(Stamp::of(&cached.metadata)) {
                return Ok(Some(cached));
            }
        }
        self.forget(path);
        let Some((text, metadata)) = files::read_text(path, limits::CLIENT_FILE)? else { return Ok(None) };
        let interest = if text.len() < LARGE { Interest::Whole } else { widened() };
        let document = Document::parse_for(text, syntax, &interest).map_err(|error| error.in_file(path))?;
        Ok(Some(self.keep(path, syntax, Loaded { document, metadata, interest })))
    }

    pub fn keep(&self, path: &Path, syntax: Syntax, loaded: Loaded) -> Arc<Loaded> {
        let loaded = Arc::new(loaded);
        self.cache().insert((path.to_owned(), syntax.lenient()), Arc::clone(&loaded));
        loaded
    }

    pub fn forget(&self, path: &Path) {
        self.cache().retain(|(cached, _), _| cached != path);
    }
}
