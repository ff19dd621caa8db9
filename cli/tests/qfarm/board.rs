//! What the board's server allows, and to whom. `web/tests` has the page itself.

use std::fs;
use std::io::Read;

use serde_json::{Value, json};

use crate::harness::{Process, Sandbox, eventually, testdata};
use crate::http::{AS_JSON, Http};

const FULL: &str = "full-0123456789a";
const VIEW: &str = "view-0123456789a";

fn game(moves: &str) -> Value {
    json!({ "board": "9x9", "fen": "", "moves": moves })
}

fn bearer(token: &str) -> String {
    format!("Authorization: Bearer {token}\r\n")
}

fn board(sandbox: &Sandbox) -> (Process, Http) {
    let process = sandbox.start("board --no-open --threads 1 --http 127.0.0.1:0");
    let http = Http::at(&process.first_line());
    (process, http)
}

/// A request for each route that starts or stops work. Job 1 is there after the first.
fn work() -> [(&'static str, Value); 7] {
    [
        ("/board/hand-over", json!({ "game": game("e2"), "seconds": 3600 })),
        ("/board/review", json!({ "moves": ["e2"] })),
        ("/board/search", json!({ "game": game(""), "is_flipped": false, "depth": 2 })),
        ("/board/reply", json!({ "game": game(""), "level": 1, "seed": 0 })),
        ("/api/jobs/1/pause", json!({})),
        ("/api/jobs/1/resume", json!({})),
        ("/api/jobs/1/cancel", json!({})),
    ]
}

#[test]
fn work_needs_the_full_token_wherever_there_is_one() {
    for (address, looker) in [("0.0.0.0:0", bearer(VIEW)), ("127.0.0.1:0", String::new())] {
        let sandbox = Sandbox::new();
        let coordinator = sandbox.start(&format!(
            "QFARM_TOKEN={FULL} QFARM_VIEW_TOKEN={VIEW} coordinator --no-store --listen 127.0.0.1:0 --http {address}"
        ));
        let http = Http::of(&coordinator, "board");
        assert_eq!(http.request("GET /board", &looker).status, 200);
        assert_eq!(http.post("/board/lookup", &looker, &game("e2")).status, 200);
        for (path, request) in work() {
            assert_eq!(http.post(path, &looker, &request).status, 403, "{path} on {address}");
        }
        assert!(http.request("GET /api/overview", &looker).body.contains(r#""jobs":[]"#));
        for (path, request) in work() {
            assert_eq!(http.post(path, &bearer(FULL), &request).status, 200, "{path} on {address}");
        }
    }
}

#[test]
fn another_sites_page_can_start_nothing() {
    let sandbox = Sandbox::new();
    let (_process, http) = board(&sandbox);
    for (path, request) in work() {
        for headers in [
            "Sec-Fetch-Site: cross-site\r\n",
            "Sec-Fetch-Site: same-site\r\n",
            "Host: localhost:1\r\nOrigin: http://localhost:2\r\n",
            "Host: localhost:1\r\nOrigin: null\r\n",
            "Host: rebound.example\r\nSec-Fetch-Site: same-origin\r\n",
        ] {
            assert_eq!(http.post(path, headers, &request).status, 403, "{path} {headers}");
        }
        let line = format!("POST {path}");
        let form = http.send(&line, "Content-Type: text/plain\r\n", request.to_string().as_bytes());
        assert_eq!(Http::reply(form).status, 403, "{path}");
        assert_ne!(http.request(&format!("GET {path}"), "").status, 200, "{path}");
    }
    assert_eq!(http.json("/api/overview")["jobs"], json!([]));
    assert_eq!(http.metric(r#"qfarm_board_searches_total{result="started"}"#), Some(0.0));
    let [(path, request), ..] = work();
    let own = "Host: localhost:1\r\nOrigin: http://localhost:1\r\n";
    assert_eq!(http.post(path, own, &request).status, 200);
}

#[test]
fn a_visitor_has_two_searches_and_each_ends_with_its_connection() {
    let sandbox = Sandbox::new();
    let (_process, http) = board(&sandbox);
    let request = json!({ "game": game("e2 e8"), "is_flipped": false }).to_string();
    let search = |_| {
        let mut stream = http.send("POST /board/search", AS_JSON, request.as_bytes());
        stream.read_exact(&mut [0]).unwrap();
        stream
    };
    let [mut oldest, second, third] = [1, 2, 3].map(search);
    let started = std::time::Instant::now();
    oldest.read_to_end(&mut Vec::new()).unwrap();
    let running = |count| http.metric("qfarm_board_searches").filter(|&running| running == count);
    eventually("two searches", || running(2.0));
    drop((second, third));
    eventually("no search", || running(0.0));
    assert!(started.elapsed().as_secs() < 100, "they have only run out of time");
}

#[test]
fn a_bad_request_is_told_why() {
    let sandbox = Sandbox::new();
    let (mut process, http) = board(&sandbox);
    let won = json!({ "board": "3x3", "fen": " / / a3 c2 / 0 0 / 2", "moves": "" });
    let position = |game: Value, notation: &str, typed: &str| json!({ "game": game, "notation": notation, "is_flipped": true, "typed": typed });
    for (path, request, reason) in [
        ("position", position(game("e3"), "modern", ""), "e3 is out of reach"),
        ("position", position(game(""), "chess", ""), "notation"),
        ("position", position(game(""), "modern", "e8"), "choose the notation glendenning"),
        ("search", json!({ "game": won, "is_flipped": false }), "the game is over"),
        ("search", json!({ "game": game(""), "is_flipped": false, "only": "e9" }), "e9 is"),
        ("reply", json!({ "game": game(""), "level": 9, "seed": 0 }), "from 1 to 8"),
        ("hand-over", json!({ "game": won, "seconds": 1 }), "the game is over"),
        ("hand-over", json!({ "game": game(""), "seconds": u64::MAX }), "a week"),
        ("review", json!({ "moves": ["e2", "e2"] }), "e2 is"),
        ("write", json!({ "record": [], "notation": "modern" }), "no move"),
    ] {
        let reply = http.post(&format!("/board/{path}"), "", &request);
        assert!(reply.status == 400 && reply.body.contains(reason), "{path}: {}", reply.body);
    }
    process.signal("INT");
    process.wait().succeeded();
    sandbox.run("board --http 0.0.0.0:0").refused(2, "needs a token");
    sandbox.run("board missing.pgn").refused(2, "missing.pgn");
}

#[test]
fn it_reads_every_file_as_show_does() {
    let sandbox = Sandbox::new();
    let (_process, http) = board(&sandbox);
    let mut read = 0;
    for file in fs::read_dir(testdata("records")).unwrap().map(|entry| entry.unwrap().path()) {
        let line = "POST /board/read?board=9x9&notation=modern&fen=//e1+e9/10+10/1";
        let reply = Http::reply(http.send(line, "", &fs::read(&file).unwrap()));
        let shown = sandbox.run(&format!("show {} --json", file.display()));
        assert_eq!(reply.status == 200, shown.status == Some(0), "{file:?}: {}", reply.body);
        if reply.status == 200 {
            let first = &serde_json::from_str::<Value>(&reply.body).unwrap()["games"][0];
            assert_eq!(
                [&first["moves"], &first["notes"]],
                [&shown.json()["moves"], &shown.json()["notes"]]
            );
            read += 1;
        }
    }
    assert!(read >= 10, "{read}");
}

#[test]
fn its_jobs_go_on_with_no_page_and_whoever_holds_the_store() {
    let sandbox = Sandbox::new();
    let mut holder = sandbox.start("perft 9 --method tree --threads 1 --priority low");
    sandbox.progress(1, "", 0);
    let (_process, http) = board(&sandbox);
    assert_eq!(http.json("/api/site")["has_dashboard"], false);
    let request = json!({ "game": game("e2 e8"), "seconds": 5 });
    assert_eq!(http.post("/board/hand-over", "", &request).status, 200);
    holder.kill();

    // A list of jobs keeps none of them going.
    eventually("the result", || {
        let farm: Value = serde_json::from_str(&http.get("/api/overview").body).ok()?;
        (farm["jobs"][0]["state"] == "done").then_some(())
    });
    assert_eq!(sandbox.json("lookup e2 e8")["known"], true);
}
