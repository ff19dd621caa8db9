use qfarm_engine::perft::MoveSort;
use qfarm_proto::pb::{
    Method, Outcome, PerftOutcome, PerftQuestion, Question, SuiteOutcome, SuiteQuestion,
};
use qfarm_proto::{Invalid, Sum, position_of};
use qfarm_rules::{MAX_DEPTH, Position};

use super::plan::choice;
use super::{MAX_UNIT_SIZE, sorts};
use crate::{Circumstances, OutcomeKind, QuestionKind, Terms, keys};

const MAX_COUNTS: usize = 10_000;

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
    /// Only the lines that end with such a move count.
    pub last_move: Option<MoveSort>,
}

impl Perft {
    /// The question with every choice left to the coordinator.
    pub fn new(root: Position, depth: u32) -> Perft {
        Perft {
            root,
            depth,
            method: Method::Auto,
            split: None,
            unit_size: None,
            total_only: false,
            last_move: None,
        }
    }

    /// The most plies that it can be split by. Only a unit can tell the sort of the last move.
    pub(super) fn deepest_split(&self) -> u32 {
        self.depth.saturating_sub(self.last_move.is_some().into())
    }
}

impl TryFrom<&PerftQuestion> for Perft {
    type Error = Invalid;

    fn try_from(question: &PerftQuestion) -> Result<Perft, Invalid> {
        let &PerftQuestion { depth, split, unit_size, total_only, .. } = question;
        let root = position_of(&question.board, &question.fen)?;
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
        let Ok(method @ (Method::Auto | Method::Tree | Method::Sets)) = question.method.try_into()
        else {
            return Err(Invalid::because("unknown method"));
        };
        Ok(Perft {
            root,
            depth,
            method,
            split: (split > 0).then_some(split),
            unit_size: (unit_size > 0).then_some(unit_size),
            total_only,
            last_move: sorts::decode(question.last_move)?,
        })
    }
}

impl From<Perft> for PerftQuestion {
    fn from(perft: Perft) -> PerftQuestion {
        PerftQuestion {
            board: perft.root.board().to_string(),
            fen: perft.root.fen(),
            depth: perft.depth,
            method: perft.method.into(),
            split: perft.split.unwrap_or(0),
            unit_size: perft.unit_size.unwrap_or(0),
            total_only: perft.total_only,
            last_move: sorts::encode(perft.last_move),
        }
    }
}

impl From<Perft> for Question {
    fn from(perft: Perft) -> Question {
        PerftQuestion::from(perft).into()
    }
}

impl QuestionKind for PerftQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        let mut key = vec![b'p', keys::LAYOUT];
        Perft::try_from(self)?.root.encode(&mut key);
        for number in [self.method as u32, self.depth, self.split, self.unit_size] {
            key.extend(number.to_be_bytes());
        }
        key.extend(self.total_only.then_some(1));
        key.extend(sorts::key_suffix(self.last_move));
        Ok(key)
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let jobs = choice::settle(self.try_into()?, circumstances.is_offered)?;
        Ok(jobs.into_iter().map(Question::from).collect())
    }

    fn terms(&self) -> Terms {
        Terms::EXACT
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

impl OutcomeKind for PerftOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        PerftOutcome { nodes: self.nodes.clone(), lines: Vec::new() }.into()
    }
}

/// The question that asks for all of `counts`.
pub fn suite_of(counts: impl IntoIterator<Item = Perft>) -> Question {
    SuiteQuestion { counts: counts.into_iter().map(Into::into).collect() }.into()
}

/// The counts of a question: one of a perft, all of a suite, and none of any other.
pub fn counts_in(question: &Question) -> &[PerftQuestion] {
    match question.arm::<SuiteQuestion>() {
        Some(suite) => &suite.counts,
        None => question.arm().map_or(&[], std::slice::from_ref),
    }
}

/// The counts of a suite, if all are valid and there are not too many.
pub(super) fn checked_counts(suite: &SuiteQuestion) -> Result<Vec<Perft>, Invalid> {
    if !(1..=MAX_COUNTS).contains(&suite.counts.len()) {
        return Err(Invalid(format!("a suite has 1 to {MAX_COUNTS} counts")));
    }
    let checked = |(number, count): (u32, &PerftQuestion)| {
        Perft::try_from(count).map_err(|why| Invalid(format!("count {number}: {why}")))
    };
    (1..).zip(&suite.counts).map(checked).collect()
}

impl QuestionKind for SuiteQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        checked_counts(self)?;
        Ok(keys::hashed(b'm', None, self))
    }

    fn settle(&self, _: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        Ok(vec![suite_of(checked_counts(self)?)])
    }

    fn terms(&self) -> Terms {
        Terms::EXACT
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn abridged(&self) -> Question {
        if sorts::are_stats(&self.counts) {
            return self.clone().into();
        }
        SuiteQuestion { counts: vec![PerftQuestion::default(); self.counts.len()] }.into()
    }
}

impl OutcomeKind for SuiteOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        SuiteOutcome::default().into()
    }
}
