//! The units of one job that wait for a worker.

use std::collections::BTreeMap;

use qfarm_kinds::Demand;

use super::SessionId;
use crate::verdict::{Purpose, Want};

/// Bounds the search for the longest range, in a job that is full of holes.
const RANGES_COMPARED: usize = 1024;

/// What a waiting unit needs, and of whom. The most pressing sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    /// The sessions that are being slow with it. With any, this is a need for a duplicate.
    pub(super) holders: Vec<SessionId>,
    /// It may be what crashes workers, so it must be the only unit that its worker holds.
    pub(super) isolated: bool,
    pub(super) want: Want,
    pub(super) demand: Demand,
    /// The workers that have lost it or failed at it.
    pub(super) failed: Vec<String>,
}

impl Need {
    pub(super) fn is_for_team(&self) -> bool {
        self.demand.shelf != 0
    }

    pub(super) fn needs_empty_worker(&self) -> bool {
        self.isolated || self.demand.memory > 0
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// For each need, its units as ranges from start to end.
    waiting: BTreeMap<Need, BTreeMap<u32, u32>>,
    len: usize,
    /// The unit after the last one that each session took.
    cursors: BTreeMap<SessionId, u32>,
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn needs(&self) -> impl Iterator<Item = &Need> {
        self.waiting.keys()
    }

    /// Whether some unit has yet to be handed out for the first time.
    pub(super) fn has_new_units(&self) -> bool {
        self.needs().any(is_new)
    }

    pub(super) fn push(&mut self, need: Need, index: u32) {
        let ranges = self.waiting.entry(need).or_default();
        let start = match ranges.range(..=index).next_back() {
            Some((_, &end)) if end > index => return,
            Some((&start, &end)) if end == index => start,
            _ => index,
        };
        let end = ranges.remove(&(index + 1)).unwrap_or(index + 1);
        ranges.insert(start, end);
        self.len += 1;
    }

    /// Takes a unit that has `need`. New units go out in runs of neighbours, so that a worker's
    /// table keeps hitting: a session carries on where it was, or else takes over the longest
    /// range, or its second half if another session is at work on it.
    pub(super) fn take(&mut self, need: &Need, session: SessionId) -> Option<u32> {
        let ranges = self.waiting.get_mut(need)?;
        let cursor = self.cursors.get(&session).filter(|cursor| ranges.contains_key(cursor));
        let (start, index) = match cursor {
            _ if !is_new(need) => ranges.keys().next().map(|&start| (start, start))?,
            Some(&cursor) => (cursor, cursor),
            None => {
                let (&start, &end) = ranges
                    .iter()
                    .take(RANGES_COMPARED)
                    .min_by_key(|&(start, end)| !(end - start))?;
                let in_use = self.cursors.values().any(|&cursor| cursor == start);
                (start, if in_use { start.midpoint(end) } else { start })
            }
        };
        self.remove(need, session, start, index)
    }

    /// The units that have `need`, in order.
    pub(super) fn units(&self, need: &Need) -> impl Iterator<Item = u32> {
        self.waiting.get(need).into_iter().flatten().flat_map(|(&start, &end)| start..end)
    }

    /// Takes one of the [`units`](Queue::units).
    pub(super) fn take_unit(&mut self, need: &Need, session: SessionId, index: u32) -> Option<u32> {
        let (&start, _) = self.waiting.get(need)?.range(..=index).next_back()?;
        self.remove(need, session, start, index)
    }

    fn remove(&mut self, need: &Need, session: SessionId, start: u32, index: u32) -> Option<u32> {
        let ranges = self.waiting.get_mut(need)?;
        let end = ranges.remove(&start)?;
        ranges
            .extend([(start, index), (index + 1, end)].into_iter().filter(|(from, to)| from < to));
        if ranges.is_empty() {
            self.waiting.remove(need);
        }
        if is_new(need) {
            self.cursors.insert(session, index + 1);
        }
        self.len -= 1;
        Some(index)
    }

    pub(super) fn forget(&mut self, session: SessionId) {
        self.cursors.remove(&session);
    }
}

fn is_new(need: &Need) -> bool {
    need.want.purpose == Purpose::Answer && need.failed.is_empty() && need.holders.is_empty()
}

#[cfg(test)]
mod tests {
    use qfarm_proto::pb::{Method, Way};

    use super::*;

    #[test]
    fn each_session_gets_runs_of_neighbours_and_each_unit_goes_out_once() {
        let want = Want { purpose: Purpose::Answer, way: Way::First, voters: vec![] };
        let need = Need {
            holders: vec![],
            isolated: false,
            want,
            demand: Demand::by(Method::Auto),
            failed: vec![],
        };
        let mut queue = Queue::default();
        (0..12).rev().chain(3..6).for_each(|index| queue.push(need.clone(), index));
        assert_eq!(queue.len(), 12);
        let taken = [1, 2, 1, 2, 2, 2, 2, 2, 2, 1, 2, 1].map(|id| queue.take(&need, id).unwrap());
        assert_eq!(taken, [0, 6, 1, 7, 8, 9, 10, 11, 4, 2, 5, 3]);
        assert_eq!(queue.take(&need, 1), None);
    }
}
