//! One bit of each of 256 games in a vector, and the way there and back from one word of each game.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

pub(super) type Lanes<S> = u64x4<S>;

pub(super) const LANES: usize = 256;

/// A word of each lane. That of lane `l` is at `[l % 64][l / 64]`.
#[repr(align(64))]
pub(super) struct Words(pub(super) [[u64; 4]; 64]);

impl Words {
    pub(super) const ZERO: Words = Words([[0; 4]; 64]);

    #[inline(always)]
    pub(super) fn at(&mut self, lane: usize) -> &mut u64 {
        &mut self.0[lane % 64][lane / 64 % 4]
    }

    /// Transposes four squares of 64 by 64 bits side by side: each lane's word becomes each bit's
    /// lanes, and the reverse.
    #[inline(never)]
    pub(super) fn transpose<S: Simd>(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                // Eight rows fit in the registers, for three of the six exchanges.
                for first in 0..8 {
                    self.exchange::<S, 8>(simd, first);
                }
                for first in 0..8 {
                    self.exchange::<S, 1>(simd, 8 * first);
                }
            },
        );
    }

    #[inline(always)]
    fn exchange<S: Simd, const STEP: usize>(&mut self, simd: S, first: usize) {
        let mut rows = [Lanes::splat(simd, 0); 8];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = Lanes::load_array_ref(simd, &self.0[first + at * STEP]);
        }
        exchange_pairs::<S, STEP, 1>(&mut rows);
        exchange_pairs::<S, STEP, 2>(&mut rows);
        exchange_pairs::<S, STEP, 4>(&mut rows);
        for (at, row) in rows.into_iter().enumerate() {
            self.0[first + at * STEP] = row.to_array();
        }
    }
}

/// Between rows that are `GAP` apart, swaps the blocks of `GAP * STEP` bits that lie off the diagonal.
#[inline(always)]
fn exchange_pairs<S: Simd, const STEP: usize, const GAP: usize>(rows: &mut [Lanes<S>; 8]) {
    let (shift, low_bits) = const { ((GAP * STEP) as u32, u64::MAX / ((1 << (GAP * STEP)) + 1)) };
    for pair in 0..4 {
        let low = pair / GAP * 2 * GAP + pair % GAP;
        let differing = ((rows[low] >> shift) ^ rows[low + GAP]) & low_bits;
        rows[low] ^= differing << shift;
        rows[low + GAP] ^= differing;
    }
}

#[inline(always)]
pub(super) fn any<S: Simd>(lanes: Lanes<S>) -> bool {
    !lanes.simd_eq(0).all_true()
}

#[inline(always)]
pub(super) fn bit<S: Simd>(lanes: Lanes<S>, lane: usize) -> bool {
    lanes.to_array()[lane / 64] >> (lane % 64) & 1 == 1
}
