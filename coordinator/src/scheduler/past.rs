//! What a plan is told of the store while it is made.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_kinds::solving::tables::{find, kept_by};
use qfarm_kinds::{Past, of_unit};
use qfarm_proto::pb::{Answer, Job, JobState, KeptTables, Tables, Unit};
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
    /// The jobs whose tables or outcomes it has given out.
    lenders: RefCell<BTreeMap<JobId, Job>>,
}

impl<'a, R> StoredPast<'a, R> {
    pub(super) fn new(order: &'a LoadOrder, records: &'a R) -> StoredPast<'a, R> {
        let kept = order.surroundings.keepers.iter().filter_map(kept_by).collect();
        StoredPast { order, records, kept, listing: OnceCell::new(), lenders: RefCell::default() }
    }

    pub(super) fn lenders(self) -> impl Iterator<Item = Job> + use<R> {
        self.lenders.into_inner().into_values()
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
        let keeper = self.order.surroundings.keepers.iter().find(|job| job.id == kept.job)?;
        self.lenders.borrow_mut().entry(kept.job).or_insert_with(|| keeper.clone());
        kept.tables.clone()
    }

    fn finished_job(&self, prefix: &[u8], is_wanted: &dyn Fn(&Job) -> bool) -> Option<Job> {
        let stands = |job: &Job| job.state() == JobState::Done && !self.order.standings.taints(job);
        let job =
            self.records.jobs_under(prefix).ok()?.into_iter().filter(stands).find(is_wanted)?;
        self.lenders.borrow_mut().insert(job.id, job.clone());
        Some(job)
    }
}
