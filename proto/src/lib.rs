//! The vocabulary of a farm: the gRPC messages in [`pb`], their encodings, and the [`Connection`] that
//! carries them. What a question or a unit means is left to `qfarm-kinds`.
//!
//! The `.proto` files are the interface for other programs. This crate is a part of `qfarm`.

mod arm;
mod backoff;
mod connection;
mod counts;
mod job;
mod json;
mod names;
mod network;
mod positions;
mod schema;

pub use arm::{Arm, Sum};
pub use backoff::Backoff;
pub use connection::{Connection, FRAME_BYTES, MOST_BLOB_BYTES, explain, is_transient};
pub use names::{
    MAX_NAME_LENGTH, build, check_worker_name, mebibytes_up, printable, set_version,
    steers_terminal, words,
};
pub use positions::{Game, decode_positions, position_of};
pub use schema::{Schema, UnitKey};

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
