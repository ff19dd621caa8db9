//! Where a command's farm is: at a coordinator, or on a store of this machine.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use qfarm_blobs::Blobs;
use qfarm_client::{Error, Place, Result, TOKEN, VIEW_TOKEN, default_store, token};
use qfarm_web::site::{Access, Role};

use super::access::AccessOptions;
use crate::serving::pages::{Offer, Pages};

#[derive(Args)]
pub(crate) struct StoreOptions {
    /// Where answers are kept [default: QFARM_STORE, or qfarm in the user's data directory]
    #[arg(long, value_name = "DIR", global = true)]
    store: Option<PathBuf>,
    /// Keep nothing, and reuse nothing
    #[arg(long, global = true)]
    no_store: bool,
}

impl StoreOptions {
    fn is_given(&self) -> bool {
        self.store.is_some() || self.no_store
    }

    /// The store's folder, or `None` for no store.
    pub(crate) fn path(&self) -> Result<Option<PathBuf>> {
        if self.no_store {
            return Ok(None);
        }
        let path = self.store.clone().or_else(default_store);
        path.map(Some)
            .ok_or_else(|| Error::usage("no home directory is known: pass --store or --no-store"))
    }
}

#[derive(Args)]
pub(crate) struct BlobOptions {
    /// From now on keep this store's blobs here, for workers to reach themselves: a shared folder, or s3://BUCKET/PREFIX [default: in the store]
    #[arg(long = "blobs", value_name = "URL", value_parser = Blobs::location_of, help_heading = "Where")]
    pub(crate) location: Option<String>,
}

#[derive(Args)]
pub(crate) struct FarmOptions {
    #[command(flatten, next_help_heading = "Where")]
    store: StoreOptions,
    /// Use the farm at this address, such as http://127.0.0.1:7410 [default: QFARM_COORDINATOR]
    #[arg(long, value_name = "URL", global = true, help_heading = "Where")]
    coordinator: Option<String>,
    #[command(flatten)]
    access: AccessOptions,
}

impl FarmOptions {
    /// A flag goes before the environment, so `--store` never ends up at a farm by accident.
    fn url(&self) -> Option<String> {
        let from_environment =
            || std::env::var("QFARM_COORDINATOR").ok().filter(|_| !self.store.is_given());
        self.coordinator.clone().or_else(from_environment).filter(|url| !url.is_empty())
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.url().is_some()
    }

    pub(crate) fn names_store(&self) -> bool {
        self.store.is_given()
    }

    pub(crate) fn place(&self) -> Result<Place> {
        Ok(match self.url() {
            Some(url) => Place::Remote { url, credentials: self.access.credentials() },
            None => Place::Local(self.store.path()?),
        })
    }

    /// The port for a local job's dashboard.
    pub(crate) fn dashboard(&self, address: SocketAddr) -> Result<Pages> {
        if self.is_remote() {
            return Err(Error::usage(
                "--http is for a local job: the coordinator has its own dashboard",
            ));
        }
        Pages::open(address, Offer::new(Role::Local, self.access_to_pages()?))
    }

    pub(crate) fn access_to_pages(&self) -> Result<Access> {
        let full = token(self.access.token_file.as_deref(), &[TOKEN])?;
        Ok(Access { full, view: token(None, &[VIEW_TOKEN])?, ..Access::default() })
    }

    pub(crate) fn check_detach(&self, detach: bool) -> Result<()> {
        if detach && self.url().is_none() {
            return Err(Error::usage("--detach needs --coordinator: here nobody would carry on"));
        }
        Ok(())
    }

    pub(crate) fn check_has_store(&self, option: &str) -> Result<()> {
        if self.store.no_store && self.url().is_none() {
            return Err(Error::Usage(format!(
                "{option} needs a store, and --no-store keeps nothing"
            )));
        }
        Ok(())
    }

    /// A mistyped path must not pass for an empty, healthy store.
    pub(crate) fn check_store_exists(&self) -> Result<()> {
        match self.store.path() {
            Ok(Some(path)) if self.url().is_none() && self.store.is_given() && !path.exists() => {
                Err(Error::Usage(format!("there is no store at {}", path.display())))
            }
            _ => Ok(()),
        }
    }
}
