//! `match`: two engines against each other.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_engine::play::Openings;
use qfarm_kinds::QuestionKind;
use qfarm_kinds::games::MAX_OPENINGS;
use qfarm_outside::matches::Engines;
use qfarm_proto::pb::{MatchQuestion, Question, SequentialTest, question};
use qfarm_proto::{Game, words};
use qfarm_rules::{MAX_PLIES, Move, Position};
use qfarm_text::figures::count_of;
use qfarm_text::records::Options;

use super::entrant::{Entrant, MoveLimits};
use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::check_output;
use crate::options::values::from_one_to;
use crate::reports::matches::report;
use crate::terminal::output::note;
use crate::terminal::signals::Signals;

const DEFAULT_GAMES: usize = 200;
const DEFAULT_GAMES_OF_A_TEST: usize = 4000;
/// So many take a second or more to make.
const SLOW_OPENINGS: usize = 400;

#[derive(Args)]
#[command(after_help = "\
An ENGINE is one argument, whose words split as in a shell:
  qfarm [--method mcts] [--evaluation NAME] [--seed N] [--threads N] [--memory SIZE]
        [--workers N] [--book FILE [--book-margin N]] [--level 1-8]
  uci [--option NAME=VALUE] COMMAND…      an engine with a protocol in the style of UCI
  ugi [--option NAME=VALUE] COMMAND…      one that speaks UGI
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
    /// Write the games here, as records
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
    /// The start of every game, and the moves of each opening, of which `--moves` are a part.
    fn openings(&self) -> Result<(Position, Vec<String>)> {
        if self.games.is_some_and(|games| games % 2 == 1) {
            return Err(Error::usage(
                "--games must be even: each opening is played with both colours",
            ));
        }
        let mut game = self.position.game(&[])?;
        let wanted = self.games.map(|games| games as usize / 2);
        let endings: Vec<_> = match &self.openings {
            Some(path) => {
                self.out.iter().try_for_each(|out| files::check_spared(out, "--out", path))?;
                let options = Options::new(game.end(), self.position.notation());
                let (start, endings) = read_openings(path, options, wanted)?;
                if start != game.end()
                    && game != (Game { start: Position::default(), moves: Vec::new() })
                {
                    return Err(Error::usage(
                        "--openings: its games name a start, and the options another",
                    ));
                } else if start != game.end() {
                    game.start = start;
                }
                endings
            }
            None => {
                let usual =
                    if self.sprt.is_some() { DEFAULT_GAMES_OF_A_TEST } else { DEFAULT_GAMES };
                let openings = Openings::new(game.end(), self.seed).map_err(Error::failed)?;
                let wanted = wanted.unwrap_or(usual / 2);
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
        Ok((
            game.start,
            endings.iter().map(|ending| words(game.moves.iter().chain(ending))).collect(),
        ))
    }
}

/// Their one start, and the moves of so many as are `wanted`, or of all.
fn read_openings(
    path: &Path,
    options: Options,
    wanted: Option<usize>,
) -> Result<(Position, Vec<Vec<Move>>)> {
    let games = files::read_games(path, options)?;
    let wanted = wanted.unwrap_or(games.count());
    if wanted > MAX_OPENINGS as usize {
        return Err(Error::Usage(format!(
            "--openings: a match has at most {MAX_OPENINGS}, not {wanted}: --games takes the first"
        )));
    }
    let mut start = None;
    let mut openings = Vec::new();
    let has_one_start = games.visit(|record| {
        let is_same = *start.get_or_insert(record.start) == record.start;
        openings.push(record.line.moves);
        if is_same && openings.len() < wanted {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(is_same)
        }
    });
    if has_one_start == Some(false) {
        return Err(Error::Usage(format!(
            "--openings: game {} has another start than game 1",
            openings.len()
        )));
    }
    Ok((start.expect("a file has a game"), openings.into_iter().cycle().take(wanted).collect()))
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { first, second, limits, job, out, .. } = &arguments;
    out.as_deref().map_or(Ok(()), check_output)?;
    // The file of openings may name the start, but making them is too slow to come before a typing error.
    let from_file = arguments.openings.is_some().then(|| arguments.openings()).transpose()?;
    let start = from_file.as_ref().map_or(arguments.position.game(&[])?.start, |(start, _)| *start);
    let mut entrants =
        [Entrant::parse(first, limits, &start)?, Entrant::parse(second, limits, &start)?];
    let (_, openings) = from_file.map_or_else(|| arguments.openings(), Ok)?;
    if entrants.iter().any(|entrant| entrant.outside.is_some() || entrant.book.is_some()) {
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
    let question = MatchQuestion {
        first: Some(entrants[0].description.clone()),
        second: Some(entrants[1].description.clone()),
        board: start.board().to_string(),
        fen: start.fen(),
        openings,
        max_plies: arguments.max_plies,
        test: arguments.sprt.map(|Leads { elo0, elo1 }| SequentialTest {
            elo0,
            elo1,
            risk: arguments.risk,
        }),
    };
    question.key().map_err(Error::usage)?;

    let outside = entrants.iter().filter_map(|entrant| entrant.outside.clone()).collect();
    let books = entrants.iter().filter_map(|entrant| entrant.book.clone()).collect();
    let engines = Engines::new(outside, books, &question);
    let question = Question { kind: Some(question::Kind::Match(question)) };
    let asking = Asking {
        notation: arguments.position.notation(),
        networks: entrants.iter().flat_map(|entrant| entrant.networks.clone()).collect(),
        names: entrants.map(|entrant| entrant.name).into(),
        host: engines.clone().map(|engines| engines as _),
        ..Asking::new(job, question)
    };
    let ended = asking.run_for_games(out.as_deref(), report).await;
    if let Some(engines) = engines {
        engines.end_all();
    }
    ended
}
