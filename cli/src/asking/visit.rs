//! One command's use of a farm, which is shut down in order however the command ends.

use std::sync::Arc;

use qfarm_client::{Error, Farm, Finished, Resources, Result};

use super::observer::Terminal;
use super::watched;
use crate::options::farm::FarmOptions;
use crate::reports::kinds::has_result_so_far;
use crate::serving::pages::Pages;
use crate::terminal::output::note;
use crate::terminal::signals::Signals;

pub(crate) struct Visit<'a> {
    pub(crate) farm: &'a FarmOptions,
    pub(crate) resources: Resources,
    pub(crate) terminal: Terminal,
    /// Those of `--http`.
    pub(crate) dashboard: Option<Pages>,
}

impl Visit<'_> {
    /// With the default resources, and moves in modern notation.
    pub(crate) fn to(farm: &FarmOptions) -> Visit<'_> {
        Visit {
            farm,
            resources: Resources::default(),
            terminal: Terminal::default(),
            dashboard: None,
        }
    }

    pub(crate) async fn run<T>(
        self,
        command: impl AsyncFnOnce(&mut Farm) -> Result<T>,
    ) -> Result<T> {
        self.run_or(command, |_| Ok(())).await
    }

    /// If `command` is interrupted while its job has something to show, `report_so_far` gets that job.
    pub(crate) async fn run_or<T>(
        mut self,
        command: impl AsyncFnOnce(&mut Farm) -> Result<T>,
        report_so_far: impl FnOnce(&Finished) -> Result<()>,
    ) -> Result<T> {
        let mut signals = Signals::catch()?;
        let mut farm = signals.unless_stopped(self.open()).await?;
        let site =
            self.dashboard.take().map(|pages| watched::show(&mut farm, pages)).transpose()?;
        let result = match signals.unless_stopped(command(&mut farm)).await {
            Err(Error::Interrupted(_)) => {
                let so_far = farm.last_look().await.filter(|so_far| has_result_so_far(&so_far.job));
                so_far
                    .as_ref()
                    .map_or(Ok(()), report_so_far)
                    .and(Err(Error::Interrupted(farm.advice())))
            }
            result => {
                if let Some(site) = &site {
                    tokio::select! {
                        () = watched::linger(site) => {}
                        _ = signals.next() => {}
                    }
                }
                result
            }
        };
        let closed = signals.unless_stopped(farm.close()).await;
        result.and_then(|value| closed.map(|()| value))
    }

    async fn open(&self) -> Result<Farm> {
        let has_limits = self.resources.threads.is_some() || self.resources.memory.is_some();
        if self.farm.is_remote() && (has_limits || self.farm.names_store()) {
            note!("with a coordinator, the store, threads and memory are the farm's own");
        }
        Farm::open(self.farm.place()?, &self.resources, Arc::new(self.terminal)).await
    }
}
