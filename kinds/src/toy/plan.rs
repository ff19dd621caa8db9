use qfarm_proto::pb::{
    Answer, Failure, Method, Outcome, ToyAnswer, ToyOutcome, ToyQuestion, ToyUnit, Unit,
};

use crate::contract::check::answer_as;
use crate::plan::checked;
use crate::{Agenda, Handling, Plan, Planned, Planning, Progress, Setback, UnitStates};

const NUMBERS_PER_UNIT: u32 = 100;

impl Planned for ToyQuestion {
    fn plan(&self, _: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        Ok(Box::new(Squares { last: self.last, sum: 0 }))
    }
}

struct Squares {
    last: u32,
    sum: u64,
}

impl Plan for Squares {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.last.div_ceil(NUMBERS_PER_UNIT))
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let before = index * NUMBERS_PER_UNIT;
        Some(ToyUnit { first: before + 1, last: self.last.min(before + NUMBERS_PER_UNIT) }.into())
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(Method::Toy))
    }

    fn absorb(&mut self, _: u32, answer: &Answer) {
        if let Some(ToyAnswer { sum }) = checked(answer_as(answer)) {
            self.sum += sum;
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        Progress { so_far: self.outcome().ok(), ..Progress::default() }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(ToyOutcome { sum: self.sum }.into())
    }
}
