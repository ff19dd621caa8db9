//! The engine's inquiries and solutions as messages.

use qfarm_engine::solve::{Inquiry, Reply};
use qfarm_proto::pb::{Answer, ProofUnit, RetrogradeUnit, Unit, Winner, answer, unit};
use qfarm_proto::words;
use qfarm_rules::{Move, Position};

pub(crate) fn retrograde_unit(position: &Position, audit: bool) -> Unit {
    let (board, fen) = (position.board().to_string(), position.fen());
    Unit { kind: Some(unit::Kind::Retrograde(RetrogradeUnit { board, fen, audit })) }
}

pub(crate) fn proof_unit(inquiry: &Inquiry) -> Unit {
    let unit = ProofUnit {
        board: inquiry.position.board().to_string(),
        fen: inquiry.position.fen(),
        attacker: inquiry.attacker as u32 + 1,
        plies: inquiry.plies,
        moves: words(&inquiry.moves),
        budget: inquiry.budget,
        second_way: inquiry.is_second_way,
    };
    Unit { kind: Some(unit::Kind::Proof(unit)) }
}

/// What an answer says.
pub(super) enum Finding {
    /// Each move with the winner after it, best first, and the positions that were audited.
    Values(Vec<(Move, Winner)>, u64),
    Reply(Reply),
}

/// With the microseconds that it took. `None` unless the answer fits the unit, as every stored one does.
pub(super) fn finding_of(unit: &Unit, answer: &Answer) -> Option<(Finding, u64)> {
    match unit.kind.as_ref().zip(answer.kind.as_ref())? {
        (unit::Kind::Retrograde(unit), answer::Kind::Values(values)) => {
            let mover = unit.position().ok()?.turn();
            let winners = [mover.into(), Winner::Draw, mover.opponent().into()];
            let lists = unit.moves(values).ok()?.into_iter().zip(winners);
            let moves =
                lists.flat_map(|(moves, winner)| moves.into_iter().map(move |mv| (mv, winner)));
            Some((Finding::Values(moves.collect(), values.audited), values.busy_us))
        }
        (unit::Kind::Proof(unit), answer::Kind::Bounds(bounds)) => {
            let (plies, hint) = (bounds.plies.clone(), unit.hint(bounds).ok()?);
            Some((Finding::Reply(Reply { plies, hint, nodes: bounds.nodes }), bounds.busy_us))
        }
        _ => None,
    }
}
