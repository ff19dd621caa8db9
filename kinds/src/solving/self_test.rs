//! Each method must find what the coordinator finds, though it may get there in another way.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use qfarm_engine::solve::claims::Thesis;
use qfarm_engine::solve::shards::EDITION;
use qfarm_engine::solve::{Inquiry, Retrograde, Value};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{Answer, Bounds, ShardUnit, Values};
use qfarm_proto::{Sum, position_of, words};

use super::certificate::{Strategy, claims_unit};
use super::unit::{proof_unit, retrograde_unit};
use crate::self_test::{Case, Cases, Exam, tiny_position};

const PLIES: u32 = 9;

pub(crate) static RETROGRADE: Exam = Exam::Cases(LazyLock::new(|| {
    let mut case = Case::as_computed_here(retrograde_unit(&tiny_position()?, false))?;
    case.essence = values_in_any_order;
    Ok(Cases::new(case, []))
}));

pub(crate) static PROOF: Exam = Exam::Cases(LazyLock::new(|| {
    let position = tiny_position()?;
    let inquiry = Inquiry {
        position,
        attacker: position.turn(),
        plies: PLIES,
        moves: position.legal_moves().into_iter().collect(),
        budget: 1 << 20,
        is_second_way: false,
    };
    let mut case = Case::as_computed_here(proof_unit(&inquiry))?;
    case.essence = wins_in_time;
    Ok(Cases::new(case, []))
}));

/// Workers vote on the bytes of shards, so here they must be the same.
pub(crate) static SHARDS: Exam = Exam::Cases(LazyLock::new(|| {
    let position = tiny_position()?;
    let unit = ShardUnit {
        board: position.board().to_string(),
        fen: position.fen(),
        edition: EDITION,
        layer: 2,
        ranks: 8,
        block_ranks: 4,
        ..ShardUnit::default()
    };
    let mut case = Case::as_computed_here(unit.into())?;
    case.may_be_declined = true;
    Ok(Cases::new(case, []))
}));

/// Likewise those of claims. With one wall in hand the next layer is of races, so no blob is read.
pub(crate) static CLAIMS: Exam = Exam::Cases(LazyLock::new(|| {
    let position = position_of("3x4", " /  / a2 b3 / 1 0 / 2")?;
    let solution =
        Retrograde::new(InstructionSet::best()).solve(&position, &Control::new(), |_| {})?;
    let thesis = Thesis { root: position, wins: solution.moves[0].1 == Value::Loss };
    let unit = claims_unit(&thesis, 0, 0..=u128::MAX, None, Strategy::Tables(None), 1);
    let mut case = Case::as_computed_here(unit)?;
    case.may_be_declined = true;
    Ok(Cases::new(case, []))
}));

fn values_in_any_order(answer: &Answer) -> Answer {
    let Some(values) = answer.arm::<Values>() else { return answer.clone() };
    let sorted = |moves: &str| words(moves.split(' ').collect::<BTreeSet<_>>());
    let essence = Values {
        wins: sorted(&values.wins),
        draws: sorted(&values.draws),
        losses: sorted(&values.losses),
        ..Values::default()
    };
    essence.into()
}

fn wins_in_time(answer: &Answer) -> Answer {
    let Some(bounds) = answer.arm::<Bounds>() else { return answer.clone() };
    let plies = bounds.plies.iter().map(|&plies| (plies <= PLIES).into()).collect();
    Bounds { plies, ..Bounds::default() }.into()
}

#[cfg(test)]
mod tests {
    use qfarm_blobs::BlobName;
    use qfarm_proto::pb::{Method, Written};

    use super::*;
    use crate::self_test::SelfTest;
    use crate::{Equipment, Workbench};

    /// Workers of one edition must agree on every byte. If this changes, so must the edition.
    #[test]
    fn the_bytes_of_a_shard_are_those_of_its_edition() {
        let task = &SelfTest::new([Method::Shards].into_iter()).unwrap().tasks()[0];
        let answer = Workbench::new(Equipment::new(1, 0)).answer(task, &Control::new()).unwrap();
        let name = BlobName::from_bytes(&answer.arm::<Written>().unwrap().blob).unwrap();
        assert_eq!((EDITION, &name.to_string()[..16]), (1, "805a02f090eeb5dc"));
    }
}
