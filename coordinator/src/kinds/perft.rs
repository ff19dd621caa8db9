//! Perft by the tree method: split by divide, and bundle the positions into units.

use std::ops::Range;

use qfarm_engine::perft::{CountError, Split, SplitError, Tree, certain_overflow};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{
    Answer, CountDifference, CountUnit, Counts, Difference, DivideLine, Failure, Method, Outcome,
    PerftOutcome, Unit, answer, difference, outcome,
};
use qfarm_proto::{Invalid, Perft};
use qfarm_rules::Position;

use super::Plan;

/// A deeper split merges more transpositions, which workers would otherwise each compute for
/// themselves. Left to choose, it stops short of this many moves, a tenth of a second's worth, and
/// of this many bytes. Neither follows the machine, as a question's units must not.
const SPLIT_MOVES: usize = 1_500_000;
const SPLIT_BYTES: usize = 40 << 20;
/// A position with fewer plies to go costs more to send than to count.
const SHALLOWEST_UNIT: u32 = 3;
/// What a unit should hold, in distinct positions two plies from the leaves.
const UNIT_WORK: f64 = 300_000.0;
/// Keeps a unit's record to a few kilobytes.
const LARGEST_BUNDLE: u32 = 256;

pub(super) fn settle(perft: Perft) -> Result<Perft, Invalid> {
    if let Some(nodes) = certain_overflow(&perft.root, perft.depth) {
        let depth = perft.depth;
        return Err(Invalid(format!(
            "perft {depth} is about {nodes:.0e}: {}",
            CountError::Overflow
        )));
    }
    Ok(Perft { method: Method::Tree, ..perft })
}

pub(super) struct TreePlan {
    split: Split,
    depth: u32,
    unit_size: usize,
    /// One for each position of the split.
    counts: Vec<u128>,
    /// The sum of weight times count so far, unless it has overflowed.
    nodes: Option<u128>,
}

impl TreePlan {
    pub(super) fn new(perft: Perft, memory: usize) -> Result<TreePlan, Failure> {
        let (split, sizes) = split(&perft, memory)?;
        check_weights(&perft.root, &split)?;
        let unit_size = perft.unit_size.unwrap_or(bundle_size(&sizes, perft.depth - split.plies()));
        let counts = vec![0; split.positions().len()];
        Ok(TreePlan {
            split,
            depth: perft.depth,
            unit_size: unit_size as usize,
            counts,
            nodes: Some(0),
        })
    }

    fn bundle(&self, index: u32) -> Range<usize> {
        let start = index as usize * self.unit_size;
        start..self.counts.len().min(start + self.unit_size)
    }
}

impl Plan for TreePlan {
    fn method(&self) -> Method {
        Method::Tree
    }

    fn unit_count(&self) -> u32 {
        self.counts.len().div_ceil(self.unit_size) as u32
    }

    fn unit(&self, index: u32) -> Unit {
        let positions = &self.split.positions()[self.bundle(index)];
        Unit::count(Method::Tree, self.depth - self.split.plies(), positions)
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(values) = answer.kind.as_ref().and_then(|answer::Kind::Counts(it)| it.values())
        else {
            self.nodes = None;
            return;
        };
        for (at, count) in self.bundle(index).zip(values) {
            self.counts[at] = count;
            let lines = count.checked_mul(self.split.weights()[at]);
            self.nodes = self.nodes.zip(lines).and_then(|(nodes, lines)| nodes.checked_add(lines));
        }
    }

    fn nodes(&self) -> u128 {
        self.nodes.unwrap_or(u128::MAX)
    }

    fn bytes(&self) -> usize {
        self.split.bytes()
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        let nodes = self.nodes.ok_or_else(|| past_limit(CountError::Overflow))?;
        let lines = self.split.divide(&self.counts).map_err(past_limit)?;
        let divided = lines.iter().try_fold(0_u128, |sum, line| sum.checked_add(line.1));
        if self.depth > 0 && divided != Some(nodes) {
            return Err(fault("the divide lines do not add up to the total"));
        }
        let line = |(mv, nodes): (qfarm_rules::Move, u128)| DivideLine {
            r#move: mv.to_string(),
            nodes: nodes.to_string(),
        };
        let perft =
            PerftOutcome { nodes: nodes.to_string(), lines: lines.into_iter().map(line).collect() };
        Ok(Outcome { kind: Some(outcome::Kind::Perft(perft)) })
    }
}

/// Also returns the number of distinct positions at each ply.
fn split(perft: &Perft, memory: usize) -> Result<(Split, Vec<usize>), Failure> {
    let automatic = perft.split.is_none();
    let (mut split, mut sizes, mut moves) = (Split::new(perft.root), vec![1], 0);
    while split.plies() < perft.split.unwrap_or(automatic_plies(perft.depth)) {
        moves += estimated_moves(split.positions());
        if automatic && moves > SPLIT_MOVES {
            break;
        }
        match split.deepen(if automatic { SPLIT_BYTES } else { memory }) {
            Ok(()) => sizes.push(split.positions().len()),
            Err(SplitError::Memory(_)) if automatic => break,
            Err(error @ SplitError::Memory(_)) => {
                return Err(past_limit(format!(
                    "at ply {} {error}, and may take {} MiB: lower --split or raise --memory",
                    split.plies() + 1,
                    memory >> 20
                )));
            }
            Err(error) => return Err(past_limit(error)),
        }
    }
    Ok((split, sizes))
}

/// At least one ply, so that every job has its divide; at most half, so that the split stays a
/// small part of the job.
fn automatic_plies(depth: u32) -> u32 {
    depth.saturating_sub(SHALLOWEST_UNIT).min(depth / 2).max(1).min(depth)
}

fn estimated_moves(positions: &[Position]) -> usize {
    let stride = positions.len().div_ceil(64).max(1);
    positions.iter().step_by(stride).map(|position| position.legal_moves().len() * stride).sum()
}

/// How many positions make a unit, given the number of distinct positions at each ply so far.
///
/// Work grows as distinct positions do, not as lines do. Only exactly rounded arithmetic is used,
/// so that every machine makes the same units.
fn bundle_size(sizes: &[usize], depth: u32) -> u32 {
    let growth = match *sizes {
        // Two plies, because one player may have walls and the other none.
        [.., before, _, last] => (last as f64 / before.max(1) as f64).sqrt(),
        [.., last] => last as f64,
        [] => 1.0,
    };
    let work = (2..depth).fold(1.0, |work, _| work * growth.max(1.0));
    1 << ((UNIT_WORK / work) as u32).clamp(1, LARGEST_BUNDLE).ilog2()
}

/// The split finds legal walls by routes and the tree by parity, so this checks one by the other.
fn check_weights(root: &Position, split: &Split) -> Result<(), Failure> {
    let memory = (split.positions().len() * 256).clamp(64 << 10, 32 << 20);
    let tree = Tree::new(memory, InstructionSet::best()).map_err(fault)?;
    let lines = tree.count_here(root, split.plies(), &Control::new()).map_err(past_limit)?;
    if split.weights().iter().try_fold(0_u128, |sum, &weight| sum.checked_add(weight))
        == Some(lines)
    {
        Ok(())
    } else {
        Err(fault(format!("the weights at ply {} do not add up to {lines}", split.plies())))
    }
}

fn past_limit(reason: impl ToString) -> Failure {
    Failure { reason: reason.to_string(), past_limit: true }
}

fn fault(reason: impl ToString) -> Failure {
    Failure { reason: reason.to_string(), past_limit: false }
}

/// False only where `unit` is surely none of this question's.
pub(super) fn may_ask(perft: &Perft, unit: &CountUnit) -> bool {
    let Some(&position) = unit.decode_positions().unwrap_or_default().first() else { return false };
    let holds_root = |at: Position| (perft.root.walls() - at.walls()).is_empty();
    let deepest = perft.split.unwrap_or(automatic_plies(perft.depth));
    perft.depth.checked_sub(unit.depth).is_some_and(|plies| {
        plies <= deepest
            && position.board() == perft.root.board()
            && (position.turn() == perft.root.turn()) == (plies % 2 == 0)
            && position.walls().len() <= perft.root.walls().len() + plies as usize
            && (holds_root(position) || holds_root(position.mirrored()))
    })
}

/// The first position on which the counts differ, and the unit of all its children.
pub(super) fn narrow(
    unit: &CountUnit,
    first: &Counts,
    second: &Counts,
) -> (Difference, Option<Unit>) {
    let text = |counts: &Counts, index: usize| match counts.values() {
        Some(mut values) => values.nth(index).unwrap_or_default().to_string(),
        None => "overflow".to_owned(),
    };
    let positions = unit.decode_positions().unwrap_or_default();
    let Some((index, position)) =
        positions.iter().enumerate().find(|&(index, _)| text(first, index) != text(second, index))
    else {
        return (Difference::default(), None);
    };
    let found = CountDifference {
        board: position.board().to_string(),
        fen: position.fen(),
        depth: unit.depth,
        first: text(first, index),
        second: text(second, index),
    };
    let children: Vec<Position> =
        position.legal_moves().into_iter().map(|mv| position.after(mv).canonical()).collect();
    let next = (unit.depth > 1 && !children.is_empty())
        .then(|| Unit::count(unit.method(), unit.depth - 1, &children));
    (Difference { kind: Some(difference::Kind::Count(found)) }, next)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(depth: u32) -> TreePlan {
        TreePlan::new(Perft::new(Position::default(), depth), usize::MAX).unwrap()
    }

    /// Stored answers are found again only while a question keeps its units.
    #[test]
    fn the_units_of_the_standard_start() {
        for (depth, plies, units) in
            [(0, 0, 1), (4, 1, 1), (5, 2, 18), (6, 3, 722), (9, 3, 184_634)]
        {
            let plan = plan(depth);
            assert_eq!((plan.split.plies(), plan.unit_count()), (plies, units), "perft {depth}");
        }
    }

    #[test]
    fn a_total_past_128_bits_is_refused() {
        for counts in [Counts::new(&[u128::MAX / 100; 66]), Counts::overflowed()] {
            let mut plan = plan(4);
            plan.absorb(0, &counts.into());
            assert_eq!(plan.outcome(), Err(past_limit(CountError::Overflow)));
        }
    }
}
