//! `perft --estimate`.

use serde_json::Value;

use crate::harness::{PERFT_6, Sandbox, eventually};

#[track_caller]
fn assert_near_perft_6(found: &Value) {
    let [estimate, error] =
        ["estimate", "standard_error"].map(|name| found[name].as_f64().unwrap());
    assert!((estimate - PERFT_6.parse::<f64>().unwrap()).abs() < 4.0 * error, "{found}");
}

#[test]
fn an_estimate_is_good_to_one_part_in_100_000_and_is_kept() {
    let sandbox = Sandbox::new();
    let found = sandbox.json("perft 6 --estimate --verify");
    assert_near_perft_6(&found);
    assert!(
        found["standard_error"].as_f64() <= found["estimate"].as_f64().map(|nodes| nodes / 1e5)
    );
    assert_eq!(found["units_checked"], found["units"]);

    sandbox.run("store export all.jsonl").succeeded();
    sandbox.run("store import all.jsonl --store other").succeeded();
    sandbox.run("store check --store other").succeeded();
    let again = sandbox.run("perft 6 --estimate --store other");
    assert!(again.succeeded().starts_with("Nodes estimated: 3.257"), "{again:?}");
    assert!(again.err.contains("answered from the store"), "{again:?}");
}

#[test]
fn one_for_a_time_shows_what_it_has_when_it_is_stopped() {
    let sandbox = Sandbox::new();
    assert_near_perft_6(&sandbox.json("perft 6 --estimate --time 300ms --store s"));
    sandbox.run("verify 1 --store s").succeeded();
    assert!(sandbox.json("jobs show 1 --store s")["tally"]["checked_by_same"].as_u64() > Some(0));
    let mut run = sandbox.start("perft 6 --estimate --time 1h --threads 1 --json");
    eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
    sandbox.progress(1, "", 20);
    run.signal("INT");
    let ended = run.wait();
    assert_eq!(ended.status, Some(130));
    assert_near_perft_6(&serde_json::from_str(&ended.out).unwrap());
}

#[test]
fn it_reaches_past_128_bits_and_ends_where_the_game_has() {
    let sandbox = Sandbox::new();
    assert!(sandbox.json("perft 40 --estimate --time 100ms")["estimate"].as_f64() > Some(1e45));
    assert_eq!(sandbox.json("perft 3 --estimate --fen ' / / e9 e2 / 1 1 / 2'")["estimate"], 0.0);
    sandbox.run("perft 3 --time 1s").refused(2, "--estimate");
    sandbox.run("perft 3 --estimate --method tree").refused(2, "cannot be used with");
}
