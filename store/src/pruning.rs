//! Dropping records while the store's owner carries on.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{StoreStats, UnitRecord};

use crate::{Reader, StoreError, record};

/// While a prune is under way, the keys that others have read or written. Whatever the prune makes of
/// them, somebody needs them now.
#[derive(Default)]
pub(crate) struct Touched(Mutex<Option<BTreeSet<Vec<u8>>>>);

impl Touched {
    fn keys(&self) -> MutexGuard<'_, Option<BTreeSet<Vec<u8>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note<'k>(&self, keys: impl IntoIterator<Item = &'k [u8]>) {
        if let Some(touched) = &mut *self.keys() {
            touched.extend(keys.into_iter().map(<[u8]>::to_vec));
        }
    }

    /// Those since this was last asked, in order.
    pub(crate) fn take(&self) -> Vec<Vec<u8>> {
        self.keys().iter_mut().flat_map(std::mem::take).collect()
    }
}

/// A prune that has begun. Nothing that is read or written from now on is dropped.
pub struct Pruning {
    /// What is read through it does not count as needed.
    pub reader: Reader,
    /// A record of positions stays if one of them was found at this time or later.
    pub positions_since_ms: u64,
}

/// Is given a unit's [key](qfarm_proto::UnitKey) and its record, or a network's name.
type Keep<'a> = &'a dyn Fn(&[u8], Option<&UnitRecord>) -> bool;

impl Reader {
    /// `None` while another is under way.
    pub fn begin_prune(&self) -> Option<Pruning> {
        let mut keys = self.database.touched.keys();
        keys.is_none().then(|| {
            *keys = Some(BTreeSet::new());
            Pruning { reader: Reader { is_pruning: true, ..self.clone() }, positions_since_ms: 0 }
        })
    }
}

impl Pruning {
    /// Rewrites the store without damaged records, and without the units and networks that `keep`
    /// does not want. An error leaves the store as it was.
    pub fn finish(&self, keep: Keep<'_>) -> Result<(), StoreError> {
        self.reader.database.retain(|key, value| self.keeps(key, value, keep))
    }

    /// What the store would hold after that.
    pub fn preview(&self, keep: Keep<'_>) -> Result<StoreStats, StoreError> {
        self.reader.stats_of(|key, value| self.keeps(key, value, keep))
    }

    fn keeps(&self, key: &[u8], value: &[u8], keep: Keep<'_>) -> bool {
        match record::decode_entry(self.reader.schema, key, value).map(|entry| entry?.kind) {
            Ok(Some(Kind::Answers(record))) => keep(&key[1..], Some(&record)),
            Ok(Some(Kind::Network(_))) => keep(&key[1..], None),
            Ok(Some(Kind::Positions(record))) => {
                record.positions.iter().any(|position| position.time_ms >= self.positions_since_ms)
            }
            Ok(Some(Kind::Job(_) | Kind::Worker(_) | Kind::Lesson(_)) | None) => true,
            Err(_) => false,
        }
    }
}

impl Drop for Pruning {
    fn drop(&mut self) {
        *self.reader.database.touched.keys() = None;
    }
}
