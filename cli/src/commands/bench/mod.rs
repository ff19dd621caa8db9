//! `bench`: whole processes are timed, this program's and a peer's, in one run.

mod book;
mod deep;
mod load;
mod measure;
mod peer;
mod process;
mod relay;
mod row;
mod search;
mod sets;
mod shard_farm;
mod shards;
mod solve;
mod teams;
mod tree;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use qfarm_client::{Error, Result, cores};
use qfarm_text::figures::{duration, mebibytes};
use serde_json::json;

use self::measure::Bench;
use self::peer::Peer;
use self::row::Row;
use self::teams::TeamOptions;
use crate::terminal::output::{note, print, print_json, table};
use crate::terminal::signals::Signals;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm bench
  qfarm bench --peer 'titanium perft {depth} {moves}' --only sets,midgames5
  qfarm bench --search-peer 'titanium uci' --only search

The peer's words split and quote as in a shell, but no shell runs. {moves} becomes one argument
for each move, {fen} one argument. Its counts must equal qfarm's. Run on an idle machine.")]
pub(crate) struct Arguments {
    /// Another engine's perft command, to be timed beside qfarm
    #[arg(long, value_name = "COMMAND")]
    peer: Option<Peer>,
    /// An engine that speaks Titanium's protocol, to search beside qfarm, such as 'titanium uci'
    #[arg(long, value_name = "COMMAND")]
    search_peer: Option<String>,
    /// For deep: another qfarm binary, to be timed beside this one
    #[arg(long, value_name = "FILE")]
    earlier: Option<PathBuf>,
    /// Run only these parts [default: perft5, midgames, threads, workers, sets, auto and search]
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    only: Vec<Part>,
    /// Time each command this often, and keep its best; the peer runs once at depth 5
    #[arg(long, value_name = "N", default_value = "7", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// For shards-simulated: take the longest solve in this store
    #[arg(long, value_name = "DIR")]
    solved: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    teams: TeamOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Perft 5, 7, 8 and 9 by sets, on one thread
    Sets,
    /// Eight middle games at depth 5 by sets, on one thread; a peer takes minutes
    Midgames5,
    /// Perft 9 and 10 by sets, on one and on two threads and workers; takes some minutes
    SetsScaling,
    /// Perft 11 by sets, and eight middle games at depth 6 by tree, on one thread; takes some minutes
    Deep,
    /// Perft 11 by sets, on a farm of one new worker and of two
    DeepWorkers,
    /// The method that auto picks, beside both methods
    Auto,
    /// Eight middle games searched for 2 s each, on one thread
    Search,
    /// Openings analysed to a depth on one thread and on two; takes some minutes
    SearchThreads,
    /// The same on farms of one-thread workers; takes some minutes
    SearchFarm,
    /// The same on simulated farms, with time counted in nodes; takes up to an hour and 8 GiB
    SearchSimulated,
    /// The notes of a team that one coordinator can relay
    Relay,
    /// A book grown by one worker, by two, and by 128 simulated ones; takes some minutes
    BookFarm,
    /// Lookups, restarts and room, with 100,000 positions in a book and with a million; takes 15 minutes
    BookSize,
    /// Six boards and two 9x9 endgames by retrograde, on two threads; takes some minutes and 6 GiB
    Solve,
    /// 4x7 with 7 walls in shards, on farms, and as tables; takes some minutes
    Shards,
    /// A solve in shards on simulated farms; takes a quarter of an hour without --solved
    ShardsSimulated,
    /// 5x5 with 5 walls by proof, on two threads
    Proof,
    /// Perft 5 and perft 1 by tree, on one thread
    Perft5,
    /// Eight middle games at depth 4 by tree, on one thread
    Midgames,
    /// Perft 6 by tree, on one thread and on two
    Threads,
    /// Perft 6 by tree, on a farm of one worker and of two
    Workers,
    /// A coordinator with 500 workers and a million units; takes some minutes
    Load,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let rows = Signals::catch()?.unless_stopped(measure(&arguments)).await?;
    let instructions = qfarm_engine::InstructionSet::best().to_string();
    if arguments.json {
        return print_json(
            &json!({ "cores": cores(), "instructions": instructions, "rows": rows }),
        );
    }
    let line = |row: Row| {
        let time = duration(std::time::Duration::from_secs_f64(row.seconds));
        [
            row.name,
            time,
            row.peak_bytes.map_or(String::new(), mebibytes),
            row.nodes.unwrap_or_default(),
            row.remark,
        ]
    };
    let header = ["MEASUREMENT", "TIME", "MEMORY", "NODES", "RATIO"].map(String::from);
    print(format_args!("qfarm {}, {} cores, {instructions}\n", qfarm_proto::build(), cores()))?;
    print(table(std::iter::once(header).chain(rows.into_iter().map(line))))
}

async fn measure(arguments: &Arguments) -> Result<Vec<Row>> {
    let usual = [
        Part::Perft5,
        Part::Midgames,
        Part::Threads,
        Part::Workers,
        Part::Sets,
        Part::Auto,
        Part::Search,
    ];
    let bench = Bench {
        peer: arguments.peer.as_ref(),
        runs: arguments.runs,
        yardstick: Default::default(),
    };
    let split = |text| match shlex::split(text) {
        None => Err(Error::usage("--search-peer: a quote is not closed")),
        Some(words) if words.is_empty() => Err(Error::failed("--search-peer: it is empty")),
        Some(words) => Ok(words),
    };
    let search_peer = arguments.search_peer.as_deref().map(split).transpose()?;
    let mut rows = Vec::new();
    for part in if arguments.only.is_empty() { &usual[..] } else { &arguments.only } {
        if let Some(about) = part.to_possible_value().as_ref().and_then(|value| value.get_help()) {
            note!("{about}");
        }
        rows.extend(match part {
            Part::Sets => sets::depths(&bench).await?,
            Part::Midgames5 => sets::midgames(&bench).await?,
            Part::SetsScaling => sets::scaling(&bench).await?,
            Part::Deep => deep::speed(&bench, arguments.earlier.as_deref()).await?,
            Part::DeepWorkers => deep::workers(&bench).await?,
            Part::Search => search::speed(search_peer.as_deref()).await?,
            Part::SearchThreads => teams::threads(&arguments.teams).await?,
            Part::SearchFarm => teams::real(&arguments.teams).await?,
            Part::SearchSimulated => teams::simulated(&arguments.teams).await?,
            Part::Relay => relay::measure().await?,
            Part::BookFarm => book::scaling().await?,
            Part::BookSize => book::sizes(&bench).await?,
            Part::Solve => solve::retrograde(&bench).await?,
            Part::Shards => shards::measure().await?,
            Part::ShardsSimulated => shard_farm::measure(arguments.solved.as_deref()).await?,
            Part::Proof => solve::proof(&bench).await?,
            Part::Auto => sets::auto(&bench).await?,
            Part::Perft5 => tree::perft5(&bench).await?,
            Part::Midgames => tree::midgames(&bench).await?,
            Part::Threads => tree::threads(&bench).await?,
            Part::Workers => tree::workers(&bench).await?,
            Part::Load => load::measure().await?,
        });
    }
    Ok(rows)
}
