//! How the rounds of a training have gone.

use qfarm_engine::play::elo;
use qfarm_kinds::training::trial_pairs;
use qfarm_proto::pb::{EvolveOutcome, Round, Stage};
use serde_json::{Value, json};

/// An infinite Elo becomes `null`.
pub fn rounds_json(outcome: &EvolveOutcome) -> Value {
    let round = |round: &Round| {
        let pairs = trial_pairs(round);
        let (low, high) = pairs.interval();
        json!({
            "stage": round.stage().to_string(),
            "games": round.games,
            "positions": round.positions,
            "steps_done": round.steps_done,
            "steps": round.steps,
            "trial_games": 2 * pairs.0.map(u64::from).iter().sum::<u64>(),
            "pairs": pairs.0,
            "score": pairs.score(),
            "elo": elo(pairs.score()),
            "elo_interval": [elo(low), elo(high)],
        })
    };
    let promoted = outcome.rounds.iter().filter(|round| round.stage() == Stage::Promoted);
    json!({ "promotions": promoted.count(), "rounds": Value::from_iter(outcome.rounds.iter().map(round)) })
}
