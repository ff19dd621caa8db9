//! Questions, which jobs answer.

use std::fmt;

use qfarm_rules::Position;

use crate::analysis::{key_of, position_of};
use crate::pb::{self, Method, difference, outcome, question};
use crate::unit::MAX_DEPTH;
use crate::{Invalid, MAX_UNIT_SIZE};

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
        let root = position_of(board, fen)?;
        let counts = |method: &Method| matches!(method, Method::Auto | Method::Tree | Method::Sets);
        let method = Method::try_from(method).ok().filter(counts);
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
            method: method.ok_or_else(|| Invalid::because("unknown method"))?,
            split: (split > 0).then_some(split),
            unit_size: (unit_size > 0).then_some(unit_size),
            total_only,
        })
    }
}

impl From<Perft> for pb::Question {
    fn from(perft: Perft) -> pb::Question {
        pb::Question { kind: Some(question::Kind::Perft(perft.into())) }
    }
}

impl From<Perft> for pb::PerftQuestion {
    fn from(perft: Perft) -> pb::PerftQuestion {
        pb::PerftQuestion {
            board: perft.root.board().to_string(),
            fen: perft.root.fen(),
            depth: perft.depth,
            method: perft.method.into(),
            split: perft.split.unwrap_or(0),
            unit_size: perft.unit_size.unwrap_or(0),
            total_only: perft.total_only,
        }
    }
}

impl pb::SuiteQuestion {
    /// The counts, if all are valid and there are not too many.
    pub fn checked(&self) -> Result<Vec<Perft>, Invalid> {
        if !(1..=MAX_COUNTS).contains(&self.counts.len()) {
            return Err(Invalid(format!("a suite has 1 to {MAX_COUNTS} counts")));
        }
        let count = |(number, count): (u32, &pb::PerftQuestion)| {
            Perft::try_from(count).map_err(|why| Invalid(format!("count {number}: {why}")))
        };
        (1..).zip(&self.counts).map(count).collect()
    }
}

impl pb::Question {
    /// The question that asks for all of `counts`.
    pub fn suite(counts: impl IntoIterator<Item = Perft>) -> pb::Question {
        let suite = pb::SuiteQuestion { counts: counts.into_iter().map(Into::into).collect() };
        pb::Question { kind: Some(question::Kind::Suite(suite)) }
    }

    /// The position that it is about, if that is one.
    pub fn position(&self) -> Option<Position> {
        match self.kind.as_ref()? {
            question::Kind::Perft(perft) => Perft::try_from(perft).ok().map(|perft| perft.root),
            question::Kind::Analyze(analysis) => {
                analysis.checked_game().ok().map(|game| game.end())
            }
            question::Kind::Solve(solve) => solve.position().ok(),
            _ => None,
        }
    }

    /// Its counts, if it is one or a suite.
    pub fn counts(&self) -> &[pb::PerftQuestion] {
        match &self.kind {
            Some(question::Kind::Perft(perft)) => std::slice::from_ref(perft),
            Some(question::Kind::Suite(suite)) => &suite.counts,
            _ => &[],
        }
    }

    /// The question, if it is a count.
    pub fn as_perft(&self) -> Option<&pb::PerftQuestion> {
        match &self.kind {
            Some(question::Kind::Perft(perft)) => Some(perft),
            _ => None,
        }
    }

    /// The question, if it is a match.
    pub fn as_match(&self) -> Option<&pb::MatchQuestion> {
        match &self.kind {
            Some(question::Kind::Match(asked)) => Some(asked),
            _ => None,
        }
    }

    /// The unit with that number, if it asks for games and has so many.
    pub fn unit_of_games(&self, index: u32) -> Option<pb::Unit> {
        match self.kind.as_ref()? {
            question::Kind::Match(asked) => asked.game(index).map(Into::into),
            question::Kind::SelfPlay(asked) => asked.unit(index),
            _ => None,
        }
    }

    /// The versions of the searches that it names.
    pub fn versions(&self) -> Vec<&str> {
        match &self.kind {
            Some(question::Kind::Analyze(asked)) => vec![&asked.version, &asked.second_opinion],
            Some(question::Kind::Review(asked)) => vec![&asked.version],
            Some(question::Kind::SelfPlay(asked)) => vec![&asked.version],
            Some(question::Kind::Match(asked)) => {
                asked.first.iter().chain(&asked.second).map(|it| it.version.as_str()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it asks for winners: of one position, or of a frontier.
    pub fn is_solving(&self) -> bool {
        matches!(self.kind, Some(question::Kind::Solve(_) | question::Kind::Frontier(_)))
    }

    /// Whether it has one right outcome, which can be checked.
    pub fn is_repeatable(&self) -> bool {
        match &self.kind {
            Some(question::Kind::Analyze(analysis)) => analysis.repeatable,
            Some(question::Kind::Review(review)) => review.repeatable,
            Some(question::Kind::Match(_)) => false,
            _ => true,
        }
    }

    /// All that the question's job depends on, as bytes: its kind and their layout's version, then
    /// its own fields.
    pub fn key(&self) -> Result<Vec<u8>, Invalid> {
        let question = match &self.kind {
            Some(question::Kind::Perft(perft)) => perft,
            Some(question::Kind::Analyze(analysis)) => return analysis.key(),
            Some(question::Kind::Review(review)) => return review.key(),
            Some(question::Kind::Solve(solve)) => return solve.key(),
            Some(question::Kind::Frontier(frontier)) => return frontier.key(),
            Some(question::Kind::Match(asked)) => return asked.key(),
            Some(question::Kind::SelfPlay(asked)) => return asked.key(),
            Some(question::Kind::Suite(suite)) => {
                return suite.checked().map(|_| key_of(b'm', None, suite));
            }
            None => return Err(Invalid::because("the question is missing, or of an unknown kind")),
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

/// Such as `the start of 9x9 with 10 walls`, or `'…' on 9x9`.
pub(crate) fn describe(position: &Position) -> String {
    let (board, walls) = (position.board(), position.walls_in_hand(position.turn()));
    if Position::start(board, walls) == Ok(*position) {
        format!("the start of {board} with {walls} walls")
    } else {
        format!("'{}' on {board}", position.fen())
    }
}

/// Such as `perft 5 from the start of 9x9 with 10 walls`.
impl fmt::Display for pb::Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.kind, self.as_perft().map(Perft::try_from)) {
            (_, Some(Ok(Perft { root, depth, .. }))) => {
                write!(f, "perft {depth} from {}", describe(&root))
            }
            (Some(question::Kind::Analyze(analysis)), _) => analysis.fmt(f),
            (Some(question::Kind::Review(review)), _) => review.fmt(f),
            (Some(question::Kind::Solve(solve)), _) => solve.fmt(f),
            (Some(question::Kind::Frontier(frontier)), _) => frontier.fmt(f),
            (Some(question::Kind::Match(asked)), _) => asked.fmt(f),
            (Some(question::Kind::SelfPlay(asked)), _) => asked.fmt(f),
            (Some(question::Kind::Suite(suite)), _) => {
                write!(f, "suite of {} counts", suite.counts.len())
            }
            _ => f.write_str("an unknown question"),
        }
    }
}

impl pb::Outcome {
    /// The outcome, if it is of a solve or a frontier.
    pub fn as_solve(&self) -> Option<&pb::SolveOutcome> {
        match &self.kind {
            Some(outcome::Kind::Solve(solve)) => Some(solve),
            _ => None,
        }
    }

    /// Whether both can be right for one question. Two solves may differ in their moves and their work.
    pub fn agrees_with(&self, other: &pb::Outcome) -> bool {
        self.as_solve().zip(other.as_solve()).map_or(self == other, |(a, b)| a.agrees_with(b))
    }
}

/// The result in a word or three.
impl fmt::Display for pb::Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::printable(&match &self.kind {
            Some(outcome::Kind::Perft(perft)) => perft.nodes.clone(),
            Some(outcome::Kind::Analyze(pb::AnalyzeOutcome { depth, lines, .. })) => {
                format!("{} at depth {depth}", lines.first().map_or("none", |it| it.first_move()))
            }
            Some(outcome::Kind::Review(_)) => "reviewed".into(),
            Some(outcome::Kind::Solve(solve)) => solve.to_string(),
            Some(outcome::Kind::Suite(_)) => "counted".into(),
            Some(outcome::Kind::Match(score)) => score.to_string(),
            Some(outcome::Kind::SelfPlay(played)) => format!("{} games", played.games),
            None => "unknown".into(),
        }))
    }
}

/// Such as `perft 1 from '…' on 9x9: 130 against 131`.
impl fmt::Display for pb::Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = match &self.kind {
            Some(difference::Kind::Count(count)) => count,
            Some(difference::Kind::Search(text) | difference::Kind::Solve(text)) => {
                return f.write_str(&crate::printable(text));
            }
            None => return f.write_str("a difference of an unknown kind"),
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
        let outcomes =
            self.outcome.iter_mut().chain(&mut self.earlier_outcome).chain(&mut self.so_far);
        for outcome in outcomes.flat_map(|outcome| &mut outcome.kind) {
            match outcome {
                outcome::Kind::Perft(perft) => perft.lines.clear(),
                outcome::Kind::Analyze(analysis) => {
                    analysis.lines.truncate(1);
                    analysis.second_opinion.truncate(1);
                }
                outcome::Kind::Match(score) => score.forfeits.clear(),
                outcome::Kind::SelfPlay(_) => {}
                outcome::Kind::Review(review) => review.moves.clear(),
                outcome::Kind::Suite(suite) => suite.nodes.clear(),
                outcome::Kind::Solve(solve) => solve.solutions.iter_mut().for_each(|it| {
                    let (winner, confirmation) = (it.winner, it.confirmation);
                    *it = pb::Solution { winner, confirmation, ..pb::Solution::default() };
                }),
            }
        }
        match self.question.as_mut().and_then(|it| it.kind.as_mut()) {
            Some(question::Kind::Review(review)) => review.games.fill(pb::Game::default()),
            Some(question::Kind::Suite(suite)) => suite.counts.fill(pb::PerftQuestion::default()),
            Some(question::Kind::Match(asked)) => asked.openings.fill(String::new()),
            _ => {}
        }
        if let Some(tally) = &mut self.tally {
            (tally.contributions, tally.lines, tally.depths) = Default::default();
        }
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
