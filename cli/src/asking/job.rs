//! What every command that starts a job has in common.

use std::path::Path;
use std::sync::Arc;

use qfarm_client::{Farm, Finished, Request, Resources, Result};
use qfarm_kinds::Host;
use qfarm_proto::Game;
use qfarm_proto::pb::{Answer, Job, Label, Network, Question};
use qfarm_rules::Notation;

use super::observer::Terminal;
use super::typed::typed_command;
use super::visit::Visit;
use crate::options::job::JobOptions;
use crate::reports::kinds::Kind;
use crate::reports::work::{Form, GamesFile, print_id};

/// A question, with all that a command may add to it.
pub(crate) struct Asking<'a> {
    pub(crate) options: &'a JobOptions,
    pub(crate) question: Question,
    pub(crate) verify: bool,
    pub(crate) notation: Notation,
    pub(crate) networks: Vec<Network>,
    /// The moves that were typed for its position.
    pub(crate) played: Option<Game>,
    /// Of a match's engines.
    pub(crate) names: Vec<String>,
    /// Plays the games that have an outside engine.
    pub(crate) host: Option<Arc<dyn Host>>,
}

impl Asking<'_> {
    pub(crate) fn new(options: &JobOptions, question: Question) -> Asking<'_> {
        Asking {
            options,
            question,
            verify: false,
            notation: Notation::Modern,
            networks: Vec::new(),
            played: None,
            names: Vec::new(),
            host: None,
        }
    }

    /// Submits the question, waits for its job, and has `report` print it.
    pub(crate) async fn run(self, report: impl Fn(&Finished, Form) -> Result<()>) -> Result<()> {
        self.run_for_games(None, |finished, form, _| report(finished, form)).await
    }

    /// The same. If there is a file for them, `report` also gets the games of a job that has ended.
    pub(crate) async fn run_for_games(
        self,
        out: Option<&Path>,
        report: impl Fn(&Finished, Form, Option<GamesFile<'_>>) -> Result<()>,
    ) -> Result<()> {
        let fetch = async |farm: &mut Farm, job: &Job| match out {
            Some(_) => farm.games(job.id).await,
            None => Ok(Vec::new()),
        };
        let report = |finished: &Finished, form: Form, answers: Option<Vec<Answer>>| {
            let file =
                out.zip(answers.as_deref()).map(|(path, answers)| GamesFile { path, answers });
            report(finished, form, file)
        };
        self.run_and_fetch(fetch, report).await
    }

    /// The same, with what `fetch` takes from the farm once the job has ended.
    pub(crate) async fn run_and_fetch<T>(
        self,
        fetch: impl AsyncFnOnce(&mut Farm, &Job) -> Result<T>,
        report: impl Fn(&Finished, Form, Option<T>) -> Result<()>,
    ) -> Result<()> {
        let Asking { options, question, verify, notation, networks, played, names, host } = self;
        let played = played.filter(|game| !game.moves.is_empty()).map(|game| (&game).into());
        options.farm.check_detach(options.detach)?;
        let form = Form { json: options.json, notation };
        let terminal = Terminal { notation, is_host: host.is_some() };

        let blobs = options.blobs.location.clone();
        let mut resources = Resources { blobs, ..options.resources.resources() };
        let is_remote = options.farm.is_remote();
        // Outside engines run here, whoever coordinates.
        let host = host.map(|host| resources.host(host));
        // The one limit that a farm takes from its client.
        let memory =
            resources.memory.take_if(|_| is_remote && Kind::of(Some(&question)).takes_memory);
        if is_remote && host.is_some() {
            // The host has them, so there is nothing to warn of.
            resources = Resources::default();
        }
        let label = Some(Label { command: typed_command(), names });
        // The job may have somebody else's label by its end, or none at an earlier release's coordinator.
        let report = |finished: &Finished, form: Form, fetched: Option<T>| {
            let job = Job { label: label.clone(), ..finished.job.clone() };
            report(&Finished { job, ..*finished }, form, fetched)
        };
        let request = Request {
            question,
            verify,
            priority: options.priority,
            memory,
            networks,
            played,
            label: label.clone(),
            host,
        };
        let dashboard = options.http.map(|address| options.farm.dashboard(address)).transpose()?;

        let command = async |farm: &mut Farm| {
            let job = farm.submit(request).await?;
            if job.outcome.is_none() {
                (Kind::of_job(&job).announce)(&job);
            }
            if options.detach {
                return print_id(job.id, options.json);
            }
            let finished = farm.follow(job).await?;
            let fetched = fetch(farm, &finished.job).await?;
            report(&finished, form, Some(fetched))
        };
        let visit = Visit { farm: &options.farm, resources, terminal, dashboard };
        visit.run_or(command, |so_far| report(so_far, form, None)).await
    }
}
