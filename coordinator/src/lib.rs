//! The coordinator: it splits jobs into units, leases them to workers, and checks, stores and
//! combines the answers. It names no kind of job.
//!
//! - `verdict`: what the answers to one unit amount to.
//! - `scheduler`: all decisions, as plain state with the clock passed in.
//! - `actor`: the thread that owns the scheduler, and commits before it replies.
//! - `library`, `stock`, `catalogue`: the books, the blobs, and the list of kept tables.
//! - `services`, `server`: gRPC, which only translates. `access`, `admission`: who may call it.
//! - `observer`, `telemetry`: what a dashboard and the metrics are told.
//!
//! This crate is a part of `qfarm`.

mod access;
mod actor;
mod admission;
mod audit;
mod catalogue;
mod error;
mod library;
mod needs;
mod observer;
mod prune;
mod relay;
mod scheduler;
mod server;
mod services;
mod settings;
mod standings;
mod stock;
mod telemetry;
mod verdict;

pub use access::{Token, Tokens};
pub use catalogue::kept_tables;
pub use error::Fatal;
pub use library::current_book;
pub use observer::Observer;
pub use scheduler::{JobDetails, JobView, Overview};
pub use server::Coordinator;
pub use settings::{Mode, REFEREE, Settings};
