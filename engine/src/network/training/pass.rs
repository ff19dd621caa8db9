//! The network in floating point: one lesson forwards, and its gradient backwards.
//!
//! Sums are taken in a fixed order and never fused, so every instruction set has the same result.

use arrayvec::ArrayVec;
use qfarm_rules::{Move, MoveSet, Position};

use super::Loss;
use super::lessons::Lesson;
use crate::network::cues::{
    OUTPUTS, WALL_CUES, WALL_LANES, detour_cues, lanes_of, step_cues, wall_cues, wall_of,
};
use crate::network::detours::Detours;
use crate::network::features::Features;
use crate::network::view::View;
use crate::network::weights::{
    DOUBT, HIDDEN, HIDDEN_LIMIT, POLICY, POLICY_HIDDEN, PRODUCTS, SUMS, VALUE, VALUE_HIDDEN,
};
use crate::terrain::Terrain;

/// How much the losses of the policy and of the doubt count beside the score's.
const POLICY_WEIGHT: f32 = 0.1;
const DOUBT_WEIGHT: f32 = 0.02;
/// No miss counts for the doubt as more logits than this.
const GREATEST_MISS: f32 = 3.0;

#[inline(always)]
fn row<const N: usize>(numbers: &[f32], index: usize) -> &[f32; N] {
    &numbers.as_chunks().0[index]
}

#[inline(always)]
fn add_scaled<const N: usize>(sums: &mut [f32; N], terms: &[f32; N], factor: f32) {
    for at in 0..N {
        sums[at] += terms[at] * factor;
    }
}

#[inline(always)]
fn dot<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// The indices of the inputs that are not 0. The others neither add to a layer nor learn from it.
#[inline(always)]
fn active<const N: usize>(inputs: &[f32; N]) -> impl Iterator<Item = usize> + use<N> {
    let mut bits = (0..N).fold(0_u128, |bits, at| bits | u128::from(inputs[at] != 0.0) << at);
    std::iter::from_fn(move || {
        let at = (bits != 0).then(|| bits.trailing_zeros() as usize % N);
        bits &= bits.wrapping_sub(1);
        at
    })
}

#[inline(always)]
fn forward<const IN: usize, const OUT: usize>(layer: &[f32], inputs: &[f32; IN]) -> [f32; OUT] {
    let mut outputs = *row(layer, IN);
    for at in active(inputs) {
        add_scaled(&mut outputs, row(layer, at), inputs[at]);
    }
    outputs
}

/// Adds to the layer's `gradient`, and to the `errors` of its inputs.
#[inline(always)]
fn backward<const IN: usize, const OUT: usize>(
    (layer, gradient): (&[f32], &mut [f32]),
    inputs: &[f32; IN],
    output_errors: &[f32; OUT],
    errors: &mut [f32; IN],
) {
    let gradient = gradient.as_chunks_mut::<OUT>().0;
    add_scaled(&mut gradient[IN], output_errors, 1.0);
    for at in active(inputs) {
        add_scaled(&mut gradient[at], output_errors, inputs[at]);
        errors[at] += dot(row(layer, at), output_errors);
    }
}

#[inline(always)]
fn hidden(layer: &[f32], products: &[f32; PRODUCTS]) -> [f32; HIDDEN] {
    let mut units: [f32; HIDDEN] = forward(layer, products);
    units.iter_mut().for_each(|unit| *unit = unit.clamp(0.0, HIDDEN_LIMIT as f32));
    units
}

/// A unit that is clipped passes no error on.
#[inline(always)]
fn unclipped(units: &[f32; HIDDEN], mut errors: [f32; HIDDEN]) -> [f32; HIDDEN] {
    for at in 0..HIDDEN {
        errors[at] =
            if units[at] > 0.0 && units[at] < HIDDEN_LIMIT as f32 { errors[at] } else { 0.0 };
    }
    errors
}

/// e to the power of `x`, which is at most 0, within 0.1% of the largest value.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let small = x.max(-30.0) / 64.0;
    (0..6).fold(1.0 + small * (1.0 + small * (0.5 + small / 6.0)), |power, _| power * power)
}

/// About how many logits `chance` is from `chance + miss`. A logarithm would differ between machines.
#[inline(always)]
fn in_logits(miss: f32, chance: f32) -> f32 {
    let middle = chance + miss / 2.0;
    (miss.abs() / (middle * (1.0 - middle) + 0.01)).min(GREATEST_MISS)
}

/// The loss of `lesson`. Its gradient is added to `gradient`, if there is one.
#[inline(always)]
pub(super) fn study(
    numbers: &[f32],
    lesson: &Lesson,
    terrain: &Terrain,
    detours: &Detours,
    gradient: Option<&mut [f32]>,
) -> Loss {
    let position = &lesson.position;
    let mut rows = ArrayVec::<u16, 256>::new();
    Features::of(position, terrain, detours).each_row(|row| rows.push(row));
    let mut sums = [0.0; SUMS];
    for (half, sums) in sums.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let mut tile = [0.0; 64];
        for &index in &rows {
            add_scaled(&mut tile, row(numbers, usize::from(index) * (SUMS / 64) + half), 1.0);
        }
        *sums = tile;
    }
    sums.iter_mut().for_each(|sum| *sum = sum.clamp(0.0, 1.0));
    let mut products = [0.0; PRODUCTS];
    (0..PRODUCTS).for_each(|at| products[at] = sums[at] * sums[PRODUCTS + at]);

    let value_units = hidden(&numbers[VALUE_HIDDEN..], &products);
    let head =
        |start: usize| dot(&value_units, row(&numbers[start..], 0)) + numbers[start + HIDDEN];
    let (logit, doubt) = (head(VALUE), head(DOUBT));
    let lesser = exp(-logit.abs()) / (1.0 + exp(-logit.abs()));
    let miss = if logit > 0.0 { 1.0 - lesser } else { lesser } - lesson.chance;
    let mut loss = Loss { lessons: 1, score: f64::from(miss * miss), ..Loss::default() };
    let policy = lesson.best.map(
        #[inline(always)]
        |best| {
            let units = hidden(&numbers[POLICY_HIDDEN..], &products);
            let outputs = forward(&numbers[POLICY..], &units);
            (units, policy_errors(position, terrain, detours, &outputs, best, &mut loss))
        },
    );
    let Some(gradient) = gradient else { return loss };

    let mut product_errors = [0.0; PRODUCTS];
    let mut errors = [0.0; HIDDEN];
    let overdoubt = DOUBT_WEIGHT * (doubt - in_logits(miss, lesson.chance));
    for (start, error) in [(VALUE, miss), (DOUBT, overdoubt)] {
        add_scaled(&mut gradient[start..].as_chunks_mut().0[0], &value_units, error);
        gradient[start + HIDDEN] += error;
        add_scaled(&mut errors, row(&numbers[start..], 0), error);
    }
    let layer = (&numbers[VALUE_HIDDEN..], &mut gradient[VALUE_HIDDEN..]);
    backward(layer, &products, &unclipped(&value_units, errors), &mut product_errors);
    if let Some((units, output_errors)) = policy {
        let mut errors = [0.0; HIDDEN];
        backward(
            (&numbers[POLICY..], &mut gradient[POLICY..]),
            &units,
            &output_errors,
            &mut errors,
        );
        let layer = (&numbers[POLICY_HIDDEN..], &mut gradient[POLICY_HIDDEN..]);
        backward(layer, &products, &unclipped(&units, errors), &mut product_errors);
    }
    let mut sum_errors = [0.0; SUMS];
    for at in 0..PRODUCTS {
        let (a, b, error) = (sums[at], sums[PRODUCTS + at], product_errors[at]);
        sum_errors[at] = if a < 1.0 { error * b } else { 0.0 };
        sum_errors[PRODUCTS + at] = if b < 1.0 { error * a } else { 0.0 };
    }
    for &index in &rows {
        add_scaled(&mut gradient.as_chunks_mut().0[usize::from(index)], &sum_errors, 1.0);
    }
    loss
}

/// The error of each output, by a softmax over the pawn moves and the free slots.
#[inline(always)]
fn policy_errors(
    position: &Position,
    terrain: &Terrain,
    detours: &Detours,
    outputs: &[f32; OUTPUTS],
    best: Move,
    loss: &mut Loss,
) -> [f32; OUTPUTS] {
    const STEPS: usize = MoveSet::MAX_LEN - 128;
    let (view, from) = (View::of(position), position.pawn(position.turn()));
    // The walls' lanes as on the board, and then the pawn's moves.
    let mut logits = [f32::MIN; WALL_LANES + STEPS.next_multiple_of(8)];
    let mut fits = [[0.0; WALL_LANES]; WALL_CUES.len()];
    let has_walls = position.walls_in_hand(position.turn()) > 0;
    let walls = || terrain.free.take_while(|_| has_walls);
    if has_walls {
        let mut bonuses = [0.0; WALL_LANES];
        let threats =
            detour_cues(position.turn(), detours, |lane, cue| bonuses[lane] += outputs[cue]);
        for (cue, slots) in wall_cues(position, terrain, threats).into_iter().enumerate() {
            for (chunk, fits) in fits[cue].as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let bits = lanes_of(slots)[chunk / 2] >> (chunk % 2 * 16);
                (0..16).for_each(|lane| fits[lane] = if bits & 1 << lane != 0 { 1.0 } else { 0.0 });
            }
            add_scaled(&mut bonuses, &fits[cue], outputs[WALL_CUES[cue]]);
        }
        for wall in walls() {
            let lane = View::PLAIN.wall_output(wall);
            logits[lane] = outputs[view.wall_output(wall)] + bonuses[lane];
        }
    }
    let steps: ArrayVec<_, STEPS> = position.pawn_moves().into_iter().collect();
    let outputs_of =
        |to| step_cues(position, terrain, to).chain([view.output(from, Move::Pawn(to))]);
    for (at, &to) in steps.iter().enumerate() {
        logits[WALL_LANES + at] = outputs_of(to).map(|output| outputs[output]).sum();
    }
    let right = match best {
        Move::Wall(wall) => View::PLAIN.wall_output(wall),
        Move::Pawn(to) => WALL_LANES + steps.iter().position(|&it| it == to).unwrap_or(0),
    };

    let top = logits.iter().fold(f32::MIN, |top, &logit| if logit > top { logit } else { top });
    let mut misses = logits;
    misses
        .iter_mut()
        .for_each(|logit| *logit = if *logit > f32::MIN { exp(*logit - top) } else { 0.0 });
    let total = dot(&misses, &[1.0; _]);
    (loss.moves, loss.hits) = (1, (logits[right] == top).into());
    loss.policy = f64::from(total.ln() + top - logits[right]);
    misses.iter_mut().for_each(|miss| *miss *= POLICY_WEIGHT / total);
    misses[right] -= POLICY_WEIGHT;

    let mut errors = [0.0; OUTPUTS];
    if has_walls {
        for (lane, &miss) in misses[..WALL_LANES].iter().enumerate() {
            wall_of(lane).into_iter().for_each(|wall| errors[view.wall_output(wall)] = miss);
        }
        for (cue, fits) in WALL_CUES.into_iter().zip(&fits) {
            errors[cue] = dot(fits, row(&misses, 0));
        }
        detour_cues(position.turn(), detours, |lane, cue| errors[cue] += misses[lane]);
    }
    for (at, &to) in steps.iter().enumerate() {
        outputs_of(to).for_each(|output| errors[output] += misses[WALL_LANES + at]);
    }
    errors
}
