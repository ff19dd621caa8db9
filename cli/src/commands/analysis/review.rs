//! `review`: each move of some games, beside the best one.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::findings::review_of;
use qfarm_client::{Error, Result};
use qfarm_engine::search::MAX_DEPTH;
use qfarm_kinds::analysis::{DEFAULT_REVIEW_DEPTH, MAX_REVIEWED_MOVES, reviewed_lines};
use qfarm_proto::pb::{Question, ReviewQuestion, question};
use qfarm_text::records::Options;

use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::{EvaluationOption, check_output};
use crate::options::values::{from_one_to, parse_nodes};
use crate::reports::review::report;
use crate::terminal::output::note;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm review game.txt
  qfarm review club-night.txt --depth 14 --html review.html
  echo 'e2 e8 e3 e7 e4 e6 a1h' | qfarm review - --json

The file holds one game or many, in the notation of --notation. The same command again resumes.
Side lines are reviewed too. Scores are for the player who moves: by the network, +100 is a 62% chance
of winning, and by the routes it is a step. A move is marked by the chance that it loses.")]
pub(crate) struct Arguments {
    /// The games; - is standard input
    file: PathBuf,
    /// Search each position to this depth, 1 to 64 [default: 10, unless --nodes is given]
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: Option<u32>,
    /// Search each position for about this many nodes, such as 500000 or 2M
    #[arg(long, value_name = "N", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: Option<u64>,
    /// Also write one self-contained page, with a board and a graph
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    html: Option<PathBuf>,
    /// Start every unit from an empty table, and have it replayed exactly
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    guide: EvaluationOption,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { ref file, depth, nodes, ref html, .. } = arguments;
    let start = arguments.position.position(&[])?;
    let notation = arguments.position.notation();
    let options = Options { most_moves: MAX_REVIEWED_MOVES, ..Options::new(start, notation) };
    let file_games = files::read_games(file, options)?;
    if file_games.count() > MAX_REVIEWED_MOVES {
        return Err(Error::Usage(format!("a review has at most {MAX_REVIEWED_MOVES} games")));
    }
    let mut records = Vec::new();
    file_games.for_each(|record| records.push(record));
    drop(file_games);
    if let Some(html) = html {
        files::check_spared(html, "--html", file)?;
        check_output(html)?;
    }
    let titles = Vec::from_iter(records.iter().map(|record| record.title.clone()));
    let (of_games, has_all_side_lines) = review_of(records);
    if !has_all_side_lines {
        note!("a review has at most {MAX_REVIEWED_MOVES} moves, so some side lines are left out");
    }
    let question = ReviewQuestion {
        depth: depth.unwrap_or(if nodes.is_some() { 0 } else { DEFAULT_REVIEW_DEPTH }),
        nodes: nodes.unwrap_or(0),
        version: arguments.guide.evaluation.version(),
        ..of_games
    };
    reviewed_lines(&question).map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::Review(question)) };
    let asking = Asking {
        verify: arguments.verify,
        notation,
        networks: arguments.guide.evaluation.networks(),
        ..Asking::new(&arguments.job, question)
    };
    asking.run(|finished, form| report(finished, form, &titles, html.as_deref())).await
}
