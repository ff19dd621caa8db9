//! A count that is repeated: by the other method, or else by another decomposition.
//!
//! The two plans' units do not correspond, so their outcomes are compared. If those differ, the other
//! plan's units are checked as the job's own were, which outvotes any faulty worker. If they
//! still differ the program is at fault, and divide narrows a difference between methods down.

use qfarm_proto::Sum;
use qfarm_proto::pb::{Answer, CountDifference, CrossCheck, Method, Outcome, PerftOutcome};
use qfarm_rules::Position;

use crate::counting::check::{Disagreement, children, first_disagreement};
use crate::counting::{Perft, count_unit};
use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::{Plan, Progress, Role, Setback, Single, UnitStates};

pub(super) fn plan(
    perft: Perft,
    own: Box<dyn Plan>,
    other_method: Method,
    other: Box<dyn Plan>,
) -> Box<dyn Plan> {
    let mut parts = Parts::default();
    let director = CrossChecked {
        perft,
        own: parts.run(own, None),
        other: parts.add(other, Some(Role::Witness)),
        other_method,
        stage: Stage::Counting,
        has_lines: false,
        smallest: None,
    };
    compose(parts, director)
}

struct CrossChecked {
    perft: Perft,
    own: PartId,
    other: PartId,
    other_method: Method,
    stage: Stage,
    /// Whether divide lines were compared.
    has_lines: bool,
    /// So far, once the outcomes are known to differ.
    smallest: Option<CountDifference>,
}

/// One part runs at a time.
enum Stage {
    Counting,
    Repeating,
    /// The other plan's units are asked again. An answer that changes then has outvoted a worker, and
    /// the whole job is replayed.
    Rechecking,
    ProbingByTree(Probe),
    ProbingBySets(Probe, Answer),
    Ended,
}

/// The children of the smallest position on which the methods are known to differ.
struct Probe {
    positions: Vec<Position>,
    depth: u32,
}

impl Probe {
    fn ask(&self, method: Method, parts: &mut Parts) {
        let unit = count_unit(method, self.depth, &self.positions);
        parts.run(Box::new(Single { method, unit }), Some(Role::Inquiry));
    }
}

fn probe_below(position: &Position, depth: u32, parts: &mut Parts) -> Stage {
    let positions = children(position, depth);
    if positions.is_empty() {
        return Stage::Ended;
    }
    let probe = Probe { positions, depth: depth - 1 };
    probe.ask(Method::Tree, parts);
    Stage::ProbingByTree(probe)
}

/// With words in the place of a count that it lacks.
fn count_of(plan: &dyn Plan) -> PerftOutcome {
    let outcome = plan.outcome();
    if let Some(count) = outcome.as_ref().ok().and_then(Sum::arm::<PerftOutcome>) {
        return count.clone();
    }
    let has_overflowed = matches!(outcome, Err(Setback::Failed(failure)) if failure.past_limit);
    let nodes = if has_overflowed { "overflow" } else { "no count" };
    PerftOutcome { nodes: nodes.into(), lines: Vec::new() }
}

impl CrossChecked {
    fn has_two_methods(&self) -> bool {
        (self.perft.method == Method::Sets) != (self.other_method == Method::Sets)
    }

    /// Sets the outcomes side by side, and starts an inquiry if they differ.
    fn compare(&mut self, parts: &mut Parts) -> Stage {
        let own = count_of(parts.plan(self.own));
        let other = count_of(parts.plan(self.other));
        self.has_lines = !own.lines.is_empty() && !other.lines.is_empty();
        if own.nodes == other.nodes && (!self.has_lines || own.lines == other.lines) {
            return Stage::Ended;
        }
        let [first, second] = match self.other_method == Method::Sets {
            true => [own.nodes, other.nodes],
            false => [other.nodes, own.nodes],
        };
        let totals = Disagreement { at: 0, first, second };
        self.smallest = Some(totals.on(&self.perft.root, self.perft.depth));
        parts.dispute();
        parts.echo(self.other, Role::Inquiry);
        Stage::Rechecking
    }
}

impl Director for CrossChecked {
    fn part_ended(&mut self, parts: &mut Parts, _: PartId, last_answer: Option<&Answer>) {
        self.stage = match (std::mem::replace(&mut self.stage, Stage::Ended), last_answer) {
            (Stage::Counting, _) => {
                parts.start(self.other);
                Stage::Repeating
            }
            (Stage::Repeating, _) => self.compare(parts),
            (Stage::Rechecking, _) if self.has_two_methods() => {
                probe_below(&self.perft.root, self.perft.depth, parts)
            }
            (Stage::ProbingByTree(probe), Some(by_tree)) => {
                probe.ask(Method::Sets, parts);
                Stage::ProbingBySets(probe, by_tree.clone())
            }
            (Stage::ProbingBySets(probe, by_tree), Some(by_sets)) => {
                let Some(found) = first_disagreement(&by_tree, by_sets) else { return };
                let child = probe.positions[found.at];
                self.smallest = Some(found.on(&child, probe.depth));
                probe_below(&child, probe.depth, parts)
            }
            (Stage::Rechecking | Stage::Ended, _)
            | (Stage::ProbingByTree(_) | Stage::ProbingBySets(..), None) => Stage::Ended,
        };
    }

    fn progress(&self, parts: &Parts, states: Option<UnitStates<'_>>) -> Progress {
        let mut progress = parts.progress(self.own, states);
        progress.bytes += parts.progress(self.other, None).bytes;
        let units = parts.units(self.other);
        progress.particulars.cross_check = Some(CrossCheck {
            method: self.other_method.into(),
            units: units.whole,
            units_done: units.part,
            agreed: matches!(self.stage, Stage::Ended) && self.smallest.is_none(),
            has_lines: self.has_lines,
        });
        progress
    }

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback> {
        let Some(smallest) = self.smallest.clone() else { return parts.plan(self.own).outcome() };
        let between_methods = self.has_two_methods();
        Err(Setback::Disputed(Box::new(CountDifference { between_methods, ..smallest }.into())))
    }
}
