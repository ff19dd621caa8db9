//! The talk of a worker's teams: stored positions in, and then notes in and out.

use std::convert::Infallible;
use std::time::Duration;

use qfarm_kinds::team::Seat;
use qfarm_proto::Connection;
use qfarm_proto::pb::{RecallRequest, ShareRequest};
use tokio::time::{Instant, sleep_until, timeout_at};
use tonic::Status;

use crate::pool::Pool;

/// How soon it looks again at a task that has yet to take its seat.
const SEATING: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Serves the links of the tasks that run.
pub(crate) async fn keep_sharing(
    connection: &Connection,
    session: u64,
    pool: &Pool,
) -> Result<Infallible, Status> {
    loop {
        let began = Instant::now();
        let mut pause = LONGEST_PAUSE;
        for job in pool.teams() {
            let link = pool.workbench.links.get(job);
            let Some((era, seat)) = link.and_then(|link| Some((link.era, link.seat()?))) else {
                pause = SEATING;
                continue;
            };
            if !seat.is_warm() {
                recall(connection, session, job, &seat).await?;
            }
            let request = ShareRequest { session, job, era, mail: Some(seat.take_mail()) };
            let reply = connection.work().share(request).await?.into_inner();
            seat.obey(&reply);
            pause = pause.min(Duration::from_micros(reply.pause_us.into()));
        }
        // A new task may bring company, or need the stored positions.
        if timeout_at(began + pause, pool.team_started.notified()).await.is_ok() {
            sleep_until(began + SEATING.min(pause)).await;
        }
    }
}

async fn recall(
    connection: &Connection,
    session: u64,
    job: u64,
    seat: &Seat,
) -> Result<(), Status> {
    let mut skip = 0;
    loop {
        let page =
            connection.work().recall(RecallRequest { session, job, skip }).await?.into_inner();
        seat.hear(&page.notes);
        skip += page.notes.len() as u64;
        if !page.has_more {
            seat.note_warm();
            return Ok(());
        }
    }
}
