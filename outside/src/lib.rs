//! Other people's engines, which may hang, crash, flood, or be wrong.
//!
//! - [`process`]: the one supervisor that starts, hears and ends them.
//! - [`counts`]: asking one for a divide. [`diff`] and [`suite`]: finding where that departs from the rules.
//! - [`matches`](mod@matches): playing through their protocols, as the host of a match.

pub mod counts;
pub mod diff;
mod engine_files;
pub mod matches;
mod odd_games;
pub mod process;
pub mod suite;
mod words;

pub use words::command_of;
