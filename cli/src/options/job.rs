//! The options of every command that starts a job.

use std::net::SocketAddr;

use clap::Args;
use qfarm_proto::pb::Priority;

use super::farm::{BlobOptions, FarmOptions};
use super::resources::ResourceOptions;
use super::values::{address, priority};

#[derive(Args)]
pub(crate) struct JobOptions {
    /// Print the job's id and return; needs --coordinator
    #[arg(long)]
    pub(crate) detach: bool,
    /// The job's share of the workers: each step up gets 16 times as much
    #[arg(long, value_parser = priority())]
    pub(crate) priority: Option<Priority>,
    /// Serve a dashboard and /metrics here while the job runs; beyond loopback that needs a token
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub(crate) http: Option<SocketAddr>,
    /// Print one JSON document
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) resources: ResourceOptions,
    #[command(flatten)]
    pub(crate) farm: FarmOptions,
    #[command(flatten)]
    pub(crate) blobs: BlobOptions,
}
