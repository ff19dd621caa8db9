//! The engine's `Analysis` decides what to search; here its batches become units.

use std::collections::BTreeMap;

use qfarm_engine::search::{Analysis, Evaluation, History, Options, Report};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, Answer, Failure, Method, Outcome, ReviewOutcome, ReviewedMove,
    Unit, outcome,
};

use super::wire::{self, unit_of};
use super::{BYTES_PER_ANALYSIS, no_result};
use crate::evaluations::method_of;
use crate::kinds::Plan;

/// A review has this many positions under way, which is enough for a large farm and bounds its memory.
const AT_ONCE: usize = 256;
/// The moves of a variation that a review keeps.
const REVIEWED_PLIES: usize = 6;

/// The analyses of some positions, of which several may be under way.
pub(super) struct Analyses {
    unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
    /// By their number.
    running: BTreeMap<usize, Analysis>,
    /// For each that was started, its latest report.
    reports: Vec<Option<Report>>,
    /// How many there are, if this is a review.
    reviewed_moves: Option<usize>,
    repeatable: bool,
    evaluation: Evaluation,
    /// By its index, each unit that is not yet absorbed.
    open: BTreeMap<u32, Open>,
    unit_count: u32,
    nodes: u128,
    depths: Vec<AnalysisLine>,
}

struct Open {
    unit: Unit,
    /// Of its analysis.
    number: usize,
    batch: usize,
    kin: [u64; 2],
}

impl Analyses {
    pub(super) fn new(
        unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
        reviewed_moves: Option<usize>,
        repeatable: bool,
        evaluation: Evaluation,
    ) -> Analyses {
        let (running, open) = (BTreeMap::new(), BTreeMap::new());
        let mut analyses = Analyses {
            unstarted,
            running,
            reports: Vec::new(),
            reviewed_moves,
            repeatable,
            evaluation,
            open,
            unit_count: 0,
            nodes: 0,
            depths: Vec::new(),
        };
        analyses.start_more();
        analyses
    }

    fn start_more(&mut self) {
        while self.running.len() < AT_ONCE
            && let Some((history, options)) = self.unstarted.next()
        {
            let number = self.reports.len();
            self.reports.push(None);
            self.running
                .extend(Analysis::new(history, options).ok().map(|analysis| (number, analysis)));
            self.follow(number);
        }
    }

    /// Takes up what an analysis has newly found and asked for.
    fn follow(&mut self, number: usize) {
        let Some(analysis) = self.running.get_mut(&number) else { return };
        self.reports[number] = analysis.report().cloned();
        let is_new = |report: &&Report| self.depths.last().is_none_or(|it| it.depth < report.depth);
        if let Some(report) =
            analysis.report().filter(is_new).filter(|_| self.reviewed_moves.is_none())
        {
            self.depths
                .push(AnalysisLine { depth: report.depth, ..wire::line_of(&report.lines[0], 1) });
        }
        if analysis.has_ended() {
            self.running.remove(&number);
            return;
        }
        for (batch_number, batch) in analysis.take_batches() {
            let position = batch.history.position();
            let first = batch.probes.first().map_or(*position, |probe| position.after(probe.mv));
            let unit = unit_of(&batch, self.repeatable, &self.evaluation);
            let kin = [first.key(), position.key()];
            self.open.insert(self.unit_count, Open { unit, number, batch: batch_number, kin });
            self.unit_count += 1;
        }
    }
}

impl Plan for Analyses {
    fn method(&self) -> Method {
        method_of(&self.evaluation)
    }

    fn unit_count(&self) -> u32 {
        self.unit_count
    }

    fn unit(&self, index: u32) -> Unit {
        self.open.get(&index).map(|open| open.unit.clone()).unwrap_or_default()
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(Open { unit, number, batch, .. }) = self.open.remove(&index) else { return };
        let findings = wire::findings_of(&unit, answer);
        self.nodes += findings.iter().map(|finding| u128::from(finding.nodes)).sum::<u128>();
        if let Some(analysis) = self.running.get_mut(&number) {
            analysis.absorb(batch, findings);
        }
        self.follow(number);
        self.start_more();
    }

    fn nodes(&self) -> u128 {
        self.nodes
    }

    fn bytes(&self) -> usize {
        self.running.len() * BYTES_PER_ANALYSIS
    }

    fn has_ended(&self) -> bool {
        self.running.is_empty()
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn kin(&self, index: u32) -> Option<[u64; 2]> {
        self.open.get(&index).filter(|_| !self.repeatable).map(|open| open.kin)
    }

    fn steps(&self) -> (u64, u64) {
        let done = self.reports.len() - self.running.len();
        self.reviewed_moves.map_or((0, 0), |moves| (done as u64, moves as u64))
    }

    fn depths(&self) -> Vec<AnalysisLine> {
        self.depths.clone()
    }

    fn so_far(&self) -> Option<Outcome> {
        let report = self.reports.first().filter(|_| self.reviewed_moves.is_none())?.as_ref()?;
        let analysis = AnalyzeOutcome {
            depth: report.depth,
            nodes: report.nodes,
            lines: report.lines.iter().map(|line| wire::line_of(line, usize::MAX)).collect(),
            contenders: report.contenders as u32,
            second_opinion: Vec::new(),
        };
        Some(Outcome { kind: Some(outcome::Kind::Analyze(analysis)) })
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        let reviewed = |report: &Option<Report>| {
            let (report, line) = (report.as_ref()?, |line| wire::line_of(line, REVIEWED_PLIES));
            Some(ReviewedMove {
                played: Some(line(report.also.as_ref()?)),
                best: report.lines.first().map(line),
            })
        };
        let review = || {
            let moves = self.reports.iter().map(reviewed).collect::<Option<_>>()?;
            Some(Outcome { kind: Some(outcome::Kind::Review(ReviewOutcome { moves })) })
        };
        let outcome = if self.reviewed_moves.is_some() { review() } else { self.so_far() };
        outcome.ok_or_else(no_result)
    }
}
