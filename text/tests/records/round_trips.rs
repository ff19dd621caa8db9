//! What qfarm writes, it reads back whole.

use qfarm_rules::{Board, Move, Notation, Player, Position};
use qfarm_text::Spelling;
use qfarm_text::records::{Ending, Line, Note, Options, PlainWriter, Record, Remark, Tag};

use crate::{records, records_with};

const TEXTS: [&str; 7] = [
    "Final",
    "e2 e8 (1-0) #2",
    "[a \"b\"] \\",
    "Müller – Søren; 1.",
    "QMBCQK3aamQE",
    "tq1#",
    "#REF!",
];

fn random_line(random: &mut fastrand::Rng, start: Position, nesting: u32) -> Line {
    let mut line = Line::default();
    let mut position = start;
    while position.winner().is_none() && (line.moves.is_empty() || random.u32(..=20 * nesting) > 0)
    {
        let legal = position.legal_moves();
        let steps = Vec::from_iter(legal.pawn.into_iter().map(Move::Pawn));
        let choices =
            if random.bool() && !steps.is_empty() { steps } else { Vec::from_iter(legal) };
        let mv = random.choice(choices).unwrap();
        line.moves.push(mv);
        let remark = match random.u8(..30) {
            0 => Some(Remark::Mark(random.u8(..))),
            1 => Some(Remark::Comment((*random.choice(&TEXTS).unwrap()).into())),
            2..4 if nesting > 0 => {
                Some(Remark::SideLine(random_line(random, position, nesting - 1)))
            }
            _ => None,
        };
        line.notes.extend(remark.map(|remark| Note { ply: line.moves.len(), remark }));
        position.make(mv);
    }
    line
}

fn random_record(random: &mut fastrand::Rng) -> Record {
    let board = Board::new(random.u32(2..=9), random.u32(3..=9)).unwrap();
    let mut start = Position::start(board, random.u8(..=20)).unwrap();
    match random.u8(..3) {
        0 => start = Position::default(),
        1 => {
            start = Some(start.after(random_line(random, start, 0).moves[0]))
                .filter(|next| next.winner().is_none())
                .unwrap_or(start)
        }
        _ => {}
    }
    let mut text = || String::from(*random.choice(&TEXTS).unwrap());
    let title = text();
    let tags = vec![Tag { name: "Site".into(), value: text() }];
    let endings =
        [Ending::Unknown, Ending::Drawn, Ending::Won(Player::One), Ending::Won(Player::Two)];
    Record {
        title: if random.bool() { title } else { String::new() },
        tags,
        start,
        line: if random.u8(..20) == 0 { Line::default() } else { random_line(random, start, 2) },
        ending: random.choice(endings).unwrap(),
    }
}

fn joined(texts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(texts).join("\n")
}

#[test]
fn random_records_come_back_from_every_format() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let all = Vec::from_iter((0..3).map(|_| random_record(&mut random)));
        let pgn = joined(all.iter().map(Record::to_pgn));
        assert_eq!(records(&pgn).as_ref(), Ok(&all), "{pgn}");

        let notation = random.choice(Notation::ALL).unwrap();
        let games = Vec::from_iter(all.iter().map(|record| record.to_json(notation)));
        let json = serde_json::json!({ "notation": notation.name(), "games": games }).to_string();
        assert_eq!(records(&json).as_ref(), Ok(&all), "{json}");

        let bare = |record: &Record| Record {
            title: record.title.clone(),
            ..Record::new(record.start, record.line.moves.clone())
        };
        let bare = Vec::from_iter(all.iter().map(bare));
        let mut writer = PlainWriter::new(notation);
        let lines = joined(bare.iter().map(|record| writer.write(record, None)));
        let read = records_with(Options::new(Position::default(), notation), &lines);
        assert_eq!(read.as_ref(), Ok(&bare), "{lines}");

        for Record { start, line, .. } in bare {
            let spelling = Spelling::new(notation, &start);
            let record = Record::new(start, line.moves);
            let line = spelling.line(record.line.moves.clone());
            assert_eq!(spelling.read_line(&start, &line).as_ref(), Ok(&record.line.moves));
            assert_eq!(Position::from_fen(start.board(), &record.end().fen()), Ok(record.end()));
            match record.to_qf() {
                Ok(code) => assert_eq!(records(&code), Ok(vec![record]), "{code}"),
                Err(_) => assert_ne!(start, Position::default()),
            }
        }
    }
}

#[test]
fn a_qf_code_is_the_one_that_other_programs_write() {
    let game = &records("e2 e8 f2 e7 f3 f6h c4v d7 g5h d6 f4 d5").unwrap()[0];
    assert_eq!(game.to_qf().unwrap(), "QMBCQK3aamQE");
    // The last step is all zeros, and so may be left off.
    assert_eq!(crate::games("QDBA").unwrap(), crate::games("QDB").unwrap());
}
