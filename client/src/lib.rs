//! Reaches a farm or embeds one, asks it a question, and follows the job to its end.
//!
//! ```no_run
//! # use qfarm_client::{Farm, Place, Request, Resources, Result, Silent};
//! # async fn ask(question: qfarm_proto::pb::Question) -> Result<()> {
//! let place = Place::Local(None);
//! let mut farm = Farm::open(place, &Resources::default(), std::sync::Arc::new(Silent)).await?;
//! let job = farm.submit(Request::new(question)).await?;
//! let finished = farm.follow(job).await?;
//! farm.close().await
//! # }
//! ```
//!
//! It prints nothing, and asks every kind of job in one way: notices and progress go to an [`Observer`].

mod books;
mod error;
mod evaluation;
mod farm;
pub mod findings;
mod follow;
mod link;
mod local;
mod observer;
mod remote;
mod requests;
mod resources;
mod security;
mod tables;

pub use error::{Error, Result, with_causes};
pub use evaluation::{Choice, read_network, read_network_file};
pub use farm::{Farm, Finished, Place};
pub use local::{default_store, referee, serve_owner};
pub use observer::{Observer, Progress, Silent};
pub use remote::connect;
pub use requests::Request;
pub use resources::{Resources, cores, default_scratch, host_name, memory_budget};
pub use security::{Credentials, KeyPair, TOKEN, VIEW_TOKEN, WORKER_TOKEN, server_tls, token};
pub use tables::table_in;
