//! The dashboard's routes, metrics and logs. `web/tests` has a real browser, and `ops/check` a real Prometheus.

use serde_json::{Value, json};

use crate::harness::{Sandbox, eventually};
use crate::http::Http;
use crate::scripted_worker::{Script, ScriptedWorker};

const HOSTILE: &str = "<script>alert(1)</script>";

#[test]
fn a_job_and_its_workers_show_in_the_routes_and_the_metrics() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("--spot-checks 0");
    let http = Http::of(&farm.process, "dashboard");
    sandbox.run(&format!("divide 5 --method tree --verify --detach {}", farm.at)).succeeded();
    eventually("the split", || {
        http.metric(r#"qfarm_units{state="queued"}"#).filter(|&units| units > 0.0)
    });
    let progress = r#"qfarm_job_progress_ratio{job_id="1",kind="perft"}"#;
    assert_eq!(http.metric(progress), Some(0.0));
    assert_eq!(http.json("/api/jobs/1")["job"]["tally"]["lines"][130]["done"], 0);

    let worker =
        sandbox.start(&format!("worker --name '{HOSTILE}' --http 127.0.0.1:0 {}", farm.at));
    let divide = sandbox.json(&format!("divide 5 --method tree --verify {}", farm.at));
    let page = http.json("/api/jobs/1");
    let tally = &page["job"]["tally"];
    assert_eq!((&page["progress"], &page["checked"]), (&json!(1.0), &json!(1.0)));
    assert_eq!(tally["cross_check"]["has_lines"], true);
    for (at, line) in divide["lines"].as_array().unwrap().iter().enumerate() {
        let shown = &tally["lines"][at];
        assert_eq!((&shown["move"], &shown["nodes"]), (&line["move"], &line["nodes"]));
        assert_eq!((&shown["checked_by_same"], &shown["replayed"]), (&json!(1_000_000), &json!(0)));
    }
    let shown = &http.json("/api/overview")["workers"][0];
    assert_eq!((&shown["name"], &shown["reason"]), (&json!(HOSTILE), &json!("no job is running")));

    let units = divide["units"].as_f64().unwrap();
    assert_eq!((http.metric(progress), http.metric("qfarm_checks_total")), (None, Some(units)));
    assert_eq!(http.metric(r#"qfarm_answers_total{method="tree"}"#), Some(2.0 * units));
    assert_eq!(http.metric(r#"qfarm_jobs_ended_total{state="done"}"#), Some(1.0));
    assert!(http.metric("qfarm_store_size_bytes") > Some(0.0));

    let analysis = sandbox.json(&format!("analyze e2 --depth 4 {}", farm.at));
    let depths = &http.json("/api/jobs/2")["job"]["tally"]["depths"];
    assert_eq!((&depths[3]["depth"], &depths[3]["variation"]), (&json!(4), &analysis["best"]));
    assert_eq!(http.request("GET /api/jobs/3", "").status, 404);

    // The last plies are counted in bulk, so only a deeper count uses the table.
    sandbox.run(&format!("perft 9 --board 4x4 --walls 3 --method tree {}", farm.at)).succeeded();
    let own = Http::of(&worker, "health");
    let [lookups, hits] = ["lookups", "hits"].map(|name| {
        own.metric(&format!(r#"qfarm_worker_table_{name}_total{{method="tree"}}"#)).unwrap()
    });
    assert!(0.0 < hits && hits < lookups, "{hits} of {lookups}");
}

#[test]
fn a_lying_worker_shows_as_a_mismatch() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let _liar = ScriptedWorker::join(&farm.url, "liar").keep_going(Script::Lies);
    let _honest = sandbox.worker(&farm, "honest");
    sandbox.run(&format!("perft 3 --method tree --verify {}", farm.at)).counted("2062264");
    let http = Http::of(&farm.process, "dashboard");
    assert!(http.metric("qfarm_mismatches_total") > Some(0.0));
    assert_eq!(http.metric("qfarm_quarantines_total"), Some(1.0));
    let overview = http.json("/api/overview");
    assert!(overview["jobs"][0]["troubles"][0].as_str().unwrap().starts_with("liar was outvoted"));
    assert!(
        overview["workers"]
            .as_array()
            .unwrap()
            .iter()
            .any(|worker| worker["state"] == "quarantined")
    );
}

#[test]
fn beyond_loopback_only_the_health_needs_no_token() {
    let sandbox = Sandbox::new();
    let [full, worker, view] = ["full", "work", "view"].map(|role| format!("{role}-0123456789a"));
    let tokens = format!("QFARM_TOKEN={full} QFARM_WORKER_TOKEN={worker} QFARM_VIEW_TOKEN={view}");
    let options = "--no-store --listen 127.0.0.1:0 --http 0.0.0.0:0";
    let coordinator = sandbox.start(&format!("{tokens} coordinator {options}"));
    let http = Http::of(&coordinator, "dashboard");
    let bearer = |token| format!("Authorization: Bearer {token}\r\n");
    // `me:view-0123456789a`
    let basic = "Authorization: Basic bWU6dmlldy0wMTIzNDU2Nzg5YQ==\r\n".to_owned();
    for (header, status) in [
        (String::new(), 401),
        (bearer(&worker), 401),
        (bearer(&view), 200),
        (bearer(&full), 200),
        (basic, 200),
    ] {
        for path in ["/", "/assets/dom.js", "/api/overview", "/metrics"] {
            assert_eq!(
                http.request(&format!("GET {path}"), &header).status,
                status,
                "{path} {header}"
            );
        }
    }
    assert_eq!(http.request("GET /healthz", "").status, 200);
    assert_eq!(http.request("POST /api/overview", &bearer(&full)).status, 405);
    let url = coordinator.log_after("listening on ");
    assert_ne!(
        sandbox.run(&format!("QFARM_TOKEN={view} jobs --coordinator {url}")).status,
        Some(0)
    );
    sandbox.run("perft 1 --http 0.0.0.0:0").refused(2, "needs a token");
}

#[test]
fn a_local_job_has_a_dashboard_with_a_rate_and_a_time_left() {
    let sandbox = Sandbox::new();
    let job = sandbox.start("perft 8 --method tree --threads 1 --http 127.0.0.1:0");
    let http = Http::of(&job, "dashboard");
    let shown = || Some(http.json("/api/overview")["jobs"][0].clone());
    let has_rate = |job: &serde_json::Value| job["nodes_per_second"].as_f64() > Some(0.0);
    let shown = eventually("a rate", || shown().filter(has_rate));
    assert!(shown["seconds_left"].is_f64() && shown["progress"].as_f64() > Some(0.0));
    let shown = sandbox.run("jobs show 1").succeeded();
    assert!(shown.contains("nodes/s\nTime left:"), "{shown}");
    assert!(sandbox.run("jobs").succeeded().contains("RESULT  RATE"));
    assert!(sandbox.run("workers").succeeded().contains("computing job 1"));
    assert_eq!(http.request("GET /", "Host: localhost:1\r\n").status, 200);
    assert_eq!(http.request("GET /", "Host: rebound.example\r\n").status, 403);
}

#[test]
fn a_frontier_claims_no_time_left_and_a_dead_worker_is_counted() {
    let sandbox = Sandbox::new();
    let farm = sandbox.coordinator("");
    let http = Http::of(&farm.process, "dashboard");
    let mut worker = sandbox.worker(&farm, "doomed");
    sandbox.run(&format!("frontier --boards 2-9x3,9x9 --detach {}", farm.at)).succeeded();
    let job = eventually("a rate", || {
        Some(http.json("/api/jobs/1")).filter(|job| job["units_per_second"].as_f64() > Some(0.0))
    });
    assert!(job["progress"].as_f64() > Some(0.0) && job["seconds_left"].is_null(), "{job}");

    worker.kill();
    eventually("the loss", || http.metric("qfarm_workers_lost_total").filter(|&lost| lost == 1.0));
    assert_eq!(http.json("/api/overview")["lost_workers"][0]["name"], "doomed");
}

#[test]
fn a_log_can_be_json_to_its_last_line() {
    let sandbox = Sandbox::new();
    let mut coordinator =
        sandbox.start("coordinator --log-format json --listen 127.0.0.1:0 --http 127.0.0.1:0");
    coordinator.log_after("listening on ");
    let refused = sandbox.run("QFARM_LOG_FORMAT=json coordinator --listen 127.0.0.1:0");
    coordinator.signal("TERM");
    let lines = coordinator.wait().err + &refused.err;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["timestamp"].is_string() && line["message"].is_string()));
    assert_eq!(
        (&lines[0]["level"], &lines[lines.len() - 1]["level"]),
        (&json!("INFO"), &json!("ERROR"))
    );
}
