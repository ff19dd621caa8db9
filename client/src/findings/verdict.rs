//! One move, judged; and what a player's moves come to.

use qfarm_kinds::analysis::chance;
use qfarm_kinds::analysis::judging::{Mistake, chance_lost, prospects};
use qfarm_proto::pb::{AnalysisLine, ReviewedMove};
use qfarm_rules::{Move, Position};
use qfarm_text::Spelling;
use serde_json::{Value, json};

use super::lines;

/// Past this score a game is decided, and being further ahead or behind is no loss.
const DECIDED: i32 = 1500;
/// With this chance or more, a player is ahead.
const AHEAD: f64 = 0.65;
/// A move's accuracy halves with each so much that it loses of its chance.
const CHANCE_PER_HALVING: f64 = 0.1;
/// With less, a player has too little to lose for a move to count towards accuracy.
const HOPELESS: f64 = 0.05;

/// A move beside the best one.
pub struct Verdict {
    /// From 1, counted from the start of its game.
    pub ply: usize,
    /// The position in which it was played.
    pub before: Position,
    /// The move, and what follows it.
    pub played: AnalysisLine,
    /// It may be the same.
    pub best: AnalysisLine,
    /// In points, as far as the game was not decided.
    pub loss: i32,
    /// From 0 to 1.
    pub chance_lost: f64,
}

/// How a player stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Ahead,
    Level,
    Behind,
}

impl Standing {
    fn after(line: &AnalysisLine) -> Standing {
        match prospects(line) {
            AHEAD.. => Standing::Ahead,
            chance if 1.0 - chance >= AHEAD => Standing::Behind,
            _ => Standing::Level,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Standing::Ahead => "ahead",
            Standing::Level => "level",
            Standing::Behind => "behind",
        }
    }
}

impl Verdict {
    /// `None` if a line is missing.
    pub(super) fn new(ply: usize, before: Position, reviewed: &ReviewedMove) -> Option<Verdict> {
        let played = reviewed.played.clone()?;
        let best = reviewed.best.clone()?;
        let [mine, most] = [&played, &best].map(|line| line.score.clamp(-DECIDED, DECIDED));
        Some(Verdict {
            ply,
            before,
            loss: most - mine,
            chance_lost: chance_lost(&played, &best),
            played,
            best,
        })
    }

    /// Its mark.
    pub fn mistake(&self) -> Option<Mistake> {
        Mistake::of(self.chance_lost)
    }

    /// Such as `from ahead to level`, if the move is marked and changes who leads.
    pub fn turn(&self) -> Option<String> {
        let [before, after] = [&self.best, &self.played].map(Standing::after);
        self.mistake()
            .filter(|_| before != after)
            .map(|_| format!("from {} to {}", before.word(), after.word()))
    }

    /// The best move, if that played is worse.
    pub fn better(&self) -> Option<Move> {
        let is_better = self.best.score > self.played.score;
        lines::moves(&self.best).next().filter(|&mv| is_better && self.before.check(mv).is_ok())
    }

    /// What follows the move that was played, if it is marked.
    pub fn punishment(&self) -> impl Iterator<Item = Move> {
        lines::moves(&self.played).skip(1).filter(|_| self.mistake().is_some())
    }

    pub(super) fn to_json(&self, version: &str, spelling: Spelling) -> Value {
        json!({
            "ply": self.ply,
            "player": self.before.turn().number(),
            "move": lines::variation(&self.played, 1, spelling),
            "score": self.played.score,
            "chance": chance(&self.played, version),
            "proven": lines::proven(&self.played),
            "best": lines::variation(&self.best, 1, spelling),
            "best_score": self.best.score,
            "best_chance": chance(&self.best, version),
            "best_proven": lines::proven(&self.best),
            "pv": spelling.each(lines::moves(&self.best)),
            "loss": self.loss,
            "chance_lost": self.chance_lost,
            "mistake": self.mistake().map(Mistake::word),
            "punishment": spelling.each(self.punishment()),
            "turning_point": self.turn().is_some(),
            "depth": self.best.depth,
            "fen": self.before.fen(),
        })
    }
}

/// From 0 to 1, unless none of the moves had anything to lose.
pub fn accuracy<'v>(verdicts: impl Iterator<Item = &'v Verdict>) -> Option<f64> {
    let counted = verdicts.filter(|verdict| prospects(&verdict.best) >= HOPELESS);
    let each = Vec::from_iter(
        counted.map(|verdict| 0.5_f64.powf(verdict.chance_lost / CHANCE_PER_HALVING)),
    );
    (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64)
}
