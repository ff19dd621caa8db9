//! The tables that solves have kept.

use std::path::Path;

use qfarm_blobs::Blobs;
use qfarm_coordinator::kept_tables;
use qfarm_kinds::solving::tables::{Table, find};
use qfarm_proto::pb::{KeptTables, ListTablesRequest, RemoveTablesRequest};
use qfarm_rules::Position;

use crate::error::Result;
use crate::farm::Farm;

/// One in the store at `path` that has `position`, and where its blobs are. The store is not opened.
pub fn table_in(path: &Path, position: &Position) -> Option<(Table, Blobs)> {
    let (kept, blobs) = kept_tables(path)?;
    Some((find(&kept, position)?.1, blobs))
}

impl Farm {
    /// All of them, by job.
    pub async fn tables(&mut self) -> Result<Vec<KeptTables>> {
        Ok(self.call(async |to| to.kept().list_tables(ListTablesRequest {}).await).await?.kept)
    }

    /// Removes those of `job`, and the job with them.
    pub async fn remove_tables(&mut self, job: u64) -> Result<KeptTables> {
        self.call(async |to| to.kept().remove_tables(RemoveTablesRequest { job }).await).await
    }
}
