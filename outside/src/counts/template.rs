//! The command of an outside engine, with places for what it is asked.

use std::str::FromStr;

use qfarm_rules::Position;

/// Its words split and quote as in a POSIX shell, but no shell runs.
#[derive(Clone)]
pub struct Template {
    words: Vec<String>,
}

/// What goes in the places.
pub struct Filling<'a> {
    /// Of `{depth}`.
    pub depth: u32,
    /// Of `{moves}`.
    pub moves: &'a [String],
    /// Of `{fen}`, and for the board.
    pub position: &'a Position,
    /// Of `{walls}`.
    pub walls: u8,
}

impl FromStr for Template {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Template, Self::Err> {
        let words = shlex::split(text).ok_or("a quote is not closed")?;
        if words.is_empty() {
            return Err("it is empty");
        }
        let template = Template { words };
        if template.has("depth") != (template.has("moves") || template.has("fen")) {
            return Err("it must have {depth}, and {moves} or {fen}");
        }
        Ok(template)
    }
}

impl Template {
    /// With their places still empty.
    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether an argument has that place, named without its braces.
    pub fn has(&self, place: &str) -> bool {
        self.words[1..].iter().any(|word| word.contains(&format!("{{{place}}}")))
    }

    /// The program and its arguments.
    pub fn fill(&self, filling: &Filling<'_>) -> Vec<String> {
        let &Filling { depth, moves, position, walls } = filling;
        let board = position.board();
        let places = [
            ("{depth}", depth.to_string()),
            ("{moves}", moves.join(" ")),
            ("{fen}", position.fen()),
            ("{board}", board.to_string()),
            ("{width}", board.width().to_string()),
            ("{height}", board.height().to_string()),
            ("{walls}", walls.to_string()),
        ];
        let fill = |word: &String| match word.as_str() {
            "{moves}" => moves.to_vec(),
            _ => vec![
                places.iter().fold(word.clone(), |word, (place, text)| word.replace(place, text)),
            ],
        };
        self.words[..1].iter().cloned().chain(self.words[1..].iter().flat_map(fill)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_become_separate_arguments() {
        let template: Template = "'my engine' -d{depth} {moves} {fen} $HOME;".parse().unwrap();
        let moves = &["e2".to_owned(), "a1h".to_owned()];
        let position = &Position::default();
        let words = template.fill(&Filling { depth: 3, moves, position, walls: 10 });
        assert_eq!(words, ["my engine", "-d3", "e2", "a1h", " /  / e1 e9 / 10 10 / 1", "$HOME;"]);
    }
}
