use qfarm_engine::perft::{Estimate, MoveSort};
use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Answer, Counts, EstimateOutcome, EstimateQuestion, Method, Moments, Outcome, SuiteOutcome, Unit,
};
use qfarm_rules::Position;

use super::estimate::moments_of;
use super::self_test::{plain_perft, plain_vertical};
use super::{Perft, suite_of};
use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

/// With a unit for every `unit_size` positions two plies down.
fn count(board: &str, walls: u8, depth: u32, unit_size: u32) -> Perft {
    let root = Position::start(board.parse().expect("a board"), walls).expect("a start");
    Perft { split: Some(2), unit_size: Some(unit_size), ..Perft::new(root, depth) }
}

fn total(perft: &Perft) -> String {
    plain_perft(&perft.root, perft.depth).to_string()
}

fn jobs() -> Vec<Sample> {
    // A count and its mirror image share every unit, and the suite has them too.
    let twin = count("2x5", 2, 4, 2);
    let mirrored = Perft { root: twin.root.mirrored(), ..twin };
    let by_sets = Perft { method: Method::Sets, ..count("3x4", 1, 3, 4) };
    let counts = [count("3x3", 2, 3, 1), twin, mirrored, by_sets];
    let mut samples: Vec<Sample> =
        counts.iter().map(|&perft| Sample::new(perft, Expected::Words(total(&perft)))).collect();

    let vertical = Perft { last_move: Some(MoveSort::VerticalWall), ..twin };
    let nodes = plain_vertical(&twin.root, twin.depth);
    samples.push(Sample::new(vertical, Expected::Words(nodes.to_string())));

    let rows = [twin, by_sets];
    let totals = SuiteOutcome { nodes: rows.iter().map(total).collect() };
    let is_right = move |outcome: &Outcome| outcome.arm() == Some(&totals);
    samples.push(Sample::new(suite_of(rows), Expected::Passing(Box::new(is_right))));

    let Perft { root, depth, .. } = twin;
    let board = root.board().to_string();
    let estimate = EstimateQuestion { board, fen: root.fen(), depth, time_ms: 0, one_part_in: 200 };
    let nodes = plain_perft(&root, depth) as f64;
    let is_near = move |outcome: &Outcome| {
        outcome
            .arm::<EstimateOutcome>()
            .is_some_and(|found| (found.estimate / nodes - 1.0).abs() < 0.02)
    };
    samples.push(Sample::new(estimate, Expected::Passing(Box::new(is_near))));
    samples
}

fn falsify(_: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    if answer.arm::<Moments>().is_some() {
        return Some(moments_of(Estimate { mean: 1e6 * f64::from(error), ..Estimate::default() }));
    }
    let mut counts: Vec<u128> = answer.arm::<Counts>()?.values()?.collect();
    counts[0] += u128::from(error);
    Some(Counts::new(&counts).into())
}
