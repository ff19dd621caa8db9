//! Carrying terms from the root to the last ply, within a limit on memory.

use std::borrow::Cow;

use bnum::types::I256;
use qfarm_rules::WallSet;
use rayon::prelude::*;

use super::branches::Order;
use super::cutting::Counter;
use super::part::Part;
use super::terms::{Sum, Term, Weight, arrive};
use super::walks::{Ancestors, Walks};
use super::worth::worth;
use crate::dispatch::dispatch_vector;
use crate::perft::CountError;
use crate::{Control, InstructionSet};

/// Room for a ply's terms, for those of the next ply, which are seldom five times as many, and for
/// the tables that merge them.
const ROOM_PER_TERM: usize = 8;
/// So few terms are carried together whatever the limit.
const FEWEST_TERMS: usize = 1 << 12;
/// Threads share a part in lots of this many terms.
const TERMS_PER_LOT: usize = 1 << 10;

/// The terms at each stop of one ply.
type Layer<W> = Vec<Vec<Term<W>>>;

/// The counting of some parts that share their walks.
pub(super) struct Expansion<'a> {
    pub(super) walks: &'a Walks,
    /// The stops that lead to the ends of the parts.
    pub(super) needed: &'a Ancestors,
    pub(super) parts: &'a [Part],
    pub(super) order: Order,
    pub(super) instructions: InstructionSet,
    pub(super) control: &'a Control,
}

impl Expansion<'_> {
    /// The count of each part, or [`CountError::Overflow`] if `W` is too narrow for a weight.
    pub(super) fn count<W: Weight>(&self, memory: usize) -> Result<Vec<I256>, CountError> {
        let mut totals = vec![I256::ZERO; self.parts.len()];
        let root = vec![vec![Term { named: WallSet::EMPTY, weight: W::from(1) }]];
        self.carry(0, root, memory / size_of::<Term<W>>(), &mut totals)?;
        self.proceed().map(|()| totals)
    }

    fn proceed(&self) -> Result<(), CountError> {
        if self.control.proceed() { Ok(()) } else { Err(CountError::Cancelled) }
    }

    /// Adds to `totals` what the terms of `layer` come to, holding about `room` terms at most.
    fn carry<W: Weight>(
        &self,
        mut ply: usize,
        mut layer: Layer<W>,
        room: usize,
        totals: &mut [I256],
    ) -> Result<(), CountError> {
        while ply + 1 < self.walks.plies.len() {
            let size = |layer: &Layer<W>| layer.iter().map(Vec::len).sum::<usize>();
            // Terms are independent, so half of them can wait. That only costs some merging.
            if size(&layer) > FEWEST_TERMS.max(room / ROOM_PER_TERM)
                && let Some(half) = take_half(&mut layer)
            {
                self.carry(ply, half, room.saturating_sub(size(&layer)), totals)?;
                continue;
            }
            ply += 1;
            let terms_at = |stop: usize| {
                if !self.needed.contains(ply, stop) {
                    return Ok(Vec::new());
                }
                self.proceed()?;
                arrive(self.walks, ply, stop, &layer).ok_or(CountError::Overflow)
            };
            let stops = (0..self.walks.plies[ply].stops.len()).into_par_iter().with_min_len(16);
            layer = stops.map(terms_at).collect::<Result<_, _>>()?;
        }
        totals.par_iter_mut().zip(self.parts).try_for_each(|(total, part)| {
            *total = add(*total, self.worth(part, &layer[self.walks.last().ends_of(part)])?)?;
            Ok(())
        })
    }

    fn worth<W: Weight>(&self, part: &Part, ends: &[Vec<Term<W>>]) -> Result<I256, CountError> {
        let terms = merged(ends).ok_or(CountError::Overflow)?;
        let worth_of = |terms: &[Term<W>]| {
            self.proceed()?;
            let (order, control) = (self.order, self.control);
            dispatch_vector!(self.instructions, simd => {
                worth(Counter { simd, order, marked: self.walks.marked(), control }, self.walks, part, terms)
            })
            .ok_or(CountError::Overflow)
        };
        terms.par_chunks(TERMS_PER_LOT).map(worth_of).try_reduce(|| I256::ZERO, add)
    }
}

fn add(total: I256, more: I256) -> Result<I256, CountError> {
    total.checked_add(more).ok_or(CountError::Overflow)
}

fn merged<W: Weight>(ends: &[Vec<Term<W>>]) -> Option<Cow<'_, [Term<W>]>> {
    if let [terms] = ends {
        return Some(terms.into());
    }
    let mut sum = Sum::with_capacity(ends.iter().map(Vec::len).max().unwrap_or(0));
    ends.iter().flatten().try_for_each(|term| sum.add(term.named, term.weight))?;
    Some(sum.into_terms().into())
}

/// Takes the terms whose named walls sort first, unless all name the same. Equal walls stay
/// together, as those are the terms that merge.
fn take_half<W: Weight>(layer: &mut Layer<W>) -> Option<Layer<W>> {
    let mut named: Vec<WallSet> = layer.iter().flatten().map(|term| term.named).collect();
    let middle = named.len() / 2;
    let median = *named.select_nth_unstable(middle).1;
    let least = *named.iter().min()?;
    let bound = named.into_iter().filter(|&walls| walls >= median && walls > least).min()?;
    let take = |terms: &mut Vec<Term<W>>| {
        let taken = terms.extract_if(.., |term| term.named < bound).collect();
        terms.shrink_to_fit();
        taken
    };
    Some(layer.iter_mut().map(take).collect())
}
