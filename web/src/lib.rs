//! What `qfarm` shows in a browser.
//!
//! - [`board`]: the one drawing of a board, as SVG.
//! - [`dashboard`]: a coordinator's pages, their JSON, its metrics and its health.
//! - [`review`]: a self-contained page that steps through some reviewed games.

pub mod board;
pub mod dashboard;
pub mod review;
