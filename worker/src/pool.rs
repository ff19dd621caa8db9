//! The worker's threads. They feed themselves, so they work on while the coordinator is away.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use qfarm_engine::Control;
use qfarm_kinds::{Mishap, Workbench, of_unit};
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Answer, Task, TaskProgress, TaskResult, Tempo, Ticket};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Notify, oneshot};

use crate::tasks::{LANES, MAIN_LANE, Running, Tasks};
use crate::telemetry::Meter;
use crate::{Settings, WorkerError};

pub(crate) struct Pool {
    threads: usize,
    /// A side lane is made when it is first needed, if the system has the threads.
    lanes: [OnceLock<Option<ThreadPool>>; LANES],
    pub(crate) workbench: Workbench,
    pub(crate) meter: Meter,
    tasks: Mutex<Tasks>,
    /// Rung for the first result of a report, and for any that should not wait.
    pub(crate) results_ready: Notify,
    /// Rung when a team's task starts.
    pub(crate) team_started: Notify,
}

fn thread_pool(threads: usize) -> Result<ThreadPool, WorkerError> {
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("compute-{n}"));
    builder.build().map_err(|error| WorkerError::Resources(error.to_string()))
}

impl Pool {
    pub(crate) fn new(settings: &Settings) -> Result<Arc<Pool>, WorkerError> {
        let main = thread_pool(settings.equipment.threads)?;
        let threads = main.current_num_threads();
        let mut lanes: [OnceLock<_>; LANES] = Default::default();
        lanes[MAIN_LANE] = Some(main).into();
        Ok(Arc::new(Pool {
            threads,
            lanes,
            workbench: Workbench::new(settings.equipment.clone()),
            meter: Meter::new(settings),
            tasks: Mutex::new(Tasks::new(threads)),
            results_ready: Notify::new(),
            team_started: Notify::new(),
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
        let held: HashSet<Ticket> = tasks.tickets().cloned().collect();
        let is_new =
            |task: &Task| task.ticket.as_ref().is_some_and(|ticket| !held.contains(ticket));
        tasks.waiting.extend(new.into_iter().filter(is_new));
        self.fill_threads(&mut tasks);
    }

    fn fill_threads(self: &Arc<Self>, tasks: &mut Tasks) {
        while let Some((at, lane)) = tasks.next()
            && let Some(threads) = self.lanes[lane].get_or_init(|| thread_pool(self.threads).ok())
        {
            let (task, control) = tasks.start(at, lane);
            if task.era > 0 {
                self.team_started.notify_one();
            }
            let pool = self.clone();
            threads.spawn(move || pool.compute(&task, &control));
        }
        tasks.share_threads();
        self.meter.note_tasks(tasks.counts());
    }

    fn compute(self: &Arc<Self>, task: &Task, control: &Control) {
        let answer = self.workbench.answer(task, control);
        let ending = if answer.is_ok() { "answered" } else { "failed" };
        // An answer may end its job, so the positions that it rests on go with it.
        let in_team = task.ticket.as_ref().filter(|_| task.era > 0 && answer.is_ok());
        let seat = in_team.and_then(|ticket| self.workbench.links.get(ticket.job)?.seat());
        let mail = seat.map(|seat| seat.take_mail());
        let (result, trouble) = match answer {
            Ok(answer) => (Reported::Answer(answer), None),
            Err(Mishap { why, trouble }) => (Reported::Failure(why), trouble),
        };
        let result = TaskResult { result: Some(result), mail, trouble, ..TaskResult::default() };
        let mut tasks = self.tasks();
        let (is_wanted, time) = tasks.finish(control, result);
        self.fill_threads(&mut tasks);
        if tasks.finished.len() == 1 || tasks.is_running_low() || task.tempo() == Tempo::Rounds {
            self.results_ready.notify_one();
        }
        tasks.is_awaited |= is_wanted && task.tempo() == Tempo::Rounds;
        drop(tasks);
        if let Some(unit) = &task.unit {
            let ending = if is_wanted { ending } else { "revoked" };
            self.meter.note_unit(of_unit(unit).algorithm(), ending, time, control);
        }
    }

    /// Whether there is enough work in hand to gather results before reporting them.
    pub(crate) fn can_wait(&self) -> bool {
        let tasks = self.tasks();
        !tasks.is_running_low() && !tasks.is_awaited
    }

    /// Copies of the oldest results.
    pub(crate) fn results(&self) -> Vec<TaskResult> {
        let mut tasks = self.tasks();
        tasks.is_awaited = false;
        tasks.results()
    }

    /// Forgets those of the oldest results for which `done` says so.
    pub(crate) fn acknowledge(&self, mut done: impl Iterator<Item = bool>) {
        let mut tasks = self.tasks();
        tasks.finished.retain(|_| !done.next().unwrap_or(false));
        self.meter.note_tasks(tasks.counts());
    }

    pub(crate) fn tickets(&self) -> Vec<Ticket> {
        self.tasks().tickets().cloned().collect()
    }

    /// The jobs in whose teams it searches.
    pub(crate) fn teams(&self) -> Vec<u64> {
        let tasks = self.tasks();
        let in_teams = tasks.running.iter().filter(|running| running.is_team && !running.revoked);
        in_teams.flat_map(|running| &running.ticket).map(|ticket| ticket.job).collect()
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

    /// A team's task is dropped too: it may take hours, and the others carry on with it.
    pub(crate) fn drop_waiting(&self) {
        let mut tasks = self.tasks();
        tasks.waiting.clear();
        tasks.running.iter_mut().filter(|running| running.is_team).for_each(Running::revoke);
    }

    /// Gives up the unfinished tasks that `is_revoked` names.
    pub(crate) fn revoke(&self, is_revoked: impl Fn(&Ticket) -> bool) {
        let mut tasks = self.tasks();
        tasks.waiting.retain(|task| !task.ticket.as_ref().is_some_and(&is_revoked));
        for running in &mut tasks.running {
            if running.ticket.as_ref().is_some_and(&is_revoked) {
                running.revoke();
            }
        }
    }
}
