//! What the columns of a sheet of games hold, by their names and by what is in them.

use qfarm_rules::Notation;

use crate::numbers::whole_number;
use crate::records::prose::{Glance, Tokens, ending_of};
use crate::records::setup::Setup;
use crate::table::{self, DELIMITERS, Row};
use crate::words::{has_cell, spreadsheet_error};

/// So many rows show whether a text is a sheet.
const ROWS_SAMPLED: usize = 100;
const NOTE_NAMES: [&str; 14] = [
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "annotation",
    "annotations",
    "best",
    "bestmove",
    "better",
    "alternative",
    "pv",
    "engine",
];
const LINE_NAMES: [&str; 6] = ["moves", "history", "historycsv", "record", "pgn", "line"];
const TITLE_NAMES: [&str; 5] = ["title", "name", "event", "opening", "game"];
const NUMBER_NAMES: [&str; 7] = ["move", "round", "turn", "ply", "no", "nr", "number"];
/// With those above, the names that show a row to be a header.
const OTHER_NAMES: [&str; 14] = [
    "first", "second", "white", "black", "player", "player1", "player2", "result", "winner",
    "date", "fen", "id", "score", "weight",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Moves,
    /// Of the round.
    Number,
    /// In a sheet of rounds, a new game begins where it changes.
    Game,
    Comment,
    Result,
    Title,
    Tag(String),
    Ignored,
}

#[derive(Clone)]
pub(in crate::records) struct Layout {
    pub(super) delimiter: u8,
    /// Empty if there is none.
    pub(super) header: Vec<String>,
    pub(super) roles: Vec<Role>,
    /// Otherwise a row is a round, or one move.
    pub(super) has_game_in_each_row: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Empty,
    Number,
    Result,
    Fen,
    Moves(usize),
    Text,
}

/// Of the cells of a column, in the rows that have moves.
#[derive(Clone, Copy, Default)]
struct Tally {
    numbers: usize,
    results: usize,
    fens: usize,
    moves: usize,
    texts: usize,
    longest_line: usize,
}

#[derive(Default)]
struct Survey {
    header: Vec<String>,
    columns: Vec<Tally>,
    rows: usize,
}

fn content_of(cell: &str, notation: Notation) -> Content {
    if cell.is_empty() {
        return Content::Empty;
    } else if ending_of(cell).is_some() {
        return Content::Result;
    } else if cell.matches('/').count() == 4
        && cell.ends_with([' ', '1', '2'])
        && cell.contains(' ')
    {
        return Content::Fen;
    }
    let words = Glance::along(Tokens::new(cell, notation == Notation::Qtp)).words;
    // Of a mistyped move, but not of a name such as `Alice1`.
    let is_move =
        |word: &str| has_cell(word) && word.split(' ').next().is_some_and(|cell| cell.len() <= 4);
    let moves =
        words.iter().filter(|word| is_move(word) || spreadsheet_error(word).is_some()).count();
    match words.len() {
        0 if whole_number(cell.trim_end_matches(['.', ')'])).is_ok() => Content::Number,
        count if moves * 2 > count => Content::Moves(count),
        _ => Content::Text,
    }
}

fn plain_name(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_header(cells: &[String]) -> bool {
    let known = [&NOTE_NAMES[..], &LINE_NAMES, &TITLE_NAMES, &NUMBER_NAMES, &OTHER_NAMES].concat();
    cells.len() > 1 && cells.iter().any(|cell| known.contains(&plain_name(cell).as_str()))
}

impl Survey {
    fn of(rows: impl Iterator<Item = Row>, notation: Notation) -> Survey {
        let mut survey = Survey::default();
        for Row { cells, .. } in rows {
            let contents = Vec::from_iter(cells.iter().map(|cell| content_of(cell, notation)));
            let has_moves = contents.iter().any(|content| matches!(content, Content::Moves(_)));
            if !has_moves && survey.rows == 0 && is_header(&cells) {
                survey.header = cells;
            } else if has_moves && !table::is_comment(&cells) {
                survey.count(&contents);
            }
        }
        // A title may have a comma in it, and a word that a header would have.
        if survey.columns.len() > survey.header.len() + 1 {
            survey.header.clear();
        }
        survey.columns.resize(survey.columns.len().max(survey.header.len()), Tally::default());
        survey
    }

    fn count(&mut self, contents: &[Content]) {
        let width = contents
            .iter()
            .rposition(|&content| content != Content::Empty)
            .map_or(0, |last| last + 1);
        self.rows += 1;
        self.columns.resize(self.columns.len().max(width), Tally::default());
        for (column, content) in self.columns.iter_mut().zip(contents) {
            match *content {
                Content::Empty => {}
                Content::Number => column.numbers += 1,
                Content::Result => column.results += 1,
                Content::Fen => column.fens += 1,
                Content::Text => column.texts += 1,
                Content::Moves(count) => {
                    column.moves += 1;
                    column.longest_line = column.longest_line.max(count);
                }
            }
        }
    }

    fn is_named(&self, column: usize, names: &[&str]) -> bool {
        self.header.get(column).is_some_and(|name| names.contains(&plain_name(name).as_str()))
    }

    /// If a column has whole games, it alone has the moves.
    fn columns_of_moves(&self) -> Vec<usize> {
        let has_moves = |&at: &usize| {
            let Tally { moves, texts, numbers, fens, longest_line, .. } = self.columns[at];
            let is_label =
                self.is_named(at, &["game", "id", "name", "player"]) && longest_line == 1;
            moves > 0
                && moves >= texts + numbers + fens
                && !self.is_named(at, &NOTE_NAMES)
                && !is_label
        };
        let candidates = Vec::from_iter((0..self.columns.len()).filter(has_moves));
        let fitness = |&at: &usize| (self.is_named(at, &LINE_NAMES), self.columns[at].longest_line);
        match candidates.iter().copied().max_by_key(fitness) {
            Some(best)
                if self.is_named(best, &LINE_NAMES) || self.columns[best].longest_line > 2 =>
            {
                vec![best]
            }
            _ => candidates,
        }
    }

    /// `None` unless there are moves, and something beside them that a line of moves could not have.
    fn layout(self, delimiter: u8) -> Option<Layout> {
        let moves = self.columns_of_moves();
        let (&first, &last) = moves.first().zip(moves.last())?;
        let per_row: usize = moves.iter().map(|&at| self.columns[at].longest_line).sum();
        let is_numbered = |&at: &usize| self.columns[at].numbers * 2 > self.rows;
        let named_number =
            (0..first).rev().filter(is_numbered).find(|&at| self.is_named(at, &NUMBER_NAMES));
        let has_game_in_each_row =
            per_row > 2 || self.is_named(first, &LINE_NAMES) && named_number.is_none();
        let number = named_number.or((0..first).rfind(is_numbered));

        let role = |(at, column): (usize, &Tally)| {
            let name = self.header.get(at).filter(|name| !name.is_empty());
            let is_all =
                |count: usize| count > 0 && column.texts + column.numbers + column.moves == 0;
            match name {
                _ if moves.contains(&at) => Role::Moves,
                _ if is_all(column.results) => Role::Result,
                _ if self.is_named(at, &NOTE_NAMES) => Role::Comment,
                _ if has_game_in_each_row && column.fens > 0 => Role::Tag("FEN".into()),
                _ if has_game_in_each_row
                    && self.is_named(at, &TITLE_NAMES)
                    && column.texts > 0 =>
                {
                    Role::Title
                }
                Some(name) if has_game_in_each_row => Role::Tag(name.clone()),
                None if has_game_in_each_row && column.texts > 0 && at < first => Role::Title,
                _ if number == Some(at) && !has_game_in_each_row => Role::Number,
                Some(_) if self.is_named(at, &["game"]) => Role::Game,
                Some(name)
                    if Setup::concerns(name, "x") && self.is_named(at, &["size", "board"]) =>
                {
                    Role::Tag(name.clone())
                }
                _ if column.texts > 0 && at > first => Role::Comment,
                _ => Role::Ignored,
            }
        };
        let roles = Vec::from_iter(self.columns.iter().enumerate().map(role));
        // Without a header, words after a comma may be the rest of a sentence about more moves.
        let has_words = self
            .columns
            .iter()
            .zip(&roles)
            .any(|(column, role)| *role != Role::Moves && column.texts + column.fens > 0);
        let is_plainly_a_sheet = has_words
            && last - first + 1 == moves.len()
            && (first > 0 || self.rows > 1 && delimiter != b',');
        (!self.header.is_empty() || is_plainly_a_sheet).then_some(Layout {
            delimiter,
            header: self.header,
            roles,
            has_game_in_each_row,
        })
    }
}

impl Layout {
    pub(in crate::records) fn of(text: &str, notation: Notation) -> Option<Layout> {
        let survey = |delimiter, rows: usize| {
            let rows = table::read(text, delimiter).map_while(Result::ok).take(rows);
            Survey::of(rows, notation).layout(delimiter)
        };
        let sampled =
            DELIMITERS.into_iter().filter_map(|delimiter| survey(delimiter, ROWS_SAMPLED));
        let likeliest = sampled.rev().max_by_key(|layout| layout.header.len())?;
        survey(likeliest.delimiter, usize::MAX)
    }

    pub(in crate::records) fn has_header(&self) -> bool {
        !self.header.is_empty()
    }
}
