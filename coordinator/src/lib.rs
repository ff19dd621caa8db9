//! The coordinator: it splits jobs into units, leases them to workers, and checks, stores and
//! combines the answers.
//!
//! - `kinds`: each kind of job, as a state machine.
//! - `verdict`: what the answers to one unit amount to.
//! - `scheduler`: all decisions, as plain state with the clock passed in.
//! - `actor`: the thread that owns the scheduler, and commits before it replies.
//! - `services`, `server`, `access`: gRPC, which only translates.
//! - `dashboard`, `telemetry`: HTTP, which only looks.
//!
//! This crate is a part of `qfarm`.

mod access;
mod actor;
mod audit;
mod dashboard;
mod error;
mod evaluations;
mod kinds;
mod scheduler;
mod self_test;
mod server;
mod services;
mod settings;
mod standings;
mod telemetry;
mod verdict;

pub use access::{Token, Tokens};
pub use error::Fatal;
pub use server::Coordinator;
pub use settings::{Mode, REFEREE, Settings};
