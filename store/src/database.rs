//! An ordered map of bytes with atomic, durable writes: on disk, or in memory.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::disk::Disk;
use crate::generation::{Generation, Health};
use crate::pruning::Touched;
use crate::{FORMAT, StoreError};

/// How many pairs are read at a time.
pub(crate) const PAGE: usize = 64;

pub(crate) type Pair = (Vec<u8>, Vec<u8>);
/// New values by key; `None` removes.
pub(crate) type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

pub(crate) struct Database {
    medium: Medium,
    pub(crate) touched: Touched,
}

enum Medium {
    Disk(Box<Disk>),
    Memory(Mutex<Map>),
}

fn lock(map: &Mutex<Map>) -> MutexGuard<'_, Map> {
    map.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Database {
    pub(crate) fn on_disk(disk: Disk) -> Database {
        Database { medium: Medium::Disk(Box::new(disk)), touched: Touched::default() }
    }

    pub(crate) fn in_memory() -> Database {
        Database { medium: Medium::Memory(Mutex::default()), touched: Touched::default() }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.medium {
            Medium::Disk(disk) => Some(disk.path()),
            Medium::Memory(_) => None,
        }
    }

    pub(crate) fn format(&self) -> u32 {
        match &self.medium {
            Medium::Disk(disk) => disk.format(),
            Medium::Memory(_) => FORMAT,
        }
    }

    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match &self.medium {
            Medium::Disk(disk) => disk.with(|generation| generation.get(key)),
            Medium::Memory(map) => Ok(lock(map).get(key).cloned()),
        }
    }

    /// The next few pairs whose keys sort after `after`.
    pub(crate) fn page(&self, after: &[u8]) -> Result<Vec<Pair>, StoreError> {
        match &self.medium {
            Medium::Disk(disk) => disk.with(|generation| generation.page(after)),
            Medium::Memory(map) => {
                let map = lock(map);
                let pairs = map.range::<[u8], _>((Excluded(after), Unbounded)).take(PAGE);
                Ok(pairs.map(|(key, value)| (key.clone(), value.clone())).collect())
            }
        }
    }

    /// Writes all of `changes` or none. Once it returns, they are on the disk.
    pub(crate) fn write(&self, changes: Changes) -> Result<(), StoreError> {
        // After the write, so that a prune copies the new value, and before it can switch.
        let note = || self.touched.note(changes.keys().map(Vec::as_slice));
        match &self.medium {
            Medium::Disk(disk) => {
                disk.raise_format()?;
                disk.with(|generation| {
                    generation.write(changes.clone())?;
                    note();
                    generation.sync()
                })
            }
            Medium::Memory(map) => {
                let mut map = lock(map);
                note();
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

    /// Drops the pairs that `keep` does not want and nobody has touched, and gives their room back.
    pub(crate) fn retain(&self, keep: impl Fn(&[u8], &[u8]) -> bool) -> Result<(), StoreError> {
        match &self.medium {
            Medium::Disk(disk) => disk.retain(keep, &self.touched),
            Medium::Memory(map) => {
                let mut map = lock(map);
                let touched = self.touched.take();
                map.retain(|key, value| keep(key, value) || touched.binary_search(key).is_ok());
                Ok(())
            }
        }
    }

    pub(crate) fn disk_bytes(&self) -> Result<u64, StoreError> {
        match &self.medium {
            Medium::Disk(disk) => disk.bytes(),
            Medium::Memory(_) => Ok(0),
        }
    }

    pub(crate) fn journal_is_intact(&self) -> Result<bool, StoreError> {
        match &self.medium {
            Medium::Disk(disk) => Ok(disk.with(Generation::journal_health)? == Health::Sound),
            Medium::Memory(_) => Ok(true),
        }
    }
}
