//! What each method would take for a count, to choose between them.

use qfarm_rules::{Player, Position};

use super::forecast::Dice;
use super::partition::time_of;
use super::siege::Siege;
use super::slots::Singles;
use super::walks::{Ply, Walks};

/// Walks of this size take a few dozen milliseconds to make.
const WALKS_BYTES: usize = 4 << 20;
/// The tree's nanoseconds for a position two plies from the leaves, and for a move further up.
const PER_LAST_POSITION: f64 = 230.0;
const PER_MOVE: f64 = 50.0;
const PROBES: u32 = 16;

/// Forecasts of a count's time in seconds, on one core of an AMD Zen 3. They are the same on every
/// machine, are mostly right within a factor of three, and take a small share of the count's time.
///
/// ```
/// use qfarm_engine::perft::Costs;
/// use qfarm_rules::Position;
///
/// let costs = Costs::new(&Position::default(), 7);
/// assert!(costs.sets * 1000.0 < costs.tree);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Costs {
    /// By [`Tree`](crate::perft::Tree), with a table that is large enough.
    pub tree: f64,
    /// By [`Sets`](super::Sets).
    pub sets: f64,
}

impl Costs {
    /// For `depth` plies from `root`.
    pub fn new(root: &Position, depth: u32) -> Costs {
        let mut walks = Walks::start(root, depth.min(crate::perft::MAX_DEPTH), 0..=u8::MAX);
        walks.extend(WALKS_BYTES);
        let positions = positions_by_ply(&walks);
        let (upper, last) = match &positions[..] {
            [upper @ .., last, _, _] => (upper, *last),
            _ => (&[][..], (1.0, 0.0)),
        };
        let moves = upper.iter().map(|(positions, moves)| positions * moves).sum::<f64>();
        let tree = moves * PER_MOVE + last.0 * PER_LAST_POSITION;
        let growth = match &positions[..] {
            [.., before, _, last] => (last.0 / before.0.max(1.0)).sqrt().max(1.0),
            _ => 1.0,
        };
        let seconds = (walks.depth()..depth).fold(1e-9, |scale, _| scale * growth);
        Costs { tree: tree * seconds, sets: time_of(&walks) * seconds }
    }
}

/// About how many distinct positions each ply has, and how many moves each of those.
fn positions_by_ply(walks: &Walks) -> Vec<(f64, f64)> {
    let most = walks.plies.iter().flat_map(|ply| ply.stops.last()).map(|stop| stop.placed).max();
    let layouts = layouts(walks, usize::from(most.unwrap_or(0)) + 1);
    let images = if walks.root == walks.root.mirrored() { 2.0 } else { 1.0 };
    let of_ply = |(at, ply): (usize, &Ply)| {
        let (mut positions, mut moves) = (0.0, 0.0);
        for stop in &ply.stops {
            let walls = usize::from(stop.placed);
            positions += layouts[walls];
            moves += layouts[walls] * 3.0;
            if stop.can_place(walks.mover(at)) {
                moves += layouts[walls + 1] * (walls + 1) as f64;
            }
        }
        (positions / images, moves / f64::max(positions, 1.0))
    };
    walks.plies.iter().enumerate().map(of_ply).collect()
}

/// About how many sets of 0 to `most` new walls leave both pawns a route from where they start: the
/// mean product of the choices along random orders, over the number of orders.
fn layouts(walks: &Walks, most: usize) -> Vec<f64> {
    let root = &walks.root;
    let start = Player::ALL.map(|it| Siege::new(root.board(), root.walls(), it, root.pawn(it)));
    let (mut layouts, mut dice) = (vec![0.0; most + 1], Dice::default());
    for _ in 0..PROBES {
        let (mut sieges, mut free, mut sets) = (start.clone(), walks.free, 1.0 / f64::from(PROBES));
        for (placed, layouts) in (1_u8..).zip(&mut layouts) {
            *layouts += sets;
            free = sieges.iter().flatten().fold(free, |free, siege| free - siege.sealing.into());
            let Some(wall) = Singles::of(free).nth(dice.roll(free.len() as u32) as usize) else {
                break;
            };
            sets *= free.len() as f64 / f64::from(placed);
            (sieges, free) = (sieges.map(|siege| siege?.with_all(wall)), free - wall.clashes());
        }
    }
    layouts
}
