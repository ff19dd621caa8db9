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
