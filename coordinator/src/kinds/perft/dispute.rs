//! Where two answers to one unit differ.

use qfarm_engine::perft::Costs;
use qfarm_proto::pb::{Answer, CountDifference, Difference, Method, Unit, difference, unit};
use qfarm_rules::Position;

use super::counts_of;

/// A part's dispute is pursued among the children only if its whole count takes no more seconds.
const WORTH_PURSUING: f64 = 1.0;

/// The first place at which two lists of counts differ, and both counts there in decimal.
pub(super) fn first_difference(first: &Answer, second: &Answer) -> Option<(usize, String, String)> {
    let text = |answer: &Answer| match counts_of(answer) {
        Some(counts) => counts.map(|count| count.to_string()).collect(),
        None => vec!["overflow".to_owned()],
    };
    let pairs = text(first).into_iter().zip(text(second));
    pairs.enumerate().map(|(at, (first, second))| (at, first, second)).find(|it| it.1 != it.2)
}

pub(super) fn difference_at(
    position: &Position,
    depth: u32,
    first: String,
    second: String,
) -> CountDifference {
    let (board, fen) = (position.board().to_string(), position.fen());
    CountDifference { board, fen, depth, first, second, ..CountDifference::default() }
}

/// The positions after each move, if they have plies left to count.
pub(super) fn children(position: &Position, depth: u32) -> Vec<Position> {
    let moves = position.legal_moves().into_iter().filter(|_| depth > 1);
    moves.map(|mv| position.after(mv).canonical()).collect()
}

/// The first position on which the counts differ, and the unit of all its children.
pub(crate) fn narrow(
    unit: &unit::Kind,
    first: &Answer,
    second: &Answer,
) -> Option<(Difference, Option<Unit>)> {
    let (at, first, second) = first_difference(first, second)?;
    let (position, depth, method, part) = match unit {
        unit::Kind::Count(unit) => {
            (*unit.decode_positions().ok()?.get(at)?, unit.depth, unit.method(), None)
        }
        unit::Kind::Parts(unit) => {
            (unit.position().ok()?, unit.depth, Method::Sets, unit.parts.get(at))
        }
        _ => return None,
    };
    let children = children(&position, depth);
    let pursued = !children.is_empty()
        && (part.is_none() || Costs::new(&position, depth).sets <= WORTH_PURSUING);
    let part = part.map(ToString::to_string).unwrap_or_default();
    let found = CountDifference { part, ..difference_at(&position, depth, first, second) };
    let next = pursued.then(|| Unit::count(method, depth - 1, &children));
    Some((Difference { kind: Some(difference::Kind::Count(found)) }, next))
}
