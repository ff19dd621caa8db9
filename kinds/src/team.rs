//! What a coordinator and a worker need for units that a team searches together.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use qfarm_engine::Control;
use qfarm_engine::search::Search;
use qfarm_engine::search::team::{self, Crew};
pub use qfarm_engine::search::team::{NOTE_BYTES, Throttle, standing_of};
use qfarm_proto::pb::{Mail, ShareReply};

/// A search starts cold rather than wait longer for the stored positions.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_micros(200);
/// A link whose job has had no task for this long is dropped.
const KEPT: Duration = Duration::from_secs(60);
/// What a note takes on its way, beside its waits for an exchange.
const TRANSIT: Duration = Duration::from_millis(2);

/// A worker's end of one job's team: between the threads that search, and the talk with the coordinator.
pub struct Link {
    /// That of the job's tasks.
    pub era: u64,
    seat: Mutex<Option<Arc<Seat>>>,
}

/// A crew at one table.
pub struct Seat {
    pub(crate) crew: Crew,
    /// The worker may drop the table to make room.
    search: Weak<Search>,
    /// A hash of the game that it searches, on which its claims depend.
    game: u64,
    is_warm: AtomicBool,
}

impl Link {
    /// Its crew, once a task has started.
    pub fn seat(&self) -> Option<Arc<Seat>> {
        lock(&self.seat).clone()
    }

    /// The crew for `search` of `game`. It waits until that has heard the stored positions.
    pub(crate) fn take_seat(
        &self,
        search: &Arc<Search>,
        game: u64,
        control: &Control,
    ) -> Arc<Seat> {
        let search = Arc::downgrade(search);
        let seat = {
            let mut seat = lock(&self.seat);
            seat.take_if(|seat| !seat.search.ptr_eq(&search) || seat.game != game);
            let new = || Seat {
                crew: Crew::new(team::any_name(), true),
                search,
                game,
                is_warm: false.into(),
            };
            seat.get_or_insert_with(|| Arc::new(new())).clone()
        };
        let began = Instant::now();
        while !seat.is_warm() && began.elapsed() < PATIENCE && control.proceed() {
            std::thread::sleep(POLL);
        }
        seat
    }
}

impl Seat {
    /// Whether it has heard the stored positions.
    pub fn is_warm(&self) -> bool {
        self.is_warm.load(Relaxed)
    }

    /// It has heard them all.
    pub fn note_warm(&self) {
        self.is_warm.store(true, Relaxed);
    }

    /// All that it has to tell.
    pub fn take_mail(&self) -> Mail {
        let team::Mail { notes, positions, nodes } = self.crew.take_mail();
        Mail { notes, positions, nodes }
    }

    /// Takes in other workers' notes, or stored positions.
    pub fn hear(&self, notes: &[u8]) {
        if let Some(search) = self.search.upgrade() {
            self.crew.hear(&search, notes);
        }
    }

    /// Takes in the reply to its mail.
    pub fn obey(&self, reply: &ShareReply) {
        self.hear(&reply.notes);
        self.crew.take_place(reply.place as usize, reply.workers.max(1) as usize);
        let delay = Duration::from_micros(reply.pause_us.into()) + TRANSIT;
        match reply.least_depth {
            0 => self.crew.tell_from(u32::MAX, 0),
            depth => self.crew.tell_from(depth, delay.div_duration_f64(team::TICK) as u64),
        }
    }
}

/// A worker's links.
#[derive(Default)]
pub struct Links(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The latest of any task.
    era: u64,
    /// By job, with the time when each was last needed.
    links: BTreeMap<u64, (Arc<Link>, Instant)>,
}

impl Links {
    /// That of `job`, if it has had a task.
    pub fn get(&self, job: u64) -> Option<Arc<Link>> {
        let mut known = lock(&self.0);
        let (link, needed) = known.links.get_mut(&job)?;
        *needed = Instant::now();
        Some(link.clone())
    }

    /// The link for a task of `job`. If its `era` is a new one, `forget` is called first.
    pub(crate) fn open(&self, job: u64, era: u64, forget: impl FnOnce()) -> Arc<Link> {
        let mut known = lock(&self.0);
        if ![0, era].contains(&std::mem::replace(&mut known.era, era)) {
            forget();
        }
        known.links.retain(|_, (link, needed)| link.era == era && needed.elapsed() < KEPT);
        let new = || (Arc::new(Link { era, seat: Mutex::default() }), Instant::now());
        known.links.entry(job).or_insert_with(new).0.clone()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
