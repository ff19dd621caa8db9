//! What is noted of each move of a match, as a `PlayedGame` spells it.

use std::time::Duration;

use qfarm_engine::play::Opinion;
use qfarm_engine::search::Score;
use qfarm_proto::words;

use crate::analysis::WIN;

const UNKNOWN: &str = "_";
/// With the space after it.
pub(super) const MOST_NOTE_BYTES: usize = 32;

pub(super) fn spell(notes: &[(Opinion, Duration)]) -> String {
    let known = |number: Option<i32>| number.map_or(UNKNOWN.into(), |number| number.to_string());
    words(notes.iter().map(|(Opinion { score, depth, .. }, time)| {
        let score = known(score.map(|score| score.value().clamp(-WIN, WIN)));
        let depth = known(depth.map(|depth| depth.min(u16::MAX.into()) as i32));
        format!("{score}/{depth}/{}", time.as_millis())
    }))
}

/// For each move after the opening, what its maker said and the time that it took; unless one is malformed.
pub fn notes_in(text: &str) -> Option<Vec<(Opinion, Duration)>> {
    fn known<T: std::str::FromStr>(word: &str) -> Option<Option<T>> {
        if word == UNKNOWN { Some(None) } else { word.parse().ok().map(Some) }
    }
    let note = |word: &str| {
        let (score, rest) = word.split_once('/')?;
        let (depth, milliseconds) = rest.split_once('/')?;
        let mut opinion = Opinion::default();
        opinion.score = known::<i16>(score)?.map(|score| Score::new(score.into()));
        opinion.depth = known(depth)?;
        Some((opinion, Duration::from_millis(milliseconds.parse().ok()?)))
    };
    text.split_whitespace().map(note).collect()
}
