//! The claims of a certificate: where one side's strategy can stand just after a wall. docs/certificates.md
//! tells the whole of it.
//!
//! The strategy is followed forwards, a layer at a time. A *tract* is a range of one layer's layouts. Its
//! claims are gathered from the *exits* of the layer before, which are the walls that either side may place
//! there. Following the pawns from those claims gives the tract's own exits.
//!
//! - `key`, `row`: layouts and claims, and their bytes. `field`: pawn moves.
//! - `gathering`: from exits to claims. `tract`: from claims to exits. `trail`: both as bytes.
//! - `chase`: which pawn moves make progress. `by_search`: a strategy from proofs.

mod by_search;
pub(super) mod chase;
mod field;
mod gathering;
mod key;
mod row;
pub(super) mod tract;
mod trail;

use qfarm_rules::{Player, Position};

pub use self::gathering::{BadExits, Gathering};
pub use self::tract::Tract;
pub use self::trail::Trail;
pub use super::retrograde::shards::advice::Advice;

/// It must change with the strategy, and with the bytes of a [`Trail`].
pub const EDITION: u32 = 1;

/// What one section of a certificate shows: that Player 1, the *attacker*, wins `root`; or that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thesis {
    /// The game goes on there.
    pub root: Position,
    /// Which of the two.
    pub wins: bool,
}

impl Thesis {
    /// Those that show `winner`, or else a draw, each with the player that is its attacker.
    pub fn all(position: &Position, winner: Option<Player>) -> Vec<(Player, Thesis)> {
        let thesis = |attacker: Player| {
            let root = if attacker == Player::One { *position } else { position.rotated() };
            (attacker, Thesis { root, wins: winner.is_some() })
        };
        winner.map_or(Player::ALL.map(thesis).into(), |winner| vec![thesis(winner)])
    }

    /// The side whose strategy is followed. The other is the *challenger*.
    pub(super) fn holder(&self) -> Player {
        if self.wins { Player::One } else { Player::Two }
    }
}

/// What a certificate's file begins with.
pub fn header(position: &Position, winner: Option<Player>) -> Vec<u8> {
    let board = position.board();
    let (row, defenders) = row::Row::of(position);
    let mut bytes = b"qfarm certificate 1\n".to_vec();
    bytes.extend([board.width(), board.height(), winner.map_or(0, Player::number)]);
    bytes.extend(key::key_of(position.walls()).to_be_bytes());
    bytes.extend(row.to_bytes());
    bytes.push(defenders.trailing_zeros() as u8);
    bytes
}
