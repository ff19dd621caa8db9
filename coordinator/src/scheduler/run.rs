//! A job in memory: its plan, and where each of its units stands.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use qfarm_blobs::BlobName;
use qfarm_kinds::{Demand, Networks, Plan, Progress, Role, UnitState, of_unit};
use qfarm_proto::UnitKey;
use qfarm_proto::pb::{Answer, Difference, Job, Method, Tally, Vote};
use qfarm_store::{Records, StoreError};

use super::affinity::Affinity;
use super::queue::{Need, Queue};
use super::{JobId, tally};
use crate::standings::Standings;
use crate::stock::{Stock, blob_of};
use crate::verdict::{Judge, Verdict, Want, answer_of};

/// A crash loses all of a worker's units. One that is lost this often is then run by itself, to
/// see whether it is the cause.
const TRIES_IN_COMPANY: u32 = 2;
const READ_AT_ONCE: usize = 4096;

pub(crate) struct Run {
    pub(crate) plan: Box<dyn Plan>,
    verify: bool,
    /// Those that its question names.
    pub(super) networks: Networks,
    pub(super) queue: Queue,
    pub(super) troubles: BTreeMap<u32, Trouble>,
    /// How long a unit has lately taken.
    pub(super) pace: Option<Duration>,
    /// The smallest difference so far, while the plan is a probe into a dispute.
    pub(super) dispute: Option<Difference>,
    pub(super) affinity: Affinity,
    /// One for each unit that the plan has asked for.
    slots: Vec<Slot>,
    /// How many are absorbed or dropped.
    pub(super) closed: u32,
    /// Units that the plan has dropped, and that workers may still hold.
    pub(super) dropped: Vec<u32>,
    /// Blobs that the plan has released, and that may still be there.
    pub(super) released: Vec<BlobName>,
    /// The jobs whose tables or outcomes it reads.
    pub(crate) lenders: Vec<JobId>,
    /// As the plan's last agenda said.
    has_ended: bool,
    pub(super) is_contradicted: bool,
    /// Some of its units are awaited.
    pub(super) waits_for_answers: bool,
    /// What its latest unit demands.
    pub(super) host: u64,
    /// What its team has searched since the last answer, and since positions were last kept.
    pub(super) unanswered_nodes: u64,
    pub(super) unkept_nodes: u64,
    pub(super) last_kept: Duration,
    /// Only the counts of units, and whose answers they rest on.
    tally: Tally,
}

#[derive(Clone, Copy)]
struct Slot {
    state: UnitState,
    /// A unit that was dropped as soon as it was asked for has none.
    role: Option<Role>,
}

/// The bad luck of one unit.
#[derive(Default)]
pub(super) struct Trouble {
    pub(super) tries: u32,
    pub(super) last_try: Option<Duration>,
    pub(super) workers: Vec<String>,
    /// The most millionths of it that a worker had done when it was lost.
    pub(super) furthest: u32,
}

/// Stored answers that wait to be absorbed, in the order they first came.
#[derive(Default)]
struct Replay {
    /// The sequence of the vote, and the number of the unit.
    order: BinaryHeap<Reverse<(u64, u32)>>,
    answers: BTreeMap<u32, (Vote, UnitState)>,
}

impl Run {
    /// It has no units until it has [caught up](Run::catch_up).
    pub(super) fn new(plan: Box<dyn Plan>, verify: bool, networks: Networks) -> Run {
        Run {
            plan,
            verify,
            networks,
            queue: Queue::default(),
            troubles: BTreeMap::new(),
            pace: None,
            dispute: None,
            affinity: Affinity::default(),
            slots: Vec::new(),
            closed: 0,
            dropped: Vec::new(),
            released: Vec::new(),
            lenders: Vec::new(),
            has_ended: false,
            is_contradicted: false,
            waits_for_answers: false,
            host: 0,
            unanswered_nodes: 0,
            unkept_nodes: 0,
            last_kept: Duration::ZERO,
            tally: Tally::default(),
        }
    }

    /// It reads what `lender` has found, so a quarantine of that job's workers reaches it too.
    pub(super) fn rest_on(&mut self, lender: &Job) {
        self.lenders.push(lender.id);
        for contribution in lender.tally.iter().flat_map(|tally| &tally.contributions) {
            tally::contribution(&mut self.tally, &contribution.worker, contribution.epoch);
        }
    }

    /// Whether the blob of an `answer` to a unit is needed, and is not there.
    pub(super) fn lacks_blob(&self, index: u32, answer: &Answer, stock: &Stock) -> bool {
        blob_of(answer).is_some_and(|blob| !stock.has(blob))
            && self.plan.handling(index).is_some_and(|handling| handling.needs_blob)
    }

    /// `None` if there is no such unit.
    pub(super) fn is_settled(&self, index: u32) -> Option<bool> {
        Some(self.slots.get(index as usize)?.state != UnitState::Open)
    }

    pub(super) fn open_units(&self) -> u32 {
        self.slots.len() as u32 - self.closed
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.open_units() == 0 || self.has_ended
    }

    /// Whether a unit must be computed both ways.
    pub(super) fn verifies(&self, index: u32) -> bool {
        self.verify && self.slots[index as usize].role != Some(Role::Witness)
    }

    /// Of a unit that the plan has not forgotten.
    pub(super) fn demand(&self, index: u32) -> Option<Demand> {
        Some(self.plan.handling(index)?.demand)
    }

    pub(super) fn bytes(&self) -> usize {
        self.plan.progress(None).bytes
    }

    /// The plan's progress, with how each part of its work is checked. That may take long.
    pub(super) fn progress_in_detail(&self) -> Progress {
        self.plan.progress(Some(&|index| self.slots[index as usize].state))
    }

    /// The counts of units, with what only the plan knows.
    pub(super) fn tally(&self, progress: &Progress) -> Tally {
        let counts = &self.tally;
        Tally {
            units: counts.units,
            units_done: counts.units_done,
            units_reused: counts.units_reused,
            checked_by_another: counts.checked_by_another,
            checked_by_same: counts.checked_by_same,
            replayed: counts.replayed,
            contributions: counts.contributions.clone(),
            busy_us: counts.busy_us,
            builds: counts.builds.clone(),
            nodes: progress.nodes.saturating_add(self.unanswered_nodes.into()).to_string(),
            steps: progress.steps.whole,
            steps_done: progress.steps.part,
            ..progress.particulars.clone()
        }
    }

    pub(super) fn counts(&self) -> &Tally {
        &self.tally
    }

    /// `want`, with what this unit has been through.
    pub(super) fn need(&self, index: u32, want: Want) -> Option<Need> {
        let trouble = self.troubles.get(&index);
        let demand = self.demand(index)?;
        // A team has room for a worker that has failed, too.
        let failed = trouble.filter(|_| demand.shelf == 0).map(|trouble| trouble.workers.clone());
        Some(Need {
            holders: Vec::new(),
            isolated: trouble.is_some_and(|trouble| trouble.tries >= TRIES_IN_COMPANY),
            want,
            demand,
            failed: failed.unwrap_or_default(),
        })
    }

    pub(super) fn settle(&mut self, index: u32, votes: &[&Vote]) {
        let state = self.count(index, votes);
        self.unanswered_nodes = 0;
        self.absorb(index, votes[0], state);
    }

    fn absorb(&mut self, index: u32, vote: &Vote, state: UnitState) {
        self.close(index, state);
        self.plan.note_time(index, Duration::from_micros(vote.busy_us));
        self.plan.absorb(index, answer_of(vote));
    }

    fn is_own(&self, index: u32) -> bool {
        self.slots[index as usize].role == Some(Role::Own)
    }

    fn count(&mut self, index: u32, votes: &[&Vote]) -> UnitState {
        let is_own = self.is_own(index);
        tally::add_unit(&mut self.tally, is_own, votes)
    }

    fn close(&mut self, index: u32, state: UnitState) {
        debug_assert_eq!(self.is_settled(index), Some(false), "a unit is closed once");
        self.slots[index as usize].state = state;
        self.closed += 1;
        self.troubles.remove(&index);
    }

    pub(super) fn note_duration(&mut self, took: Duration) {
        self.pace = Some(self.pace.map_or(took, |pace| (pace * 7 + took) / 8));
    }

    /// Looks up the units that the plan has newly asked for. Stored answers are replayed in the
    /// order they first came, and the rest is queued. Returns the units that the scheduler must examine.
    ///
    /// `has_other` says whether a worker of another name than the one given computes by a method.
    pub(super) fn catch_up(
        &mut self,
        records: &impl Records,
        standings: &Standings,
        stock: &Stock,
        has_other: &dyn Fn(&str, Method) -> bool,
    ) -> Result<Vec<u32>, StoreError> {
        // A unit that is found later may be one that this job has asked twice.
        let is_loading = self.slots.is_empty();
        let mut replay = Replay::default();
        let mut contested = Vec::new();
        loop {
            let mut new = self.follow_agenda(&mut replay);
            // In the order of their keys, each page of the store is read once.
            new.sort_unstable();
            for block in new.chunks(READ_AT_ONCE) {
                let keys: Vec<&UnitKey> = block.iter().map(|unit| &unit.key).collect();
                for (unit, record) in block.iter().zip(records.answers_to_all(&keys)?) {
                    let &NewUnit { index, method, .. } = unit;
                    let has_other = |name: &str| has_other(name, method);
                    let lacks_blob = |answer: &Answer| self.lacks_blob(index, answer, stock);
                    let verify = self.verifies(index);
                    let judge =
                        Judge { standings, verify, has_other: &has_other, lacks_blob: &lacks_blob };
                    let record = record.unwrap_or_default();
                    let teaches = |vote: &Vote| {
                        record
                            .unit
                            .as_ref()
                            .is_some_and(|unit| of_unit(unit).lesson(answer_of(vote)).is_some())
                    };
                    match judge.verdict(&record) {
                        // Only the scheduler can teach the books.
                        Verdict::Settled(votes) if teaches(votes[0]) => contested.push(index),
                        Verdict::Wanted(want) => {
                            if let Some(need) = self.need(index, want) {
                                self.queue.push(need, index);
                            }
                        }
                        Verdict::Settled(votes) => {
                            self.tally.units_reused += u64::from(is_loading && self.is_own(index));
                            let state = self.count(index, &votes);
                            replay.order.push(Reverse((votes[0].sequence, index)));
                            replay.answers.insert(index, (votes[0].clone(), state));
                        }
                        Verdict::Outvoted { .. } | Verdict::Disputed(..) | Verdict::Undecided => {
                            contested.push(index);
                        }
                    }
                }
            }
            let Some(Reverse((_, index))) = replay.order.pop() else { return Ok(contested) };
            if let Some((vote, state)) = replay.answers.remove(&index) {
                self.absorb(index, &vote, state);
            }
        }
    }

    /// Takes up the plan's agenda, and returns the new units that it still wants.
    fn follow_agenda(&mut self, replay: &mut Replay) -> Vec<NewUnit> {
        let agenda = self.plan.agenda();
        self.has_ended = agenda.has_ended;
        self.is_contradicted = agenda.is_disputed;
        self.released.extend(agenda.released);
        let mut new = Vec::new();
        for index in self.slots.len() as u32..agenda.unit_count {
            let handling = self.plan.handling(index);
            let role = handling.as_ref().map(|handling| handling.role);
            self.slots.push(Slot { state: UnitState::Open, role });
            self.tally.units += u64::from(self.is_own(index));
            let Some((handling, unit)) = handling.zip(self.plan.unit(index)) else { continue };
            self.waits_for_answers |= handling.is_awaited;
            self.host = handling.demand.host;
            new.push(NewUnit { key: of_unit(&unit).key(), index, method: handling.demand.method });
        }
        for index in agenda.dropped {
            // One whose answer waits has been counted as done.
            let is_counted = replay.answers.remove(&index).is_some();
            self.tally.units -= u64::from(!is_counted && self.is_own(index));
            self.close(index, UnitState::Unchecked);
            self.dropped.push(index);
        }
        new.retain(|unit| self.is_settled(unit.index) == Some(false));
        new
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NewUnit {
    key: UnitKey,
    index: u32,
    method: Method,
}
