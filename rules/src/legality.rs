//! Whether one move is legal, and if not, why. It shares no shortcut with move generation.

use crate::routes::has_route;
use crate::{Board, Direction, Move, Player, Position, Square, Wall, WallSet};

/// Why a move may not be played. It prints as a sentence that starts with the move.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IllegalMove {
    /// The given player has already won.
    #[error("{0} comes after the game is over: {1} has won")]
    GameOver(Move, Player),
    /// The cell or wall lies outside the board.
    #[error("{0} is off the {1} board")]
    OffBoard(Move, Board),
    /// A pawn stands on the cell.
    #[error("{0} is taken by {1}'s pawn")]
    Occupied(Square, Player),
    /// The first cell is no step or jump from the second, where the player's pawn stands.
    #[error("{0} is out of reach of {2}'s pawn on {1}")]
    OutOfReach(Square, Square, Player),
    /// The wall is in the way.
    #[error("{0} is blocked by the wall {1}")]
    Blocked(Square, Wall),
    /// A sideways jump to the first cell, while the straight one to the second is open.
    #[error("{0} is a sideways jump, but the straight jump to {1} is open")]
    StraightJumpOpen(Square, Square),
    /// The player's hand is empty.
    #[error("{0} needs a wall, and {1} has none left")]
    NoWallsLeft(Wall, Player),
    /// That very wall is on the board.
    #[error("{0} is already on the board")]
    AlreadyPlaced(Wall),
    /// The first wall shares a stretch with the second.
    #[error("{0} overlaps {1}")]
    Overlaps(Wall, Wall),
    /// The first wall shares its centre with the second.
    #[error("{0} crosses {1}")]
    Crosses(Wall, Wall),
    /// The player would have no route to the goal rank.
    #[error("{0} would cut {1} off")]
    CutsOff(Wall, Player),
}

impl Position {
    /// Plays `mv` if it is legal, and otherwise leaves the position as it is.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        self.check(mv)?;
        self.make(mv);
        Ok(())
    }

    /// Says why `mv` is illegal, if it is.
    pub fn check(&self, mv: Move) -> Result<(), IllegalMove> {
        if let Some(winner) = self.winner() {
            return Err(IllegalMove::GameOver(mv, winner));
        }
        match mv {
            Move::Pawn(to) if self.board().contains(to) => self.check_pawn(to),
            Move::Wall(wall) if self.board().wall_slots().contains(wall) => self.check_wall(wall),
            _ => Err(IllegalMove::OffBoard(mv, self.board())),
        }
    }

    fn check_pawn(&self, to: Square) -> Result<(), IllegalMove> {
        if let Some(owner) = Player::ALL.into_iter().find(|&player| self.pawn(player) == to) {
            return Err(IllegalMove::Occupied(to, owner));
        }
        let (from, other) = (self.pawn(self.turn()), self.pawn(self.turn().opponent()));
        let check_open = |from: Square, direction: Direction| {
            let in_the_way = WallSet::blocking(from, direction) & self.walls();
            in_the_way.into_iter().next().map_or(Ok(()), |wall| Err(IllegalMove::Blocked(to, wall)))
        };
        if let Some(direction) = from.direction_to(to) {
            return check_open(from, direction);
        }
        let (Some(ahead), Some(onward)) = (from.direction_to(other), other.direction_to(to)) else {
            return Err(IllegalMove::OutOfReach(to, from, self.turn()));
        };
        check_open(from, ahead)?;
        match self.step(other, ahead) {
            Some(behind) if behind != to => Err(IllegalMove::StraightJumpOpen(to, behind)),
            _ => check_open(other, onward),
        }
    }

    fn check_wall(&self, wall: Wall) -> Result<(), IllegalMove> {
        if self.walls_in_hand(self.turn()) == 0 {
            return Err(IllegalMove::NoWallsLeft(wall, self.turn()));
        }
        if let Some(other) = (WallSet::of(wall).clashes() & self.walls()).into_iter().next() {
            return Err(if other == wall {
                IllegalMove::AlreadyPlaced(wall)
            } else if other.orientation() == wall.orientation() {
                IllegalMove::Overlaps(wall, other)
            } else {
                IllegalMove::Crosses(wall, other)
            });
        }
        let walls = self.walls() | WallSet::of(wall);
        for player in Player::ALL {
            if !has_route(self.board(), walls, self.pawn(player), player) {
                return Err(IllegalMove::CutsOff(wall, player));
            }
        }
        Ok(())
    }
}
