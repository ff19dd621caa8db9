//! How a book's growth scales with workers, and a book with its size.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use qfarm_client::{Credentials, Error, Result};
use qfarm_kinds::{Control, Equipment, Workbench};
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{BookUnit, JoinRequest, LeaseRequest, ReportRequest, TaskResult};
use qfarm_proto::{Connection, Sum};
use qfarm_text::figures::three_digits;
use tokio::task::JoinSet;

use super::measure::{Bench, LoopbackFarm};
use super::process::{Background, Run, qfarm, time};
use super::relay::application;
use super::row::Row;

const GROWING_TIME: &str = "60s";
const SIMULATED_WORKERS: u32 = 128;
/// A simulated worker searches for so few nodes, and then waits as long as a usual search takes.
const SIMULATED_NODES: &str = "1000";
const USUAL_SEARCH: Duration = Duration::from_millis(300);
const SIZES: [u64; 2] = [100_000, 1_000_000];
const CHEAP_NODES: &str = "100";

/// A command that ends in JSON, and one number from that.
async fn number_of(field: &str, arguments: &[&str]) -> Result<(Run, f64)> {
    let run = time(qfarm(arguments.iter().copied().chain(["--json"]))?).await?;
    let number = run.json.as_ref().and_then(|document| document[field].as_f64());
    let number = number
        .ok_or_else(|| Error::Failed(format!("qfarm {} failed: {}", arguments[0], run.output)))?;
    Ok((Run { peak_bytes: None, ..run }, number))
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// For one worker and for many, with the positions that each has added in the same time.
fn compared(what: &str, [(one, few), (others, many)]: [(Run, f64); 2], workers: u32) -> [Row; 2] {
    let ratio = many / few;
    let remark = format!("{many} positions, {} times as many", three_digits(ratio));
    [
        Row::new(format!("{what}: 1"), &one).beside(1.0, format!("{few} positions")),
        Row::new(format!("{what}: {workers}"), &others).beside(ratio, remark),
    ]
}

pub(super) async fn scaling() -> Result<Vec<Row>> {
    let grow = async |farm: &LoopbackFarm, options: &[&str]| {
        let command = ["book", "grow", "--time", GROWING_TIME, "--coordinator", farm.url()];
        number_of("added", &[&command, options].concat()).await
    };
    let one = grow(&LoopbackFarm::start(1)?, &[]).await?;
    let two = grow(&LoopbackFarm::start(2)?, &[]).await?;
    let mut rows = Vec::from(compared("a book by one-thread workers", [one, two], 2));

    let simulated = async |workers| {
        let farm = LoopbackFarm::start(0)?;
        let _workers = simulate(farm.url(), workers).await?;
        Ok::<_, Error>((grow(&farm, &["--nodes", SIMULATED_NODES]).await?, farm))
    };
    let (one, _) = simulated(1).await?;
    let (many, farm) = simulated(SIMULATED_WORKERS).await?;
    let size = many.1;
    rows.extend(compared("a book by simulated workers", [one, many], SIMULATED_WORKERS));
    rows.push(against_one_workers_book(&farm, size).await?);
    Ok(rows)
}

/// They speak to a real coordinator, and end when they are dropped.
async fn simulate(url: &str, workers: u32) -> Result<JoinSet<Result<()>>> {
    let connect = || qfarm_client::connect(url, &Credentials::default(), &[]);
    let application = application(&connect()?).await?;
    let workbench = Arc::new(Workbench::new(Equipment::new(1, 0)));
    let mut running = JoinSet::new();
    for number in 0..workers {
        let connection = connect()?;
        let request = JoinRequest { name: format!("simulated-{number}"), ..application.clone() };
        let session = connection.work().join(request).await?.get_ref().session;
        running.spawn(work_slowly(connection, session, workbench.clone()));
    }
    Ok(running)
}

async fn work_slowly(
    connection: Connection,
    session: u64,
    workbench: Arc<Workbench>,
) -> Result<()> {
    loop {
        for task in connection.work().lease(LeaseRequest { session }).await?.into_inner().tasks {
            let began = tokio::time::Instant::now();
            let answer = workbench.answer(&task, &Control::new()).map_err(Error::failed)?;
            let unit = task.unit.as_ref().and_then(Sum::arm::<BookUnit>);
            tokio::time::sleep_until(
                began + USUAL_SEARCH * unit.map_or(1, |unit| unit.searches.len() as u32),
            )
            .await;
            let result = TaskResult {
                ticket: task.ticket,
                result: Some(Reported::Answer(answer)),
                ..TaskResult::default()
            };
            connection.work().report(ReportRequest { session, results: vec![result] }).await?;
        }
    }
}

/// A match between the book of `farm` and one of the same `size` that a single thread has grown. The engines
/// search little, so that the books decide.
async fn against_one_workers_book(farm: &LoopbackFarm, size: f64) -> Result<Row> {
    let folder = tempfile::tempdir().map_err(Error::failed)?;
    let [store, many, one, openings] =
        ["store", "many", "one", "openings"].map(|name| text_of(&folder.path().join(name)));
    std::fs::write(&openings, "e2").map_err(Error::failed)?;
    let size = size.to_string();
    let alone = [
        "book",
        "grow",
        "--positions",
        &size,
        "--nodes",
        SIMULATED_NODES,
        "--threads",
        "1",
        "--store",
        &store,
    ];
    number_of("added", &alone).await?;
    number_of("positions", &["book", "export", &one, "--store", &store]).await?;
    number_of("positions", &["book", "export", &many, "--coordinator", farm.url()]).await?;
    let [many, one] = [many, one].map(|book| format!("qfarm --book '{book}' --book-margin 15"));
    let games = [
        "match",
        &many,
        &one,
        "--games",
        "2000",
        "--nodes",
        "500",
        "--openings",
        &openings,
        "--no-store",
    ];
    let (run, score) = number_of("score", &games).await?;
    let remark = format!("it scores {}% in 2000 games", three_digits(100.0 * score));
    Ok(Row::new("the last against one thread's of equal size", &run).beside(score, remark))
}

pub(super) async fn sizes(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let folder = tempfile::tempdir().map_err(Error::failed)?;
    let store = text_of(folder.path());
    let mut rows = Vec::new();
    let mut had = 0;
    for size in SIZES {
        let mut coordinator = Background::coordinator(folder.path(), "127.0.0.1:0")?;
        let url = coordinator.announced.clone();
        let worker = Background::start(qfarm(["worker", "--coordinator", &url])?, "joined")?;
        let more = (size - std::mem::replace(&mut had, size)).to_string();
        let grow =
            ["book", "grow", "--positions", &more, "--nodes", CHEAP_NODES, "--coordinator", &url];
        let (run, _) = number_of("added", &grow).await?;
        let lookup = async |place: [&str; 2]| {
            Ok(number_of("score", &[&["lookup"][..], &place].concat()).await?.0)
        };
        let asked = bench.best(async || lookup(["--coordinator", &url]).await).await?;
        drop(worker);
        let peak_bytes = coordinator.process.kill();
        rows.push(Row::new(
            format!("{size} positions: the coordinator, growing"),
            &Run { peak_bytes, ..run },
        ));
        rows.push(Row::new("  lookup, from the coordinator", &asked));

        let began = Instant::now();
        let mut coordinator = Background::coordinator(folder.path(), "127.0.0.1:0")?;
        lookup(["--coordinator", &coordinator.announced]).await?;
        let restart =
            Run { time: began.elapsed(), peak_bytes: coordinator.process.kill(), ..Run::default() };
        rows.push(Row::new("  a restart after a kill, to the first lookup", &restart));

        // The first brings the book's file up to date.
        rows.push(Row::new(
            "  lookup, from the store",
            &bench.best(async || lookup(["--store", &store]).await).await?,
        ));
        let (run, bytes) = number_of("disk_bytes", &["store", "stats", "--store", &store]).await?;
        let each = bytes / size as f64;
        rows.push(
            Row::new("  the store", &run)
                .beside(each, format!("{} bytes a position", three_digits(each))),
        );
    }
    Ok(rows)
}
