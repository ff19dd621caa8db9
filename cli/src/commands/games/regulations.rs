//! The options of `match` that say how a game is timed, and when scores end it.

use clap::Args;
use qfarm_proto::pb::Adjudication;

use crate::options::values::parse_nodes;

/// In nodes a second: about one core of the machine of the benchmarks.
const REFERENCE_SPEED: u64 = 500_000;
const YEAR_MS: f64 = 365.0 * 86_400_000.0;

#[derive(Args)]
pub(super) struct Regulations {
    /// A side loses once both engines have put it SCORE behind for so many MOVES each, like 600,3
    #[arg(long, value_name = "SCORE,MOVES[,PLIES]", value_parser = parse_adjudication)]
    pub(super) resign: Option<Adjudication>,
    /// A game of so many PLIES is drawn once both have kept within SCORE of 0 for so many MOVES each, like 10,8,80
    #[arg(long, value_name = "SCORE,MOVES[,PLIES]", value_parser = parse_adjudication)]
    pub(super) draw: Option<Adjudication>,
    /// --tc is for a machine of so many nodes a second, and each worker scales it by its own speed; or `off`
    /// [default: 500k where any worker of a farm may play, and otherwise off]
    #[arg(long, value_name = "NODES", value_parser = parse_speed)]
    speed: Option<u64>,
}

impl Regulations {
    /// For a match with clocks. 0 is off.
    pub(super) fn speed(&self, has_many_machines: bool) -> u64 {
        self.speed.unwrap_or(if has_many_machines { REFERENCE_SPEED } else { 0 })
    }
}

fn parse_speed(text: &str) -> Result<u64, String> {
    if text.eq_ignore_ascii_case("off") { Ok(0) } else { parse_nodes(text) }
}

fn parse_adjudication(text: &str) -> Result<Adjudication, &'static str> {
    let numbers: Option<Vec<u16>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    let rule = |score: u16, moves: u16, plies: u16| Adjudication {
        score: score.into(),
        moves: moves.into(),
        plies: plies.into(),
    };
    match numbers.as_deref() {
        Some(&[score, moves @ 1..=u16::MAX]) => Ok(rule(score, moves, 0)),
        Some(&[score, moves @ 1..=u16::MAX, plies]) => Ok(rule(score, moves, plies)),
        _ => Err("it is a score, a number of moves and perhaps of plies, like 600,3 or 10,8,80"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TimeControl {
    pub(super) clock_ms: u64,
    pub(super) increment_ms: u64,
}

/// Reads `180+2`, `3:00+2`, `60` or `1+0.01`.
pub(super) fn parse_time_control(text: &str) -> Result<TimeControl, &'static str> {
    let ms = |text: &str| {
        let (minutes, seconds) = text.split_once(':').unwrap_or(("0", text));
        let seconds = seconds
            .trim()
            .trim_end_matches('s')
            .parse::<f64>()
            .ok()
            .filter(|&seconds| seconds >= 0.0)?;
        let ms =
            (1000.0 * (60.0 * f64::from(minutes.trim().parse::<u32>().ok()?) + seconds)).round();
        (ms <= YEAR_MS).then_some(ms as u64)
    };
    let (clock, increment) = text.split_once('+').unwrap_or((text, "0"));
    match (ms(clock), ms(increment)) {
        (Some(clock_ms @ 1..), Some(increment_ms)) => Ok(TimeControl { clock_ms, increment_ms }),
        _ => Err("it is the seconds for a game and those for each move, like 180+2 or 10+0.1"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_controls() {
        for (text, clock_ms, increment_ms) in [
            ("180+2", 180_000, 2000),
            ("3:00 + 2s", 180_000, 2000),
            ("1+0.01", 1000, 10),
            ("60", 60_000, 0),
        ] {
            assert_eq!(
                parse_time_control(text),
                Ok(TimeControl { clock_ms, increment_ms }),
                "{text}"
            );
        }
        for text in ["", "0+1", "40/60", "1+-1", "nan", "1e99", "1+2+3", "1:-5"] {
            assert!(parse_time_control(text).is_err(), "{text}");
        }
    }
}
