//! A solve in shards: beside the whole one, on a farm, and as tables to look positions up in.

use std::path::Path;

use qfarm_client::{Error, Result};
use qfarm_rules::{Move, Position};
use qfarm_text::figures::{mebibytes, three_digits};

use super::measure::{LoopbackFarm, ratio};
use super::process::{Run, qfarm, time};
use super::row::Row;

const QUESTION: [&str; 8] =
    ["solve", "4", "7", "7", "--method", "retrograde", "--all-moves", "--json"];
const LITTLE_MEMORY: [&str; 2] = ["--memory", "256M"];
/// Each new worker has its first answers checked. A proven one has had those of this solve, whose time
/// cuts short the proof that follows its shards.
const WARM_UP: [&str; 11] = [
    "solve",
    "5",
    "5",
    "4",
    "--method",
    "retrograde",
    "--memory",
    "1M",
    "--verify",
    "--time",
    "5s",
];
const GAMES: u64 = 20;

/// `parts` are the arguments, in order.
async fn with_json(parts: &[&[&str]], store: Option<&Path>) -> Result<Run> {
    let mut command = qfarm(parts.concat())?;
    if let Some(store) = store {
        command.arg("--store").arg(store);
    }
    let run = time(command).await?;
    match run.json {
        Some(_) => Ok(run),
        None => Err(Error::Failed(format!("a command failed: {}", run.output))),
    }
}

async fn in_store(parts: &[&[&str]], store: &Path) -> Result<Run> {
    with_json(parts, Some(store)).await
}

fn check_same_moves(one: &Run, other: &Run) -> Result<()> {
    let [one, other] = [one, other].map(|run| run.json.as_ref().map(|document| &document["moves"]));
    (one == other)
        .then_some(())
        .ok_or_else(|| Error::Difference("two solves differ on a move".into()))
}

async fn on_workers(workers: u32, are_proven: bool, blobs: Option<&Path>) -> Result<Run> {
    let farm = LoopbackFarm::start_with(workers, blobs)?;
    let place = ["--coordinator", farm.url()];
    if are_proven {
        with_json(&[&WARM_UP, &["--json"], &place], None).await?;
    }
    let run = with_json(&[&QUESTION, &LITTLE_MEMORY, &place], None).await?;
    Ok(Run { peak_bytes: None, ..run })
}

pub(super) async fn measure() -> Result<Vec<Row>> {
    let folder = tempfile::tempdir().map_err(Error::failed)?;
    let two_threads = ["--threads", "2"];
    let whole = in_store(&[&QUESTION, &two_threads], &folder.path().join("whole")).await?;
    let store = folder.path().join("kept");
    let sharded = in_store(&[&QUESTION, &two_threads, &LITTLE_MEMORY, &["--keep"]], &store).await?;
    check_same_moves(&whole, &sharded)?;
    let times = ratio(&sharded, &whole);
    let mut rows = vec![
        Row::new("solve 4x7, 7 walls, whole", &whole),
        Row::new("the same in 256 MiB", &sharded)
            .beside(times, format!("{} times as long", three_digits(times))),
        slowest_lookup(&store).await?,
    ];

    rows.extend(on_farms(&whole, None).await?);
    rows.extend(on_farms(&whole, Some(&folder.path().join("shared"))).await?);
    Ok(rows)
}

async fn on_farms(whole: &Run, blobs: Option<&Path>) -> Result<Vec<Row>> {
    let one = on_workers(1, false, blobs).await?;
    let how = if blobs.is_some() { "in a shared folder" } else { "carried by the coordinator" };
    let mut rows = vec![Row::new(format!("on one worker, with blobs {how}"), &one)];
    for (are_proven, name) in [(false, "on two new workers"), (true, "on two proven workers")] {
        let two = on_workers(2, are_proven, blobs).await?;
        check_same_moves(whole, &two)?;
        let times = ratio(&one, &two);
        rows.push(
            Row::new(name, &two)
                .beside(times, format!("{} times as fast as one", three_digits(times))),
        );
    }
    Ok(rows)
}

/// Over the positions of some games in which only walls are placed. In the first, each takes the fewest
/// slots from the others, which leaves most to solve afresh.
async fn slowest_lookup(store: &Path) -> Result<Row> {
    let start = Position::start("4x7".parse().map_err(Error::failed)?, 7).map_err(Error::failed)?;
    let mut slowest = Run::default();
    let mut count = 0;
    for game in 0..GAMES {
        let mut position = start;
        loop {
            let lookup = ["lookup", "--json", "--board", "4x7", "--fen", &position.fen()];
            let run = in_store(&[&lookup], store).await?;
            if run.json.as_ref().is_none_or(|found| found["proven"].is_null()) {
                return Err(Error::Difference(format!("the tables lack {}", position.fen())));
            }
            count += 1;
            slowest = if run.time > slowest.time { run } else { slowest };
            let walls = position.legal_moves().into_iter().filter(|mv| matches!(mv, Move::Wall(_)));
            let order = |next: &Position| match game {
                0 => (next.board().wall_slots() & next.walls().clashes()).len() as u64,
                _ => next.key().rotate_left(3 * game as u32),
            };
            let Some(next) = walls.map(|mv| position.after(mv)).min_by_key(order) else { break };
            position = next;
        }
    }
    let list = in_store(&[&["tables", "--json"]], store).await?.json.unwrap_or_default();
    let bytes = list["tables"][0]["bytes"].as_u64().unwrap_or(0);
    let name = format!("the slowest of {count} lookups in its tables of {}", mebibytes(bytes));
    Ok(Row::new(name, &slowest))
}
