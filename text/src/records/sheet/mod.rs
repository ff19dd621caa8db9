//! Sheets of games: a round or a game in each row, beside columns for notes, players or results.

mod layout;

pub(super) use self::layout::Layout;
use self::layout::Role;
use super::builder::{Builder, Standing};
use super::on_line;
use super::prose::{self, ending_of};
use super::setup::Setup;
use crate::table::{self, Row};
use crate::words::spreadsheet_error;

pub(super) fn read(
    text: &str,
    layout: &Layout,
    by_lines: bool,
    builder: &mut Builder<'_, '_>,
) -> Result<(), String> {
    let prose = prose::Reader::new(by_lines, builder);
    let mut reader = Reader { layout, prose, game: String::new() };
    let mut is_above_header = layout.has_header();
    for row in table::read(text, layout.delimiter) {
        let row = row?;
        let filled = row.cells.iter().filter(|cell| !cell.is_empty());
        let words = || Vec::from_iter(filled.clone().map(String::as_str)).join(", ");
        if row.cells == layout.header {
            is_above_header = false;
        } else if filled.clone().all(|cell| table::is_rule(cell)) {
            continue;
        } else if table::is_comment(&row.cells) {
            reader.prose.builder.aside(&words()[1..], Standing::Hashed);
        } else if is_above_header || filled.clone().count() == 1 && reader.moves_of(&row).is_empty()
        {
            reader.read_title(&row, &words())?;
        } else if layout.has_game_in_each_row {
            reader.read_game(&row)?;
        } else {
            reader.read_round(&row)?;
        }
    }
    reader.prose.finish()
}

struct Reader<'l, 'b, 't, 'a> {
    layout: &'l Layout,
    prose: prose::Reader<'b, 't, 'a>,
    /// What the last row had in the column for the game.
    game: String,
}

impl<'l> Reader<'l, '_, '_, '_> {
    fn cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = (&'l Role, &'r str)> + use<'l, 'r> {
        let cells = self.layout.roles.iter().zip(row.cells.iter().map(String::as_str));
        cells.filter(|(_, cell)| !cell.is_empty())
    }

    fn joined(&self, row: &Row, wanted: &Role, separator: &str) -> String {
        let cells = self.cells(row).filter(|(role, _)| *role == wanted);
        Vec::from_iter(cells.map(|(_, cell)| cell)).join(separator)
    }

    fn moves_of(&self, row: &Row) -> String {
        self.joined(row, &Role::Moves, " ")
    }

    /// A row with one cell, or one above the header. It may be a tag, a result, or a bare number.
    fn read_title(&mut self, row: &Row, words: &str) -> Result<(), String> {
        if spreadsheet_error(words).is_some()
            || words.starts_with('[')
            || ending_of(words).is_some()
        {
            return self.prose.read(words, &|_| row.number);
        }
        if words.contains(char::is_alphabetic) {
            self.prose.builder.aside(words, Standing::Title);
        }
        Ok(())
    }

    fn read_heading(&mut self, row: &Row, setup: Setup) -> Result<(), String> {
        let title = self.joined(row, &Role::Title, ", ");
        self.prose.builder.new_heading(setup)?;
        self.prose.builder.tag("Title", &title)?;
        for (role, cell) in self.cells(row) {
            if let Role::Tag(name) = role {
                self.prose.builder.tag(name, cell)?;
            }
        }
        Ok(())
    }

    fn read_game(&mut self, row: &Row) -> Result<(), String> {
        let moves = self.moves_of(row);
        // A total, or a game that was never played.
        if moves.is_empty() && !self.cells(row).any(|(role, _)| *role == Role::Tag("FEN".into())) {
            return Ok(());
        }
        let begun = self.read_heading(row, Setup::default()).and_then(|()| self.prose.begin_game());
        begun.map_err(|why| on_line(row.number, why))?;
        self.prose.read_moves(&moves, &|_| row.number)?;
        self.read_notes(row).map_err(|why| on_line(row.number, why))
    }

    fn read_round(&mut self, row: &Row) -> Result<(), String> {
        let game = self.joined(row, &Role::Game, "");
        let is_new_game = !game.is_empty() && game != self.game;
        let has_tags = self.cells(row).any(|(role, _)| matches!(role, Role::Tag(_)));
        if is_new_game || has_tags && !self.prose.builder.is_under_way() {
            self.read_heading(row, Setup::default()).map_err(|why| on_line(row.number, why))?;
            self.prose.builder.aside(&game, Standing::Title);
            self.game = game;
        }
        let line = format!("{} {}", self.joined(row, &Role::Number, ""), self.moves_of(row));
        self.prose.read(&line, &|_| row.number)?;
        self.read_notes(row).map_err(|why| on_line(row.number, why))
    }

    fn read_notes(&mut self, row: &Row) -> Result<(), String> {
        for (role, cell) in self.cells(row) {
            match (role, ending_of(cell)) {
                (Role::Comment, _) => self.prose.builder.comment(cell)?,
                (Role::Result, Some(ending)) => self.prose.builder.state_ending(ending),
                _ => {}
            }
        }
        Ok(())
    }
}
