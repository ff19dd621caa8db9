use qfarm_blobs::BlobError;
use qfarm_kinds::solving::tables::{Table, find};
use qfarm_proto::pb::kept_server::Kept;
use qfarm_proto::pb::{
    KeptTables, ListTablesReply, ListTablesRequest, LookupReply, RemoveTablesRequest,
};
use qfarm_rules::Position;
use tonic::{Request, Response, Status};

use super::{Reply, Services};
use crate::error::Error;
use crate::stock::Stock;

impl Services {
    /// `None` if no kept tables have `position`, or they turn out to be damaged.
    pub(super) async fn look_up_in_tables(
        &self,
        position: Position,
    ) -> Result<Option<LookupReply>, Status> {
        let list = self.scheduler.call(|scheduler| Ok(scheduler.list_tables())).await?;
        let Some((&KeptTables { job, .. }, table)) = find(&list.kept, &position) else {
            return Ok(None);
        };
        let look_up = move |stock: &Stock| match table.look_up(&position, &stock.blobs) {
            Ok(reply) => Ok(Some(reply)),
            Err(why) => match why.downcast_ref() {
                Some(&BlobError::Unread(name, _)) if stock.is_lost(name) == Ok(true) => Ok(None),
                _ => Err(Status::data_loss(format!("the tables of job {job}: {why}"))),
            },
        };
        let reply = self.with_stock(look_up).await??;
        if reply.is_none() {
            self.scheduler
                .call(move |scheduler| {
                    scheduler.mend_tables(job);
                    Ok(())
                })
                .await?;
        }
        Ok(reply)
    }
}

#[tonic::async_trait]
impl Kept for Services {
    async fn list_tables(&self, _: Request<ListTablesRequest>) -> Reply<ListTablesReply> {
        self.scheduler.call(|scheduler| Ok(scheduler.list_tables())).await.map(Response::new)
    }

    async fn remove_tables(&self, request: Request<RemoveTablesRequest>) -> Reply<KeptTables> {
        let job = request.get_ref().job;
        let kept = self.scheduler.call(move |scheduler| scheduler.remove_tables(job)).await?;
        if let Some(Ok(table)) = kept.tables.as_ref().map(Table::of) {
            let removal =
                self.with_stock(move |stock| stock.remove(table.blobs(&stock.blobs))).await?;
            removal.map_err(Error::from)?;
        }
        Ok(Response::new(kept))
    }
}
