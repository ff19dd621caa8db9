//! How a caller hears of what happens while it waits.

use qfarm_proto::pb::Job;

use crate::error::Result;

/// Puts a farm's doings before a person. By default it shows nothing.
pub trait Observer: Send + Sync {
    /// A remark that is no error, such as that the coordinator is being waited for.
    fn notice(&self, _text: &str) {}

    /// A new display for a job that is being followed. It is dropped when it is to be cleared.
    fn progress(&self) -> Box<dyn Progress> {
        Box::new(Silent)
    }
}

/// The display of one job.
pub trait Progress: Send {
    /// Gets the job some times a second, until it has ended. An error gives up the wait.
    fn show(&mut self, job: &Job) -> Result<()>;
}

/// Shows nothing.
pub struct Silent;

impl Observer for Silent {}

impl Progress for Silent {
    fn show(&mut self, _job: &Job) -> Result<()> {
        Ok(())
    }
}
