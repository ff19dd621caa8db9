//! A second opinion: Monte Carlo tree search, which owes nothing to the evaluations of [`search`](crate::search).
//!
//! ```
//! use qfarm_engine::Control;
//! use qfarm_engine::mcts::{Poll, Tree};
//! use qfarm_rules::Position;
//!
//! let mut tree = Tree::new(Position::default(), 7);
//! tree.grow(2000, &Control::new());
//! let mut poll = Poll::new(Position::default());
//! poll.count(tree.ballots());
//! assert_eq!(poll.playouts(), 2000);
//! println!("{}", poll.lines(1)[0].mv);
//! ```

mod playout;
mod poll;
mod tree;

use qfarm_rules::{Player, Position};

pub use self::poll::{Ballot, Poll};
pub use self::tree::Tree;

/// Names this search. It changes whenever a ballot could.
pub const VERSION: &str = "mcts-1";
/// With at most so many walls in both hands together, the search for exact results does better.
pub const HANDOVER_WALLS: u8 = 3;

/// Whether so few walls are left that `position` should go to [`search`](crate::search).
pub fn hands_over(position: &Position) -> bool {
    Player::ALL.iter().map(|&player| position.walls_in_hand(player)).sum::<u8>() <= HANDOVER_WALLS
}
