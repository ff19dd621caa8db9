//! Fetching the certificate of a solve into a file.

use std::io::BufWriter;
use std::path::Path;

use qfarm_blobs::Blobs;
use qfarm_client::{Error, Farm, Result};
use qfarm_kinds::solving::certificate::{WriteError, write};
use qfarm_kinds::solving::solutions_of;
use qfarm_proto::pb::Job;

use crate::files::{Output, Readers, cannot_write, name_of};
use crate::reports::solve::CertificateFile;

/// `None` if `job` has ended without one.
pub(super) async fn fetch<'p>(
    farm: &mut Farm,
    job: &Job,
    path: &'p Path,
) -> Result<Option<CertificateFile<'p>>> {
    let solution = solutions_of(job).and_then(|outcome| outcome.solutions.first());
    let Some(solution) = solution.filter(|solution| solution.has_certificate()).cloned() else {
        return Ok(None);
    };
    let unwritten = |why| cannot_write(path, why);
    // It stays on this thread, so that Ctrl-C removes its draft.
    let mut output = Output::create(path, Readers::Anyone).map_err(unwritten)?;
    let mut file = BufWriter::new(output.file().try_clone().map_err(unwritten)?);
    let blobs = Blobs::carried(farm.link().0);
    let written = tokio::task::spawn_blocking(move || write(&solution, &blobs, &mut file));
    let bytes = written.await.map_err(Error::failed)?.map_err(|error| match error {
        WriteError::Io(why) => unwritten(why),
        WriteError::Blob(why) => Error::Failed(format!("{why}; the same command mends that")),
        WriteError::Invalid(why) => Error::failed(why),
    })?;
    output.finish().map_err(unwritten)?;
    Ok(Some(CertificateFile { path, bytes }))
}

/// A script must not go on to check an older file.
pub(super) fn missing(job: &Job, path: &Path) -> Error {
    let why = match solutions_of(job).is_some_and(|outcome| outcome.cut_short) {
        true => "the time was up first",
        false => "a proof has found no winner, and only --method retrograde can certify a draw",
    };
    Error::Failed(format!("{} is not written: {why}", name_of(path)))
}
