//! `match` with clocks, with adjudication and with more than two engines; and the arena's protocol.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{QFARM, Sandbox};
use crate::http::Http;
use crate::matches::{SMALL, lines_of, script};

#[test]
fn a_round_robin_is_the_matches_of_its_pairings() {
    let sandbox = Sandbox::new();
    let engines = [
        "'qfarm --name weak --method mcts --nodes 1'",
        "'qfarm --name fair --depth 2'",
        "'qfarm --name strong --depth 8'",
    ];
    let all =
        sandbox.json(&format!("match {} --games 10 {SMALL} --out games.txt", engines.join(" ")));
    let mut points = [0.0; 3];
    for (pairing, [first, second]) in [[0, 1], [0, 2], [1, 2]].into_iter().enumerate() {
        let alone = sandbox
            .json(&format!("match {} {} --games 10 {SMALL}", engines[first], engines[second]));
        assert_eq!(
            [&alone["units_reused"], &alone["pairs"]],
            [&json!(10), &all["pairings"][pairing]["pairs"]]
        );
        let of_first = alone["wins"].as_f64().unwrap() + alone["draws"].as_f64().unwrap() / 2.0;
        points[first] += of_first;
        points[second] += 10.0 - of_first;
    }
    let standings = all["standings"].as_array().unwrap();
    let column = |field: &str| Value::from_iter(standings.iter().map(|row| row[field].clone()));
    assert_eq!(column("name"), json!(["strong", "fair", "weak"]));
    assert_eq!(
        [column("points"), column("games")],
        [json!([points[2], points[1], points[0]]), json!([20, 20, 20])]
    );
    assert!(standings[0]["elo"].as_f64() > standings[0]["elo_interval"][0].as_f64());
    assert_eq!(sandbox.json("show games.txt")["games"].as_array().unwrap().len(), 30);

    let gauntlet =
        sandbox.run(&format!("match {} --games 10 {SMALL} --gauntlet", engines.join(" ")));
    assert!(
        gauntlet.err.contains("20 games")
            && gauntlet.succeeded().contains("POINTS  GAMES  FORFEITS  v 1"),
        "{gauntlet:?}"
    );
    sandbox.run("store check").succeeded();
}

#[test]
fn an_engine_is_told_both_clocks_and_loses_when_its_own_runs_out() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("openings.txt"), "e2 e8").unwrap();
    let engine = script(&sandbox, "sleep 999");
    let command = format!(
        "match 'uci --tc 0.3+0.01 {engine}' qfarm --tc 600+2 --depth 1 --openings openings.txt"
    );
    let result = sandbox.json(&format!("{command} --out games.pgn"));
    assert_eq!(result["losses"], 2);
    assert!(
        result["forfeits"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("its clock ran out; it had 300 ms"),
        "{result}"
    );
    let heard = lines_of(&sandbox, "heard");
    assert!(heard.contains(&"go wtime 300 winc 10 btime 600000 binc 2000".into()), "{heard:?}");
    // qfarm has moved in the second game, and has had its increment.
    assert!(
        heard.iter().any(|line| line.starts_with("go wtime 60")
            && !line.contains("wtime 600000")
            && line.ends_with("btime 300 binc 10")),
        "{heard:?}"
    );
    let pgn = fs::read_to_string(sandbox.path("games.pgn")).unwrap();
    for tag in
        ["[WhiteTimeControl \"0.3+0.01\"]", "[Termination \"time forfeit\"]", "[Result \"0-1\"]"]
    {
        assert!(pgn.contains(tag), "{pgn}");
    }
}

#[test]
fn pgn_has_what_each_engine_said_and_overruns_are_counted() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("openings.txt"), "e2 e8").unwrap();
    let engine = script(&sandbox, "sleep 0.1; echo info depth 7 score cp -35; echo bestmove a1h");
    let command = format!(
        "match 'uci --movetime 10ms --timeout 99 {engine}' 'qfarm --depth 2' --openings openings.txt --max-plies 4"
    );
    assert!(
        sandbox
            .run(&format!("{command} --out games.pgn"))
            .succeeded()
            .contains("overran its time in 2 of 2 moves")
    );
    assert_eq!(sandbox.json(&command)["engines"][0]["overruns"], 2);
    let pgn = fs::read_to_string(sandbox.path("games.pgn")).unwrap();
    assert!(pgn.contains("1. e2 e8 2. a1h {-0.35/7 ") && pgn.contains("/2 "), "{pgn}");
    assert_eq!(sandbox.json("show games.pgn")["games"][1]["moves"][3], "a1h");
}

#[test]
fn scores_end_a_game_only_when_that_is_asked() {
    let sandbox = Sandbox::new();
    // Player 1 is four steps ahead in a race.
    let race =
        "match qfarm qfarm --depth 4 --games 2 --walls 0 --openings race.txt --out games.txt";
    fs::write(sandbox.path("race.txt"), "e2 d9 e3 c9 e4 b9 e5 a9").unwrap();
    for (rule, ending, plies) in [
        ("", "", 15),
        ("--resign 500,2", "lost by adjudication", 13),
        ("--draw 30000,1,11", "drawn by adjudication", 11),
    ] {
        let result = sandbox.json(&format!("{race} {rule}"));
        assert_eq!([&result["pairs"], &result["forfeits"]], [&json!([0, 0, 1, 0, 0]), &json!([])]);
        let game = sandbox.json("show games.txt")["games"][0].take();
        assert!(game["title"].as_str().unwrap().ends_with(ending), "{game}");
        assert_eq!(game["moves"].as_array().unwrap().len(), plies, "{rule}");
    }
}

#[test]
fn a_farm_scales_clocks_and_draws_the_openings_that_are_not_listed() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = sandbox.worker(&farm, "a");
    let clocked = format!("match qfarm qfarm --tc 600 --depth 1 --games 2 {SMALL} {}", farm.at);
    let scales = |option: &str| sandbox.json(&format!("{clocked} {option}"))["clock_scales"].take();
    assert!(scales("")[0].as_f64() > Some(0.0));
    assert_eq!(
        ["--speed 1", "--speed 1T", "--speed off"].map(scales),
        [json!([0.05, 0.05]), json!([20.0, 20.0]), json!(null)]
    );

    let test = format!(
        "match qfarm qfarm --depth 1 --sprt 0,10 --board 2x3 --walls 0 --detach {}",
        farm.at
    );
    let job = sandbox.run(&test).succeeded();
    let ended = sandbox.json(&format!("jobs wait {job} {}", farm.at));
    assert_eq!(ended["sprt"]["verdict"], "H0");
    assert!(
        sandbox
            .run(&format!("jobs show {job} {}", farm.at))
            .succeeded()
            .contains("up to 64000 games")
    );
}

#[test]
fn the_arena_engine_answers_interleaved_games_and_says_what_is_wrong() {
    let sandbox = Sandbox::new();
    let mut engine = sandbox.start("engine --protocol arena --listen 127.0.0.1:0");
    let http = Http::at(&engine.first_line());
    assert_eq!(http.get("/").status, 200);
    let ask = |request: Value| {
        let reply = http.post("/move", "", &request);
        assert_eq!((reply.status, &*reply.media_type), (200, "application/json"));
        serde_json::from_str::<Value>(&reply.body).unwrap()
    };
    let one_step_left =
        ["e2", "d9", "e3", "c9", "e4", "b9", "e5", "a9", "e6", "a8", "e7", "a7", "e8", "a6"];
    for clock in [
        json!({ "my_ms": 0, "opp_ms": 0, "inc_ms": 0 }),
        json!({ "my_ms": 900.5, "opp_ms": 1e5, "inc_ms": 10 }),
        json!(null),
    ] {
        let win =
            ask(json!({ "moves": one_step_left, "budget_ms": 30, "clock": clock, "more": 1 }));
        assert_eq!([&win["ok"], &win["move"]], [&json!(true), &json!("e9")]);
        assert!(win["ev"].as_f64() > Some(0.99), "{win}");
        let first = ask(json!({ "moves": [], "budget_ms": 30, "clock": clock }));
        sandbox.run(&format!("show --moves {}", first["move"])).succeeded();
        assert!(first["nodes"].as_u64() > Some(0), "{first}");
    }
    let won = [&one_step_left[..], &["e9"]].concat();
    for (request, why) in [
        (json!({ "moves": ["e2", "e7"] }), "e7"),
        (json!({ "moves": won }), "won"),
        (json!({ "budget_ms": 5 }), "missing field `moves`"),
    ] {
        let refusal = ask(request);
        assert!(
            refusal["ok"] == false && refusal["error"].as_str().unwrap().contains(why),
            "{refusal}"
        );
    }
    engine.signal("INT");
    engine.wait().succeeded();
}

#[test]
fn an_arena_engine_and_one_of_ugi_play_by_their_clocks() {
    let sandbox = Sandbox::new();
    let mut engine = sandbox.start("engine --protocol arena --listen 127.0.0.1:0 --no-ponder");
    let url = engine.first_line();
    let command = format!(
        "match 'arena {url}' 'ugi --depth 2 --tc 300+1 {QFARM} engine' --games 2 --max-plies 13"
    );
    let result = sandbox.json(&format!("{command} --tc 5+0.1 --out games.pgn"));
    assert!(
        result["forfeits"] == json!([]) && result["engines"][0]["moves"].as_u64() > Some(1),
        "{result}"
    );
    engine.kill();
    sandbox.run(&command).refused(2, "does not start");
    for (line, reason) in [
        ("'arena localhost:1'", "is a URL"),
        ("'arena http://127.0.0.1:1' --nodes 5", "takes --tc or --movetime"),
        ("'arena http://127.0.0.1:1' --board 5x5", "only from the start of 9x9"),
        ("qfarm --tc 40/60", "like 180+2"),
        ("qfarm --tc 1 --movetime 1s", "cannot be used with"),
        ("qfarm qfarm --sprt 0,10", "cannot be used with"),
        ("qfarm --resign 500", "like 600,3"),
    ] {
        sandbox.run(&format!("match qfarm {line}")).refused(2, reason);
    }
}

#[test]
fn each_engine_may_have_a_network_of_its_own() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _worker = sandbox.worker(&farm, "a");
    let engines = (0..4).map(|seed| {
        sandbox.write_untrained_network(&format!("{seed}.net"), seed);
        format!("'qfarm --evaluation {seed}.net'")
    });
    let engines = Vec::from_iter(engines).join(" ");
    let limits = "--depth 1 --games 2 --max-plies 14 --gauntlet";
    assert_eq!(sandbox.json(&format!("match {engines} {limits} {}", farm.at))["games"], 6);
}
