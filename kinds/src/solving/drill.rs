//! The winners are the published ones.

use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Answer, FrontierQuestion, Method, Outcome, SolveOutcome, SolveQuestion, Unit, Winner, Written,
};
use qfarm_rules::Position;

use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

/// Workers vote only on shards and claims.
fn falsify(_: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    let written = answer.arm::<Written>()?.clone();
    Some(Written { audited: written.audited + u64::from(error), ..written }.into())
}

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
    let in_shards = SolveQuestion { shard_bytes: 1 << 11, ..solve("2x5", 2, Method::Retrograde) };
    let kept = SolveQuestion { keep: true, shard_bytes: 1 << 13, ..solve("4x3", 2, Method::Auto) };
    let certified = |question| SolveQuestion { certify: true, ..question };
    let has_certificate = |winner: Winner| {
        Expected::Passing(Box::new(move |outcome: &Outcome| {
            let solution = outcome.arm::<SolveOutcome>().and_then(|found| found.solutions.first());
            solution
                .is_some_and(|solution| solution.winner() == winner && solution.has_certificate())
        }))
    };
    let by_tables = SolveQuestion { shard_bytes: 1 << 12, ..solve("3x3", 1, Method::Retrograde) };
    vec![
        Sample::new(certified(by_tables), has_certificate(Player2)),
        Sample::new(certified(solve("2x3", 1, Method::Proof)), has_certificate(Player1)),
        Sample::new(in_shards, Expected::Words("Player2".into())),
        Sample::new(kept, Expected::Words("Player2".into())),
        Sample::new(solve("4x3", 3, Method::Proof), Expected::Words("Player1".into())),
        Sample::new(solve("3x3", 2, Method::Retrograde), Expected::Words("Player2".into())),
        Sample::new(frontier, Expected::Passing(Box::new(has_the_winners))),
    ]
}
