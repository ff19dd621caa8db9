//! Solutions as the scores of moves, for an analysis and for the books.

use qfarm_book::{Estimate, Finding};
use qfarm_engine::search::Score;
use qfarm_proto::pb::{Lesson, MoveValue, Outcome, Solution, SolveOutcome, Winner};
use qfarm_proto::{Sum, position_of};
use qfarm_rules::{Move, Position};

use super::winner_of;
use crate::book::lesson_of;

/// Best first.
pub(crate) fn scores(position: &Position, solution: &Solution) -> Vec<(Move, Score)> {
    let mover = winner_of(position.turn());
    let score = |winner: Winner, plies: u32| {
        let won = if plies > 0 { Score::win_in(plies) } else { Score::WON };
        match winner {
            Winner::Draw | Winner::Unknown => Score::default(),
            Winner::Player1 | Winner::Player2 if winner == mover => won,
            Winner::Player1 | Winner::Player2 => -won,
        }
    };
    let values = solution.moves.iter().chain(&solution.unasked_moves);
    if values.clone().next().is_some() {
        let scored = |value: &MoveValue| {
            Some((value.r#move.parse().ok()?, score(value.winner(), value.depth)))
        };
        return values
            .filter(|value| value.winner() != Winner::Unknown)
            .filter_map(scored)
            .collect();
    }
    // A proof names one move. If that loses, all others do, and no later.
    let Ok(best) = solution.r#move.parse::<Move>() else { return Vec::new() };
    let is_lost = ![mover, Winner::Draw].contains(&solution.winner());
    let others = position.legal_moves().into_iter().filter(|&mv| is_lost && mv != best);
    let moves = [best].into_iter().chain(others);
    moves.map(|mv| (mv, score(solution.winner(), solution.depth))).collect()
}

/// Each position that has a winner or is drawn.
pub(super) fn lesson(outcome: &Outcome) -> Option<Lesson> {
    let finding = |solution: &Solution| {
        let position = position_of(&solution.board, &solution.fen).ok()?;
        let legal =
            scores(&position, solution).into_iter().filter(|&(mv, _)| position.check(mv).is_ok());
        let moves = legal.map(|(mv, score)| (mv, Estimate::new(score, true, 0, 0))).collect();
        (solution.winner() != Winner::Unknown).then(|| Finding::of_chosen(position, moves))
    };
    let solutions = &outcome.arm::<SolveOutcome>()?.solutions;
    lesson_of("", &Vec::from_iter(solutions.iter().filter_map(finding)))
}
