//! The few states whose values are kept as they go by. All others are forgotten with their batch.

use std::ops::Range;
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
    pub(super) rank: u64,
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
            split: space.split_of(&position) as u8,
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
    /// On this thread alone.
    pub(super) fn new(space: &Space, positions: impl Iterator<Item = Position>) -> Watch {
        let playing = positions.filter(|position| position.winner().is_none());
        let mut spots = Vec::from_iter(playing.map(|position| Spot::of(space, &position)));
        spots.sort_unstable();
        Watch::of_sorted(spots)
    }

    pub(super) fn of_many(
        space: &Space,
        positions: impl ParallelIterator<Item = Position>,
    ) -> Watch {
        let playing = positions.filter(|position| position.winner().is_none());
        let mut spots: Vec<Spot> = playing.map(|position| Spot::of(space, &position)).collect();
        spots.par_sort_unstable();
        Watch::of_sorted(spots)
    }

    fn of_sorted(mut spots: Vec<Spot>) -> Watch {
        spots.dedup();
        Watch { won: spots.iter().map(|_| AtomicBool::new(false)).collect(), spots }
    }

    /// Those of the watched layouts of `layer`, in order.
    pub(super) fn ranks(&self, layer: usize) -> Vec<u64> {
        let in_layer = self.spots.iter().filter(|spot| usize::from(spot.layer) == layer);
        let mut ranks = Vec::from_iter(in_layer.map(|spot| spot.rank));
        ranks.dedup();
        ranks
    }

    /// Asks `is_won` about each watched state among some `ranks` of a layer.
    #[inline(always)]
    pub(super) fn note_ranks(
        &self,
        layer: usize,
        ranks: Range<u64>,
        is_won: impl Fn(&Spot) -> Option<bool>,
    ) {
        let place = |spot: &Spot| (usize::from(spot.layer), spot.rank);
        let start = self.spots.partition_point(|spot| place(spot) < (layer, ranks.start));
        let spots = self.spots[start..].iter().take_while(|spot| place(spot) < (layer, ranks.end));
        for (spot, won) in spots.zip(&self.won[start..]) {
            if let Some(is_won) = is_won(spot) {
                won.store(is_won, Relaxed);
            }
        }
    }

    /// The same for some layouts, which `is_won` knows by their place in `ranked`.
    #[inline(always)]
    pub(super) fn note(
        &self,
        layer: usize,
        ranked: &[(u64, WallSet)],
        is_won: impl Fn(usize, &Spot) -> bool,
    ) {
        let Some((first, last)) = ranked.first().zip(ranked.last()) else { return };
        self.note_ranks(layer, first.0..last.0 + 1, |spot| {
            let at = ranked.binary_search_by_key(&spot.rank, |&(rank, _)| rank).ok()?;
            Some(is_won(at, spot))
        });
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
