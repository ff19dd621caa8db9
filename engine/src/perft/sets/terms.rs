//! Terms: the lines that reach a stop, as a signed sum over the few walls that had to be named.
//!
//! A term at a stop with `m` walls placed stands for every compatible set of `m` new walls that
//! holds its named ones. Summed over the terms that a set matches, the weights give the number of
//! lines that reach the stop having placed exactly that set.

use bnum::types::I256;
use hashbrown::HashMap;
use qfarm_rules::WallSet;

use super::slots::Singles;
use super::walks::{Action, Conditions, Walks};

/// A signed integer whose arithmetic is checked. Most counts get by with the narrow one.
pub(super) trait Weight: Copy + Send + Sync + PartialEq + From<i8> + Into<I256> {
    fn plus(self, other: Self) -> Option<Self>;
    fn times(self, factor: i8) -> Option<Self>;
}

macro_rules! weights {
    ($($integer:ty),*) => {$(
        impl Weight for $integer {
            #[inline]
            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
            }

            #[inline]
            fn times(self, factor: i8) -> Option<Self> {
                if factor == 1 { Some(self) } else { self.checked_mul(factor.into()) }
            }
        }
    )*};
}

weights!(i64, I256);

#[derive(Clone, Copy)]
pub(super) struct Term<W> {
    pub(super) named: WallSet,
    pub(super) weight: W,
}

/// Adds up terms that name the same walls. Its methods give `None` if a weight overflows.
pub(super) struct Sum<W>(HashMap<u128, W>);

impl<W: Weight> Sum<W> {
    pub(super) fn with_capacity(terms: usize) -> Sum<W> {
        Sum(HashMap::with_capacity(terms))
    }

    #[inline]
    pub(super) fn add(&mut self, named: WallSet, weight: W) -> Option<()> {
        let key = u128::from(named.vertical) << 64 | u128::from(named.horizontal);
        let total = self.0.entry(key).or_insert(0.into());
        *total = total.plus(weight)?;
        Some(())
    }

    pub(super) fn into_terms(self) -> Vec<Term<W>> {
        let mut terms = Vec::with_capacity(self.0.len());
        terms.extend(self.0.into_iter().filter(|&(_, weight)| weight != 0.into()).map(
            |(key, weight)| {
                let named = WallSet { horizontal: key as u64, vertical: (key >> 64) as u64 };
                Term { named, weight }
            },
        ));
        terms
    }

    /// Adds the lines of `term` in which a pawn move's conditions hold.
    ///
    /// The two walls that block an edge overlap, so "blocked" is the sum of the term with each of
    /// them named, and "open" is the term minus that sum.
    #[inline]
    fn add_where(&mut self, term: Term<W>, placed: u8, conditions: &Conditions) -> Option<()> {
        let &Conditions { open: [first, second], blocked } = conditions;
        if !(term.named & (first | second)).is_empty() {
            return Some(());
        }
        let naming = |named: WallSet, blockers: WallSet| {
            let has_unnamed = named.len() < placed.into() && !blockers.is_empty();
            let walls = if has_unnamed { blockers - named.clashes() } else { WallSet::EMPTY };
            Singles::of(walls).map(move |wall| named | wall)
        };
        let (plus, minus) = (term.weight, term.weight.times(-1)?);
        let mut add_open = |named: WallSet| {
            self.add(named, plus)?;
            naming(named, second).try_for_each(|named| self.add(named, minus))?;
            naming(named, first).try_for_each(|named| {
                self.add(named, minus)?;
                naming(named, second).try_for_each(|named| self.add(named, plus))
            })
        };
        match blocked.filter(|&blockers| (blockers & term.named).is_empty()) {
            Some(blockers) => naming(term.named, blockers).try_for_each(add_open),
            None => add_open(term.named),
        }
    }
}

/// The terms at `stop` of `ply`, from those at each stop of the ply before.
pub(super) fn arrive<W: Weight>(
    walks: &Walks,
    ply: usize,
    stop: usize,
    before: &[Vec<Term<W>>],
) -> Option<Vec<Term<W>>> {
    let arrivals = walks.plies[ply].arrivals(stop);
    let incoming = arrivals.iter().map(|arrival| before[arrival.from as usize].len());
    let mut sum = Sum::with_capacity(incoming.sum());
    let picks_a_marked_wall = ply == walks.depth() as usize && !walks.marked().is_empty();
    for &arrival in arrivals {
        let (from, conditions) = walks.departure(ply, arrival);
        for &term in &before[arrival.from as usize] {
            if picks_a_marked_wall {
                // How many of a set's unnamed walls may be the last is left to the set's measure.
                sum.add(term.named, term.weight)?;
                continue;
            }
            let Some(named) = walks.named_at(&walks.plies[ply].stops[stop], term.named) else {
                continue;
            };
            if arrival.action == Action::Wall {
                // Any of the unnamed walls of a set may be the one that was placed last.
                let unnamed = from.placed as i8 + 1 - term.named.len() as i8;
                sum.add(named, term.weight.times(unnamed)?)?;
            } else {
                sum.add_where(Term { named, ..term }, from.placed, &conditions)?;
            }
        }
    }
    Some(sum.into_terms())
}
