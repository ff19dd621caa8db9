//! What a search asks of its evaluation: scores, and which moves to try in what order and how deeply.

use qfarm_rules::{Move, Position};

use super::choices::Merits;
use crate::terrain::Terrain;

/// What a node that prunes knows when it chooses its moves.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub(super) depth: i32,
    pub(super) is_principal: bool,
}

pub(super) trait Guide {
    /// The moves of a node, as far as they are made.
    type Choices;
    /// How promising a move is.
    type Rank: Copy;

    /// Quiescence follows this many walls.
    const QUIET_PLIES: i32;

    /// For the side to move, in a game that is not over.
    fn evaluate(&mut self, position: &Position, terrain: &Terrain) -> i32;

    /// The score of a position that is taken as decided, beyond a race.
    fn foregone(position: &Position, terrain: &Terrain) -> Option<i32>;

    /// A node that is this far above beta is not searched.
    fn futile_margin(depth: i32) -> Option<i32>;

    /// With no outlook, every move.
    fn choices(
        position: &Position,
        terrain: &Terrain,
        first: Option<Move>,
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

    /// By how many plies less a move is searched at first, if so many were `tried` before it and it
    /// gains so much `ground`.
    fn reduction(outlook: Outlook, tried: u32, rank: Self::Rank, ground: i32) -> i32;

    /// Whether the move would be tried first anyway, and so earns no merit near the leaves.
    fn is_obvious(rank: Self::Rank) -> bool;
}
