//! Processes that are killed, frozen or out of room.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::harness::{PERFT_5, PERFT_6, QFARM, Sandbox, eventually};
use crate::scripted_worker::{Script, ScriptedWorker};

/// Each unit with its first answer, and how many answers it has by the first way.
fn first_answers(export: &[Value]) -> Vec<(&Value, &Value, usize)> {
    let records = export.iter().filter_map(|entry| entry.get("answers"));
    let firsts = |record: &Value| {
        record["votes"].as_array().unwrap().iter().filter(|vote| vote["way"] == "first").count()
    };
    records.map(|record| (&record["unit"], &record["votes"][0], firsts(record))).collect()
}

#[test]
fn a_killed_run_recomputes_nothing_that_was_acknowledged() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start("perft 6 --method tree --threads 1");
    eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
    let acknowledged = sandbox.progress(1, "", 60);
    run.kill();
    let before = sandbox.export("");

    let rerun = sandbox.json("perft 6 --method tree");
    assert_eq!(rerun["nodes"], PERFT_6);
    assert!((acknowledged..722).contains(&rerun["units_reused"].as_u64().unwrap()), "{rerun}");
    let after = sandbox.export("");
    let before = first_answers(&before);
    let after = first_answers(&after);
    assert!(
        before.len() as u64 >= acknowledged && before.iter().all(|answer| after.contains(answer))
    );
    assert!(after.len() == 722 && after.iter().all(|&(_, _, count)| count == 1));
}

#[test]
fn ctrl_c_stops_a_run_and_the_same_command_carries_on() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start("perft 13 --threads 1 --store s");
    run.log_after("units/s");
    run.signal("INT");
    run.wait().refused(130, "the same command carries on");
    assert!(sandbox.run("jobs --store s").succeeded().contains("interrupted"));
    sandbox.start("perft 13 --store s").log_after("resuming: ");
}

#[test]
fn a_count_survives_fifty_kills_of_coordinator_and_workers() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(5);
    let mut farm = sandbox.coordinator("--lease 5s");
    let at = farm.at.clone();
    let start_worker =
        |name: usize| sandbox.start(&format!("worker --threads 1 --name w{name} {at}"));
    let mut workers = [0, 1].map(start_worker);
    // On a fast machine it takes more than one job to last that long.
    let start_client = |job: u64| sandbox.start(&format!("perft 6 --unit-size {} {at}", 15 + job));
    let mut job = 1;
    let mut client = start_client(1);
    let mut done = 0;

    for _ in 0..50 {
        // Now and then the next blow falls at once, on a process that is still starting.
        if done == 0 || random.u8(..3) > 0 {
            let shown = sandbox.json(&format!("jobs list {at}"));
            if shown["jobs"][job as usize - 1]["state"] == "done" {
                client.wait().counted(PERFT_6);
                (job, client, done) = (job + 1, start_client(job + 1), 0);
            }
            done = eventually("progress", || {
                let shown = sandbox.run(&format!("jobs show {job} --json {at}"));
                let shown = (shown.status == Some(0)).then(|| shown.json())?;
                let now = shown["tally"]["units_done"]
                    .as_u64()
                    .filter(|_| shown["activity"] != "preparing")?;
                assert!(now >= done, "{done} units were acknowledged, and {now} are left");
                (now > done || shown["state"] == "done").then_some(now)
            });
        }
        std::thread::sleep(Duration::from_millis(random.u64(..40)));
        match random.usize(..4) {
            worker @ 0..2 => workers[worker] = start_worker(worker),
            _ => farm.restart(&sandbox),
        }
    }
    client.wait().counted(PERFT_6);
    assert!(sandbox.run(&format!("store check {at}")).succeeded().contains("0 problems"));
}

#[test]
fn a_worker_keeps_its_answers_while_the_coordinator_is_away() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("--spot-checks 0");
    let worker = ScriptedWorker::join(&farm.url, "patient");
    let mut client = sandbox.start(&format!("perft 3 {}", farm.at));
    let results = worker.compute(worker.lease(), Script::Honest);
    farm.restart(&sandbox);
    farm.process.log_after("listening");

    let worker = ScriptedWorker::join(&farm.url, "patient");
    assert_eq!(worker.report(results), ["stored"]);
    client.wait().counted("2062264");
}

#[test]
fn a_frozen_workers_units_go_to_another() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 1s");
    let frozen = sandbox.worker(&farm, "frozen");
    let mut client = sandbox.start(&format!("perft 6 --method tree {}", farm.at));
    sandbox.progress(1, &farm.at, 1);
    frozen.signal("STOP");
    let _other = sandbox.worker(&farm, "other");
    farm.process.log_after("its units go to others");
    frozen.signal("CONT");
    client.wait().counted(PERFT_6);
}

#[test]
fn signals_to_a_worker() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 1h");
    let leases = || {
        sandbox.json(&format!("workers {}", farm.at))["workers"][0]["sessions"][0]["leases"]
            .as_u64()
    };
    // Units that take far longer than this test.
    sandbox.run(&format!("perft 12 --method tree --detach {}", farm.at)).succeeded();

    let mut worker = sandbox.worker(&farm, "w");
    eventually("two leases", || leases().filter(|&leases| leases == 2));
    worker.signal("INT");
    eventually("the unstarted unit to come back", || leases().filter(|&leases| leases == 1));
    assert!(worker.is_running());
    worker.signal("INT");
    assert_eq!((worker.wait().status, leases()), (Some(130), None));

    let mut worker = sandbox.worker(&farm, "w");
    eventually("two leases", || leases().filter(|&leases| leases == 2));
    worker.signal("TERM");
    assert_eq!((worker.wait().status, leases()), (Some(0), None));
}

#[test]
fn one_ctrl_c_lets_a_worker_finish_its_unit() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--spot-checks 0");
    let mut worker = sandbox.worker(&farm, "w");
    sandbox.run(&format!("perft 6 --split 1 --unit-size 66 --detach {}", farm.at)).succeeded();
    eventually("a lease", || {
        let workers = sandbox.json(&format!("workers {}", farm.at));
        (workers["workers"][0]["sessions"][0]["leases"] == 1).then_some(())
    });
    std::thread::sleep(Duration::from_millis(200));
    worker.signal("INT");
    assert_eq!(worker.wait().status, Some(130));
    assert_eq!(
        sandbox.json(&format!("jobs show 1 {}", farm.at))["outcome"]["perft"]["nodes"],
        PERFT_6
    );
}

#[test]
fn a_unit_that_fails_everywhere_fails_its_job_alone() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = ScriptedWorker::join(&farm.url, "w").keep_going(Script::FailsAtDepth(2));
    let mut doomed = sandbox.start(&format!("perft 3 {}", farm.at));
    sandbox.run(&format!("perft 5 {}", farm.at)).counted(PERFT_5);
    doomed.wait().refused(3, "was tried 5 times, last by w: out of luck");
}

#[test]
fn a_full_disk_is_a_clear_exit_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let mut limited = Command::new("sh");
    // Past this size a write fails, as it does on a full disk.
    let script = "trap '' XFSZ; ulimit -f 2400; exec \"$0\" perft 6 --method tree --store s";
    limited.env_clear().args(["-c", script, QFARM]);
    let ended = sandbox.spawn(limited).wait();
    ended.refused(3, "cannot use the store s: File too large");
    assert_eq!(ended.out, "");
    let rerun = sandbox.json("perft 6 --method tree --store s");
    assert_eq!(rerun["nodes"], PERFT_6);
    assert!(rerun["units_reused"].as_u64().unwrap() > 50, "{rerun}");
}

#[test]
fn a_disk_that_fills_at_any_moment_ends_the_command() {
    for blocks in [1, 3, 8, 30, 100, 200] {
        let sandbox = Sandbox::new();
        let mut limited = Command::new("sh");
        let script =
            format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" analyze --depth 4 --store s");
        limited.env_clear().args(["-c", &script, QFARM]);
        sandbox.spawn(limited).wait().refused(3, "File too large");
    }
}
