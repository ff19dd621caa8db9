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
//! | to | start from |
//! |---|---|
//! | check a move generator against exact counts | [`perft::Sets`], or [`perft::Tree`] for a second method |
//! | find the best moves | [`search::Analysis`] and [`search::Search`], or [`mcts`] for a second opinion |
//! | find who wins | [`solve::Retrograde`], or [`solve::Proof`] for the shortest win |
//! | play a game or a match | [`play::Thinker`] and [`play::referee`] |
//! | train an evaluation | [`play::SelfPlay`] and [`network::Training`] |
//!
//! Work runs on the current rayon pool: call from `ThreadPool::install` to choose the threads. A
//! [`Control`] stops it from another thread.
//!
//! What cuts a computation into pieces for other machines is public too, but left out of these pages.

mod chequers;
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
