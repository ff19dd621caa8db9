use clap::Args;
use qfarm_rules::{Move, Player};
use serde_json::json;

use crate::diagram;
use crate::error::Result;
use crate::options::PositionOptions;
use crate::output::{count_of, print, print_json};

const MOVES_PER_LINE: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm show --moves 'e2 e8 e3v'
  qfarm show --fen 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2' --json")]
pub(crate) struct Arguments {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let position = arguments.position.position(&[])?;
    let legal: Vec<String> =
        position.legal_moves().into_iter().map(|mv: Move| mv.to_string()).collect();
    let hash = format!("{:032x}", position.stable_hash());
    if arguments.json {
        return print_json(&json!({
            "board": position.board().to_string(),
            "fen": position.fen(),
            "hash": hash,
            "turn": position.turn().number(),
            "winner": position.winner().map(Player::number),
            "distances": Player::ALL.map(|player| position.distance(player)),
            "legal": legal,
        }));
    }

    let mut lines = vec![diagram::draw(&position), String::new()];
    for player in Player::ALL {
        let walls = count_of(position.walls_in_hand(player).into(), "wall");
        let steps = count_of(position.distance(player).into(), "step");
        lines.push(format!("{player}: {walls} in hand, {steps} from home"));
    }
    lines.push(match position.winner() {
        Some(winner) => format!("{winner} has won"),
        None => format!("{} to move", position.turn()),
    });
    lines.push(format!("FEN: {}\nHash: {hash}\nLegal moves: {}", position.fen(), legal.len()));
    lines.extend(legal.chunks(MOVES_PER_LINE).map(|moves| format!("  {}", moves.join(" "))));
    print(lines.join("\n"))
}
