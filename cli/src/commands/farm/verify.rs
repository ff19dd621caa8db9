//! `verify`: checking a job after the fact.

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_kinds::of_outcome;
use qfarm_kinds::solving::solutions_of;
use qfarm_proto::pb::Action;
use qfarm_rules::Notation;

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::options::resources::ResourceOptions;
use crate::reports::kinds::report;
use crate::reports::work::{Form, print_id};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm verify 3
  qfarm verify 3 --coordinator http://127.0.0.1:7410 --detach

The same command again resumes. It exits with 1 if the result changes or is disputed.")]
pub(crate) struct Arguments {
    /// The job's id, as `qfarm jobs` lists it
    job: u64,
    /// Start the check and return; needs --coordinator
    #[arg(long)]
    detach: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    farm: FarmOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { job: id, detach, json, .. } = arguments;
    arguments.farm.check_detach(detach)?;
    arguments.farm.check_store_exists()?;
    let visit = Visit { resources: arguments.resources.resources(), ..Visit::to(&arguments.farm) };
    visit
        .run(async |farm| {
            let known = farm.job(id).await?;
            let before = known.outcome.or(known.earlier_outcome);
            let job = farm.control(id, Action::Verify, None).await?;
            if detach {
                return print_id(id, json);
            }
            let finished = farm.follow(job).await?;
            report(&finished, Form { json, notation: Notation::Modern })?;
            let (Some(before), Some(after)) = (before, &finished.job.outcome) else {
                return Ok(());
            };
            let before = of_outcome(&before);
            // An analysis that ran for a time may differ. A solution may not, however long it took.
            let must_agree = solutions_of(&finished.job).is_some() || finished.job.spent_ms == 0;
            if must_agree && !before.agrees_with(after) {
                return Err(Error::Difference(format!(
                    "the result of job {id} was wrong: {before} is corrected to {}",
                    of_outcome(after)
                )));
            }
            Ok(())
        })
        .await
}
