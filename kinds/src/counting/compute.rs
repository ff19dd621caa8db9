use std::sync::Arc;

use qfarm_engine::perft::{CountError, Sets, Tree};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{Answer, CountUnit, Counts, Method, PartsUnit, SliceUnit, Way};

use super::slice::slice_of;
use super::sorts::decode;
use super::unit::{parts_of, positions_of};
use crate::{Assignment, Compute, ComputeError, Equipment};

/// The terms of the sets method may take the worker's memory divided by this, beside the tree's table.
const TERMS_DIVISOR: usize = 5;
const LEAST_TERMS_BYTES: usize = 48 << 20;
/// Likewise the tables that cold units get for themselves.
const COLD_DIVISOR: usize = 8;
/// A count of no more plies must not pay for clearing a huge page.
const SMALL_DEPTH: u32 = 4;
const SMALL_TABLE_BYTES: usize = 1 << 18;

impl Compute for CountUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { way, workbench, control, .. } = assignment;
        let positions = positions_of(self)?;
        if self.method() == Method::Sets {
            let sets = sets(&workbench.equipment, self.last_move)?;
            let count = if way == Way::First { Sets::count } else { Sets::recount };
            let each = positions.iter().map(|position| count(&sets, position, self.depth, control));
            answer_of(each.collect())
        } else if self.method() == Method::Tree {
            let tree = tree(self.depth, assignment)?.ending_with(decode(self.last_move)?);
            let count = if way == Way::First { Tree::count_each } else { Tree::recount_each };
            answer_of(count(&tree, &positions, self.depth, control))
        } else {
            Err("this worker does not know that method".into())
        }
    }
}

impl Compute for PartsUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { way, workbench, control, .. } = assignment;
        let (root, parts) = parts_of(self)?;
        let count = if way == Way::First { Sets::count_parts } else { Sets::recount_parts };
        answer_of(count(
            &sets(&workbench.equipment, self.last_move)?,
            &root,
            self.depth,
            &parts,
            control,
        ))
    }
}

impl Compute for SliceUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { way, workbench, control, .. } = assignment;
        let (root, slice) = slice_of(self)?;
        let count = if way == Way::First { Sets::count_slice } else { Sets::recount_slice };
        let nodes =
            count(&sets(&workbench.equipment, self.last_move)?, &root, self.depth, slice, control);
        answer_of(nodes.map(|nodes| vec![nodes]))
    }
}

fn sets(equipment: &Equipment, last_move: i32) -> Result<Sets, Invalid> {
    let bytes = (equipment.memory / TERMS_DIVISOR).max(LEAST_TERMS_BYTES);
    Ok(Sets::new(equipment.per_thread(bytes), equipment.instructions)
        .ending_with(decode(last_move)?))
}

fn tree(depth: u32, assignment: &Assignment<'_>) -> std::io::Result<Arc<Tree>> {
    let equipment = &assignment.workbench.equipment;
    let make = |bytes| Tree::new(bytes, equipment.instructions);
    if !assignment.is_cold {
        return assignment.workbench.tables.get("tree", make);
    }
    let bytes = equipment.per_thread(equipment.memory / COLD_DIVISOR);
    make(if depth <= SMALL_DEPTH { bytes.min(SMALL_TABLE_BYTES) } else { bytes }).map(Arc::new)
}

/// An overflow is an answer like any other, on which workers can agree.
fn answer_of(counts: Result<Vec<u128>, CountError>) -> Result<Answer, ComputeError> {
    match counts {
        Ok(counts) => Ok(Counts::new(&counts).into()),
        Err(CountError::Overflow) => Ok(Counts::overflowed().into()),
        Err(error) => Err(error.into()),
    }
}
