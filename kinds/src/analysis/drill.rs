use qfarm_proto::Sum;
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Answer, Ballots, Findings, Game, Outcome,
    ReviewQuestion, TeamUnit, Unit,
};
use qfarm_rules::Position;

use super::WIN;
use crate::drill::{Drill, Expected, Sample};
use crate::of_unit;

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

fn game(board: &str, walls: u8, moves: &str) -> Game {
    let start = Position::start(board.parse().expect("a board"), walls).expect("a start");
    Game { board: board.into(), fen: start.fen(), moves: moves.into() }
}

fn best_line_is(test: fn(&AnalysisLine) -> bool) -> Expected {
    Expected::Passing(Box::new(move |outcome: &Outcome| {
        outcome
            .arm::<AnalyzeOutcome>()
            .and_then(|analysis| analysis.lines.first())
            .is_some_and(test)
    }))
}

fn jobs() -> Vec<Sample> {
    let warm = AnalyzeQuestion {
        game: Some(game("6x6", 8, "d2")),
        depth: 5,
        lines: 2,
        ..AnalyzeQuestion::default()
    };
    let repeatable = AnalyzeQuestion { repeatable: true, ..warm.clone() };
    // It has the first units of the deeper one.
    let shallower = AnalyzeQuestion { depth: 3, ..repeatable.clone() };
    let by_mcts = AnalyzeQuestion { mcts: true, depth: 2, ..warm.clone() };
    // It is solved first. Player 2 wins 3x3, as published.
    let small = AnalyzeQuestion { game: Some(game("3x3", 2, "")), ..warm.clone() };
    let review = ReviewQuestion {
        games: vec![game("6x6", 8, "d2 d5 c3h d4")],
        depth: 3,
        repeatable: true,
        ..ReviewQuestion::default()
    };
    vec![
        Sample::new(warm, best_line_is(|line| line.depth >= 5 && !line.proven)),
        Sample::new(repeatable, Expected::AsUndisturbed),
        Sample::new(shallower, Expected::AsUndisturbed),
        Sample::new(by_mcts, Expected::AsUndisturbed),
        Sample::new(small, best_line_is(|line| line.proven && line.score < 0)),
        Sample::new(review, Expected::AsUndisturbed),
    ]
}

fn falsify(unit: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    if let Some(mut found) = answer.arm::<Findings>().cloned() {
        if let Some(search) = unit.arm::<TeamUnit>().and_then(|team| team.search.as_ref()) {
            // Only an exact score can be refuted.
            let mut both = found.findings.iter_mut().zip(&search.probes);
            let (finding, _) = both.find(|(finding, probe)| {
                probe.alpha < finding.score
                    && finding.score + i32::from(error) < probe.beta.min(WIN)
            })?;
            finding.score += i32::from(error);
            return Some(found.into());
        }
        found.findings[0].nodes += u64::from(error);
        return of_unit(unit).is_repeatable().then(|| found.into());
    }
    let mut polled = answer.arm::<Ballots>()?.clone();
    let ballot = polled.ballots.iter_mut().max_by_key(|ballot| ballot.visits)?;
    ballot.wins = (ballot.wins + u32::from(error)) % (ballot.visits + 1);
    Some(polled.into())
}
