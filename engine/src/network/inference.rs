//! Running the network, in integers that wrap, so that every instruction set has the same result.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i16x16, i32x8, mask16x16, u16x16};
use qfarm_rules::{Move, MoveSet, Position};

use super::Network;
use super::cues::{FIRST_CUE, OUTPUTS, WALL_LANES, lanes, step_cues, wall_cues, wall_of};
use super::features::{Features, GROUP_ROWS};
use super::view::View;
use super::weights::{
    Aligned, Dense, HIDDEN, HIDDEN_LIMIT, POLICY_SHIFT, PRODUCT_SHIFT, PRODUCTS, SCORE_PER_LOGIT,
    SUM_ONE, SUMS, UNIT_ONE, WEIGHT_SHIFT,
};
use crate::InstructionSet;
use crate::terrain::Terrain;

/// The sums that are updated together, which fit in the registers.
const TILE: usize = 8;
/// Room for all rows of a position.
const MOST_ROWS: usize = 256;

/// Moves, each with how far its logit is below the greatest.
pub(crate) type Gaps = ArrayVec<(Move, i16), { MoveSet::MAX_LEN }>;

/// One thread's use of a network.
///
/// The first layer is updated, not computed: for each view it keeps the sums of the last position that
/// it saw, and adds and takes away the few rows in which the next differs. So make and unmake cost
/// nothing, and positions that are never evaluated cost nothing.
pub(crate) struct Inference {
    network: Network,
    instructions: InstructionSet,
    last: [Option<Features>; 4],
    sums: [Aligned<SUMS>; 4],
}

/// A list of rows that can be added to without a branch.
struct Rows {
    rows: [u16; MOST_ROWS],
    len: usize,
}

impl Rows {
    const NONE: Rows = Rows { rows: [0; _], len: 0 };

    #[inline(always)]
    fn push_if(&mut self, row: u16, is_wanted: bool) {
        self.rows[self.len % MOST_ROWS] = row;
        self.len += usize::from(is_wanted);
    }
}

impl Inference {
    pub(crate) fn new(network: Network, instructions: InstructionSet) -> Inference {
        Inference { network, instructions, last: [None; 4], sums: [Aligned([0; _]); 4] }
    }

    /// For the side to move, in a game on 9x9 that is not over.
    #[inline(never)]
    pub(crate) fn score(&mut self, position: &Position, terrain: &Terrain) -> i32 {
        dispatch!(self.instructions.level, simd => self.score_with(simd, position, terrain))
    }

    /// Adds to `gaps` every pawn move, and the free walls whose gap is at most `reach`. A wall may yet
    /// turn out to cut a pawn off.
    #[inline(never)]
    pub(crate) fn rank(
        &mut self,
        position: &Position,
        terrain: &Terrain,
        reach: i16,
        gaps: &mut Gaps,
    ) {
        dispatch!(self.instructions.level, simd => {
            self.rank_with(simd, position, terrain, reach, gaps)
        });
    }

    #[inline(always)]
    fn score_with<S: Simd>(&mut self, simd: S, position: &Position, terrain: &Terrain) -> i32 {
        let products = self.products(simd, position, terrain);
        let weights = self.network.weights();
        let hidden = hidden(simd, &weights.value_hidden, &products);
        let terms = hidden.iter().zip(&weights.value.0);
        let sum = terms.fold(weights.value.1, |sum, (&unit, &weight)| {
            sum.wrapping_add(i32::from(unit) * i32::from(weight))
        });
        sum / ((UNIT_ONE << WEIGHT_SHIFT) / SCORE_PER_LOGIT)
    }

    #[inline(always)]
    fn rank_with<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        terrain: &Terrain,
        reach: i16,
        gaps: &mut Gaps,
    ) {
        let (mover, outputs) = (position.turn(), self.policy(simd, position, terrain));
        let (mut top, first) = (i16::MIN, gaps.len());
        for to in position.pawn_moves() {
            let own = outputs[View::PLAIN.output(position.pawn(mover), Move::Pawn(to))];
            let cues = step_cues(position, terrain, to);
            let logit = cues.fold(own, |logit, cue| logit.wrapping_add(outputs[cue]));
            gaps.push((Move::Pawn(to), logit));
            top = top.max(logit);
        }
        if position.walls_in_hand(mover) > 0 {
            let logits = wall_logits(simd, position, terrain, &outputs);
            top = logits.into_iter().fold(i16x16::splat(simd, top), SimdBase::max).reduce_max();
            let least = top.saturating_sub(reach).max(i16::MIN + 1);
            for (chunk, logits) in logits.into_iter().enumerate() {
                let mut bits = logits.simd_ge(least).to_bitmask();
                while bits != 0 {
                    let lane = bits.trailing_zeros() as usize % 16;
                    if let Some(wall) = wall_of(16 * chunk + lane) {
                        gaps.push((Move::Wall(wall), logits.as_slice()[lane]));
                    }
                    bits &= bits - 1;
                }
            }
        }
        gaps[first..].iter_mut().for_each(|(_, logit)| *logit = top.saturating_sub(*logit));
    }

    /// The outputs, with each move's at the place that [`View::PLAIN`] gives it.
    #[inline(always)]
    fn policy<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        terrain: &Terrain,
    ) -> [i16; OUTPUTS] {
        let products = self.products(simd, position, terrain);
        let weights = self.network.weights();
        let hidden = hidden(simd, &weights.policy_hidden, &products);
        dense(simd, &weights.policies[View::of(position).index()], &hidden, POLICY_SHIFT)
    }

    #[inline(always)]
    fn products<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        terrain: &Terrain,
    ) -> [i16; PRODUCTS] {
        let features = Features::of(position, terrain);
        self.update(simd, &features);
        let (sums, mut products) = (&self.sums[features.view.index()].0, [0; _]);
        for at in (0..PRODUCTS).step_by(16) {
            let a = i16x16::from_slice(simd, &sums[at..][..16]).max(0).min(SUM_ONE);
            let b = i16x16::from_slice(simd, &sums[PRODUCTS + at..][..16]).max(0).min(SUM_ONE);
            let product = (a * b).bitcast::<u16x16<S>>() >> PRODUCT_SHIFT;
            product.bitcast::<i16x16<S>>().store_slice(&mut products[at..][..16]);
        }
        products
    }

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, now: &Features) {
        let (mut come, mut gone) = (Rows::NONE, Rows::NONE);
        match self.last[now.view.index()].replace(*now) {
            None => now.each_row(|row| come.push_if(row, true)),
            Some(then) => {
                for plane in 0..3 {
                    let (is, was) = (now.planes[plane], then.planes[plane]);
                    now.rows_of(plane, is & !was, |row| come.push_if(row, true));
                    now.rows_of(plane, was & !is, |row| gone.push_if(row, true));
                }
                for group in 0..GROUP_ROWS.len() {
                    let (is, was) = (now.groups[group], then.groups[group]);
                    come.push_if(is, is != was);
                    gone.push_if(was, is != was);
                }
            }
        }
        let (rows, sums) = (&self.network.weights().rows, &mut self.sums[now.view.index()].0);
        for start in (0..SUMS).step_by(16 * TILE) {
            let mut tile = [i16x16::splat(simd, 0); TILE];
            for (at, sum) in tile.iter_mut().enumerate() {
                *sum = i16x16::from_slice(simd, &sums[start + 16 * at..][..16]);
            }
            for &row in &come.rows[..come.len] {
                let row = &rows[usize::from(row)].0[start..];
                for (at, sum) in tile.iter_mut().enumerate() {
                    *sum += i16x16::from_slice(simd, &row[16 * at..][..16]);
                }
            }
            for &row in &gone.rows[..gone.len] {
                let row = &rows[usize::from(row)].0[start..];
                for (at, sum) in tile.iter_mut().enumerate() {
                    *sum -= i16x16::from_slice(simd, &row[16 * at..][..16]);
                }
            }
            for (at, sum) in tile.iter().enumerate() {
                sum.store_slice(&mut sums[start + 16 * at..][..16]);
            }
        }
    }
}

#[inline(always)]
fn hidden<S: Simd>(simd: S, layer: &Dense, products: &[i16; PRODUCTS]) -> [i16; HIDDEN] {
    let mut units: [i16; HIDDEN] = dense(simd, layer, products, WEIGHT_SHIFT);
    for unit in &mut units {
        *unit = (*unit).clamp(0, (HIDDEN_LIMIT * UNIT_ONE) as i16);
    }
    units
}

#[inline(always)]
fn dense<S: Simd, const IN: usize, const OUT: usize>(
    simd: S,
    layer: &Dense,
    inputs: &[i16; IN],
    shift: u32,
) -> [i16; OUT] {
    let (mut outputs, biases) = ([0; OUT], &layer.biases[..OUT]);
    let blocks = &layer.pairs[..OUT / 16 * IN / 2];
    for group in 0..OUT / 16 {
        let mut low = i32x8::from_slice(simd, &biases[16 * group..][..8]);
        let mut high = i32x8::from_slice(simd, &biases[16 * group + 8..][..8]);
        for (block, &pair) in
            blocks[group * IN / 2..][..IN / 2].iter().zip(inputs.as_chunks::<2>().0)
        {
            let pair: i16x16<S> = i32x8::splat(simd, bytemuck::cast::<_, i32>(pair)).bitcast();
            low += i16x16::from_slice(simd, &block.0[..16]).pairwise_dot_product(pair);
            high += i16x16::from_slice(simd, &block.0[16..]).pairwise_dot_product(pair);
        }
        (low >> shift)
            .saturating_narrow(high >> shift)
            .store_slice(&mut outputs[16 * group..][..16]);
    }
    outputs
}

/// `i16::MIN` in the lanes of slots that are not free.
#[inline(always)]
fn wall_logits<S: Simd>(
    simd: S,
    position: &Position,
    terrain: &Terrain,
    outputs: &[i16; OUTPUTS],
) -> [i16x16<S>; WALL_LANES / 16] {
    let (zero, never) = (i16x16::splat(simd, 0), i16x16::splat(simd, i16::MIN));
    let mut logits = [zero; WALL_LANES / 16];
    for (cue, slots) in wall_cues(position, terrain).into_iter().enumerate() {
        let worth = i16x16::splat(simd, outputs[FIRST_CUE + cue]);
        for (chunk, logit) in logits.iter_mut().enumerate() {
            *logit += mask16x16::from_bitmask(simd, lanes(slots, chunk).into()).to_vector() & worth;
        }
    }
    for (chunk, logit) in logits.iter_mut().enumerate() {
        let own = i16x16::from_slice(simd, &outputs[16 * chunk..][..16]);
        let is_free = mask16x16::from_bitmask(simd, lanes(terrain.free, chunk).into());
        *logit = is_free.select(*logit + own, never);
    }
    logits
}
