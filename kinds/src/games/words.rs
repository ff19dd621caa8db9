use qfarm_proto::pb::{
    Contestant, GameUnit, Job, MatchOutcome, MatchQuestion, SelfPlayOutcome, SelfPlayQuestion,
    SelfPlayUnit,
};
use qfarm_proto::{Sum, printable};

use super::{game_count, is_outside};
use crate::contract::words::{counted, replays_differ};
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
        } else if self.level > 0 {
            format!("qfarm (level {})", self.level)
        } else if self.mcts {
            "qfarm (mcts)".into()
        } else if self.version.is_empty() {
            "qfarm".into()
        } else {
            printable(&format!("qfarm ({})", self.version))
        }
    }
}

/// Such as `100 ms, depth 8`.
fn limits_of(contestant: &Contestant) -> String {
    let Contestant { depth, nodes, time_ms, .. } = *contestant;
    let time = (time_ms > 0).then(|| format!("{time_ms} ms"));
    let nodes = (nodes > 0).then(|| format!("{nodes} nodes"));
    let depth = (depth > 0).then(|| format!("depth {depth}"));
    Vec::from_iter([time, nodes, depth].into_iter().flatten()).join(", ")
}

/// Two different names for the engines of a match: those of its label, or else their own words.
pub fn names_of(question: &MatchQuestion, job: &Job) -> [String; 2] {
    let sides = [&question.first, &question.second].map(Option::as_ref);
    let limits = sides.map(|side| side.map_or(String::new(), limits_of));
    let names = match job.label.as_ref().map(|label| &label.names[..]) {
        Some([first, second]) => [first, second].map(|name| printable(name)),
        _ => sides.map(|side| side.map_or("nobody".into(), Words::words)),
    };
    match names {
        [first, second] if first != second => [first, second],
        [name, _] if limits[0] != limits[1] && !limits.contains(&String::new()) => {
            limits.map(|limits| format!("{name} ({limits})"))
        }
        [name, _] => [1, 2].map(|side| format!("{name} ({side})")),
    }
}

fn match_between([first, second]: [String; 2], question: &MatchQuestion) -> String {
    let most = if question.test.is_some() { "up to " } else { "" };
    format!("match of {most}{} games, {first} against {second}", game_count(question))
}

/// Such as `match of 200 games, qfarm against ./engine`.
impl Words for MatchQuestion {
    fn words(&self) -> String {
        let name = |side: &Option<Contestant>| side.as_ref().map_or("nobody".into(), Words::words);
        match_between([&self.first, &self.second].map(name), self)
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
        let games = counted(*games, "game");
        format!("self-play of {games} at {nodes} nodes a move, with seed {seed}")
    }
}

impl Words for SelfPlayOutcome {
    fn words(&self) -> String {
        counted(self.games, "game")
    }
}

impl Words for SelfPlayUnit {
    fn words(&self) -> String {
        let SelfPlayUnit { games, first, seed, .. } = self;
        format!("{} of self-play from number {first}, with seed {seed}", counted(*games, "game"))
    }
}

impl Report for MatchQuestion {
    fn command(&self) -> &'static str {
        "match"
    }

    fn labelled(&self, job: &Job) -> Option<String> {
        Some(match_between(names_of(self, job), self))
    }

    /// Such as `new wins 112 to 88`.
    fn headline(&self, job: &Job) -> Option<String> {
        let &MatchOutcome { wins, draws, losses, .. } = job.findings()?.arm()?;
        let [most, least] =
            [wins.max(losses), wins.min(losses)].map(|won| f64::from(won) + f64::from(draws) / 2.0);
        let leader = &names_of(self, job)[usize::from(losses > wins)];
        Some(match job.outcome {
            _ if wins == losses => format!("level at {most} each"),
            Some(_) => format!("{leader} wins {most} to {least}"),
            None => format!("{leader} leads {most} to {least}"),
        })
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

    fn headline(&self, job: &Job) -> Option<String> {
        let SelfPlayOutcome { games, player1_wins, player2_wins, .. } = job.findings()?.arm()?;
        let games = counted(*games, "game");
        Some(format!("Player 1 won {player1_wins} of {games}, and Player 2 won {player2_wins}"))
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
