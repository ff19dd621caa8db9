use qfarm_engine::perft::Costs;
use qfarm_proto::pb::{
    Answer, CountDifference, CountUnit, Counts, Job, Method, PartsUnit, PerftQuestion, SliceUnit,
    SuiteQuestion, Tally, Unit,
};
use qfarm_proto::{Invalid, Sum, position_of};
use qfarm_rules::{MAX_DEPTH, MoveSet, Position};

use super::plan::automatic_plies;
use super::slice::slice_of;
use super::sorts::{decode, ending_with, words_of};
use super::unit::{counts_of, encodings, parts_of, root_of};
use super::words::lines_of;
use super::{MAX_UNIT_SIZE, Perft, count_unit, counts_in, positions_of};
use crate::contract::check::{answer_as, units_are_checked};
use crate::positions::may_lead_to;
use crate::{CheckJob, CheckUnit, Narrowed, Stake, Words};

/// A part's dispute is pursued among the children only if its whole count takes no more seconds.
const WORTH_PURSUING: f64 = 1.0;

impl CheckUnit for CountUnit {
    fn check(&self) -> Result<(), Invalid> {
        let size = positions_of(self)?.len();
        if !matches!(self.method(), Method::Tree | Method::Sets)
            || self.depth > MAX_DEPTH
            || !(1..=MAX_UNIT_SIZE).contains(&size)
        {
            return Err(Invalid::because("the unit's method, depth or size is out of range"));
        }
        decode(self.last_move).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        check_counts(answer_as(answer)?, self.depth, encodings(self).count(), "positions")
    }

    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed {
        let found = first_disagreement(first, second)
            .and_then(|found| Some((*positions_of(self).ok()?.get(found.at)?, found)));
        let Some((position, found)) = found else { return Narrowed::whole(self) };
        let part = if self.last_move == 0 {
            String::new()
        } else {
            format!("the lines{}", words_of(self.last_move))
        };
        Narrowed {
            difference: CountDifference { part, ..found.on(&position, self.depth) }.into(),
            next: unit_below(&position, self.depth, self.method(), self.last_move),
        }
    }
}

impl CheckUnit for PartsUnit {
    fn check(&self) -> Result<(), Invalid> {
        parts_of(self).and(decode(self.last_move)).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        check_counts(answer_as(answer)?, self.depth, self.parts.len(), "parts")
    }

    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed {
        let Some((found, root)) = first_disagreement(first, second).zip(root_of(self).ok()) else {
            return Narrowed::whole(self);
        };
        let part = self.parts.get(found.at).map_or(String::new(), Words::words)
            + &words_of(self.last_move);
        let is_worth_it = Costs::new(&root, self.depth).sets <= WORTH_PURSUING;
        Narrowed {
            difference: CountDifference { part, ..found.on(&root, self.depth) }.into(),
            next: unit_below(&root, self.depth, Method::Sets, self.last_move)
                .filter(|_| is_worth_it),
        }
    }
}

impl CheckUnit for SliceUnit {
    fn check(&self) -> Result<(), Invalid> {
        slice_of(self).and(decode(self.last_move)).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        check_counts(answer_as(answer)?, self.depth, 1, "slice")
    }

    /// Only a long count has slices, so its children would take too long.
    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed {
        let Some((found, (root, _))) = first_disagreement(first, second).zip(slice_of(self).ok())
        else {
            return Narrowed::whole(self);
        };
        let difference = CountDifference { part: lines_of(self), ..found.on(&root, self.depth) };
        Narrowed { difference: difference.into(), next: None }
    }
}

fn check_counts(counts: &Counts, depth: u32, wanted: usize, what: &str) -> Result<(), Invalid> {
    let greatest = (MoveSet::MAX_LEN as u128).checked_pow(depth);
    let Some(mut values) = counts.values() else {
        let is_possible = greatest.is_none() && *counts == Counts::overflowed();
        return is_possible.then_some(()).ok_or_else(|| Invalid::because("an impossible overflow"));
    };
    let given = counts.low.len();
    if given != wanted {
        return Err(Invalid(format!("{given} counts for {wanted} {what}")));
    }
    // One spelling for each answer, so that equal answers compare equal.
    let high = &counts.high;
    if !high.is_empty() && (high.len() != given || high.iter().all(|&half| half == 0)) {
        return Err(Invalid::because("the upper halves must be absent, or one for each count"));
    }
    match values.find(|&nodes| nodes > greatest.unwrap_or(u128::MAX)) {
        Some(nodes) => Err(Invalid(format!("{nodes} lines cannot be {depth} plies long"))),
        None => Ok(()),
    }
}

/// Two counts of one thing, in decimal.
pub(super) struct Disagreement {
    /// Its place in the unit.
    pub(super) at: usize,
    pub(super) first: String,
    pub(super) second: String,
}

impl Disagreement {
    pub(super) fn on(self, position: &Position, depth: u32) -> CountDifference {
        CountDifference {
            board: position.board().to_string(),
            fen: position.fen(),
            depth,
            first: self.first,
            second: self.second,
            ..CountDifference::default()
        }
    }
}

pub(super) fn first_disagreement(first: &Answer, second: &Answer) -> Option<Disagreement> {
    let decimals = |answer: &Answer| match counts_of(answer) {
        Some(counts) => counts.map(|count| count.to_string()).collect(),
        None => vec!["overflow".to_owned()],
    };
    let pairs = decimals(first).into_iter().zip(decimals(second)).enumerate();
    let mut places = pairs.map(|(at, (first, second))| Disagreement { at, first, second });
    places.find(|place| place.first != place.second)
}

/// The positions after each move, if they have plies left to count.
pub(super) fn children(position: &Position, depth: u32) -> Vec<Position> {
    let moves = position.legal_moves().into_iter().filter(|_| depth > 1);
    moves.map(|mv| position.after(mv).canonical()).collect()
}

fn unit_below(position: &Position, depth: u32, method: Method, last_move: i32) -> Option<Unit> {
    let children = children(position, depth);
    (!children.is_empty()).then(|| ending_with(count_unit(method, depth - 1, &children), last_move))
}

impl CheckJob for PerftQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        let is_cross_checked = job.tally.as_ref().is_some_and(|tally| tally.cross_check.is_some());
        !verify || units_are_checked(job) && is_cross_checked
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        may_hold(std::slice::from_ref(self), unit)
    }

    fn stake(&self, disputed: &Job) -> Stake {
        stake(std::slice::from_ref(self), disputed)
    }
}

impl CheckJob for SuiteQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        may_hold(&self.counts, unit)
    }

    fn stake(&self, disputed: &Job) -> Stake {
        stake(&self.counts, disputed)
    }
}

fn may_hold(counts: &[PerftQuestion], unit: &Unit) -> bool {
    let of_positions = |unit: &CountUnit| Some((*positions_of(unit).ok()?.first()?, unit.depth));
    let of_parts = |unit: &PartsUnit| Some((root_of(unit).ok()?, unit.depth));
    let subtree = unit.arm().and_then(of_positions).or_else(|| unit.arm().and_then(of_parts));
    let of_slice = |unit: &SliceUnit| Some((slice_of(unit).ok()?.0, unit.depth));
    let subtree = subtree.or_else(|| unit.arm().and_then(of_slice));
    let Some((position, depth)) = subtree else { return false };
    counts.iter().flat_map(Perft::try_from).any(|perft| {
        let deepest_split = automatic_plies(perft.depth).max(perft.split.unwrap_or(0));
        plies_down_to(&perft, &position, depth).is_some_and(|plies| plies <= deepest_split)
    })
}

/// How far below the root of `perft` a count of `depth` plies from `position` lies, unless it surely
/// is no part of it.
fn plies_down_to(perft: &Perft, position: &Position, depth: u32) -> Option<u32> {
    let root = &perft.root;
    let plies = perft.depth.checked_sub(depth)?;
    let may_be_below = (position.turn() == root.turn()) == (plies % 2 == 0)
        && position.walls().len() <= root.walls().len() + plies as usize
        && (may_lead_to(root, position) || may_lead_to(root, &position.mirrored()));
    may_be_below.then_some(plies)
}

/// Where two totals of one count differ, any job that has that count may have the wrong one.
fn stake(counts: &[PerftQuestion], disputed: &Job) -> Stake {
    let difference = disputed.dispute.as_ref().and_then(Sum::arm::<CountDifference>);
    let Some((difference, question)) = difference.zip(disputed.question.as_ref()) else {
        return Stake::None;
    };
    let is_of_totals =
        difference.between_methods || disputed.tally.as_ref().is_some_and(Tally::is_contradicted);
    let smallest = position_of(&difference.board, &difference.fen).ok().filter(|_| is_of_totals);
    let Some(smallest) = smallest else { return Stake::None };

    let suspects = |counts: &[PerftQuestion]| -> Vec<(Position, u32)> {
        let counts = counts.iter().flat_map(Perft::try_from);
        counts
            .filter(|perft| plies_down_to(perft, &smallest, difference.depth).is_some())
            .map(|perft| (perft.root.canonical(), perft.depth))
            .collect()
    };
    let theirs = suspects(counts_in(question));
    let is_shared = suspects(counts).iter().any(|ours| theirs.contains(ours));
    if is_shared { Stake::Verify } else { Stake::None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::of_unit;

    #[test]
    fn malformed_answers_are_refused() {
        let unit = |depth| count_unit(Method::Tree, depth, &[Position::default(); 2]);
        let fits =
            |depth, counts: Counts| of_unit(&unit(depth)).check_answer(&counts.into()).is_ok();
        assert!(fits(1, Counts::new(&[131, 133])));
        assert!(fits(40, Counts::new(&[u128::MAX, 0])));
        assert!(fits(40, Counts::overflowed()));
        assert!(!fits(1, Counts::new(&[131])));
        assert!(!fits(1, Counts::new(&[131, 134])));
        assert!(!fits(1, Counts::overflowed()));
        assert!(!fits(40, Counts { high: vec![0, 0], ..Counts::new(&[1, 1]) }));
        assert!(!fits(40, Counts { high: vec![1], ..Counts::new(&[1, 1]) }));
        assert!(of_unit(&unit(1)).check_answer(&Answer::default()).is_err());
    }
}
