//! Analysis and review. The engine's `Analysis` decides what to search; here its batches become units.

mod wire;

use std::collections::BTreeMap;

use qfarm_engine::search::{self, Analysis, History, Options, Report, Score};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Answer, Failure, Method, Outcome, ReviewOutcome,
    ReviewQuestion, ReviewedMove, Unit, outcome,
};
use qfarm_proto::{Game, Invalid};
use qfarm_rules::Move;

pub(super) use self::wire::narrow;
pub(crate) use self::wire::{answer_of, unit_of};
use super::{Circumstances, Plan, solving};

/// A review has this many positions under way, which is enough for a large farm and bounds its memory.
const AT_ONCE: usize = 256;
/// The moves of a variation that a review keeps.
const REVIEWED_PLIES: usize = 6;
const BYTES_PER_ANALYSIS: usize = 64 << 10;

fn check_version(version: &str) -> Result<(), Invalid> {
    match version {
        "" | search::VERSION => Ok(()),
        other => Err(Invalid(format!(
            "the job is for the search {other:?}, and this qfarm has {:?}: ask the question anew",
            search::VERSION
        ))),
    }
}

fn history_of(game: &Game) -> Result<History, Invalid> {
    History::of_game(game.start, &game.moves).map_err(Invalid::because)
}

pub(super) fn settle_analysis(
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<AnalyzeQuestion, Invalid> {
    check_version(&question.version)?;
    let history = history_of(&question.checked_game()?)?;
    let mut settled = AnalyzeQuestion {
        game: Some(wire::game_of(&history)),
        lines: question.lines.max(1),
        repeatable: question.repeatable || circumstances.verify,
        version: search::VERSION.into(),
        solved_by: String::new(),
        ..*question
    };
    let solve = solving::solve_before_analysis(history.position(), &settled, circumstances);
    settled.solved_by = solve.unwrap_or_default().into();
    Ok(settled)
}

pub(super) fn settle_review(
    question: &ReviewQuestion,
    verify: bool,
) -> Result<ReviewQuestion, Invalid> {
    check_version(&question.version)?;
    Ok(ReviewQuestion {
        games: question.checked_games()?.iter().map(Into::into).collect(),
        repeatable: question.repeatable || verify,
        version: search::VERSION.into(),
        ..*question
    })
}

fn options(depth: u32, nodes: u64) -> Options {
    let mut options = Options::default();
    options.splits = true;
    options.depth = if depth > 0 { depth } else { options.depth };
    options.nodes = if nodes > 0 { nodes } else { options.nodes };
    options
}

pub(super) fn plan_analysis(question: &AnalyzeQuestion) -> Result<Box<dyn Plan>, Invalid> {
    check_version(&question.version)?;
    let mut options = options(question.depth, question.nodes);
    (options.lines, options.until_stable) = (question.lines as usize, question.until_stable);
    let (history, repeatable) = (history_of(&question.checked_game()?)?, question.repeatable);
    let position = *history.position();
    let analyse = move |solved: &[(Move, Score)]| -> Box<dyn Plan> {
        let mut options = options.clone();
        options.solved = solved.to_vec();
        Box::new(Analyses::new(
            Box::new([(history.clone(), options)].into_iter()),
            None,
            repeatable,
        ))
    };
    Ok(match question.solved_by.as_str() {
        "" => analyse(&[]),
        name => solving::plan_before_analysis(position, name, repeatable, Box::new(analyse))?,
    })
}

pub(super) fn plan_review(question: &ReviewQuestion) -> Result<Box<dyn Plan>, Invalid> {
    check_version(&question.version)?;
    let (games, limits) = (question.checked_games()?, options(question.depth, question.nodes));
    let moves = games.iter().map(|game| game.moves.len()).sum();
    // Made as they are needed: the histories of a long game without walls would fill the memory.
    let positions = games.into_iter().flat_map(move |game| {
        let limits = limits.clone();
        game.moves.into_iter().scan(History::new(game.start), move |history, mv| {
            let (before, mut options) = (history.clone(), limits.clone());
            options.also = Some(mv);
            history.play(mv).ok().map(|()| (before, options))
        })
    });
    Ok(Box::new(Analyses::new(Box::new(positions), Some(moves), question.repeatable)))
}

/// The analyses of some positions, of which several may be under way.
struct Analyses {
    unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
    /// By their number.
    running: BTreeMap<usize, Analysis>,
    /// For each that was started, its latest report.
    reports: Vec<Option<Report>>,
    /// How many there are, if this is a review.
    reviewed_moves: Option<usize>,
    repeatable: bool,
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
    fn new(
        unstarted: Box<dyn Iterator<Item = (History, Options)> + Send>,
        reviewed_moves: Option<usize>,
        repeatable: bool,
    ) -> Analyses {
        let (running, open) = (BTreeMap::new(), BTreeMap::new());
        let mut analyses = Analyses {
            unstarted,
            running,
            reports: Vec::new(),
            reviewed_moves,
            repeatable,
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
            let (unit, kin) = (unit_of(&batch, self.repeatable), [first.key(), position.key()]);
            self.open.insert(self.unit_count, Open { unit, number, batch: batch_number, kin });
            self.unit_count += 1;
        }
    }
}

impl Plan for Analyses {
    fn method(&self) -> Method {
        Method::Alphabeta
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
        outcome
            .ok_or_else(|| Failure { reason: "a position has no result".into(), past_limit: false })
    }
}
