use qfarm_proto::pb::{Answer, ToyAnswer, ToyUnit, Way};

use crate::{Assignment, CheckUnit, Compute, ComputeError};

impl Compute for ToyUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        self.check()?;
        let numbers = u64::from(self.first)..=self.last.into();
        let up_to = |last: u64| last * (last + 1) * (2 * last + 1) / 6;
        let sum = match assignment.way {
            Way::First => numbers.map(|number| number * number).sum(),
            Way::Second => up_to(*numbers.end()) - up_to(numbers.start() - 1),
        };
        Ok(ToyAnswer { sum }.into())
    }
}
