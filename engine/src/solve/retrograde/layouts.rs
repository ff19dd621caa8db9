//! Numbering the layouts of each layer, so that tables need no keys.
//!
//! A layout is the walls added to the root's, and its layer is how many those are. Its *rank* is its
//! place among all of its layer, and its *index* its place among those that stand for their mirror
//! image too. Ranks order layouts by the first point, from a1, at which they differ: no wall, then a
//! horizontal one, then a vertical one.

use std::ops::Range;

use qfarm_rules::{Board, WallSet};
use rayon::prelude::*;

use crate::Control;

const POINTS: usize = 64;
/// All that the walls before a point mean for the rest: bits 0 to 7 are the vertical walls at the
/// eight points before it, and bit 8 a horizontal wall that reaches it.
const PROFILES: usize = 512;
const WORDS_PER_TASK: usize = 256;

pub(super) struct Layouts {
    board: Board,
    free: WallSet,
    /// Whether one layout of each mirror pair is enough.
    pub(super) is_symmetric: bool,
    /// One more than the most walls that are added.
    stride: usize,
    /// By point, profile and number of walls: the ways to place them from that point on.
    ways: Vec<u64>,
}

#[inline(always)]
fn profile(walls: WallSet, point: usize) -> usize {
    let vertical = (u128::from(walls.vertical) << 8 >> point) as usize & 0xff;
    let reaching = (walls.horizontal & 0x7f7f_7f7f_7f7f_7f7f) << 1;
    vertical | ((u128::from(reaching) >> point) as usize & 1) << 8
}

#[inline(always)]
fn slots_at(point: usize) -> [WallSet; 2] {
    let bit = 1 << point;
    [WallSet { horizontal: bit, vertical: 0 }, WallSet { horizontal: 0, vertical: bit }]
}

impl Layouts {
    /// The layouts that add up to `most` walls to `base`.
    pub(super) fn new(board: Board, base: WallSet, most: usize) -> Layouts {
        let free = board.wall_slots() - base.clashes();
        let stride = most.min((free.horizontal | free.vertical).count_ones() as usize) + 1;
        let mut ways = vec![0_u64; (POINTS + 1) * PROFILES * stride];
        let at = |point: usize, profile: usize| (point * PROFILES + profile) * stride;
        (0..PROFILES).for_each(|profile| ways[at(POINTS, profile)] = 1);
        for point in (0..POINTS).rev() {
            let possible = profile(free, point);
            for profile in (0..PROFILES).filter(|profile| profile & !possible == 0) {
                let (here, bare) = (at(point, profile), (profile & 0xff) >> 1);
                let skipped = at(point + 1, bare);
                ways.copy_within(skipped..skipped + stride, here);
                let reaching = usize::from(point % 8 < 7) << 8;
                let choices = [(free.horizontal, 1 << 8, reaching), (free.vertical, 1, 1 << 7)];
                for (slots, clash, mark) in choices {
                    if slots >> point & 1 == 1 && profile & clash == 0 {
                        let next = at(point + 1, bare | mark);
                        for left in 1..stride {
                            ways[here + left] =
                                ways[here + left].saturating_add(ways[next + left - 1]);
                        }
                    }
                }
            }
        }
        let is_symmetric = board.width() > 2 && base == base.mirrored(board);
        Layouts { board, free, is_symmetric, stride, ways }
    }

    #[inline(always)]
    fn ways(&self, point: usize, profile: usize, left: usize) -> u64 {
        self.ways[(point * PROFILES + profile) * self.stride + left]
    }

    /// How many ranks a layer has, or `u64::MAX` if they are more.
    pub(super) fn count(&self, layer: usize) -> u64 {
        self.ways(0, 0, layer)
    }

    /// The last layer that has a layout.
    pub(super) fn last_layer(&self) -> usize {
        (0..self.stride).rfind(|&layer| self.count(layer) > 0).unwrap_or(0)
    }

    /// No fewer than the indices of a layer.
    pub(super) fn most_indices(&self, layer: usize) -> u64 {
        let count = self.count(layer);
        // A layout that is its own mirror image is settled by two thirds of its points at most.
        let own_images = 1 << (2 * (u64::BITS - count.leading_zeros())).div_ceil(3);
        if self.is_symmetric { count.min(count / 2 + own_images + 64) } else { count }
    }

    #[inline(always)]
    pub(super) fn rank(&self, layout: WallSet) -> u64 {
        let mut points = layout.horizontal | layout.vertical;
        let (mut left, mut rank) = (points.count_ones() as usize, 0);
        // The vertical walls that a horizontal one, which ranks first, could replace.
        let reaching = (layout.horizontal & 0x7f7f_7f7f_7f7f_7f7f) << 1;
        let second = layout.vertical & self.free.horizontal & !reaching;
        while points != 0 {
            let point = points.trailing_zeros() as usize;
            let bare = (layout.vertical << (63 - point) << 1 >> 57) as usize;
            let turned = self.ways(point + 1, bare | usize::from(point % 8 < 7) << 8, left - 1);
            rank += self.ways(point + 1, bare, left) + turned * (second >> point & 1);
            (points, left) = (points & (points - 1), left - 1);
        }
        rank
    }

    #[inline(always)]
    pub(super) fn mirrored(&self, layout: WallSet) -> WallSet {
        if self.is_symmetric { layout.mirrored(self.board) } else { layout }
    }

    /// The slots in which a wall can be added to `layout`.
    #[inline(always)]
    pub(super) fn open(&self, layout: WallSet) -> WallSet {
        self.free - layout.clashes()
    }

    /// The layout with that rank.
    pub(super) fn at(&self, layer: usize, rank: u64) -> WallSet {
        let mut found = WallSet::EMPTY;
        self.visit(layer, rank..rank + 1, &mut |_, layout| found = layout);
        found
    }

    /// False only if none of some `ranks` stands for its mirror image. They all share the rows of points
    /// that the first and the last do, and those rows may decide it.
    pub(super) fn may_stand_for_any(&self, layer: usize, ranks: Range<u64>) -> bool {
        let first = self.at(layer, ranks.start);
        let last = self.at(layer, ranks.end - 1);
        let differing = (first.horizontal ^ last.horizontal) | (first.vertical ^ last.vertical);
        let later_rows = u64::MAX.unbounded_shl(differing.trailing_zeros() / 8 * 8);
        let shared = first - WallSet { horizontal: later_rows, vertical: later_rows };
        stands_for(shared, self.mirrored(shared))
    }

    /// Calls `found` with the rank and the walls of each layout in `ranks`, in order.
    pub(super) fn visit(
        &self,
        layer: usize,
        ranks: Range<u64>,
        found: &mut impl FnMut(u64, WallSet),
    ) {
        match layer {
            0 => ranks.for_each(|rank| found(rank, WallSet::EMPTY)),
            _ => self.extend(WallSet::EMPTY, self.free, layer, 0, &ranks, found),
        }
    }

    /// Adds `left` walls from `open` to `layout`. The first layout that this can give has `rank`.
    fn extend(
        &self,
        layout: WallSet,
        open: WallSet,
        left: usize,
        mut rank: u64,
        ranks: &Range<u64>,
        found: &mut impl FnMut(u64, WallSet),
    ) {
        let mut points = open.horizontal | open.vertical;
        while points != 0 {
            let point = points.ilog2() as usize;
            points ^= 1 << point;
            for wall in slots_at(point).into_iter().filter(|&wall| !(wall & open).is_empty()) {
                let next = layout | wall;
                let count = self.ways(point + 1, profile(next, point + 1), left - 1);
                if rank >= ranks.end {
                    return;
                } else if count == 0 || rank + count <= ranks.start {
                } else if left == 1 {
                    found(rank, next);
                } else {
                    let later = WallSet { horizontal: !1 << point, vertical: !1 << point };
                    self.extend(
                        next,
                        (open & later) - wall.clashes(),
                        left - 1,
                        rank,
                        ranks,
                        found,
                    );
                }
                rank += count;
            }
        }
    }
}

/// Whether `layout` stands for itself and its mirror `image`. The first point at which they differ
/// decides, so that long runs of ranks go the same way.
#[inline(always)]
pub(super) fn stands_for(layout: WallSet, image: WallSet) -> bool {
    let horizontal = layout.horizontal ^ image.horizontal;
    let differing = horizontal | layout.vertical ^ image.vertical;
    let first = differing & differing.wrapping_neg();
    first & if horizontal & first != 0 { layout.horizontal } else { layout.vertical } == 0
}

/// Turns the ranks of one layer into indices.
#[derive(Default)]
pub(super) struct Indices {
    /// For each 64 ranks: those that have an index, and the first such index. Empty if all have.
    words: Vec<(u64, u64)>,
    pub(super) len: u64,
}

impl Indices {
    pub(super) const BITS_PER_RANK: u64 = 2;

    /// Worthless if `control` is cancelled meanwhile.
    pub(super) fn new(layouts: &Layouts, layer: usize, control: &Control) -> Indices {
        let count = layouts.count(layer);
        if !layouts.is_symmetric {
            return Indices { words: Vec::new(), len: count };
        }
        let mut words = vec![(0_u64, 0); count.div_ceil(64) as usize];
        let tasks = words.par_chunks_mut(WORDS_PER_TASK).enumerate();
        tasks.filter(|_| control.proceed()).for_each(|(task, words)| {
            let start = (task * WORDS_PER_TASK * 64) as u64;
            let ranks = start..count.min(start + words.len() as u64 * 64);
            layouts.visit(layer, ranks, &mut |rank, layout| {
                let has_index = stands_for(layout, layouts.mirrored(layout));
                words[(rank - start) as usize / 64].0 |= u64::from(has_index) << (rank % 64);
            });
        });
        let mut len = 0;
        for (bits, first) in &mut words {
            (*first, len) = (len, len + u64::from(bits.count_ones()));
        }
        Indices { words, len }
    }

    /// How many layouts before `rank` have an index.
    #[inline(always)]
    pub(super) fn of(&self, rank: u64) -> usize {
        let below = |&(bits, first): &(u64, u64)| {
            first + u64::from((bits & ((1 << (rank % 64)) - 1)).count_ones())
        };
        self.words.get(rank as usize / 64).map_or(rank.min(self.len), below) as usize
    }
}

#[cfg(test)]
mod tests {
    use qfarm_rules::Position;

    use super::*;

    /// Every compatible set of walls from `open`, by its size.
    fn plain(open: WallSet, layout: WallSet, most: usize, all: &mut Vec<Vec<WallSet>>) {
        all[layout.len()].push(layout);
        let mut later = open;
        for wall in open.into_iter().map(WallSet::of).filter(|_| layout.len() < most) {
            later = later - wall;
            plain(later - wall.clashes(), layout | wall, most, all);
        }
    }

    #[test]
    fn every_layout_has_one_rank_and_each_mirror_pair_one_index() {
        let cases = [
            ("4x4", " / / a1 a4 / 0 0 / 1", 9),
            ("2x9", " / / a1 a9 / 0 0 / 1", 8),
            ("9x3", " / / a1 a3 / 0 0 / 1", 5),
            ("5x5", "a2 / c3 / a1 a5 / 0 0 / 1", 5),
            ("9x9", " / / a1 a9 / 0 0 / 1", 2),
            ("9x9", "a8h8 / d1e1 / a1 a9 / 0 0 / 1", 2),
        ];
        for (board, fen, most) in cases {
            let root = Position::from_fen(board.parse().unwrap(), fen).unwrap();
            let layouts = Layouts::new(root.board(), root.walls(), most);
            let mut expected = vec![Vec::new(); most + 1];
            plain(layouts.free, WallSet::EMPTY, most, &mut expected);
            for (layer, mut expected) in expected.into_iter().enumerate() {
                let (count, mut seen) = (layouts.count(layer), Vec::new());
                for ranks in [0..count / 3, count / 3..count] {
                    layouts.visit(layer, ranks, &mut |rank, layout| {
                        assert_eq!((rank, layouts.rank(layout)), (seen.len() as u64, rank));
                        seen.push(layout);
                    });
                }
                seen.sort();
                expected.sort();
                assert_eq!(seen, expected, "{board}, layer {layer}");
                let pairs = seen.iter().filter(|&&it| it <= layouts.mirrored(it)).count() as u64;
                assert_eq!(Indices::new(&layouts, layer, &Control::new()).len, pairs);
                assert!(pairs <= layouts.most_indices(layer));
            }
        }
    }
}
