//! Suites as editors and spreadsheets save them.

use qfarm_rules::{Board, Notation, Position};
use qfarm_text::suite::{Defaults, parse};

const CLEAN: &str = "name\tboard\twalls\tmoves\tdepth\tnodes\nstart\t9x9\t10\t\t3\t2062264\nsmall\t5x5\t2\tc2 a1h\t1\t31\n";

fn rows(text: &str) -> Result<Vec<(String, Position, u32, u128)>, String> {
    let defaults = Defaults { board: Board::STANDARD, walls: 10, notation: Notation::Modern };
    let rows = parse(qfarm_text::decode(text.as_bytes()), defaults)?.into_iter();
    Ok(rows.map(|row| (row.name.clone(), row.position(), row.depth, row.nodes)).collect())
}

#[test]
fn a_suite_reads_the_same_however_it_was_saved() {
    let clean = rows(CLEAN).unwrap();
    assert_eq!(clean[0], ("start".into(), Position::default(), 3, 2_062_264));
    assert_eq!(clean[1].1.fen(), "a1 /  / c2 c5 / 2 1 / 1");
    for text in [
        format!("\u{feff}My counts\r\n\r\n{}\t\t\t\r\n", CLEAN.replace('\n', "\r\n")),
        format!("sep=;\n{}# the end", CLEAN.replace('\t', ";").replace("2062264", "2.062.264")),
        CLEAN.replace('\t', ",").replace("2062264", "\"2,062,264\"").replace(",3,", ",3.0,"),
        CLEAN.replace('\t', " | ").replace("nodes\n", "Nodes\n---|---\n"),
        CLEAN.split_once('\n').unwrap().1.to_owned(),
        format!("# {CLEAN}"),
        format!("{CLEAN}Total\t\t12\t\t4\t2062295\n"),
        format!("{CLEAN}Alles\t\t\t\t4\t2062295\n"),
        format!("{CLEAN}\t\t\tAverage:\t2\t1031147.5\n"),
        CLEAN.replace("5x5", "5\u{fffd}5").replace("2062264", "2\u{fffd}062\u{fffd}264"),
        "Nodes,Depth,Name,Note,FEN,Board\n2062264,3,start\n31,1,small,\"a\nb\",a1//c2 c5/2 1/1,5 × 5".into(),
    ] {
        assert_eq!(rows(&text).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn a_bad_row_is_named_with_its_line() {
    for (text, reason) in [
        (CLEAN.replace("2062264", "2.06E+06"), "line 2: nodes: '2.06E+06' has lost digits"),
        (CLEAN.replace('\t', ",").replace("2062264", "2,062,264"), "line 2: '062' stands beyond"),
        (
            CLEAN.replace("small", "\n\nsmall").replace("a1h", "a1g"),
            "line 5: moves: ply 2: a1g is not",
        ),
        (CLEAN.replace("\t31", ""), "line 3: the column 'nodes' is empty"),
        (CLEAN.replace("\t3\t", "\t65\t"), "line 2: depth must be at most 64"),
        (CLEAN.replace("walls", "depth"), "the header has two columns 'depth'"),
        ("depth,nodes,note\n1,131,\"big\n2,5,x".into(), "line 2: a quote is not closed"),
        ("x,y\n65,5\ndepth,nodes\n1,131".into(), "line 2: depth must be"),
        ("moves,depth,nodes\n#REF!,1,131".into(), "line 2: moves: ply 1: #REF!"),
        ("depth,nodes\n1,131\n#N/A,5".into(), "line 3: depth: '#N/A'"),
        ("nodes,depth\n131,1\n#####,5".into(), "line 3: nodes: '#####'"),
        (format!("depth,nodes\n{}", ",".repeat(1 << 20)), "line 2: a row may have at most"),
        ("e2 e8".into(), "no line is a header"),
    ] {
        let refusal = rows(&text).unwrap_err();
        assert!(refusal.starts_with(reason), "{refusal}");
    }
}

#[test]
fn a_row_of_totals_is_no_question() {
    let rows = rows(include_str!("../../testdata/suite-with-total.tsv")).unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.2)), [1, 2, 1, 2, 1, 2, 2, 2]);
}
