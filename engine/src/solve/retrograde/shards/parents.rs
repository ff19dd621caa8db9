//! The records of some layouts, gathered from the stored results of their children.
//!
//! Each pair of a parent and a child is listed, and the list is put in the children's order. So a child
//! is read once, however many parents it has here.

use qfarm_rules::WallSet;

use super::super::batch::{tell, tell_mirrored};
use super::super::layouts::stands_for;
use super::super::space::Space;
use super::super::watch::{Spot, Watch};
use super::BadBlock;
use super::block::Block;
use crate::pages::Arena;
use crate::solve::SolveError;

#[derive(Clone, Copy)]
pub(super) struct Link {
    /// The rank of the child, or of its mirror image if that stands for it.
    child: u64,
    is_mirrored: bool,
    /// Its place among the parents.
    parent: u32,
}

pub(super) struct Parents<'a> {
    space: &'a Space,
    layer: usize,
    records: Arena,
    links: Vec<Link>,
    /// The children's that was read last.
    block: Block,
    block_ranks: u64,
}

impl<'a> Parents<'a> {
    /// The next layer is stored in blocks of so many ranks.
    #[inline(always)]
    pub(super) fn new(
        space: &'a Space,
        layer: usize,
        ranked: &[(u64, WallSet)],
        block_ranks: u64,
    ) -> Result<Parents<'a>, SolveError> {
        let layouts = &space.layouts;
        let count = ranked.iter().map(|&(_, layout)| layouts.open(layout).len()).sum();
        let mut links = Vec::with_capacity(count);
        for (parent, &(_, layout)) in (0..).zip(ranked) {
            for wall in layouts.open(layout) {
                let child = layout | WallSet::of(wall);
                let image = layouts.mirrored(child);
                let is_mirrored = !stands_for(child, image);
                let child = layouts.rank(if is_mirrored { image } else { child });
                links.push(Link { child, is_mirrored, parent });
            }
        }
        sort(&mut links);
        let words = ranked.len() * space.record_words(layer);
        let records = Arena::new(words).map_err(|_| SolveError::Memory(8 * words as u64))?;
        let block = Block::new(block_ranks, space.record_words(layer));
        Ok(Parents { space, layer, records, links, block, block_ranks })
    }

    /// End to end.
    pub(super) fn records(&mut self) -> &[u64] {
        self.records.words()
    }

    pub(super) fn blocks(&self) -> Vec<u64> {
        let mut links = &self.links[..];
        let mut blocks = Vec::new();
        while let Some(first) = links.first() {
            let block = first.child / self.block_ranks;
            let end = (block + 1) * self.block_ranks;
            links = &links[links.partition_point(|link| link.child < end)..];
            blocks.push(block);
        }
        blocks
    }

    /// Hears from the children in one block, and shows them to `watch`.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        number: u64,
        bytes: &[u8],
        watch: &Watch,
    ) -> Result<(), BadBlock> {
        let Parents { space, layer, records, links, block, .. } = self;
        block.read(number, bytes).ok_or(BadBlock(number))?;
        let records = records.words();
        let ranks = block.ranks();
        let start = links.partition_point(|link| link.child < ranks.start);
        for link in links[start..].iter().take_while(|link| link.child < ranks.end) {
            let result = block.result(link.child).ok_or(BadBlock(number))?;
            let record = &mut records[link.parent as usize * result.len()..][..result.len()];
            if link.is_mirrored { tell_mirrored(record, result) } else { tell(record, result) }
        }
        watch.note_ranks(*layer + 1, ranks, |spot| is_won(space, *layer, block, spot));
        Ok(())
    }
}

#[inline(never)]
fn sort(links: &mut [Link]) {
    links.sort_unstable_by_key(|link| link.child);
}

/// Whether the attacker wins a state that a wall has led to from `layer`.
fn is_won(space: &Space, layer: usize, block: &Block, spot: &Spot) -> Option<bool> {
    let shape = space.shape(layer);
    let split = usize::from(spot.split);
    let table = match spot.is_attackers_turn {
        true => shape.escapes(split)?,
        false => shape.wins(split.checked_sub(1)?)?,
    };
    let is_good = space.states.read(block.result(spot.rank)?, table, spot.cells);
    Some(is_good != spot.is_attackers_turn)
}
