//! FEN: horizontal walls / vertical walls / pawns / walls in hand / player to move.

use crate::notation::{excerpt, is_blank, square};
use crate::setup::Setup;
use crate::{Board, ByPlayer, Orientation, Player, Position, SetupError, Square, Wall};

/// Why a FEN was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FenError {
    /// It has this many fields instead of five.
    #[error(
        "expected 5 fields (horizontal walls / vertical walls / pawns / walls in hand / \
         player to move), found {0}"
    )]
    Fields(usize),
    /// A field cannot be read.
    #[error("{field}: expected {expected}, found \"{found}\"")]
    Field {
        /// The field's name.
        field: &'static str,
        /// What it should hold.
        expected: &'static str,
        /// What it holds.
        found: String,
    },
    /// It reads well, but is no position.
    #[error(transparent)]
    Setup(#[from] SetupError),
}

impl Position {
    /// Reads a FEN such as `d4f4e7 / a2a8 / e4 e6 / 7 8 / 2`, which does not say how large its
    /// board is. An empty list of walls is an empty field or `-`.
    pub fn from_fen(board: Board, text: &str) -> Result<Position, FenError> {
        let fields: Vec<&str> = text.split('/').map(|field| field.trim_matches(is_blank)).collect();
        let [horizontal, vertical, pawns, hands, turn] = fields[..] else {
            return Err(FenError::Fields(fields.len()));
        };
        let unreadable =
            |field, expected, found| FenError::Field { field, expected, found: excerpt(found) };

        let mut setup = Setup::start(board, 0);
        for (name, field, orientation) in [
            ("horizontal walls", horizontal, Orientation::Horizontal),
            ("vertical walls", vertical, Orientation::Vertical),
        ] {
            let walls = read_walls(field, orientation)
                .ok_or_else(|| unreadable(name, "cells from a1 to h8, such as d4f4", field))?;
            for wall in walls {
                setup.add_wall(wall)?;
            }
        }
        setup.pawns = match read_squares(pawns).as_deref() {
            Some(&[one, two]) => ByPlayer::new(one, two),
            _ => return Err(unreadable("pawns", "two cells, such as e1 e9", pawns)),
        };
        let counts: Option<Vec<u32>> = words(hands).map(|word| word.parse().ok()).collect();
        let hand = |count: u32| u8::try_from(count).map_err(|_| SetupError::TooManyWalls(count));
        setup.hands = match counts.as_deref() {
            Some(&[one, two]) => ByPlayer::new(hand(one)?, hand(two)?),
            _ => return Err(unreadable("walls in hand", "two numbers from 0 to 20", hands)),
        };
        setup.turn = match turn {
            "1" => Player::One,
            "2" => Player::Two,
            _ => return Err(unreadable("player to move", "1 or 2", turn)),
        };
        Ok(setup.validate()?)
    }

    /// The position as a FEN, with walls listed by rank and then file.
    pub fn fen(&self) -> String {
        let walls = |orientation| -> String {
            let walls = self.walls().into_iter().filter(|wall| wall.orientation() == orientation);
            walls.map(|wall| wall.square().to_string()).collect()
        };
        format!(
            "{} / {} / {} {} / {} {} / {}",
            walls(Orientation::Horizontal),
            walls(Orientation::Vertical),
            self.pawn(Player::One),
            self.pawn(Player::Two),
            self.walls_in_hand(Player::One),
            self.walls_in_hand(Player::Two),
            self.turn().number(),
        )
    }
}

fn words(field: &str) -> impl Iterator<Item = &str> {
    field.split(|c| is_blank(c) || c == ',').filter(|word| !word.is_empty())
}

fn read_squares(field: &str) -> Option<Vec<Square>> {
    let names = words(field).flat_map(|word| word.as_bytes().chunks(2));
    names.map(|name| square(name[0], *name.get(1)?)).collect()
}

fn read_walls(field: &str, orientation: Orientation) -> Option<Vec<Wall>> {
    let squares = if field == "-" { Vec::new() } else { read_squares(field)? };
    squares.into_iter().map(|at| Wall::new(at.file(), at.rank(), orientation)).collect()
}
