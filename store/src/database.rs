//! An ordered map of bytes with atomic, durable writes: on disk, or in memory.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::StoreError;
use crate::disk::Disk;
use crate::generation::{Generation, Health};

/// How many pairs are read at a time.
pub(crate) const PAGE: usize = 64;

pub(crate) type Pair = (Vec<u8>, Vec<u8>);
/// New values by key; `None` removes.
pub(crate) type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

pub(crate) enum Database {
    Disk(Box<Disk>),
    Memory(Mutex<Map>),
}

fn lock(map: &Mutex<Map>) -> MutexGuard<'_, Map> {
    map.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Database {
    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self {
            Database::Disk(disk) => disk.with(|generation| generation.get(key)),
            Database::Memory(map) => Ok(lock(map).get(key).cloned()),
        }
    }

    /// The next few pairs whose keys sort after `after`.
    pub(crate) fn page(&self, after: &[u8]) -> Result<Vec<Pair>, StoreError> {
        match self {
            Database::Disk(disk) => disk.with(|generation| generation.page(after)),
            Database::Memory(map) => {
                let map = lock(map);
                let pairs = map.range::<[u8], _>((Excluded(after), Unbounded)).take(PAGE);
                Ok(pairs.map(|(key, value)| (key.clone(), value.clone())).collect())
            }
        }
    }

    /// Writes all of `changes` or none. Once it returns, they are on the disk.
    pub(crate) fn write(&self, changes: Changes) -> Result<(), StoreError> {
        match self {
            Database::Disk(disk) => disk.with(|generation| {
                generation.write(changes.clone()).and_then(|()| generation.sync())
            }),
            Database::Memory(map) => {
                let mut map = lock(map);
                for (key, value) in changes {
                    match value {
                        Some(value) => map.insert(key, value),
                        None => map.remove(&key),
                    };
                }
                Ok(())
            }
        }
    }

    /// Drops the pairs that `keep` does not want, and gives their room back.
    pub(crate) fn retain(&self, keep: impl Fn(&[u8], &[u8]) -> bool) -> Result<(), StoreError> {
        match self {
            Database::Disk(disk) => disk.retain(keep),
            Database::Memory(map) => {
                lock(map).retain(|key, value| keep(key, value));
                Ok(())
            }
        }
    }

    pub(crate) fn disk_bytes(&self) -> Result<u64, StoreError> {
        match self {
            Database::Disk(disk) => disk.bytes(),
            Database::Memory(_) => Ok(0),
        }
    }

    pub(crate) fn journal_is_intact(&self) -> Result<bool, StoreError> {
        match self {
            Database::Disk(disk) => Ok(disk.with(Generation::journal_health)? == Health::Sound),
            Database::Memory(_) => Ok(true),
        }
    }
}
