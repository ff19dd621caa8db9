//! Counts in this process.

use pyo3::prelude::*;
use qfarm_engine::perft::{CountError, certain_overflow};
use qfarm_engine::{Control, InstructionSet};
use qfarm_outside::counts::Counter;
use qfarm_rules::{Move, Position};

use crate::errors::refusal;
use crate::waiting::compute;

/// The most bytes for each method's table.
const MEMORY: usize = 256 << 20;

pub(crate) fn perft(py: Python<'_>, root: &Position, depth: u32, threads: usize) -> PyResult<u128> {
    check_fits(root, depth)?;
    with_counter(py, threads, |counter, control| counter.count(root, depth, control))
}

pub(crate) fn divide(
    py: Python<'_>,
    root: &Position,
    depth: u32,
    threads: usize,
) -> PyResult<Vec<(Move, u128)>> {
    check_fits(root, depth)?;
    with_counter(py, threads, |counter, control| counter.divide(root, depth, control))
}

/// A count would find that out only after ages.
fn check_fits(root: &Position, depth: u32) -> PyResult<()> {
    certain_overflow(root, depth).map_or(Ok(()), |_| Err(refusal(CountError::Overflow)))
}

fn with_counter<T: Send>(
    py: Python<'_>,
    threads: usize,
    count: impl FnOnce(&Counter, &Control) -> Result<T, CountError> + Send,
) -> PyResult<T> {
    let counter = Counter::new(MEMORY, InstructionSet::best())?;
    compute(py, threads, move |control| count(&counter, control))?.map_err(refusal)
}
