//! Perft by the sets method: each root is cut into parts, and a unit is a batch of them.

use std::ops::Range;

use qfarm_engine::perft::{Costs, CountError, Ending, Part, Partition, Split, SplitError};
use qfarm_proto::Perft;
use qfarm_proto::pb::{self, Answer, Failure, Method, Outcome, Unit};
use qfarm_rules::{Move, Position};

use super::positions::{LARGEST_BUNDLE, PositionsPlan, split_exactly};
use super::{counts_of, fault, outcome_of, past_limit};
use crate::kinds::Plan;

/// A job has about this many units, as long as each takes between these seconds.
const UNITS: f64 = 256.0;
const UNIT_SECONDS: (f64, f64) = (0.005, 1.0);
/// Past this many units they grow longer instead, which keeps planning to some seconds.
const MOST_UNITS: f64 = 8192.0;
/// So many roots are units enough, and would take long to cut up.
const MOST_ROOTS: usize = 1000;

fn unit_seconds(job_seconds: f64) -> f64 {
    (job_seconds / UNITS).clamp(UNIT_SECONDS.0, UNIT_SECONDS.1).max(job_seconds / MOST_UNITS)
}

/// The forecast for one of `roots` whose game goes on.
pub(super) fn typical_seconds(roots: &[Position], depth: u32) -> f64 {
    let typical = roots
        .iter()
        .cycle()
        .skip(roots.len() / 2)
        .take(roots.len())
        .find(|it| it.winner().is_none());
    typical.map_or(0.0, |root| Costs::new(root, depth).sets)
}

/// The roots are the question's own, or the positions after its first move if it wants a divide.
pub(super) fn plan(perft: Perft, memory: usize) -> Result<Box<dyn Plan>, Failure> {
    let plies = perft.split.unwrap_or(u32::from(!perft.total_only).min(perft.depth));
    let (split, depth) = (split_exactly(&perft.root, plies, memory)?, perft.depth - plies);
    let roots = split.positions();
    let each = typical_seconds(roots, depth);
    let aim = unit_seconds(each * roots.len() as f64);
    if each <= 2.0 * aim || roots.len() > MOST_ROOTS || perft.unit_size.is_some() {
        let bundle = perft.unit_size.unwrap_or(((aim / each) as u32).clamp(1, LARGEST_BUNDLE));
        return Ok(Box::new(PositionsPlan::new(Method::Sets, split, depth, bundle)));
    }
    Ok(Box::new(PartsPlan::new(split, depth, memory)?))
}

struct PartsPlan {
    split: Split,
    depth: u32,
    /// For each position of the split, its parts and a count for each.
    roots: Vec<(Partition, Vec<u128>)>,
    /// For each unit, its root and its parts there.
    units: Vec<(usize, Range<usize>)>,
    /// For each root.
    units_left: Vec<usize>,
    overflowed: bool,
}

impl PartsPlan {
    fn new(split: Split, depth: u32, memory: usize) -> Result<PartsPlan, Failure> {
        let (mut roots, mut units) = (Vec::new(), Vec::new());
        let aim = |each: f64| unit_seconds(each * split.positions().len() as f64);
        for (at, root) in split.positions().iter().enumerate() {
            let partition =
                Partition::new(root, depth, aim, memory).map_err(|error| match error {
                    SplitError::Memory(_) => past_limit(format!(
                        "{error}, and may take {} MiB: try --method tree, or raise --memory",
                        memory >> 20
                    )),
                    error => past_limit(error),
                })?;
            units.extend(partition.batches().iter().map(|batch| (at, batch.clone())));
            let counts = vec![0; partition.parts().len()];
            roots.push((partition, counts));
        }
        let units_left = roots.iter().map(|(partition, _)| partition.batches().len()).collect();
        Ok(PartsPlan { split, depth, roots, units_left, units, overflowed: false })
    }

    fn count_of_each_root(&self) -> Result<Vec<u128>, Failure> {
        if self.overflowed {
            return Err(past_limit(CountError::Overflow));
        }
        let total = |(partition, counts): &(Partition, Vec<u128>)| {
            partition.total(counts).ok_or_else(|| match partition.has_negative_parts() {
                true => {
                    fault("the parts add up to less than nothing; --verify finds the wrong one")
                }
                false => past_limit(CountError::Overflow),
            })
        };
        self.roots.iter().map(total).collect()
    }
}

impl Plan for PartsPlan {
    fn method(&self) -> Method {
        Method::Sets
    }

    fn unit_count(&self) -> u32 {
        self.units.len() as u32
    }

    fn unit(&self, index: u32) -> Unit {
        let (root, batch) = self.units[index as usize].clone();
        let parts = self.roots[root].0.parts()[batch].iter().map(for_wire);
        Unit::parts(&self.split.positions()[root], self.depth, parts)
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let (root, batch) = self.units[index as usize].clone();
        match counts_of(answer) {
            Some(counts) => {
                batch.zip(counts).for_each(|(at, count)| self.roots[root].1[at] = count)
            }
            None => self.overflowed = true,
        }
        self.units_left[root] -= 1;
    }

    /// Parts have signs, so some of them add up to no number of nodes.
    fn nodes(&self) -> u128 {
        let is_done = self.units_left.iter().all(|&left| left == 0);
        let counts = is_done.then(|| self.count_of_each_root().ok()).flatten();
        let lines = counts.iter().flatten().zip(self.split.weights());
        lines.fold(0, |nodes, (count, &weight)| nodes.saturating_add(count.saturating_mul(weight)))
    }

    fn subtotals(&self) -> Vec<(Move, u128)> {
        let total = |((partition, counts), &left): (&(Partition, Vec<u128>), &usize)| {
            partition.total(counts).filter(|_| left == 0).unwrap_or(0)
        };
        let totals: Vec<u128> = self.roots.iter().zip(&self.units_left).map(total).collect();
        self.split.divide(&totals).unwrap_or_default()
    }

    fn spread(&self, counts: &dyn Fn(u32) -> bool) -> Vec<(Move, u128)> {
        let mut picked = vec![0; self.roots.len()];
        (0..)
            .zip(&self.units)
            .for_each(|(index, unit)| picked[unit.0] += u128::from(counts(index)));
        self.split.divide(&picked).unwrap_or_default()
    }

    fn bytes(&self) -> usize {
        let parts: usize = self.roots.iter().map(|(_, counts)| counts.len()).sum();
        self.split.bytes() + parts * (size_of::<Part>() + size_of::<u128>())
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        outcome_of(&self.split, &self.count_of_each_root()?)
    }
}

fn for_wire(&Part { walls, ending, required, forbidden }: &Part) -> qfarm_proto::Part {
    let (ending, pawns) = match ending {
        Ending::Legal(one, two) => (pb::Ending::Legal, vec![one, two]),
        Ending::Any => (pb::Ending::Any, vec![]),
        Ending::SecondCut(two) => (pb::Ending::SecondCut, vec![two]),
        Ending::OnlyFirstCut(one, two) => (pb::Ending::OnlyFirstCut, vec![one, two]),
    };
    qfarm_proto::Part { walls, ending, pawns, required, forbidden }
}

#[cfg(test)]
mod tests {
    use super::*;

    const _: () = assert!(Partition::LARGEST_BATCH <= qfarm_proto::MAX_PARTS);

    /// Stored answers are found again only while a question keeps its units.
    #[test]
    fn the_units_of_the_standard_start() {
        let units = |(depth, total_only)| {
            let perft = Perft { total_only, ..Perft::new(Position::default(), depth) };
            let plan = plan(perft, usize::MAX).unwrap();
            let keys =
                (0..plan.unit_count()).flat_map(|index| plan.unit(index).key().as_ref().to_vec());
            (plan.unit_count(), xxhash_rust::xxh3::xxh3_64(&keys.collect::<Vec<_>>()) as u16)
        };
        let questions = [(7, true), (9, true), (12, true), (5, false), (8, false)];
        assert_eq!(
            questions.map(units),
            [(1, 22794), (67, 14493), (109, 22942), (3, 46709), (196, 52148)]
        );
    }
}
