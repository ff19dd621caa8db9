//! What a farm remembers: answers, positions, books, jobs and workers' standings, in sled and in a journal.
//!
//! A [`Store`] has one owner, which stages changes and commits them in groups. Other threads read
//! what is committed through a [`Reader`]. It knows no kind of job: it is given a
//! [`Schema`](qfarm_proto::Schema). docs/store.md describes the format.
//!
//! This crate is a part of `qfarm`.

mod database;
mod directory;
mod disk;
mod error;
pub mod export;
mod generation;
mod journal;
mod lessons;
mod owner;
mod parallel;
mod patience;
mod positions;
mod pruning;
mod reader;
mod record;
mod store;

pub use directory::{blobs_folder, books_folder, socket_path};
pub use error::StoreError;
pub use lessons::{Lessons, Syllabus};
pub use pruning::Pruning;
pub use reader::{Reader, Records};
pub use record::{Damage, check_entry};
pub use store::Store;

/// The version of the store's layout, and of exports.
pub const FORMAT: u32 = 5;
