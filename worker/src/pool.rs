//! The worker's threads, and the tasks that it holds. The threads feed themselves, so they work on
//! while the coordinator is away.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use prost::Message;
use qfarm_engine::Control;
use qfarm_kinds::{Workbench, of_unit};
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Answer, Task, TaskProgress, TaskResult, Ticket};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Notify, oneshot};

use crate::telemetry::{Meter, TaskCounts};
use crate::{Settings, WorkerError};

/// Half of what a message may hold.
const MAX_REPORT_BYTES: usize = 2 << 20;
/// When no thread has come free for this long, other jobs get extra threads: one each, up to a few.
const STUCK: Duration = Duration::from_secs(2);
const EXTRA_THREADS: usize = 4;

pub(crate) struct Pool {
    threads: ThreadPool,
    pub(crate) workbench: Workbench,
    pub(crate) meter: Meter,
    tasks: Mutex<Tasks>,
    /// Rung for the first result of a report, and for any that should not wait.
    pub(crate) results_ready: Notify,
}

#[derive(Default)]
struct Tasks {
    waiting: VecDeque<Task>,
    running: Vec<Running>,
    /// Kept until they are acknowledged.
    finished: Vec<TaskResult>,
    /// There is progress that no heartbeat has delivered.
    advanced: bool,
    /// When a thread of the pool last took a task.
    last_start: Option<Instant>,
}

struct Running {
    ticket: Option<Ticket>,
    control: Control,
    /// It has a thread of its own, beside the pool.
    extra: bool,
    /// It takes most of the memory, so no other such task may start.
    is_long: bool,
    /// Its result is not wanted.
    revoked: bool,
}

impl Tasks {
    fn running(&self, extra: bool) -> usize {
        self.running.iter().filter(|running| running.extra == extra).count()
    }

    fn counts(&self) -> TaskCounts {
        TaskCounts {
            waiting: self.waiting.len(),
            running: self.running.len(),
            finished: self.finished.len(),
        }
    }

    fn first_of_an_unserved_job(&self) -> Option<usize> {
        let job = |ticket: &Option<Ticket>| ticket.as_ref().map(|ticket| ticket.job);
        let is_served = |task: &Task| {
            self.running.iter().any(|running| job(&running.ticket) == job(&task.ticket))
        };
        self.waiting.iter().position(|task| task.memory == 0 && !is_served(task))
    }

    fn take_next(&mut self) -> Option<Task> {
        let has_long = self.running.iter().any(|running| running.is_long);
        let at = self.waiting.iter().position(|task| task.memory == 0 || !has_long)?;
        self.waiting.remove(at)
    }

    fn started(&self) -> impl Iterator<Item = &Ticket> {
        let running = self
            .running
            .iter()
            .filter(|running| !running.revoked)
            .flat_map(|running| &running.ticket);
        running.chain(self.finished.iter().flat_map(|result| &result.ticket))
    }

    fn all(&self) -> impl Iterator<Item = &Ticket> {
        self.started().chain(self.waiting.iter().flat_map(|task| &task.ticket))
    }
}

fn thread_pool(threads: usize) -> Result<ThreadPool, WorkerError> {
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("compute-{n}"));
    builder.build().map_err(|error| WorkerError::Resources(error.to_string()))
}

impl Pool {
    pub(crate) fn new(settings: &Settings) -> Result<Arc<Pool>, WorkerError> {
        Ok(Arc::new(Pool {
            threads: thread_pool(settings.equipment.threads)?,
            workbench: Workbench::new(settings.equipment.clone()),
            meter: Meter::new(settings),
            tasks: Mutex::default(),
            results_ready: Notify::new(),
        }))
    }

    fn tasks(&self) -> MutexGuard<'_, Tasks> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Answers the self-test on a thread of its own, as the others may be deep in long units.
    pub(crate) async fn self_test(
        self: &Arc<Self>,
        tasks: Vec<Task>,
    ) -> Result<Vec<Answer>, WorkerError> {
        let pool = self.clone();
        let (sender, answers) = oneshot::channel();
        thread_pool(1)?.spawn(move || {
            // An empty answer declines a case, which costs the worker that method or its admission.
            let answer = |task| pool.workbench.answer(task, &Control::new()).unwrap_or_default();
            let _ = sender.send(tasks.iter().map(answer).collect());
        });
        answers
            .await
            .map_err(|_| WorkerError::Resources("the self-test's thread has failed".into()))
    }

    pub(crate) fn add(self: &Arc<Self>, new: Vec<Task>) {
        let mut tasks = self.tasks();
        // A restarted coordinator may lease what this worker still holds.
        let held: HashSet<Ticket> = tasks.all().cloned().collect();
        let is_new =
            |task: &Task| task.ticket.as_ref().is_some_and(|ticket| !held.contains(ticket));
        tasks.waiting.extend(new.into_iter().filter(is_new));
        self.fill_threads(&mut tasks);
    }

    /// One task a thread. A thread that has none helps the others with theirs, and a long task gets all.
    fn fill_threads(self: &Arc<Self>, tasks: &mut Tasks) {
        while tasks.running(false) < self.threads.current_num_threads()
            && !tasks.running.iter().any(|running| running.is_long && !running.revoked)
            && let Some(task) = tasks.take_next()
        {
            tasks.last_start = Some(Instant::now());
            self.start(tasks, task, &self.threads);
        }
        while tasks.last_start.is_some_and(|start| start.elapsed() > STUCK)
            && tasks.running(true) < EXTRA_THREADS
            && let Some(at) = tasks.first_of_an_unserved_job()
            && let Ok(thread) = thread_pool(1)
            && let Some(task) = tasks.waiting.remove(at)
        {
            self.start(tasks, task, &thread);
        }
        self.meter.note_tasks(tasks.counts());
    }

    fn start(self: &Arc<Self>, tasks: &mut Tasks, task: Task, threads: &ThreadPool) {
        let pool = self.clone();
        let control = Control::new();
        tasks.running.push(Running {
            ticket: task.ticket.clone(),
            control: control.clone(),
            extra: !std::ptr::eq(threads, &self.threads),
            is_long: task.memory > 0,
            revoked: false,
        });
        threads.spawn(move || {
            let started = Instant::now();
            let answer = pool.workbench.answer(&task, &control);
            let time = started.elapsed();
            let ending = if answer.is_ok() { "answered" } else { "failed" };
            let result = TaskResult {
                ticket: task.ticket,
                result: Some(answer.map_or_else(Reported::Failure, Reported::Answer)),
                busy_us: time.as_micros().max(1) as u64,
            };
            let ending = if pool.finish(&control, result) { ending } else { "revoked" };
            if let Some(unit) = &task.unit {
                pool.meter.note_unit(of_unit(unit).algorithm(), ending, time, &control);
            }
        });
    }

    /// Says whether the result is still wanted.
    fn finish(self: &Arc<Self>, control: &Control, result: TaskResult) -> bool {
        let mut tasks = self.tasks();
        let at = tasks.running.iter().position(|running| running.control == *control);
        let is_wanted = at.is_some_and(|at| !tasks.running.swap_remove(at).revoked);
        if is_wanted {
            tasks.finished.push(result);
            tasks.advanced = true;
        }
        self.fill_threads(&mut tasks);
        if tasks.finished.len() == 1 || self.is_running_low(&tasks) {
            self.results_ready.notify_one();
        }
        is_wanted
    }

    fn is_running_low(&self, tasks: &Tasks) -> bool {
        tasks.waiting.len() < 2 * self.threads.current_num_threads()
    }

    /// Whether there is enough work in hand to gather results before reporting them.
    pub(crate) fn can_wait(&self) -> bool {
        !self.is_running_low(&self.tasks())
    }

    /// Copies of the oldest results.
    pub(crate) fn results(&self) -> Vec<TaskResult> {
        let mut bytes = 0;
        let fits = |result: &&TaskResult| {
            bytes += result.encoded_len();
            bytes < MAX_REPORT_BYTES
        };
        self.tasks().finished.iter().take_while(fits).cloned().collect()
    }

    /// Forgets those of the oldest results for which `done` says so.
    pub(crate) fn acknowledge(&self, mut done: impl Iterator<Item = bool>) {
        let mut tasks = self.tasks();
        tasks.finished.retain(|_| !done.next().unwrap_or(false));
        self.meter.note_tasks(tasks.counts());
    }

    pub(crate) fn tickets(&self) -> Vec<Ticket> {
        self.tasks().all().cloned().collect()
    }

    pub(crate) fn progress(&self) -> Vec<TaskProgress> {
        let progress = |running: &Running| TaskProgress {
            ticket: running.ticket.clone(),
            millionths: (running.control.progress() * 1e6) as u32,
        };
        self.tasks().running.iter().filter(|running| running.is_long).map(progress).collect()
    }

    /// Whether any task has advanced since the coordinator last heard that one had.
    pub(crate) fn has_advanced(&self) -> bool {
        let mut tasks = self.tasks();
        tasks.advanced |=
            tasks.running.iter().filter(|running| running.control.take_advanced()).count() > 0;
        tasks.advanced
    }

    /// A heartbeat that said `advanced` has arrived. One that is lost must not use the news up.
    pub(crate) fn note_heard(&self, advanced: bool) {
        self.tasks().advanced &= !advanced;
    }

    pub(crate) fn drop_waiting(&self) {
        self.tasks().waiting.clear();
    }

    /// Gives up the unfinished tasks that `is_revoked` names.
    pub(crate) fn revoke(&self, is_revoked: impl Fn(&Ticket) -> bool) {
        let mut tasks = self.tasks();
        tasks.waiting.retain(|task| !task.ticket.as_ref().is_some_and(&is_revoked));
        for running in &mut tasks.running {
            if running.ticket.as_ref().is_some_and(&is_revoked) {
                running.revoked = true;
                running.control.cancel();
            }
        }
    }
}
