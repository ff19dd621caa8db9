//! Counting how far a job is, how well it is checked, and whose answers it rests on.

use qfarm_kinds::UnitState;
use qfarm_proto::pb::{Contribution, Tally, Vote};

const BUILDS_KEPT: usize = 8;

/// Counts one settled unit, given its votes, oldest first. Only a job's own units count as done.
pub(super) fn add_unit(tally: &mut Tally, is_own: bool, votes: &[&Vote]) -> UnitState {
    for vote in votes {
        tally.busy_us = tally.busy_us.saturating_add(vote.busy_us);
        if tally.builds.len() < BUILDS_KEPT && !tally.builds.contains(&vote.build) {
            tally.builds.push(vote.build.clone());
        }
        for informant in &vote.informants {
            contribution(tally, &informant.worker, informant.epoch);
        }
    }
    let Some(first) = votes.first().filter(|_| is_own) else {
        votes.iter().for_each(|vote| contribution(tally, &vote.worker, vote.epoch).checked += 1);
        return UnitState::Unchecked;
    };
    let both_ways = votes.iter().any(|vote| vote.way != first.way);
    let by_another = votes.iter().any(|vote| vote.worker != first.worker);
    let state = match (both_ways, by_another) {
        (true, true) => UnitState::CheckedByAnother,
        (true, false) => UnitState::CheckedBySame,
        (false, true) => UnitState::Replayed,
        (false, false) => UnitState::Unchecked,
    };
    tally.units_done += 1;
    tally.checked_by_another += u64::from(state == UnitState::CheckedByAnother);
    tally.checked_by_same += u64::from(state == UnitState::CheckedBySame);
    tally.replayed += u64::from(state == UnitState::Replayed);

    contribution(tally, &first.worker, first.epoch).computed += 1;
    for vote in &votes[1..] {
        contribution(tally, &vote.worker, vote.epoch).checked += 1;
    }
    state
}

/// Contributions are kept in order of name. Each records its worker's oldest epoch.
pub(super) fn contribution<'t>(
    tally: &'t mut Tally,
    worker: &str,
    epoch: u32,
) -> &'t mut Contribution {
    let all = &mut tally.contributions;
    let at = all.binary_search_by(|known| known.worker.as_str().cmp(worker)).unwrap_or_else(|at| {
        all.insert(at, Contribution { worker: worker.into(), epoch, ..Contribution::default() });
        at
    });
    all[at].epoch = all[at].epoch.min(epoch);
    &mut all[at]
}
