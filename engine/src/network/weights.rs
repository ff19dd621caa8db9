//! The shape of the network, its integer scales, and the order of its numbers in a file.
//!
//! ```text
//! rows -> 256 sums -> 128 products -+-> 32 -> the score and the doubt
//!                                   +-> 32 -> the policy's outputs
//! ```

use super::cues::{OUTPUTS, WALL_LANES, wall_of};
use super::features::ROWS;
use super::view::{STEPS, View};

pub(super) const SUMS: usize = 256;
/// Each is a sum of the first half times one of the second, both clipped to between 0 and 1.
pub(super) const PRODUCTS: usize = SUMS / 2;
pub(super) const HIDDEN: usize = 32;
/// A hidden unit is clipped to between 0 and this.
pub(super) const HIDDEN_LIMIT: i32 = 8;

/// The integer for 1 in a sum.
pub(super) const SUM_ONE: i16 = 255;
pub(super) const PRODUCT_SHIFT: u32 = 6;
/// The integer for 1 in a product or a hidden unit.
pub(super) const UNIT_ONE: i32 = (SUM_ONE as i32).pow(2) >> PRODUCT_SHIFT;
/// A dense layer's weights have so many bits after the point.
pub(super) const WEIGHT_SHIFT: u32 = 9;
/// No weight is larger, so that no dense layer leaves 32 bits.
pub(super) const WEIGHT_LIMIT: f32 = 4.0;
/// The score at which the odds of winning are e to 1.
pub(crate) const SCORE_PER_LOGIT: i32 = 200;
/// The policy's outputs lose so many bits, and a logit of 1 is then this.
pub(super) const POLICY_SHIFT: u32 = 13;
pub(crate) const POLICY_ONE: i32 = 64;

/// Where each layer starts among a network's numbers. A dense layer has a row of outputs for each
/// input, and then one of biases.
pub(super) const VALUE_HIDDEN: usize = ROWS * SUMS;
pub(super) const POLICY_HIDDEN: usize = VALUE_HIDDEN + (PRODUCTS + 1) * HIDDEN;
pub(super) const POLICY: usize = POLICY_HIDDEN + (PRODUCTS + 1) * HIDDEN;
pub(super) const VALUE: usize = POLICY + (HIDDEN + 1) * OUTPUTS;
pub(super) const DOUBT: usize = VALUE + HIDDEN + 1;
pub(super) const NUMBERS: usize = DOUBT + HIDDEN + 1;

/// The integer for 1 in the number at `index`.
pub(super) fn scale_of(index: usize) -> f32 {
    match index {
        ..VALUE_HIDDEN => SUM_ONE.into(),
        POLICY..VALUE => (POLICY_ONE << POLICY_SHIFT) as f32 / UNIT_ONE as f32,
        _ => (1 << WEIGHT_SHIFT) as f32,
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Aligned<const N: usize>(pub(super) [i16; N]);

/// A dense layer, laid out for multiplying by two inputs at a time.
pub(super) struct Dense {
    /// For each group of 32 outputs, each pair of inputs and each half of the group, each output's two weights.
    pub(super) pairs: Vec<Aligned<32>>,
    pub(super) biases: Vec<i32>,
}

impl Dense {
    /// Its output `n` is the file's output `source(n)`.
    fn new(numbers: &[i16], outputs: usize, source: impl Fn(usize) -> usize) -> Dense {
        let inputs = numbers.len() / outputs - 1;
        let sources = Vec::from_iter((0..outputs).map(source));
        let weight = |input: usize, output: usize| numbers[input * outputs + sources[output]];
        let block = |at: usize| {
            let (first, pair) = (at / inputs * 32 + at % 2 * 16, at % inputs / 2);
            Aligned(std::array::from_fn(|lane| weight(2 * pair + lane % 2, first + lane / 2)))
        };
        Dense {
            pairs: (0..outputs / 16 * inputs / 2).map(block).collect(),
            biases: (0..outputs)
                .map(|output| i32::from(weight(inputs, output)) * UNIT_ONE)
                .collect(),
        }
    }
}

/// A layer with one output.
pub(super) struct Head {
    pub(super) weights: [i16; HIDDEN],
    pub(super) bias: i32,
}

impl Head {
    fn new(numbers: &[i16]) -> Head {
        let weights = std::array::from_fn(|unit| numbers[unit]);
        Head { weights, bias: i32::from(numbers[HIDDEN]) * UNIT_ONE }
    }
}

/// A network's numbers, laid out for inference.
pub(super) struct Weights {
    pub(super) rows: Vec<Aligned<SUMS>>,
    pub(super) value_hidden: Dense,
    pub(super) policy_hidden: Dense,
    /// For each view, with the outputs moved to where their moves are on the board.
    pub(super) policies: [Dense; 4],
    pub(super) value: Head,
    pub(super) doubt: Head,
}

impl Weights {
    /// From the numbers of its `rows`, and those of the `layers` from [`VALUE_HIDDEN`] on.
    pub(super) fn new(rows: &[i16], layers: &[i16]) -> Weights {
        let layer = |start: usize, end: usize| &layers[start - VALUE_HIDDEN..end - VALUE_HIDDEN];
        let hidden = |layer: &[i16]| Dense::new(layer, HIDDEN, |output| output);
        let policy = |view: View| {
            Dense::new(layer(POLICY, VALUE), OUTPUTS, |output| {
                let wall = wall_of(output).filter(|_| output < WALL_LANES);
                let step = STEPS.into_iter().find(|&it| View::PLAIN.step_output(it) == output);
                let moved = wall.map(|it| view.wall_output(it));
                moved.or(step.map(|it| view.step_output(it))).unwrap_or(output)
            })
        };
        Weights {
            rows: rows.as_chunks().0.iter().copied().map(Aligned).collect(),
            value_hidden: hidden(layer(VALUE_HIDDEN, POLICY_HIDDEN)),
            policy_hidden: hidden(layer(POLICY_HIDDEN, POLICY)),
            policies: View::ALL.map(policy),
            value: Head::new(layer(VALUE, DOUBT)),
            doubt: Head::new(layer(DOUBT, NUMBERS)),
        }
    }
}
