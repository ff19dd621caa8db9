//! Titanium's replays: `tq1#`, a JSON object, a space, and modern moves.

use qfarm_rules::Notation;
use serde_json::value::RawValue;

use super::Ending;
use super::builder::Builder;
use super::json::for_each_field;
use super::setup::Setup;
use crate::tidy::start_of;

const MARK: &str = "tq1#";
/// A label or a log's prefix may stand before the mark.
const PREFIX_LENGTH: usize = 100;

/// What follows the mark, if `line` has a replay.
pub(super) fn within(line: &str) -> Option<&str> {
    let at = start_of(line, PREFIX_LENGTH).find(MARK)?;
    Some(&line[at + MARK.len()..]).filter(|rest| rest.starts_with('{'))
}

pub(super) fn read(replay: &str, builder: &mut Builder<'_, '_>) -> Result<(), String> {
    let mut values = serde_json::Deserializer::from_str(replay).into_iter::<&RawValue>();
    let facts =
        values.next().and_then(Result::ok).ok_or("the replay's heading is not whole JSON")?;
    let setup = builder.setup.clone();
    builder.new_heading(Setup { notation: Some(Notation::Modern), ..setup.clone() })?;
    let mut plies = None;
    for_each_field(facts, |name, value| {
        let text = serde_json::from_str::<String>(value.get());
        match (name, text) {
            ("plies", _) => plies = value.get().parse::<usize>().ok(),
            ("a", Ok(player)) => builder.tag("Player1", &player)?,
            ("b", Ok(player)) => builder.tag("Player2", &player)?,
            (_, Ok(text)) => builder.tag(name, &text)?,
            (_, Err(_)) => {}
        }
        Ok(())
    })?;
    builder.begin_game()?;
    let moves = replay[values.byte_offset()..].split_whitespace();
    moves.into_iter().try_for_each(|word| builder.play_word(word))?;
    if let Some(plies) = plies.filter(|&plies| plies != builder.plies()) {
        return Err(format!("the replay says {plies} plies, and has {}", builder.plies()));
    }
    builder.setup = setup;
    builder.result(Ending::Unknown)
}
