//! `evolve`: self-play, training and trials as one job, round after round.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_blobs::Blobs;
use qfarm_client::{Choice, Error, Farm, Result};
use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_kinds::QuestionKind;
use qfarm_kinds::training::{MAX_GAMES, MAX_PASSES, MAX_ROUNDS, MAX_TRIAL_PAIRS, network_in};
use qfarm_proto::Sum;
use qfarm_proto::pb::{EvolveOutcome, EvolveQuestion, Job};

use super::train::parse_rate;
use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::values::{from_one_to, parse_nodes, parse_time};
use crate::reports::evolve::report;
use crate::reports::work::unknown_kind;
use crate::terminal::output::note;

const USUAL_ROUNDS: u32 = 10;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm evolve --time 8h --out mine.net
  qfarm evolve --rounds 30 --coordinator http://127.0.0.1:7410 --detach
  qfarm evolve --from routes --games 3000 --nodes 200 --rounds 3 --out new.net

In each round the champion plays itself, a candidate studies the games, and it becomes the champion if it
wins a trial. The same command again resumes, and one with more --rounds carries on. After --detach, it
fetches the network.")]
pub(crate) struct Arguments {
    /// Write the champion here
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "detach",
        required_unless_present = "detach"
    )]
    out: Option<PathBuf>,
    /// The first champion: network (built in), a network's file, or routes to start from nothing
    #[arg(long, value_name = "NAME", default_value = "network")]
    from: Choice,
    /// How many rounds [default: 10, or with --time as many as it allows]
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_ROUNDS))]
    rounds: Option<u32>,
    /// Stop after this long, such as 20m or 8h; the same command goes on for as long again
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// The games of self-play in a round
    #[arg(long, value_name = "N", default_value = "20000", value_parser = from_one_to(MAX_GAMES))]
    games: u32,
    /// Search each of their moves for about this many nodes
    #[arg(long, value_name = "N", default_value = "700", value_parser = parse_nodes)]
    nodes: u64,
    /// A candidate studies the games of so many rounds
    #[arg(long, value_name = "ROUNDS", default_value = "6", value_parser = from_one_to(MAX_PASSES))]
    window: u32,
    /// How often it studies each position
    #[arg(long, value_name = "N", default_value = "1", value_parser = from_one_to(MAX_PASSES))]
    epochs: u32,
    /// The greatest rate of learning, above 0 and at most 0.1
    #[arg(long, default_value = "0.004", value_parser = parse_rate)]
    rate: f32,
    /// The most games of a trial; it ends sooner once it is decided
    #[arg(long, value_name = "N", default_value = "400", value_parser = from_one_to(2 * MAX_TRIAL_PAIRS))]
    trial_games: u32,
    /// The nodes for each of their moves
    #[arg(long, value_name = "N", default_value = "3000", value_parser = parse_nodes)]
    trial_nodes: u64,
    /// Another seed gives other games
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    job: JobOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments {
        out,
        from,
        rounds,
        time,
        games,
        nodes,
        window,
        epochs,
        rate,
        trial_games,
        trial_nodes,
        seed,
        job,
    } = arguments;
    out.as_deref().map_or(Ok(()), files::check_writable)?;
    let first = from.0.unwrap_or_else(|| Evaluation::Network(Network::built_in()));
    let guide = Choice(Some(first.clone()));
    let question = EvolveQuestion {
        version: guide.version(),
        rounds: rounds.unwrap_or(if time.is_some() { MAX_ROUNDS } else { USUAL_ROUNDS }),
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        games,
        nodes,
        window,
        epochs,
        rate,
        trial_pairs: trial_games.div_ceil(2),
        trial_nodes,
        seed,
        edition: 0,
    };
    question.key().map_err(Error::usage)?;
    let asking = Asking { networks: guide.networks(), ..Asking::new(&job, question.into()) };
    let fetch = async |farm: &mut Farm, job: &Job| {
        Ok(promoted(farm, job).await?.map_or(first, Evaluation::Network))
    };
    asking
        .run_and_fetch(fetch, |finished, form, champion| {
            report(finished, form, champion.as_ref())?;
            match (champion, &out) {
                (Some(Evaluation::Network(network)), Some(out)) => files::write_or_rescue(out, &network.to_bytes()),
                (Some(_), Some(out)) => Err(Error::Failed(format!("{} is not written: no network has beaten the routes yet", files::name_of(out)))),
                (None, Some(out)) => {
                    note!("{} is not written; with the --rounds that are done, the same command writes it at once", files::name_of(out));
                    Ok(())
                }
                (_, None) => Ok(()),
            }
        })
        .await
}

/// The champion, unless that is still the first.
async fn promoted(farm: &mut Farm, job: &Job) -> Result<Option<Network>> {
    let outcome = job.outcome.as_ref().and_then(Sum::arm::<EvolveOutcome>);
    let name =
        outcome.and_then(|outcome| outcome.champion.clone()).ok_or_else(|| unknown_kind(job))?.blob;
    if name.is_empty() {
        return Ok(None);
    }
    let blobs = Blobs::carried(farm.link().0);
    let network = tokio::task::spawn_blocking(move || network_in(&name, &blobs, &|| true));
    let mend = |why| {
        Error::Failed(format!(
            "{why}; after `qfarm jobs remove {}`, the same command makes it again",
            job.id
        ))
    };
    network.await.map_err(Error::failed)?.map(Some).map_err(mend)
}
