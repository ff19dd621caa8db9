//! The speed of the search: beside a peer, and on a farm.

use std::time::Duration;

use qfarm_client::{Error, Result};
use qfarm_outside::matches::Protocol;
use qfarm_text::figures::{magnitude, three_digits};

use super::measure::{Bench, LoopbackFarm, MIDGAMES, ratio};
use super::process::{Run, converse, qfarm, time};
use super::row::Row;

const THINKING_SECONDS: u32 = 2;
/// For the farm, with the lines that `analyze` has by default.
const DEPTH: &str = "17";
const LINES: &str = "3";

/// The number after the last `mark` in what an engine printed.
fn last_number(output: &str, mark: &str) -> Result<u64> {
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let number = output.rsplit_once(mark).and_then(|(_, rest)| digits(rest));
    number.ok_or_else(|| Error::Failed(format!("no {mark} in: {}", qfarm_proto::printable(output))))
}

struct Search {
    depth: u64,
    nodes: u64,
    ms: u64,
}

async fn by_engine(moves: &str, lines: &str, limit: &str) -> Result<Search> {
    let input = format!(
        "setoption name MultiPV value {lines}\nposition startpos moves {moves}\ngo {limit}\n"
    );
    let output = converse(qfarm(["engine", "--memory", "1G"])?, input).await?;
    Ok(Search {
        depth: last_number(&output, "info depth ")?,
        nodes: last_number(&output, " nodes ")?,
        ms: last_number(&output, " time ")?,
    })
}

/// `peer` speaks Titanium's protocol.
async fn by_peer(peer: &[String], moves: &str) -> Result<Search> {
    let command = Protocol::Titanium.command(peer);
    let output = converse(command, format!("position {moves}\ngo {THINKING_SECONDS}\n")).await?;
    // Only the last report, without its log of each depth.
    let report = output.lines().rfind(|line| line.starts_with("info")).unwrap_or(&output);
    let report = report.split("\"depthLog\"").next().unwrap_or(report);
    Ok(Search {
        depth: last_number(report, "\"searchDepth\":")?,
        nodes: last_number(report, "\"nodes\":")?,
        ms: last_number(report, "\"elapsedMs\":")?,
    })
}

/// A row for some searches, and their nodes a second.
fn row(name: &str, searches: &[Search]) -> (Row, f64) {
    let nodes: u64 = searches.iter().map(|search| search.nodes).sum();
    let ms = searches.iter().map(|search| search.ms).sum();
    let run = Run { time: Duration::from_millis(ms), nodes: Some(nodes.into()), ..Run::default() };
    let rate = nodes as f64 / run.time.as_secs_f64();
    let depths = qfarm_proto::words(searches.iter().map(|search| search.depth));
    let remark = format!("{} nodes/s, depths {depths}", magnitude(rate));
    (Row { remark, ..Row::new(name, &run) }, rate)
}

pub(super) async fn speed(peer: Option<&[String]>) -> Result<Vec<Row>> {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for moves in MIDGAMES {
        ours.push(by_engine(moves, "1", &format!("movetime {THINKING_SECONDS}000")).await?);
        if let Some(peer) = peer {
            theirs.push(by_peer(peer, moves).await?);
        }
    }
    let (ours, our_rate) = row("8 midgames, searched on one thread", &ours);
    if peer.is_none() {
        return Ok(vec![ours]);
    }
    let (theirs, their_rate) = row("peer: 8 midgames, searched", &theirs);
    let remark =
        format!("{}; {} times the peer's rate", ours.remark, three_digits(our_rate / their_rate));
    Ok(vec![theirs, ours.beside(our_rate / their_rate, remark)])
}

async fn on_workers(workers: u32) -> Result<Run> {
    let mut total = Run::default();
    let mut nodes = 0;
    for moves in MIDGAMES {
        let farm = LoopbackFarm::start(workers)?;
        let arguments = ["analyze", "--depth", DEPTH, "--lines", LINES, "--moves", moves, "--json"];
        let command = qfarm(arguments.into_iter().chain(["--coordinator", farm.url()]))?;
        let run = time(command).await?;
        let searched =
            run.json.as_ref().and_then(|document| document["nodes"].as_str()?.parse::<u64>().ok());
        nodes +=
            searched.ok_or_else(|| Error::Failed(format!("an analysis failed: {}", run.output)))?;
        total.time += run.time;
    }
    Ok(Run { nodes: Some(nodes.into()), ..total })
}

/// Node counts differ from run to run on two workers, so it takes the mean of up to three.
pub(super) async fn farm(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let mut searches = Vec::new();
    for moves in MIDGAMES {
        searches.push(by_engine(moves, LINES, &format!("depth {DEPTH}")).await?);
    }
    let name = |place: &str| format!("8 midgames, {LINES} lines to depth {DEPTH}, {place}");
    let plain_nodes = searches.iter().map(|search| search.nodes).sum::<u64>() as f64;

    let runs = bench.runs.min(3);
    let mut means = [Run::default(), Run::default()];
    for at in [0, 1].repeat(runs as usize) {
        let run = on_workers(at as u32 + 1).await?;
        let mean = &mut means[at];
        mean.time += run.time / runs;
        mean.nodes = Some(mean.nodes.unwrap_or(0) + run.nodes.unwrap_or(0) / u128::from(runs));
    }
    let [one, two] = &means;
    let overhead = one.nodes.unwrap_or(0) as f64 / plain_nodes;
    let gain = ratio(one, two);
    let (plain, _) = row(&name("no farm"), &searches);
    Ok(vec![
        plain,
        Row::new(name("one worker"), one)
            .beside(overhead, format!("{} times the nodes", three_digits(overhead))),
        Row::new(name("two workers"), two)
            .beside(gain, format!("{} times as fast as one", three_digits(gain))),
    ])
}
