//! The result of a match or of a tournament.

use qfarm_client::findings::{Score, Standing, Tournament, fault};
use qfarm_client::{Finished, Result};
use qfarm_engine::play::elo;
use qfarm_kinds::games::Evidence;
use qfarm_proto::pb::MatchOutcome;
use qfarm_proto::printable;
use qfarm_text::figures::{count_of, duration};

use super::match_games::records;
use super::work::{Form, GamesFile, games_are_gone, note_units, unknown_kind, with_work};
use crate::files;
use crate::terminal::output::{print, print_json, table};

/// The text shows so many forfeits. JSON has more, and the records have all.
const FORFEITS_SHOWN: usize = 10;

/// Prints a match as it stands, and writes its games to `out`.
pub(crate) fn report(finished: &Finished, form: Form, out: Option<GamesFile<'_>>) -> Result<()> {
    let job = &finished.job;
    let tournament = Tournament::of(job).ok_or_else(|| unknown_kind(job))?;
    note_units(finished, &count_of(tournament.games().into(), "game"));
    if form.json {
        print_json(&with_work(tournament.to_json(), finished))?;
    } else {
        print(to_text(&tournament))?;
    }
    let Some(GamesFile { path, answers }) = out else { return Ok(()) };
    files::write(
        path,
        records(path, &tournament, answers, form.notation).ok_or_else(|| games_are_gone(job))?,
    )
}

fn to_text(tournament: &Tournament<'_>) -> String {
    let (table, summary) = match &tournament.scores[..] {
        [score] => (engines(score), summary(score)),
        _ => (crosstable(&tournament.standings()), Vec::new()),
    };
    let remarks = [forfeits(&tournament.scores), overruns(tournament), scales(&tournament.scores)];
    [vec![table], remarks.concat(), summary].concat().join("\n")
}

fn engines(score: &Score<'_>) -> String {
    let &MatchOutcome { wins, draws, losses, .. } = score.outcome;
    let header = ["ENGINE", "WINS", "DRAWS", "LOSSES", "FORFEITS", "MEAN MOVE", "LONGEST"];
    let row = |side: usize, won: u32, lost: u32| {
        let [won, drawn, lost, forfeits] =
            [won, draws, lost, score.forfeits(side)].map(|count| count.to_string());
        let [mean, longest] = score.mean_and_longest(side).map(duration);
        [score.names[side].clone(), won, drawn, lost, forfeits, mean, longest]
    };
    table([header.map(String::from), row(0, wins, losses), row(1, losses, wins)])
}

/// Its last columns have each engine's points against the others, by their places.
fn crosstable(standings: &[Standing]) -> String {
    let header =
        ["", "ENGINE", "ELO", "95% INTERVAL", "POINTS", "GAMES", "FORFEITS"].map(String::from);
    let header = Vec::from_iter(
        header.into_iter().chain((1..=standings.len()).map(|place| format!("v {place}"))),
    );
    let row = |(place, standing): (u32, &Standing)| {
        let Standing { name, points, games, forfeits, elo, against, .. } = standing;
        let [low, high] = standing.elo_interval;
        let own = [
            place.to_string(),
            name.clone(),
            format!("{elo:+.0}"),
            format!("{low:+.0} to {high:+.0}"),
            points.to_string(),
            games.to_string(),
            forfeits.to_string(),
        ];
        let against =
            against.iter().map(|points| points.map_or("-".into(), |points| points.to_string()));
        own.into_iter().chain(against).collect()
    };
    table([header].into_iter().chain((1..).zip(standings).map(row)))
}

fn forfeits(scores: &[Score<'_>]) -> Vec<String> {
    let mut forfeits = Vec::from_iter(
        scores
            .iter()
            .flat_map(|score| score.outcome.forfeits.iter().map(move |forfeit| (forfeit, score))),
    );
    forfeits.sort_by_key(|(forfeit, _)| forfeit.game);
    let mut lines = Vec::new();
    for (forfeit, score) in forfeits.into_iter().take(FORFEITS_SHOWN) {
        let name = &score.names[usize::from(!forfeit.by_first)];
        let reason = printable(&forfeit.reason);
        lines.push(format!(
            "game {}, ply {}: {name} loses by {}: {reason}",
            forfeit.game,
            forfeit.ply,
            fault(forfeit.end())
        ));
    }
    let all: u64 =
        scores.iter().flat_map(|score| [0, 1].map(|side| u64::from(score.forfeits(side)))).sum();
    let more = all.saturating_sub(lines.len() as u64);
    lines.extend((more > 0).then(|| format!("and {}", count_of(more, "more forfeit"))));
    lines
}

fn overruns(tournament: &Tournament<'_>) -> Vec<String> {
    let line = |(place, name): (usize, &String)| {
        let efforts = tournament.sides_of(place).map(|(score, side)| score.effort(side));
        let overruns: u64 = efforts.clone().map(|effort| u64::from(effort.overruns)).sum();
        let moves = count_of(efforts.map(|effort| u64::from(effort.moves)).sum(), "move");
        (overruns > 0).then(|| format!("{name} overran its time in {overruns} of {moves}"))
    };
    tournament.names.iter().enumerate().filter_map(line).collect()
}

fn scales(scores: &[Score<'_>]) -> Vec<String> {
    let widest = scores
        .iter()
        .filter_map(Score::scales)
        .reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])]);
    Vec::from_iter(widest.map(|[least, most]| {
        format!("for the workers' speeds, the clocks were multiplied by {least:.2} to {most:.2}")
    }))
}

fn summary(standing: &Score<'_>) -> Vec<String> {
    let score = standing.pairs.score();
    let (low, high) = standing.pairs.interval();
    let [percent, least, most] = [score, low, high].map(|share| 100.0 * share);
    let mut lines = vec![
        format!("\nScore: {percent:.1}% (95% interval {least:.1}% to {most:.1}%)"),
        format!("Elo: {:+.0} (95% interval {:+.0} to {:+.0})", elo(score), elo(low), elo(high)),
    ];
    lines.extend(standing.evidence().map(|evidence @ Evidence { test, log_ratio }| {
        let meaning = match evidence.verdict() {
            Some(true) => format!(", the lead is above {} Elo", test.elo0),
            Some(false) => format!(", the lead is below {} Elo", test.elo1),
            None => String::new(),
        };
        let (verdict, (lower, upper)) = (Score::verdict(&evidence), test.bounds());
        format!("SPRT: {verdict}{meaning} (LLR {log_ratio:.2}, bounds {lower:.2} and {upper:.2})")
    }));
    lines
}
