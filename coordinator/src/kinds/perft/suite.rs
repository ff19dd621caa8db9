//! Many counts as one job. Each has the plan, and so the units, that it would have alone.

use qfarm_proto::Perft;
use qfarm_proto::pb::{Answer, Difference, Failure, Method, Outcome, SuiteOutcome, Unit, outcome};

use super::{fault, past_limit, settle};
use crate::kinds::{Demand, Plan, Role};

pub(in crate::kinds) fn plan_suite(
    counts: Vec<Perft>,
    verify: bool,
    memory: usize,
) -> Result<Box<dyn Plan>, Failure> {
    let mut suite = Suite { counts: Vec::new(), units: Vec::new(), dispute: None };
    let mut bytes = 0;
    for (at, perft) in counts.into_iter().enumerate() {
        let in_row =
            |it: Failure| Failure { reason: format!("count {}: {}", at + 1, it.reason), ..it };
        let chosen = settle(perft, |_| true).map_err(past_limit).map_err(in_row)?[0];
        let plan = super::plan(chosen, verify, memory).map_err(in_row)?;
        bytes += plan.bytes();
        if bytes > memory {
            return Err(past_limit(format!(
                "the first {} counts would need {} MiB to split: take fewer, or raise --memory",
                at + 1,
                bytes >> 20
            )));
        }
        suite.counts.push(Count { plan, numbered: 0, absorbed: 0 });
        suite.number_new_units(at);
    }
    Ok(Box::new(suite))
}

struct Count {
    plan: Box<dyn Plan>,
    /// How many of its units have a number in the suite, and how many are absorbed.
    numbered: u32,
    absorbed: u32,
}

struct Suite {
    counts: Vec<Count>,
    /// For each unit, its count and its number there.
    units: Vec<(usize, u32)>,
    /// The count that its check has first contradicted.
    dispute: Option<usize>,
}

impl Suite {
    fn number_new_units(&mut self, at: usize) {
        let count = &mut self.counts[at];
        let new = count.numbered..count.plan.unit_count();
        count.numbered = new.end;
        self.units.extend(new.map(|index| (at, index)));
    }

    fn owner(&self, index: u32) -> (&dyn Plan, u32) {
        let (at, index) = self.units[index as usize];
        (&*self.counts[at].plan, index)
    }
}

impl Plan for Suite {
    fn method(&self) -> Method {
        Method::Tree
    }

    fn demand(&self, index: u32) -> Demand {
        let (plan, index) = self.owner(index);
        plan.demand(index)
    }

    fn unit_count(&self) -> u32 {
        self.units.len() as u32
    }

    fn unit(&self, index: u32) -> Unit {
        let (plan, index) = self.owner(index);
        plan.unit(index)
    }

    fn role(&self, index: u32) -> Role {
        let (plan, index) = self.owner(index);
        plan.role(index)
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let (at, index) = self.units[index as usize];
        let count = &mut self.counts[at];
        count.plan.absorb(index, answer);
        count.absorbed += 1;
        self.dispute = self.dispute.or(count.plan.dispute().map(|_| at));
        self.number_new_units(at);
    }

    fn nodes(&self) -> u128 {
        self.counts.iter().map(|count| count.plan.nodes()).fold(0, u128::saturating_add)
    }

    fn bytes(&self) -> usize {
        self.counts.iter().map(|count| count.plan.bytes()).sum()
    }

    fn steps(&self) -> (u64, u64) {
        let done = self.counts.iter().filter(|count| count.absorbed == count.numbered);
        (done.count() as u64, self.counts.len() as u64)
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        let total = |count: &Count| match count.plan.outcome()?.kind {
            Some(outcome::Kind::Perft(perft)) => Ok(perft.nodes),
            _ => Err(fault("a count has no total")),
        };
        let nodes = self.counts.iter().map(total).collect::<Result<_, _>>()?;
        Ok(Outcome { kind: Some(outcome::Kind::Suite(SuiteOutcome { nodes })) })
    }

    fn dispute(&self) -> Option<Difference> {
        self.counts[self.dispute?].plan.dispute()
    }
}
