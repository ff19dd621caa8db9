//! Games, as people, sites and programs write them.
//!
//! Each format has a reader: `prose` (moves as text, and PGN), `sheet`, `json`, `sgf`, `qf` and
//! `replay`. All of them feed a `builder`, which plays the moves and hands over one [`Record`] at a
//! time, so that no file is ever in memory as games.

mod builder;
mod json;
mod pgn;
mod plain;
mod prose;
mod qf;
mod record;
mod replay;
mod setup;
mod sgf;
mod sheet;

use std::ops::ControlFlow;

use qfarm_rules::{Notation, Position};

use self::builder::{Builder, Take};
pub use self::plain::PlainWriter;
pub use self::record::{Ending, Line, Note, Record, Remark, Tag};
use self::sheet::Layout;
use crate::spelling::hint;
use crate::tidy::tidy;

const NO_MOVE: &str = "there is no move in it";

/// What holds for a game of which its file does not say otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Where it starts.
    pub start: Position,
    /// Of its moves.
    pub notation: Notation,
    /// A file with more moves in its main lines is refused.
    pub most_moves: usize,
}

impl Options {
    /// With no limit on the moves.
    pub fn new(start: Position, notation: Notation) -> Options {
        Options { start, notation, most_moves: usize::MAX }
    }
}

/// The text of one game or more, all of which are legal.
pub struct Games {
    text: String,
    options: Options,
    reading: Reading,
    count: usize,
}

/// One way to read a text.
#[derive(Clone)]
struct Reading {
    format: Format,
    /// Each line is a game of its own, unless its numbers carry on from the one before.
    by_lines: bool,
}

#[derive(Clone)]
enum Format {
    Prose,
    Sheet(Layout),
    Json,
    Sgf,
    Qf,
}

/// Why a text could not be read, and how far the reader got.
struct Failure {
    moves_read: usize,
    reason: String,
}

impl Games {
    /// Checks all of `text`.
    pub fn parse(text: String, options: Options) -> Result<Games, String> {
        let mut text = tidy(text);
        let readings = readings_of(&mut text, options.notation)?;
        let read = |notation| first_that_reads(&readings, &text, Options { notation, ..options });
        let (reading, count) = read(options.notation).map_err(|why| match why == NO_MOVE {
            true => why,
            false => hint(why, options.notation, "record", |other| read(other).is_ok()),
        })?;
        Ok(Games { text, options, reading: reading.clone(), count })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives each to `visit`, in order, until that breaks off.
    pub fn visit<B>(&self, mut visit: impl FnMut(Record) -> ControlFlow<B>) -> Option<B> {
        let mut broken = None;
        let mut take = |record| visit(record).map_break(|value| broken = Some(value));
        let read = self.reading.read(&self.text, self.options, &mut take);
        debug_assert!(read.is_ok() || broken.is_some(), "the text was checked");
        broken
    }

    /// Gives each to `take`, in order.
    pub fn for_each(&self, mut take: impl FnMut(Record)) {
        self.visit(|record| {
            take(record);
            ControlFlow::<()>::Continue(())
        });
    }

    /// Gives each to `take`, in order, until that fails.
    pub fn try_for_each<E>(&self, mut take: impl FnMut(Record) -> Result<(), E>) -> Result<(), E> {
        let visit = |record| take(record).map_or_else(ControlFlow::Break, ControlFlow::Continue);
        self.visit(visit).map_or(Ok(()), Err)
    }

    /// The one with this number, from 1.
    pub fn get(&self, number: usize) -> Option<Record> {
        let mut seen = 0;
        self.visit(|record| {
            seen += 1;
            if seen == number { ControlFlow::Break(record) } else { ControlFlow::Continue(()) }
        })
    }
}

/// The ways in which `text` might be meant, the likeliest first.
fn readings_of(text: &mut String, notation: Notation) -> Result<Vec<Reading>, String> {
    let formats = if json::unwrap(text)? {
        vec![Format::Json]
    } else if sgf::is_sgf(text) {
        vec![Format::Sgf]
    } else if qf::is_codes(text) {
        vec![Format::Qf]
    } else {
        match Layout::of(text, notation) {
            Some(layout) if layout.has_header() => vec![Format::Sheet(layout)],
            Some(layout) => vec![Format::Prose, Format::Sheet(layout)],
            None => vec![Format::Prose],
        }
    };
    let both =
        |format: Format| [true, false].map(|by_lines| Reading { format: format.clone(), by_lines });
    Ok(formats.into_iter().flat_map(both).collect())
}

/// With its number of games. Of several failures, the furthest is nearest to what was meant.
fn first_that_reads<'r>(
    readings: &'r [Reading],
    text: &str,
    options: Options,
) -> Result<(&'r Reading, usize), String> {
    let mut furthest = Failure { moves_read: 0, reason: NO_MOVE.into() };
    let mut is_empty = false;
    for reading in readings {
        // What has no game by lines has none as a whole.
        if std::mem::take(&mut is_empty) && !reading.by_lines {
            continue;
        }
        match reading.read(text, options, &mut |_| ControlFlow::Continue(())) {
            Ok(0) => is_empty = true,
            Ok(count) => return Ok((reading, count)),
            Err(failure) if failure.moves_read >= furthest.moves_read => furthest = failure,
            Err(_) => {}
        }
    }
    Err(furthest.reason)
}

impl Reading {
    /// Returns the number of games.
    fn read(&self, text: &str, options: Options, take: &mut Take<'_>) -> Result<usize, Failure> {
        let mut builder = Builder::new(options, take);
        let read = match &self.format {
            Format::Prose => prose::read(text, self.by_lines, &mut builder),
            Format::Sheet(layout) => sheet::read(text, layout, self.by_lines, &mut builder),
            Format::Json => json::read(text, self.by_lines, &mut builder),
            Format::Sgf => sgf::read(text, &mut builder),
            Format::Qf => qf::read(text, &mut builder),
        };
        let count = read.and_then(|()| builder.finish());
        count.map_err(|reason| Failure { moves_read: builder.moves_read(), reason })
    }
}

/// A fault with its place.
fn on_line(number: usize, why: String) -> String {
    format!("line {number}: {why}")
}

/// The number of the line on which `part`, a slice of `text`, begins.
fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr() as usize - text.as_ptr() as usize;
    1 + text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
}
