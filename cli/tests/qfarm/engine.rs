//! `engine`, as a controller talks to it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use qfarm_rules::Position;

use crate::harness::QFARM;

struct Engine(Child, Lines<BufReader<ChildStdout>>);

impl Engine {
    fn start() -> Engine {
        let mut command = Command::new(QFARM);
        command.env_clear().arg("engine").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Engine(child, lines)
    }

    /// Sends `input`, and reads up to the first line that starts with `last`.
    fn ask(&mut self, input: &str, last: &str) -> Vec<String> {
        write!(self.0.stdin.as_ref().unwrap(), "{input}\r\n").unwrap();
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.starts_with(last)) {
            lines.push(self.1.next().unwrap().unwrap());
        }
        lines
    }

    fn best_move(&mut self, input: &str) -> String {
        self.ask(input, "bestmove ").pop().unwrap()["bestmove ".len()..].to_owned()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn the_move_is_the_top_line_of_the_last_depth() {
    let mut engine = Engine::start();
    assert!(engine.ask("uci", "uciok").iter().any(|line| line.starts_with("option name MultiPV")));
    engine.ask("ugi", "ugiok");
    let options = "setoption name MultiPV value 3\nsetoption name Threads value 2";
    let lines =
        engine.ask(&format!("{options}\nposition startpos moves e2 e8\ngo depth 12"), "bestmove");
    let [.., top, _, third, best] = &lines[..] else { unreachable!() };
    assert!(top.starts_with("info depth 12 multipv 1 score cp ") && third.contains("multipv 3"));
    assert!(top.contains(&format!(" pv {} ", &best["bestmove ".len()..])), "{lines:?}");
    // `go` has not played the move.
    assert_eq!(engine.ask("query p1turn", "response"), ["response true"]);
}

#[test]
fn an_infinite_search_keeps_its_move_until_it_is_stopped() {
    let mut engine = Engine::start();
    engine.ask("go infinite", "info depth 9");
    assert!(engine.ask("isready", "readyok").iter().all(|line| !line.starts_with("bestmove")));
    Position::default().play_line(&engine.best_move("stop")).unwrap();

    // A command that has to wait for the search does not hide the `stop` behind it.
    engine.best_move("go ponder depth 64\nposition startpos\nstop");

    // Even one that has nothing left to find.
    let won = engine.ask("position fen - / - / e8 a5 / 0 0 / 1\ngo infinite", "info");
    assert!(won[0].contains("score mate 1"), "{won:?}");
    assert_eq!(engine.ask("isready", "readyok"), ["readyok"]);
    assert_eq!(engine.best_move("stop"), "e9");
    engine.ask("go infinite\nquit", "bestmove");
    assert!(engine.0.wait().unwrap().success());
}

#[test]
fn it_plays_a_whole_game_under_every_kind_of_limit() {
    let mut engine = Engine::start();
    let mut moves = String::new();
    engine.ask("setoption name Board value 5x5\nsetoption name Walls value 3\nisready", "readyok");
    let mut position = Position::start("5x5".parse().unwrap(), 3).unwrap();
    let limits =
        ["nodes 20000", "movetime 20", "wtime 900 btime 900 winc 5 binc 5", "depth 8", "nodes 0"];
    for limit in limits.iter().cycle().take(300) {
        let mv = engine.best_move(&format!("position startpos moves {moves}\ngo {limit}"));
        if position.winner().is_some() {
            return assert_eq!(mv, "(none)");
        }
        position.play_line(&mv).unwrap();
        moves += &format!(" {mv}");
    }
    panic!("no end to{moves}");
}

#[test]
fn perft_and_mistakes() {
    let mut engine = Engine::start();
    let lines = engine.ask("go perft 3", "Nodes searched");
    assert!(lines.contains(&"d8v: 15779".into()) && lines[132] == "Nodes searched: 2062264");
    for (input, reason) in [
        ("dance", "there is no command dance"),
        ("setoption name Threads value 0", "1 to 1024"),
        ("position startpos moves e2 e7", "ply 2"),
        ("go depth 2", "the last position was refused"),
    ] {
        let lines = engine.ask(input, "info string error");
        assert!(lines.last().unwrap().contains(reason), "{lines:?}");
    }
}

#[test]
fn the_method_and_the_evaluation_can_be_set() {
    let mut engine = Engine::start();
    let mut last_report = |options: &str| {
        let lines = engine
            .ask(&format!("{options}\nposition startpos moves e2 e8\ngo nodes 3000"), "bestmove");
        let words: Vec<&str> = lines[lines.len() - 2].split(' ').collect();
        [words[7], words[9]].map(|word| word.parse::<i32>().unwrap())
    };
    let network = last_report("");
    assert_ne!(last_report("setoption name Evaluation value routes"), network);
    assert_eq!(last_report("setoption name Evaluation value network"), network);
    let playouts = last_report("setoption name Method value mcts");
    assert!(playouts[1] == 3000 && last_report("") == playouts, "{playouts:?}");
    assert_ne!(last_report("setoption name Seed value 1"), playouts);
    assert!(
        engine.ask("setoption name Evaluation value nowhere.net", "info")[0]
            .contains("No such file")
    );
}

#[test]
fn searchmoves_narrows_the_choice_by_either_method() {
    let mut engine = Engine::start();
    for method in ["alphabeta", "mcts"] {
        let go = "go searchmoves a1h e5 h8v nodes 2000";
        let lines = engine.ask(
            &format!("setoption name Method value {method}\nsetoption name MultiPV value 5\n{go}"),
            "bestmove",
        );
        assert_eq!(lines[0], "info string error: go ignores e5");
        let is_allowed = |line: &String| {
            [" pv a1h", " pv h8v", "bestmove a1h", "bestmove h8v"]
                .iter()
                .any(|part| line.contains(part))
        };
        assert!(lines[1..].iter().all(is_allowed), "{lines:?}");
    }
    // Even in a race, which is settled at once.
    assert_eq!(
        engine.best_move("position fen - / - / e8 a5 / 0 0 / 1\ngo depth 3 searchmoves e7"),
        "e7"
    );
}

#[test]
fn pondering_keeps_its_move_and_its_clock_until_the_hit() {
    let mut engine = Engine::start();
    engine.ask("setoption name Ponder value true\ngo ponder movetime 1", "info depth 10");
    assert!(engine.ask("isready", "readyok").iter().all(|line| !line.starts_with("bestmove")));
    let line = engine.best_move("ponderhit");
    let (best, reply) = line.split_once(" ponder ").unwrap();
    Position::default().play_line(&format!("{best} {reply}")).unwrap();
    engine.ask("go ponder depth 2", "info depth 2");
    assert_eq!(engine.ask("isready", "readyok"), ["readyok"]);
    engine.best_move("stop");
}

#[test]
fn under_ugi_every_query_is_answered_and_games_can_be_drawn() {
    let mut engine = Engine::start();
    let mut responses = |input: &str| {
        engine.ask(&format!("{input}\nisready"), "readyok");
        ["gameover", "result", "weather"]
            .map(|what| engine.ask(&format!("query {what}"), "response").pop().unwrap())
    };
    let shuffled = |times| format!("position startpos moves {}", "d1 d9 e1 e9 ".repeat(times));
    let going_on = ["response false", "response none", "response none"];
    let drawn = ["response true", "response draw", "response none"];
    assert_eq!(responses("position startpos moves e2 e7"), going_on);
    assert_eq!([responses(&shuffled(1)), responses(&shuffled(2))], [going_on, drawn]);
    assert_eq!(responses("setoption name DrawRepetitions value 0"), going_on);
    assert_eq!([responses(&shuffled(49)), responses(&shuffled(50))], [going_on, drawn]);
}
