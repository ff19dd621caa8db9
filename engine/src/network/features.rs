//! The network's inputs. Each is a row of the first layer, which a position has or has not.

use qfarm_rules::Position;

use super::view::View;
use crate::terrain::Terrain;

/// The walls, the cells of the mover's shortest routes, and those of the opponent's.
const PLANE_ROWS: [usize; 3] = [128, 81, 81];
/// A position has one row of each group. In order: for the mover and then for the opponent, the pawn's
/// cell, its distance, its narrow steps, the slots across its routes, those that span them and touch
/// something, those that also close a loop, and the walls in hand; then both hands together, the lead
/// by who has walls left, and where the opponent's pawn stands from the mover's.
pub(super) const GROUP_ROWS: [usize; 17] =
    [81, 32, 20, 24, 12, 8, 11, 81, 32, 20, 24, 12, 8, 11, 11 * 11, 4 * 21, 7 * 7];
/// The groups whose rows stand for 0, 1, 2… of something.
pub(super) const COUNTING_GROUPS: [usize; 12] = [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13];

/// The first row of each group, and then the number of rows.
pub(super) const GROUP_STARTS: [usize; GROUP_ROWS.len() + 1] = {
    let mut starts = [PLANE_ROWS[0] + PLANE_ROWS[1] + PLANE_ROWS[2]; _];
    let mut group = 0;
    while group < GROUP_ROWS.len() {
        starts[group + 1] = starts[group] + GROUP_ROWS[group];
        group += 1;
    }
    starts
};
pub(super) const ROWS: usize = GROUP_STARTS[GROUP_ROWS.len()];

/// By view, plane and bit.
static ROW_OF_BIT: [[[u16; 128]; 3]; 4] = {
    let (mut rows, mut at) = ([[[0; 128]; 3]; 4], 0);
    while at < 4 * 128 {
        let (view, bit) = (View::ALL[at / 128], at % 128);
        rows[at / 128][0][bit] = view.wall(bit) as u16;
        if bit < 81 {
            rows[at / 128][1][bit] = (PLANE_ROWS[0] + view.cell(bit)) as u16;
            rows[at / 128][2][bit] = (PLANE_ROWS[0] + PLANE_ROWS[1] + view.cell(bit)) as u16;
        }
        at += 1;
    }
    rows
};

/// The rows of one position.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub(super) view: View,
    /// As on the board, so that two positions of one view differ by an XOR.
    pub(super) planes: [u128; 3],
    pub(super) groups: [u16; GROUP_ROWS.len()],
}

impl Features {
    #[inline(always)]
    pub(super) fn of(position: &Position, terrain: &Terrain) -> Features {
        let (view, walls) = (View::of(position), position.walls());
        let players = [position.turn(), position.turn().opponent()];
        let hands = players.map(|player| usize::from(position.walls_in_hand(player).min(10)));
        let (anchored, closing) = (terrain.anchored(), terrain.closing());
        let mut values = [0; GROUP_ROWS.len()];
        for side in 0..2 {
            let route = terrain.routes[players[side]];
            let spanning = terrain.spanning(route.cells);
            values[7 * side..][..7].copy_from_slice(&[
                view.cell(position.pawn(players[side]).index()),
                route.length as usize,
                route.narrows as usize,
                terrain.across(route.cells).len(),
                (spanning & anchored).len(),
                (spanning & closing).len(),
                hands[side],
            ]);
        }
        let armed = usize::from(hands[0] > 0) * 2 + usize::from(hands[1] > 0);
        let (files, ranks) = view.offset(position.pawn(players[0]), position.pawn(players[1]));
        values[14] = hands[0] * 11 + hands[1];
        values[15] = armed * 21 + (terrain.lead(players[0]).clamp(-10, 10) + 10) as usize;
        values[16] = ((ranks.clamp(-3, 3) + 3) * 7 + files.clamp(-3, 3) + 3) as usize;
        let mut groups = [0; _];
        for group in 0..GROUP_ROWS.len() {
            groups[group] = (GROUP_STARTS[group] + values[group].min(GROUP_ROWS[group] - 1)) as u16;
        }
        let walls = u128::from(walls.vertical) << 64 | u128::from(walls.horizontal);
        let [own, theirs] = players.map(|player| terrain.routes[player].cells);
        Features { view, planes: [walls, own, theirs], groups }
    }

    /// Calls `each` with the row of every bit in `bits`, which are of that `plane`.
    #[inline(always)]
    pub(super) fn rows_of(&self, plane: usize, mut bits: u128, mut each: impl FnMut(u16)) {
        while bits != 0 {
            each(ROW_OF_BIT[self.view.index()][plane][bits.trailing_zeros() as usize % 128]);
            bits &= bits - 1;
        }
    }

    #[inline(always)]
    pub(super) fn each_row(&self, mut each: impl FnMut(u16)) {
        (0..3).for_each(|plane| self.rows_of(plane, self.planes[plane], &mut each));
        self.groups.into_iter().for_each(each);
    }
}
