//! Records that are JSON.

use qfarm_rules::{Board, MoveName, Notation};
use serde_json::Value;

/// The games that `text` holds if it is such a record, and otherwise itself.
pub(super) fn unwrap(text: String, board: Board, notation: Notation) -> Result<String, String> {
    let is_wrapping =
        |line: &str| ["#", "//", "```"].iter().any(|mark| line.trim_start().starts_with(mark));
    let lines: Vec<&str> =
        text.lines().map(|line| if is_wrapping(line) { "" } else { line }).collect();
    match serde_json::Deserializer::from_str(&lines.join("\n"))
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()
    {
        Ok(documents) => {
            let mut named =
                documents.iter().filter_map(|document| document["notation"].as_str()?.parse().ok());
            let as_read =
                |named| if named == Notation::Barricade { Notation::Modern } else { named };
            if let Some(other) = named.find(|&other| as_read(other) != as_read(notation)) {
                return Err(format!("it says that it is in {other}: pass --notation {other}"));
            }
            Ok(from_json(&documents.into(), board, "\n")?.unwrap_or(text))
        }
        Err(why) if text.contains("\"historyCsv\"") => Err(format!("it is not JSON: {why}")),
        Err(_) => Ok(text),
    }
}

/// The text of an array of moves, of barricade.gg's object, or of an array of games, which may
/// stand under `moves` and `games`.
fn from_json(json: &Value, board: Board, between: &str) -> Result<Option<String>, String> {
    let size = json["boardSize"].as_u64().map(|size| format!("{size}x{size}"));
    if let Some(size) = size.filter(|size| *size != board.to_string()) {
        return Err(format!("the game is on {size}: add --board {size}"));
    }
    if let Some(list) = json.get("games").or(json.get("moves")).filter(|list| list.is_array()) {
        return from_json(&Value::Array(vec![list.clone()]), board, "\n");
    }
    let Value::Array(items) = json else {
        return Ok(json.get("historyCsv").unwrap_or(json).as_str().map(str::to_owned));
    };
    let text = |item: &Value| {
        let is_move = |item: &Value| {
            item.as_str().is_some_and(|word| {
                !word.trim().contains([' ', ',']) || MoveName::read(word).is_some()
            })
        };
        let is_game = item.as_array().is_some_and(|items| items.iter().all(is_move));
        from_json(item, board, if is_game { " " } else { "\n" })
    };
    Ok(items
        .iter()
        .map(text)
        .collect::<Result<Option<Vec<_>>, _>>()?
        .map(|texts| texts.join(between)))
}
