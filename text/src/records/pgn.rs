//! A record as PGN, which keeps all of it.

use std::fmt;

use qfarm_rules::{Player, Position};

use super::{Line, Record, Remark, Tag, setup};

const LINE_WIDTH: usize = 80;

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} \"{}\"]", self.name, self.value.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

impl Record {
    /// Its tags, an empty line, and its moves in modern notation.
    pub fn to_pgn(&self) -> String {
        let tag = |name: &str, value: &str| Tag { name: name.into(), value: value.into() };
        let mut tags = vec![tag("Event", if self.title.is_empty() { "?" } else { &self.title })];
        tags.extend(self.tags.iter().cloned());
        tags.push(tag("Result", self.ending.sign()));
        tags.push(tag("Notation", "modern"));
        if self.start != Position::default() || self.line.moves.is_empty() {
            tags.extend(setup::tags_of(&self.start));
        }
        let mut writer = Writer::default();
        tags.iter().for_each(|tag| writer.text += &format!("{tag}\n"));
        writer.text.push('\n');
        writer.line(&self.line, usize::from(self.start.turn() == Player::Two));
        writer.word(self.ending.sign());
        writer.text
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    /// Of the last line of the text.
    width: usize,
    /// So many side lines begin with the next word.
    opening: usize,
}

impl Writer {
    fn word(&mut self, word: &str) {
        let word = "(".repeat(std::mem::take(&mut self.opening)) + word;
        if self.width > 0 {
            let fits = self.width + 1 + word.len() < LINE_WIDTH;
            self.text.push(if fits { ' ' } else { '\n' });
            self.width = if fits { self.width + 1 } else { 0 };
        }
        self.width += word.len();
        self.text += &word;
    }

    /// So many `half_moves` stand between the beginning of round 1 and the line.
    fn line(&mut self, line: &Line, half_moves: usize) {
        let mut notes = line.notes.iter().peekable();
        let mut is_broken = true;
        for ply in 0..=line.moves.len() {
            while let Some(note) = notes.next_if(|note| note.ply == ply) {
                match &note.remark {
                    Remark::Mark(mark) => self.word(&format!("${mark}")),
                    Remark::Comment(comment) => self.word(&format!("{{{comment}}}")),
                    Remark::SideLine(side_line) => {
                        self.opening += 1;
                        self.line(side_line, half_moves + ply - 1);
                        self.text.push(')');
                        self.width += 1;
                    }
                }
                is_broken |= !matches!(note.remark, Remark::Mark(_));
            }
            let Some(mv) = line.moves.get(ply) else { break };
            let round = (half_moves + ply) / 2 + 1;
            self.word(&match (half_moves + ply).is_multiple_of(2) {
                true => format!("{round}. {mv}"),
                false if is_broken => format!("{round}... {mv}"),
                false => mv.to_string(),
            });
            is_broken = false;
        }
    }
}
