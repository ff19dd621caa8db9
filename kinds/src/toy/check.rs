use qfarm_proto::pb::{Answer, Job, ToyAnswer, ToyQuestion, ToyUnit, Unit};
use qfarm_proto::{Invalid, Sum};

use super::question::GREATEST;
use crate::contract::check::{answer_as, units_are_checked};
use crate::{CheckJob, CheckUnit, Narrowed, Stake};

impl CheckUnit for ToyUnit {
    fn check(&self) -> Result<(), Invalid> {
        let is_in_range = 1 <= self.first && self.first <= self.last && self.last <= GREATEST;
        is_in_range.then_some(()).ok_or_else(|| Invalid::because("the numbers are out of range"))
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let &ToyAnswer { sum } = answer_as(answer)?;
        let most = u64::from(self.last - self.first + 1) * u64::from(self.last).pow(2);
        (sum <= most).then_some(()).ok_or_else(|| Invalid::because("the sum is too great"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckJob for ToyQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        unit.arm::<ToyUnit>().is_some_and(|unit| unit.last <= self.last)
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}
