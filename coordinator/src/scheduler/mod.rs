//! Every decision of the coordinator, as plain state with the clock passed in.
//!
//! Changes are staged in the store as they are made. The owner calls [`Scheduler::commit`] before it
//! shows any result to anyone, so nothing is ever acknowledged that a crash could take back.
//!
//! Invariant: each unsettled unit of a loaded job is leased, or is in the job's queue; a team's is
//! always in it. Queues may
//! hold stale entries, so a unit is judged again from the store before it is leased.

mod affinity;
mod answers;
mod blobs;
mod control;
mod disputes;
mod import;
mod jobs;
mod leases;
mod leasing;
mod lessons;
mod listing;
mod load;
mod long_units;
mod monitor;
mod overtaking;
mod pace;
mod past;
mod positions;
mod queue;
mod redo;
mod roster;
mod run;
mod speed;
mod submit;
mod tables;
mod tally;
mod teams;
#[cfg(test)]
mod tests;
mod timekeeping;
mod views;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use qfarm_blobs::BlobName;
use qfarm_proto::pb::{Job, JobState, ListTablesReply};
use qfarm_store::{Lessons, Reader, Store, StoreError, Syllabus};

use self::leases::Leases;
use self::load::Loading;
pub(crate) use self::load::{LoadOrder, Loaded, Surroundings, stored_networks};
use self::monitor::{Monitor, Pulse};
use self::roster::Roster;
pub(crate) use self::run::Run;
pub(crate) use self::views::Census;
pub use self::views::{JobDetails, JobView, Overview};
use crate::library::Library;
use crate::relay::Relay;
use crate::settings::{Mode, Settings};
use crate::standings::Standings;
use crate::stock::Stock;

pub(crate) type JobId = u64;
pub(crate) type SessionId = u64;

/// A unit, by its job and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct UnitId {
    job: JobId,
    index: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// Time for which the scheduler has been listening. Deadlines are set in this.
    pub(crate) now: Duration,
    /// Milliseconds since 1970, for the record.
    pub(crate) wall_ms: u64,
}

pub(crate) struct Scheduler {
    settings: Settings,
    store: Store,
    clock: Clock,
    random: fastrand::Rng,
    standings: Standings,
    roster: Roster,
    leases: Leases,
    pub(crate) relay: Relay,
    library: Library,
    /// The lessons as of the last commit.
    committed: Syllabus,
    pub(crate) stock: Stock,
    /// Blobs that no job in memory needs any more.
    released: Vec<BlobName>,
    /// How often each job has lost each blob.
    losses: BTreeMap<(JobId, BlobName), u32>,
    /// The jobs that keep tables or are to, and perhaps some that are removed.
    keepers: BTreeSet<JobId>,
    /// What the store's list of tables says.
    listed: ListTablesReply,
    /// The jobs that are in memory. All others are only in the store.
    active: BTreeMap<JobId, Active>,
    load_orders: Vec<LoadOrder>,
    /// Numbers each load, so that one that has been overtaken is known.
    last_load: u64,
    /// The `service` of the job that was last given a unit. A job that had nothing to give out
    /// rejoins here, and cannot save up.
    service_floor: f64,
    /// The jobs that have been disputed, once that has been needed. It takes reading them all.
    disputed: Option<BTreeSet<JobId>>,
    monitor: Monitor,
}

struct Active {
    record: Job,
    /// `None` while the load numbered `load` is under way.
    run: Option<Run>,
    load: u64,
    _loading: Loading,
    /// When it was put in memory.
    started: Duration,
    /// The seconds of one core for all of it, once its kind has been asked.
    forecast: Option<Option<f64>>,
    /// Workers' seconds that it has had, divided by its priority's weight.
    service: f64,
    /// How much of its time limit it has used.
    spent: Duration,
    last_watched: Duration,
    last_saved: Duration,
    pulse: Pulse,
}

impl Scheduler {
    pub(crate) fn new(
        store: Store,
        stock: Stock,
        settings: Settings,
        seed: u64,
    ) -> Result<Scheduler, StoreError> {
        let mut scheduler = Scheduler {
            standings: Standings::read(&store.reader())?,
            library: Library::new(store.reader()),
            committed: store.syllabus()?,
            roster: Roster::new(settings.lease),
            settings,
            store,
            clock: Clock::default(),
            random: fastrand::Rng::with_seed(seed),
            leases: Leases::default(),
            relay: Relay::default(),
            stock,
            released: Vec::new(),
            losses: BTreeMap::new(),
            keepers: BTreeSet::new(),
            listed: ListTablesReply::default(),
            active: BTreeMap::new(),
            load_orders: Vec::new(),
            last_load: 0,
            service_floor: 0.0,
            disputed: None,
            monitor: Monitor::default(),
        };
        scheduler.library.withdraw_stale_files()?;
        scheduler.find_keepers()?;
        if scheduler.settings.mode == Mode::Farm {
            for job in scheduler.reader().jobs(0) {
                let job = job?;
                if job.state() == JobState::Running {
                    scheduler.start(job);
                } else {
                    scheduler.redo_if_tainted(job);
                }
            }
        }
        Ok(scheduler)
    }

    pub(crate) fn reader(&self) -> Reader {
        self.store.reader()
    }

    pub(crate) fn set_clock(&mut self, clock: Clock) -> Result<(), StoreError> {
        let before = std::mem::replace(&mut self.clock, clock);
        let elapsed = clock.now.saturating_sub(before.now);
        self.charge_teams(elapsed);
        self.keep_time(elapsed)
    }

    /// Acts on deadlines. Call it a few times a second.
    pub(crate) fn tick(&mut self) -> Result<(), StoreError> {
        self.end_silent_sessions()?;
        self.expire_leases()?;
        self.duplicate_stragglers();
        self.balance_teams();
        self.tend_teams();
        self.tend_jobs();
        self.make_a_forecast();
        self.sample();
        Ok(())
    }

    pub(crate) fn staged(&self) -> usize {
        self.store.staged()
    }

    /// Slow work for another thread. Each result goes to [`Scheduler::loaded`].
    pub(crate) fn take_load_orders(&mut self) -> Vec<LoadOrder> {
        std::mem::take(&mut self.load_orders)
    }

    pub(crate) fn is_preparing(&self, job: JobId) -> bool {
        self.active.get(&job).is_some_and(|active| active.run.is_none())
    }

    fn run(&self, job: JobId) -> Option<&Run> {
        self.active.get(&job)?.run.as_ref()
    }

    fn run_mut(&mut self, job: JobId) -> Option<&mut Run> {
        self.active.get_mut(&job)?.run.as_mut()
    }
}
