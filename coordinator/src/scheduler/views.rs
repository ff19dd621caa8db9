//! What the dashboard and the metrics show. docs/monitoring.md describes each field.

use std::collections::BTreeSet;

use qfarm_kinds::{Nodes, Share, of_difference, of_job, of_outcome, title_of};
use qfarm_proto::pb::{Job, JobState};
use qfarm_proto::printable;
use serde::Serialize;

use super::monitor::{LostWorker, Point};
use super::roster::Session;
use super::speed::Typical;
use super::{JobId, Scheduler, SessionId};
use crate::error::Error;

const LATEST_JOBS: usize = 50;
/// For a page of jobs, as most may have been removed.
const MOST_IDS_TRIED: JobId = 2000;
const MOST_WORKERS: usize = 1000;

/// The farm at a glance.
#[derive(Serialize)]
pub struct Overview {
    build: String,
    time_ms: u64,
    jobs: Vec<JobView>,
    /// If there are older jobs, their ids are below this.
    older_before: Option<JobId>,
    workers: Vec<WorkerView>,
    /// The latest first.
    lost_workers: Vec<LostWorker>,
    workers_connected: usize,
    threads: usize,
    history: Vec<Point>,
}

/// A job in a list.
#[derive(Serialize)]
pub struct JobView {
    pub(crate) id: JobId,
    pub(crate) kind: &'static str,
    question: String,
    command: Option<String>,
    state: String,
    activity: String,
    priority: String,
    pub(crate) progress: Option<f64>,
    checked: f64,
    nodes: String,
    nodes_are: &'static str,
    pub(crate) nodes_per_second: f64,
    units_per_second: f64,
    seconds_left: Option<f64>,
    pub(crate) stalled_seconds: f64,
    result: Option<String>,
    headline: Option<String>,
    /// Its dispute, its failure, and each mismatch.
    troubles: Vec<String>,
}

/// A job by itself.
pub struct JobDetails {
    /// As in a list.
    pub view: JobView,
    /// Its record, with the most that its plan can tell of its progress.
    pub job: Job,
}

#[derive(Default, Serialize)]
pub(crate) struct WorkerView {
    name: String,
    state: &'static str,
    /// Why it is idle or barred.
    reason: String,
    is_lagging: bool,
    threads: usize,
    leases: usize,
    answers: u64,
    answers_per_second: f64,
    silent_seconds: Option<f64>,
    confirmed: u64,
    quarantines: u32,
}

/// The state of a farm, for the gauges.
pub(crate) struct Census {
    pub(crate) running: Vec<JobView>,
    pub(crate) paused: usize,
    pub(crate) queued_units: u64,
    pub(crate) leased_units: u64,
    pub(crate) done_units: u64,
    /// The state of each worker.
    pub(crate) workers: Vec<&'static str>,
    pub(crate) threads: usize,
}

impl Scheduler {
    /// With the latest jobs whose ids are below `before`. With no such limit, also all that are in memory.
    pub(crate) fn overview(&self, before: Option<JobId>) -> Overview {
        let end = self.store.next_job_id().min(before.unwrap_or(JobId::MAX));
        let lowest = end.saturating_sub(MOST_IDS_TRIED).max(1);
        let mut stored = (lowest..end).rev().flat_map(|id| self.job(id));
        let mut jobs = Vec::from_iter(stored.by_ref().take(LATEST_JOBS));
        let older_before = match stored.next() {
            Some(older) => Some(older.id + 1),
            None => (lowest > 1).then_some(lowest),
        };
        if let (None, Some(oldest)) = (before, older_before) {
            jobs.extend(self.active.range(..oldest).rev().flat_map(|(&id, _)| self.job(id)));
        }

        let mut sessions: Vec<_> =
            self.roster.sessions.iter().filter(|(_, session)| !session.is_referee()).collect();
        let workers_connected = sessions.len();
        let typical = Typical::of(&self.roster);
        sessions.sort_by_key(|(_, session)| {
            (!session.barred, !typical.finds_slow(session), &session.name)
        });
        let is_absent = |name: &&str| sessions.iter().all(|(_, session)| session.name != *name);
        let absent = self.standings.names().filter(|name| self.standings.is_barred(name));
        let absent = absent.filter(is_absent).map(|name| self.standing_of(name));
        let connected =
            sessions.iter().map(|&(&id, session)| self.worker_view(id, session, typical));
        Overview {
            build: qfarm_proto::build(),
            time_ms: self.clock.wall_ms,
            jobs: jobs.iter().map(|job| self.view_of(job)).collect(),
            older_before,
            lost_workers: self.monitor.lost_workers.iter().cloned().collect(),
            workers: connected.chain(absent).take(MOST_WORKERS).collect(),
            workers_connected,
            threads: self.roster.threads(),
            history: self.monitor.history.clone(),
        }
    }

    pub(crate) fn job_details(&self, id: JobId) -> Result<JobDetails, Error> {
        let mut job = self.job(id)?;
        self.add_detail(&mut job);
        Ok(JobDetails { view: self.view_of(&job), job })
    }

    pub(crate) fn census(&self) -> Census {
        let jobs = self.active.keys().flat_map(|&id| self.job(id));
        let (running, paused): (Vec<Job>, _) =
            jobs.partition(|job| job.state() == JobState::Running);
        let runs =
            || self.active.iter().filter_map(|(&id, active)| Some((id, active.run.as_ref()?)));
        let open: u64 = runs().map(|(_, run)| u64::from(run.open_units())).sum();
        let leased = runs().flat_map(|(id, _)| self.leases.of_job(id)).map(|(unit, _)| unit);
        let leased = leased.collect::<BTreeSet<_>>().len() as u64;
        let sessions = self.roster.sessions.iter().filter(|(_, session)| !session.is_referee());
        Census {
            running: running.iter().map(|job| self.view_of(job)).collect(),
            paused: paused.len(),
            queued_units: open.saturating_sub(leased),
            leased_units: leased,
            done_units: runs().map(|(_, run)| u64::from(run.closed)).sum(),
            workers: sessions.map(|(&id, session)| self.state_of(id, session)).collect(),
            threads: self.roster.threads(),
        }
    }

    fn view_of(&self, job: &Job) -> JobView {
        let now = self.clock.now;
        let question = of_job(job);
        let active = self.active.get(&job.id).filter(|_| job.state() == JobState::Running);
        let pace = job.pace.unwrap_or_default();
        let progress = if job.outcome.is_some() {
            Some(1.0)
        } else {
            question.share_done(job).map(Share::ratio)
        };
        let mismatches = job.mismatches.iter().map(|mismatch| {
            let majority = mismatch.majority.join(" and ");
            let difference = of_difference(mismatch.difference.as_ref());
            format!("{} was outvoted by {majority} on {difference}", mismatch.outvoted)
        });
        let troubles = (job
            .dispute
            .iter()
            .map(|difference| format!("disputed on {}", of_difference(Some(difference)))))
        .chain(job.failure.iter().map(|failure| format!("failed: {}", failure.reason)))
        .chain(mismatches);
        let label = job.label.as_ref().filter(|label| !label.command.is_empty());
        JobView {
            id: job.id,
            kind: question.command(),
            question: title_of(job),
            command: label.map(|label| printable(&label.command)),
            state: job.state().to_string(),
            activity: job.activity().to_string(),
            priority: job.priority().to_string(),
            progress,
            checked: question.share_checked(job).ratio(),
            nodes: job.tally.as_ref().map_or("0".into(), |tally| tally.nodes.clone()),
            nodes_are: match question.nodes_are() {
                Nodes::TheResult => "the_result",
                Nodes::TheWork => "the_work",
                Nodes::SomeWork => "some_work",
            },
            nodes_per_second: pace.nodes_per_second,
            units_per_second: pace.units_per_second,
            seconds_left: pace.seconds_left,
            stalled_seconds: active
                .map_or(0.0, |active| (now - active.pulse.last_advance).as_secs_f64()),
            result: job.findings().map(|outcome| of_outcome(outcome).words()),
            headline: question.headline(job),
            troubles: troubles.collect(),
        }
    }

    fn standing_of(&self, name: &str) -> WorkerView {
        let standing = self.standings.get(name).cloned().unwrap_or_default();
        WorkerView {
            name: name.to_owned(),
            state: if standing.quarantined { "quarantined" } else { "blocked" },
            reason: if standing.quarantined { standing.reason } else { String::new() },
            confirmed: standing.confirmed,
            quarantines: standing.quarantines,
            ..WorkerView::default()
        }
    }

    fn worker_view(&self, id: SessionId, session: &Session, typical: Typical) -> WorkerView {
        WorkerView {
            state: self.state_of(id, session),
            reason: self.why_idle(id, session),
            is_lagging: typical.finds_slow(session),
            threads: session.threads,
            leases: self.leases.holding(id).units.len(),
            answers: session.answers,
            answers_per_second: session.rate.per_second(self.clock.now),
            silent_seconds: Some((self.clock.now - session.last_heard).as_secs_f64()),
            ..self.standing_of(&session.name)
        }
    }

    fn state_of(&self, id: SessionId, session: &Session) -> &'static str {
        match self.leases.holding(id).units.len() {
            _ if session.barred => self.standing_of(&session.name).state,
            _ if session.leaving => "leaving",
            0 => "idle",
            _ => "working",
        }
    }
}
