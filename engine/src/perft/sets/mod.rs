//! The sets method, which docs/sets.md explains. It uses no code of the tree method.
//!
//! 1. `partition` cuts a count into `part`s, going by a `forecast` of their time. Where the terms
//!    are most of the work, it is cut into `slice`s instead.
//! 2. `walks` finds where the pawns can go, and `expansion` carries `terms` along those walks.
//! 3. `worth` values each final term: the `compatible` sets of walls, less the `cutting` ones.
//! 4. The search for those keeps a `siege` of each pawn, takes the `branches` of several side by side in
//!    a `word`, and is pruned by `reach`.

mod branches;
mod compatible;
mod costs;
mod cutting;
mod expansion;
mod forecast;
mod part;
mod partition;
mod reach;
mod siege;
mod slice;
mod slots;
mod terms;
mod walks;
mod word;
mod worth;

use bnum::types::I256;
use qfarm_rules::Position;
use rayon::prelude::*;

use self::branches::Order;
pub use self::costs::Costs;
use self::expansion::Expansion;
pub use self::part::{Ending, Part};
pub use self::partition::Partition;
pub use self::slice::Slice;
use self::walks::{Ancestors, Walks};
use super::{CountError, MoveSort, check_depth, checked_sum};
use crate::{Control, InstructionSet};

/// A count is cut into about this many batches for each thread.
const BATCHES_PER_THREAD: f64 = 16.0;
const LEAST_BATCH_SECONDS: f64 = 0.002;

/// Counts by sets of walls, without visiting the positions. It keeps nothing between calls.
///
/// ```
/// use qfarm_engine::perft::Sets;
/// use qfarm_engine::{Control, InstructionSet};
/// use qfarm_rules::Position;
///
/// let sets = Sets::new(64 << 20, InstructionSet::best());
/// assert_eq!(sets.count(&Position::default(), 6, &Control::new())?, 3_257_436_276_501);
/// # Ok::<(), qfarm_engine::perft::CountError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sets {
    memory: usize,
    instructions: InstructionSet,
    last_move: Option<MoveSort>,
}

impl Sets {
    /// A counter whose terms take about `memory` bytes at most. Any size gives the same counts.
    pub fn new(memory: usize, instructions: InstructionSet) -> Sets {
        Sets { memory, instructions, last_move: None }
    }

    /// A counter of only the lines whose last move is of this sort, or with `None` of all lines.
    ///
    /// ```
    /// use qfarm_engine::perft::{MoveSort, Sets};
    /// use qfarm_engine::{Control, InstructionSet};
    /// use qfarm_rules::Position;
    ///
    /// // The pawns can only meet that soon by walking straight at each other.
    /// let jumps = Sets::new(64 << 20, InstructionSet::best()).ending_with(Some(MoveSort::Jump));
    /// assert_eq!(jumps.count(&Position::default(), 8, &Control::new())?, 1);
    /// # Ok::<(), qfarm_engine::perft::CountError>(())
    /// ```
    #[must_use]
    pub fn ending_with(&self, last_move: Option<MoveSort>) -> Sets {
        Sets { last_move, ..*self }
    }

    /// The number of lines of exactly `depth` plies from `position`.
    pub fn count(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<u128, CountError> {
        self.whole(position, depth, Order::First, control)
    }

    /// The same number as [`count`](Sets::count), to check it: from the other side of the board, and
    /// with the cutting sets in other classes.
    pub fn recount(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<u128, CountError> {
        self.whole(&position.rotated(), depth, Order::Second, control)
    }

    /// For each of `parts`, how many of its lines of `depth` plies lead from `position`.
    ///
    /// ```
    /// use qfarm_engine::perft::{Ending, Part, Sets};
    /// use qfarm_engine::{Control, InstructionSet};
    /// use qfarm_rules::{Player, Position};
    ///
    /// // Of the sets of three walls, six shut Player 2 in at the start. Each has 3! orders.
    /// let root = Position::default();
    /// let endings = [Ending::Any, Ending::SecondCut(root.pawn(Player::Two))];
    /// let parts = endings.map(|ending| Part::new(3, ending));
    /// let sets = Sets::new(64 << 20, InstructionSet::best());
    /// assert_eq!(sets.count_parts(&root, 3, &parts, &Control::new())?, [319_520 * 6, 6 * 6]);
    /// # Ok::<(), qfarm_engine::perft::CountError>(())
    /// ```
    #[doc(hidden)]
    pub fn count_parts(
        &self,
        position: &Position,
        depth: u32,
        parts: &[Part],
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        self.parts(position, depth, parts, Order::First, control)
    }

    /// The same numbers as [`count_parts`](Sets::count_parts), to check them: with the cutting sets
    /// in other classes.
    #[doc(hidden)]
    pub fn recount_parts(
        &self,
        position: &Position,
        depth: u32,
        parts: &[Part],
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        self.parts(position, depth, parts, Order::Second, control)
    }

    /// How many of the lines of `depth` plies from `position` are in `slice`.
    #[doc(hidden)]
    pub fn count_slice(
        &self,
        position: &Position,
        depth: u32,
        slice: Slice,
        control: &Control,
    ) -> Result<u128, CountError> {
        self.slice(position, depth, slice, Order::First, control)
    }

    /// The same number as [`count_slice`](Sets::count_slice), to check it: with the cutting sets in
    /// other classes.
    #[doc(hidden)]
    pub fn recount_slice(
        &self,
        position: &Position,
        depth: u32,
        slice: Slice,
        control: &Control,
    ) -> Result<u128, CountError> {
        self.slice(position, depth, slice, Order::Second, control)
    }

    fn slice(
        &self,
        root: &Position,
        depth: u32,
        slice: Slice,
        order: Order,
        control: &Control,
    ) -> Result<u128, CountError> {
        check_depth(depth)?;
        let walks = slice.walks(root, depth, self.last_move);
        checked_sum(self.along(&walks, &slice.parts(&walks), order, control)?)
    }

    fn whole(
        &self,
        root: &Position,
        depth: u32,
        order: Order,
        control: &Control,
    ) -> Result<u128, CountError> {
        check_depth(depth)?;
        let threads = rayon::current_num_threads();
        let batch_seconds =
            |all: f64| (all / (BATCHES_PER_THREAD * threads as f64)).max(LEAST_BATCH_SECONDS);
        let partition = Partition::new(root, depth, batch_seconds, usize::MAX)
            .map_err(|_| CountError::Overflow)?;
        let mut batches = partition.batches().to_vec();
        batches.sort_unstable_by_key(|batch| batch.start);
        let each = Sets { memory: self.memory / threads.min(batches.len()).max(1), ..*self };
        let count = |batch| each.parts(root, depth, &partition.parts()[batch], order, control);
        let counts = batches.into_par_iter().map(count).collect::<Result<Vec<_>, _>>()?;
        partition.total(&counts.concat()).ok_or(CountError::Overflow)
    }

    fn parts(
        &self,
        root: &Position,
        depth: u32,
        parts: &[Part],
        order: Order,
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        check_depth(depth)?;
        let walls = parts.iter().map(|part| part.walls);
        let walls = walls.clone().min().unwrap_or(0)..=walls.max().unwrap_or(0);
        let mut walks = Walks::start(root, depth, walls);
        walks.last_move = self.last_move;
        walks.extend(usize::MAX);
        self.along(&walks, parts, order, control)
    }

    fn along(
        &self,
        walks: &Walks,
        parts: &[Part],
        order: Order,
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        if walks.depth() == 0 && self.last_move.is_some() {
            return Ok(vec![0; parts.len()]);
        }
        let mut needed = Ancestors::of_none(walks);
        parts.iter().for_each(|part| needed.add(walks, part, |_, _| {}));

        let instructions = self.instructions;
        let expansion = Expansion { walks, needed: &needed, parts, order, instructions, control };
        let counts = match expansion.count::<i64>(self.memory) {
            Err(CountError::Overflow) => expansion.count::<I256>(self.memory)?,
            counts => counts?,
        };
        counts.into_iter().map(|count| count.try_into().map_err(|_| CountError::Overflow)).collect()
    }
}
