//! The networks that a worker has fetched.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{GetNetworkRequest, Task};
use qfarm_proto::{Connection, printable};
use tonic::Status;

/// Each takes about a megabyte. The one that was needed longest ago makes room.
const KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct Networks(Mutex<VecDeque<Network>>);

impl Networks {
    fn known(&self) -> MutexGuard<'_, VecDeque<Network>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gets those that `tasks` need. A task whose network cannot be had fails when it is computed.
    pub(crate) async fn fetch(
        &self,
        tasks: &[Task],
        connection: &Connection,
    ) -> Result<(), Status> {
        for name in tasks.iter().flat_map(|task| &task.unit).flat_map(|unit| unit.networks()) {
            let at = self.known().iter().position(|it| it.name() == name);
            let mut network = at.and_then(|at| self.known().get(at).cloned());
            if network.is_none() && Network::built_in().name() != name {
                let reply =
                    connection.work().get_network(GetNetworkRequest { name: name.into() }).await?;
                network = Network::from_bytes(&reply.get_ref().file).ok();
            }
            if let Some(network) = network {
                let mut known = self.known();
                known.retain(|it| *it != network);
                known.push_front(network);
                known.truncate(KEPT);
            }
        }
        Ok(())
    }

    pub(crate) fn evaluation(&self, version: &str) -> Result<Evaluation, String> {
        let fetched = || {
            let known = self.known();
            known.iter().cloned().map(Evaluation::Network).find(|it| it.version() == version)
        };
        Evaluation::of_version(version).or_else(fetched).ok_or_else(|| lacks(version))
    }
}

pub(crate) fn lacks(version: &str) -> String {
    format!("this worker does not have the search {:?}", printable(version))
}
