//! PGN, SGF, QF codes, replays, JSON and sheets.

use qfarm_rules::{Notation, Player, Position};
use qfarm_text::records::{Ending, Line, Note, Options, Remark};

use crate::{assert_games, assert_refusals, games, records, records_with};

fn moves(text: &str) -> Vec<qfarm_rules::Move> {
    text.split(' ').map(|word| word.parse().unwrap()).collect()
}

#[test]
fn every_sample_reads_as_its_table_says() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/records");
    let text = |name: &str| qfarm_text::decode(&std::fs::read(folder.join(name)).unwrap());
    let table = text("expected.tsv");
    for row in table.lines().skip(1) {
        let [file, notation, expected] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}")
        };
        let options = Options::new(Position::default(), notation.parse().unwrap());
        let read = records_with(options, &text(file));
        if let Some(reason) = expected.strip_prefix("refused: ") {
            let refusal = read.unwrap_err();
            let mut parts =
                reason.split([',', ';']).map(|part| part.trim().replace("is illegal", ""));
            assert!(parts.all(|part| refusal.contains(&part)), "{file}: {refusal}");
        } else {
            let (count, fen) = expected
                .strip_prefix("three games; the first ends at ")
                .map_or((1, expected), |fen| (3, fen));
            let read = read.unwrap_or_else(|why| panic!("{file}: {why}"));
            assert_eq!((read.len(), read[0].end().fen().as_str()), (count, fen), "{file}");
        }
    }
    assert!(table.lines().count() > 20);
}

#[test]
fn one_game_in_every_format() {
    assert_games(
        &["|e2 e8 e3v d6h"],
        &[
            "[Round \"e4\"]\n[P0 \"a1h [x] \\\"b\\\"\"]\n\n1. e2 $1 e8!? (1... d9 (1... f9) 2. e3) 2. e3v\nd6h *",
            "[Site \"?\"] [Board \"3\"] 1.e2 e8 ; the usual\n2.e3v (a slow move) 2…d6h +- 1-0",
            "[Date \"2026.01.01\"]\n1. e2 e8 2.\ne3v d6h",
            "[Notation \"glendenning\"]\ne8 e2 e6v d3h",
            "(;SZ[17]C[a \\] b];B[io];W[ic]\n(;B[jk];W[hf])(;B[im]))",
            "Replay: tq1#{\"plies\": 4} e2 e8 e3v d6h",
            r#"{"id": 7, "replay": "tq1#{\"plies\":4} e2 e8 e3v d6h"}"#,
            r#"{"moves": 4, "history": "1. e2 e8 2. e3v d6h"}"#,
            r#"{"history": [{"notation": "e2", "move": {"x": 4}}, {"move": "e8"}, "e3v", {"move": "hd6"}]}"#,
            r#"{"moves": [["e2", "e8"], ["e3v", "d6h"]], "fen": "d6 / e3 / e2 e8 / 9 9 / 1"}"#,
            r#"{"data": {"game": {"moves": ["1. e2 e8", "2. e3v d6h"], "walls": [1]}}}"#,
            r#"{"notation": "ishtar", "moves": ["e2", "e8", "e4v", "d7h"]}"#,
            r#"["e2", "e8", "e3v", "d6h",]"#,
            "0.512 e2 e8 e3v d6h",
            "e2 e8 e3v d6h\t-0.25",
            "51.2% e2 e8 e3v d6h",
            "No.,White,Black,Time,Notes\n1,e2,e8,1,e4\n2,e3v,d6h,12,\"c3h, then\na1h\"\n3,,,,",
            "| Move | First | Second | Best |\n|---|---|---|---|\n| 1 | e2 | e8 | d1 |\n| 2 | e3v | d6h | e7 |",
            "1\te2\te8\tso far the book\n2\te3v\td6h\te7 was better",
            "ply,player,move\n1,Ann,e2\n2,Bo,e8\n3,Ann,e3v\n4,Bo,d6h",
            "fen\tmoves\tscores\nstart\te2 e8 e3v d6h\t_ _ 12 -5\n",
            "0 e2 e8\n1 e3v d6h",
            "1. e2 2. e8 3. e3v 4. d6h",
        ],
    );
}

#[test]
fn several_games_with_their_titles() {
    assert_games(
        &["Ann against Bo|e2 e8 e3", "Bo against Cy|d1 a8h"],
        &[
            "[White \"Ann\"]\n[Black \"Bo\"]\n1. e2 e8 2. e3\n[White \"Bo\"]\n[Black \"Cy\"]\n1. d1 a8h",
            "id;White;Black;Moves;Result;Notes\nG1;Ann;Bo;e2 e8 e3;1-0;\nG2;Bo;Cy;1. d1 a8h;0-1;a8h won it",
            "Ann against Bo,1-0,e2,e8,e3\nBo against Cy,0-1,d1,a8h,",
            "game,ply,move\nAnn against Bo,1,e2\nAnn against Bo,2,e8\nAnn against Bo,3,e3\nBo against Cy,1,d1\nBo against Cy,2,a8h",
            "(;PB[Ann]PW[Bo];B[io];W[ic];B[im])\n(;PB[Bo]PW[Cy];B[gq];W[bb])",
            "tq1#{\"a\":\"Ann\",\"b\":\"Bo\"} e2 e8 e3\ntq1#{\"a\":\"Bo\",\"b\":\"Cy\"} d1 a8h",
            "# the first\n# Ann against Bo\ne2 e8 e3\n# Bo against Cy\nd1 a8h",
            "{\"white\": \"Ann\", \"black\": \"Bo\", \"moves\": \"e2 e8 e3\"}\n{\"title\": \"Bo against Cy\", \"moves\": \"d1 a8h\"}",
        ],
    );
    assert_games(
        &["|e2 e8 e3", "|d1 a8h a1h"],
        &["1. e2 e8 e3\n2. d1 a8h a1h", "1.0 e2 e8 e3\n0.5 d1 a8h a1h"],
    );
}

#[test]
fn a_file_sets_its_own_start() {
    let small = Position::start("5x5".parse().unwrap(), 3).unwrap();
    for text in [
        "[Size \"5\"]\n[Walls \"3\"]\nc2 c4\nb1 b5",
        "Board: 5x5\nWalls: 3\n1. c2 c4",
        "[size 5 x 5] [FEN \" / / c1 c5 / 3 3 / 1\"] c2",
        "# [Size \"5x5\"] [Walls \"3\"]\nc2",
        "(;SZ[9]WB[3]WW[3]AB[ei]AW[ea];B[eg])",
        r#"{"boardSize": 5, "walls": 3, "historyCsv": "c2"}"#,
        r#"{"board": "5x5", "fen": "//c1 c5/3 3/1", "moves": ["c2"]}"#,
        "name,board,walls,moves\nsmall,5x5,3,c2",
    ] {
        let read = records(text).unwrap_or_else(|why| panic!("{text}: {why}"));
        assert!(read.iter().all(|record| record.start == small), "{text}");
    }
    let starts =
        |text| Vec::from_iter(records(text).unwrap().iter().map(|record| record.start.fen()));
    assert_eq!(
        starts("[Walls \"5\"]\ne2 *\n[Event \"x\"]\ne2 *\n[FEN \"d4//e1 e9/9 10/2\"]\n*"),
        [" /  / e1 e9 / 5 5 / 1", " /  / e1 e9 / 10 10 / 1", "d4 /  / e1 e9 / 9 10 / 2"]
    );
}

#[test]
fn side_lines_comments_and_marks_are_kept() {
    let note = |ply, remark| Note { ply, remark };
    let comment = |text: &str| Remark::Comment(text.into());
    let inner = Line { moves: moves("f9"), notes: Vec::new() };
    let side = Line { moves: moves("d9 e3"), notes: vec![note(1, Remark::SideLine(inner))] };
    let read =
        &records("{first}\n1. e2 e8?! {too\nslow} (1... d9 (1... f9) 2. e3) 2. e3 # on\n0-1")
            .unwrap()[0];
    let expected = [
        note(0, comment("first")),
        note(2, Remark::Mark(6)),
        note(2, comment("too slow")),
        note(2, Remark::SideLine(side.clone())),
        note(3, comment("on")),
    ];
    assert_eq!((&read.line.notes[..], read.ending), (&expected[..], Ending::Won(Player::Two)));
    let sgf = &records("(;RE[W+R];B[io](;W[ic];B[im])(;W[ga];B[im]))").unwrap()[0];
    let side = Line { notes: Vec::new(), ..side };
    assert_eq!(
        (&sgf.line.notes[..], sgf.ending),
        (&[note(2, Remark::SideLine(side))][..], read.ending)
    );
}

#[test]
fn nothing_is_misread_in_silence() {
    assert_refusals(&[
        ("1. e2 e8\n2. a1h c1h\n2. a3h c3h\n3. e3", "line 3: round 2 comes twice"),
        ("1. e2 e8 2. a1h c1h 4. a3h", "line 1: round 3 is missing"),
        ("1 e2 e8 2 a1h c1h 4 a3h", "line 1: round 3 is missing"),
        ("1. e2 e8\n3. a1h c1h", "line 2: round 2 is missing"),
        ("1;e2;e8\n2;;\n3;a1h;c1h", "line 3: round 2 is missing"),
        ("2. a1h c1h\n3. a3h", "line 2: round 1 is missing"),
        ("1. e2 e8\n2. a1h c1h a3h\n3. c3h", "line 3: round 2 has 3 moves"),
        ("1. e2 e8\n2. a1h c1h\n3. a3h c3h\n2. a5h", "line 4: round 2 follows round 3"),
        ("1;e2;e8\n2;#REF!;#REF!\n3;a1h;c1h", "line 2: ply 3: #REF! is not a move"),
        ("e2,e8\n#N/A,#N/A", "line 2: ply 3: #N/A is not a move"),
        ("White,Black,Moves\nAnn,Bo,e2 e8 e3\nBo,Cy,#VALUE!", "line 3: game 2, ply 1: #VALUE!"),
        ("White,Black,Moves\nAnn,Bo,e2 e8 e3\nBo,Cy,not played", "line 3: game 2, ply 1: not"),
        ("e2 e8 e3, and then e7 and a1h", "line 1: ply 4: and is not"),
        ("[Walls \"0\"]\n1. e2 a1h", "line 2: ply 2: a1h needs a wall"),
        ("[Walls \"lots\"]\ne2", "line 1: Walls: 'lots' is not a number of walls"),
        ("[Walls \"5\ne2", "line 1: a tag is not closed"),
        ("[FEN \"e1 e9\"]\ne2", "line 2: FEN: "),
        ("1. e2 e8 (1... e7) 2. e3", "line 1: ply 2 of a side line: e7"),
        ("1. e2 e8 (1... d9\n2. e3", "the side line at ply 2 is not closed"),
        ("1. e2 e8) 2. e3", "line 1: a bracket closes no side line"),
        ("(;B[io];W[ic]\n;B[", "line 2: the game is cut short"),
        ("(;B[io];B[ic])", "line 1: ply 2: B moves out of turn"),
        ("(;SZ[19];B[io])", "line 1: SZ[19] is no board"),
        ("QMBCQK3aamQE\nQMBCQK3a", "line 2: the QF code QMBCQK3a is cut short"),
        ("wMBCQK3aamQE", "line 1: the QF code wMBCQK3aamQE does not hold a record alone"),
        ("tq1#{\"plies\": 3} e2 e8", "line 1: the replay says 3 plies, and has 2"),
        (
            "{\"moves\": \"e2\"}\n{\"moves\": [\"e2\",\n{\"moves\": \"d1\"}",
            "line 2 is not whole JSON",
        ),
        ("[\"e2\", \"e8\", \"e3", "line 1 is not whole JSON"),
        ("{\"moves\": \"e2\"}\n{\"plays\": \"e2\"}", "line 2: {\"plays\": \"e2\"} has no moves"),
        ("{\"moves\":\n[\"e2\",\nnull]}", "line 3: null is not a move"),
        ("{\"moves\": \"e2\"}\n{\"moves\": [\"e2\", \"hello\"]}", "line 2: game 2, ply 2: hello"),
    ]);
}

#[test]
fn a_limit_refuses_where_it_is_passed() {
    let shuffle = "d1 d9 e1 e9\n".repeat(3000);
    let numbered = String::from_iter(
        (1..)
            .zip(shuffle.lines())
            .map(|(at, _)| format!("{}. d1 d9 {}. e1 e9\n", 2 * at - 1, 2 * at)),
    );
    assert_eq!(games(&numbered).unwrap_err(), "line 2501: a game may have at most 10000 plies");
    let few = Options { most_moves: 6, ..Options::new(Position::default(), Notation::Modern) };
    assert_eq!(records_with(few, &shuffle).unwrap_err(), "line 2: there may be at most 6 moves");
    assert_refusals(&[
        (&format!("e2 {}", "(d1 ".repeat(200)), "line 1: side lines may nest at most"),
        (&format!("e2 {}", "$1".repeat(200_001)), "line 1: a game may have at most 200000 tags"),
        (&format!("{}{}", "[".repeat(99), "]".repeat(99)), "line 1: [[["),
    ]);
}
