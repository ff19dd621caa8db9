//! `diff` and `suite`, against `examples/planted_engine.rs` and engines that misbehave.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{PERFT_5, QFARM, Sandbox, eventually, testdata};

const SHIPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../suites/standard.tsv");

/// Built here, as an unoptimised one would take minutes.
static PLANTED: LazyLock<String> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/planted_engine.rs");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let draft = folder.path().join("draft");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("planted_engine");
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    assert!(
        rustc.args(["-O", "--edition=2024", source, "-o"]).arg(&draft).status().unwrap().success()
    );
    fs::rename(draft, &program).unwrap();
    program.display().to_string()
});

fn engine(bug: &str) -> String {
    format!("--engine '\"{}\" {bug} {{depth}} {{moves}}'", *PLANTED)
}

/// An engine that is a shell script, with the depth in `$1` and the moves after it.
fn script(sandbox: &Sandbox, text: &str) -> &'static str {
    fs::write(sandbox.path("engine.sh"), format!("PATH=/usr/bin:/bin\n{text}")).unwrap();
    "--engine '/bin/sh engine.sh {depth} {moves}'"
}

fn differs(sandbox: &Sandbox, command: &str) -> Value {
    let ended = sandbox.run(&format!("{command} --json"));
    assert_eq!(ended.status, Some(1), "{command}: {ended:?}");
    serde_json::from_str(&ended.out).unwrap()
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

/// The moves that the planted engine gives after a line.
fn planted_moves(bug: &str, line: &Value) -> Vec<String> {
    let output =
        Command::new(&*PLANTED).args([bug, "1"]).args(words(line)).output().unwrap().stdout;
    let lines = String::from_utf8(output).unwrap();
    lines.lines().filter_map(|line| line.strip_suffix(": 1")).map(str::to_owned).collect()
}

#[test]
fn a_right_engine_agrees_with_diff_and_the_shipped_suite() {
    let sandbox = Sandbox::new();
    let diff = sandbox.json(&format!("diff 3 {}", engine("none")));
    assert_eq!((&diff["nodes"], &diff["positions_listed"]), (&json!("2062264"), &json!(132)));
    let suite = sandbox.json(&format!("suite {SHIPPED} {}", engine("none")));
    assert!(suite["agree"] == true && suite["rows"].as_u64() > Some(80) && suite["skipped"] == 0);
    for notation in ["glendenning", "ishtar"] {
        sandbox.run(&format!("diff 2 --notation {notation} {}", engine(notation))).succeeded();
    }
    let flipped = format!("suite {SHIPPED} --max-depth 2 {}", engine("glendenning"));
    sandbox.run(&flipped).refused(3, "pass --engine-notation glendenning");
    sandbox.run(&format!("{flipped} --engine-notation glendenning")).succeeded();
    let by_protocol = format!("diff 4 b2 --board 3x4 --walls 1 --engine '\"{QFARM}\" engine'");
    sandbox.run(&by_protocol).succeeded();
    let by_fen = "divide {depth} --no-store --board {board} --fen {fen}";
    sandbox.run(&format!("diff 2 b2 --board 3x3 --engine '\"{QFARM}\" {by_fen}'")).succeeded();
}

#[test]
fn the_first_wrong_move_is_drawn_and_explained() {
    let ended = Sandbox::new().run(&format!("diff 3 {}", engine("sideways-through-wall")));
    assert_eq!(ended.status, Some(1));
    for part in [
        "9 | .   .   .   . # 2",
        "Moves: d8v\nFEN:  / d8 /",
        "extra d9: the wall d8v is in the way",
    ] {
        assert!(ended.out.contains(part), "{}", ended.out);
    }
}

#[test]
fn the_shipped_suite_finds_each_planted_bug_and_names_a_move_that_is_wrong() {
    let sandbox = Sandbox::new();
    for (bug, reason) in [
        ("sideways-through-wall", "is in the way"),
        ("no-route-check-at-edge", "no route"),
        ("must-touch", "need not touch"),
        ("sideways-jump", "while the straight jump"),
        ("jump-through-wall", "is in the way"),
        ("no-jump-at-edge", "as the edge is behind"),
        ("crossing", "it crosses"),
        ("play-after-win", "the game is over"),
    ] {
        let diff =
            &differs(&sandbox, &format!("suite {SHIPPED} --max-depth 2 {}", engine(bug)))["diff"];
        let [right, wrong] = ["none", bug].map(|bug| planted_moves(bug, &diff["moves"]));
        for (kind, has, lacks) in [("missing", &right, &wrong), ("extra", &wrong, &right)] {
            let mut expected: Vec<_> = has.iter().filter(|mv| !lacks.contains(mv)).collect();
            let mut named = words(&diff[kind]);
            expected.sort();
            named.sort();
            assert_eq!(named, expected, "{bug}");
        }
        assert!(diff["reasons"].to_string().contains(reason), "{bug}: {diff}");
    }
}

#[test]
fn faults_that_totals_hide_or_that_are_no_wrong_move() {
    let sandbox = Sandbox::new();
    let win_in_one = "e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6";
    for (bug, question, field, expected) in [
        ("cancelling", "2", "missing", json!(["d9"])),
        ("swapped", "2", "extra", json!(["e7"])),
        ("duplicate", "2", "duplicated", json!(["e8"])),
        ("total", "2", "cause", json!("total")),
        ("stale-table", "3", "cause", json!("vanishes")),
        ("finished-counts-one", &format!("2 {win_in_one}"), "cause", json!("count")),
    ] {
        let diff = differs(&sandbox, &format!("diff {question} {}", engine(bug)));
        assert_eq!(diff[field], expected, "{bug}: {diff}");
    }
    for (bug, explanation) in [
        ("glendenning", "pass --notation glendenning"),
        ("ishtar", "pass --notation ishtar"),
        ("from-zero", "count their ranks from 0"),
        ("letters-swapped", "h and v are swapped"),
    ] {
        let diff = differs(&sandbox, &format!("diff 2 e2 a1h {}", engine(bug)));
        assert!(diff["explanation"].as_str().unwrap().contains(explanation), "{diff}");
    }
}

#[test]
fn an_overflow_is_called_one_and_totals_alone_lead_to_the_position() {
    let sandbox = Sandbox::new();
    let wrapped = PERFT_5.parse::<u64>().unwrap() as i32;
    let text = format!("\"{QFARM}\" divide \"$@\" --no-store | sed s/{PERFT_5}/{wrapped}/");
    let diff = differs(&sandbox, &format!("diff 5 {}", script(&sandbox, &text)));
    assert!(diff["explanation"].as_str().unwrap().contains("overflow of a 32-bit"), "{diff}");

    let text = format!("\"{}\" sideways-through-wall \"$@\" | tail -n 1", *PLANTED);
    let diff = differs(&sandbox, &format!("diff 2 {}", script(&sandbox, &text)));
    assert_eq!((&diff["moves"], &diff["cause"]), (&json!(["d8v"]), &json!("count")));
}

#[test]
fn an_engine_that_misbehaves_is_quoted_and_ended_with_its_children() {
    let sandbox = Sandbox::new();
    for (text, trouble, output) in [
        ("echo out of cheese >&2; kill -SEGV $$", "crashed", "out of cheese"),
        ("yes blah", "printed more than 16 MiB", "more lines"),
        ("printf 'hello\\033[2J\\n'", "printed no counts", "hello [2J"),
        ("echo thinking; sleep 999 & echo $! > child; wait", "did not end within", "thinking"),
    ] {
        let timeout = if text.contains("sleep") { "3s" } else { "2m" };
        let ended = sandbox.run(&format!("diff 2 --timeout {timeout} {}", script(&sandbox, text)));
        [trouble, output, "Command: /bin/sh engine.sh 1"]
            .iter()
            .for_each(|part| ended.refused(3, part));
    }
    let child = fs::read_to_string(sandbox.path("child")).unwrap();
    let is_asleep = || {
        fs::read_to_string(format!("/proc/{}/stat", child.trim()))
            .is_ok_and(|stat| stat.contains(") S "))
    };
    eventually("the child's end", || (!is_asleep()).then_some(()));
    sandbox.run("diff 2 --engine './none {depth} {moves}'").refused(2, "cannot run the engine");
    sandbox.run("diff 2 --engine './engine {depth}'").refused(2, "{moves} or {fen}");
    sandbox
        .run(&format!("diff 2 --fen '/ / e2 e8 / 1 1 / 1' {}", engine("none")))
        .refused(2, "{fen}");
}

#[test]
fn a_suite_is_one_job_and_names_the_rows_that_differ() {
    let sandbox = Sandbox::new();
    let reference = fs::read_to_string(testdata("perft.tsv")).unwrap();
    fs::write(sandbox.path("counts.tsv"), reference.replace("\t2062264", "\t2062265")).unwrap();
    let verdict = differs(&sandbox, "suite counts.tsv --max-depth 5");
    let failures = verdict["failures"].as_array().unwrap();
    assert_eq!(
        (failures.len(), &failures[0]["line"], &failures[0]["nodes"]),
        (1, &json!(5), &json!("2062264"))
    );

    let command = format!("suite {} --max-depth 3 --verify", testdata("perft.tsv").display());
    let checked = sandbox.json(&command);
    assert!(checked["agree"] == true && checked["units_checked"] == checked["units"], "{checked}");
    assert_eq!(
        (&checked["job"], &sandbox.json("store check")["jobs_replayed"]),
        (&json!(2), &json!(2))
    );
}

#[test]
fn the_seed_alone_decides_a_generated_suite() {
    let sandbox = Sandbox::new();
    let generate = |seed| {
        sandbox.run(&format!("suite --generate --board 4x4 --walls 2 --seed {seed}")).succeeded()
    };
    let suite = generate(1);
    assert!(suite == generate(1) && suite != generate(2));
    for situation in
        ["jump-east-wall-behind", "corner-north-west", "seal-own", "last-wall", "game-over"]
    {
        assert!(suite.contains(situation), "{situation}");
    }
    fs::write(sandbox.path("small.tsv"), suite).unwrap();
    sandbox.run("suite small.tsv").succeeded();
}

#[test]
fn an_interrupted_suite_names_its_failures_and_carries_on() {
    let sandbox = Sandbox::new();
    let rows = "name,moves,depth,nodes\nright,e2,1,131\nwrong,d1,1,1\ndeep,f1,9,1\nlast,a1h,1,2\n";
    fs::write(sandbox.path("rows.csv"), rows).unwrap();
    let text = format!(
        "echo $@ >> asked; while [ $2 = f1 -a ! -e free ]; do sleep 0.05; done; exec '{}' none $@",
        *PLANTED
    );
    let command = format!("suite rows.csv --max-depth 2 {}", script(&sandbox, &text));
    let asked = || fs::read_to_string(sandbox.path("asked")).unwrap_or_default().replace('\n', ";");
    let mut run = sandbox.start(&command);
    eventually("the third row", || asked().contains("f1").then_some(()));
    run.signal("INT");
    let ended = run.wait();
    ended.refused(130, "the same command carries on");
    assert!(
        ended.out.starts_with("line 3 (wrong)") && ended.out.contains("2 not reached"),
        "{ended:?}"
    );

    fs::write(sandbox.path("free"), "").unwrap();
    let verdict = differs(&sandbox, &command);
    assert_eq!([&verdict["rows"], &verdict["failures"][1]["line"]], [4, 5], "{verdict}");
    let verdict = differs(&sandbox, &format!("{command} --fail-fast"));
    assert_eq!([&verdict["rows"], &verdict["unchecked"]], [2, 2]);
    assert_eq!(asked(), "1 e2;1 d1;2 f1;1 d1;2 f1;1 a1h;1 e2;1 d1;");
}
