use qfarm_proto::pb::{Outcome, Question, ToyOutcome, ToyQuestion};
use qfarm_proto::{Invalid, Sum};

use crate::{Circumstances, OutcomeKind, QuestionKind, Terms, keys};

/// The sum then fits in 64 bits.
pub(super) const GREATEST: u32 = 1_000_000;

impl QuestionKind for ToyQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        if !(1..=GREATEST).contains(&self.last) {
            return Err(Invalid(format!("the last number must be 1 to {GREATEST}")));
        }
        Ok(keys::hashed(b'?', None, self))
    }

    fn settle(&self, _: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        self.key()?;
        Ok(vec![(*self).into()])
    }

    fn terms(&self) -> Terms {
        Terms::EXACT
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn abridged(&self) -> Question {
        (*self).into()
    }
}

impl OutcomeKind for ToyOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        (*self).into()
    }
}
