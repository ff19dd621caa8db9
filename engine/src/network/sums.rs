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
/// Room for all rows of a position.
const MOST_ROWS: usize = 256;

pub(super) struct Sums {
    last: [Option<Features>; 4],
    sums: [Aligned<SUMS>; 4],
    come: Rows,
    gone: Rows,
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

impl Sums {
    pub(super) const NONE: Sums =
        Sums { last: [None; 4], sums: [Aligned([0; _]); 4], come: Rows::NONE, gone: Rows::NONE };

    /// The sums of `rows` for the position that has the features `now`.
    #[inline(always)]
    pub(super) fn update<S: Simd>(
        &mut self,
        simd: S,
        rows: &[Aligned<SUMS>],
        now: &Features,
    ) -> &[i16; SUMS] {
        let Sums { come, gone, .. } = self;
        (come.len, gone.len) = (0, 0);
        let then = self.last[now.view.index()].replace(*now);
        match &then {
            None => now.each_row(|row| come.push_if(row, true)),
            Some(then) => {
                for plane in 0..3 {
                    let is = now.planes[plane];
                    now.rows_of(plane, is ^ then.planes[plane], |row, bit| {
                        come.push_if(row, is & bit != 0);
                        gone.push_if(row, is & bit == 0);
                    });
                }
            }
        }
        let then = then.as_ref().unwrap_or(now);
        let mut changed = 0;
        for at in (0..SINGLE_LANES).step_by(8) {
            let is = u16x8::from_slice(simd, &now.singles[at..][..8]);
            let was = u16x8::from_slice(simd, &then.singles[at..][..8]);
            changed |= is.simd_ne(was).to_bitmask() << at;
        }

        let (sums, lanes) = (&mut self.sums[now.view.index()].0, S::i16s::LEN);
        for start in (0..SUMS).step_by(lanes * TILE) {
            let part = |row: u16| &rows[usize::from(row)].0[start..][..lanes * TILE];
            let mut tile = [S::i16s::splat(simd, 0); TILE];
            add(simd, &mut tile, &sums[start..]);
            let mut bits = changed;
            while bits != 0 {
                let at = (bits.trailing_zeros() as usize).min(SINGLE_LANES - 1);
                add(simd, &mut tile, part(now.singles[at]));
                take(simd, &mut tile, part(then.singles[at]));
                bits &= bits - 1;
            }
            for &row in &come.rows[..come.len] {
                add(simd, &mut tile, part(row));
            }
            for &row in &gone.rows[..gone.len] {
                take(simd, &mut tile, part(row));
            }
            for (at, sum) in tile.iter().enumerate() {
                sum.store_slice(&mut sums[start + lanes * at..][..lanes]);
            }
        }
        sums
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, tile: &mut [S::i16s; TILE], row: &[i16]) {
    for (at, sum) in tile.iter_mut().enumerate() {
        *sum += S::i16s::from_slice(simd, &row[S::i16s::LEN * at..][..S::i16s::LEN]);
    }
}

#[inline(always)]
fn take<S: Simd>(simd: S, tile: &mut [S::i16s; TILE], row: &[i16]) {
    for (at, sum) in tile.iter_mut().enumerate() {
        *sum -= S::i16s::from_slice(simd, &row[S::i16s::LEN * at..][..S::i16s::LEN]);
    }
}
