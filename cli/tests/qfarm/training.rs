//! `selfplay`, `train` and `evolve`, and the network that comes of them.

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

#[test]
fn self_play_on_any_board_gives_a_row_for_each_position() {
    let sandbox = Sandbox::new();
    let command = "selfplay 5 --nodes 50 --board 4x5 --walls 2";
    let played = sandbox.json(&format!("{command} --out games.tsv"));
    sandbox
        .run("train games.tsv --out x.net")
        .refused(2, "line 2: a network is for 9x9, and the game is on 4x5");
    sandbox.run(&format!("{command} --out rows.npy")).succeeded();

    let file = fs::read(sandbox.path("rows.npy")).unwrap();
    let (header, rows) = file.split_at(10 + usize::from(u16::from_le_bytes([file[8], file[9]])));
    let plies = played["plies"].as_u64().unwrap() as usize;
    assert!(
        header.len() % 64 == 0
            && String::from_utf8_lossy(header).contains(&format!("'shape': ({plies},)"))
    );
    let rows = Vec::from_iter(rows.chunks_exact(17 + 2 * 4 * 3));
    assert_eq!(rows.len(), plies);
    // Game 0, ply 0, Player 1 to move, the pawns on c1 and c5, and two walls each.
    assert_eq!(rows[0][..11], [0, 0, 0, 0, 0, 0, 0, 2, 18, 2, 2]);
    let wins = played["player1_wins"].as_u64().unwrap() as usize;
    assert_eq!(rows.iter().filter(|row| row[4..7] == [0; 3] && row[40] == 1).count(), wins);
    for row in rows {
        assert_eq!(
            row[11..35].iter().sum::<u8>() + row[9] + row[10],
            4,
            "the walls are on the board or in hand"
        );
    }
}

#[test]
fn a_training_gives_one_network_through_kills_and_on_a_farm() {
    let sandbox = Sandbox::new();
    // From nothing, the first candidate is hopeless; beside a network that knows nothing, it is not.
    let small = "--games 24 --nodes 30 --trial-games 8 --trial-nodes 30 --seed 3";
    let hopeless =
        sandbox.run(&format!("evolve --from routes --rounds 1 {small} --out none.net --no-store"));
    hopeless.refused(3, "no network has beaten the routes yet");
    assert!(hopeless.out.contains("rejected") && !sandbox.path("none.net").exists());

    sandbox.write_untrained_network("blank.net", 0);
    let small = format!("{small} --from blank.net");
    let command = format!("evolve --rounds 4 --rate 0.05 {small}");
    for units in [2, 7, 15] {
        let mut run = sandbox.start(&format!("{command} --threads 1 --out broken.net"));
        eventually("the store to be held", || sandbox.path("home").exists().then_some(()));
        sandbox.progress(1, "", units);
        run.kill();
    }
    let resumed = sandbox.json(&format!("{command} --out broken.net"));
    assert!(
        resumed["units_reused"].as_u64() >= Some(15) && resumed["promotions"].as_u64() > Some(0),
        "{resumed}"
    );
    assert_eq!(
        sandbox.json("analyze --depth 1 --evaluation broken.net")["version"],
        resumed["version"]
    );

    let farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    sandbox.run(&format!("{command} --detach {}", farm.at)).succeeded();
    let whole = sandbox.json(&format!("{command} --out whole.net {}", farm.at));
    assert_eq!([&whole["rounds"], &whole["version"]], [&resumed["rounds"], &resumed["version"]]);

    // More rounds carry on, though the states of the earlier studies are gone.
    sandbox.run("store prune").succeeded();
    let more = sandbox.json(&format!("evolve --rounds 5 --rate 0.05 {small} --out more.net"));
    assert_eq!(more["rounds"][3], resumed["rounds"][3]);
    assert!(more["units_reused"].as_u64() >= Some(4 * 6), "{more}");
    sandbox.run("store check").succeeded();
    sandbox.run("verify 1").succeeded();
}
