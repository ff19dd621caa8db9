//! The network's latest judgements. Each depth meets the positions of the last again, walls commute,
//! and the table holds no leaf.

use crate::network::Judgement;
use crate::pages::prefetch;

/// An entry is a word: the score, the doubt in steps, and the top of the position's key.
const DOUBT_SHIFT: u32 = 16;
const KEY_SHIFT: u32 = 22;
const DOUBT_STEP: i32 = 8;
const MOST_DOUBT: i32 = DOUBT_STEP * ((1 << (KEY_SHIFT - DOUBT_SHIFT)) - 1);
/// It has an entry for so many bytes of the search's table, up to the second figure.
const TABLE_BYTES_PER_ENTRY: usize = 128;
const MOST_ENTRIES: usize = 1 << 17;

/// What it gives is the same whether it remembers or not.
pub(super) struct Memo(Vec<u64>);

impl Memo {
    /// For one thread of a search that has a table of `memory` bytes.
    pub(super) fn new(memory: usize) -> Memo {
        Memo(vec![0; (memory / TABLE_BYTES_PER_ENTRY).clamp(1, MOST_ENTRIES).next_power_of_two()])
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
