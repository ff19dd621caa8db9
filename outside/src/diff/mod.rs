//! Finding where an outside engine first departs from the rules.
//!
//! - `differ`: the search for it. `oracle`: the right counts. `compare`: one divide beside them.
//! - `generator`: the same for a function that lists moves.
//! - `dialect`: other names for moves.
//! - `reasons`, `finding`: what the rules say, and what was found as text and JSON.

mod compare;
mod dialect;
mod differ;
mod finding;
mod generator;
mod oracle;
mod reasons;

pub use differ::{Agreement, Differ};
pub use finding::{Finding, Subject};
pub use generator::{Coverage, Generator, check_generator};
