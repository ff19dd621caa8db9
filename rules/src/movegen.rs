//! The legal moves of a position, all at once.

use crate::{Direction, MoveSet, Position, Square, SquareSet, WallSet};

impl Position {
    /// Every legal move. A finished game has none.
    #[inline]
    pub fn legal_moves(&self) -> MoveSet {
        MoveSet { pawn: self.pawn_moves(), walls: self.wall_moves() }
    }

    /// The cells that the pawn to move may step or jump to.
    #[inline]
    pub fn pawn_moves(&self) -> SquareSet {
        if self.winner().is_some() {
            return SquareSet::EMPTY;
        }
        let (from, other) = (self.pawn(self.turn()), self.pawn(self.turn().opponent()));
        let landing = |from, direction| self.step(from, direction).map_or(0, Square::bit);
        let mut cells = 0;
        for direction in Direction::ALL {
            cells |= landing(from, direction);
        }
        if cells & other.bit() != 0
            && let Some(ahead) = from.direction_to(other)
        {
            let [left, right] = ahead.sideways();
            cells ^= other.bit();
            cells |= match landing(other, ahead) {
                0 => landing(other, left) | landing(other, right),
                straight => straight,
            };
        }
        SquareSet(cells)
    }

    /// The walls that the player to move may place.
    pub fn wall_moves(&self) -> WallSet {
        if self.walls_in_hand(self.turn()) == 0 || self.winner().is_some() {
            return WallSet::EMPTY;
        }
        let free = self.board().wall_slots() - self.walls().clashes();
        // Only a wall that closes a loop can cut a pawn off.
        match free & self.walls_closing_loops() {
            suspects if suspects.is_empty() => free,
            suspects => free - self.walls_cutting_off(suspects),
        }
    }

    /// The neighbour of `from` in `direction`, unless a wall or the edge is in the way.
    #[inline]
    pub fn step(&self, from: Square, direction: Direction) -> Option<Square> {
        let open = (WallSet::blocking(from, direction) & self.walls()).is_empty();
        self.board().neighbour(from, direction).filter(|_| open)
    }

    /// The slots that touch one group of joined walls at two of their three points. The edge is one
    /// group with all that touches it. A point has the bit of the walls whose centre it is.
    fn walls_closing_loops(&self) -> WallSet {
        let WallSet { horizontal, vertical } = self.walls();
        let inner = self.board().wall_slots().horizontal;
        // The points that a wall joins to their eastern neighbour, and to their northern one.
        let eastward = horizontal | westward_of(horizontal);
        let northward = vertical | vertical >> 8;
        let group_of = |mut points: u64| loop {
            let wider = points
                | eastward_of(points & eastward)
                | westward_of(points) & eastward
                | (points & northward) << 8
                | points >> 8 & northward;
            if wider == points {
                return points & inner;
            }
            points = wider;
        };

        let beside_edge = neighbours_in(inner).map(|has_neighbour| !has_neighbour);
        let [west, east, south, north] = beside_edge;
        let moored = group_of(horizontal & (west | east) | vertical & (south | north));
        let beside_moored = neighbours_in(moored);
        let mut closing = touching_twice(
            moored,
            std::array::from_fn(|way| beside_edge[way] | beside_moored[way]),
        );
        let mut adrift = (horizontal | vertical) & !moored;
        while adrift != 0 {
            let group = group_of(adrift & adrift.wrapping_neg());
            closing |= touching_twice(group, neighbours_in(group));
            adrift &= !group;
        }
        closing
    }
}

/// The points of all files but the first.
const PAST_FILE_A: u64 = 0xfefe_fefe_fefe_fefe;

fn eastward_of(points: u64) -> u64 {
    points << 1 & PAST_FILE_A
}

fn westward_of(points: u64) -> u64 {
    (points & PAST_FILE_A) >> 1
}

/// The points that have one of `points` to their west, to their east, to their south, and to their north.
fn neighbours_in(points: u64) -> [u64; 4] {
    [eastward_of(points), westward_of(points), points << 8, points >> 8]
}

/// The slots that touch at two places, given the `centres` and the [`neighbours_in`] of what they touch.
fn touching_twice(centres: u64, [west, east, south, north]: [u64; 4]) -> WallSet {
    let twice =
        |one_end: u64, other_end: u64| one_end & other_end | centres & (one_end | other_end);
    WallSet { horizontal: twice(west, east), vertical: twice(south, north) }
}
