//! The page of a review: one file that needs no network, with a board to step through and a graph.

use qfarm_rules::Position;
use serde_json::Value;

use crate::drawing::{Ply, replay};

const PAGE: &str = include_str!("page.html");

/// One game of the page.
pub struct Game {
    /// The position before its first move.
    pub start: Position,
    /// For the board.
    pub plies: Vec<Ply>,
    /// For the graph and the list: the game as `qfarm review --json` gives it, in modern notation,
    /// with a `name` such as `Game 2`.
    pub analysis: Value,
}

/// The page for one game or more.
pub fn page(games: &[Game]) -> String {
    debug_assert!(!games.is_empty());
    let drawing =
        |games: &[Game]| replay(&games[0].start, games.iter().map(|game| &game.plies[..]));
    let board: String = games.chunk_by(|one, next| one.start == next.start).map(drawing).collect();
    let analyses = Value::from_iter(games.iter().map(|game| game.analysis.clone()));
    // With no `<` in the data, no title can end its script element.
    let data = analyses.to_string().replace('<', "\\u003c");
    // The data goes in last, so that no title is taken for a place to fill.
    PAGE.replacen("BOARD_AS_SVG", &board, 1).replacen("GAMES_AS_JSON", &data, 1)
}
