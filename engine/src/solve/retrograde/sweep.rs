//! Solving one layer: each layout reads its record, and adds its result to those of its parents.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use qfarm_rules::WallSet;

use super::batch::{Batch, tell, tell_mirrored};
use super::layouts::{Indices, stands_for};
use super::space::Space;
use super::watch::Watch;

/// A thread takes so many ranks at a time, within these limits. Long runs keep their parents in its
/// cache, and away from the other threads.
const RUNS_PER_THREAD: u64 = 16;
const SHORTEST_RUN: u64 = 128;
const LONGEST_RUN: u64 = 16_384;
const MOST_LOCKS: usize = 1 << 16;

/// What the threads that solve a layer share.
pub(super) struct Sweep<'a> {
    space: &'a Space,
    layer: usize,
    watch: &'a Watch,
    /// Absent in the last layer, which has no children and so takes no memory.
    records: Option<(&'a Indices, &'a [u64])>,
    parent_indices: &'a Indices,
    /// The parents' records, in runs of `1 << lock_shift`.
    parents: Vec<Mutex<&'a mut [u64]>>,
    lock_shift: u32,
    /// The first rank that no thread has taken.
    pub(super) next: AtomicU64,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(
        space: &'a Space,
        layer: usize,
        watch: &'a Watch,
        records: Option<(&'a Indices, &'a [u64])>,
        (parent_indices, parents): (&'a Indices, &'a mut [u64]),
        next: u64,
    ) -> Sweep<'a> {
        let lock_shift = (parent_indices.len as usize / MOST_LOCKS).next_power_of_two().ilog2();
        let words = layer.checked_sub(1).map_or(1, |layer| space.record_words(layer)) << lock_shift;
        let parents = parents.chunks_mut(words).map(Mutex::new).collect();
        Sweep {
            space,
            layer,
            watch,
            records,
            parent_indices,
            parents,
            lock_shift,
            next: next.into(),
        }
    }

    /// How many threads a layer of so many ranks has work for.
    pub(super) fn threads_for(ranks: u64) -> usize {
        ranks.div_ceil(SHORTEST_RUN).min(rayon::current_num_threads() as u64) as usize
    }

    /// Solves runs of layouts until none is left, or `goes_on` says no to the next rank. All that it
    /// has taken is then solved.
    #[inline(always)]
    pub(super) fn work<S: Simd>(&self, simd: S, threads: usize, goes_on: &dyn Fn(u64) -> bool) {
        let layouts = &self.space.layouts;
        let count = layouts.count(self.layer);
        let run = (count / threads as u64 / RUNS_PER_THREAD).clamp(SHORTEST_RUN, LONGEST_RUN);
        let mut batch = Batch::new(simd, self.space, self.layer);
        let per_batch = batch.capacity();
        let (mut pending, mut is_last) = (Vec::new(), false);
        while !is_last {
            let start = self.next.fetch_add(run, Relaxed).min(count);
            let end = count.min(start + run);
            layouts.visit(self.layer, start..end, &mut |rank, layout| {
                if stands_for(layout, layouts.mirrored(layout)) {
                    pending.push((rank, layout));
                }
            });
            is_last = !goes_on(end) || end == count;
            let whole = pending.len() - if is_last { 0 } else { pending.len() % per_batch };
            for ranked in pending[..whole].chunks(per_batch) {
                self.solve(&mut batch, ranked);
            }
            pending.drain(..whole);
        }
    }

    #[inline(always)]
    fn solve<S: Simd>(&self, batch: &mut Batch<'_, S>, ranked: &[(u64, WallSet)]) {
        if let Some((indices, records)) = self.records {
            let words = self.space.record_words(self.layer);
            for (&(rank, _), copy) in ranked.iter().zip(batch.records().chunks_mut(words)) {
                copy.copy_from_slice(&records[indices.of(rank) * words..][..words]);
            }
        }
        batch.solve(ranked, self.watch);
        for (place, &(_, layout)) in ranked.iter().enumerate() {
            self.tell_parents(layout, batch.result(place));
        }
    }

    #[inline(always)]
    fn tell_parents(&self, layout: WallSet, result: &[u64]) {
        let layouts = &self.space.layouts;
        for wall in layout {
            let parent = layout - WallSet::of(wall);
            let image = layouts.mirrored(parent);
            let is_plain = stands_for(parent, image);
            let index = self.parent_indices.of(layouts.rank(if is_plain { parent } else { image }));
            let mut run = self.parents[index >> self.lock_shift]
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let record = &mut run[index % (1 << self.lock_shift) * result.len()..][..result.len()];
            if is_plain {
                tell(record, result);
            }
            // A parent that is its own image also has the image of this child, which nobody solves.
            if !is_plain || layouts.is_symmetric && parent == image {
                tell_mirrored(record, result);
            }
        }
    }
}
