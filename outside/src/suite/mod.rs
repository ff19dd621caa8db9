//! Tables of expected counts: judging qfarm's counts or an engine's by one, and making a new one.

mod against_engine;
mod bookmark;
mod generate;
mod situations;
mod verdict;

pub use against_engine::{EngineCheck, Rigour, leave_out};
pub use generate::generate;
pub use verdict::{Failure, Verdict};
