//! A record as JSON.

use qfarm_rules::Notation;
use serde_json::{Map, Value, json};

use crate::Spelling;
use crate::records::{Line, Note, Record, Remark};

impl Record {
    /// All of it, in a form that is read back. The notation is for the document round it to name.
    pub fn to_json(&self, notation: Notation) -> Value {
        let spelling = Spelling::new(notation, &self.start);
        let tags = self.tags.iter().map(|tag| (tag.name.clone(), tag.value.as_str().into()));
        json!({
            "title": self.title,
            "moves": spelling.each(self.line.moves.iter().copied()),
            "board": self.start.board().to_string(),
            "start": self.start.fen(),
            "result": self.ending.sign(),
            "tags": Map::from_iter(tags),
            "notes": notes_of(&self.line, spelling),
        })
    }
}

fn notes_of(line: &Line, spelling: Spelling) -> Value {
    let note = |Note { ply, remark }: &Note| match remark {
        Remark::Mark(mark) => json!({ "ply": ply, "mark": mark }),
        Remark::Comment(comment) => json!({ "ply": ply, "comment": comment }),
        Remark::SideLine(line) => json!({
            "ply": ply,
            "moves": spelling.each(line.moves.iter().copied()),
            "notes": notes_of(line, spelling),
        }),
    };
    line.notes.iter().map(note).collect()
}
