//! The file that `selfplay` writes and `train` reads: a game on each line, in tab-separated columns.

use crate::table::{self, Line};
use crate::tidy::tidy;

const COLUMNS: [&str; 3] = ["fen", "moves", "scores"];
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
}

/// A line of a file that should hold a game.
pub struct Entry {
    /// Where it stands, from 1.
    pub line: usize,
    /// Its game, or why it has none.
    pub row: Result<Row, String>,
}

/// A whole file.
pub fn write(rows: impl IntoIterator<Item = Row>) -> String {
    let cells = |Row { fen, moves, scores }| {
        let fen = if fen.is_empty() { START } else { fen.trim() };
        [fen.to_owned(), moves, scores]
    };
    table::write(COLUMNS, rows.into_iter().map(cells))
}

/// Files may be joined end to end, and each may have been through another spreadsheet.
pub fn parse(text: &str) -> Vec<Entry> {
    // No cell of a game holds any of these, so all the dialects can be made one.
    let text = tidy(text).replace([',', ';'], "\t").replace('"', "");
    let mut places = [0, 1, 2];
    let mut entries = Vec::new();
    for Line { number, cells } in table::read(&text, b'\t') {
        let place = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let first = cells.iter().find(|cell| !cell.is_empty());
        if let [Some(fen), Some(moves), Some(scores)] = COLUMNS.map(place) {
            places = [fen, moves, scores];
        } else if first.is_some_and(|cell| !cell.starts_with('#') && !cell.starts_with("sep=")) {
            entries.push(Entry { line: number, row: read_row(&cells, places) });
        }
    }
    entries
}

fn read_row(cells: &[String], places: [usize; 3]) -> Result<Row, String> {
    let [Some(fen), Some(moves), Some(scores)] = places.map(|place| cells.get(place).cloned())
    else {
        return Err(format!("it lacks a column: `qfarm selfplay` writes {}", COLUMNS.join(", ")));
    };
    let fen = if fen.eq_ignore_ascii_case(START) { String::new() } else { fen };
    Ok(Row { fen, moves, scores })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_files_may_each_have_their_own_dialect() {
        let row = Row { fen: String::new(), moves: "e2 e8".into(), scores: "_ -5".into() };
        let clean = write([row.clone()]);
        assert_eq!(clean, "fen\tmoves\tscores\nstart\te2 e8\t_ -5\n");
        let saved = "sep=;\r\n\r\nScores;FEN;Moves\r\n\"_ -5\";Start;e2 e8\r\n# end\r\nstart,e2";
        let entries = parse(&(clean + saved));
        assert_eq!(Vec::from_iter(entries.iter().map(|entry| entry.line)), [2, 6, 8]);
        assert!(entries[..2].iter().all(|entry| entry.row.as_ref() == Ok(&row)));
        assert!(entries[2].row.is_err());
    }
}
