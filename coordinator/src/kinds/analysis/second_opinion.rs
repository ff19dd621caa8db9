//! An analysis with a shorter one by the other method beside it.

use qfarm_proto::pb::{
    AnalysisLine, AnalyzeQuestion, Answer, Failure, Method, Outcome, Unit, outcome,
};

use crate::kinds::{Demand, Plan, Role};

/// About how many nodes take as long as a playout, and how many playouts a millisecond has room for.
const NODES_PER_PLAYOUT: u64 = 8;
const PLAYOUTS_PER_MS: u64 = 120;
/// The second opinion takes about this fraction of the first's effort, within limits in playouts. The
/// third figure is for a first that is limited by depth.
const SHARE: u64 = 4;
const PLAYOUTS: (u64, u64, u64) = (1024, 1 << 24, 1 << 15);
/// The moves that MCTS shows, which cost it nothing more; and the fewest that the search does.
const LINES: (u32, u32) = (20, 3);

/// What the other method is asked.
pub(super) fn question_of(first: &AnalyzeQuestion) -> AnalyzeQuestion {
    let limits = [
        (first.time_ms > 0).then(|| first.time_ms.saturating_mul(PLAYOUTS_PER_MS) / SHARE),
        (first.nodes > 0)
            .then(|| first.nodes / SHARE / if first.mcts { 1 } else { NODES_PER_PLAYOUT }),
    ];
    let playouts =
        limits.into_iter().flatten().min().unwrap_or(PLAYOUTS.2).clamp(PLAYOUTS.0, PLAYOUTS.1);
    AnalyzeQuestion {
        game: first.game.clone(),
        lines: first.lines.max(if first.mcts { LINES.1 } else { LINES.0 }),
        nodes: playouts * if first.mcts { NODES_PER_PLAYOUT } else { 1 },
        repeatable: true,
        version: first.second_opinion.clone(),
        mcts: !first.mcts,
        seed: first.seed,
        ..AnalyzeQuestion::default()
    }
}

/// The units of both, numbered as they come up.
pub(super) struct Both {
    plans: [Box<dyn Plan>; 2],
    /// Of each unit: its plan, and its number there.
    owners: Vec<(usize, u32)>,
    /// The reverse.
    numbers: [Vec<u32>; 2],
}

impl Both {
    pub(super) fn new(first: Box<dyn Plan>, second: Box<dyn Plan>) -> Both {
        let mut both =
            Both { plans: [first, second], owners: Vec::new(), numbers: Default::default() };
        both.number_new_units();
        both
    }

    fn number_new_units(&mut self) {
        for (owner, numbers) in self.numbers.iter_mut().enumerate() {
            for index in numbers.len() as u32..self.plans[owner].unit_count() {
                numbers.push(self.owners.len() as u32);
                self.owners.push((owner, index));
            }
        }
    }

    fn ask<T>(&self, index: u32, ask: impl Fn(&dyn Plan, u32) -> T) -> T {
        let (owner, index) = self.owners[index as usize];
        ask(&*self.plans[owner], index)
    }

    fn with_second(&self, mut first: Outcome) -> Outcome {
        if let (Some(outcome::Kind::Analyze(first)), Some(outcome::Kind::Analyze(second))) =
            (&mut first.kind, self.plans[1].so_far().and_then(|it| it.kind))
        {
            first.second_opinion = second.lines;
        }
        first
    }
}

impl Plan for Both {
    fn method(&self) -> Method {
        self.plans[usize::from(self.plans[0].has_ended())].method()
    }

    fn demand(&self, index: u32) -> Demand {
        self.ask(index, |plan, index| plan.demand(index))
    }

    fn unit_count(&self) -> u32 {
        self.owners.len() as u32
    }

    fn unit(&self, index: u32) -> Unit {
        self.ask(index, |plan, index| plan.unit(index))
    }

    fn role(&self, index: u32) -> Role {
        self.ask(index, |plan, index| plan.role(index))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let (owner, index) = self.owners[index as usize];
        self.plans[owner].absorb(index, answer);
        self.number_new_units();
    }

    fn take_dropped(&mut self) -> Vec<u32> {
        let plans = self.plans.iter_mut().zip(&self.numbers);
        plans
            .flat_map(|(plan, numbers)| {
                plan.take_dropped().into_iter().map(|it| numbers[it as usize])
            })
            .collect()
    }

    fn nodes(&self) -> u128 {
        self.plans[0].nodes()
    }

    fn bytes(&self) -> usize {
        self.plans.iter().map(|plan| plan.bytes()).sum()
    }

    fn has_ended(&self) -> bool {
        self.plans.iter().all(|plan| plan.has_ended())
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn depths(&self) -> Vec<AnalysisLine> {
        self.plans[0].depths()
    }

    fn so_far(&self) -> Option<Outcome> {
        self.plans[0].so_far().map(|it| self.with_second(it))
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        self.plans[0].outcome().map(|it| self.with_second(it))
    }
}
