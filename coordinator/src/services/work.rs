use std::collections::BTreeSet;

use qfarm_kinds::Networks;
use qfarm_proto::pb::work_server::Work;
use qfarm_proto::pb::{
    GetNetworkRequest, HeartbeatReply, HeartbeatRequest, JoinReply, JoinRequest, LeaseReply,
    LeaseRequest, LeaveReply, LeaveRequest, Network, RecallReply, RecallRequest, ReportReply,
    ReportRequest, SelfTestReply, SelfTestRequest, ShareReply, ShareRequest,
};
use qfarm_store::Records;
use tonic::{Request, Response, Status};

use super::{Reply, Services};
use crate::actor::Attempt;
use crate::admission;
use crate::settings::REFEREE;
use crate::stock::{Stock, concerns_blobs};

#[tonic::async_trait]
impl Work for Services {
    async fn self_test(&self, request: Request<SelfTestRequest>) -> Reply<SelfTestReply> {
        let tasks = admission::self_test(request.get_ref().methods())?.tasks();
        Ok(Response::new(SelfTestReply { tasks }))
    }

    async fn join(&self, request: Request<JoinRequest>) -> Reply<JoinReply> {
        let mut request = request.into_inner();
        if request.name == REFEREE && !self.inside {
            return Err(Status::invalid_argument(format!("the name {REFEREE} is taken")));
        }
        admission::examine(&mut request).inspect_err(|why| {
            tracing::warn!(
                "worker {} is turned away: {why}",
                qfarm_proto::printable(&request.name)
            );
        })?;
        let reply = self.scheduler.call(move |scheduler| scheduler.join(&request)).await?;
        let blobs = self.stock.blobs.location().filter(|_| self.stock.is_shared || self.inside);
        Ok(Response::new(JoinReply { blobs: blobs.unwrap_or_default().into(), ..reply }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<LeaseReply> {
        let session = request.get_ref().session;
        let reply = self.scheduler.wait(self.settings.heartbeat(), move |scheduler, attempt| {
            match attempt {
                Attempt::First => scheduler.note_asking(session)?,
                Attempt::Abandoned => {
                    scheduler.note_hang_up(session);
                    return Ok(None);
                }
                Attempt::Again | Attempt::Last => {}
            }
            let tasks = scheduler.lease(session)?;
            let revoked = scheduler.take_revoked(session)?;
            if tasks.is_empty() && revoked.is_empty() {
                (attempt == Attempt::Last).then(|| scheduler.no_tasks(session)).transpose()
            } else {
                Ok(Some(LeaseReply { tasks, revoked, ..LeaseReply::default() }))
            }
        });
        reply.await.map(Response::new)
    }

    async fn report(&self, request: Request<ReportRequest>) -> Reply<ReportReply> {
        let ReportRequest { session, mut results } = request.into_inner();
        if results.iter().any(concerns_blobs) {
            let examine = move |stock: &Stock| {
                results.iter_mut().try_for_each(|result| stock.examine(result)).map(|()| results)
            };
            // The worker keeps its answers, and tries again.
            results = self
                .with_stock(examine)
                .await?
                .map_err(|why| Status::unavailable(why.to_string()))?;
        }
        let jobs: BTreeSet<u64> =
            results.iter().flat_map(|result| &result.ticket).map(|ticket| ticket.job).collect();
        let receipts = self.scheduler.wait(self.settings.heartbeat(), move |scheduler, attempt| {
            // After a restart every worker has answers, and asking them to retry would slow the load.
            let early = !jobs.is_empty() && jobs.iter().all(|&job| scheduler.is_preparing(job));
            let report = || scheduler.report(session, std::mem::take(&mut results));
            (!early || attempt == Attempt::Last).then(report).transpose()
        });
        let receipts = receipts.await?;
        Ok(Response::new(ReportReply { receipts: receipts.into_iter().map(i32::from).collect() }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<HeartbeatReply> {
        let revoked =
            self.scheduler.call(|scheduler| scheduler.heartbeat(request.into_inner())).await?;
        Ok(Response::new(HeartbeatReply { revoked }))
    }

    async fn get_network(&self, request: Request<GetNetworkRequest>) -> Reply<Network> {
        let name = request.into_inner().name;
        self.read(move |reader| {
            let file = reader.network(&name)?.or_else(|| Networks::built_in_file(&name));
            Ok(file.unwrap_or(Network { file: Vec::new() }))
        })
        .await
    }

    async fn share(&self, request: Request<ShareRequest>) -> Reply<ShareReply> {
        Ok(Response::new(self.relay.share(request.into_inner())))
    }

    async fn recall(&self, request: Request<RecallRequest>) -> Reply<RecallReply> {
        self.recall_page(request.into_inner()).await.map(Response::new)
    }

    async fn leave(&self, request: Request<LeaveRequest>) -> Reply<LeaveReply> {
        self.scheduler.call(move |scheduler| scheduler.leave(request.get_ref())).await?;
        Ok(Response::new(LeaveReply {}))
    }
}
