//! Pairs of games are counted in the order of their openings, and not as they come in: short games
//! come first, and a sequential test must not be swayed by that.

use std::collections::BTreeMap;

use qfarm_engine::play::{Pairs, Sprt};
use qfarm_proto::pb::{
    Answer, Effort, Failure, Forfeit, MatchOutcome, MatchQuestion, Method, Outcome, PlayedGame,
    SequentialTest, Unit,
};
use qfarm_proto::printable;
use qfarm_rules::Player;

use crate::contract::check::answer_as;
use crate::games::question::settle_match;
use crate::games::{
    game_count, game_unit, games_played, host_of, is_forfeit, pair_counts, result_of,
};
use crate::plan::checked;
use crate::{
    Agenda, Demand, Handling, Plan, Planned, Planning, Progress, Setback, Share, UnitStates,
};

/// So many games are asked for beyond those that are counted.
const AHEAD: u32 = 1024;
const FORFEITS_KEPT: usize = 100;

impl Planned for MatchQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let question = settle_match(self, planning.networks)?;
        let score = MatchOutcome {
            pairs: vec![0; 5],
            efforts: vec![Effort::default(); 2],
            forfeit_counts: vec![0; 2],
            ..MatchOutcome::default()
        };
        Ok(Box::new(Match { host: host_of(&question), question, early: BTreeMap::new(), score }))
    }
}

struct Match {
    question: MatchQuestion,
    host: Option<u64>,
    /// By their numbers, the games that wait for earlier ones, or for the other of their pair.
    early: BTreeMap<u32, Played>,
    score: MatchOutcome,
}

struct Played {
    game: PlayedGame,
    plies: u32,
    winner: Option<Player>,
}

impl Match {
    fn read(&self, number: u32, answer: &Answer) -> Option<Played> {
        let game: &PlayedGame = checked(answer_as(answer))?;
        let (whole, winner) = checked(result_of(&game_unit(&self.question, number)?, game))?;
        Some(Played { game: game.clone(), plies: whole.moves.len() as u32, winner })
    }

    /// Returns the half points of the first contestant.
    fn count(&mut self, number: u32, played: Played) -> usize {
        let Played { game, plies, winner } = played;
        let score = &mut self.score;
        let first = Player::ALL[number as usize % 2];
        for (player, effort) in Player::ALL.into_iter().zip(&game.efforts) {
            let sum = &mut score.efforts[usize::from(player != first)];
            sum.moves = sum.moves.saturating_add(effort.moves);
            sum.time_us = sum.time_us.saturating_add(effort.time_us);
            sum.longest_us = sum.longest_us.max(effort.longest_us);
        }
        if is_forfeit(game.end()) {
            let by_first = winner != Some(first);
            score.forfeit_counts[usize::from(!by_first)] += 1;
            score.forfeits.push(Forfeit {
                game: number + 1,
                by_first,
                ply: plies + 1,
                end: game.end,
                reason: printable(&game.reason),
            });
            score.forfeits.truncate(FORFEITS_KEPT);
        }
        let (results, halves) = match winner {
            Some(winner) if winner == first => (&mut score.wins, 2),
            Some(_) => (&mut score.losses, 0),
            None => (&mut score.draws, 1),
        };
        *results += 1;
        halves
    }

    fn is_decided(&self) -> bool {
        self.question.test.is_some_and(|SequentialTest { elo0, elo1, risk }| {
            let test = Sprt { elo0, elo1, alpha: risk, beta: risk };
            test.verdict(&Pairs(pair_counts(&self.score))).is_some()
        })
    }
}

impl Plan for Match {
    fn agenda(&mut self) -> Agenda {
        let unit_count = game_count(&self.question).min(games_played(&self.score) + AHEAD);
        Agenda { has_ended: self.is_decided(), ..Agenda::of(unit_count) }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        game_unit(&self.question, index).map(Into::into)
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        let is_simulated = [&self.question.first, &self.question.second]
            .into_iter()
            .flatten()
            .any(|contestant| contestant.workers > 0);
        let method = match self.host {
            Some(_) => Method::Outside,
            // A worker without it would play on one thread, and not say so.
            None if is_simulated => Method::Team,
            None => Method::Match,
        };
        Some(Handling::awaited(Demand {
            rank: index.to_be_bytes().into(),
            host: self.host.unwrap_or(0),
            ..Demand::by(method)
        }))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(played) = self.read(index, answer) else { return };
        self.early.insert(index, played);
        while let next = games_played(&self.score)
            && self.early.range(next..next + 2).count() == 2
            && !self.is_decided()
        {
            let later = self.early.split_off(&(next + 2));
            let pair = std::mem::replace(&mut self.early, later);
            debug_assert_eq!(pair.len(), 2, "no earlier game waits");
            let halves: usize =
                pair.into_iter().map(|(number, game)| self.count(number, game)).sum();
            self.score.pairs[halves] += 1;
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let played = games_played(&self.score);
        let openings = self.question.openings.iter();
        Progress {
            steps: Share { part: played.into(), whole: game_count(&self.question).into() },
            bytes: openings.map(|moves| size_of::<String>() + moves.len()).sum(),
            so_far: (played > 0).then(|| self.score.clone().into()),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(self.score.clone().into())
    }
}
