//! What a farm can be asked, short of waiting for a job. Lists come whole, however many pages they take.

use qfarm_proto::pb::{
    Action, Answer, ControlRequest, Game, GetRequest, Job, Label, ListGamesRequest, ListRequest,
    ListWorkersRequest, Network, Priority, Question, SubmitRequest, WorkerStatus,
};

use crate::error::Result;
use crate::farm::Farm;

/// A question, and how it is to be answered.
pub struct Request {
    /// What is asked.
    pub question: Question,
    /// Whether every unit is to be checked.
    pub verify: bool,
    /// `None` leaves that of a job that is already known.
    pub priority: Option<Priority>,
    /// The most bytes that a remote farm may plan with. A local one has those of its resources.
    pub memory: Option<u64>,
    /// Those that the question names.
    pub networks: Vec<Network>,
    /// The moves that led to its position, by which lists name that.
    pub played: Option<Game>,
    /// What people call it.
    pub label: Option<Label>,
    /// A worker for units that can be computed only here: see [`Resources::host`](crate::Resources::host).
    pub host: Option<qfarm_worker::Settings>,
}

impl Request {
    /// With nothing but the question.
    pub fn new(question: Question) -> Request {
        Request {
            question,
            verify: false,
            priority: None,
            memory: None,
            networks: Vec::new(),
            played: None,
            label: None,
            host: None,
        }
    }
}

impl Farm {
    /// Starts a job, or finds the one that asks the same.
    pub async fn submit(&mut self, request: Request) -> Result<Job> {
        let Request { question, verify, priority, memory, networks, played, label, host } = request;
        self.host = host;
        self.networks.clone_from(&networks);
        let request = SubmitRequest {
            question: Some(question),
            verify,
            priority: priority.map(i32::from),
            // Zero stands for no limit.
            memory: self.own_memory().or(memory).map_or(0, |memory| memory.max(1)),
            networks,
            played,
            label,
        };
        self.call(async |to| to.jobs().submit(request.clone()).await).await
    }

    /// A job as it stands.
    pub async fn job(&mut self, id: u64) -> Result<Job> {
        self.call(async |to| to.jobs().get(GetRequest { id, wait_ms: 0 }).await).await
    }

    /// Does something to a job, and perhaps changes its priority.
    pub async fn control(
        &mut self,
        id: u64,
        action: Action,
        priority: Option<Priority>,
    ) -> Result<Job> {
        let request =
            ControlRequest { id, action: action.into(), priority: priority.map(i32::from) };
        self.call(async |to| to.jobs().control(request).await).await
    }

    /// All jobs, by id.
    pub async fn jobs(&mut self) -> Result<Vec<Job>> {
        all_pages(async |known: &[Job]| {
            let request = ListRequest { after: known.last().map_or(0, |job| job.id) };
            Ok(self.call(async |to| to.jobs().list(request).await).await?.jobs)
        })
        .await
    }

    /// The answers that hold a job's games, in order, as far as the store has them.
    pub async fn games(&mut self, id: u64) -> Result<Vec<Answer>> {
        all_pages(async |known: &[Answer]| {
            let request = ListGamesRequest { id, skip: known.len() as u32 };
            Ok(self.call(async |to| to.jobs().list_games(request).await).await?.answers)
        })
        .await
    }

    /// The workers that are connected or have a standing, by name.
    pub async fn workers(&mut self) -> Result<Vec<WorkerStatus>> {
        all_pages(async |known: &[WorkerStatus]| {
            let last = known.last().and_then(|worker| worker.standing.as_ref());
            let request =
                ListWorkersRequest { after: last.map_or(String::new(), |last| last.name.clone()) };
            Ok(self.call(async |to| to.jobs().list_workers(request.clone()).await).await?.workers)
        })
        .await
    }
}

async fn all_pages<T>(mut page_after: impl AsyncFnMut(&[T]) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    loop {
        let page = page_after(&items).await?;
        if page.is_empty() {
            return Ok(items);
        }
        items.extend(page);
    }
}
