use qfarm_proto::pb::{
    Contestant, GameUnit, Job, MatchOutcome, MatchQuestion, SelfPlayOutcome, SelfPlayQuestion,
    SelfPlayUnit,
};
use qfarm_proto::printable;

use super::{game_count, is_outside};
use crate::contract::words::replays_differ;
use crate::{Diagram, Nodes, Report, Share, Words};

/// Such as `qfarm (mcts)`, or an outside engine's command.
impl Words for Contestant {
    fn words(&self) -> String {
        if is_outside(self) {
            printable(&self.command)
        } else if self.mcts {
            "qfarm (mcts)".into()
        } else if self.version.is_empty() {
            "qfarm".into()
        } else {
            printable(&format!("qfarm ({})", self.version))
        }
    }
}

/// Such as `match of 200 games, qfarm against ./engine`.
impl Words for MatchQuestion {
    fn words(&self) -> String {
        let name = |side: &Option<Contestant>| side.as_ref().map_or("nobody".into(), Words::words);
        let most = if self.test.is_some() { "up to " } else { "" };
        let games = game_count(self);
        format!(
            "match of {most}{games} games, {} against {}",
            name(&self.first),
            name(&self.second)
        )
    }
}

/// Such as `+12 =1 -7`.
impl Words for MatchOutcome {
    fn words(&self) -> String {
        format!("+{} ={} -{}", self.wins, self.draws, self.losses)
    }
}

impl Words for GameUnit {
    fn words(&self) -> String {
        format!("game {} of a match", u64::from(self.number) + 1)
    }
}

impl Words for SelfPlayQuestion {
    fn words(&self) -> String {
        let SelfPlayQuestion { games, nodes, seed, .. } = self;
        format!("self-play of {games} games at {nodes} nodes a move, with seed {seed}")
    }
}

impl Words for SelfPlayOutcome {
    fn words(&self) -> String {
        format!("{} games", self.games)
    }
}

impl Words for SelfPlayUnit {
    fn words(&self) -> String {
        let SelfPlayUnit { games, first, seed, .. } = self;
        format!("{games} games of self-play from number {first}, with seed {seed}")
    }
}

impl Report for MatchQuestion {
    fn command(&self) -> &'static str {
        "match"
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Some(Share::of_steps(job))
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
        replays_differ("a game", job)
    }
}

impl Report for SelfPlayQuestion {
    fn command(&self) -> &'static str {
        "selfplay"
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Some(Share::of_steps(job))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        replays_differ("self-play", job)
    }
}
