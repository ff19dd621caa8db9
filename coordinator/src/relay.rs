//! Carries notes between the workers of each team. It is beside the scheduler, and waits for no commit:
//! a note that is lost costs some work, and never a result.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use qfarm_kinds::team::{NOTE_BYTES, Throttle, standing_of};
use qfarm_proto::pb::{Informant, Mail, ShareReply, ShareRequest};

use crate::scheduler::{JobId, SessionId};
use crate::telemetry;

/// A worker that is further behind than this misses notes.
const LOG_BYTES: usize = 2 << 20;
/// One that has not asked for this long is no part of the budget.
const ABSENT: Duration = Duration::from_secs(1);
/// For a worker that has nobody to share with.
const LONE_PAUSE: Duration = Duration::from_millis(50);
/// So many positions wait for the store.
const MOST_FOUND: usize = 1 << 17;

#[derive(Clone, Default)]
pub(crate) struct Relay(Arc<Mutex<BTreeMap<JobId, Circle>>>);

/// The team of one job.
struct Circle {
    shelf: u64,
    era: u64,
    opened: Instant,
    seats: BTreeMap<SessionId, Seat>,
    /// The latest mail, each with its sender, and the number of the first.
    log: VecDeque<(SessionId, Vec<u8>)>,
    first: u64,
    log_bytes: usize,
    throttle: Throttle,
    /// The seats that are present, and when they were counted.
    crews: usize,
    counted: Duration,
    /// All whose notes were passed on, with their epochs.
    informants: BTreeMap<String, u32>,
    /// By its hash.
    found: HashMap<u64, Found>,
    nodes: u64,
    recollection: Recollection,
}

struct Seat {
    worker: Arc<Informant>,
    /// The number of the mail that it gets next.
    cursor: u64,
    last_asked: Option<Duration>,
    /// Among those that are present.
    place: u32,
}

/// A position that is to be stored.
pub(crate) struct Found {
    pub(crate) finding: u64,
    pub(crate) by: Arc<Informant>,
}

/// The stored positions as notes, and when they were read. All who join at once share one reading.
pub(crate) type Recollection = Arc<tokio::sync::Mutex<Option<(Instant, Arc<Vec<u8>>)>>>;

impl Relay {
    fn circles(&self) -> MutexGuard<'_, BTreeMap<JobId, Circle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets `session` share in the team of `job`, which is opened if need be.
    pub(crate) fn admit(
        &self,
        job: JobId,
        shelf: u64,
        era: u64,
        session: SessionId,
        worker: Informant,
    ) {
        let mut circles = self.circles();
        let circle = circles.entry(job).or_insert_with(|| Circle::new(shelf, era));
        let seat =
            Seat { worker: Arc::new(worker), cursor: circle.first, last_asked: None, place: 0 };
        circle.seats.entry(session).or_insert(seat);
    }

    pub(crate) fn expel(&self, session: SessionId) {
        for circle in self.circles().values_mut() {
            circle.seats.remove(&session);
        }
    }

    pub(crate) fn close(&self, job: JobId) {
        self.circles().remove(&job);
    }

    /// Those that have a team.
    pub(crate) fn jobs(&self) -> Vec<JobId> {
        self.circles().keys().copied().collect()
    }

    pub(crate) fn share(&self, request: ShareRequest) -> ShareReply {
        let ShareRequest { session, job, era, mail } = request;
        let mut circles = self.circles();
        let circle = circles.get_mut(&job).filter(|circle| circle.era == era);
        let reply = circle.and_then(|circle| circle.share(session, mail.unwrap_or_default()));
        reply.unwrap_or(ShareReply {
            pause_us: LONE_PAUSE.as_micros() as u32,
            ..ShareReply::default()
        })
    }

    /// Takes the mail that came with an answer.
    pub(crate) fn post(&self, job: JobId, session: SessionId, mail: Mail) {
        if let Some(circle) = self.circles().get_mut(&job) {
            circle.post(session, mail);
        }
    }

    /// The workers other than `author` whose notes an answer to `job` may rest on.
    pub(crate) fn informants(&self, job: JobId, author: &str) -> Vec<Informant> {
        let circles = self.circles();
        let all = circles.get(&job).into_iter().flat_map(|circle| &circle.informants);
        let others = all.filter(|(worker, _)| *worker != author);
        others.map(|(worker, &epoch)| Informant { worker: worker.clone(), epoch }).collect()
    }

    /// The nodes that the team has searched since this was last asked.
    pub(crate) fn take_nodes(&self, job: JobId) -> u64 {
        self.circles().get_mut(&job).map_or(0, |circle| std::mem::take(&mut circle.nodes))
    }

    /// Its shelf, and the positions for that since this was last asked.
    pub(crate) fn take_found(&self, job: JobId) -> Option<(u64, HashMap<u64, Found>)> {
        self.circles().get_mut(&job).map(|circle| (circle.shelf, std::mem::take(&mut circle.found)))
    }

    /// The shelf of a team in which `session` has a seat, and what has been read of it.
    pub(crate) fn recollection(
        &self,
        job: JobId,
        session: SessionId,
    ) -> Option<(u64, Recollection)> {
        let circles = self.circles();
        let circle = circles.get(&job).filter(|circle| circle.seats.contains_key(&session))?;
        Some((circle.shelf, circle.recollection.clone()))
    }
}

impl Circle {
    fn new(shelf: u64, era: u64) -> Circle {
        Circle {
            shelf,
            era,
            opened: Instant::now(),
            seats: BTreeMap::new(),
            log: VecDeque::new(),
            first: 0,
            log_bytes: 0,
            throttle: Throttle::new(Duration::ZERO),
            crews: 0,
            counted: Duration::ZERO,
            informants: BTreeMap::new(),
            found: HashMap::new(),
            nodes: 0,
            recollection: Recollection::default(),
        }
    }

    fn share(&mut self, session: SessionId, mail: Mail) -> Option<ShareReply> {
        let now = self.opened.elapsed();
        let last_asked = self.seats.get_mut(&session)?.last_asked.replace(now);
        let is_absent = |asked: Option<Duration>| asked.is_none_or(|asked| now > asked + ABSENT);
        if is_absent(last_asked) || now > self.counted + ABSENT / 4 {
            // One that has yet to ask for the first time is about to.
            let is_present =
                |seat: &&mut Seat| seat.last_asked.is_none() || !is_absent(seat.last_asked);
            self.crews = 0;
            for seat in self.seats.values_mut().filter(is_present) {
                seat.place = self.crews as u32;
                self.crews += 1;
            }
            self.counted = now;
        }
        let least_depth =
            self.throttle.note(mail.notes.len() + mail.positions.len(), self.crews, now);
        self.post(session, mail);

        let next = self.first + self.log.len() as u64;
        let cursor = std::mem::replace(&mut self.seats.get_mut(&session)?.cursor, next);
        let mut notes = Vec::new();
        for (_, mail) in self
            .log
            .range(cursor.saturating_sub(self.first) as usize..)
            .filter(|(sender, _)| *sender != session)
        {
            notes.extend_from_slice(mail);
        }
        telemetry::count_notes(notes.len() / NOTE_BYTES);
        let (least_depth, pause) = match self.crews {
            ..=1 => (0, LONE_PAUSE),
            crews => (least_depth, Throttle::interval(crews)),
        };
        Some(ShareReply {
            notes,
            least_depth,
            pause_us: pause.as_micros() as u32,
            place: self.seats.get(&session)?.place,
            workers: self.crews as u32,
        })
    }

    fn post(&mut self, session: SessionId, Mail { mut notes, positions, nodes }: Mail) {
        let Some(Seat { worker, .. }) = self.seats.get(&session) else { return };
        self.nodes = self.nodes.saturating_add(nodes.min(u32::MAX.into()));
        let (positions, _) = positions.as_chunks::<NOTE_BYTES>();
        for &note in positions {
            let both = u128::from_le_bytes(note);
            let hash = both as u64;
            let finding = (both >> 64) as u64;
            let is_better = match self.found.get(&hash) {
                Some(known) => standing_of(finding) >= standing_of(known.finding),
                None => standing_of(finding).is_some() && self.found.len() < MOST_FOUND,
            };
            if is_better {
                self.found.insert(hash, Found { finding, by: worker.clone() });
            }
        }
        notes.truncate(notes.len() - notes.len() % NOTE_BYTES);
        notes.extend_from_slice(positions.as_flattened());
        if notes.is_empty() {
            return;
        }
        if !self.informants.contains_key(&worker.worker) {
            self.informants.insert(worker.worker.clone(), worker.epoch);
        }
        self.log_bytes += notes.len();
        self.log.push_back((session, notes));
        while let Some((_, oldest)) = self.log.pop_front_if(|_| self.log_bytes > LOG_BYTES) {
            self.log_bytes -= oldest.len();
            self.first += 1;
        }
    }
}
