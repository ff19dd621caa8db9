//! How bad a move is: by the chance of winning that it gives away.

use qfarm_engine::search::Score;
use qfarm_proto::pb::AnalysisLine;

/// A move that is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    /// `?!`
    Inaccuracy,
    /// `?`
    Mistake,
    /// `??`
    Blunder,
}

impl Mistake {
    /// That of a move which loses so much of its chance.
    pub fn of(chance_lost: f64) -> Option<Mistake> {
        match chance_lost {
            0.3.. => Some(Mistake::Blunder),
            0.2.. => Some(Mistake::Mistake),
            0.1.. => Some(Mistake::Inaccuracy),
            _ => None,
        }
    }

    /// What is written after the move.
    pub fn sign(self) -> &'static str {
        match self {
            Mistake::Inaccuracy => "?!",
            Mistake::Mistake => "?",
            Mistake::Blunder => "??",
        }
    }

    /// Its name.
    pub fn word(self) -> &'static str {
        match self {
            Mistake::Inaccuracy => "inaccuracy",
            Mistake::Mistake => "mistake",
            Mistake::Blunder => "blunder",
        }
    }
}

/// The chance of winning that a line is judged by. The routes have none of their own, and borrow the
/// network's scale.
pub fn prospects(line: &AnalysisLine) -> f64 {
    Score::new(line.score).chance()
}

/// From 0 to 1.
pub fn chance_lost(played: &AnalysisLine, best: &AnalysisLine) -> f64 {
    (prospects(best) - prospects(played)).max(0.0)
}
