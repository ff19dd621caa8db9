//! `--board`, `--walls`, `--fen`, `--record`, `--moves` and `--notation`: the position that a command is about.

use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_proto::Game;
use qfarm_rules::{Board, ByPlayer, Notation, Player, Position};
use qfarm_text::figures::count_of;
use qfarm_text::records::{Games, Options, Record};
use qfarm_text::{Spelling, decode};

use super::values::{from_one_to, notation, parse_hands, up_to};
use crate::files;

#[derive(Args)]
#[command(next_help_heading = "Position")]
pub(crate) struct VariantOptions {
    /// The board: 2 to 9 files by 3 to 9 ranks
    #[arg(long, value_name = "WxH", default_value = "9x9")]
    board: Board,
    /// Walls in each hand at the start, 0 to 20, or like 5,4 for each player; a FEN brings its own
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true)]
    #[arg(value_parser = parse_hands)]
    walls: ByPlayer<u8>,
    /// How moves are read and written; a FEN is always modern
    #[arg(long, value_name = "NAME", default_value = "modern", ignore_case = true)]
    #[arg(value_parser = notation())]
    pub(crate) notation: Notation,
}

impl VariantOptions {
    pub(crate) fn start(&self) -> Result<Position> {
        Position::start_with(self.board, self.walls).map_err(Error::usage)
    }

    /// For another engine, or a suite's rows, which take one number of walls.
    pub(crate) fn even_start(&self) -> Result<Position> {
        if self.walls[Player::One] != self.walls[Player::Two] {
            return Err(Error::usage("--walls must be one number here; a FEN has unequal hands"));
        }
        self.start()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Position")]
pub(crate) struct PositionOptions {
    #[command(flatten)]
    pub(crate) variant: VariantOptions,
    /// Start from this position, such as 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2'
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    fen: Option<String>,
    /// Start from the end of the game in this file; - is standard input
    #[arg(long, value_name = "FILE", group = "recorded")]
    record: Option<PathBuf>,
    /// Take this game of the file [default: its only one]
    #[arg(long, value_name = "N", value_parser = from_one_to(u32::MAX), requires = "recorded")]
    pub(crate) game: Option<u32>,
    /// Stop after this many plies of that game
    #[arg(long, value_name = "N", value_parser = up_to(u32::MAX), requires = "recorded")]
    pub(crate) ply: Option<u32>,
    /// Play these moves first, such as 'e2 e8 e3v'
    #[arg(long, value_name = "TEXT")]
    moves: Vec<String>,
}

impl PositionOptions {
    pub(crate) fn set_start(&mut self, board: Board, hands: ByPlayer<u8>) {
        self.variant.board = board;
        self.variant.walls = hands;
    }

    pub(crate) fn notation(&self) -> Notation {
        self.variant.notation
    }

    /// The position after `--record` and `--moves`, and then after `more_moves`.
    pub(crate) fn position(&self, more_moves: &[String]) -> Result<Position> {
        Ok(self.game(more_moves)?.end())
    }

    /// The same, with the moves that lead to it.
    pub(crate) fn game(&self, more_moves: &[String]) -> Result<Game> {
        let start = match &self.fen {
            Some(fen) => Position::from_fen(self.variant.board, fen)
                .map_err(|why| Error::Usage(format!("--fen: {why}")))?,
            None => self.variant.start()?,
        };
        let mut game = match &self.record {
            Some(file) => self.recorded(file, start)?,
            None => Game { start, moves: Vec::new() },
        };
        // They may be the contents of a file, as in `--moves "$(cat game.txt)"`.
        let line = decode([&self.moves, more_moves].concat().join(" ").as_bytes());
        let moves = Spelling::new(self.notation(), &game.start).read_line(&game.end(), &line);
        game.moves.extend(moves.map_err(Error::usage)?);
        Ok(game)
    }

    fn recorded(&self, file: &Path, start: Position) -> Result<Game> {
        let games = files::read_games(file, Options::new(start, self.notation()))?;
        if self.game.is_none() && games.count() > 1 {
            let count = games.count();
            return Err(Error::Usage(format!(
                "--record: {} has {count} games; pick one with --game",
                file.display()
            )));
        }
        let Record { start, line, .. } = self.chosen(&games, file)?;
        let mut moves = line.moves;
        let plies = self.ply.map_or(moves.len(), |ply| ply as usize);
        if plies > moves.len() {
            return Err(Error::Usage(format!("--ply: the game ends after ply {}", moves.len())));
        }
        moves.truncate(plies);
        Ok(Game { start, moves })
    }

    /// That of `--game`, or else the first, among the `games` of `file`.
    pub(crate) fn chosen(&self, games: &Games, file: &Path) -> Result<Record> {
        games.get(self.game.unwrap_or(1) as usize).ok_or_else(|| {
            let count = count_of(games.count() as u64, "game");
            Error::Usage(format!("--game: {} has {count}", file.display()))
        })
    }
}
