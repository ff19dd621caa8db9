//! The vocabulary of a farm: the gRPC messages in [`pb`], checked views of them, and the
//! [`Connection`] that carries them.
//!
//! The `.proto` files are the interface for other programs. This crate is a part of `qfarm`.

mod analysis;
mod backoff;
mod connection;
mod json;
mod matches;
mod mcts;
mod names;
mod network;
mod parts;
mod progress;
mod question;
mod self_play;
mod solving;
mod unit;

pub use analysis::{Game, MAX_LINES, MAX_REVIEWED_MOVES, words};
pub use backoff::Backoff;
pub use connection::{Connection, explain, is_transient};
pub use matches::{MAX_OPENINGS, MAX_THINKING_THREADS};
pub use names::{BUILD, check_worker_name, mebibytes_up, printable};
pub use network::network_named_by;
pub use parts::{MAX_PARTS, Part};
pub use question::Perft;
pub use self_play::{MAX_SELF_PLAY_GAMES, MAX_SELF_PLAY_NODES};
pub use unit::{MAX_UNIT_SIZE, UnitKey};

/// The messages and services of the `.proto` files, which document them.
#[allow(missing_docs, clippy::large_enum_variant)]
pub mod pb {
    include!(concat!(env!("OUT_DIR"), "/qfarm.v1.rs"));
}

/// The `.proto` files as an encoded descriptor set, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// A message that does not mean anything, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Invalid {
    /// From anything that can explain itself.
    pub fn because(reason: impl std::fmt::Display) -> Invalid {
        Invalid(reason.to_string())
    }
}
