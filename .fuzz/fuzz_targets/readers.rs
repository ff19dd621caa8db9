//! No text may make a reader panic or hang, and what one accepts must read the same once it is written.
//! `READER` names the reader: `records`, `suite`, `divide`, `games` or `fen`.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use qfarm_rules::{Board, Notation, Position};
use qfarm_text::divide::Divide;
use qfarm_text::records::{Games, Options, PlainWriter};
use qfarm_text::suite::Defaults;
use qfarm_text::{Spelling, decode, scored_games, suite};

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
            let read = |text: String, notation| {
                let mut records = Vec::new();
                Games::parse(text, Options::new(start, notation))?
                    .for_each(|record| records.push(record));
                Ok::<_, String>(records)
            };
            for record in read(text, notation).unwrap_or_default() {
                let line = PlainWriter::new(notation).write(&record, None);
                let pgn = record.to_pgn();
                // Neither names the standard start.
                if start == Position::default() || record.start != Position::default() {
                    assert_eq!(read(line, notation).unwrap()[0].line.moves, record.line.moves);
                    assert_eq!(
                        read(pgn, Notation::Modern).unwrap()[0].line.moves,
                        record.line.moves
                    );
                }
            }
        }
        "suite" => drop(suite::parse(text, Defaults { board, walls: 10, notation })),
        "games" => drop(scored_games::parse(text, |_| Ok(()))),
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
