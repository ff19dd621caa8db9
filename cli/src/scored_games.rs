//! The file that `selfplay` writes and `train` reads: a game on each line, in tab-separated columns.

use qfarm_engine::play::{ScoredGame, ScoredMove};
use qfarm_engine::search::Score;
use qfarm_proto::pb;
use rayon::prelude::*;

use crate::output::count_of;

const COLUMNS: [&str; 3] = ["fen", "moves", "scores"];
/// In place of the FEN of the usual start, so that no line begins with a tab.
const START: &str = "start";

pub(crate) fn write<'g>(games: impl Iterator<Item = &'g pb::ScoredGame>) -> String {
    let row = |pb::ScoredGame { fen, moves, scores }: &'g pb::ScoredGame| {
        [if fen.is_empty() { START } else { fen.trim() }, moves, scores]
    };
    std::iter::once(COLUMNS).chain(games.map(row)).map(|row| row.join("\t") + "\n").collect()
}

/// Files may be joined end to end, and may have been through a spreadsheet.
pub(crate) fn read(text: &str) -> Result<Vec<ScoredGame>, String> {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<(usize, &str)> = (1..).zip(text.split(['\n', '\r'])).collect();
    let game = |&(number, line): &(usize, &str)| {
        read_line(line).map_err(|why| format!("line {number}: {why}")).transpose()
    };
    // Gathered first, so that of several errors it is always the first that is shown.
    let games: Vec<_> = lines.par_iter().filter_map(game).collect();
    if games.is_empty() {
        Err("there is no game in it".into())
    } else {
        games.into_iter().collect()
    }
}

fn read_line(line: &str) -> Result<Option<ScoredGame>, String> {
    let is_padding = |c: char| c.is_whitespace() || "\"\u{feff}\0\x1a".contains(c);
    let cells = line.split(['\t', ',', ';']).map(|cell| cell.trim_matches(is_padding));
    let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    let is_game = |first: &&str| {
        !first.eq_ignore_ascii_case(COLUMNS[0])
            && !first.starts_with('#')
            && !first.starts_with("sep=")
    };
    if !cells.first().is_some_and(is_game) {
        return Ok(None);
    }
    let [fen, moves, scores] = cells[..] else {
        return Err(format!(
            "it has {}, and `qfarm selfplay` writes 3: {}",
            count_of(cells.len() as u64, "column"),
            COLUMNS.join(", ")
        ));
    };
    let fen = if fen.eq_ignore_ascii_case(START) { "" } else { fen };
    let scored = pb::ScoredGame { fen: fen.into(), moves: moves.into(), scores: scores.into() };
    let (game, scores) = scored.checked().map_err(|why| why.0)?;
    let ply = |(mv, score): (_, Option<i32>)| ScoredMove { mv, score: score.map(Score::new) };
    Ok(Some(ScoredGame {
        start: game.start,
        plies: game.moves.into_iter().zip(scores).map(ply).collect(),
    }))
}
