//! `lookup`: what the store knows of one position.

use clap::Args;
use qfarm_client::findings::lines;
use qfarm_client::{Farm, Result};
use qfarm_kinds::analysis::chance;
use qfarm_proto::pb::{AnalysisLine, BookMove, LookupReply, LookupRequest};
use qfarm_rules::Position;
use qfarm_text::Spelling;
use serde_json::{Value, json};

use super::{Reading, WhichBook};
use crate::asking::Visit;
use crate::options::position::PositionOptions;
use crate::terminal::output::{print, print_json, table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm lookup e2 e8 e3 e7
  qfarm lookup --record game.pgn --ply 12 --json

It searches nothing. It answers from kept tables, and from all that `book grow`, `analyze`, `review` and
`solve` have stored.
Scores are for the side to move.")]
pub(crate) struct Arguments {
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    #[command(flatten)]
    book: WhichBook,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    position: PositionOptions,
}

/// A reply, and how it is to be written.
pub(super) struct Found {
    pub(super) position: Position,
    pub(super) reply: LookupReply,
    pub(super) spelling: Spelling,
}

impl Arguments {
    /// Looks the position up, with so many `plies` of replies and at most so many `lines` for each, and
    /// prints that as JSON or `as_text`.
    pub(super) async fn answer(
        &self,
        plies: u32,
        lines: u32,
        as_text: impl Fn(&Found) -> String,
    ) -> Result<()> {
        let Reading { json, farm } = &self.reading;
        let game = self.position.game(&self.line)?;
        let position = game.end();
        let request = LookupRequest {
            game: Some((&game).into()),
            version: self.book.version(&position)?,
            plies,
            lines,
        };
        let show = |reply| {
            let found = Found {
                position,
                reply,
                spelling: Spelling::new(self.position.notation(), &position),
            };
            match found.position.winner() {
                _ if *json => print_json(&found.to_json(plies > 0)),
                Some(winner) => print(format_args!("the game is over: {winner} has won")),
                None if found.reply.moves.is_empty() => print(
                    "the position is not in the book: `qfarm analyze` or `qfarm book grow` adds it",
                ),
                None => print(as_text(&found)),
            }
        };
        match farm.place()?.look_up(&request) {
            Some(reply) => show(reply),
            None => {
                Visit::to(farm)
                    .run(async |farm: &mut Farm| show(farm.look_up(&request).await?))
                    .await
            }
        }
    }
}

pub(super) fn line_of(known: &BookMove) -> AnalysisLine {
    known.line.clone().unwrap_or_default()
}

/// Such as `+35`, or `≤-20` for a move that may be worth less.
pub(super) fn score_of(known: &BookMove) -> String {
    format!("{}{}", if known.is_ceiling { "≤" } else { "" }, lines::score(&line_of(known)))
}

impl Found {
    /// The position's own score.
    pub(super) fn value(&self) -> AnalysisLine {
        AnalysisLine {
            score: self.reply.score,
            proven: self.reply.proven,
            ..AnalysisLine::default()
        }
    }

    fn to_json(&self, has_replies: bool) -> Value {
        let Found { position, reply, .. } = self;
        let value = Some(self.value()).filter(|_| !reply.moves.is_empty());
        json!({
            "board": position.board().to_string(),
            "fen": position.fen(),
            "version": reply.version,
            "known": value.is_some(),
            "score": value.as_ref().map(|value| value.score),
            "chance": value.as_ref().and_then(|value| chance(value, &reply.version)),
            "proven": value.as_ref().and_then(lines::proven),
            "moves": self.moves_to_json(&reply.moves, has_replies),
        })
    }

    fn moves_to_json(&self, moves: &[BookMove], has_replies: bool) -> Value {
        let to_json = |known: &BookMove| {
            let mut document = lines::known_to_json(known, &self.reply.version, self.spelling);
            if has_replies {
                document["transposes"] = known.transposes.into();
                document["replies"] = self.moves_to_json(&known.replies, true);
            }
            document
        };
        moves.iter().map(to_json).collect()
    }

    fn to_table(&self) -> String {
        let whose = format!("P{}-WINS", self.position.turn().number());
        let header = ["MOVE", "SCORE", &whose, "DEPTH", "POSITIONS", "VARIATION"].map(String::from);
        let row = |known: &BookMove| {
            let line = line_of(known);
            [
                lines::variation(&line, 1, self.spelling),
                score_of(known),
                lines::percentage(&line, &self.reply.version),
                if line.depth > 0 { line.depth.to_string() } else { "-".into() },
                known.positions.to_string(),
                lines::variation(&line, usize::MAX, self.spelling),
            ]
        };
        table(std::iter::once(header).chain(self.reply.moves.iter().map(row)))
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    arguments.answer(0, 0, Found::to_table).await
}
