//! Playing outside engines on this machine, for a match of any farm.
//!
//! - `host`: the engines of one match. `engine_files`: what tells one build from another.
//! - `protocols`: the words of a game. `dialogue`: lines and their replies.

mod dialogue;
mod engine_files;
mod host;
mod protocols;

pub use host::{Engines, OutsideEngine};
pub use protocols::Protocol;
