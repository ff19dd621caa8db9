//! The few states whose values are kept as they go by. All others are forgotten with their batch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use qfarm_rules::{Player, Position, WallSet};
use rayon::prelude::*;

use super::layouts::stands_for;
use super::space::Space;
use super::states::{Cells, cells_of};

/// Where a state is solved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot {
    layer: u8,
    rank: u64,
    pub(super) split: u8,
    pub(super) cells: Cells,
    pub(super) is_attackers_turn: bool,
}

impl Spot {
    /// Of a position in which the game goes on.
    pub(super) fn of(space: &Space, position: &Position) -> Spot {
        let layout = position.walls() - space.base;
        let is_plain = stands_for(layout, space.layouts.mirrored(layout));
        let position = if is_plain { *position } else { position.mirrored() };
        Spot {
            layer: layout.len() as u8,
            rank: space.layouts.rank(position.walls() - space.base),
            split: space.hands.attacker as u8 - position.walls_in_hand(Player::One),
            cells: cells_of(&position),
            is_attackers_turn: position.turn() == Player::One,
        }
    }
}

pub(super) struct Watch {
    /// In order.
    spots: Vec<Spot>,
    /// For each, whether the attacker wins there, once its layer is solved.
    pub(super) won: Vec<AtomicBool>,
}

impl Watch {
    pub(super) fn new(space: &Space, positions: impl ParallelIterator<Item = Position>) -> Watch {
        let playing = positions.filter(|position| position.winner().is_none());
        let mut spots: Vec<Spot> = playing.map(|position| Spot::of(space, &position)).collect();
        spots.par_sort_unstable();
        spots.dedup();
        Watch { won: spots.iter().map(|_| AtomicBool::new(false)).collect(), spots }
    }

    /// Asks `is_won` about each watched state of some layouts, which it knows by their place in `ranked`.
    #[inline(always)]
    pub(super) fn note(
        &self,
        layer: usize,
        ranked: &[(u64, WallSet)],
        is_won: impl Fn(usize, &Spot) -> bool,
    ) {
        let Some((first, last)) = ranked.first().zip(ranked.last()) else { return };
        let place = |spot: &Spot| (usize::from(spot.layer), spot.rank);
        let start = self.spots.partition_point(|spot| place(spot) < (layer, first.0));
        let spots = self.spots[start..].iter().take_while(|spot| place(spot) <= (layer, last.0));
        for (spot, won) in spots.zip(&self.won[start..]) {
            if let Ok(at) = ranked.binary_search_by_key(&spot.rank, |&(rank, _)| rank) {
                won.store(is_won(at, spot), Relaxed);
            }
        }
    }

    /// Whether the attacker wins a watched position.
    pub(super) fn is_won(&self, space: &Space, position: &Position) -> bool {
        if let Some(winner) = position.winner() {
            return winner == Player::One;
        }
        let at = self.spots.binary_search(&Spot::of(space, position));
        self.won[at.expect("only watched positions are asked about")].load(Relaxed)
    }
}
