//! The winners are the published ones.

use qfarm_proto::Sum;
use qfarm_proto::pb::{FrontierQuestion, Method, Outcome, SolveOutcome, SolveQuestion, Winner};
use qfarm_rules::Position;

use crate::drill::{Drill, Expected, Sample};

/// Nobody votes on a unit of a solve.
pub(crate) const DRILL: Drill = Drill { jobs, falsify: |_, _, _| None };

fn solve(board: &str, walls: u8, method: Method) -> SolveQuestion {
    let start = Position::start(board.parse().expect("a board"), walls).expect("a start");
    let method = method.into();
    SolveQuestion { board: board.into(), fen: start.fen(), method, ..SolveQuestion::default() }
}

fn jobs() -> Vec<Sample> {
    use Winner::{Player1, Player2};
    let frontier = FrontierQuestion {
        boards: vec!["2x3".into(), "4x3".into()],
        walls: vec![0, 1, 3],
        ..FrontierQuestion::default()
    };
    let has_the_winners = |outcome: &Outcome| {
        let cells = outcome.arm::<SolveOutcome>().into_iter().flat_map(|found| &found.solutions);
        cells.map(|cell| cell.winner()).eq([Player2, Player1, Player1, Player2, Player2, Player1])
    };
    vec![
        Sample::new(solve("4x3", 3, Method::Proof), Expected::Words("Player1".into())),
        Sample::new(solve("3x3", 2, Method::Retrograde), Expected::Words("Player2".into())),
        Sample::new(frontier, Expected::Passing(Box::new(has_the_winners))),
    ]
}
