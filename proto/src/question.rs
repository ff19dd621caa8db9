//! Questions, which jobs answer.

use std::fmt;

use qfarm_rules::{Board, Position};

use crate::pb::{self, Method, difference, outcome, question};
use crate::unit::MAX_DEPTH;
use crate::{Invalid, MAX_UNIT_SIZE};

/// A perft question whose position is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Perft {
    /// Where to count from.
    pub root: Position,
    /// How many plies.
    pub depth: u32,
    /// By which algorithm.
    pub method: Method,
    /// How many plies below the root the units start, unless the coordinator is to choose.
    pub split: Option<u32>,
    /// How many positions make a unit, unless the coordinator is to choose.
    pub unit_size: Option<u32>,
    /// The outcome may come without divide lines.
    pub total_only: bool,
}

impl Perft {
    /// The question with every choice left to the coordinator.
    pub fn new(root: Position, depth: u32) -> Perft {
        Perft { root, depth, method: Method::Auto, split: None, unit_size: None, total_only: false }
    }
}

impl TryFrom<&pb::PerftQuestion> for Perft {
    type Error = Invalid;

    fn try_from(question: &pb::PerftQuestion) -> Result<Perft, Invalid> {
        let &pb::PerftQuestion { ref board, ref fen, depth, method, split, unit_size, total_only } =
            question;
        let board = if board.is_empty() {
            Board::STANDARD
        } else {
            board.parse().map_err(Invalid::because)?
        };
        let root = match fen.as_str() {
            "" => Position::start(board, 10).map_err(Invalid::because)?,
            fen => Position::from_fen(board, fen).map_err(|why| Invalid(format!("FEN: {why}")))?,
        };
        if depth > MAX_DEPTH {
            return Err(Invalid(format!("the depth must be 0 to {MAX_DEPTH}, not {depth}")));
        }
        if split > depth {
            return Err(Invalid(format!(
                "the split must be at most the depth, {depth}, not {split}"
            )));
        }
        if unit_size as usize > MAX_UNIT_SIZE {
            return Err(Invalid(format!("a unit holds at most {MAX_UNIT_SIZE} positions")));
        }
        Ok(Perft {
            root,
            depth,
            method: Method::try_from(method).map_err(|_| Invalid::because("unknown method"))?,
            split: (split > 0).then_some(split),
            unit_size: (unit_size > 0).then_some(unit_size),
            total_only,
        })
    }
}

impl From<Perft> for pb::Question {
    fn from(perft: Perft) -> pb::Question {
        let question = pb::PerftQuestion {
            board: perft.root.board().to_string(),
            fen: perft.root.fen(),
            depth: perft.depth,
            method: perft.method.into(),
            split: perft.split.unwrap_or(0),
            unit_size: perft.unit_size.unwrap_or(0),
            total_only: perft.total_only,
        };
        pb::Question { kind: Some(question::Kind::Perft(question)) }
    }
}

impl pb::Question {
    /// The question, if it is a count.
    pub fn as_perft(&self) -> Option<&pb::PerftQuestion> {
        match &self.kind {
            Some(question::Kind::Perft(perft)) => Some(perft),
            _ => None,
        }
    }

    /// All that the question's job depends on, as bytes: its kind and their layout's version, then
    /// its own fields.
    pub fn key(&self) -> Result<Vec<u8>, Invalid> {
        let Some(question::Kind::Perft(question)) = &self.kind else {
            return Err(Invalid::because("the question is missing, or of an unknown kind"));
        };
        let mut key = vec![b'p', 1];
        Perft::try_from(question)?.root.encode(&mut key);
        for number in [question.method as u32, question.depth, question.split, question.unit_size] {
            key.extend(number.to_be_bytes());
        }
        key.extend(question.total_only.then_some(1));
        Ok(key)
    }
}

/// Such as `perft 5 from the start of 9x9 with 10 walls`.
impl fmt::Display for pb::Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Ok(Perft { root, depth, .. })) =
            self.kind.as_ref().map(|question::Kind::Perft(perft)| Perft::try_from(perft))
        else {
            return f.write_str("an unknown question");
        };
        let (board, walls) = (root.board(), root.walls_in_hand(root.turn()));
        if Position::start(board, walls) == Ok(root) {
            write!(f, "perft {depth} from the start of {board} with {walls} walls")
        } else {
            write!(f, "perft {depth} from '{}' on {board}", root.fen())
        }
    }
}

/// The result in a word.
impl fmt::Display for pb::Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Some(outcome::Kind::Perft(perft)) => f.write_str(&crate::printable(&perft.nodes)),
            None => f.write_str("unknown"),
        }
    }
}

/// Such as `perft 1 from '…' on 9x9: 130 against 131`.
impl fmt::Display for pb::Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(difference::Kind::Count(count)) = &self.kind else {
            return f.write_str("a difference of an unknown kind");
        };
        let pb::CountDifference { board, fen, depth, first, second, part, between_methods } = count;
        let part = if part.is_empty() { String::new() } else { format!(", {part}") };
        let (one, other) = if *between_methods { (" by tree", " by sets") } else { ("", "") };
        let text = format!(
            "perft {depth} from '{fen}' on {board}{part}: {first}{one} against {second}{other}"
        );
        f.write_str(&crate::printable(&text))
    }
}

impl pb::Job {
    /// The job without its long lists.
    pub fn summary(mut self) -> pb::Job {
        let outcomes = self.outcome.iter_mut().chain(&mut self.earlier_outcome);
        for outcome::Kind::Perft(perft) in outcomes.flat_map(|outcome| &mut outcome.kind) {
            perft.lines.clear();
        }
        self.tally.iter_mut().for_each(|tally| tally.contributions.clear());
        self.mismatches.clear();
        self
    }
}

impl pb::Tally {
    /// Whether the job's count was repeated, with another result.
    pub fn is_contradicted(&self) -> bool {
        self.cross_check.is_some_and(|check| check.units_done == check.units && !check.agreed)
    }

    /// The units that were computed more than once.
    pub fn checked(&self) -> u64 {
        self.checked_by_another.saturating_add(self.checked_by_same).saturating_add(self.replayed)
    }
}

impl pb::JobState {
    /// Whether the job has stopped for good, unless it is asked for again.
    pub fn has_ended(self) -> bool {
        !matches!(self, pb::JobState::Running | pb::JobState::Paused)
    }
}
