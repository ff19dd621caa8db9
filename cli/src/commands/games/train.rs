//! `train`: fitting a network to the games of `selfplay`, on this machine.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use qfarm_client::{Error, Result, cores, read_network};
use qfarm_engine::InstructionSet;
use qfarm_engine::network::{Lesson, Loss, Network, Training};
use qfarm_engine::play::ScoredGame;
use qfarm_engine::search::Evaluation;
use qfarm_kinds::games::game_to_study;
use qfarm_proto::pb;
use qfarm_rules::Board;
use qfarm_text::figures::{count_of, duration};
use qfarm_text::scored_games::{self, Row};
use rayon::prelude::*;
use serde_json::json;

use crate::files;
use crate::options::values::from_one_to;
use crate::terminal::output::{note, print, print_json};

/// Of so many games, one is kept from the training to test it.
const HELD_OUT: usize = 100;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm train games-1.tsv --from network --out mine.net
  qfarm train games-2.tsv games-1.tsv --from mine.net --epochs 2 --out better.net

The same files and options give the same network. Measure it with:
  qfarm match 'qfarm --evaluation mine.net' qfarm --nodes 5000")]
pub(crate) struct Arguments {
    /// Files from `qfarm selfplay --out`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Write the network here
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Start from this network's file, or with `network` from the built-in one [default: from nothing]
    #[arg(long, value_name = "FILE", value_parser = read_network)]
    from: Option<Network>,
    /// How often each position is studied
    #[arg(long, value_name = "N", default_value = "4", value_parser = from_one_to(10_000))]
    epochs: u32,
    /// The greatest rate of learning, above 0 and at most 0.1
    #[arg(long, default_value = "0.003", value_parser = parse_rate)]
    rate: f32,
    /// For the first weights, and the order of the positions
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// How many threads compute; more than four gain little [default: all cores]
    #[arg(long, value_name = "N", value_parser = from_one_to(4096))]
    threads: Option<u32>,
    /// Vector instructions: auto, portable, sse2, sse4.2, avx2, avx512 or neon
    #[arg(long, value_name = "NAME", env = "QFARM_SIMD", default_value = "auto")]
    simd: InstructionSet,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub(super) fn parse_rate(text: &str) -> Result<f32, &'static str> {
    let rate = text.trim().parse().ok().filter(|&rate| rate > 0.0 && rate <= 0.1);
    rate.ok_or("it must be a number above 0 and at most 0.1")
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    files::check_writable(&arguments.out)?;
    arguments
        .files
        .iter()
        .try_for_each(|file| files::check_spared(&arguments.out, "--out", file))?;
    let threads = arguments.threads.map_or_else(cores, |threads| threads as usize);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(Error::failed)?.install(|| train(arguments))
}

#[derive(Default)]
struct Lessons {
    studied: Vec<Lesson>,
    held_out: Vec<Lesson>,
}

fn read_lessons(paths: &[PathBuf]) -> Result<Lessons> {
    let mut lessons = Lessons::default();
    for path in paths {
        let games = files::read(path, read_games)?;
        let each: Vec<_> = games.par_iter().map(Lesson::all_of).collect();
        for (number, of_game) in (1_usize..).zip(each) {
            if number.is_multiple_of(HELD_OUT) {
                lessons.held_out.extend(of_game);
            } else {
                lessons.studied.extend(of_game);
            }
        }
    }
    if lessons.studied.is_empty() {
        return Err(Error::usage("the games have no scored position to learn from"));
    }
    Ok(lessons)
}

fn read_games(text: String) -> Result<Vec<ScoredGame>, String> {
    let mut games = Vec::new();
    scored_games::parse(text, |row| {
        let game = checked_game(row)?;
        games.extend((!game.plies.is_empty()).then_some(game));
        Ok(())
    })?;
    if games.is_empty() { Err("there is no game in it".into()) } else { Ok(games) }
}

fn checked_game(Row { fen, moves, scores, board }: Row) -> Result<ScoredGame, String> {
    let game = game_to_study(&pb::ScoredGame { fen, moves, scores, board }).map_err(|why| why.0)?;
    match game.start.board() {
        Board::STANDARD => Ok(game),
        board => Err(format!("a network is for 9x9, and the game is on {board}")),
    }
}

fn describe(loss: Loss) -> String {
    format!(
        "chances off by {:.2}%, {:.1}% of moves foreseen",
        100.0 * loss.score_error(),
        100.0 * loss.move_hits()
    )
}

fn train(arguments: &Arguments) -> Result<()> {
    let &Arguments { epochs, rate, seed, simd, .. } = arguments;
    let started = Instant::now();
    let Lessons { studied: mut lessons, held_out: tests } = read_lessons(&arguments.files)?;
    let positions = lessons.len() as u64;
    note!("{} to study, and {} held out", count_of(positions, "position"), tests.len());
    let mut training =
        Training::new(arguments.from.as_ref(), positions * u64::from(epochs), rate, seed, simd);
    let mut tested = None;
    for epoch in 1..=epochs {
        let loss = describe(training.epoch(&mut lessons));
        tested = (!tests.is_empty()).then(|| training.loss(&tests));
        let held_out =
            tested.map_or(String::new(), |loss| format!("; held out: {}", describe(loss)));
        note!("epoch {epoch}/{epochs}, {}: {loss}{held_out}", duration(started.elapsed()));
    }
    let network = training.network();
    if arguments.from.as_ref() == Some(&network) {
        note!("the network is as it was: it needs more games, more --epochs or a higher --rate");
    }
    files::write_or_rescue(&arguments.out, &network.to_bytes())?;
    let version = Evaluation::Network(network).version();
    if arguments.json {
        return print_json(&json!({
            "version": version,
            "positions": positions,
            "score_error": tested.map(|loss| loss.score_error()),
            "move_hits": tested.map(|loss| loss.move_hits()),
            "seconds": started.elapsed().as_secs_f64(),
        }));
    }
    print(format_args!("positions={positions} version={version}"))
}
