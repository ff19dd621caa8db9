//! Testing solved states against their children, which the ordinary move generator supplies.

use qfarm_rules::{ByPlayer, Player, Position, Square, WallSet};
use rayon::prelude::*;

use super::space::Space;
use super::watch::Watch;

/// The states drawn in a layer: so many for each layout, up to a limit.
pub(super) const DRAWS_PER_LAYOUT: u64 = 16;
pub(super) const DRAWS_PER_LAYER: u64 = 4096;

/// By layer, the positions to test.
#[derive(Default)]
pub(super) struct Audit(Vec<Vec<Position>>);

/// The positions after each legal move.
pub(super) fn children(position: Position) -> impl Iterator<Item = Position> {
    position.legal_moves().into_iter().map(move |mv| position.after(mv))
}

/// A position and its children.
pub(super) fn family(position: Position) -> impl Iterator<Item = Position> {
    children(position).chain([position])
}

/// Whether the value of a position follows from its children's. Its family must be watched.
pub(super) fn follows(space: &Space, watch: &Watch, position: &Position) -> bool {
    let mut wins = children(*position).map(|child| watch.is_won(space, &child));
    let is_won = match position.turn() {
        Player::One => wins.any(|is_won| is_won),
        Player::Two => wins.all(|is_won| is_won),
    };
    is_won == watch.is_won(space, position)
}

impl Audit {
    /// All of `root_layout`, and a seeded sample of each later layer.
    pub(super) fn new(space: &Space, root_layout: Vec<Position>) -> Audit {
        let sample = |layer: usize| {
            let mut random = fastrand::Rng::with_seed(layer as u64);
            let count = space.layouts.count(layer);
            let draw = |_| draw(space, space.layouts.at(layer, random.u64(..count)), &mut random);
            let draws = count.saturating_mul(DRAWS_PER_LAYOUT).min(DRAWS_PER_LAYER);
            (0..draws).filter_map(draw).collect()
        };
        Audit(std::iter::once(root_layout).chain((1..=space.last_layer).map(sample)).collect())
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The positions whose values it will ask for.
    pub(super) fn needs(&self) -> impl ParallelIterator<Item = Position> {
        self.0.par_iter().flatten().copied().flat_map_iter(family)
    }

    /// A position of `layer` whose value does not follow from its children's.
    pub(super) fn fault(&self, space: &Space, watch: &Watch, layer: usize) -> Option<Position> {
        let is_wrong = |position: &Position| !follows(space, watch, position);
        self.0.get(layer)?.par_iter().copied().find_first(is_wrong)
    }
}

/// A state of `layout` at random, unless the one drawn is illegal.
pub(super) fn draw(space: &Space, layout: WallSet, random: &mut fastrand::Rng) -> Option<Position> {
    let Space { board, base, hands, .. } = space;
    let layer = layout.len();
    let mut pawn = |ranks| Square::new(random.u8(..board.width()), random.u8(ranks));
    let pawns = ByPlayer::new(pawn(0..board.height() - 1)?, pawn(1..board.height())?);
    let split = random.usize(hands.splits(layer));
    let left = ByPlayer::new(hands.attacker - split, hands.defender + split - layer);
    let turn = Player::ALL[random.usize(..2)];
    Position::new(*board, layout | *base, pawns, left.map(|walls| walls as u8), turn).ok()
}
