//! Whole games: a player, opponents for people, a referee with clocks, openings and statistics for matches, and self-play to train on.

mod clock;
mod contestant;
mod level;
mod openings;
mod pairs;
mod referee;
mod self_play;
mod steadiness;
mod stopwatch;
mod thinker;

use qfarm_rules::{Move, Position};

pub use self::clock::Clock;
pub use self::contestant::{Contestant, Fault, Opinion, Turn};
pub use self::level::{Level, Opponent};
pub use self::openings::Openings;
pub use self::pairs::{Pairs, Sprt, elo};
pub use self::referee::{Adjudication, Effort, Ending, PlayedGame, Regulations, referee};
pub use self::self_play::SelfPlay;
pub use self::thinker::{Limits, Style, Thinker};
use crate::search::Score;

/// A game with what the search thought of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScoredGame {
    /// Where it starts.
    pub start: Position,
    /// Its moves, which are legal.
    pub plies: Vec<ScoredMove>,
}

/// One ply of a [`ScoredGame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoredMove {
    /// The move.
    pub mv: Move,
    /// For the side that made it, unless it was made by chance.
    pub score: Option<Score>,
}

/// One seed from several numbers.
#[doc(hidden)]
pub fn mixed<const N: usize>(numbers: [u64; N]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(numbers.map(u64::to_le_bytes).as_flattened())
}
