//! Another engine's perft command.

use std::process::Command;
use std::str::FromStr;

use qfarm_rules::Position;

use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Peer {
    program: String,
    arguments: Vec<String>,
}

impl FromStr for Peer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Peer, Self::Err> {
        let mut words = shlex::split(text).ok_or("a quote is not closed")?.into_iter();
        let peer = Peer { program: words.next().ok_or("it is empty")?, arguments: words.collect() };
        let has = |mark| peer.arguments.iter().any(|word| word.contains(mark));
        if has("{depth}") && (has("{moves}") || has("{fen}")) {
            Ok(peer)
        } else {
            Err("it must have {depth}, and {moves} or {fen}")
        }
    }
}

impl Peer {
    /// The command that counts to `depth` after `moves` from the standard start.
    pub(super) fn command(&self, depth: u32, moves: &str) -> Result<Command> {
        let mut position = Position::default();
        position.play_line(moves).map_err(Error::failed)?;
        let mut command = Command::new(&self.program);
        for word in &self.arguments {
            if word == "{moves}" {
                command.args(moves.split_whitespace());
            } else {
                let word = word.replace("{depth}", &depth.to_string()).replace("{moves}", moves);
                command.arg(word.replace("{fen}", &position.fen()));
            }
        }
        Ok(command)
    }
}

/// The total in an engine's output: after `Nodes searched:`, in `perft DEPTH N`, or bare.
pub(super) fn read_total(output: &str) -> Option<u128> {
    let output = output.to_ascii_lowercase();
    let totals = output.lines().filter_map(|line| {
        let (certainty, total) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["nodes", "searched:", total] => (2, total),
            ["perft", _, total] => (1, total),
            [total] => (0, total),
            _ => return None,
        };
        Some((certainty, total.replace([',', '_'], "").parse().ok()?))
    });
    totals.max_by_key(|&(certainty, _)| certainty).map(|(_, total)| total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals() {
        assert_eq!(read_total("perft 2 16677\nthreads 1\ntime 0.1s\n"), Some(16_677));
        assert_eq!(read_total("e2: 131\r\n\r\nNodes searched: 16,677\r\n12\r\n"), Some(16_677));
        assert_eq!(read_total("e2 131\n131\n"), Some(131));
        assert_eq!(read_total("perft 5 TIMEOUT\n"), None);
    }

    #[test]
    fn moves_become_separate_arguments() {
        let peer: Peer = "'my engine' -d{depth} {moves} {fen}".parse().unwrap();
        let command = peer.command(3, "e2 a1h").unwrap();
        assert_eq!(command.get_program(), "my engine");
        let arguments: Vec<_> = command.get_args().collect();
        assert_eq!(arguments, ["-d3", "e2", "a1h", "a1 /  / e2 e9 / 10 9 / 1"]);
    }
}
