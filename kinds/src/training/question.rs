use qfarm_engine::play::Pairs;
use qfarm_proto::pb::{EvolveOutcome, EvolveQuestion, Outcome, Question, Round, Stage};
use qfarm_proto::{Invalid, Sum};
use qfarm_rules::Position;

use super::unit::{EDITION, check_edition, check_nodes, check_rate};
use crate::networks::named_by;
use crate::{Circumstances, OutcomeKind, QuestionKind, Repeats, Terms, TimeLimit, keys};

/// In one job.
pub const MAX_ROUNDS: u32 = 1000;
/// In one round.
pub const MAX_GAMES: u32 = 1_000_000;
/// The most rounds whose games are studied together, and the most times that each is.
pub const MAX_PASSES: u32 = 100;
/// In one trial.
pub const MAX_TRIAL_PAIRS: u32 = 100_000;

pub(super) fn check(question: &EvolveQuestion) -> Result<(), Invalid> {
    for (name, number, most) in [
        ("rounds", question.rounds, MAX_ROUNDS),
        ("games in a round", question.games, MAX_GAMES),
        ("rounds in its window", question.window, MAX_PASSES),
        ("epochs", question.epochs, MAX_PASSES),
        ("pairs in a trial", question.trial_pairs, MAX_TRIAL_PAIRS),
    ] {
        if !(1..=most).contains(&number) {
            return Err(Invalid(format!("a training has 1 to {most} {name}, not {number}")));
        }
    }
    check_nodes(question.nodes)?;
    check_nodes(question.trial_nodes)?;
    check_rate(question.rate)
}

/// How many rounds have had their verdict.
pub fn rounds_done(outcome: &EvolveOutcome) -> u32 {
    let is_done = |round: &&Round| matches!(round.stage(), Stage::Promoted | Stage::Rejected);
    outcome.rounds.iter().filter(is_done).count() as u32
}

/// Those that are counted so far, as the candidate sees them.
pub fn trial_pairs(round: &Round) -> Pairs {
    Pairs(std::array::from_fn(|halves| round.pairs.get(halves).copied().unwrap_or(0)))
}

impl QuestionKind for EvolveQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        check(self)?;
        Ok(keys::hashed(b'v', None, self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        check(self)?;
        if self.edition > 0 {
            check_edition(self.edition)?;
        }
        let version = circumstances.networks.choose(&self.version, &Position::default())?.version();
        Ok(vec![EvolveQuestion { version, edition: EDITION, ..*self }.into()])
    }

    fn terms(&self) -> Terms {
        let time_limit =
            TimeLimit::of_field(self.time_ms).map(|limit| TimeLimit { is_renewed: true, ..limit });
        let repeats = if time_limit.is_some() { Repeats::Never } else { Repeats::Always };
        Terms { time_limit, repeats, ..Terms::EXACT }
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

impl OutcomeKind for EvolveOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        let ended = |outcome: &EvolveOutcome| rounds_done(outcome) as usize;
        other.arm().is_some_and(|other: &EvolveOutcome| {
            let both = ended(self).min(ended(other));
            self.rounds[..both] == other.rounds[..both]
        })
    }

    fn abridged(&self) -> Outcome {
        let rounds =
            self.rounds.iter().map(|round| Round { stage: round.stage, ..Round::default() });
        EvolveOutcome { rounds: rounds.collect(), champion: None }.into()
    }
}
