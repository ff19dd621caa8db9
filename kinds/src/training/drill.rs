use qfarm_engine::search::Evaluation;
use qfarm_proto::Sum;
use qfarm_proto::pb::{Answer, EvolveQuestion, TrialResults, Unit};

use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

fn jobs() -> Vec<Sample> {
    let question = EvolveQuestion {
        version: Evaluation::Routes.version(),
        rounds: 1,
        games: 2,
        nodes: 1,
        window: 1,
        epochs: 2,
        rate: 0.001,
        trial_pairs: 2,
        trial_nodes: 1,
        ..EvolveQuestion::default()
    };
    // One round is the same whatever the window, so the two share all their units.
    let twin = EvolveQuestion { window: 2, ..question.clone() };
    [question, twin].map(|question| Sample::new(question, Expected::AsUndisturbed)).into()
}

/// What its other units write is falsified like any blob's answer.
fn falsify(_: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    let mut results = answer.arm::<TrialResults>()?.clone();
    results.half_points[0] = (results.half_points[0] + u32::from(error)) % 5;
    Some(results.into())
}
