//! How much sooner a team reaches a depth than one thread: on real workers, and on simulated ones.

use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_engine::Control;
use qfarm_engine::play::{Limits, Openings, Style, Thinker};
use qfarm_engine::search::History;
use qfarm_kinds::games::MAX_SIMULATED_WORKERS;
use qfarm_rules::Position;
use qfarm_text::figures::three_digits;

use super::measure::LoopbackFarm;
use super::process::{Run, qfarm, time};
use super::row::Row;
use super::search::by_engine;
use crate::options::values::{from_one_to, parse_nodes};
use crate::terminal::output::note;

const SEED: u64 = 17;
/// As `analyze` has by default.
const LINES: u32 = 3;
/// A position's depth is so many plies past the first to take this share of the size. To choose by the
/// last depth's own nodes would pick the depths at which one thread is unlucky.
const PLIES_MORE: u32 = 3;
const SHARE_BEFORE: u64 = 12;
const MEMORY: &str = "1G";
/// For all simulated workers together.
const SIMULATED_MEMORY: &str = "8G";

#[derive(Args)]
#[command(next_help_heading = "For search-threads, search-farm and search-simulated")]
pub(super) struct TeamOptions {
    /// How many openings are searched
    #[arg(long, value_name = "N", default_value = "20", value_parser = from_one_to(1000))]
    positions: u32,
    /// About how many nodes one thread takes for each
    #[arg(long, value_name = "N", default_value = "2M", value_parser = parse_nodes)]
    size: u64,
    /// The sizes of the farms [default: 1,2 real workers, and 2,16,128 simulated ones]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = from_one_to(MAX_SIMULATED_WORKERS))]
    workers: Vec<u32>,
}

impl TeamOptions {
    fn workers_or(&self, usual: &[u32]) -> impl Iterator<Item = u32> + use<> {
        if self.workers.is_empty() { usual.to_vec() } else { self.workers.clone() }.into_iter()
    }
}

/// A position, and the depth that it is searched to.
struct Exercise {
    moves: String,
    depth: u32,
}

fn exercises(options: &TeamOptions) -> Result<Vec<Exercise>> {
    let start = Position::default();
    let mut limits = Limits::default();
    limits.nodes = options.size / SHARE_BEFORE;
    let exercise = |moves: Vec<_>| {
        let history = History::of_game(start, &moves).map_err(Error::failed)?;
        let mut reached = 0;
        let mut thinker = Thinker::new(Style::default());
        let thought =
            thinker.think(&history, (limits, LINES as usize), &Control::new(), |report| {
                reached = report.depth
            });
        thought.map_err(Error::failed)?;
        Ok(Exercise { moves: qfarm_proto::words(moves), depth: reached + 1 + PLIES_MORE })
    };
    Openings::new(start, SEED)
        .map_err(Error::failed)?
        .take(options.positions as usize)
        .map(exercise)
        .collect()
}

#[derive(Clone, Copy)]
enum Searcher {
    Engine { threads: u32 },
    Local { threads: u32 },
    Farm { workers: u32 },
    Simulation { workers: u32 },
}

impl Searcher {
    fn name(self) -> String {
        match self {
            Searcher::Engine { threads } => format!("engine --threads {threads}"),
            Searcher::Local { threads } => format!("analyze --threads {threads}"),
            Searcher::Farm { workers } => format!("one-thread workers: {workers}"),
            Searcher::Simulation { workers } => format!("simulated workers: {workers}"),
        }
    }

    async fn search(self, exercise: &Exercise) -> Result<Run> {
        let engine = async |options: &[&str]| {
            let limit = format!("depth {}", exercise.depth);
            let search = by_engine(options, &exercise.moves, LINES, &limit).await?;
            Ok(Run {
                time: Duration::from_millis(search.ms),
                nodes: Some(search.nodes.into()),
                ..Run::default()
            })
        };
        match self {
            Searcher::Engine { threads } => {
                engine(&["--memory", MEMORY, "--threads", &threads.to_string()]).await
            }
            Searcher::Simulation { workers } => {
                engine(&["--memory", SIMULATED_MEMORY, "--workers", &workers.to_string()]).await
            }
            Searcher::Local { threads } => {
                let store = tempfile::tempdir().map_err(Error::failed)?;
                let store = store.path().to_string_lossy();
                analyze(exercise, &["--store", &store, "--threads", &threads.to_string()]).await
            }
            Searcher::Farm { workers } => {
                analyze(exercise, &["--coordinator", LoopbackFarm::start(workers)?.url()]).await
            }
        }
    }
}

async fn analyze(Exercise { moves, depth }: &Exercise, options: &[&str]) -> Result<Run> {
    let depth = depth.to_string();
    let arguments = ["analyze", "--depth", &depth, "--moves", moves, "--json"];
    let run = time(qfarm(arguments.iter().chain(options).copied())?).await?;
    let nodes = run.json.as_ref().and_then(|document| document["nodes"].as_str()?.parse().ok());
    let nodes =
        nodes.ok_or_else(|| Error::Failed(format!("an analysis failed: {}", run.output)))?;
    Ok(Run { time: run.time, nodes: Some(nodes), ..Run::default() })
}

/// A row for one thread and for each of `others`, which take turns at each position. `cost` is what is
/// compared. One position's ratio varies by half between runs, so they are put together as a geometric mean.
async fn compare(
    options: &TeamOptions,
    others: Vec<Searcher>,
    cost: fn(&Run) -> f64,
) -> Result<Vec<Row>> {
    let searchers = Vec::from_iter([Searcher::Engine { threads: 1 }].into_iter().chain(others));
    let mut runs: Vec<Vec<Run>> = searchers.iter().map(|_| Vec::new()).collect();
    for (number, exercise) in (1..).zip(&exercises(options)?) {
        let mut costs = Vec::new();
        for (searcher, runs) in searchers.iter().zip(&mut runs) {
            let run = searcher.search(exercise).await?;
            costs.push(three_digits(cost(&run)));
            runs.push(run);
        }
        note!("position {number}, depth {}: {}", exercise.depth, costs.join(", "));
    }
    let total = |runs: &[Run]| Run {
        time: runs.iter().map(|run| run.time).sum(),
        nodes: runs.iter().map(|run| run.nodes).sum(),
        ..Run::default()
    };
    let row = |(searcher, own): (&Searcher, &Vec<Run>)| {
        let logarithms = runs[0].iter().zip(own).map(|(one, own)| (cost(one) / cost(own)).ln());
        let mean = (logarithms.sum::<f64>() / own.len() as f64).exp();
        let in_all = cost(&total(&runs[0])) / cost(&total(own));
        let remark =
            format!("{} times as fast; {} in all", three_digits(mean), three_digits(in_all));
        Row::new(searcher.name(), &total(own)).beside(mean, remark)
    };
    Ok(searchers.iter().zip(&runs).map(row).collect())
}

fn seconds(run: &Run) -> f64 {
    run.time.as_secs_f64().max(1e-3)
}

pub(super) async fn threads(options: &TeamOptions) -> Result<Vec<Row>> {
    let others = vec![Searcher::Engine { threads: 2 }, Searcher::Local { threads: 2 }];
    compare(options, others, seconds).await
}

pub(super) async fn real(options: &TeamOptions) -> Result<Vec<Row>> {
    let others = options.workers_or(&[1, 2]).map(|workers| Searcher::Farm { workers }).collect();
    compare(options, others, seconds).await
}

/// A simulated farm's nodes are those that each of its workers had time for.
pub(super) async fn simulated(options: &TeamOptions) -> Result<Vec<Row>> {
    let others =
        options.workers_or(&[2, 16, 128]).map(|workers| Searcher::Simulation { workers }).collect();
    compare(options, others, |run| run.nodes.unwrap_or(0).max(1) as f64).await
}
