//! The first layer, which is updated and not computed.
//!
//! For each view it keeps the sums of the last position that it saw, and adds and takes away the few rows
//! in which the next differs. So make and unmake cost nothing, nor do positions that are never evaluated.

use fearless_simd::prelude::*;
use fearless_simd::u16x8;

use super::features::{Features, SINGLE_LANES};
use super::weights::{Aligned, SUMS};

/// The vectors that are updated together, which fit in the registers.
const TILE: usize = 8;

pub(super) struct Sums {
    last: [Option<Features>; 4],
    sums: [Aligned<SUMS>; 4],
}

impl Sums {
    pub(super) const NONE: Sums = Sums { last: [None; 4], sums: [Aligned([0; _]); 4] };

    /// The sums of `rows` for the position that has the features `now`.
    #[inline(always)]
    pub(super) fn update<S: Simd>(
        &mut self,
        simd: S,
        rows: &[Aligned<SUMS>],
        now: &Features,
    ) -> &[i16; SUMS] {
        let (sums, last) = (&mut self.sums[now.view.index()].0, &mut self.last[now.view.index()]);
        let then = last.get_or_insert_with(|| {
            add_all(sums, rows, now);
            *now
        });
        let mut changed = 0;
        for at in (0..SINGLE_LANES).step_by(8) {
            let is = u16x8::from_slice(simd, &now.singles[at..][..8]);
            let was = u16x8::from_slice(simd, &then.singles[at..][..8]);
            changed |= is.simd_ne(was).to_bitmask() << at;
        }

        let lanes = S::i16s::LEN;
        for start in (0..SUMS).step_by(lanes * TILE) {
            let part = |row: u16| &rows[usize::from(row)].0[start..][..lanes * TILE];
            let mut tile = [S::i16s::splat(simd, 0); TILE];
            add(simd, &mut tile, &sums[start..], 1);
            for plane in 0..3 {
                let is = now.planes[plane];
                // One loop for the rows that come and go, as the end of each is hard to foresee.
                for (row, bit) in now.rows_of(plane, is ^ then.planes[plane]) {
                    add(simd, &mut tile, part(row), if is & bit == 0 { -1 } else { 1 });
                }
            }
            let mut bits = changed;
            while bits != 0 {
                let at = (bits.trailing_zeros() as usize).min(SINGLE_LANES - 1);
                add(simd, &mut tile, part(now.singles[at]), 1);
                add(simd, &mut tile, part(then.singles[at]), -1);
                bits &= bits - 1;
            }
            for (at, sum) in tile.iter().enumerate() {
                sum.store_slice(&mut sums[start + lanes * at..][..lanes]);
            }
        }
        *then = *now;
        sums
    }
}

#[cold]
fn add_all(sums: &mut [i16; SUMS], rows: &[Aligned<SUMS>], features: &Features) {
    features.each_row(|row| {
        for (sum, &number) in sums.iter_mut().zip(&rows[usize::from(row)].0) {
            *sum = sum.wrapping_add(number);
        }
    });
}

#[inline(always)]
fn add<S: Simd>(simd: S, tile: &mut [S::i16s; TILE], row: &[i16], sign: i16) {
    for (at, sum) in tile.iter_mut().enumerate() {
        *sum += S::i16s::from_slice(simd, &row[S::i16s::LEN * at..][..S::i16s::LEN]) * sign;
    }
}
