//! `show`: a position, or where the games of a record end.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_rules::{Notation, Player, Position};
use qfarm_text::figures::count_of;
use qfarm_text::records::{Ending, Options, Record};
use qfarm_text::{Spelling, decode, diagram};
use qfarm_web::drawing::Picture;
use serde_json::{Value, json};

use super::listing::Listing;
use crate::files;
use crate::options::position::PositionOptions;
use crate::terminal::output::{note, print, print_json, print_with};

const MOVES_PER_LINE: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm show --moves 'e2 e8 e3v'
  qfarm show --fen 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2' --json
  qfarm show games.txt --notation glendenning --game 2 --ply 10 --svg board.svg")]
pub(crate) struct Arguments {
    /// A record of one game or many, each shown at its end; - is standard input
    #[arg(group = "recorded")]
    file: Option<PathBuf>,
    /// Also draw the first position as a picture; with -, print only that
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let notation = arguments.position.notation();
    let game = arguments.position.game(&[])?;
    let Some(file) = &arguments.file else {
        let record = Record::new(game.start, game.moves);
        return match (draw(&record, arguments)?, arguments.json) {
            (Drawn::OnOutput, _) => Ok(()),
            (Drawn::Elsewhere, true) => print_json(&position_json(&record.end(), notation)),
            (Drawn::Elsewhere, false) => print(position_text(&record.end(), notation)),
        };
    };
    let games = files::read_games(file, Options::new(game.end(), notation))?;
    let number = arguments.position.game.map_or(1, |number| number as usize);
    let first = cut(arguments.position.chosen(&games, file)?, arguments.position.ply);
    let shows_all = arguments.position.game.is_none() && games.count() > 1;
    if shows_all && arguments.svg.is_some() {
        note!("the picture is of game 1 of {}: --game picks another", games.count());
    }
    match (draw(&first, arguments)?, arguments.json, shows_all) {
        (Drawn::OnOutput, ..) => Ok(()),
        (Drawn::Elsewhere, true, true) => {
            let describe = |record| game_json(&cut(record, arguments.position.ply), notation);
            print_json(&Listing {
                head: game_json(&first, notation),
                games: &games,
                describe: &describe,
            })
        }
        (Drawn::Elsewhere, true, false) => {
            let mut document = game_json(&first, notation);
            document["games"] = json!([document]);
            print_json(&document)
        }
        (Drawn::Elsewhere, false, true) => print_with(|out| {
            let mut number = 0;
            games.try_for_each(|record| {
                number += 1;
                let text = game_text(number, &cut(record, arguments.position.ply), notation);
                writeln!(out, "{}{text}", if number == 1 { "" } else { "\n" })
            })
        }),
        (Drawn::Elsewhere, false, false) => print(game_text(number, &first, notation)),
    }
}

fn cut(mut record: Record, ply: Option<u32>) -> Record {
    if let Some(ply) = ply.map(|ply| ply as usize).filter(|&ply| ply < record.line.moves.len()) {
        record.line.moves.truncate(ply);
        record.line.notes.retain(|note| note.ply <= ply);
        record.ending = Ending::Unknown;
    }
    record
}

enum Drawn {
    OnOutput,
    /// Or not at all.
    Elsewhere,
}

fn draw(record: &Record, arguments: &Arguments) -> Result<Drawn> {
    let Some(path) = &arguments.svg else { return Ok(Drawn::Elsewhere) };
    let notation = arguments.position.notation();
    let last_move = record.line.moves.last().copied();
    let picture = Picture { notation, last_move, ..Picture::new(&record.end()) }.standalone();
    if path == Path::new("-") {
        return print(picture).map(|()| Drawn::OnOutput);
    }
    check_replaceable(path)?;
    files::write(path, &(picture + "\n")).map(|()| Drawn::Elsewhere)
}

/// `show --svg game.txt` must not cost the game.
fn check_replaceable(path: &Path) -> Result<()> {
    let is_picture = || {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
        read.is_ok() && decode(&start).contains("<svg")
    };
    if path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() > 0) && !is_picture() {
        return Err(Error::Usage(format!(
            "--svg would overwrite {}, which is no picture",
            path.display()
        )));
    }
    files::check_writable(path)
}

fn position_json(position: &Position, notation: Notation) -> Value {
    json!({
        "board": position.board().to_string(),
        "fen": position.fen(),
        "hash": format!("{:032x}", position.stable_hash()),
        "turn": position.turn().number(),
        "winner": position.winner().map(Player::number),
        "distances": Player::ALL.map(|player| position.distance(player)),
        "legal": Spelling::new(notation, position).each(position.legal_moves()),
    })
}

/// Where it ends, and how it got there.
fn game_json(record: &Record, notation: Notation) -> Value {
    let parts = [
        position_json(&record.end(), notation),
        record.to_json(notation),
        json!({ "notation": notation.name() }),
    ];
    let fields = parts.iter().filter_map(Value::as_object).flatten();
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn game_text(number: usize, record: &Record, notation: Notation) -> String {
    let title = if record.title.is_empty() { String::new() } else { format!(": {}", record.title) };
    let plies = record.line.moves.len();
    format!("Game {number}, after ply {plies}{title}\n{}", position_text(&record.end(), notation))
}

fn position_text(position: &Position, notation: Notation) -> String {
    let spelling = Spelling::new(notation, position);
    let legal = spelling.each(position.legal_moves());
    let mut lines = vec![diagram::draw(position, notation), String::new()];
    for player in Player::ALL {
        let walls = count_of(position.walls_in_hand(player).into(), "wall");
        let steps = count_of(position.distance(player).into(), "step");
        lines.push(format!("{player}: {walls} in hand, {steps} from home"));
    }
    lines.push(match position.winner() {
        Some(winner) => format!("{winner} has won"),
        None => format!("{} to move", position.turn()),
    });
    let fen = position.fen();
    let hash = position.stable_hash();
    lines.push(format!("FEN: {fen}\nHash: {hash:032x}\nLegal moves: {}", legal.len()));
    let per_line = if notation == Notation::Qtp { MOVES_PER_LINE / 3 } else { MOVES_PER_LINE };
    lines.extend(
        legal.chunks(per_line).map(|moves| format!("  {}", moves.join(spelling.separator()))),
    );
    lines.join("\n")
}
