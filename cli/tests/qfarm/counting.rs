//! `perft`, `divide`, `show` and `bench`.

use crate::harness::{PERFT_5, PERFT_6, QFARM, Sandbox, testdata};
use crate::http::Http;

#[test]
fn every_reference_row_through_one_store() {
    let sandbox = Sandbox::new();
    let rows = std::fs::read_to_string(testdata("perft.tsv")).unwrap();
    // The engine's own tests give every row to both methods.
    for (row, method) in rows.lines().skip(1).zip(["sets", "tree"].iter().cycle()) {
        let [_, board, walls, moves, depth, nodes] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let question = format!("{depth} --board {board} --walls {walls} {moves}");
        sandbox.run(&format!("perft {question} --method {method}")).counted(nodes);
    }
}

#[test]
fn the_count_is_the_same_however_it_is_computed() {
    let sandbox = Sandbox::new();
    for options in [
        "--threads 1 --method tree",
        "--threads 5 --memory 1K --method tree",
        "--threads 5 --memory 1K --method sets",
        "--method sets --split 2 --unit-size 500",
        "--simd portable --verify",
        "--split 1 --unit-size 1",
        "--split 3",
    ] {
        sandbox.run(&format!("perft 5 --no-store {options}")).counted(PERFT_5);
    }
    sandbox.run("perft 2 --no-store --split 2").counted("16677");
    assert!(!sandbox.path("home").exists());
}

#[test]
fn a_finished_question_is_answered_from_the_store() {
    let sandbox = Sandbox::new();
    let first = sandbox.json("perft 4 d8v");
    assert_eq!((&first["nodes"], &first["units_reused"]), (&"220628001".into(), &0.into()));
    // The same question, its mirror image, and its divide.
    for line in ["perft 4 --moves d8v", "perft 4 e8v", "divide 4 d8v"] {
        let ended = sandbox.run(&format!("{line} --json"));
        assert!(ended.err.contains("answered from the store"), "{ended:?}");
        let version = sandbox.run("--version").succeeded();
        assert!(ended.err.contains(&format!(" of computing by {}", version.trim())), "{ended:?}");
        let again = ended.json();
        assert!(again["cost_seconds"].is_f64() && again["cost_seconds"] == first["cost_seconds"]);
        assert_eq!((&again["nodes"], &again["units_reused"]), (&first["nodes"], &first["units"]));
    }
}

#[test]
fn divide_prints_each_move_and_the_total() {
    let sandbox = Sandbox::new();
    let text = sandbox.run("divide 3 --no-store").succeeded();
    let (lines, total) = text.split_once("\n\n").unwrap();
    assert_eq!((lines.lines().count(), total), (131, "Nodes searched: 2062264\n"));
    assert!(lines.contains("\nd8v: 15779\n"));
    let counts = lines.lines().map(|line| line.split_once(": ").unwrap().1.parse::<u64>().unwrap());
    assert_eq!(counts.sum::<u64>(), 2_062_264);
    assert_eq!(sandbox.run("divide 0 --no-store").succeeded(), "\nNodes searched: 1\n");
}

#[test]
fn moves_go_before_or_after_options() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 1 e4 e6 --no-store --moves '1. e2 e8 2. e3 e7' e5").counted("132");
    sandbox.run("perft 1 --moves '' --fen '- / - / e5 e6 / 10 10 / 2' --walls 0").counted("132");
}

#[test]
fn show_draws_the_position() {
    let sandbox = Sandbox::new();
    let drawn = sandbox.run("show --board 3x3 --walls 2 --moves 'b2h b1v'").succeeded();
    let board = [
        "  +-----------+",
        "3 | .   2   . |",
        "  |    =======|",
        "2 | .   . # . |",
        "  |       #   |",
        "1 | .   1 # . |",
        "  +-----------+",
        "    a   b   c",
    ];
    assert!(drawn.starts_with(&board.join("\n")), "{drawn}");
    let shown = sandbox.json("show --moves 'e2 e8 e3 e7 e4 e6 e3v d6h e5 e4 h3h c2v'");
    assert_eq!(shown["fen"], "h3d6 / c2e3 / e5 e4 / 8 8 / 1");
    assert_eq!(sandbox.json("show --moves d8v")["legal"].as_array().unwrap().len(), 127);
}

#[test]
fn bad_input_is_refused_with_its_reason() {
    let sandbox = Sandbox::new();
    for (line, reason) in [
        ("perft 1 e2 e8 e3 e7 e4 e6 e3v e3h", "ply 8: e3h crosses e3v"),
        ("show --moves 'd8v e8v e7h'", "ply 3: e7h would cut Player 2 off"),
        ("perft 1 --fen ' / / e5 e5 / 1 1 / 1'", "--fen: both pawns stand on e5"),
        ("perft 65", "0 to 64"),
        ("perft 3-65", "0 to 64"),
        ("perft 3-1", "a range must rise"),
        ("divide 1-3", "no range of depths"),
        ("perft 3 --stats --estimate", "cannot be used with"),
        ("perft -1", "0 to 64"),
        ("perft 40", "2^128"),
        ("perft 1 --board 10x9", "2 to 9"),
        ("perft 1 --board 9x2", "3 to 9"),
        ("perft 1 --walls 21", "0 to 20"),
        ("perft 1 --threads 0", "1..=4096"),
        ("perft 1 --memory lots", "512M"),
        ("perft 1 --simd mmx", "this processor offers"),
        ("perft 2 --split 3", "at most the depth"),
        ("perft 6 --split 4 --memory 64M", "would need about"),
        ("perft 1 --method guess", "auto, tree, sets"),
        ("perft 50 --board 5x5 --walls 9 --method sets --memory 8M", "try --method tree"),
        ("perft 1 --detach", "needs --coordinator"),
        ("perft 1 --coordinator ftp://127.0.0.1:1", "http://"),
        ("perft 1 --coordinator 127.0.0.1:99999", "an address is like"),
        ("jobs show 99", "there is no job 99"),
        ("store check --store nowhere", "there is no store at nowhere"),
    ] {
        let ended = sandbox.run(line);
        ended.refused(2, reason);
        assert_eq!(ended.out, "");
    }
}

#[test]
fn a_coordinator_and_two_workers() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    sandbox.run(&format!("QFARM_COORDINATOR={} perft 5 --method tree", farm.url)).counted(PERFT_5);
    let shown = sandbox.json(&format!("jobs show 1 {}", farm.at));
    let contributions = shown["tally"]["contributions"].as_array().unwrap();
    assert_eq!(contributions.iter().map(|share| &share["worker"]).collect::<Vec<_>>(), ["a", "b"]);
    // A flag goes before the environment.
    assert_eq!(
        sandbox.json(&format!("QFARM_COORDINATOR={} jobs --no-store", farm.url))["jobs"][0],
        serde_json::Value::Null
    );

    let idle = sandbox.start(&format!("worker --http 127.0.0.1:0 {}", farm.at));
    for process in [&farm.process, &idle] {
        let reply = Http::of(process, "health").get("/healthz");
        assert_eq!((reply.status, reply.body.as_str()), (200, "ok\n"));
    }
}

#[test]
fn bench_compares_counts_with_its_peer() {
    let sandbox = Sandbox::new();
    let bench = |peer: &str| format!("bench --only midgames --runs 1 --peer \"{peer}\"");
    let rows = sandbox.json(&bench(&format!("'{QFARM}' perft {{depth}} --no-store --fen {{fen}}")));
    // The sum of the eight reference rows.
    assert_eq!([&rows["rows"][0]["nodes"], &rows["rows"][1]["nodes"]], ["878281090"; 2]);
    assert!(rows["rows"][1]["ratio"].as_f64().unwrap() > 0.0);
    sandbox.run(&bench("sh -c 'echo 7' {depth} {moves}")).refused(1, "117462856 against 7");
    sandbox.run(&bench("sh -c 'echo sorry' {depth} {moves}")).refused(3, "it printed: sorry");
}

#[test]
fn a_range_of_depths_is_one_table() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run("perft 0-2 --split 1").succeeded(),
        "DEPTH  NODES\n0      1\n1      131\n2      16677\n"
    );
    let table = sandbox.json("perft 5..6 --verify");
    assert_eq!([0, 1].map(|row| table["depths"][row]["nodes"].clone()), [PERFT_5, PERFT_6]);
    assert_eq!(table["depths"][1]["depth"], 6);
}

#[test]
fn stats_tell_the_last_ply_by_sort_of_move() {
    let sandbox = Sandbox::new();
    // Player 2 on b3 can go to a3 or c3, and win by jumping over b2. Each slot is free.
    let face_to_face = "--board 3x3 --walls 1 b2 --stats";
    assert_eq!(
        sandbox.run(&format!("perft 1 {face_to_face}")).succeeded(),
        "steps: 2\njumps: 1\nside jumps: 0\nhorizontal walls: 4\nvertical walls: 4\nwins: 1\n\n\
         Nodes searched: 11\n"
    );
    let [by_tree, by_sets] = ["tree", "sets"].map(|method| {
        let table = sandbox.json(&format!("perft 0-5 {face_to_face} --method {method} --verify"));
        assert_eq!(table["depths"][5]["method"], method);
        [0, 3, 5].map(|depth| table["depths"][depth]["stats"].clone())
    });
    assert_eq!(by_tree, by_sets);
    assert_eq!(by_tree[0]["steps"], "0");
    assert_ne!(by_tree[2]["side_jumps"], "0");

    let deep = sandbox.json("perft 6 --stats");
    let count = |sort: &str| deep["stats"][sort].as_str().unwrap().parse::<u128>().unwrap();
    let sorts = ["steps", "jumps", "side_jumps", "horizontal_walls", "vertical_walls"];
    assert_eq!(sorts.map(count).iter().sum::<u128>().to_string(), PERFT_6);
    assert_eq!(deep["nodes"], PERFT_6);
    assert!(sandbox.run("jobs").succeeded().contains("statistics of perft 6 from the start"));
}
