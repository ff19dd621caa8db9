//! A look along a line before it is read: is it moves or a title, and is it numbered?

use std::borrow::Cow;

use super::tokens::{Number, Style, Token, Tokens};
use crate::words::{has_cell, is_garbled_move, is_like_move, spreadsheet_error};

/// So many words decide what a line is.
const WORDS_SEEN: usize = 200;
const TOKENS_SEEN: usize = 20 * WORDS_SEEN;
/// A year is no round.
const GREATEST_OPENING_NUMBER: usize = 999;

#[derive(Default)]
pub(in crate::records) struct Glance<'a> {
    pub(in crate::records) words: Vec<Cow<'a, str>>,
    /// The one before the first word.
    pub(in crate::records) first_number: Option<Number>,
    /// A number after the first word carries a game's rounds on.
    pub(super) has_later_number: bool,
}

impl<'a> Glance<'a> {
    pub(in crate::records) fn along(tokens: Tokens<'a>) -> Glance<'a> {
        let mut glance = Glance::default();
        for token in tokens.take(TOKENS_SEEN) {
            match token {
                Token::Word(word) => glance.words.push(word),
                Token::Number(number) if glance.words.is_empty() => {
                    glance.first_number = Some(number);
                }
                Token::Number(Number { value, style }) => {
                    glance.has_later_number |= value > 1 && style != Style::Bare;
                }
                Token::Tag { .. } | Token::UnclosedTag => break,
                Token::Mark(_)
                | Token::Result(_)
                | Token::Comment(_)
                | Token::Open
                | Token::Close => {}
            }
            if glance.words.len() == WORDS_SEEN {
                break;
            }
        }
        glance
    }

    pub(in crate::records) fn moves(&self) -> usize {
        self.words.iter().filter(|word| is_like_move(word)).count()
    }

    /// Whether some word is a move, or has a cell's name in it as `hor-d3` has.
    pub(super) fn mentions_move(&self) -> bool {
        self.words.iter().any(|word| is_like_move(word) || has_cell(word))
    }

    /// A title has real words, and few that could be moves. A numbered line is never one.
    pub(in crate::records) fn is_title(&self) -> bool {
        let Glance { words, first_number, .. } = self;
        let has_words = words.len() >= 3 || words.iter().any(|word| word.chars().count() > 3);
        let is_numbered = first_number.is_some_and(|number| {
            number.style != Style::Bare && number.value <= GREATEST_OPENING_NUMBER
        });
        has_words
            && self.moves() * 2 < words.len()
            && !is_numbered
            && !is_like_move(&words[0])
            && !words.iter().all(|word| is_garbled_move(word))
            && !words.iter().any(|word| spreadsheet_error(word).is_some())
    }
}
