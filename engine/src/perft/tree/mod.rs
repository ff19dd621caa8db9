//! The tree method. `walk` makes and unmakes moves, `table` remembers subtrees, `bulk` counts the
//! last three plies from `pairs` of walls and the `ways` of pawns, and `cuts` knows which walls are
//! legal without searching for a route.

mod bulk;
mod cuts;
mod lanes;
mod pairs;
mod table;
mod walk;
mod ways;

use std::io;
use std::sync::Arc;

use qfarm_rules::{MoveSet, Position};
use rayon::prelude::*;

use self::table::{Key, Run, Shelf, Table};
use self::walk::Shared;
use super::{CountError, MoveSort, check_depth, checked_sum};
use crate::dispatch::dispatch_vector;
use crate::{Control, InstructionSet};

/// Subtrees of fewer nodes take under a millisecond, and are not worth sharing between threads.
const NODES_WORTH_SHARING: f64 = 5e7;
/// Enough subtrees that no thread waits long for the last one.
const SUBTREES_PER_THREAD: usize = 64;

/// Counts by walking the game tree, with one transposition table for all threads and all calls.
pub struct Tree {
    table: Arc<Table>,
    instructions: InstructionSet,
    last_move: Option<MoveSort>,
}

impl Tree {
    /// A counter whose table grows as needed, up to `memory` bytes. Any size gives the same counts.
    pub fn new(memory: usize, instructions: InstructionSet) -> io::Result<Tree> {
        Ok(Tree { table: Arc::new(Table::new(memory)?), instructions, last_move: None })
    }

    /// A counter of only the lines whose last move is of this sort, or with `None` of all lines. It
    /// shares this one's table.
    #[must_use]
    pub fn ending_with(&self, last_move: Option<MoveSort>) -> Tree {
        Tree { table: self.table.clone(), instructions: self.instructions, last_move }
    }

    /// The number of lines of exactly `depth` plies from `position`.
    pub fn count(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<u128, CountError> {
        checked_sum(self.count_each(&[*position], depth, control)?)
    }

    /// The [`count`](Tree::count), on the calling thread alone.
    pub fn count_here(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<u128, CountError> {
        self.walk(position, depth, self.shared(Run::Count, control))
    }

    /// The [`count`](Tree::count) of each of `positions`.
    pub fn count_each(
        &self,
        positions: &[Position],
        depth: u32,
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        self.start(positions, depth, self.shared(Run::Count, control))
    }

    /// The same numbers as [`count_each`](Tree::count_each), to check them: from the other side of
    /// the board, and with no table entry that a count has written.
    #[doc(hidden)]
    pub fn recount_each(
        &self,
        positions: &[Position],
        depth: u32,
        control: &Control,
    ) -> Result<Vec<u128>, CountError> {
        let rotated: Vec<Position> = positions.iter().map(Position::rotated).collect();
        self.start(&rotated, depth, self.shared(Run::Recount, control))
    }

    fn shared<'t>(&'t self, run: Run, control: &'t Control) -> Shared<'t> {
        Shared { table: &self.table, shelf: Shelf { run, last_move: self.last_move }, control }
    }

    fn start(
        &self,
        positions: &[Position],
        depth: u32,
        shared: Shared<'_>,
    ) -> Result<Vec<u128>, CountError> {
        check_depth(depth)?;
        let threads = rayon::current_num_threads();
        let wanted = if threads > 1 { threads * SUBTREES_PER_THREAD } else { 1 };
        let wanted_each = wanted.div_ceil(positions.len().max(1));
        positions.par_iter().map(|root| self.share_out(root, depth, wanted_each, shared)).collect()
    }

    /// Counts `position`, dividing it among the threads until there are `wanted` subtrees.
    fn share_out(
        &self,
        position: &Position,
        depth: u32,
        wanted: usize,
        shared: Shared<'_>,
    ) -> Result<u128, CountError> {
        let moves = if wanted > 1 { position.legal_moves() } else { MoveSet::default() };
        if (moves.len() as f64).powi(depth as i32) < NODES_WORTH_SHARING {
            return self.walk(position, depth, shared);
        }
        // The children go through the table here, as they would have in a walk.
        let count_child = |child: &Position| {
            let (table, key) = (self.table.view(), Key::new(child, depth - 1, shared.shelf));
            if let Some(known) = table.get(table.place(key)) {
                return Ok(known);
            }
            let nodes = self.share_out(child, depth - 1, wanted.div_ceil(moves.len()), shared)?;
            let table = self.table.view();
            self.table.note_filled(table.put(table.place(key), nodes));
            Ok(nodes)
        };
        let children: Vec<_> = moves.into_iter().map(|mv| position.after(mv).canonical()).collect();
        checked_sum(children.par_iter().map(count_child).collect::<Result<Vec<_>, _>>()?)
    }

    fn walk(&self, root: &Position, depth: u32, shared: Shared<'_>) -> Result<u128, CountError> {
        check_depth(depth)?;
        dispatch_vector!(self.instructions, simd => walk::count(simd, shared, *root, depth))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Real counts this large take too long for a test, so the table is told of some.
    #[test]
    fn a_sum_past_128_bits_is_an_error() {
        let root = Position::start(qfarm_rules::Board::STANDARD, 0).unwrap();
        let count_with_children_of = |nodes: u128| {
            let tree = Tree::new(1 << 20, InstructionSet::best()).unwrap();
            for child in root.legal_moves().into_iter().map(|mv| root.after(mv)) {
                let view = tree.table.view();
                view.put(view.place(Key::new(&child.canonical(), 20, Shelf::PLAIN)), nodes);
            }
            tree.count_here(&root, 21, &Control::new())
        };
        assert_eq!(count_with_children_of(u128::MAX / 3), Ok(u128::MAX));
        assert_eq!(count_with_children_of(u128::MAX / 3 + 1), Err(CountError::Overflow));
    }

    #[test]
    fn subtrees_that_threads_share_out_go_through_the_table() {
        let (tree, root) =
            (Tree::new(1 << 20, InstructionSet::best()).unwrap(), Position::default());
        let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        threads.install(|| tree.count(&root, 4, &Control::new())).unwrap();
        let table = tree.table.view();
        let stored = root.legal_moves().into_iter().map(|mv| {
            table.get(table.place(Key::new(&root.after(mv).canonical(), 3, Shelf::PLAIN)))
        });
        assert_eq!(stored.sum::<Option<u128>>(), Some(247_569_030));
    }
}
