//! QF codes: a game on 9x9 as bits, six to a character of base64, high bit first.
//!
//! | bits | meaning |
//! |---|---|
//! | 1, 1 | a position follows; a record follows |
//! | 10 | the number of moves |
//! | 0, then 3 | a step or a jump, by its direction: clockwise from that towards rank 9 |
//! | 1, then 1 and 6 | a wall: whether it is vertical, and 8 × its rank + its file |

use qfarm_rules::{Move, Orientation, Position, Square, Wall};

use super::builder::{Builder, Standing};
use super::prose::{Glance, Tokens};
use super::setup::Setup;
use super::{Record, on_line};
use crate::tidy::excerpt;

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const COUNT_BITS: usize = 10;
const MAX_MOVES: usize = (1 << COUNT_BITS) - 1;
/// Of the longest game, with room to spare.
const MAX_CHARACTERS: usize = 2 * MAX_MOVES;
/// Writers drop a last character or byte that is not full.
const MISSING_BITS: usize = 7;
/// Or they fill a byte, and then a character.
const SPARE_BITS: usize = 12;
/// What each direction adds to the file and to the rank.
const DIRECTIONS: [[i8; 2]; 8] =
    [[0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1]];

enum Coded {
    Step { direction: usize },
    Wall(Wall),
}

fn direction_of(from: Square, to: Square) -> Option<usize> {
    let way = [to.file().cmp(&from.file()) as i8, to.rank().cmp(&from.rank()) as i8];
    DIRECTIONS.iter().position(|&direction| direction == way)
}

/// The code on a line, which may be the end of a link.
fn code_in(line: &str) -> Option<&str> {
    let word = line.trim().trim_matches(['"', '\'', '`']).trim_end_matches('=');
    let is_link = word.starts_with("http://") || word.starts_with("https://");
    let code = if is_link { word.rsplit(['#', '=', '?']).next()? } else { word };
    let is_base64 = code.bytes().all(|byte| sextet(byte).is_some());
    (is_base64 && (3..=MAX_CHARACTERS).contains(&code.len())).then_some(code)
}

fn sextet(character: u8) -> Option<usize> {
    let character = match character {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    ALPHABET.iter().position(|&known| known == character)
}

fn decode(code: &str) -> Result<Vec<Coded>, String> {
    let bits = code.bytes().filter_map(sextet);
    let bits = Vec::from_iter(bits.flat_map(|value| (0..6).rev().map(move |bit| value >> bit & 1)));
    let mut used = 0;
    let mut take = |count: usize| {
        used += count;
        (used - count..used).fold(0, |value, at| value << 1 | bits.get(at).unwrap_or(&0))
    };
    let refuse = |why: &str| format!("the QF code {} {why}", excerpt(code, 24));
    if take(2) != 0b01 {
        return Err(refuse(
            "does not hold a record alone: copy the game's code without its position",
        ));
    }
    let mut moves = Vec::new();
    for _ in 0..take(COUNT_BITS) {
        moves.push(if take(1) == 0 {
            Coded::Step { direction: take(3) }
        } else {
            let way = [Orientation::Horizontal, Orientation::Vertical][take(1)];
            let slot = take(6) as u8;
            Coded::Wall(Wall::new(slot % 8, slot / 8, way).expect("six bits name a slot"))
        });
    }
    if used > bits.len() + MISSING_BITS {
        return Err(refuse(&format!("is cut short: it should have {} moves", moves.len())));
    }
    if bits.len() > used + SPARE_BITS {
        return Err(refuse(&format!("goes on after its {} moves", moves.len())));
    }
    Ok(moves)
}

/// A word with capitals in it is more likely a damaged code than a title.
fn is_meant_as_code(code: &str) -> bool {
    let has_mixed_case = code[1..].contains(|c: char| c.is_ascii_uppercase())
        && (code.contains(|c: char| c.is_ascii_lowercase()) || code.starts_with('Q'));
    has_mixed_case || code.starts_with('Q') && decode(code).is_ok()
}

fn has_moves(line: &str) -> bool {
    Glance::along(Tokens::new(line, false)).moves() > 0
}

/// Whether there is a code, and no line of moves.
pub(super) fn is_codes(text: &str) -> bool {
    let mut has_code = false;
    for line in text.lines().filter(|line| !line.is_empty()) {
        match code_in(line) {
            Some(code) if decode(code).is_ok() => has_code = true,
            _ if has_moves(line) => return false,
            code => has_code |= code.is_some_and(is_meant_as_code),
        }
    }
    has_code
}

pub(super) fn read(text: &str, builder: &mut Builder<'_, '_>) -> Result<(), String> {
    for (number, line) in (1..).zip(text.lines()) {
        match (code_in(line), line.trim_start().strip_prefix('#')) {
            (Some(code), _) if is_meant_as_code(code) || decode(code).is_ok() => {
                read_code(code, builder).map_err(|why| on_line(number, why))?;
            }
            (_, Some(comment)) => builder.aside(comment, Standing::Hashed),
            (_, None) => builder.aside(line, Standing::Title),
        }
    }
    Ok(())
}

fn read_code(code: &str, builder: &mut Builder<'_, '_>) -> Result<(), String> {
    builder.new_heading(Setup {
        fen: Some(Position::default().fen()),
        board: Some(Position::default().board()),
        ..Setup::default()
    })?;
    builder.begin_game()?;
    decode(code)?.into_iter().try_for_each(|coded| {
        builder.play_chosen(|position| match coded {
            Coded::Wall(wall) => Ok(Move::Wall(wall)),
            Coded::Step { direction } => {
                let from = position.pawn(position.turn());
                let mut cells = position.legal_moves().pawn.into_iter();
                let to = cells.find(|&to| direction_of(from, to) == Some(direction));
                to.map(Move::Pawn)
                    .ok_or(format!("no move leads from {from} in direction {direction}"))
            }
        })
    })
}

impl Record {
    /// The moves as a QF code, if they are from the standard start and few enough.
    pub fn to_qf(&self) -> Result<String, String> {
        let moves = &self.line.moves;
        if self.start != Position::default() {
            return Err("a QF code is of a game from the start of 9x9 with 10 walls".into());
        }
        if moves.len() > MAX_MOVES {
            return Err(format!("a QF code has at most {MAX_MOVES} moves, not {}", moves.len()));
        }
        let mut bits = Vec::new();
        let mut put =
            |value: usize, count| bits.extend((0..count).rev().map(|bit| value >> bit & 1));
        put(0b01, 2);
        put(moves.len(), COUNT_BITS);
        let mut position = self.start;
        for &mv in moves {
            match mv {
                Move::Pawn(to) => {
                    let direction = direction_of(position.pawn(position.turn()), to);
                    put(direction.expect("a pawn that moves leaves its cell"), 4);
                }
                Move::Wall(wall) => {
                    put(0b10 | usize::from(wall.orientation() == Orientation::Vertical), 2);
                    put(usize::from(8 * wall.rank() + wall.file()), 6);
                }
            }
            position.make(mv);
        }
        // Whole bytes, as any decoder of base64 wants.
        bits.resize(bits.len().next_multiple_of(8).next_multiple_of(6), 0);
        let character = |six: &[usize]| ALPHABET[six.iter().fold(0, |value, bit| value << 1 | bit)];
        Ok(bits.chunks(6).map(character).map(char::from).collect())
    }
}
