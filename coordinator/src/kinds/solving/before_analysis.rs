//! An analysis that starts from the exact values of its moves.

use qfarm_engine::search::Score;
use qfarm_proto::Invalid;
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeQuestion, Answer, Failure, Method, Outcome, Question, Unit, Winner,
    question,
};
use qfarm_rules::{Move, Player, Position};

use super::Solving;
use super::policy::Brief;
use super::solver::Valued;
use crate::kinds::{Circumstances, Demand, Plan, Role};

/// The seconds of one thread that a solve may take: at least, and with no limit but a stable result.
const SOLVE_SECONDS: (f64, f64) = (0.25, 60.0);
const SEARCHED_PER_SECOND: f64 = 5e6;

/// The names of the solves that an analysis can start from, each with its method and whether it audits.
const SOLVES: [(&str, Method, bool); 3] = [
    ("retrograde", Method::Retrograde, false),
    ("audited", Method::Retrograde, true),
    ("proof", Method::Proof, false),
];

fn brief(position: Position, name: &str, is_repeatable: bool) -> Option<Brief> {
    let &(_, method, audits) = SOLVES.iter().find(|solve| solve.0 == name)?;
    Some(Brief { audit_only: true, ..Brief::new(position, method, audits || is_repeatable) })
}

/// The name of a solve of `position` that has been done, or else that is quick beside the limits.
pub(in crate::kinds) fn solve_before_analysis(
    position: &Position,
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<&'static str> {
    // The analysis settles a race by itself.
    if Player::ALL.iter().all(|&player| position.walls_in_hand(player) == 0) {
        return None;
    }
    SOLVES.into_iter().find_map(|(name, method, _)| {
        let brief = brief(*position, name, question.repeatable)?;
        let is_begun = || (circumstances.is_answered)(&Solving::new([brief], 1).unit(0));
        let is_at_hand = match method {
            Method::Proof => is_begun() && (circumstances.is_proved)(position),
            _ => is_quick(&brief, question, circumstances) || is_begun(),
        };
        is_at_hand.then_some(name)
    })
}

fn is_quick(brief: &Brief, question: &AnalyzeQuestion, circumstances: &Circumstances<'_>) -> bool {
    let limits = [
        (question.time_ms > 0).then(|| question.time_ms as f64 / 2000.0),
        (question.nodes > 0).then(|| question.nodes as f64 / SEARCHED_PER_SECOND),
        (question.depth > 0).then_some(SOLVE_SECONDS.0),
    ];
    let seconds = limits.into_iter().flatten().reduce(f64::min).unwrap_or(SOLVE_SECONDS.1);
    // Behind another job, it might wait for hours for a whole worker.
    let is_same_game = |other: &&Question| matches!(&other.kind, Some(question::Kind::Analyze(other)) if other.game == question.game);
    let has_a_worker = circumstances.memory() >= Some(brief.forecast.memory)
        && circumstances.running.iter().all(is_same_game);
    brief.forecast.seconds <= seconds
        && (brief.is_small() || has_a_worker)
        && (circumstances.is_offered)(Method::Retrograde)
}

type Continuation = Box<dyn Fn(&[(Move, Score)]) -> Box<dyn Plan> + Send>;

/// Solves `position`, and goes on with the plan that `then` makes of its moves' scores, best first.
pub(in crate::kinds) fn plan_before_analysis(
    position: Position,
    name: &str,
    is_repeatable: bool,
    then: Continuation,
) -> Result<Box<dyn Plan>, Invalid> {
    let brief = brief(position, name, is_repeatable).ok_or(Invalid::because("an unknown solve"))?;
    let role = if is_repeatable { Role::Witness } else { Role::Own };
    Ok(Box::new(SolvedFirst { solving: Solving::new([brief], 1), role, then, analysis: None }))
}

/// The analysis's units are numbered on from the solve's.
struct SolvedFirst {
    solving: Solving,
    role: Role,
    then: Continuation,
    analysis: Option<Box<dyn Plan>>,
}

impl SolvedFirst {
    /// The plan that a unit belongs to, and its number there.
    fn owner(&self, index: u32) -> (&dyn Plan, u32) {
        match (&self.analysis, index.checked_sub(self.solving.unit_count())) {
            (Some(analysis), Some(index)) => (&**analysis, index),
            _ => (&self.solving, index),
        }
    }

    fn current(&self) -> &dyn Plan {
        self.analysis.as_deref().unwrap_or(&self.solving)
    }

    fn scores(&self) -> Vec<(Move, Score)> {
        let solver = &self.solving.solvers[0];
        let (position, found) = (solver.brief.position, &solver.found);
        let mover = Winner::from(position.turn());
        let score = |&Valued { mv, winner, depth }: &Valued| {
            let won = if depth > 0 { Score::win_in(depth) } else { Score::WON };
            (
                mv,
                if winner == Winner::Draw {
                    Score::default()
                } else if winner == mover {
                    won
                } else {
                    -won
                },
            )
        };
        match found.best {
            // A proof names one move. If that loses, all others do, and no later.
            Some(best) if found.moves.is_empty() => {
                let others = position.legal_moves().into_iter().filter(|&mv| mv != best.mv);
                let others =
                    others.filter(|_| best.winner != mover).map(|mv| Valued { mv, ..best });
                [best].into_iter().chain(others).map(|it| score(&it)).collect()
            }
            _ => found.moves.iter().map(score).collect(),
        }
    }
}

impl Plan for SolvedFirst {
    fn method(&self) -> Method {
        self.current().method()
    }

    fn demand(&self, index: u32) -> Demand {
        let (plan, index) = self.owner(index);
        plan.demand(index)
    }

    fn unit_count(&self) -> u32 {
        self.solving.unit_count() + self.analysis.as_ref().map_or(0, |it| it.unit_count())
    }

    fn unit(&self, index: u32) -> Unit {
        let (plan, index) = self.owner(index);
        plan.unit(index)
    }

    fn role(&self, index: u32) -> Role {
        if index < self.solving.unit_count() { self.role } else { Role::Own }
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        match (&mut self.analysis, index.checked_sub(self.solving.unit_count())) {
            (Some(analysis), Some(index)) => analysis.absorb(index, answer),
            _ => self.solving.absorb(index, answer),
        }
        if self.analysis.is_none() && self.solving.has_ended() {
            self.analysis = Some((self.then)(&self.scores()));
        }
    }

    fn take_dropped(&mut self) -> Vec<u32> {
        self.solving.take_dropped()
    }

    fn nodes(&self) -> u128 {
        self.analysis.as_ref().map_or(0, |analysis| analysis.nodes())
    }

    fn bytes(&self) -> usize {
        self.current().bytes()
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        self.current().outcome()
    }

    fn has_ended(&self) -> bool {
        self.current().has_ended()
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn kin(&self, index: u32) -> Option<[u64; 2]> {
        let (plan, index) = self.owner(index);
        plan.kin(index)
    }

    fn depths(&self) -> Vec<AnalysisLine> {
        self.current().depths()
    }

    fn so_far(&self) -> Option<Outcome> {
        self.analysis.as_ref()?.so_far()
    }
}
