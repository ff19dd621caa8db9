//! Who is ahead, and how bad a move is: both by the chance of winning.

use qfarm_engine::search::Score;
use qfarm_proto::pb::AnalysisLine;
use qfarm_rules::Player;

use crate::contract::words::counted;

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

/// Such as `Player 1 is slightly ahead`, by the best line of the player to move.
pub fn standing(best: &AnalysisLine, mover: Player) -> String {
    let leader = if best.score < 0 { mover.opponent() } else { mover };
    let chance = prospects(best).max(1.0 - prospects(best));
    match Score::new(best.score).plies() {
        _ if best.proven && best.score == 0 => "A draw with best play".into(),
        Some(plies) if best.proven => format!("{leader} wins in {}", counted(plies, "ply")),
        _ if best.proven => format!("{leader} wins with best play"),
        _ if chance >= 0.9 => format!("{leader} is winning"),
        _ if chance >= 0.65 => format!("{leader} is ahead"),
        _ if chance >= 0.55 => format!("{leader} is slightly ahead"),
        _ => "The game is level".into(),
    }
}
