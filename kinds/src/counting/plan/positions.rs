//! Perft as whole positions: split by divide, and bundle the positions into units.

use std::ops::Range;

use qfarm_engine::perft::{Split, SplitError, Tree};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{Answer, Failure, Method, Outcome, Unit};
use qfarm_rules::Position;

use super::divide::{Underway, outcome_of, overflow};
use crate::counting::unit::counts_of;
use crate::counting::{Perft, count_unit};
use crate::{Agenda, Handling, Plan, Planning, Progress, Setback, UnitStates};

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
pub(super) const LARGEST_BUNDLE: u32 = 256;

pub(super) struct PositionsPlan {
    method: Method,
    split: Split,
    /// The plies below the split.
    depth: u32,
    unit_size: usize,
    /// One for each position of the split.
    counts: Vec<u128>,
    /// The sum of weight times count so far, unless it has overflowed.
    nodes: Option<u128>,
}

pub(super) fn plan_tree(perft: Perft, planning: &Planning<'_>) -> Result<PositionsPlan, Failure> {
    let within_depth = |plies: u32| plies.min(perft.deepest_split());
    let most = within_depth(automatic_plies(perft.depth));
    let (split, sizes) = split(&perft.root, perft.split.map(within_depth), most, planning)?;
    let depth = perft.depth - split.plies();
    let unit_size = perft.unit_size.unwrap_or(bundle_size(&sizes, depth));
    Ok(PositionsPlan::new(Method::Tree, split, depth, unit_size))
}

impl PositionsPlan {
    pub(super) fn new(method: Method, split: Split, depth: u32, unit_size: u32) -> PositionsPlan {
        let counts = vec![0; split.positions().len()];
        PositionsPlan {
            method,
            split,
            depth,
            unit_size: unit_size as usize,
            counts,
            nodes: Some(0),
        }
    }

    fn bundle(&self, index: u32) -> Range<usize> {
        let start = index as usize * self.unit_size;
        start..self.counts.len().min(start + self.unit_size)
    }
}

impl Plan for PositionsPlan {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.counts.len().div_ceil(self.unit_size) as u32)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(count_unit(self.method, self.depth, self.split.positions().get(self.bundle(index))?))
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(self.method))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(values) = counts_of(answer) else {
            self.nodes = None;
            return;
        };
        for (at, count) in self.bundle(index).zip(values) {
            self.counts[at] = count;
            let lines = count.checked_mul(self.split.weights()[at]);
            self.nodes = self.nodes.zip(lines).and_then(|(nodes, lines)| nodes.checked_add(lines));
        }
    }

    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress {
        let nodes = self.nodes.unwrap_or(u128::MAX);
        let mut progress = Progress { nodes, bytes: self.split.bytes(), ..Progress::default() };
        if let Some(states) = states {
            let work = (0..self.counts.len()).map(|at| ((at / self.unit_size) as u32, at));
            let underway = Underway { split: &self.split, counts: &self.counts, work };
            progress.particulars = underway.tally(states);
        }
        progress
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        self.nodes.ok_or_else(overflow)?;
        Ok(outcome_of(&self.split, &self.counts)?)
    }
}

pub(super) fn split_exactly(
    root: &Position,
    plies: u32,
    planning: &Planning<'_>,
) -> Result<Split, Failure> {
    split(root, Some(plies), plies, planning).map(|(split, _)| split)
}

/// Splits to the `asked` plies, or else as near to `most` as is cheap. Also returns the number of
/// distinct positions at each ply.
fn split(
    root: &Position,
    asked: Option<u32>,
    most: u32,
    planning: &Planning<'_>,
) -> Result<(Split, Vec<usize>), Failure> {
    let &Planning { memory, control, .. } = planning;
    let automatic = asked.is_none();
    let mut split = Split::new(*root);
    let mut sizes = vec![1];
    let mut moves = 0;
    while split.plies() < asked.unwrap_or(most) {
        moves += estimated_moves(split.positions());
        if automatic && moves > SPLIT_MOVES {
            break;
        }
        match split.deepen_under(control, if automatic { SPLIT_BYTES } else { memory }) {
            Ok(()) => sizes.push(split.positions().len()),
            Err(SplitError::Memory(_)) if automatic => break,
            Err(error @ SplitError::Memory(_)) => {
                return Err(Failure::limit(format!(
                    "at ply {} {error}, and may take {} MiB: lower --split or raise --memory",
                    split.plies() + 1,
                    memory >> 20
                )));
            }
            Err(error) => return Err(Failure::limit(error)),
        }
    }
    if split.plies() > 0 {
        check_weights(root, &split, control)?;
    }
    Ok((split, sizes))
}

/// At least one ply, so that every job has its divide; at most half, so that the split stays a
/// small part of the job.
pub(crate) fn automatic_plies(depth: u32) -> u32 {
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
fn check_weights(root: &Position, split: &Split, control: &Control) -> Result<(), Failure> {
    let memory = (split.positions().len() * 256).clamp(64 << 10, 32 << 20);
    let tree = Tree::new(memory, InstructionSet::best()).map_err(Failure::fault)?;
    let lines = tree.count_here(root, split.plies(), control).map_err(Failure::limit)?;
    if split.weights().iter().try_fold(0_u128, |sum, &weight| sum.checked_add(weight))
        == Some(lines)
    {
        Ok(())
    } else {
        Err(Failure::fault(format!(
            "the weights at ply {} do not add up to {lines}",
            split.plies()
        )))
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::pb::Counts;

    use super::*;

    fn plan(depth: u32) -> PositionsPlan {
        super::super::freely(|planning| plan_tree(Perft::new(Position::default(), depth), planning))
            .unwrap()
    }

    /// Stored answers are found again only while a question keeps its units.
    #[test]
    fn the_units_of_the_standard_start() {
        for (depth, plies, units) in
            [(0, 0, 1), (4, 1, 1), (5, 2, 18), (6, 3, 722), (9, 3, 184_634)]
        {
            let mut plan = plan(depth);
            assert_eq!(
                (plan.split.plies(), plan.agenda().unit_count),
                (plies, units),
                "perft {depth}"
            );
        }
    }

    #[test]
    fn a_total_past_128_bits_is_refused() {
        for counts in [Counts::new(&[u128::MAX / 100; 66]), Counts::overflowed()] {
            let mut plan = plan(4);
            plan.absorb(0, &counts.into());
            assert_eq!(plan.outcome(), Err(overflow().into()));
        }
    }
}
