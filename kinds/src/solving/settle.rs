//! Choosing how a solve is to be done, by the memory, the disk, the workers and the tables at hand.

use qfarm_proto::pb::{Method, Question, SolveQuestion};
use qfarm_proto::{Invalid, Sum, mebibytes_up};
use qfarm_rules::Position;

use super::plan::{Brief, MOST_SHARD_BYTES, SHARD_SIZES, Sharding};
use super::question::LIKELY_MEMORY;
use super::unit::retrograde_unit;
use super::{memory_at_hand, solved_position};
use crate::{Circumstances, Kinship, QuestionKind};

/// No worker is waited for that would need more.
const GREATEST_MEMORY: u64 = 1 << 46;
/// Shards are more work. They are worth it for a solve of so many seconds, where all workers have so many
/// times the threads of the one that would have it whole.
const WORTH_SPREADING: f64 = 2.0;
const LEAST_SPREAD: f64 = 1.6;

/// The fields that the coordinator sets.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Choice {
    fits: bool,
    shard_bytes: u64,
    from_tables: bool,
}

impl Choice {
    const WHOLE: Choice = Choice { fits: true, shard_bytes: 0, from_tables: false };
    const NONE: Choice = Choice { fits: false, ..Choice::WHOLE };

    fn shards(shard_bytes: u64) -> Choice {
        Choice { shard_bytes, ..Choice::WHOLE }
    }
}

/// The question as it is to run, and then those that differ from it only in how they get there.
pub(super) fn solve(
    asked: &SolveQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<Vec<Question>, Invalid> {
    let position = solved_position(asked)?;
    let from_tables = !asked.keep
        && !asked.certify
        && asked.method() != Method::Proof
        && (circumstances.is_in_tables)(&position);
    let chosen = match choose(asked, &position, circumstances) {
        // Should the tables go, the job has this to fall back on.
        choice if from_tables => Choice { from_tables, ..choice.unwrap_or(Choice::NONE) },
        choice => choice?,
    };
    let ways = [Choice::WHOLE, Choice::NONE].into_iter().chain(SHARD_SIZES.map(Choice::shards));
    let all = ways.flat_map(|way| [way, Choice { from_tables: true, ..way }]);
    let choices = Vec::from_iter([chosen].into_iter().chain(all.filter(|&other| other != chosen)));
    let methods = match asked.method() {
        _ if asked.keep => vec![Method::Retrograde],
        Method::Auto => vec![Method::Auto, Method::Retrograde, Method::Proof],
        method => vec![method],
    };
    let mut times = vec![asked.time_ms, 0];
    times.dedup();
    let settled =
        SolveQuestion { board: position.board().to_string(), fen: position.fen(), ..*asked };
    let mut questions = Vec::new();
    for method in methods {
        for &time_ms in &times {
            for &Choice { fits, shard_bytes, from_tables } in &choices {
                let method = method.into();
                let question = SolveQuestion {
                    method,
                    time_ms,
                    fits,
                    shard_bytes,
                    from_tables,
                    ..settled.clone()
                };
                questions.push(question.into());
            }
        }
    }
    Ok(questions)
}

fn choose(
    asked: &SolveQuestion,
    position: &Position,
    circumstances: &Circumstances<'_>,
) -> Result<Choice, Invalid> {
    if asked.shard_bytes > 0 {
        return Ok(Choice::shards(asked.shard_bytes));
    }
    let brief = Brief::new(*position, asked.method(), circumstances.verify);
    let memory = memory_at_hand(circumstances).unwrap_or(LIKELY_MEMORY);
    let is_solved = (circumstances.is_answered)(&retrograde_unit(position, brief.audits()));
    let fits = is_solved || brief.is_small() || brief.forecast.memory <= memory;
    let is_worth_spreading = !is_solved
        && brief.forecast.seconds >= WORTH_SPREADING
        && (circumstances.spread)(Method::Shards) >= LEAST_SPREAD;
    // A whole solve forgets each layer, and a certificate's strategy reads them all.
    let needs_layers = asked.keep || asked.certify && asked.method() != Method::Proof;
    if fits && !is_worth_spreading && !needs_layers {
        return Ok(Choice::WHOLE);
    }

    let is_insisted_on = asked.keep || asked.method() == Method::Retrograde;
    let has_room = |sharding: &Sharding| {
        (circumstances.room)().is_none_or(|room| sharding.budget.disk <= room)
    };
    let can_run = needs_layers || (circumstances.is_offered)(Method::Shards);
    // Where the farm sets the limit, a larger worker may yet join.
    let allowed = circumstances.allowed_memory;
    let may_wait = brief.forecast.memory <= allowed.unwrap_or(GREATEST_MEMORY) && !needs_layers;
    let sharding = Sharding::within(position, memory, brief.forecast.seconds, asked.keep);
    match sharding.map(|sharding| sharding.certifying_if(asked.certify, position)) {
        // The forecast is rough, and a full disk only pauses a job.
        Ok(sharding)
            if can_run
                && (has_room(&sharding)
                    || asked.keep
                    || is_insisted_on && (needs_layers || !fits)) =>
        {
            Ok(Choice::shards(sharding.shard_bytes))
        }
        _ if fits && !needs_layers => Ok(Choice::WHOLE),
        _ if !is_insisted_on || may_wait => Ok(Choice::NONE),
        Ok(_) => Err(too_large(brief.forecast.memory, memory)),
        Err(needed) if needed <= MOST_SHARD_BYTES => Err(too_large(2 * needed, memory)),
        Err(_) => Err(Invalid::because(
            "a retrograde solve would need more than any worker has, even in shards; --method proof needs little",
        )),
    }
}

fn too_large(needed: u64, memory: u64) -> Invalid {
    Invalid(format!(
        "a retrograde solve would need {}, and --memory is {} MiB; --method proof needs little",
        mebibytes_up(needed),
        memory >> 20
    ))
}

/// A solve that is under way carries on as it began, whatever workers and room there are now.
pub(super) fn kinship(
    own: &SolveQuestion,
    other: &SolveQuestion,
    circumstances: &Circumstances<'_>,
) -> Kinship {
    let is_running = circumstances.running.iter().any(|running| running.arm() == Some(other));
    let is_same = (own.method, own.time_ms, own.from_tables)
        == (other.method, other.time_ms, other.from_tables);
    let is_done = || other.key().is_ok_and(|key| !(circumstances.finished_under)(&key).is_empty());
    let is_small_enough = other.shard_bytes <= own.shard_bytes
        || (other.keep || other.certify) && is_done()
        || memory_at_hand(circumstances).is_none_or(|memory| other.shard_bytes <= memory / 2);
    let has_begun = if other.shard_bytes > 0 { is_small_enough } else { is_running && other.fits };
    if is_same && has_begun { Kinship::Twin } else { Kinship::Apart }
}
