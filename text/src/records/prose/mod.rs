//! Moves as text, from a bare line of them to PGN. Here it is decided where games begin.

mod glance;
mod numbering;
mod tokens;

use qfarm_rules::Notation;

pub(super) use self::glance::Glance;
use self::numbering::Numbering;
use self::tokens::{Number, Style, Token};
pub(super) use self::tokens::{Tokens, ending_of};
use super::builder::{Builder, Standing};
use super::setup::Setup;
use super::{on_line, replay};
use crate::tidy::{excerpt, start_of};
use crate::words::{is_like_move, spreadsheet_error};

/// A label, such as `Game 2:`, ends within so many bytes.
const LABEL_LENGTH: usize = 200;

pub(super) fn read(
    text: &str,
    by_lines: bool,
    builder: &mut Builder<'_, '_>,
) -> Result<(), String> {
    let mut reader = Reader::new(by_lines, builder);
    reader.read(text, &|line| line)?;
    reader.finish()
}

/// Gives the number in its file of a line of some text. It is only asked once there is a fault.
pub(super) type Place<'a> = &'a dyn Fn(usize) -> usize;

pub(super) struct Reader<'b, 't, 'a> {
    pub(super) builder: &'b mut Builder<'t, 'a>,
    /// Each line is a game of its own, unless its numbers carry on from the one before.
    by_lines: bool,
    numbering: Numbering,
    /// That of the next move.
    number: Option<Number>,
    /// Why a line since the last move can only be a title if a new game follows it.
    doubt: Option<String>,
}

/// What is known of the line that is being read.
#[derive(Clone, Copy)]
struct LineState {
    /// None of its moves has been read yet.
    is_fresh: bool,
    /// It may begin a game, and has no more to do with the line before than that allows.
    may_begin_game: bool,
    moves: usize,
    has_later_number: bool,
}

enum Fault {
    Here(String),
    /// It names its own place.
    Earlier(String),
}

impl From<String> for Fault {
    fn from(why: String) -> Fault {
        Fault::Here(why)
    }
}

impl Fault {
    fn placed(self, line: impl FnOnce() -> usize) -> String {
        match self {
            Fault::Here(why) => on_line(line(), why),
            Fault::Earlier(why) => why,
        }
    }
}

impl<'b, 't, 'a> Reader<'b, 't, 'a> {
    pub(super) fn new(by_lines: bool, builder: &'b mut Builder<'t, 'a>) -> Reader<'b, 't, 'a> {
        let numbering = Numbering::new(builder.options().start);
        Reader { builder, by_lines, numbering, number: None, doubt: None }
    }

    pub(super) fn finish(self) -> Result<(), String> {
        self.doubt.map_or(Ok(()), Err)
    }

    /// Ends the present game, and begins another.
    pub(super) fn begin_game(&mut self) -> Result<(), String> {
        self.numbering = Numbering::new(self.builder.begin_game()?);
        self.doubt = None;
        Ok(())
    }

    /// Lines of any sort.
    pub(super) fn read(&mut self, text: &str, place: Place<'_>) -> Result<(), String> {
        let mut tokens = Tokens::new(text, false);
        loop {
            while !tokens.rest_of_line().trim_start().is_empty() {
                let read = self.read_line(&mut tokens, place);
                read.map_err(|fault| fault.placed(|| place(tokens.line_number)))?;
            }
            if !tokens.next_line() {
                return Ok(());
            }
        }
    }

    /// Nothing but moves of the present game, with their numbers and notes.
    pub(super) fn read_moves(&mut self, text: &str, place: Place<'_>) -> Result<(), String> {
        let mut tokens = Tokens::new(text, self.builder.notation() == Notation::Qtp);
        let mut line =
            LineState { is_fresh: true, may_begin_game: false, moves: 0, has_later_number: false };
        loop {
            let read = tokens.try_for_each(|token| self.take(token, &mut line));
            read.map_err(|fault| fault.placed(|| place(tokens.line_number)))?;
            if !tokens.next_line() {
                return Ok(());
            }
        }
    }

    /// The rest of the line, or as far as a tag.
    fn read_line(&mut self, tokens: &mut Tokens<'_>, place: Place<'_>) -> Result<(), Fault> {
        tokens.joins_walls = self.builder.notation() == Notation::Qtp;
        let text = tokens.rest_of_line().trim_start();
        if self.read_whole_line(text)? {
            tokens.pass_rest_of_line();
            return Ok(());
        }
        if let Some(label) = label_of(tokens.rest_of_line()) {
            self.builder.aside(label, Standing::Title);
            tokens.pass(label.len() + 1);
        }
        let glance = Glance::along(tokens.clone());
        let plies = self.builder.plies();
        let is_next_round = self.builder.is_under_way()
            && glance.first_number.is_some_and(|number| self.numbering.fits(number, plies));
        if glance.is_title() && !is_next_round && !self.builder.is_in_side_line() {
            if glance.mentions_move() && self.builder.is_under_way() && self.doubt.is_none() {
                let text = excerpt(text.trim(), 200);
                let why = format!("'{text}' mixes words and moves; put words after a #");
                self.doubt = Some(on_line(place(tokens.line_number), why));
            }
            let is_padding = |c: char| c.is_whitespace() || ",;\"".contains(c);
            self.builder.aside(text.trim_matches(is_padding), Standing::Title);
            tokens.for_each(drop);
            return Ok(());
        }
        let mut line = LineState {
            is_fresh: true,
            may_begin_game: true,
            moves: glance.moves(),
            has_later_number: glance.has_later_number,
        };
        for token in tokens {
            let is_tag = matches!(token, Token::Tag { .. });
            self.take(token, &mut line)?;
            if is_tag {
                break;
            }
        }
        // After the moves, a bare number is a score or a time.
        self.number.take_if(|number| number.style == Style::Bare && !line.is_fresh);
        Ok(())
    }

    /// Reads a line that is known by its beginning, and says whether it is one.
    fn read_whole_line(&mut self, text: &str) -> Result<bool, String> {
        if let Some(comment) = text.strip_prefix('#').filter(|_| spreadsheet_error(text).is_none())
        {
            self.read_hashed(comment)?;
        } else if let Some(replay) = replay::within(text) {
            self.doubt = None;
            replay::read(replay, self.builder)?;
        } else if let Some((name, value)) = start_of(text, LABEL_LENGTH).split_once(':')
            && Setup::concerns(name.trim(), value)
            && (value.contains('/') || value.trim().starts_with(|c: char| c.is_ascii_digit()))
        {
            self.builder.tag(name.trim(), &text[name.len() + 1..])?;
        } else {
            return Ok(text.starts_with("```"));
        }
        Ok(true)
    }

    /// A list of games keeps its start in a comment, where other programs pass over it.
    fn read_hashed(&mut self, comment: &str) -> Result<(), String> {
        let is_setup = |token: Token<'_>| matches!(token, Token::Tag { name, value } if Setup::concerns(name, &value));
        if !comment.trim_start().starts_with('[') || !Tokens::new(comment, false).all(is_setup) {
            self.builder.aside(comment, Standing::Hashed);
            return Ok(());
        }
        Tokens::new(comment, false).try_for_each(|token| match token {
            Token::Tag { name, value } => self.builder.tag(name, &value),
            _ => unreachable!("all are tags"),
        })
    }

    fn take(&mut self, token: Token<'_>, line: &mut LineState) -> Result<(), Fault> {
        let builder = &mut *self.builder;
        match token {
            Token::Word(word) => return self.take_move(&word, line),
            Token::Number(number) => {
                let is_of_round = number.style != Style::Bare
                    || line.is_fresh
                    || number.value == 1
                    || self.numbering.is_near(number, builder.plies());
                self.number = is_of_round.then_some(number).or(self.number);
            }
            Token::Mark(mark) => builder.mark_at(builder.plies(), mark)?,
            Token::Comment(text)
                if line.is_fresh && !builder.is_under_way() && line.may_begin_game =>
            {
                builder.aside(text, Standing::Comment);
            }
            Token::Comment(text) => builder.comment(text)?,
            Token::Result(ending) => builder.result(ending)?,
            Token::Tag { name, value } => builder.tag(name, &value)?,
            Token::UnclosedTag => return Err(String::from("a tag is not closed").into()),
            Token::Open => builder.open_side_line(builder.plies())?,
            Token::Close => {
                builder.close_side_line()?;
                self.number = None;
                line.is_fresh = false;
            }
        }
        Ok(())
    }

    fn take_move(&mut self, word: &str, line: &mut LineState) -> Result<(), Fault> {
        let number = self.number.take();
        if !self.builder.is_in_side_line() {
            if line.may_begin_game && self.begins_game(number, line) {
                self.begin_game()?;
            } else if let Some(doubt) = self.doubt.take() {
                return Err(Fault::Earlier(doubt));
            }
            if let Some(number) = number {
                self.numbering.check(number, self.builder.plies())?;
            }
        }
        line.is_fresh = false;
        Ok(self.builder.play_word(word)?)
    }

    fn begins_game(&self, number: Option<Number>, line: &LineState) -> bool {
        // `1. e2 1... e8` numbers both moves of one game, and a program may count from 0.
        let restarts = number.is_some_and(|number| {
            number.value == 1 && number.style != Style::Resumed && self.numbering.last() != Some(0)
        });
        !self.builder.is_under_way()
            || restarts && self.builder.plies() > 0
            || self.by_lines && line.is_fresh && !self.carries_on(number, line)
    }

    /// Whether a line that begins with `number` belongs to the game before it.
    fn carries_on(&self, number: Option<Number>, line: &LineState) -> bool {
        let plies = self.builder.plies();
        let numbers = self.numbering.count();
        let Some(number) = number else {
            return plies == 0
                || numbers > 0 && (line.has_later_number || self.numbering.is_mid_round(plies));
        };
        let fits = self.numbering.fits(number, plies);
        // The number of a game in a list stands before more than a round, as the last one did.
        let signs = [line.moves > 2, plies > 2, !fits].into_iter().filter(|&sign| sign).count();
        let is_index = numbers <= 1 && !line.has_later_number && signs >= 2;
        plies == 0 || !is_index && (numbers > 0 || fits)
    }
}

/// Such as `Game 2` in `Game 2: e2 e8`.
fn label_of(line: &str) -> Option<&str> {
    let (label, _) = start_of(line, LABEL_LENGTH).split_once(':')?;
    let moves_in = |text, words: usize| {
        let tokens = Tokens::new(text, false).filter(|token| matches!(token, Token::Word(_)));
        tokens.take(words).any(|token| matches!(token, Token::Word(word) if is_like_move(&word)))
    };
    let is_label = !label.contains(['{', '[', '('])
        && label
            .split_once('#')
            .is_none_or(|(name, number)| !name.trim().is_empty() && number.parse::<u32>().is_ok())
        && !moves_in(label, usize::MAX)
        && moves_in(start_of(&line[label.len() + 1..], LABEL_LENGTH), 2);
    is_label.then_some(label)
}
