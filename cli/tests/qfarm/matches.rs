//! `match`, between qfarm's own searches and against engines that misbehave.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{QFARM, Sandbox, eventually};

pub(crate) const SMALL: &str = "--board 5x5 --walls 3";

/// A shell script that speaks just enough of two protocols, and does `on_go` when asked for a move.
pub(crate) fn script(sandbox: &Sandbox, on_go: &str) -> &'static str {
    let text = format!(
        "PATH=/usr/bin:/bin\necho $$ >> started\nwhile read -r word rest; do echo \"$word $rest\" >> heard\n\
         case $word in uci) echo option name Weights type string; echo uciok;; isready) echo readyok;; position) echo ready 0;;\n\
         go) {on_go};; esac; done\n"
    );
    fs::write(sandbox.path("engine.sh"), text).unwrap();
    "/bin/sh engine.sh"
}

pub(crate) fn lines_of(sandbox: &Sandbox, file: &str) -> Vec<String> {
    fs::read_to_string(sandbox.path(file)).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn all_have_ended(sandbox: &Sandbox) {
    let is_alive = |id: &String| {
        let stat = fs::read_to_string(Path::new("/proc").join(id).join("stat"));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    };
    eventually("the engines to end", || {
        (!lines_of(sandbox, "started").iter().any(is_alive)).then_some(())
    });
}

#[test]
fn the_score_is_that_of_the_records_and_each_opening_has_both_colours() {
    let sandbox = Sandbox::new();
    let engines = "'qfarm --name deep{ --depth 6' 'qfarm --name shallow --depth 1'";
    let result = sandbox.json(&format!("match {engines} --games 12 {SMALL} --out games.txt"));
    let games = sandbox.json("show games.txt")["games"].take();
    let mut wins = 0;
    for (number, game) in games.as_array().unwrap().iter().enumerate() {
        let is_first = game["title"].as_str().unwrap().contains("deep{ against shallow");
        assert_eq!(is_first, number % 2 == 0, "{game}");
        assert_eq!(
            game["moves"].as_array().unwrap()[..2],
            games[number ^ 1]["moves"].as_array().unwrap()[..2]
        );
        wins += u32::from(game["winner"] == if is_first { 1 } else { 2 });
    }
    assert!(result["games"] == 12 && result["wins"] == wins && wins > 6, "{result}");
    let [low, score, high] =
        [&result["score_interval"][0], &result["score"], &result["score_interval"][1]]
            .map(Value::as_f64);
    assert!(low < score && score <= high, "{result}");

    let more = sandbox.run(&format!("match {engines} --games 14 {SMALL}"));
    assert!(
        more.err.contains("12 of them from the store") && more.out.contains("\nElo: +"),
        "{more:?}"
    );
    sandbox.run("store check").succeeded();
    sandbox.run("verify 1").refused(2, "is a match");
}

#[test]
fn endless_games_are_draws_and_a_file_gives_the_openings() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("openings.txt"), "1. e2 e8\r\n1. a1h\r\n").unwrap();
    let result = sandbox
        .json("match qfarm qfarm --depth 1 --max-plies 5 --openings openings.txt --out games.txt");
    assert_eq!(
        [&result["draws"], &result["elo"], &result["pairs"]],
        [&json!(4), &json!(0.0), &json!([0, 0, 2, 0, 0])]
    );
    let last = lines_of(&sandbox, "games.txt").pop().unwrap();
    assert!(
        last.starts_with("a1h ") && last.ends_with(" 1/2-1/2") && last.split(' ').count() == 6,
        "{last}"
    );
}

#[test]
fn a_sequential_test_ends_the_match_either_way() {
    let sandbox = Sandbox::new();
    let weak = "'qfarm --method mcts --nodes 1'";
    let strong = "'qfarm --depth 4'";
    for (engines, verdict) in
        [(format!("{strong} {weak}"), "H1"), (format!("{weak} {strong}"), "H0")]
    {
        let result = sandbox
            .json(&format!("match {engines} --sprt -50,50 --games 100 --board 7x7 --walls 5"));
        assert!(
            result["sprt"]["verdict"] == verdict && result["games"].as_u64() < Some(60),
            "{result}"
        );
    }
}

#[test]
fn outside_engines_play_through_uci_ugi_and_qtp() {
    let sandbox = Sandbox::new();
    let uci = format!("ugi --option Hash=1 {QFARM} engine");
    let qtp = format!("qtp {QFARM} engine --protocol qtp --game-time 100ms");
    let result = sandbox.json(&format!("match '{uci}' '{qtp}' --depth 3 --games 4 {SMALL}"));
    assert!(result["games"] == 4 && result["forfeits"] == json!([]), "{result}");
    // Through the protocol it is the same engine, so every pair is even.
    let mirror = sandbox.json(&format!("match qfarm 'uci {QFARM} engine' --nodes 500 --games 4"));
    assert_eq!(mirror["pairs"], json!([0, 0, 2, 0, 0]), "{mirror}");
}

#[test]
fn a_fault_loses_the_game_and_is_reported() {
    for (on_go, fault, reason) in [
        ("echo bestmove e5", "illegal", "e5"),
        ("echo bestmove '(none)'", "illegal", "is not a move"),
        (
            "echo out of ideas >&2; exit 7",
            "crash",
            "exit status: 7) before it answered 'go': out of ideas",
        ),
        ("sleep 999 & echo $! >> started; exit", "crash", "it ended"),
        ("sleep 999 & echo $! >> started; wait", "timeout", "did not answer 'go' within 2.00 s"),
        ("yes info", "timeout", "did not answer"),
    ] {
        let sandbox = Sandbox::new();
        fs::write(sandbox.path("openings.txt"), "e2 e8").unwrap();
        let engine = script(&sandbox, on_go);
        let timeout = if fault == "timeout" { 2 } else { 60 };
        let command = format!(
            "match 'titanium {engine}' 'qfarm --depth 1' --openings openings.txt --timeout {timeout} --threads 2"
        );
        let result = sandbox.json(&command);
        assert_eq!([&result["losses"], &result["engines"][0]["forfeits"]], [2, 2], "{result}");
        let forfeit = &result["forfeits"][1];
        assert!(forfeit["fault"] == fault && forfeit["ply"] == 4, "{result}");
        assert!(forfeit["reason"].as_str().unwrap().contains(reason), "{result}");
        assert!(
            sandbox
                .run(&command)
                .succeeded()
                .contains("game 2, ply 4: /bin/sh engine.sh loses by a")
        );
        let heard = lines_of(&sandbox, "heard");
        assert!(
            ["position e2 e8", "go 0.1"].iter().all(|line| heard.contains(&line.to_string())),
            "{heard:?}"
        );
        all_have_ended(&sandbox);
    }
}

#[test]
fn a_killed_match_resumes_and_a_changed_engine_starts_anew() {
    let sandbox = Sandbox::new();
    // It stalls at its fifth game, until it is let go.
    let on_go = "echo >> asked; while [ $(wc -l < asked) -gt 4 ] && [ ! -e free ]; do sleep 0.05; done; echo bestmove";
    let command =
        format!("match 'uci {}' qfarm --depth 1 --games 8 --threads 1", script(&sandbox, on_go));
    let mut run = sandbox.start(&command);
    eventually("the fifth game", || (lines_of(&sandbox, "asked").len() == 5).then_some(()));
    sandbox.progress(1, "", 4);
    run.signal("INT");
    let ended = run.wait();
    assert!(ended.status == Some(130) && ended.out.contains("Score: 0.0%"), "{ended:?}");
    all_have_ended(&sandbox);
    sandbox.run("jobs wait 1").refused(2, "repeat its `qfarm match`");

    fs::write(sandbox.path("free"), "").unwrap();
    let resumed = sandbox.json(&command);
    assert_eq!([&resumed["units_reused"], &resumed["losses"]], [4, 8]);
    assert_eq!(lines_of(&sandbox, "asked").len(), 9);
    script(&sandbox, "echo bestmove rebuilt");
    assert_eq!(sandbox.json(&command)["units_reused"], 0);
}

#[test]
fn a_replaced_file_stops_the_match_and_forfeits_nothing() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _idle = sandbox.worker(&farm, "idle");
    fs::write(sandbox.path("weights"), "old").unwrap();
    let engine = script(
        &sandbox,
        "grep -q moves heard && echo new > next && mv next weights; echo bestmove",
    );
    let command = format!(
        "match qfarm 'uci --option Weights=weights {engine}' --depth 1 --games 4 --threads 1 {}",
        farm.at
    );
    sandbox.run(&command).refused(3, "weights was replaced during the match");
    assert_eq!(sandbox.json(&format!("jobs show 1 {}", farm.at))["tally"]["units_done"], 1);
}

#[test]
fn a_match_resumes_though_its_command_names_what_its_engine_writes() {
    let sandbox = Sandbox::new();
    let engine = script(&sandbox, "echo >> $1; echo bestmove");
    fs::write(sandbox.path("weights"), "old").unwrap();
    let command = format!("match qfarm 'uci {engine} thoughts heard weights' --depth 1 --games 2");
    assert_eq!([0, 1].map(|_| sandbox.json(&command)["units_reused"].take()), [0, 2]);
    fs::write(sandbox.path("weights"), "new").unwrap();
    assert_eq!(sandbox.json(&command)["units_reused"], 0);
}

#[test]
fn engines_end_with_a_qfarm_that_is_hung_up_on_or_killed() {
    for signal in ["HUP", "KILL"] {
        let sandbox = Sandbox::new();
        let engine = script(&sandbox, "sleep 999 & echo $! >> started; touch stuck; wait");
        let mut run =
            sandbox.start(&format!("match 'uci {engine}' qfarm --depth 1 --games 2 --no-store"));
        eventually("the engine to hang", || sandbox.path("stuck").exists().then_some(()));
        run.signal(signal);
        run.wait();
        all_have_ended(&sandbox);
    }
}

#[test]
fn an_engine_of_qtp_may_spell_a_wall_as_one_word() {
    let sandbox = Sandbox::new();
    let engine = "while read -r verb colour mv way; do echo $verb $mv >> heard; case $verb$way in\n\
                  playwall?*) echo '? syntax error';; genmove) echo = a1v;; *) echo =;; esac; done";
    fs::write(sandbox.path("engine.sh"), engine).unwrap();
    fs::write(sandbox.path("opening"), "e2 d3h").unwrap();
    let result = sandbox.json("match 'qtp /bin/sh engine.sh' qfarm --depth 1 --openings opening --max-plies 3 --out games");
    assert_eq!(result["forfeits"], json!([]));
    assert!(lines_of(&sandbox, "heard").contains(&"playwall d6h".into()));
    assert_eq!(sandbox.json("show games")["moves"], json!(["e2", "d3h", "a8v"]));
}

#[test]
fn a_suspended_match_blames_no_engine() {
    let sandbox = Sandbox::new();
    let engine = script(&sandbox, "until [ -e free ]; do sleep 0.05; done; echo bestmove");
    let mut run = sandbox.start(&format!(
        "match qfarm 'uci {engine}' --depth 1 --games 2 --threads 1 --timeout 3 --json"
    ));
    eventually("a move to be asked for", || {
        lines_of(&sandbox, "heard").contains(&"go depth 1".into()).then_some(())
    });
    run.signal("STOP");
    std::thread::sleep(std::time::Duration::from_millis(3100));
    run.signal("CONT");
    fs::write(sandbox.path("free"), "").unwrap();
    assert_eq!(run.wait().json()["forfeits"][0]["fault"], "illegal");
}

#[test]
fn an_imported_match_counts_the_games_that_the_store_keeps() {
    let sandbox = Sandbox::new();
    let engine = script(&sandbox, "read -r move < move; echo bestmove $move");
    for (store, games, mv) in [("a", 2, "one"), ("b", 4, "two")] {
        fs::write(sandbox.path("move"), mv).unwrap();
        let command = format!("match qfarm 'uci {engine}' --depth 1 --games {games}");
        sandbox.run(&format!("{command} --store {store}")).succeeded();
    }
    sandbox.run("store export b.jsonl --store b").succeeded();
    sandbox.run("store import b.jsonl --store a").succeeded();
    assert_eq!(sandbox.json("store check --store a")["jobs_replayed"], 2);
    let forfeits = sandbox.json("jobs wait 2 --store a")["forfeits"].take();
    let says = |game: usize, mv| forfeits[game]["reason"].as_str().unwrap().contains(mv);
    assert!(says(0, "one") && says(3, "two"), "{forfeits}");
}

#[test]
fn a_farm_plays_its_own_games_but_never_runs_a_command() {
    let here = Sandbox::new();
    let there = Sandbox::new();
    let farm = there.coordinator("");
    let _worker = there.worker(&farm, "far");
    let at = &farm.at;
    let workers =
        |job: u32| here.json(&format!("jobs show {job} {at}"))["tally"]["contributions"].take();
    here.run(&format!("match qfarm 'qfarm --method mcts' --nodes 300 --games 2 {at}")).succeeded();
    assert_eq!(workers(1)[0]["worker"], "far");

    // The same command would work where the coordinator and the worker run.
    let engine = [&there, &here]
        .map(|sandbox| script(sandbox, "[ -e free ] || sleep 999; echo bestmove"))[0];
    let command = format!("match qfarm 'uci {engine}' --depth 1 --games 2 --threads 1 {at}");
    let mut run = here.start(&command);
    eventually("a move to be asked for", || {
        lines_of(&here, "heard").contains(&"go depth 1".into()).then_some(())
    });
    run.signal("INT");
    run.wait().refused(130, "the same command carries on");
    assert_eq!(here.json(&format!("jobs show 2 {at}"))["activity"], "waiting_for_workers");
    // Nor does another match of the same engines take these games.
    fs::write(here.path("free"), "").unwrap();
    here.run(&format!("{command} --seed 1")).succeeded();
    assert_eq!(here.json(&format!("jobs show 2 {at}"))["tally"]["units_done"], 0);

    assert_eq!(here.json(&command)["wins"], 2);
    assert!(workers(2)[0]["worker"] != "far" && !there.path("started").exists());
    here.run(&format!("{command} --detach")).refused(2, "outside engines run only here");
}

#[test]
fn bad_input_is_refused_before_any_game() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("won.txt"), "b2 a3 b3").unwrap();
    for (line, reason) in [
        ("qfarm ./engine", "it must start with qfarm, or with the protocol"),
        ("qfarm 'qfarm --nodez 5'", "the engine 'qfarm --nodez 5': unexpected argument '--nodez'"),
        ("qfarm uci", "<COMMAND>"),
        ("qfarm 'uci ./nowhere'", "./nowhere does not start: it cannot be run: No such file"),
        ("qfarm 'qtp /bin/sh -c exit'", "does not start: it ended"),
        ("qfarm 'qtp x' --board 5x7", "square board"),
        ("qfarm 'titanium x' --depth 3", "either --movetime or --nodes"),
        (
            &format!("qfarm 'uci --option Hsah=1 {QFARM} engine'"),
            "it has no option Hsah; it has Threads",
        ),
        (
            &format!("qfarm 'ugi --option Threads=0 {QFARM} engine'"),
            "a whole number from 1 up to 1024",
        ),
        (&format!("qfarm 'uci --option Seed=x {QFARM} engine'"), "answered its options with"),
        ("qfarm qfarm --movetime 10", "it needs a unit"),
        ("qfarm qfarm --games 7", "must be even"),
        ("qfarm qfarm --games 2 --sprt 5,0", "two rising leads"),
        ("qfarm qfarm --games 2 --max-plies 2", "opening 1: it is as long as a game may be"),
        ("qfarm qfarm --board 3x3 --openings won.txt", "opening 1: the game is over"),
        ("qfarm qfarm --board 3x3 --openings won.txt --out won.txt", "would overwrite"),
    ] {
        sandbox.run(&format!("match {line}")).refused(2, reason);
    }
    assert!(!sandbox.path("home").exists());
}
