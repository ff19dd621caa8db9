use qfarm_blobs::{BlobName, Draft};
use qfarm_engine::solve::SolveError;
use qfarm_engine::solve::shards::{Layers, Shard};
use qfarm_proto::pb::{Answer, IndexUnit, ShardUnit, TableUnit, Values, Written};
use qfarm_proto::words;

use super::stored::NAMES_PER_PIECE;
use super::tables::Lookups;
use super::unit::{parts_of, table_of};
use crate::blobs::write;
use crate::solving::compute::{check_memory, values_of};
use crate::{Assignment, Compute, ComputeError, UnitKind};

/// Beside a shard's own: a batch, the ranks, and the pieces that are on their way.
const OTHER_BYTES: usize = 8 << 20;

impl Compute for ShardUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, blobs, control, .. } = assignment;
        let (root, children) = parts_of(self)?;
        let layers = Layers::new(&root);
        let layer = self.layer as usize;
        let ranks = self.first_rank..self.first_rank + self.ranks;
        if !layers.stored().contains(&layer)
            || layers.stored().contains(&(layer + 1)) != children.is_some()
            || ranks.end > layers.ranks(layer)
            || self.block_ranks > layers.most_block_ranks(layer)
        {
            return Err("the solve has no such shard".into());
        }
        let needed = layers.memory(layer, self.ranks);
        check_memory(needed, workbench)?;
        let needed = needed as usize + OTHER_BYTES;
        // Nothing here may wait in rayon, which might start another shard on this thread meanwhile.
        let _berth = workbench.room.take(needed, control).ok_or(SolveError::Cancelled)?;
        let _loan = workbench.tables.lend(needed);

        let child_block_ranks = children.map_or(1, |children| children.block_ranks);
        let instructions = workbench.equipment.instructions;
        let mut shard = Shard::new(&layers, layer, ranks, child_block_ranks, instructions)?;
        let bytes_read = match children {
            Some(children) => children.feed(&mut shard, blobs, &|| control.proceed())?,
            None => 0,
        };
        let mut draft = Draft::new(self.key().as_ref());
        let audited = shard.solve(self.block_ranks, control, &mut |block| draft.push(block))?;
        Ok(Written { bytes_read, audited, ..write(draft, assignment)? }.into())
    }
}

impl Compute for IndexUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let mut draft = Draft::new(self.key().as_ref());
        self.shards.chunks(NAMES_PER_PIECE * BlobName::BYTES).for_each(|names| draft.push(names));
        Ok(write(draft, assignment)?.into())
    }
}

impl Compute for TableUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, blobs, control, .. } = assignment;
        let (table, position) = table_of(self)?;
        let lookups = Lookups::new(&table, blobs, workbench.equipment.instructions, control);
        let solution = lookups.solve(&position, self.wants_line)?;
        let line =
            if self.wants_line { lookups.line(position, solution.clone())? } else { Vec::new() };
        Ok(Values { line: words(line), ..values_of(&solution) }.into())
    }
}
