//! The results of one block as bytes.
//!
//! First comes a bit for each rank, in whole words, which says whether that layout has a result: one that
//! its mirror image stands for has none. The results follow. A block with no result has no bytes.

use std::ops::Range;

pub(super) struct Block {
    ranks: Range<u64>,
    result_words: usize,
    present: Vec<u64>,
    results: Vec<u64>,
}

impl Block {
    /// An empty one at the start of a layer.
    pub(super) fn new(ranks: u64, result_words: usize) -> Block {
        let present = vec![0; ranks.div_ceil(64) as usize];
        Block { ranks: 0..ranks, result_words, present, results: Vec::new() }
    }

    pub(super) fn ranks(&self) -> Range<u64> {
        self.ranks.clone()
    }

    /// Empties it, and makes it the one with that number.
    pub(super) fn begin(&mut self, number: u64) {
        let length = self.ranks.end - self.ranks.start;
        self.ranks = number * length..(number + 1) * length;
        self.present.fill(0);
        self.results.clear();
    }

    /// Ranks must rise.
    #[inline(always)]
    pub(super) fn push(&mut self, rank: u64, result: &[u64]) {
        let place = rank - self.ranks.start;
        self.present[place as usize / 64] |= 1 << (place % 64);
        self.results.extend_from_slice(result);
    }

    #[inline(always)]
    pub(super) fn result(&self, rank: u64) -> Option<&[u64]> {
        let place = rank - self.ranks.start;
        let (earlier, rest) = self.present.split_at(place as usize / 64);
        let up_to_it = rest[0] << (63 - place % 64);
        let count = earlier.iter().chain([&up_to_it]).map(|word| word.count_ones() as usize);
        let end = count.sum::<usize>() * self.result_words;
        (up_to_it >> 63 == 1).then(|| &self.results[end - self.result_words..end])
    }

    #[inline(always)]
    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.clear();
        if !self.results.is_empty() {
            bytes.extend(self.present.iter().flat_map(|word| word.to_le_bytes()));
            bytes.extend(self.results.iter().flat_map(|word| word.to_le_bytes()));
        }
    }

    /// Becomes the block with that number, unless `bytes` are none's.
    #[inline(always)]
    pub(super) fn read(&mut self, number: u64, bytes: &[u8]) -> Option<()> {
        self.begin(number);
        let (present, results) = bytes.split_at_checked(8 * self.present.len())?;
        self.present.clear();
        self.present.extend(words_of(present));
        let count: usize = self.present.iter().map(|word| word.count_ones() as usize).sum();
        (results.len() == 8 * count * self.result_words).then_some(())?;
        self.results.extend(words_of(results));
        Some(())
    }
}

#[inline(always)]
fn words_of(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}
