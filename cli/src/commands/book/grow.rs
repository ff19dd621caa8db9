//! `book grow`: the job that adds to a book.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_kinds::book::{MAX_GAME_MOVES, roots_of};
use qfarm_proto::Game;
use qfarm_proto::pb::{self, GrowQuestion};
use qfarm_text::records::{Options, Record};

use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::EvaluationOption;
use crate::options::values::{from_one_to, parse_nodes, parse_time};
use crate::reports::book::report;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm book grow --time 8h
  qfarm book grow e2 e8 e3 e7 --side 2 --positions 500 --nodes 2M
  qfarm book grow --games club.pgn --plies 16 --time 1h

After Ctrl-C or a kill the same command resumes. Once it has ended, the same command adds as much again.
Positions that were searched with far fewer --nodes are searched again on the way.")]
pub(crate) struct Arguments {
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    /// End after this time, such as 20m or 8h
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// End after adding this many positions, such as 500 or 1M
    #[arg(long, value_name = "N", value_parser = parse_nodes, allow_negative_numbers = true)]
    positions: Option<u64>,
    /// Search each position for this many nodes
    #[arg(long, value_name = "N", default_value = "200k", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: u64,
    /// Prepare only this player's repertoire: 1 or 2
    #[arg(long, value_name = "PLAYER", value_parser = from_one_to(2))]
    side: Option<u32>,
    /// Add the positions of the games in this file, and with a limit grow from each of them
    #[arg(long, value_name = "FILE")]
    games: Option<PathBuf>,
    /// Take only so many plies of each game
    #[arg(long, value_name = "N", value_parser = from_one_to(u32::MAX), requires = "games")]
    plies: Option<u32>,
    #[command(flatten)]
    guide: EvaluationOption,
    /// Have every search replayed exactly
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { time, positions, nodes, side, plies, verify, ref guide, .. } = arguments;
    if time.is_none() && positions.is_none() && arguments.games.is_none() {
        return Err(Error::usage(
            "say how far the book is to grow: --time 20m, or --positions 500",
        ));
    }
    let mut root = arguments.position.game(&arguments.line)?;
    let notation = arguments.position.notation();
    let mut games: Vec<pb::Game> = Vec::new();
    if let Some(file) = &arguments.games {
        let most_moves = if plies.is_some() { usize::MAX } else { MAX_GAME_MOVES };
        let options = Options { most_moves, ..Options::new(root.end(), notation) };
        files::read_games(file, options)?.for_each(|Record { start, mut line, .. }| {
            if games.is_empty() && start != root.end() {
                root = Game { start, moves: Vec::new() };
            }
            line.moves.truncate(plies.map_or(usize::MAX, |plies| plies as usize));
            games.push((&Game { start, moves: line.moves }).into());
        });
    }
    guide.evaluation.check(root.start.board())?;
    let question = GrowQuestion {
        root: Some((&root).into()),
        games,
        positions: positions.unwrap_or(0),
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        nodes,
        side: side.unwrap_or(0),
        version: guide.evaluation.version(),
        round: 0,
    };
    roots_of(&question).map_err(Error::usage)?;
    let asking = Asking {
        verify,
        notation,
        networks: guide.evaluation.networks(),
        played: Some(root),
        ..Asking::new(&arguments.job, question.into())
    };
    asking.run(report).await
}
