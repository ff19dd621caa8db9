use qfarm_blobs::BlobError;
use qfarm_proto::Invalid;
use qfarm_store::StoreError;
use tonic::Status;

/// Why a coordinator has stopped. It has acknowledged nothing that is not in the store.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fatal {
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The place that it was given for blobs cannot be used.
    #[error(transparent)]
    Blobs(#[from] BlobError),
    /// Its thread could not start, or ended unexpectedly.
    #[error("the coordinator's thread failed")]
    Thread,
}

/// Why one request was not carried out.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0}")]
    NotFound(String),
    /// It is well formed, but not possible as things stand.
    #[error("{0}")]
    NotNow(String),
    #[error("{0}")]
    Full(String),
    /// It was tried and given up, and nothing has changed.
    #[error("{0}")]
    Abandoned(String),
    #[error(transparent)]
    Blobs(#[from] BlobError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Error> for Status {
    fn from(error: Error) -> Status {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => Status::invalid_argument(message),
            Error::NotFound(_) => Status::not_found(message),
            Error::NotNow(_) => Status::failed_precondition(message),
            Error::Full(_) => Status::resource_exhausted(message),
            Error::Abandoned(_) => Status::aborted(message),
            Error::Store(_) | Error::Blobs(_) => Status::data_loss(message),
        }
    }
}
