//! The legal moves of a position, all at once.

use crate::routes::has_route;
use crate::{Direction, MoveSet, Player, Position, Square, SquareSet, WallSet};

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
        let mut legal = self.board().wall_slots() - self.walls().clashes();
        let closing = self.walls_touching_twice();
        for player in Player::ALL {
            if (legal & closing).is_empty() {
                break;
            }
            // Only a wall that closes a loop and crosses a known route can cut the pawn off.
            for wall in legal & closing & self.walls_across_route(player) {
                let walls = self.walls() | WallSet::of(wall);
                if !has_route(self.board(), walls, self.pawn(player), player) {
                    legal = legal - WallSet::of(wall);
                }
            }
        }
        legal
    }

    /// The neighbour of `from` in `direction`, unless a wall or the edge is in the way.
    #[inline]
    pub fn step(&self, from: Square, direction: Direction) -> Option<Square> {
        let open = (WallSet::blocking(from, direction) & self.walls()).is_empty();
        self.board().neighbour(from, direction).filter(|_| open)
    }

    fn walls_across_route(&self, player: Player) -> WallSet {
        let mut across = WallSet::EMPTY;
        let mut from = self.pawn(player);
        for to in self.shortest_route(player) {
            if let Some(direction) = from.direction_to(to) {
                across |= WallSet::blocking(from, direction);
            }
            from = to;
        }
        across
    }

    /// The slots that touch a wall or the edge at two or more of their three points.
    fn walls_touching_twice(&self) -> WallSet {
        let taken = self.walls().clashes();
        let points = taken.horizontal | taken.vertical;
        let slots = self.board().wall_slots().horizontal;
        // An end touches unless it is a bare point of the board.
        let bare = slots & !points;
        let twice = |a: u64, b: u64| a & b | points & (a | b);
        const INNER: u64 = 0xfefe_fefe_fefe_fefe;
        WallSet {
            horizontal: twice(!(bare << 1 & INNER), !((bare & INNER) >> 1)),
            vertical: twice(!(bare << 8), !(bare >> 8)),
        }
    }
}
