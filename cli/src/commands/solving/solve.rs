//! `solve`: who wins a position.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_client::{Error, Farm, Finished, Result};
use qfarm_kinds::solving::solved_position;
use qfarm_proto::pb::{Job, Method, Question, SolveQuestion, question};
use qfarm_rules::{Board, ByPlayer};

use super::certificate;
use crate::asking::Asking;
use crate::files::check_writable;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::values::{parse_hands, parse_time, up_to};
use crate::reports::solve::{CertificateFile, report, report_with};
use crate::reports::work::Form;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm solve 5 5 5
  qfarm solve 5 5 5,4
  qfarm solve 4 7 7 --keep --memory 256M
  qfarm solve 3 9 10 --certificate 3x9.cert
  qfarm solve 4 5 4 --method proof --verify
  qfarm solve --board 5x5 --walls 5 --moves 'c2 c4' --all-moves
  qfarm solve --fen 'd3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6 / 2 2 / 1'

The same command again resumes, or answers from the store. A retrograde solve that is too large for the
memory, or that has several workers, runs in shards on the disk.")]
pub(crate) struct Arguments {
    /// Solve the start of this board: its files
    #[arg(requires_all = ["height", "in_hand"], conflicts_with_all = ["board", "walls", "fen"])]
    #[arg(value_parser = up_to(u8::MAX.into()), allow_negative_numbers = true)]
    width: Option<u32>,
    /// Its ranks
    #[arg(value_parser = up_to(u8::MAX.into()), allow_negative_numbers = true)]
    height: Option<u32>,
    /// The walls in each hand, or like 5,4 those of Player 1 and of Player 2
    #[arg(value_name = "WALLS", value_parser = parse_hands, allow_negative_numbers = true)]
    in_hand: Option<ByPlayer<u8>>,
    /// Retrograde analysis finds draws too; a proof finds the shortest win, in little memory
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "retrograde", "proof"]).try_map(|name| name.parse::<Method>()))]
    method: Method,
    /// Give the value of every legal move
    #[arg(long)]
    all_moves: bool,
    /// Keep tables, which give the value of every move in any position that can follow
    #[arg(long)]
    keep: bool,
    /// Write a proof of the result, which anybody can test with `qfarm check FILE`
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// End after this time, such as 90s, 20m or 8h, with what is proved by then
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// Check the winner by the other method, or where that cannot be done by an audit
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(mut arguments: Arguments) -> Result<()> {
    if let Arguments { width: Some(width), height: Some(height), in_hand: Some(hands), .. } =
        arguments
    {
        let board = Board::new(width, height).map_err(Error::usage)?;
        arguments.position.set_start(board, hands);
    }
    if arguments.keep {
        arguments.job.farm.check_has_store("--keep")?;
    }
    arguments.certificate.as_deref().map(check_writable).transpose()?;
    let game = arguments.position.game(&[])?;
    let position = game.end();
    let question = SolveQuestion {
        board: position.board().to_string(),
        fen: position.fen(),
        method: arguments.method.into(),
        all_moves: arguments.all_moves,
        time_ms: arguments.time.map_or(0, |time| time.as_millis() as u64),
        keep: arguments.keep,
        certify: arguments.certificate.is_some(),
        ..SolveQuestion::default()
    };
    solved_position(&question).map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::Solve(question)) };
    let asking = Asking {
        verify: arguments.verify,
        notation: arguments.position.notation(),
        played: Some(game),
        ..Asking::new(&arguments.job, question)
    };
    let Some(path) = &arguments.certificate else { return asking.run(report).await };
    let fetch = async |farm: &mut Farm, job: &Job| certificate::fetch(farm, job, path).await;
    let report = |finished: &Finished, form: Form, fetched: Option<Option<CertificateFile<'_>>>| {
        let has_ended_without = matches!(fetched, Some(None));
        report_with(finished, form, fetched.flatten())?;
        if has_ended_without { Err(certificate::missing(&finished.job, path)) } else { Ok(()) }
    };
    asking.run_and_fetch(fetch, report).await
}
