use qfarm_engine::solve::shards::Budget;
use qfarm_proto::pb::{
    FrontierQuestion, Job, Lesson, Method, Outcome, Question, Solution, SolveOutcome,
    SolveQuestion, Tempo, Winner,
};
use qfarm_proto::{Invalid, Sum, position_of};
use qfarm_rules::{Board, MAX_WALLS, Position};

use super::plan::Sharding;
use super::{settle, tables};
use crate::positions::unfinished;
use crate::{
    CheckJob, Checking, Circumstances, Kinship, OutcomeKind, QuestionKind, Repeats, Terms,
    TimeLimit, keys,
};

pub(super) const KEY_LETTER: u8 = b's';
/// What a worker is taken to have while none is connected.
pub(super) const LIKELY_MEMORY: u64 = 16 << 30;
/// A frontier's disk is a power of two up to this, so that it is seldom another when the same is asked again.
const MOST_DISK_BITS: u32 = 50;

/// The bytes for a retrograde solve: what the client allows, or else what the largest worker has.
pub(crate) fn memory_at_hand(circumstances: &Circumstances<'_>) -> Option<u64> {
    circumstances.allowed_memory.or_else(|| (circumstances.largest_worker)(Method::Retrograde))
}

fn terms(time_ms: u64) -> Terms {
    Terms {
        time_limit: TimeLimit::of_field(time_ms)
            .map(|limit| TimeLimit { is_renewed: true, ..limit }),
        checking: Checking::InOutcome,
        repeats: Repeats::Always,
        tempo: Tempo::Rounds,
    }
}

/// The position of a solve, if it is valid, the game goes on there, and the method is one that solves.
pub fn solved_position(question: &SolveQuestion) -> Result<Position, Invalid> {
    let Ok(Method::Auto | Method::Retrograde | Method::Proof) = question.method.try_into() else {
        return Err(Invalid::because("the method must be auto, retrograde or proof"));
    };
    if question.keep && question.method() == Method::Proof {
        return Err(Invalid::because("a proof has no tables to keep"));
    }
    unfinished(position_of(&question.board, &question.fen)?)
}

/// What the question's solve will take, if that is in shards.
pub fn budget_of(question: &SolveQuestion) -> Option<Budget> {
    let position = solved_position(question).ok()?;
    let is_sharded = question.shard_bytes > 0 && !question.from_tables;
    is_sharded.then(|| Sharding::of(question, &position).budget)
}

impl QuestionKind for SolveQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        let letter = if self.keep { tables::KEY_LETTER } else { KEY_LETTER };
        Ok(keys::hashed(letter, Some(solved_position(self)?), self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        settle::solve(self, circumstances)
    }

    fn kinship(&self, other: &Question, circumstances: &Circumstances<'_>) -> Kinship {
        other.arm().map_or(Kinship::Apart, |other| settle::kinship(self, other, circumstances))
    }

    fn terms(&self) -> Terms {
        terms(self.time_ms)
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn lesson(&self, outcome: &Outcome) -> Option<Lesson> {
        super::scores::lesson(outcome)
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

/// For each board of a frontier in the order given, its starts by rising walls. None comes twice, and
/// there is at least one.
pub fn frontier_rows(question: &FrontierQuestion) -> Result<Vec<Vec<Position>>, Invalid> {
    if let Some(walls) = question.walls.iter().find(|&&walls| walls > MAX_WALLS.into()) {
        return Err(Invalid(format!("a hand has at most {MAX_WALLS} walls, not {walls}")));
    }
    let hands = (0..=MAX_WALLS).filter(|&walls| question.walls.contains(&walls.into()));
    let hands: Vec<u8> = hands.collect();
    let mut boards: Vec<Board> = Vec::new();
    for board in &question.boards {
        let board = board.parse().map_err(Invalid::because)?;
        if !boards.contains(&board) {
            boards.push(board);
        }
    }
    if boards.is_empty() || hands.is_empty() {
        return Err(Invalid::because("a frontier needs a board and a number of walls"));
    }
    let start = |board, walls| Position::start(board, walls).map_err(Invalid::because);
    boards.iter().map(|&board| hands.iter().map(|&walls| start(board, walls)).collect()).collect()
}

impl QuestionKind for FrontierQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        frontier_rows(self)?;
        Ok(keys::hashed(b'f', None, self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let rows = frontier_rows(self)?;
        let settled = FrontierQuestion {
            boards: rows.iter().map(|row| row[0].board().to_string()).collect(),
            walls: rows[0].iter().map(|start| start.walls_in_hand(start.turn()).into()).collect(),
            time_ms: self.time_ms,
            memory: match self.memory {
                0 => memory_at_hand(circumstances).unwrap_or(LIKELY_MEMORY),
                given => given,
            },
            disk: match (circumstances.room)() {
                _ if !(circumstances.is_offered)(Method::Shards) => 0,
                room => 1 << room.unwrap_or(u64::MAX).max(1).ilog2().min(MOST_DISK_BITS),
            },
        };
        let disks = (0..=MOST_DISK_BITS).rev().map(|bits| 1 << bits).chain([0]);
        let disks = [settled.disk].into_iter().chain(disks.filter(|&disk| disk != settled.disk));
        Ok(disks.map(|disk| FrontierQuestion { disk, ..settled.clone() }.into()).collect())
    }

    /// The room that is missing may be taken by the other's own blobs.
    fn kinship(&self, other: &Question, circumstances: &Circumstances<'_>) -> Kinship {
        let Some(other) = other.arm::<FrontierQuestion>() else { return Kinship::Apart };
        let finished = (circumstances.finished_under)(&keys::hashed(b'f', None, other));
        let is_whole = finished.iter().any(|job| other.suffices(job, false));
        if other.disk < self.disk && !is_whole { Kinship::Heir } else { Kinship::Twin }
    }

    fn terms(&self) -> Terms {
        terms(self.time_ms)
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn lesson(&self, outcome: &Outcome) -> Option<Lesson> {
        super::scores::lesson(outcome)
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

/// What a solve or a frontier has found, or has found so far.
pub fn solutions_of(job: &Job) -> Option<&SolveOutcome> {
    job.findings()?.arm()
}

/// Whether `job` is a solve that has begun a certificate.
pub fn is_certified(job: &Job) -> bool {
    let solution = solutions_of(job).and_then(|outcome| outcome.solutions.first());
    solution.is_some_and(|solution| solution.certificate.is_some())
}

/// How many of its positions have a winner or are drawn.
pub fn solved_count(outcome: &SolveOutcome) -> usize {
    outcome.solutions.iter().filter(|solution| solution.winner() != Winner::Unknown).count()
}

/// Whether two winners or two depths differ. In both, 0 is unknown, and differs from nothing.
pub(super) fn contradict(one: u32, other: u32) -> bool {
    one != other && one != 0 && other != 0
}

impl OutcomeKind for SolveOutcome {
    /// Two solves may differ in their moves and their work, and in how far they got.
    fn agrees_with(&self, other: &Outcome) -> bool {
        let differ = |(ours, theirs): (&Solution, &Solution)| {
            contradict(ours.winner as u32, theirs.winner as u32)
                || contradict(ours.depth, theirs.depth)
        };
        let other = other.arm::<SolveOutcome>();
        other.is_some_and(|other| !self.solutions.iter().zip(&other.solutions).any(differ))
    }

    fn abridged(&self) -> Outcome {
        let verdict = |solution: &Solution| Solution {
            winner: solution.winner,
            confirmation: solution.confirmation,
            player1_not_before: solution.player1_not_before,
            player2_not_before: solution.player2_not_before,
            ..Solution::default()
        };
        SolveOutcome { solutions: self.solutions.iter().map(verdict).collect(), ..*self }.into()
    }
}
