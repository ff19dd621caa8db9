//! Analysis: the best moves of a position, and the review of every move of some games.

mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
pub mod judging;
mod lessons;
mod plan;
mod question;
mod recall;
mod review;
pub(crate) mod self_test;
mod unit;
mod words;

use qfarm_proto::pb::AnalysisLine;
pub use question::{MAX_LINES, analysed_game, analysed_history};
pub use review::{DEFAULT_REVIEW_DEPTH, MAX_REVIEWED_MOVES, reviewed_games, reviewed_lines};
pub use unit::line_of;
pub use words::{chance, first_move};

/// The score of a win in no plies. No score is further from 0.
pub(crate) const WIN: i32 = 30_000;
/// What a win or a loss is shown as until it is proven.
const UNPROVEN: i32 = 9_999;

/// What a position is worth by its `best` move. Short of a win, that is proven only if all its moves are.
fn as_position(best: AnalysisLine, are_all_proven: bool) -> AnalysisLine {
    match best.proven && (best.score > 0 || are_all_proven) {
        true => best,
        false => {
            AnalysisLine { proven: false, score: best.score.clamp(-UNPROVEN, UNPROVEN), ..best }
        }
    }
}
