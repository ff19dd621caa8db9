//! Running the network, in integers that wrap, so that every instruction set has the same result.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i16x32, i32x16, mask16x32, u16x32};
use qfarm_rules::{Move, MoveSet, Position};

use super::cues::{
    OUTPUTS, WALL_CUES, WALL_VECTORS, WALLS, detour_cues, lanes_of, slots_of, step_cues, wall_cues,
};
use super::detours::Detours;
use super::features::Features;
use super::sums::Sums;
use super::view::View;
use super::weights::{
    Dense, HIDDEN, HIDDEN_LIMIT, Head, POLICY_SHIFT, PRODUCT_SHIFT, PRODUCTS, SCORE_PER_LOGIT,
    SUM_ONE, UNIT_ONE, WEIGHT_SHIFT,
};
use super::{Network, Shape, first_shape};
use crate::InstructionSet;
use crate::terrain::Terrain;

/// A dense layer keeps up to so many partial sums for each output.
const MOST_CHAINS: usize = 4;

/// Moves, each with how far its logit is below the greatest.
pub(crate) type Gaps = ArrayVec<(Move, i16), { MoveSet::MAX_LEN }>;

/// What the network makes of a position, for the side to move.
#[derive(Clone, Copy)]
pub(crate) struct Judgement {
    pub(crate) score: i32,
    /// By how much it expects a search to differ from that. The first shape has no doubts.
    pub(crate) doubt: i32,
}

/// One thread's use of a network.
pub(crate) struct Inference {
    network: Network,
    instructions: InstructionSet,
    sums: Sums,
    /// The position that the detours and the products are of. A node's moves are mostly ranked
    /// right after it is judged.
    last: Option<Position>,
    detours: Detours,
    products: [i16; PRODUCTS],
}

impl Inference {
    pub(crate) fn new(network: Network, instructions: InstructionSet) -> Inference {
        let (sums, detours) = (Sums::NONE, Detours::NONE);
        Inference { network, instructions, sums, last: None, detours, products: [0; _] }
    }

    /// In a game on 9x9 that is not over.
    #[inline(never)]
    pub(crate) fn judge(&mut self, position: &Position, terrain: &Terrain) -> Judgement {
        dispatch!(self.instructions.level, simd => {
            self.look_at(simd, position, terrain);
            let weights = self.network.weights();
            let hidden = hidden(simd, &weights.value_hidden, &self.products);
            Judgement { score: points(&weights.value, &hidden), doubt: points(&weights.doubt, &hidden) }
        })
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
        if self.last.as_ref() != Some(position) {
            self.judge(position, terrain);
        }
        dispatch!(self.instructions.level, simd => {
            self.rank_with(simd, position, terrain, reach, gaps)
        });
    }

    #[inline(always)]
    fn look_at<S: Simd>(&mut self, simd: S, position: &Position, terrain: &Terrain) {
        let features = match self.network.shape() {
            Shape::First => first_shape::features(position, terrain),
            Shape::Second => {
                self.detours.find(simd, position, terrain);
                Features::of(position, terrain, &self.detours)
            }
        };
        let sums = self.sums.update(simd, &self.network.weights().rows, &features);
        for at in (0..PRODUCTS).step_by(32) {
            let a = i16x32::from_slice(simd, &sums[at..][..32]).max(0).min(SUM_ONE);
            let b = i16x32::from_slice(simd, &sums[PRODUCTS + at..][..32]).max(0).min(SUM_ONE);
            let product = (a * b).bitcast::<u16x32<S>>() >> PRODUCT_SHIFT;
            product.bitcast::<i16x32<S>>().store_slice(&mut self.products[at..][..32]);
        }
        self.last = Some(*position);
    }

    #[inline(always)]
    fn rank_with<S: Simd>(
        &self,
        simd: S,
        position: &Position,
        terrain: &Terrain,
        reach: i16,
        gaps: &mut Gaps,
    ) {
        let (mover, outputs) = (position.turn(), self.policy(simd, position));
        let (mut top, first) = (i16::MIN, gaps.len());
        for to in position.pawn_moves() {
            let mut logit = outputs[View::PLAIN.output(position.pawn(mover), Move::Pawn(to))];
            for cue in step_cues(position, terrain, to) {
                logit = logit.wrapping_add(outputs[cue]);
            }
            gaps.push((Move::Pawn(to), logit));
            top = top.max(logit);
        }
        if position.walls_in_hand(mover) > 0 {
            let logits = wall_logits(simd, position, terrain, &self.detours, outputs);
            top = logits.into_iter().fold(i16x32::splat(simd, top), SimdBase::max).reduce_max();
            let least = top.saturating_sub(reach).max(i16::MIN + 1);
            let (mut near, mut lanes) = ([0; WALL_VECTORS], [0; 32 * WALL_VECTORS]);
            for (at, logits) in logits.into_iter().enumerate() {
                near[at] = logits.simd_ge(least).to_bitmask() as u32;
                logits.store_slice(&mut lanes[32 * at..][..32]);
            }
            let mut walls = slots_of(near).by_index();
            while walls != 0 {
                let (mv, lane) = WALLS[walls.trailing_zeros() as usize % 128];
                gaps.push((mv, lanes[usize::from(lane)]));
                walls &= walls - 1;
            }
        }
        gaps[first..].iter_mut().for_each(|(_, logit)| *logit = top.saturating_sub(*logit));
    }

    /// The outputs, with each move's at the place that [`View::PLAIN`] gives it.
    #[inline(always)]
    fn policy<S: Simd>(&self, simd: S, position: &Position) -> [i16; OUTPUTS] {
        let weights = self.network.weights();
        let hidden = hidden(simd, &weights.policy_hidden, &self.products);
        dense(simd, &weights.policies[View::of(position).index()], &hidden, POLICY_SHIFT)
    }
}

#[inline(always)]
fn points(head: &Head, hidden: &[i16; HIDDEN]) -> i32 {
    let terms = hidden.iter().zip(&head.weights);
    let sum = terms.fold(head.bias, |sum, (&unit, &weight)| {
        sum.wrapping_add(i32::from(unit) * i32::from(weight))
    });
    sum / ((UNIT_ONE << WEIGHT_SHIFT) / SCORE_PER_LOGIT)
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
    // With AVX-512 a multiplication adds too, and waits four cycles for the last.
    let chains = if S::i16s::LEN == 32 { MOST_CHAINS } else { 1 };
    let (mut outputs, biases) = ([0; OUT], &layer.biases[..OUT]);
    let blocks = layer.pairs[..OUT / 16 * IN / 2].as_chunks::<{ 2 * MOST_CHAINS }>().0;
    let inputs = inputs.as_chunks::<2>().0.as_chunks::<MOST_CHAINS>().0;
    for group in 0..OUT / 32 {
        let mut sums = [[i32x16::splat(simd, 0); 2]; MOST_CHAINS];
        for (blocks, pairs) in blocks[group * inputs.len()..].iter().zip(inputs) {
            for (at, &pair) in pairs.iter().enumerate() {
                let pair: i16x32<S> = i32x16::splat(simd, bytemuck::cast::<_, i32>(pair)).bitcast();
                for (half, sum) in sums[at % chains].iter_mut().enumerate() {
                    *sum += i16x32::from_slice(simd, &blocks[2 * at + half].0)
                        .pairwise_dot_product(pair);
                }
            }
        }
        let mut totals = sums[0];
        for (half, total) in totals.iter_mut().enumerate() {
            *total += i32x16::from_slice(simd, &biases[32 * group + 16 * half..][..16]);
            for sums in &sums[1..chains] {
                *total += sums[half];
            }
        }
        (totals[0] >> shift)
            .saturating_narrow(totals[1] >> shift)
            .store_slice(&mut outputs[32 * group..][..32]);
    }
    outputs
}

/// `i16::MIN` in the lanes of slots that are not free.
#[inline(always)]
fn wall_logits<S: Simd>(
    simd: S,
    position: &Position,
    terrain: &Terrain,
    detours: &Detours,
    mut outputs: [i16; OUTPUTS],
) -> [i16x32<S>; WALL_VECTORS] {
    let threats = detour_cues(position.turn(), detours, |lane, cue| {
        outputs[lane] = outputs[lane].wrapping_add(outputs[cue]);
    });
    let (zero, never) = (i16x32::splat(simd, 0), i16x32::splat(simd, i16::MIN));
    let mut logits = [zero; WALL_VECTORS];
    for (at, logits) in logits.iter_mut().enumerate() {
        *logits = i16x32::from_slice(simd, &outputs[32 * at..][..32]);
    }
    for (slots, cue) in wall_cues(position, terrain, threats).into_iter().zip(WALL_CUES) {
        let worth = i16x32::splat(simd, outputs[cue]);
        for (logits, fits) in logits.iter_mut().zip(lanes_of(slots)) {
            *logits += mask16x32::from_bitmask(simd, fits.into()).select(worth, zero);
        }
    }
    for (logits, is_free) in logits.iter_mut().zip(lanes_of(terrain.free)) {
        *logits = mask16x32::from_bitmask(simd, is_free.into()).select(*logits, never);
    }
    logits
}
