//! The gRPC services. Each call becomes one request to the scheduler.

mod jobs;
mod upkeep;
mod work;

use qfarm_store::Reader;

use crate::actor::Handle;
use crate::settings::Settings;

#[derive(Clone)]
pub(crate) struct Services {
    pub(crate) scheduler: Handle,
    pub(crate) reader: Reader,
    pub(crate) settings: Settings,
    /// The caller is in this process.
    pub(crate) inside: bool,
}

type Reply<T> = Result<tonic::Response<T>, tonic::Status>;
