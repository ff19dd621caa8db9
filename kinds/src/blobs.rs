//! The blob that a unit writes, and that its answer names.

use qfarm_blobs::{BlobName, Draft};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{Answer, Written};

use crate::contract::check::answer_as;
use crate::{Assignment, ComputeError};

/// Makes the blob durable, and says what it is.
pub(crate) fn write(draft: Draft, assignment: &Assignment<'_>) -> Result<Written, ComputeError> {
    let blob = draft.finish();
    let written =
        Written { blob: blob.name().to_bytes(), bytes: blob.size(), ..Written::default() };
    assignment.blobs.write(blob, &|| assignment.control.proceed())?;
    Ok(written)
}

/// The blob of an answer, with what that says of it.
pub(crate) fn written(answer: &Answer) -> Result<(BlobName, &Written), Invalid> {
    let written: &Written = answer_as(answer)?;
    Ok((BlobName::from_bytes(&written.blob)?, written))
}
