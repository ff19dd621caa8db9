//! Solving one layer: each layout reads its record, and adds its result to those of its parents.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use qfarm_rules::WallSet;

use super::games::Games;
use super::hands::Shape;
use super::lanes::{LANES, Lanes, Words, bit};
use super::layouts::{Indices, stands_for};
use super::space::Space;
use super::watch::Watch;

/// A thread takes so many ranks at a time, within these limits. Long runs keep their parents in its
/// cache, and away from the other threads.
const RUNS_PER_THREAD: u64 = 16;
const RUN: (u64, u64) = (128, 16_384);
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

/// For each lane, the first word of one of its tables among the records of a batch.
struct Places {
    words: [u32; LANES],
    /// The lanes that have such a table. The others read any table, and write to a spare record.
    present: [u64; 4],
}

impl Places {
    fn new(sweep: &Sweep<'_>, shape: &Shape, table: impl Fn(usize) -> Option<usize>) -> Places {
        let (splits, half) = (sweep.space.hands.splits(sweep.layer), sweep.space.words_per_half());
        let (record, layouts) = (2 * shape.tables() * half, LANES / splits.len());
        let mut places = Places { words: [(layouts * record) as u32; LANES], present: [0; 4] };
        for lane in 0..layouts * splits.len() {
            if let Some(table) = table(splits.start + lane % splits.len()) {
                places.words[lane] = (lane / splits.len() * record + table * half) as u32;
                places.present[lane / 64] |= 1 << (lane % 64);
            }
        }
        places
    }
}

/// The records of a batch of layouts, end to end, and a spare one.
struct Records {
    words: Vec<u64>,
    /// How many words a half of one record has.
    half: usize,
    wins: Places,
    escapes: Places,
}

impl Records {
    /// In a lane of some split, `wins` is the table of that split less `placed`.
    fn new(sweep: &Sweep<'_>, shape: &Shape, placed: usize) -> Records {
        let half = shape.tables() * sweep.space.words_per_half();
        let layouts = LANES / sweep.space.hands.splits(sweep.layer).len();
        Records {
            words: vec![0; (layouts + 1) * 2 * half],
            half,
            wins: Places::new(sweep, shape, |split| shape.wins(split.checked_sub(placed)?)),
            escapes: Places::new(sweep, shape, |split| shape.escapes(split)),
        }
    }
}

/// One thread's room for a batch.
struct Batch<S: Simd> {
    games: Games<S>,
    words: Words,
    told: Records,
    results: Records,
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
        ranks.div_ceil(RUN.0).min(rayon::current_num_threads() as u64) as usize
    }

    /// Solves runs of layouts until none is left, or `goes_on` says no to the next rank. All that it
    /// has taken is then solved.
    #[inline(always)]
    pub(super) fn work<S: Simd>(&self, simd: S, threads: usize, goes_on: &dyn Fn(u64) -> bool) {
        let Space { layouts, hands, .. } = self.space;
        let count = layouts.count(self.layer);
        let run = (count / threads as u64 / RUNS_PER_THREAD).clamp(RUN.0, RUN.1);
        let per_batch = LANES / hands.splits(self.layer).len();
        let parent_shape = self.layer.checked_sub(1).map(|layer| hands.shape(layer));
        let mut batch = Batch {
            games: Games::new(simd, self.space.board),
            words: Words([[0; 4]; 64]),
            told: Records::new(self, &self.space.shape(self.layer), 0),
            results: Records::new(self, &parent_shape.unwrap_or_default(), 1),
        };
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
                self.solve(simd, &mut batch, ranked);
            }
            pending.drain(..whole);
        }
    }

    #[inline(always)]
    fn solve<S: Simd>(&self, simd: S, batch: &mut Batch<S>, ranked: &[(u64, WallSet)]) {
        let splits = self.space.hands.splits(self.layer);

        // 1. The walls of each lane.
        let mut vertical = Words([[0; 4]; 64]);
        for (at, &(_, layout)) in ranked.iter().enumerate() {
            let walls = layout | self.space.base;
            for lane in at * splits.len()..(at + 1) * splits.len() {
                (*batch.words.at(lane), *vertical.at(lane)) = (walls.horizontal, walls.vertical);
            }
        }
        batch.words.transpose(simd);
        vertical.transpose(simd);
        batch.games.set_walls(&batch.words.0, &vertical.0);

        // 2. What the wall moves achieve, and from that what the pawn moves do.
        self.read(simd, batch, ranked);
        batch.games.settle();

        // 3. The states that somebody waits for.
        self.watch.note(self.layer, ranked, |at, spot| {
            let games = &batch.games;
            let table = if spot.is_attackers_turn { &games.attacking } else { &games.defending };
            let lane = at * splits.len() + usize::from(spot.split) - splits.start;
            bit(table[games.state(spot.cells)], lane)
        });

        // 4. What each wall of these layouts achieves for the player who places it.
        if self.layer > 0 {
            self.write(simd, batch);
            let records = batch.results.words.chunks(2 * batch.results.half);
            for (&(_, layout), record) in ranked.iter().zip(records) {
                self.tell_parents(layout, record);
            }
        }
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, batch: &mut Batch<S>, ranked: &[(u64, WallSet)]) {
        let Batch { games, words, told, .. } = batch;
        let Some((indices, records)) = self.records else {
            return games.attacking.fill(Lanes::splat(simd, 0));
        };
        for (&(rank, _), copy) in ranked.iter().zip(told.words.chunks_mut(2 * told.half)) {
            copy.copy_from_slice(&records[indices.of(rank) * copy.len()..][..copy.len()]);
        }
        for (offset, states) in self.space.table_words(told.half) {
            for (places, is_wins) in [(&told.wins, true), (&told.escapes, false)] {
                let source = &told.words[offset..];
                for (lane, &place) in places.words.iter().enumerate() {
                    *words.at(lane) = source[place as usize];
                }
                words.transpose(simd);
                let present = Lanes::load_array_ref(simd, &places.present);
                for (&cells, lanes) in states.iter().zip(&words.0) {
                    let state = games.state(cells);
                    let table = if is_wins { &mut games.attacking } else { &mut games.escapes };
                    table[state] = Lanes::load_array_ref(simd, lanes) & present;
                }
            }
        }
    }

    /// An illegal state is neither a win nor an escape, so a parent needs no test of its walls.
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, Batch { games, words, results, .. }: &mut Batch<S>) {
        for (offset, states) in self.space.table_words(results.half) {
            for (places, is_wins) in [(&results.wins, true), (&results.escapes, false)] {
                for (&cells, lanes) in states.iter().zip(&mut words.0) {
                    let state = games.state(cells);
                    let good =
                        if is_wins { games.defending[state] } else { !games.attacking[state] };
                    *lanes = (good & games.legal(cells)).to_array();
                }
                words.transpose(simd);
                let target = &mut results.words[offset..];
                for (lane, &place) in places.words.iter().enumerate() {
                    target[place as usize] = *words.at(lane);
                }
            }
        }
    }

    #[inline(always)]
    fn tell_parents(&self, layout: WallSet, record: &[u64]) {
        let layouts = &self.space.layouts;
        let (first, second) = record.split_at(record.len() / 2);
        for wall in layout {
            let parent = layout - WallSet::of(wall);
            let image = layouts.mirrored(parent);
            let is_plain = stands_for(parent, image);
            let index = self.parent_indices.of(layouts.rank(if is_plain { parent } else { image }));
            let mut run = self.parents[index >> self.lock_shift]
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let target = &mut run[index % (1 << self.lock_shift) * record.len()..][..record.len()];
            if is_plain {
                add(target, record);
            }
            // A parent that is its own image also has the image of this child, which nobody solves.
            if !is_plain || layouts.is_symmetric && parent == image {
                let halves = target.split_at_mut(first.len());
                add(halves.0, second);
                add(halves.1, first);
            }
        }
    }
}

#[inline(always)]
fn add(target: &mut [u64], source: &[u64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target |= source);
}
