//! A finding as text and as JSON.

use qfarm_text::Spelling;
use serde_json::{Value, json};

use super::compare::{Counts, Moves};
use super::{Fault, Finding, reasons};
use crate::diagram;
use crate::output::count_of;
use crate::outside::Engine;

/// Of each kind, so many moves get a line of text.
const MOVES_SHOWN: usize = 10;

/// A move, and what the rules say of it.
type Remark = (String, String);

impl Finding {
    fn spelling(&self, engine: &Engine) -> Spelling {
        Spelling::new(engine.notation, &self.game.start)
    }

    /// The moves that are missing, extra and duplicated.
    fn remarks(&self, spelling: Spelling) -> [Vec<Remark>; 3] {
        let Fault::Moves(Moves { missing, extra, duplicated }) = &self.fault else {
            return Default::default();
        };
        let position = &self.game.end();
        let missing = missing
            .iter()
            .map(|&mv| (spelling.write(mv), reasons::in_favour(mv, position, spelling)));
        let extra = (extra.iter()).map(|&name| {
            (spelling.notation.spell(name), reasons::against(name, position, spelling))
        });
        let once = "a move counts once, however it can be reached";
        let duplicated = duplicated.iter().map(|&mv| (spelling.write(mv), once.to_owned()));
        [missing.collect(), extra.collect(), duplicated.collect()]
    }

    /// A name for its kind, and a sentence.
    fn cause(&self, engine: &Engine) -> (&'static str, String) {
        let (spelling, flag) = (self.spelling(engine), engine.notation_flag);
        let place = |mv: &Option<_>| match mv {
            Some(mv) => format!("under {}", spelling.write(*mv)),
            None => "in all".to_owned(),
        };
        let depth = self.depth;
        let against = |&Counts { theirs, ours }: &Counts, place: String| {
            format!(
                "At depth {depth} the engine counts {theirs} {place}, where the rules give {ours}"
            )
        };
        match &self.fault {
            Fault::Moves(_) => ("moves", "The engine has the wrong moves in this position.".into()),
            Fault::Total(Counts { theirs, ours }) => (
                "total",
                format!(
                    "At depth {depth} the engine's total, {theirs}, is not the sum of its lines, {ours}, which are right."
                ),
            ),
            Fault::Unlisted(Counts { theirs, ours }) => (
                "count",
                format!(
                    "The engine counts {theirs} moves here, where the rules give {ours}. If it printed a line for each, they could be named."
                ),
            ),
            Fault::Overflow(mv, counts, bits) => (
                "overflow",
                format!(
                    "{}. That is an overflow of a {bits}-bit integer: count in a wider one.",
                    against(counts, place(mv))
                ),
            ),
            Fault::LastMove(mv, counts) if depth == 1 => (
                "count",
                format!(
                    "{}. At the last ply every legal move counts 1, a winning one too. Is its depth off by one?",
                    against(counts, place(&Some(*mv)))
                ),
            ),
            Fault::LastMove(mv, counts) => (
                "count",
                format!(
                    "{}. That move wins, and a finished game has no moves, so no line goes on from it.",
                    against(counts, place(&Some(*mv)))
                ),
            ),
            Fault::Vanishes(mv, counts) => (
                "vanishes",
                format!(
                    "{}. The mismatch vanishes one ply down, where a new process counts right. That points at \
                     state which the engine carries along: its table, or its unmake. A separate count of the last ply could do it too.",
                    against(counts, place(mv))
                ),
            ),
            Fault::Dialect(dialect, start) => (
                "notation",
                match dialect.notation(start) {
                    Some(notation) => format!(
                        "The engine's first moves are right, but in {notation} notation: pass {flag} {notation}."
                    ),
                    None => format!(
                        "The engine's first moves are right, but in a notation of its own: {}. Have it print one of those of --notation.",
                        dialect.describe(start.board())
                    ),
                },
            ),
        }
    }

    pub(crate) fn to_text(&self, engine: &Engine) -> String {
        let (position, spelling) = (self.game.end(), self.spelling(engine));
        let cause = self.cause(engine).1;
        if matches!(self.fault, Fault::Dialect(..)) {
            return cause;
        }
        let line = spelling.line(self.game.moves.iter().copied());
        let mut lines = vec![
            diagram::draw(&position, engine.notation),
            String::new(),
            format!("Moves: {}", if line.is_empty() { "(none)" } else { &line }),
            format!("FEN: {}", position.fen()),
            format!("Command: {}", engine.command_line(&self.game, self.depth)),
            String::new(),
            cause,
        ];
        for (kind, remarks) in
            ["missing", "extra", "duplicated"].into_iter().zip(self.remarks(spelling))
        {
            let shown = remarks.iter().take(MOVES_SHOWN);
            lines.extend(shown.map(|(mv, reason)| format!("  {kind} {mv}: {reason}")));
            let more = remarks.len().saturating_sub(MOVES_SHOWN) as u64;
            lines.extend(
                (more > 0)
                    .then(|| format!("  and {}", count_of(more, &format!("more {kind} move")))),
            );
        }
        lines.join("\n")
    }

    pub(crate) fn to_json(&self, engine: &Engine) -> Value {
        let spelling = self.spelling(engine);
        let (remarks, (cause, explanation)) = (self.remarks(spelling), self.cause(engine));
        let [missing, extra, duplicated] =
            remarks.each_ref().map(|remarks| Vec::from_iter(remarks.iter().map(|it| &it.0)));
        let reasons = remarks.iter().flatten().map(|(mv, reason)| (mv.clone(), json!(reason)));
        json!({
            "agree": false,
            "cause": cause,
            "explanation": explanation,
            "moves": spelling.each(self.game.moves.iter().copied()),
            "fen": self.game.end().fen(),
            "depth": self.depth,
            "missing": missing,
            "extra": extra,
            "duplicated": duplicated,
            "reasons": reasons.collect::<serde_json::Map<_, _>>(),
            "command": engine.command_line(&self.game, self.depth),
        })
    }
}
