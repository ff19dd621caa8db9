//! `match`: two engines against each other, or more in a tournament.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_engine::play::Pairs;
use qfarm_kinds::QuestionKind;
use qfarm_kinds::games::{Evidence, MAX_GAMES, MAX_OPENINGS};
use qfarm_outside::matches::Engines;
use qfarm_proto::pb::{MatchQuestion, SequentialTest};
use qfarm_rules::MAX_PLIES;

use super::entrant::{Entrant, MoveLimits};
use super::openings::Repertoire;
use super::regulations::Regulations;
use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::check_output;
use crate::options::values::from_one_to;
use crate::reports::matches::report;
use crate::terminal::signals::Signals;

const DEFAULT_OPENINGS: u32 = 100;
/// A test lists so many openings, and leaves any more to the workers. It has a multiple of them.
const OPENINGS_OF_A_TEST: u32 = 2000;

#[derive(Args)]
#[command(after_help = "\
An ENGINE is one argument, whose words split as in a shell:
  qfarm [--method mcts] [--evaluation NAME] [--seed N] [--threads N] [--memory SIZE]
        [--workers N] [--book FILE [--book-margin N]] [--level 1-8]
  uci [--option NAME=VALUE] COMMAND…      an engine with a protocol in the style of UCI
  ugi [--option NAME=VALUE] COMMAND…      one that speaks UGI
  qtp COMMAND…                            one that speaks QTP, and keeps its own time
  titanium COMMAND…                       one that speaks Titanium's protocol
  arena URL                               one that serves the arena's protocol
After its first word, each also takes --name, and limits of its own in place of the match's.

Examples:
  qfarm match qfarm 'qfarm --method mcts' --games 20
  qfarm match 'uci ./new' 'uci ./old' --tc 2+0.02 --sprt 0,10 --out games.pgn
  qfarm match qfarm 'titanium ./titanium uci' --games 200 --movetime 100ms
  qfarm match qfarm 'qfarm --tc 5+0.05' 'arena http://127.0.0.1:7420' --tc 10+0.1 --gauntlet

Each opening is played with both colours, and --threads games at a time. An illegal move, a crash or a
time-out loses the game. The same command again resumes, and one with more games carries on.")]
pub(crate) struct Arguments {
    /// The engine whose score is reported
    #[arg(value_name = "ENGINE")]
    first: String,
    /// Its opponent
    #[arg(value_name = "ENGINE")]
    second: String,
    /// More engines, for a tournament of all against all
    #[arg(value_name = "MORE", conflicts_with = "sprt")]
    others: Vec<String>,
    /// Play only the first engine against each of the others
    #[arg(long)]
    gauntlet: bool,
    /// How many games for each pairing, an even number [default: 200; with --sprt, enough to decide; or two
    /// for each of --openings]
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_GAMES), allow_negative_numbers = true)]
    games: Option<u32>,
    #[command(flatten)]
    limits: MoveLimits,
    /// End as soon as it is clear that the first engine leads by the second Elo, or only by the first
    #[arg(long, value_name = "ELO0,ELO1", value_parser = parse_leads, allow_hyphen_values = true)]
    sprt: Option<Leads>,
    /// The chance of either wrong verdict of that test
    #[arg(long, value_name = "P", default_value = "0.05", requires = "sprt")]
    risk: f64,
    /// Take the openings from this file of games [default: even ones, made by chance]
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    /// Another seed gives other openings
    #[arg(long, value_name = "N", default_value = "0", conflicts_with = "openings")]
    seed: u64,
    /// A game that reaches so many plies is a draw
    #[arg(long, value_name = "N", default_value = "200", value_parser = from_one_to(MAX_PLIES as u32))]
    max_plies: u32,
    #[command(flatten)]
    regulations: Regulations,
    /// Write the games here, as records; if it ends in .pgn, with each move's score, depth and time
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    out: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

/// What a sequential test decides between, in Elo.
#[derive(Clone, Copy)]
struct Leads {
    elo0: f64,
    elo1: f64,
}

fn parse_leads(text: &str) -> Result<Leads, &'static str> {
    let lead = |text: &str| text.trim().parse().ok();
    let leads = text
        .split_once(',')
        .and_then(|(low, high)| Some(Leads { elo0: lead(low)?, elo1: lead(high)? }));
    leads.ok_or("it is two leads in Elo, such as 0,10")
}

impl Arguments {
    fn test(&self) -> Option<SequentialTest> {
        self.sprt.map(|Leads { elo0, elo1 }| SequentialTest {
            elo0,
            elo1,
            risk: self.risk,
            is_exact: true,
        })
    }

    fn repertoire(&self) -> Result<Repertoire> {
        if self.games.is_some_and(|games| games % 2 == 1) {
            return Err(Error::usage(
                "--games must be even: each opening is played with both colours",
            ));
        }
        let (game, wanted) = (self.position.game(&[])?, self.games.map(|games| games / 2));
        if let Some(path) = &self.openings {
            self.out.iter().try_for_each(|out| files::check_spared(out, "--out", path))?;
            return Repertoire::from_file(path, game, self.position.notation(), wanted);
        }
        match (wanted, self.test()) {
            (None, Some(test)) => {
                let enough = Evidence::of(test, &Pairs::default()).test.enough_pairs();
                let wanted = (enough.clamp(1, (MAX_GAMES / 2).into()) as u32)
                    .next_multiple_of(OPENINGS_OF_A_TEST);
                Repertoire::by_chance(&game, self.seed, wanted, OPENINGS_OF_A_TEST)
            }
            _ => Repertoire::by_chance(
                &game,
                self.seed,
                wanted.unwrap_or(DEFAULT_OPENINGS),
                MAX_OPENINGS,
            ),
        }
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { first, second, others, limits, regulations, job, out, .. } = &arguments;
    out.as_deref().map_or(Ok(()), check_output)?;
    // The file of openings may name the start, but making them is too slow to come before a typing error.
    let from_file = arguments.openings.is_some().then(|| arguments.repertoire()).transpose()?;
    let start = from_file
        .as_ref()
        .map_or(arguments.position.game(&[])?.start, |repertoire| repertoire.start);
    let typed = [first, second].into_iter().chain(others);
    let mut entrants: Vec<Entrant> =
        typed.map(|text| Entrant::parse(text, limits, &start)).collect::<Result<_>>()?;
    let Repertoire { listed: openings, drawn, .. } =
        from_file.map_or_else(|| arguments.repertoire(), Ok)?;
    let is_hosted =
        entrants.iter().any(|entrant| entrant.outside.is_some() || entrant.book.is_some());
    if is_hosted {
        if job.detach {
            return Err(Error::usage(
                "--detach: outside engines run only here, under this command, and so does one with a book",
            ));
        }
        let mut signals = Signals::catch()?;
        for entrant in &mut entrants {
            signals.unless_stopped(entrant.examine(start)).await?;
        }
    }
    let mut contestants = entrants.iter().map(|entrant| entrant.description.clone());
    let has_clocks = contestants.clone().any(|contestant| contestant.clock_ms > 0);
    let question = MatchQuestion {
        first: contestants.next(),
        second: contestants.next(),
        others: contestants.collect(),
        is_gauntlet: arguments.gauntlet && !others.is_empty(),
        board: start.board().to_string(),
        fen: start.fen(),
        openings,
        drawn,
        max_plies: arguments.max_plies,
        test: arguments.test(),
        resignation: regulations.resign,
        truce: regulations.draw,
        speed: if has_clocks { regulations.speed(job.farm.is_remote() && !is_hosted) } else { 0 },
    };
    question.key().map_err(Error::usage)?;

    let outside = entrants.iter().filter_map(|entrant| entrant.outside.clone()).collect();
    let books = entrants.iter().filter_map(|entrant| entrant.book.clone()).collect();
    let engines = Engines::new(outside, books, &question);
    let asking = Asking {
        notation: arguments.position.notation(),
        networks: entrants.iter().flat_map(|entrant| entrant.networks.clone()).collect(),
        names: entrants.into_iter().map(|entrant| entrant.name).collect(),
        host: engines.clone().map(|engines| engines as _),
        ..Asking::new(job, question.into())
    };
    let ended = asking.run_for_games(out.as_deref(), report).await;
    if let Some(engines) = engines {
        engines.end_all();
    }
    ended
}
