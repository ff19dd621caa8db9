//! One thread's walk of a subtree, by make and unmake.

use arrayvec::ArrayVec;
use fearless_simd::Simd;
use qfarm_rules::{Move, MoveSet, Position};

use super::bulk::{two_plies, wall_moves};
use super::cuts::Cuts;
use super::table::{Key, Place, Shelf, Table};
use crate::control::{Control, Lookups};
use crate::perft::CountError;

/// With fewer suspects than this, counting two plies is quicker than looking them up.
const SUSPECTS_WORTH_A_PROBE: usize = 2;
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
        return Ok(u128::from(depth == 0));
    }
    let mut cuts = Cuts::new(simd, &position);
    match depth {
        1 => Ok(moves(&position, &cuts).len() as u128),
        2 => Ok(two_plies(simd, &position, &cuts) as u128),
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
    /// Perft of the current position, which `cuts` describes, to a `depth` of 3 or more.
    fn subtree(&mut self, cuts: &mut Cuts<S>, depth: u32) -> Result<u128, CountError> {
        // Recursion cannot be inlined, so each level turns the vector instructions on anew.
        self.simd.vectorize(
            #[inline(always)]
            || {
                if !self.shared.control.proceed() {
                    return Err(CountError::Cancelled);
                }
                cuts.acquit();
                if depth == 3 && cuts.suspects() < SUSPECTS_WORTH_A_PROBE {
                    Ok(self.three_plies(cuts) as u128)
                } else {
                    self.children_by_table(cuts, depth - 1)
                }
            },
        )
    }

    #[inline(always)]
    fn three_plies(&mut self, cuts: &Cuts<S>) -> usize {
        let mut child = Cuts::blank(self.simd);
        let mut nodes = 0;
        for mv in moves(&self.position, cuts) {
            child.set_after(cuts, &self.position, mv);
            let undo = self.position.make(mv);
            if self.position.winner().is_none() {
                nodes += two_plies(self.simd, &self.position, &child);
            }
            self.position.unmake(undo);
        }
        nodes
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
                        2 => two_plies(self.simd, &self.position, &child) as u128,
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
    fn report_filled(&mut self, at_least: usize) {
        if self.filled >= at_least {
            self.shared.table.note_filled(std::mem::take(&mut self.filled));
        }
    }
}
