//! The right counts. Those that are worth keeping are jobs of the farm.

use qfarm_engine::perft::Costs;
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::Perft;
use qfarm_proto::pb::{SubmitRequest, outcome};
use qfarm_rules::{Move, Notation, Position};

use crate::commands::asking::unknown_kind;
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::farm::Farm;
use crate::follow::follow;

/// A count that takes no more seconds than this is made on the spot.
const TRIFLE: f64 = 0.2;
const MEMORY: usize = 32 << 20;

pub(super) struct Oracle<'f> {
    farm: &'f mut Farm,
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
        let question = Some(Perft::new(*position, depth).into());
        let request = SubmitRequest { question, ..SubmitRequest::default() };
        let job = self.farm.call(async |to| to.jobs().submit(request.clone()).await).await?;
        let job = follow(self.farm, job, Notation::Modern).await?.job;
        self.farm.forget_job();
        let Some(outcome::Kind::Perft(divide)) = job.outcome.clone().and_then(|it| it.kind) else {
            return Err(unknown_kind(&job));
        };
        let lines = divide.lines.iter().map(|it| it.r#move.parse().ok().zip(it.nodes.parse().ok()));
        lines.collect::<Option<_>>().ok_or_else(|| unknown_kind(&job))
    }
}
