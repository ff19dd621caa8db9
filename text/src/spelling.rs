//! Moves, lines and messages in the notation that a user has chosen.

use qfarm_rules::{Board, MAX_PLIES, Move, MoveName, Notation, Position};

use crate::tidy::excerpt;
use crate::words::split_number;

/// A notation on one board.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    /// The notation.
    pub notation: Notation,
    /// The board, from whose far side some notations count.
    pub board: Board,
}

impl Spelling {
    /// For the board of `position`.
    pub fn new(notation: Notation, position: &Position) -> Spelling {
        Spelling { notation, board: position.board() }
    }

    /// One move.
    pub fn write(self, mv: Move) -> String {
        self.notation.write(mv, self.board)
    }

    /// Each of some moves.
    pub fn each(self, moves: impl IntoIterator<Item = Move>) -> Vec<String> {
        moves.into_iter().map(|mv| self.write(mv)).collect()
    }

    /// Some moves as one line.
    pub fn line(self, moves: impl IntoIterator<Item = Move>) -> String {
        self.each(moves).join(self.separator())
    }

    /// What stands between two moves.
    pub fn separator(self) -> &'static str {
        if self.notation == Notation::Qtp { ", " } else { " " }
    }

    /// Rewrites each word of `text` that is a move in modern notation.
    pub fn translate(self, text: &str) -> String {
        let word = |word: &str| {
            let bare = word.trim_end_matches([',', ':']);
            bare.parse().map_or(word.to_owned(), |mv| self.write(mv) + &word[bare.len()..])
        };
        text.split(' ').map(word).collect::<Vec<_>>().join(" ")
    }

    /// The move on the board that `text` names, legal or not.
    pub fn read(self, text: &str) -> Result<Move, String> {
        let Spelling { notation, board } = self;
        let is_on_board = |mv: &Move| match *mv {
            Move::Pawn(to) => board.contains(to),
            Move::Wall(wall) => board.wall_slots().contains(wall),
        };
        let refusal =
            || format!("{} is not a move on {board} in {notation} notation", excerpt(text, 24));
        notation.read(text, board).filter(is_on_board).ok_or_else(refusal)
    }

    /// Plays the move that `text` names, or says in this notation why not.
    pub fn play(self, position: &mut Position, text: &str) -> Result<Move, String> {
        let mv = match self.notation {
            Notation::Modern | Notation::Barricade => {
                text.parse().map_err(|why| format!("{why}"))?
            }
            _ => self.read(text)?,
        };
        position.play(mv).map(|()| mv).map_err(|why| self.translate(&why.to_string()))
    }

    /// One move or more, each legal in `position`. A move that is named twice counts once.
    pub fn read_choices(self, position: &Position, text: &str) -> Result<Vec<Move>, String> {
        let words = text.split(|c: char| c.is_whitespace() || ",;/".contains(c));
        let mut moves = Vec::new();
        for word in join_walls(words.filter(|word| !word.is_empty()), self.notation) {
            let mv = self.play(&mut { *position }, &word)?;
            if !moves.contains(&mv) {
                moves.push(mv);
            }
        }
        if moves.is_empty() { Err("it names no move".into()) } else { Ok(moves) }
    }

    /// The moves of one line from `start`, which may be numbered.
    pub fn read_line(self, start: &Position, text: &str) -> Result<Vec<Move>, String> {
        with_hint(self.notation, "line", |notation| {
            if matches!(notation, Notation::Modern) {
                return { *start }.play_line(text).map_err(|why| why.to_string());
            }
            let words = text.split(|c: char| c.is_whitespace() || ",;/".contains(c));
            let words = words.map(|word| split_number(word).text).filter(|word| !word.is_empty());
            let words = join_walls(words.take(2 * MAX_PLIES + 1), notation);
            let mut position = *start;
            if words.len() > MAX_PLIES {
                return Err(format!("a game may have at most {MAX_PLIES} plies"));
            }
            let play = |(ply, word): (usize, &String)| {
                let played = Spelling { notation, ..self }.play(&mut position, word);
                played.map_err(|why| format!("ply {ply}: {why}"))
            };
            (1..).zip(&words).map(play).collect()
        })
    }
}

/// In QTP a wall is two words.
fn join_walls<'a>(words: impl Iterator<Item = &'a str>, notation: Notation) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for word in words {
        let is_way =
            notation == Notation::Qtp && MoveName::orientation(split_number(word).text).is_some();
        match joined.last_mut() {
            Some(cell) if is_way && MoveName::read(split_number(cell).text).is_some() => {
                *cell += &format!(" {word}");
            }
            _ => joined.push(word.to_owned()),
        }
    }
    joined
}

/// Reads in `notation`. A refusal names any other in which all of it is legal, but none is guessed.
pub(crate) fn with_hint<T>(
    notation: Notation,
    what: &str,
    read: impl Fn(Notation) -> Result<T, String>,
) -> Result<T, String> {
    read(notation).map_err(|why| hint(why, notation, what, |other| read(other).is_ok()))
}

/// `why`, with the notations other than `notation` in which the text is legal.
pub(crate) fn hint(
    why: String,
    notation: Notation,
    what: &str,
    is_legal: impl Fn(Notation) -> bool,
) -> String {
    let others = [Notation::Modern, Notation::Glendenning, Notation::Ishtar, Notation::Qtp];
    let mut legal: Vec<&str> = others
        .into_iter()
        .filter(|&other| other != notation && is_legal(other))
        .map(Notation::name)
        .collect();
    // Real QTP, with words for its walls, is legal as nothing else.
    if legal.len() > 1 {
        legal.retain(|&name| name != Notation::Qtp.name());
    }
    match legal.is_empty() {
        true => why,
        false => format!(
            "{why}; the {what} is legal as {}: pass --notation {}",
            legal.join(" and as "),
            legal.join(" or --notation ")
        ),
    }
}
