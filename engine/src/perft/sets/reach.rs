//! The bound that prunes the search for cuts: which walls lie on a cut of at most `k` new walls.
//!
//! A cut is a loop that crosses the route an odd number of times. From a source on the loop, a
//! breadth-first search adds one wall a step, passes along islands for nothing, and keeps even and
//! odd crossings apart. A wall is on such a loop only if it is reached evenly with `i` walls and
//! oddly with `j`, where `i + j < k`. Clashes among the new walls are ignored, so the answer may
//! hold too many walls, and never too few. Each vector lane searches from its own source.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;
use qfarm_rules::WallSet;

use super::siege::Siege;
use super::slots::{Axis, by_axis};

/// A loop of fewer new walls has to run through the mainland or an island.
const SMALLEST_RING: u32 = 4;

/// What is reached with an even number of crossings, and what with an odd one.
type ByParity<S> = [u64x4<S>; 2];

/// Those threats of `siege` that can be part of a cut made by `k` of them.
#[inline(never)]
pub(super) fn threats<S: Simd>(simd: S, siege: &Siege, k: u32) -> WallSet {
    simd.vectorize(
        #[inline(always)]
        || match k {
            0 => WallSet::EMPTY,
            1 => siege.threats & siege.sealing,
            2 => threats_in_pairs(simd, siege),
            3 => from_every_source::<S, 2>(simd, siege, 3),
            4..=8 => from_every_source::<S, 4>(simd, siege, k),
            9..=16 => from_every_source::<S, 8>(simd, siege, k),
            _ => siege.threats,
        },
    )
}

/// The [`threats`] for a `k` of two, which are asked for too often to be worth a call.
#[inline(always)]
pub(super) fn threats_in_pairs<S: Simd>(simd: S, siege: &Siege) -> WallSet {
    from_every_source::<S, 1>(simd, siege, 2)
}

/// `HALF` is at least half of `k`.
#[inline(always)]
fn from_every_source<S: Simd, const HALF: usize>(simd: S, siege: &Siege, k: u32) -> WallSet {
    let islands = siege.islands();
    let mut bare_points = 0;
    if k >= SMALLEST_RING {
        // A ring holds a half wall that crosses the route. Its end is where two walls of the ring
        // meet; a search from its centre would pay for that wall twice.
        let (low, high) = (siege.route.low & siege.threats, siege.route.high & siege.threats);
        let ends = by_axis(|axis| axis.down(axis.of(low)) | axis.up(axis.of(high)));
        let taken = islands.iter().fold(siege.mainland, |taken, island| taken | island);
        bare_points = (ends.horizontal | ends.vertical) & !taken;
    }
    let mut islands = islands.iter().copied();
    let mut next = || {
        islands.next().unwrap_or_else(|| {
            let point = bare_points & bare_points.wrapping_neg();
            bare_points ^= point;
            point
        })
    };
    // Only the first lane knows of the rim: it finds every loop that runs through the mainland.
    let (mut sources, mut rim) = ([siege.mainland, next(), next(), next()], [u64::MAX, 0, 0, 0]);
    let mut found = WallSet::EMPTY;
    loop {
        found |= search::<S, HALF>(siege, k, sources.simd_into(simd), rim.simd_into(simd));
        (sources, rim) = ([next(), next(), next(), next()], [0; 4]);
        if sources[0] == 0 {
            return found;
        }
    }
}

#[inline(always)]
fn search<S: Simd, const HALF: usize>(
    siege: &Siege,
    k: u32,
    sources: u64x4<S>,
    rim: u64x4<S>,
) -> WallSet {
    let none = u64x4::splat(sources.token(), 0);
    let mut points = [sources, none];
    // By the number of walls it takes and by axis, the walls that are touched.
    let mut early = [[[none; 2]; 2]; HALF];
    let mut found = [none; 2];
    for walls in 0..k as usize {
        let touched = [
            touched(siege, Axis::Horizontal, points, rim),
            touched(siege, Axis::Vertical, points, rim),
        ];
        let spare = k as usize - 1 - walls;
        if walls <= spare {
            early[walls] = touched;
        }
        if walls >= spare {
            for (axis, [even, odd]) in early[spare].into_iter().enumerate() {
                found[axis] |= even & touched[axis][1] | odd & touched[axis][0];
            }
        }
        if spare > 0 {
            extend(siege, &mut points, touched);
        }
    }
    let [horizontal, vertical] = found;
    let union = |[a, b, c, d]: [u64; 4]| a | b | c | d;
    WallSet { horizontal: union(horizontal.to_array()), vertical: union(vertical.to_array()) }
}

/// The threats along `axis` that touch `points`, by the parity at their centres.
#[inline(always)]
fn touched<S: Simd>(siege: &Siege, axis: Axis, points: ByParity<S>, rim: u64x4<S>) -> ByParity<S> {
    let [even, odd] = points;
    let low = [axis.up(even) | rim & axis.of(siege.rim.low), axis.up(odd)];
    let high = [axis.down(even) | rim & axis.of(siege.rim.high), axis.down(odd)];
    let low = along(low, axis.of(siege.route.low));
    let high = along(high, axis.of(siege.route.high));
    let threats = axis.of(siege.threats);
    [(low[0] | even | high[0]) & threats, (low[1] | odd | high[1]) & threats]
}

/// Adds the points of the `touched` walls, and the islands that those are on.
#[inline(always)]
fn extend<S: Simd>(siege: &Siege, points: &mut ByParity<S>, touched: [ByParity<S>; 2]) {
    for (axis, centres) in Axis::BOTH.into_iter().zip(touched) {
        let low = along(centres, axis.of(siege.route.low));
        let high = along(centres, axis.of(siege.route.high));
        for parity in 0..2 {
            points[parity] |= axis.down(low[parity]) | centres[parity] | axis.up(high[parity]);
        }
    }
    for &island in siege.islands() {
        for points in &mut *points {
            *points = (*points & island).simd_eq(0).select(*points, *points | island);
        }
    }
}

/// The parities at the other end of a half wall, which change in the slots that are `crossed`.
#[inline(always)]
fn along<S: Simd>([even, odd]: ByParity<S>, crossed: u64) -> ByParity<S> {
    let swapped = (even ^ odd) & crossed;
    [even ^ swapped, odd ^ swapped]
}
