//! The JSON of commands and routes, the routes themselves, and the metrics. One farm shows them all.

use serde_json::{Value, json};

use super::facts::{Facts, assert_kept};
use super::metrics::note_metrics;
use super::program::{Coordinator, Program};
use super::samples::{self, OUTSIDE_MATCH, QUESTIONS};
use crate::harness::eventually;
use crate::http::Http;

#[test]
fn every_json_field_route_and_metric_is_kept() {
    assert_kept(["json.tsv", "routes.tsv", "metrics.tsv"], |program| {
        samples::prepare(program);
        let mut tour = Tour::new(program);
        tour.waiting_jobs();
        let worker = program.worker(&tour.coordinator);
        tour.finished_jobs();
        tour.starved_job();
        tour.troubled_jobs();
        tour.the_farm();
        note_routes("worker", &worker.http, &["/healthz", "/metrics"], &mut tour.routes);
        note_metrics("worker", &worker.http, &mut tour.metrics);
        tour.upkeep();
        tour.commands_without_a_farm();
        [tour.json, tour.routes, tour.metrics]
    });
}

struct Tour<'a> {
    program: &'a Program,
    coordinator: Coordinator,
    json: Facts,
    routes: Facts,
    metrics: Facts,
}

impl Tour<'_> {
    fn new(program: &Program) -> Tour<'_> {
        let [json, routes, metrics] = std::array::from_fn(|_| Facts::default());
        Tour { program, coordinator: program.coordinator(), json, routes, metrics }
    }

    /// Runs a command that must end with `status`, and notes its document under `name`.
    fn run(&mut self, name: &str, line: &str, status: i32) -> Value {
        let ended = self.program.run(&format!("{line} --json"));
        assert_eq!(ended.status, Some(status), "{line}: {ended:?}");
        let document = serde_json::from_str(&ended.out).expect(line);
        note_fields(&format!("{name}: "), &document, &mut self.json);
        document
    }

    fn on_farm(&mut self, name: &str, line: &str) -> Value {
        self.run(name, &format!("{line} {}", self.coordinator.at), 0)
    }

    /// A command of two words, which are its name, and their arguments.
    fn control(&mut self, command: &str, arguments: &str) -> Value {
        self.on_farm(command, &format!("{command} {arguments}"))
    }

    fn job_views(&mut self, id: &Value) {
        self.control("jobs show", &id.to_string());
        let page = self.coordinator.http.json(&format!("/api/jobs/{id}"));
        note_fields("/api/jobs/ID: ", &page, &mut self.json);
    }

    /// With no worker, every job stays running, and so has its gauges.
    fn waiting_jobs(&mut self) {
        for question in QUESTIONS {
            let name = format!("{} --detach", command_of(question));
            self.on_farm(&name, &format!("{question} --detach"));
        }
        eventually("the jobs to be split", || {
            let overview = self.coordinator.http.json("/api/overview");
            let jobs = overview["jobs"].as_array().unwrap();
            jobs.iter().all(|job| job["activity"] != "preparing").then_some(())
        });
        note_metrics("coordinator", &self.coordinator.http, &mut self.metrics);
        self.job_views(&json!(3));
        self.control("jobs priority", "1 high");
        for command in ["jobs pause", "jobs cancel", "jobs resume"] {
            self.control(command, "1");
        }
    }

    fn finished_jobs(&mut self) {
        for question in QUESTIONS.into_iter().chain([OUTSIDE_MATCH]) {
            let command = command_of(question);
            let id = &self.on_farm(command, question)["job"];
            self.on_farm(&format!("jobs wait of {command}"), &format!("jobs wait {id}"));
            self.job_views(id);
        }
        self.on_farm("verify --detach", "verify 3 --detach");
        self.on_farm("verify", "verify 3");
        self.job_views(&json!(3));
    }

    /// It needs a larger worker than there is, and says so.
    fn starved_job(&mut self) {
        let question = "solve 3 9 10 --method retrograde --memory 4G --detach";
        let id = &self.on_farm("solve --detach", question)["job"];
        eventually("a long unit", || {
            let page = self.coordinator.http.json(&format!("/api/jobs/{id}"));
            page["job"]["long_units"].get(0).map(drop)
        });
        self.job_views(id);
        self.control("jobs cancel", &id.to_string());
    }

    /// Faults take long to bring about, so a job with the marks of all of them comes in from an export.
    fn troubled_jobs(&mut self) {
        let mut job = self.control("jobs show", "3");
        let count = json!({ "count": {
            "board": "9x9", "fen": "", "depth": 1, "first": "131", "second": "130",
            "part": "", "between_methods": false,
        }});
        let mismatch = |difference: &Value| {
            json!({
                "time_ms": 1, "outvoted": "a", "majority": ["b"], "difference": difference,
            })
        };
        let differences = [count.clone(), json!({ "search": "x" }), json!({ "solve": "x" })];
        job["question"]["perft"]["depth"] = json!(1);
        job["state"] = json!("disputed");
        job["dispute"] = count;
        job["mismatches"] = differences.iter().map(mismatch).collect();
        job["failure"] = json!({ "reason": "x", "past_limit": false });
        job["so_far"] = job["outcome"].clone();
        job["earlier_outcome"] = job["outcome"].take();
        let export =
            format!("{{\"qfarm_export\":4}}\n{}\n{{\"entries\":1}}\n", json!({ "job": job }));
        self.program.write("troubled.jsonl", export);
        self.control("store import", "troubled.jsonl");
        let jobs = self.control("jobs list", "");
        self.job_views(&jobs["jobs"].as_array().unwrap().last().unwrap()["id"]);
    }

    fn the_farm(&mut self) {
        self.control("workers list", "");
        let http = &self.coordinator.http;
        let overview = eventually("a point of history", || {
            Some(http.json("/api/overview")).filter(|overview| overview["history"] != json!([]))
        });
        note_fields("/api/overview: ", &overview, &mut self.json);
        let paths = ["/", "/api/overview", "/api/jobs/1", "/api/jobs/999", "/healthz", "/metrics"];
        note_routes("coordinator", http, &paths, &mut self.routes);
        note_metrics("coordinator", http, &mut self.metrics);
    }

    fn upkeep(&mut self) {
        self.control("workers block", "node1");
        self.control("workers unblock", "node1");
        self.control("store export", "all.jsonl");
        let export = self.program.run(&format!("store export - {}", self.coordinator.at));
        for line in export.succeeded().lines() {
            note_fields("an export: ", &serde_json::from_str(line).unwrap(), &mut self.json);
        }
        self.control("jobs remove", "1");
        for command in ["store stats", "store check", "store prune"] {
            self.control(command, "");
        }
    }

    fn commands_without_a_farm(&mut self) {
        let race = "game.txt --board 3x5 --walls 0";
        self.run("show", "show", 0);
        self.run("show FILE", &format!("show {race}"), 0);
        self.run("convert", &format!("convert {race} --to qtp"), 0);
        // One game in a hundred is held out, and only such games give the errors a value.
        self.program.write(
            "short.tsv",
            "fen\tmoves\tscores\n".to_owned() + &"start\te2 e8\t1 1\n".repeat(100),
        );
        self.run("train", "train short.tsv --epochs 1 --threads 1 --out mine.net", 0);
        self.run("bench", "bench --only perft5 --runs 1", 0);

        // On this board the moves are a1, b2 and c1.
        let tiny = "--board 3x3 --walls 0";
        self.program.write("right.sh", "printf 'a1: 1\\nb2: 1\\nc1: 1\\nNodes searched: 3\\n'");
        self.program.write("wrong.sh", "printf 'a1: 1\\na1: 1\\nb3: 1\\nNodes searched: 3\\n'");
        self.program.write("tiny.tsv", "name\tdepth\tnodes\nstart\t1\t3\n");
        self.program.write("false.tsv", "name\tdepth\tnodes\nstart\t1\t4\n");
        self.run("suite", &format!("suite false.tsv {tiny} {}", self.coordinator.at), 1);
        for (script, status) in [("right", 0), ("wrong", 1)] {
            let engine = format!("{tiny} --engine 'sh {script}.sh {{depth}} {{moves}}'");
            self.run(&format!("diff, {script}"), &format!("diff 1 {engine}"), status);
            self.run(
                &format!("suite --engine, {script}"),
                &format!("suite tiny.tsv {engine}"),
                status,
            );
        }
    }
}

fn command_of(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

/// Notes each path, such as `.lines[].move`, with its type. Null is no type, as it says only what is absent.
fn note_fields(path: &str, value: &Value, facts: &mut Facts) {
    let kind = match value {
        Value::Null => None,
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) if number.is_f64() => Some("number"),
        Value::Number(_) => Some("integer"),
        Value::String(_) => Some("string"),
        Value::Array(items) => {
            items.iter().for_each(|item| note_fields(&format!("{path}[]"), item, facts));
            Some("array")
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                note_fields(&format!("{path}.{name}"), field, facts);
            }
            Some("object")
        }
    };
    facts.note(path.trim_end(), kind.map(str::to_owned));
}

fn note_routes(role: &str, http: &Http, paths: &[&str], facts: &mut Facts) {
    for path in paths {
        let reply = http.get(path);
        facts.note(&format!("{role} GET {path}"), [reply.status.to_string(), reply.media_type]);
    }
}
