//! Asking an outside engine for counts. Every question gets a new process, so no table outlives one.

mod call;
mod counter;
mod engine;
mod template;

pub use counter::Counter;
pub use engine::Engine;
pub use template::{Filling, Template};
