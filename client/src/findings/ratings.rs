//! One rating for each engine, which together fit the scores of all pairings best.
//!
//! The model is Bradley and Terry's, of which logistic Elo is the scale. Each pairing is given one drawn game
//! more, so that an engine that wins or loses all its games still has a rating.

use qfarm_engine::play::Pairs;

const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;
/// Of a two-sided interval of 95%.
const DEVIATIONS: f64 = 1.959_964;
/// In logits: the fit ends once no rating moves further, and no step is longer.
const PRECISION: f64 = 1e-9;
const LONGEST_STEP: f64 = 1.0;
const MOST_SWEEPS: u32 = 10_000;
/// Of its standard error, by which a pairing's points are changed to see how the ratings follow.
const NUDGE: f64 = 0.01;

#[derive(Clone, Copy)]
struct Pairing {
    places: [usize; 2],
    games: f64,
    /// Of the first, and their standard error.
    points: f64,
    error: f64,
}

impl Pairing {
    /// The error is that of pairs, not of single games, with half a pair more at each end.
    fn of(places: [usize; 2], pairs: &Pairs) -> Pairing {
        let number: f64 = pairs.0.map(f64::from).iter().sum();
        let mut counts = pairs.0.map(f64::from);
        counts[0] += 0.5;
        counts[4] += 0.5;
        let mean_of = |power: i32| {
            let terms = (0..)
                .zip(counts)
                .map(|(halves, count)| count * (f64::from(halves) / 2.0).powi(power));
            terms.sum::<f64>() / (number + 1.0)
        };
        Pairing {
            places,
            games: 2.0 * number + 1.0,
            points: 2.0 * number * pairs.score() + 0.5,
            error: ((number + 1.0) * (mean_of(2) - mean_of(1).powi(2))).sqrt(),
        }
    }
}

/// In Elo. The ratings average 0.
pub(super) struct Rating {
    pub(super) elo: f64,
    /// To either end of its interval of 95%.
    pub(super) margin: f64,
}

/// For so many `engines`, from the pairs of games between those at two places.
pub(super) fn ratings(
    engines: usize,
    results: impl Iterator<Item = ([usize; 2], Pairs)>,
) -> Vec<Rating> {
    let mut pairings = Vec::from_iter(results.map(|(places, pairs)| Pairing::of(places, &pairs)));
    let best = fit(&pairings, vec![0.0; engines]);
    let mut variances = vec![0.0; engines];
    for at in 0..pairings.len() {
        let Pairing { points, error, .. } = pairings[at];
        pairings[at].points += NUDGE * error;
        for (engine, nudged) in fit(&pairings, best.clone()).into_iter().enumerate() {
            variances[engine] += ((nudged - best[engine]) / NUDGE).powi(2);
        }
        pairings[at].points = points;
    }
    let rating = |(logit, variance): (f64, f64)| Rating {
        elo: ELO_PER_LOGIT * logit,
        margin: ELO_PER_LOGIT * DEVIATIONS * variance.sqrt(),
    };
    best.into_iter().zip(variances).map(rating).collect()
}

/// Newton's step for one engine after another, until each is expected to have the points that it has.
fn fit(pairings: &[Pairing], mut logits: Vec<f64>) -> Vec<f64> {
    let own = |engine: usize| {
        Vec::from_iter(pairings.iter().filter(|pairing| pairing.places.contains(&engine)))
    };
    let by_engine = Vec::from_iter((0..logits.len()).map(own));
    for _ in 0..MOST_SWEEPS {
        let mut longest: f64 = 0.0;
        for (engine, pairings) in by_engine.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
            let (mut surplus, mut slope) = (0.0, 0.0);
            for &&Pairing { places: [first, second], games, points, .. } in pairings {
                let chance = 1.0 / (1.0 + (logits[second] - logits[first]).exp());
                surplus += (points - games * chance) * if engine == first { 1.0 } else { -1.0 };
                slope += games * chance * (1.0 - chance);
            }
            let step = (surplus / slope).clamp(-LONGEST_STEP, LONGEST_STEP);
            logits[engine] += step;
            longest = longest.max(step.abs());
        }
        if longest < PRECISION {
            break;
        }
    }
    let mean = logits.iter().sum::<f64>() / logits.len() as f64;
    logits.into_iter().map(|logit| logit - mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_intervals_hold_the_true_ratings_nineteen_times_in_twenty() {
        let (truth, mut random) = ([150.0, 50.0, -20.0, -180.0], fastrand::Rng::with_seed(22));
        let round_robin = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
        for pairings in [&round_robin[..], &round_robin[..3]] {
            let mut held = 0;
            for _ in 0..250 {
                let mut play = |places: [usize; 2]| {
                    let chance =
                        1.0 / (1.0 + 10_f64.powf((truth[places[1]] - truth[places[0]]) / 400.0));
                    let mut pairs = Pairs::default();
                    (0..50).for_each(|_| {
                        pairs.0[2 * (0..2).filter(|_| random.f64() < chance).count()] += 1
                    });
                    (places, pairs)
                };
                let found = ratings(4, pairings.iter().copied().map(&mut play));
                held += found
                    .iter()
                    .zip(truth)
                    .filter(|(found, elo)| (found.elo - elo).abs() <= found.margin)
                    .count();
            }
            assert!((930..=980).contains(&held), "{held}");
        }
    }

    #[test]
    fn an_engine_that_wins_every_game_has_a_rating() {
        // With the drawn game, the odds are 20.5 to 0.5.
        let found = ratings(2, [([0, 1], Pairs([0, 0, 0, 0, 10]))].into_iter());
        assert_eq!((found[0].elo - found[1].elo).round(), (400.0 * 41_f64.log10()).round());
        assert!(found[0].margin.is_finite());
    }
}
