//! `solve --certificate` and `check`.

use std::fs;
use std::io::Cursor;
use std::time::Duration;

use qfarm_rules::{Player, Position};

use super::{start, title, truth_of, with_draws};
use crate::harness::{Sandbox, eventually, testdata};
use crate::shards::{files_in, flip_a_bit_in_each};

const QUESTION: &str = "solve 4 5 4 --memory 1M --certificate";

/// Makes the certificate of `position`, and returns the winner that it proves.
fn certified(sandbox: &Sandbox, position: &Position, options: &str) -> String {
    let fen = position.fen();
    let board = position.board();
    let solved = sandbox
        .json(&format!("solve --board {board} --fen '{fen}' --certificate c --no-store {options}"));
    let checked = sandbox.json("check c");
    assert_eq!((&checked["fen"], &checked["winner"]), (&solved["fen"], &solved["winner"]));
    assert_eq!(checked["positions"], solved["certificate"]["positions"]);
    checked["winner"].as_str().unwrap().to_owned()
}

#[test]
fn both_methods_certify_what_the_plain_solver_finds() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(21);
    let mut draws = 0;
    for root in [start("2x5", 2), start("3x3", 3), start("4x3", 2), with_draws("1 3")] {
        let truth = truth_of(root);
        let with =
            |winner| Vec::from_iter(truth.keys().filter(|position| truth[position] == winner));
        let mut positions = vec![root];
        for winner in [None, Some(Player::One), Some(Player::Two)] {
            let mut alike = with(winner);
            positions.extend(random.choice(&alike).copied());
            alike.sort_by_key(|position| position.walls().len());
            positions.extend(random.choice(alike.iter().take(40)).copied());
        }
        for position in &positions {
            let winner = truth[position];
            draws += u32::from(winner.is_none());
            for method in ["retrograde", "proof"].iter().take(1 + usize::from(winner.is_some())) {
                assert_eq!(
                    certified(&sandbox, position, &format!("--method {method}")),
                    title(winner)
                );
            }
        }
    }
    assert!(draws >= 2);
}

#[test]
fn the_published_draw_and_a_win_with_full_hands_are_certified() {
    let sandbox = Sandbox::new();
    let published = fs::read_to_string(testdata("solved.tsv")).unwrap();
    assert!(published.lines().any(|row| row.starts_with("8x3\t2\t2\t2\tD")), "{published}");
    sandbox.run("solve 8 3 3 --certificate c").succeeded();
    assert_eq!(sandbox.run("check c").succeeded(), "width=8 height=3 walls=3 winner=Draw\n");

    // No wall fits between e8 and e9, and no retrograde solve fits anywhere.
    let position =
        Position::from_fen("9x9".parse().unwrap(), " / d8e8 / e8 a5 / 10 10 / 2").unwrap();
    assert_eq!(certified(&sandbox, &position, ""), "Player1");
}

#[test]
fn kills_flipped_bits_and_a_farm_change_no_byte() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{QUESTION} undisturbed --no-store")).succeeded();
    let undisturbed = fs::read(sandbox.path("undisturbed")).unwrap();
    assert_eq!(sandbox.json("check undisturbed")["winner"], "Player1");

    let command = format!("{QUESTION} c --store s --threads 1 --json");
    let blobs = sandbox.path("s/blobs");
    let mut random = fastrand::Rng::with_seed(21);
    let mut kills_while_certifying = 0;
    while kills_while_certifying < 5 {
        let before = files_in(&blobs).len();
        let mut solve = sandbox.start(&command);
        eventually("new blobs", || (files_in(&blobs).len() >= before + 4).then_some(()));
        std::thread::sleep(Duration::from_micros(random.u64(..5_000)));
        solve.kill();
        let units = sandbox.export("--store s");
        let is_of_claims =
            |entry: &serde_json::Value| entry["answers"]["unit"]["claims"].is_object();
        kills_while_certifying += u32::from(units.iter().any(is_of_claims));
    }
    assert!(!sandbox.path("c").exists());
    sandbox.run(&command).succeeded();
    assert!(fs::read(sandbox.path("c")).unwrap() == undisturbed);

    // Only its claims stay, and they are all that the same command needs.
    let stored = sandbox.json("jobs show 1 --store s")["outcome"]["solve"]["solutions"][0]["certificate"]["bytes"].clone();
    assert_eq!(sandbox.json("store prune --store s")["blob_bytes"], stored);
    let again = sandbox.run(&command).json();
    assert_eq!(again["units_reused"], again["units"]);
    flip_a_bit_in_each(&files_in(&blobs)[..1]);
    fs::remove_file(sandbox.path("c")).unwrap();
    sandbox.run(&command).succeeded();
    assert!(fs::read(sandbox.path("c")).unwrap() == undisturbed);

    let farm = sandbox.coordinator("");
    let _workers = ["a", "b"].map(|name| sandbox.worker(&farm, name));
    sandbox.run(&format!("{QUESTION} farmed {}", farm.at)).succeeded();
    assert!(fs::read(sandbox.path("farmed")).unwrap() == undisturbed);
}

#[test]
fn it_goes_with_kept_tables_and_with_a_check() {
    let sandbox = Sandbox::new();
    let solved = sandbox.json("solve 4 3 3 --keep --verify --certificate c");
    assert_eq!(
        (&solved["verified"], &sandbox.json("check c")["winner"]),
        (&"proof".into(), &"Player1".into())
    );
    assert_eq!(sandbox.json("solve 4 3 3 --keep --certificate c")["verified"], "proof");
    sandbox.run("solve 4 3 3 --method proof --verify --certificate c").succeeded();
    assert_eq!(
        sandbox.json("solve 4 3 3 --method proof --certificate c")["verified"],
        "retrograde"
    );
    assert_eq!(sandbox.json("lookup --board 4x3 --walls 3")["proven"], "win");
    assert_eq!(sandbox.json("store check")["problems"], serde_json::json!([]));
}

#[test]
fn a_false_or_damaged_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("solve 3 3 1 --certificate nowhere/c").refused(2, "cannot write nowhere/c");
    sandbox.run("solve 3 3 1 --certificate new/").refused(2, "cannot write new/");
    sandbox.run("solve 9 9 10 --time 50ms --certificate c").refused(3, "c is not written");
    sandbox.run("check c").refused(2, "c: No such file");
    sandbox.run("solve 3 3 1 --certificate c").succeeded();
    let whole = fs::read(sandbox.path("c")).unwrap();
    let check = |bytes: &[u8]| {
        fs::write(sandbox.path("changed"), bytes).unwrap();
        sandbox.run("check changed")
    };
    assert_eq!(check(&whole).succeeded(), "width=3 height=3 walls=1 winner=Player2\n");
    check(&whole[..whole.len() - 1]).refused(2, "it ends too soon");
    check(&[&whole[..], b"\n"].concat()).refused(2, "there are bytes after");
    let mut other_winner = whole.clone();
    other_winner[22] = 1;
    check(&other_winner).refused(1, "it is not proved that Player 1 wins ' /  / b1 b3 / 1 1 / 1'");

    let check = |bytes: &[u8]| qfarm_checker::check(Cursor::new(bytes), usize::MAX, &mut |_| {});
    for at in 0..whole.len() {
        assert!(check(&whole[..at]).is_err());
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        assert!(check(&damaged).is_err(), "byte {at}");
    }
}
