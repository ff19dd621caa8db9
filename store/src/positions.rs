//! What searches have found of positions. Each shelf is a hash table of records, so its room is bounded.

use std::collections::BTreeMap;

use qfarm_proto::Invalid;
use qfarm_proto::pb::{KnownPosition, PositionRecord};

use crate::{Reader, Store, StoreError, record};

const BUCKET_BITS: u32 = 17;
const PER_BUCKET: usize = 4;

fn bucket_of(hash: u64) -> u32 {
    (hash >> (u64::BITS - BUCKET_BITS)) as u32
}

fn key(shelf: u64, hash: u64) -> Vec<u8> {
    [&[record::POSITIONS][..], &shelf.to_be_bytes(), &bucket_of(hash).to_be_bytes()].concat()
}

pub(crate) fn key_of(record: &PositionRecord) -> Vec<u8> {
    key(record.shelf, record.positions.first().map_or(0, |position| position.hash))
}

pub(crate) fn check(record: &PositionRecord) -> Result<(), Invalid> {
    let positions = &record.positions;
    let is_one_bucket =
        positions.windows(2).all(|pair| bucket_of(pair[0].hash) == bucket_of(pair[1].hash));
    if !(1..=PER_BUCKET).contains(&positions.len()) || !is_one_bucket {
        return Err(Invalid(format!("a record has 1 to {PER_BUCKET} positions of like hashes")));
    }
    positions.iter().try_for_each(|position| record::check_worker(&position.worker, position.epoch))
}

impl Reader {
    /// The intact positions on `shelf`.
    pub fn positions(
        &self,
        shelf: u64,
    ) -> impl Iterator<Item = Result<PositionRecord, StoreError>> + use<> {
        self.messages_under(record::key(record::POSITIONS, shelf.to_be_bytes()))
    }
}

impl Store {
    /// Stages `new`, and says so, unless it is known or is outranked: by what is known of the same
    /// position in `depth`, or by a full record's positions in `worth`.
    pub fn put_position<D: Ord, W: Ord>(
        &mut self,
        shelf: u64,
        new: KnownPosition,
        depth: impl Fn(&KnownPosition) -> D,
        worth: impl Fn(&KnownPosition) -> W,
    ) -> Result<bool, StoreError> {
        let key = key(shelf, new.hash);
        let known = self.get::<PositionRecord>(&key)?;
        let mut positions = known.map_or(Vec::new(), |record| record.positions);
        let same = positions.iter().position(|old| old.hash == new.hash);
        let least = || (0..positions.len()).min_by_key(|&at| worth(&positions[at]));
        match (same, least().filter(|_| positions.len() >= PER_BUCKET)) {
            (Some(at), _) if positions[at].finding == new.finding => return Ok(false),
            (Some(at), _) if depth(&positions[at]) > depth(&new) => return Ok(false),
            (None, Some(at)) if worth(&positions[at]) > worth(&new) => return Ok(false),
            (Some(at), _) | (None, Some(at)) => positions[at] = new,
            (None, None) => positions.push(new),
        }
        self.put(key, &PositionRecord { shelf, positions });
        Ok(true)
    }

    /// Stages the removal of the positions that are `void`, and of all on their shelves that were found
    /// since, which may rest on them. It reads every position.
    pub fn void_positions(
        &mut self,
        is_void: impl Fn(&KnownPosition) -> bool,
    ) -> Result<(), StoreError> {
        let mut since_ms: BTreeMap<u64, u64> = BTreeMap::new();
        self.for_each_position_record(|_, record| {
            for position in record.positions.iter().filter(|position| is_void(position)) {
                let since = since_ms.entry(record.shelf).or_insert(position.time_ms);
                *since = position.time_ms.min(*since);
            }
        })?;
        if since_ms.is_empty() {
            return Ok(());
        }
        self.for_each_position_record(|store, mut record| {
            let Some(&since) = since_ms.get(&record.shelf) else { return };
            let key = key_of(&record);
            let before = record.positions.len();
            record.positions.retain(|position| position.time_ms < since);
            if record.positions.is_empty() {
                store.staged.insert(key, None);
            } else if record.positions.len() < before {
                store.put(key, &record);
            }
        })
    }

    /// As they are staged.
    fn for_each_position_record(
        &mut self,
        mut visit: impl FnMut(&mut Store, PositionRecord),
    ) -> Result<(), StoreError> {
        let staged = self.staged.range(vec![record::POSITIONS]..vec![record::POSITIONS + 1]);
        let staged = Vec::from_iter(staged.map(|(key, _)| key.clone()));
        for record in self.reader().messages_under(vec![record::POSITIONS]) {
            let record = record?;
            if staged.binary_search(&key_of(&record)).is_err() {
                visit(self, record);
            }
        }
        for key in &staged {
            if let Some(record) = self.get(key)? {
                visit(self, record);
            }
        }
        Ok(())
    }
}
