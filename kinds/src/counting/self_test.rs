//! The right counts come from a plain recursion that shares only the rules with either method.

use std::sync::LazyLock;

use qfarm_engine::perft::{Ending, Part, Slice};
use qfarm_proto::pb::{Counts, Method, MoveSort, Unit, Way};
use qfarm_rules::{Move, Orientation, Player, Position, Wall, WallSet};

use super::count_unit;
use super::estimate::estimate_unit;
use super::slice::slice_unit;
use super::sorts::ending_with;
use super::unit::parts_unit;
use crate::ComputeError;
use crate::self_test::{Case, Cases, Exam, crowded_position, late_position, tiny_position};

pub(crate) static TREE: Exam = Exam::Cases(LazyLock::new(|| {
    let [first, others @ ..] = whole_counts(Method::Tree)?;
    Ok(Cases::new(first, others))
}));

pub(crate) static SETS: Exam = Exam::Cases(LazyLock::new(|| {
    let [first, others @ ..] = whole_counts(Method::Sets)?;
    Ok(Cases::new(first, others.into_iter().chain(only_walls(tiny_position()?))))
}));

pub(crate) static SLICES: Exam = Exam::Cases(LazyLock::new(|| {
    let position = tiny_position()?;
    let wall =
        position.wall_moves().into_iter().nth(1).ok_or("the position has no wall to place")?;
    let slice = Slice { first_walls: WallSet::of(wall), has_no_others: false };
    let nodes = plain_slice(&position, 3, None, wall);
    let [first, second] = both_ways(&slice_unit(&position, 3, slice), nodes);
    Ok(Cases::new(first, [second]))
}));

pub(crate) static STATS: Exam = Exam::Cases(LazyLock::new(|| {
    let position = tiny_position()?;
    let nodes = plain_vertical(&position, 3);
    let by = |method| {
        let unit = count_unit(method, 3, &[position]);
        both_ways(&ending_with(unit, MoveSort::VerticalWall.into()), nodes)
    };
    let ([first, second], by_sets) = (by(Method::Tree), by(Method::Sets));
    Ok(Cases::new(first, by_sets.into_iter().chain([second])))
}));

/// The lines that end with a vertical wall.
pub(super) fn plain_vertical(position: &Position, depth: u32) -> u128 {
    let after = |mv: Move| match (depth, mv) {
        (1, Move::Wall(wall)) => u128::from(wall.orientation() == Orientation::Vertical),
        (1, Move::Pawn(_)) => 0,
        _ => plain_vertical(&position.after(mv), depth - 1),
    };
    position.legal_moves().into_iter().map(after).sum()
}

/// Workers vote on every digit, so here they must be the same.
pub(crate) static ESTIMATE: Exam = Exam::Cases(LazyLock::new(|| {
    let mut case = Case::as_computed_here(estimate_unit(&crowded_position()?, 4, 0, 32))?;
    case.may_be_declined = true;
    Ok(Cases::new(case, []))
}));

/// The lines in which `wanted` has the lowest slot of all new walls, given the `lowest` so far.
fn plain_slice(position: &Position, depth: u32, lowest: Option<usize>, wanted: Wall) -> u128 {
    let after = |mv: Move| {
        let slot = if let Move::Wall(wall) = mv { Some(wall.index()) } else { None };
        plain_slice(&position.after(mv), depth - 1, lowest.into_iter().chain(slot).min(), wanted)
    };
    match depth {
        0 => u128::from(lowest == Some(wanted.index())),
        _ => position.legal_moves().into_iter().map(after).sum(),
    }
}

pub(super) fn plain_perft(position: &Position, depth: u32) -> u128 {
    let moves = position.legal_moves();
    match depth {
        0 => 1,
        1 => moves.len() as u128,
        _ => moves.into_iter().map(|mv| plain_perft(&position.after(mv), depth - 1)).sum(),
    }
}

/// The last is deep enough to use the table.
fn whole_counts(method: Method) -> Result<[Case; 6], ComputeError> {
    let count = |position: Position, depth: u32| {
        both_ways(&count_unit(method, depth, &[position]), plain_perft(&position, depth))
    };
    let [crowded, crowded_again] = count(crowded_position()?, 2);
    let [late, late_again] = count(late_position()?, 3);
    let [tiny, tiny_again] = count(tiny_position()?, 4);
    Ok([crowded, crowded_again, late, late_again, tiny, tiny_again])
}

/// The part of perft 3 that moves no pawn.
fn only_walls(position: Position) -> [Case; 2] {
    let after_walls = |before: Position| {
        before.wall_moves().into_iter().map(move |wall| before.after(Move::Wall(wall)))
    };
    let after_two = after_walls(position).flat_map(after_walls);
    let lines = after_two.map(|position| position.wall_moves().len() as u128).sum();
    let ending = Ending::Legal(position.pawn(Player::One), position.pawn(Player::Two));
    both_ways(&parts_unit(&position, 3, &[Part::new(3, ending)]), lines)
}

fn both_ways(unit: &Unit, nodes: u128) -> [Case; 2] {
    [Way::First, Way::Second].map(|way| Case::new(unit.clone(), way, Counts::new(&[nodes]).into()))
}
