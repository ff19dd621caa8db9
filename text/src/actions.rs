//! Each move of a board as a number, for learners.
//!
//! The cells come first, then the horizontal walls, and then the vertical ones. Each lot goes by rank and then by
//! file, from a1. On 9x9 those are 0 to 80, 81 to 144, and 145 to 208.

use qfarm_rules::{Board, Move, Orientation, Square, Wall};

/// The numbering of one board's moves.
#[derive(Clone, Copy, Debug)]
pub struct Actions {
    width: usize,
    cells: usize,
    /// Of one orientation.
    slots: usize,
}

impl Actions {
    /// Those of `board`.
    pub fn of(board: Board) -> Actions {
        let [width, height] = [board.width(), board.height()].map(usize::from);
        Actions { width, cells: width * height, slots: (width - 1) * (height - 1) }
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.cells + 2 * self.slots
    }

    /// Of a move that lies on the board.
    #[inline]
    pub fn number(self, mv: Move) -> usize {
        match mv {
            Move::Pawn(cell) => usize::from(cell.rank()) * self.width + usize::from(cell.file()),
            Move::Wall(wall) => {
                let slot = usize::from(wall.rank()) * (self.width - 1) + usize::from(wall.file());
                self.cells + wall.orientation() as usize * self.slots + slot
            }
        }
    }

    /// The move with that number, if there is one.
    #[inline]
    pub fn get(self, number: usize) -> Option<Move> {
        let Some(wall) = number.checked_sub(self.cells) else {
            return Square::new((number % self.width) as u8, (number / self.width) as u8)
                .map(Move::Pawn);
        };
        let orientation =
            *[Orientation::Horizontal, Orientation::Vertical].get(wall / self.slots)?;
        let (slot, files) = (wall % self.slots, self.width - 1);
        Wall::new((slot % files) as u8, (slot / files) as u8, orientation).map(Move::Wall)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_move_has_one_number() {
        let named = |board: &str, number| {
            Actions::of(board.parse().unwrap()).get(number).map(|mv| mv.to_string())
        };
        let standard = [0, 13, 80, 81, 89, 145, 208].map(|number| named("9x9", number).unwrap());
        assert_eq!(standard, ["a1", "e2", "i9", "a1h", "a2h", "a1v", "h8v"]);
        assert_eq!(
            [27, 28].map(|number| named("3x5", number)),
            ["a3v", "b3v"].map(|mv| Some(mv.into()))
        );
        assert_eq!([named("9x9", 209), named("3x5", 31)], [None, None]);
        let actions = Actions::of("4x7".parse().unwrap());
        assert!(
            (0..actions.count())
                .all(|number| actions.number(actions.get(number).unwrap()) == number)
        );
    }
}
