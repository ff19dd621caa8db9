//! The network's inputs. Each is a row of the first layer, which a position has or has not.

use qfarm_rules::{Player, Position};

use super::detours::Detours;
use super::peril::{Peril, WORST_WALLS};
use super::view::View;
use crate::grid::bit;
use crate::terrain::Terrain;

/// The walls, the cells of the mover's shortest routes, and those of the opponent's.
const PLANE_ROWS: [usize; 3] = [128, 81, 81];
pub(super) const PLANES_END: usize = PLANE_ROWS[0] + PLANE_ROWS[1] + PLANE_ROWS[2];

/// A position has one row of each **group**. These are of the mover, and then again of the opponent: the
/// pawn's cell, its exits, its distance by the walls that may yet meet it, its worst [detour](Detours),
/// the walls that are barred and those that are severe, its lead after the worst, and that worst wall.
const PAWN_GROUPS: [usize; 7] = [81, 81, DISTANCES * 4, 20, 4 * 6, 31, 4 * 128 + 1];
pub(super) const DISTANCES: usize = 24;
/// Then both hands, the lead by who has walls left, where the opponent's pawn stands from the mover's,
/// how the routes meet, and the lead by the difference of the hands.
const PAIR_GROUPS: [usize; 5] = [11 * 11, 4 * 21, 7 * 7, 8 * 8, 21 * 11];
pub(super) const PAWN_STARTS: [[usize; PAWN_GROUPS.len() + 1]; 2] = {
    let own = starts(PLANES_END, PAWN_GROUPS);
    [own, starts(own[PAWN_GROUPS.len()], PAWN_GROUPS)]
};
pub(super) const PAIR_STARTS: [usize; PAIR_GROUPS.len() + 1] =
    starts(PAWN_STARTS[1][PAWN_GROUPS.len()], PAIR_GROUPS);
pub(super) const ROWS: usize = PAIR_STARTS[PAIR_GROUPS.len()];
/// The groups of a pawn whose rows stand for 0, 1, 2… of something.
pub(super) const COUNTING_GROUPS: [usize; 3] = [2, 3, 5];

/// The next worst walls have rows in the worst one's group.
const PAWN_SINGLES: usize = PAWN_GROUPS.len() - 1 + WORST_WALLS;
const SINGLES: usize = 2 * PAWN_SINGLES + PAIR_GROUPS.len();
/// With room to fill whole vectors.
pub(super) const SINGLE_LANES: usize = SINGLES.next_multiple_of(8);

/// The first row of each of some `groups`, and then the row after them.
pub(super) const fn starts<const N: usize, const M: usize>(
    first: usize,
    groups: [usize; N],
) -> [usize; M] {
    let (mut starts, mut group) = ([first; M], 0);
    while group < N {
        starts[group + 1] = starts[group] + groups[group];
        group += 1;
    }
    starts
}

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
    /// The rows of its groups, and after them zeros.
    pub(super) singles: [u16; SINGLE_LANES],
}

impl Features {
    #[inline(always)]
    pub(super) fn of(position: &Position, terrain: &Terrain, detours: &Detours) -> Features {
        let mut features = Features::of_planes(position, terrain);
        let (view, singles) = (features.view, &mut features.singles);
        for (side, player) in [position.turn(), position.turn().opponent()].into_iter().enumerate()
        {
            let values = pawn_values(position, terrain, view, player, detours.peril(player));
            for at in 0..PAWN_SINGLES {
                let start = PAWN_STARTS[side][at.min(PAWN_GROUPS.len() - 1)];
                singles[side * PAWN_SINGLES + at] = (start + values[at]) as u16;
            }
        }
        let [hands, lead, offset] = pair_values(position, terrain, view);
        let [meeting, lead_by_hands] = meeting_values(position, terrain);
        for (at, value) in [hands, lead, offset, meeting, lead_by_hands].into_iter().enumerate() {
            singles[2 * PAWN_SINGLES + at] = (PAIR_STARTS[at] + value) as u16;
        }
        features
    }

    /// With no row of any group.
    #[inline(always)]
    pub(super) fn of_planes(position: &Position, terrain: &Terrain) -> Features {
        let (mover, walls) = (position.turn(), position.walls());
        let walls = u128::from(walls.vertical) << 64 | u128::from(walls.horizontal);
        let planes = [walls, terrain.routes[mover].cells, terrain.routes[mover.opponent()].cells];
        Features { view: View::of(position), planes, singles: [0; _] }
    }

    /// The row of every bit in `bits`, which are of that `plane`, with the bit.
    #[inline(always)]
    pub(super) fn rows_of(
        &self,
        plane: usize,
        mut bits: u128,
    ) -> impl Iterator<Item = (u16, u128)> {
        let rows = &ROW_OF_BIT[self.view.index()][plane];
        std::iter::from_fn(move || {
            let rest = bits & bits.checked_sub(1)?;
            let next = (rows[bits.trailing_zeros() as usize % 128], bits ^ rest);
            bits = rest;
            Some(next)
        })
    }

    #[inline(always)]
    pub(super) fn each_row(&self, mut each: impl FnMut(u16)) {
        for plane in 0..3 {
            self.rows_of(plane, self.planes[plane]).for_each(|(row, _)| each(row));
        }
        self.singles.into_iter().take_while(|&row| row > 0).for_each(each);
    }
}

/// A wall by its slot and one of four sizes of detour, or the value after those for none.
#[inline(always)]
fn wall_value((detour, slot): (u8, usize)) -> usize {
    (128 * [4, 0, 1, 2, 2, 3][usize::from(detour).min(5)] + slot).min(4 * 128)
}

#[inline(always)]
pub(super) fn hand(position: &Position, player: Player) -> usize {
    position.walls_in_hand(player).min(10).into()
}

/// `value`, counted from `-limit` and no further than to `limit`.
#[inline(always)]
fn within(limit: i32, value: i32) -> usize {
    (value.clamp(-limit, limit) + limit) as usize
}

#[inline(always)]
fn pawn_values(
    position: &Position,
    terrain: &Terrain,
    view: View,
    player: Player,
    peril: &Peril,
) -> [usize; PAWN_SINGLES] {
    let (route, cell) = (terrain.routes[player], position.pawn(player).index());
    // The bits from 9 before the pawn's on. An exit is closed, open, or along a route.
    let around = |bits: u128| (bits << 9 >> cell) as usize;
    let (north, east, along) = (around(terrain.north), around(terrain.east), around(route.cells));
    let exit = |open: usize, along: usize| (open & 1) + (open & along & 1);
    let [ahead, behind, right, left] = view.ways([
        exit(north >> 9, along >> 18),
        exit(north, along),
        exit(east >> 9, along >> 10),
        exit(east >> 8, along >> 8),
    ]);
    let worst = usize::from(peril.worst(0).0);
    [
        view.cell(cell),
        ahead + 3 * behind + 9 * right + 27 * left,
        (route.length as usize).min(DISTANCES - 1) * 4 + hand(position, player.opponent()).min(3),
        worst.min(19),
        peril.barred.min(3) * 6 + peril.severe.min(5),
        within(15, terrain.lead(player) - worst as i32),
        wall_value(peril.worst(0)),
        wall_value(peril.worst(1)),
        wall_value(peril.worst(2)),
    ]
}

/// Of the first three [`PAIR_GROUPS`], which the first shape has too.
#[inline(always)]
pub(super) fn pair_values(position: &Position, terrain: &Terrain, view: View) -> [usize; 3] {
    let (mover, opponent) = (position.turn(), position.turn().opponent());
    let (own, theirs) = (hand(position, mover), hand(position, opponent));
    let armed = usize::from(own > 0) * 2 + usize::from(theirs > 0);
    let (files, ranks) = view.offset(position.pawn(mover), position.pawn(opponent));
    [
        own * 11 + theirs,
        armed * 21 + within(10, terrain.lead(mover)),
        within(3, ranks.into()) * 7 + within(3, files.into()),
    ]
}

#[inline(always)]
fn meeting_values(position: &Position, terrain: &Terrain) -> [usize; 2] {
    let (mover, opponent) = (position.turn(), position.turn().opponent());
    let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[opponent].cells);
    let (pawn, other) = (position.pawn(mover), position.pawn(opponent));
    // The colours of their cells decide who can jump.
    let colours = (pawn.index() + other.index()) % 2;
    let in_the_way = usize::from(own & bit(other) != 0) * 2 + usize::from(theirs & bit(pawn) != 0);
    let more_walls = hand(position, mover) as i32 - hand(position, opponent) as i32;
    [
        (own & theirs).count_ones().min(7) as usize * 8 + in_the_way * 2 + colours,
        within(10, terrain.lead(mover)) * 11 + within(5, more_walls),
    ]
}
