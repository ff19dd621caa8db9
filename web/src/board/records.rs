//! Games on their way to the page and back. They travel as the JSON of a record, with its side lines.

use std::ops::ControlFlow;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use qfarm_rules::{Board, Notation, Position};
use qfarm_text::decode;
use qfarm_text::records::{Games, Options, PlainWriter, Record};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::site::{Refusal, Reply, Site};

pub(super) const MOST_BYTES: usize = 8 << 20;
/// A person chooses among them from a list.
const MOST_GAMES: usize = 1000;
const MOST_MOVES: usize = 500_000;

/// What holds where a text does not say.
#[derive(Deserialize)]
pub(super) struct Usual {
    board: String,
    fen: String,
    notation: String,
}

#[derive(Deserialize)]
pub(super) struct Export {
    record: Value,
    notation: String,
}

/// A refusal's advice is for the command line.
pub(super) fn in_terms_of_the_page(why: &str) -> String {
    why.replace(": pass --notation ", ": choose the notation ").replace(" or --notation ", " or ")
}

pub(super) fn record_of(document: &Value) -> Result<Record, Refusal> {
    let options = Options::new(Position::default(), Notation::Modern);
    let games = Games::parse(document.to_string(), options).map_err(Refusal::bad)?;
    games.get(1).ok_or_else(|| Refusal::bad("there is no game"))
}

fn listed(games: &Games) -> Value {
    let mut records = Vec::new();
    games.visit(|record| {
        records.push(record.to_json(Notation::Modern));
        if records.len() < MOST_GAMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    json!({ "games": records, "count": games.count() })
}

pub(super) async fn opening(State(site): State<Site>) -> Reply {
    let opening = site.settings().opening.as_ref();
    let opening = opening.ok_or_else(|| Refusal::missing("this board was started with no game"))?;
    let mut document = listed(&opening.games);
    document["notation"] = opening.notation.name().into();
    Ok(Json(document))
}

/// The games of a file in any format, or the position of a FEN.
pub(super) async fn read(
    State(site): State<Site>,
    Query(usual): Query<Usual>,
    bytes: Bytes,
) -> Reply {
    let board: Board = usual.board.parse().map_err(Refusal::bad)?;
    let start = Position::from_fen(board, &usual.fen).map_err(Refusal::bad)?;
    let options = Options::new(start, usual.notation.parse().map_err(Refusal::bad)?);
    let options = Options { most_moves: MOST_MOVES, ..options };
    let read = move || {
        let text = decode(&bytes);
        match Position::from_fen(board, text.trim()) {
            Ok(position) => {
                let record = Record::new(position, Vec::new());
                Ok(json!({ "games": [record.to_json(Notation::Modern)], "count": 1 }))
            }
            Err(_) => Games::parse(text, options).map(|games| listed(&games)),
        }
    };
    let chore = move || read().map_err(|why| Refusal::bad(in_terms_of_the_page(&why)));
    site.chores().compute(chore).await.map(Json)
}

/// A game as PGN, and its main line in a notation.
pub(super) async fn write(State(site): State<Site>, Json(export): Json<Export>) -> Reply {
    let notation = export.notation.parse().map_err(Refusal::bad)?;
    let chore = move || {
        let record = record_of(&export.record)?;
        let plain = PlainWriter::new(notation).write(&record, None);
        Ok(json!({ "pgn": record.to_pgn() + "\n", "plain": plain }))
    };
    site.chores().compute(chore).await.map(Json)
}
