use std::error::Error;

use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Response};
use tonic::body::Body;
use tonic::{Code, Status};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt};

use crate::Invalid;
use crate::pb::blobs_client::BlobsClient;
use crate::pb::books_client::BooksClient;
use crate::pb::jobs_client::JobsClient;
use crate::pb::kept_client::KeptClient;
use crate::pb::upkeep_client::UpkeepClient;
use crate::pb::work_client::WorkClient;

/// Of a message of the `Blobs` service.
pub const MOST_BLOB_BYTES: usize = 512 << 20;
/// With HTTP/2's usual 16 KiB, a blob costs a system call at each end for every such frame.
pub const FRAME_BYTES: u32 = 256 << 10;

type Transport = BoxCloneSyncService<Request<Body>, Response<Body>, Status>;

/// A way to a coordinator: over a network, through a socket, or within this process.
#[derive(Clone, Debug)]
pub struct Connection(Transport);

impl Connection {
    /// Speaks gRPC to `service`: a channel, or a coordinator's own routes.
    pub fn new<S>(service: S) -> Connection
    where
        S: Service<Request<Body>, Response = Response<Body>> + Clone + Send + Sync + 'static,
        S::Error: Into<BoxError>,
        S::Future: Send,
    {
        Connection(Transport::new(
            service.map_err(|error: S::Error| Status::from_error(error.into())),
        ))
    }

    /// Shows `token` with every call.
    pub fn with_token(self, token: &str) -> Result<Connection, Invalid> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| Invalid::because("a token must be one line of ASCII"))?;
        bearer.set_sensitive(true);
        Ok(Connection(Transport::new(self.0.map_request(move |mut request: Request<Body>| {
            request.headers_mut().insert(AUTHORIZATION, bearer.clone());
            request
        }))))
    }

    /// A client of the `Jobs` service.
    pub fn jobs(&self) -> JobsClient<Transport> {
        JobsClient::new(self.0.clone())
    }

    /// A client of the `Work` service.
    pub fn work(&self) -> WorkClient<Transport> {
        WorkClient::new(self.0.clone())
    }

    /// A client of the `Books` service.
    pub fn books(&self) -> BooksClient<Transport> {
        BooksClient::new(self.0.clone())
    }

    /// A client of the `Blobs` service.
    pub fn blobs(&self) -> BlobsClient<Transport> {
        BlobsClient::new(self.0.clone()).max_decoding_message_size(MOST_BLOB_BYTES)
    }

    /// A client of the `Kept` service.
    pub fn kept(&self) -> KeptClient<Transport> {
        KeptClient::new(self.0.clone())
    }

    /// A client of the `Upkeep` service.
    pub fn upkeep(&self) -> UpkeepClient<Transport> {
        UpkeepClient::new(self.0.clone())
    }
}

/// Whether a call failed on the way and may be tried again, rather than being refused.
pub fn is_transient(status: &Status) -> bool {
    status.source().is_some()
        || matches!(
            status.code(),
            Code::Unavailable
                | Code::Cancelled
                | Code::DeadlineExceeded
                | Code::Unknown
                | Code::Internal
        )
}

/// What the libraries say of common mistakes, and what that usually means.
const HINTS: [(&str, &str); 6] = [
    ("UnknownIssuer", "name the coordinator's authority with --tls-ca"),
    ("InvalidContentType", "if it serves no TLS, use http://"),
    ("frame with invalid size", "if it serves TLS, use https://"),
    ("broken pipe", "it has stopped, or it wants TLS or a client certificate"),
    ("connection closed", "it has stopped, or it wants TLS or a client certificate"),
    ("grpc-status header missing", "that is not the coordinator's --listen port"),
];

/// The deepest cause of a failed call, which is the one that says something.
pub fn explain(status: &Status) -> String {
    let causes = std::iter::successors(status.source(), |&cause| cause.source());
    let cause =
        crate::printable(&causes.last().map_or(status.message().into(), ToString::to_string));
    match HINTS.iter().find(|(words, _)| cause.contains(words)) {
        Some((_, hint)) => format!("{cause} ({hint})"),
        None => cause,
    }
}
