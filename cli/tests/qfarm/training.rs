//! `selfplay` and `train`, and the network that comes of them.

use std::fs;

use crate::harness::{Sandbox, eventually};

#[test]
fn killed_self_play_resumes_and_a_farm_plays_the_same_games() {
    let sandbox = Sandbox::new();
    let command = "selfplay 150 --nodes 100 --seed 3";
    let mut run = sandbox.start(&format!("{command} --threads 1 --out broken.tsv"));
    eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
    let acknowledged = sandbox.progress(1, "", 1);
    run.kill();
    let resumed = sandbox.json(&format!("{command} --out broken.tsv"));
    assert!(resumed["units_reused"].as_u64().unwrap() >= acknowledged && resumed["games"] == 150);

    let farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    sandbox.run(&format!("{command} --detach {}", farm.at)).succeeded();
    sandbox.run(&format!("{command} --out farm.tsv {}", farm.at)).succeeded();
    let [broken, whole] =
        ["broken.tsv", "farm.tsv"].map(|name| fs::read_to_string(sandbox.path(name)).unwrap());
    assert!(broken == whole && whole.lines().count() == 151);

    sandbox.run("store prune --finished").succeeded();
    sandbox.run(&format!("{command} --out broken.tsv")).refused(3, "no longer in the store");
    assert_eq!(fs::read_to_string(sandbox.path("broken.tsv")).unwrap(), whole);
}

#[test]
fn a_trained_network_reaches_workers_that_have_no_file_of_it() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay 6 --nodes 30 --verify --out games.tsv").succeeded();
    let version =
        &sandbox.json("train games.tsv --from network --rate 0.1 --out mine.net")["version"];
    let farm = sandbox.coordinator("");
    let at = &farm.at;
    let id = sandbox
        .run(&format!("analyze --depth 4 --verify --evaluation mine.net --detach {at}"))
        .succeeded();
    let local = sandbox.json("analyze --depth 4 --verify --evaluation mine.net");
    fs::remove_file(sandbox.path("mine.net")).unwrap();
    sandbox.run(&format!("store prune {at}")).succeeded();

    let _worker = sandbox.worker(&farm, "a");
    let remote = sandbox.json(&format!("jobs wait {id} {at}"));
    assert_eq!([&remote["version"], &remote["lines"]], [version, &local["lines"]]);
    assert_ne!(*version, sandbox.json("analyze --depth 1")["version"]);

    let networks =
        || sandbox.export(at).iter().filter(|entry| entry.get("network").is_some()).count();
    sandbox.run(&format!("store prune --finished {at}")).succeeded();
    assert_eq!(networks(), 1);
    sandbox.run(&format!("jobs remove {id} {at}")).succeeded();
    sandbox.run(&format!("store prune {at}")).succeeded();
    assert_eq!(networks(), 0);
}

#[test]
fn games_read_the_same_however_they_were_saved_and_bad_ones_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay 3 --nodes 30 --out games.tsv").succeeded();
    let text = fs::read_to_string(sandbox.path("games.tsv")).unwrap();
    let train = |text: String| {
        fs::write(sandbox.path("saved.tsv"), text).unwrap();
        sandbox.run("train saved.tsv --epochs 1 --out out.net")
    };
    let spreadsheet =
        format!("\u{feff}{}", text.replace('\t', ";note;").replace('\n', ";\r\n\r\n"));
    assert_eq!(train(spreadsheet).succeeded(), train(text.clone()).succeeded());
    train(format!("{text}start\te2 e7\t_ 5\n")).refused(2, "saved.tsv: line 5: ply 2");
    train(format!("{text}start\te2 e8\t_ x\n")).refused(2, "line 5: ply 2: x is not a score");
    train(format!("{text}start\te2 e8\t5\n")).refused(2, "1 scores for 2 moves");
    train("e2 e8".into()).refused(2, "line 1: it lacks a column");
    train("start\te2\t_".into()).refused(2, "no scored position");
    sandbox.run("train games.tsv --out games.tsv").refused(2, "would overwrite");
    sandbox.run("selfplay 1 --out out.net").refused(2, "would overwrite the network out.net");
    sandbox.run("train games.tsv --out x.net --from games.tsv").refused(2, "not a qfarm network");
}
