use qfarm_engine::search::{Score, VERSION};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Job, ReviewOutcome, ReviewQuestion, SearchUnit,
    TeamUnit, TreeUnit, difference,
};
use qfarm_proto::{Game, Sum, printable};

use super::analysed_game;
use super::judging::{Mistake, chance_lost, standing};
use super::unit::{root_of, searched_position};
use crate::contract::words::{counted, replays_differ, time_limit};
use crate::positions::describe;
use crate::{Diagram, Nodes, Report, Share, Words, solving};

/// A line's own move.
pub fn first_move(line: &AnalysisLine) -> &str {
    line.variation.split_once(' ').map_or(&line.variation, |(first, _)| first)
}

/// That of the side which makes a line's move to win, by the search `version`. A proven draw is a half.
pub fn chance(line: &AnalysisLine, version: &str) -> Option<f64> {
    match line.proven {
        true => Some(f64::from(line.score.signum() + 1) / 2.0),
        false => (version != VERSION).then(|| Score::new(line.score).chance()),
    }
}

fn limits(depth: u32, nodes: u64) -> String {
    let depth = (depth > 0).then(|| format!(", to depth {depth}"));
    let nodes = (nodes > 0).then(|| format!(", for {nodes} nodes"));
    depth.into_iter().chain(nodes).collect()
}

/// Such as `analysis of the start of 9x9 with 10 walls, to depth 12`.
impl Words for AnalyzeQuestion {
    fn words(&self) -> String {
        let position = describe(Game::of_field(&self.game).map(|game| game.end()));
        let limits = limits(self.depth, self.nodes) + &time_limit(self.time_ms);
        let stable = if self.until_stable { ", until stable" } else { "" };
        let method = if self.mcts { ", by MCTS" } else { "" };
        let only = (!self.only.is_empty()).then(|| format!(", of only {}", printable(&self.only)));
        let also = (!self.also.is_empty()).then(|| format!(", with {}", printable(&self.also)));
        let moves = String::from_iter(only.into_iter().chain(also));
        format!("analysis of {position}{moves}{limits}{stable}{method}")
    }
}

/// Such as `e2 at depth 12`.
impl Words for AnalyzeOutcome {
    fn words(&self) -> String {
        let best = self.lines.first().map_or("none", first_move);
        printable(&format!("{best} at depth {}", self.depth))
    }
}

/// Such as `review of 2 games, to depth 10`.
impl Words for ReviewQuestion {
    fn words(&self) -> String {
        let games = counted(self.games.len() as u64, "game");
        format!("review of {games}{}", limits(self.depth, self.nodes))
    }
}

impl Words for ReviewOutcome {
    fn words(&self) -> String {
        "reviewed".into()
    }
}

/// Such as `a search of e2 and 3 more from '…' on 9x9`.
impl Words for SearchUnit {
    fn words(&self) -> String {
        let moves = match &self.probes[..] {
            [] => "no move".into(),
            [only] => printable(&only.r#move),
            [first, others @ ..] => {
                format!("{} and {} more", printable(&first.r#move), others.len())
            }
        };
        format!("a search of {moves} from {}", describe(searched_position(self)))
    }
}

impl Words for TeamUnit {
    fn words(&self) -> String {
        self.search.as_ref().map_or("a search of nothing".into(), Words::words)
    }
}

/// Such as `a tree of 512 playouts from '…' on 9x9`.
impl Words for TreeUnit {
    fn words(&self) -> String {
        format!("a tree of {} playouts from {}", self.playouts, describe(root_of(self)))
    }
}

impl Report for AnalyzeQuestion {
    fn command(&self) -> &'static str {
        "analyze"
    }

    /// Such as `e2 at depth 12. Player 1 is ahead`.
    fn headline(&self, job: &Job) -> Option<String> {
        let analysis: &AnalyzeOutcome = job.findings()?.arm()?;
        let mover = analysed_game(self).ok()?.end().turn();
        Some(format!("{}. {}", analysis.words(), standing(analysis.lines.first()?, mover)))
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        let nodes = job.tally.as_ref().and_then(|tally| tally.nodes.parse().ok()).unwrap_or(0);
        let of_nodes = (self.nodes > 0).then_some(Share { part: nodes, whole: self.nodes });
        Share::of_time(job, self.time_ms).or(of_nodes)
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, job: &Job) -> Option<Diagram> {
        let analysis = job.findings().and_then(Sum::arm::<AnalyzeOutcome>);
        let lines = analysis.into_iter().flat_map(|analysis| &analysis.lines);
        let position = analysed_game(self).ok()?.end();
        Some(Diagram::new(position, lines.map(|line| line.variation.as_str())))
    }

    fn explain_dispute(&self, job: &Job) -> String {
        let difference = job.dispute.as_ref().and_then(|difference| difference.kind.as_ref());
        if matches!(difference, Some(difference::Kind::Solve(_))) {
            solving::explain_dispute("a check contradicts the solve that it starts from,", job)
        } else {
            replays_differ("a search", job)
        }
    }
}

impl Report for ReviewQuestion {
    fn command(&self) -> &'static str {
        "review"
    }

    /// Such as `3 of 60 moves marked, 1 as a blunder`.
    fn headline(&self, job: &Job) -> Option<String> {
        let ReviewOutcome { moves } = job.outcome.as_ref()?.arm()?;
        let marks = moves.iter().filter_map(|reviewed| {
            Mistake::of(chance_lost(reviewed.played.as_ref()?, reviewed.best.as_ref()?))
        });
        let blunders = match marks.clone().filter(|&mark| mark == Mistake::Blunder).count() {
            0 => String::new(),
            1 => ", 1 as a blunder".into(),
            many => format!(", {many} as blunders"),
        };
        Some(format!(
            "{} of {} marked{blunders}",
            marks.count(),
            counted(moves.len() as u64, "move")
        ))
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
        replays_differ("a search", job)
    }
}
