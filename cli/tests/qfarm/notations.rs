//! `show`, `convert`, `--notation`, QTP and completions.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::{QFARM, Sandbox};

const GAMES: &str = "Final\n1. e2 e8 2. e3v d6h 1-0\n1. d1 a8h";

#[test]
fn a_record_goes_through_every_notation_and_back() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("modern"), GAMES).unwrap();
    for (notation, first) in [
        ("barricade", "e2 e8 ve3 hd6"),
        ("glendenning", "e8 e2 e6v d3h"),
        ("ishtar", "e2 e8 e4v d7h"),
        ("qtp", "E8, E2, E7 vertical, D4 horizontal"),
    ] {
        for form in ["", "--json"] {
            let text = sandbox.run(&format!("convert modern --to {notation} {form}")).succeeded();
            assert!(!form.is_empty() || text.starts_with(&format!("# Final\n{first}\n")), "{text}");
            fs::write(sandbox.path(notation), text).unwrap();
            let back =
                sandbox.run(&format!("convert {notation} --notation {notation} --to modern"));
            assert_eq!(back.succeeded(), "e2 e8 e3v d6h\nd1 a8h\n");
        }
    }
    sandbox.run("show ishtar").refused(2, "pass --notation ishtar");
    fs::write(sandbox.path("flipped"), "e8 e2 e6v").unwrap();
    sandbox.run("show flipped").refused(2, "legal as glendenning: pass --notation glendenning");
    let review = sandbox.json("review qtp --notation qtp --depth 2");
    assert_eq!(review["games"][0]["moves"][2]["move"], "E7 vertical");
}

#[test]
fn commands_read_and_write_the_chosen_notation() {
    let sandbox = Sandbox::new();
    let divide = sandbox.run("divide 1 d1v --notation glendenning").succeeded();
    assert!(
        divide.starts_with("e2: 1\nf1: 1\n") && divide.ends_with("searched: 127\n"),
        "{divide}"
    );
    let won = "--board 3x3 --walls 0 --moves B2 --notation qtp";
    assert_eq!(sandbox.json(&format!("analyze {won}"))["best"], "B3");
    assert_eq!(sandbox.json(&format!("solve {won}"))["move"], "B3");
    sandbox.run("perft 1 e8").refused(2, "the line is legal as glendenning");
    sandbox.run("show --moves 'e4v e4h' --notation ishtar").refused(2, "e4h crosses e4v");
}

#[test]
fn show_draws_the_games_of_a_file() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("games"), GAMES).unwrap();
    let shown = sandbox.json("show games");
    assert_eq!(
        (&shown["fen"], &shown["games"][1]["moves"]),
        (&json!("d6 / e3 / e2 e8 / 9 9 / 1"), &json!(["d1", "a8h"]))
    );
    assert_eq!(sandbox.json("show games --game 2 --ply 1")["fen"], " /  / d1 e9 / 10 10 / 2");
    sandbox.run("show games --game 3").refused(2, "has 2 games");
    for _ in 0..2 {
        sandbox.run("show games --svg board.svg").succeeded();
    }
    let picture = fs::read_to_string(sandbox.path("board.svg")).unwrap();
    // The ground, the cells and two walls.
    assert_eq!((picture.matches("<rect").count(), picture.matches("<circle").count()), (84, 2));
    sandbox.run("show --svg games").refused(2, "would overwrite");
    assert_eq!(fs::read_to_string(sandbox.path("games")).unwrap(), GAMES);
}

#[test]
fn records_and_commands_read_the_same_in_any_encoding() {
    let sandbox = Sandbox::new();
    let text = "Café club\r\n1.\u{a0}e2 e8 ½-½\r\n";
    let marked = format!("\u{feff}{text}");
    let utf_16 = marked.repeat(2).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(sandbox.path("games"), text.repeat(2)).unwrap();
    let clean = sandbox.json("show games");
    for bytes in [marked.repeat(2).into_bytes(), utf_16] {
        fs::write(sandbox.path("games"), bytes).unwrap();
        assert_eq!(sandbox.json("show games"), clean);
    }
    fs::write(sandbox.path("games"), b"Jos\xe9\r\ne2\xa0e8 \xbd-\xbd\r\ne2 e8\r\ne3\r\n").unwrap();
    assert_eq!(
        sandbox.run("convert games --to modern").succeeded(),
        "# Jos\u{fffd}\ne2 e8\ne2 e8 e3\n"
    );
    sandbox.run("show --notation ishtar --moves '\u{feff}e2 e8'").succeeded();
    assert_eq!(qtp("\u{feff}name; \u{feff}name"), ["= qfarm"; 2]);
}

fn qtp(commands: &str) -> Vec<String> {
    let mut command = Command::new(QFARM);
    command.args(["engine", "--protocol", "qtp", "--game-time", "300ms"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(commands.replace("; ", "\r\n").as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    output.split_terminator("\n\n").map(|reply| reply.trim_end().to_owned()).collect()
}

#[test]
fn qtp_answers_each_command_once() {
    let dialogue = [
        ("name # who?", "= qfarm"),
        ("known_command undo", "= true"),
        ("boardsize 11", "? unacceptable size"),
        ("boardsize 3", "="),
        ("walls 1", "="),
        ("playwall black A3 vertical", "="),
        ("playwall WHITE a3 h", "? illegal move: A3 horizontal crosses A3 vertical"),
        ("playwall b B2 h", "? illegal move: B2 horizontal needs a wall"),
        ("playmove black B2", "="),
        ("winner", "= false"),
        ("genmove white", "= B3"),
        ("winner", "= true white"),
        ("genmove black", "? the game is over"),
        ("undo 4", "? cannot undo"),
        ("undo", "="),
        ("showboard", "=\n  +-----------+\n1 | .   2   . |"),
        ("playmove black", "? invalid syntax"),
        ("dance", "? unknown command"),
        ("quit", "="),
    ];
    let replies = qtp(&format!("{}; name", dialogue.map(|(command, _)| command).join("; ")));
    assert_eq!(replies.len(), dialogue.len(), "{replies:?}");
    for ((command, expected), reply) in dialogue.into_iter().zip(replies) {
        assert!(reply.replace("= \n", "=\n").starts_with(expected), "{command}: {reply}");
    }
}

#[test]
fn qtp_plays_legal_games_and_wins_a_won_race() {
    let play = |walls: u8| {
        let turns = "genmove black; genmove white; ".repeat(20);
        let replies = qtp(&format!("boardsize 5; walls {walls}; {turns}"));
        let moves: Vec<&str> =
            replies.iter().filter_map(|reply| reply.strip_prefix("= ")).collect();
        let line = format!("--notation qtp --moves '{}'", moves.join(" "));
        (Sandbox::new().json(&format!("show --board 5x5 --walls {walls} {line}")), moves.len())
    };
    assert_eq!(play(0).0["winner"], 2);
    // With walls and so little time, both sides may prefer to repeat.
    let (end, plies) = play(3);
    assert!(end["winner"].is_u64() || plies == 40, "{end}");
}

#[test]
fn completions_know_the_commands_and_their_values() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).succeeded();
        assert!(script.contains("frontier") && script.contains("glendenning"), "{shell}");
    }
}
