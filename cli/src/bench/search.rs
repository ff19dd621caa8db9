//! The speed of the search: beside a peer, and on a farm.

use std::process::Command;
use std::time::Duration;

use super::Row;
use super::measure::{Bench, MIDGAMES, ratio, start_farm};
use super::process::{Run, converse, qfarm};
use crate::error::{Error, Result};
use crate::output::{magnitude, three_digits};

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

/// The depth, the nodes and the milliseconds of a search, by the marks that they follow.
fn figures(output: &str, marks: [&str; 3]) -> Result<[u64; 3]> {
    let [depth, nodes, time] = marks.map(|mark| last_number(output, mark));
    Ok([depth?, nodes?, time?])
}

async fn by_engine(moves: &str, lines: &str, limit: &str) -> Result<[u64; 3]> {
    let input = format!(
        "setoption name MultiPV value {lines}\nposition startpos moves {moves}\ngo {limit}\n"
    );
    let (output, _) = converse(qfarm(["engine", "--memory", "1G"])?, input).await?;
    figures(&output, ["info depth ", " nodes ", " time "])
}

/// `peer` speaks Titanium's protocol.
async fn by_peer(peer: &[String], moves: &str) -> Result<[u64; 3]> {
    let mut command = Command::new(peer.first().map_or("", String::as_str));
    command.args(peer.iter().skip(1)).env("TITANIUM_PONDERING", "0");
    let (output, _) =
        converse(command, format!("position {moves}\ngo {THINKING_SECONDS}\n")).await?;
    // Only the last report, without its log of each depth.
    let report = output.lines().rfind(|line| line.starts_with("info")).unwrap_or(&output);
    let report = report.split("\"depthLog\"").next().unwrap_or(report);
    figures(report, ["\"searchDepth\":", "\"nodes\":", "\"elapsedMs\":"])
}

/// A row for some searches, and their nodes a second.
fn row(name: &str, searches: &[[u64; 3]]) -> (Row, f64) {
    let [nodes, ms] = [1, 2].map(|at| searches.iter().map(|it| it[at]).sum::<u64>());
    let run = Run { time: Duration::from_millis(ms), nodes: Some(nodes.into()), ..Run::default() };
    let rate = nodes as f64 / run.time.as_secs_f64();
    let depths = qfarm_proto::words(searches.iter().map(|it| it[0]));
    let remark = format!("{} nodes/s, depths {depths}", magnitude(rate));
    (Row { remark, ..Row::new(name, &run) }, rate)
}

pub(super) async fn speed(peer: Option<&[String]>) -> Result<Vec<Row>> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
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
    let (mut total, mut nodes) = (Run::default(), 0);
    for moves in MIDGAMES {
        let (_farm, url) = start_farm(workers)?;
        let arguments = ["analyze", "--depth", DEPTH, "--lines", LINES, "--moves", moves, "--json"];
        let command = qfarm(arguments.into_iter().chain(["--coordinator", &url]))?;
        let (output, time) = converse(command, String::new()).await?;
        (total.time, nodes) = (total.time + time, nodes + last_number(&output, "\"nodes\": \"")?);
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
    let plain_nodes = searches.iter().map(|it| it[1]).sum::<u64>() as f64;

    let (mut means, runs) = ([Run::default(), Run::default()], bench.runs.min(3));
    for at in [0, 1].repeat(runs as usize) {
        let (run, mean) = (on_workers(at as u32 + 1).await?, &mut means[at]);
        mean.time += run.time / runs;
        mean.nodes = Some(mean.nodes.unwrap_or(0) + run.nodes.unwrap_or(0) / u128::from(runs));
    }
    let [one, two] = &means;
    let (overhead, gain) = (one.nodes.unwrap_or(0) as f64 / plain_nodes, ratio(one, two));
    Ok(vec![
        row(&name("no farm"), &searches).0,
        Row::new(name("one worker"), one)
            .beside(overhead, format!("{} times the nodes", three_digits(overhead))),
        Row::new(name("two workers"), two)
            .beside(gain, format!("{} times as fast as one", three_digits(gain))),
    ])
}
