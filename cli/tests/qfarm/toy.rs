//! The toy kind through a real farm. Nothing outside its folder, its messages and its row knows of it.

use qfarm_proto::pb::jobs_client::JobsClient;
use qfarm_proto::pb::{SubmitRequest, ToyQuestion};
use serde_json::json;
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::harness::{Farm, Sandbox};
use crate::http::Http;

/// It has no command, so it is asked as another program would.
fn ask(farm: &Farm, last: u32) -> Result<u64, Status> {
    let request =
        SubmitRequest { question: Some(ToyQuestion { last }.into()), ..SubmitRequest::default() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let endpoint = Channel::from_shared(farm.url.clone()).unwrap();
        let mut jobs = JobsClient::new(endpoint.connect().await.unwrap());
        Ok(jobs.submit(request).await?.into_inner().id)
    })
}

fn squares_up_to(last: u64) -> u64 {
    (1..=last).map(|number| number * number).sum()
}

#[test]
fn it_resumes_after_a_crash_is_checked_and_has_its_page() {
    let sandbox = Sandbox::new();
    let mut farm = sandbox.coordinator("--spot-checks 0");
    let at = farm.at.clone();
    assert_eq!(ask(&farm, 0).unwrap_err().code(), Code::InvalidArgument);

    let mut early = sandbox.worker(&farm, "early");
    assert_eq!(ask(&farm, 3000).unwrap(), 1);
    let printed = sandbox.run(&format!("jobs wait 1 {at}")).succeeded();
    assert_eq!(printed, format!("{}\n", squares_up_to(3000)));
    early.signal("TERM");
    early.wait().succeeded();

    // With no worker, the longer sum stays at the 30 units that it shares with the first.
    assert_eq!(ask(&farm, 10_000).unwrap(), 2);
    assert_eq!(sandbox.progress(2, &at, 30), 30);
    farm.restart(&sandbox);
    let http = Http::of(&farm.process, "dashboard");
    assert_eq!(sandbox.progress(2, &at, 30), 30);
    assert_eq!(http.metric(r#"qfarm_job_progress_ratio{job_id="2",kind="toy"}"#), Some(0.3));

    let _late = sandbox.worker(&farm, "late");
    let outcome = json!({ "toy": { "sum": squares_up_to(10_000) } });
    assert_eq!(sandbox.json(&format!("jobs wait 2 {at}"))["outcome"], outcome);
    assert_eq!(http.metric(r#"qfarm_answers_total{method="toy"}"#), Some(70.0));

    assert_eq!(sandbox.json(&format!("verify 2 {at}"))["units_checked"], 100);
    let shown = sandbox.run(&format!("jobs show 2 {at}")).succeeded();
    assert!(shown.contains("sum of the first 10000 squares"), "{shown}");
    assert!(shown.contains("30 units replayed exactly by another worker"), "{shown}");

    let page = http.json("/api/jobs/2");
    assert_eq!((&page["checked"], &page["job"]["outcome"]), (&json!(1.0), &outcome));
    assert_eq!(page["script"], "./toy/page.js");
    assert!(http.get("/assets/toy/page.js").body.contains("Sum of the squares"));

    sandbox.run(&format!("store export sums.jsonl {at}")).succeeded();
    sandbox.run("store import sums.jsonl --store copy").succeeded();
    assert!(sandbox.run("store check --store copy").succeeded().contains("2 jobs"));
    assert_eq!(sandbox.json("jobs wait 2 --store copy")["outcome"], outcome);
}
