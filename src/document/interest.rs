//! Says which parts of a document are needed, so that the rest of a large one is only checked.

use std::collections::BTreeMap;
use std::sync::Arc;

/// In a path, stands for every key whose value has something at the rest of the path.
pub const ANY_KEY: &str = "*";

/// After [`ANY_KEY`], asks for the keys themselves, whatever their values hold.
pub const KEY_ITSELF: &str = "";

/// The parts of a document that will be read or edited.
#[derive(Clone, PartialEq)]
pub enum Interest {
    Whole,
    /// All of a value whose text passes the test, and nothing of any other.
    Tested(Test),
    Members(BTreeMap<String, Interest>),
}

#[derive(Clone)]
pub struct Test {
    /// Tests of the same name pass the same values.
    pub name: String,
    pub passes: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Interest {
    pub fn none() -> Self {
        Self::Members(BTreeMap::new())
    }

    pub fn add(&mut self, path: &[String]) {
        self.add_at(path, &Self::Whole);
    }

    pub fn add_at(&mut self, path: &[String], inner: &Self) {
        self.include(&path.iter().rev().fold(inner.clone(), |inner, key| Self::Members([(key.clone(), inner)].into())));
    }

    pub fn include(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Members(ours), Self::Members(theirs)) => {
                for (key, inner) in theirs {
                    ours.entry(key.clone()).or_insert_with(Self::none).include(inner);
                }
                // What is asked of every key is asked of the named ones too.
                if let Some(of_any) = ours.get(ANY_KEY).cloned() {
                    ours.values_mut().for_each(|inner| inner.include(&of_any));
                }
            }
            (Self::Members(ours), _) if ours.is_empty() => *self = other.clone(),
            (Self::Tested(ours), Self::Tested(theirs)) if ours == theirs => {}
            _ => *self = Self::Whole,
        }
    }
}
