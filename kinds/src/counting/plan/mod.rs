//! `choice` picks the method. `positions`, `parts` and `slices` are the plans of one count, and
//! `divide` adds theirs up. `cross_check` sets one method beside the other, with `seeded` positions where
//! it cannot. `suite` is many counts.

pub(super) mod choice;
mod cross_check;
mod divide;
mod parts;
mod positions;
mod seeded;
mod slices;
mod suite;

use qfarm_proto::pb::{Failure, Method, PerftQuestion, SuiteQuestion};

pub(super) use self::positions::automatic_plies;
use super::Perft;
use super::question::checked_counts;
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
