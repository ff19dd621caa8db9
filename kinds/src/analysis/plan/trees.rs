//! Analysis by MCTS: rounds of independent trees, whose visits are added up. Each round, or depth, has
//! twice the playouts of the last: first in larger trees, and then in more of them.

use qfarm_engine::mcts::{self, Poll};
use qfarm_engine::play::mixed;
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Answer, Method, Outcome, Tally, TreeUnit, Unit,
};
use qfarm_rules::{MAX_DEPTH, Position};

use super::{BYTES_PER_ANALYSIS, no_result};
use crate::analysis::unit::{ballots_of, line_of};
use crate::plan::checked;
use crate::{Agenda, Demand, Handling, Plan, Progress, Setback, UnitStates};

/// In one round.
const LEAST_TREES: u64 = 4;
const MOST_TREES: u64 = 4096;
/// In one tree.
const FIRST_PLAYOUTS: u64 = 256;
const MOST_PLAYOUTS: u64 = 1 << 20;
/// Shallower rounds are too small to call anything stable.
const FIRST_STABLE_DEPTH: u32 = 8;
/// What is unstable here stays so.
const ALWAYS_STABLE_DEPTH: u32 = 16;

pub(super) struct Trees {
    question: AnalyzeQuestion,
    position: Position,
    poll: Poll,
    /// The number of the present round's first unit.
    first_of_round: u32,
    /// Of each of its trees.
    playouts: u32,
    unit_count: u32,
    absorbed: u32,
    report: Option<AnalyzeOutcome>,
    depths: Vec<AnalysisLine>,
}

impl Trees {
    pub(super) fn new(question: AnalyzeQuestion, position: Position) -> Trees {
        let mut trees = Trees {
            question,
            position,
            poll: Poll::new(position),
            first_of_round: 0,
            playouts: 0,
            unit_count: 0,
            absorbed: 0,
            report: None,
            depths: Vec::new(),
        };
        trees.start_round();
        trees
    }

    fn start_round(&mut self) {
        let all = (LEAST_TREES * FIRST_PLAYOUTS) << self.depths.len().min(32);
        let left = self.question.nodes.checked_sub(self.poll.playouts()).filter(|&left| left > 0);
        let all = all.min(left.unwrap_or(u64::MAX));
        let trees = all.div_ceil(MOST_PLAYOUTS).clamp(LEAST_TREES, MOST_TREES);
        self.first_of_round = self.unit_count;
        self.playouts = all.div_ceil(trees).min(MOST_PLAYOUTS) as u32;
        self.unit_count += trees as u32;
    }

    fn conclude(&mut self) {
        let asked = &self.question;
        let depth = self.depths.len() as u32 + 1;
        let lines = self.poll.lines(asked.lines as usize);
        let contenders = self.poll.contenders();
        let best = lines.first().map(|line| AnalysisLine { depth, ..line_of(line, 1) });
        let is_stable =
            contenders == 1 && depth >= FIRST_STABLE_DEPTH || depth >= ALWAYS_STABLE_DEPTH;
        let has_ended = best.as_ref().is_none_or(|best| best.proven)
            || [asked.depth, MAX_DEPTH].contains(&depth)
            || (1..=self.poll.playouts()).contains(&asked.nodes)
            || asked.until_stable && is_stable;
        self.depths.extend(best);
        self.report = Some(AnalyzeOutcome {
            depth,
            nodes: self.poll.playouts(),
            lines: lines.iter().map(|line| line_of(line, usize::MAX)).collect(),
            contenders: contenders as u32,
            second_opinion: Vec::new(),
        });
        if !has_ended {
            self.start_round();
        }
    }

    fn tree(&self, index: u32) -> Option<TreeUnit> {
        (self.first_of_round..self.unit_count).contains(&index).then(|| TreeUnit {
            board: self.position.board().to_string(),
            fen: self.position.fen(),
            seed: mixed([self.question.seed, index.into()]),
            playouts: self.playouts,
            version: mcts::VERSION.into(),
        })
    }
}

impl Plan for Trees {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.unit_count)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        self.tree(index).map(Into::into)
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::awaited(Demand::by(Method::Mcts)))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        if let Some(ballots) = self.tree(index).and_then(|tree| checked(ballots_of(&tree, answer)))
        {
            self.poll.count(ballots);
        }
        self.absorbed += 1;
        if self.absorbed == self.unit_count {
            self.conclude();
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        Progress {
            nodes: self.poll.playouts().into(),
            bytes: BYTES_PER_ANALYSIS,
            so_far: self.outcome().ok(),
            particulars: Tally { depths: self.depths.clone(), ..Tally::default() },
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        self.report.clone().map(Into::into).ok_or_else(no_result)
    }
}
