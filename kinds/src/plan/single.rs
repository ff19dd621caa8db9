use prost::Message;
use qfarm_proto::pb::{Answer, Method, Outcome, Unit};

use super::{Agenda, Handling, Plan, Progress, Setback, UnitStates};

/// One step in narrowing a dispute: a single unit, with an empty outcome.
pub struct Single {
    /// What a worker must offer.
    pub method: Method,
    /// The unit.
    pub unit: Unit,
}

impl Plan for Single {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(1)
    }

    fn unit(&self, _: u32) -> Option<Unit> {
        Some(self.unit.clone())
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(self.method))
    }

    fn absorb(&mut self, _: u32, _: &Answer) {}

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        Progress { bytes: self.unit.encoded_len(), ..Progress::default() }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(Outcome::default())
    }
}
