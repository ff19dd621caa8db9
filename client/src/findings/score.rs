//! How a match stands.

use std::time::Duration;

use qfarm_engine::play::{Pairs, elo};
use qfarm_kinds::games::{
    Evidence, contestants_in, games_played, names_of, pair_counts, pairings_of,
};
use qfarm_proto::Sum;
use qfarm_proto::pb::{Contestant, Effort, Forfeit, GameEnd, Job, MatchOutcome, MatchQuestion};
use serde_json::{Value, json};

/// A match so far, or one pairing of a tournament. Its sides are 0 and 1.
pub struct Score<'a> {
    /// Who plays what.
    pub question: &'a MatchQuestion,
    /// As the first side sees it.
    pub outcome: &'a MatchOutcome,
    /// Its games by opening.
    pub pairs: Pairs,
    /// They differ.
    pub names: [String; 2],
    /// Their places among the contestants.
    pub places: [usize; 2],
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
    /// One for each pairing, if `job` is a match that has begun.
    pub fn all_of(job: &Job) -> Option<Vec<Score<'_>>> {
        let question = job.question.as_ref()?.arm()?;
        let all: &MatchOutcome = job.findings()?.arm()?;
        let outcomes =
            if all.pairings.is_empty() { std::slice::from_ref(all) } else { &all.pairings };
        let names = names_of(question, job);
        let score = |(outcome, places @ [first, second]): (_, [usize; 2])| {
            let names = [names.get(first)?.clone(), names.get(second)?.clone()];
            Some(Score { question, outcome, pairs: Pairs(pair_counts(outcome)), names, places })
        };
        outcomes.iter().zip(pairings_of(question)).map(score).collect()
    }

    /// Of the test that may end it.
    pub fn evidence(&self) -> Option<Evidence> {
        Some(Evidence::of(self.question.test?, &self.pairs))
    }

    /// `H0`, `H1` or `undecided`.
    pub fn verdict(evidence: &Evidence) -> &'static str {
        match evidence.verdict() {
            Some(true) => "H1",
            Some(false) => "H0",
            None => "undecided",
        }
    }

    /// How a side is set up.
    pub fn settings(&self, side: usize) -> Option<&Contestant> {
        contestants_in(self.question).nth(self.places[side])
    }

    /// A draw is a half.
    pub fn points(&self, side: usize) -> f64 {
        let &MatchOutcome { wins, draws, losses, .. } = self.outcome;
        f64::from([wins, losses][side]) + f64::from(draws) / 2.0
    }

    /// The least and the most that workers have multiplied the clocks by, if they have.
    pub fn scales(&self) -> Option<[f64; 2]> {
        let scales = [self.outcome.least_scale, self.outcome.most_scale];
        (scales[0] > 0).then(|| scales.map(|thousandths| f64::from(thousandths) / 1000.0))
    }

    /// A side has none until it has moved.
    pub fn effort(&self, side: usize) -> Effort {
        self.outcome.efforts.get(side).copied().unwrap_or_default()
    }

    /// Of a side's times for a move.
    pub fn mean_and_longest(&self, side: usize) -> [Duration; 2] {
        let Effort { moves, time_us, longest_us, .. } = self.effort(side);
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
        let engine = |side: usize| {
            let [mean, longest] = self.mean_and_longest(side).map(|time| time.as_secs_f64());
            json!({
                "name": self.names[side],
                "settings": self.settings(side),
                "forfeits": self.forfeits(side),
                "moves": self.effort(side).moves,
                "mean_seconds": mean,
                "longest_seconds": longest,
                "overruns": self.effort(side).overruns,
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
        let test = |evidence @ Evidence { test, log_ratio }: Evidence| {
            json!({
                "verdict": Score::verdict(&evidence),
                "llr": log_ratio,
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
            "sprt": self.evidence().map(test),
            "engines": [engine(0), engine(1)],
            "clock_scales": self.scales(),
            "forfeits": self.outcome.forfeits.iter().map(forfeit).collect::<Vec<_>>(),
        })
    }
}
