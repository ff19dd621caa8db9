//! Playing outside engines on this machine, for a match of any farm.
//!
//! - `host`: the engines of one match.
//! - `protocols`: the words of a game. `options`: what an engine says it takes. `opinions`: what it says of its move.
//! - `dialogue`: lines to a process, and their replies. `arena`: the same over HTTP.

mod arena;
mod dialogue;
mod host;
mod opinions;
mod options;
mod protocols;

pub use host::{Engines, OutsideEngine};
pub use protocols::Protocol;
