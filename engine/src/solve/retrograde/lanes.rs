//! One bit of each of 256 games in a vector, and the way there and back from one word of each game.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

pub(super) type Lanes<S> = u64x4<S>;

pub(super) const LANES: usize = 256;

/// A word of each lane. That of lane `l` is at `[l % 64][l / 64]`.
#[repr(align(64))]
pub(super) struct Words(pub(super) [[u64; 4]; 64]);

impl Words {
    #[inline(always)]
    pub(super) fn at(&mut self, lane: usize) -> &mut u64 {
        &mut self.0[lane % 64][lane / 64 % 4]
    }

    /// Transposes four squares of 64 by 64 bits side by side: each lane's word becomes each bit's
    /// lanes, and the reverse.
    #[inline(always)]
    pub(super) fn transpose<S: Simd>(&mut self, simd: S) {
        // Eight rows fit in the registers, for three of the six exchanges.
        for first in 0..8 {
            self.exchange::<S, 8>(simd, first);
        }
        for first in 0..8 {
            self.exchange::<S, 1>(simd, 8 * first);
        }
    }

    #[inline(always)]
    fn exchange<S: Simd, const STEP: usize>(&mut self, simd: S, first: usize) {
        let mut rows = [Lanes::splat(simd, 0); 8];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = Lanes::load_array_ref(simd, &self.0[first + at * STEP]);
        }
        for (gap, lows) in [(1, [0, 2, 4, 6]), (2, [0, 1, 4, 5]), (4, [0, 1, 2, 3])] {
            let shift = (gap * STEP) as u32;
            let low_bits = u64::MAX / ((1 << shift) + 1);
            for low in lows {
                let differing = ((rows[low] >> shift) ^ rows[low + gap]) & low_bits;
                rows[low] ^= differing << shift;
                rows[low + gap] ^= differing;
            }
        }
        for (at, row) in rows.into_iter().enumerate() {
            self.0[first + at * STEP] = row.to_array();
        }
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
