//! Holds a write to the plan that its dry run showed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::Engine;
use crate::host::locked;
use crate::model::{Error, Result};
use crate::plan::Plan;
use crate::plan::saved::{Operation, first_missing};

/// The changes that a dry run would make.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Preview(pub(super) Vec<Operation>);

/// Sees each plan of a run before it is applied.
#[derive(Default)]
pub(super) enum Witness {
    #[default]
    None,
    Records(Mutex<Preview>),
    Expects {
        preview: Preview,
        has_refused: AtomicBool,
    },
}

impl Witness {
    /// `has_begun`: a part of the run has been applied, so the plan is for the rest.
    pub fn see(&self, plan: &Plan, has_begun: bool) -> Result<()> {
        match self {
            Self::None => {}
            Self::Records(seen) => *locked(seen) = Preview(plan.operations()),
            Self::Expects { preview: Preview(expected), has_refused } => {
                let live = plan.operations();
                let dropped = first_missing(expected, &live).filter(|_| !has_begun && !plan.is_gated);
                if let Some(changed) = dropped.or_else(|| first_missing(&live, expected)) {
                    has_refused.store(!has_begun, Ordering::Relaxed);
                    let outcome = if has_begun { "the rest was not" } else { "nothing was" };
                    let message =
                        format!("the {} has changed since the plan was made, so {outcome} applied", changed.what);
                    return Err(Error::new(message).hint("make the plan again").in_file(&changed.path));
                }
            }
        }
        Ok(())
    }
}

impl Engine {
    /// Does a dry run of any use case that writes, and keeps its plan for [`Self::held_to`].
    pub fn previewing<T>(&self, dry_run: impl FnOnce(&Self) -> Result<T>) -> Result<(T, Preview)> {
        let engine = Self { witness: Arc::new(Witness::Records(Mutex::default())), ..self.clone() };
        let outcome = dry_run(&engine)?;
        let Witness::Records(seen) = engine.witness.as_ref() else { unreachable!("it was made above") };
        Ok((outcome, std::mem::take(&mut locked(seen))))
    }

    /// Does the write only if its plan is still the preview's. None if it is not, and then nothing was written.
    pub fn held_to<T>(&self, preview: Preview, write: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        let engine = self.expecting(preview);
        match (write(&engine), engine.witness.as_ref()) {
            (Err(_), Witness::Expects { has_refused, .. }) if has_refused.load(Ordering::Relaxed) => Ok(None),
            (outcome, _) => outcome.map(Some),
        }
    }

    pub(super) fn expecting(&self, preview: Preview) -> Self {
        Self { witness: Arc::new(Witness::Expects { preview, has_refused: AtomicBool::default() }), ..self.clone() }
    }
}
