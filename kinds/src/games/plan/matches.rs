//! Pairs of games are counted in the order of their openings, and not as they come in: short games
//! come first, and a sequential test must not be swayed by that.

use std::collections::BTreeMap;

use qfarm_engine::play::Pairs;
use qfarm_proto::pb::{
    Answer, Effort, Failure, Forfeit, MatchOutcome, MatchQuestion, Method, Outcome, PlayedGame,
    Unit,
};
use qfarm_proto::printable;
use qfarm_rules::Player;

use crate::contract::check::answer_as;
use crate::games::question::settle_match;
use crate::games::{
    Evidence, Fixture, contestants_in, game_count, game_unit, host_of, is_forfeit, pair_counts,
    pairings_of, result_of,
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
        let scores = vec![score; pairings_of(&question).len()];
        Ok(Box::new(Match {
            host: host_of(&question),
            question,
            early: BTreeMap::new(),
            counted: 0,
            scores,
        }))
    }
}

struct Match {
    question: MatchQuestion,
    host: Option<u64>,
    /// By their numbers, the games that wait for earlier ones, or for the other of their pair.
    early: BTreeMap<u32, Played>,
    counted: u32,
    /// One for each pairing.
    scores: Vec<MatchOutcome>,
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

    /// Returns the half points of the first of its pairing.
    fn count(&mut self, number: u32, played: Played) -> usize {
        let Played { game, plies, winner } = played;
        let forfeits_kept = FORFEITS_KEPT.div_ceil(self.scores.len());
        let score = &mut self.scores[Fixture::of(&self.question, number).pairing];
        if game.scale > 0 {
            score.least_scale =
                if score.least_scale == 0 { game.scale } else { score.least_scale.min(game.scale) };
            score.most_scale = score.most_scale.max(game.scale);
        }
        let first = Player::ALL[number as usize % 2];
        for (player, effort) in Player::ALL.into_iter().zip(&game.efforts) {
            let sum = &mut score.efforts[usize::from(player != first)];
            sum.moves = sum.moves.saturating_add(effort.moves);
            sum.time_us = sum.time_us.saturating_add(effort.time_us);
            sum.longest_us = sum.longest_us.max(effort.longest_us);
            sum.overruns = sum.overruns.saturating_add(effort.overruns);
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
            score.forfeits.truncate(forfeits_kept);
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
        let pairs = Pairs(pair_counts(&self.scores[0]));
        self.question.test.is_some_and(|test| Evidence::of(test, &pairs).verdict().is_some())
    }

    fn so_far(&self) -> MatchOutcome {
        if let [score] = &self.scores[..] {
            return score.clone();
        }
        let sum = |of: fn(&MatchOutcome) -> u32| self.scores.iter().map(of).sum();
        MatchOutcome {
            wins: sum(|score| score.wins),
            draws: sum(|score| score.draws),
            losses: sum(|score| score.losses),
            pairings: self.scores.clone(),
            ..MatchOutcome::default()
        }
    }

    /// A worker without it would overlook some field, and not say so.
    fn method_for(&self, game: u32) -> Method {
        let MatchQuestion { resignation, truce, openings, .. } = &self.question;
        let is_drawn = Fixture::of(&self.question, game).number as usize / 2 >= openings.len();
        let mut contestants = contestants_in(&self.question);
        if self.host.is_some() {
            Method::Outside
        } else if is_drawn
            || resignation.or(*truce).is_some()
            || contestants.clone().any(|side| side.clock_ms > 0)
        {
            Method::Tournament
        } else if contestants.any(|side| side.workers > 0) {
            Method::Team
        } else {
            Method::Match
        }
    }
}

impl Plan for Match {
    fn agenda(&mut self) -> Agenda {
        let unit_count = game_count(&self.question).min(self.counted + AHEAD);
        Agenda { has_ended: self.is_decided(), ..Agenda::of(unit_count) }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        game_unit(&self.question, index).map(Into::into)
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        Some(Handling::awaited(Demand {
            rank: index.to_be_bytes().into(),
            host: self.host.unwrap_or(0),
            ..Demand::by(self.method_for(index))
        }))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(played) = self.read(index, answer) else { return };
        self.early.insert(index, played);
        while let next = self.counted
            && self.early.range(next..next + 2).count() == 2
            && !self.is_decided()
        {
            let later = self.early.split_off(&(next + 2));
            let pair = std::mem::replace(&mut self.early, later);
            debug_assert_eq!(pair.len(), 2, "no earlier game waits");
            let halves: usize =
                pair.into_iter().map(|(number, game)| self.count(number, game)).sum();
            self.scores[Fixture::of(&self.question, next).pairing].pairs[halves] += 1;
            self.counted += 2;
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let played = self.counted;
        let openings = self.question.openings.iter();
        Progress {
            steps: Share { part: played.into(), whole: game_count(&self.question).into() },
            bytes: openings.map(|moves| size_of::<String>() + moves.len()).sum(),
            so_far: (played > 0).then(|| self.so_far().into()),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(self.so_far().into())
    }
}
