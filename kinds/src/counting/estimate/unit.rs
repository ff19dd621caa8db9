//! A unit is the random lines of one seed. Its arithmetic is exactly rounded, so it has one right answer.

use qfarm_engine::perft::Estimate;
use qfarm_proto::pb::{Answer, EstimateUnit, Method, Moments, Unit};
use qfarm_proto::{Invalid, UnitKey, position_of};
use qfarm_rules::{MAX_DEPTH, MoveSet, Position};

use crate::contract::check::answer_as;
use crate::positions::describe;
use crate::{Assignment, CheckUnit, Compute, ComputeError, Narrowed, UnitKind, Words, keys};

const MOST_LINES: u64 = 1 << 26;
/// One rare line may count for far more than the whole, though not for so many times as much.
const MOST_EXCESS: f64 = 1e12;

pub(crate) fn estimate_unit(root: &Position, depth: u32, seed: u64, lines: u64) -> Unit {
    EstimateUnit { board: root.board().to_string(), fen: root.fen(), depth, seed, lines }.into()
}

/// They are written with the fewest digits that read back the same.
pub(crate) fn moments_of(estimate: Estimate) -> Answer {
    Moments { mean: format!("{:e}", estimate.mean), squares: format!("{:e}", estimate.squares) }
        .into()
}

/// What an answer to a unit of so many `lines` says.
pub(super) fn estimate_of(answer: &Answer, lines: u64) -> Result<Estimate, Invalid> {
    let Moments { mean, squares } = answer_as(answer)?;
    let read = |text: &str| {
        let is_proper =
            |number: &f64| (0.0..f64::INFINITY).contains(number) && format!("{number:e}") == text;
        text.parse().ok().filter(is_proper).ok_or_else(|| Invalid::because("a moment is malformed"))
    };
    Ok(Estimate { lines, mean: read(mean)?, squares: read(squares)? })
}

fn root_of(unit: &EstimateUnit) -> Result<Position, Invalid> {
    if unit.depth > MAX_DEPTH || !(2..=MOST_LINES).contains(&unit.lines) {
        return Err(Invalid::because("the unit's depth or size is out of range"));
    }
    position_of(&unit.board, &unit.fen)
}

impl UnitKind for EstimateUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'k', root_of(self).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Estimate
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl Compute for EstimateUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &EstimateUnit { depth, lines, seed, .. } = self;
        Ok(moments_of(Estimate::new(&root_of(self)?, depth, lines, seed, assignment.control)?))
    }
}

impl CheckUnit for EstimateUnit {
    fn check(&self) -> Result<(), Invalid> {
        root_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let Estimate { mean, squares, .. } = estimate_of(answer, self.lines)?;
        let greatest =
            MOST_EXCESS * (MoveSet::MAX_LEN as f64).powi(self.depth.min(MAX_DEPTH) as i32);
        let is_possible = mean <= greatest && squares.sqrt() <= greatest;
        is_possible.then_some(()).ok_or_else(|| Invalid::because("no lines come to so much"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

/// Such as `1024 random lines of 8 plies from the start of 9x9 with 10 walls, with seed 3`.
impl Words for EstimateUnit {
    fn words(&self) -> String {
        let EstimateUnit { lines, depth, seed, .. } = self;
        let root = describe(root_of(self));
        format!("{lines} random lines of {depth} plies from {root}, with seed {seed}")
    }
}
