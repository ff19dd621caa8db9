//! The bound that prunes the search for cuts: which walls lie on a cut of at most `k` new walls.
//!
//! A cut is a loop that crosses the route an odd number of times. From a source on the loop, a
//! breadth-first search adds one wall a step, passes along islands for nothing, and keeps even and
//! odd crossings apart. A wall is on such a loop only if it is reached evenly with `i` walls and
//! oddly with `j`, where `i + j < k`. Not all clashes among the new walls are seen, so the answer may
//! hold too many walls, and never too few.

use arrayvec::ArrayVec;
use fearless_simd::Simd;

use super::siege::Siege;
use super::slots::{Walls, by_axis};
use super::word::{Lanes, MOST_LANES, Word};

/// A loop of fewer new walls has to run through the mainland or an island.
const SMALLEST_RING: u32 = 4;
/// Nearly every wall is on some longer loop.
const LONGEST_LOOP: u32 = 16;

/// What is reached with an even number of crossings, and what with an odd one.
#[derive(Clone, Copy)]
struct ByParity<T> {
    even: T,
    odd: T,
}

/// Whether a wall may follow one that it clashes with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clashes {
    Ignored,
    Avoided,
}

/// Keeps those threats of `siege` that can be part of a cut made by `k` of them.
///
/// Each lane searches from its own source. Units are cut by this bound, so it must not change.
#[inline(never)]
pub(super) fn narrow<S: Simd>(simd: S, siege: &mut Siege, k: u32) {
    simd.vectorize(
        #[inline(always)]
        || match k {
            0 => siege.keep_threats(Walls::on(0)),
            1 => siege.keep_threats(siege.threats & siege.sealing),
            2 => narrow_from_every_source(simd, siege, 2),
            3..=LONGEST_LOOP => narrow_from_every_source(simd, siege, k),
            _ => {}
        },
    );
}

#[inline(always)]
fn narrow_from_every_source<S: Simd>(simd: S, siege: &mut Siege, k: u32) {
    let mut spread = Siege::blank(Lanes::splat(simd, 0));
    spread.set_to(
        siege,
        #[inline(always)]
        |bits| Lanes::splat(simd, bits),
    );
    let mut bare_points = ring_points(siege, siege.threats, k);
    let mut sources = ArrayVec::<u64, { 64 + 2 * MOST_LANES }>::new();
    sources.push(siege.mainland);
    sources.extend(siege.islands().iter().copied());
    while bare_points != 0 {
        sources.push(bare_points.lowest());
        bare_points ^= bare_points.lowest();
    }
    let count = sources.len();
    sources.extend([0; MOST_LANES]);

    // Only the first lane knows of the rim: it finds every loop that runs through the mainland.
    let mut rim = Lanes::load(simd, &[u64::MAX, 0, 0, 0, 0, 0, 0, 0]);
    let (mut threats, mut rings) = (Walls::on(rim.filled(0)), Walls::on(rim.filled(0)));
    for lot in sources.array_windows().take(count).step_by(Lanes::<S>::COUNT) {
        let source = Lanes::load(simd, lot);
        let found = search(&spread, spread.threats, k, source, rim, Clashes::Ignored);
        (threats, rings) = (threats | found, rings | (found - Walls::on(rim)));
        rim = rim.filled(0);
    }
    siege.rings = by_axis!(|axis| axis.of(rings).union());
    siege.keep_threats(by_axis!(|axis| axis.of(threats).union()));
}

/// The same for a siege in each lane, and tighter.
#[inline(always)]
pub(super) fn narrow_each<W: Word>(siege: &mut Siege<W>, k: u32) {
    if k > LONGEST_LOOP {
        return;
    }
    let rim = siege.mainland.filled(u64::MAX);
    let landed = search(siege, siege.threats, k, siege.mainland, rim, Clashes::Avoided);
    let afloat = siege.rings & siege.threats;
    let mut rings = Walls::on(!rim);
    // Most sieges soon have no ring left, and are spared a search from each island and point.
    if !(afloat & siege.across_route()).is_empty() {
        let mut islands = siege.islands().iter();
        let mut bare_points = ring_points(siege, afloat, k);
        while islands.len() > 0 || !bare_points.is_zero() {
            let source = islands.next().copied().unwrap_or(bare_points.lowest());
            bare_points = bare_points & !source;
            rings = rings | search(siege, afloat, k, source, !rim, Clashes::Avoided);
        }
    }
    siege.rings = rings;
    siege.keep_threats(landed | rings);
}

/// A point of every loop of up to `k` of `walls` that touches no group.
#[inline(always)]
fn ring_points<W: Word>(siege: &Siege<W>, walls: Walls<W>, k: u32) -> W {
    if k < SMALLEST_RING {
        return siege.mainland.filled(0);
    }
    // A ring holds a half wall that crosses the route. Its end is where two walls of the ring
    // meet; a search from its centre would pay for that wall twice.
    let (low, high) = (siege.route.low & walls, siege.route.high & walls);
    by_axis!(|axis| axis.down(axis.of(low)) | axis.up(axis.of(high))).centres() & !siege.taken()
}

/// Those of `walls` that are on an odd loop of up to `k` of them through `source`. `rim` is true in
/// the lanes whose source the rim belongs to.
#[inline(always)]
fn search<W: Word>(
    siege: &Siege<W>,
    walls: Walls<W>,
    k: u32,
    source: W,
    rim: W,
    clashes: Clashes,
) -> Walls<W> {
    let mut contacts = ByParity { even: Contacts::of(source), odd: Contacts::of(source.filled(0)) };
    // By the number of walls that it takes, up to half of `k`, the walls that are touched.
    let mut early = ArrayVec::<_, { LONGEST_LOOP as usize / 2 }>::new();
    let mut found = Walls::on(source.filled(0));
    for taken in 0..k {
        let touched = touched(siege, walls, &contacts, rim);
        let spare = k - 1 - taken;
        if taken <= spare {
            early.push(touched);
        }
        if taken >= spare {
            let ByParity { even, odd } = early[spare as usize];
            found = found | even & touched.odd | odd & touched.even;
        }
        if spare > 0 {
            let (low, high) = (along(touched, siege.route.low), along(touched, siege.route.high));
            contacts.even.extend(siege, low.even, touched.even, high.even, clashes);
            contacts.odd.extend(siege, low.odd, touched.odd, high.odd, clashes);
        }
    }
    found
}

/// The points that a search has reached with one parity, by what may be put on them next.
struct Contacts<W> {
    /// The source and the islands.
    ground: W,
    for_centres: Walls<W>,
    for_ends: Walls<W>,
}

impl<W: Word> Contacts<W> {
    #[inline(always)]
    fn of(ground: W) -> Self {
        Contacts { ground, for_centres: Walls::on(ground), for_ends: Walls::on(ground) }
    }

    /// Takes in the walls whose `low` ends, `centres` and `high` ends have this parity.
    #[inline(always)]
    fn extend(
        &mut self,
        siege: &Siege<W>,
        low: Walls<W>,
        centres: Walls<W>,
        high: Walls<W>,
        clashes: Clashes,
    ) {
        let ends = by_axis!(|axis| axis.down(axis.of(low)) | axis.up(axis.of(high)));
        let points = (ends | centres).centres();
        for &island in siege.islands() {
            self.ground = self.ground | island & (points & island).any();
        }
        if clashes == Clashes::Ignored {
            self.for_centres = Walls::on(self.ground | points);
            self.for_ends = self.for_centres;
        } else {
            // Walls meet end to end, or with the end of one on the centre of one across it.
            self.for_centres = by_axis!(|axis| self.ground | axis.across().of(ends));
            self.for_ends = self.for_centres | ends | by_axis!(|axis| axis.across().of(centres));
        }
    }
}

/// Those of `walls` that touch the `contacts`, by the parity at their centres.
#[inline(always)]
fn touched<W: Word>(
    siege: &Siege<W>,
    walls: Walls<W>,
    ByParity { even, odd }: &ByParity<Contacts<W>>,
    rim: W,
) -> ByParity<Walls<W>> {
    let low = ByParity {
        even: by_axis!(|axis| axis.up(axis.of(even.for_ends))) | Walls::on(rim) & siege.rim.low,
        odd: by_axis!(|axis| axis.up(axis.of(odd.for_ends))),
    };
    let high = ByParity {
        even: by_axis!(|axis| axis.down(axis.of(even.for_ends))) | Walls::on(rim) & siege.rim.high,
        odd: by_axis!(|axis| axis.down(axis.of(odd.for_ends))),
    };
    let (low, high) = (along(low, siege.route.low), along(high, siege.route.high));
    ByParity {
        even: (low.even | even.for_centres | high.even) & walls,
        odd: (low.odd | odd.for_centres | high.odd) & walls,
    }
}

/// The parities at the other end of a half wall, which change in the slots that are `crossed`.
#[inline(always)]
fn along<W: Word>(
    ByParity { even, odd }: ByParity<Walls<W>>,
    crossed: Walls<W>,
) -> ByParity<Walls<W>> {
    ByParity { even: (even - crossed) | (odd & crossed), odd: (odd - crossed) | (even & crossed) }
}
