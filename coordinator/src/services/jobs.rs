use std::time::Duration;

use qfarm_kinds::of_question;
use qfarm_proto::pb::jobs_server::Jobs;
use qfarm_proto::pb::{
    ControlRequest, GetRequest, Job, ListGamesReply, ListGamesRequest, ListReply, ListRequest,
    ListWorkersReply, ListWorkersRequest, SetBlockedRequest, Standing, SubmitRequest,
};
use tonic::{Request, Response};

use super::{Reply, Services};
use crate::actor::Attempt;

const LONGEST_WAIT_MS: u32 = 30_000;

#[tonic::async_trait]
impl Jobs for Services {
    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<Job> {
        self.open_books(of_question(request.get_ref().question.as_ref()).consulted_book()).await?;
        self.scheduler
            .call(move |scheduler| scheduler.submit(request.get_ref()))
            .await
            .map(Response::new)
    }

    async fn get(&self, request: Request<GetRequest>) -> Reply<Job> {
        let GetRequest { id, wait_ms } = request.into_inner();
        let patience = Duration::from_millis(wait_ms.min(LONGEST_WAIT_MS).into());
        let job = self.scheduler.wait(patience, move |scheduler, attempt| {
            let waits = wait_ms > 0 && scheduler.watch(id)? && attempt != Attempt::Last;
            (!waits).then(|| scheduler.job(id)).transpose()
        });
        job.await.map(Response::new)
    }

    async fn list(&self, request: Request<ListRequest>) -> Reply<ListReply> {
        let after = request.get_ref().after;
        let jobs = self.scheduler.call(move |scheduler| scheduler.list_jobs(after)).await?;
        Ok(Response::new(ListReply { jobs }))
    }

    async fn list_games(&self, request: Request<ListGamesRequest>) -> Reply<ListGamesReply> {
        let ListGamesRequest { id, skip } = request.into_inner();
        let answers =
            self.scheduler.call(move |scheduler| scheduler.list_answers(id, skip)).await?;
        Ok(Response::new(ListGamesReply { answers }))
    }

    async fn control(&self, request: Request<ControlRequest>) -> Reply<Job> {
        self.scheduler
            .call(|scheduler| scheduler.control(request.into_inner()))
            .await
            .map(Response::new)
    }

    async fn list_workers(&self, request: Request<ListWorkersRequest>) -> Reply<ListWorkersReply> {
        let after = request.into_inner().after;
        let workers =
            self.scheduler.call(move |scheduler| Ok(scheduler.list_workers(&after))).await?;
        Ok(Response::new(ListWorkersReply { workers }))
    }

    async fn set_blocked(&self, request: Request<SetBlockedRequest>) -> Reply<Standing> {
        let SetBlockedRequest { name, blocked } = request.into_inner();
        let standing = self.scheduler.call(move |scheduler| scheduler.set_blocked(&name, blocked));
        standing.await.map(Response::new)
    }
}
