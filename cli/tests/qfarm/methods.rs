//! The sets method on the farm, the choice between the methods, and each as the other's check.

use serde_json::Value;

use crate::harness::{PERFT_5, PERFT_6, Sandbox, eventually};
use crate::scripted_worker::{Script, ScriptedWorker};

/// A reference row that is cut into many units.
const SMALL_BOARD: (&str, &str) = ("9 --board 4x4 --walls 3", "541102208");

#[test]
fn auto_says_which_method_it_took() {
    let sandbox = Sandbox::new();
    for (question, method, nodes) in [
        ("6", "sets", PERFT_6),
        ("2", "tree", "16677"),
        ("12 --board 2x9 --walls 4", "tree", "68889526"),
    ] {
        let ended = sandbox.run(&format!("perft {question} --json"));
        assert!(ended.err.contains(&format!(" by {method}, ")), "{ended:?}");
        assert_eq!([&ended.json()["method"], &ended.json()["nodes"]], [method, nodes]);
    }
}

#[test]
fn auto_takes_a_finished_count_by_either_method_and_of_either_shape() {
    let sandbox = Sandbox::new();
    for (first, then) in [("perft 5 --method tree", "divide 5"), ("divide 6", "perft 6")] {
        let first = sandbox.json(first);
        let then = sandbox.json(then);
        assert_eq!((&then["job"], &then["units_reused"]), (&first["job"], &first["units"]));
    }
}

#[test]
fn divide_is_the_same_by_both_methods() {
    let sandbox = Sandbox::new();
    for question in ["5 d8v", "1", "0", "9 --board 4x4 --walls 3", "3 --fen ' / / e9 e2 / 1 1 / 2'"]
    {
        let [tree, sets] = ["tree", "sets"]
            .map(|method| sandbox.run(&format!("divide {question} --method {method}")).succeeded());
        assert_eq!(tree, sets);
    }
}

#[test]
fn verify_says_what_checked_a_count() {
    let sandbox = Sandbox::new();
    for (question, words, other) in [
        ("perft 5", "and the tree method agrees", Value::from("tree")),
        ("divide 4 --method tree", "and the sets method agrees", "sets".into()),
        ("perft 8", "and a second decomposition agrees", "sets".into()),
        ("perft 8", "which finds any error of over one part in", "sets".into()),
        ("perft 8", "both methods agree on 8 seeded positions", "sets".into()),
    ] {
        let ended = sandbox.run(&format!("{question} --verify --json"));
        assert!(ended.err.contains("checked: 100%") && ended.err.contains(words), "{ended:?}");
        let count = ended.json();
        assert_eq!(
            (&count["checked_by_method"], &count["units_checked"]),
            (&other, &count["units"])
        );
        assert!(sandbox.run(&format!("jobs show {}", count["job"])).succeeded().contains(words));
    }
    let units = sandbox.json("store stats")["units"].clone();
    assert_eq!(sandbox.json("store prune")["units"], units);
    sandbox.run("store check").succeeded();
}

#[test]
fn a_killed_count_by_sets_resumes_and_equals_its_divide() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start("divide 9 --threads 1");
    eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
    let acknowledged = sandbox.progress(1, "", 20);
    run.kill();
    let resumed = sandbox.json("divide 9");
    let reused = resumed["units_reused"].as_u64().unwrap();
    assert!((acknowledged..resumed["units"].as_u64().unwrap()).contains(&reused), "{resumed}");
    assert_eq!(resumed["nodes"], sandbox.json("perft 9 --no-store")["nodes"]);
}

#[test]
fn a_wrong_part_is_outvoted() {
    let sandbox = Sandbox::new();
    let (question, nodes) = SMALL_BOARD;
    sandbox.run(&format!("perft {question} --method sets --store s")).counted(nodes);
    sandbox.run("jobs remove 1 --store s").succeeded();
    let mut entries = sandbox.export("--store s");
    let record = entries.iter_mut().find_map(|entry| entry.get_mut("answers")).unwrap();
    assert!(record["unit"]["parts"].is_object());
    let mut vote = record["votes"][0].take();
    let count: u64 = vote["answer"]["counts"][0].as_str().unwrap().parse().unwrap();
    (vote["answer"]["counts"][0], vote["worker"]) = ((count + 1).to_string().into(), "liar".into());
    (record["votes"], record["spot_check"]) = (vec![vote].into(), false.into());
    let lines: Vec<String> = entries.iter().map(Value::to_string).collect();
    std::fs::write(sandbox.path("lies.jsonl"), lines.join("\n")).unwrap();
    sandbox.run("store import lies.jsonl").succeeded();

    assert_ne!(sandbox.json(&format!("perft {question} --method sets"))["nodes"], nodes);
    sandbox.run("verify 1").refused(1, &format!("is corrected to {nodes}"));
    let shown = sandbox.run("jobs show 1").succeeded();
    assert!(shown.contains("liar outvoted by") && shown.contains("wall moves that"), "{shown}");
}

#[test]
fn workers_that_know_only_the_tree_still_make_a_farm() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = ScriptedWorker::join(&farm.url, "old").keep_going(Script::Honest);
    let count = sandbox.json(&format!("perft 5 --verify {}", farm.at));
    assert_eq!(
        [&count["nodes"], &count["method"], &count["checked_by_method"]],
        [PERFT_5, "tree", "sets"]
    );
    sandbox.run(&format!("perft 6 --method sets {}", farm.at)).counted(PERFT_6);
}

#[test]
fn a_bug_in_both_ways_of_the_tree_is_found_by_sets() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 5s");
    let _workers = ["a", "b"]
        .map(|name| ScriptedWorker::join(&farm.url, name).keep_going(Script::AlwaysMisses(3)));
    for options in ["--verify", ""] {
        let ended = sandbox.run(&format!("perft 4 --board 4x4 {options} {}", farm.at));
        ended.refused(1, "The smallest position that shows it is perft 1 from");
        assert!(ended.out.is_empty() && ended.err.contains(" by tree against "), "{ended:?}");
    }
    assert!(!sandbox.run(&format!("workers {}", farm.at)).succeeded().contains("quarantined"));
}
