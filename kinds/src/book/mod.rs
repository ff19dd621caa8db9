//! The book: growing it, and looking positions up in it.

mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod lookup;
mod plan;
mod question;
pub(crate) mod self_test;
mod unit;
mod volume;
mod words;

pub(crate) use lookup::line_of;
pub use lookup::{MAX_SHOWN_PLIES, look_up, looked_up};
pub use question::{MAX_GAME_MOVES, MAX_NODES, roots_of};
pub(crate) use volume::estimate_of;
pub use volume::{OpenBook, Volume, check_version, findings_of, lesson_of};
