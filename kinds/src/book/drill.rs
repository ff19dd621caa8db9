use qfarm_book::{Estimate, Finding};
use qfarm_engine::search::Score;
use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Answer, BookFindings, BookUnit, Game, GrowOutcome, GrowQuestion, Outcome, Unit,
};
use qfarm_rules::Position;

use super::unit::{LINES, answered, errands_of};
use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

fn jobs() -> Vec<Sample> {
    let grow = |walls, moves: &str, positions| {
        let start = Position::start("7x7".parse().expect("a board"), walls).expect("a start");
        let root = Game { board: "7x7".into(), fen: start.fen(), moves: moves.into() };
        let question =
            GrowQuestion { root: Some(root), positions, nodes: 100, ..GrowQuestion::default() };
        // Once a liar's positions are forgotten, a second search of one counts as adding it.
        let has_added = move |outcome: &Outcome| {
            outcome
                .arm::<GrowOutcome>()
                .is_some_and(|grown| (positions..2 * positions).contains(&grown.added))
        };
        Sample::new(question, Expected::Passing(Box::new(has_added)))
    };
    // The second lies above the first, and meets its positions.
    vec![grow(6, "d2", 12), grow(6, "", 20)]
}

/// The best move of the first search gets a higher score.
fn falsify(unit: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    let unit = unit.arm::<BookUnit>()?;
    let mut findings = answered(unit, answer).ok()?;
    let errand = errands_of(unit).ok()?.swap_remove(0);
    let mut best = Vec::from_iter(findings[0].moves.iter().copied().take(LINES));
    let own = best[0].1;
    let score = Score::new(own.value().score().value() + i32::from(error));
    best[0].1 = Estimate::new(score, false, 1, own.effort());
    findings[0] = Finding::of_best(errand.position, best, &errand.left_out);
    let nodes = answer.arm::<BookFindings>()?.nodes;
    Some(BookFindings { findings: Finding::encode_all(&findings), nodes }.into())
}
