//! Perft by the sets method: each root is cut into parts, and a unit is a batch of them.

use std::ops::Range;

use qfarm_engine::perft::{Costs, Part, Partition, Split, SplitError};
use qfarm_proto::pb::{Answer, Failure, Method, Outcome, Unit};
use qfarm_rules::Position;

use super::divide::{Underway, outcome_of, overflow};
use super::positions::{LARGEST_BUNDLE, PositionsPlan, split_exactly};
use super::slices::{self, SlicesPlan};
use crate::counting::Perft;
use crate::counting::unit::{MAX_PARTS, counts_of, parts_unit};
use crate::{Agenda, Handling, Plan, Planning, Progress, Setback, UnitStates};

const _: () = assert!(Partition::LARGEST_BATCH <= MAX_PARTS);

/// A job has about this many units, as long as each takes between the seconds below.
const UNITS: f64 = 256.0;
const SHORTEST_SECONDS: f64 = 0.005;
const LONGEST_SECONDS: f64 = 1.0;
/// Past this many units they grow longer instead, which keeps planning to some seconds.
const MOST_UNITS: f64 = 8192.0;
/// So many roots are units enough, and would take long to cut up.
const MOST_ROOTS: usize = 1000;

fn unit_seconds(job_seconds: f64) -> f64 {
    (job_seconds / UNITS).clamp(SHORTEST_SECONDS, LONGEST_SECONDS).max(job_seconds / MOST_UNITS)
}

/// The forecast for one of `roots` whose game goes on.
pub(super) fn typical_seconds(roots: &[Position], depth: u32) -> f64 {
    let (before, from_middle) = roots.split_at(roots.len() / 2);
    let typical = from_middle.iter().chain(before).find(|root| root.winner().is_none());
    typical.map_or(0.0, |root| Costs::new(root, depth).sets)
}

/// The roots are the question's own, or the positions after its first move if it wants a divide.
pub(super) fn plan(perft: Perft, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
    let plies = perft.split.unwrap_or(u32::from(!perft.total_only)).min(perft.deepest_split());
    let split = split_exactly(&perft.root, plies, planning)?;
    let depth = perft.depth - plies;
    let roots = split.positions();
    let each = typical_seconds(roots, depth);
    if perft.unit_size.is_none()
        && roots.len() <= MOST_ROOTS
        && let Some(slices) = slices::cut(roots, depth, planning)
    {
        return Ok(Box::new(SlicesPlan::new(split, depth, slices)));
    }
    let aim = unit_seconds(each * roots.len() as f64);
    if each <= 2.0 * aim || roots.len() > MOST_ROOTS || perft.unit_size.is_some() {
        let bundle = perft.unit_size.unwrap_or(((aim / each) as u32).clamp(1, LARGEST_BUNDLE));
        return Ok(Box::new(PositionsPlan::new(Method::Sets, split, depth, bundle)));
    }
    Ok(Box::new(PartsPlan::new(split, depth, planning)?))
}

struct PartsPlan {
    split: Split,
    depth: u32,
    /// One for each position of the split.
    roots: Vec<Root>,
    batches: Vec<Batch>,
    has_overflowed: bool,
}

struct Root {
    partition: Partition,
    /// One for each part.
    counts: Vec<u128>,
    batches_left: usize,
}

/// A unit: some parts of one root.
#[derive(Clone)]
struct Batch {
    root: usize,
    parts: Range<usize>,
}

impl Root {
    fn total(&self) -> Result<u128, Failure> {
        self.partition.total(&self.counts).ok_or_else(|| {
            match self.partition.has_negative_parts() {
                true => Failure::fault(
                    "the parts add up to less than nothing; --verify finds the wrong one",
                ),
                false => overflow(),
            }
        })
    }
}

impl PartsPlan {
    fn new(split: Split, depth: u32, planning: &Planning<'_>) -> Result<PartsPlan, Failure> {
        let &Planning { memory, control, .. } = planning;
        let aim = |each: f64| unit_seconds(each * split.positions().len() as f64);
        let refuse = |error: SplitError| match error {
            SplitError::Memory(_) => Failure::limit(format!(
                "{error}, and may take {} MiB: try --method tree, or raise --memory",
                memory >> 20
            )),
            error => Failure::limit(error),
        };
        let mut roots = Vec::new();
        let mut batches = Vec::new();
        for (root, position) in split.positions().iter().enumerate() {
            let partition =
                Partition::under(control, position, depth, aim, memory).map_err(refuse)?;
            batches.extend(partition.batches().iter().cloned().map(|parts| Batch { root, parts }));
            roots.push(Root {
                counts: vec![0; partition.parts().len()],
                batches_left: partition.batches().len(),
                partition,
            });
        }
        Ok(PartsPlan { split, depth, roots, batches, has_overflowed: false })
    }

    fn totals(&self) -> Result<Vec<u128>, Failure> {
        if self.has_overflowed {
            return Err(overflow());
        }
        self.roots.iter().map(Root::total).collect()
    }

    /// Parts have signs, so some of them add up to no number of nodes.
    fn nodes(&self) -> u128 {
        let is_done = self.roots.iter().all(|root| root.batches_left == 0);
        let totals = is_done.then(|| self.totals().ok()).flatten();
        let lines = totals.iter().flatten().zip(self.split.weights());
        lines.fold(0, |nodes, (total, &weight)| nodes.saturating_add(total.saturating_mul(weight)))
    }
}

impl Plan for PartsPlan {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.batches.len() as u32)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let Batch { root, parts } = self.batches.get(index as usize)?.clone();
        let parts = &self.roots[root].partition.parts()[parts];
        Some(parts_unit(&self.split.positions()[root], self.depth, parts))
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(Method::Sets))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Batch { root, parts } = self.batches[index as usize].clone();
        let root = &mut self.roots[root];
        match counts_of(answer) {
            Some(counts) => parts.zip(counts).for_each(|(part, count)| root.counts[part] = count),
            None => self.has_overflowed = true,
        }
        root.batches_left -= 1;
    }

    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress {
        let parts: usize = self.roots.iter().map(|root| root.counts.len()).sum();
        let bytes = self.split.bytes() + parts * (size_of::<Part>() + size_of::<u128>());
        let mut progress = Progress { nodes: self.nodes(), bytes, ..Progress::default() };
        if let Some(states) = states {
            let so_far = |root: &Root| root.total().ok().filter(|_| root.batches_left == 0);
            let counts: Vec<u128> =
                self.roots.iter().map(|root| so_far(root).unwrap_or(0)).collect();
            let work = (0..).zip(&self.batches).map(|(index, batch)| (index, batch.root));
            progress.particulars =
                Underway { split: &self.split, counts: &counts, work }.tally(states);
        }
        progress
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(outcome_of(&self.split, &self.totals()?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored answers are found again only while a question keeps its units.
    #[test]
    fn the_units_of_the_standard_start() {
        let units = |(depth, total_only)| {
            let perft = Perft { total_only, ..Perft::new(Position::default(), depth) };
            let mut plan = super::super::freely(|planning| plan(perft, planning)).unwrap();
            let count = plan.agenda().unit_count;
            let key = |index| crate::of_unit(&plan.unit(index).unwrap()).key().as_ref().to_vec();
            let keys: Vec<u8> = (0..count).flat_map(key).collect();
            (count, xxhash_rust::xxh3::xxh3_64(&keys) as u16)
        };
        let questions = [(7, true), (9, true), (12, true), (5, false), (8, false)];
        assert_eq!(
            questions.map(units),
            [(1, 22794), (67, 14493), (109, 22942), (3, 46709), (196, 52148)]
        );
    }
}
