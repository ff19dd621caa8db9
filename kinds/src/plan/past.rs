//! What a plan may ask of the store while it is made.

use qfarm_blobs::{BlobError, BlobName};
use qfarm_proto::pb::{Answer, Job, Tables, Unit};
use qfarm_rules::Position;

/// What earlier runs have left.
pub trait Past {
    /// The answer that the job would take for `unit`, if that needs no more computing.
    fn answer(&self, unit: &Unit) -> Option<Answer>;

    /// Finds out which blobs are there. A plan that [needs](crate::Handling::needs_blob) any must call it.
    fn list_blobs(&self) -> Result<(), BlobError>;

    /// Whether that has found a blob.
    fn has_blob(&self, name: BlobName) -> bool;

    /// The same, but it reads all of it.
    fn has_intact_blob(&self, name: BlobName) -> Result<bool, BlobError>;

    /// Kept tables that have `position`. The job then rests on the workers who have made them.
    fn tables_for(&self, position: &Position) -> Option<Tables>;

    /// The first job that `is_wanted`, of the finished ones that stand and whose keys begin with `prefix`.
    /// The job then rests on that one's workers.
    fn finished_job(&self, prefix: &[u8], is_wanted: &dyn Fn(&Job) -> bool) -> Option<Job>;
}

/// That of a new store.
pub struct NoPast;

impl Past for NoPast {
    fn answer(&self, _: &Unit) -> Option<Answer> {
        None
    }

    fn list_blobs(&self) -> Result<(), BlobError> {
        Ok(())
    }

    fn has_blob(&self, _: BlobName) -> bool {
        false
    }

    fn has_intact_blob(&self, _: BlobName) -> Result<bool, BlobError> {
        Ok(false)
    }

    fn tables_for(&self, _: &Position) -> Option<Tables> {
        None
    }

    fn finished_job(&self, _: &[u8], _: &dyn Fn(&Job) -> bool) -> Option<Job> {
        None
    }
}
