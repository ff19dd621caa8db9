//! `solve` and `frontier`. The winners are those of `testdata/solved.tsv`.

use std::fs;
use std::path::Path;

use crate::harness::{Sandbox, eventually, testdata};

const ENDGAME: &str = "d3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6";

fn checkpoints(folder: &Path) -> usize {
    let names = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_str().unwrap().contains(".layers-")).count()
}

#[test]
fn a_solve_prints_one_line_and_says_how_it_was_checked() {
    let sandbox = Sandbox::new();
    for (question, start, end, check) in [
        (
            "4 3 3",
            "width=4 height=3 walls=3 winner=Player1 method=retrograde",
            "proof",
            "a proof of depth 13",
        ),
        ("3 5 2 --method proof", "winner=Player2 method=proof move=", "retrograde", "solve agrees"),
        ("--board 8x3 --walls 3", "winner=Draw method=retrograde", "audit", "finds no fault"),
    ] {
        let ended = sandbox.run(&format!("solve {question} --verify"));
        let line = ended.succeeded();
        assert!(line.contains(start) && line.ends_with(&format!(" verified={end}\n")), "{line}");
        assert!(line.lines().count() == 1 && ended.err.contains(check), "{ended:?}");
        assert_eq!(line.contains(" depth=") && line.contains(" nodes="), end == "retrograde");
        let again = sandbox.run(&format!("solve {question}"));
        assert!(again.out == line && again.err.contains("answered from the store"), "{again:?}");
    }
    assert_eq!(sandbox.json("solve 5 3 3")["verified"], serde_json::Value::Null);
    assert_eq!(sandbox.json("verify 4")["verified"], "proof");
    assert_eq!(sandbox.json("store check")["jobs_replayed"], 4);
}

#[test]
fn both_methods_give_every_move_the_same_value() {
    let sandbox = Sandbox::new();
    let values = |method: &str| {
        let question = format!("solve 3 5 3 --moves 'b2 b4' --all-moves --method {method}");
        let lines = sandbox.run(&question).succeeded();
        let moves = lines.split_once("\n\n").unwrap().0.lines();
        let mut values: Vec<_> =
            moves.map(|value| value.split(" in ").next().unwrap().to_owned()).collect();
        values.sort();
        values
    };
    let legal = sandbox.json("show --board 3x5 --walls 3 --moves 'b2 b4'")["legal"].clone();
    assert_eq!(values("retrograde").len(), legal.as_array().unwrap().len());
    assert_eq!(values("retrograde"), values("proof"));
}

#[test]
fn what_cannot_be_solved_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    for (question, reason) in [
        ("solve 5 5", "<WALLS>"),
        ("solve 10 5 5", "width"),
        ("solve 5 5 21", "0 to 20"),
        ("solve 5 5 5 --board 3x3", "cannot be used with"),
        ("solve 3 3 0 --moves 'b2 b1'", "the game is over"),
        ("solve 6 6 10 --method retrograde --memory 64M", "and --memory is 64 MiB"),
        ("solve --method retrograde", "would need more than"),
        ("frontier --boards 3x3,5", "\"5\" is not like"),
        ("frontier --walls 3-30", "within 0 to 20"),
        ("frontier --tsv no/such/folder", "cannot write"),
    ] {
        sandbox.run(question).refused(2, reason);
    }
}

#[test]
fn a_solve_that_runs_out_of_time_has_bounds_and_carries_on() {
    let sandbox = Sandbox::new();
    let bounded = |_| {
        Some(sandbox.json("solve --time 300ms")).filter(|solve| solve["units"].as_u64() > Some(5))
    };
    let first = eventually("some bounds", || bounded(()));
    assert_eq!((&first["winner"], &first["move"]), (&"Unknown".into(), &serde_json::Value::Null));
    assert!(first["player1_not_before"].as_u64().unwrap() > 1);
    let later =
        eventually("more work", || bounded(()).filter(|solve| solve["units"] != first["units"]));
    assert!(
        later["job"] == first["job"] && later["units_reused"].as_u64() >= first["units"].as_u64()
    );
    let line = sandbox.run("solve --time 300ms").succeeded();
    assert!(line.contains("winner=Unknown") && line.contains("player2_not_before="), "{line}");
}

#[test]
fn a_whole_retrograde_solve_waits_for_a_large_worker_and_resumes_from_its_scratch_folder() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 2s");
    let worker = |options| sandbox.start(&format!("worker --threads 1 {options} {}", farm.at));
    let _small = worker("--name small --memory 64M");
    let mut client =
        sandbox.start(&format!("solve 9 3 7 --method retrograde --memory 1G {}", farm.at));
    client.log_after("waits for a worker with");

    let mut large = worker("--name large --memory 1G --scratch layers");
    eventually("a checkpoint", || (checkpoints(&sandbox.path("layers")) > 0).then_some(()));
    large.kill();
    let large = worker("--name large --memory 1G --scratch layers");
    assert!(client.wait().succeeded().contains("winner=Player1"));
    assert!(large.log().contains("resuming at"), "{}", large.log());
    assert_eq!(checkpoints(&sandbox.path("layers")), 0);
}

#[test]
fn two_workers_share_a_proof_through_a_restart_of_the_coordinator() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    let mut client = sandbox.start(&format!("solve 4 5 4 --method proof --json {}", farm.at));
    sandbox.progress(1, &farm.at, 25);
    farm.restart(&sandbox);
    assert_eq!(client.wait().json()["winner"], "Player1");
    let job = sandbox.json(&format!("jobs show 1 {}", farm.at));
    assert_eq!(job["tally"]["contributions"].as_array().unwrap().len(), 2);
}

#[test]
fn analysis_reports_a_solved_position_as_proven() {
    let sandbox = Sandbox::new();
    let lines =
        |position: &str| sandbox.json(&format!("analyze {position} --depth 3"))["lines"].clone();
    assert_eq!(lines(&format!("--fen '{ENDGAME} / 1 1 / 1'"))[0]["proven"], "win");
    assert_eq!(lines("--board 8x3 --walls 3")[0]["proven"], "draw");

    for (options, has_length) in [("proof --time 1h", true), ("retrograde --verify", false)] {
        let position = format!("--fen '{ENDGAME} / 2 2 / 1' --store {has_length}");
        assert!(lines(&position)[0]["proven"].is_null());
        let solution = sandbox.json(&format!("solve {position} --method {options}"));
        let best = &lines(&position)[0];
        assert_eq!((&best["move"], &best["proven"]), (&solution["move"], &"win".into()));
        assert_eq!((&best["plies"], best["plies"].is_u64()), (&solution["depth"], has_length));
    }
}

#[test]
fn a_frontier_is_the_published_table_and_writes_its_attempts() {
    let sandbox = Sandbox::new();
    let published = fs::read_to_string(testdata("solved.tsv")).unwrap();
    let rows = published.lines().take(12).map(|row| row.split('\t').take(5).collect::<Vec<_>>());
    let expected: String = rows.map(|row| row.join("\t") + "\n").collect();
    let command = "frontier --boards 2-9x3,2-4x5 --walls 0-3 --tsv attempts.tsv";
    assert_eq!(sandbox.run(command).succeeded(), expected);
    let attempts = fs::read_to_string(sandbox.path("attempts.tsv")).unwrap();
    assert!(
        attempts.lines().count() == 45 && attempts.contains("8x3\t3\tsolve\tretrograde\tDraw\t")
    );
    assert!(attempts.lines().all(|row| row.split('\t').count() == 13));

    // A finished one stands, though there may be more room for shards when it is asked again.
    let export = sandbox.run("store export -").succeeded();
    let (before, rest) = export.split_once("\"disk\":").unwrap();
    let with_no_room = format!("{before}\"disk\":0{}", rest.trim_start_matches(char::is_numeric));
    fs::write(sandbox.path("old.jsonl"), with_no_room).unwrap();
    sandbox.run("store import old.jsonl --store old").succeeded();
    sandbox.run("store prune --finished --store old").succeeded();
    assert_eq!(sandbox.run(&format!("{command} --store old")).succeeded(), expected);
    assert_eq!(sandbox.json("store stats --store old")["units"], 0);

    // A cell is the same unit as a solve of its own.
    assert_eq!(sandbox.json("solve 8 3 3")["units_reused"], 1);
    let timed = sandbox.run("frontier --boards 3x3,9x9 --walls 0,9,10 --time 3s --memory 64M");
    assert_eq!(timed.succeeded(), "board\t0\t9\t10\n3x3\t2\t2\t2\n9x9\t2\t?\t?\n");
}
