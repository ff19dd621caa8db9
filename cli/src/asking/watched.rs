//! The dashboard of a local job.

use std::time::{Duration, Instant};

use qfarm_client::{Farm, Result};
use qfarm_web::site::Site;

use crate::serving::pages::Pages;
use crate::terminal::output::note;

/// A page that has asked within this time is still open.
const RECENTLY: Duration = Duration::from_secs(5);
/// In this time an open page asks for the farm, and then for the job and its script.
const LAST_LOOK: Duration = Duration::from_millis(2500);

/// If somebody is watching, waits until the result has reached them.
pub(super) async fn linger(site: &Site) {
    if site.last_look().is_some_and(|time| Instant::now() < time + RECENTLY) {
        tokio::time::sleep(LAST_LOOK).await;
    }
}

/// Serves `pages` for as long as this process holds the store.
pub(super) fn show(farm: &mut Farm, pages: Pages) -> Result<Site> {
    if farm.is_embedded() {
        note!("dashboard at {}/", pages.url);
    } else {
        note!("--http serves nothing while another process holds the store");
    }
    let site = pages.site.clone();
    farm.attach(move |coordinator| pages.show(coordinator)).map(|()| site)
}
