//! How many sets of `k` walls can be chosen from the free slots so that no two clash.

use qfarm_rules::WallSet;

use super::slots::{Axis, Singles};

/// The number of `k`-subsets of `free` in which no two walls overlap or cross.
///
/// Up to four walls, it is inclusion and exclusion over sets of clashing pairs: a set of pairs that
/// covers `v` slots stands for C(n − v, k − v) choices. The slots and their clashes make a graph
/// whose shortest cycle has eight slots, so such sets are forests, and popcounts count them.
#[inline(always)]
pub(super) fn compatible(free: WallSet, k: u32) -> u128 {
    match k {
        0 => 1,
        1 => free.len() as u128,
        2..=4 => by_formula(free, k) as u128,
        5 => {
            let mut rest = free;
            let mut sets = 0;
            for first in Singles::of(free) {
                rest = rest - first;
                sets += by_formula(rest - first.clashes(), 4);
            }
            sets as u128
        }
        _ => by_ranks::<1>(free, k as usize, WallSet::EMPTY)[0],
    }
}

/// The sum over those subsets of how many `marked` walls each holds. These are all walls of one axis.
#[inline(always)]
pub(super) fn marks_in_compatible(marked: WallSet, free: WallSet, k: u32) -> u128 {
    let own = marked & free;
    match k {
        0 => 0,
        1 => own.len() as u128,
        2 => {
            let overlaps = |axis| size(Runs::new(own, axis).above[0]);
            let overlaps = overlaps(Axis::Horizontal) + overlaps(Axis::Vertical);
            let crossings = size(free.horizontal & free.vertical);
            (own.len() as i64 * (free.len() as i64 - 1) - 2 * overlaps - crossings) as u128
        }
        3..=5 => {
            let mut marks = 0;
            for wall in Singles::of(own) {
                marks += by_formula(free - wall.clashes(), k - 1);
            }
            marks as u128
        }
        _ => by_ranks::<2>(free, k as usize, marked)[1],
    }
}

/// The free slots of one orientation that have free neighbours along it.
#[derive(Clone, Copy)]
struct Runs {
    axis: Axis,
    /// `above[i]` has the slots whose next `i + 1` slots are free, and `below[i]` the reverse.
    above: [u64; 3],
    below: [u64; 2],
}

impl Runs {
    #[inline(always)]
    fn new(free: WallSet, axis: Axis) -> Runs {
        let slots: u64 = axis.of(free);
        let (above, below) = (slots & axis.down(slots), slots & axis.up(slots));
        let two_above = slots & axis.down(above);
        let above = [above, two_above, slots & axis.down(two_above)];
        Runs { axis, above, below: [below, slots & axis.up(below)] }
    }

    /// The number of ways to go `steps` along from one of `starts`.
    #[inline(always)]
    fn walks(&self, starts: u64, steps: usize) -> i64 {
        size(starts & self.above[steps - 1]) + size(starts & self.below[steps - 1])
    }
}

#[inline(always)]
fn size(bits: u64) -> i64 {
    bits.count_ones().into()
}

#[inline(always)]
fn by_formula(free: WallSet, k: u32) -> i64 {
    let (h, v) = (Runs::new(free, Axis::Horizontal), Runs::new(free, Axis::Vertical));
    let crossings = free.horizontal & free.vertical;
    let n = free.len() as i64;
    let pairs = size(h.above[0]) + size(v.above[0]) + size(crossings);
    if k == 2 {
        return n * (n - 1) / 2 - pairs;
    }
    let paths_of_3 =
        size(h.above[1]) + size(v.above[1]) + h.walks(crossings, 1) + v.walks(crossings, 1);
    if k == 3 {
        return n * (n - 1) * (n - 2) / 6 - pairs * (n - 2) + paths_of_3;
    }
    let mut trees_of_4 = v.walks(h.above[0], 1) + v.walks(h.below[0], 1);
    for runs in [h, v] {
        trees_of_4 += size(runs.above[2])
            + runs.walks(crossings, 2)
            + size(crossings & runs.axis.down(crossings))
            + size(crossings & runs.above[0] & runs.below[0]);
    }
    let two_apart = pairs * (pairs - 1) / 2 - paths_of_3;
    n * (n - 1) * (n - 2) * (n - 3) / 24 - pairs * ((n - 2) * (n - 3) / 2) + paths_of_3 * (n - 3)
        - trees_of_4
        + two_apart
}

/// Rank by rank. For each choice of vertical walls in the latest rank it keeps the number of sets
/// of each size. No board has more than 2^77 compatible sets. If there are two `SUMS`, the second is
/// of the `marked` walls in those sets.
#[inline(never)]
fn by_ranks<const SUMS: usize>(free: WallSet, k: usize, marked: WallSet) -> [u128; SUMS] {
    let add = |to: &mut [u128; SUMS], from: [u128; SUMS], ways: u8, new_marks: usize| {
        for (sum, to) in to.iter_mut().enumerate() {
            *to += (from[sum] + from[0] * (sum * new_marks) as u128) * u128::from(ways);
        }
    };
    let sizes = k + 1;
    let row = |vertical: u8| usize::from(vertical) * sizes..(usize::from(vertical) + 1) * sizes;
    let rank = |slots: u64, rank: u32| (slots >> (8 * rank)) as u8;
    let files = (0..8).fold(0, |files, at| files | rank(free.vertical, at));
    let mut sets = vec![[0; SUMS]; row(files).end];
    let mut next = sets.clone();
    sets[0][0] = 1;
    let mut before = 0;
    for at in 0..8 {
        let (horizontal, vertical) = (rank(free.horizontal, at), rank(free.vertical, at));
        // From here on a row holds the sum over all subsets of its choice.
        for file in (0..8).map(|file| 1 << file).filter(|file| before & file != 0) {
            for rest in subsets(before ^ file) {
                for (to, from) in row(rest | file).zip(row(rest)) {
                    let from = sets[from];
                    add(&mut sets[to], from, 1, 0);
                }
            }
        }
        for chosen in subsets(vertical) {
            let (from, to) = (&sets[row(before & !chosen)], &mut next[row(chosen)]);
            to.fill([0; SUMS]);
            let ways = IN_ONE_RANK[usize::from(horizontal & !chosen)];
            let verticals = chosen.count_ones() as usize;
            for (horizontals, ways) in ways.into_iter().enumerate() {
                let new_marks = if marked.vertical == 0 { horizontals } else { verticals };
                for (to, &from) in to.iter_mut().skip(horizontals + verticals).zip(from) {
                    add(to, from, ways, new_marks);
                }
            }
        }
        (sets, next, before) = (next, sets, vertical);
    }
    let mut all = [0; SUMS];
    subsets(before).for_each(|chosen| add(&mut all, sets[row(chosen)][k], 1, 0));
    all
}

fn subsets(of: u8) -> impl Iterator<Item = u8> {
    std::iter::successors(Some(of), move |&last| Some(last.checked_sub(1)? & of))
}

/// For the free horizontal slots of a rank, the ways to place 0 to 4 walls there.
static IN_ONE_RANK: [[u8; 5]; 256] = {
    let mut ways = [[1, 0, 0, 0, 0]; 256];
    let mut slots = 1;
    while slots < 256 {
        let mut walls = 1;
        while walls < 5 {
            let with_first = if slots & 1 == 1 { ways[slots >> 2][walls - 1] } else { 0 };
            ways[slots][walls] = ways[slots >> 1][walls] + with_first;
            walls += 1;
        }
        slots += 1;
    }
    ways
};
