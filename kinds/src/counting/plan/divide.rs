//! From a count for each position of a split to the total, and to the count under each first move.

use qfarm_engine::perft::{CountError, Split};
use qfarm_proto::pb::{DivideLine, Failure, LineTally, Outcome, PerftOutcome, Tally};
use qfarm_rules::Move;

use crate::{UnitState, UnitStates};

const MILLION: u32 = 1_000_000;

pub(super) fn overflow() -> Failure {
    Failure::limit(CountError::Overflow)
}

pub(super) fn outcome_of(split: &Split, counts: &[u128]) -> Result<Outcome, Failure> {
    let add = |nodes: u128, (count, weight): (&u128, &u128)| {
        nodes.checked_add(count.checked_mul(*weight)?)
    };
    let nodes = counts.iter().zip(split.weights()).try_fold(0, add).ok_or_else(overflow)?;
    let lines = split.divide(counts).map_err(Failure::limit)?;
    let divided = lines.iter().try_fold(0_u128, |sum, &(_, nodes)| sum.checked_add(nodes));
    if split.plies() > 0 && divided != Some(nodes) {
        return Err(Failure::fault("the divide lines do not add up to the total"));
    }
    let line =
        |(mv, nodes): (Move, u128)| DivideLine { r#move: mv.to_string(), nodes: nodes.to_string() };
    let lines = lines.into_iter().map(line).collect();
    Ok(PerftOutcome { nodes: nodes.to_string(), lines }.into())
}

/// A count that is under way.
pub(super) struct Underway<'a, W> {
    pub(super) split: &'a Split,
    /// For each position of the split, or 0.
    pub(super) counts: &'a [u128],
    /// Equal pieces of work, each as its unit and its position in the split.
    pub(super) work: W,
}

impl<W: Iterator<Item = (u32, usize)> + Clone> Underway<'_, W> {
    /// How far each divide line is, and how it is checked. It takes several passes over the split, and
    /// has no lines past 128 bits.
    pub(super) fn tally(&self, states: UnitStates<'_>) -> Tally {
        Tally { lines: self.lines(states).unwrap_or_default(), ..Tally::default() }
    }

    fn lines(&self, states: UnitStates<'_>) -> Option<Vec<LineTally>> {
        let subtotals = self.split.divide(self.counts).ok()?;
        let all = self.work_in(&|_| true, subtotals.len())?;
        let done = self.work_in(&|unit| states(unit) != UnitState::Open, all.len())?;
        let checked = |state| self.work_in(&|unit| states(unit) == state, all.len());
        let by_another = checked(UnitState::CheckedByAnother)?;
        let by_same = checked(UnitState::CheckedBySame)?;
        let replayed = checked(UnitState::Replayed)?;
        let line = |(at, (mv, nodes)): (usize, (Move, u128))| {
            // A winning move has no work under it: it is done, and needs no check.
            let of_checks =
                |work: &[u128]| if all[at] == 0 { 0 } else { millionths(work[at], all[at]) };
            LineTally {
                r#move: mv.to_string(),
                nodes: nodes.to_string(),
                done: millionths(done[at], all[at]),
                checked_by_another: of_checks(&by_another),
                checked_by_same: of_checks(&by_same),
                replayed: of_checks(&replayed),
            }
        };
        Some(subtotals.into_iter().enumerate().map(line).collect())
    }

    /// For each of the `lines`, the work under it that is in the units which `picks` wants.
    fn work_in(&self, picks: &dyn Fn(u32) -> bool, lines: usize) -> Option<Vec<u128>> {
        let mut picked = vec![0; self.counts.len()];
        for (unit, position) in self.work.clone() {
            picked[position] += u128::from(picks(unit));
        }
        if picked.iter().all(|&work| work == 0) {
            return Some(vec![0; lines]);
        }
        Some(self.split.divide(&picked).ok()?.into_iter().map(|(_, work)| work).collect())
    }
}

/// Rounded down, so that only the whole is a million.
fn millionths(part: u128, whole: u128) -> u32 {
    if part == whole {
        return MILLION;
    }
    ((f64::from(MILLION) * part as f64 / whole as f64) as u32).min(MILLION - 1)
}
