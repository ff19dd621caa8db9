//! Many counts as one job. Each has the plan, and so the units, that it would have alone.

use qfarm_engine::perft::CountError;
use qfarm_proto::Sum;
use qfarm_proto::pb::{Answer, Failure, Outcome, PerftOutcome, SuiteOutcome};

use super::choice::settle;
use crate::counting::Perft;
use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::{Plan, Planning, Progress, Setback, Share, UnitStates};

pub(super) fn plan(counts: Vec<Perft>, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
    let mut parts = Parts::default();
    let mut suite = Suite { counts: Vec::new(), done: 0 };
    let mut bytes = 0;
    for (number, perft) in (1..).zip(counts) {
        if !planning.control.proceed() {
            return Err(Failure::limit(CountError::Cancelled));
        }
        let plan = settle(perft, |_| true)
            .map_err(Failure::from)
            .and_then(|jobs| super::plan(jobs[0], planning))
            .map_err(|why| Failure { reason: format!("count {number}: {}", why.reason), ..why })?;
        bytes += plan.progress(None).bytes;
        if bytes > planning.memory {
            return Err(Failure::limit(format!(
                "the first {number} counts would need {} MiB to split: take fewer, or raise --memory",
                bytes >> 20
            )));
        }
        suite.counts.push(parts.run(plan, None));
    }
    Ok(compose(parts, suite))
}

struct Suite {
    counts: Vec<PartId>,
    done: u64,
}

impl Director for Suite {
    fn part_ended(&mut self, _: &mut Parts, _: PartId, _: Option<&Answer>) {
        self.done += 1;
    }

    fn progress(&self, parts: &Parts, _: Option<UnitStates<'_>>) -> Progress {
        let steps = Share { part: self.done, whole: self.counts.len() as u64 };
        let mut all = Progress { steps, ..Progress::default() };
        for one in self.counts.iter().map(|&count| parts.progress(count, None)) {
            all.nodes = all.nodes.saturating_add(one.nodes);
            all.bytes += one.bytes;
        }
        all
    }

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback> {
        let mut outcomes: Vec<_> =
            self.counts.iter().map(|&count| parts.plan(count).outcome()).collect();
        // A dispute is told before any failure.
        if let Some(at) = outcomes.iter().position(|one| matches!(one, Err(Setback::Disputed(_)))) {
            return outcomes.swap_remove(at);
        }
        let total = |outcome: Result<Outcome, Setback>| match outcome?.arm::<PerftOutcome>() {
            Some(count) => Ok(count.nodes.clone()),
            None => Err(Setback::from(Failure::fault("a count has no total"))),
        };
        Ok(SuiteOutcome { nodes: outcomes.into_iter().map(total).collect::<Result<_, _>>()? }
            .into())
    }
}
