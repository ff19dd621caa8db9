use qfarm_proto::Sum;
use qfarm_proto::pb::{Answer, ToyAnswer, ToyQuestion, Unit};

use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

fn jobs() -> Vec<Sample> {
    let sample = |last, sum: &str| Sample::new(ToyQuestion { last }, Expected::Words(sum.into()));
    vec![sample(500, "41791750"), sample(1000, "333833500")]
}

fn falsify(_: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    Some(ToyAnswer { sum: answer.arm::<ToyAnswer>()?.sum + u64::from(error) }.into())
}
