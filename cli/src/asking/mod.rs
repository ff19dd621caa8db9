//! The way from a question to its printed result.
//!
//! - `job`: submitting, following and reporting. `visit`: opening a farm, Ctrl-C, and closing it.
//! - `observer`, `progress`, `pace`: what the user sees meanwhile.

mod job;
mod observer;
mod progress;
mod typed;
mod visit;
mod watched;

pub(crate) use job::Asking;
pub(crate) use observer::Terminal;
pub(crate) use visit::Visit;
