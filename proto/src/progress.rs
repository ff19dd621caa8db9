//! How far a job is, and how well checked.

use crate::pb::{Confirmation, Job, Question, SolveOutcome, question};

impl Question {
    /// The command that asks it.
    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            Some(question::Kind::Perft(_)) => "perft",
            Some(question::Kind::Analyze(_)) => "analyze",
            Some(question::Kind::Review(_)) => "review",
            Some(question::Kind::Solve(_)) => "solve",
            Some(question::Kind::Frontier(_)) => "frontier",
            Some(question::Kind::Suite(_)) => "suite",
            Some(question::Kind::Match(_)) => "match",
            Some(question::Kind::SelfPlay(_)) => "selfplay",
            None => "unknown",
        }
    }
}

impl Job {
    /// What a solve or a frontier has found, or has found so far.
    pub fn solutions(&self) -> Option<&SolveOutcome> {
        self.outcome.as_ref().or(self.so_far.as_ref())?.as_solve()
    }

    /// How much of it is done and how much there is, where that is known.
    pub fn share_done(&self) -> Option<(u64, u64)> {
        let tally = self.tally.as_ref();
        let (units, steps) = tally.map_or(((0, 0), (0, 0)), |tally| {
            // The other method's units come after the job's own.
            let check = tally.cross_check.unwrap_or_default();
            let units = (
                tally.units_done.saturating_add(check.units_done),
                tally.units.saturating_add(check.units),
            );
            (units, (tally.steps_done, tally.steps))
        });
        let of_time = |time_ms: u64| (time_ms > 0).then_some((self.spent_ms, time_ms));
        match self.question.as_ref()?.kind.as_ref()? {
            question::Kind::Perft(_) | question::Kind::Suite(_) => Some(units),
            question::Kind::Review(_) | question::Kind::Match(_) | question::Kind::SelfPlay(_) => {
                Some(steps)
            }
            question::Kind::Frontier(asked) => of_time(asked.time_ms).or(Some(steps)),
            question::Kind::Solve(asked) => {
                let long_unit = self.long_units.first();
                long_unit.map(|it| (it.millionths.into(), 1_000_000)).or(of_time(asked.time_ms))
            }
            question::Kind::Analyze(asked) => {
                let nodes = tally.and_then(|tally| tally.nodes.parse().ok()).unwrap_or(0);
                of_time(asked.time_ms).or((asked.nodes > 0).then_some((nodes, asked.nodes)))
            }
        }
    }

    /// How many of its units are checked and how many there are; or the same of its solutions.
    pub fn share_checked(&self) -> (u64, u64) {
        let Some(outcome) = self.solutions() else {
            return self.tally.as_ref().map_or((0, 0), |tally| (tally.checked(), tally.units));
        };
        let checked = outcome.solutions.iter().filter(|it| it.confirmation() != Confirmation::None);
        (checked.count() as u64, outcome.solved() as u64)
    }
}
