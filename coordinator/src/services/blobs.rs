use qfarm_blobs::{Blob, BlobError, BlobName, Extent};
use qfarm_proto::pb::blobs_server::Blobs;
use qfarm_proto::pb::{
    BlobExtent, ReadBlobsReply, ReadBlobsRequest, WriteBlobReply, WriteBlobRequest,
};
use tonic::{Request, Response, Status};

use super::{Reply, Services};
use crate::error::Error;
use crate::stock::Stock;
use crate::telemetry;

const MOST_READ_BYTES: u64 = 64 << 20;

impl Services {
    /// On a thread of its own, as it may wait for a disk or a network.
    pub(super) async fn with_stock<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Stock) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let stock = self.stock.clone();
        let result = tokio::task::spawn_blocking(move || work(&stock)).await;
        result.map_err(|_| Status::data_loss("using the blobs failed"))
    }
}

/// Without the words that the worker's own error has.
fn cause_of(error: BlobError) -> String {
    match error {
        BlobError::Unwritten(_, why) => why,
        other => other.to_string(),
    }
}

#[tonic::async_trait]
impl Blobs for Services {
    async fn read_blobs(&self, request: Request<ReadBlobsRequest>) -> Reply<ReadBlobsReply> {
        let ReadBlobsRequest { extents } = request.into_inner();
        let add = |sum: u64, extent: &BlobExtent| {
            sum.checked_add(extent.end.checked_sub(extent.start).filter(|&length| length > 0)?)
        };
        let bytes = extents.iter().try_fold(0, add).filter(|&bytes| bytes <= MOST_READ_BYTES);
        let bytes = bytes
            .ok_or_else(|| Status::invalid_argument("an extent is empty, or they are too long"))?;
        let extent = |BlobExtent { name, start, end }: BlobExtent| {
            BlobName::from_bytes(&name).map(|name| Extent { name, range: start..end })
        };
        let extents = extents.into_iter().map(extent).collect::<Result<Vec<Extent>, _>>();
        let mut reply = ReadBlobsReply::default();
        match self.stock.blobs.fetch(&extents.map_err(Error::from)?).await {
            Ok(contents) => {
                telemetry::count_carried("out", bytes);
                reply.contents = contents.into_iter().map(Vec::from).collect();
            }
            Err(BlobError::Unread(name, why)) => {
                (reply.unread, reply.failure) = (name.to_bytes(), why)
            }
            Err(other) => return Err(Status::data_loss(other.to_string())),
        }
        Ok(Response::new(reply))
    }

    async fn write_blob(&self, request: Request<WriteBlobRequest>) -> Reply<WriteBlobReply> {
        let WriteBlobRequest { name, content } = request.into_inner();
        let name = BlobName::from_bytes(&name).map_err(Error::from)?;
        let bytes = content.len() as u64;
        let write =
            move |stock: &Stock| Some(stock.blobs.write(Blob::checked(name, content)?, &|| true));
        let written = self.with_stock(write).await?;
        let written = written
            .ok_or_else(|| Status::invalid_argument("the blob is not what its name says"))?;
        written.map_err(|why| Status::resource_exhausted(cause_of(why)))?;
        telemetry::count_carried("in", bytes);
        Ok(Response::new(WriteBlobReply {}))
    }
}
