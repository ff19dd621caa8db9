//! Workers that lie, garble, or share a bug.

use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Counts, TaskResult};
use qfarm_rules::RULES_VERSION;

use crate::harness::{PERFT_5, Sandbox};
use crate::scripted_worker::{Script, ScriptedWorker};

#[test]
fn verify_outvotes_a_liar_and_corrects_its_finished_jobs() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--spot-checks 0");
    let at = &farm.at;
    let _liar = ScriptedWorker::join(&farm.url, "liar").keep_going(Script::Lies);
    assert_ne!(sandbox.json(&format!("perft 5 {at}"))["nodes"], PERFT_5);
    assert_ne!(sandbox.json(&format!("perft 3 {at}"))["nodes"], "2062264");

    let _honest = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    let verified = sandbox.run(&format!("verify 1 {at}"));
    verified.refused(1, &format!("is corrected to {PERFT_5}"));
    assert_eq!(verified.out, format!("Nodes searched: {PERFT_5}\n"));
    sandbox.run(&format!("jobs wait 2 {at}")).counted("2062264");

    let shown = sandbox.run(&format!("jobs show 1 {at}")).succeeded();
    assert!(shown.contains("100% (18 units a second way by another worker)"), "{shown}");
    assert!(shown.contains("liar outvoted by") && !shown.contains("\nliar "), "{shown}");
    let workers = sandbox.json(&format!("workers {at}"));
    let quarantined = |at: usize| &workers["workers"][at]["standing"]["quarantined"];
    assert_eq!([quarantined(0), quarantined(1), quarantined(2)], [false, false, true]);
    sandbox.run(&format!("store check {at}")).succeeded();

    // In a copy of the store the liar's answers are as void as here.
    sandbox.run(&format!("store export all.jsonl {at}")).succeeded();
    sandbox.run("store import all.jsonl --store copy").succeeded();
    sandbox.run("jobs remove 2 --store copy").succeeded();
    sandbox.run("perft 3 --store copy").counted("2062264");
}

#[test]
fn a_spot_check_catches_a_new_liar_beside_one_honest_worker() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let liar = ScriptedWorker::join(&farm.url, "liar");
    let mut client = sandbox.start(&format!("perft 5 {}", farm.at));
    let lies = liar.compute(liar.lease(), Script::Lies);
    // Paused, so that the honest worker cannot finish the job before the first lie is in.
    sandbox.run(&format!("jobs pause 1 {}", farm.at)).succeeded();
    let _honest = sandbox.worker(&farm, "honest");
    assert!(liar.report(lies).iter().all(|receipt| receipt == "stored"));
    sandbox.run(&format!("jobs resume 1 {}", farm.at)).succeeded();
    let _liar = liar.keep_going(Script::Lies);
    let ended = client.wait();
    ended.counted(PERFT_5);
    assert!(ended.err.contains("worker liar was outvoted"), "{ended:?}");
}

#[test]
fn a_bug_that_workers_share_is_a_dispute() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 5s");
    let _workers = ["a", "b"]
        .map(|name| ScriptedWorker::join(&farm.url, name).keep_going(Script::SecondWayMisses(3)));
    let ended = sandbox.run(&format!("perft 4 --board 4x4 --verify {}", farm.at));
    ended.refused(1, "The smallest position that shows it is perft 1 from");
    assert_eq!(ended.out, "");

    let job = sandbox.json(&format!("jobs show 1 {}", farm.at));
    assert!(job["state"] == "disputed" && job["outcome"].is_null(), "{job}");
    let found = &job["dispute"]["count"];
    let legal = sandbox.json(&format!("show --board 4x4 --fen {}", found["fen"]))["legal"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!([&found["first"], &found["second"]], [&legal.to_string(), &(legal - 1).to_string()]);
    assert!(!sandbox.run(&format!("workers {}", farm.at)).succeeded().contains("quarantined"));
}

#[test]
fn answers_that_come_twice_malformed_or_unasked_change_nothing() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--spot-checks 0");
    let [worker, stranger] = ["w", "stranger"].map(|name| ScriptedWorker::join(&farm.url, name));
    let mut client = sandbox.start(&format!("perft 5 {}", farm.at));
    let tasks = worker.lease();
    let [good, lie] = [Script::Honest, Script::Lies]
        .map(|script| worker.compute(tasks.clone(), script).remove(0));

    let mut never_leased = lie.clone();
    never_leased.ticket.as_mut().unwrap().unit = 17;
    let malformed =
        TaskResult { result: Some(Reported::Answer(Counts::new(&[1]).into())), ..good.clone() };
    assert_eq!(stranger.report(vec![lie.clone()]), ["refused"]);
    let receipts = worker.report(vec![
        never_leased,
        malformed,
        TaskResult::default(),
        good.clone(),
        good,
        lie,
    ]);
    assert_eq!(receipts, ["refused", "refused", "unneeded", "stored", "stored", "refused"]);

    // The units that `w` still holds go to two workers that share its name.
    let _twins = ["w", "w"].map(|name| sandbox.worker(&farm, name));
    client.wait().counted(PERFT_5);
}

#[test]
fn a_worker_must_pass_the_self_test_by_the_same_rules() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--lease 1s");
    for (name, version, script, reason) in [
        ("w", RULES_VERSION, Script::Lies, "failed its self-test"),
        ("w", RULES_VERSION + 1, Script::Honest, "of the rules"),
        ("coordinator", RULES_VERSION, Script::Honest, "is taken"),
        ("a\u{1b}[2J", RULES_VERSION, Script::Honest, "1 to 64 letters"),
    ] {
        let refusal = ScriptedWorker::try_join(&farm.url, name, version, script).err().unwrap();
        assert!(refusal.message().contains(reason), "{refusal}");
    }
    assert_eq!(sandbox.worker(&farm, "w").log_after("idle: "), "no job is running");
}

#[test]
fn verify_on_one_machine_says_that_it_is_one() {
    let sandbox = Sandbox::new();
    sandbox.run("perft 5 --method tree").counted(PERFT_5);
    let ended = sandbox.run("verify 1");
    ended.counted(PERFT_5);
    assert!(ended.err.contains("100% (18 units a second way by the same worker)"), "{ended:?}");
    assert_eq!(sandbox.json("perft 5 --method tree --verify")["units_reused"], 18);
}
