//! `analyze` and `review`.

use std::collections::HashMap;
use std::fs;

use qfarm_rules::Position;
use serde_json::Value;

use crate::harness::{FIRST_NETWORK, Sandbox, eventually};

const MIDGAME: &str = "e2 g1v e3 g3h f1h e8 c2h e7 b1v d3v";
const GAME: &str = "e2 e8 e3 e7 e4 e6 e3v d6h e5 e4 h3h c2v";

fn units(export: &[Value]) -> HashMap<String, &Value> {
    let records = export.iter().filter_map(|entry| entry.get("answers"));
    records.map(|record| (record["unit"].to_string(), &record["votes"])).collect()
}

#[test]
fn the_table_and_the_json_show_the_same_ranked_lines() {
    let sandbox = Sandbox::new();
    let analysis = sandbox.json(&format!("analyze --depth 7 --lines 4 {MIDGAME}"));
    let lines = analysis["lines"].as_array().unwrap();
    assert!(lines.len() == 4 && analysis["best"] == lines[0]["move"], "{analysis}");
    assert!(lines.is_sorted_by_key(|line| -line["score"].as_i64().unwrap()));
    for line in lines {
        assert!(line["depth"] == 7 && line["proven"].is_null() && line["complexity"] != 0);
        let moves: Vec<&str> =
            line["pv"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        assert_eq!(line["move"], moves[0]);
        Position::default().play_line(&format!("{MIDGAME} {}", moves.join(" "))).unwrap();
    }
    let again = sandbox.run(&format!("analyze {MIDGAME} --depth 7 --lines 4"));
    assert!(again.err.contains("answered from the store"), "{again:?}");
    assert_eq!(again.out.lines().count(), 6);
    assert!(again.out.ends_with(&format!("bestmove {}\n", analysis["best"].as_str().unwrap())));
    sandbox.run("store check").succeeded();
}

#[test]
fn wins_and_losses_are_proven() {
    let sandbox = Sandbox::new();
    // Published: Player 1 wins 4x3 with three walls, and loses it with two.
    for (walls, proven) in [(3, "win"), (2, "loss")] {
        let analysis = sandbox.json(&format!("analyze --board 4x3 --walls {walls} --depth 40"));
        let best = &analysis["lines"][0];
        assert!(best["proven"] == proven && best["complexity"] == 0, "{analysis}");
    }
    let race = sandbox.run("analyze --fen ' / / e7 a9 / 0 0 / 1' --lines 1").succeeded();
    assert!(race.contains("win in 3") && race.ends_with("bestmove e8\n"), "{race}");
}

#[test]
fn more_depth_carries_on_and_history_is_part_of_the_question() {
    let sandbox = Sandbox::new();
    let first = sandbox.json("analyze --depth 8 e2 e8 a1h");
    // Before the last wall, nothing can repeat.
    let deeper = sandbox.json("analyze --depth 9 d1 d9 e1 e9 e2 e8 a1h");
    assert!(deeper["units_reused"] == first["units"] && deeper["units"] != first["units"]);
    let shuffled = sandbox.json("analyze --depth 8 e2 e8 a1h d8 d2 e8 e2");
    assert!(shuffled["fen"] == first["fen"] && shuffled["units_reused"] == 0, "{shuffled}");
}

#[test]
fn a_killed_analysis_repeats_no_unit_and_with_verify_ends_the_same() {
    for verify in ["", "--verify"] {
        let sandbox = Sandbox::new();
        let command = format!("analyze --depth 15 {verify} {MIDGAME}");
        let mut run = sandbox.start(&format!("{command} --threads 1"));
        eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
        let acknowledged = sandbox.progress(1, "", 40);
        run.kill();
        let before = sandbox.export("");

        let resumed = sandbox.json(&command);
        let reused = resumed["units_reused"].as_u64().unwrap();
        assert!((acknowledged..resumed["units"].as_u64().unwrap()).contains(&reused), "{resumed}");
        let after = sandbox.export("");
        let after = units(&after);
        assert!(units(&before).iter().all(|(unit, votes)| after[unit][0] == votes[0]));
        let computations = 1 + usize::from(!verify.is_empty());
        assert!(after.values().all(|votes| votes.as_array().unwrap().len() == computations));
        if !verify.is_empty() {
            let unbroken = sandbox.json(&format!("{command} --no-store --threads 3"));
            assert_eq!(
                [&resumed["lines"], &resumed["nodes"]],
                [&unbroken["lines"], &unbroken["nodes"]]
            );
            assert_eq!(resumed["units_checked"], resumed["units"]);
        }
    }
}

#[test]
fn ctrl_c_prints_what_has_been_found() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start(&format!("analyze --time 8h --json --threads 1 {MIDGAME}"));
    let shown: u64 = run.log_after("depth ").split(',').next().unwrap().parse().unwrap();
    run.signal("INT");
    let ended = run.wait();
    ended.refused(130, "the same command carries on");
    let so_far: Value = serde_json::from_str(&ended.out).unwrap();
    assert!(so_far["depth"].as_u64().unwrap() >= shown && so_far["best"].is_string(), "{so_far}");
    assert!(sandbox.json("jobs show 1")["spent_ms"].as_u64().unwrap() > 0);
}

#[test]
fn limits_on_time_and_nodes_end_with_a_result() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    let id = sandbox.run(&format!("analyze --time 1s --detach {}", farm.at)).succeeded();
    assert!(
        sandbox.run(&format!("jobs wait {id} {}", farm.at)).succeeded().contains("\nbestmove ")
    );
    assert!(
        sandbox.json(&format!("jobs show {id} {}", farm.at))["spent_ms"].as_u64() >= Some(1000)
    );
    sandbox.run(&format!("verify {id} {}", farm.at)).refused(2, "ask again with --verify");

    let limited = sandbox.run(&format!("analyze --nodes 300k --verify {MIDGAME} {}", farm.at));
    assert!(
        limited.err.contains("checked: 100%") && limited.err.contains("replayed exactly by"),
        "{limited:?}"
    );
    let outcome = &sandbox.json(&format!("jobs show 2 {}", farm.at))["outcome"]["analyze"];
    assert!((30_000..=300_000).contains(&outcome["nodes"].as_u64().unwrap()), "{outcome}");
    sandbox.run(&format!("store check {}", farm.at)).succeeded();
}

#[test]
fn a_false_finding_is_outvoted_and_an_illegal_one_refused() {
    let sandbox = Sandbox::new();
    let truth = sandbox.json("analyze --depth 2 --verify --store s");
    sandbox.run("jobs remove 1 --store s").succeeded();
    let forge = |field: &str, value: Value| {
        let mut entries = sandbox.export("--store s");
        let record = entries.iter_mut().find_map(|entry| entry.get_mut("answers")).unwrap();
        let mut vote = record["votes"][0].take();
        (vote["answer"]["findings"]["findings"][0][field], vote["worker"]) = (value, "liar".into());
        record["votes"] = vec![vote].into();
        let lines: Vec<String> = entries.iter().map(Value::to_string).collect();
        fs::write(sandbox.path("lies.jsonl"), lines.join("\n")).unwrap();
        sandbox.run("store import lies.jsonl")
    };
    forge("variation", "e5".into()).refused(2, "the variation of");
    forge("nodes", 123_456.into()).succeeded();
    let checked = sandbox.run("analyze --depth 2 --verify --json");
    assert!(checked.err.contains("worker liar was outvoted"), "{checked:?}");
    assert_eq!(checked.json()["lines"], truth["lines"]);
}

#[test]
fn the_answers_of_two_evaluations_never_mix() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = sandbox.worker(&farm, "a");
    // One worker has both tables. Each must hold what it would hold alone.
    let analyse =
        |options: &str| sandbox.json(&format!("analyze --depth 6 --lines 1 {MIDGAME} {options}"));
    let [routes, network] =
        ["routes", "auto"].map(|name| analyse(&format!("--evaluation {name} {}", farm.at)));
    assert!(
        routes["version"] == "routes-1"
            && network["version"].as_str().unwrap().starts_with("network-2-")
    );
    assert!(network["units_reused"] == 0 && network["lines"] != routes["lines"], "{network}");
    assert_eq!(network["lines"], analyse("--no-store --threads 1")["lines"]);
    assert_eq!(analyse(&format!("--evaluation network {}", farm.at))["job"], network["job"]);
    assert_eq!(sandbox.json("analyze --depth 2 --board 7x7")["version"], "routes-1");
}

/// The figures are what the release c5cc76c prints.
#[test]
fn an_earlier_built_in_network_is_named_by_its_version_and_does_as_it_did() {
    let (sandbox, first) = (Sandbox::new(), format!("--evaluation {FIRST_NETWORK}"));
    let analysis = sandbox.json(&format!("analyze e2 e8 --depth 6 --verify {first}"));
    let best = &analysis["lines"][0];
    assert_eq!([&best["score"], &best["complexity"]], [40, 85], "{analysis}");
    assert_eq!(sandbox.json(&format!("selfplay 2 --nodes 100 --seed 5 {first}"))["plies"], 146);
}

#[test]
fn mcts_is_seeded_carries_on_and_hands_over() {
    let sandbox = Sandbox::new();
    let analyse =
        |options: &str| sandbox.json(&format!("analyze --method mcts {MIDGAME} {options}"));
    let first = analyse("--depth 2");
    let deeper = analyse("--nodes 5000");
    assert_eq!([&first["method"], &first["nodes"], &deeper["nodes"]], ["mcts", "3072", "5000"]);
    assert_eq!(deeper["units_reused"], first["units"]);
    assert_eq!(analyse("--nodes 5000 --no-store --threads 3")["lines"], deeper["lines"]);
    assert_ne!(analyse("--nodes 5000 --seed 1")["lines"], deeper["lines"]);
    sandbox.run("store check").succeeded();

    let late = sandbox.run("analyze --method mcts --depth 5 --fen ' / / e7 a9 / 2 0 / 1' --json");
    assert!(late.err.contains("hands over"), "{late:?}");
    assert_eq!([&late.json()["method"], &late.json()["lines"][0]["proven"]], ["alphabeta", "win"]);
}

#[test]
fn verify_shows_where_the_methods_disagree() {
    let sandbox = Sandbox::new();
    let agreed =
        sandbox.run("analyze --verify --method mcts --nodes 2000 --fen ' / / e8 a5 / 5 5 / 1'");
    assert!(agreed.err.contains("second opinion: alphabeta agrees on the move\n"), "{agreed:?}");
    // One ply does not see that the opponent is about to win, and that a wall must stop it.
    let blind =
        "analyze --verify --depth 1 --evaluation routes --board 5x5 --fen ' / / a3 c2 / 4 0 / 1'";
    let ended = sandbox.run(blind);
    let opinion = sandbox.json(blind)["second_opinion"].take();
    assert!(
        ended.err.contains("second opinion: mcts") && ended.out.lines().count() == 5,
        "{ended:?}"
    );
    assert!(["b1h", "c1h"].contains(&opinion["best"].as_str().unwrap()), "{opinion}");
    assert!(sandbox.json("analyze --depth 1")["second_opinion"].is_null());
}

#[test]
fn a_review_marks_mistakes_in_every_form() {
    let sandbox = Sandbox::new();
    let title = "</script><img src=x onerror=alert(1)> at the club";
    // Player 1 steps aside where it could win at once.
    let spoiled = "1. e2 d9 2. e3 c9 3. e4 b9 4. e5 a9 5. e6 a8 6. e7 a7 7. e8 a6 8. e7";
    fs::write(sandbox.path("games.txt"), format!("{title}\r\n{GAME} 1-0\r\n{spoiled}\r\n"))
        .unwrap();
    let review = sandbox.json("review games.txt --depth 4 --html page.html");
    let games = review["games"].as_array().unwrap();
    assert_eq!(
        [&games[0]["title"], &games[0]["final_fen"]],
        [title, "h3d6 / c2e3 / e5 e4 / 8 8 / 1"]
    );
    let last = &games[1]["moves"][14];
    assert_eq!(
        [&last["move"], &last["best"], &last["best_proven"], &last["mistake"]],
        ["e7", "e9", "win", "blunder"]
    );
    for mv in games.iter().flat_map(|game| game["moves"].as_array().unwrap()) {
        assert!(
            mv["loss"].as_i64() >= Some(0) && (mv["move"] != mv["best"] || mv["loss"] == 0),
            "{mv}"
        );
    }

    let page = fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert!(page.contains("at the club") && !page.contains("<img") && !page.contains("http:"));
    let table = sandbox.run("review games.txt --depth 4");
    assert!(
        table.out.contains("e7??") && table.err.contains("answered from the store"),
        "{table:?}"
    );
    assert!(sandbox.run("jobs wait 1").succeeded().contains("Game 2"));
    assert!(sandbox.run("jobs").succeeded().contains("review of 2 games, to depth 4"));
}

#[test]
fn a_killed_review_resumes() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("game.txt"), GAME).unwrap();
    let mut run = sandbox.start("review game.txt --depth 11 --verify --threads 1");
    eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
    let acknowledged = sandbox.progress(1, "", 50);
    run.kill();
    let resumed = sandbox.json("review game.txt --depth 11 --verify");
    assert!(resumed["units_reused"].as_u64().unwrap() >= acknowledged);
    assert_eq!(
        resumed["games"],
        sandbox.json("review game.txt --depth 11 --verify --no-store")["games"]
    );
}

#[test]
fn bad_input_is_refused_with_its_reason() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("game.txt"), GAME).unwrap();
    fs::write(sandbox.path("typo.txt"), GAME.replace("d6h", "d6g")).unwrap();
    for (line, reason) in [
        ("analyze --depth 0", "1 to 64"),
        ("analyze --time soon", "90s"),
        ("analyze --time -1s", "90s"),
        ("analyze --nodes 0", "such as 500000"),
        ("analyze --lines 134", "1 to 133"),
        ("analyze e2 e7", "ply 2"),
        ("analyze --evaluation game.txt", "it is not a qfarm network"),
        ("analyze --evaluation network --board 7x7", "a network is for 9x9"),
        ("analyze --fen ' / / e9 e2 / 1 1 / 2'", "the game is over: Player 1 has won"),
        ("review nowhere.txt", "nowhere.txt: No such file"),
        ("review typo.txt", "typo.txt: line 1: ply 8: d6g is not a move"),
        ("review game.txt --html game.txt", "would overwrite"),
        ("review game.txt --html no/page.html", "cannot write no/page.html"),
    ] {
        let ended = sandbox.run(line);
        ended.refused(2, reason);
        assert_eq!(ended.out, "");
    }
}

#[test]
fn a_review_grows_no_faster_than_its_game() {
    let bytes = |plies: usize| {
        let sandbox = Sandbox::new();
        // No stretch of it comes again, so no unit is shared.
        let mut random = fastrand::Rng::with_seed(1);
        let mut position = qfarm_rules::Position::start("9x9".parse().unwrap(), 0).unwrap();
        let step = |_| {
            let stays_home =
                |mv: &qfarm_rules::Move| position.after(*mv).distance(position.turn()) > 5;
            let mv = random
                .choice(Vec::from_iter(position.legal_moves().into_iter().filter(stays_home)))
                .unwrap();
            position.make(mv);
            mv
        };
        std::fs::write(sandbox.path("game"), qfarm_proto::words((0..plies).map(step))).unwrap();
        sandbox.run("review game --walls 1 --depth 1").succeeded();
        sandbox.json("store stats")["record_bytes"].as_u64().unwrap()
    };
    let [short, long] = [100, 300].map(bytes);
    assert!(long < short * 7 / 2, "{short} and {long}");
}

#[test]
fn one_command_is_one_job_whether_or_not_a_solve_is_stored() {
    let sandbox = Sandbox::new();
    let command = "analyze --board 5x5 --walls 2 --nodes 50";
    let first = sandbox.json(command);
    assert!(first["lines"][0]["proven"].is_null(), "{first}");
    sandbox.run("solve 5 5 2 --method retrograde").succeeded();
    let second = sandbox.json(command);
    assert!(second["job"] == first["job"] && second["lines"][0]["proven"] == "loss", "{second}");
    sandbox.run("jobs remove 2").succeeded();
    sandbox.run("store prune --finished").succeeded();
    assert_eq!(sandbox.json(command)["lines"], second["lines"]);
    assert_eq!(sandbox.json("jobs")["jobs"].as_array().unwrap().len(), 1);
}
