//! Whole games: matches and tournaments, and self-play to train a network on.

mod check;
mod compute;
mod contestant;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod notes;
mod plan;
mod question;
mod schedule;
mod self_play;
pub(crate) mod self_test;
mod sequential;
mod unit;
mod words;

pub(crate) use compute::self_play_games;
pub use contestant::{MAX_SIMULATED_WORKERS, MAX_THINKING_THREADS, is_outside, name_of_book};
pub use notes::notes_in;
pub use question::{MAX_CONTESTANTS, MAX_GAMES, MAX_OPENINGS, games_played, host_of, pair_counts};
pub use schedule::{Fixture, contestants_in, game_count, game_unit, pairings_of};
pub use self_play::{
    MAX_SELF_PLAY_GAMES, MAX_SELF_PLAY_NODES, game_to_study, scored_game, scores_of,
    self_play_unit_count,
};
pub use sequential::Evidence;
pub use unit::{is_forfeit, result_of};
pub(crate) use words::seconds_of_games;
pub use words::{names_of, time_control};
