//! A count that is repeated: by the other method, or else by another decomposition. That shares the count's
//! code, so an estimate follows it, and then some seeded positions by both methods.
//!
//! The two plans' units do not correspond, so their outcomes are compared. If those differ, the other
//! plan's units are checked as the job's own were, which outvotes any faulty worker. If they
//! still differ the program is at fault, and divide narrows a difference between methods down.

use qfarm_proto::pb::{
    Answer, CountDifference, CrossCheck, EstimateOutcome, Method, OtherCode, Outcome, PerftOutcome,
};
use qfarm_proto::{Sum, position_of};
use qfarm_rules::Position;

use super::choice::seconds;
use super::seeded::Seeded;
use crate::counting::check::{Disagreement, children, first_disagreement};
use crate::counting::estimate::{Goal, Sampling};
use crate::counting::{Perft, count_unit};
use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::{Plan, Progress, Role, Setback, Share, Single, UnitStates, Words};

/// The estimate and the seeded positions may each take this share of the count's time, within these seconds.
const SHARE_OF_TIME: f64 = 0.25;
const LEAST_SECONDS: f64 = 0.25;
const MOST_SECONDS: f64 = 200.0;
const PLIES_PER_SECOND: f64 = 2.5e6;
/// A dispute withholds a count, so it takes so many standard errors. A rough estimate has none to trust.
const STANDARD_ERRORS: f64 = 8.0;
const MOST_RELATIVE_ERROR: f64 = 1e-3;
const LEAST_TOLERANCE: f64 = 1e-9;

pub(super) fn plan(
    perft: Perft,
    own: Box<dyn Plan>,
    other_method: Method,
    other: Box<dyn Plan>,
) -> Box<dyn Plan> {
    let mut parts = Parts::default();
    let mut director = CrossChecked {
        perft,
        own: parts.run(own, None),
        other: parts.add(other, Some(Role::Witness)),
        other_method,
        stage: Stage::Counting,
        has_lines: false,
        other_code: None,
        smallest: None,
    };
    // An estimate knows no sorts of move. Their sum checks them against a count that it has checked.
    if !director.has_two_methods() && perft.last_move.is_none() {
        director.other_code = Some(ByOtherCode::new(&perft, &mut parts));
    }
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
    other_code: Option<ByOtherCode>,
    /// So far, once the outcomes are known to differ.
    smallest: Option<CountDifference>,
}

#[derive(Clone, Copy)]
struct ByOtherCode {
    estimate: PartId,
    seeded: PartId,
    /// So far.
    findings: OtherCode,
}

impl ByOtherCode {
    fn new(perft: &Perft, parts: &mut Parts) -> ByOtherCode {
        let seconds = (SHARE_OF_TIME * seconds(perft)).clamp(LEAST_SECONDS, MOST_SECONDS);
        let most_plies = (seconds * PLIES_PER_SECOND) as u64;
        let goal = Goal::Precision { one_part_in: Goal::USUAL_PRECISION, most_plies };
        let sampling = Sampling::new(perft.root, perft.depth, goal);
        let seeded = Seeded::new(&perft.root, perft.depth, seconds);
        let (positions, plies) = seeded.size();
        ByOtherCode {
            estimate: parts.add(Box::new(sampling), Some(Role::Witness)),
            seeded: parts.add(Box::new(seeded), Some(Role::Witness)),
            findings: OtherCode { positions, plies, ..OtherCode::default() },
        }
    }
}

/// As a share of the estimate, or 0 if that is too rough.
fn tolerance_of(&EstimateOutcome { estimate, standard_error, .. }: &EstimateOutcome) -> f64 {
    match standard_error / estimate {
        error @ ..=MOST_RELATIVE_ERROR => (STANDARD_ERRORS * error).max(LEAST_TOLERANCE),
        _ => 0.0,
    }
}

/// One part runs at a time.
enum Stage {
    Counting,
    Repeating,
    Estimating,
    CountingSeeded,
    /// The differing plan's units are asked again. An answer that changes then has outvoted a worker, and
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
            let Some(other_code) = self.other_code else { return Stage::Ended };
            parts.start(other_code.estimate);
            return Stage::Estimating;
        }
        let [first, second] = match self.other_method == Method::Sets {
            true => [own.nodes, other.nodes],
            false => [other.nodes, own.nodes],
        };
        let totals = Disagreement { at: 0, first, second };
        let between_methods = self.has_two_methods();
        let smallest =
            CountDifference { between_methods, ..totals.on(&self.perft.root, self.perft.depth) };
        self.inquire(self.other, smallest, parts)
    }

    fn compare_estimate(&mut self, parts: &mut Parts) -> Stage {
        let Some(other_code) = &mut self.other_code else { return Stage::Ended };
        let outcome = parts.plan(other_code.estimate).outcome().unwrap_or_default();
        let found: EstimateOutcome = outcome.arm().copied().unwrap_or_default();
        let tolerance = tolerance_of(&found);
        other_code.findings.estimate = Some(found);
        other_code.findings.tolerance = tolerance;
        let nodes = count_of(parts.plan(self.own)).nodes;
        let is_off = |nodes: f64| (nodes - found.estimate).abs() > tolerance * found.estimate;
        if tolerance == 0.0 || !nodes.parse().is_ok_and(is_off) {
            parts.start(other_code.seeded);
            return Stage::CountingSeeded;
        }
        let part = other_code.estimate;
        let totals = Disagreement {
            at: 0,
            first: nodes,
            second: format!("an estimate of {}", found.words()),
        };
        self.inquire(part, totals.on(&self.perft.root, self.perft.depth), parts)
    }

    fn compare_seeded(&mut self, seeded: PartId, parts: &mut Parts) -> Stage {
        let Err(Setback::Disputed(difference)) = parts.plan(seeded).outcome() else {
            return Stage::Ended;
        };
        let smallest: CountDifference = difference.arm().cloned().unwrap_or_default();
        self.inquire(seeded, CountDifference { between_methods: true, ..smallest }, parts)
    }

    fn inquire(&mut self, part: PartId, smallest: CountDifference, parts: &mut Parts) -> Stage {
        self.smallest = Some(smallest);
        parts.dispute();
        parts.echo(part, Role::Inquiry);
        Stage::Rechecking
    }

    /// Only a difference between the methods can be followed down.
    fn narrow(&self, parts: &mut Parts) -> Stage {
        let smallest = self.smallest.as_ref().filter(|smallest| smallest.between_methods);
        let count = smallest.and_then(|smallest| {
            Some((position_of(&smallest.board, &smallest.fen).ok()?, smallest.depth))
        });
        count.map_or(Stage::Ended, |(position, depth)| probe_below(&position, depth, parts))
    }
}

impl Director for CrossChecked {
    fn part_ended(&mut self, parts: &mut Parts, part: PartId, last_answer: Option<&Answer>) {
        self.stage = match (std::mem::replace(&mut self.stage, Stage::Ended), last_answer) {
            (Stage::Counting, _) => {
                parts.start(self.other);
                Stage::Repeating
            }
            (Stage::Repeating, _) => self.compare(parts),
            (Stage::Estimating, _) => self.compare_estimate(parts),
            (Stage::CountingSeeded, _) => self.compare_seeded(part, parts),
            (Stage::Rechecking, _) => self.narrow(parts),
            (Stage::ProbingByTree(probe), Some(by_tree)) => {
                probe.ask(Method::Sets, parts);
                Stage::ProbingBySets(probe, by_tree.clone())
            }
            (Stage::ProbingBySets(probe, by_tree), Some(by_sets)) => {
                let Some(found) = first_disagreement(&by_tree, by_sets) else { return };
                let child = probe.positions[found.at];
                self.smallest = Some(CountDifference {
                    between_methods: true,
                    ..found.on(&child, probe.depth)
                });
                probe_below(&child, probe.depth, parts)
            }
            (Stage::Ended, _) | (Stage::ProbingByTree(_) | Stage::ProbingBySets(..), None) => {
                Stage::Ended
            }
        };
    }

    fn progress(&self, parts: &Parts, states: Option<UnitStates<'_>>) -> Progress {
        let mut progress = parts.progress(self.own, states);
        progress.bytes += parts.progress(self.other, None).bytes;
        let later =
            self.other_code.iter().flat_map(|other_code| [other_code.estimate, other_code.seeded]);
        let units = later.chain([self.other]).map(|part| parts.units(part));
        // After a difference no further check is begun, and a tally is contradicted once all are in.
        let done = |units: Share| if self.smallest.is_some() { units.whole } else { units.part };
        progress.particulars.cross_check = Some(CrossCheck {
            method: self.other_method.into(),
            units: units.clone().map(|units| units.whole).sum(),
            units_done: units.map(done).sum(),
            agreed: matches!(self.stage, Stage::Ended) && self.smallest.is_none(),
            has_lines: self.has_lines,
            other_code: self.other_code.map(|other_code| other_code.findings),
        });
        progress
    }

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback> {
        let Some(smallest) = self.smallest.clone() else { return parts.plan(self.own).outcome() };
        Err(Setback::Disputed(Box::new(smallest.into())))
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::pb::{CountUnit, Counts, Task, Unit};

    use super::*;
    use crate::counting::unit::{counts_of, positions_of};
    use crate::{Control, Equipment, Planning, Workbench, of_difference, of_unit};

    /// The dispute of a verified perft 7 by sets, whose counts pass through `bug`.
    fn dispute(bug: impl Fn(&Unit, u128) -> u128) -> Option<String> {
        let perft =
            Perft { method: Method::Sets, total_only: true, ..Perft::new(Position::default(), 7) };
        let verified = |planning: &Planning<'_>| {
            super::super::plan(perft, &Planning { verify: true, ..*planning })
        };
        let mut plan = super::super::freely(verified).unwrap();
        let workbench = Workbench::new(Equipment::new(1, 64 << 20));
        let mut index = 0;
        while index < plan.agenda().unit_count {
            let unit = plan.unit(index).unwrap();
            let task = Task { unit: Some(unit.clone()), ..Task::default() };
            let mut answer = workbench.answer(&task, &Control::new()).unwrap();
            if of_unit(&unit).algorithm() == Method::Sets {
                let counts =
                    Vec::from_iter(counts_of(&answer).unwrap().map(|count| bug(&unit, count)));
                answer = Counts::new(&counts).into();
            }
            plan.absorb(index, &answer);
            index += 1;
            assert_eq!(
                plan.progress(None).particulars.is_contradicted(),
                plan.agenda().is_disputed
            );
        }
        let Err(Setback::Disputed(difference)) = plan.outcome() else { return None };
        Some(of_difference(Some(&difference)).words())
    }

    #[test]
    fn other_code_finds_the_bugs_that_both_decompositions_share() {
        assert_eq!(dispute(|_, count| count), None);
        let gross = dispute(|_, count| count + count / 1000).unwrap();
        assert!(gross.contains("against an estimate of 3.566"), "{gross}");

        let has_walls = |unit: &CountUnit| !positions_of(unit).unwrap()[0].walls().is_empty();
        let small = dispute(|unit, count| count + u128::from(unit.arm().is_some_and(has_walls)));
        assert!(
            small
                .as_ref()
                .is_some_and(|words| words.starts_with("perft 1 ") && words.ends_with("by sets")),
            "{small:?}"
        );
    }
}
