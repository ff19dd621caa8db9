//! The result of a match, and its games as records.

use qfarm_client::findings::{Score, fault};
use qfarm_client::{Finished, Result};
use qfarm_engine::play::elo;
use qfarm_kinds::games::{game_unit, games_played, result_of};
use qfarm_proto::pb::{Answer, GameEnd, MatchOutcome, answer};
use qfarm_proto::printable;
use qfarm_rules::Notation;
use qfarm_text::figures::{count_of, duration};
use qfarm_text::records::{Ending, PlainWriter, Record};

use super::work::{Form, GamesFile, games_are_gone, note_units, unknown_kind, with_work};
use crate::files;
use crate::terminal::output::{print, print_json, table};

/// The text shows so many forfeits. JSON has more, and the records have all.
const FORFEITS_SHOWN: usize = 10;

/// Prints a match as it stands, and writes its games to `out`.
pub(crate) fn report(finished: &Finished, form: Form, out: Option<GamesFile<'_>>) -> Result<()> {
    let job = &finished.job;
    let standing = Score::of(job).ok_or_else(|| unknown_kind(job))?;
    note_units(finished, &count_of(games_played(standing.outcome).into(), "game"));
    if form.json {
        print_json(&with_work(standing.to_json(), finished))?;
    } else {
        print(to_text(&standing))?;
    }
    let Some(GamesFile { path, answers }) = out else { return Ok(()) };
    files::write(
        path,
        records(&standing, answers, form.notation).ok_or_else(|| games_are_gone(job))?,
    )
}

fn to_text(standing: &Score<'_>) -> String {
    let &MatchOutcome { wins, draws, losses, .. } = standing.outcome;
    let header = ["ENGINE", "WINS", "DRAWS", "LOSSES", "FORFEITS", "MEAN MOVE", "LONGEST"];
    let row = |side: usize, won: u32, lost: u32| {
        let [won, drawn, lost, forfeits] =
            [won, draws, lost, standing.forfeits(side)].map(|count| count.to_string());
        let [mean, longest] = standing.mean_and_longest(side).map(duration);
        [standing.names[side].clone(), won, drawn, lost, forfeits, mean, longest]
    };
    let mut lines =
        vec![table([header.map(String::from), row(0, wins, losses), row(1, losses, wins)])];
    for forfeit in standing.outcome.forfeits.iter().take(FORFEITS_SHOWN) {
        let name = &standing.names[usize::from(!forfeit.by_first)];
        let reason = printable(&forfeit.reason);
        lines.push(format!(
            "game {}, ply {}: {name} loses by {}: {reason}",
            forfeit.game,
            forfeit.ply,
            fault(forfeit.end())
        ));
    }
    let more = (u64::from(standing.forfeits(0)) + u64::from(standing.forfeits(1)))
        .saturating_sub(FORFEITS_SHOWN as u64);
    lines.extend((more > 0).then(|| format!("and {}", count_of(more, "more forfeit"))));

    let score = standing.pairs.score();
    let (low, high) = standing.pairs.interval();
    let [percent, least, most] = [score, low, high].map(|share| 100.0 * share);
    lines.push(format!("\nScore: {percent:.1}% (95% interval {least:.1}% to {most:.1}%)"));
    lines.push(format!(
        "Elo: {:+.0} (95% interval {:+.0} to {:+.0})",
        elo(score),
        elo(low),
        elo(high)
    ));
    lines.extend(standing.test().map(|test| {
        let verdict = standing.verdict(&test);
        let meaning = match test.verdict(&standing.pairs) {
            Some(true) => format!(", the lead is above {} Elo", test.elo0),
            Some(false) => format!(", the lead is below {} Elo", test.elo1),
            None => String::new(),
        };
        let ratio = test.log_ratio(&standing.pairs);
        let (lower, upper) = test.bounds();
        format!("SPRT: {verdict}{meaning} (LLR {ratio:.2}, bounds {lower:.2} and {upper:.2})")
    }));
    lines.join("\n")
}

/// Each game on a line, under a comment that says who played it. `None` if one is missing.
fn records(standing: &Score<'_>, answers: &[Answer], notation: Notation) -> Option<String> {
    let mut writer = PlainWriter::new(notation);
    let record = |number: u32| {
        let answer::Kind::PlayedGame(played) = answers.get(number as usize)?.kind.as_ref()? else {
            return None;
        };
        let (game, winner) = result_of(&game_unit(standing.question, number)?, played).ok()?;
        let [one, two] = [number, number + 1].map(|turn| &standing.names[turn as usize % 2]);
        let end = match played.end() {
            GameEnd::Goal => String::new(),
            GameEnd::Cap => ", drawn at the cap".to_owned(),
            end => format!(", lost by {}: {}", fault(end), printable(&played.reason)),
        };
        let title = format!("Game {}, {one} against {two}{end}", number + 1);
        let record = Record { title, ..Record::new(game.start, game.moves) };
        Some(writer.write(&record, Some(winner.map_or(Ending::Drawn, Ending::Won))) + "\n")
    };
    (0..games_played(standing.outcome)).map(record).collect()
}
