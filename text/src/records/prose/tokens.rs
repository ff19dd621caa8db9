//! The parts of a text of moves: words, numbers, results, tags, comments and brackets.

use std::borrow::Cow;

use qfarm_rules::{MoveName, Player};

use crate::decoding::UNREADABLE;
use crate::records::Ending;
use crate::records::record::MARK_SIGNS;
use crate::tidy::start_of;
use crate::words::{is_like_move, split_number, spreadsheet_error};

/// A bare tag, or words in round brackets, must end within so many bytes.
const REACH: usize = 500;
const DASHES: [char; 3] = ['-', '–', '—'];

#[derive(Clone, Debug, PartialEq)]
pub(in crate::records) enum Token<'a> {
    /// It should be a move. It has neither its number nor its marks.
    Word(Cow<'a, str>),
    Number(Number),
    Mark(u8),
    Result(Ending),
    Comment(&'a str),
    Tag {
        name: &'a str,
        value: Cow<'a, str>,
    },
    UnclosedTag,
    Open,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::records) struct Number {
    pub(super) value: usize,
    pub(super) style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// `3`, which might also be a score or a time.
    Bare,
    /// `3.` or `3)`.
    Dotted,
    /// `3...`, before the second move of a round.
    Resumed,
}

/// Gives the tokens of one line at a time. A comment in braces may run on over several.
#[derive(Clone)]
pub(in crate::records) struct Tokens<'a> {
    rest: &'a str,
    /// So many bytes of the text follow the present line.
    after_line: usize,
    pub(super) line_number: usize,
    /// In QTP a wall is two words.
    pub(super) joins_walls: bool,
    /// Once there has been a tag the text is PGN, in which `;` may begin a comment.
    has_tags: bool,
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;/[]\"'“”‘’|}".contains(c)
}

/// The result that `text` starts with, and what follows it.
fn split_ending(text: &str) -> Option<(Ending, &str)> {
    text.strip_prefix(['0', '1', '½', UNREADABLE, '*', 'r', 'R'])?;
    let scores = [
        ("1", "0", Ending::Won(Player::One)),
        ("0", "1", Ending::Won(Player::Two)),
        ("1/2", "1/2", Ending::Drawn),
        ("0.5", "0.5", Ending::Drawn),
        ("½", "½", Ending::Drawn),
        ("\u{fffd}", "\u{fffd}", Ending::Drawn),
    ];
    let scored = scores.into_iter().find_map(|(one, two, ending)| {
        let rest = text.strip_prefix(one)?.trim_start_matches(' ').strip_prefix(DASHES)?;
        Some((ending, rest.trim_start_matches(' ').strip_prefix(two)?))
    });
    let unscored = ["*", "resigns"].into_iter().find_map(|sign| {
        let (start, rest) = text.split_at_checked(sign.len())?;
        start.eq_ignore_ascii_case(sign).then_some((Ending::Unknown, rest))
    });
    scored.or(unscored).filter(|(_, rest)| !rest.starts_with(char::is_alphanumeric))
}

/// The result that is all of `text`.
pub(in crate::records) fn ending_of(text: &str) -> Option<Ending> {
    split_ending(text.trim()).filter(|(_, rest)| rest.is_empty()).map(|(ending, _)| ending)
}

/// A chance or a score, such as `0.512`, `-1.5` or `51%`. A spreadsheet's `2.0` is a move's number.
fn is_weight(word: &str) -> bool {
    let number = word.trim_end_matches([':', '%']);
    let has_fraction = number.split_once('.').is_some_and(|(whole, fraction)| {
        !fraction.trim_end_matches('0').is_empty() || whole == "0" && !fraction.is_empty()
    });
    number.chars().all(|c| c.is_ascii_digit() || "+-.".contains(c))
        && number.parse::<f64>().is_ok()
        && (has_fraction || number.starts_with(['+', '-']) || word.ends_with('%'))
}

/// `[Name "value"]` or `[Name value]` at the start of `line`, and its length.
fn read_tag(line: &str) -> Option<(Token<'_>, usize)> {
    const QUOTES: [char; 3] = ['"', '“', '”'];
    let inside = line.strip_prefix('[')?.trim_start();
    let (name, after) = inside.split_at(inside.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    let value = Some(after.trim_start()).filter(|_| name.starts_with(char::is_alphabetic))?;
    let length = |rest: &str| line.len() - rest.len();
    let Some(quoted) = value.strip_prefix(QUOTES) else {
        let (bare, _) = start_of(value, REACH).split_once(']')?;
        let is_tag = !is_like_move(name) && value.len() < after.len();
        let rest = &value[bare.len() + 1..];
        return is_tag.then(|| (Token::Tag { name, value: bare.into() }, length(rest)));
    };
    let mut value = String::new();
    let mut chars = quoted.chars();
    while let Some(c) = chars.next() {
        if c == '\\' && chars.as_str().starts_with(['\\', '"']) {
            value.extend(chars.next());
        } else if QUOTES.contains(&c)
            && let Some(rest) = chars.as_str().trim_start().strip_prefix(']')
        {
            return Some((Token::Tag { name, value: value.into() }, length(rest)));
        } else {
            value.push(c);
        }
    }
    Some((Token::UnclosedTag, line.len()))
}

/// Whether `text` starts with words that are neither moves nor their numbers.
fn starts_with_words(text: &str) -> bool {
    let first = text.trim_start().split(|c| is_separator(c) || c == ')').next().unwrap_or(text);
    let word = split_number(first);
    first.starts_with(char::is_alphanumeric) && word.number.is_none() && !is_like_move(word.text)
}

impl<'a> Tokens<'a> {
    pub(in crate::records) fn new(text: &'a str, joins_walls: bool) -> Tokens<'a> {
        let mut tokens =
            Tokens { rest: text, after_line: 0, line_number: 1, joins_walls, has_tags: false };
        tokens.find_line_end();
        tokens
    }

    fn find_line_end(&mut self) {
        self.after_line = self.rest.find('\n').map_or(0, |at| self.rest.len() - at);
    }

    pub(super) fn rest_of_line(&self) -> &'a str {
        &self.rest[..self.rest.len() - self.after_line]
    }

    /// Passes so many bytes of the present line, and returns them.
    pub(super) fn pass(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.rest = rest;
        passed
    }

    pub(super) fn pass_rest_of_line(&mut self) -> &'a str {
        self.pass(self.rest_of_line().len())
    }

    /// Goes on to the next line, if there is one.
    pub(super) fn next_line(&mut self) -> bool {
        self.pass_rest_of_line();
        let Some(rest) = self.rest.strip_prefix('\n') else { return false };
        self.rest = rest;
        self.line_number += 1;
        self.find_line_end();
        true
    }

    /// Up to its closing brace, or without one to the end of the line.
    fn braced_comment(&mut self) -> &'a str {
        self.pass(1);
        let brace = self.rest.find(['{', '}']).filter(|&at| self.rest[at..].starts_with('}'));
        let Some(length) = brace else { return self.pass_rest_of_line() };
        let comment = self.pass(length);
        self.pass(1);
        if comment.contains('\n') {
            self.line_number += comment.matches('\n').count();
            self.find_line_end();
        }
        comment
    }

    /// `(3)` is a number and `(a slow move)` a comment. Any other opens a side line.
    fn round_bracket(&mut self) -> Token<'a> {
        self.pass(1);
        let inside = start_of(self.rest_of_line(), REACH).split_once(')').map(|(inside, _)| inside);
        let token = match inside.map(|inside| (inside, inside.parse())) {
            Some((_, Ok(value))) => Token::Number(Number { value, style: Style::Dotted }),
            Some((inside, _)) if starts_with_words(inside) => Token::Comment(inside),
            _ => return Token::Open,
        };
        self.pass(inside.map_or(0, str::len) + 1);
        token
    }

    /// Among moves an unreadable character is a space, and in a name it is a letter.
    fn word_length(line: &str) -> usize {
        let mut has_digit = false;
        let ends_word = |c: char| {
            has_digit |= c.is_ascii_digit();
            is_separator(c) || "{()#$".contains(c) || c == UNREADABLE && has_digit
        };
        line.find(ends_word).unwrap_or(line.len())
    }

    /// `None` for signs that say nothing.
    fn word(&mut self) -> Option<Token<'a>> {
        let line = self.rest_of_line();
        let word = &line[..Tokens::word_length(line)];
        if is_weight(word) {
            self.pass(word.len());
            return None;
        }
        let parts = split_number(word);
        if let Some(value) = parts.number {
            let signs = self.pass(parts.text_at).trim_start_matches(|c: char| c.is_ascii_digit());
            let style = match signs {
                "" if self.rest.starts_with(')') => {
                    self.pass(1);
                    Style::Dotted
                }
                _ if signs.contains("..") || signs.contains('…') => Style::Resumed,
                _ if signs.ends_with('.') => Style::Dotted,
                _ => Style::Bare,
            };
            return Some(Token::Number(Number { value, style }));
        }
        if parts.text.is_empty() {
            let signs = self.pass(word.len()).trim_matches(|c| c != '!' && c != '?');
            return (1..)
                .zip(MARK_SIGNS)
                .find(|&(_, sign)| sign == signs)
                .map(|(mark, _)| Token::Mark(mark));
        }
        let text = self.pass(parts.text.len());
        Some(Token::Word(self.with_way(text)))
    }

    /// A cell, with the word for a wall's way that follows it.
    fn with_way(&mut self, cell: &'a str) -> Cow<'a, str> {
        if !self.joins_walls || cell.len() > 3 || MoveName::read(cell).is_none() {
            return cell.into();
        }
        let line = self.rest_of_line();
        let next = line.trim_start_matches(is_separator);
        let way = split_number(&next[..Tokens::word_length(next)]).text;
        if !next.starts_with(way) || MoveName::orientation(way).is_none() {
            return cell.into();
        }
        self.pass(line.len() - next.len() + way.len());
        format!("{cell} {way}").into()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    /// `None` at the end of each line.
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let line = self.rest_of_line();
            let first = line.chars().next()?;
            if first != '[' && first != ';' && is_separator(first) {
                self.pass(first.len_utf8());
                continue;
            }
            if let Some((ending, rest)) = split_ending(line) {
                self.pass(line.len() - rest.len());
                return Some(Token::Result(ending));
            }
            if let Some((tag, length)) = read_tag(line) {
                self.has_tags = true;
                self.pass(length);
                return Some(tag);
            }
            let token = match first {
                '{' => Some(Token::Comment(self.braced_comment())),
                '(' => Some(self.round_bracket()),
                ')' => {
                    self.pass(1);
                    Some(Token::Close)
                }
                '#' => Some(match spreadsheet_error(line) {
                    Some(error) => Token::Word(self.pass(error.len()).into()),
                    None => Token::Comment(&self.pass_rest_of_line()[1..]),
                }),
                ';' if self.has_tags && starts_with_words(start_of(&line[1..], REACH)) => {
                    Some(Token::Comment(&self.pass_rest_of_line()[1..]))
                }
                '$' => {
                    let digits = line[1..].bytes().take_while(u8::is_ascii_digit).count();
                    let word = self.pass(1 + digits);
                    Some(word[1..].parse().map_or(Token::Word(word.into()), Token::Mark))
                }
                _ if is_separator(first) || first == UNREADABLE => {
                    self.pass(first.len_utf8());
                    None
                }
                _ => self.word(),
            };
            if token.is_some() {
                return token;
            }
        }
    }
}
