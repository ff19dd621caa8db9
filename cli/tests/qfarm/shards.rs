//! Solves in shards, their blobs, and kept tables. The values are those of the solve in one memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::harness::{QFARM, Sandbox, eventually};

const QUESTION: &str = "solve 5 5 4 --all-moves";
const LITTLE: &str = "--memory 1M";
const ENDGAME: &str = "d3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6";

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// In its table, which every reader needs.
pub(crate) fn flip_a_bit_in_each(blobs: &[PathBuf]) {
    for (path, mut bytes) in blobs.iter().filter_map(|path| Some((path, fs::read(path).ok()?))) {
        bytes.first_mut().into_iter().for_each(|byte| *byte ^= 4);
        fs::write(path, bytes).unwrap();
    }
}

fn whole(sandbox: &Sandbox, question: &str) -> Value {
    sandbox.json(&format!("{question} --no-store"))["moves"].clone()
}

#[test]
fn a_solve_in_little_memory_outlasts_fifty_kills_and_flipped_bits() {
    let sandbox = Sandbox::new();
    let command = format!("{QUESTION} {LITTLE} --store s --threads 1 --json");
    let blobs = sandbox.path("s/blobs");
    let mut random = fastrand::Rng::with_seed(19);
    for kill in 0..50 {
        let before = files_in(&blobs);
        let mut solve = sandbox.start(&command);
        eventually("a new blob", || {
            files_in(&blobs).iter().any(|blob| !before.contains(blob)).then_some(())
        });
        std::thread::sleep(Duration::from_micros(random.u64(..10_000)));
        assert!(solve.is_running(), "it has ended after {kill} kills");
        solve.kill();
    }
    flip_a_bit_in_each(&files_in(&blobs));
    let ended = sandbox.run(&command);
    assert_eq!(ended.json()["moves"], whole(&sandbox, QUESTION));
    for words in ["in shards, it takes roughly", "missing or damaged, and is computed again"] {
        assert!(ended.err.contains(words), "{ended:?}");
    }
    let analysed = sandbox.json("analyze --board 5x5 --walls 4 --depth 1 --store s");
    assert_eq!(analysed["lines"][0]["proven"], "loss");
    assert_eq!(sandbox.json("store prune --store s")["blobs"], 0);
    assert_eq!(files_in(&blobs), [""; 0].map(PathBuf::from));
    assert_eq!(sandbox.json("store check --store s")["jobs_replayed"], 2);
}

#[test]
fn workers_share_a_solve_through_the_coordinator_or_a_folder() {
    let expected = whole(&Sandbox::new(), QUESTION);
    for (options, folder) in [("", "farm/blobs"), ("--blobs shared", "shared")] {
        let sandbox = Sandbox::new();
        let mut farm = sandbox.coordinator(&format!("--lease 1s {options}"));
        let mut workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
        let mut client = sandbox.start(&format!("{QUESTION} {LITTLE} --json {}", farm.at));
        sandbox.progress(1, &farm.at, 20);
        assert!(!files_in(&sandbox.path(folder)).is_empty());
        workers[0].kill();
        workers[0] = sandbox.worker(&farm, "a");
        farm.restart(&sandbox);
        assert_eq!(client.wait().json()["moves"], expected);
        let tally = &sandbox.json(&format!("jobs show 1 {}", farm.at))["tally"];
        assert!(
            tally["contributions"].as_array().unwrap().len() == 2
                && tally["checked_by_another"] != 0
        );
        assert_eq!(sandbox.path("farm/blobs").exists(), options.is_empty());
    }
}

#[test]
fn a_job_whose_blobs_cannot_be_written_is_paused_and_carries_on() {
    let sandbox = Sandbox::new();
    let command = "solve 4 3 3 --keep --store s";
    sandbox.run("perft 1 --store s").succeeded();
    fs::write(sandbox.path("s/blobs"), "in the way").unwrap();
    sandbox.run(command).refused(3, "job 2 is paused: cannot use the blobs");
    assert_eq!(sandbox.json("jobs show 2 --store s")["state"], "paused");
    fs::remove_file(sandbox.path("s/blobs")).unwrap();
    assert_eq!(sandbox.json(command)["winner"], "Player1");

    assert_eq!(sandbox.json("verify 2 --store s")["verified"], "proof");
    let tally = &sandbox.json("jobs show 2 --store s")["tally"];
    assert!(tally["checked_by_same"].as_u64() > Some(10), "{tally}");
    let kept = &sandbox.json("tables --store s")["tables"][0]["bytes"];
    assert_eq!(*kept, sandbox.json("store stats --store s")["blob_bytes"]);
}

#[test]
fn a_prune_spares_the_blobs_of_a_job_until_it_is_cancelled() {
    let sandbox = Sandbox::new();
    let mut solve = sandbox.start(&format!("{QUESTION} {LITTLE} --store s --threads 1"));
    sandbox.progress(1, "--store s", 10);
    solve.signal("INT");
    assert_eq!(solve.wait().status, Some(130));
    assert!(sandbox.json("store prune --store s")["blobs"].as_u64() > Some(0));
    sandbox.run("jobs cancel 1 --store s").succeeded();
    assert_eq!(sandbox.json("store prune --dry-run --store s")["blobs"], 0);
    assert!(sandbox.json("store stats --store s")["blob_bytes"].as_u64() > Some(0));
    assert_eq!(sandbox.json("store prune --store s")["blobs"], 0);
}

#[test]
fn a_frontier_solves_in_shards_what_does_not_fit() {
    let sandbox = Sandbox::new();
    let table = sandbox.run(&format!("frontier --boards 5x5 --walls 3-4 {LITTLE}")).succeeded();
    assert_eq!(table, "board\t3\t4\n5x5\t2\t2\n");
    assert!(sandbox.export("").iter().any(|entry| entry["answers"]["unit"]["shard"].is_object()));
}

fn engine(sandbox: &Sandbox, options: &str, input: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("echo '{input}' | '{QFARM}' engine {options}")]);
    sandbox.spawn(command).wait().succeeded()
}

/// What `solve --all-moves` calls the value of each move, as a lookup or an analysis has it.
fn values(moves: &Value, field: &str) -> Vec<(Value, Value)> {
    let moves = moves.as_array().unwrap().iter();
    let mut values = Vec::from_iter(moves.map(|mv| (mv["move"].clone(), mv[field].clone())));
    values.sort_by_key(|(mv, _)| mv.to_string());
    values
}

#[test]
fn kept_tables_answer_every_command_until_they_are_removed() {
    let sandbox = Sandbox::new();
    let board = "--board 5x5 --walls 4";
    let solved = sandbox.json("solve 5 5 4 --keep");
    let line =
        Vec::from_iter(solved["line"].as_array().unwrap().iter().map(|mv| mv.as_str().unwrap()));
    assert_eq!(solved["winner"], "Player2");
    sandbox
        .run(&format!("solve {board} --moves '{}'", line.join(" ")))
        .refused(2, "Player 2 has won");

    let walls = ["a1h", "d2v", "b3h", "a4h", "c1h", "d4h", "b2v"];
    for plies in [0, 1, 2, 4, 7] {
        let position = format!("{board} --moves '{}'", walls[..plies].join(" "));
        let expected = values(&whole(&sandbox, &format!("solve {position} --all-moves")), "value");
        assert_eq!(
            values(&sandbox.json(&format!("lookup {position}"))["moves"], "proven"),
            expected
        );
        let again = sandbox.run(&format!("solve {position} --all-moves --json"));
        assert_eq!(values(&again.json()["moves"], "value"), expected);
        assert!(again.err.contains("from kept tables, 1 unit"), "{again:?}");
    }
    let analysed = sandbox.json(&format!("analyze c2 {board} --depth 1"));
    assert_eq!(analysed["lines"][0]["proven"], "win");
    assert!(engine(&sandbox, board, "go nodes 1").contains("score cp -29000"));
    assert!(!engine(&sandbox, &format!("{board} --no-store"), "go nodes 1").contains("29000"));

    fs::write(sandbox.path("game.txt"), line[..6].join(" ")).unwrap();
    let review = sandbox.run(&format!("review game.txt {board} --depth 1 --json")).succeeded();
    assert!(
        review.contains("\"win\"") && !review.replace(' ', "").contains("\"proven\":null"),
        "{review}"
    );

    sandbox.run("store prune --finished").succeeded();
    assert_eq!(sandbox.json("store check")["problem_count"], 0);
    let listed = sandbox.json("tables")["tables"].clone();
    assert!(
        listed.as_array().unwrap().len() == 1
            && listed[0]["bytes"] == sandbox.json("store stats")["blob_bytes"]
    );
    sandbox.run("tables remove 2").refused(2, "job 2 has no tables");
    sandbox.run("tables remove 1").succeeded();
    assert_eq!(sandbox.json("store stats")["blobs"], 0);
    assert_eq!(sandbox.json(&format!("lookup d1v {board}"))["known"], false);
}

#[test]
fn damaged_tables_are_found_believed_by_nobody_and_made_again() {
    let sandbox = Sandbox::new();
    let keep = "solve 4 5 4 --keep --store s";
    let lookup = "lookup --board 4x5 --walls 4 c2 --store s";
    let after = "solve 4 5 4 --moves 'c2 c4' --all-moves";
    let line = sandbox.run(keep).succeeded();
    let known = sandbox.json(lookup);
    assert_eq!(known["known"], true);
    for is_found_by_lookup in [true, false] {
        flip_a_bit_in_each(&files_in(&sandbox.path("s/blobs")));
        assert!(sandbox.run("store check --store s").out.contains("is missing or damaged"));
        if is_found_by_lookup {
            assert_eq!(sandbox.json(lookup)["known"], false);
        } else {
            assert_eq!(
                sandbox.json(&format!("{after} --store s"))["moves"],
                whole(&sandbox, after)
            );
        }
        assert_eq!(sandbox.json("tables --store s")["tables"], serde_json::json!([]));
        assert_eq!(sandbox.run(keep).succeeded(), line);
        assert_eq!(sandbox.json(lookup), known);
    }
}

#[test]
fn the_engine_and_a_review_solve_an_endgame_that_is_quick() {
    let sandbox = Sandbox::new();
    let fen = format!("{ENDGAME} / 1 1 / 1");
    let solved = sandbox.json(&format!("solve --fen '{fen}' --no-store"));
    let best = solved["move"].as_str().unwrap();
    let said = engine(&sandbox, "", &format!("position fen {fen}\ngo depth 1"));
    assert!(
        said.contains("score cp 29000") && said.contains(&format!("bestmove {best}")),
        "{said}"
    );
    fs::write(sandbox.path("game.pgn"), format!("[FEN \"{fen}\"]\n\n1. {best}")).unwrap();
    let review = sandbox.run("review game.pgn --depth 1 --json").succeeded();
    assert!(
        review.contains("\"win\"") && !review.replace(' ', "").contains("\"proven\":null"),
        "{review}"
    );
}

#[test]
fn a_start_may_have_unequal_hands() {
    let sandbox = Sandbox::new();
    let by_fen =
        sandbox.run("solve --board 3x5 --fen ' / / b1 b5 / 3 1 / 1' --no-store").succeeded();
    assert_eq!(sandbox.run("solve 3 5 3,1").succeeded(), by_fen);
    assert_eq!(sandbox.run("solve --board 3x5 --walls 3,1").succeeded(), by_fen);
    assert!(by_fen.contains(" walls=3,1 "));
    for (line, reason) in [
        ("solve 3 5 3,", "0 to 20"),
        ("solve 3 5 3,1,2", "0 to 20, or two of them like 5,4"),
        ("diff 1 --walls 3,1 --engine true", "--walls must be one number here"),
        ("solve 3 5 3 --keep --method proof", "no tables to keep"),
        ("solve 3 5 3 --keep --no-store", "needs a store"),
        ("solve 3 5 3 --blobs ftp://host/x", "must be a folder"),
    ] {
        sandbox.run(line).refused(2, reason);
    }
}
