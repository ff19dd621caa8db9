//! Metrics, as Prometheus reads them.

use super::facts::Facts;
use crate::http::Http;

/// Labels whose values differ from run to run, or from release to release.
const OPEN_LABELS: [&str; 4] = ["job_id", "le", "result", "version"];

/// Notes each metric's type, and each series with its labels and their values.
pub(super) fn note_metrics(role: &str, http: &Http, facts: &mut Facts) {
    for line in http.get("/metrics").body.lines() {
        if let Some(declaration) = line.strip_prefix("# TYPE ") {
            let (name, kind) = declaration.split_once(' ').unwrap();
            facts.note(&format!("{role} {name}"), [kind.into()]);
        } else if !line.is_empty() && !line.starts_with('#') {
            let (series, _value) = line.rsplit_once(' ').unwrap();
            let (name, labels) = series.split_once('{').unwrap_or((series, ""));
            let labels = labels.trim_end_matches('}').split_terminator(',').map(|label| {
                let (key, _) = label.split_once('=').unwrap();
                if OPEN_LABELS.contains(&key) { format!("{key}=*") } else { label.replace('"', "") }
            });
            facts.note(&format!("{role} {name}"), labels);
        }
    }
}
