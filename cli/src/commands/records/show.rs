//! `show`: a position, or where the games of a record end.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_proto::Game;
use qfarm_rules::{Notation, Player};
use qfarm_text::figures::count_of;
use qfarm_text::records::Record;
use qfarm_text::{Spelling, decode, diagram};
use qfarm_web::board::Picture;
use serde_json::{Value, json};

use crate::files;
use crate::options::position::PositionOptions;
use crate::options::values::{from_one_to, up_to};
use crate::terminal::output::{note, print, print_json};

const MOVES_PER_LINE: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm show --moves 'e2 e8 e3v'
  qfarm show --fen 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2' --json
  qfarm show games.txt --notation glendenning --game 2 --ply 10 --svg board.svg")]
pub(crate) struct Arguments {
    /// A record of one game or many, each shown at its end; - is standard input
    file: Option<PathBuf>,
    /// Show only this game of the file
    #[arg(long, value_name = "N", value_parser = from_one_to(u32::MAX), requires = "file")]
    game: Option<u32>,
    /// Stop after this many plies of each game
    #[arg(long, value_name = "N", value_parser = up_to(u32::MAX), requires = "file")]
    ply: Option<u32>,
    /// Also draw the first position as a picture; with -, print only that
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
}

struct Shown {
    /// In its file.
    number: Option<usize>,
    title: String,
    game: Game,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let notation = arguments.position.notation();
    let shown = select(arguments)?;
    if let Some(path) = &arguments.svg {
        if shown.len() > 1 {
            note!("the picture is of game 1 of {}: --game picks another", shown.len());
        }
        let game = &shown[0].game;
        let last_move = game.moves.last().copied();
        let picture = Picture { notation, last_move, ..Picture::new(&game.end()) }.standalone();
        if path == Path::new("-") {
            return print(picture);
        }
        check_replaceable(path)?;
        files::write(path, &(picture + "\n"))?;
    }
    if !arguments.json {
        let texts: Vec<String> = shown.iter().map(|shown| shown.to_text(notation)).collect();
        return print(texts.join("\n\n"));
    }
    let mut document = shown[0].to_json(notation);
    if arguments.file.is_some() {
        document["games"] = shown.iter().map(|shown| shown.to_json(notation)).collect();
    }
    print_json(&document)
}

/// Never none.
fn select(arguments: &Arguments) -> Result<Vec<Shown>> {
    let game = arguments.position.game(&[])?;
    let Some(file) = &arguments.file else {
        return Ok(vec![Shown { number: None, title: String::new(), game }]);
    };
    let records = files::read_games(file, game.end(), arguments.position.notation())?;
    let games = count_of(records.len() as u64, "game");
    let is_wanted =
        |(number, _): &(usize, _)| arguments.game.is_none_or(|wanted| wanted as usize == *number);
    let show = |(number, Record { title, mut moves })| {
        moves.truncate(arguments.ply.map_or(usize::MAX, |ply| ply as usize));
        Shown { number: Some(number), title, game: Game { start: game.end(), moves } }
    };
    let shown: Vec<Shown> = (1..).zip(records).filter(is_wanted).map(show).collect();
    if shown.is_empty() {
        return Err(Error::Usage(format!("--game: {} has {games}", file.display())));
    }
    Ok(shown)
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

impl Shown {
    fn to_json(&self, notation: Notation) -> Value {
        let position = self.game.end();
        let spelling = Spelling::new(notation, &position);
        let mut document = json!({
            "board": position.board().to_string(),
            "fen": position.fen(),
            "hash": format!("{:032x}", position.stable_hash()),
            "turn": position.turn().number(),
            "winner": position.winner().map(Player::number),
            "distances": Player::ALL.map(|player| position.distance(player)),
            "legal": spelling.each(position.legal_moves()),
        });
        if self.number.is_some() {
            document["title"] = self.title.clone().into();
            document["moves"] = spelling.each(self.game.moves.iter().copied()).into();
        }
        document
    }

    fn to_text(&self, notation: Notation) -> String {
        let position = self.game.end();
        let spelling = Spelling::new(notation, &position);
        let legal = spelling.each(position.legal_moves());
        let title = if self.title.is_empty() { String::new() } else { format!(": {}", self.title) };
        let plies = self.game.moves.len();
        let heading = self.number.map(|number| format!("Game {number}, after ply {plies}{title}"));
        let mut lines = Vec::from_iter(heading);
        lines.extend([diagram::draw(&position, notation), String::new()]);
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
}
