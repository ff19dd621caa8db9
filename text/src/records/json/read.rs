//! From JSON values to games: lists of moves, lists of games, and objects that hold either.

use std::ops::ControlFlow;

use qfarm_rules::{MoveName, Position};
use serde_json::value::RawValue;

use super::walk::{Shape, for_each_field, for_each_item, shape_of, text_of};
use crate::records::builder::Builder;
use crate::records::prose::{self, Glance, Tokens};
use crate::records::setup::Setup;
use crate::records::{Record, line_of, on_line, replay};
use crate::tidy::excerpt;

/// Lists and objects round a game.
const MAX_NESTING: usize = 16;
/// The fields that hold a game's moves, the surest first.
const MOVE_FIELDS: [&str; 5] = ["historyCsv", "moves", "history", "replay", "pgn"];
/// Those that hold games.
const GAME_FIELDS: [&str; 3] = ["games", "game", "data"];
/// Those that hold one move, in an object for each.
const SINGLE_MOVE_FIELDS: [&str; 2] = ["notation", "move"];
/// Those that are kept as tags, in any case.
const TAG_FIELDS: [&str; 9] =
    ["title", "event", "result", "date", "site", "white", "black", "player1", "player2"];

pub(in crate::records) fn read(
    text: &str,
    by_lines: bool,
    builder: &mut Builder<'_, '_>,
) -> Result<(), String> {
    let mut reader = Reader { text, by_lines, prose: prose::Reader::new(by_lines, builder) };
    let documents = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    for document in documents {
        reader.read_games(document.map_err(|why| why.to_string())?, &Setup::default(), 0)?;
    }
    reader.prose.finish()
}

struct Reader<'j, 'b, 't, 'a> {
    text: &'j str,
    by_lines: bool,
    prose: prose::Reader<'b, 't, 'a>,
}

/// The first of the fields with these `names` that is of use.
fn field<'j>(
    object: &'j RawValue,
    names: &[&str],
    is_of_use: impl Fn(&str) -> bool,
) -> Option<&'j RawValue> {
    let mut best = None;
    let walked = for_each_field(object, |name, value| {
        let rank = names.iter().position(|known| known.eq_ignore_ascii_case(name));
        if let Some(rank) = rank.filter(|_| is_of_use(value.get()))
            && best.is_none_or(|(best, _)| rank < best)
        {
            best = Some((rank, value));
        }
        Ok(())
    });
    walked.ok().and(best).map(|(_, value)| value)
}

fn text_field(object: &RawValue, names: &[&str]) -> Option<String> {
    field(object, names, |value| !value.starts_with(['[', '{', 'n'])).and_then(text_of)
}

fn moves_field(object: &RawValue) -> Option<&RawValue> {
    field(object, &MOVE_FIELDS, |value| value.starts_with(['[', '"']))
}

fn games_field(object: &RawValue) -> Option<&RawValue> {
    field(object, &GAME_FIELDS, |value| value.starts_with(['[', '{']))
}

/// The word of a value that is one move: a string, or an object for it.
fn single_move(value: &RawValue) -> Option<String> {
    match shape_of(value) {
        Shape::Text(text) => {
            let is_single =
                !text.trim().contains([' ', ',', '\n']) || MoveName::read(&text).is_some();
            is_single.then_some(text)
        }
        Shape::Object if moves_field(value).or(games_field(value)).is_none() => {
            field(value, &SINGLE_MOVE_FIELDS, |value| value.starts_with('"')).and_then(text_of)
        }
        Shape::Object | Shape::List | Shape::Number | Shape::Other => None,
    }
}

impl<'j> Reader<'j, '_, '_, '_> {
    fn placed<T>(&self, value: &RawValue, result: Result<T, String>) -> Result<T, String> {
        result.map_err(|why| on_line(line_of(self.text, value.get()), why))
    }

    fn refuse(&self, value: &RawValue, why: &str) -> Result<(), String> {
        self.placed(value, Err(format!("{} {why}", excerpt(value.get(), 40))))
    }

    /// One game or many, for which `setup` holds.
    fn read_games(
        &mut self,
        value: &'j RawValue,
        setup: &Setup,
        depth: usize,
    ) -> Result<(), String> {
        let text = self.text;
        match shape_of(value) {
            _ if depth > MAX_NESTING => self.refuse(value, "lies too deep in lists"),
            Shape::Object => self.read_object(value, setup.clone(), depth),
            Shape::Text(games) => self.prose.read(&games, &|_| line_of(text, value.get())),
            Shape::List => self.read_list(value, setup, depth),
            Shape::Number | Shape::Other => self.refuse(value, "is not a game"),
        }
    }

    /// A list of single moves is a game, or a round of one, as a line of text is.
    fn read_list(&mut self, list: &'j RawValue, setup: &Setup, depth: usize) -> Result<(), String> {
        let mut is_fresh = true;
        for_each_item(list, |item| match (single_move(item), shape_of(item)) {
            (Some(word), _) => {
                let is_first = std::mem::take(&mut is_fresh);
                if is_first && (self.by_lines || !self.prose.builder.is_under_way()) {
                    let begun = self.prose.begin_game();
                    self.placed(item, begun)?;
                }
                self.read_move(item, &word)
            }
            // A round's number, or an opening's weight.
            (None, Shape::Number) => Ok(()),
            (None, _) => self.read_games(item, setup, depth + 1),
        })
    }

    fn read_move(&mut self, value: &RawValue, word: &str) -> Result<(), String> {
        let text = self.text;
        self.prose.read_moves(word, &|_| line_of(text, value.get()))?;
        let is_object = matches!(shape_of(value), Shape::Object);
        let comment = is_object.then(|| text_field(value, &["comment", "note"])).flatten();
        let kept = comment.map_or(Ok(()), |comment| self.prose.builder.comment(&comment));
        self.placed(value, kept)
    }

    fn read_object(
        &mut self,
        object: &'j RawValue,
        mut setup: Setup,
        depth: usize,
    ) -> Result<(), String> {
        let set_up = for_each_field(object, |name, value| match (name, text_of(value)) {
            // Programs give the position at the end as often as that at the start.
            ("fen", _) | (_, None) => Ok(()),
            ("start" | "start_fen" | "startFen", Some(fen)) if fen.contains('/') => {
                setup.take("FEN", &fen).map(drop)
            }
            ("notation", Some(notation)) => {
                setup.notation = notation.parse().ok().or(setup.notation);
                Ok(())
            }
            (name, Some(value)) => setup.take(name, &value).map(drop),
        });
        self.placed(object, set_up)?;
        if let Some(games) = games_field(object) {
            let begun = self.prose.builder.new_heading(Setup { fen: None, ..setup.clone() });
            self.placed(object, begun)?;
            return self.read_games(games, &Setup { fen: None, ..setup }, depth + 1);
        }
        let Some(moves) = moves_field(object) else {
            return self.refuse(object, "has no moves, history or replay");
        };
        if setup.fen.is_none() {
            setup.fen =
                text_field(object, &["fen"]).filter(|fen| self.is_start(fen, moves, &setup));
        }
        let headed = self.read_heading(object, setup);
        self.placed(object, headed)?;
        self.read_game(moves, depth)?;
        if let Some(notes) = field(object, &["notes"], |value| value.starts_with('[')) {
            self.read_notes(notes)?;
        }
        let ended = self.prose.builder.end_game();
        self.placed(object, ended)
    }

    fn read_heading(&mut self, object: &RawValue, setup: Setup) -> Result<(), String> {
        let builder = &mut *self.prose.builder;
        builder.new_heading(setup)?;
        for_each_field(object, |name, value| match shape_of(value) {
            Shape::Object if name == "tags" => for_each_field(value, |name, value| {
                text_of(value).map_or(Ok(()), |value| builder.tag(name, &value))
            }),
            Shape::Text(text) if TAG_FIELDS.iter().any(|tag| tag.eq_ignore_ascii_case(name)) => {
                builder.tag(name, &text)
            }
            _ => Ok(()),
        })
    }

    /// Whether the `moves` are legal from `fen`, and do not just lead to it.
    fn is_start(&self, fen: &str, moves: &'j RawValue, setup: &Setup) -> bool {
        let end_from = |setup: Setup| {
            let mut end = None;
            let mut take = |record: Record| {
                end = Some(record.end());
                ControlFlow::Continue(())
            };
            let mut builder = Builder::new(self.prose.builder.options(), &mut take);
            builder.new_heading(setup).ok()?;
            let prose = prose::Reader::new(self.by_lines, &mut builder);
            // With no text round them, a fault's line is found at once.
            Reader { text: moves.get(), by_lines: self.by_lines, prose }
                .read_game(moves, 0)
                .ok()?;
            builder.end_game().ok()?;
            end
        };
        let is_there = |end: Position| Position::from_fen(end.board(), fen) == Ok(end);
        !end_from(setup.clone()).is_some_and(is_there)
            && end_from(Setup { fen: Some(fen.to_owned()), ..setup.clone() }).is_some()
    }

    /// What a field for moves holds, once the heading has been read.
    fn read_game(&mut self, moves: &'j RawValue, depth: usize) -> Result<(), String> {
        let text = self.text;
        let place = |_| line_of(text, moves.get());
        let Shape::Text(game) = shape_of(moves) else {
            let setup = self.prose.builder.setup.clone();
            let begun = self.prose.begin_game();
            self.placed(moves, begun)?;
            return for_each_item(moves, |item| match (single_move(item), shape_of(item)) {
                (Some(words), _) | (None, Shape::Text(words)) => self.read_move(item, &words),
                (None, Shape::Number) => Ok(()),
                (None, _) => self.read_rounds(item, &setup, depth),
            });
        };
        let is_bare = replay::within(&game).is_none()
            && !game.trim_start().starts_with('[')
            && !Glance::along(Tokens::new(&game, false)).is_title();
        if !is_bare {
            return self.prose.read(&game, &place);
        }
        let begun = self.prose.begin_game();
        self.placed(moves, begun)?;
        self.prose.read_moves(&game, &place)
    }

    /// A list among a game's moves is a round of it, or else the first of several games.
    fn read_rounds(
        &mut self,
        item: &'j RawValue,
        setup: &Setup,
        depth: usize,
    ) -> Result<(), String> {
        if !matches!(shape_of(item), Shape::List) {
            return self.refuse(item, "is not a move");
        }
        let by_lines = self.by_lines;
        let plies = self.prose.builder.plies();
        let is_round = item.get().matches(',').count() < 2 && plies.is_multiple_of(2);
        self.by_lines &= plies > 0 && !is_round;
        let read = self.read_list(item, setup, depth + 1);
        self.by_lines = by_lines;
        read
    }

    /// Those that `Record::to_json` writes. Notes of any other shape are passed over.
    fn read_notes(&mut self, notes: &'j RawValue) -> Result<(), String> {
        for_each_item(notes, |note| {
            let number = |name| text_field(note, &[name])?.parse::<usize>().ok();
            let Some(ply) = number("ply") else { return Ok(()) };
            let builder = &mut *self.prose.builder;
            let kept = if let Some(comment) = text_field(note, &["comment"]) {
                builder.comment_at(ply, &comment)
            } else if let Some(mark) = number("mark").and_then(|mark| mark.try_into().ok()) {
                builder.mark_at(ply, mark)
            } else if let Some(moves) = moves_field(note) {
                return self.read_side_line(note, ply, moves);
            } else {
                Ok(())
            };
            self.placed(note, kept)
        })
    }

    fn read_side_line(
        &mut self,
        note: &'j RawValue,
        ply: usize,
        moves: &'j RawValue,
    ) -> Result<(), String> {
        let opened = self.prose.builder.open_side_line(ply);
        self.placed(note, opened)?;
        for_each_item(moves, |item| match single_move(item) {
            Some(word) => self.read_move(item, &word),
            None => self.refuse(item, "is not a move"),
        })?;
        if let Some(notes) = field(note, &["notes"], |value| value.starts_with('[')) {
            self.read_notes(notes)?;
        }
        let closed = self.prose.builder.close_side_line();
        self.placed(note, closed)
    }
}
