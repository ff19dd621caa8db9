//! Jobs and workers under an operator's hand, and commands that share a store.

use crate::harness::{PERFT_5, PERFT_6, Sandbox, eventually};

#[test]
fn a_detached_job_is_paused_resumed_cancelled_and_removed() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("");
    let at = farm.at.clone();
    let jobs = |words: &str| sandbox.run(&format!("jobs {words} {at}"));
    assert_eq!(sandbox.run(&format!("perft 5 --detach --priority low {at}")).succeeded(), "1\n");
    eventually("the plan", || jobs("list").out.contains("waiting for workers  low").then_some(()));
    jobs("remove 1").refused(2, "cancel it first");
    assert_eq!(jobs("pause 1").succeeded(), "job 1 is paused\n");

    farm.restart(&sandbox);
    let _worker = sandbox.worker(&farm, "w");
    sandbox.run(&format!("perft 2 {at}")).counted("16677");
    let paused = jobs("show 1 --json").json();
    assert!(paused["state"] == "paused" && paused["tally"]["units_done"] == 0, "{paused}");

    let mut waiting = sandbox.start(&format!("jobs wait 1 {at}"));
    waiting.log_after("paused");
    jobs("cancel 1").succeeded();
    waiting.wait().refused(3, "job 1 is cancelled");
    assert_eq!(jobs("priority 1 high --json").json()["priority"], "high");
    jobs("resume 1").succeeded();
    jobs("wait 1").counted(PERFT_5);
    jobs("pause 1").refused(2, "has ended");
    jobs("remove 1").succeeded();
    jobs("show 1").refused(2, "there is no job 1");
}

#[test]
fn a_small_job_is_not_stuck_behind_an_endless_one() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = sandbox.worker(&farm, "w");
    // One with quick units, and one whose units take days.
    for (job, depth) in [(1, 8), (3, 13)] {
        sandbox.run(&format!("perft {depth} --method tree --detach {}", farm.at)).succeeded();
        eventually("the plan", || {
            (sandbox.json(&format!("jobs show {job} {}", farm.at))["activity"] == "computing")
                .then_some(())
        });
        let (line, nodes) = if depth == 8 { ("4", "247569030") } else { ("5", PERFT_5) };
        sandbox.run(&format!("perft {line} {}", farm.at)).counted(nodes);
    }
}

#[test]
fn a_blocked_worker_gets_nothing_and_is_told_so() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 2s");
    sandbox.run(&format!("workers block w {}", farm.at)).succeeded();
    let worker = sandbox.worker(&farm, "w");
    let mut client = sandbox.start(&format!("perft 3 {}", farm.at));
    worker.log_after("idle: blocked by an operator");
    client.log_after("waiting for workers");
    sandbox.run(&format!("workers unblock w {}", farm.at)).succeeded();
    client.wait().counted("2062264");
    sandbox.run(&format!("workers unblock w {}", farm.at)).refused(2, "no worker named w");
}

#[test]
fn a_second_command_works_through_the_holder_and_takes_over_from_it() {
    let sandbox = Sandbox::new();
    // Longer than a socket's address may be.
    let store = format!("--store {}", "deep/".repeat(30));
    let mut holder = sandbox.start(&format!("perft 9 --method tree --threads 1 {store}"));
    holder.log_after("job 1");
    sandbox.run(&format!("perft 3 {store}")).counted("2062264");
    sandbox
        .run(&format!("coordinator --listen 127.0.0.1:0 {store}"))
        .refused(3, "is held by another qfarm process");

    let mut guest = sandbox.start(&format!("perft 6 --method tree {store}"));
    sandbox.progress(3, &store, 1);
    assert!(holder.is_running() && guest.is_running());
    holder.kill();
    guest.wait().counted(PERFT_6);
    assert_eq!(sandbox.json(&format!("jobs show 1 {store}"))["activity"], "none");
}

#[test]
fn a_command_computes_for_a_holder_that_has_no_workers() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    sandbox.run("perft 5 --method tree --store farm").counted(PERFT_5);
    assert_eq!(sandbox.json(&format!("perft 5 {}", farm.at))["units_reused"], 18);
}

#[test]
fn jobs_are_named_by_their_moves_filtered_and_cancelled_together() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let run = |words: &str| sandbox.run(&format!("{words} {}", farm.at));
    for question in
        ["perft 3 e2 e8 e3v", "analyze c2 --board 5x5 --walls 9", "perft 18", "perft 40 --walls 1"]
    {
        run(&format!("{question} --detach")).succeeded();
    }
    let listed = run("jobs").succeeded();
    assert!(listed.contains("perft 3 from e2 e8 e3v\n"), "{listed}");
    assert!(listed.contains("analysis of c2 after the start of 5x5 with 9 walls"), "{listed}");
    eventually("a forecast", || {
        run("jobs show 3").out.contains("Time left:  roughly").then_some(())
    });
    run("jobs cancel 1 9 3").refused(2, "there is no job 9");
    let ids = |filter: &str| {
        let jobs = run(&format!("jobs {filter} --json")).json()["jobs"].take();
        qfarm_proto::words(jobs.as_array().unwrap().iter().map(|job| &job["id"]))
    };
    assert_eq!(
        [ids("--state cancelled"), ids("list --state running --kind perft,solve")],
        ["1 3", "4"]
    );
    eventually("the slices", || {
        (run("jobs show 4 --json").json()["tally"]["units"] == 129).then_some(())
    });
}

#[test]
fn a_long_name_is_shortened_and_stays_its_own() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _workers = ["1", "2"].map(|end| sandbox.worker(&farm, &("node.".repeat(20) + end)));
    let workers = sandbox.json(&format!("workers {}", farm.at))["workers"].take();
    let [first, second] = [0, 1].map(|at| workers[at]["standing"]["name"].as_str().unwrap());
    assert!(first != second && first.len() == 64 && first.starts_with("node.node."), "{workers}");
}
