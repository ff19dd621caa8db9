//! Options that several commands share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_proto::pb::Priority;
use qfarm_rules::{Board, MAX_WALLS, Position};

use crate::error::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Position")]
pub(crate) struct PositionOptions {
    /// The board: 2 to 9 files by 3 to 9 ranks
    #[arg(long, value_name = "WxH", default_value = "9x9")]
    board: Board,
    /// Walls in each hand at the start, 0 to 20; a FEN brings its own
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true)]
    #[arg(value_parser = up_to(MAX_WALLS.into()))]
    walls: u32,
    /// Start from this position, such as 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2'
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    fen: Option<String>,
    /// Play these moves first, such as 'e2 e8 e3v'
    #[arg(long, value_name = "TEXT")]
    moves: Vec<String>,
}

impl PositionOptions {
    /// The position after `--moves`, and then after `more_moves`.
    pub(crate) fn position(&self, more_moves: &[String]) -> Result<Position> {
        let mut position = match &self.fen {
            Some(fen) => Position::from_fen(self.board, fen)
                .map_err(|why| Error::Usage(format!("--fen: {why}")))?,
            None => Position::start(self.board, self.walls as u8).map_err(Error::usage)?,
        };
        position.play_line(&[&self.moves, more_moves].concat().join(" ")).map_err(Error::usage)?;
        Ok(position)
    }
}

/// A whole number from 0 to `limit`, refused with that limit.
pub(crate) fn up_to(limit: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|&number| number <= limit);
        number.ok_or_else(|| format!("it must be a whole number from 0 to {limit}"))
    }
}

pub(crate) fn priority() -> impl TypedValueParser<Value = Priority> {
    PossibleValuesParser::new(["low", "normal", "high"]).try_map(|name| name.parse::<Priority>())
}
