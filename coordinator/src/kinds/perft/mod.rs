//! Perft. `choice` picks the method; `positions` and `parts` are its plans, and `cross_check` sets
//! one method beside the other; `dispute` finds where two answers differ. `suite` is many counts.

mod choice;
mod cross_check;
mod dispute;
mod parts;
mod positions;
mod suite;

use qfarm_engine::perft::{CountError, Split};
use qfarm_proto::Perft;
use qfarm_proto::pb::{
    Answer, DivideLine, Failure, Method, Outcome, PerftOutcome, answer, outcome,
};
use qfarm_rules::{Move, Position};

pub(super) use self::choice::settle;
use self::cross_check::CrossChecked;
pub(super) use self::dispute::narrow;
pub(super) use self::suite::plan_suite;
use super::Plan;

pub(super) fn plan(perft: Perft, verify: bool, memory: usize) -> Result<Box<dyn Plan>, Failure> {
    let own = match perft.method {
        Method::Sets => parts::plan(perft, memory)?,
        _ => Box::new(positions::plan_tree(perft, memory)?),
    };
    if !verify {
        return Ok(own);
    }
    Ok(Box::new(CrossChecked::new(&perft, own, plan(choice::witness(&perft), false, memory)?)))
}

/// False only where a unit that counts `depth` plies from `position` is surely not this question's.
pub(super) fn may_ask(perft: &Perft, position: Position, depth: u32) -> bool {
    let holds_root = |at: Position| (perft.root.walls() - at.walls()).is_empty();
    let deepest = positions::automatic_plies(perft.depth).max(perft.split.unwrap_or(0));
    perft.depth.checked_sub(depth).is_some_and(|plies| {
        plies <= deepest
            && position.board() == perft.root.board()
            && (position.turn() == perft.root.turn()) == (plies % 2 == 0)
            && position.walls().len() <= perft.root.walls().len() + plies as usize
            && (holds_root(position) || holds_root(position.mirrored()))
    })
}

/// The counts of an answer, unless one overflowed.
fn counts_of(answer: &Answer) -> Option<impl Iterator<Item = u128>> {
    let Some(answer::Kind::Counts(counts)) = &answer.kind else { return None };
    counts.values()
}

/// The total and its divide, from a count for each position of `split`.
fn outcome_of(split: &Split, counts: &[u128]) -> Result<Outcome, Failure> {
    let add = |nodes: u128, (count, weight): (&u128, &u128)| {
        nodes.checked_add(count.checked_mul(*weight)?)
    };
    let nodes = counts.iter().zip(split.weights()).try_fold(0, add);
    let nodes = nodes.ok_or_else(|| past_limit(CountError::Overflow))?;
    let lines = split.divide(counts).map_err(past_limit)?;
    let divided = lines.iter().try_fold(0_u128, |sum, line| sum.checked_add(line.1));
    if split.plies() > 0 && divided != Some(nodes) {
        return Err(fault("the divide lines do not add up to the total"));
    }
    let line =
        |(mv, nodes): (Move, u128)| DivideLine { r#move: mv.to_string(), nodes: nodes.to_string() };
    let perft =
        PerftOutcome { nodes: nodes.to_string(), lines: lines.into_iter().map(line).collect() };
    Ok(Outcome { kind: Some(outcome::Kind::Perft(perft)) })
}

fn past_limit(reason: impl ToString) -> Failure {
    Failure { reason: reason.to_string(), past_limit: true }
}

fn fault(reason: impl ToString) -> Failure {
    Failure { reason: reason.to_string(), past_limit: false }
}
