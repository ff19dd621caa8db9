//! What another engine prints for a divide: `MOVE N` or `MOVE: N` lines and a total, among other chatter.

use anstream::adapter::strip_str;
use qfarm_rules::MoveName;

use crate::numbers::whole_number;

/// The counts in an engine's output. They are signed, as one that has overflowed may be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Divide {
    /// In the order printed, with any repeats.
    pub lines: Vec<(MoveName, i128)>,
    /// Of the numbers that could be one, the likeliest.
    pub total: Option<i128>,
    sureness: Sureness,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Sureness {
    #[default]
    BareBeforeLines,
    Bare,
    Labelled,
    NodesSearched,
}

impl Divide {
    /// Of all of an engine's output.
    pub fn read(output: &str) -> Divide {
        let mut divide = Divide::default();
        output.split(['\n', '\r']).for_each(|line| divide.read_line(line));
        divide
    }

    /// Takes one more line.
    pub fn read_line(&mut self, line: &str) {
        let line = strip_str(line).to_string();
        let line = line.to_ascii_lowercase().replace("->", " ").replace(" - ", " ");
        let words = line.split(|c: char| c.is_whitespace() || ":=()".contains(c));
        let words =
            words.map(|word| word.trim_end_matches(['.', ','])).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.take(8).collect();
        let is_way = |word| MoveName::orientation(word).is_some();
        let (sureness, total) = match *words.strip_prefix(&["move"]).unwrap_or(&words) {
            [_, _, "ms" | "s" | "seconds", ..] => return,
            ["nodes", "searched", total, ..] => (Sureness::NodesSearched, total),
            ["total", "nodes", total, ..] | ["total" | "nodes", total, ..] => {
                (Sureness::Labelled, total)
            }
            ["perft", depth, total] if count_of(depth).is_some() => (Sureness::Labelled, total),
            [total] if self.lines.is_empty() => (Sureness::BareBeforeLines, total),
            // A later one is more likely a time.
            [total] if self.sureness < Sureness::Bare => (Sureness::Bare, total),
            [cell, way, count, ..] if is_way(way) => {
                return self.add_line(&format!("{cell} {way}"), count);
            }
            [name, count, ..] => return self.add_line(name, count),
            _ => return,
        };
        if let Some(total) = count_of(total).filter(|_| sureness >= self.sureness) {
            (self.total, self.sureness) = (Some(total), sureness);
        }
    }

    fn add_line(&mut self, name: &str, count: &str) {
        // One file past the board is a wrong move. Any further is chatter, like `P1: 10`.
        if let Some(line) = MoveName::read(name).filter(|name| name.file <= 9).zip(count_of(count))
        {
            self.lines.push(line);
            // A number before the lines was chatter.
            self.total = self.total.filter(|_| self.sureness > Sureness::BareBeforeLines);
        }
    }

    /// Whether an engine that keeps running has given its answer, for a position with or without moves.
    pub fn is_complete(&self, has_moves: bool) -> bool {
        self.total.is_some() && (self.sureness > Sureness::BareBeforeLines || !has_moves)
    }
}

fn count_of(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    Some(sign * i128::try_from(whole_number(digits).ok()?).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals() {
        let total = |output| Divide::read(output).total;
        assert_eq!(total("perft 2 16677\nthreads 1\ntime 0.1s\n"), Some(16_677));
        assert_eq!(total("e2: 131\r\n\r\nNodes searched: 16,677\r\n12\r\n"), Some(16_677));
        assert_eq!(total("7\ne2 131\n131\n"), Some(131));
        assert_eq!(total("Total nodes = -1226836570 (3 s)"), Some(-1_226_836_570));
        assert_eq!(total("perft depth 1\nNodes: 132. (3 ms)\nTotal: 3 ms"), Some(132));
        assert_eq!(total("e2 131\n131\n12\n"), Some(131));
        assert_eq!(total("perft 5 TIMEOUT\n"), None);
        assert_eq!(total("7\ne2 131\n"), None);
    }

    #[test]
    fn lines_among_chatter() {
        let output = "My engine 1.0\n\x1b[1;32me2\x1b[0m: 131\nE7 vertical 1\nmove ve3 - 2 (1 ms)\nP1: 10\ndepth 2\nj10 = 3\n";
        let names = ["e2", "e7v", "e3v", "j10"].map(|name| MoveName::read(name).unwrap());
        assert_eq!(
            Divide::read(output).lines,
            Vec::from_iter(names.into_iter().zip([131, 1, 2, 3]))
        );
    }
}
