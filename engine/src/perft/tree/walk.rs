//! One thread's walk of a subtree, by make and unmake.

use arrayvec::ArrayVec;
use fearless_simd::Simd;
use qfarm_rules::{Move, MoveSet, Position};

use super::bulk::{Leaves, wall_moves};
use super::cuts::Cuts;
use super::pairs::CuttingPairs;
use super::table::{Key, Place, Shelf, Table};
use crate::control::{Control, Lookups};
use crate::perft::CountError;

/// The table hears of new entries in lots, so that threads do not fight over its counter.
const FILLED_LOT: usize = 1024;

/// What all walks of one count share.
#[derive(Clone, Copy)]
pub(super) struct Shared<'t> {
    pub(super) table: &'t Table,
    pub(super) shelf: Shelf,
    pub(super) control: &'t Control,
}

#[inline(always)]
pub(super) fn count<S: Simd>(
    simd: S,
    shared: Shared<'_>,
    position: Position,
    depth: u32,
) -> Result<u128, CountError> {
    if depth == 0 || position.winner().is_some() {
        return Ok(u128::from(depth == 0 && shared.shelf.last_move.is_none()));
    }
    let mut cuts = Cuts::new(simd, &position);
    let leaves = Leaves { simd, position: &position, last_move: shared.shelf.last_move };
    match depth {
        1 => Ok(leaves.one_ply(&cuts) as u128),
        2 => Ok(leaves.two_plies(&cuts, &CuttingPairs::default()) as u128),
        3 => Ok(leaves.three_plies(&mut cuts) as u128),
        _ => {
            let mut walk =
                Walk { simd, shared, position, filled: 0, lookups: shared.control.lookups() };
            let nodes = walk.subtree(&mut cuts, depth);
            walk.report_filled(1);
            nodes
        }
    }
}

#[inline(always)]
fn moves<S: Simd>(position: &Position, cuts: &Cuts<S>) -> MoveSet {
    MoveSet { pawn: position.pawn_moves(), walls: wall_moves(position, cuts) }
}

struct Walk<'t, S: Simd> {
    simd: S,
    shared: Shared<'t>,
    position: Position,
    /// Places filled in the table that it has not yet heard of.
    filled: usize,
    lookups: Lookups<'t>,
}

impl<S: Simd> Walk<'_, S> {
    /// Perft of the current position, which `cuts` describes, to a `depth` of 4 or more.
    fn subtree(&mut self, cuts: &mut Cuts<S>, depth: u32) -> Result<u128, CountError> {
        // Recursion cannot be inlined, so each level turns the vector instructions on anew.
        self.simd.vectorize(
            #[inline(always)]
            || {
                if !self.shared.control.proceed() {
                    return Err(CountError::Cancelled);
                }
                cuts.acquit();
                self.children_by_table(cuts, depth - 1)
            },
        )
    }

    /// The sum over all moves of perft to `depth`.
    #[inline(always)]
    fn children_by_table(&mut self, cuts: &Cuts<S>, depth: u32) -> Result<u128, CountError> {
        // Place every child first, so that their buckets load from memory side by side.
        let (table, shelf) = (self.shared.table.view(), self.shared.shelf);
        let image = self.position.mirrored();
        let mut children = ArrayVec::<(Move, Place<'_>), { MoveSet::MAX_LEN }>::new();
        for mv in moves(&self.position, cuts) {
            let child = self.position.after(mv);
            if child.winner().is_none() {
                let mirrored = image.after(mv.mirrored(image.board()));
                let key = Key::new(&child, depth, shelf).min(Key::new(&mirrored, depth, shelf));
                children.push((mv, table.place(key)));
            }
        }

        let mut child = Cuts::blank(self.simd);
        let mut nodes: u128 = 0;
        for &(mv, place) in &children {
            let below = match self.lookups.note(table.get(place)) {
                Some(known) => known,
                None => {
                    child.set_after(cuts, &self.position, mv);
                    let undo = self.position.make(mv);
                    let below = match depth {
                        3 => self.leaves().three_plies(&mut child) as u128,
                        _ => self.subtree(&mut child, depth)?,
                    };
                    self.position.unmake(undo);
                    self.filled += table.put(place, below);
                    below
                }
            };
            nodes = nodes.checked_add(below).ok_or(CountError::Overflow)?;
        }
        self.report_filled(FILLED_LOT);
        Ok(nodes)
    }

    #[inline(always)]
    fn leaves(&self) -> Leaves<'_, S> {
        Leaves { simd: self.simd, position: &self.position, last_move: self.shared.shelf.last_move }
    }

    #[inline(always)]
    fn report_filled(&mut self, at_least: usize) {
        if self.filled >= at_least {
            self.shared.table.note_filled(std::mem::take(&mut self.filled));
        }
    }
}
