use qfarm_proto::pb::{
    Contestant, GameUnit, Job, MatchOutcome, MatchQuestion, SelfPlayOutcome, SelfPlayQuestion,
    SelfPlayUnit,
};
use qfarm_proto::{Sum, position_of, printable};

use super::{contestants_in, game_count, games_played, is_outside, pairings_of};
use crate::contract::words::{counted, replays_differ};
use crate::positions::describe;
use crate::{Diagram, Nodes, Report, Share, Words};

/// What a forecast takes a game and a core to be.
const PLIES_PER_GAME: f64 = 60.0;
const NODES_PER_SECOND: f64 = 5e5;

/// Of one core, for so many `games` at so many `nodes` a move.
pub(crate) fn seconds_of_games(games: u32, nodes: u64) -> f64 {
    f64::from(games) * PLIES_PER_GAME * nodes as f64 / NODES_PER_SECOND
}

/// Of a contestant that is limited by time or by nodes.
fn seconds_per_move(contestant: &Contestant) -> Option<f64> {
    let by_time = (contestant.time_ms > 0).then(|| contestant.time_ms as f64 / 1000.0);
    let by_nodes = (contestant.nodes > 0).then(|| contestant.nodes as f64 / NODES_PER_SECOND);
    let Contestant { clock_ms, increment_ms, .. } = *contestant;
    let by_clock = (clock_ms > 0)
        .then(|| (2.0 * clock_ms as f64 / PLIES_PER_GAME + increment_ms as f64) / 1000.0);
    [by_time, by_nodes, by_clock].into_iter().flatten().reduce(f64::min)
}

/// Such as `180+2`, in seconds, if it has a clock.
pub fn time_control(&Contestant { clock_ms, increment_ms, .. }: &Contestant) -> Option<String> {
    (clock_ms > 0).then(|| format!("{}+{}", clock_ms as f64 / 1000.0, increment_ms as f64 / 1000.0))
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
    Vec::from_iter([time_control(contestant), time, nodes, depth].into_iter().flatten()).join(", ")
}

/// A different name for each engine of a match: those of its label, or else their own words.
pub fn names_of(question: &MatchQuestion, job: &Job) -> Vec<String> {
    let sides = Vec::from_iter(contestants_in(question));
    let names: Vec<String> =
        match job.label.as_ref().filter(|label| label.names.len() == sides.len()) {
            Some(label) => label.names.iter().map(|name| printable(name)).collect(),
            None => sides.iter().map(|side| side.words()).collect(),
        };
    let unique = |(place, name): (usize, &String)| {
        let namesakes = sides.iter().zip(&names).filter(|&(_, other)| other == name);
        let limits = Vec::from_iter(namesakes.map(|(side, _)| limits_of(side)));
        let all_differ = (0..limits.len())
            .all(|at| !limits[at].is_empty() && !limits[..at].contains(&limits[at]));
        match limits.len() {
            1 => name.clone(),
            _ if all_differ => format!("{name} ({})", limits_of(sides[place])),
            _ => format!("{name} ({})", place + 1),
        }
    };
    names.iter().enumerate().map(unique).collect()
}

fn match_between(names: &[String], question: &MatchQuestion) -> String {
    let games = game_count(question);
    match names {
        [first, second] if question.test.is_some() => {
            format!("match of up to {games} games, {first} against {second}")
        }
        [first, second] => format!("match of {games} games, {first} against {second}"),
        [first, others @ ..] if question.is_gauntlet => {
            format!("gauntlet of {games} games, {first} against {} engines", others.len())
        }
        _ => format!("tournament of {games} games between {} engines", names.len()),
    }
}

/// Such as `match of 200 games, qfarm against ./engine`.
impl Words for MatchQuestion {
    fn words(&self) -> String {
        match_between(&Vec::from_iter(contestants_in(self).map(Words::words)), self)
    }
}

/// Such as `+12 =1 -7`, or for a tournament `20 games played`.
impl Words for MatchOutcome {
    fn words(&self) -> String {
        match self.pairings.is_empty() {
            true => format!("+{} ={} -{}", self.wins, self.draws, self.losses),
            false => format!("{} played", counted(games_played(self), "game")),
        }
    }
}

impl Words for GameUnit {
    fn words(&self) -> String {
        format!("game {} of a match", u64::from(self.number) + 1)
    }
}

impl Words for SelfPlayQuestion {
    fn words(&self) -> String {
        let SelfPlayQuestion { games, nodes, seed, board, fen, .. } = self;
        let games = counted(*games, "game");
        let from = if fen.is_empty() {
            String::new()
        } else {
            format!(" from {}", describe(position_of(board, fen)))
        };
        format!("self-play of {games}{from} at {nodes} nodes a move, with seed {seed}")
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
        Some(match_between(&names_of(self, job), self))
    }

    /// Such as `new wins 112 to 88`.
    fn headline(&self, job: &Job) -> Option<String> {
        let score = job.findings()?.arm::<MatchOutcome>().filter(|score| score.pairings.is_empty());
        let &MatchOutcome { wins, draws, losses, .. } = score?;
        let [most, least] =
            [wins.max(losses), wins.min(losses)].map(|won| f64::from(won) + f64::from(draws) / 2.0);
        let leader = names_of(self, job).into_iter().nth(usize::from(losses > wins))?;
        Some(match job.outcome {
            _ if wins == losses => format!("level at {most} each"),
            Some(_) => format!("{leader} wins {most} to {least}"),
            None => format!("{leader} leads {most} to {least}"),
        })
    }

    fn forecast(&self) -> Option<f64> {
        let each: Vec<f64> = contestants_in(self).map(seconds_per_move).collect::<Option<_>>()?;
        let pairings = pairings_of(self);
        let all: f64 = pairings.as_flattened().iter().filter_map(|&place| each.get(place)).sum();
        Some(f64::from(game_count(self)) * PLIES_PER_GAME * all / (2 * pairings.len()) as f64)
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
        Some(seconds_of_games(self.games, self.nodes))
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
