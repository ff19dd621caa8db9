use qfarm_proto::pb::{BookUnit, GrowOutcome, GrowQuestion, Job};
use qfarm_proto::{Game, Sum};

use super::question::root_of;
use crate::contract::words::{replays_differ, time_limit};
use crate::positions::describe;
use crate::{Diagram, Nodes, Report, Share, Words};

/// Such as `book under the start of 9x9 with 10 walls, 100 more positions of 50000 nodes`.
impl Words for GrowQuestion {
    fn words(&self) -> String {
        let place = match self.games.len() {
            0 => format!("under {}", describe(root_of(self))),
            1 => "along 1 game".into(),
            games => format!("along {games} games"),
        };
        let side = if self.side > 0 { format!(" for Player {}", self.side) } else { String::new() };
        let positions =
            if self.positions > 0 { format!("{} more ", self.positions) } else { String::new() };
        format!(
            "book{side} {place}, {positions}positions of {} nodes{}",
            self.nodes,
            time_limit(self.time_ms)
        )
    }
}

/// Such as `100 added, 2400 in all`.
impl Words for GrowOutcome {
    fn words(&self) -> String {
        format!("{} added, {} in all", self.added, self.positions)
    }
}

/// Such as `a book's search of '…' on 9x9 and 3 more`.
impl Words for BookUnit {
    fn words(&self) -> String {
        let [first, others @ ..] = &self.searches[..] else {
            return "a book's search of nothing".into();
        };
        let position = describe(Game::of_field(&first.position).map(|game| game.end()));
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        format!("a book's search of {position}{more}")
    }
}

impl Report for GrowQuestion {
    fn command(&self) -> &'static str {
        "book"
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        let shares =
            [Share::of_time(job, self.time_ms), (self.positions > 0).then(|| Share::of_steps(job))];
        shares.into_iter().flatten().max_by(|one, other| one.ratio().total_cmp(&other.ratio()))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, job: &Job) -> Option<Diagram> {
        let grown = job.findings().and_then(Sum::arm::<GrowOutcome>);
        let lines = grown.into_iter().flat_map(|grown| &grown.lines);
        Some(Diagram::new(root_of(self).ok()?, lines.map(|line| line.variation.as_str())))
    }

    fn explain_dispute(&self, job: &Job) -> String {
        replays_differ("a search", job)
    }
}
