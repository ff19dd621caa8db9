//! What `qfarm` shows in a browser. The pages' scripts and styles are in `assets/`, and need no build.
//!
//! - [`site`]: all that is served, and who may do what.
//! - `dashboard`: the farm and its jobs, with their JSON, the metrics and the health.
//! - `board`: the analysis board's rules, searches, records and jobs.
//! - [`review`]: a self-contained page that steps through some reviewed games.
//! - [`drawing`]: the one drawing of a board, as SVG.

mod board;
mod dashboard;
pub mod drawing;
pub mod review;
pub mod site;
