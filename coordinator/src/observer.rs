//! Looking at a coordinator from within its process. Nothing here changes it.

use tonic::Status;

use crate::scheduler::{JobDetails, Overview};
use crate::services::Services;
use crate::telemetry;

/// What a dashboard is made from. Each call fails once the coordinator is stopping.
#[derive(Clone)]
pub struct Observer(pub(crate) Services);

impl Observer {
    /// Whether the scheduler answers.
    pub async fn is_healthy(&self) -> bool {
        self.0.scheduler.call(|_| Ok(())).await.is_ok()
    }

    /// The farm at a glance, with the latest jobs, or those `before` an id.
    pub async fn overview(&self, before: Option<u64>) -> Result<Overview, Status> {
        self.0.scheduler.call(move |scheduler| Ok(scheduler.overview(before))).await
    }

    /// All that is known of one job.
    pub async fn job(&self, id: u64) -> Result<JobDetails, Status> {
        self.0.scheduler.call(move |scheduler| scheduler.job_details(id)).await
    }

    /// The gauges, in Prometheus text. Counters and histograms go to the process's recorder.
    pub async fn gauges(&self) -> Result<String, Status> {
        let census = self.0.scheduler.call(|scheduler| Ok(scheduler.census())).await?;
        Ok(telemetry::render_gauges(&census, self.0.reader.disk_bytes().ok()))
    }
}
