use qfarm_proto::pb::{
    Contestant, GameUnit, Job, MatchOutcome, MatchQuestion, SelfPlayOutcome, SelfPlayQuestion,
    SelfPlayUnit,
};
use qfarm_proto::printable;

use super::{game_count, is_outside};
use crate::contract::words::replays_differ;
use crate::{Diagram, Nodes, Report, Share, Words};

/// What a forecast takes a game and a core to be.
const PLIES_PER_GAME: f64 = 60.0;
const NODES_PER_SECOND: f64 = 5e5;

/// Of a contestant that is limited by time or by nodes.
fn seconds_per_move(contestant: &Contestant) -> Option<f64> {
    let by_time = (contestant.time_ms > 0).then(|| contestant.time_ms as f64 / 1000.0);
    let by_nodes = (contestant.nodes > 0).then(|| contestant.nodes as f64 / NODES_PER_SECOND);
    by_time.into_iter().chain(by_nodes).reduce(f64::min)
}

/// Such as `qfarm (mcts)`, or an outside engine's command.
impl Words for Contestant {
    fn words(&self) -> String {
        if is_outside(self) {
            printable(&self.command)
        } else if !self.book.is_empty() {
            Contestant { book: String::new(), ..self.clone() }.words() + " with a book"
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

    fn forecast(&self) -> Option<f64> {
        let both =
            seconds_per_move(self.first.as_ref()?)? + seconds_per_move(self.second.as_ref()?)?;
        Some(f64::from(game_count(self)) * PLIES_PER_GAME * both / 2.0)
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

    fn forecast(&self) -> Option<f64> {
        Some(f64::from(self.games) * PLIES_PER_GAME * self.nodes as f64 / NODES_PER_SECOND)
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
