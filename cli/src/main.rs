//! `qfarm`: arguments, progress and output. The work is done by the crates that this one joins up.

mod bench;
mod commands;
mod counter;
mod diagram;
mod diff;
mod error;
mod evaluation;
mod farm;
mod files;
mod follow;
mod lines;
mod listen;
mod matches;
mod options;
mod output;
mod outside;
mod progress;
mod qtp;
mod resources;
mod scored_games;
mod second_opinion;
mod security;
mod signals;
mod solutions;
mod suite;
mod svg;
mod telemetry;
mod uci;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    analyze, convert, coordinator, engine, frontier, jobs, perft, review, self_play, show, solve,
    store, token, train, worker, workers,
};
use crate::error::Result;
use crate::output::note;

/// Exact perft, deep analysis and solving for Quoridor, on one machine or on a farm. Every run can be stopped and resumed.
#[derive(Parser)]
#[command(name = "qfarm", version, max_term_width = 100, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  qfarm perft 5                       count the lines of 5 plies from the start
  qfarm divide 3 e2 e8 d4h            the count under each move, after three moves
  qfarm analyze e2 e8 --time 90s      the best moves
  qfarm solve 5 5 5                   who wins on 5x5 with 5 walls each
  qfarm match qfarm 'uci ./engine'    how strong your engine is
  qfarm show --board 5x5 --walls 3    the board and its legal moves

Exit status: 0 done, 1 a check found a difference, 2 bad input, 3 other failure, 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Count the lines of exactly DEPTH plies
    #[command(after_help = perft::PERFT_EXAMPLES)]
    Perft(perft::Arguments),
    /// Count the lines of DEPTH plies that start with each legal move
    #[command(after_help = perft::DIVIDE_EXAMPLES)]
    Divide(perft::Arguments),
    /// Find the best moves of a position
    Analyze(analyze::Arguments),
    /// Score every move of one game or many, and mark the mistakes
    Review(review::Arguments),
    /// Find who wins a small board or an endgame
    Solve(solve::Arguments),
    /// Fill a table of winners, by board and walls
    Frontier(frontier::Arguments),
    /// Find the move on which your engine departs from the rules
    Diff(commands::diff::Arguments),
    /// Check a table of expected counts against qfarm or your engine, or make one
    Suite(suite::Arguments),
    /// Play through QTP, or a protocol in the style of UCI
    Engine(engine::Arguments),
    /// Play two engines against each other, and measure the difference
    Match(matches::Arguments),
    /// Play games of the search against itself, to train a network on
    Selfplay(self_play::Arguments),
    /// Train a network on the games of selfplay
    Train(train::Arguments),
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
    Verify(jobs::VerifyArguments),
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

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Perft(arguments) => perft::run(arguments, perft::Shape::Total).await,
        Command::Divide(arguments) => perft::run(arguments, perft::Shape::Divide).await,
        Command::Analyze(arguments) => analyze::run(arguments).await,
        Command::Review(arguments) => review::run(arguments).await,
        Command::Solve(arguments) => solve::run(arguments).await,
        Command::Frontier(arguments) => frontier::run(arguments).await,
        Command::Diff(arguments) => commands::diff::run(arguments).await,
        Command::Suite(arguments) => suite::run(arguments).await,
        Command::Engine(arguments) => engine::run(&arguments),
        Command::Match(arguments) => matches::run(arguments).await,
        Command::Selfplay(arguments) => self_play::run(arguments).await,
        Command::Train(arguments) => train::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Coordinator(arguments) => coordinator::run(arguments).await,
        Command::Worker(arguments) => worker::run(arguments).await,
        Command::Jobs(arguments) => jobs::run(arguments).await,
        Command::Verify(arguments) => jobs::verify(arguments).await,
        Command::Workers(arguments) => workers::run(arguments).await,
        Command::Store(arguments) => store::run(arguments).await,
        Command::Token(arguments) => token::run(&arguments),
        Command::Bench(arguments) => bench::run(arguments).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "qfarm", &mut script);
            output::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let log = match &command {
        Command::Coordinator(arguments) => Some(arguments.log),
        Command::Worker(arguments) => Some(arguments.log),
        _ => None,
    };
    output::start_log(log);
    output::hush_handled_panics();
    // Computing happens on other threads. Only serving many workers is work for this runtime.
    let mut builder = match command {
        Command::Coordinator(_) | Command::Bench(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.worker_threads(resources::cores().min(4)).enable_all().build();
    let result = runtime.map_err(error::Error::failed).and_then(|runtime| {
        let result = runtime.block_on(run(command));
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            match log {
                Some(log) if log.is_json() => tracing::error!("{error}"),
                _ => note!("{error}"),
            }
            ExitCode::from(error.status())
        }
    }
}
