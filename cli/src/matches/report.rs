//! The result of a match, and its games as records.

use std::path::Path;
use std::time::Duration;

use qfarm_engine::play::{Pairs, Sprt, elo};
use qfarm_proto::pb::{
    Effort, Forfeit, GameEnd, MatchOutcome, MatchQuestion, Question, SequentialTest, answer,
    outcome,
};
use qfarm_proto::printable;
use qfarm_rules::Player;
use qfarm_text::Spelling;
use serde_json::{Value, json};

use crate::commands::asking::{note_units, unknown_kind, with_work};
use crate::error::Result;
use crate::files;
use crate::follow::{Finished, games_are_gone};
use crate::output::{count_of, duration, print, print_json, table};

/// The text shows so many forfeits. JSON has more, and the records have all.
const FORFEITS_SHOWN: usize = 10;

struct Summary<'a> {
    question: &'a MatchQuestion,
    score: &'a MatchOutcome,
    pairs: Pairs,
    names: [String; 2],
}

/// Prints a match as it stands, and writes its games to `out` if it has ended.
pub(crate) fn report(
    finished: &Finished,
    names: Option<&[String; 2]>,
    json: bool,
    out: Option<&Path>,
) -> Result<()> {
    let job = &finished.job;
    let (Some(question), Some(outcome::Kind::Match(score))) = (
        job.question.as_ref().and_then(Question::as_match),
        job.outcome.as_ref().or(job.so_far.as_ref()).and_then(|it| it.kind.as_ref()),
    ) else {
        return Err(unknown_kind(job));
    };
    let stored = question.contestants().map_err(|_| unknown_kind(job))?.map(ToString::to_string);
    let names = match names.cloned().unwrap_or(stored) {
        [first, second] if first == second => [format!("{first} (1)"), format!("{second} (2)")],
        names => names,
    };
    let summary = Summary { question, score, pairs: Pairs(score.pair_counts()), names };
    note_units(finished, &count_of(score.games().into(), "game"));
    if json {
        print_json(&with_work(summary.to_json(), finished))
    } else {
        print(summary.to_text())
    }?;
    match out.filter(|_| finished.games.is_some()) {
        Some(path) => {
            files::write(path, summary.records(finished).ok_or_else(|| games_are_gone(job))?)
        }
        None => Ok(()),
    }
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
    fn test(&self) -> Option<(Sprt, &'static str)> {
        let SequentialTest { elo0, elo1, risk } = self.question.test?;
        let test = Sprt { elo0, elo1, alpha: risk, beta: risk };
        Some((
            test,
            test.verdict(&self.pairs).map_or("undecided", |it| if it { "H1" } else { "H0" }),
        ))
    }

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
                [won, draws, lost, self.forfeits(side)].map(|it| it.to_string());
            let [mean, longest] = mean_and_longest(self.effort(side)).map(duration);
            [self.names[side].clone(), won, drawn, lost, forfeits, mean, longest]
        };
        let mut lines =
            vec![table([header.map(String::from), row(0, wins, losses), row(1, losses, wins)])];
        for it in self.score.forfeits.iter().take(FORFEITS_SHOWN) {
            let (name, reason) = (&self.names[usize::from(!it.by_first)], printable(&it.reason));
            lines.push(format!(
                "game {}, ply {}: {name} loses by {}: {reason}",
                it.game,
                it.ply,
                fault(it.end())
            ));
        }
        let more = (u64::from(self.forfeits(0)) + u64::from(self.forfeits(1)))
            .saturating_sub(FORFEITS_SHOWN as u64);
        lines.extend((more > 0).then(|| format!("and {}", count_of(more, "more forfeit"))));

        let (score, (low, high)) = (self.pairs.score(), self.pairs.interval());
        let [percent, least, most] = [score, low, high].map(|it| 100.0 * it);
        lines.push(format!("\nScore: {percent:.1}% (95% interval {least:.1}% to {most:.1}%)"));
        lines.push(format!(
            "Elo: {:+.0} (95% interval {:+.0} to {:+.0})",
            elo(score),
            elo(low),
            elo(high)
        ));
        lines.extend(self.test().map(|(test, verdict)| {
            let meaning = match test.verdict(&self.pairs) {
                Some(true) => format!(", the lead is above {} Elo", test.elo0),
                Some(false) => format!(", the lead is below {} Elo", test.elo1),
                None => String::new(),
            };
            let (ratio, (lower, upper)) = (test.log_ratio(&self.pairs), test.bounds());
            format!("SPRT: {verdict}{meaning} (LLR {ratio:.2}, bounds {lower:.2} and {upper:.2})")
        }));
        lines.join("\n")
    }

    /// An infinite Elo becomes `null`.
    fn to_json(&self) -> Value {
        let (score, (low, high)) = (self.pairs.score(), self.pairs.interval());
        let engine = |(side, settings)| {
            let [mean, longest] = mean_and_longest(self.effort(side)).map(|it| it.as_secs_f64());
            json!({
                "name": self.names[side],
                "settings": settings,
                "forfeits": self.forfeits(side),
                "moves": self.effort(side).moves,
                "mean_seconds": mean,
                "longest_seconds": longest,
            })
        };
        let forfeit = |it: &Forfeit| {
            let name = &self.names[usize::from(!it.by_first)];
            json!({ "game": it.game, "ply": it.ply, "engine": name, "fault": it.end().to_string(), "reason": it.reason })
        };
        let test = |(test, verdict): (Sprt, &str)| {
            let (ratio, bounds) = (test.log_ratio(&self.pairs), test.bounds());
            json!({ "verdict": verdict, "llr": ratio, "bounds": bounds, "elo0": test.elo0, "elo1": test.elo1 })
        };
        json!({
            "games": self.score.games(),
            "wins": self.score.wins,
            "draws": self.score.draws,
            "losses": self.score.losses,
            "pairs": self.pairs.0,
            "score": score,
            "score_interval": [low, high],
            "elo": elo(score),
            "elo_interval": [elo(low), elo(high)],
            "sprt": self.test().map(test),
            "engines": ([(0, &self.question.first), (1, &self.question.second)].map(engine)),
            "forfeits": self.score.forfeits.iter().map(forfeit).collect::<Vec<_>>(),
        })
    }

    /// Each game on a line, under a comment that says who played it. `None` if one is missing.
    fn records(&self, finished: &Finished) -> Option<String> {
        let record = |number: u32| {
            let answer::Kind::PlayedGame(played) =
                finished.games.as_ref()?.get(number as usize)?.kind.as_ref()?
            else {
                return None;
            };
            let (game, winner) = self.question.game(number)?.result(played).ok()?;
            let [one, two] = [number, number + 1].map(|it| &self.names[it as usize % 2]);
            let end = match played.end() {
                GameEnd::Goal => String::new(),
                GameEnd::Cap => ", drawn at the cap".to_owned(),
                end => format!(", lost by {}: {}", fault(end), printable(&played.reason)),
            };
            // A brace would open a comment that runs on into the next games.
            let title = format!("Game {}, {one} against {two}{end}", number + 1)
                .replace('{', "(")
                .replace('}', ")");
            let result =
                winner.map_or("1/2-1/2", |it| if it == Player::One { "1-0" } else { "0-1" });
            let moves = Spelling::new(finished.notation, &game.start).line(game.moves);
            Some(format!("# {title}\n{}\n", format!("{moves} {result}").trim_start()))
        };
        (0..self.score.games()).map(record).collect()
    }
}
