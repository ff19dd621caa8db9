//! An analysis with a shorter one by the other method beside it.

use qfarm_proto::Sum;
use qfarm_proto::pb::{AnalyzeOutcome, AnalyzeQuestion, Answer, Outcome};

use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::{Plan, Progress, Setback, UnitStates};

/// About how many nodes take as long as a playout, and how many playouts a millisecond has room for.
const NODES_PER_PLAYOUT: u64 = 8;
const PLAYOUTS_PER_MS: u64 = 120;
/// The second opinion takes the first's effort divided by this, within the limits below.
const EFFORT_DIVISOR: u64 = 4;
const LEAST_PLAYOUTS: u64 = 1024;
const MOST_PLAYOUTS: u64 = 1 << 24;
/// Beside a first that has no limit but its depth.
const USUAL_PLAYOUTS: u64 = 1 << 15;
/// The moves that MCTS shows, which cost it nothing more.
const MCTS_LINES: u32 = 20;
/// The fewest that the search shows.
const SEARCH_LINES: u32 = 3;

/// What the other method is asked.
pub(super) fn question_of(first: &AnalyzeQuestion) -> AnalyzeQuestion {
    let by_time = first.time_ms.saturating_mul(PLAYOUTS_PER_MS) / EFFORT_DIVISOR;
    let by_nodes = first.nodes / EFFORT_DIVISOR / if first.mcts { 1 } else { NODES_PER_PLAYOUT };
    let limits = [(first.time_ms > 0).then_some(by_time), (first.nodes > 0).then_some(by_nodes)];
    let playouts = limits.into_iter().flatten().min().unwrap_or(USUAL_PLAYOUTS);
    let playouts = playouts.clamp(LEAST_PLAYOUTS, MOST_PLAYOUTS);
    AnalyzeQuestion {
        game: first.game.clone(),
        lines: first.lines.max(if first.mcts { SEARCH_LINES } else { MCTS_LINES }),
        nodes: playouts * if first.mcts { NODES_PER_PLAYOUT } else { 1 },
        repeatable: true,
        version: first.second_opinion.clone(),
        mcts: !first.mcts,
        seed: first.seed,
        edition: first.edition,
        ..AnalyzeQuestion::default()
    }
}

pub(super) fn plan(first: Box<dyn Plan>, second: Box<dyn Plan>) -> Box<dyn Plan> {
    let mut parts = Parts::default();
    let director = SideBySide { first: parts.run(first, None), second: parts.run(second, None) };
    compose(parts, director)
}

struct SideBySide {
    first: PartId,
    second: PartId,
}

fn with_second(first: Outcome, second: &Progress) -> Outcome {
    let second = second.so_far.as_ref().and_then(Sum::arm::<AnalyzeOutcome>);
    let Some((own, second)) = first.arm::<AnalyzeOutcome>().zip(second) else { return first };
    AnalyzeOutcome { second_opinion: second.lines.clone(), ..own.clone() }.into()
}

impl Director for SideBySide {
    fn part_ended(&mut self, _: &mut Parts, _: PartId, _: Option<&Answer>) {}

    fn progress(&self, parts: &Parts, _: Option<UnitStates<'_>>) -> Progress {
        let first = parts.progress(self.first, None);
        let second = parts.progress(self.second, None);
        Progress {
            bytes: first.bytes + second.bytes,
            so_far: first.so_far.map(|so_far| with_second(so_far, &second)),
            ..first
        }
    }

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback> {
        Ok(with_second(parts.plan(self.first).outcome()?, &parts.progress(self.second, None)))
    }
}
