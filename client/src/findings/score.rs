//! How a match stands.

use std::time::Duration;

use qfarm_engine::play::{Pairs, Sprt, elo};
use qfarm_kinds::games::{games_played, names_of, pair_counts};
use qfarm_proto::Sum;
use qfarm_proto::pb::{Effort, Forfeit, GameEnd, Job, MatchOutcome, MatchQuestion, SequentialTest};
use serde_json::{Value, json};

/// A match so far. Its sides are 0 and 1.
pub struct Score<'a> {
    /// Who plays what.
    pub question: &'a MatchQuestion,
    /// As the first side sees it.
    pub outcome: &'a MatchOutcome,
    /// Its games by opening.
    pub pairs: Pairs,
    /// They differ.
    pub names: [String; 2],
}

/// By what a game was forfeited.
pub fn fault(end: GameEnd) -> &'static str {
    match end {
        GameEnd::Illegal => "an illegal move",
        GameEnd::Timeout => "a time-out",
        _ => "a crash",
    }
}

impl Score<'_> {
    /// If `job` is a match that has begun.
    pub fn of(job: &Job) -> Option<Score<'_>> {
        let question = job.question.as_ref()?.arm()?;
        let outcome = job.findings()?.arm()?;
        let pairs = Pairs(pair_counts(outcome));
        Some(Score { question, outcome, pairs, names: names_of(question, job) })
    }

    /// That which may end it.
    pub fn test(&self) -> Option<Sprt> {
        let SequentialTest { elo0, elo1, risk } = self.question.test?;
        Some(Sprt { elo0, elo1, alpha: risk, beta: risk })
    }

    /// `H0`, `H1` or `undecided`.
    pub fn verdict(&self, test: &Sprt) -> &'static str {
        match test.verdict(&self.pairs) {
            Some(true) => "H1",
            Some(false) => "H0",
            None => "undecided",
        }
    }

    /// A side has none until it has moved.
    fn effort(&self, side: usize) -> Effort {
        self.outcome.efforts.get(side).copied().unwrap_or_default()
    }

    /// Of a side's times for a move.
    pub fn mean_and_longest(&self, side: usize) -> [Duration; 2] {
        let Effort { moves, time_us, longest_us } = self.effort(side);
        [time_us / u64::from(moves.max(1)), longest_us].map(Duration::from_micros)
    }

    /// How many games a side has lost by a fault.
    pub fn forfeits(&self, side: usize) -> u32 {
        self.outcome.forfeit_counts.get(side).copied().unwrap_or(0)
    }

    /// An infinite Elo becomes `null`.
    pub fn to_json(&self) -> Value {
        let score = self.pairs.score();
        let (low, high) = self.pairs.interval();
        let engine = |side: usize, settings| {
            let [mean, longest] = self.mean_and_longest(side).map(|time| time.as_secs_f64());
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
            "games": games_played(self.outcome),
            "wins": self.outcome.wins,
            "draws": self.outcome.draws,
            "losses": self.outcome.losses,
            "pairs": self.pairs.0,
            "score": score,
            "score_interval": [low, high],
            "elo": elo(score),
            "elo_interval": [elo(low), elo(high)],
            "sprt": self.test().map(test),
            "engines": [engine(0, &self.question.first), engine(1, &self.question.second)],
            "forfeits": self.outcome.forfeits.iter().map(forfeit).collect::<Vec<_>>(),
        })
    }
}
