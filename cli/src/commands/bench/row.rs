//! One line of the results.

use serde::Serialize;

use super::process::Run;

/// One measurement.
#[derive(Serialize)]
pub(super) struct Row {
    pub(super) name: String,
    pub(super) seconds: f64,
    pub(super) peak_bytes: Option<u64>,
    pub(super) nodes: Option<String>,
    /// What it is set beside, if anything.
    pub(super) ratio: Option<f64>,
    pub(super) remark: String,
}

impl Row {
    pub(super) fn new(name: impl Into<String>, run: &Run) -> Row {
        Row {
            name: name.into(),
            seconds: run.time.as_secs_f64(),
            peak_bytes: run.peak_bytes,
            nodes: run.nodes.map(|nodes| nodes.to_string()),
            ratio: None,
            remark: String::new(),
        }
    }

    pub(super) fn beside(self, ratio: f64, remark: String) -> Row {
        Row { ratio: Some(ratio), remark, ..self }
    }
}
