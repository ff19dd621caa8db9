//! What the analysis board asks of its server. The page knows no rule: it sends a game, and is told
//! what to draw.
//!
//! Moves are in modern notation both ways. Only what a person types or reads is in another.

mod farm;
mod position;
mod records;
mod search;
mod seats;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use qfarm_client::findings::lines;
use qfarm_engine::search::History;
use qfarm_kinds::analysis::judging::{prospects, standing};
use qfarm_proto::Game;
use qfarm_proto::pb::{self, AnalysisLine};
use qfarm_rules::{Notation, Player, Position};
use qfarm_text::Spelling;
use serde_json::{Value, json};

pub use self::seats::Searches;
pub(crate) use self::seats::Seats;
use crate::site::{Refusal, Site};

/// The routes that change nothing, and compute next to nothing.
pub(crate) fn looking() -> Router<Site> {
    let file_limit = DefaultBodyLimit::max(records::MOST_BYTES);
    Router::new()
        .route("/board/position", post(position::describe))
        .route("/board/opening", get(records::opening))
        .route("/board/read", post(records::read).layer(file_limit))
        .route("/board/write", post(records::write))
        .route("/board/lookup", post(farm::look_up))
        .route("/board/jobs/{id}", get(farm::job))
}

/// Those that start work.
pub(crate) fn working() -> Router<Site> {
    Router::new()
        .route("/board/search", post(search::analyse))
        .route("/board/reply", post(search::reply))
        .route("/board/review", post(farm::review))
        .route("/board/hand-over", post(farm::hand_over))
}

fn legal(game: &pb::Game) -> Result<Game, Refusal> {
    Game::try_from(game).map_err(Refusal::bad)
}

/// Of a game that goes on.
fn history_of(game: &pb::Game) -> Result<History, Refusal> {
    let game = legal(game)?;
    if let Some(winner) = game.end().winner() {
        return Err(Refusal::bad(format!("the game is over: {winner} has won")));
    }
    History::of_game(game.start, &game.moves).map_err(Refusal::bad)
}

/// A line from `position` by the search `version`, with its score and its chance as they are shown.
fn line_json(line: &AnalysisLine, position: &Position, version: &str) -> Value {
    let mut document = lines::to_json(line, version, Spelling::new(Notation::Modern, position));
    document["score_text"] = lines::score(line).into();
    document["chance_text"] = lines::percentage(line, version).into();
    document["prospects"] = prospects(line).into();
    document
}

/// Who is ahead in a position that is worth `value` to its mover: in words, and as Player 1's part of a bar.
fn standing_json(value: &AnalysisLine, position: &Position) -> Value {
    let mover = position.turn();
    let share = if mover == Player::One { prospects(value) } else { 1.0 - prospects(value) };
    json!({ "words": standing(value, mover), "share": share })
}
