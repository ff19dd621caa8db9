//! Records as people write them, and in every notation.

use qfarm_rules::Notation;

use crate::{games, games_in};

#[test]
fn one_game_as_people_write_it() {
    for text in [
        "e2 e8 e3v d6h",
        "1.e2 e8 2.e3v d6h 1-0",
        "\u{feff}1) E2 E8\r\n2) E3V?! D6H # a trap\r\n",
        "e2/e8/ve3/hd6 1/2-1/2",
        "1. e2 1... e8\r2. e3v 2... d6h\r",
        "\"1\";\"e2\";\"e8\"\n2;e3v;d6h\n;;\n",
        "1. e2 e8 {better is\na1h} 2. e3v d6h # {\n{}",
        "sep=;\n1;e2;e8\n2;e3v;d6h",
        "```json\n{\"historyCsv\": \"e2,e8,ve3,hd6\"}\n```",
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
    assert_eq!(games(titled).unwrap(), ["Club night, round 2|e2 e8 e3", "The B2 league final|d1"]);
    assert_eq!(games("e2 e8\nGame #2: d1").unwrap(), ["|e2 e8", "Game #2|d1"]);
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
        ("e2\ne8\nhor-d3\nd5h", "line 3: 'hor-d3' mixes"),
        ("1. e2 e8\n2. e3\n3. a1h c1h", "line 3: Player 2's move 2 is missing"),
        ("Only a title", "there is no move in it"),
    ] {
        let refusal = games(text).unwrap_err();
        assert!(refusal.starts_with(reason), "{refusal}");
    }
}

#[test]
fn a_mistyped_move_on_a_line_of_its_own_is_no_title() {
    for typo in ["3ev", "eee3", "6dhh", "e 3v", "e3vv", "e-3v", "3e 7e", "ev"] {
        for text in [format!("{typo}\na1h"), format!("e2\ne8\n{typo}\na1h"), format!("e2\n{typo}")]
        {
            assert!(games(&text).is_err(), "{text}");
        }
    }
    assert!(games("1;e2;e8\n2;three;\n").unwrap_err().contains("three is not a move"));
    assert_eq!(games("Game1\ne2 e8\n2nd game\nd1").unwrap(), ["Game1|e2 e8", "2nd game|d1"]);
}

#[test]
fn each_notation_is_read_when_it_is_named_and_never_guessed() {
    for (notation, text) in [
        (Notation::Barricade, "e2 e8 ve3 hd6"),
        (Notation::Glendenning, "e8 e2 e6v d3h"),
        (Notation::Ishtar, "e2 e8 e4v d7h"),
        (Notation::Qtp, "1. E8 E2 2.E7 vertical D4 horizontal?!"),
        (Notation::Qtp, "e8\ne2\ne7 v\nd4 h\n"),
        (Notation::Qtp, r#"["E8", "E2", "E7 vertical", "D4 horizontal"]"#),
    ] {
        assert_eq!(games_in(notation, text), Ok(vec!["|e2 e8 e3v d6h".into()]), "{text}");
    }
    for (text, name) in [("e8 e2 e6v d3h", "glendenning"), ("e2 a9h", "ishtar"), ("E8 E7 v", "qtp")]
    {
        let hint = format!("; the record is legal as {name}: pass --notation {name}");
        assert!(games(text).unwrap_err().ends_with(&hint), "{:?}", games(text));
    }
    assert_eq!(
        games_in(Notation::Glendenning, "e6v e6h").unwrap_err(),
        "line 1: ply 2: e6h crosses e6v"
    );
}
