//! One side of a match, as a message describes it.

use std::time::Duration;

use prost::Message;
use qfarm_book::BookFile;
use qfarm_engine::play::{Level, Limits};
use qfarm_proto::pb::Contestant;
use qfarm_proto::{Invalid, printable};

use crate::positions::check_depth;

/// For one side of a game.
pub const MAX_THINKING_THREADS: u32 = 1024;
/// As many as a real team has.
pub const MAX_SIMULATED_WORKERS: u32 = 256;
const MAX_CONTESTANT_BYTES: usize = 16 << 10;
/// A year.
const MAX_CLOCK_MS: u64 = 365 * 86_400_000;
/// Qfarm's own search has none.
const PROTOCOLS: [&str; 6] = ["", "uci", "ugi", "qtp", "titanium", "arena"];

/// Whether a contestant is another program.
pub fn is_outside(contestant: &Contestant) -> bool {
    !contestant.protocol.is_empty()
}

/// What stands for a book in a contestant.
pub fn name_of_book(book: &BookFile) -> String {
    format!("{:016x}", book.fingerprint())
}

pub(super) fn check_contestant(contestant: &Contestant) -> Result<(), Invalid> {
    let Contestant { protocol, depth, nodes, time_ms, threads, workers, level, .. } = contestant;
    let &Contestant { clock_ms, increment_ms, .. } = contestant;
    check_depth(*depth)?;
    let has_limit = *depth > 0 || *nodes > 0 || *time_ms > 0 || clock_ms > 0;
    if !PROTOCOLS.contains(&protocol.as_str()) {
        Err(Invalid(format!("there is no protocol {}", printable(protocol))))
    } else if *level > 0 && (has_limit || is_outside(contestant) || Level::new(*level).is_none()) {
        // A worker that knows no levels refuses an engine with no limit, and so never plays in its place.
        Err(Invalid::because("a level is qfarm's, from 1 to 8, and has its own limits"))
    } else if !has_limit && *level == 0 && protocol != "qtp" {
        Err(Invalid::because("an engine needs a depth, a number of nodes, a time or a clock"))
    } else if clock_ms.max(increment_ms) > MAX_CLOCK_MS || clock_ms == 0 && increment_ms > 0 {
        Err(Invalid::because("a clock has up to a year, and an increment needs one"))
    } else if *threads > MAX_THINKING_THREADS
        || *workers > MAX_SIMULATED_WORKERS
        || contestant.encoded_len() > MAX_CONTESTANT_BYTES
    {
        Err(Invalid::because(
            "an engine's threads, its workers or its command are past their limit",
        ))
    } else {
        Ok(())
    }
}

/// The contestants in two fields, if both are there and within every limit.
pub(super) fn both<'c>(
    one: &'c Option<Contestant>,
    other: &'c Option<Contestant>,
) -> Result<[&'c Contestant; 2], Invalid> {
    let (Some(one), Some(other)) = (one, other) else {
        return Err(Invalid::because("a game needs two engines"));
    };
    check_contestant(one)?;
    check_contestant(other)?;
    Ok([one, other])
}

/// In a message, 0 is no limit.
pub(super) fn limits(described: &Contestant) -> Limits {
    let mut limits = Limits::default();
    if described.depth > 0 {
        limits.depth = described.depth;
    }
    if described.nodes > 0 {
        limits.nodes = described.nodes;
    }
    if described.time_ms > 0 {
        limits.time = Duration::from_millis(described.time_ms);
    }
    limits
}
