//! Positions and games, as messages spell them.

use qfarm_rules::{Board, DecodeError, Move, Position};

use crate::{Invalid, pb, words};

/// The position that a board and a FEN give, either of which may be empty.
pub fn position_of(board: &str, fen: &str) -> Result<Position, Invalid> {
    let board =
        if board.is_empty() { Board::STANDARD } else { board.parse().map_err(Invalid::because)? };
    match fen {
        "" => Position::start(board, 10).map_err(Invalid::because),
        fen => Position::from_fen(board, fen).map_err(|why| Invalid(format!("FEN: {why}"))),
    }
}

/// Positions that are encoded end to end.
pub fn decode_positions(mut bytes: &[u8]) -> Result<Vec<Position>, DecodeError> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| Position::decode(&mut bytes))).collect()
}

/// A [`pb::Game`] whose moves are legal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    /// Where it starts.
    pub start: Position,
    /// Its moves.
    pub moves: Vec<Move>,
}

impl Game {
    /// The game in a message's field. An absent one is the standard start.
    pub fn of_field(game: &Option<pb::Game>) -> Result<Game, Invalid> {
        Game::try_from(game.as_ref().unwrap_or(&pb::Game::default()))
    }

    /// Each position, from the start to the end.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let later = self.moves.iter().scan(self.start, |position, &mv| {
            position.make(mv);
            Some(*position)
        });
        std::iter::once(self.start).chain(later)
    }

    /// The position after the last move.
    pub fn end(&self) -> Position {
        self.moves.iter().fold(self.start, |position, &mv| position.after(mv))
    }
}

impl TryFrom<&pb::Game> for Game {
    type Error = Invalid;

    fn try_from(game: &pb::Game) -> Result<Game, Invalid> {
        let start = position_of(&game.board, &game.fen)?;
        let moves = { start }.play_line(&game.moves).map_err(Invalid::because)?;
        Ok(Game { start, moves })
    }
}

impl From<&Game> for pb::Game {
    fn from(Game { start, moves }: &Game) -> pb::Game {
        pb::Game { board: start.board().to_string(), fen: start.fen(), moves: words(moves) }
    }
}
