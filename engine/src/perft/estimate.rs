//! Knuth's estimate of a count: along a random line, the product of one over the chance of each move.
//!
//! It has only the plain move generator, and shares nothing with either method. Any chances give the right mean.
//! These follow a rough model of the lines under each move, which makes the products more alike.

use qfarm_rules::{Move, MoveSet, Player, Position, WallSet};

use super::{CountError, MAX_DEPTH};
use crate::Control;

const PROBES: u64 = 64;
/// By Markov's inequality an unbiased estimate is this many times too high at most once in as
/// many tries.
const MARGIN: f64 = 1e6;
const LINES_BETWEEN_LOOKS: u64 = 1024;

/// In the model: a pawn's moves, and the other slots that a wall takes from an empty board.
const PAWN_MOVES: f64 = 3.2;
const CLASHES: f64 = 2.75;
const FILE_A: u64 = 0x0101_0101_0101_0101;

/// What some random lines say of a count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// How many they were.
    pub lines: u64,
    /// The mean of their products, which is the estimate.
    pub mean: f64,
    /// The sum of the squares of their differences from that.
    pub squares: f64,
}

impl Estimate {
    /// From so many `lines` of `depth` plies, on the calling thread. A `seed` gives the same on every machine.
    ///
    /// ```
    /// use qfarm_engine::Control;
    /// use qfarm_engine::perft::Estimate;
    /// use qfarm_rules::Position;
    ///
    /// let estimate = Estimate::new(&Position::default(), 5, 10_000, 1, &Control::new())?;
    /// assert!((estimate.mean - 28_837_934_502.0).abs() < 4.0 * estimate.standard_error());
    /// # Ok::<(), qfarm_engine::perft::CountError>(())
    /// ```
    pub fn new(
        root: &Position,
        depth: u32,
        lines: u64,
        seed: u64,
        control: &Control,
    ) -> Result<Estimate, CountError> {
        super::check_depth(depth)?;
        let model = Model::new(root, depth);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut estimate = Estimate::default();
        for line in 0..lines {
            if line.is_multiple_of(LINES_BETWEEN_LOOKS) && !control.proceed() {
                return Err(CountError::Cancelled);
            }
            let mean = product(*root, depth, &model, &mut random);
            estimate = estimate.and(Estimate { lines: 1, mean, squares: 0.0 });
        }
        Ok(estimate)
    }

    /// That of the lines of both.
    #[must_use]
    pub fn and(self, other: Estimate) -> Estimate {
        let lines = self.lines.saturating_add(other.lines);
        let share = other.lines as f64 / lines.max(1) as f64;
        let gap = other.mean - self.mean;
        let between = gap * gap * share * self.lines as f64;
        Estimate {
            lines,
            mean: self.mean + gap * share,
            squares: self.squares + other.squares + between,
        }
    }

    /// Of the mean. It is too low if some rare lines, which none of these were, hold much of the count.
    pub fn standard_error(&self) -> f64 {
        let lines = self.lines.max(2) as f64;
        (self.squares / (lines - 1.0) / lines).sqrt()
    }
}

/// The lines of a game in which walls take slots, and nothing else ever happens.
struct Model {
    /// One more than the most walls that a hand can place, and than the most free slots.
    hands: usize,
    slots: usize,
    /// By plies, the hands of the mover and of the other, and the free slots.
    lines: Vec<f64>,
}

fn free_slots(position: &Position) -> WallSet {
    position.board().wall_slots() - position.walls().clashes()
}

impl Model {
    fn new(root: &Position, depth: u32) -> Model {
        let most_in_hand = root.walls_in_hand(Player::One).max(root.walls_in_hand(Player::Two));
        let hands = 1 + usize::from(most_in_hand).min(depth.div_ceil(2) as usize);
        let slots = 1 + free_slots(root).len();
        let all_slots = root.board().wall_slots().len() as f64;
        let mut model = Model { hands, slots, lines: vec![1.0; hands * hands * slots] };
        for plies in 1..depth as usize {
            for (mover, other) in (0..hands * hands).map(|both| (both / hands, both % hands)) {
                for free in 0..slots {
                    let mut lines = PAWN_MOVES * model.lines(plies - 1, other, mover, free);
                    if mover > 0 && free > 0 {
                        let left = ((free - 1) as f64 - CLASHES * free as f64 / all_slots).max(0.0);
                        let [fewer, more] = [left as usize, left as usize + 1]
                            .map(|free| model.lines(plies - 1, other, mover - 1, free));
                        lines += free as f64 * (fewer + (more - fewer) * left.fract());
                    }
                    model.lines.push(lines);
                }
            }
        }
        model
    }

    fn lines(&self, plies: usize, mover: usize, other: usize, free: usize) -> f64 {
        let [mover, other] = [mover, other].map(|hand| hand.min(self.hands - 1));
        self.lines[((plies * self.hands + mover) * self.hands + other) * self.slots + free]
    }
}

/// `walls`, by how many other `free` slots each would take: none to three.
fn by_clashes(walls: WallSet, free: WallSet) -> [WallSet; 4] {
    let WallSet { horizontal, vertical } = free;
    let before = WallSet { horizontal: horizontal << 1 & !FILE_A, vertical: vertical << 8 };
    let after = WallSet { horizontal: (horizontal & !FILE_A) >> 1, vertical: vertical >> 8 };
    let across = WallSet { horizontal: vertical, vertical: horizontal };
    let one = walls & (before | after | across);
    let two = walls & (before & after | across & (before | after));
    let three = walls & before & after & across;
    [walls - one, one - two, two - three, three]
}

/// Along one random line. Its last ply is counted, and not played.
fn product(mut position: Position, depth: u32, model: &Model, random: &mut fastrand::Rng) -> f64 {
    let mut product = 1.0;
    for plies_left in (0..depth as usize).rev() {
        let moves = position.legal_moves();
        if plies_left == 0 || moves.is_empty() {
            return product * moves.len() as f64;
        }
        let (mv, chance) = draw(&position, moves, plies_left, model, random);
        product /= chance;
        position.make(mv);
    }
    product
}

/// One of `moves`, and the chance that it had.
fn draw(
    position: &Position,
    moves: MoveSet,
    plies_left: usize,
    model: &Model,
    random: &mut fastrand::Rng,
) -> (Move, f64) {
    let free = free_slots(position);
    let mover = usize::from(position.walls_in_hand(position.turn()));
    let other = usize::from(position.walls_in_hand(position.turn().opponent()));
    let by_pawn = MoveSet { walls: WallSet::EMPTY, ..moves };
    let mut sorts = [(by_pawn, model.lines(plies_left, other, mover, free.len())); 5];
    for (clashes, walls) in by_clashes(moves.walls, free).into_iter().enumerate() {
        let left = free.len().saturating_sub(1 + clashes);
        let lines = model.lines(plies_left, other, mover.saturating_sub(1), left);
        sorts[1 + clashes] = (MoveSet { walls, ..MoveSet::default() }, lines);
    }

    let all: f64 = sorts.iter().map(|(moves, lines)| moves.len() as f64 * lines).sum();
    let mut rest = random.f64() * all;
    let is_drawn = |(moves, lines): &(MoveSet, f64)| {
        rest -= moves.len() as f64 * lines;
        rest < 0.0
    };
    // Only rounding can leave something over, and a pawn always has a move.
    let (moves, lines) = sorts.into_iter().find(is_drawn).unwrap_or(sorts[0]);
    let mv = moves.into_iter().nth(random.u32(..moves.len() as u32) as usize);
    (mv.expect("it is among them"), lines / all)
}

/// An estimate of the count, if that is so far past `u128` that counting is pointless.
///
/// It takes some milliseconds at most. The chance that it condemns a count which would fit is below one
/// in a million.
pub fn certain_overflow(root: &Position, depth: u32) -> Option<f64> {
    let threshold = u128::MAX as f64 * MARGIN;
    if (MoveSet::MAX_LEN as f64).powf(depth.into()) < threshold {
        return None;
    }
    // A greater depth is no count at all.
    let depth = depth.min(MAX_DEPTH);
    let estimate = Estimate::new(root, depth, PROBES, root.stable_hash() as u64, &Control::new());
    estimate.ok().map(|estimate| estimate.mean).filter(|&mean| mean > threshold)
}
