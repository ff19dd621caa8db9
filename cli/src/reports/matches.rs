//! The result of a match, and its games as records.

use std::time::Duration;

use qfarm_client::{Finished, Result};
use qfarm_engine::play::{Pairs, Sprt, elo};
use qfarm_kinds::Words;
use qfarm_kinds::games::{contestants_of, game_unit, games_played, pair_counts, result_of};
use qfarm_proto::pb::{
    Answer, Effort, Forfeit, GameEnd, MatchOutcome, MatchQuestion, SequentialTest, answer, outcome,
    question,
};
use qfarm_proto::printable;
use qfarm_rules::Notation;
use qfarm_text::figures::{count_of, duration};
use qfarm_text::records::{Ending, PlainWriter, Record};
use serde_json::{Value, json};

use super::work::{
    Form, GamesFile, games_are_gone, latest_outcome_of, note_units, question_of, unknown_kind,
    with_work,
};
use crate::files;
use crate::terminal::output::{print, print_json, table};

/// The text shows so many forfeits. JSON has more, and the records have all.
const FORFEITS_SHOWN: usize = 10;

struct Summary<'a> {
    question: &'a MatchQuestion,
    score: &'a MatchOutcome,
    pairs: Pairs,
    names: [String; 2],
}

/// Prints a match as it stands, and writes its games to `out` .
pub(crate) fn report(
    finished: &Finished,
    form: Form,
    names: Option<&[String; 2]>,
    out: Option<GamesFile<'_>>,
) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Match(question)), Some(outcome::Kind::Match(score))) =
        (question_of(job), latest_outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let stored = contestants_of(question).map_err(|_| unknown_kind(job))?.map(Words::words);
    let names = match names.cloned().unwrap_or(stored) {
        [first, second] if first == second => [format!("{first} (1)"), format!("{second} (2)")],
        names => names,
    };
    let summary = Summary { question, score, pairs: Pairs(pair_counts(score)), names };
    note_units(finished, &count_of(games_played(score).into(), "game"));
    if form.json {
        print_json(&with_work(summary.to_json(), finished))?;
    } else {
        print(summary.to_text())?;
    }
    let Some(GamesFile { path, answers }) = out else { return Ok(()) };
    files::write(path, summary.records(answers, form.notation).ok_or_else(|| games_are_gone(job))?)
}

fn fault(end: GameEnd) -> &'static str {
    match end {
        GameEnd::Illegal => "an illegal move",
        GameEnd::Timeout => "a time-out",
        _ => "a crash",
    }
}

fn mean_and_longest(effort: Effort) -> [Duration; 2] {
    [effort.time_us / u64::from(effort.moves.max(1)), effort.longest_us].map(Duration::from_micros)
}

impl Summary<'_> {
    fn test(&self) -> Option<Sprt> {
        let SequentialTest { elo0, elo1, risk } = self.question.test?;
        Some(Sprt { elo0, elo1, alpha: risk, beta: risk })
    }

    fn verdict(&self, test: &Sprt) -> &'static str {
        match test.verdict(&self.pairs) {
            Some(true) => "H1",
            Some(false) => "H0",
            None => "undecided",
        }
    }

    /// A side has none until it has moved.
    fn effort(&self, side: usize) -> Effort {
        self.score.efforts.get(side).copied().unwrap_or_default()
    }

    fn forfeits(&self, side: usize) -> u32 {
        self.score.forfeit_counts.get(side).copied().unwrap_or(0)
    }

    fn to_text(&self) -> String {
        let &MatchOutcome { wins, draws, losses, .. } = self.score;
        let header = ["ENGINE", "WINS", "DRAWS", "LOSSES", "FORFEITS", "MEAN MOVE", "LONGEST"];
        let row = |side: usize, won: u32, lost: u32| {
            let [won, drawn, lost, forfeits] =
                [won, draws, lost, self.forfeits(side)].map(|count| count.to_string());
            let [mean, longest] = mean_and_longest(self.effort(side)).map(duration);
            [self.names[side].clone(), won, drawn, lost, forfeits, mean, longest]
        };
        let mut lines =
            vec![table([header.map(String::from), row(0, wins, losses), row(1, losses, wins)])];
        for forfeit in self.score.forfeits.iter().take(FORFEITS_SHOWN) {
            let name = &self.names[usize::from(!forfeit.by_first)];
            let reason = printable(&forfeit.reason);
            lines.push(format!(
                "game {}, ply {}: {name} loses by {}: {reason}",
                forfeit.game,
                forfeit.ply,
                fault(forfeit.end())
            ));
        }
        let more = (u64::from(self.forfeits(0)) + u64::from(self.forfeits(1)))
            .saturating_sub(FORFEITS_SHOWN as u64);
        lines.extend((more > 0).then(|| format!("and {}", count_of(more, "more forfeit"))));

        let score = self.pairs.score();
        let (low, high) = self.pairs.interval();
        let [percent, least, most] = [score, low, high].map(|share| 100.0 * share);
        lines.push(format!("\nScore: {percent:.1}% (95% interval {least:.1}% to {most:.1}%)"));
        lines.push(format!(
            "Elo: {:+.0} (95% interval {:+.0} to {:+.0})",
            elo(score),
            elo(low),
            elo(high)
        ));
        lines.extend(self.test().map(|test| {
            let verdict = self.verdict(&test);
            let meaning = match test.verdict(&self.pairs) {
                Some(true) => format!(", the lead is above {} Elo", test.elo0),
                Some(false) => format!(", the lead is below {} Elo", test.elo1),
                None => String::new(),
            };
            let ratio = test.log_ratio(&self.pairs);
            let (lower, upper) = test.bounds();
            format!("SPRT: {verdict}{meaning} (LLR {ratio:.2}, bounds {lower:.2} and {upper:.2})")
        }));
        lines.join("\n")
    }

    /// An infinite Elo becomes `null`.
    fn to_json(&self) -> Value {
        let score = self.pairs.score();
        let (low, high) = self.pairs.interval();
        let engine = |side: usize, settings| {
            let [mean, longest] =
                mean_and_longest(self.effort(side)).map(|time| time.as_secs_f64());
            json!({
                "name": self.names[side],
                "settings": settings,
                "forfeits": self.forfeits(side),
                "moves": self.effort(side).moves,
                "mean_seconds": mean,
                "longest_seconds": longest,
            })
        };
        let forfeit = |forfeit: &Forfeit| {
            json!({
                "game": forfeit.game,
                "ply": forfeit.ply,
                "engine": self.names[usize::from(!forfeit.by_first)],
                "fault": forfeit.end().to_string(),
                "reason": forfeit.reason,
            })
        };
        let test = |test: Sprt| {
            json!({
                "verdict": self.verdict(&test),
                "llr": test.log_ratio(&self.pairs),
                "bounds": test.bounds(),
                "elo0": test.elo0,
                "elo1": test.elo1,
            })
        };
        json!({
            "games": games_played(self.score),
            "wins": self.score.wins,
            "draws": self.score.draws,
            "losses": self.score.losses,
            "pairs": self.pairs.0,
            "score": score,
            "score_interval": [low, high],
            "elo": elo(score),
            "elo_interval": [elo(low), elo(high)],
            "sprt": self.test().map(test),
            "engines": [engine(0, &self.question.first), engine(1, &self.question.second)],
            "forfeits": self.score.forfeits.iter().map(forfeit).collect::<Vec<_>>(),
        })
    }

    /// Each game on a line, under a comment that says who played it. `None` if one is missing.
    fn records(&self, answers: &[Answer], notation: Notation) -> Option<String> {
        let mut writer = PlainWriter::new(notation);
        let record = |number: u32| {
            let answer::Kind::PlayedGame(played) = answers.get(number as usize)?.kind.as_ref()?
            else {
                return None;
            };
            let (game, winner) = result_of(&game_unit(self.question, number)?, played).ok()?;
            let [one, two] = [number, number + 1].map(|turn| &self.names[turn as usize % 2]);
            let end = match played.end() {
                GameEnd::Goal => String::new(),
                GameEnd::Cap => ", drawn at the cap".to_owned(),
                end => format!(", lost by {}: {}", fault(end), printable(&played.reason)),
            };
            let title = format!("Game {}, {one} against {two}{end}", number + 1);
            let record = Record { title, ..Record::new(game.start, game.moves) };
            Some(writer.write(&record, Some(winner.map_or(Ending::Drawn, Ending::Won))) + "\n")
        };
        (0..games_played(self.score)).map(record).collect()
    }
}
