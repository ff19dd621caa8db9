//! The `go` command: what it asks, and how long to think.

use std::time::Duration;

use qfarm_engine::play::{Clock, Limits};
use qfarm_engine::search::MAX_DEPTH;
use qfarm_rules::{Move, Player, Position};

#[derive(Default)]
pub(super) struct Go {
    pub(super) perft: Option<u32>,
    pub(super) depth: Option<u32>,
    pub(super) nodes: Option<u64>,
    /// Only its times are set.
    pub(super) time: Option<Limits>,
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
        let mut moves_to_go = None;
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
                "movestogo" => moves_to_go = Some(number.try_into().unwrap_or(u32::MAX)),
                // The other player's clock is better than none.
                "wtime" | "btime" | "p1time" | "p2time" if is_own || clock.is_none() => {
                    clock = Some(number)
                }
                "winc" | "binc" | "p1inc" | "p2inc" if is_own => increment = number,
                "wtime" | "btime" | "p1time" | "p2time" | "winc" | "binc" | "p1inc" | "p2inc" => {}
                _ => go.ignored.push(word.to_owned()),
            }
        }
        let by_clock = clock.map(|left| {
            let mut clock =
                Clock::new(Duration::from_millis(left), Duration::from_millis(increment));
            clock.moves_to_go = moves_to_go;
            clock.limits(position)
        });
        let fixed = move_time.map(|ms| {
            let mut limits = Limits::default();
            limits.time = Duration::from_millis(ms);
            limits
        });
        go.time = fixed.into_iter().chain(by_clock).min_by_key(|limits| limits.time);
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
        Go::parse(text, &position).time.unwrap().time.as_millis()
    }

    #[test]
    fn each_player_lives_within_its_own_clock() {
        assert!((2000..15_000).contains(&most_ms("wtime 60000 btime 2000", Player::One)));
        assert!((50..500).contains(&most_ms("p1time 60000 p2time 2000", Player::Two)));
        assert_eq!(most_ms("wtime 1e30 winc 1e30 movestogo 0 movetime 9", Player::One), 9);
        assert!(most_ms("wtime 100 winc 5000 movestogo 1", Player::One) < 100);
        assert_eq!(most_ms("btime -5 movetime 50", Player::Two), 0);
    }
}
