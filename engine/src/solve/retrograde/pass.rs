//! One player's wins, layer by layer from the last to the root's.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{cast_slice, cast_slice_mut};
use qfarm_rules::Position;
use rayon::prelude::*;

use super::audit::{Audit, children};
use super::checkpoint::{Checkpoint, Saved};
use super::layouts::Indices;
use super::root::RootLayout;
use super::space::Space;
use super::sweep::Sweep;
use super::watch::Watch;
use crate::dispatch::dispatch_vector;
use crate::pages::Arena;
use crate::solve::SolveError;
use crate::{Control, InstructionSet};

const WORDS_CLEARED_AT_ONCE: usize = 1 << 18;

pub(super) struct Pass {
    pub(super) space: Space,
    /// Of each root that it serves.
    pub(super) roots: Vec<RootLayout>,
    pub(super) audit: Audit,
    watch: Watch,
    /// The records of the even layer at its start, and those of the odd one at its end.
    arena: Arena,
    /// The layer that is under way, and the first of its ranks that is not solved.
    pub(super) layer: usize,
    pub(super) next: u64,
    /// Of that layer unless it is the last, and of the one before it.
    indices: Option<Indices>,
    parent_indices: Option<Indices>,
}

impl Pass {
    /// The `roots` must have the same walls and hands.
    pub(super) fn new(roots: &[Position], audits: bool) -> Result<Pass, SolveError> {
        let space = Space::new(&roots[0]);
        let arena =
            usize::try_from(space.most_words()).ok().and_then(|words| Arena::new(words).ok());
        let countable = (0..=space.last_layer).all(|layer| space.layouts.count(layer) < 1 << 62);
        let arena = arena.filter(|_| countable).ok_or(SolveError::Memory(space.bytes()))?;

        let layouts: Vec<RootLayout> = roots.iter().copied().map(RootLayout::new).collect();
        let mut near: Vec<Position> =
            layouts.iter().flat_map(|layout| &layout.positions).copied().collect();
        near.retain(|position| position.winner().is_none());
        near.sort_unstable();
        near.dedup();
        let audit = if audits { Audit::new(&space, near.clone()) } else { Audit::default() };
        near.extend(roots.iter().copied().flat_map(children));
        let watch = Watch::of_many(&space, near.into_par_iter().chain(audit.needs()));
        let (layer, next) = (space.last_layer, 0);
        let (indices, parent_indices) = (None, None);
        Ok(Pass {
            space,
            roots: layouts,
            audit,
            watch,
            arena,
            layer,
            next,
            indices,
            parent_indices,
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.layer == 0 && self.next > 0
    }

    /// The records of the layer under way, and those of its parents if they have been begun.
    pub(super) fn records(&mut self) -> [&mut [u64]; 2] {
        let words = |indices: &Option<Indices>, layer: usize| {
            indices
                .as_ref()
                .map_or(0, |indices| indices.len as usize * self.space.record_words(layer))
        };
        let own = words(&self.indices, self.layer);
        let parents = words(&self.parent_indices, self.layer.saturating_sub(1));
        self.arena.ends([own, parents], self.layer.is_multiple_of(2))
    }

    /// Solves on in this layer, until it ends or `goes_on` says no to a rank.
    pub(super) fn advance(
        &mut self,
        instructions: InstructionSet,
        control: &Control,
        goes_on: &(dyn Fn(u64) -> bool + Sync),
    ) -> Result<(), SolveError> {
        if self.layer > 0 && self.next == 0 {
            self.parent_indices = Some(Indices::new(&self.space.layouts, self.layer - 1, control));
            let blocks = self.records()[1].par_chunks_mut(WORDS_CLEARED_AT_ONCE);
            blocks.filter(|_| control.proceed()).for_each(|block| block.fill(0));
        }
        if !control.proceed() {
            return Err(SolveError::Cancelled);
        }
        let count = self.space.layouts.count(self.layer);
        self.next = self.sweep(instructions, goes_on).min(count);
        if self.next < count {
            return Ok(());
        }
        if let Some(fault) = self.audit.fault(&self.space, &self.watch, self.layer) {
            return Err(SolveError::Fault(fault));
        }
        if self.layer > 0 {
            (self.layer, self.next, self.indices) = (self.layer - 1, 0, self.parent_indices.take());
        }
        Ok(())
    }

    /// Returns the first rank that it has left.
    fn sweep(
        &mut self,
        instructions: InstructionSet,
        goes_on: &(dyn Fn(u64) -> bool + Sync),
    ) -> u64 {
        let sizes = self.records().map(|records| records.len());
        let Pass { space, watch, arena, layer, next, indices, parent_indices, .. } = self;
        let [own, parents] = arena.ends(sizes, layer.is_multiple_of(2));
        let own = indices.as_ref().map(|indices| (indices, &*own));
        let none = Indices::default();
        let parents = (parent_indices.as_ref().unwrap_or(&none), parents);
        let sweep = Sweep::new(space, *layer, watch, own, parents, *next);
        let threads = Sweep::threads_for(space.layouts.count(*layer));
        (0..threads).into_par_iter().with_max_len(1).for_each(|_| {
            dispatch_vector!(instructions, simd => sweep.work(simd, threads, goes_on));
        });
        sweep.next.into_inner()
    }

    /// Gives the roots' layout its rounds, and checks them against the bits.
    pub(super) fn solve_roots(&mut self) -> Result<(), SolveError> {
        let record = self.records()[0].to_vec();
        let Pass { space, roots, watch, .. } = self;
        for root in roots {
            root.solve(|position| space.has_good_wall(&record, position));
            let differs = |position: &&Position| {
                root.round(position).is_some() != watch.is_won(space, position)
            };
            if let Some(&fault) = root.positions.iter().find(differs) {
                return Err(SolveError::Fault(fault));
            }
        }
        Ok(())
    }

    /// Whether the attacker wins a root's child.
    pub(super) fn is_won(&self, position: &Position) -> bool {
        self.watch.is_won(&self.space, position)
    }

    /// The records that the rest of the pass will read or add to.
    pub(super) fn live_records(&mut self) -> [&mut [u64]; 2] {
        let next = if self.layer == 0 { 0 } else { self.next };
        let solved = self.indices.as_ref().map_or(0, |indices| indices.of(next));
        let solved = solved * self.space.record_words(self.layer);
        let [own, parents] = self.records();
        [&mut own[solved..], parents]
    }

    pub(super) fn save(
        &mut self,
        checkpoint: &mut Checkpoint,
        control: &Control,
    ) -> io::Result<()> {
        let place = [self.layer as u64, self.next];
        let won: Vec<u8> = self.watch.won.iter().map(|won| won.load(Relaxed).into()).collect();
        let [own, parents] = self.live_records();
        checkpoint.save(&[cast_slice(&place), &won, cast_slice(own), cast_slice(parents)], control)
    }

    /// Says whether it could carry on from `saved`. If not, it is at its start.
    pub(super) fn restore(&mut self, saved: Saved, control: &Control) -> bool {
        let is_restored = self.read(saved, control).is_some();
        if !is_restored {
            (self.layer, self.next) = (self.space.last_layer, 0);
            (self.indices, self.parent_indices) = (None, None);
        }
        is_restored
    }

    fn read(&mut self, mut saved: Saved, control: &Control) -> Option<()> {
        let (mut place, mut won) = ([0_u64; 2], vec![0; self.watch.won.len()]);
        saved.read(cast_slice_mut(&mut place), control)?;
        saved.read(&mut won, control)?;
        let Space { layouts, last_layer, .. } = &self.space;
        self.layer = usize::try_from(place[0]).ok().filter(|layer| layer <= last_layer)?;
        self.next = Some(place[1]).filter(|&next| next <= layouts.count(self.layer))?;
        let indices = |layer| Indices::new(layouts, layer, control);
        self.indices = (self.layer < *last_layer).then(|| indices(self.layer));
        self.parent_indices = (self.layer > 0 && self.next > 0).then(|| indices(self.layer - 1));
        for records in self.live_records() {
            saved.read(cast_slice_mut(records), control)?;
        }
        saved.is_intact().then_some(())?;
        self.watch.won.iter().zip(won).for_each(|(spot, won)| spot.store(won == 1, Relaxed));
        Some(())
    }
}
