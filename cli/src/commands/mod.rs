//! The commands, in folders by what they are for. Each file has one command's arguments and its `run`.

mod analysis;
mod bench;
mod book;
mod counting;
mod engine;
mod farm;
mod games;
mod records;
mod solving;

use clap::{CommandFactory, Parser, Subcommand};
use qfarm_client::Result;

use self::analysis::{analyze, board, review};
use self::counting::{diff, perft, suite};
use self::farm::{coordinator, jobs, store, token, verify, worker, workers};
use self::games::{evolve, matches, self_play, train};
use self::records::{convert, show};
use self::solving::{check, frontier, solve, tables};
use crate::reports::perft::Shape;
use crate::terminal::log::LogOptions;
use crate::terminal::output::print;

/// Exact perft, deep analysis and solving for Quoridor, on one machine or on a farm. Every run can be stopped and resumed.
#[derive(Parser)]
#[command(name = "qfarm", version = VERSION, max_term_width = 100, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

/// With the commit, if the build knew it.
pub(crate) const VERSION: &str = env!("QFARM_VERSION");

const EXAMPLES: &str = "\
Examples:
  qfarm perft 5                       count the lines of 5 plies from the start
  qfarm divide 3 e2 e8 d4h            the count under each move, after three moves
  qfarm board                         analyse, review and play in the browser
  qfarm analyze e2 e8 --time 90s      the best moves
  qfarm book grow --time 8h           a book, for `qfarm lookup e2 e8`
  qfarm solve 5 5 5                   who wins on 5x5 with 5 walls each
  qfarm match qfarm 'uci ./engine'    how strong your engine is
  qfarm show --board 5x5 --walls 3    the board and its legal moves

Exit status: 0 done, 1 a check found a difference, 2 bad input, 3 other failure, 130 interrupted.";

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Count the lines of exactly DEPTH plies
    #[command(after_help = perft::PERFT_EXAMPLES)]
    Perft(perft::PerftArguments),
    /// Count the lines of DEPTH plies that start with each legal move
    #[command(after_help = perft::DIVIDE_EXAMPLES)]
    Divide(perft::Arguments),
    /// Open a board in the browser, to analyse, review and play on
    Board(board::Arguments),
    /// Find the best moves of a position
    Analyze(analyze::Arguments),
    /// Score every move of one game or many, and mark the mistakes
    Review(review::Arguments),
    /// Show what the store knows of a position, at once
    Lookup(book::lookup::Arguments),
    /// Grow, show, export or import the book of all analysed positions
    Book(book::Arguments),
    /// Find who wins a small board or an endgame
    Solve(solve::Arguments),
    /// Check a certificate that `solve --certificate` has written
    Check(check::Arguments),
    /// Fill a table of winners, by board and walls
    Frontier(frontier::Arguments),
    /// List or remove the tables that `solve --keep` has kept
    Tables(tables::Arguments),
    /// Find the move on which your engine departs from the rules
    Diff(diff::Arguments),
    /// Check a table of expected counts against qfarm or your engine, or make one
    Suite(suite::Arguments),
    /// Play through QTP, the arena's protocol, or one in the style of UCI
    Engine(engine::Arguments),
    /// Play engines against each other, and measure the difference
    Match(matches::Arguments),
    /// Play games of the search against itself, to train a network on
    Selfplay(self_play::Arguments),
    /// Train a network on the games of selfplay
    Train(train::Arguments),
    /// Make a network stronger, by rounds of self-play, training and trials
    Evolve(evolve::Arguments),
    /// Draw a position or a game's end, with its FEN and its legal moves
    Show(show::Arguments),
    /// Write a record in another notation
    Convert(convert::Arguments),
    /// Run a farm's coordinator, which hands out units and stores the answers
    Coordinator(coordinator::Arguments),
    /// Compute units for a coordinator
    Worker(worker::Arguments),
    /// List, show, wait for, pause, resume, cancel or remove jobs
    Jobs(jobs::Arguments),
    /// Compute every unit of a job a second, independent way
    Verify(verify::Arguments),
    /// List, block or unblock workers
    Workers(workers::Arguments),
    /// Export, import, check, measure or prune a store
    Store(store::Arguments),
    /// Make a token, which a coordinator needs to listen beyond this machine
    Token(token::Arguments),
    /// Measure this build, beside another engine if one is given
    Bench(bench::Arguments),
    /// Print a script that completes qfarm's commands in a shell
    #[command(after_help = "Example:\n  source <(qfarm completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Those of a command that runs for long and keeps a log.
    pub(crate) fn log(&self) -> Option<LogOptions> {
        match self {
            Command::Coordinator(arguments) => Some(arguments.log),
            Command::Worker(arguments) => Some(arguments.log),
            _ => None,
        }
    }

    /// Whether it may have hundreds of connections.
    pub(crate) fn serves_many(&self) -> bool {
        matches!(self, Command::Coordinator(_) | Command::Bench(_))
    }

    pub(crate) async fn run(self) -> Result<()> {
        match self {
            Command::Perft(arguments) => perft::run_perft(arguments).await,
            Command::Divide(arguments) => perft::run(arguments, Shape::Divide).await,
            Command::Board(arguments) => board::run(arguments).await,
            Command::Analyze(arguments) => analyze::run(arguments).await,
            Command::Review(arguments) => review::run(arguments).await,
            Command::Lookup(arguments) => book::lookup::run(arguments).await,
            Command::Book(arguments) => book::run(arguments).await,
            Command::Solve(arguments) => solve::run(arguments).await,
            Command::Check(arguments) => check::run(&arguments),
            Command::Frontier(arguments) => frontier::run(arguments).await,
            Command::Tables(arguments) => tables::run(arguments).await,
            Command::Diff(arguments) => diff::run(arguments).await,
            Command::Suite(arguments) => suite::run(arguments).await,
            Command::Engine(arguments) => engine::run(&arguments).await,
            Command::Match(arguments) => matches::run(arguments).await,
            Command::Selfplay(arguments) => self_play::run(arguments).await,
            Command::Train(arguments) => train::run(&arguments),
            Command::Evolve(arguments) => evolve::run(arguments).await,
            Command::Convert(arguments) => convert::run(&arguments),
            Command::Show(arguments) => show::run(&arguments),
            Command::Coordinator(arguments) => coordinator::run(arguments).await,
            Command::Worker(arguments) => worker::run(arguments).await,
            Command::Jobs(arguments) => jobs::run(arguments).await,
            Command::Verify(arguments) => verify::run(arguments).await,
            Command::Workers(arguments) => workers::run(arguments).await,
            Command::Store(arguments) => store::run(arguments).await,
            Command::Token(arguments) => token::run(&arguments),
            Command::Bench(arguments) => bench::run(arguments).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "qfarm", &mut script);
                print(qfarm_text::decode(&script).trim_end())
            }
        }
    }
}
