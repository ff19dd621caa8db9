//! Counts of the lines that end with one sort of move, and the statistics that are made of them.

use qfarm_engine::perft::MoveSort;
use qfarm_proto::Invalid;
use qfarm_proto::pb::{self, PerftQuestion, Unit, unit};

use super::Perft;

/// The counts that make the statistics of `perft`: its own, and then one for each sort of move.
pub fn stats_of(perft: Perft) -> [Perft; 1 + MoveSort::ALL.len()] {
    let sort = |at: usize| at.checked_sub(1).map(|at| MoveSort::ALL[at]);
    std::array::from_fn(|at| Perft { last_move: sort(at), total_only: true, ..perft })
}

/// Whether `counts` are the [statistics](stats_of) of one position, at one depth or more.
pub fn are_stats(counts: &[PerftQuestion]) -> bool {
    let Ok(counts) = counts.iter().map(Perft::try_from).collect::<Result<Vec<_>, _>>() else {
        return false;
    };
    let is_one_depth = |of_depth: &[Perft]| {
        of_depth == stats_of(of_depth[0]) && of_depth[0].root == counts[0].root
    };
    !counts.is_empty() && counts.chunks(1 + MoveSort::ALL.len()).all(is_one_depth)
}

const ON_THE_WIRE: [pb::MoveSort; MoveSort::ALL.len()] = [
    pb::MoveSort::Step,
    pb::MoveSort::Jump,
    pb::MoveSort::SideJump,
    pb::MoveSort::HorizontalWall,
    pb::MoveSort::VerticalWall,
    pb::MoveSort::Win,
];

pub(super) fn encode(sort: Option<MoveSort>) -> i32 {
    sort.map_or(pb::MoveSort::Any, |sort| ON_THE_WIRE[sort as usize]).into()
}

pub(super) fn decode(number: i32) -> Result<Option<MoveSort>, Invalid> {
    let sort =
        pb::MoveSort::try_from(number).map_err(|_| Invalid::because("unknown sort of move"))?;
    Ok(ON_THE_WIRE.iter().position(|&known| known == sort).map(|at| MoveSort::ALL[at]))
}

/// The same unit of counting, of only the lines that end with `last_move`.
pub(super) fn ending_with(mut unit: Unit, last_move: i32) -> Unit {
    match &mut unit.kind {
        Some(unit::Kind::Count(unit)) => unit.last_move = last_move,
        Some(unit::Kind::Parts(unit)) => unit.last_move = last_move,
        Some(unit::Kind::Slice(unit)) => unit.last_move = last_move,
        _ => debug_assert!(false, "only counts have a last move"),
    }
    unit
}

/// What sets the key of such a count apart. That of a plain count has nothing.
pub(super) fn key_suffix(last_move: i32) -> impl Iterator<Item = u8> {
    (last_move != 0).then_some([b'e', last_move as u8]).into_iter().flatten()
}

/// Such as `, ending with a side jump`, or nothing.
pub(super) fn words_of(last_move: i32) -> String {
    match pb::MoveSort::try_from(last_move) {
        Ok(pb::MoveSort::Any) | Err(_) => String::new(),
        Ok(sort) => format!(", ending with a {}", sort.to_string().replace('_', " ")),
    }
}
