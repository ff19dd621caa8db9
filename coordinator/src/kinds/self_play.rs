//! Self-play. The games stay in the store's answers, and the outcome only counts them.

use qfarm_proto::Invalid;
use qfarm_proto::pb::{
    Answer, Failure, Method, Outcome, SelfPlayOutcome, SelfPlayQuestion, Unit, answer, outcome,
};
use qfarm_rules::{Player, Position};

use super::Plan;
use crate::evaluations::Evaluations;

/// So many units are asked for beyond those that are in, which bounds the memory of a replay.
const AHEAD: u32 = 4096;

pub(super) fn settle(
    question: &SelfPlayQuestion,
    evaluations: &Evaluations,
) -> Result<SelfPlayQuestion, Invalid> {
    question.check()?;
    let version = evaluations.get(&question.version, &Position::default())?.version();
    Ok(SelfPlayQuestion { version, ..*question })
}

pub(super) fn plan(
    question: &SelfPlayQuestion,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Invalid> {
    let question = settle(question, evaluations)?;
    Ok(Box::new(SelfPlay { question, absorbed: 0, nodes: 0, played: SelfPlayOutcome::default() }))
}

struct SelfPlay {
    question: SelfPlayQuestion,
    absorbed: u32,
    nodes: u128,
    played: SelfPlayOutcome,
}

impl Plan for SelfPlay {
    fn method(&self) -> Method {
        Method::SelfPlay
    }

    fn unit_count(&self) -> u32 {
        self.question.unit_count().min(self.absorbed + AHEAD)
    }

    fn unit(&self, index: u32) -> Unit {
        self.question.unit(index).unwrap_or_default()
    }

    fn absorb(&mut self, _: u32, answer: &Answer) {
        self.absorbed += 1;
        let Some(answer::Kind::ScoredGames(scored)) = &answer.kind else { return };
        self.nodes += u128::from(scored.nodes);
        for (game, _) in scored.games.iter().flat_map(|game| game.checked()) {
            let (played, winner) = (&mut self.played, game.end().winner());
            played.games += 1;
            played.plies += game.moves.len() as u64;
            played.player1_wins += u32::from(winner == Some(Player::One));
            played.player2_wins += u32::from(winner == Some(Player::Two));
        }
    }

    fn nodes(&self) -> u128 {
        self.nodes
    }

    fn bytes(&self) -> usize {
        size_of::<SelfPlay>()
    }

    fn steps(&self) -> (u64, u64) {
        (self.played.games.into(), self.question.games.into())
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        Ok(Outcome { kind: Some(outcome::Kind::SelfPlay(self.played)) })
    }
}
