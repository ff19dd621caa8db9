//! One sled database and its journal, kept in step.

use std::collections::HashSet;
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sled::Transactional;
use sled::transaction::TransactionError;

use crate::database::{Changes, PAGE, Pair};
use crate::journal::{Commits, Journal};
use crate::parallel::look_up;
use crate::patience::{Closing, first_to_end, wait_until_closed};
use crate::record::NETWORK;

/// The key, before all others, under which sled holds two offsets into the journal: how far it has
/// been written, and how far it was found to be in step when it was last opened.
const BOOKMARK: &[u8] = &[0];

/// The one that sled locks.
const SLED_FILE: &str = "db";

const COMPARED_AT_ONCE: usize = 4096;

pub(crate) fn journal_path(generation: &Path) -> PathBuf {
    generation.join("journal")
}

pub(crate) struct Generation {
    pub(crate) path: PathBuf,
    trees: Closing<Trees>,
    journal: Mutex<Journal>,
    verified: u64,
}

struct Trees {
    db: sled::Db,
    /// sled writes a leaf anew after a few changes to it, so networks must share none with records
    /// that change.
    networks: sled::Tree,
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

fn is_network(key: &[u8]) -> bool {
    key.first() == Some(&NETWORK)
}

impl Generation {
    pub(crate) fn open(path: &Path, cache_bytes: u64) -> io::Result<Generation> {
        wait_until_closed(&path.join(SLED_FILE));
        let db = Closing::new(sled::Config::new().path(path).cache_capacity(cache_bytes).open()?);
        let trees =
            Closing::new(Trees { networks: db.open_tree("networks")?, db: db.into_inner() });
        let journal = Mutex::new(Journal::open(&journal_path(path))?);
        Ok(Generation { path: path.to_owned(), trees, journal, verified: 0 })
    }

    /// Checks what sled has just recovered against the journal, and redoes what it lacks at the end.
    pub(crate) fn recover(&mut self) -> io::Result<Health> {
        let bookmark = self.trees.db.get(BOOKMARK)?.unwrap_or_default();
        let offset = |index: usize| {
            bookmark.as_chunks().0.get(index).map_or(0, |&bytes| u64::from_be_bytes(bytes))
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
            self.flush()?;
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
                self.tree_of(key).get(key).map(|found| found.as_deref() == value.as_deref())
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
        Ok(self.tree_of(key).get(key)?.map(|value| value.to_vec()))
    }

    pub(crate) fn page(&self, after: &[u8]) -> io::Result<Vec<Pair>> {
        let page_of = |tree: &sled::Tree| {
            let pairs = tree.range::<&[u8], _>((Excluded(after.max(BOOKMARK)), Unbounded));
            let pairs = pairs.map(|pair| pair.map(|(key, value)| (key.to_vec(), value.to_vec())));
            pairs.take(PAGE).collect::<Result<Vec<_>, _>>()
        };
        let mut page = page_of(&self.trees.db)?;
        if page.get(PAGE - 1).is_none_or(|(last, _)| last.first() > Some(&NETWORK)) {
            page.extend(page_of(&self.trees.networks)?);
            page.sort_unstable();
            page.truncate(PAGE);
        }
        Ok(page)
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
        self.flush()
    }

    fn flush(&self) -> io::Result<()> {
        first_to_end(|| {
            let db = self.trees.db.clone();
            move || Ok(db.flush().map(drop)?)
        })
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
        let (mut batch, mut networks) = (sled::Batch::default(), None::<sled::Batch>);
        batch.insert(BOOKMARK, [written, self.verified].map(u64::to_be_bytes).concat());
        for (key, value) in changes {
            let batch =
                if is_network(&key) { networks.get_or_insert_default() } else { &mut batch };
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        let Some(networks) = networks else { return Ok(self.trees.db.apply_batch(batch)?) };
        let applied = (&*self.trees.db, &self.trees.networks).transaction(|trees| {
            trees.0.apply_batch(&batch)?;
            Ok(trees.1.apply_batch(&networks)?)
        });
        applied.map_err(|(TransactionError::Abort(cause) | TransactionError::Storage(cause))| {
            io::Error::from(cause)
        })
    }

    fn tree_of(&self, key: &[u8]) -> &sled::Tree {
        if is_network(key) { &self.trees.networks } else { &self.trees.db }
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
