//! Bulk data, named by its content. docs/store.md has the layout.
//!
//! A [`Draft`] compresses pieces into a [`Blob`]. [`Blobs`] is a place where those are kept: a folder, a
//! bucket, or the coordinator at the other end of a connection. Any piece can be read by itself, and is
//! checked against the blob's name. Calls block, unless they say otherwise.
//!
//! This crate is a part of `qfarm`.

mod backend;
mod blob;
mod errand;
mod name;
mod place;
mod reading;
#[cfg(test)]
mod tests;

pub use backend::{Extent, choose_ciphers};
pub use blob::{Blob, Draft};
pub use errand::Patience;
pub use name::BlobName;
pub use place::{Blobs, Listed};
pub use reading::Want;

/// Why blobs could not be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BlobError {
    /// It is missing or damaged, or its place is out of reach.
    #[error("cannot read the blob {0}: {1}")]
    Unread(BlobName, String),
    /// One of so many bytes.
    #[error("cannot write a blob of {0} bytes: {1}")]
    Unwritten(u64, String),
    /// The place as a whole.
    #[error("cannot use the blobs at {0}: {1}")]
    Unusable(String, String),
    /// The caller's [`Patience`] ran out.
    #[error("the wait for a blob was cancelled")]
    Cancelled,
}
