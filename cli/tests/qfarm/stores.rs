//! Exports, imports, upkeep, and the stores of other releases.

use std::fs;
use std::path::Path;

use crate::harness::{PERFT_5, Sandbox, testdata};

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let path = entry.path();
        let target = to.join(entry.file_name());
        if path.is_dir() {
            copy_folder(&path, &target);
        } else {
            fs::copy(path, target).unwrap();
        }
    }
}

/// The fixtures never change: every later build must open them, whole.
#[test]
fn the_store_and_the_export_of_format_1() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-1/store"), &sandbox.path("opened"));
    copy_folder(&testdata("format-1/store"), &sandbox.path("rebuilt"));
    fs::remove_file(sandbox.path("rebuilt/qfarm-db-1/db")).unwrap();
    fs::copy(testdata("format-1/export.jsonl"), sandbox.path("old.jsonl")).unwrap();
    sandbox.run("store import old.jsonl --store imported").succeeded();

    for store in ["--store opened", "--store rebuilt", "--store imported"] {
        assert_eq!(sandbox.json(&format!("store import old.jsonl {store}"))["added"], 0);
        let audit = sandbox.json(&format!("store check {store}"));
        assert_eq!((&audit["jobs_replayed"], &audit["problem_count"]), (&3.into(), &0.into()));
        let jobs = sandbox.json(&format!("jobs {store}"));
        assert_eq!(jobs["jobs"][0]["tally"]["checked_by_same"], 1);
        assert_eq!(jobs["jobs"][3]["state"], "paused");
        assert_eq!(
            sandbox.json(&format!("workers {store}"))["workers"][0]["standing"]["blocked"],
            true
        );
        for (question, nodes) in [
            ("3", "2062264"),
            ("2 d8v", "15779"),
            ("2 e8v", "15779"),
            ("12 --board 3x3 --walls 2 --unit-size 64", "4908790"),
        ] {
            let count = sandbox.json(&format!("perft {question} {store}"));
            assert_eq!((&count["nodes"], &count["units_reused"]), (&nodes.into(), &count["units"]));
        }
    }
    let format = fs::read_to_string(sandbox.path("opened/qfarm-format")).unwrap();
    assert_eq!(format, "qfarm store format 5\n");
}

#[test]
fn the_store_and_the_export_of_format_2() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-2/store"), &sandbox.path("opened"));
    fs::copy(testdata("format-2/export.jsonl"), sandbox.path("old.jsonl")).unwrap();
    sandbox.run("store import old.jsonl --store imported").succeeded();

    for store in ["--store opened", "--store imported"] {
        assert_eq!(sandbox.json(&format!("store import old.jsonl {store}"))["added"], 0);
        let audit = sandbox.json(&format!("store check {store}"));
        assert_eq!((&audit["jobs_replayed"], &audit["problem_count"]), (&5.into(), &0.into()));
        let jobs = sandbox.json(&format!("jobs {store}"));
        assert_eq!(jobs["jobs"][1]["tally"]["cross_check"]["agreed"], true);
        assert_eq!(sandbox.json(&format!("jobs wait 4 {store}"))["depth"], 3);
        assert_eq!(sandbox.json(&format!("jobs wait 5 {store}"))["games"][0]["winner"], 2);
        // Without its job, a question is answered from its units.
        sandbox.run(&format!("jobs remove 1 {store}")).succeeded();
        for (question, nodes) in [
            ("perft 9 --board 4x4 --walls 3", "541102208"),
            ("perft 4", "247569030"),
            ("divide 3", "2062264"),
        ] {
            let count = sandbox.json(&format!("{question} --method sets {store}"));
            assert_eq!((&count["nodes"], &count["units_reused"]), (&nodes.into(), &count["units"]));
        }
    }
}

#[test]
fn the_store_and_the_export_of_format_3() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-3/store"), &sandbox.path("opened"));
    fs::copy(testdata("format-3/export.jsonl"), sandbox.path("old.jsonl")).unwrap();
    sandbox.run("store import old.jsonl --store imported").succeeded();

    for store in ["--store opened", "--store imported"] {
        assert_eq!(sandbox.json(&format!("store import old.jsonl {store}"))["added"], 0);
        let audit = sandbox.json(&format!("store check {store}"));
        assert_eq!((&audit["jobs_replayed"], &audit["problem_count"]), (&6.into(), &0.into()));
        let result = |job: u32| sandbox.json(&format!("jobs wait {job} {store}"));
        assert_eq!(
            (&result(1)["winner"], &result(1)["verified"]),
            (&"Draw".into(), &"audit".into())
        );
        assert_eq!(result(3)["solved"], 4);
        assert_eq!(result(5)["counts"][1], "16677");
        let divide = sandbox.json(&format!("jobs show 6 {store}"));
        assert_eq!(divide["tally"]["lines"][0]["checked_by_same"], 1_000_000);
        assert_eq!(result(4)["lines"][0]["proven"], "win");
        // Without its job, a question is answered from its units.
        sandbox.run(&format!("jobs remove 2 {store}")).succeeded();
        let proof = sandbox.json(&format!("solve 4 3 3 --method proof {store}"));
        assert_eq!((&proof["depth"], &proof["units_reused"]), (&13.into(), &proof["units"]));
    }
}

#[test]
fn the_store_and_the_export_of_format_4() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-4/store"), &sandbox.path("opened"));
    fs::copy(testdata("format-4/export.jsonl"), sandbox.path("old.jsonl")).unwrap();
    sandbox.run("store import old.jsonl --store imported").succeeded();

    for store in ["--store opened", "--store imported"] {
        assert_eq!(sandbox.json(&format!("store import old.jsonl {store}"))["added"], 0);
        // Job 1 can be worked out again only with the network that the store holds.
        let audit = sandbox.json(&format!("store check {store}"));
        assert_eq!((&audit["jobs_replayed"], &audit["problem_count"]), (&5.into(), &0.into()));
        let result = |job: u32| sandbox.json(&format!("jobs wait {job} {store}"));
        assert_eq!(result(1)["second_opinion"]["method"], "mcts");
        assert_eq!((&result(2)["method"], &result(2)["nodes"]), (&"mcts".into(), &"1024".into()));
        assert_eq!((&result(3)["games"], &result(3)["sprt"]["elo1"]), (&2.into(), &12.5.into()));
        assert_eq!(result(4)["forfeits"][1]["fault"], "illegal");
        let games = format!("selfplay 2 --nodes 20 --evaluation routes --out games.tsv {store}");
        assert_eq!(sandbox.json(&games)["units_reused"], 1);
    }
}

#[test]
fn only_a_command_that_writes_raises_the_format_and_it_says_so() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-3/store"), &sandbox.path("s"));
    let format = || fs::read_to_string(sandbox.path("s/qfarm-format")).unwrap();
    for command in [
        "jobs",
        "jobs show 1",
        "jobs wait 1",
        "workers",
        "store check",
        "store export -",
        "store prune --dry-run",
    ] {
        sandbox.run(&format!("{command} --store s")).succeeded();
        assert_eq!(format(), "qfarm store format 3\n", "{command}");
    }
    assert_eq!(sandbox.json("store stats --store s")["format"], 3);
    assert!(sandbox.run("perft 1 a1h --store s").err.contains("is raised from format 3 to 5"));
    assert_eq!(format(), "qfarm store format 5\n");
}

#[test]
fn a_prune_can_be_tried_and_spares_what_is_young() {
    let sandbox = Sandbox::new();
    copy_folder(&testdata("format-2/store"), &sandbox.path("s"));
    let units = |command: &str| {
        sandbox.json(&format!("store {command} --store s"))["units"].as_u64().unwrap()
    };
    let old = units("stats");
    sandbox.run("perft 2 a1h --store s").succeeded();
    sandbox.run("perft 2 b1h --store s").succeeded();
    sandbox.run("jobs remove 7 --store s").succeeded();
    assert_eq!([units("prune --dry-run"), units("prune --finished --dry-run")], [old + 1, 0]);
    assert_eq!([units("stats"), units("prune --finished --older-than 100years")], [old + 2; 2]);
    assert_eq!(units("prune --finished --older-than 1h"), 2);
}

#[test]
fn a_newer_store_or_export_is_refused_untouched() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("s")).unwrap();
    fs::write(sandbox.path("s/qfarm-format"), "qfarm store format 6\n").unwrap();
    sandbox.run("perft 1 --store s").refused(3, "has format 6");
    assert_eq!(fs::read_dir(sandbox.path("s")).unwrap().count(), 1);
    fs::write(sandbox.path("new.jsonl"), "{\"qfarm_export\":6}\n").unwrap();
    sandbox.run("store import new.jsonl").refused(2, "line 1: the export has format 6");
}

#[test]
fn an_export_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 3 --verify --store s").succeeded();
    sandbox.run("store export clean.jsonl --store s").succeeded();
    let text = fs::read_to_string(sandbox.path("clean.jsonl")).unwrap();
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes();
    for (number, bytes) in
        [utf16, windows.repeat(2), text.repeat(2).trim_end().into()].into_iter().enumerate()
    {
        fs::write(sandbox.path("saved.jsonl"), bytes).unwrap();
        sandbox.run(&format!("store import saved.jsonl --store {number}")).succeeded();
        assert_eq!(sandbox.export(&format!("--store {number}")), sandbox.export("--store s"));
    }
}

#[test]
fn a_bad_export_is_refused_by_line_and_nothing_is_imported() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 2 --store s").succeeded();
    let text = sandbox.run("store export - --store s").succeeded();
    for (bad, reason) in [
        (text[..text.rfind("{\"entries").unwrap()].to_owned(), "cut short"),
        (text.replace("\"state\":\"done\"", "\"state\":\"dine\""), "line 3: unknown JobState"),
        (text.replacen("[\"131\",", "[", 1), "line 2: 65 counts for 66 positions"),
        (text.replacen("d1 e9", "e9 e9", 1), "line 2: both pawns stand on e9"),
        (text.replacen("\"depth\":1,", "", 1), "line 2: missing field `depth`"),
        ("perft 2\n".to_owned(), "line 1: expected the first line of an export"),
    ] {
        fs::write(sandbox.path("bad.jsonl"), bad).unwrap();
        sandbox.run("store import bad.jsonl --store new").refused(2, reason);
        assert!(!sandbox.path("new").exists());
    }
}

#[test]
fn a_conflict_is_reported_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 2 --store s").succeeded();
    let text = sandbox.run("store export - --store s").succeeded();
    fs::write(
        sandbox.path("other.jsonl"),
        text.replacen("[\"131\",", "[\"130\",", 1).replace("16677", "16675"),
    )
    .unwrap();
    let before = sandbox.export("--store s");
    let ended = sandbox.run("store import other.jsonl --store s");
    ended.refused(1, "2 conflicts");
    assert!(
        ended.out.contains("131 against 130")
            && ended.out.contains("16677 in the store, 16675 in the file")
    );
    assert_eq!(sandbox.export("--store s"), before);

    // Nor does the file's total get in where the store has only the units.
    sandbox.run("jobs remove 1 --store s").succeeded();
    sandbox.run("store import other.jsonl --store s").refused(1, "1 conflict");
    sandbox.run("perft 2 --store s").counted("16677");

    // Alone in a store, an outcome that its units do not bear out is found.
    fs::write(sandbox.path("other.jsonl"), text.replace("16677", "16675")).unwrap();
    sandbox.run("store import other.jsonl --store new").succeeded();
    sandbox.run("store check --store new").refused(1, "1 problem");
}

#[test]
fn a_damaged_record_is_found_and_recomputed() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 5 --method tree --store s").succeeded();
    sandbox.run("jobs remove 1 --store s").succeeded();
    let db = sled::open(sandbox.path("s/qfarm-db-1")).unwrap();
    let (key, value) = db.scan_prefix(b"a").next().unwrap().unwrap();
    let mut value = value.to_vec();
    let middle = value.len() / 4 * 3;
    value[middle] ^= 1;
    db.insert(key, value).unwrap();
    db.flush().unwrap();
    drop(db);
    // A copy, as sled lets go of its lock only some time after it is dropped.
    fs::remove_dir_all(sandbox.path("s/qfarm-private")).unwrap();
    copy_folder(&sandbox.path("s"), &sandbox.path("damaged"));

    let checked = sandbox.run("store check --store damaged");
    checked.refused(1, "1 problem");
    assert!(checked.out.contains("its checksum is wrong"), "{checked:?}");
    let again = sandbox.json("perft 5 --method tree --store damaged");
    assert_eq!((&again["nodes"], &again["units_reused"]), (&PERFT_5.into(), &17.into()));
    sandbox.run("store check --store damaged").succeeded();
}

#[test]
fn prune_wins_back_room_and_keeps_what_jobs_need() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    for question in ["5 --unit-size 1", "3", "2"] {
        sandbox.run(&format!("perft {question} --store farm")).succeeded();
    }
    let store = |words: &str| sandbox.json(&format!("store {words} {}", farm.at));
    let before = store("stats");
    assert_eq!((&before["units"], &store("prune")["units"]), (&4393.into(), &4393.into()));
    sandbox.run(&format!("jobs remove 1 {}", farm.at)).succeeded();
    let after = store("prune");
    assert_eq!(after["units"], 2);
    assert!(after["disk_bytes"].as_u64().unwrap() * 2 < before["disk_bytes"].as_u64().unwrap());
    assert_eq!(store("prune --finished")["units"], 0);
    sandbox.run(&format!("perft 3 {}", farm.at)).counted("2062264");
}

#[test]
fn an_export_of_chosen_jobs_has_all_that_they_need_and_nothing_else() {
    let sandbox = Sandbox::new();
    let chosen = ["perft 5 --method tree --verify", "review game.txt --depth 1"];
    std::fs::write(sandbox.path("game.txt"), "e2 e8").unwrap();
    for question in [chosen[0], "solve 3 3 1", chosen[1], "perft 4 --board 4x4"] {
        sandbox.run(question).succeeded();
    }
    sandbox.run("store export chosen.jsonl --jobs 1,9").refused(2, "there is no job 9");
    assert!(!sandbox.path("chosen.jsonl").exists());
    sandbox.run("store export chosen.jsonl --jobs 1,3").succeeded();
    sandbox.run("store import chosen.jsonl --store reader").succeeded();
    let stats = sandbox.json("store stats --store reader");
    assert_eq!(
        (&stats["jobs"], &stats["units"]),
        (&2.into(), &sandbox.json("store prune --store reader")["units"])
    );
    assert_eq!(sandbox.json("store check --store reader")["jobs_replayed"], 2);
    assert!(sandbox.export("--store reader").iter().any(|entry| entry["network"].is_object()));
    assert_eq!(sandbox.json("jobs show 1 --store reader")["label"]["command"], chosen[0]);
}
