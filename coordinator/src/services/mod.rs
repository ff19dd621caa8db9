//! The gRPC services. Each call but a team's or a blob's becomes one request to the scheduler.

mod blobs;
mod books;
mod jobs;
mod recall;
mod tables;
mod upkeep;
mod work;

use std::sync::{Arc, Mutex};

use qfarm_store::Reader;

use crate::actor::Handle;
use crate::needs::Selection;
use crate::relay::Relay;
use crate::settings::Settings;
use crate::stock::Stock;

#[derive(Clone)]
pub(crate) struct Services {
    pub(crate) scheduler: Handle,
    pub(crate) reader: Reader,
    pub(crate) relay: Relay,
    pub(crate) stock: Stock,
    pub(crate) settings: Settings,
    /// That of the latest export of chosen jobs, until its last page. It takes long to find.
    pub(crate) selection: Arc<Mutex<Option<Selection>>>,
    /// The caller is in this process.
    pub(crate) inside: bool,
}

type Reply<T> = Result<tonic::Response<T>, tonic::Status>;
