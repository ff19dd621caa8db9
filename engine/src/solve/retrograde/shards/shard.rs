//! Solving one shard, on the calling thread.

use std::ops::Range;

use fearless_simd::prelude::*;
use qfarm_rules::{Position, WallSet};

use super::super::audit::{DRAWS_PER_LAYER, DRAWS_PER_LAYOUT, children, draw, family, follows};
use super::super::batch::Batch;
use super::super::lanes::LANES;
use super::super::layouts::stands_for;
use super::super::space::Space;
use super::super::watch::Watch;
use super::block::Block;
use super::parents::Parents;
use super::{BadBlock, Layers, Reader};
use crate::dispatch::{dispatch_scalar, dispatch_vector};
use crate::solve::SolveError;
use crate::{Control, InstructionSet};

/// However small a part of its layer a shard is, its audit draws so many states.
const LEAST_DRAWS: u64 = 32;

/// Takes the rank of each layout, and its result.
type Keep<'a> = &'a mut dyn FnMut(u64, &[u64]);

/// Some ranks of a stored layer. It must be given the [blocks](Reader) that it needs before it is solved.
pub struct Shard<'a> {
    space: &'a Space,
    layer: usize,
    ranks: Range<u64>,
    instructions: InstructionSet,
    /// The layouts that stand for their mirror images, with their ranks.
    ranked: Vec<(u64, WallSet)>,
    /// If their children are stored.
    parents: Option<Parents<'a>>,
    audited: Vec<Position>,
    watch: Watch,
}

impl<'a> Shard<'a> {
    /// The next layer has blocks of `child_block_ranks`, if it is stored.
    pub fn new(
        layers: &'a Layers,
        layer: usize,
        ranks: Range<u64>,
        child_block_ranks: u64,
        instructions: InstructionSet,
    ) -> Result<Shard<'a>, SolveError> {
        assert!(layers.stored().contains(&layer) && ranks.end <= layers.ranks(layer));
        let space = &layers.space;
        let mut ranked = Vec::new();
        space.layouts.visit(layer, ranks.clone(), &mut |rank, layout| {
            if stands_for(layout, space.layouts.mirrored(layout)) {
                ranked.push((rank, layout));
            }
        });
        let audited = sample(space, layer, &ranked);
        let watch = Watch::new(space, audited.iter().copied().flat_map(family));
        let mut parents = None;
        if layers.stored().contains(&(layer + 1)) {
            parents = Some(dispatch_scalar!(instructions, _ => {
                Parents::new(space, layer, &ranked, child_block_ranks)
            })?);
        }
        Ok(Shard { space, layer, ranks, instructions, ranked, parents, audited, watch })
    }

    /// Gives `write` the bytes of each of its blocks in turn, and returns how many positions the audit has
    /// tested. The shard must begin where a block of `block_ranks` does.
    pub fn solve(
        mut self,
        block_ranks: u64,
        control: &Control,
        write: &mut dyn FnMut(&[u8]),
    ) -> Result<u64, SolveError> {
        debug_assert!(self.ranks.start.is_multiple_of(block_ranks));
        let mut block = Block::new(block_ranks, self.space.record_words(self.layer - 1));
        block.begin(self.ranks.start / block_ranks);
        let mut bytes = Vec::new();
        let mut end_blocks_before = |block: &mut Block, rank: u64| {
            while block.ranks().end <= rank {
                block.write(&mut bytes);
                write(&bytes);
                block.begin(block.ranks().end / block_ranks);
            }
        };
        let keep: Keep<'_> = &mut |rank, result| {
            end_blocks_before(&mut block, rank);
            block.push(rank, result);
        };
        dispatch_vector!(self.instructions, simd => self.solve_all(simd, control, keep));
        end_blocks_before(&mut block, self.ranks.end.next_multiple_of(block_ranks));
        if !control.proceed() {
            return Err(SolveError::Cancelled);
        }
        match self.audited.iter().find(|position| !follows(self.space, &self.watch, position)) {
            Some(&fault) => Err(SolveError::Fault(fault)),
            None => Ok(self.audited.len() as u64),
        }
    }

    /// It stops short if `control` says so.
    #[inline(always)]
    fn solve_all<S: Simd>(&mut self, simd: S, control: &Control, keep: Keep<'_>) {
        let &mut Shard { space, layer, ref ranked, ref mut parents, ref watch, .. } = self;
        let words = space.record_words(layer);
        let mut batch = Batch::new(simd, space, layer);
        let mut solve = |ranked: &[(u64, WallSet)], records: &[u64]| {
            for (number, ranked) in ranked.chunks(batch.capacity()).enumerate() {
                if !control.proceed() {
                    return;
                }
                let records = &records[number * batch.capacity() * words..][..ranked.len() * words];
                batch.records()[..records.len()].copy_from_slice(records);
                batch.solve(ranked, watch);
                for (place, &(rank, _)) in ranked.iter().enumerate() {
                    keep(rank, batch.result(place));
                }
            }
        };
        if !space.is_race(layer + 1) || layer == space.last_layer {
            return solve(ranked, parents.as_mut().map_or(&[], Parents::records));
        }
        let mut races = Batch::new(simd, space, layer + 1);
        for parents in ranked.chunks(LANES).take_while(|_| control.proceed()) {
            races.solve_races(parents);
            solve(parents, races.results());
        }
        // Those sums hide each child's own value, so the audit solves its few in the ordinary way.
        for ranks in watch.ranks(layer + 1).chunks(LANES).take_while(|_| control.proceed()) {
            let ranked = ranks.iter().map(|&rank| (rank, space.layouts.at(layer + 1, rank)));
            races.solve(&Vec::from_iter(ranked), watch);
        }
    }
}

impl Reader for Shard<'_> {
    fn blocks(&self) -> Vec<u64> {
        self.parents.iter().flat_map(Parents::blocks).collect()
    }

    fn take(&mut self, block: u64, bytes: &[u8]) -> Result<(), BadBlock> {
        let parents = self.parents.as_mut().ok_or(BadBlock(block))?;
        dispatch_scalar!(self.instructions, _ => parents.take(block, bytes, &self.watch))
    }
}

/// Seeded states of some layouts. Races are in no shard, so they are audited with the layer before them.
fn sample(space: &Space, layer: usize, ranked: &[(u64, WallSet)]) -> Vec<Position> {
    let Some(&(first, _)) = ranked.first() else { return Vec::new() };
    let mut random = fastrand::Rng::with_seed(first << 8 | layer as u64);
    let layouts = ranked.len() as u64;
    let share = DRAWS_PER_LAYER * layouts / space.layouts.most_indices(layer);
    let mut sample = Vec::new();
    for _ in 0..share.max(LEAST_DRAWS).min(layouts * DRAWS_PER_LAYOUT) {
        let (_, layout) = ranked[random.u64(..layouts) as usize];
        let Some(position) = draw(space, layout, &mut random) else { continue };
        sample.push(position);
        if space.is_race(layer + 1) {
            let later = children(position).filter(|child| child.walls() != position.walls());
            let later = Vec::from_iter(later);
            sample.extend(later.get(random.u64(..later.len().max(1) as u64) as usize));
        }
    }
    sample
}
