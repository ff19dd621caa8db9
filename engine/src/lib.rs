//! Computations on Quoridor positions. CPU only: nothing here knows of the farm.
//!
//! ```
//! use qfarm_engine::perft::Tree;
//! use qfarm_engine::{Control, InstructionSet};
//! use qfarm_rules::Position;
//!
//! let tree = Tree::new(64 << 20, InstructionSet::best())?;
//! assert_eq!(tree.count(&Position::default(), 3, &Control::new())?, 2_062_264);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Work runs on the current rayon pool: call from `ThreadPool::install` to choose the threads.

mod control;
mod dispatch;
mod forced_win;
mod grid;
mod growing;
mod instruction_set;
pub mod mcts;
pub mod network;
mod pages;
pub mod perft;
pub mod play;
pub mod search;
pub mod solve;
mod terrain;

pub use control::Control;
pub use instruction_set::{InstructionSet, UnavailableInstructionSet};
