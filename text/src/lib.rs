//! The formats that people bring to `qfarm` or take away. Nothing here opens a file.
//!
//! - [`decode`] and [`Decoded`]: from bytes to text. Every reader expects text that came this way.
//! - [`records`]: games. [`suite`]: tables of expected counts. [`divide`]: an engine's counts.
//!   [`scored_games`]: what a network is trained on. [`table`]: rows of cells, under those.
//! - [`training_rows`] and [`actions`]: positions and moves for other learners. [`arena`]: a protocol's messages.
//! - [`Spelling`]: moves in a notation. [`diagram`]: a position. [`figures`]: numbers, for people.
//!
//! An error names its cause and its place, and may quote the text.

pub mod actions;
pub mod arena;
mod decoding;
pub mod diagram;
pub mod divide;
pub mod figures;
mod numbers;
pub mod records;
pub mod scored_games;
mod spelling;
pub mod suite;
pub mod table;
mod tidy;
pub mod training_rows;
mod words;

pub use decoding::{Decoded, decode};
pub use spelling::Spelling;
