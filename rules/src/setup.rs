use crate::routes::has_route;
use crate::{Board, ByPlayer, MAX_WALLS, Move, Player, Position, Square, Wall, WallSet};

/// Why an arrangement of walls and pawns is no [`Position`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A hand holds more than [`MAX_WALLS`].
    #[error("walls in hand must be 0 to {MAX_WALLS}, not {0}")]
    TooManyWalls(u32),
    /// A pawn or wall lies outside the board.
    #[error("{0} is off the {1} board")]
    OffBoard(Move, Board),
    /// A wall is given twice.
    #[error("{0} is given twice")]
    Repeated(Wall),
    /// Two walls share a stretch.
    #[error("{0} overlaps {1}")]
    Overlaps(Wall, Wall),
    /// Two walls share a centre.
    #[error("{0} crosses {1}")]
    Crosses(Wall, Wall),
    /// The pawns share a cell.
    #[error("both pawns stand on {0}")]
    SharedCell(Square),
    /// A pawn has no route to its goal rank.
    #[error("{0} is cut off from the goal")]
    CutOff(Player),
    /// Both pawns stand on their goal ranks.
    #[error("both pawns are home")]
    BothHome,
}

/// The parts of a position before they are checked. Walls go in through [`Setup::add_wall`].
#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) board: Board,
    pub(crate) walls: WallSet,
    pub(crate) pawns: ByPlayer<Square>,
    pub(crate) hands: ByPlayer<u8>,
    pub(crate) turn: Player,
}

impl Setup {
    pub(crate) fn start(board: Board, walls: u8) -> Setup {
        Setup {
            board,
            walls: WallSet::EMPTY,
            pawns: ByPlayer::new(board.start_square(Player::One), board.start_square(Player::Two)),
            hands: ByPlayer::new(walls, walls),
            turn: Player::One,
        }
    }

    pub(crate) fn add_wall(&mut self, wall: Wall) -> Result<(), SetupError> {
        if !self.board.wall_slots().contains(wall) {
            return Err(SetupError::OffBoard(Move::Wall(wall), self.board));
        }
        match (WallSet::of(wall).clashes() & self.walls).into_iter().next() {
            None => self.walls |= WallSet::of(wall),
            Some(other) if other == wall => return Err(SetupError::Repeated(wall)),
            Some(other) if other.orientation() == wall.orientation() => {
                return Err(SetupError::Overlaps(wall, other));
            }
            Some(other) => return Err(SetupError::Crosses(wall, other)),
        }
        Ok(())
    }

    pub(crate) fn validate(self) -> Result<Position, SetupError> {
        let Setup { board, walls, pawns, hands, .. } = self;
        for player in Player::ALL {
            if hands[player] > MAX_WALLS {
                return Err(SetupError::TooManyWalls(hands[player].into()));
            }
            if !board.contains(pawns[player]) {
                return Err(SetupError::OffBoard(Move::Pawn(pawns[player]), board));
            }
            if !has_route(board, walls, pawns[player], player) {
                return Err(SetupError::CutOff(player));
            }
        }
        if pawns[Player::One] == pawns[Player::Two] {
            return Err(SetupError::SharedCell(pawns[Player::One]));
        }
        if Player::ALL.into_iter().all(|player| pawns[player].rank() == board.goal_rank(player)) {
            return Err(SetupError::BothHome);
        }
        Ok(Position::from_valid(self))
    }
}
