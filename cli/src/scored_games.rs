//! The file that `selfplay` writes and `train` reads: a game on each line, in tab-separated columns.

use qfarm_engine::play::{ScoredGame, ScoredMove};
use qfarm_engine::search::Score;
use qfarm_proto::pb;
use rayon::prelude::*;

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
    let (mut lines, mut places) = (Vec::new(), [0, 1, 2]);
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let cells = cells_of(line);
        let place = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let first = cells.iter().find(|cell| !cell.is_empty());
        if let [Some(fen), Some(moves), Some(scores)] = COLUMNS.map(place) {
            places = [fen, moves, scores];
        } else if first.is_some_and(|it| !it.starts_with('#') && !it.starts_with("sep=")) {
            lines.push((number, places.map(|at| cells.get(at).copied())));
        }
    }
    let game = |&(number, cells): &(usize, _)| {
        read_game(cells).map_err(|why| format!("line {number}: {why}"))
    };
    // Gathered first, so that of several errors it is always the first that is shown.
    let games: Vec<_> = lines.par_iter().map(game).collect();
    if games.is_empty() {
        Err("there is no game in it".into())
    } else {
        games.into_iter().collect()
    }
}

fn cells_of(line: &str) -> Vec<&str> {
    let is_padding = |c: char| c.is_whitespace() || "\"\u{feff}\0\x1a".contains(c);
    line.split(['\t', ',', ';']).map(|cell| cell.trim_matches(is_padding)).collect()
}

fn read_game(cells: [Option<&str>; 3]) -> Result<ScoredGame, String> {
    let [Some(fen), Some(moves), Some(scores)] = cells else {
        return Err(format!("it lacks a column: `qfarm selfplay` writes {}", COLUMNS.join(", ")));
    };
    let fen = if fen.eq_ignore_ascii_case(START) { "" } else { fen };
    let scored = pb::ScoredGame { fen: fen.into(), moves: moves.into(), scores: scores.into() };
    let (game, scores) = scored.checked().map_err(|why| why.0)?;
    let ply = |(mv, score): (_, Option<i32>)| ScoredMove { mv, score: score.map(Score::new) };
    Ok(ScoredGame {
        start: game.start,
        plies: game.moves.into_iter().zip(scores).map(ply).collect(),
    })
}
