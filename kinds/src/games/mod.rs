//! Whole games: matches between two engines, and self-play to train a network on.

mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod plan;
mod question;
pub(crate) mod self_test;
mod unit;
mod words;

pub use question::{
    MAX_OPENINGS, MAX_SELF_PLAY_GAMES, contestants_of, game_count, game_unit, games_played,
    host_of, pair_counts, self_play_unit_count,
};
pub use unit::{
    MAX_SELF_PLAY_NODES, MAX_SIMULATED_WORKERS, MAX_THINKING_THREADS, is_forfeit, is_outside,
    name_of_book, result_of, scored_game, scores_of,
};
pub use words::names_of;
