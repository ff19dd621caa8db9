//! Checked views of the messages of solving.

use std::fmt;

use qfarm_rules::{Board, MAX_WALLS, Move, MoveSet, Player, Position};

use crate::analysis::{MOST_NODES, key_of, position_of};
use crate::pb::{
    self, Answer, Bounds, FrontierQuestion, Method, ProofUnit, RetrogradeUnit, SolveOutcome,
    SolveQuestion, Values, Winner, answer,
};
use crate::question::describe;
use crate::{Invalid, printable};

const MAX_PLIES: u32 = 200;

fn unfinished_position(board: &str, fen: &str) -> Result<Position, Invalid> {
    let position = position_of(board, fen)?;
    match position.winner() {
        Some(winner) => Err(Invalid(format!("the game is over: {winner} has won"))),
        None => Ok(position),
    }
}

fn describe_or_not(position: Result<Position, Invalid>) -> String {
    position.map_or("a malformed position".into(), |position| describe(&position))
}

fn legal_moves(position: &Position, text: &str) -> Result<Vec<Move>, Invalid> {
    let legal = |word: &str| {
        let mv = word.parse().map_err(Invalid::because)?;
        position.check(mv).map(|()| mv).map_err(Invalid::because)
    };
    text.split_whitespace().take(MoveSet::MAX_LEN + 1).map(legal).collect()
}

fn describe_time(time_ms: u64) -> String {
    if time_ms == 0 { String::new() } else { format!(", for {} s", time_ms as f64 / 1000.0) }
}

impl RetrogradeUnit {
    /// The position, if it is valid and the game goes on there.
    pub fn position(&self) -> Result<Position, Invalid> {
        unfinished_position(&self.board, &self.fen)
    }

    /// The moves that win, draw and lose, if those are all the legal ones, each once.
    pub fn moves(&self, values: &Values) -> Result<[Vec<Move>; 3], Invalid> {
        let position = self.position()?;
        let [wins, draws, losses] =
            [&values.wins, &values.draws, &values.losses].map(|text| legal_moves(&position, text));
        let lists = [wins?, draws?, losses?];
        let (mut given, mut legal) = (lists.concat(), Vec::from_iter(position.legal_moves()));
        given.sort_unstable();
        legal.sort_unstable();
        if given != legal {
            return Err(Invalid::because("each legal move must have one value"));
        }
        if self.audit != (values.audited > 0) {
            return Err(Invalid::because("positions are audited if, and only if, that is asked"));
        }
        Ok(lists)
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        key_of(b'v', self.position().ok(), self)
    }
}

/// Such as `a retrograde solve of the start of 5x5 with 5 walls`.
impl fmt::Display for RetrogradeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a retrograde solve of {}", describe_or_not(self.position()))
    }
}

impl ProofUnit {
    /// The position, the attacker and the moves, if all are valid and the limit is in range.
    pub fn checked(&self) -> Result<(Position, Player, Vec<Move>), Invalid> {
        let position = unfinished_position(&self.board, &self.fen)?;
        let moves = legal_moves(&position, &self.moves)?;
        let attacker = Player::ALL.get((self.attacker as usize).wrapping_sub(1));
        let is_in_range =
            (1..=MAX_PLIES).contains(&self.plies) && (1..=MoveSet::MAX_LEN).contains(&moves.len());
        match attacker {
            Some(&attacker) if is_in_range => Ok((position, attacker, moves)),
            _ => Err(Invalid::because("the unit's attacker, limit or size is out of range")),
        }
    }

    /// The hint, if `bounds` have the shape that the unit asks for.
    pub fn hint(&self, bounds: &Bounds) -> Result<Option<Move>, Invalid> {
        let is_in_range = bounds.plies.len() <= self.moves.split_whitespace().count()
            && bounds.plies.iter().all(|plies| (1..=255).contains(plies))
            && bounds.nodes <= MOST_NODES;
        if !is_in_range {
            return Err(Invalid::because("the bounds are out of range"));
        }
        let hint = (!bounds.hint.is_empty()).then(|| bounds.hint.parse());
        hint.transpose().map_err(Invalid::because)
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        key_of(b'w', position_of(&self.board, &self.fen).ok(), self)
    }
}

/// Such as `a proof that Player 1 wins within 9 plies from '…' on 5x5`.
impl fmt::Display for ProofUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = describe_or_not(position_of(&self.board, &self.fen));
        let ProofUnit { attacker, plies, .. } = self;
        write!(f, "a proof that Player {attacker} wins within {plies} plies from {position}")
    }
}

impl SolveQuestion {
    /// The position, if it is valid, the game goes on there, and the method is one that solves.
    pub fn position(&self) -> Result<Position, Invalid> {
        match Method::try_from(self.method) {
            Ok(Method::Auto | Method::Retrograde | Method::Proof) => {
                unfinished_position(&self.board, &self.fen)
            }
            _ => Err(Invalid::because("the method must be auto, retrograde or proof")),
        }
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        Ok(key_of(b's', Some(self.position()?), self))
    }
}

/// Such as `solution of the start of 5x5 with 5 walls, by proof`.
impl fmt::Display for SolveQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "solution of {}", describe_or_not(self.position()))?;
        if self.method() != Method::Auto {
            write!(f, ", by {}", self.method())?;
        }
        let moves = if self.all_moves { ", for all moves" } else { "" };
        write!(f, "{moves}{}", describe_time(self.time_ms))
    }
}

impl FrontierQuestion {
    /// For each board in the order given, its starts by rising walls. None comes twice.
    pub fn rows(&self) -> Result<Vec<Vec<Position>>, Invalid> {
        if let Some(walls) = self.walls.iter().find(|&&walls| walls > MAX_WALLS.into()) {
            return Err(Invalid(format!("a hand has at most {MAX_WALLS} walls, not {walls}")));
        }
        let walls = (0..=MAX_WALLS).filter(|&walls| self.walls.contains(&walls.into()));
        let walls: Vec<u8> = walls.collect();
        let mut boards: Vec<Board> = Vec::new();
        for board in &self.boards {
            let board = board.parse().map_err(Invalid::because)?;
            boards.extend((!boards.contains(&board)).then_some(board));
        }
        if boards.is_empty() || walls.is_empty() {
            return Err(Invalid::because("a frontier needs a board and a number of walls"));
        }
        let start = |board, walls| Position::start(board, walls).map_err(Invalid::because);
        boards.iter().map(|&board| walls.iter().map(|&it| start(board, it)).collect()).collect()
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        self.rows().map(|_| key_of(b'f', None, self))
    }
}

/// Such as `frontier of 5x5, 4x7, with up to 10 walls`.
impl fmt::Display for FrontierQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut boards =
            printable(&self.boards.iter().take(3).cloned().collect::<Vec<_>>().join(", "));
        if self.boards.len() > 3 {
            boards += &format!(" and {} more", self.boards.len() - 3);
        }
        let most = self.walls.iter().max().unwrap_or(&0);
        write!(f, "frontier of {boards}, with up to {most} walls{}", describe_time(self.time_ms))
    }
}

impl pb::Solution {
    /// The position, if it is valid.
    pub fn position(&self) -> Result<Position, Invalid> {
        position_of(&self.board, &self.fen)
    }
}

impl SolveOutcome {
    /// How many of its positions have a winner or are drawn.
    pub fn solved(&self) -> usize {
        self.solutions.iter().filter(|it| it.winner() != Winner::Unknown).count()
    }

    /// Whether nothing that was asked is unknown.
    pub fn is_whole(&self) -> bool {
        let mut moves = self.solutions.iter().flat_map(|solution| &solution.moves);
        !self.cut_short
            && self.solved() == self.solutions.len()
            && moves.all(|mv| mv.winner() != Winner::Unknown)
    }

    /// Whether a proof has found the winner of `position`.
    pub fn has_proof_of(&self, position: &Position) -> bool {
        self.solutions.iter().any(|it| it.depth > 0 && it.position() == Ok(*position))
    }

    /// Whether no winner or depth that both know differs.
    pub(crate) fn agrees_with(&self, other: &SolveOutcome) -> bool {
        let agree = |a: u32, b: u32| a == b || a == 0 || b == 0;
        self.solutions
            .iter()
            .zip(&other.solutions)
            .all(|(a, b)| agree(a.winner as u32, b.winner as u32) && agree(a.depth, b.depth))
    }
}

/// Such as `Player1`, or `180 of 187 solved`.
impl fmt::Display for SolveOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.solutions[..] {
            [only] => f.write_str(only.winner().title()),
            all => write!(f, "{} of {} solved", self.solved(), all.len()),
        }
    }
}

impl From<Player> for Winner {
    fn from(player: Player) -> Winner {
        if player == Player::One { Winner::Player1 } else { Winner::Player2 }
    }
}

impl Winner {
    /// `Player1`, `Player2`, `Draw` or `Unknown`.
    pub fn title(self) -> &'static str {
        match self {
            Winner::Unknown => "Unknown",
            Winner::Player1 => "Player1",
            Winner::Player2 => "Player2",
            Winner::Draw => "Draw",
        }
    }
}

impl From<Values> for Answer {
    fn from(values: Values) -> Answer {
        Answer { kind: Some(answer::Kind::Values(values)) }
    }
}

impl From<Bounds> for Answer {
    fn from(bounds: Bounds) -> Answer {
        Answer { kind: Some(answer::Kind::Bounds(bounds)) }
    }
}
