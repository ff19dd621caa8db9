use qfarm_proto::pb::{
    Answer, Failure, Method, Outcome, ScoredGames, SelfPlayOutcome, SelfPlayQuestion, Unit,
};
use qfarm_rules::Player;

use crate::contract::check::answer_as;
use crate::games::scores_of;
use crate::games::self_play::{self_play_unit, self_play_unit_count, settle_self_play};
use crate::plan::checked;
use crate::{Agenda, Handling, Plan, Planned, Planning, Progress, Setback, Share, UnitStates};

/// So many units are asked for beyond those that are in, which bounds the memory of a replay.
const AHEAD: u32 = 4096;

impl Planned for SelfPlayQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let question = settle_self_play(self, planning.networks)?;
        Ok(Box::new(SelfPlay {
            question,
            absorbed: 0,
            nodes: 0,
            played: SelfPlayOutcome::default(),
        }))
    }
}

struct SelfPlay {
    question: SelfPlayQuestion,
    absorbed: u32,
    nodes: u128,
    played: SelfPlayOutcome,
}

impl Plan for SelfPlay {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self_play_unit_count(&self.question).min(self.absorbed + AHEAD))
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        self_play_unit(&self.question, index).map(Into::into)
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        // An older worker would overlook the start.
        Some(Handling::by(if self.question.fen.is_empty() {
            Method::SelfPlay
        } else {
            Method::Tournament
        }))
    }

    fn absorb(&mut self, _: u32, answer: &Answer) {
        self.absorbed += 1;
        let Some(scored) = checked(answer_as::<ScoredGames>(answer)) else { return };
        self.nodes += u128::from(scored.nodes);
        for (game, _) in scored.games.iter().filter_map(|game| checked(scores_of(game))) {
            let winner = game.end().winner();
            self.played.games += 1;
            self.played.plies += game.moves.len() as u64;
            self.played.player1_wins += u32::from(winner == Some(Player::One));
            self.played.player2_wins += u32::from(winner == Some(Player::Two));
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        Progress {
            nodes: self.nodes,
            steps: Share { part: self.played.games.into(), whole: self.question.games.into() },
            so_far: (self.played.games > 0).then(|| self.played.into()),
            bytes: size_of::<SelfPlay>(),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(self.played.into())
    }
}
