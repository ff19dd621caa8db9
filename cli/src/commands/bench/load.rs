//! What one coordinator carries: many real workers on loopback, with units that cost them nothing.

use std::time::{Duration, Instant};

use qfarm_client::{Credentials, Error, Result};
use qfarm_engine::perft::Tree;
use qfarm_engine::{Control, InstructionSet};
use qfarm_kinds::counting::Perft;
use qfarm_kinds::of_outcome;
use qfarm_proto::pb::{Activity, GetRequest, Job, ListWorkersRequest, SubmitRequest, Tally};
use qfarm_proto::{Connection, is_transient};
use qfarm_rules::Position;
use qfarm_text::figures::{magnitude, three_digits};
use qfarm_worker::{Order, Settings};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::process::{Background, Run};
use super::row::Row;

const WORKERS: usize = 500;
/// Just over 100,000 positions.
const SMALL: Split = Split { board: "4x8", fen: " / a1 / c1 c8 / 9 10 / 2", plies: 4 };
/// Just over 1,000,000.
const LARGE: Split = Split { board: "4x7", fen: " / a2 / c1 c7 / 9 10 / 2", plies: 6 };
/// A benchmark that takes longer than this has failed.
const LONGEST: Duration = Duration::from_secs(900);

/// A job with a unit for each position that is so many plies below its root.
struct Split {
    board: &'static str,
    fen: &'static str,
    plies: u32,
}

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
    let small = limited(SMALL).await?;
    let large = limited(LARGE).await?;
    let row = |measured: &Measured| {
        let rate = measured.units as f64 / measured.run.time.as_secs_f64();
        let name = format!("{} units, {WORKERS} workers", measured.units);
        Row::new(name, &measured.run).beside(rate, format!("{} units/s", magnitude(rate)))
    };
    let growth = |of: fn(&Run) -> f64| three_digits(of(&large.run) / of(&small.run));
    let time = growth(|run| run.time.as_secs_f64());
    let memory = growth(|run| run.peak_bytes.unwrap_or(0) as f64);
    let mut larger = row(&large);
    larger.remark += &format!("; {time} times the time, {memory} times the memory");
    let restart = Run { time: large.restart, ..Run::default() };
    Ok(vec![row(&small), larger, Row::new("restart after kill -9 at 90%", &restart)])
}

/// Runs one job, and kills its coordinator at 90%. The restart is timed apart from the rest.
async fn run_job(Split { board, fen, plies }: Split) -> Result<Measured> {
    let root =
        Position::from_fen(board.parse().map_err(Error::failed)?, fen).map_err(Error::failed)?;
    let perft = Perft { split: Some(plies), unit_size: Some(1), ..Perft::new(root, plies + 1) };
    let store = tempfile::tempdir().map_err(Error::failed)?;
    let mut coordinator = Background::coordinator(store.path(), "127.0.0.1:0")?;
    let url = coordinator.announced.clone();
    let connect = || qfarm_client::connect(&url, &Credentials::default(), &[]);
    let client = connect()?;

    let orders = watch::Sender::new(Order::Work);
    let mut workers = JoinSet::new();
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
    until(&client, id, |_, tally| tally.units > 0 && tally.units_done >= tally.units / 10 * 9)
        .await?;

    let killed = Instant::now();
    let first_peak = coordinator.process.kill();
    coordinator = Background::coordinator(store.path(), url.trim_start_matches("http://"))?;
    let has_new_answer = |job: &Job, tally: &Tally| {
        job.activity() != Activity::Preparing && tally.units_done > tally.units_reused
    };
    until(&client, id, has_new_answer).await?;
    let restart = killed.elapsed();

    let job = until(&client, id, |_, _| false).await?;
    let time = started.elapsed() - restart;
    let tree = Tree::new(64 << 20, InstructionSet::best()).map_err(Error::failed)?;
    let nodes = tree.count_here(&root, perft.depth, &Control::new()).map_err(Error::failed)?;
    let found = job.outcome.map_or("nothing".into(), |outcome| of_outcome(&outcome).words());
    if found != nodes.to_string() {
        return Err(Error::Difference(format!(
            "the farm counted {found}, and the tree alone {nodes}"
        )));
    }
    let peak_bytes = first_peak.max(coordinator.process.kill());
    let run = Run { time, peak_bytes, nodes: Some(nodes), ..Run::default() };
    Ok(Measured { run, units: job.tally.map_or(0, |tally| tally.units), restart })
}

/// Waits until the job ends, or `reached` says so of it and its tally.
async fn until(
    client: &Connection,
    id: u64,
    reached: impl Fn(&Job, &Tally) -> bool,
) -> Result<Job> {
    loop {
        match client
            .jobs()
            .get(GetRequest { id, wait_ms: 50 })
            .await
            .map(tonic::Response::into_inner)
        {
            Ok(job) => {
                let is_reached = job.tally.as_ref().is_some_and(|tally| reached(&job, tally));
                if job.state().has_ended() || is_reached {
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
