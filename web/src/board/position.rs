//! One position, with all that the page needs to draw it and to take a move.

use axum::Json;
use qfarm_proto::pb;
use qfarm_rules::{Move, Notation, Player, Position};
use qfarm_text::Spelling;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::legal;
use super::records::in_terms_of_the_page;
use crate::drawing::{Picture, all_moves};
use crate::site::{Refusal, Reply};

#[derive(Deserialize)]
pub(super) struct Request {
    game: pb::Game,
    notation: String,
    is_flipped: bool,
    /// Moves in that notation, to be played after the game's.
    #[serde(default)]
    typed: String,
}

pub(super) async fn describe(Json(request): Json<Request>) -> Reply {
    let mut game = legal(&request.game)?;
    let notation: Notation = request.notation.parse().map_err(Refusal::bad)?;
    let spelling = Spelling::new(notation, &game.start);
    let typed = spelling.read_line(&game.end(), &request.typed);
    let typed = typed.map_err(|why| Refusal::bad(in_terms_of_the_page(&why)))?;
    game.moves.extend(&typed);

    let position = &game.end();
    let last_move = game.moves.last().copied();
    let picture =
        Picture { notation, last_move, is_flipped: request.is_flipped, ..Picture::new(position) };
    let choice = |mv: Move| {
        let mut choice = json!({ "name": spelling.write(mv) });
        match position.check(mv) {
            Ok(()) => choice["distances"] = distances(&position.after(mv)),
            Err(why) => choice["refusal"] = spelling.translate(&why.to_string()).into(),
        }
        (mv.to_string(), choice)
    };
    Ok(Json(json!({
        "board": position.board().to_string(),
        "start": game.start.fen(),
        "fen": position.fen(),
        "turn": position.turn().number(),
        "winner": position.winner().map(Player::number),
        "hands": Player::ALL.map(|player| position.walls_in_hand(player)),
        "distances": distances(position),
        "typed": Vec::from_iter(typed.iter().map(Move::to_string)),
        "choices": Map::from_iter(all_moves(position.board()).map(choice)),
        "ground": picture.ground(),
        "pieces": picture.pieces(),
    })))
}

fn distances(position: &Position) -> Value {
    json!(Player::ALL.map(|player| position.distance(player)))
}
