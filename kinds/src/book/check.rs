use qfarm_book::Finding;
use qfarm_proto::pb::{Answer, BookUnit, GrowQuestion, Job, Unit};
use qfarm_proto::{Invalid, words};

use super::unit::{answered, errands_of};
use crate::positions::describe;
use crate::{CheckJob, CheckUnit, Narrowed, Stake};

impl CheckUnit for BookUnit {
    fn check(&self) -> Result<(), Invalid> {
        errands_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        answered(self, answer).map(drop)
    }

    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed {
        let [first, second] =
            [first, second].map(|answer| answered(self, answer).unwrap_or_default());
        let Some((first, second)) =
            first.iter().zip(&second).find(|(first, second)| first != second)
        else {
            return Narrowed::whole(self);
        };
        let scores = |finding: &Finding| {
            words(
                finding
                    .moves
                    .iter()
                    .take(3)
                    .map(|(mv, own)| format!("{mv} {}", own.value().score())),
            )
        };
        let position = describe(Ok(first.position));
        Narrowed::in_words(format!(
            "a search of {position}: {} against {}",
            scores(first),
            scores(second)
        ))
    }
}

impl CheckJob for GrowQuestion {
    fn suffices(&self, _: &Job, _verify: bool) -> bool {
        true
    }

    /// It keeps no answer that it has absorbed.
    fn may_hold(&self, _: &Unit) -> bool {
        false
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}
