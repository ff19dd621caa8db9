//! What a controller that does not know the rules asks under `ugi`.

use qfarm_engine::search::History;
use qfarm_rules::Player;

/// The rules have no draw, but a controller's games must end. Either limit may be 0, for none.
#[derive(Clone, Copy)]
pub(super) struct Draws {
    /// A game is drawn once a position has been there so many times.
    pub(super) repetitions: u32,
    pub(super) max_plies: u32,
}

impl Default for Draws {
    fn default() -> Draws {
        Draws { repetitions: 3, max_plies: 200 }
    }
}

/// A game as the controller has told it.
pub(super) struct Game {
    pub(super) history: History,
    pub(super) plies: usize,
}

impl Game {
    fn result(&self, draws: Draws) -> &'static str {
        let has_reached = |count: usize, limit: u32| limit > 0 && count >= limit as usize;
        match self.history.position().winner() {
            Some(Player::One) => "p1win",
            Some(Player::Two) => "p2win",
            None if has_reached(self.plies, draws.max_plies) => "draw",
            None if has_reached(self.history.repetitions() + 1, draws.repetitions) => "draw",
            None => "none",
        }
    }
}

/// There is always a response, or the controller would wait for ever. With no game it is no to all.
pub(super) fn response(what: &str, game: Option<&Game>, draws: Draws) -> Option<String> {
    let result = game.map_or("none", |game| game.result(draws));
    match what {
        "p1turn" => {
            Some(game.is_some_and(|game| game.history.position().turn() == Player::One).to_string())
        }
        "gameover" => Some((result != "none").to_string()),
        "result" => Some(result.into()),
        _ => None,
    }
}
