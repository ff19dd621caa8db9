//! `book` and `lookup`, and the reviews that rest on them.

use std::fs;

use serde_json::Value;

use crate::harness::{Sandbox, eventually, testdata};

const GAME: &str = "e2 e8 e3 e7 e4 e6 a1h d4h h1h f4h d4 e5 c4 b4h b4 e5h a4 d5";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn size(sandbox: &Sandbox, place: &str) -> u64 {
    sandbox.json(&format!("book stats {place}"))["positions"].as_u64().unwrap()
}

/// Of a tree from `book show`. Returns how many moves have replies.
fn check_negamax(moves: &Value) -> usize {
    let inner = list(moves).iter().filter(|known| !list(&known["replies"]).is_empty());
    let checked = inner.map(|known| {
        let best = list(&known["replies"]).iter().flat_map(|reply| reply["score"].as_i64()).max();
        assert!(!known["proven"].is_null() || known["score"] == -best.unwrap(), "{known}");
        1 + check_negamax(&known["replies"])
    });
    checked.sum()
}

#[test]
fn it_grows_from_two_roots_into_one_book_and_again_when_asked_again() {
    let sandbox = Sandbox::new();
    let unknown = sandbox.json("lookup");
    assert!(unknown["known"] == false && list(&unknown["moves"]).is_empty(), "{unknown}");
    let grow = |moves: &str| sandbox.json(&format!("book grow {moves} --positions 60 --nodes 500"));
    assert_eq!(grow("e2 e8")["positions"], 60);
    assert_eq!(grow("")["added"], 60);
    let again = grow("");
    assert!(again["added"] == 60 && again["positions"] == 180, "{again}");
    assert!(check_negamax(&sandbox.json("book show --plies 20 --lines 133")["moves"]) > 40);

    let [left, right] = ["e2 e8 e3 e7 c3h", "e2 e8 e3 e7 f3h"];
    sandbox.json(&format!("book grow {left} --positions 5 --nodes 500"));
    let [left, right] = [left, right].map(|moves| sandbox.json(&format!("lookup {moves}")));
    assert!(right["known"] == true && right["score"] == left["score"], "{left} {right}");
    let odds = (right["score"].as_f64().unwrap() / 200.0).exp();
    assert!((right["chance"].as_f64().unwrap() - odds / (1.0 + odds)).abs() < 1e-9);
    assert_eq!(list(&sandbox.json("jobs")["jobs"]).len(), 4, "a lookup starts no job");

    // Another evaluation has a book of its own.
    assert_eq!(sandbox.json("lookup --evaluation routes")["known"], false);
    sandbox.json("book grow --evaluation routes --positions 7 --nodes 500");
    assert_eq!(size(&sandbox, ""), 192);
    sandbox.run("book remove routes-1").succeeded();
    sandbox.run("store prune --finished --positions").succeeded();
    assert_eq!(size(&sandbox, ""), 185);
    sandbox.run("store check").succeeded();
}

#[test]
fn it_resumes_after_every_process_is_killed() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("");
    let mut workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    let mut client =
        sandbox.start(&format!("book grow --positions 1500 --nodes 2000 --json {}", farm.at));
    for least in [100, 400] {
        let had = eventually("positions", || {
            Some(size(&sandbox, &farm.at)).filter(|&size| size >= least)
        });
        workers[0].kill();
        farm.restart(&sandbox);
        assert!(size(&sandbox, &farm.at) >= had);
        workers[0] = sandbox.worker(&farm, "a");
    }
    let grown = client.wait().json();
    assert!(grown["added"] == 1500 && grown["positions"] == 1500, "{grown}");
    sandbox.run(&format!("store check {}", farm.at)).succeeded();
    let asked = sandbox.json(&format!("lookup e2 {}", farm.at));
    farm.process.kill();
    assert_eq!(sandbox.json("lookup e2 --store farm"), asked);
}

#[test]
fn the_file_in_the_store_is_only_a_short_cut() {
    let sandbox = Sandbox::new();
    sandbox.json("book grow --positions 40 --nodes 500 --store s");
    let lookup = || sandbox.json("lookup --store s");
    let before = lookup();
    let files = fs::read_dir(sandbox.path("s/books")).unwrap().map(|entry| entry.unwrap().path());
    let file = files
        .into_iter()
        .find(|path| path.extension().is_some_and(|ending| ending == "book"))
        .unwrap();
    let mut bytes = fs::read(&file).unwrap();
    let length = bytes.len();
    bytes[length / 8..].fill(0);
    fs::write(&file, bytes).unwrap();
    assert_eq!(lookup(), before);
    fs::remove_dir_all(sandbox.path("s/books")).unwrap();
    assert_eq!(lookup(), before);

    let analysis = sandbox.json("analyze a1h h8h --depth 10 --store s");
    let after = sandbox.json("lookup a1h h8h --store s");
    assert!(
        after["moves"][0]["move"] == analysis["best"]
            && after["score"] == analysis["lines"][0]["score"],
        "{after} {analysis}"
    );
    let next =
        sandbox.json(&format!("lookup a1h h8h {} --store s", analysis["best"].as_str().unwrap()));
    assert_eq!(next["moves"][0]["move"], analysis["lines"][0]["pv"][1]);
}

#[test]
fn grown_to_the_end_it_has_the_published_winners() {
    let sandbox = Sandbox::new();
    let published = fs::read_to_string(testdata("solved.tsv")).unwrap();
    let rows = published.lines().map(|line| Vec::from_iter(line.split('\t')));
    let rows = Vec::from_iter(rows.filter(|row| ["2x3", "3x3", "4x3"].contains(&row[0])));
    assert_eq!(rows.len(), 3);
    for (row, walls) in rows.iter().flat_map(|row| [(row, 1), (row, 3)]) {
        let board = format!("--board {} --walls {walls}", row[0]);
        sandbox.json(&format!("book grow {board} --positions 1M --nodes 1"));
        let expected = if row[1 + walls] == "1" { "win" } else { "loss" };
        assert_eq!(sandbox.json(&format!("lookup {board}"))["proven"], expected, "{board}");
    }
    sandbox.run("store check").succeeded();
}

#[test]
fn a_solve_outranks_scores_and_is_passed_up() {
    let sandbox = Sandbox::new();
    let board = "--board 5x5 --walls 2";
    sandbox.json(&format!("book grow {board} --positions 1 --nodes 1"));
    assert!(sandbox.json(&format!("lookup {board}"))["proven"].is_null());
    // Player 2 wins, as published.
    sandbox.json("solve 5 5 2 --moves c2");
    let known = sandbox.json(&format!("lookup {board}"));
    let step = list(&known["moves"]).iter().find(|known| known["move"] == "c2").unwrap();
    assert!(step["proven"] == "loss" && known["proven"].is_null(), "{known}");
    sandbox.json("solve 5 5 2");
    assert_eq!(sandbox.json(&format!("lookup {board}"))["proven"], "loss");
}

#[test]
fn an_export_is_played_from_and_merges_into_another_store() {
    let sandbox = Sandbox::new();
    sandbox.json("book grow --positions 80 --nodes 500 --store one");
    sandbox.json("book grow a8v --positions 20 --nodes 500 --store two");
    assert_eq!(sandbox.json("book export my.book --store one")["positions"], 80);
    assert_eq!(sandbox.json("book import my.book --store two")["added"], 80);
    assert_eq!(sandbox.json("book import my.book --store two")["added"], 0);
    sandbox.run("store export all.jsonl --store two").succeeded();
    sandbox.run("store import all.jsonl --store three").succeeded();
    let known = sandbox.json("lookup e2 --store one");
    for store in ["two", "three"] {
        assert_eq!(sandbox.json(&format!("lookup e2 --store {store}"))["score"], known["score"]);
        sandbox.run(&format!("store check --store {store}")).succeeded();
    }

    let line = sandbox.json("lookup --store one")["moves"][0]["pv"].clone();
    let line = Vec::from_iter(list(&line).iter().flat_map(Value::as_str));
    sandbox.run("book export my.pgn --store one").succeeded();
    let pgn = fs::read_to_string(sandbox.path("my.pgn")).unwrap();
    assert!(pgn.matches('(').count() > 80, "{pgn}");
    let main_line = sandbox.json("show --record my.pgn --ply 3")["fen"].clone();
    assert_eq!(main_line, sandbox.json(&format!("show --moves '{}'", line[..3].join(" ")))["fen"]);

    fs::write(sandbox.path("opening"), line[0]).unwrap();
    let both =
        "'qfarm --book my.book' 'qfarm --book my.book' --depth 1 --games 2 --openings opening";
    sandbox.run(&format!("match {both} --out games.txt --no-store")).succeeded();
    let played =
        sandbox.json(&format!("show --record games.txt --game 1 --ply {}", line.len() - 1));
    assert_eq!(
        played["fen"],
        sandbox.json(&format!("show --moves '{}'", line[..line.len() - 1].join(" ")))["fen"]
    );

    let bytes = fs::read(sandbox.path("my.book")).unwrap();
    fs::write(sandbox.path("short.book"), &bytes[..bytes.len() - 1]).unwrap();
    sandbox.run("book import short.book --store two").refused(2, "short.book: it is cut short");
    sandbox.run("engine --book my.pgn").refused(2, "it is no book");
    let mut flipped = bytes;
    *flipped.last_mut().unwrap() ^= 1;
    fs::write(sandbox.path("bad.book"), flipped).unwrap();
    sandbox.run("match 'qfarm --book bad.book' qfarm").refused(2, "bad.book: it is damaged");
}

#[test]
fn it_grows_along_games() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("games.txt"), format!("{GAME}\ne2 e8 a3h")).unwrap();
    let grow = "book grow --games games.txt --plies 10 --nodes 500";
    assert_eq!(sandbox.json(grow)["added"], 12);
    assert_eq!(sandbox.json(&format!("{grow} --side 2 --positions 30"))["positions"], 42);
    assert_eq!(sandbox.json("lookup --record games.txt --game 1 --ply 10")["known"], true);
    sandbox.run("book grow").refused(2, "--time");
}

#[test]
fn a_review_agrees_with_itself_and_has_its_side_lines() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("game.pgn"), GAME.replace("a1h", "a1h (d3h c6h (e5) h1h)")).unwrap();
    let review = sandbox.json("review game.pgn --depth 6");
    let [game] = list(&review["games"]) else { panic!("{review}") };
    let moves = list(&game["moves"]);
    for pair in moves.windows(2).filter(|pair| pair[1]["best_proven"].is_null()) {
        assert_eq!(pair[0]["score"], -pair[1]["best_score"].as_i64().unwrap(), "{pair:?}");
    }
    let marked =
        Vec::from_iter(moves.iter().enumerate().filter(|(_, row)| !row["mistake"].is_null()));
    for &(at, row) in &marked {
        let lost = row["best_chance"].as_f64().unwrap() - row["chance"].as_f64().unwrap();
        assert!(lost >= 0.1 && row["depth"].as_u64() >= Some(8), "{row}");
        assert!(moves.get(at + 1).is_none_or(|next| next["best"] == row["punishment"][0]));
    }
    assert!(
        !list(&game["turning_points"]).is_empty()
            && marked.len() >= list(&game["turning_points"]).len()
    );
    let earned = moves
        .iter()
        .step_by(2)
        .map(|row| 0.5_f64.powf(10.0 * row["chance_lost"].as_f64().unwrap()));
    assert!(
        (game["accuracy"][0].as_f64().unwrap() - earned.sum::<f64>() / 9.0).abs() < 1e-9,
        "{game}"
    );
    let branches = list(&game["side_lines"])
        .iter()
        .map(|line| (line["moves"][0]["ply"].as_u64(), list(&line["moves"]).len()));
    assert_eq!(Vec::from_iter(branches), [(Some(7), 3), (Some(8), 1)]);

    // It has fed the book, from which a shallower one has all but its last position.
    assert_eq!(sandbox.json("lookup e2 e8 e3 e7 e4 e6 d3h")["known"], true);
    let nodes = |review: &Value| review["nodes"].as_str().unwrap().parse::<u64>().unwrap();
    let cold = sandbox.json("review game.pgn --depth 5 --no-store");
    assert!(4 * nodes(&sandbox.json("review game.pgn --depth 5")) < nodes(&cold));

    // A shallow book's word is not enough to blame a move.
    sandbox.json("book grow --games game.pgn --nodes 30 --store shallow");
    let review = sandbox.json("review game.pgn --depth 1 --store shallow");
    let rows = list(&review["games"][0]["moves"]).iter();
    let depths =
        Vec::from_iter(rows.filter(|row| !row["mistake"].is_null()).map(|row| &row["depth"]));
    assert!(!depths.is_empty() && depths.iter().all(|depth| depth.as_u64() >= Some(3)), "{review}");
    sandbox.run("store check").succeeded();
}
