//! The units that a job's solvers have asked for, and not yet had answered.

use std::collections::BTreeMap;

use qfarm_blobs::BlobName;
use qfarm_proto::pb::Unit;

use crate::Demand;

/// Whose a unit is: the solver, which of its proofs or passes, and which inquiry or shard of that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tag {
    pub(super) solver: usize,
    pub(super) part: usize,
    pub(super) number: usize,
}

pub(super) struct Open {
    pub(super) tag: Tag,
    pub(super) unit: Unit,
    pub(super) demand: Demand,
    pub(super) needs_blob: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    open: BTreeMap<u32, Open>,
    indices: BTreeMap<Tag, u32>,
    pub(super) count: u32,
    pub(super) dropped: Vec<u32>,
    pub(super) released: Vec<BlobName>,
}

impl Ledger {
    pub(super) fn get(&self, index: u32) -> Option<&Open> {
        self.open.get(&index)
    }

    pub(super) fn len(&self) -> usize {
        self.open.len()
    }

    pub(super) fn ask(&mut self, tag: Tag, unit: Unit, demand: Demand) -> &mut Open {
        let index = self.count;
        self.count += 1;
        self.indices.insert(tag, index);
        self.open.entry(index).or_insert(Open { tag, unit, demand, needs_blob: false })
    }

    pub(super) fn take(&mut self, index: u32) -> Option<Open> {
        let open = self.open.remove(&index)?;
        self.indices.remove(&open.tag);
        Some(open)
    }

    pub(super) fn cancel(&mut self, tag: Tag) {
        if let Some(&index) = self.indices.get(&tag) {
            self.take(index);
            self.dropped.push(index);
        }
    }

    pub(super) fn cancel_all_of(&mut self, solver: usize) {
        let first = |solver| Tag { solver, part: 0, number: 0 };
        let own = self.indices.range(first(solver)..first(solver + 1));
        let tags: Vec<Tag> = own.map(|(&tag, _)| tag).collect();
        tags.into_iter().for_each(|tag| self.cancel(tag));
    }
}
