//! The package's exceptions.

use std::fmt::Display;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::{PyErr, create_exception};
use qfarm_client::Error;
use qfarm_rules::Notation;

create_exception!(qfarm, IllegalMove, PyValueError, "A move is against the rules, or is no move.");
create_exception!(
    qfarm,
    FarmError,
    PyRuntimeError,
    "A farm cannot be reached, or a job has failed."
);

/// A `ValueError`.
pub(crate) fn refusal(why: impl Display) -> PyErr {
    PyValueError::new_err(with_keywords(why))
}

pub(crate) fn illegal(why: impl Display) -> PyErr {
    IllegalMove::new_err(with_keywords(why))
}

pub(crate) fn of_farm(error: Error) -> PyErr {
    match error {
        Error::Usage(why) => refusal(why),
        Error::Difference(why) | Error::Failed(why) | Error::Interrupted(why) => {
            FarmError::new_err(with_keywords(why))
        }
    }
}

/// The messages are shared with the command, whose flags are keywords here.
fn with_keywords(message: impl Display) -> String {
    let mut message = message.to_string();
    for notation in Notation::ALL {
        message =
            message.replace(&format!("--notation {notation}"), &format!("notation=\"{notation}\""));
    }
    let keywords = [
        ("--coordinator ", "the address "),
        ("--evaluation", "evaluation"),
        ("--memory", "memory="),
        ("--method proof", "method=\"proof\""),
        ("--method retrograde", "method=\"retrograde\""),
        ("--token-file", "token="),
    ];
    keywords.iter().fold(message, |message, (flag, keyword)| message.replace(flag, keyword))
}
