//! The talk with the coordinator: join, then lease, report and beat side by side.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use qfarm_blobs::Blobs;
use qfarm_kinds::{of_unit, self_test};
use qfarm_proto::pb::{
    GetNetworkRequest, HeartbeatRequest, JoinRequest, LeaseRequest, LeaveRequest, Receipt,
    ReportRequest, SelfTestRequest, Task,
};
use qfarm_proto::{Backoff, Connection, explain, is_transient, printable};
use qfarm_rules::RULES_VERSION;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};

use crate::pool::Pool;
use crate::sharing::keep_sharing;
use crate::{Order, Settings, WorkerError};

/// How long results are gathered into one report, while there is work in hand.
const GATHER: Duration = Duration::from_millis(80);
/// How soon results are sent again to a coordinator that is preparing their job.
const RESEND: Duration = Duration::from_millis(100);
/// How long a worker that must stop tries to hand in what it has.
const FAREWELL: Duration = Duration::from_secs(2);

/// Works for the coordinator behind `connection` until `orders` says to end. It waits for a
/// coordinator that is not there, for as long as it takes.
pub async fn run(
    connection: Connection,
    settings: Settings,
    orders: watch::Receiver<Order>,
) -> Result<(), WorkerError> {
    let mut worker = Worker { pool: Pool::new(&settings)?, connection, settings, session: None };
    let result = tokio::select! {
        result = worker.work(&orders) => result,
        () = ordered(&orders, Order::Stop) => Ok(()),
    };
    worker.pool.revoke(|_| true);
    let _ = timeout(FAREWELL, worker.leave()).await;
    result
}

/// Waits for `order` or a hastier one. When nobody is left to give orders, that is one to stop.
async fn ordered(orders: &watch::Receiver<Order>, order: Order) {
    let _ = orders.clone().wait_for(|&given| given >= order).await;
}

struct Worker {
    connection: Connection,
    settings: Settings,
    pool: Arc<Pool>,
    session: Option<Session>,
}

#[derive(Clone, Copy)]
struct Session {
    id: u64,
    heartbeat: Duration,
}

/// However the worker ends, its threads stop computing.
impl Drop for Worker {
    fn drop(&mut self) {
        self.pool.revoke(|_| true);
    }
}

impl From<Status> for WorkerError {
    fn from(status: Status) -> WorkerError {
        WorkerError::Refused(status)
    }
}

impl Worker {
    async fn work(&mut self, orders: &watch::Receiver<Order>) -> Result<(), WorkerError> {
        let mut backoff = Backoff::default();
        let mut complaints = HashSet::new();
        loop {
            let began = Instant::now();
            let status = match self.attend(orders).await {
                Err(WorkerError::Refused(status)) => status,
                ended => return ended,
            };
            self.pool.meter.note_connected(false);
            if status.code() == Code::NotFound {
                self.session = None;
            } else if !is_transient(&status) && status.code() != Code::ResourceExhausted {
                return Err(status.into());
            }
            if began.elapsed() > Duration::from_secs(1) {
                backoff = Backoff::default();
                complaints.clear();
            }
            if complaints.insert(explain(&status)) {
                tracing::info!("waiting for the coordinator: {}", explain(&status));
            }
            if *orders.borrow() >= Order::Finish {
                self.pool.drop_waiting();
                if self.pool.tickets().is_empty() {
                    return Ok(());
                }
            }
            sleep(backoff.pause()).await;
        }
    }

    /// Works until a call fails, or until it has finished as ordered.
    async fn attend(&mut self, orders: &watch::Receiver<Order>) -> Result<(), WorkerError> {
        let session = match self.session {
            Some(session) => session,
            None => self.join().await?,
        };
        self.session = Some(session);
        // First, so that a restarted coordinator knows what this worker still holds.
        self.beat(session).await?;
        self.pool.meter.note_connected(true);
        let take_units = async {
            tokio::select! {
                biased;
                () = ordered(orders, Order::Finish) => self.wind_down(session).await,
                Err(error) = self.keep_leasing(session) => Err(error),
            }
        };
        tokio::select! {
            ended = take_units => ended,
            Err(status) = self.keep_reporting(session) => Err(status.into()),
            Err(status) = self.keep_beating(session) => Err(status.into()),
            Err(status) = keep_sharing(&self.connection, session.id, &self.pool) => Err(status.into()),
        }
    }

    async fn join(&self) -> Result<Session, WorkerError> {
        let equipment = &self.settings.equipment;
        let methods: Vec<i32> = self_test::offer(equipment).into_iter().map(i32::from).collect();
        let mut client = self.connection.work();
        let self_test = client.self_test(SelfTestRequest { methods: methods.clone() }).await?;
        self.fetch_networks(&self_test.get_ref().tasks).await?;
        let request = JoinRequest {
            name: self.settings.name.clone(),
            build: qfarm_proto::build(),
            rules_version: RULES_VERSION,
            threads: equipment.threads as u32,
            methods,
            memory: equipment.memory as u64,
            hosts: equipment.host.as_ref().map_or(0, |host| host.id()),
            self_test: self.pool.self_test(self_test.into_inner().tasks).await?,
        };
        let reply = client.join(request).await?.into_inner();
        self.pool.workbench.use_blobs(match reply.blobs.as_str() {
            "" => Blobs::carried(self.connection.clone()),
            location => Blobs::at(location),
        });
        tracing::info!("passed the self-test, and joined as {}", self.settings.name);
        let heartbeat = Duration::from_millis(reply.heartbeat_ms.max(10).into());
        Ok(Session { id: reply.session, heartbeat })
    }

    /// Gets those that `tasks` need. A task whose network cannot be had fails when it is computed.
    async fn fetch_networks(&self, tasks: &[Task]) -> Result<(), Status> {
        let networks = &self.pool.workbench.networks;
        let units = tasks.iter().flat_map(|task| &task.unit);
        let names: Vec<&str> = units.flat_map(|unit| of_unit(unit).networks()).collect();
        for name in names {
            if networks.keep(name) {
                continue;
            }
            let request = GetNetworkRequest { name: name.into() };
            let file = self.connection.work().get_network(request).await?.into_inner();
            if let Err(why) = networks.add(&file) {
                tracing::debug!("the network {} cannot be had: {why}", printable(name));
            }
        }
        Ok(())
    }

    async fn keep_leasing(&self, session: Session) -> Result<Infallible, WorkerError> {
        let mut said = String::new();
        loop {
            let request = LeaseRequest { session: session.id };
            let reply = self.connection.work().lease(request).await?.into_inner();
            let idle = printable(&reply.idle);
            if reply.barred && self.settings.ends_when_barred {
                return Err(WorkerError::Barred(idle));
            }
            if idle != said {
                match idle.as_str() {
                    "" => tracing::info!("working"),
                    why => tracing::info!("idle: {why}"),
                }
                said = idle;
            }
            if !reply.revoked.is_empty() {
                self.pool.revoke(|ticket| reply.revoked.contains(ticket));
            }
            self.fetch_networks(&reply.tasks).await?;
            // Even with no tasks: that is when the pool notices that it is stuck.
            self.pool.add(reply.tasks);
        }
    }

    async fn keep_reporting(&self, session: Session) -> Result<Infallible, Status> {
        loop {
            if !self.report(session).await? {
                self.pool.results_ready.notified().await;
            }
            if self.pool.can_wait() {
                let low = async {
                    while self.pool.can_wait() {
                        self.pool.results_ready.notified().await;
                    }
                };
                let _ = timeout(GATHER, low).await;
            }
        }
    }

    /// Sends results, if there are any.
    async fn report(&self, session: Session) -> Result<bool, Status> {
        let results = self.pool.results();
        if results.is_empty() {
            return Ok(false);
        }
        let request = ReportRequest { session: session.id, results };
        let reply = self.connection.work().report(request).await?.into_inner();
        self.pool.acknowledge(
            reply.receipts.iter().map(|&receipt| receipt != i32::from(Receipt::Later)),
        );
        if reply.receipts().any(|receipt| receipt == Receipt::Later) {
            sleep(RESEND).await;
        }
        Ok(true)
    }

    async fn keep_beating(&self, session: Session) -> Result<Infallible, Status> {
        loop {
            sleep(session.heartbeat).await;
            self.beat(session).await?;
        }
    }

    async fn beat(&self, session: Session) -> Result<(), Status> {
        let tickets = self.pool.tickets();
        let advanced = self.pool.has_advanced();
        let progress = self.pool.progress();
        let request = HeartbeatRequest { session: session.id, tickets, advanced, progress };
        let reply = self.connection.work().heartbeat(request).await?.into_inner();
        self.pool.note_heard(advanced);
        let revoked: HashSet<_> = reply.revoked.into_iter().collect();
        self.pool.revoke(|ticket| revoked.contains(ticket));
        Ok(())
    }

    /// Hands back the units that have not been started, and waits until the others are in.
    async fn wind_down(&self, session: Session) -> Result<(), WorkerError> {
        self.pool.drop_waiting();
        let keep = self.pool.tickets();
        if !keep.is_empty() {
            self.connection.work().leave(LeaveRequest { session: session.id, keep }).await?;
        }
        while !self.pool.tickets().is_empty() {
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    async fn leave(&self) -> Result<(), Status> {
        let Some(session) = self.session else { return Ok(()) };
        while self.report(session).await? {}
        let request = LeaveRequest { session: session.id, keep: Vec::new() };
        self.connection.work().leave(request).await.map(drop)
    }
}
