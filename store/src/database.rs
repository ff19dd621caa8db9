//! An ordered map of bytes with atomic, durable writes: sled, or memory.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::StoreError;
use crate::directory::Directory;

/// sled's own reckoning. It takes several times as much.
const CACHE_BYTES: u64 = 8 << 20;

pub(crate) type Pair = (Vec<u8>, Vec<u8>);
/// New values by key; `None` removes.
pub(crate) type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(crate) enum Database {
    /// The database is closed before the folder is unlocked.
    Disk(RwLock<sled::Db>, Directory),
    Memory(RwLock<BTreeMap<Vec<u8>, Vec<u8>>>),
}

fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn open_sled(path: &Path) -> io::Result<sled::Db> {
    // `flush` survives a kill, but only the periodic flusher asks the disk to sync: it stays on.
    let config =
        sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(Some(500));
    Ok(config.open()?)
}

/// Makes the next generation out of `pairs`.
fn generate(
    directory: &Directory,
    pairs: impl Iterator<Item = sled::Result<(sled::IVec, sled::IVec)>>,
) -> io::Result<sled::Db> {
    let path = directory.next()?;
    let fill = || {
        let db = open_sled(&path)?;
        for pair in pairs {
            let (key, value) = pair?;
            db.insert(key, value)?;
        }
        db.flush()?;
        directory.complete(&path)?;
        Ok(db)
    };
    fill().inspect_err(|_| drop(std::fs::remove_dir_all(&path)))
}

impl Database {
    pub(crate) fn open(path: &Path) -> Result<Database, StoreError> {
        let directory = Directory::open(path)?;
        let db = directory.current().and_then(|current| match current {
            Some(generation) => open_sled(&generation),
            None => generate(&directory, std::iter::empty()),
        });
        let db = db.map_err(|cause| StoreError::Io { path: path.to_owned(), cause })?;
        Ok(Database::Disk(RwLock::new(db), directory))
    }

    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self {
            Database::Memory(map) => Ok(read(map).get(key).cloned()),
            Database::Disk(db, directory) => {
                let value = read(db).get(key).map_err(|cause| failed(directory, cause))?;
                Ok(value.map(|value| value.to_vec()))
            }
        }
    }

    /// The next few pairs whose keys sort after `after`.
    pub(crate) fn page(&self, after: &[u8]) -> Result<Vec<Pair>, StoreError> {
        const PAGE: usize = 64;
        let range = (Excluded(after), Unbounded);
        match self {
            Database::Memory(map) => {
                let map = read(map);
                let pairs = map.range::<[u8], _>(range).take(PAGE);
                Ok(pairs.map(|(key, value)| (key.clone(), value.clone())).collect())
            }
            Database::Disk(db, directory) => (read(db).range::<&[u8], _>(range).take(PAGE))
                .map(|pair| pair.map(|(key, value)| (key.to_vec(), value.to_vec())))
                .collect::<Result<_, _>>()
                .map_err(|cause| failed(directory, cause)),
        }
    }

    /// Writes all of `changes` or none. Once it returns, no kill of this process can lose them.
    pub(crate) fn write(&self, changes: Changes) -> Result<(), StoreError> {
        match self {
            Database::Memory(map) => {
                let mut map = map.write().unwrap_or_else(PoisonError::into_inner);
                for (key, value) in changes {
                    match value {
                        Some(value) => map.insert(key, value),
                        None => map.remove(&key),
                    };
                }
                Ok(())
            }
            Database::Disk(db, directory) => {
                let mut batch = sled::Batch::default();
                for (key, value) in changes {
                    match value {
                        Some(value) => batch.insert(key, value),
                        None => batch.remove(key),
                    }
                }
                let db = read(db);
                let written = db.apply_batch(batch).and_then(|()| db.flush());
                written.map(drop).map_err(|cause| failed(directory, cause))
            }
        }
    }

    /// Drops the pairs that `keep` does not want. sled hardly ever shrinks its file, so the rest is
    /// copied to a new generation.
    pub(crate) fn retain(&self, keep: impl Fn(&[u8], &[u8]) -> bool) -> Result<(), StoreError> {
        match self {
            Database::Memory(map) => {
                let mut map = map.write().unwrap_or_else(PoisonError::into_inner);
                map.retain(|key, value| keep(key, value));
                Ok(())
            }
            Database::Disk(db, directory) => {
                let pairs = read(db).iter();
                let kept = pairs.filter(|pair| pair.as_ref().map_or(true, |(k, v)| keep(k, v)));
                let next = generate(directory, kept).map_err(|cause| failed(directory, cause))?;
                *db.write().unwrap_or_else(PoisonError::into_inner) = next;
                // What cannot be removed now is removed at the next start.
                let _ = directory.current();
                Ok(())
            }
        }
    }

    pub(crate) fn disk_bytes(&self) -> Result<u64, StoreError> {
        match self {
            Database::Memory(_) => Ok(0),
            Database::Disk(_, directory) => {
                directory.disk_bytes().map_err(|cause| failed(directory, cause))
            }
        }
    }
}

fn failed(directory: &Directory, cause: impl Into<io::Error>) -> StoreError {
    StoreError::Io { path: directory.path().to_owned(), cause: cause.into() }
}
