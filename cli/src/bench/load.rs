//! What one coordinator carries: many real workers on loopback, with units that cost them nothing.

use std::time::{Duration, Instant};

use qfarm_engine::perft::Tree;
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{Activity, GetRequest, Job, ListWorkersRequest, SubmitRequest};
use qfarm_proto::{Connection, Perft, is_transient};
use qfarm_rules::Position;
use qfarm_worker::{Order, Settings};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::Row;
use super::process::{Background, Run};
use crate::error::{Error, Result};
use crate::farm::remote;
use crate::output::{magnitude, three_digits};
use crate::security::Credentials;

const WORKERS: usize = 500;
/// Boards, FENs and plies that split into just over 100,000 and 1,000,000 positions.
const JOBS: [(&str, &str, u32); 2] =
    [("4x8", " / a1 / c1 c8 / 9 10 / 2", 4), ("4x7", " / a2 / c1 c7 / 9 10 / 2", 6)];
/// A benchmark that takes longer than this has failed.
const LONGEST: Duration = Duration::from_secs(900);

struct Measured {
    run: Run,
    units: u64,
    /// From the restart of the killed coordinator to its first new answer.
    restart: Duration,
}

pub(super) async fn measure() -> Result<Vec<Row>> {
    let limited = async |job| {
        let measured = tokio::time::timeout(LONGEST, run_job(job)).await;
        measured.map_err(|_| Error::failed("the load benchmark did not finish"))?
    };
    let (small, large) = (limited(JOBS[0]).await?, limited(JOBS[1]).await?);
    let row = |it: &Measured| {
        let rate = it.units as f64 / it.run.time.as_secs_f64();
        let name = format!("{} units, {WORKERS} workers", it.units);
        Row::new(name, &it.run).beside(rate, format!("{} units/s", magnitude(rate)))
    };
    let growth = |of: fn(&Run) -> f64| three_digits(of(&large.run) / of(&small.run));
    let (time, memory) =
        (growth(|run| run.time.as_secs_f64()), growth(|run| run.peak_bytes.unwrap_or(0) as f64));
    let mut larger = row(&large);
    larger.remark += &format!("; {time} times the time, {memory} times the memory");
    let restart = Run { time: large.restart, ..Run::default() };
    Ok(vec![row(&small), larger, Row::new("restart after kill -9 at 90%", &restart)])
}

/// Runs one job, and kills its coordinator at 90%. The restart is timed apart from the rest.
async fn run_job((board, fen, plies): (&str, &str, u32)) -> Result<Measured> {
    let root =
        Position::from_fen(board.parse().map_err(Error::failed)?, fen).map_err(Error::failed)?;
    let perft = Perft { split: Some(plies), unit_size: Some(1), ..Perft::new(root, plies + 1) };
    let store = tempfile::tempdir().map_err(Error::failed)?;
    let (mut coordinator, url) = Background::coordinator(store.path(), "127.0.0.1:0")?;
    let connect = || remote::connect(&url, &Credentials::default(), &[]);
    let client = connect()?;

    let (orders, mut workers) = (watch::Sender::new(Order::Work), JoinSet::new());
    for number in 0..WORKERS {
        let settings = Settings::new(format!("load-{number}"), 1, 64 << 10);
        workers.spawn(qfarm_worker::run(connect()?, settings, orders.subscribe()));
    }
    while client.jobs().list_workers(ListWorkersRequest::default()).await?.get_ref().workers.len()
        < WORKERS
    {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }

    let started = Instant::now();
    let request = SubmitRequest { question: Some(perft.into()), ..SubmitRequest::default() };
    let id = client.jobs().submit(request).await?.into_inner().id;
    until(&client, id, |_, done, units| units > 0 && done >= units / 10 * 9).await?;

    let killed = Instant::now();
    let first_peak = coordinator.kill();
    (coordinator, _) = Background::coordinator(store.path(), url.trim_start_matches("http://"))?;
    let has_new_answer = |job: &Job, done, _| {
        job.activity() != Activity::Preparing
            && job.tally.as_ref().is_some_and(|it| done > it.units_reused)
    };
    until(&client, id, has_new_answer).await?;
    let restart = killed.elapsed();

    let job = until(&client, id, |_, _, _| false).await?;
    let time = started.elapsed() - restart;
    let tree = Tree::new(64 << 20, InstructionSet::best()).map_err(Error::failed)?;
    let nodes = tree.count_here(&root, perft.depth, &Control::new()).map_err(Error::failed)?;
    let found = job.outcome.unwrap_or_default().to_string();
    if found != nodes.to_string() {
        return Err(Error::Difference(format!(
            "the farm counted {found}, and the tree alone {nodes}"
        )));
    }
    let peak_bytes = first_peak.max(coordinator.kill());
    let run = Run { time, peak_bytes, nodes: Some(nodes), ..Run::default() };
    Ok(Measured { run, units: job.tally.unwrap_or_default().units, restart })
}

/// Waits until the job ends, or `reached` says so of it, its units done and its units.
async fn until(
    client: &Connection,
    id: u64,
    reached: impl Fn(&Job, u64, u64) -> bool,
) -> Result<Job> {
    loop {
        match client
            .jobs()
            .get(GetRequest { id, wait_ms: 50 })
            .await
            .map(tonic::Response::into_inner)
        {
            Ok(job) => {
                let (done, units) =
                    job.tally.as_ref().map_or((0, 0), |it| (it.units_done, it.units));
                if job.state().has_ended() || reached(&job, done, units) {
                    return Ok(job);
                }
            }
            Err(status) if is_transient(&status) => {
                tokio::time::sleep(Duration::from_millis(20)).await
            }
            Err(status) => return Err(status.into()),
        }
    }
}
