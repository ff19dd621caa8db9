use qfarm_proto::pb::{
    Answer, GameUnit, Job, MatchQuestion, ScoredGame, ScoredGames, SelfPlayQuestion, SelfPlayUnit,
    Unit,
};
use qfarm_proto::{Invalid, Sum};

use super::self_play::{MOST_GAMES_PER_UNIT, check_self_play, has_unit};
use super::unit::pairing_of;
use super::{result_of, scores_of};
use crate::contract::check::{answer_as, units_are_checked};
use crate::positions::MOST_NODES;
use crate::{CheckJob, CheckUnit, Narrowed, Stake};

const MAX_SCORED_GAME_BYTES: usize = 4096;

impl CheckUnit for GameUnit {
    fn check(&self) -> Result<(), Invalid> {
        pairing_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        result_of(self, answer_as(answer)?).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for SelfPlayUnit {
    fn check(&self) -> Result<(), Invalid> {
        check_self_play(self.games, MOST_GAMES_PER_UNIT, self.nodes)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let ScoredGames { games, nodes } = answer_as(answer)?;
        let is_short = |ScoredGame { board, fen, moves, scores }: &ScoredGame| {
            board.len() + fen.len() + moves.len() + scores.len() <= MAX_SCORED_GAME_BYTES
        };
        if games.len() != self.games as usize || *nodes > MOST_NODES || !games.iter().all(is_short)
        {
            return Err(Invalid::because("the games are out of range"));
        }
        games.iter().try_for_each(|game| scores_of(game).map(drop))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

/// Only its moves and results are checked, against the rules, so it has no part in any dispute.
impl CheckJob for MatchQuestion {
    fn suffices(&self, _: &Job, verify: bool) -> bool {
        !verify
    }

    fn may_hold(&self, _: &Unit) -> bool {
        false
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}

impl CheckJob for SelfPlayQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        unit.arm().is_some_and(|unit| has_unit(self, unit))
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}
