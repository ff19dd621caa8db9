//! An ordered map of bytes with atomic, durable writes: sled, or memory.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::StoreError;
use crate::directory::Directory;

pub(crate) type Pair = (Vec<u8>, Vec<u8>);
/// New values by key; `None` removes.
pub(crate) type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(crate) enum Database {
    /// The database is closed before the folder is unlocked.
    Disk(RwLock<sled::Db>, Folder),
    Memory(RwLock<BTreeMap<Vec<u8>, Vec<u8>>>),
}

/// Where generations are kept, and how they are opened.
pub(crate) struct Folder {
    directory: Directory,
    cache_bytes: u64,
}

fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

impl Folder {
    fn open(&self, generation: &Path) -> io::Result<sled::Db> {
        // `flush` survives a kill, but only the periodic flusher asks the disk to sync: it stays on.
        let config = sled::Config::new().flush_every_ms(Some(500));
        Ok(config.path(generation).cache_capacity(self.cache_bytes).open()?)
    }

    /// Makes the next generation out of `pairs`.
    fn generate(
        &self,
        pairs: impl Iterator<Item = sled::Result<(sled::IVec, sled::IVec)>>,
    ) -> io::Result<sled::Db> {
        let path = self.directory.next()?;
        let fill = || {
            let db = self.open(&path)?;
            for pair in pairs {
                let (key, value) = pair?;
                db.insert(key, value)?;
            }
            db.flush()?;
            self.directory.complete(&path)?;
            Ok(db)
        };
        fill().inspect_err(|_| drop(std::fs::remove_dir_all(&path)))
    }

    fn failed(&self, cause: impl Into<io::Error>) -> StoreError {
        StoreError::Io { path: self.directory.path().to_owned(), cause: cause.into() }
    }
}

impl Database {
    pub(crate) fn open(path: &Path, memory: usize) -> Result<Database, StoreError> {
        // sled counts its cache in bytes on disk, and takes up to four times that.
        let cache_bytes = (memory as u64 / 4).clamp(4 << 20, 128 << 20);
        let folder = Folder { directory: Directory::open(path)?, cache_bytes };
        let db = folder.directory.current().and_then(|current| match current {
            Some(generation) => folder.open(&generation),
            None => folder.generate(std::iter::empty()),
        });
        Ok(Database::Disk(RwLock::new(db.map_err(|cause| folder.failed(cause))?), folder))
    }

    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self {
            Database::Memory(map) => Ok(read(map).get(key).cloned()),
            Database::Disk(db, folder) => {
                let value = read(db).get(key).map_err(|cause| folder.failed(cause))?;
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
            Database::Disk(db, folder) => (read(db).range::<&[u8], _>(range).take(PAGE))
                .map(|pair| pair.map(|(key, value)| (key.to_vec(), value.to_vec())))
                .collect::<Result<_, _>>()
                .map_err(|cause| folder.failed(cause)),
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
            Database::Disk(db, folder) => {
                let mut batch = sled::Batch::default();
                for (key, value) in changes {
                    match value {
                        Some(value) => batch.insert(key, value),
                        None => batch.remove(key),
                    }
                }
                let db = read(db);
                let written = db.apply_batch(batch).and_then(|()| db.flush());
                written.map(drop).map_err(|cause| folder.failed(cause))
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
            Database::Disk(db, folder) => {
                let pairs = read(db).iter();
                let kept = pairs.filter(|pair| pair.as_ref().map_or(true, |(k, v)| keep(k, v)));
                let next = folder.generate(kept).map_err(|cause| folder.failed(cause))?;
                *db.write().unwrap_or_else(PoisonError::into_inner) = next;
                // What cannot be removed now is removed at the next start.
                let _ = folder.directory.current();
                Ok(())
            }
        }
    }

    pub(crate) fn disk_bytes(&self) -> Result<u64, StoreError> {
        match self {
            Database::Memory(_) => Ok(0),
            Database::Disk(_, folder) => {
                folder.directory.disk_bytes().map_err(|cause| folder.failed(cause))
            }
        }
    }
}
