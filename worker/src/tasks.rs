//! The tasks that a worker holds, and which of them run when.
//!
//! They run in the order they came, one on each thread of the main lane. A task that must not wait for
//! another job's starts at once in a side lane, which has as many threads, and so does a team's. While more tasks run than
//! there are threads, those of a lower priority give way.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use prost::Message;
use qfarm_engine::Control;
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Task, TaskResult, Tempo, Ticket};

use crate::telemetry::TaskCounts;

pub(crate) const MAIN_LANE: usize = 0;
pub(crate) const LANES: usize = 5;
/// When no thread has come free for this long, each other job may run one task beside them.
const STUCK: Duration = Duration::from_secs(2);
/// Half of what a message may hold.
const REPORT_BYTES: usize = 2 << 20;
/// All of it, but for a report's other fields.
const MAX_RESULT_BYTES: usize = (4 << 20) - 1024;

pub(crate) struct Tasks {
    threads: usize,
    pub(crate) waiting: VecDeque<Task>,
    pub(crate) running: Vec<Running>,
    /// Kept until they are acknowledged.
    pub(crate) finished: Vec<TaskResult>,
    /// There is progress that no heartbeat has delivered.
    pub(crate) advanced: bool,
    /// Some job can do nothing until it has a result that has not been sent.
    pub(crate) is_awaited: bool,
    /// When the main lane last took a task.
    last_start: Instant,
}

pub(crate) struct Running {
    pub(crate) ticket: Option<Ticket>,
    pub(crate) control: Control,
    /// It takes all threads and most of the memory, so no other such task may start.
    pub(crate) is_long: bool,
    /// It takes all threads of a side lane, and leaves the main lane to others.
    pub(crate) is_team: bool,
    /// Its result is not wanted.
    pub(crate) revoked: bool,
    lane: usize,
    rank: u8,
    tempo: Tempo,
    started: Instant,
    gives_way_since: Option<Instant>,
    /// For how long it has given way before that.
    gave_way: Duration,
}

fn job_of(ticket: &Option<Ticket>) -> Option<u64> {
    ticket.as_ref().map(|ticket| ticket.job)
}

impl Running {
    pub(crate) fn revoke(&mut self) {
        self.revoked = true;
        self.control.cancel();
    }

    fn give_way(&mut self, gives_way: bool) {
        if gives_way != self.gives_way_since.is_some() {
            self.control.give_way(gives_way);
            let since = std::mem::replace(&mut self.gives_way_since, gives_way.then(Instant::now));
            self.gave_way += since.map_or(Duration::ZERO, |since| since.elapsed());
        }
    }

    /// Without the time for which it slept.
    fn busy(mut self) -> Duration {
        self.give_way(false);
        self.started.elapsed().saturating_sub(self.gave_way - self.gave_way / Control::SLOWDOWN)
    }
}

impl Tasks {
    pub(crate) fn new(threads: usize) -> Tasks {
        Tasks {
            threads,
            waiting: VecDeque::new(),
            running: Vec::new(),
            finished: Vec::new(),
            advanced: false,
            is_awaited: false,
            last_start: Instant::now(),
        }
    }

    pub(crate) fn counts(&self) -> TaskCounts {
        TaskCounts {
            waiting: self.waiting.len(),
            running: self.running.len(),
            finished: self.finished.len(),
        }
    }

    /// Of the tasks whose results are wanted.
    pub(crate) fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        let running = self.wanted().flat_map(|running| &running.ticket);
        let finished = self.finished.iter().flat_map(|result| &result.ticket);
        running.chain(finished).chain(self.waiting.iter().flat_map(|task| &task.ticket))
    }

    pub(crate) fn is_running_low(&self) -> bool {
        self.waiting.len() < 2 * self.threads
    }

    fn wanted(&self) -> impl Iterator<Item = &Running> + Clone {
        self.running.iter().filter(|running| !running.revoked)
    }

    /// A thread that has no task helps the others with theirs, and a long task or a team's gets all.
    fn width(&self, running: &Running) -> usize {
        if (running.is_long || running.is_team) && !running.revoked { self.threads } else { 1 }
    }

    fn threads_taken(&self, is_counted: impl Fn(&Running) -> bool) -> usize {
        self.running
            .iter()
            .filter(|running| is_counted(running))
            .map(|running| self.width(running))
            .sum()
    }

    fn may_start(&self, task: &Task) -> bool {
        let own = self.threads_taken(|running| job_of(&running.ticket) == job_of(&task.ticket));
        own < self.threads
            && (task.memory == 0 || !self.running.iter().any(|running| running.is_long))
    }

    fn may_overtake(&self, task: &Task) -> bool {
        let rank = task.priority().rank();
        let is_own = |running: &&Running| job_of(&running.ticket) == job_of(&task.ticket);
        let others = self.wanted().filter(|running| !is_own(running) && !running.is_team);
        let is_peer = |other: &Running| other.rank == rank && other.tempo != Tempo::Clocked;
        let is_stuck = self.last_start.elapsed() > STUCK && self.wanted().find(is_own).is_none();
        others.clone().any(|other| other.rank < rank)
            || task.memory == 0 && is_stuck
            || task.memory == 0
                && task.tempo() == Tempo::Rounds
                && others.clone().next().is_some()
                && others.clone().all(is_peer)
    }

    /// That of its job, or else an empty one.
    fn side_lane_for(&self, task: &Task) -> Option<usize> {
        let in_side_lanes = self.running.iter().filter(|running| running.lane != MAIN_LANE);
        let own =
            in_side_lanes.clone().find(|running| job_of(&running.ticket) == job_of(&task.ticket));
        let is_empty = |lane: &usize| in_side_lanes.clone().all(|running| running.lane != *lane);
        own.map(|running| running.lane).or_else(|| (MAIN_LANE + 1..LANES).find(is_empty))
    }

    /// The place of a waiting task that should start now, and its lane.
    pub(crate) fn next(&self) -> Option<(usize, usize)> {
        let has_room = self.threads_taken(|running| running.lane == MAIN_LANE) < self.threads;
        let mut last = None;
        // The tasks of one job and size all fare alike, and mostly stand together.
        let candidates = self.waiting.iter().enumerate().filter(|(_, task)| {
            let sort = (job_of(&task.ticket), task.memory, task.priority, task.era);
            last.replace(sort) != Some(sort)
        });
        candidates.filter(|(_, task)| self.may_start(task)).find_map(|(at, task)| match has_room {
            _ if task.era > 0 => Some((at, self.side_lane_for(task)?)),
            true => Some((at, MAIN_LANE)),
            false => Some((at, self.side_lane_for(task).filter(|_| self.may_overtake(task))?)),
        })
    }

    /// Takes the task that [`next`](Tasks::next) has named, and returns it with its control.
    pub(crate) fn start(&mut self, at: usize, lane: usize) -> (Task, Control) {
        let task = self.waiting.remove(at).expect("it was just found");
        let control = Control::new();
        let started = Instant::now();
        self.running.push(Running {
            ticket: task.ticket.clone(),
            control: control.clone(),
            is_long: task.memory > 0,
            is_team: task.era > 0,
            revoked: false,
            lane,
            rank: task.priority().rank(),
            tempo: task.tempo(),
            started,
            gives_way_since: None,
            gave_way: Duration::ZERO,
        });
        if lane == MAIN_LANE {
            self.last_start = started;
        }
        (task, control)
    }

    /// Gives the threads to the highest priorities.
    pub(crate) fn share_threads(&mut self) {
        self.running.sort_by_key(|running| std::cmp::Reverse(running.rank));
        let highest = self.running.first().map(|running| running.rank);
        let mut taken = 0;
        for at in 0..self.running.len() {
            let width = self.width(&self.running[at]);
            let running = &mut self.running[at];
            let is_crowded = taken + width.div_ceil(2) > self.threads;
            let may_be_slowed = Some(running.rank) < highest && running.tempo != Tempo::Clocked;
            running.give_way(is_crowded && may_be_slowed);
            taken += width;
        }
    }

    /// Keeps what the task under `control` has come to, if that is still wanted, and returns its time.
    pub(crate) fn finish(&mut self, control: &Control, result: TaskResult) -> (bool, Duration) {
        let at = self.running.iter().position(|running| running.control == *control);
        let running = self.running.remove(at.expect("a task runs until it has finished"));
        let is_wanted = !running.revoked;
        let ticket = running.ticket.clone();
        let busy = running.busy();
        let mut result = TaskResult { ticket, busy_us: busy.as_micros().max(1) as u64, ..result };
        if result.encoded_len() > MAX_RESULT_BYTES {
            let why =
                format!("its answer has {} bytes, more than a message holds", result.encoded_len());
            result.result = Some(Reported::Failure(why));
        }
        if is_wanted {
            self.finished.push(result);
            self.advanced = true;
        }
        (is_wanted, busy)
    }

    /// Copies of the oldest results, as many as fit a report. The first always does.
    pub(crate) fn results(&self) -> Vec<TaskResult> {
        let mut bytes = 0;
        let fits = |result: &&TaskResult| {
            let is_first = bytes == 0;
            bytes += result.encoded_len();
            is_first || bytes < REPORT_BYTES
        };
        self.finished.iter().take_while(fits).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::pb::Priority;

    use super::*;

    fn task(job: u64, priority: Priority, tempo: Tempo) -> Task {
        let ticket = Some(Ticket { job, ..Ticket::default() });
        Task { ticket, priority: priority.into(), tempo: tempo.into(), ..Task::default() }
    }

    /// The job of each task that runs, with a `-` if it gives way.
    fn running(threads: usize, given: &[Task]) -> String {
        let mut tasks = Tasks::new(threads);
        tasks.waiting.extend(given.iter().cloned());
        while let Some((at, lane)) = tasks.next() {
            tasks.start(at, lane);
        }
        tasks.share_threads();
        let name = |running: &Running| {
            format!(
                "{}{}",
                job_of(&running.ticket).unwrap(),
                running.gives_way_since.map_or("", |_| "-")
            )
        };
        qfarm_proto::words(tasks.running.iter().map(name))
    }

    #[test]
    fn who_waits_who_overtakes_and_who_gives_way() {
        let low = task(1, Priority::Low, Tempo::Bulk);
        let long = Task { memory: 1, ..low.clone() };
        let game = task(1, Priority::Normal, Tempo::Clocked);
        let bulk = task(2, Priority::Normal, Tempo::Bulk);
        let rounds = task(3, Priority::Normal, Tempo::Rounds);
        let high = task(4, Priority::High, Tempo::Bulk);
        let long_and_high = Task { memory: 1, ..high.clone() };
        for (threads, given, expected) in [
            (1, vec![&low, &low, &high, &high], "4 1-"),
            (2, vec![&low, &low, &high], "4 1 1-"),
            (2, vec![&long, &high, &high, &high], "4 4 1-"),
            (2, vec![&low, &low, &long_and_high], "4 1- 1-"),
            (1, vec![&long, &long_and_high], "1"),
            (1, vec![&high, &low, &rounds], "4"),
            (1, vec![&bulk, &rounds, &rounds], "2 3"),
            (1, vec![&rounds, &bulk], "3"),
            (1, vec![&game, &rounds], "1"),
            (1, vec![&game, &high], "4 1"),
        ] {
            assert_eq!(running(threads, &Vec::from_iter(given.into_iter().cloned())), expected);
        }
    }

    #[test]
    fn a_large_result_blocks_no_later_one() {
        let mut tasks = Tasks::new(1);
        for bytes in [3 << 20, 10, 5 << 20] {
            tasks.waiting.push_back(task(1, Priority::Normal, Tempo::Bulk));
            let (_, control) = tasks.start(0, MAIN_LANE);
            let result = Some(Reported::Failure("x".repeat(bytes)));
            tasks.finish(&control, TaskResult { result, ..TaskResult::default() });
        }
        assert_eq!(tasks.results().len(), 1);
        tasks.finished.remove(0);
        let [_, too_large] = &tasks.results()[..] else { panic!("two results are left") };
        assert!(
            matches!(&too_large.result, Some(Reported::Failure(why)) if why.contains("more than a message"))
        );
    }
}
