//! `workers`: who computes, and who may.

use clap::{Args, Subcommand};
use qfarm_client::{Farm, Result};
use qfarm_proto::pb::{Session, SetBlockedRequest, WorkerStatus};
use qfarm_proto::printable;
use qfarm_text::figures::{mebibytes, three_digits};
use serde_json::json;

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::terminal::output::{note, print, print_json, table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm workers --coordinator http://127.0.0.1:7410
  qfarm workers block node17")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Subcommand)]
enum Command {
    /// List the workers that are connected or have a standing (the default)
    List,
    /// Give a worker no more units, and take back those it has; its answers stand
    Block { name: String },
    /// Let a blocked or quarantined worker work again; voided answers stay void
    Unblock { name: String },
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    arguments.farm.check_store_exists()?;
    Visit::to(&arguments.farm)
        .run(async |farm| {
            let request = match arguments.command {
                None | Some(Command::List) => return list(farm, arguments.json).await,
                Some(Command::Block { name }) => SetBlockedRequest { name, blocked: true },
                Some(Command::Unblock { name }) => SetBlockedRequest { name, blocked: false },
            };
            let is_named = |worker: &WorkerStatus| {
                worker.standing.as_ref().is_some_and(|standing| standing.name == request.name)
            };
            if request.blocked && !farm.workers().await?.iter().any(is_named) {
                note!("no worker of that name is known here; it will be blocked if it comes");
            }
            let standing =
                farm.call(async |to| to.jobs().set_blocked(request.clone()).await).await?;
            let now = if standing.blocked { "blocked" } else { "unblocked" };
            if arguments.json {
                print_json(&standing)
            } else {
                print(format_args!("{} is {now}", request.name))
            }
        })
        .await
}

async fn list(farm: &mut Farm, json: bool) -> Result<()> {
    let workers = farm.workers().await?;
    if json {
        return print_json(&json!({ "workers": workers }));
    }
    let header = [
        "WORKER",
        "STANDING",
        "CONFIRMED",
        "THREADS",
        "UNITS",
        "ANSWERS",
        "RATE",
        "MEMORY",
        "BUILD",
        "DOING",
    ];
    print(table(std::iter::once(header.map(String::from)).chain(workers.iter().flat_map(rows))))
}

/// A row for each process of that name, or one that says there is none.
fn rows(worker: &WorkerStatus) -> Vec<[String; 10]> {
    let Some(standing) = &worker.standing else { return Vec::new() };
    let (word, absent) = match (standing.quarantined, standing.blocked) {
        (true, _) => ("quarantined", format!("not connected; {}", standing.reason)),
        (false, true) => ("blocked", "not connected".into()),
        (false, false) => ("good", "not connected".into()),
    };
    let row = |session: Option<&Session>| {
        let number =
            |of: fn(&Session) -> u64| session.map_or("-".into(), |session| of(session).to_string());
        let text = |of: fn(&Session) -> String| session.map_or("-".into(), of);
        [
            printable(&standing.name),
            word.into(),
            standing.confirmed.to_string(),
            number(|session| session.threads.into()),
            number(|session| session.leases.into()),
            number(|session| session.answers),
            text(|session| format!("{}/s", three_digits(session.answers_per_second))),
            text(|session| mebibytes(session.memory)),
            text(|session| printable(&session.build)),
            printable(&match session {
                None => absent.clone(),
                Some(session) if session.idle.is_empty() => doing(session),
                Some(session) => format!("idle: {}{}", session.idle, slowness(session)),
            }),
        ]
    };
    match worker.sessions.as_slice() {
        [] => vec![row(None)],
        sessions => sessions.iter().map(Some).map(row).collect(),
    }
}

/// Such as `computing job 3; slow`.
fn doing(session: &Session) -> String {
    let jobs = Vec::from_iter(session.jobs.iter().map(|job| format!(" job {job}")));
    format!("computing{}{}", jobs.join(","), slowness(session))
}

fn slowness(session: &Session) -> &'static str {
    if session.slow { "; slow" } else { "" }
}
