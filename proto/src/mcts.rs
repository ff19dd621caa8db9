//! Checked views of the units of Monte Carlo tree search.

use std::fmt;

use qfarm_rules::{Move, Position};

use crate::analysis::{key_of, position_of};
use crate::pb::{Answer, Ballot, Ballots, TreeUnit, answer};
use crate::question::describe;
use crate::{Invalid, MAX_LINES, words};

const MAX_PLAYOUTS: u32 = 1 << 24;

impl TreeUnit {
    /// The position, if it has a move and the playouts are in range.
    pub fn position(&self) -> Result<Position, Invalid> {
        let position = position_of(&self.board, &self.fen)?;
        let is_fine = position.winner().is_none() && (1..=MAX_PLAYOUTS).contains(&self.playouts);
        is_fine.then_some(position).ok_or_else(|| Invalid::because("the tree is out of range"))
    }

    /// The variation of each ballot, if all are legal and the numbers add up.
    pub fn variations(&self, Ballots { ballots }: &Ballots) -> Result<Vec<Vec<Move>>, Invalid> {
        let (position, visits) = (self.position()?, ballots.iter().map(|it| u64::from(it.visits)));
        if ballots.len() > MAX_LINES as usize || visits.sum::<u64>() != u64::from(self.playouts) {
            return Err(Invalid::because("the visits do not add up to the playouts"));
        }
        let variation = |Ballot { variation, visits, wins }: &Ballot| {
            let line = { position }.play_line(variation).map_err(Invalid::because)?;
            let fits = !line.is_empty() && variation.len() <= 512 && wins <= visits;
            fits.then_some(line).ok_or_else(|| Invalid::because("a ballot is out of range"))
        };
        ballots.iter().map(variation).collect()
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        key_of(b't', self.position().ok(), self)
    }
}

impl Answer {
    /// The answer to a tree: for each move that was tried its variation, its visits and its wins.
    pub fn ballots(ballots: impl Iterator<Item = (Vec<Move>, u64, u64)>) -> Answer {
        let ballot = |(moves, visits, wins)| Ballot {
            variation: words(moves),
            visits: visits as u32,
            wins: wins as u32,
        };
        Answer {
            kind: Some(answer::Kind::Ballots(Ballots { ballots: ballots.map(ballot).collect() })),
        }
    }
}

/// Such as `a tree of 512 playouts from '…' on 9x9`.
impl fmt::Display for TreeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = self.position().map_or("a malformed position".into(), |it| describe(&it));
        write!(f, "a tree of {} playouts from {root}", self.playouts)
    }
}
