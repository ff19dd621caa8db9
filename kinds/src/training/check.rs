use qfarm_proto::pb::{
    Answer, EvolveQuestion, Job, PracticeUnit, StudyUnit, TrialResults, TrialUnit, Unit, unit,
};
use qfarm_proto::{Invalid, Sum};

use super::rounds_done;
use super::unit::{MOST_GAMES, blobs_of, check_nodes, check_rate};
use crate::blobs::written;
use crate::contract::check::{answer_as, units_are_checked};
use crate::{CheckJob, CheckUnit, Narrowed, Stake};

/// No game of practice has more plies.
const MOST_POSITIONS_PER_GAME: u64 = 200;

fn check_games(games: u32, nodes: u64) -> Result<(), Invalid> {
    if !(1..=MOST_GAMES).contains(&games) {
        return Err(Invalid::because("the unit's number of games is out of range"));
    }
    check_nodes(nodes)
}

impl CheckUnit for PracticeUnit {
    fn check(&self) -> Result<(), Invalid> {
        check_games(self.games, self.nodes)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let is_possible =
            written(answer)?.1.positions <= u64::from(self.games) * MOST_POSITIONS_PER_GAME;
        is_possible.then_some(()).ok_or_else(|| Invalid::because("the games cannot teach so much"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for StudyUnit {
    fn check(&self) -> Result<(), Invalid> {
        if self.state.is_empty() {
            check_rate(self.rate)?;
        }
        blobs_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        written(answer).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for TrialUnit {
    fn check(&self) -> Result<(), Invalid> {
        check_games(self.pairs, self.nodes)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let TrialResults { half_points } = answer_as(answer)?;
        let fits = half_points.len() == self.pairs as usize
            && half_points.iter().all(|&halves| halves <= 4);
        fits.then_some(()).ok_or_else(|| Invalid::because("the results are out of range"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckJob for EvolveQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        let outcome = job.outcome.as_ref().and_then(Sum::arm);
        outcome.is_some_and(|outcome| rounds_done(outcome) == self.rounds)
            && (!verify || units_are_checked(job))
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        match &unit.kind {
            Some(unit::Kind::Practice(unit)) => unit.nodes == self.nodes,
            Some(unit::Kind::Trial(unit)) => unit.nodes == self.trial_nodes,
            Some(unit::Kind::Study(_)) => true,
            _ => false,
        }
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}
