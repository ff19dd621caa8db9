//! Solving: who wins a position against any defence, by two methods that share only the rules.
//!
//! [`Retrograde`] goes through every layout of walls that can follow. It finds draws too, and knows in
//! advance what it will take. A [`Proof`] searches for the shortest win. It needs little memory, but it
//! cannot show a draw.
//!
//! ```
//! use qfarm_engine::solve::{Proof, Prover, Retrograde, Value};
//! use qfarm_engine::{Control, InstructionSet};
//! use qfarm_rules::{Board, Player, Position};
//!
//! let start = Position::start(Board::new(4, 3)?, 3)?;
//! assert!(Retrograde::forecast(&start).memory < 1 << 20);
//! let solution = Retrograde::new(InstructionSet::best()).solve(&start, &Control::new(), |_| {})?;
//! assert_eq!(solution.moves[0].1, Value::Win);
//!
//! let mut proof = Proof::new(&start, false)?;
//! Prover::new(1 << 20, InstructionSet::best())?.run(&mut proof, &Control::new())?;
//! assert_eq!(proof.win().map(|win| win.winner), Some(Player::One));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod claims;
mod proof;
mod retrograde;

use qfarm_rules::{Player, Position};

pub use self::proof::{Inquiry, MAX_PROOF_PLIES, Proof, Prover, Reply, Win};
#[doc(hidden)]
pub use self::retrograde::shards;
pub use self::retrograde::{Forecast, Notice, Retrograde, Solution};

/// What a position or a move is worth to the player to move. A better one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// The other player can force a win.
    Loss,
    /// Neither can.
    Draw,
    /// This player can.
    Win,
}

/// Why a position is not solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// There is nothing to solve.
    #[error("the game is over: {0} has won")]
    GameOver(Player),
    /// The tables need so many bytes, which the system does not give.
    #[error("the system does not give the {} MiB that the tables need", .0 >> 20)]
    Memory(u64),
    /// A check has found this position's value at odds with its children's. The board may be turned.
    #[error("the value of '{}' on {} does not follow from its moves", .0.fen(), .0.board())]
    Fault(Position),
    /// It was stopped through its [`Control`](crate::Control).
    #[error("the solve was cancelled")]
    Cancelled,
}
