//! The tags that say where a game starts and how its moves are spelt.

use qfarm_rules::{Board, ByPlayer, MAX_WALLS, Notation, Player, Position};

use super::Tag;
use crate::numbers::{board_of, whole_number};
use crate::tidy::excerpt;

/// What a file has said. The rest is as the command has it.
#[derive(Clone, Default)]
pub(super) struct Setup {
    pub(super) board: Option<Board>,
    pub(super) hands: Option<ByPlayer<u8>>,
    pub(super) fen: Option<String>,
    pub(super) notation: Option<Notation>,
}

#[derive(Clone, Copy)]
enum Part {
    Board,
    Hands,
    Fen,
    Notation,
}

fn part_named(name: &str, value: &str) -> Option<Part> {
    match name.replace(['_', ' '], "").to_ascii_lowercase().as_str() {
        "size" | "boardsize" => Some(Part::Board),
        // With one number, it is the table that the game was played at.
        "board" if value.contains(['x', 'X', '×']) => Some(Part::Board),
        "walls" | "wallsperplayer" => Some(Part::Hands),
        "fen" => Some(Part::Fen),
        "notation" => Some(Part::Notation),
        _ => None,
    }
}

impl Setup {
    pub(super) fn concerns(name: &str, value: &str) -> bool {
        part_named(name, value).is_some()
    }

    /// Takes a tag, and says whether it was one of its own.
    pub(super) fn take(&mut self, name: &str, value: &str) -> Result<bool, String> {
        let refuse = |why: &str| format!("{name}: '{}' {why}", excerpt(value, 40));
        match part_named(name, value) {
            None => return Ok(false),
            Some(_) if ["", "?", "-", "start"].contains(&&*value.to_ascii_lowercase()) => {}
            Some(Part::Board) => {
                self.board = Some(board_of(value).map_err(|why| format!("{name}: {why}"))?);
            }
            Some(Part::Hands) => {
                let expected = format!("is not a number of walls from 0 to {MAX_WALLS}");
                self.hands = Some(hands_of(value).ok_or_else(|| refuse(&expected))?);
            }
            Some(Part::Fen) => self.fen = Some(excerpt(value, 500)),
            Some(Part::Notation) => {
                self.notation = Some(value.parse().map_err(|_| refuse("is not a notation"))?);
            }
        }
        Ok(true)
    }

    pub(super) fn start(&self, usual: &Position) -> Result<Position, String> {
        let board = self.board.unwrap_or(usual.board());
        if let Some(fen) = &self.fen {
            return Position::from_fen(board, fen).map_err(|why| format!("FEN: {why}"));
        }
        if board == usual.board() && self.hands.is_none() {
            return Ok(*usual);
        }
        let walls = usual.walls_in_hand(Player::One).max(usual.walls_in_hand(Player::Two));
        let hands = self.hands.unwrap_or(ByPlayer::new(walls, walls));
        Position::start_with(board, hands).map_err(|why| why.to_string())
    }
}

/// One number for both players, or one for each.
fn hands_of(text: &str) -> Option<ByPlayer<u8>> {
    let hand = |text: &str| {
        u8::try_from(whole_number(text).ok()?).ok().filter(|&walls| walls <= MAX_WALLS)
    };
    let (one, two) = text.split_once([' ', '-', '/', ':']).unwrap_or((text, text));
    Some(ByPlayer::new(hand(one)?, hand(two)?))
}

/// Whether no move has been made yet, with equal hands.
pub(super) fn is_start_of_game(position: &Position) -> bool {
    Position::start(position.board(), position.walls_in_hand(Player::One)) == Ok(*position)
}

/// The tags that give `start`, whatever a reader's options are.
pub(super) fn tags_of(start: &Position) -> [Tag; 2] {
    let tag = |name: &str, value: String| Tag { name: name.into(), value };
    let rest = match is_start_of_game(start) {
        true => tag("Walls", start.walls_in_hand(Player::One).to_string()),
        false => tag("FEN", start.fen()),
    };
    [tag("Size", start.board().to_string()), rest]
}
