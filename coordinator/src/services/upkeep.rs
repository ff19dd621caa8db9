use std::sync::PoisonError;

use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::upkeep_server::Upkeep;
use qfarm_proto::pb::{
    CheckRequest, ExportReply, ExportRequest, ImportReply, ImportRequest, PruneRequest,
    StatsRequest, StoreAudit, StoreStats,
};
use qfarm_store::{Reader, StoreError};
use tonic::{Request, Response, Status};

use super::{Reply, Services};
use crate::audit;
use crate::error::Error;
use crate::needs::Selection;
use crate::prune::{Intent, count_blobs, prune};
use crate::scheduler::Scheduler;

impl Services {
    /// Reads on a thread of its own, while the scheduler carries on.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, StoreError> + Send + 'static,
    ) -> Reply<T> {
        let reader = self.reader.clone();
        let result = tokio::task::spawn_blocking(move || read(&reader)).await;
        let result = result.map_err(|_| Status::data_loss("reading the store failed"))?;
        Ok(Response::new(result.map_err(Error::from)?))
    }

    async fn export_jobs(
        &self,
        ExportRequest { after, jobs }: ExportRequest,
    ) -> Reply<ExportReply> {
        let latest = || self.selection.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().take().filter(|known| known.asked == jobs && !after.is_empty());
        let selection = match known {
            Some(known) => known,
            None => {
                let surroundings =
                    self.scheduler.call(|scheduler| Ok(scheduler.surroundings())).await?;
                let found =
                    self.read(move |reader| Ok(Selection::new(jobs, reader, &surroundings)));
                found.await?.into_inner()?
            }
        };
        let mut page = self.read(|reader| reader.export(after)).await?.into_inner();
        page.entries.retain(|entry| selection.has(entry));
        *latest() = Some(selection).filter(|_| !page.next.is_empty());
        Ok(Response::new(ExportReply { is_of_jobs: true, ..page }))
    }

    async fn prune_as(&self, request: PruneRequest, intent: Intent) -> Reply<StoreStats> {
        // On the scheduler's thread, so that all it has staged before is committed with the reply.
        let begin = move |scheduler: &mut Scheduler| {
            if matches!(intent, Intent::Prune) {
                scheduler.forget_damaged_lessons()?;
            }
            let pruning = scheduler.reader().begin_prune();
            let pruning =
                pruning.ok_or_else(|| Error::NotNow("another prune is under way".into()))?;
            Ok((pruning, scheduler.surroundings(), scheduler.blobs_in_use()))
        };
        let (mut pruning, surroundings, in_use) = self.scheduler.call(begin).await?;
        let left = self
            .read(move |_| Ok(prune(&mut pruning, request, intent, &surroundings, in_use)))
            .await?;
        Ok(Response::new(left.into_inner()?))
    }
}

#[tonic::async_trait]
impl Upkeep for Services {
    async fn export(&self, request: Request<ExportRequest>) -> Reply<ExportReply> {
        match request.into_inner() {
            request if !request.jobs.is_empty() => self.export_jobs(request).await,
            request => self.read(|reader| reader.export(request.after)).await,
        }
    }

    async fn import(&self, request: Request<ImportRequest>) -> Reply<ImportReply> {
        let versions = request.get_ref().entries.iter().filter_map(|entry| match &entry.kind {
            Some(Kind::Lesson(lesson)) => Some(lesson.version.clone()),
            _ => None,
        });
        self.open_books(Vec::from_iter(versions)).await?;
        self.scheduler
            .call(|scheduler| scheduler.import(request.into_inner()))
            .await
            .map(Response::new)
    }

    async fn stats(&self, _: Request<StatsRequest>) -> Reply<StoreStats> {
        let mut stats = self.read(Reader::stats).await?;
        match self.with_stock(|stock| stock.blobs.list()).await? {
            Ok(listed) => count_blobs(stats.get_mut(), &listed),
            Err(why) => tracing::warn!("the blobs are not counted: {why}"),
        }
        Ok(stats)
    }

    async fn check(&self, _: Request<CheckRequest>) -> Reply<StoreAudit> {
        let begin =
            |scheduler: &mut Scheduler| Ok((scheduler.books_so_far(), scheduler.surroundings()));
        let (library, surroundings) = self.scheduler.call(begin).await?;
        self.read(move |reader| audit::check(reader, &library, &surroundings)).await
    }

    async fn prune(&self, request: Request<PruneRequest>) -> Reply<StoreStats> {
        self.prune_as(request.into_inner(), Intent::Prune).await
    }

    async fn preview_prune(&self, request: Request<PruneRequest>) -> Reply<StoreStats> {
        self.prune_as(request.into_inner(), Intent::Preview).await
    }
}
