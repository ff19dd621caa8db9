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
            assert_eq!(back.succeeded(), "# Final\ne2 e8 e3v d6h\nd1 a8h\n");
        }
    }
    // JSON names its notation.
    assert_eq!(sandbox.json("show ishtar"), sandbox.json("show modern"));
    fs::write(sandbox.path("flipped"), "e8 e2 e6v").unwrap();
    sandbox.run("show flipped").refused(2, "legal as glendenning: pass --notation glendenning");
    let review = sandbox.json("review qtp --notation qtp --depth 2");
    assert_eq!(review["games"][0]["moves"][2]["move"], "E7 vertical");
}

#[test]
fn what_convert_show_and_review_write_reads_back_with_its_start() {
    let sandbox = Sandbox::new();
    let pgn = "[Event \"Small\"]\n[Size \"5\"]\n[Walls \"3\"]\n1. c2 (1. b1) {on} c4 *\n[Event \"Usual\"]\n1. e2 *";
    fs::write(sandbox.path("games"), pgn).unwrap();
    let lines = sandbox.run("convert games --to modern");
    assert!(lines.err.contains("--to pgn keeps them"), "{lines:?}");
    assert!(lines.out.starts_with("# Small\n# [Size \"5x5\"] [Walls \"3\"]\nc2 c4\n"), "{lines:?}");
    for command in [
        "convert games --to modern",
        "convert games --to pgn",
        "convert games --to qtp --json",
        "show games --json",
        "review games --depth 1 --json --html page",
    ] {
        fs::write(sandbox.path("written"), sandbox.run(command).succeeded()).unwrap();
        assert_eq!(sandbox.run("convert written --to modern").succeeded(), lines.out, "{command}");
    }
    assert!(
        sandbox.run("convert games --to pgn").succeeded().contains("1. c2 (1. b1) {on} 1... c4 *")
    );
    sandbox
        .run("convert games --to qf")
        .refused(2, "game 1: a QF code is of a game from the start of 9x9");
    fs::write(sandbox.path("game"), "e2 e8 f2 e7 f3 f6h c4v d7 g5h d6 f4 d5").unwrap();
    assert_eq!(sandbox.run("convert game --to qf").succeeded(), "QMBCQK3aamQE\n");
}

#[test]
fn no_name_or_title_can_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let name = "a\u{1b}[2J\u{9b}31m\u{202e}z";
    fs::write(sandbox.path(name), format!("[Site \"{name}\"]\n# {name}\ne2")).unwrap();
    for command in [
        "show NAME",
        "show NAME --json",
        "show NAME --game 2",
        "show NAME.lost",
        "convert NAME --to pgn",
        "perft 1 --NAME",
        "perft 1 --board NAME",
        "store import NAME",
        "jobs --store NAME/s",
        "match 'qfarm --name NAME' qfarm --board 3x3 --games 2 --depth 1 --no-store",
    ] {
        let ended = sandbox.run(&command.replace("NAME", name));
        let all = ended.out + &ended.err;
        assert!(all.contains("31m") && !all.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{all:?}");
    }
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
