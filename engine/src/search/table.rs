//! The search's transposition table: shared by threads without locks, and grown as it fills.
//!
//! An entry is two words, the second being the first XOR the position's key, so a torn one matches no
//! position. A 64-bit key may collide, which is why no proof uses this table.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use qfarm_rules::Move;

use super::MAX_DEPTH;
use super::score::{WIN, from_root};
use crate::grid::{code, move_of};
use crate::growing::Growing;
use crate::pages::prefetch;

/// Once the table can grow no more, its entries age by one for this many writes to each line.
const WRITES_PER_LINE: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    /// The entry holds only a move.
    None = 0,
    Lower = 1,
    Upper = 2,
    Exact = 3,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) best: Option<Move>,
    /// With a win counted from this position.
    pub(super) score: i32,
    pub(super) depth: i32,
    pub(super) bound: Bound,
}

/// Of two entries for one position, a team keeps that with the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    has_score: bool,
    /// In plies.
    pub depth: u32,
    /// Its score is no mere bound.
    pub is_exact: bool,
}

impl Entry {
    /// Its score for a node `ply` plies from the root, if that is known to lie outside the window.
    #[inline(always)]
    pub(super) fn beyond(self, alpha: i32, beta: i32, ply: i32) -> Option<i32> {
        let score = from_root(self.score, ply);
        let is = |bound: Bound| self.bound as u8 & bound as u8 != 0;
        (score >= beta && is(Bound::Lower) || score <= alpha && is(Bound::Upper)).then_some(score)
    }

    #[inline(always)]
    pub(super) fn standing(self) -> Standing {
        Standing {
            has_score: self.bound != Bound::None,
            depth: self.depth as u32,
            is_exact: self.bound == Bound::Exact,
        }
    }

    /// A byte each for the move, the bound and the depth, one to spare, and then two for the score.
    #[inline(always)]
    pub(super) fn to_word(self) -> u64 {
        self.best.map_or(0, code) as u64
            | (self.bound as u64) << 8
            | u64::from(self.depth as u8) << 16
            | u64::from(self.score as u16) << 32
    }

    #[inline(always)]
    fn from_word(word: u64) -> Entry {
        Entry {
            best: move_of(word as u8),
            bound: [Bound::None, Bound::Lower, Bound::Upper, Bound::Exact]
                [(word >> 8) as usize % 4],
            depth: depth_of(word),
            score: i32::from((word >> 32) as i16),
        }
    }

    /// The same for a word from elsewhere, if it is in range.
    #[inline(always)]
    pub(super) fn from_foreign_word(word: u64) -> Option<Entry> {
        Some(Entry::from_word(word))
            .filter(|entry| entry.depth <= MAX_DEPTH as i32 && entry.score.abs() <= WIN)
    }
}

pub(super) struct Table {
    lines: Growing,
    writes: AtomicUsize,
    age: AtomicUsize,
}

impl Table {
    pub(super) fn new(memory: usize) -> io::Result<Table> {
        Ok(Table { lines: Growing::new(memory)?, writes: 0.into(), age: 0.into() })
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: u64) {
        prefetch(self.lines.line(key));
    }

    #[inline(always)]
    pub(super) fn get(&self, key: u64) -> Option<Entry> {
        let mut entries = self.lines.line(key).chunks_exact(2).map(read);
        let (word, _) = entries.find(|&(_, found)| found == key)?;
        Some(Entry::from_word(word))
    }

    /// Puts it, unless the entry that is there has a greater [standing](Entry::standing).
    #[inline(always)]
    pub(super) fn put_unless_deeper(&self, key: u64, entry: Entry) {
        if self.get(key).is_none_or(|old| old.standing() <= entry.standing()) {
            self.put(key, entry);
        }
    }

    /// Takes the position's own place, or else that of the shallowest and oldest entry.
    #[inline(always)]
    pub(super) fn put(&self, key: u64, entry: Entry) {
        let age = self.age.load(Relaxed) as u8;
        let worth = |place: &&[AtomicU64]| match read(place) {
            (_, found) if found == key => i32::MIN,
            (word, _) => depth_of(word) - 2 * i32::from(age.wrapping_sub((word >> 24) as u8)),
        };
        let Some(place) = self.lines.line(key).chunks_exact(2).min_by_key(worth) else { return };
        let word = entry.to_word() | u64::from(age) << 24;
        place[0].store(word, Relaxed);
        place[1].store(word ^ key, Relaxed);
    }

    /// Takes note of some writes. The table keeps a line for every two.
    pub(super) fn note_writes(&self, writes: usize) {
        let wanted = (self.writes.fetch_add(writes, Relaxed) + writes) / WRITES_PER_LINE;
        self.age.store(wanted.saturating_sub(self.lines.len()) / self.lines.len(), Relaxed);
        self.lines.grow(wanted, |old, new, bit| {
            for (old, place) in old.chunks_exact(2).zip(new.chunks_exact(2)) {
                if read(old).1 & bit != 0 {
                    place
                        .iter()
                        .zip(old)
                        .for_each(|(to, from)| to.store(from.load(Relaxed), Relaxed));
                    old.iter().for_each(|word| word.store(0, Relaxed));
                }
            }
        });
    }
}

#[inline(always)]
fn read(place: &[AtomicU64]) -> (u64, u64) {
    let word = place[0].load(Relaxed);
    (word, word ^ place[1].load(Relaxed))
}

#[inline(always)]
fn depth_of(word: u64) -> i32 {
    i32::from((word >> 16) as u8)
}
