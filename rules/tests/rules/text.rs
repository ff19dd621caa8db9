use qfarm_rules::{Board, LineError, MAX_PLIES, Position};

fn after(line: &str) -> Result<Position, LineError> {
    let mut position = Position::default();
    position.play_line(line).map(|_| position)
}

#[test]
fn a_line_reads_the_same_however_it_is_typed() {
    for line in [
        "e2 e8 e3 e7 e4 e6 e3v d6h e5 e4 h3h c2v",
        "1.e2 e8 2.e3 e7 3.e4 e6 4.e3v d6h 5.e5 e4 6.h3h c2v",
        "\u{feff}1) E2 E8\r\n2) E3 E7\r\n3. E4 3... E6\r\n4. E3V D6H\t5. E5\u{a0}E4 6. H3H C2V\r\n",
        "e2,e8;e3/e7, e4,e6,ve3,hd6,e5,e4,hh3,vc2,",
    ] {
        assert_eq!(after(line).unwrap().fen(), "h3d6 / c2e3 / e5 e4 / 8 8 / 1", "{line}");
    }
    assert_eq!(after(" "), Ok(Position::default()));
}

#[test]
fn a_refused_move_has_its_ply_and_reason() {
    let facing = "e2 e8 e3 e7 e4 e6 e5";
    let won = "e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6 e9";
    for (line, message) in [
        ("e2 e8 e3 e7 e4 e6 e3v e3h", "ply 8: e3h crosses e3v"),
        ("e3h f3h", "ply 2: f3h overlaps e3h"),
        ("e3h e3h", "ply 2: e3h is already on the board"),
        ("d8v e8v e7h", "ply 3: e7h would cut Player 2 off"),
        ("d8v d9", "ply 2: d9 is blocked by the wall d8v"),
        ("e3", "ply 1: e3 is out of reach of Player 1's pawn on e1"),
        (&format!("{facing} e5"), "ply 8: e5 is taken by Player 1's pawn"),
        (
            &format!("{facing} d5"),
            "ply 8: d5 is a sideways jump, but the straight jump to e4 is open",
        ),
        (&format!("{facing} a1h e4h e4"), "ply 10: e4 is blocked by the wall e4h"),
        (&format!("{won} a5"), "ply 16: a5 comes after the game is over: Player 1 has won"),
        ("e2 d6g", "ply 2: d6g is not a move"),
        ("i1h", "ply 1: i1h is not a move"),
        ("\u{1b}[2Jé", "ply 1: \\u{1b}[2Jé is not a move"),
    ] {
        let refusal = after(line).unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{line}: {refusal}");
    }
    let mut small = Position::start(Board::new(3, 3).unwrap(), 0).unwrap();
    let mut refusal = |line| small.play_line(line).unwrap_err().to_string();
    assert_eq!(refusal("b2 c1h"), "ply 2: c1h is off the 3x3 board");
    assert_eq!(refusal("a1h"), "ply 1: a1h needs a wall, and Player 1 has none left");
}

#[test]
fn a_game_has_a_longest_length() {
    let longest = "e2 e8 e1 e9 ".repeat(MAX_PLIES / 4);
    assert_eq!(after(&longest), Ok(Position::default()));
    assert_eq!(after(&(longest + "e2")), Err(LineError::TooLong));
}

#[test]
fn a_fen_reads_the_same_however_it_is_typed() {
    let read = |text| Position::from_fen(Board::STANDARD, text).unwrap();
    assert_eq!(read("- / - / e1 e9 / 10 10 / 1"), Position::default());
    assert_eq!(read("//e1 e9/10 10/1\r\n"), Position::default());
    assert_eq!(read("E7 d4,f4/a8a2/E4 e6/7  8/2").fen(), "d4f4e7 / a2a8 / e4 e6 / 7 8 / 2");
}

#[test]
fn a_refused_fen_has_its_reason() {
    for (fen, message) in [
        ("", "expected 5 fields"),
        ("d4e4 / / e1 e9 / 1 1 / 1", "e4h overlaps d4h"),
        ("d4 / d4 / e1 e9 / 1 1 / 1", "d4v crosses d4h"),
        ("d4d4 / / e1 e9 / 1 1 / 1", "d4h is given twice"),
        ("d4f / / e1 e9 / 1 1 / 1", "horizontal walls: expected cells"),
        (" / i1 / e1 e9 / 1 1 / 1", "vertical walls: expected cells"),
        (" / / e5 e5 / 1 1 / 1", "both pawns stand on e5"),
        (" / / e9 e1 / 1 1 / 1", "both pawns are home"),
        (" / / e1 / 1 1 / 1", "pawns: expected two cells"),
        ("a2 / b1 / a1 e9 / 1 1 / 1", "Player 1 is cut off"),
        (" / / e1 e9 / 21 1 / 1", "walls in hand must be 0 to 20, not 21"),
        (" / / e1 e9 / 1 300 / 1", "walls in hand must be 0 to 20, not 300"),
        (" / / e1 e9 / -1 1 / 1", "walls in hand: expected two numbers"),
        (" / / e1 e9 / 1 1 / w", "player to move: expected 1 or 2, found \"w\""),
    ] {
        let refusal = Position::from_fen(Board::STANDARD, fen).unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{fen}: {refusal}");
    }
    let off = Position::from_fen(Board::new(5, 5).unwrap(), " / / e1 e9 / 1 1 / 1");
    assert_eq!(off.unwrap_err().to_string(), "e9 is off the 5x5 board");
}

/// Stores depend on both. The hash is the reference XXH3-128 of these bytes.
#[test]
fn the_encoding_and_the_hash_never_change() {
    let position = after("e2 a2h h8v").unwrap();
    let mut bytes = Vec::new();
    position.encode(&mut bytes);
    assert_eq!(bytes, [0x99, 13, 76, 9, 9, 128 + 2, 8, 127]);
    assert_eq!(position.stable_hash(), 0x752f_dfd2_5691_3547_6dbf_4a93_e772_9837);
}

#[test]
fn damaged_bytes_are_refused_or_are_another_valid_position() {
    let mut bytes = Vec::new();
    after("e2 e8 d8v e3h a1h e8v").unwrap().encode(&mut bytes);
    for at in 0..bytes.len() {
        assert!(Position::decode(&mut &bytes[..at]).is_err());
        for value in 0..=255 {
            let mut damaged = bytes.clone();
            damaged[at] = value;
            if let Ok(position) = Position::decode(&mut &damaged[..]) {
                let mut again = Vec::new();
                position.encode(&mut again);
                assert!(damaged.starts_with(&again));
            }
        }
    }
}
