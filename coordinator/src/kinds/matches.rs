//! Matches. Pairs of games are counted in the order of their openings, and not as they come in: short
//! games come first, and a sequential test must not be swayed by that.

use std::collections::BTreeMap;

use qfarm_engine::play::{Pairs, Sprt};
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{
    Answer, Contestant, Effort, Failure, Forfeit, MatchOutcome, MatchQuestion, Method, Outcome,
    PlayedGame, SequentialTest, Unit, answer, outcome,
};
use qfarm_proto::{Game, Invalid, printable, words};
use qfarm_rules::Player;

use super::{Demand, Plan};
use crate::evaluations::Evaluations;

/// So many games are asked for beyond those that are counted.
const AHEAD: u32 = 1024;
const FORFEITS_KEPT: usize = 100;

pub(super) fn settle(
    question: &MatchQuestion,
    evaluations: &Evaluations,
) -> Result<MatchQuestion, Invalid> {
    question.check()?;
    let games = (0..question.games()).step_by(2).flat_map(|number| question.game(number));
    let openings: Vec<Game> =
        games.map(|it| Ok(it.checked()?.0)).collect::<Result<_, Invalid>>()?;
    let start = openings[0].start;
    let settled = |contestant: &Contestant| {
        let version = match contestant.version.as_str() {
            _ if contestant.is_outside() => return Ok(Some(contestant.clone())),
            "" if contestant.mcts => Evaluation::Routes.version(),
            version => evaluations.get(version, &start)?.version(),
        };
        Ok::<_, Invalid>(Some(Contestant { version, ..contestant.clone() }))
    };
    let [first, second] = question.contestants()?.map(settled);
    Ok(MatchQuestion {
        first: first?,
        second: second?,
        board: start.board().to_string(),
        fen: start.fen(),
        openings: openings.iter().map(|it| words(&it.moves)).collect(),
        ..*question
    })
}

pub(super) fn plan(
    question: &MatchQuestion,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Invalid> {
    let question = settle(question, evaluations)?;
    let score = MatchOutcome {
        pairs: vec![0; 5],
        efforts: vec![Effort::default(); 2],
        forfeit_counts: vec![0; 2],
        ..MatchOutcome::default()
    };
    Ok(Box::new(Match { host: question.host(), question, early: BTreeMap::new(), score }))
}

struct Match {
    question: MatchQuestion,
    host: Option<u64>,
    /// Games that wait for earlier ones, or for the other of their pair.
    early: BTreeMap<u32, PlayedGame>,
    score: MatchOutcome,
}

impl Match {
    /// Returns the half points of the first contestant.
    fn count(&mut self, number: u32) -> usize {
        let (played, score) = (self.early.remove(&number).unwrap_or_default(), &mut self.score);
        let result = self.question.game(number).and_then(|unit| unit.result(&played).ok());
        let (plies, winner) = result.map_or((0, None), |(game, winner)| (game.moves.len(), winner));
        let first = Player::ALL[number as usize % 2];
        for (player, effort) in Player::ALL.into_iter().zip(&played.efforts) {
            let sum = &mut score.efforts[usize::from(player != first)];
            sum.moves = sum.moves.saturating_add(effort.moves);
            sum.time_us = sum.time_us.saturating_add(effort.time_us);
            sum.longest_us = sum.longest_us.max(effort.longest_us);
        }
        if played.end().is_forfeit() {
            let (by_first, reason) = (winner != Some(first), printable(&played.reason));
            let (game, ply) = (number + 1, plies as u32 + 1);
            score.forfeit_counts[usize::from(!by_first)] += 1;
            score.forfeits.push(Forfeit { game, by_first, ply, end: played.end, reason });
            score.forfeits.truncate(FORFEITS_KEPT);
        }
        let (tally, halves) = match winner {
            Some(winner) if winner == first => (&mut score.wins, 2),
            Some(_) => (&mut score.losses, 0),
            None => (&mut score.draws, 1),
        };
        *tally += 1;
        halves
    }
}

impl Plan for Match {
    fn method(&self) -> Method {
        if self.host.is_some() { Method::Outside } else { Method::Match }
    }

    fn demand(&self, index: u32) -> Demand {
        let (rank, host) = (index.to_be_bytes().into(), self.host.unwrap_or(0));
        Demand { rank, method: self.method(), memory: 0, host }
    }

    fn unit_count(&self) -> u32 {
        self.question.games().min(self.score.games() + AHEAD)
    }

    fn unit(&self, index: u32) -> Unit {
        self.question.game(index).map(Into::into).unwrap_or_default()
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        if let Some(answer::Kind::PlayedGame(played)) = &answer.kind {
            self.early.insert(index, played.clone());
        }
        while let next = self.score.games()
            && self.early.range(next..next + 2).count() == 2
            && !self.has_ended()
        {
            let halves = self.count(next) + self.count(next + 1);
            self.score.pairs[halves] += 1;
        }
    }

    fn nodes(&self) -> u128 {
        0
    }

    fn bytes(&self) -> usize {
        self.question.openings.iter().map(|it| size_of::<String>() + it.len()).sum()
    }

    fn has_ended(&self) -> bool {
        self.question.test.is_some_and(|SequentialTest { elo0, elo1, risk }| {
            let test = Sprt { elo0, elo1, alpha: risk, beta: risk };
            test.verdict(&Pairs(self.score.pair_counts())).is_some()
        })
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn steps(&self) -> (u64, u64) {
        (self.score.games().into(), self.question.games().into())
    }

    fn so_far(&self) -> Option<Outcome> {
        self.outcome().ok().filter(|_| self.score.games() > 0)
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        Ok(Outcome { kind: Some(outcome::Kind::Match(self.score.clone())) })
    }
}
