//! What one search or solve has found of one position.

use qfarm_engine::search::Score;
use qfarm_rules::{Move, Position};

use crate::value::{UNPROVEN, Value};

/// How far a score can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// A search has preferred other moves, so this one is worth no more.
    Ceiling,
    /// A pruned search has given it.
    Searched,
    /// It is exact. A win or a loss takes at most the plies that it says.
    Proven,
}

/// The worth of a move, by a search of the position that it is played in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub(crate) score: i16,
    pub(crate) depth: u8,
    pub(crate) effort: u8,
    pub(crate) certainty: Certainty,
}

impl Estimate {
    /// By a search to `depth` that took that [`effort`](effort_of).
    pub fn new(score: Score, is_proven: bool, depth: u32, effort: u8) -> Estimate {
        let is_proven =
            is_proven && (score == Score::default() || score.value().abs() >= Score::WON.value());
        let most = if is_proven { Score::win_in(1).value() } else { UNPROVEN.into() };
        Estimate {
            score: score.value().clamp(-most, most) as i16,
            depth: depth.min(u8::MAX.into()) as u8,
            effort,
            certainty: if is_proven { Certainty::Proven } else { Certainty::Searched },
        }
    }

    pub(crate) fn ceiling(score: i16, effort: u8) -> Estimate {
        Estimate { score, depth: 0, effort, certainty: Certainty::Ceiling }
    }

    /// Its score, and whether that is exact.
    pub fn value(self) -> Value {
        Value { score: self.score, is_proven: self.certainty == Certainty::Proven }
    }

    /// The [effort](effort_of) of the search that gave it.
    pub fn effort(self) -> u8 {
        self.effort
    }

    /// The plies of the search that gave it.
    pub fn depth(self) -> u32 {
        self.depth.into()
    }

    /// How far it can be relied on.
    pub fn certainty(self) -> Certainty {
        self.certainty
    }

    /// Whether it is to take the place of `old`.
    pub(crate) fn outranks(self, old: Estimate) -> bool {
        match (self.value().is_proven, old.value().is_proven) {
            (true, true) => self.value().is_shorter_than(old.value()),
            (true, false) => true,
            (false, true) => false,
            (false, false) => (self.effort, self.certainty) > (old.effort, old.certainty),
        }
    }
}

/// The bits in a search's number of `nodes`. Each ply about doubles a search, so it counts like a depth,
/// and unlike one it means the same in every position.
pub fn effort_of(nodes: u64) -> u8 {
    (nodes.max(1).ilog2() as u8 + 1).min(MOST_EFFORT)
}

pub(crate) const MOST_EFFORT: u8 = 63;

/// Some moves of a position in which the game goes on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Either of its mirror images.
    pub position: Position,
    /// They are legal.
    pub moves: Vec<(Move, Estimate)>,
    /// No move that the search saw and does not list is worth more than this. There is none if the search
    /// saw only moves that somebody chose.
    pub(crate) rest: Option<i16>,
    /// That of the search, if there is a `rest`.
    pub(crate) effort: u8,
    /// The search left out so many moves, as the book had them.
    pub(crate) left_out: u8,
}

impl Finding {
    /// It says nothing of the other moves.
    pub fn of_chosen(position: Position, moves: Vec<(Move, Estimate)>) -> Finding {
        Finding { position, moves, rest: None, effort: 0, left_out: 0 }
    }

    /// The `best` of all moves but those that were `left_out`, best first.
    pub fn of_best(position: Position, best: Vec<(Move, Estimate)>, left_out: &[Move]) -> Finding {
        let last = best.last().map(|&(_, estimate)| estimate);
        let mut finding = Finding::of_chosen(position, best);
        let Some(last) = last else { return finding };
        finding.rest = Some(last.score.clamp(-UNPROVEN, UNPROVEN));
        finding.effort = last.effort;
        finding.left_out = left_out.len() as u8;
        // A search ranks a proven loss below every move that is not one.
        if last.value().is_proven && last.score < 0 {
            let listed = Vec::from_iter(finding.moves.iter().map(|&(mv, _)| mv));
            let is_known = |mv: Move| listed.contains(&mv) || left_out.contains(&mv);
            let is_symmetric = position == position.mirrored();
            let has_known_twin = |mv: Move| is_symmetric && is_known(mv.mirrored(position.board()));
            let others = position.legal_moves().into_iter();
            let others = others.filter(|&mv| !is_known(mv) && !has_known_twin(mv));
            finding.moves.extend(others.map(|mv| (mv, last)));
        }
        finding
    }

    /// The same for the canonical position, with one name for each pair of twins.
    pub(crate) fn canonical(&self) -> Finding {
        let position = self.position.canonical();
        let is_mirrored = position != self.position;
        let is_symmetric = position == position.mirrored();
        let rename = |&(mv, estimate): &(Move, Estimate)| {
            let twin = mv.mirrored(position.board());
            let is_renamed = is_mirrored || is_symmetric && code_of(twin) < code_of(mv);
            (if is_renamed { twin } else { mv }, estimate)
        };
        Finding { position, moves: self.moves.iter().map(rename).collect(), ..*self }
    }
}

/// A wall's index, or 128 and a cell's.
pub(crate) fn code_of(mv: Move) -> u8 {
    match mv {
        Move::Wall(wall) => wall.index() as u8,
        Move::Pawn(to) => 128 + to.index() as u8,
    }
}

/// The legal moves, with only the first of two twins.
pub(crate) fn distinct_moves(position: &Position) -> impl Iterator<Item = Move> + use<> {
    let board = position.board();
    let is_symmetric = *position == position.mirrored();
    let is_first = move |&mv: &Move| !is_symmetric || code_of(mv) <= code_of(mv.mirrored(board));
    position.legal_moves().into_iter().filter(is_first)
}
