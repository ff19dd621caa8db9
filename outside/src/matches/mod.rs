//! Playing outside engines on this machine, for a match of any farm.
//!
//! - `host`: the engines of one match.
//! - `protocols`: the words of a game. `options`: what an engine says it takes. `dialogue`: lines and their replies.

mod dialogue;
mod host;
mod options;
mod protocols;

pub use host::{Engines, OutsideEngine};
pub use protocols::Protocol;
