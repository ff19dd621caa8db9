use qfarm_proto::pb::{
    FrontierQuestion, Job, Lesson, Method, Outcome, Question, Solution, SolveOutcome,
    SolveQuestion, Tempo, Winner,
};
use qfarm_proto::{Invalid, Sum, mebibytes_up, position_of};
use qfarm_rules::{Board, MAX_WALLS, Position};

use super::plan::Brief;
use super::unit::retrograde_unit;
use crate::positions::unfinished;
use crate::{Checking, Circumstances, OutcomeKind, QuestionKind, Repeats, Terms, TimeLimit, keys};

/// What a worker is taken to have while none is connected.
const LIKELY_MEMORY: u64 = 16 << 30;
/// No worker is waited for that would need more.
const GREATEST_MEMORY: u64 = 1 << 46;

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
    unfinished(position_of(&question.board, &question.fen)?)
}

impl QuestionKind for SolveQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        Ok(keys::hashed(b's', Some(solved_position(self)?), self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let position = solved_position(self)?;
        let brief = Brief::new(position, self.method(), circumstances.verify);
        let needed = brief.forecast.memory;
        let fits = (circumstances.is_answered)(&retrograde_unit(&position, brief.audits()))
            || brief.is_small()
            || needed <= memory_at_hand(circumstances).unwrap_or(LIKELY_MEMORY);
        // Where the farm sets the limit, a larger worker may yet join.
        let allowed = circumstances.allowed_memory;
        if self.method() == Method::Retrograde
            && !fits
            && needed > allowed.unwrap_or(GREATEST_MEMORY)
        {
            return Err(too_large(needed, allowed));
        }
        Ok(spellings(&position, self, fits))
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

fn too_large(needed: u64, allowed: Option<u64>) -> Invalid {
    let needed = match needed {
        ..GREATEST_MEMORY => mebibytes_up(needed),
        GREATEST_MEMORY.. => format!("more than {} TiB", GREATEST_MEMORY >> 40),
    };
    let allowed =
        allowed.map_or(String::new(), |bytes| format!(", and --memory is {} MiB", bytes >> 20));
    Invalid(format!("a retrograde solve would need {needed}{allowed}; --method proof needs little"))
}

/// The question as it is to run, and then those that differ from it only in how they get there.
fn spellings(position: &Position, asked: &SolveQuestion, fits: bool) -> Vec<Question> {
    let mut methods = vec![asked.method()];
    if asked.method() == Method::Auto {
        methods.extend([Method::Retrograde, Method::Proof]);
    }
    let mut questions = Vec::new();
    for method in methods {
        for time_ms in [asked.time_ms, 0] {
            for fits in [fits, !fits] {
                let question = SolveQuestion {
                    board: position.board().to_string(),
                    fen: position.fen(),
                    method: method.into(),
                    all_moves: asked.all_moves,
                    time_ms,
                    fits,
                };
                questions.push(question.into());
            }
        }
    }
    questions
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
        };
        Ok(vec![settled.into()])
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
