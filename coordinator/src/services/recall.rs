//! The stored positions, for a worker that joins a team.

use std::sync::Arc;
use std::time::{Duration, Instant};

use qfarm_proto::pb::{RecallReply, RecallRequest};
use tonic::Status;

use super::Services;

const PAGE_BYTES: usize = 2 << 20;
/// A worker that joins later than this after another has the store read anew.
const FRESH: Duration = Duration::from_secs(5);

impl Services {
    pub(super) async fn recall_page(&self, request: RecallRequest) -> Result<RecallReply, Status> {
        let Some((shelf, recollection)) = self.relay.recollection(request.job, request.session)
        else {
            return Ok(RecallReply::default());
        };
        let mut recollection = recollection.lock().await;
        let notes = match &*recollection {
            Some((read, notes)) if request.skip > 0 || read.elapsed() < FRESH => notes.clone(),
            _ => {
                let notes = self.read(move |reader| {
                    let mut notes = Vec::new();
                    for record in reader.positions(shelf) {
                        for position in record?.positions {
                            notes.extend(
                                [position.hash, position.finding]
                                    .map(u64::to_le_bytes)
                                    .as_flattened(),
                            );
                        }
                    }
                    Ok(Arc::new(notes))
                });
                recollection.insert((Instant::now(), notes.await?.into_inner())).1.clone()
            }
        };
        let rest = notes.get(request.skip as usize..).unwrap_or_default();
        let (page, more) = rest.split_at(rest.len().min(PAGE_BYTES));
        Ok(RecallReply { notes: page.to_vec(), has_more: !more.is_empty() })
    }
}
