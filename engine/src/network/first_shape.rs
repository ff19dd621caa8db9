//! Networks of the first shape. They know nothing of detours and have no doubts, but count the walls
//! across each pawn's routes.

use qfarm_rules::Position;

use super::cues::{FIRST_SHAPE_OUTPUTS, OUTPUTS};
use super::features::{
    DISTANCES, Features, PAIR_STARTS, PAWN_STARTS, PLANES_END, hand, pair_values, starts,
};
use super::weights::{DOUBT, HIDDEN, POLICY, SUMS, VALUE, VALUE_HIDDEN};
use crate::terrain::Terrain;

/// For the mover and then for the opponent: the pawn's cell, its distance, its narrow steps, the slots
/// across its routes, those that span them and touch something, those that also close a loop, and the
/// walls in hand. Then the groups of [`pair_values`].
const GROUPS: [usize; 17] =
    [81, 32, 20, 24, 12, 8, 11, 81, 32, 20, 24, 12, 8, 11, 11 * 11, 4 * 21, 7 * 7];
const STARTS: [usize; GROUPS.len() + 1] = starts(PLANES_END, GROUPS);
const ROW_NUMBERS: usize = STARTS[GROUPS.len()] * SUMS;
pub(super) const NUMBERS: usize =
    ROW_NUMBERS + DOUBT - VALUE_HIDDEN - (HIDDEN + 1) * (OUTPUTS - FIRST_SHAPE_OUTPUTS);
/// Usual values of the four counts that the second shape lacks.
const USUAL_COUNTS: [usize; 4] = [4, 14, 4, 1];

#[inline(always)]
pub(super) fn features(position: &Position, terrain: &Terrain) -> Features {
    let mut features = Features::of_planes(position, terrain);
    let (anchored, closing) = (terrain.anchored(), terrain.closing());
    let mut values = [0; GROUPS.len()];
    for (side, player) in [position.turn(), position.turn().opponent()].into_iter().enumerate() {
        let route = terrain.routes[player];
        let spanning = terrain.spanning(route.cells);
        values[7 * side..][..7].copy_from_slice(&[
            features.view.cell(position.pawn(player).index()),
            route.length as usize,
            route.narrows as usize,
            terrain.across(route.cells).len(),
            (spanning & anchored).len(),
            (spanning & closing).len(),
            hand(position, player),
        ]);
    }
    values[14..].copy_from_slice(&pair_values(position, terrain, features.view));
    for group in 0..GROUPS.len() {
        features.singles[group] = (STARTS[group] + values[group].min(GROUPS[group] - 1)) as u16;
    }
    features
}

/// The rows of a file's `numbers`, and its other layers in the second shape, with zeros for what they lack.
pub(super) fn layers(numbers: &[i16]) -> (&[i16], Vec<i16>) {
    let (rows, rest) = numbers.split_at(ROW_NUMBERS);
    let (hidden, rest) = rest.split_at(POLICY - VALUE_HIDDEN);
    let (policy, value) = rest.split_at(rest.len() - (DOUBT - VALUE));
    let mut layers = hidden.to_vec();
    for outputs in policy.chunks(FIRST_SHAPE_OUTPUTS) {
        layers.extend(outputs.iter().chain(&[0; OUTPUTS - FIRST_SHAPE_OUTPUTS]));
    }
    layers.extend(value.iter().chain(&[0; HIDDEN + 1]));
    (rows, layers)
}

/// A network of the second shape to train from. It judges alike where the counts are usual.
pub(super) fn renewed(numbers: &[i16]) -> Vec<i16> {
    let (old, layers) = layers(numbers);
    let mut rows = vec![0_i16; VALUE_HIDDEN];
    let mut add = |row: usize, old_row: usize| {
        for (sum, &term) in rows[row * SUMS..][..SUMS].iter_mut().zip(&old[old_row * SUMS..]) {
            *sum = sum.saturating_add(term);
        }
    };
    (0..PLANES_END).for_each(|row| add(row, row));
    for (side, [cells, _, distances, ..]) in PAWN_STARTS.into_iter().enumerate() {
        let old = &STARTS[7 * side..];
        for cell in 0..81 {
            add(cells + cell, old[0] + cell);
            for (start, count) in old[2..].iter().zip(USUAL_COUNTS) {
                add(cells + cell, start + count);
            }
        }
        (0..4 * DISTANCES).for_each(|at| add(distances + at, old[1] + at / 4));
        (0..11 * 11).for_each(|at| add(PAIR_STARTS[0] + at, old[6] + [at / 11, at % 11][side]));
    }
    (0..STARTS[17] - STARTS[14]).for_each(|at| add(PAIR_STARTS[0] + at, STARTS[14] + at));
    [rows, layers].concat()
}
