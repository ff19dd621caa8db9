//! A running coordinator, and the ways in which it can be reached.

use std::time::Duration;

use qfarm_proto::pb::blobs_server::{self, BlobsServer};
use qfarm_proto::pb::books_server::{self, BooksServer};
use qfarm_proto::pb::jobs_server::{self, JobsServer};
use qfarm_proto::pb::kept_server::{self, KeptServer};
use qfarm_proto::pb::upkeep_server::{self, UpkeepServer};
use qfarm_proto::pb::work_server::{self, WorkServer};
use qfarm_proto::{Connection, DESCRIPTORS, MOST_BLOB_BYTES};
use qfarm_store::Store;
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic_health::ServingStatus;

use crate::access::{Gate, Tokens};
use crate::actor::Handle;
use crate::error::Fatal;
use crate::observer::Observer;
use crate::scheduler::Scheduler;
use crate::services::Services;
use crate::settings::Settings;
use crate::stock::Stock;

/// How often a quiet connection is pinged, and how long its reply may take.
const KEEPALIVE: Duration = Duration::from_secs(20);

/// A coordinator at work on a store. Its methods must be called within a tokio runtime.
pub struct Coordinator {
    services: Services,
    /// `None` once the scheduler's end has been reported.
    ended: Option<oneshot::Receiver<Result<(), Fatal>>>,
    listeners: JoinSet<()>,
}

impl Coordinator {
    /// Takes over `store`. Nothing can reach it from outside until it is given a listener.
    pub fn start(store: Store, settings: Settings) -> Result<Coordinator, Fatal> {
        let reader = store.reader();
        let stock = Stock::open(&store, settings.blobs.as_deref())?;
        let scheduler = Scheduler::new(store, stock.clone(), settings.clone(), fastrand::u64(..))?;
        let relay = scheduler.relay.clone();
        let (scheduler, ended) = Handle::spawn(scheduler)?;
        let selection = Default::default();
        let services =
            Services { scheduler, reader, relay, stock, settings, selection, inside: false };
        Ok(Coordinator { services, ended: Some(ended), listeners: JoinSet::new() })
    }

    /// A connection within this process, to the same services that the listeners offer.
    pub fn connect(&self) -> Connection {
        Connection::new(routes(Services { inside: true, ..self.services.clone() }, None))
    }

    /// Serves gRPC, with health and reflection. Without `tokens` everybody is let in.
    pub async fn serve(
        &mut self,
        listener: TcpListener,
        tokens: Option<Tokens>,
        tls: Option<ServerTlsConfig>,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let (reporter, health) = tonic_health::server::health_reporter();
        for name in [
            jobs_server::SERVICE_NAME,
            work_server::SERVICE_NAME,
            upkeep_server::SERVICE_NAME,
            books_server::SERVICE_NAME,
            blobs_server::SERVICE_NAME,
            kept_server::SERVICE_NAME,
        ] {
            reporter.set_service_status(name, ServingStatus::Serving).await;
        }
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = routes(self.services.clone(), tokens)
            .add_service(health)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);
        let mut server = Server::builder()
            .max_frame_size(qfarm_proto::FRAME_BYTES)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE));
        if let Some(tls) = tls {
            server = server.tls_config(tls.timeout(KEEPALIVE))?;
        }
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        self.listen(server.add_routes(routes).serve_with_incoming(incoming));
        Ok(())
    }

    /// Serves gRPC on a socket whose folder keeps other users out.
    pub fn serve_owner(&mut self, listener: UnixListener) {
        let router = Server::builder().add_routes(routes(self.services.clone(), None));
        self.listen(router.serve_with_incoming(UnixListenerStream::new(listener)));
    }

    /// A way to look at it. From here on its counters are known to the process's recorder.
    pub fn observe(&self) -> Observer {
        crate::telemetry::describe();
        Observer(self.services.clone())
    }

    /// Runs a listener for as long as the coordinator does.
    pub fn listen<E: std::fmt::Display>(
        &mut self,
        serving: impl Future<Output = Result<(), E>> + Send + 'static,
    ) {
        self.listeners.spawn(async {
            if let Err(error) = serving.await {
                tracing::error!("a listener has failed: {error}");
            }
        });
    }

    /// Waits until the coordinator stops by itself, which it does only when it cannot go on.
    pub async fn failed(&mut self) -> Fatal {
        let Some(ended) = &mut self.ended else { return Fatal::Thread };
        let result = ended.await;
        self.ended = None;
        result.ok().and_then(Result::err).unwrap_or(Fatal::Thread)
    }

    /// Saves the jobs' progress and stops. Answers do not depend on this.
    pub async fn stop(mut self) -> Result<(), Fatal> {
        self.listeners.abort_all();
        self.services.scheduler.stop();
        match self.ended.take() {
            Some(ended) => ended.await.unwrap_or(Err(Fatal::Thread)),
            None => Ok(()),
        }
    }
}

impl Drop for Coordinator {
    fn drop(&mut self) {
        self.services.scheduler.stop();
    }
}

/// Room for a tournament in which each engine has a network of its own.
const MOST_REQUEST_BYTES: usize = 48 << 20;

fn routes(services: Services, tokens: Option<Tokens>) -> Routes {
    let gate = |admits_workers| Gate { tokens: tokens.clone(), admits_workers };
    let blobs = BlobsServer::new(services.clone()).max_decoding_message_size(MOST_BLOB_BYTES);
    let jobs = JobsServer::new(services.clone()).max_decoding_message_size(MOST_REQUEST_BYTES);
    Routes::new(WorkServer::with_interceptor(services.clone(), gate(true)))
        .add_service(InterceptedService::new(blobs, gate(true)))
        .add_service(KeptServer::with_interceptor(services.clone(), gate(false)))
        .add_service(InterceptedService::new(jobs, gate(false)))
        .add_service(BooksServer::with_interceptor(services.clone(), gate(false)))
        .add_service(UpkeepServer::with_interceptor(services, gate(false)))
        .prepare()
}
