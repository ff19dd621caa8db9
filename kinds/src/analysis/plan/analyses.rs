//! The engine's `Analysis` decides what to search; here its batches become units.

use std::collections::BTreeMap;

use qfarm_engine::search::{Aim, Analysis, Batch, Evaluation, History, Options, Report};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, Answer, Method, Outcome, ReviewOutcome, ReviewedMove, SearchUnit,
    Tally, TeamUnit, Unit,
};
use qfarm_rules::Position;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{AT_ONCE, BYTES_PER_ANALYSIS, no_result};
use crate::analysis::review::REVIEWED_PLIES;
use crate::analysis::unit::{findings_of, line_of, search_unit, team_findings_of};
use crate::plan::checked;
use crate::{Agenda, Demand, Handling, Kin, Plan, Progress, Setback, Share, UnitStates};

/// Under a limit on nodes, a team's unit may take so many times the nodes so far, or the second figure.
/// Until the limit is near, the units are then those of a higher limit too.
const WAVE_TIMES: u64 = 4;
const WAVE_NODES: u64 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Of one position.
    BestMoves,
    /// Of the first edition, in which each position is searched apart from the others.
    Review { moves: usize },
}

/// How the workers search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// Each unit by one worker, from an empty table.
    Repeatable,
    /// Each unit by one worker, with what its table has.
    Warm,
    /// Each unit by all workers together. A proof has one right answer, and is repeatable.
    InTeams { overturned_by: u64 },
}

impl Manner {
    pub(super) fn apart(is_repeatable: bool) -> Manner {
        if is_repeatable { Manner::Repeatable } else { Manner::Warm }
    }
}

/// The analyses of some positions, of which several may be under way.
pub(super) struct Analyses {
    unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
    /// By their number.
    running: BTreeMap<usize, Analysis>,
    /// For each that was started, its latest report.
    reports: Vec<Option<Report>>,
    purpose: Purpose,
    manner: Manner,
    evaluation: Evaluation,
    /// By its index, each unit that is not yet absorbed.
    open: BTreeMap<u32, Open>,
    unit_count: u32,
    nodes: u128,
    /// The best move of each whole depth, unless this is a review.
    depths: Vec<AnalysisLine>,
}

struct Open {
    unit: Asked,
    /// The number of its analysis, and of its batch there.
    analysis: usize,
    batch: usize,
    kin: Kin,
}

enum Asked {
    OfOne(SearchUnit),
    OfTeam(TeamUnit),
}

impl Asked {
    fn new(batch: &Batch, analysis: &Analysis, manner: Manner, evaluation: &Evaluation) -> Asked {
        let is_proof = batch.probes.iter().any(|probe| matches!(probe.aim, Aim::Proof { .. }));
        let (Manner::InTeams { overturned_by }, false) = (manner, is_proof) else {
            return Asked::OfOne(search_unit(batch, manner != Manner::Warm, evaluation));
        };
        let has_limit = analysis.nodes().saturating_add(analysis.nodes_left()) < u64::MAX;
        let allowance = analysis.nodes().saturating_mul(WAVE_TIMES).max(WAVE_NODES);
        Asked::OfTeam(TeamUnit {
            search: Some(search_unit(batch, false, evaluation)),
            most_nodes: if has_limit { allowance.min(analysis.nodes_left()) } else { 0 },
            overturned_by,
        })
    }
}

/// The name under which positions are stored. A release that hashes them otherwise has other names.
fn shelf_of(evaluation: &Evaluation) -> u64 {
    xxh3_64_with_seed(evaluation.version().as_bytes(), Position::default().key()).max(1)
}

impl Analyses {
    pub(super) fn new(
        unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
        purpose: Purpose,
        manner: Manner,
        evaluation: Evaluation,
    ) -> Analyses {
        let mut analyses = Analyses {
            unstarted,
            running: BTreeMap::new(),
            reports: Vec::new(),
            purpose,
            manner,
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
        self.reports[number] = match self.manner {
            Manner::InTeams { .. } => analysis.latest(),
            Manner::Repeatable | Manner::Warm => analysis.report().cloned(),
        };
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
                unit: Asked::new(&batch, analysis, self.manner, &self.evaluation),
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
        let also =
            report.also.iter().filter(|also| report.lines.iter().all(|line| line.mv != also.mv));
        let analysis = AnalyzeOutcome {
            depth: report.depth,
            nodes: report.nodes,
            lines: report.lines.iter().chain(also).map(|line| line_of(line, usize::MAX)).collect(),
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
                ..ReviewedMove::default()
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
        Some(match &self.open.get(&index)?.unit {
            Asked::OfOne(unit) => unit.clone().into(),
            Asked::OfTeam(unit) => unit.clone().into(),
        })
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        let open = self.open.get(&index)?;
        if matches!(open.unit, Asked::OfTeam(_)) {
            let shelf = shelf_of(&self.evaluation);
            return Some(Handling::awaited(Demand { shelf, ..Demand::by(Method::Team) }));
        }
        let has_network = self.evaluation != Evaluation::Routes;
        let method = if has_network { Method::Network } else { Method::Alphabeta };
        // A repeatable search starts from an empty table, whoever has it.
        let kin = Some(open.kin).filter(|_| self.manner == Manner::Warm);
        Some(Handling { kin, ..Handling::awaited(Demand::by(method)) })
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(open) = self.open.remove(&index) else { return };
        let findings = match &open.unit {
            Asked::OfOne(unit) => findings_of(unit, answer),
            Asked::OfTeam(unit) => team_findings_of(unit, answer),
        };
        let Some(findings) = checked(findings) else { return };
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
