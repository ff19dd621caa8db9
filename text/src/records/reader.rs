//! From lines of words to games.

use qfarm_rules::{MAX_PLIES, Notation, Player, Position};

use super::record::Record;
use crate::spelling::{Spelling, join_walls};
use crate::tidy::excerpt;
use crate::words::{Word, has_cell, has_move, is_result, is_title, split_number, words_of};

const TITLE_LENGTH: usize = 500;

/// Why a text could not be read, and how far the reader got.
pub(super) struct Failure {
    pub(super) moves_read: usize,
    pub(super) reason: String,
}

pub(super) struct Reader {
    start: Position,
    spelling: Spelling,
    /// Each line is a game of its own, unless its number carries on from the one before.
    by_lines: bool,
    records: Vec<Record>,
    title: String,
    /// The position of the last record, until its game has ended.
    position: Option<Position>,
    /// Why a line since the last move can only be a title if a new game follows it.
    doubt: Option<String>,
    moves_read: usize,
}

impl Reader {
    pub(super) fn new(start: Position, notation: Notation, by_lines: bool) -> Reader {
        Reader {
            start,
            spelling: Spelling::new(notation, &start),
            by_lines,
            records: Vec::new(),
            title: String::new(),
            position: None,
            doubt: None,
            moves_read: 0,
        }
    }

    pub(super) fn read(mut self, text: &str) -> Result<Vec<Record>, Failure> {
        for (number, line) in (1..).zip(text.lines()) {
            self.read_line(number, line)
                .map_err(|reason| Failure { moves_read: self.moves_read, reason })?;
        }
        match self.doubt {
            Some(reason) => Err(Failure { moves_read: self.moves_read, reason }),
            None => Ok(self.records),
        }
    }

    fn read_line(&mut self, number: usize, mut line: &str) -> Result<(), String> {
        // Such as `Game 2: e2 e8`.
        if let Some((label, rest)) = line.split_once(':')
            && !label.contains('{')
            && label.split_once('#').is_none_or(|(name, number)| {
                !name.trim().is_empty() && number.parse::<u32>().is_ok()
            })
            && !has_move(&words_of(label))
            && words_of(rest).iter().take(2).any(|word| has_move(&[word]))
        {
            self.note_title(label);
            line = rest;
        }
        let words = join_walls(words_of(line).into_iter(), self.spelling.notation);
        let move_number = words.first().and_then(|word| split_number(word).number);
        let is_next_row = self.position.is_some() && move_number == Some(self.plies() / 2 + 1);
        if is_title(&words) && !is_next_row {
            if (has_move(&words) || has_cell(&words)) && self.position.is_some() {
                let text = excerpt(line.trim(), 200);
                self.doubt.get_or_insert(format!(
                    "line {number}: '{text}' mixes words and moves; put words after a #"
                ));
            }
            self.note_title(line);
            return Ok(());
        }
        let plies = self.plies();
        let is_row = words.len() <= 3 && self.start.turn() == Player::One;
        if is_row && plies > 1 && plies % 2 == 1 && move_number == Some(plies / 2 + 2) {
            return Err(format!("line {number}: Player 2's move {} is missing", plies / 2 + 1));
        }
        if self.by_lines && !words.is_empty() && !is_next_row {
            self.position = None;
        }
        let doubt = self.doubt.clone();
        let taken = words.iter().try_for_each(|word| self.take(word));
        taken.map_err(|why| {
            if Some(&why) == doubt.as_ref() { why } else { format!("line {number}: {why}") }
        })
    }

    fn note_title(&mut self, text: &str) {
        if self.title.is_empty() {
            self.title = excerpt(
                text.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c)),
                TITLE_LENGTH,
            );
        }
    }

    /// Of the game that is under way.
    fn plies(&self) -> usize {
        self.position.and(self.records.last()).map_or(0, |record| record.moves.len())
    }

    fn take(&mut self, word: &str) -> Result<(), String> {
        let Word { number, text } = split_number(word);
        // `1. e2 1... e8` numbers both moves of one game.
        if is_result(word) || number == Some(1) && !word.contains("..") {
            self.position = None;
        }
        if text.is_empty() || is_result(word) {
            return Ok(());
        }
        if let Some(doubt) = self.doubt.take().filter(|_| self.position.is_some()) {
            return Err(doubt);
        }
        let mut position = self.position.unwrap_or_else(|| {
            self.records.push(Record { title: std::mem::take(&mut self.title), moves: Vec::new() });
            self.start
        });
        let game_number = self.records.len();
        let moves = &mut self.records[game_number - 1].moves;
        let place = match (game_number, moves.len() + 1) {
            (_, ply) if ply > MAX_PLIES => {
                return Err(format!("a game may have at most {MAX_PLIES} plies"));
            }
            (1, ply) => format!("ply {ply}"),
            (number, ply) => format!("game {number}, ply {ply}"),
        };
        moves.push(
            self.spelling.play(&mut position, text).map_err(|why| format!("{place}: {why}"))?,
        );
        self.position = position.winner().is_none().then_some(position);
        self.moves_read += 1;
        self.title.clear();
        Ok(())
    }
}
