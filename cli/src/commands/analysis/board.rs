//! `board`: the analysis board, served until it is stopped.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Farm, Result, cores};
use qfarm_coordinator::Coordinator;
use qfarm_proto::Game;
use qfarm_rules::{Notation, Position};
use qfarm_text::records::{Games, Options, Record};
use qfarm_web::site::{Opening, Role, Site};
use serde_json::json;

use crate::asking::Visit;
use crate::files;
use crate::options::farm::FarmOptions;
use crate::options::position::PositionOptions;
use crate::options::resources::ResourceOptions;
use crate::options::values::address;
use crate::serving::listen::bind;
use crate::serving::pages::{Offer, Pages, SEATS};
use crate::terminal::output::{note, print, print_json};

/// A browser keeps its settings by port, so this one is tried first.
const USUAL_PORT: u16 = 7400;
const TABLE_BYTES: usize = 256 << 20;
const LONGEST_SEARCH: Duration = Duration::from_secs(120);
/// Well within the time for which a local store keeps a job that nobody asks after.
const TEND_EVERY: Duration = Duration::from_millis(100);
const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm board
  qfarm board game.pgn
  qfarm board --board 5x5 --walls 5
  qfarm board --coordinator http://head:7410

It prints its address, and serves until Ctrl-C. Reviews and long analyses are jobs: of the coordinator
if one is named, and otherwise of the local store, where they run for as long as this command does.")]
pub(crate) struct Arguments {
    /// Games to open and review; - is standard input
    file: Option<PathBuf>,
    /// Serve here; beyond loopback that needs a token [default: 127.0.0.1:7400, or any free port]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Start no browser
    #[arg(long)]
    no_open: bool,
    /// Print the address as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    farm: FarmOptions,
    #[command(flatten)]
    position: PositionOptions,
}

impl Arguments {
    fn opening(&self) -> Result<Option<Opening>> {
        let notation = self.position.notation();
        let Game { start, moves } = self.position.game(&[])?;
        let record = Record::new(start, moves);
        let games = match &self.file {
            Some(file) => files::read_games(file, Options::new(record.end(), notation))?,
            None if record.end() == Position::default() && notation == Notation::Modern => {
                return Ok(None);
            }
            None => {
                let text = record.to_json(Notation::Modern).to_string();
                Games::parse(text, Options::new(start, Notation::Modern)).map_err(Error::usage)?
            }
        };
        Ok(Some(Opening { games, notation }))
    }

    fn pages(&self) -> Result<Pages> {
        let resources = self.resources.resources();
        let mut offer = Offer::new(Role::Board, self.farm.access_to_pages()?);
        offer.opening = self.opening()?;
        offer.searches.time = LONGEST_SEARCH;
        let style = &mut offer.searches.style;
        // The browser needs a core too.
        style.threads = resources.threads.unwrap_or(cores() - 1).max(1);
        let allowed = resources.memory.map_or(usize::MAX, |memory| memory as usize / SEATS);
        style.memory = TABLE_BYTES.min(allowed);
        style.instructions = resources.instructions.unwrap_or(style.instructions);
        let on_loopback = |port| SocketAddr::from(([127, 0, 0, 1], port));
        let usual =
            || on_loopback(if bind(on_loopback(USUAL_PORT)).is_ok() { USUAL_PORT } else { 0 });
        Pages::open(self.http.unwrap_or_else(usual), offer)
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let pages = arguments.pages()?;
    let command = async |farm: &mut Farm| {
        let url = format!("{}/board", pages.url);
        if arguments.json { print_json(&json!({ "url": url })) } else { print(&url) }?;
        note!("the board is served until Ctrl-C");
        if !arguments.no_open && open::that_detached(&url).is_err() {
            note!("no browser could be started: open that address in one");
        }
        tokio::select! {
            biased;
            failed = tend(farm, &pages.site) => failed,
            ended = pages.serve()? => ended.map_err(Error::failed),
        }
    };
    let mut visit = Visit::to(&arguments.farm);
    if !arguments.farm.is_remote() {
        visit.resources = arguments.resources.resources();
    }
    match visit.run(command).await {
        Err(Error::Interrupted(_)) => Ok(()),
        ended => ended,
    }
}

/// Keeps `site` in reach of the farm, whoever holds its store, and the jobs of its visitors going.
async fn tend(farm: &mut Farm, site: &Site) -> Result<()> {
    let mut jobs = BTreeSet::new();
    loop {
        let (connection, coordinator) = farm.link();
        site.reach(connection, coordinator.map(Coordinator::observe));
        if farm.is_remote() {
            // Its connection mends itself, and its jobs need nobody to wait for them.
            return std::future::pending().await;
        }
        tokio::time::sleep(TEND_EVERY).await;
        jobs.extend(site.take_started());
        match keep_going(farm, &mut jobs).await {
            // The store's holder may only be suspended, and the board is of use without it.
            Err(error) if !farm.is_embedded() => {
                note!("{error}");
                tokio::time::sleep(RETRY_AFTER).await;
            }
            tended => tended?,
        }
    }
}

/// Forgets the `jobs` that no longer run.
async fn keep_going(farm: &mut Farm, jobs: &mut BTreeSet<u64>) -> Result<()> {
    // Any call finds out that the store's holder has ended, and takes the store over.
    if jobs.is_empty() && !farm.is_embedded() {
        farm.tables().await?;
    }
    for job in jobs.clone() {
        if !farm.tend(job).await? {
            jobs.remove(&job);
        }
    }
    Ok(())
}
