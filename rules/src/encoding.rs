//! A position as bytes, for the wire and for stores. The layout never changes.

use crate::setup::Setup;
use crate::{Board, BoardError, ByPlayer, Player, Position, SetupError, Square, Wall};

/// Why bytes are no position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end early, or hold a value that [`Position::encode`] never writes.
    #[error("the bytes of a position are cut short or malformed")]
    Malformed,
    /// They name a board past the limits.
    #[error(transparent)]
    Board(#[from] BoardError),
    /// They break the rules.
    #[error(transparent)]
    Setup(#[from] SetupError),
}

impl Position {
    /// Appends the position's one encoding to `bytes`.
    ///
    /// | byte | holds |
    /// |---|---|
    /// | 0 | width × 16 + height |
    /// | 1, 2 | the [index](Square::index) of Player 1's cell, and of Player 2's |
    /// | 3, 4 | the walls in Player 1's hand, and in Player 2's |
    /// | 5 | the number of walls on the board, plus 128 if Player 2 is to move |
    /// | 6… | the [index](Wall::index) of each wall, ascending |
    #[inline]
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&[
            self.board().width() << 4 | self.board().height(),
            self.pawn(Player::One).index() as u8,
            self.pawn(Player::Two).index() as u8,
            self.walls_in_hand(Player::One),
            self.walls_in_hand(Player::Two),
            (self.turn() as u8) << 7 | self.walls().len() as u8,
        ]);
        bytes.extend(self.walls().into_iter().map(|wall| wall.index() as u8));
    }

    /// Reads what [`encode`](Position::encode) wrote from the front of `bytes`, and moves `bytes`
    /// past it.
    pub fn decode(bytes: &mut &[u8]) -> Result<Position, DecodeError> {
        let (&[size, pawn_one, pawn_two, hand_one, hand_two, tail], rest) =
            bytes.split_first_chunk().ok_or(DecodeError::Malformed)?;
        let (walls, rest) = rest
            .split_at_checked(usize::from(tail & 127))
            .filter(|(walls, _)| walls.is_sorted())
            .ok_or(DecodeError::Malformed)?;
        let square = |index: u8| Square::new(index % 9, index / 9).ok_or(DecodeError::Malformed);

        let mut setup = Setup::start(Board::new((size >> 4).into(), (size & 15).into())?, 0);
        setup.pawns = ByPlayer::new(square(pawn_one)?, square(pawn_two)?);
        setup.hands = ByPlayer::new(hand_one, hand_two);
        setup.turn = if tail < 128 { Player::One } else { Player::Two };
        for &index in walls {
            setup.add_wall(Wall::from_index(index).ok_or(DecodeError::Malformed)?)?;
        }
        *bytes = rest;
        Ok(setup.validate()?)
    }

    /// A 128-bit hash that is the same on every machine and in every release: XXH3-128, unseeded,
    /// of the [encoding](Position::encode).
    pub fn stable_hash(&self) -> u128 {
        let mut bytes = Vec::new();
        self.encode(&mut bytes);
        xxhash_rust::xxh3::xxh3_128(&bytes)
    }
}
