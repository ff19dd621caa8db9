//! Testing solved states against their children, which the ordinary move generator supplies.

use qfarm_rules::{ByPlayer, Player, Position, Square};
use rayon::prelude::*;

use super::space::Space;
use super::watch::Watch;

/// The states drawn in a layer: so many for each layout, up to a limit.
const DRAWS: (u64, u64) = (16, 4096);

/// By layer, the positions to test.
#[derive(Default)]
pub(super) struct Audit(Vec<Vec<Position>>);

/// The positions after each legal move.
pub(super) fn children(position: Position) -> impl Iterator<Item = Position> {
    position.legal_moves().into_iter().map(move |mv| position.after(mv))
}

impl Audit {
    /// All of `root_layout`, and a seeded sample of each later layer.
    pub(super) fn new(space: &Space, root_layout: Vec<Position>) -> Audit {
        let sample = |layer: usize| {
            let mut random = fastrand::Rng::with_seed(layer as u64);
            let draws = space.layouts.count(layer).saturating_mul(DRAWS.0).min(DRAWS.1);
            (0..draws).filter_map(|_| draw(space, layer, &mut random)).collect()
        };
        Audit(std::iter::once(root_layout).chain((1..=space.last_layer).map(sample)).collect())
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The positions whose values it will ask for.
    pub(super) fn needs(&self) -> impl ParallelIterator<Item = Position> {
        let family = |&position: &Position| children(position).chain([position]);
        self.0.par_iter().flatten().flat_map_iter(family)
    }

    /// A position of `layer` whose value does not follow from its children's.
    pub(super) fn fault(&self, space: &Space, watch: &Watch, layer: usize) -> Option<Position> {
        let is_wrong = |position: &Position| {
            let mut wins = children(*position).map(|child| watch.is_won(space, &child));
            let follows = match position.turn() {
                Player::One => wins.any(|is_won| is_won),
                Player::Two => wins.all(|is_won| is_won),
            };
            follows != watch.is_won(space, position)
        };
        self.0.get(layer)?.par_iter().copied().find_first(is_wrong)
    }
}

/// A state of `layer` at random, unless the one drawn is illegal.
fn draw(space: &Space, layer: usize, random: &mut fastrand::Rng) -> Option<Position> {
    let Space { board, hands, layouts, .. } = space;
    let (rank, mut walls) = (random.u64(..layouts.count(layer)), space.base);
    layouts.visit(layer, rank..rank + 1, &mut |_, layout| walls |= layout);
    let mut pawn = |ranks| Square::new(random.u8(..board.width()), random.u8(ranks));
    let pawns = ByPlayer::new(pawn(0..board.height() - 1)?, pawn(1..board.height())?);
    let split = random.usize(hands.splits(layer));
    let left = ByPlayer::new(hands.attacker - split, hands.defender + split - layer);
    let turn = Player::ALL[random.usize(..2)];
    Position::new(*board, walls, pawns, left.map(|walls| walls as u8), turn).ok()
}
