//! `match`: two engines against each other.
//!
//! - `entrant`, `engine_files`: an engine as the user describes it.
//! - `host`, `protocols`, `child`: playing an outside engine on this machine.
//! - `report`: the score, and the games as records.

mod child;
mod engine_files;
mod entrant;
mod host;
mod protocols;
mod report;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use qfarm_engine::play::Openings;
use qfarm_proto::pb::{MatchQuestion, Question, SequentialTest, question};
use qfarm_proto::{MAX_OPENINGS, words};
use qfarm_rules::{MAX_PLIES, Position};

use self::entrant::{Entrant, MoveLimits};
use self::host::Engines;
pub(crate) use self::report::report;
use crate::commands::asking::{Extras, JobOptions};
use crate::error::{Error, Result};
use crate::evaluation::check_output;
use crate::files;
use crate::follow::Finished;
use crate::options::{PositionOptions, from_one_to};
use crate::output::{count_of, note};
use crate::signals::Signals;

/// Without a test, and with one.
const DEFAULT_GAMES: (u32, u32) = (200, 4000);
/// So many take a second or more to make.
const SLOW_OPENINGS: usize = 400;

#[derive(Args)]
#[command(after_help = "\
An ENGINE is one argument, whose words split as in a shell:
  qfarm [--method mcts] [--evaluation NAME] [--seed N] [--threads N] [--memory SIZE]
  uci [--option NAME=VALUE] COMMAND…      an engine with a protocol in the style of UCI
  qtp COMMAND…                            one that speaks QTP, and keeps its own time
  titanium COMMAND…                       one that speaks Titanium's protocol
After its first word, each also takes --name, and limits of its own in place of the match's.

Examples:
  qfarm match qfarm 'qfarm --method mcts' --games 20
  qfarm match 'uci ./new' 'uci ./old' --movetime 20ms --sprt 0,10 --out games.txt
  qfarm match qfarm 'titanium ./titanium uci' --games 200 --movetime 100ms

Each opening is played with both colours, and --threads games at a time. An illegal move, a crash or a
time-out loses the game. The same command again resumes, and one with more games carries on.")]
pub(crate) struct Arguments {
    /// The engine whose score is reported
    #[arg(value_name = "ENGINE")]
    first: String,
    /// Its opponent
    #[arg(value_name = "ENGINE")]
    second: String,
    /// How many games, an even number [default: 200; 4000 with --sprt; or two for each of --openings]
    #[arg(long, value_name = "N", value_parser = from_one_to(2 * MAX_OPENINGS), allow_negative_numbers = true)]
    games: Option<u32>,
    #[command(flatten)]
    limits: MoveLimits,
    /// End as soon as it is clear that the first engine leads by the second Elo, or only by the first
    #[arg(long, value_name = "ELO0,ELO1", value_parser = parse_leads, allow_hyphen_values = true)]
    sprt: Option<(f64, f64)>,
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
    /// Write the games here, as records
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    out: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

fn parse_leads(text: &str) -> Result<(f64, f64), &'static str> {
    let lead = |text: &str| text.trim().parse().ok();
    let leads = text.split_once(',').and_then(|(low, high)| lead(low).zip(lead(high)));
    leads.ok_or("it is two leads in Elo, such as 0,10")
}

impl Arguments {
    /// `--moves` are a part of each.
    fn openings(&self) -> Result<Vec<String>> {
        if self.games.is_some_and(|games| games % 2 == 1) {
            return Err(Error::usage(
                "--games must be even: each opening is played with both colours",
            ));
        }
        let (game, wanted) = (self.position.game(&[])?, self.games.map(|games| games as usize / 2));
        let endings: Vec<_> = match &self.openings {
            Some(path) => {
                self.out.iter().try_for_each(|out| files::check_spared(out, "--out", path))?;
                let records = files::read_games(path, game.end(), self.position.notation())?;
                let wanted = wanted.unwrap_or(records.len());
                records.iter().map(|it| it.moves.clone()).cycle().take(wanted).collect()
            }
            None => {
                let usual = if self.sprt.is_some() { DEFAULT_GAMES.1 } else { DEFAULT_GAMES.0 };
                let openings = Openings::new(game.end(), self.seed).map_err(Error::failed)?;
                let wanted = wanted.unwrap_or(usual as usize / 2);
                if wanted >= SLOW_OPENINGS {
                    note!("making {wanted} openings");
                }
                openings.take(wanted).collect()
            }
        };
        let distinct = endings.iter().collect::<HashSet<_>>().len();
        if distinct < endings.len() {
            note!(
                "with only {}, games may repeat, and the interval then claims too much",
                count_of(distinct as u64, "different opening")
            );
        }
        Ok(endings.iter().map(|it| words(game.moves.iter().chain(it))).collect())
    }
}

async fn try_engines(engines: Arc<Engines>, start: Position) -> Result<()> {
    let (mut signals, tried) = (Signals::catch()?, engines.clone());
    tokio::select! {
        result = tokio::task::spawn_blocking(move || tried.try_each(&start)) => result.map_err(Error::failed)?,
        _ = signals.next() => {
            engines.end_all();
            Err(Error::Interrupted(String::new()))
        }
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { first, second, limits, job, out, .. } = &arguments;
    out.as_deref().map_or(Ok(()), check_output)?;
    let start = arguments.position.game(&[])?.start;
    let entrants =
        [Entrant::parse(first, limits, &start)?, Entrant::parse(second, limits, &start)?];
    let openings = arguments.openings()?;
    let question = MatchQuestion {
        first: Some(entrants[0].description.clone()),
        second: Some(entrants[1].description.clone()),
        board: start.board().to_string(),
        fen: start.fen(),
        openings,
        max_plies: arguments.max_plies,
        test: arguments.sprt.map(|(elo0, elo1)| SequentialTest {
            elo0,
            elo1,
            risk: arguments.risk,
        }),
    };
    question.check().map_err(Error::usage)?;

    let engines = Engines::new(&entrants, &question).map(Arc::new);
    if let Some(engines) = &engines {
        if job.detach {
            return Err(Error::usage(
                "--detach: outside engines run only here, under this command",
            ));
        }
        try_engines(engines.clone(), start).await?;
    }
    let extras = Extras {
        networks: entrants.iter().flat_map(|it| it.networks.clone()).collect(),
        host: engines.clone().map(|it| it as _),
        wants_games: out.is_some(),
    };
    let names = entrants.map(|it| it.name);
    let report = |finished: &Finished| report(finished, Some(&names), job.json, out.as_deref());
    let question = Question { kind: Some(question::Kind::Match(question)) };
    let ended = job.ask_with(question, extras, false, arguments.position.notation(), report).await;
    engines.iter().for_each(|it| it.end_all());
    ended
}
