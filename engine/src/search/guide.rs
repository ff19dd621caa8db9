//! What a search asks of its evaluation: scores, and which moves to try in what order and how deeply.

use qfarm_rules::{Move, Position};

use super::choices::Merits;
use crate::network::Judgement;
use crate::terrain::Terrain;

/// What a node that prunes knows when it chooses its moves.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub(super) depth: i32,
    pub(super) is_principal: bool,
}

/// The moves that have done well in a position or near it.
#[derive(Clone, Copy, Default)]
pub(super) struct Hints {
    /// The table's, which is tried first.
    pub(super) first: Option<Move>,
    /// The last refutation at this ply, and the last one of the move that led here.
    pub(super) killer: Option<Move>,
    pub(super) counter: Option<Move>,
}

/// A legal move that is about to be searched.
pub(super) struct Candidate<'c, Rank> {
    pub(super) rank: Rank,
    /// How many of the node's moves have come before it.
    pub(super) tried: u32,
    /// The steps that it wins on both routes together.
    pub(super) ground: i32,
    /// After it.
    pub(super) position: &'c Position,
    pub(super) terrain: &'c Terrain,
    /// The score that it has to beat, if that is known.
    pub(super) alpha: Option<i32>,
}

pub(super) trait Guide {
    /// The moves of a node, as far as they are made.
    type Choices;
    /// How promising a move is.
    type Rank: Copy;

    /// Quiescence follows this many walls.
    const QUIET_PLIES: i32;

    /// For the side to move, in a game that is not over.
    fn evaluate(&mut self, position: &Position, terrain: &Terrain) -> Judgement;

    /// The position with that key may soon be evaluated.
    fn prefetch(&self, key: u64);

    /// The score of a position that is taken as decided, beyond a race.
    fn foregone(position: &Position, terrain: &Terrain) -> Option<i32>;

    /// A node that is this far above beta is not searched.
    fn futile_margin(&self, depth: i32, doubt: i32) -> Option<i32>;

    /// Nor is one that is this far below alpha.
    fn hopeless_margin(&self, depth: i32, doubt: i32) -> Option<i32>;

    /// With no outlook, every move.
    fn choices(
        &self,
        position: &Position,
        terrain: &Terrain,
        hints: Hints,
        outlook: Option<Outlook>,
    ) -> Self::Choices;

    /// The next move. `is_lost` if all so far lose.
    fn next(
        &mut self,
        choices: &mut Self::Choices,
        at: (&Position, &Terrain),
        merits: &Merits,
        is_lost: bool,
    ) -> Option<(Move, Self::Rank)>;

    /// By how many plies less a move is searched at first.
    fn reduction(&mut self, outlook: Outlook, candidate: &Candidate<'_, Self::Rank>) -> i32;

    /// Whether the move would be tried first anyway, and so earns no merit near the leaves.
    fn is_obvious(rank: Self::Rank) -> bool;
}
