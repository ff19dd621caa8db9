//! One divide of the engine's beside the right one.

use qfarm_rules::{Move, MoveName};
use qfarm_text::Spelling;
use qfarm_text::divide::Divide;

/// A count of the engine's that is not the rules'.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub(super) theirs: i128,
    pub(super) ours: u128,
}

impl Counts {
    /// `None` if they are equal.
    pub(super) fn of(theirs: i128, ours: u128) -> Option<Counts> {
        (u128::try_from(theirs) != Ok(ours)).then_some(Counts { theirs, ours })
    }

    /// The width of an integer that has wrapped or stuck at its limit, if that explains them.
    pub(super) fn overflow(self) -> Option<u32> {
        [32, 64].into_iter().find(|&bits| {
            let limit = 1_u128 << bits;
            let has_wrapped = (self.theirs as u128).wrapping_sub(self.ours).is_multiple_of(limit);
            let is_stuck = [limit - 1, limit / 2 - 1].contains(&(self.theirs as u128));
            self.ours >= limit / 2 && (has_wrapped || is_stuck)
        })
    }
}

/// How the lists of moves differ.
#[derive(Default)]
pub(super) struct Moves {
    pub(super) missing: Vec<Move>,
    pub(super) extra: Vec<MoveName>,
    pub(super) duplicated: Vec<Move>,
}

pub(super) enum Comparison {
    Equal,
    Moves(Moves),
    /// The moves are right, and the counts under these are not.
    Lines(Vec<(Move, Counts)>),
    /// Every line is right.
    Total(Counts),
    /// The engine has printed only a total.
    Unlisted(Counts),
}

pub(super) fn total_of(lines: &[(Move, u128)]) -> u128 {
    lines.iter().map(|&(_, nodes)| nodes).fold(0, u128::saturating_add)
}

pub(super) fn compare(
    theirs: &Divide,
    ours: &[(Move, u128)],
    depth: u32,
    Spelling { notation, board }: Spelling,
) -> Comparison {
    let sum = total_of(ours);
    let total = theirs.total.and_then(|total| Counts::of(total, sum));
    if theirs.lines.is_empty() && (theirs.total != Some(0) || depth > 1) {
        return total.map_or(Comparison::Equal, Comparison::Unlisted);
    }

    let mut moves = Moves::default();
    let mut lines = Vec::new();
    let is_too_deep =
        theirs.lines.iter().filter(|&&(_, count)| count > 1).count() > theirs.lines.len() / 2;
    let names: Vec<MoveName> = ours.iter().map(|&(mv, _)| notation.name_of(mv, board)).collect();
    for (&(mv, nodes), name) in ours.iter().zip(&names) {
        let counts =
            theirs.lines.iter().filter(|(given, _)| given == name).map(|&(_, count)| count);
        match counts.take(2).collect::<Vec<_>>()[..] {
            // A winning move has no lines under it, and need not be listed.
            [] if nodes == 0 => {}
            [] => moves.missing.push(mv),
            [count] if depth > 1 || count <= 1 || is_too_deep => {
                lines.extend(Counts::of(count, nodes).map(|counts| (mv, counts)));
            }
            _ => moves.duplicated.push(mv),
        }
    }
    let mut seen = std::collections::HashSet::new();
    let given = theirs.lines.iter().map(|&(name, _)| name);
    moves.extra = given.filter(|name| !names.contains(name) && seen.insert(*name)).collect();

    if moves.missing.len() + moves.extra.len() + moves.duplicated.len() > 0 {
        Comparison::Moves(moves)
    } else if !lines.is_empty() {
        Comparison::Lines(lines)
    } else {
        total.map_or(Comparison::Equal, Comparison::Total)
    }
}
