//! What clients may do to a job, and see of it.

use qfarm_kinds::{Checking, of_job};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{Action, Activity, ControlRequest, Job, JobState, Priority};

use super::run::Run;
use super::{JobId, Scheduler};
use crate::error::Error;

pub(super) fn priority(number: Option<i32>) -> Result<Option<Priority>, Invalid> {
    number.map(Priority::try_from).transpose().map_err(|_| Invalid::because("unknown priority"))
}

impl Scheduler {
    pub(crate) fn control(&mut self, request: ControlRequest) -> Result<Job, Error> {
        let ControlRequest { id, action, .. } = request;
        let action = Action::try_from(action).map_err(|_| Invalid::because("unknown action"))?;
        let priority = priority(request.priority)?;
        let job = self.record(id)?;
        let state = job.state();
        match action {
            Action::None => {}
            Action::Resume if state == JobState::Done => {}
            Action::Resume => {
                let verify = job.verify;
                self.resume(job, verify)?;
            }
            Action::Verify => {
                if let Checking::Impossible(why) = of_job(&job).terms().checking {
                    return Err(Error::NotNow(format!("job {id} {why}")));
                }
                self.resume(job, true)?;
            }
            Action::Pause | Action::Cancel if state.has_ended() => {
                return Err(Error::NotNow(format!("job {id} has ended: it is {state}")));
            }
            // It stays in memory until the units that workers hold are in.
            Action::Pause => self.update(Job { state: JobState::Paused.into(), ..job }),
            Action::Cancel => self.end(Job { state: JobState::Cancelled.into(), ..job }),
            Action::Remove if state == JobState::Running && self.active.contains_key(&id) => {
                return Err(Error::NotNow(format!("job {id} is running: cancel it first")));
            }
            Action::Remove => {
                self.unload(id);
                self.store.remove_job(&job);
                return Ok(job);
            }
        }
        self.set_priority(id, priority)?;
        self.job(id)
    }

    pub(super) fn set_priority(
        &mut self,
        id: JobId,
        priority: Option<Priority>,
    ) -> Result<(), Error> {
        if let Some(priority) = priority {
            self.update(Job { priority: priority.into(), ..self.record(id)? });
            // Their task may last for hours, and carries the priority.
            self.call_off_team(id);
        }
        Ok(())
    }

    /// Notes that a client waits for a job, and says whether it has anything left to wait for.
    pub(crate) fn watch(&mut self, id: JobId) -> Result<bool, Error> {
        match self.active.get_mut(&id) {
            Some(active) => active.last_watched = self.clock.now,
            None => return Ok(!self.record(id)?.state().has_ended()),
        }
        Ok(true)
    }

    /// A job as clients see it.
    pub(crate) fn job(&self, id: JobId) -> Result<Job, Error> {
        let job = self.record(id)?;
        let running = self.active.get(&id).filter(|_| job.state() == JobState::Running);
        let activity = match running.map(|active| &active.run) {
            None => Activity::None,
            Some(None) => Activity::Preparing,
            Some(Some(run)) => self.activity(id, run),
        };
        let job = Job { activity: activity.into(), long_units: self.long_units(id), ..job };
        Ok(Job { pace: running.map(|active| self.pace(active, &job)), ..job })
    }

    fn activity(&self, id: JobId, run: &Run) -> Activity {
        if !self.roster.has_workers_of(run.host) || self.is_starved(id, run) {
            Activity::WaitingForWorkers
        } else if run.dispute.is_some() || run.is_contradicted {
            Activity::Narrowing
        } else {
            Activity::Computing
        }
    }
}
