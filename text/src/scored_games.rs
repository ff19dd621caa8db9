//! The file that `selfplay` writes and `train` reads: a game on each line, in tab-separated columns.

use crate::table;
use crate::tidy::tidy;

const COLUMNS: [&str; 3] = ["fen", "moves", "scores"];
/// Only a file of games on another board than 9x9 has this column.
const BOARD: &str = "board";
/// In place of the FEN of the usual start, so that no line begins with a tab.
const START: &str = "start";

/// One game, as it is written. Whether it is legal is not checked here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Empty for the usual start.
    pub fen: String,
    /// In modern notation, split by spaces.
    pub moves: String,
    /// One for each move, split by spaces.
    pub scores: String,
    /// Empty for 9x9.
    pub board: String,
}

/// A whole file.
pub fn write(rows: impl IntoIterator<Item = Row>) -> String {
    let mut rows = rows.into_iter().peekable();
    let fen_of = |fen: &str| if fen.is_empty() { START } else { fen.trim() }.to_owned();
    if rows.peek().is_none_or(|row| row.board.is_empty()) {
        return table::write(COLUMNS, rows.map(|row| [fen_of(&row.fen), row.moves, row.scores]));
    }
    let [fen, moves, scores] = COLUMNS;
    table::write(
        [fen, moves, scores, BOARD],
        rows.map(|row| [fen_of(&row.fen), row.moves, row.scores, row.board]),
    )
}

/// Gives each game to `take`. Files may be joined end to end, and each may have been through another
/// spreadsheet.
pub fn parse(text: String, mut take: impl FnMut(Row) -> Result<(), String>) -> Result<(), String> {
    // No cell of a game holds any of these, so all the dialects can be made one.
    let mut bytes = tidy(text).into_bytes();
    bytes.retain(|&byte| byte != b'"');
    bytes.iter_mut().filter(|byte| b",;".contains(byte)).for_each(|byte| *byte = b'\t');
    let text = String::from_utf8(bytes).expect("only whole characters were changed");
    let mut places = [0, 1, 2];
    let mut board = None;
    for row in table::read(&text, b'\t') {
        let table::Row { number, cells } = row?;
        let place = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let first = cells.iter().position(|cell| !cell.is_empty());
        let is_game =
            |at: usize| !table::is_comment(&cells[at..]) && !cells[at].starts_with("sep=");
        if let [Some(fen), Some(moves), Some(scores)] = COLUMNS.map(place) {
            places = [fen, moves, scores];
            board = place(BOARD);
        } else if first.is_some_and(is_game) {
            read_row(&cells, places, board)
                .and_then(&mut take)
                .map_err(|why| format!("line {number}: {why}"))?;
        }
    }
    Ok(())
}

fn read_row(cells: &[String], places: [usize; 3], board: Option<usize>) -> Result<Row, String> {
    let [Some(fen), Some(moves), Some(scores)] = places.map(|place| cells.get(place).cloned())
    else {
        return Err(format!("it lacks a column: `qfarm selfplay` writes {}", COLUMNS.join(", ")));
    };
    let fen = if fen.eq_ignore_ascii_case(START) { String::new() } else { fen };
    let board = board.and_then(|place| cells.get(place)).cloned().unwrap_or_default();
    Ok(Row { fen, moves, scores, board })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_files_may_each_have_their_own_dialect() {
        let row = Row {
            fen: String::new(),
            moves: "e2 e8".into(),
            scores: "_ -5".into(),
            board: String::new(),
        };
        let clean = write([row.clone()]);
        assert_eq!(clean, "fen\tmoves\tscores\nstart\te2 e8\t_ -5\n");
        let saved = "sep=;\r\n\r\nScores;FEN;Moves\r\n\"_ -5\";Start;e2 e8\r\n# end\r\nstart,e2";
        let mut rows = Vec::new();
        let read = parse(clean + saved, |row| {
            rows.push(row);
            Ok(())
        });
        assert_eq!(rows, [row.clone(), row]);
        assert!(read.unwrap_err().starts_with("line 8: it lacks a column"));
    }
}
