//! The JSON of one job's page. docs/monitoring.md describes each field.

use qfarm_coordinator::{JobDetails, JobView};
use qfarm_kinds::{Diagram, of_job, page_of};
use qfarm_proto::pb::Job;
use serde::Serialize;

use crate::board::Picture;

#[derive(Serialize)]
pub(super) struct JobPage {
    #[serde(flatten)]
    view: JobView,
    board: Option<String>,
    fen: Option<String>,
    drawing: Option<String>,
    script: Option<String>,
    job: Job,
}

/// Where a kind's script is, from among the dashboard's own.
pub(super) fn script_of(kind: &str) -> String {
    format!("{kind}/page.js")
}

impl From<JobDetails> for JobPage {
    fn from(JobDetails { view, job }: JobDetails) -> JobPage {
        let diagram = of_job(&job).diagram(&job);
        let draw = |Diagram { position, lines }: &Diagram| {
            Picture { lines, ..Picture::new(position) }.embedded()
        };
        let kind = job.question.as_ref().and_then(page_of);
        JobPage {
            view,
            board: diagram.as_ref().map(|diagram| diagram.position.board().to_string()),
            fen: diagram.as_ref().map(|diagram| diagram.position.fen()),
            drawing: diagram.as_ref().map(draw),
            script: kind.map(|kind| format!("./{}", script_of(kind))),
            job,
        }
    }
}
