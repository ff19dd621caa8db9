//! What is wrong with an engine, as text and as JSON.

use qfarm_proto::Game;
use qfarm_rules::{Move, Notation, Position};
use qfarm_text::figures::count_of;
use qfarm_text::{Spelling, diagram};
use serde_json::{Value, json};

use super::compare::{Counts, Moves};
use super::dialect::Dialect;
use super::reasons;
use crate::counts::Engine;

/// Of each kind, so many moves get a line of text.
const MOVES_SHOWN: usize = 10;

/// What is under test, as far as the words of a finding depend on it.
pub trait Subject {
    /// In which it reads and writes moves.
    fn notation(&self) -> Notation;
    /// What to pass for it to be taken to have the notation of that name.
    fn way_to_choose(&self, notation: &str) -> String;
    /// What to type to see its divide.
    fn command_line(&self, game: &Game, depth: u32) -> Option<String>;
}

impl Subject for Engine {
    fn notation(&self) -> Notation {
        self.notation
    }

    fn way_to_choose(&self, notation: &str) -> String {
        format!("{} {notation}", self.notation_flag)
    }

    fn command_line(&self, game: &Game, depth: u32) -> Option<String> {
        Some(Engine::command_line(self, game, depth))
    }
}

/// A move, and what the rules say of it.
struct Remark {
    mv: String,
    reason: String,
}

/// The first thing that is wrong.
pub struct Finding {
    /// The line that leads to it.
    pub(super) game: Game,
    /// Of the engine's divide at its end.
    pub(super) depth: u32,
    pub(super) fault: Fault,
}

pub(super) enum Fault {
    Moves(Moves),
    /// The lines are right.
    Total(Counts),
    /// An engine that prints no lines has the wrong number of moves.
    Unlisted(Counts),
    /// Under a move, or else in the total.
    Overflow(Option<Move>, Counts, u32),
    /// The game is over after the move, or the divide is.
    LastMove(Move, Counts),
    /// Under the move or in the total, and not one ply down.
    Vanishes(Option<Move>, Counts),
    Dialect(Dialect, Position),
}

impl Fault {
    /// For JSON.
    fn name(&self) -> &'static str {
        match self {
            Fault::Moves(_) => "moves",
            Fault::Total(_) => "total",
            Fault::Unlisted(_) | Fault::LastMove(..) => "count",
            Fault::Overflow(..) => "overflow",
            Fault::Vanishes(..) => "vanishes",
            Fault::Dialect(..) => "notation",
        }
    }
}

impl Finding {
    /// The line that leads to it.
    pub fn game(&self) -> &Game {
        &self.game
    }

    fn spelling(&self, engine: &impl Subject) -> Spelling {
        Spelling::new(engine.notation(), &self.game.start)
    }

    /// The moves that are missing, extra and duplicated.
    fn remarks(&self, spelling: Spelling) -> [Vec<Remark>; 3] {
        let Fault::Moves(Moves { missing, extra, duplicated }) = &self.fault else {
            return Default::default();
        };
        let position = &self.game.end();
        let missing = missing.iter().map(|&mv| Remark {
            mv: spelling.write(mv),
            reason: reasons::in_favour(mv, position, spelling),
        });
        let extra = (extra.iter()).map(|&name| Remark {
            mv: spelling.notation.spell(name),
            reason: reasons::against(name, position, spelling),
        });
        let once = "a move counts once, however it can be reached";
        let duplicated =
            duplicated.iter().map(|&mv| Remark { mv: spelling.write(mv), reason: once.to_owned() });
        [missing.collect(), extra.collect(), duplicated.collect()]
    }

    fn explanation(&self, engine: &impl Subject) -> String {
        let spelling = self.spelling(engine);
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
            Fault::Moves(_) => "The engine has the wrong moves in this position.".into(),
            Fault::Total(Counts { theirs, ours }) => format!(
                "At depth {depth} the engine's total, {theirs}, is not the sum of its lines, {ours}, which are right."
            ),
            Fault::Unlisted(Counts { theirs, ours }) => format!(
                "The engine counts {theirs} moves here, where the rules give {ours}. If it printed a line for each, they could be named."
            ),
            Fault::Overflow(mv, counts, bits) => format!(
                "{}. That is an overflow of a {bits}-bit integer: count in a wider one.",
                against(counts, place(mv))
            ),
            Fault::LastMove(mv, counts) if depth == 1 => format!(
                "{}. At the last ply every legal move counts 1, a winning one too. Is its depth off by one?",
                against(counts, place(&Some(*mv)))
            ),
            Fault::LastMove(mv, counts) => format!(
                "{}. That move wins, and a finished game has no moves, so no line goes on from it.",
                against(counts, place(&Some(*mv)))
            ),
            Fault::Vanishes(mv, counts) => format!(
                "{}. The mismatch vanishes one ply down, where a new process counts right. That points at \
                     state which the engine carries along: its table, or its unmake. A separate count of the last ply could do it too.",
                against(counts, place(mv))
            ),
            Fault::Dialect(dialect, start) => match dialect.notation(start) {
                Some(notation) => format!(
                    "The engine's first moves are right, but in {notation} notation: pass {}.",
                    engine.way_to_choose(notation.name())
                ),
                None => format!(
                    "The engine's first moves are right, but in a notation of its own: {}. Have it print one of qfarm's five notations.",
                    dialect.describe(start.board())
                ),
            },
        }
    }

    /// The position, the command that shows the fault, and what the rules say.
    pub fn to_text(&self, engine: &impl Subject) -> String {
        let position = self.game.end();
        let spelling = self.spelling(engine);
        let explanation = self.explanation(engine);
        if matches!(self.fault, Fault::Dialect(..)) {
            return explanation;
        }
        let line = spelling.line(self.game.moves.iter().copied());
        let mut lines = vec![
            diagram::draw(&position, engine.notation()),
            String::new(),
            format!("Moves: {}", if line.is_empty() { "(none)" } else { &line }),
            format!("FEN: {}", position.fen()),
        ];
        lines.extend(
            engine
                .command_line(&self.game, self.depth)
                .map(|command| format!("Command: {command}")),
        );
        lines.extend([String::new(), explanation]);
        for (kind, remarks) in
            ["missing", "extra", "duplicated"].into_iter().zip(self.remarks(spelling))
        {
            let shown = remarks.iter().take(MOVES_SHOWN);
            lines.extend(shown.map(|Remark { mv, reason }| format!("  {kind} {mv}: {reason}")));
            let more = remarks.len().saturating_sub(MOVES_SHOWN) as u64;
            lines.extend(
                (more > 0)
                    .then(|| format!("  and {}", count_of(more, &format!("more {kind} move")))),
            );
        }
        lines.join("\n")
    }

    /// The same, as one object.
    pub fn to_json(&self, engine: &impl Subject) -> Value {
        let spelling = self.spelling(engine);
        let remarks = self.remarks(spelling);
        let [missing, extra, duplicated] = remarks
            .each_ref()
            .map(|remarks| Vec::from_iter(remarks.iter().map(|remark| &remark.mv)));
        let reasons =
            remarks.iter().flatten().map(|Remark { mv, reason }| (mv.clone(), json!(reason)));
        json!({
            "agree": false,
            "cause": self.fault.name(),
            "explanation": self.explanation(engine),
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
