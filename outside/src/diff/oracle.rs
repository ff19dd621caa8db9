//! The right counts. Those that are worth keeping are jobs of the farm.

use qfarm_client::{Error, Farm, Request, Result};
use qfarm_engine::perft::Costs;
use qfarm_engine::{Control, InstructionSet};
use qfarm_kinds::counting::Perft;
use qfarm_proto::pb::{DivideLine, outcome};
use qfarm_rules::{Move, Position};

use crate::counts::Counter;

/// A count that takes no more seconds than this is made on the spot.
const TRIFLE: f64 = 0.2;
const MEMORY: usize = 32 << 20;

pub(super) struct Oracle<'f> {
    pub(super) farm: &'f mut Farm,
    counter: Counter,
}

impl<'f> Oracle<'f> {
    pub(super) fn new(farm: &'f mut Farm) -> Result<Oracle<'f>> {
        let counter = Counter::new(MEMORY, InstructionSet::best()).map_err(Error::failed)?;
        Ok(Oracle { farm, counter })
    }

    pub(super) async fn divide(
        &mut self,
        position: &Position,
        depth: u32,
    ) -> Result<Vec<(Move, u128)>> {
        if Costs::new(position, depth).tree <= TRIFLE {
            return self.counter.divide(position, depth, &Control::new()).map_err(Error::usage);
        }
        let job = self.farm.submit(Request::new(Perft::new(*position, depth).into())).await?;
        let job = self.farm.follow(job).await?.job;
        self.farm.forget_job();
        let unreadable = || Error::Failed(format!("job {} has ended with no divide", job.id));
        let Some(outcome::Kind::Perft(divide)) = job.outcome.and_then(|outcome| outcome.kind)
        else {
            return Err(unreadable());
        };
        let read = |line: &DivideLine| line.r#move.parse().ok().zip(line.nodes.parse().ok());
        divide.lines.iter().map(read).collect::<Option<_>>().ok_or_else(unreadable)
    }
}
