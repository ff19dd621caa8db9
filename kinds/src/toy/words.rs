use qfarm_proto::pb::{Job, ToyOutcome, ToyQuestion, ToyUnit};

use crate::contract::words::replays_differ;
use crate::{Diagram, Nodes, Report, Share, Words};

impl Words for ToyQuestion {
    fn words(&self) -> String {
        format!("sum of the first {} squares", self.last)
    }
}

impl Words for ToyOutcome {
    fn words(&self) -> String {
        self.sum.to_string()
    }
}

impl Words for ToyUnit {
    fn words(&self) -> String {
        format!("the squares of {} to {}", self.first, self.last)
    }
}

impl Report for ToyQuestion {
    fn command(&self) -> &'static str {
        "toy"
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Some(Share::of_units(job))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::SomeWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        replays_differ("a sum", job)
    }
}
