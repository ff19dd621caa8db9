//! Why a request is not met, in a line of plain text for the page to show.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use qfarm_proto::explain;
use serde_json::Value;
use tonic::{Code, Status};

pub(crate) type Reply = Result<Json<Value>, Refusal>;

pub(crate) struct Refusal(pub(super) StatusCode, pub(super) String);

impl Refusal {
    /// Blames the request.
    pub(crate) fn bad(why: impl Display) -> Refusal {
        Refusal(StatusCode::BAD_REQUEST, why.to_string())
    }

    /// The same request may be met later.
    pub(crate) fn busy(why: impl Display) -> Refusal {
        Refusal(StatusCode::SERVICE_UNAVAILABLE, why.to_string())
    }

    pub(crate) fn missing(why: impl Display) -> Refusal {
        Refusal(StatusCode::NOT_FOUND, why.to_string())
    }

    pub(super) fn forbidden(why: impl Display) -> Refusal {
        Refusal(StatusCode::FORBIDDEN, why.to_string())
    }
}

impl From<Status> for Refusal {
    fn from(status: Status) -> Refusal {
        match status.code() {
            Code::NotFound => Refusal::missing(status.message()),
            Code::InvalidArgument => Refusal::bad(status.message()),
            Code::FailedPrecondition => Refusal(StatusCode::CONFLICT, status.message().into()),
            _ => Refusal::busy(explain(&status)),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.1 + "\n").into_response()
    }
}
