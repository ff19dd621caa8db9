//! Options that several commands share.

use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_proto::Game;
use qfarm_proto::pb::Priority;
use qfarm_rules::{Board, MAX_WALLS, Notation, Position};
use qfarm_text::Spelling;

use crate::error::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Position")]
pub(crate) struct VariantOptions {
    /// The board: 2 to 9 files by 3 to 9 ranks
    #[arg(long, value_name = "WxH", default_value = "9x9")]
    board: Board,
    /// Walls in each hand at the start, 0 to 20; a FEN brings its own
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true)]
    #[arg(value_parser = up_to(MAX_WALLS.into()))]
    walls: u32,
    /// How moves are read and written; a FEN is always modern
    #[arg(long, value_name = "NAME", default_value = "modern", ignore_case = true)]
    #[arg(value_parser = notation())]
    pub(crate) notation: Notation,
}

impl VariantOptions {
    pub(crate) fn start(&self) -> Result<Position> {
        Position::start(self.board, self.walls as u8).map_err(Error::usage)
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
    /// Play these moves first, such as 'e2 e8 e3v'
    #[arg(long, value_name = "TEXT")]
    moves: Vec<String>,
}

impl PositionOptions {
    pub(crate) fn set_variant(&mut self, board: Board, walls: u32) {
        (self.variant.board, self.variant.walls) = (board, walls);
    }

    pub(crate) fn notation(&self) -> Notation {
        self.variant.notation
    }

    /// The position after `--moves`, and then after `more_moves`.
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
        let line = [&self.moves, more_moves].concat().join(" ");
        let moves = Spelling::new(self.notation(), &start).read_line(&start, &line);
        Ok(Game { start, moves: moves.map_err(Error::usage)? })
    }
}

/// A whole number from 0 to `limit`, refused with that limit.
pub(crate) fn up_to(limit: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    within(0, limit)
}

pub(crate) fn from_one_to(limit: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    within(1, limit)
}

fn within(least: u32, most: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("it must be a whole number from {least} to {most}"))
    }
}

/// Reads `500000`, `500_000`, `1e6`, `2M` or `1.5G`. Prefixes are powers of 1000.
pub(crate) fn parse_nodes(text: &str) -> Result<u64, String> {
    let text = text.trim().replace('_', "").to_ascii_uppercase();
    let number = text.trim_end_matches(['K', 'M', 'G', 'T']);
    let power = ["", "K", "M", "G", "T"].iter().position(|&prefix| prefix == &text[number.len()..]);
    let nodes = number
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1000_f64.powi(power as i32));
    match nodes {
        Some(nodes @ 1.0..=1e18) => Ok(nodes as u64),
        _ => Err("it must be a number from 1 to 1e18, such as 500000 or 2M".into()),
    }
}

/// Reads `90s`, `1.5h`, `1h 30m`, or a bare number of seconds.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    let seconds =
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(&text.to_ascii_lowercase()).ok());
    let range = Duration::from_millis(1)..=Duration::from_secs(365 * 86_400);
    time.filter(|time| range.contains(time))
        .ok_or_else(|| "a time is like 90s, 20m or 8h, from 1ms to 365d".into())
}

pub(crate) fn priority() -> impl TypedValueParser<Value = Priority> {
    PossibleValuesParser::new(["low", "normal", "high"]).try_map(|name| name.parse::<Priority>())
}

pub(crate) fn notation() -> impl TypedValueParser<Value = Notation> {
    PossibleValuesParser::new(Notation::ALL.map(Notation::name))
        .try_map(|name| name.parse::<Notation>())
}
