//! No text may make a reader panic or hang, and what one accepts must read the same once it is written.
//! `READER` names the reader: `records`, `suite`, `divide`, `games` or `fen`.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use qfarm_rules::{Board, Notation, Position};
use qfarm_text::divide::Divide;
use qfarm_text::suite::Defaults;
use qfarm_text::{Spelling, decode, records, scored_games, suite};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER is set"));

fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else { return };
    let text = decode(text);
    let notation = Notation::ALL[usize::from(choice) % 5];
    let (width, height) = [(9, 9), (5, 5), (2, 3), (4, 7)][usize::from(choice) % 4];
    let board = Board::new(width, height).unwrap();
    let start = Position::start(board, 10).unwrap();
    let spelling = Spelling { notation, board };
    match READER.as_str() {
        "records" => {
            let _ = spelling.read_line(&start, &text);
            for record in records::parse(&text, start, notation).unwrap_or_default() {
                let line = spelling.line(record.moves.iter().copied());
                assert_eq!(records::parse(&line, start, notation).unwrap()[0].moves, record.moves);
            }
        }
        "suite" => drop(suite::parse(&text, Defaults { board, walls: 10, notation })),
        "games" => drop(scored_games::parse(&text)),
        "divide" => {
            for (name, _) in Divide::read(&text).lines {
                let _ = notation.move_of(name, board);
                assert_eq!(qfarm_rules::MoveName::read(&notation.spell(name)), Some(name));
            }
        }
        "fen" => {
            if let Ok(position) = Position::from_fen(board, &text) {
                assert_eq!(Position::from_fen(board, &position.fen()), Ok(position));
            }
        }
        other => panic!("there is no reader {other}"),
    }
});
