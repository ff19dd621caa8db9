//! The rules of Quoridor, on every board from 2x3 to 9x9. No I/O, no threads.
//!
//! Start from a [`Position`], list its moves, and play them:
//!
//! ```
//! use qfarm_rules::{Player, Position};
//!
//! let mut position = Position::default();
//! assert_eq!(position.legal_moves().len(), 131);
//!
//! position.play_line("e2 e8 e2h")?;
//! assert_eq!(position.fen(), "e2 /  / e2 e8 / 9 10 / 2");
//! assert_eq!(position.distance(Player::One), 8);
//!
//! let refusal = position.play_line("e2v").unwrap_err();
//! assert_eq!(refusal.to_string(), "ply 1: e2v crosses e2h");
//! # Ok::<(), qfarm_rules::LineError>(())
//! ```
//!
//! A search uses [`Position::make`] and [`Position::unmake`], which check nothing:
//!
//! ```
//! use qfarm_rules::{Board, Position};
//!
//! fn perft(position: &mut Position, depth: u32) -> u64 {
//!     if depth == 0 {
//!         return 1;
//!     }
//!     let mut nodes = 0;
//!     for mv in position.legal_moves() {
//!         let undo = position.make(mv);
//!         nodes += perft(position, depth - 1);
//!         position.unmake(undo);
//!     }
//!     nodes
//! }
//!
//! let mut position = Position::start(Board::new(3, 3)?, 2)?;
//! assert_eq!(perft(&mut position, 2), 77);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Text and bytes become a position only through validation: see [`Position::from_fen`] and
//! [`Position::decode`].

mod board;
mod encoding;
mod fen;
mod legality;
mod movegen;
mod moves;
mod notation;
mod player;
mod position;
mod routes;
mod setup;
mod spelling;
mod square;
mod wall;
mod zobrist;

pub use board::{Board, BoardError};
pub use encoding::DecodeError;
pub use fen::FenError;
pub use legality::IllegalMove;
pub use moves::{Move, MoveSet, Moves};
pub use notation::{LineError, MAX_PLIES, ParseMoveError};
pub use player::{ByPlayer, Player};
pub use position::{MAX_WALLS, Position, Undo};
pub use setup::SetupError;
pub use spelling::{MoveName, Notation, ParseNotationError};
pub use square::{Direction, Square, SquareSet, Squares};
pub use wall::{Orientation, Wall, WallSet, Walls};

/// The greatest depth, in plies, that qfarm counts or searches.
pub const MAX_DEPTH: u32 = 64;

/// Rises whenever a change here could change a count. Only equal versions may work together.
pub const RULES_VERSION: u32 = 1;
