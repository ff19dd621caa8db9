//! What a plan is told of the store while it is made.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_kinds::solving::tables::{find, kept_by};
use qfarm_kinds::{Past, of_unit};
use qfarm_proto::pb::{Answer, KeptTables, Tables, Unit};
use qfarm_rules::Position;
use qfarm_store::Records;

use super::{JobId, LoadOrder};
use crate::verdict::{Judge, Verdict, answer_of};

pub(super) struct StoredPast<'a, R> {
    order: &'a LoadOrder,
    records: &'a R,
    kept: Vec<KeptTables>,
    /// One serves all the solves of a job.
    listing: OnceCell<Result<(), BlobError>>,
    /// The jobs whose tables it has given out.
    lenders: RefCell<BTreeSet<JobId>>,
}

impl<'a, R> StoredPast<'a, R> {
    pub(super) fn new(order: &'a LoadOrder, records: &'a R) -> StoredPast<'a, R> {
        let kept = order.surroundings.keepers.iter().filter_map(kept_by).collect();
        StoredPast { order, records, kept, listing: OnceCell::new(), lenders: RefCell::default() }
    }

    pub(super) fn lenders(self) -> BTreeSet<JobId> {
        self.lenders.into_inner()
    }
}

impl<R: Records> Past for StoredPast<'_, R> {
    /// A record that cannot be read is missing here, and an error when the job comes to need it.
    fn answer(&self, unit: &Unit) -> Option<Answer> {
        let LoadOrder { standings, verify, control, .. } = self.order;
        let record =
            self.records.answers(&of_unit(unit).key()).ok()?.filter(|_| control.proceed())?;
        let has_other = |name: &str| self.order.has_other(name);
        let judge =
            Judge { standings, verify: *verify, has_other: &has_other, lacks_blob: &|_| false };
        let Verdict::Settled(votes) = judge.verdict(&record) else { return None };
        Some(answer_of(votes[0]).clone())
    }

    fn list_blobs(&self) -> Result<(), BlobError> {
        self.listing.get_or_init(|| self.order.surroundings.stock.take_stock()).clone()
    }

    fn has_blob(&self, name: BlobName) -> bool {
        self.order.surroundings.stock.has(name)
    }

    fn has_intact_blob(&self, name: BlobName) -> Result<bool, BlobError> {
        let stock = &self.order.surroundings.stock;
        if stock.has(name) && !stock.blobs.is_intact(name)? {
            stock.forget(name);
        }
        Ok(stock.has(name))
    }

    fn tables_for(&self, position: &Position) -> Option<Tables> {
        let (kept, _) = find(&self.kept, position)?;
        self.lenders.borrow_mut().insert(kept.job);
        kept.tables.clone()
    }
}
