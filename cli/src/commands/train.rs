//! `train`: fitting a network to the games of `selfplay`, on this machine.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use qfarm_engine::InstructionSet;
use qfarm_engine::network::{Lesson, Loss, Network, Training};
use qfarm_engine::search::Evaluation;
use rayon::prelude::*;
use serde_json::json;

use crate::error::{Error, Result};
use crate::evaluation::read_network;
use crate::options::from_one_to;
use crate::output::{count_of, duration, note, print, print_json};
use crate::{files, resources, scored_games};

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

fn parse_rate(text: &str) -> Result<f32, &'static str> {
    let rate = text.trim().parse().ok().filter(|&rate| rate > 0.0 && rate <= 0.1);
    rate.ok_or("it must be a number above 0 and at most 0.1")
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    files::check_writable(&arguments.out)?;
    arguments
        .files
        .iter()
        .try_for_each(|file| files::check_spared(&arguments.out, "--out", file))?;
    let threads = arguments.threads.map_or_else(resources::cores, |threads| threads as usize);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(Error::failed)?.install(|| train(arguments))
}

/// Those to study, and those to be tested on.
fn read_lessons(paths: &[PathBuf]) -> Result<[Vec<Lesson>; 2]> {
    let mut lessons = [Vec::new(), Vec::new()];
    for path in paths {
        let games = files::read(path, scored_games::read)?;
        let each: Vec<_> = games.par_iter().map(Lesson::all_of).collect();
        for (number, of_game) in (1_usize..).zip(each) {
            lessons[usize::from(number.is_multiple_of(HELD_OUT))].extend(of_game);
        }
    }
    match lessons[0].is_empty() {
        true => Err(Error::usage("the games have no scored position to learn from")),
        false => Ok(lessons),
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
    let (started, [mut lessons, tests]) = (Instant::now(), read_lessons(&arguments.files)?);
    let positions = lessons.len() as u64;
    note!("{} to study, and {} held out", count_of(positions, "position"), tests.len());
    let mut training =
        Training::new(arguments.from.as_ref(), positions * u64::from(epochs), rate, seed, simd);
    let mut tested = None;
    for epoch in 1..=epochs {
        let loss = describe(training.epoch(&mut lessons));
        tested = (!tests.is_empty()).then(|| training.loss(&tests));
        let held_out = tested.map(|it| format!("; held out: {}", describe(it))).unwrap_or_default();
        note!("epoch {epoch}/{epochs}, {}: {loss}{held_out}", duration(started.elapsed()));
    }
    let network = training.network();
    if arguments.from.as_ref() == Some(&network) {
        note!("the network is as it was: it needs more games, more --epochs or a higher --rate");
    }
    files::write(&arguments.out, network.to_bytes())?;
    let version = Evaluation::Network(network).version();
    if arguments.json {
        return print_json(&json!({
            "version": version,
            "positions": positions,
            "score_error": tested.map(|it| it.score_error()),
            "move_hits": tested.map(|it| it.move_hits()),
            "seconds": started.elapsed().as_secs_f64(),
        }));
    }
    print(format_args!("positions={positions} version={version}"))
}
