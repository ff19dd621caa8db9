//! From a question to its one spelling, and from that to its plan.

use qfarm_proto::pb::{FrontierQuestion, Method, Question, SolveQuestion, question};
use qfarm_proto::{Invalid, mebibytes_up};
use qfarm_rules::Position;

use super::Solving;
use super::policy::{Brief, Patience};
use super::wire::retrograde_unit;
use crate::kinds::{Circumstances, Plan};

/// What a worker is taken to have while none is connected.
const LIKELY_MEMORY: u64 = 16 << 30;
/// No worker is waited for that would need more.
const GREATEST_MEMORY: u64 = 1 << 46;
/// A frontier has many cells to get through. With a time limit, the clock alone ends its proofs.
const FRONTIER: Patience = Patience { alone: 100_000_000, check: (20_000_000, 1.0) };

fn memory(circumstances: &Circumstances<'_>) -> u64 {
    circumstances.memory().unwrap_or(LIKELY_MEMORY)
}

pub(in crate::kinds) fn settle_solve(
    asked: &SolveQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<Vec<Question>, Invalid> {
    let (position, method) = (asked.position()?, asked.method());
    let brief = Brief::new(position, method, circumstances.verify);
    let needed = brief.forecast.memory;
    let is_stored = (circumstances.is_answered)(&retrograde_unit(&position, brief.audits()));
    let fits = is_stored || brief.is_small() || needed <= memory(circumstances);
    // Where the farm sets the limit, a larger worker may yet join.
    let limit = circumstances.allowed.unwrap_or(GREATEST_MEMORY);
    if method == Method::Retrograde && !fits && needed > limit {
        let needed = match needed {
            ..GREATEST_MEMORY => mebibytes_up(needed),
            _ => format!("more than {} TiB", GREATEST_MEMORY >> 40),
        };
        let allowed = circumstances.allowed.map(|it| format!(", and --memory is {} MiB", it >> 20));
        return Err(Invalid(format!(
            "a retrograde solve would need {needed}{}; --method proof needs little",
            allowed.unwrap_or_default()
        )));
    }
    Ok(spellings(&position, asked, fits))
}

/// The question as it is to run, and then those that differ from it only in how they get there.
fn spellings(position: &Position, asked: &SolveQuestion, fits: bool) -> Vec<Question> {
    let methods = [asked.method(), Method::Retrograde, Method::Proof];
    let mut questions = Vec::new();
    for method in methods.into_iter().take(if asked.method() == Method::Auto { 3 } else { 1 }) {
        for (fits, time_ms) in
            [(fits, asked.time_ms), (!fits, asked.time_ms), (fits, 0), (!fits, 0)]
        {
            let (board, fen) = (position.board().to_string(), position.fen());
            let solve =
                SolveQuestion { board, fen, method: method.into(), time_ms, fits, ..*asked };
            questions.push(Question { kind: Some(question::Kind::Solve(solve)) });
        }
    }
    questions
}

pub(in crate::kinds) fn plan_solve(
    question: &SolveQuestion,
    verify: bool,
) -> Result<Box<dyn Plan>, Invalid> {
    let &SolveQuestion { all_moves, fits, time_ms, .. } = question;
    let seconds = (time_ms > 0).then(|| time_ms as f64 / 1000.0);
    let brief = Brief::new(question.position()?, question.method(), verify);
    Ok(Box::new(Solving::new([Brief { all_moves, fits, seconds, ..brief }], 1)))
}

pub(in crate::kinds) fn settle_frontier(
    asked: &FrontierQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<FrontierQuestion, Invalid> {
    let rows = asked.rows()?;
    Ok(FrontierQuestion {
        boards: rows.iter().map(|row| row[0].board().to_string()).collect(),
        walls: rows[0].iter().map(|start| start.walls_in_hand(start.turn()).into()).collect(),
        time_ms: asked.time_ms,
        memory: if asked.memory > 0 { asked.memory } else { memory(circumstances) },
    })
}

pub(in crate::kinds) fn plan_frontier(
    question: &FrontierQuestion,
    verify: bool,
) -> Result<Box<dyn Plan>, Invalid> {
    let rows = question.rows()?;
    let alone = if question.time_ms > 0 { u64::MAX } else { FRONTIER.alone };
    let brief = |&start: &Position| {
        let brief = Brief::new(start, Method::Auto, verify);
        let fits = brief.is_small() || brief.forecast.memory <= question.memory;
        Brief { fits, patience: Patience { alone, ..FRONTIER }, ..brief }
    };
    Ok(Box::new(Solving::new(rows.iter().flatten().map(brief), rows[0].len())))
}
