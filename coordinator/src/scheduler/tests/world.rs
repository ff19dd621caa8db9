use std::time::Duration;

use qfarm_blobs::Blobs;
use qfarm_kinds::counting::Perft;
use qfarm_kinds::{SCHEMA, of_outcome, of_unit};
use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Action, BookUnit, ControlRequest, Job, Method, Question, SolveQuestion, SubmitRequest, Unit,
};
use qfarm_rules::Position;
use qfarm_store::{Lessons, Records, Store};

use super::worker::{Conduct, Worker, plain_perft};
use crate::audit;
use crate::scheduler::{Clock, JobId, Loaded, Scheduler};
use crate::settings::{Mode, REFEREE, Settings};
use crate::stock::Stock;

pub(super) const STEP: Duration = Duration::from_millis(100);

/// The scheduler as its owner drives it, and the network before it.
pub(super) struct Coordinator {
    pub(super) settings: Settings,
    pub(super) blobs: Blobs,
    pub(super) random: fastrand::Rng,
    pub(super) now: Duration,
    /// In a thousand calls: how many are lost or repeated, and how many crash the coordinator.
    pub(super) mishaps: (u32, u32),
    /// Each answer that was acknowledged, and its worker.
    pub(super) acknowledged: Vec<(Unit, String)>,
    pub(super) crashes: u32,
    scheduler: Option<Scheduler>,
    started: Duration,
    loads: Vec<(Duration, Loaded)>,
}

impl Coordinator {
    pub(super) fn scheduler(&mut self) -> &mut Scheduler {
        self.scheduler.as_mut().unwrap()
    }

    /// `None` if no reply arrives, whether or not the call took effect.
    pub(super) fn call<T>(&mut self, call: impl Fn(&mut Scheduler) -> T) -> Option<T> {
        let mishap = (self.random.u32(..1000) < self.mishaps.0).then(|| self.random.u8(..3));
        let crash = (self.random.u32(..1000) < self.mishaps.1).then(|| self.random.bool());
        if self.now < self.started || mishap == Some(0) {
            return None;
        }
        if mishap == Some(1) {
            call(self.scheduler());
        }
        let reply = call(self.scheduler());
        // A crash before the commit is also what a full disk comes to.
        if crash != Some(true) {
            self.scheduler().commit().unwrap();
        }
        if crash.is_some() {
            self.crash();
        }
        (crash.is_none() && mishap != Some(2)).then_some(reply)
    }

    pub(super) fn crash(&mut self) {
        let taught = self.scheduler().committed.last;
        let store = self.scheduler.take().unwrap().store.reopen().unwrap();
        assert_eq!(store.syllabus().unwrap().last, taught, "a lesson is lost");
        for (unit, worker) in &self.acknowledged {
            let votes = store.answers(&of_unit(unit).key()).unwrap().unwrap_or_default().votes;
            // A book's unit gives way to its lesson once it is settled.
            let is_taught = unit.arm::<BookUnit>().is_some();
            assert!(
                is_taught || votes.iter().any(|vote| vote.worker == *worker),
                "{worker}'s answer is lost"
            );
        }
        self.scheduler = Some(
            Scheduler::new(
                store,
                Stock::new(self.blobs.clone()),
                self.settings.clone(),
                self.random.u64(..),
            )
            .unwrap(),
        );
        self.started = self.now + STEP * self.random.u32(1..20);
        self.loads.clear();
        self.crashes += 1;
    }

    /// A record with a bad checksum reads as absent.
    pub(super) fn damage_a_record(&mut self) {
        let Some((unit, _)) = self.random.choice(&self.acknowledged).cloned() else { return };
        self.acknowledged.retain(|(other, _)| *other != unit);
        let damaged = of_unit(&unit).key();
        let pruning = self.scheduler().reader().begin_prune().unwrap();
        pruning.finish(&|key, _| key != damaged.as_ref()).unwrap();
    }

    pub(super) fn lose_a_blob(&mut self) {
        let blobs = self.blobs.list().unwrap();
        self.blobs.remove(Vec::from_iter(self.random.choice(blobs).map(|blob| blob.name))).unwrap();
    }

    fn step(&mut self) {
        self.now += STEP;
        let Some(now) = self.now.checked_sub(self.started) else { return };
        let scheduler = self.scheduler.as_mut().unwrap();
        scheduler.set_clock(Clock { now, wall_ms: self.now.as_millis() as u64 }).unwrap();
        scheduler.commit().unwrap();
        // A load reads the store now, and arrives some steps later.
        for order in scheduler.take_load_orders() {
            let due = self.now + STEP * self.random.u32(..4);
            self.loads.push((due, order.carry_out(&scheduler.reader()).unwrap()));
        }
        for (_, loaded) in self.loads.extract_if(.., |(due, _)| *due <= self.now) {
            scheduler.loaded(loaded).unwrap();
        }
        scheduler.tick().unwrap();
        scheduler.commit().unwrap();
        self.blobs.remove(scheduler.take_released()).unwrap();
    }
}

pub(super) struct World {
    pub(super) coordinator: Coordinator,
    /// The first is the referee.
    pub(super) workers: Vec<Worker>,
}

/// A count with a unit for each position two plies down.
pub(super) fn question(board: &str, walls: u8, depth: u32) -> Perft {
    let root = Position::start(board.parse().unwrap(), walls).unwrap();
    Perft { split: Some(2), unit_size: Some(1), ..Perft::new(root, depth) }
}

pub(super) fn solve(board: &str, walls: u8, method: Method) -> Question {
    let fen = Position::start(board.parse().unwrap(), walls).unwrap().fen();
    SolveQuestion { board: board.into(), fen, method: method.into(), ..Default::default() }.into()
}

pub(super) fn exact(question: &Perft) -> String {
    plain_perft(&question.root, question.depth, false).to_string()
}

pub(super) fn total(job: &Job) -> Option<String> {
    job.outcome.as_ref().map(|outcome| of_outcome(outcome).words())
}

impl World {
    pub(super) fn new(seed: u64, spot_checks: f64) -> World {
        let settings =
            Settings { lease: Duration::from_secs(3), spot_checks, ..Settings::new(Mode::Farm) };
        let blobs = Blobs::in_memory();
        let coordinator = Coordinator {
            scheduler: Some(
                Scheduler::new(
                    Store::in_memory(&SCHEMA),
                    Stock::new(blobs.clone()),
                    settings.clone(),
                    seed,
                )
                .unwrap(),
            ),
            settings,
            blobs,
            random: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
            mishaps: (0, 0),
            acknowledged: Vec::new(),
            crashes: 0,
            started: Duration::ZERO,
            loads: Vec::new(),
        };
        World { coordinator, workers: vec![Worker::new(REFEREE, Conduct::Honest, STEP)] }
    }

    pub(super) fn hire(&mut self, name: &str, conduct: Conduct, pace: Duration) {
        self.workers.push(Worker::new(name, conduct, pace));
    }

    pub(super) fn submit(&mut self, question: impl Into<Question>, verify: bool) -> JobId {
        let request =
            SubmitRequest { question: Some(question.into()), verify, ..SubmitRequest::default() };
        let scheduler = self.coordinator.scheduler();
        let id = scheduler.submit(&request).unwrap().id;
        scheduler.commit().unwrap();
        id
    }

    /// Whether the job was in a state to take it.
    pub(super) fn control(&mut self, id: JobId, action: Action) -> bool {
        let scheduler = self.coordinator.scheduler();
        let taken = scheduler.control(ControlRequest { id, action: action.into(), priority: None });
        scheduler.commit().unwrap();
        taken.is_ok()
    }

    pub(super) fn job(&mut self, id: JobId) -> Job {
        let scheduler = self.coordinator.scheduler();
        let job = scheduler.job(id).unwrap();
        assert!(
            job.outcome.is_none() || !scheduler.standings.taints(&job),
            "void answers in {job:?}"
        );
        job
    }

    /// What `store check` finds wrong with the books.
    pub(super) fn problems(&mut self) -> Vec<String> {
        let scheduler = self.coordinator.scheduler();
        scheduler.commit().unwrap();
        let mut audit = Default::default();
        audit::check_books(&scheduler.reader(), &scheduler.books_so_far(), &mut audit).unwrap();
        audit.problems
    }

    pub(super) fn is_quarantined(&mut self, name: &str) -> bool {
        self.coordinator
            .scheduler()
            .standings
            .get(name)
            .is_some_and(|standing| standing.quarantined)
    }

    pub(super) fn step(&mut self) {
        self.coordinator.step();
        let first = self.coordinator.random.usize(..self.workers.len());
        for turn in 0..self.workers.len() {
            let at = (first + turn) % self.workers.len();
            self.workers[at].step(&mut self.coordinator);
        }
    }

    pub(super) fn pass(&mut self, seconds: u32) {
        (0..seconds * 10).for_each(|_| self.step());
    }

    /// Runs until the job has ended, which it must within `seconds`.
    pub(super) fn finish(&mut self, id: JobId, seconds: u32) -> Job {
        for _ in 0..seconds * 10 {
            let job = self.job(id);
            if job.state().has_ended() {
                return job;
            }
            self.step();
        }
        panic!("stuck: {:?}\n{:?}", self.job(id), self.coordinator.scheduler().list_workers(""));
    }
}
