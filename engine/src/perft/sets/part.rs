//! The parts that a count is cut into.

use qfarm_rules::{Board, ByPlayer, Player, Square, WallSet};

/// Some of the lines of one length from one position, told apart by how they end.
///
/// In these lines a wall may be placed even if it cuts a pawn off. The legal lines are those that
/// end with both routes open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct Part {
    /// How many of the line's moves are walls.
    pub walls: u8,
    /// Where the pawns are at the end, and which have a route.
    pub ending: Ending,
    /// The line places all of these walls.
    pub required: WallSet,
    /// The line places none of these walls.
    pub forbidden: WallSet,
}

/// What a [`Part`] asks of the last position of a line.
///
/// Over all cells, `Legal` = `Any` − `SecondCut` − `OnlyFirstCut`. That way round, the cuts of
/// Player 2 are found once for all cells of Player 1, and each kind can be split on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub enum Ending {
    /// The pawns of Player 1 and Player 2 are on these cells, and both have a route.
    Legal(Square, Square),
    /// Nothing.
    Any,
    /// Player 2's pawn is on this cell, and has no route.
    SecondCut(Square),
    /// The pawns are on these cells, and only Player 2 has a route.
    OnlyFirstCut(Square, Square),
}

impl Part {
    /// The part that neither requires nor forbids a wall.
    pub const fn new(walls: u8, ending: Ending) -> Part {
        Part { walls, ending, required: WallSet::EMPTY, forbidden: WallSet::EMPTY }
    }

    pub(super) fn mirrored(&self, board: Board) -> Part {
        let mirror = |cell: Square| {
            Square::new(board.width() - 1 - cell.file(), cell.rank()).unwrap_or(cell)
        };
        Part {
            walls: self.walls,
            ending: match self.ending {
                Ending::Legal(one, two) => Ending::Legal(mirror(one), mirror(two)),
                Ending::Any => Ending::Any,
                Ending::SecondCut(two) => Ending::SecondCut(mirror(two)),
                Ending::OnlyFirstCut(one, two) => Ending::OnlyFirstCut(mirror(one), mirror(two)),
            },
            required: self.required.mirrored(board),
            forbidden: self.forbidden.mirrored(board),
        }
    }
}

impl Ending {
    /// The cells that it asks for.
    pub(super) fn cells(self) -> ByPlayer<Option<Square>> {
        match self {
            Ending::Legal(one, two) | Ending::OnlyFirstCut(one, two) => {
                ByPlayer::new(Some(one), Some(two))
            }
            Ending::Any => ByPlayer::new(None, None),
            Ending::SecondCut(two) => ByPlayer::new(None, Some(two)),
        }
    }

    /// The pawn that it asks to be cut off.
    pub(super) fn target(self) -> Option<(Player, Square)> {
        match self {
            Ending::Legal(..) | Ending::Any => None,
            Ending::SecondCut(two) => Some((Player::Two, two)),
            Ending::OnlyFirstCut(one, _) => Some((Player::One, one)),
        }
    }
}
