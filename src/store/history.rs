//! Past revisions of skills, in one SQLite file. Each file's content is kept once, under its hash.
//!
//! SQLite's transactions are what let it survive a kill at any point and two writers at once.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use serde::Serialize;

use super::Store;
use crate::host::{files, private_file_options, replace};
use crate::model::{Digest, Error, Result};

const VERSION: u32 = 1;
const KEPT: usize = 100;

const SCHEMA: &str = "
    CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE files (
        revision TEXT NOT NULL, path TEXT NOT NULL, blob TEXT NOT NULL, executable INTEGER NOT NULL,
        PRIMARY KEY (revision, path)
    ) WITHOUT ROWID;
    CREATE INDEX files_by_blob ON files (blob);
    CREATE TABLE skills (id TEXT PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, fingerprint TEXT) WITHOUT ROWID;
    CREATE TABLE captures (
        number INTEGER PRIMARY KEY, skill TEXT NOT NULL, revision TEXT NOT NULL, captured_at TEXT NOT NULL,
        files INTEGER NOT NULL, bytes INTEGER NOT NULL, partial INTEGER NOT NULL, is_held INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX captures_by_skill ON captures (skill, number);
    CREATE INDEX captures_by_revision ON captures (revision);
";

#[derive(Clone, PartialEq, Eq)]
pub struct SavedFile {
    pub path: String,
    pub bytes: Vec<u8>,
    pub executable: bool,
    hash: Digest,
}

impl SavedFile {
    pub fn new(path: String, bytes: Vec<u8>, executable: bool) -> Self {
        Self { hash: Digest::of(&bytes), path, bytes, executable }
    }
}

#[derive(Default)]
pub struct Content {
    pub files: Vec<SavedFile>,
    /// Some of the skill's files are not in it.
    pub partial: bool,
}

impl Content {
    pub fn file(&self, path: &str) -> Option<&SavedFile> {
        self.files.iter().find(|file| file.path == path)
    }

    pub fn hash(&self) -> Digest {
        let mut lines: Vec<String> =
            self.files.iter().map(|file| format!("{}\0{}\0{}\0", file.path, file.hash, file.executable)).collect();
        lines.sort();
        Digest::of(lines.concat() + if self.partial { "partial" } else { "" })
    }
}

/// A skill as the history knows it.
#[derive(Debug, Clone, Serialize)]
pub struct Archived {
    /// Its real path or, for a skill of a plugin or source, a name that outlasts their updates.
    pub id: String,
    pub name: String,
    /// Where it was last seen.
    pub path: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Revision {
    pub hash: String,
    pub captured_at: String,
    pub files: u32,
    pub bytes: i64,
    pub partial: bool,
}

pub struct History(Connection);

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::new(format!("the history of skills cannot be used: {error}"))
    }
}

impl Store {
    /// Unless `creates` is set, a history that does not exist yet is an empty one in memory.
    pub fn history(&self, creates: bool) -> Result<History> {
        let path = self.folder.join("history.db");
        // Closing any handle of the file would drop SQLite's locks on it.
        if creates && !files::exists(&path) {
            replace::create_private_folder(&self.folder)?;
            self.keep_out_of_git()?;
            private_file_options().write(true).open(&path)?;
        }
        let opened = if files::exists(&path) { Connection::open(&path) } else { Connection::open_in_memory() };
        History::prepared(opened?).map_err(|error| error.in_file(&path))
    }
}

impl History {
    fn prepared(mut connection: Connection) -> Result<Self> {
        connection.busy_timeout(Duration::from_secs(120))?;
        let version =
            |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
        if version(&connection)? == 0 {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if version(&transaction)? == 0 {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            }
            transaction.commit()?;
        }
        super::check_version(version(&connection)?, VERSION).map(|()| Self(connection))
    }

    /// For each skill, what its files looked like from outside when they were last read.
    pub fn fingerprints(&self) -> Result<HashMap<String, String>> {
        let mut query = self.0.prepare("SELECT id, fingerprint FROM skills WHERE fingerprint IS NOT NULL")?;
        Ok(query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
    }

    /// Every skill, with its number of revisions.
    pub fn skills(&self) -> Result<Vec<(Archived, u32)>> {
        let mut query = self.0.prepare(
            "SELECT id, name, path, (SELECT count(*) FROM captures WHERE skill = id) FROM skills ORDER BY name, id",
        )?;
        let rows = query.query_map([], |row| {
            Ok((Archived { id: row.get(0)?, name: row.get(1)?, path: row.get(2)? }, row.get(3)?))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Newest first.
    pub fn revisions(&self, skill: &str) -> Result<Vec<Revision>> {
        let mut query = self.0.prepare(
            "SELECT revision, captured_at, files, bytes, partial FROM captures WHERE skill = ? ORDER BY number DESC",
        )?;
        let rows = query.query_map([skill], |row| {
            Ok(Revision {
                hash: row.get(0)?,
                captured_at: row.get(1)?,
                files: row.get(2)?,
                bytes: row.get(3)?,
                partial: row.get(4)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn content(&self, revision: &Revision) -> Result<Content> {
        let mut query = self.0.prepare(
            "SELECT path, bytes, executable FROM files JOIN blobs ON hash = blob WHERE revision = ? ORDER BY path",
        )?;
        let files =
            query.query_map([&revision.hash], |row| Ok(SavedFile::new(row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let content = Content { files: files.collect::<Result<_, _>>()?, partial: revision.partial };
        let damaged = || {
            Error::new(format!("revision {} is damaged in the history", revision.hash)).hint("choose another revision")
        };
        (content.hash().as_str() == revision.hash).then_some(content).ok_or_else(damaged)
    }

    /// Keeps a revision for good, whatever the limit, as for one that an eval result is tied to.
    pub fn hold(&self, skill: &str, hash: &str) -> Result<()> {
        let newest = "SELECT max(number) FROM captures WHERE skill = ? AND revision = ?";
        Ok(self
            .0
            .execute(&format!("UPDATE captures SET is_held = 1 WHERE number = ({newest})"), [skill, hash])
            .map(drop)?)
    }

    pub fn begin(&mut self) -> Result<Saving<'_>> {
        Ok(Saving(self.0.transaction_with_behavior(TransactionBehavior::Immediate)?))
    }
}

/// Nothing that it saves counts until it is committed.
pub struct Saving<'a>(Transaction<'a>);

impl Saving<'_> {
    fn run(&self, statement: &str, values: impl rusqlite::Params) -> Result<usize> {
        Ok(self.0.prepare_cached(statement)?.execute(values)?)
    }

    /// Gives the revisions of a skill that has moved to the skill in its new place, unless that has some of its own.
    pub fn hand_over(&self, old: &Archived, new: &Archived) -> Result<()> {
        let moved =
            "UPDATE captures SET skill = ?2 WHERE skill = ?1 AND NOT EXISTS (SELECT 1 FROM skills WHERE id = ?2)";
        if self.run(moved, [&old.id, &new.id])? > 0 {
            self.run("DELETE FROM skills WHERE id = ?", [&old.id])?;
        }
        Ok(())
    }

    /// Returns whether the content was new, and so became a revision.
    pub fn save(&self, skill: &Archived, fingerprint: Option<&str>, content: &Content, now: &str) -> Result<bool> {
        self.run(
            "INSERT OR REPLACE INTO skills VALUES (?, ?, ?, ?)",
            params![skill.id, skill.name, skill.path, fingerprint],
        )?;
        let hash = content.hash().to_string();
        let mut latest =
            self.0.prepare_cached("SELECT revision FROM captures WHERE skill = ? ORDER BY number DESC LIMIT 1")?;
        if latest.query_row([&skill.id], |row| row.get::<_, String>(0)).optional()?.as_ref() == Some(&hash) {
            return Ok(false);
        }
        for file in &content.files {
            self.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![file.hash.as_str(), file.bytes])?;
            self.run(
                "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)",
                params![hash, file.path, file.hash.as_str(), file.executable],
            )?;
        }
        let bytes: i64 = content.files.iter().map(|file| file.bytes.len() as i64).sum();
        let capture = params![skill.id, hash, now, content.files.len() as u32, bytes, content.partial];
        self.run(
            "INSERT INTO captures (skill, revision, captured_at, files, bytes, partial) VALUES (?, ?, ?, ?, ?, ?)",
            capture,
        )?;
        self.prune(&skill.id).map(|()| true)
    }

    /// Past the limit, a revision that repeats a newer one goes first, and then the oldest.
    fn prune(&self, skill: &str) -> Result<()> {
        let mut count = self.0.prepare_cached("SELECT count(*) FROM captures WHERE skill = ? AND NOT is_held")?;
        for _ in KEPT..count.query_row([skill], |row| row.get::<_, u32>(0))? as usize {
            let mut evict = self.0.prepare_cached(
                "DELETE FROM captures WHERE number = (
                    SELECT number FROM captures AS old WHERE skill = ?1 AND NOT is_held
                    ORDER BY NOT EXISTS (SELECT 1 FROM captures WHERE skill = ?1 AND revision = old.revision AND number > old.number), number
                    LIMIT 1
                ) RETURNING revision",
            )?;
            let revision: String = evict.query_row([skill], |row| row.get(0))?;
            let mut forget = self.0.prepare_cached("DELETE FROM files WHERE revision = ?1 AND NOT EXISTS (SELECT 1 FROM captures WHERE revision = ?1) RETURNING blob")?;
            for blob in forget.query_map([revision], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()? {
                self.run(
                    "DELETE FROM blobs WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM files WHERE blob = ?1)",
                    [blob],
                )?;
            }
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }
}

impl Archived {
    /// It comes from a plugin or a source, so its files are not the user's to change.
    pub fn is_delivered(&self) -> bool {
        self.id != self.path
    }

    pub fn exists(&self) -> bool {
        files::exists(&Path::new(&self.path).join("SKILL.md"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_repeats_go_first_and_held_revisions_stay() {
        let mut history = History::prepared(Connection::open_in_memory().unwrap()).unwrap();
        let skill = Archived { id: "tea".into(), name: "tea".into(), path: "tea".into() };
        let content = |number: usize| Content {
            files: vec![SavedFile::new("SKILL.md".into(), number.to_string().into(), false)],
            partial: false,
        };
        let save = |history: &mut History, numbers: &mut dyn Iterator<Item = usize>| {
            let saving = history.begin().unwrap();
            numbers.for_each(|number| assert!(saving.save(&skill, None, &content(number), "now").unwrap()));
            saving.commit().unwrap();
        };
        let times_kept = |history: &History, number| {
            history
                .revisions("tea")
                .unwrap()
                .iter()
                .filter(|revision| revision.hash == content(number).hash().as_str())
                .count()
        };
        save(&mut history, &mut (0..100).chain([50]));
        assert_eq!((times_kept(&history, 0), times_kept(&history, 50)), (1, 1));

        history.hold("tea", content(0).hash().as_str()).unwrap();
        save(&mut history, &mut (100..103));
        assert_eq!([0, 1, 2, 3].map(|number| times_kept(&history, number)), [1, 0, 0, 1]);
        let blobs: u32 = history.0.query_row("SELECT count(*) FROM blobs", [], |row| row.get(0)).unwrap();
        assert_eq!(blobs, 101);
    }
}
