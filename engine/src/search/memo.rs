//! The network's latest judgements. Each depth meets the positions of the last again, walls commute,
//! and the table holds no leaf.

use crate::network::Judgement;
use crate::pages::prefetch;

/// An entry is a word: the score, the doubt in steps, and the top of the position's key.
const DOUBT_SHIFT: u32 = 16;
const KEY_SHIFT: u32 = 22;
const DOUBT_STEP: i32 = 8;
const MOST_DOUBT: i32 = DOUBT_STEP * ((1 << (KEY_SHIFT - DOUBT_SHIFT)) - 1);
/// Every thread has a memo, so that beside a large table it takes a smaller share.
const BESIDE_SMALL_TABLE: Share = Share { table_bytes_per_entry: 128, most_entries: 1 << 17 };
const BESIDE_LARGE_TABLE: Share = Share { table_bytes_per_entry: 1024, most_entries: 1 << 19 };

struct Share {
    table_bytes_per_entry: usize,
    most_entries: usize,
}

/// What it gives is the same whether it remembers or not.
pub(super) struct Memo(Vec<u64>);

impl Memo {
    /// For one thread of a search that has a table of `memory` bytes.
    pub(super) fn new(memory: usize) -> Memo {
        let entries = |share: Share| (memory / share.table_bytes_per_entry).min(share.most_entries);
        let entries = entries(BESIDE_SMALL_TABLE).max(entries(BESIDE_LARGE_TABLE));
        Memo(vec![0; entries.next_power_of_two()])
    }

    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        key as usize & (self.0.len() - 1)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: u64) {
        prefetch(&self.0[self.place(key)]);
    }

    /// `judge` must give a score that fits 16 bits.
    #[inline(always)]
    pub(super) fn recall(&mut self, key: u64, judge: impl FnOnce() -> Judgement) -> Judgement {
        let place = self.place(key);
        let entry = &mut self.0[place];
        if (*entry ^ key) >> KEY_SHIFT != 0 {
            let Judgement { score, doubt } = judge();
            let steps = (doubt.clamp(0, MOST_DOUBT) / DOUBT_STEP) as u64;
            *entry = key >> KEY_SHIFT << KEY_SHIFT | steps << DOUBT_SHIFT | u64::from(score as u16);
        }
        let steps = (*entry % (1 << KEY_SHIFT)) >> DOUBT_SHIFT;
        Judgement { score: (*entry as i16).into(), doubt: steps as i32 * DOUBT_STEP }
    }
}
