//! One connection to a coordinator, with all that this process runs for it.

use qfarm_coordinator::Coordinator;
use qfarm_proto::Connection;
use qfarm_worker::{Order, Settings, WorkerError};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::error::{Error, Result};

pub(crate) struct Link {
    pub(crate) connection: Connection,
    /// The coordinator, if it runs in this process.
    pub(crate) own: Option<Coordinator>,
    workers: JoinSet<Result<(), WorkerError>>,
    orders: watch::Sender<Order>,
}

impl Link {
    pub(crate) fn new(connection: Connection, own: Option<Coordinator>) -> Link {
        Link { connection, own, workers: JoinSet::new(), orders: watch::Sender::new(Order::Work) }
    }

    pub(crate) fn has_workers(&self) -> bool {
        !self.workers.is_empty()
    }

    pub(crate) fn start_worker(&mut self, settings: Settings) {
        self.workers.spawn(qfarm_worker::run(
            self.connection.clone(),
            settings,
            self.orders.subscribe(),
        ));
    }

    /// Waits until something that this process runs has given up.
    pub(crate) async fn failure(&mut self) -> Error {
        let coordinator = async {
            match &mut self.own {
                Some(coordinator) => coordinator.failed().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            fatal = coordinator => Error::failed(fatal),
            Some(ended) = self.workers.join_next() => match ended {
                Ok(Err(error)) => Error::failed(error),
                Ok(Ok(())) | Err(_) => Error::failed("this machine's worker has stopped"),
            },
        }
    }

    /// Finished answers are handed in first.
    pub(crate) async fn close(mut self) -> Result<()> {
        self.orders.send_replace(Order::Stop);
        while self.workers.join_next().await.is_some() {}
        match self.own {
            Some(coordinator) => coordinator.stop().await.map_err(Error::failed),
            None => Ok(()),
        }
    }
}
