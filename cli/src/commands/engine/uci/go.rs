//! The `go` command: what it asks, and how long to think.

use std::time::Duration;

use qfarm_engine::search::MAX_DEPTH;
use qfarm_rules::{Move, Player, Position};

/// What is kept back from the clock for the answer to arrive.
const LAG_MS: u64 = 20;
/// A game is reckoned to last this many more moves.
const MOVES_TO_GO: u64 = 20;

/// How long a move may take.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// No depth is begun after this.
    pub(super) soft: Duration,
    /// The search is stopped at this.
    pub(super) hard: Duration,
}

impl Allowance {
    fn from_millis(soft: u64, hard: u64) -> Allowance {
        Allowance { soft: Duration::from_millis(soft), hard: Duration::from_millis(hard) }
    }
}

#[derive(Default)]
pub(super) struct Go {
    pub(super) perft: Option<u32>,
    pub(super) depth: Option<u32>,
    pub(super) nodes: Option<u64>,
    pub(super) time: Option<Allowance>,
    /// The move is kept until `stop`.
    pub(super) infinite: bool,
    /// It is the opponent's time, until `ponderhit`. The move is kept until that or `stop`.
    pub(super) ponder: bool,
    /// The legal ones of `searchmoves`.
    pub(super) only: Vec<Move>,
    /// Words that mean nothing here. A search without them is better than no move.
    pub(super) ignored: Vec<String>,
}

impl Go {
    pub(super) fn parse(text: &str, position: &Position) -> Go {
        let mover = position.turn();
        let mut words = text.split_whitespace().peekable();
        let mut go = Go::default();
        let mut clock = None;
        let mut increment = 0;
        let mut moves_to_go = MOVES_TO_GO;
        let mut move_time = None;
        while let Some(word) = words.next() {
            go.infinite |= word == "infinite";
            go.ponder |= word == "ponder";
            while word == "searchmoves"
                && let Some(Ok(mv)) = words.peek().map(|next| next.parse::<Move>())
            {
                words.next();
                match position.check(mv) {
                    Ok(()) => go.only.push(mv),
                    Err(_) => go.ignored.push(mv.to_string()),
                }
            }
            if ["infinite", "ponder", "searchmoves"].contains(&word) {
                continue;
            }
            // A clock may have run below zero.
            let Some(number) =
                words.peek().and_then(|next| next.parse::<f64>().ok()).map(|number| number as u64)
            else {
                go.ignored.push(word.to_owned());
                continue;
            };
            words.next();
            let is_own =
                matches!(word.as_bytes(), [b'w', ..] | [b'p', b'1', ..]) == (mover == Player::One);
            match word {
                "perft" => go.perft = Some(number.try_into().unwrap_or(u32::MAX)),
                "depth" => go.depth = Some(number.clamp(1, MAX_DEPTH.into()) as u32),
                "nodes" => go.nodes = Some(number),
                "movetime" => move_time = Some(number),
                "movestogo" => moves_to_go = number.max(1),
                // The other player's clock is better than none.
                "wtime" | "btime" | "p1time" | "p2time" if is_own || clock.is_none() => {
                    clock = Some(number)
                }
                "winc" | "binc" | "p1inc" | "p2inc" if is_own => increment = number,
                "wtime" | "btime" | "p1time" | "p2time" | "winc" | "binc" | "p1inc" | "p2inc" => {}
                _ => go.ignored.push(word.to_owned()),
            }
        }
        let by_clock = clock.map(|left: u64| {
            let share = (left / moves_to_go).saturating_add(increment / 4 * 3);
            Allowance::from_millis(
                share / 3 * 2,
                share.saturating_mul(2).min(left.saturating_sub(LAG_MS) / 3 * 2),
            )
        });
        let fixed = move_time.map(|ms| Allowance::from_millis(ms, ms));
        go.time = fixed.into_iter().chain(by_clock).min_by_key(|time| time.hard);
        let has_limit =
            go.perft.is_some() || go.depth.is_some() || go.nodes.is_some() || go.time.is_some();
        go.infinite |= !has_limit;
        go
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn most_ms(text: &str, mover: Player) -> u128 {
        let start = Position::default();
        let position =
            if mover == Player::One { start } else { start.after("e2".parse().unwrap()) };
        Go::parse(text, &position).time.unwrap().hard.as_millis()
    }

    #[test]
    fn each_player_lives_within_its_own_clock() {
        assert_eq!(most_ms("wtime 60000 btime 2000", Player::One), 6000);
        assert_eq!(most_ms("p1time 60000 p2time 2000", Player::Two), 200);
        assert!(most_ms("wtime 100 winc 5000 movestogo 1", Player::One) < 100);
        assert_eq!(most_ms("btime -5 movetime 50", Player::Two), 0);
    }
}
