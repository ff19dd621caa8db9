//! Analysis by MCTS: rounds of independent trees, whose visits are added up. Each round, or depth, has
//! twice the playouts of the last: first in larger trees, and then in more of them.

use qfarm_engine::mcts::{self, Ballot, Poll};
use qfarm_engine::play::mixed;
use qfarm_engine::search::MAX_DEPTH;
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Answer, Failure, Method, Outcome, TreeUnit,
    Unit, answer, outcome, unit,
};
use qfarm_rules::Position;

use super::wire::line_of;
use crate::kinds::Plan;

/// The least and the most trees of a round, and likewise the playouts of a tree.
const TREES: (u64, u64) = (4, 4096);
const PLAYOUTS: (u64, u64) = (256, 1 << 20);
/// Shallower rounds are too small to call anything stable. At the other depth, what is unstable stays so.
const STABLE_DEPTHS: (u32, u32) = (8, 16);

pub(super) struct Trees {
    question: AnalyzeQuestion,
    position: Position,
    poll: Poll,
    /// The number of the first unit of the present round, and the playouts of each.
    round: (u32, u32),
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
            round: (0, 0),
            unit_count: 0,
            absorbed: 0,
            report: None,
            depths: Vec::new(),
        };
        trees.start_round();
        trees
    }

    fn start_round(&mut self) {
        let all = (TREES.0 * PLAYOUTS.0) << self.depths.len().min(32);
        let left = self.question.nodes.checked_sub(self.poll.playouts()).filter(|&it| it > 0);
        let all = all.min(left.unwrap_or(u64::MAX));
        let trees = all.div_ceil(PLAYOUTS.1).clamp(TREES.0, TREES.1);
        self.round = (self.unit_count, all.div_ceil(trees).min(PLAYOUTS.1) as u32);
        self.unit_count += trees as u32;
    }

    fn conclude(&mut self) {
        let (asked, depth) = (&self.question, self.depths.len() as u32 + 1);
        let (lines, contenders) = (self.poll.lines(asked.lines as usize), self.poll.contenders());
        let best = lines.first().map(|it| AnalysisLine { depth, ..line_of(it, 1) });
        let is_stable = contenders == 1 && depth >= STABLE_DEPTHS.0 || depth >= STABLE_DEPTHS.1;
        let has_ended = best.as_ref().is_none_or(|it| it.proven)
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
        (self.round.0..self.unit_count).contains(&index).then(|| TreeUnit {
            board: self.position.board().to_string(),
            fen: self.position.fen(),
            seed: mixed([self.question.seed, index.into()]),
            playouts: self.round.1,
            version: mcts::VERSION.into(),
        })
    }
}

impl Plan for Trees {
    fn method(&self) -> Method {
        Method::Mcts
    }

    fn unit_count(&self) -> u32 {
        self.unit_count
    }

    fn unit(&self, index: u32) -> Unit {
        Unit { kind: self.tree(index).map(unit::Kind::Tree) }
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        if let Some((tree, answer::Kind::Ballots(found))) =
            self.tree(index).zip(answer.kind.as_ref())
        {
            let ballots = found.ballots.iter().zip(tree.variations(found).unwrap_or_default());
            self.poll.count(ballots.map(|(it, variation)| Ballot {
                variation,
                visits: it.visits.into(),
                wins: it.wins.into(),
            }));
        }
        self.absorbed += 1;
        if self.absorbed == self.unit_count {
            self.conclude();
        }
    }

    fn nodes(&self) -> u128 {
        self.poll.playouts().into()
    }

    fn bytes(&self) -> usize {
        super::BYTES_PER_ANALYSIS
    }

    fn has_ended(&self) -> bool {
        self.absorbed == self.unit_count
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn depths(&self) -> Vec<AnalysisLine> {
        self.depths.clone()
    }

    fn so_far(&self) -> Option<Outcome> {
        Some(Outcome { kind: Some(outcome::Kind::Analyze(self.report.clone()?)) })
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        self.so_far().ok_or_else(super::no_result)
    }
}
