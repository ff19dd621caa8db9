//! What is proven of each position. Entries hold the whole position, so none is taken for another.
//!
//! A line is a version and two entries of three words. The version is odd while the line is written, and
//! a reader that sees it change has found nothing.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicUsize, fence};

use qfarm_rules::WallSet;

use crate::forced_win::Bounds;
use crate::growing::Growing;
use crate::pages::{Line, prefetch};

/// The low bits of an entry's last word, which hold a [`Known`].
const KNOWN_BITS: u32 = 29;
/// One new entry in so many makes its neighbour count for less, so that none stays for ever.
const AGEING: u64 = 16;

type Entry = [u64; 3];

/// A position and its attacker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) walls: WallSet,
    /// All else, in 35 bits. Never 0.
    pub(super) rest: u64,
}

impl Key {
    #[inline(always)]
    fn of(entry: &Entry) -> Key {
        Key {
            walls: WallSet { horizontal: entry[0], vertical: entry[1] },
            rest: entry[2] >> KNOWN_BITS,
        }
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let WallSet { horizontal, vertical } = self.walls;
        let walls = fold(horizontal ^ 0x243f_6a88_85a3_08d3, vertical ^ 0x1319_8a2e_0370_7344);
        fold(walls ^ self.rest, 0x9e37_79b9_7f4a_7c15)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub(super) bounds: Bounds,
    /// The code of the move that last decided the position.
    pub(super) best: u8,
    /// The logarithm of the nodes that it took, below 32.
    pub(super) effort: u8,
}

impl Known {
    pub(super) const NOTHING: Known = Known { bounds: Bounds::NONE, best: 0, effort: 0 };

    #[inline(always)]
    fn of(entry: &Entry) -> Known {
        let [within, not_before, best, effort] =
            (entry[2] as u32 % (1 << KNOWN_BITS)).to_le_bytes();
        Known { bounds: Bounds { within, not_before }, best, effort }
    }
}

pub(super) struct Table {
    lines: Growing,
    entries: AtomicUsize,
}

impl Table {
    pub(super) fn new(memory: usize) -> io::Result<Table> {
        Ok(Table { lines: Growing::new(memory)?, entries: 0.into() })
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: Key) {
        prefetch(self.lines.line(key.hash()));
    }

    #[inline(always)]
    pub(super) fn get(&self, key: Key) -> Option<Known> {
        let line = self.lines.line(key.hash());
        let (version, entries) = (line[0].load(Acquire), entries(line));
        fence(Acquire);
        let is_whole = version % 2 == 0 && line[0].load(Relaxed) == version;
        entries.iter().find(|entry| is_whole && Key::of(entry) == key).map(Known::of)
    }

    /// Takes the position's own place, or else that of the entry which took less effort.
    #[inline(always)]
    pub(super) fn put(&self, key: Key, known: Known) {
        let hash = key.hash();
        let Known { bounds: Bounds { within, not_before }, best, effort } = known;
        let known = u64::from(u32::from_le_bytes([within, not_before, best, effort]));
        change(self.lines.line(hash), |entries| {
            let efforts = entries.map(|entry| Known::of(&entry).effort);
            let own = entries.iter().position(|entry| Key::of(entry) == key);
            let at = own.unwrap_or(usize::from(efforts[1] < efforts[0]));
            entries[at] =
                [key.walls.horizontal, key.walls.vertical, key.rest << KNOWN_BITS | known];
            if own.is_none() && efforts[at] > 0 && (hash >> 56).is_multiple_of(AGEING) {
                entries[1 - at][2] -= 1 << 24;
            }
        });
    }

    /// Takes note of some new entries, and grows to a line for each.
    pub(super) fn note_entries(&self, new: usize) {
        self.lines.grow(self.entries.fetch_add(new, Relaxed) + new, |old, new, bit| {
            let mut moved = [[0; 3]; 2];
            change(old, |entries| {
                for (entry, place) in entries.iter_mut().zip(&mut moved) {
                    if Key::of(entry).hash() & bit != 0 {
                        *place = std::mem::take(entry);
                    }
                }
            });
            change(new, |entries| *entries = moved);
        });
    }
}

#[inline(always)]
fn entries(line: &Line) -> [Entry; 2] {
    [1, 4].map(|first| [0, 1, 2].map(|word| line[first + word].load(Relaxed)))
}

/// Does nothing if another thread is changing the line.
#[inline(always)]
fn change(line: &Line, how: impl FnOnce(&mut [Entry; 2])) {
    let version = line[0].fetch_or(1, Acquire);
    if version.is_multiple_of(2) {
        fence(Release);
        let mut entries = entries(line);
        how(&mut entries);
        line[1..]
            .iter()
            .zip(entries.as_flattened())
            .for_each(|(to, &word)| to.store(word, Relaxed));
        line[0].store(version + 2, Release);
    }
}
