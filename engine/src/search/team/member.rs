//! What one thread knows of its team while it searches.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use hashbrown::HashMap;

use super::claims::{Claim, Job};
use super::crew::{Crew, Mail};
use super::note::Note;
use super::steps::Attempt;
use crate::search::MAX_DEPTH;
use crate::search::negamax::Place;
use crate::search::table::{Bound, Entry, Table};

/// An entry is kept if it is within so many plies of the root's depth, and no shallower than the
/// second figure. So each depth keeps about as many as the last, however long it takes.
const KEPT_PLIES: i32 = 11;
const LEAST_KEPT: i32 = 5;

/// A visit takes about as long as a node, and so does listing so many moves, or looking up so many claims.
const LISTED_PER_TICK: usize = 4;
const LOOKUPS_PER_TICK: usize = 64;
/// Past so many lists of moves, all are forgotten.
const MOST_LISTS: usize = 1024;
/// One wait takes so many ticks, or a note's delay divided by the second figure.
const SHORTEST_REST: u64 = 4;
const RESTS_PER_DELAY: u64 = 8;
/// A member searches a move that another has, once it has been without work for so many delays, and
/// for so many times the nodes of the smallest claim.
const DELAYS_OF_PATIENCE: u64 = 3;
const CLAIMS_OF_PATIENCE: u64 = 16;
/// Of each eight members, these are scouts.
const SCOUTS: [usize; 3] = [3, 5, 7];
/// Each ply about doubles a search. One that is so many plies short of a delay is over before another
/// crew could hear of its claim.
const PLIES_SHORT_OF_DELAY: i32 = 3;
/// Within a crew, a shallower one is not worth the looking.
const LEAST_CLAIMED_IN_CREW: i32 = 6;

/// How time passes for a member. A tick is the time of one node.
pub(super) trait Pace {
    /// Is told of the ticks that have passed, and gives those until it is next asked, or none if the
    /// member is to stop.
    fn proceed(&self, ticks: u64) -> Option<u64>;

    /// The member has nothing to do for about so many ticks.
    fn rest(&self, ticks: u64);
}

/// What a node's moves depend on: its key, its depth, and whether it is on the main line.
pub(super) type List = (u64, i32, bool);

/// A node of the present line that others may share.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) key: u64,
    pub(super) depth: i32,
    pub(super) alpha: i32,
    pub(super) beta: i32,
    pub(super) ply: i32,
    /// The move that is being searched from it, and its claim when that began.
    pub(super) watched: Option<(Job, Claim)>,
}

pub(in crate::search) struct Member<'a> {
    pub(super) crew: &'a Crew,
    pub(super) name: u16,
    /// It searches a ply deeper than it is asked to.
    pub(super) is_scout: bool,
    /// How many of the crew search.
    threads: usize,
    pace: &'a dyn Pace,
    pub(super) dice: Rng,
    /// The root's first.
    pub(super) frames: Vec<Frame>,
    /// The frame to which the search is returning, as what lies below it has become needless.
    pub(super) recalled_to: Option<usize>,
    /// It has found no work, and so takes a node's later moves one failure sooner.
    pub(super) is_bold: bool,
    /// The ticks in which it has searched no node, and those when it last had work.
    idle_ticks: u64,
    idle_since: u64,
    /// The moves of the nodes that it has visited, which it mostly passes again.
    lists: HashMap<List, Vec<Attempt>>,
    /// Its ticks at the last poll, and at the next.
    polled: u64,
    next_poll: u64,
    /// Other crews hear of no shallower entry, and of no shallower claim.
    least_told: i32,
    least_announced: i32,
    least_kept: i32,
    /// A move that is searched less deeply is not claimed.
    pub(in crate::search) least_claimed: i32,
    counted: u64,
    mail: Mail,
}

impl<'a> Member<'a> {
    /// The one with `number` of so many `threads`, for probes of up to `depth`.
    pub(super) fn new(
        crew: &'a Crew,
        number: usize,
        threads: usize,
        depth: u32,
        pace: &'a dyn Pace,
    ) -> Member<'a> {
        let name = crew.name.wrapping_add(number as u16);
        let least_kept = match crew.keeps {
            true => LEAST_KEPT.max(depth as i32 - KEPT_PLIES),
            false => i32::MAX,
        };
        // It takes every crew to be as large as its own.
        let place = crew.place.load(Relaxed) * threads + number;
        let has_scouts = crew.crews.load(Relaxed) * threads > SCOUTS[0];
        let mut member = Member {
            is_scout: has_scouts && SCOUTS.contains(&(place % 8)),
            crew,
            name,
            threads,
            pace,
            dice: Rng::with_seed(u64::from(name) ^ crew.nodes.load(Relaxed) << 16),
            frames: Vec::new(),
            recalled_to: None,
            is_bold: false,
            idle_ticks: 0,
            idle_since: 0,
            lists: HashMap::new(),
            polled: 0,
            next_poll: 0,
            least_told: 0,
            least_announced: 0,
            least_kept,
            least_claimed: 0,
            counted: 0,
            mail: Mail::default(),
        };
        member.read_orders();
        member
    }

    fn read_orders(&mut self) {
        self.least_told = self.crew.least_told.load(Relaxed);
        let delay = self.crew.delay.load(Relaxed).max(1);
        self.least_announced = self.least_told.max(delay.ilog2() as i32 - PLIES_SHORT_OF_DELAY);
        self.least_claimed = match self.threads {
            1 => self.least_announced,
            _ => LEAST_CLAIMED_IN_CREW,
        };
    }

    pub(super) fn has_company(&self) -> bool {
        self.threads > 1 || self.has_other_crews()
    }

    fn has_other_crews(&self) -> bool {
        self.least_told <= MAX_DEPTH as i32
    }

    /// Whether the member `owner` lets this one know of its claims below a search to `depth`.
    pub(super) fn can_help(&self, owner: u16, depth: i32) -> bool {
        let is_mate = usize::from(owner.wrapping_sub(self.crew.name)) < self.threads;
        depth
            > if is_mate {
                self.least_claimed
            } else {
                self.least_claimed.max(self.least_announced)
            }
    }

    pub(super) fn note_work(&mut self) {
        self.idle_since = self.idle_ticks;
        self.is_bold = false;
    }

    pub(super) fn note_visit(&mut self) {
        self.idle_ticks += 1;
    }

    pub(super) fn note_lookups(&mut self, lookups: usize) {
        self.idle_ticks += (lookups / LOOKUPS_PER_TICK) as u64;
    }

    pub(super) fn listed(&self, list: List) -> Option<&[Attempt]> {
        self.lists.get(&list).map(Vec::as_slice)
    }

    pub(super) fn note_list(&mut self, list: List, attempts: Vec<Attempt>) {
        self.idle_ticks += (attempts.len() / LISTED_PER_TICK) as u64;
        if self.lists.len() >= MOST_LISTS {
            self.lists.clear();
        }
        self.lists.insert(list, attempts);
    }

    /// Waits a moment, and says whether it has been without work for too long.
    pub(super) fn rest(&mut self) -> bool {
        let delay = self.crew.delay.load(Relaxed);
        let ticks = SHORTEST_REST.max(delay / RESTS_PER_DELAY);
        self.pace.rest(ticks);
        self.idle_ticks += ticks;
        self.is_bold = true;
        let smallest_claim = 1 << self.least_claimed.min(LEAST_CLAIMED_IN_CREW);
        self.idle_ticks - self.idle_since
            > DELAYS_OF_PATIENCE * delay + CLAIMS_OF_PATIENCE * smallest_claim
    }

    /// Whether a move from `place` is claimed, if the position after it is searched to `depth`.
    pub(super) fn claims_at(&self, depth: i32, place: Place) -> bool {
        depth >= self.least_claimed || place.ply == 0 && self.has_company()
    }

    /// Makes a claim about such a move.
    pub(super) fn claim(&mut self, job: Job, claim: Claim, depth: i32, place: Place) {
        self.crew.claims.put(job, claim);
        if depth >= self.least_announced || place.ply == 0 && self.has_other_crews() {
            Note::Claim(job, claim).write(&mut self.mail.notes);
        }
    }

    /// Passes on an entry that it has made. Exact ones are few, and spell out the variations.
    #[inline(always)]
    pub(in crate::search) fn tell(&mut self, key: u64, entry: Entry) {
        if entry.depth >= self.least_kept && entry.bound != Bound::None {
            self.keep(key, entry);
        } else if entry.depth >= self.least_told
            || entry.bound == Bound::Exact && self.has_other_crews()
        {
            Note::Entry(key, entry).write(&mut self.mail.notes);
        }
    }

    pub(super) fn keep(&mut self, key: u64, entry: Entry) {
        Note::Entry(key, entry).write(&mut self.mail.positions);
    }

    /// Hands over its mail, and the count of its `nodes`.
    pub(super) fn report(&mut self, nodes: u64) {
        if !self.mail.notes.is_empty() || !self.mail.positions.is_empty() {
            self.crew.post(&mut self.mail);
        }
        self.crew.count(nodes - std::mem::replace(&mut self.counted, nodes));
    }

    /// Its count of nodes at which it is to be polled.
    #[inline(always)]
    pub(in crate::search) fn due_at(&self) -> u64 {
        self.next_poll.saturating_sub(self.idle_ticks)
    }

    /// Reports, and says whether its work is still needed.
    #[inline(never)]
    pub(in crate::search) fn poll(&mut self, table: &Table, nodes: u64) -> bool {
        self.report(nodes);
        let now = nodes + self.idle_ticks;
        let Some(ticks) = self.pace.proceed(now - std::mem::replace(&mut self.polled, now)) else {
            return false;
        };
        self.next_poll = now + ticks;
        self.read_orders();
        let is_needless = |frame: &Frame| {
            let has_changed =
                |(job, seen)| self.crew.claims.get(job).is_some_and(|now| now != seen);
            frame.settled_by(table).is_some() || frame.watched.is_some_and(has_changed)
        };
        self.recalled_to = self.frames.iter().position(is_needless);
        self.recalled_to.is_none()
    }
}

impl Frame {
    /// Its score, if another member has found that.
    pub(super) fn settled_by(&self, table: &Table) -> Option<i32> {
        let entry = table.get(self.key).filter(|entry| entry.depth >= self.depth)?;
        entry.beyond(self.alpha, self.beta, self.ply)
    }
}
