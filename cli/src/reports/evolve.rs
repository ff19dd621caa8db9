//! The rounds of a training.

use qfarm_client::findings::rounds_json;
use qfarm_client::{Finished, Result};
use qfarm_engine::play::elo;
use qfarm_engine::search::Evaluation;
use qfarm_kinds::training::{rounds_done, trial_pairs};
use qfarm_proto::pb::{Round, outcome};
use qfarm_text::figures::count_of;

use super::work::{Form, latest_outcome_of, note_units, unknown_kind, with_work};
use crate::terminal::output::{print, print_json, table};

/// Only the command that has asked has fetched the `champion`.
pub(crate) fn report(finished: &Finished, form: Form, champion: Option<&Evaluation>) -> Result<()> {
    let job = &finished.job;
    let Some(outcome::Kind::Evolve(outcome)) = latest_outcome_of(job) else {
        return Err(unknown_kind(job));
    };
    note_units(finished, &count_of(rounds_done(outcome).into(), "round"));
    let version = champion.map(Evaluation::version);
    if form.json {
        let mut document = rounds_json(outcome);
        document["version"] = version.into();
        return print_json(&with_work(document, finished));
    }
    let header = ["ROUND", "GAMES", "POSITIONS", "TRIAL GAMES", "ELO", "95% INTERVAL", "CANDIDATE"];
    let rows = (1..).zip(&outcome.rounds).map(row);
    let champion = version.map_or(String::new(), |version| format!("\n\nChampion: {version}"));
    print(table([header.map(String::from)].into_iter().chain(rows)) + &champion)
}

fn row((number, round): (u32, &Round)) -> [String; 7] {
    let pairs = trial_pairs(round);
    let games = 2 * pairs.0.map(u64::from).iter().sum::<u64>();
    let (low, high) = pairs.interval();
    let if_tried = |text: String| if games > 0 { text } else { String::new() };
    [
        number.to_string(),
        round.games.to_string(),
        round.positions.to_string(),
        games.to_string(),
        if_tried(format!("{:+.0}", elo(pairs.score()))),
        if_tried(format!("{:+.0} to {:+.0}", elo(low), elo(high))),
        round.stage().to_string(),
    ]
}
