//! What several kinds check and say of positions, depths and nodes.

use qfarm_proto::{Game, Invalid, words};
use qfarm_rules::{MAX_DEPTH, Position};

use crate::contract::words::counted;

/// No answer may claim more, so that sums of them cannot overflow.
pub(crate) const MOST_NODES: u64 = 1 << 56;

pub(crate) fn check_depth(depth: u32) -> Result<(), Invalid> {
    match depth {
        0..=MAX_DEPTH => Ok(()),
        _ => Err(Invalid(format!("the depth must be at most {MAX_DEPTH}, not {depth}"))),
    }
}

/// `position`, if the game goes on there.
pub(crate) fn unfinished(position: Position) -> Result<Position, Invalid> {
    match position.winner() {
        Some(winner) => Err(Invalid(format!("the game is over: {winner} has won"))),
        None => Ok(position),
    }
}

/// False only if no line of play leads from `earlier` to `later`.
pub(crate) fn may_lead_to(earlier: &Position, later: &Position) -> bool {
    earlier.board() == later.board() && (earlier.walls() - later.walls()).is_empty()
}

/// Such as `the start of 9x9 with 10 walls`, or `'…' on 9x9`.
pub(crate) fn describe(position: Result<Position, Invalid>) -> String {
    let Ok(position) = position else { return "a malformed position".into() };
    let board = position.board();
    let walls = position.walls_in_hand(position.turn());
    if Position::start(board, walls) == Ok(position) {
        format!("the start of {board} with {}", counted(walls, "wall"))
    } else {
        format!("'{}' on {board}", position.fen())
    }
}

/// Such as `e2 e8 e3v`, or `c2 after the start of 5x5 with 3 walls`. A long game loses its middle.
pub(crate) fn describe_game(game: &Game) -> String {
    const SHOWN_AT_EACH_END: usize = 6;
    let Game { start, moves } = game;
    let line = match moves.len().saturating_sub(2 * SHOWN_AT_EACH_END) {
        0..=2 => words(moves),
        hidden => {
            let (first, rest) = moves.split_at(SHOWN_AT_EACH_END);
            format!("{} … {} ({} plies)", words(first), words(&rest[hidden..]), moves.len())
        }
    };
    match *start == Position::default() {
        _ if moves.is_empty() => describe(Ok(*start)),
        true => line,
        false => format!("{line} after {}", describe(Ok(*start))),
    }
}
