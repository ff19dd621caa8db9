//! `book show`: the tree under a position.

use clap::Args;
use qfarm_client::Result;
use qfarm_client::findings::lines;
use qfarm_kinds::analysis::MAX_LINES;
use qfarm_kinds::book::MAX_SHOWN_PLIES;
use qfarm_proto::pb::{AnalysisLine, BookMove};
use qfarm_rules::Player;

use super::lookup::{self, Found, line_of};
use crate::options::values::from_one_to;
use crate::terminal::output::{note, table};

#[derive(Args)]
#[group(id = "tree")]
#[command(after_help = "\
Examples:
  qfarm book show
  qfarm book show e2 e8 e3 e7 --plies 8 --lines 2

Every score and chance in the tree is Player 1's. In JSON they are those of the side that moves.")]
pub(super) struct Arguments {
    /// How deep the tree goes, 1 to 64
    #[arg(long, value_name = "N", default_value = "4", value_parser = from_one_to(MAX_SHOWN_PLIES))]
    plies: u32,
    /// The most moves for each position
    #[arg(long, value_name = "K", default_value = "3", value_parser = from_one_to(MAX_LINES))]
    lines: u32,
    #[command(flatten)]
    lookup: lookup::Arguments,
}

pub(super) async fn run(Arguments { plies, lines, lookup }: Arguments) -> Result<()> {
    lookup.answer(plies - 1, lines, draw).await
}

fn draw(found: &Found) -> String {
    if found.reply.is_cut_short {
        note!("the tree is too large, and has fewer plies: lower --lines, or start further down");
    }
    let mut rows = vec![["MOVE", "P1-SCORE", "P1-WINS", "POSITIONS", ""].map(String::from)];
    add_rows(&mut rows, found, &found.reply.moves, found.position.turn(), None);
    table(rows)
}

/// `trunk` is what is drawn before each branch, unless the moves are the root's.
fn add_rows(
    rows: &mut Vec<[String; 5]>,
    found: &Found,
    moves: &[BookMove],
    mover: Player,
    trunk: Option<&str>,
) {
    for (number, known) in (1..).zip(moves) {
        let is_last = number == moves.len();
        let branch = trunk
            .map_or(String::new(), |trunk| format!("{trunk}{}", if is_last { "└ " } else { "├ " }));
        let line = line_of(known);
        let for_first = AnalysisLine {
            score: if mover == Player::One { line.score } else { -line.score },
            ..line
        };
        let bound = match (known.is_ceiling, mover) {
            (false, _) => "",
            (true, Player::One) => "≤",
            (true, Player::Two) => "≥",
        };
        rows.push([
            branch + &lines::variation(&for_first, 1, found.spelling),
            bound.to_owned() + &lines::score(&for_first),
            lines::percentage(&for_first, &found.reply.version),
            known.positions.to_string(),
            if known.transposes { "transposes" } else { "" }.into(),
        ]);
        let trunk = trunk
            .map_or(String::new(), |trunk| format!("{trunk}{}", if is_last { "  " } else { "│ " }));
        add_rows(rows, found, &known.replies, mover.opponent(), Some(&trunk));
    }
}
