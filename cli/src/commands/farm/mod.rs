//! Running a farm, and looking after its jobs, workers and store.

pub(crate) mod coordinator;
pub(crate) mod jobs;
pub(crate) mod store;
pub(crate) mod token;
mod transfer;
pub(crate) mod verify;
pub(crate) mod worker;
pub(crate) mod workers;
