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
use crate::prune::{Intent, prune};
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

    async fn prune_as(&self, request: PruneRequest, intent: Intent) -> Reply<StoreStats> {
        // On the scheduler's thread, so that all it has staged before is committed with the reply.
        let begin = move |scheduler: &mut Scheduler| {
            if matches!(intent, Intent::Prune) {
                scheduler.forget_damaged_lessons()?;
            }
            scheduler
                .reader()
                .begin_prune()
                .ok_or_else(|| Error::NotNow("another prune is under way".into()))
        };
        let mut pruning = self.scheduler.call(begin).await?;
        let memory = self.settings.split_memory;
        let left = self.read(move |_| Ok(prune(&mut pruning, request, intent, memory))).await?;
        Ok(Response::new(left.into_inner()?))
    }
}

#[tonic::async_trait]
impl Upkeep for Services {
    async fn export(&self, request: Request<ExportRequest>) -> Reply<ExportReply> {
        self.read(|reader| reader.export(request.into_inner().after)).await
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
        self.read(Reader::stats).await
    }

    async fn check(&self, _: Request<CheckRequest>) -> Reply<StoreAudit> {
        let memory = self.settings.split_memory;
        let library = self.scheduler.call(|scheduler| Ok(scheduler.books_so_far())).await?;
        self.read(move |reader| audit::check(reader, &library, memory)).await
    }

    async fn prune(&self, request: Request<PruneRequest>) -> Reply<StoreStats> {
        self.prune_as(request.into_inner(), Intent::Prune).await
    }

    async fn preview_prune(&self, request: Request<PruneRequest>) -> Reply<StoreStats> {
        self.prune_as(request.into_inner(), Intent::Preview).await
    }
}
