//! `choice` picks the method. `positions`, `parts` and `slices` are the plans of one count, and
//! `divide` adds theirs up. `cross_check` sets one method beside the other, with `seeded` positions where
//! it cannot. `sorted` keeps any of them to one sort of last move. `suite` is many counts.

pub(super) mod choice;
mod cross_check;
mod divide;
mod parts;
mod positions;
mod seeded;
mod slices;
mod sorted;
mod suite;

use qfarm_proto::pb::{Failure, Method, PerftQuestion, SuiteQuestion};

pub(super) use self::positions::automatic_plies;
use self::sorted::Sorted;
use super::question::checked_counts;
use super::{Perft, sorts};
use crate::{Plan, Planned, Planning};

impl Planned for PerftQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        plan(self.try_into()?, planning)
    }
}

impl Planned for SuiteQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        suite::plan(checked_counts(self)?, planning)
    }
}

fn plan(perft: Perft, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
    let of_all_lines = plan_of_all_lines(perft, planning)?;
    Ok(match perft.last_move {
        None => of_all_lines,
        sort => Box::new(Sorted { of_all_lines, last_move: sorts::encode(sort) }),
    })
}

fn plan_of_all_lines(perft: Perft, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
    let own = plan_unchecked(perft, planning)?;
    if !planning.verify {
        return Ok(own);
    }
    let witness = choice::witness(&perft);
    let other = plan_unchecked(witness, planning)?;
    Ok(cross_check::plan(perft, own, witness.method, other))
}

fn plan_unchecked(perft: Perft, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
    if perft.method == Method::Sets {
        parts::plan(perft, planning)
    } else {
        Ok(Box::new(positions::plan_tree(perft, planning)?))
    }
}

/// For tests: with no check and no limit.
#[cfg(test)]
fn freely<T>(plan: impl FnOnce(&Planning<'_>) -> T) -> T {
    let (networks, control) = Default::default();
    plan(&Planning {
        verify: false,
        memory: usize::MAX,
        networks: &networks,
        job: 0,
        book: &Default::default(),
        past: &crate::NoPast,
        control: &control,
    })
}
