//! Counting how far a job is, how well it is checked, and whose answers it rests on.

use qfarm_proto::pb::{Contribution, Tally, Vote};

use crate::kinds::Role;

/// How a settled unit was computed again, if it was. The names are those of [`Tally`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    None,
    ByAnother,
    BySame,
    Replayed,
}

/// Counts one settled unit, given its votes, oldest first.
pub(super) fn add_unit(tally: &mut Tally, role: Role, votes: &[&Vote]) -> Check {
    let Some(first) = votes.first().filter(|_| role == Role::Own) else {
        votes.iter().for_each(|vote| contribution(tally, vote).checked += 1);
        return Check::None;
    };
    let both_ways = votes.iter().any(|vote| vote.way != first.way);
    let by_another = votes.iter().any(|vote| vote.worker != first.worker);
    tally.units_done += 1;
    let check = match (both_ways, by_another) {
        (true, true) => Check::ByAnother,
        (true, false) => Check::BySame,
        (false, true) => Check::Replayed,
        (false, false) => Check::None,
    };
    tally.checked_by_another += u64::from(check == Check::ByAnother);
    tally.checked_by_same += u64::from(check == Check::BySame);
    tally.replayed += u64::from(check == Check::Replayed);

    contribution(tally, first).computed += 1;
    for vote in &votes[1..] {
        contribution(tally, vote).checked += 1;
    }
    check
}

/// Contributions are kept in order of name. Each records its worker's oldest epoch.
fn contribution<'t>(tally: &'t mut Tally, vote: &Vote) -> &'t mut Contribution {
    let all = &mut tally.contributions;
    let at = all.binary_search_by(|known| known.worker.cmp(&vote.worker)).unwrap_or_else(|at| {
        let worker = vote.worker.clone();
        all.insert(at, Contribution { worker, epoch: vote.epoch, ..Contribution::default() });
        at
    });
    all[at].epoch = all[at].epoch.min(vote.epoch);
    &mut all[at]
}
