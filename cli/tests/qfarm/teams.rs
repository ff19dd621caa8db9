//! Analysis by teams, and what the store remembers of it.

use std::fs;

use serde_json::Value;

use crate::harness::{FIRST_NETWORK, Sandbox, eventually};

const OPENING: &str = "e2 e8 e3 g6h g7v f8";

fn nodes(analysis: &Value) -> u64 {
    analysis["nodes"].as_str().unwrap().parse().unwrap()
}

fn moves(analysis: &Value) -> Vec<&str> {
    analysis["lines"].as_array().unwrap().iter().flat_map(|line| line["move"].as_str()).collect()
}

fn positions(sandbox: &Sandbox, place: &str) -> u64 {
    sandbox.json(&format!("store stats {place}"))["positions"].as_u64().unwrap()
}

#[test]
fn every_worker_leaves_positions_and_the_analysis_outlives_all_their_deaths() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("");
    let workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    sandbox.run(&format!("analyze --time 8h --detach {OPENING} {}", farm.at)).succeeded();
    let depth = |at: &str| {
        let shown = sandbox.run(&format!("jobs show 1 --json {at}"));
        (shown.status == Some(0))
            .then(|| shown.json()["so_far"]["analyze"]["depth"].as_u64())
            .flatten()
    };
    eventually("both to have positions", || {
        let export = sandbox.export(&farm.at);
        let known =
            export.iter().filter_map(|entry| entry["positions"]["positions"].as_array()).flatten();
        ["a", "b"]
            .iter()
            .all(|name| known.clone().any(|position| position["worker"] == *name))
            .then_some(())
    });
    let reached = eventually("a depth", || depth(&farm.at));
    drop(workers);
    farm.restart(&sandbox);
    // With no worker, all that it has is from the store.
    eventually("the same depth", || depth(&farm.at).filter(|&depth| depth >= reached));
    let _worker = sandbox.worker(&farm, "c");
    eventually("a deeper one", || depth(&farm.at).filter(|&depth| depth > reached));
    sandbox.run(&format!("store check {}", farm.at)).succeeded();
}

#[test]
fn the_next_move_starts_warm_until_the_positions_are_pruned() {
    let sandbox = Sandbox::new();
    let parent =
        sandbox.json(&format!("analyze --depth 16 --lines 1 --threads 1 {OPENING} --store s"));
    let [best, reply] = [0, 1].map(|ply| parent["lines"][0]["pv"][ply].as_str().unwrap());
    let next = |store: &str| {
        sandbox.json(&format!(
            "analyze --depth 14 --lines 1 --threads 1 {OPENING} {best} {reply} {store}"
        ))
    };
    sandbox.run("store export all.jsonl --store s").succeeded();
    sandbox.run("store import all.jsonl --store copy").succeeded();
    assert!(positions(&sandbox, "--store s") > 100);
    assert_eq!(positions(&sandbox, "--store copy"), positions(&sandbox, "--store s"));

    let cold = next("--no-store");
    let warm = next("--store copy");
    assert!(10 * nodes(&warm) < nodes(&cold), "{warm} {cold}");
    assert_eq!(warm["lines"][0]["score"], parent["lines"][0]["score"]);

    for (options, are_kept) in
        [("--finished", true), ("--positions --older-than 1d", true), ("--positions", false)]
    {
        sandbox.run(&format!("store prune {options} --store s")).succeeded();
        assert_eq!(positions(&sandbox, "--store s") > 0, are_kept, "{options}");
    }
    assert!(10 * nodes(&next("--store s")) > nodes(&cold));
}

#[test]
fn a_line_of_pawn_moves_or_through_twins_starts_the_next_move_warm_too() {
    for game in ["e2 d8h e3 f9 d6v f8", "e2 e8 e3 e7"] {
        let game = format!("--evaluation {FIRST_NETWORK} {game}");
        let sandbox = Sandbox::new();
        let analyze =
            |more: &str| sandbox.json(&format!("analyze --lines 1 --threads 1 {game} {more}"));
        let parent = analyze("--depth 15");
        let [best, reply] = [0, 1].map(|ply| parent["lines"][0]["pv"][ply].as_str().unwrap());
        let [warm, cold] =
            ["", "--no-store"].map(|store| analyze(&format!("{best} {reply} --depth 13 {store}")));
        assert!(10 * nodes(&warm) < nodes(&cold), "{warm} {cold}");
        assert_eq!(warm["lines"][0]["score"], parent["lines"][0]["score"]);
    }
}

#[test]
fn a_request_for_less_is_answered_from_a_deeper_result() {
    let sandbox = Sandbox::new();
    let deep = sandbox.json(&format!("analyze --depth 9 --lines 5 {OPENING}"));
    for less in ["--depth 6", "--depth 9 --lines 2", "--nodes 100", "--depth 3 --time 8h"] {
        let answer = sandbox.json(&format!("analyze {less} {OPENING}"));
        assert!(
            answer["depth"] == 9 && answer["recalled_from"][0] == deep["job"],
            "{less}: {answer}"
        );
        assert!(answer["lines"][1] == deep["lines"][1] && moves(&answer).len() <= 3);
    }
    for other in ["--lines 6", "--verify", "--evaluation routes", "--only e4"] {
        assert_eq!(
            sandbox.json(&format!("analyze --depth 6 {other} {OPENING}"))["depth"],
            6,
            "{other}"
        );
    }
    sandbox.run("store check").succeeded();
}

#[test]
fn a_childs_analysis_corrects_its_parent() {
    let sandbox = Sandbox::new();
    let parent = format!("analyze --depth 5 --lines 2 --also a1h {OPENING}");
    sandbox.json(&parent);
    let child = sandbox.json(&format!("analyze --depth 11 --threads 1 {OPENING} a1h"));
    let reply = &child["lines"][0];
    let is_corrected = |line: &Value| {
        line["score"] == -reply["score"].as_i64().unwrap() && line["pv"][1] == reply["move"]
    };
    let again = sandbox.json(&parent);
    let line =
        again["lines"].as_array().unwrap().iter().find(|line| line["move"] == "a1h").unwrap();
    assert!(is_corrected(line) && line["depth"] == 12, "{again} {child}");
    // A new question has it from the stored positions.
    let fresh = sandbox.json(&format!("analyze --depth 11 --threads 1 --only a1h {OPENING}"));
    assert!(10 * nodes(&fresh) < nodes(&child), "{fresh} {child}");
    sandbox.run("store check").succeeded();
}

#[test]
fn a_child_that_refutes_the_only_line_has_its_parent_searched_again() {
    let sandbox = Sandbox::new();
    let analyze = |more: &str| {
        sandbox.json(&format!(
            "analyze --lines 1 --threads 1 --evaluation {FIRST_NETWORK} e2 e8 e3 e7 e4 e6 e3h e6h c3h c6h {more}"
        ))
    };
    let score = |analysis: &Value| analysis["lines"][0]["score"].as_i64().unwrap();
    let first = analyze("--depth 4");
    let child = analyze(&format!("--depth 11 {}", first["best"].as_str().unwrap()));
    assert!(-score(&child) < score(&first) - 100, "it is no refutation: {first} {child}");
    let again = analyze("--depth 4");
    assert!(again["best"] != first["best"] && score(&again) > -score(&child), "{again}");
    assert_eq!(analyze("--depth 4")["lines"], again["lines"]);
}

#[test]
fn a_limit_on_nodes_holds_where_the_store_makes_the_first_depths_free() {
    let sandbox = Sandbox::new();
    let parent = sandbox.json(&format!("analyze --depth 17 --lines 1 --threads 1 {OPENING}"));
    let best = parent["best"].as_str().unwrap();
    let next = sandbox.json(&format!("analyze --nodes 30k --lines 1 --threads 1 {OPENING} {best}"));
    assert!(next["depth"].as_u64() >= Some(16) && nodes(&next) < 31_000, "{next}");
}

#[test]
fn no_correction_undoes_a_repetition_or_parts_two_twins() {
    let sandbox = Sandbox::new();
    for (parent, child) in [("e2 e8 e1 --only e9", "e2 e8 e1 e9"), ("--also f3h --lines 60", "c3h")]
    {
        let parent = format!("analyze --depth 3 {parent}");
        let before = sandbox.json(&parent);
        sandbox.json(&format!("analyze --depth 7 {child}"));
        assert_eq!(sandbox.json(&parent)["lines"], before["lines"]);
    }
}

#[test]
fn only_and_also_choose_the_lines_and_twins_are_one() {
    let sandbox = Sandbox::new();
    let analyze =
        |options: &str| sandbox.json(&format!("analyze e2 e8 e3 e7 e4 e6 --depth 6 {options}"));
    let five = analyze("--lines 5");
    for line in five["lines"].as_array().unwrap() {
        assert!(line["twin"].as_str().is_none_or(|twin| !moves(&five).contains(&twin)), "{five}");
        let odds = (line["score"].as_f64().unwrap() / 200.0).exp();
        assert!((line["chance"].as_f64().unwrap() - odds / (1.0 + odds)).abs() < 1e-9);
    }
    let only = analyze("--only 'a1h, e3 h8v' --only d4");
    let mut named = moves(&only);
    named.sort_unstable();
    assert_eq!(named, ["a1h", "d4", "e3", "h8v"]);
    let also = analyze("--also h1v --lines 2");
    assert!(moves(&also).len() == 3 && also["lines"][2]["twin"] == "a1v", "{also}");
    assert!(analyze("--evaluation routes")["lines"][0]["chance"].is_null());
    assert!(sandbox.run("analyze e2 --depth 2").succeeded().contains("P2-WINS"));
    for (options, why) in [
        ("--only e5", "--only: "),
        ("--only ''", "names no move"),
        ("--also 'e2 d1'", "one move"),
        ("--also e2 --method mcts", "no --only or --also"),
    ] {
        sandbox.run(&format!("analyze --depth 2 {options}")).refused(2, why);
    }
}

#[test]
fn any_command_starts_from_a_point_of_a_recorded_game() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("games.txt"), "1. e2 e8 2. e3 e7\n\n1. d1 d9 2. c3h\n").unwrap();
    let fen = sandbox.json("show --moves 'd1 d9 d2'")["fen"].clone();
    for command in ["show --moves d2", "perft 1 d2", "analyze --depth 1 d2"] {
        assert_eq!(
            sandbox.json(&format!("{command} --record games.txt --game 2 --ply 2"))["fen"],
            fen
        );
    }
    for (options, why) in [
        ("--record games.txt", "has 2 games"),
        ("--record games.txt --game 3", "has 2 games"),
        ("--record games.txt --game 1 --ply 5", "ends after ply 4"),
        ("--ply 1", "--record"),
    ] {
        sandbox.run(&format!("perft 1 {options}")).refused(2, why);
    }
}

#[test]
fn simulated_workers_play_a_match() {
    let played =
        Sandbox::new().json("match 'qfarm --workers 8' 'qfarm --depth 1' --nodes 300 --games 4");
    assert!(played["wins"].as_u64() >= Some(3), "{played}");
}
