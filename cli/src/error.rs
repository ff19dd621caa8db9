//! The ways in which a command ends badly, each with its exit status.

use std::fmt::{self, Display};

use qfarm_proto::explain;
use tonic::{Code, Status};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Error {
    /// A check found a difference.
    Difference(String),
    /// Bad input or usage.
    Usage(String),
    Failed(String),
    /// With what to do next.
    Interrupted(String),
}

impl Error {
    pub(crate) fn usage(reason: impl Display) -> Error {
        Error::Usage(reason.to_string())
    }

    pub(crate) fn failed(reason: impl Display) -> Error {
        Error::Failed(reason.to_string())
    }

    pub(crate) fn status(&self) -> u8 {
        match self {
            Error::Difference(_) => 1,
            Error::Usage(_) => 2,
            Error::Failed(_) => 3,
            Error::Interrupted(_) => 130,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Difference(what) => f.write_str(what),
            Error::Usage(reason) | Error::Failed(reason) => write!(f, "error: {reason}"),
            Error::Interrupted(advice) if advice.is_empty() => f.write_str("interrupted"),
            Error::Interrupted(advice) => write!(f, "interrupted; {advice}"),
        }
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Error {
        match status.code() {
            Code::InvalidArgument
            | Code::NotFound
            | Code::FailedPrecondition
            | Code::ResourceExhausted => Error::Usage(explain(&status)),
            _ => Error::Failed(explain(&status)),
        }
    }
}

/// An error followed by each of its causes.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
