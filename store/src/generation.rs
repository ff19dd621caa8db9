//! One sled database and its journal, kept in step.

use std::collections::HashSet;
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::database::{Changes, PAGE, Pair};
use crate::journal::{Commits, Journal};
use crate::parallel::look_up;

/// The key, before all others, under which sled holds two offsets into the journal: how far it has
/// been written, and how far it was found to be in step when it was last opened.
const BOOKMARK: &[u8] = &[0];

const COMPARED_AT_ONCE: usize = 4096;

pub(crate) fn journal_path(generation: &Path) -> PathBuf {
    generation.join("journal")
}

pub(crate) struct Generation {
    pub(crate) path: PathBuf,
    db: sled::Db,
    journal: Mutex<Journal>,
    verified: u64,
}

/// Which of the two copies is still to be believed.
#[derive(PartialEq, Eq)]
pub(crate) enum Health {
    Sound,
    JournalDamaged,
}

/// What sled's own damage reads as.
pub(crate) fn corrupt(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

impl Generation {
    pub(crate) fn open(path: &Path, cache_bytes: u64) -> io::Result<Generation> {
        let db = sled::Config::new().path(path).cache_capacity(cache_bytes).open()?;
        let journal = Mutex::new(Journal::open(&journal_path(path))?);
        Ok(Generation { path: path.to_owned(), db, journal, verified: 0 })
    }

    /// Checks what sled has just recovered against the journal, and redoes what it lacks at the end.
    pub(crate) fn recover(&mut self) -> io::Result<Health> {
        let bookmark = self.db.get(BOOKMARK)?.unwrap_or_default();
        let offset = |index: usize| {
            bookmark.as_chunks().0.get(index).map_or(0, |&it| u64::from_be_bytes(it))
        };
        let (written, verified) = (offset(0), offset(1));

        let mut commits = Commits::open(&journal_path(&self.path), verified)?;
        let agrees = self.agrees_with(&mut commits, written)?;
        if commits.damaged || commits.end != written || self.journal().len() < written {
            return Ok(Health::JournalDamaged);
        }
        if !agrees {
            return Err(corrupt("sled has lost records"));
        }

        self.verified = verified;
        while let Some(changes) = commits.next()? {
            self.apply(changes, commits.end)?;
        }
        self.verified = commits.end;
        if self.journal().len() > commits.end {
            self.journal().truncate(commits.end)?;
        }
        if verified < commits.end {
            self.apply(Changes::new(), commits.end)?;
            self.db.flush()?;
        }
        Ok(if commits.damaged { Health::JournalDamaged } else { Health::Sound })
    }

    /// Whether each key in the commits up to `end` has the last value that they gave it.
    fn agrees_with(&self, commits: &mut Commits, end: u64) -> io::Result<bool> {
        let mut differing = HashSet::new();
        loop {
            let mut changes = Vec::new();
            while changes.len() < COMPARED_AT_ONCE
                && commits.end < end
                && let Some(commit) = commits.next()?
            {
                changes.extend(commit);
            }
            if changes.is_empty() {
                return Ok(differing.is_empty());
            }
            let same = look_up(&changes, |(key, value)| {
                self.db.get(key).map(|found| found.as_deref() == value.as_deref())
            })?;
            for ((key, _), same) in changes.into_iter().zip(same) {
                if same {
                    differing.remove(&key);
                } else {
                    differing.insert(key);
                }
            }
        }
    }

    pub(crate) fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        Ok(self.db.get(key)?.map(|value| value.to_vec()))
    }

    pub(crate) fn page(&self, after: &[u8]) -> io::Result<Vec<Pair>> {
        let pairs =
            self.db.range::<&[u8], _>((Excluded(after.max(BOOKMARK)), Unbounded)).take(PAGE);
        pairs.map(|pair| Ok(pair.map(|(key, value)| (key.to_vec(), value.to_vec()))?)).collect()
    }

    /// Writes to both copies. Nothing is safe until [`Generation::sync`].
    pub(crate) fn write(&self, changes: Changes) -> io::Result<()> {
        let mut journal = self.journal();
        journal.append(&changes)?;
        self.apply(changes, journal.len())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        // sled's flush survives a kill, but does not ask the disk to sync. The journal's does.
        self.journal().sync()?;
        Ok(self.db.flush().map(drop)?)
    }

    /// Whether every frame of the journal is intact.
    pub(crate) fn journal_health(&self) -> io::Result<Health> {
        let len = self.journal().len();
        let mut commits = Commits::open(&journal_path(&self.path), 0)?;
        while commits.end < len && commits.next()?.is_some() {}
        Ok(if commits.damaged || commits.end != len {
            Health::JournalDamaged
        } else {
            Health::Sound
        })
    }

    fn apply(&self, changes: Changes, written: u64) -> io::Result<()> {
        let mut batch = sled::Batch::default();
        batch.insert(BOOKMARK, [written, self.verified].map(u64::to_be_bytes).concat());
        for (key, value) in changes {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        Ok(self.db.apply_batch(batch)?)
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
