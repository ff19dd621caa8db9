//! The bound on what mere looking computes, such as reading a file or a lookup that solves an endgame.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::Refusal;

const AT_A_TIME: usize = 2;

/// A queue. Whoever leaves it has cost nothing, and whoever leaves later still has the turn until the
/// work ends, as none of it can be stopped.
pub(crate) struct Turns(Arc<Semaphore>);

impl Default for Turns {
    fn default() -> Turns {
        Turns(Arc::new(Semaphore::new(AT_A_TIME)))
    }
}

impl Turns {
    pub(crate) async fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Refusal>> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = self.0.clone().acquire_owned().await.map_err(Refusal::busy)?;
        let done = tokio::spawn(async {
            let result = work.await;
            drop(turn);
            result
        });
        done.await.map_err(Refusal::busy)?
    }

    /// Away from the threads that serve the workers.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.wait_for(async { tokio::task::spawn_blocking(work).await.map_err(Refusal::busy)? })
            .await
    }
}
