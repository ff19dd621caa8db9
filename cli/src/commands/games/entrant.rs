//! An engine as the user describes it: a small command line of its own.

use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Parser};
use qfarm_book::BookFile;
use qfarm_client::{Error, Result};
use qfarm_engine::play::Level;
use qfarm_engine::search::MAX_DEPTH;
use qfarm_kinds::games::{MAX_SIMULATED_WORKERS, MAX_THINKING_THREADS, name_of_book};
use qfarm_outside::matches::{OutsideEngine, Protocol};
use qfarm_proto::pb::{Contestant, Network};
use qfarm_proto::printable;
use qfarm_rules::Position;

use super::regulations::{TimeControl, parse_time_control};
use crate::options::book::BookOptions;
use crate::options::search::SearchOptions;
use crate::options::values::{from_one_to, parse_nodes, parse_size, parse_time};
use crate::terminal::output::note;

const DEFAULT_MOVETIME: Duration = Duration::from_millis(100);
/// An engine that is given a time may take twice that, and this much more.
const GRACE: Duration = Duration::from_secs(1);
/// For a move of any other engine.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args, Clone, Copy)]
pub(super) struct MoveLimits {
    /// A clock: the seconds for a game, and those that each move adds, like 180+2
    #[arg(long, value_name = "TIME+INC", value_parser = parse_time_control, conflicts_with = "movetime")]
    tc: Option<TimeControl>,
    /// The time for each move [default: 100ms, unless --tc, --nodes or --depth is given]
    #[arg(long, value_name = "TIME", value_parser = parse_movetime, allow_hyphen_values = true)]
    movetime: Option<Duration>,
    /// The nodes for each move
    #[arg(long, value_name = "N", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: Option<u64>,
    /// The depth for each move
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: Option<u32>,
    /// Without --tc, an outside engine that takes longer for a move loses [default: twice --movetime and 1s, or 60s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
}

impl MoveLimits {
    fn is_given(&self) -> bool {
        self.tc.is_some() || self.movetime.is_some() || self.nodes.is_some() || self.depth.is_some()
    }
}

#[derive(Args)]
struct Common {
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    limits: MoveLimits,
}

#[derive(Args)]
struct Outside {
    #[command(flatten)]
    common: Common,
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parse_option)]
    options: Vec<String>,
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

#[derive(Parser)]
#[command(
    no_binary_name = true,
    name = "",
    disable_help_flag = true,
    disable_help_subcommand = true
)]
enum Words {
    Qfarm {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        search: SearchOptions,
        #[command(flatten)]
        book: BookOptions,
        #[arg(long, default_value = "1", value_parser = from_one_to(MAX_THINKING_THREADS))]
        threads: u32,
        #[arg(long, value_parser = from_one_to(MAX_SIMULATED_WORKERS), conflicts_with_all = ["threads", "method"])]
        workers: Option<u32>,
        #[arg(long, default_value = "256M", value_parser = parse_size)]
        memory: u64,
        #[arg(long, value_parser = from_one_to(Level::FULL.number()))]
        #[arg(conflicts_with_all = ["tc", "movetime", "nodes", "depth", "book", "workers", "method"])]
        level: Option<u32>,
    },
    Uci(Outside),
    Ugi(Outside),
    Qtp(Outside),
    Titanium(Outside),
    Arena(Outside),
}

/// A bare number is seconds elsewhere in qfarm, and milliseconds in UCI.
fn parse_movetime(text: &str) -> Result<Duration, String> {
    match text.trim().parse::<f64>() {
        Ok(_) => Err("it needs a unit, as in 100ms or 2s".into()),
        Err(_) => parse_time(text),
    }
}

fn parse_option(text: &str) -> Result<String, &'static str> {
    let is_fine = text.contains('=') && !text.contains(char::is_control);
    is_fine.then(|| text.to_owned()).ok_or("it is NAME=VALUE")
}

#[derive(Clone, Debug)]
pub(super) struct Entrant {
    pub(super) name: String,
    pub(super) description: Contestant,
    pub(super) networks: Vec<Network>,
    pub(super) book: Option<Arc<BookFile>>,
    /// Unless it is qfarm.
    pub(super) outside: Option<OutsideEngine>,
}

impl Entrant {
    pub(super) fn parse(text: &str, usual: &MoveLimits, start: &Position) -> Result<Entrant> {
        let refuse = |why: &str| Error::Usage(format!("the engine '{}': {why}", printable(text)));
        let words = shlex::split(text).ok_or_else(|| refuse("a quote is not closed"))?;
        if !words.first().is_some_and(|first| {
            ["qfarm", "uci", "ugi", "qtp", "titanium", "arena"].contains(&first.as_str())
        }) {
            return Err(refuse(
                "it must start with qfarm, or with the protocol of a command: uci, ugi, qtp, titanium or arena",
            ));
        }
        let parsed = Words::try_parse_from(words).map_err(|why| {
            let why = why.render().to_string();
            let why = why.trim_start_matches("error: ");
            let first = why.split_once("\n\n").map_or(why, |(first, _)| first);
            refuse(&qfarm_proto::words(first.split_whitespace()))
        })?;
        let (protocol, Outside { common, options, command }) = match parsed {
            Words::Uci(outside) => (Protocol::Uci, outside),
            Words::Ugi(outside) => (Protocol::Ugi, outside),
            Words::Qtp(outside) => (Protocol::Qtp, outside),
            Words::Titanium(outside) => (Protocol::Titanium, outside),
            Words::Arena(outside) => (Protocol::Arena, outside),
            Words::Qfarm { common, search, book, threads, workers, memory, level } => {
                search.guide.evaluation.check(start.board())?;
                let book_margin = book.book_margin;
                let book = book.open()?;
                let description = Contestant {
                    book: book.as_deref().map_or(String::new(), name_of_book),
                    book_margin,
                    version: search.guide.evaluation.version(),
                    mcts: search.is_mcts(),
                    seed: search.seed,
                    threads,
                    workers: workers.unwrap_or(0),
                    memory,
                    timeout_ms: 0,
                    level: level.unwrap_or(0),
                    ..limited(common.limits, usual, level.is_none())
                };
                let name = printable(common.name.as_deref().unwrap_or(text.trim()));
                return Ok(Entrant {
                    name,
                    description,
                    networks: search.guide.evaluation.networks(),
                    book,
                    outside: None,
                });
            }
        };
        let settings =
            Contestant { options, ..limited(common.limits, usual, protocol != Protocol::Qtp) };
        let engine = OutsideEngine::new(protocol, command, settings, start).map_err(refuse)?;
        let description = engine.description().clone();
        let typed =
            qfarm_proto::words([&description.command].into_iter().chain(&description.options));
        let name = printable(&common.name.unwrap_or(typed));
        if protocol == Protocol::Qtp && (common.limits.is_given() || usual.is_given()) {
            note!("QTP has no word for a limit, so {name} keeps its own time");
        }
        Ok(Entrant { name, description, networks: Vec::new(), book: None, outside: Some(engine) })
    }

    /// An outside engine is started once, which completes its description.
    pub(super) async fn examine(&mut self, start: Position) -> Result<()> {
        if let Some(engine) = self.outside.take() {
            let engine = engine.examined(start).await?;
            self.description = engine.description().clone();
            self.outside = Some(engine);
        }
        Ok(())
    }
}

/// With an engine's `own` limits, or else the match's; or none, if it cannot be told any.
fn limited(own: MoveLimits, usual: &MoveLimits, is_told: bool) -> Contestant {
    let limits = if own.is_given() { own } else { *usual };
    let time =
        limits.movetime.or((!limits.is_given()).then_some(DEFAULT_MOVETIME)).filter(|_| is_told);
    let clock = limits.tc.filter(|_| is_told);
    let patience = time.map_or(PATIENCE, |time| 2 * time + GRACE);
    Contestant {
        depth: limits.depth.filter(|_| is_told).unwrap_or(0),
        nodes: limits.nodes.filter(|_| is_told).unwrap_or(0),
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        clock_ms: clock.map_or(0, |clock| clock.clock_ms),
        increment_ms: clock.map_or(0, |clock| clock.increment_ms),
        timeout_ms: own.timeout.or(usual.timeout).unwrap_or(patience).as_millis() as u64,
        ..Contestant::default()
    }
}
