//! The engine's `Analysis` decides what to search; here its batches become units.

use std::collections::BTreeMap;

use qfarm_engine::search::{Analysis, Evaluation, History, Options, Report};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, Answer, Method, Outcome, ReviewOutcome, ReviewedMove, SearchUnit,
    Tally, Unit,
};

use super::{BYTES_PER_ANALYSIS, no_result};
use crate::analysis::unit::{findings_of, line_of, search_unit};
use crate::plan::checked;
use crate::{Agenda, Demand, Handling, Kin, Plan, Progress, Setback, Share, UnitStates};

/// A review has this many positions under way, which is enough for a large farm and bounds its memory.
const AT_ONCE: usize = 256;
/// The moves of a variation that a review keeps.
const REVIEWED_PLIES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Of one position.
    BestMoves,
    Review {
        moves: usize,
    },
}

/// The analyses of some positions, of which several may be under way.
pub(super) struct Analyses {
    unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
    /// By their number.
    running: BTreeMap<usize, Analysis>,
    /// For each that was started, its latest report.
    reports: Vec<Option<Report>>,
    purpose: Purpose,
    is_repeatable: bool,
    evaluation: Evaluation,
    /// By its index, each unit that is not yet absorbed.
    open: BTreeMap<u32, Open>,
    unit_count: u32,
    nodes: u128,
    /// The best move of each whole depth, unless this is a review.
    depths: Vec<AnalysisLine>,
}

struct Open {
    unit: SearchUnit,
    /// The number of its analysis, and of its batch there.
    analysis: usize,
    batch: usize,
    kin: Kin,
}

impl Analyses {
    pub(super) fn new(
        unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
        purpose: Purpose,
        is_repeatable: bool,
        evaluation: Evaluation,
    ) -> Analyses {
        let mut analyses = Analyses {
            unstarted,
            running: BTreeMap::new(),
            reports: Vec::new(),
            purpose,
            is_repeatable,
            evaluation,
            open: BTreeMap::new(),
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
            // One that cannot start keeps no report, which fails the job at its end.
            self.reports.push(None);
            if let Ok(analysis) = Analysis::new(history, options) {
                self.running.insert(number, analysis);
                self.follow(number);
            }
        }
    }

    /// Takes up what an analysis has newly found and asked for.
    fn follow(&mut self, number: usize) {
        let Some(analysis) = self.running.get_mut(&number) else { return };
        self.reports[number] = analysis.report().cloned();
        if self.purpose == Purpose::BestMoves
            && let Some(report) = analysis.report()
            && self.depths.last().is_none_or(|last| last.depth < report.depth)
        {
            self.depths.push(AnalysisLine { depth: report.depth, ..line_of(&report.lines[0], 1) });
        }
        if analysis.has_ended() {
            self.running.remove(&number);
            return;
        }
        for (batch_number, batch) in analysis.take_batches() {
            let position = batch.history.position();
            let first = batch.probes.first().map_or(*position, |probe| position.after(probe.mv));
            let open = Open {
                unit: search_unit(&batch, self.is_repeatable, &self.evaluation),
                analysis: number,
                batch: batch_number,
                kin: Kin { own: first.key(), region: position.key() },
            };
            self.open.insert(self.unit_count, open);
            self.unit_count += 1;
        }
    }

    fn best_moves(&self) -> Option<Outcome> {
        let report = self.reports.first()?.as_ref()?;
        let analysis = AnalyzeOutcome {
            depth: report.depth,
            nodes: report.nodes,
            lines: report.lines.iter().map(|line| line_of(line, usize::MAX)).collect(),
            contenders: report.contenders as u32,
            second_opinion: Vec::new(),
        };
        Some(analysis.into())
    }

    fn review(&self) -> Option<Outcome> {
        let reviewed = |report: &Option<Report>| {
            let report = report.as_ref()?;
            Some(ReviewedMove {
                played: Some(line_of(report.also.as_ref()?, REVIEWED_PLIES)),
                best: report.lines.first().map(|line| line_of(line, REVIEWED_PLIES)),
            })
        };
        let moves = self.reports.iter().map(reviewed).collect::<Option<_>>()?;
        Some(ReviewOutcome { moves }.into())
    }
}

impl Plan for Analyses {
    fn agenda(&mut self) -> Agenda {
        Agenda { has_ended: self.running.is_empty(), ..Agenda::of(self.unit_count) }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(self.open.get(&index)?.unit.clone().into())
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        let has_network = self.evaluation != Evaluation::Routes;
        let method = if has_network { Method::Network } else { Method::Alphabeta };
        // A repeatable search starts from an empty table, whoever has it.
        let kin = Some(self.open.get(&index)?.kin).filter(|_| !self.is_repeatable);
        Some(Handling { kin, ..Handling::awaited(Demand::by(method)) })
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(open) = self.open.remove(&index) else { return };
        let Some(findings) = checked(findings_of(&open.unit, answer)) else { return };
        self.nodes += findings.iter().map(|finding| u128::from(finding.nodes)).sum::<u128>();
        if let Some(analysis) = self.running.get_mut(&open.analysis) {
            analysis.absorb(open.batch, findings);
        }
        self.follow(open.analysis);
        self.start_more();
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let bytes = self.running.len() * BYTES_PER_ANALYSIS;
        let work = Progress { nodes: self.nodes, bytes, ..Progress::default() };
        match self.purpose {
            Purpose::BestMoves => Progress {
                so_far: self.best_moves(),
                particulars: Tally { depths: self.depths.clone(), ..Tally::default() },
                ..work
            },
            Purpose::Review { moves } => {
                let done = self.reports.len() - self.running.len();
                Progress { steps: Share { part: done as u64, whole: moves as u64 }, ..work }
            }
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        let outcome = match self.purpose {
            Purpose::BestMoves => self.best_moves(),
            Purpose::Review { .. } => self.review(),
        };
        outcome.ok_or_else(no_result)
    }
}
