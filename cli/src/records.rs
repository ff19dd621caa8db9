//! Reading games in modern notation, as people and sites write them.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use qfarm_proto::{Game, printable};
use qfarm_rules::{Board, MAX_PLIES, Move, Position};
use serde_json::Value;

use crate::error::{Error, Result};

const MAX_BYTES: u64 = 64 << 20;
const RESULTS: [&str; 6] = ["1-0", "0-1", "1/2-1/2", "½-½", "*", "resigns"];

/// A game, and the line of text that stood before it.
pub(crate) struct Record {
    pub(crate) title: String,
    pub(crate) game: Game,
}

/// The games in the file at `path`, or on standard input for `-`.
pub(crate) fn read(path: &Path, start: Position) -> Result<Vec<Record>> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", path.display()));
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(|why| refuse(why.to_string()))?),
    };
    let (mut input, mut bytes) = (input.take(MAX_BYTES + 1), Vec::new());
    DecodeReaderBytes::new(&mut input)
        .read_to_end(&mut bytes)
        .map_err(|why| refuse(why.to_string()))?;
    if input.limit() == 0 {
        return Err(refuse("the file is past the limit of 64 MiB".into()));
    }
    // What is not UTF-8 is most likely Latin-1, and in a title.
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|it| it.as_bytes().iter().copied().map(char::from).collect());
    parse(&text, start).map_err(refuse)
}

fn parse(text: &str, start: Position) -> Result<Vec<Record>, String> {
    let text =
        text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\0', '\x1a'], "");
    let text = match serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()
    {
        Ok(documents) => from_json(&documents.into(), start.board(), "\n")?.unwrap_or(text),
        Err(why) if text.contains("\"historyCsv\"") => {
            return Err(format!("it is not JSON: {why}"));
        }
        Err(_) => text,
    };
    let text = text.replace(['–', '—'], "-").replace(" - ", "-");
    let records = Reader::new(start, true).read(&text).or_else(|by_lines| {
        // Of two failures, the one that got further is nearer to what was meant.
        let furthest = |whole| std::cmp::max_by_key(by_lines, whole, |it| it.0).1;
        Reader::new(start, false).read(&text).map_err(furthest)
    })?;
    if records.is_empty() { Err("there is no move in it".into()) } else { Ok(records) }
}

/// The text of an array of moves, of barricade.gg's object, or of an array of games.
fn from_json(json: &Value, board: Board, between: &str) -> Result<Option<String>, String> {
    let size = json["boardSize"].as_u64().map(|size| format!("{size}x{size}"));
    if let Some(size) = size.filter(|size| *size != board.to_string()) {
        return Err(format!("the game is on {size}: add --board {size}"));
    }
    let Value::Array(items) = json else {
        return Ok(json.get("historyCsv").unwrap_or(json).as_str().map(str::to_owned));
    };
    let text = |item: &Value| {
        let is_move =
            |item: &Value| item.as_str().is_some_and(|it| !it.trim().contains([' ', ',']));
        let is_game = item.as_array().is_some_and(|items| items.iter().all(is_move));
        from_json(item, board, if is_game { " " } else { "\n" })
    };
    Ok(items.iter().map(text).collect::<Result<Option<Vec<_>>, _>>()?.map(|it| it.join(between)))
}

/// Whether a word has the build of a move, right or not: `e2`, `d6g`, `ve3`, `e10`, `e3vd6h`.
fn is_like_move(word: &str) -> bool {
    let letters = word.chars().take_while(|c| c.is_alphabetic()).count();
    (1..=2).contains(&letters) && word.chars().nth(letters).is_some_and(|c| c.is_ascii_digit())
}

/// The move number that starts a word, and the rest of it without its marks.
fn split_number(word: &str) -> (Option<usize>, &str) {
    let (number, rest) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    // A spreadsheet may write `1.0`.
    let rest = rest
        .strip_prefix(".0")
        .filter(|_| !number.is_empty())
        .map_or(rest, |it| it.trim_start_matches('0'));
    let number = number.parse().ok().filter(|_| rest.is_empty() || rest.starts_with(['.', ')']));
    let rest = if number.is_some() { rest.trim_start_matches(['.', ')']) } else { word };
    (number, rest.trim_end_matches(['?', '!', '.', '-', '=', '`']))
}

fn is_result(word: &str) -> bool {
    RESULTS.iter().any(|result| result.eq_ignore_ascii_case(word))
}

/// The words of a line, without comments.
fn words_of(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or_default();
    let outside_braces = line.split(['{', '}']).step_by(2);
    let chunks = outside_braces
        .flat_map(|it| it.split(|c: char| c.is_whitespace() || ",;[]\"'“”‘’".contains(c)));
    let words = chunks.flat_map(|chunk| chunk.split(move |c| c == '/' && !is_result(chunk)));
    words.filter(|word| !word.is_empty()).collect()
}

fn has_move(words: &[&str]) -> bool {
    words.iter().any(|word| is_like_move(split_number(word).1))
}

/// A title has real words, and few that could be moves. A numbered line is never one.
fn is_title(words: &[&str]) -> bool {
    let is_numbered =
        |word: &&str| split_number(word).0.is_some_and(|it| it < 1000) && word.contains(['.', ')']);
    let texts = || {
        words
            .iter()
            .filter(|it| !is_result(it))
            .map(|it| split_number(it).1)
            .filter(|it| !it.is_empty())
    };
    let (all, like_moves) = (texts().count(), texts().filter(|it| is_like_move(it)).count());
    let has_words = all >= 3 || texts().any(|it| it.chars().count() > 3);
    has_words
        && like_moves * 2 < all
        && !words.first().is_some_and(is_numbered)
        && !texts().next().is_some_and(is_like_move)
}

struct Reader {
    start: Position,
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
    fn new(start: Position, by_lines: bool) -> Reader {
        let (records, title) = (Vec::new(), String::new());
        Reader { start, by_lines, records, title, position: None, doubt: None, moves_read: 0 }
    }

    /// An error comes with the number of moves that were read before it.
    fn read(mut self, text: &str) -> Result<Vec<Record>, (usize, String)> {
        for (number, line) in (1..).zip(text.lines()) {
            self.read_line(number, line).map_err(|why| (self.moves_read, why))?;
        }
        self.doubt.map_or(Ok(self.records), |doubt| Err((self.moves_read, doubt)))
    }

    fn read_line(&mut self, number: usize, mut line: &str) -> Result<(), String> {
        // Such as `Game 2: e2 e8`.
        if let Some((label, rest)) = line.split_once(':')
            && !label.contains(['#', '{'])
            && !has_move(&words_of(label))
            && words_of(rest).iter().take(2).any(|word| has_move(&[word]))
        {
            self.note_title(label);
            line = rest;
        }
        let words = words_of(line);
        if is_title(&words) {
            if has_move(&words) && self.position.is_some() {
                let text = printable(line.trim());
                self.doubt.get_or_insert(format!(
                    "line {number}: '{text}' mixes words and moves; put words after a #"
                ));
            }
            self.note_title(line);
            return Ok(());
        }
        let move_number = words.first().and_then(|word| split_number(word).0);
        if self.by_lines && !words.is_empty() && move_number != Some(self.plies() / 2 + 1) {
            self.position = None;
        }
        let doubt = self.doubt.clone();
        let taken = words.into_iter().try_for_each(|word| self.take(word));
        taken.map_err(|why| {
            if Some(&why) == doubt.as_ref() { why } else { format!("line {number}: {why}") }
        })
    }

    fn note_title(&mut self, text: &str) {
        if self.title.is_empty() {
            self.title =
                printable(text.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c)));
        }
    }

    /// Of the game that is under way.
    fn plies(&self) -> usize {
        self.position.and(self.records.last()).map_or(0, |record| record.game.moves.len())
    }

    fn take(&mut self, word: &str) -> Result<(), String> {
        let (number, text) = split_number(word);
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
            let game = Game { start: self.start, moves: Vec::new() };
            self.records.push(Record { title: std::mem::take(&mut self.title), game });
            self.start
        });
        let game_number = self.records.len();
        let Some(Record { game, .. }) = self.records.last_mut() else { return Ok(()) };
        let place = match (game_number, game.moves.len() + 1) {
            (_, ply) if ply > MAX_PLIES => {
                return Err(format!("a game may have at most {MAX_PLIES} plies"));
            }
            (1, ply) => format!("ply {ply}"),
            (number, ply) => format!("game {number}, ply {ply}"),
        };
        let mv: Move = text.parse().map_err(|why| format!("{place}: {why}"))?;
        position.play(mv).map_err(|why| format!("{place}: {why}"))?;
        game.moves.push(mv);
        self.position = position.winner().is_none().then_some(position);
        self.moves_read += 1;
        self.title.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::words;

    use super::*;

    fn games(text: &str) -> Result<Vec<String>, String> {
        let show = |Record { title, game }| format!("{title}|{}", words(game.moves));
        Ok(parse(text, Position::default())?.into_iter().map(show).collect())
    }

    #[test]
    fn one_game_as_people_write_it() {
        for text in [
            "e2 e8 e3v d6h",
            "1.e2 e8 2.e3v d6h 1-0",
            "\u{feff}1) E2 E8\r\n2) E3V?! D6H # a trap\r\n",
            "e2/e8/ve3/hd6 1/2-1/2",
            "1. e2 1... e8\r2. e3v 2... d6h\r",
            "\"1\";\"e2\";\"e8\"\n2;e3v;d6h\n;;\n",
            "e2\ne8\ne3v?!\nd6h??\n",
            "```\n1.0,e2,e8 {the usual}\n2.0,e3v,d6h. 1 – 0\n---\n```",
            "1. e2 e8\nMove two: 2. e3v d6h resigns",
            r#"["e2", "e8", "e3v", "d6h"]"#,
            r#"{"boardSize": 9, "historyCsv": "e2,e8,ve3,hd6"}"#,
        ] {
            assert_eq!(games(text), Ok(vec!["|e2 e8 e3v d6h".into()]), "{text}");
        }
    }

    #[test]
    fn where_a_new_game_begins() {
        for text in [
            "e2 e8 0-1 d1 d9",
            "1. e2 e8 1. d1 d9",
            "e2 e8\n\nd1 d9",
            r#"[["e2", "e8"], ["d1", "d9"]]"#,
            r#"["e2 e8", "d1 d9"]"#,
            "{\"historyCsv\": \"e2,e8\"}\n{\"historyCsv\": \"d1,d9\"}",
        ] {
            assert_eq!(games(text), Ok(vec!["|e2 e8".into(), "|d1 d9".into()]), "{text}");
        }
        let titled = "Club night, round 2\n1. e2 e8\n2. e3\nThe B2 league final\n1. d1";
        assert_eq!(
            games(titled).unwrap(),
            ["Club night, round 2|e2 e8 e3", "The B2 league final|d1"]
        );
        let won = "e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6 e9";
        assert_eq!(games(&format!("{won} d1")).unwrap(), [format!("|{won}"), "|d1".into()]);
    }

    #[test]
    fn a_mistake_is_named_with_its_place() {
        for (text, reason) in [
            ("e2 e8\ne3 e7\nd6g\ne4", "line 3: ply 5: d6g is not a move"),
            ("1. e2 e8\n2. ee ee", "line 2: ply 3: ee is not a move"),
            ("e2 e8\nd1 d9\ne2 e8 e3v e3h", "line 3: game 3, ply 4: e3h crosses e3v"),
            ("e2 e8\ne3 e7\ne3vd6h\ne4", "line 3: ply 5: e3vd6h is not a move"),
            ("e2 e8\nthen e3 and Bob resigned", "line 2: 'then e3 and Bob resigned' mixes"),
            ("e2 e8\nand so e3 was played\ne3 e7", "line 2: 'and so e3 was played' mixes"),
            (r#"{"boardSize": 7, "historyCsv": "d2"}"#, "the game is on 7x7: add --board"),
            ("Only a title", "there is no move in it"),
        ] {
            let refusal = games(text).unwrap_err();
            assert!(refusal.starts_with(reason), "{refusal}");
        }
    }
}
