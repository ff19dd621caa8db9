//! A unit is a whole retrograde solve, or one inquiry of a proof. None is computed twice: a solve is
//! checked by the other method.

use qfarm_engine::solve::{Inquiry, Reply};
use qfarm_proto::pb::{Answer, Bounds, Method, ProofUnit, RetrogradeUnit, Unit, Values, Winner};
use qfarm_proto::{Invalid, UnitKey, position_of, words};
use qfarm_rules::{Move, MoveSet, Player, Position};

use super::winner_of;
use crate::contract::check::answer_as;
use crate::positions::{MOST_NODES, unfinished};
use crate::{UnitKind, keys};

/// The longest win that a unit may ask for, and the greatest bound that an answer may give.
const MAX_PLIES: u32 = 200;
const MAX_BOUND: u32 = 255;

fn legal_moves(position: &Position, text: &str) -> Result<Vec<Move>, Invalid> {
    let legal = |word: &str| {
        let mv = word.parse().map_err(Invalid::because)?;
        position.check(mv).map(|()| mv).map_err(Invalid::because)
    };
    text.split_whitespace().take(MoveSet::MAX_LEN + 1).map(legal).collect()
}

pub(super) fn retrograde_unit(position: &Position, audit: bool) -> Unit {
    RetrogradeUnit { board: position.board().to_string(), fen: position.fen(), audit }.into()
}

/// The position of a retrograde solve, if it is valid and the game goes on there.
pub(super) fn root_of(unit: &RetrogradeUnit) -> Result<Position, Invalid> {
    unfinished(position_of(&unit.board, &unit.fen)?)
}

/// Each move with the winner after it, best first, if those are all the legal ones, each once.
pub(super) fn winners_of(root: &Position, values: &Values) -> Result<Vec<(Move, Winner)>, Invalid> {
    let mut winners = Vec::new();
    for (moves, winner) in [
        (&values.wins, winner_of(root.turn())),
        (&values.draws, Winner::Draw),
        (&values.losses, winner_of(root.turn().opponent())),
    ] {
        winners.extend(legal_moves(root, moves)?.into_iter().map(|mv| (mv, winner)));
    }
    let mut given: Vec<Move> = winners.iter().map(|&(mv, _)| mv).collect();
    let mut legal = Vec::from_iter(root.legal_moves());
    given.sort_unstable();
    legal.sort_unstable();
    if given != legal {
        return Err(Invalid::because("each legal move must have one value"));
    }
    Ok(winners)
}

impl UnitKind for RetrogradeUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'v', root_of(self).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Retrograde
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

pub(super) fn proof_unit(inquiry: &Inquiry) -> Unit {
    let unit = ProofUnit {
        board: inquiry.position.board().to_string(),
        fen: inquiry.position.fen(),
        attacker: inquiry.attacker as u32 + 1,
        plies: inquiry.plies,
        moves: words(&inquiry.moves),
        budget: inquiry.budget,
        second_way: inquiry.is_second_way,
    };
    unit.into()
}

/// The inquiry of a unit, if all of it is valid and in range.
pub(super) fn inquiry_of(unit: &ProofUnit) -> Result<Inquiry, Invalid> {
    let &ProofUnit { plies, budget, second_way: is_second_way, .. } = unit;
    let position = unfinished(position_of(&unit.board, &unit.fen)?)?;
    let moves = legal_moves(&position, &unit.moves)?;
    let is_in_range =
        (1..=MAX_PLIES).contains(&plies) && (1..=MoveSet::MAX_LEN).contains(&moves.len());
    let attacker = Player::ALL.get((unit.attacker as usize).wrapping_sub(1));
    let Some(&attacker) = attacker.filter(|_| is_in_range) else {
        return Err(Invalid::because("the unit's attacker, limit or size is out of range"));
    };
    Ok(Inquiry { position, attacker, plies, moves, budget, is_second_way })
}

/// The reply in an answer, if it has the shape that the unit asks for.
pub(super) fn reply_of(unit: &ProofUnit, answer: &Answer) -> Result<Reply, Invalid> {
    let bounds: &Bounds = answer_as(answer)?;
    let is_in_range = bounds.plies.len() <= unit.moves.split_whitespace().count()
        && bounds.plies.iter().all(|plies| (1..=MAX_BOUND).contains(plies))
        && bounds.nodes <= MOST_NODES;
    if !is_in_range {
        return Err(Invalid::because("the bounds are out of range"));
    }
    let hint = (!bounds.hint.is_empty()).then(|| bounds.hint.parse());
    let hint = hint.transpose().map_err(Invalid::because)?;
    Ok(Reply { plies: bounds.plies.clone(), hint, nodes: bounds.nodes })
}

impl UnitKind for ProofUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'w', position_of(&self.board, &self.fen).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Proof
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}
