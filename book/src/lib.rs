//! A book: what is known of many positions, with each score backed up from the positions below it.
//!
//! A [`Book`] learns [`Finding`]s in any order, and says which searches it [wants](Book::wants) next.
//! It is saved as one file, which a [`BookFile`] reads a position at a time. Both are a [`Source`] to
//! look a position up in. docs/book.md tells the method and the format.
//!
//! This crate is a part of `qfarm`.

mod back_up;
mod bytes;
mod check;
mod drop_out;
mod file;
mod finding;
mod graph;
mod load;
mod node;
mod source;
mod value;

pub use bytes::Damage;
pub use drop_out::{Aim, Need, Want};
pub use file::{About, BookFile, Stamp};
pub use finding::{Certainty, Estimate, Finding, effort_of};
pub use graph::{Book, Census};
pub use source::{Choice, Source};
pub use value::Value;
