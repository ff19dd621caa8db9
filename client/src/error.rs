//! The ways in which asking a farm ends badly.

use std::fmt::{self, Display};

use qfarm_proto::explain;
use tonic::{Code, Status};

/// A result that fails with an [`Error`], unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words for the user.
#[derive(Debug)]
pub enum Error {
    /// A check found a difference.
    Difference(String),
    /// Bad input or usage.
    Usage(String),
    /// Any other failure.
    Failed(String),
    /// With what to do next.
    Interrupted(String),
}

impl Error {
    /// Blames the input.
    pub fn usage(reason: impl Display) -> Error {
        Error::Usage(reason.to_string())
    }

    /// Does not blame the input.
    pub fn failed(reason: impl Display) -> Error {
        Error::Failed(reason.to_string())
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

impl std::error::Error for Error {}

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
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
