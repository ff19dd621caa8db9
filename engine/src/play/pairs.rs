//! What the results of a match say. The unit is the pair of games from one opening, since an opening
//! that favours one side ties the two together.

/// Of a two-sided interval of 95%.
const DEVIATIONS: f64 = 1.959_964;
/// Of an interval, to find a likelihood to about ten digits.
const HALVINGS: u32 = 40;

/// How many pairs gave the first engine 0, ½, 1, 1½ and 2 points.
///
/// ```
/// use qfarm_engine::play::{Pairs, elo};
///
/// let pairs = Pairs([10, 0, 30, 0, 60]);
/// assert_eq!((pairs.score(), elo(pairs.score()).round()), (0.75, 191.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs(pub [u32; 5]);

/// The lead in Elo that makes `score` the share of the points to expect. Infinite at 0 and 1.
pub fn elo(score: f64) -> f64 {
    400.0 * (score / (1.0 - score)).log10()
}

/// The reverse of [`elo`].
fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10_f64.powf(-elo / 400.0))
}

/// The number, the mean and the variance of pairs, each as a share of its two points.
fn moments(counts: [f64; 5]) -> (f64, f64, f64) {
    let sum =
        |of: &dyn Fn(f64) -> f64| (0..5).map(|at| counts[at] * of(at as f64 / 4.0)).sum::<f64>();
    let (number, mean) = (sum(&|_| 1.0), sum(&|share| share) / sum(&|_| 1.0));
    (number, mean, sum(&|share| (share - mean) * (share - mean)) / number)
}

impl Pairs {
    /// The first engine's share of the points; a half if there are none.
    pub fn score(&self) -> f64 {
        let (number, mean, _) = moments(self.0.map(f64::from));
        if number > 0.0 { mean } else { 0.5 }
    }

    /// The mean and the variance with half a pair more at each end, so that a few equal results do not
    /// pass for certainty.
    fn cautious(&self) -> (f64, f64) {
        let mut counts = self.0.map(f64::from);
        (counts[0], counts[4]) = (counts[0] + 0.5, counts[4] + 0.5);
        let (_, mean, variance) = moments(counts);
        (mean, variance)
    }

    fn number(&self) -> f64 {
        self.0.into_iter().map(f64::from).sum()
    }

    /// How much less likely the pairs are, as a logarithm, under the best fitting distribution whose mean is
    /// `score` than under their own.
    ///
    /// That distribution divides the frequency of each result `x` by `1 + tilt × (x − score)`, with the tilt
    /// that makes the sum below greatest. At either end of its range, a result that has not yet come up
    /// takes the chance that is left over.
    fn misfit(&self, score: f64) -> f64 {
        let seen = (0..).zip(self.0).filter(|&(_, count)| count > 0);
        let seen = seen.map(|(halves, count)| (f64::from(count), f64::from(halves) / 4.0 - score));
        let (mut low, mut high) = (-1.0 / (1.0 - score), 1.0 / score);
        for _ in 0..HALVINGS {
            let tilt = f64::midpoint(low, high);
            let slope: f64 =
                seen.clone().map(|(count, gap)| count * gap / (1.0 + tilt * gap)).sum();
            *if slope > 0.0 { &mut low } else { &mut high } = tilt;
        }
        seen.map(|(count, gap)| count * (f64::midpoint(low, high) * gap).ln_1p()).sum()
    }

    /// Where the true score lies, with 95% confidence: Wilson's interval, for as many tosses of a coin
    /// as would vary as much as the pairs do.
    pub fn interval(&self) -> (f64, f64) {
        let ((mean, variance), score) = (self.cautious(), self.score());
        let tosses = self.number() * mean * (1.0 - mean) / variance;
        let doubt = DEVIATIONS * DEVIATIONS;
        let reach = (doubt * (tosses * score * (1.0 - score) + doubt / 4.0)).sqrt();
        let end = |side: f64| (tosses * score + doubt / 2.0 + side * reach) / (tosses + doubt);
        (if score > 0.0 { end(-1.0) } else { 0.0 }, if score < 1.0 { end(1.0) } else { 1.0 })
    }
}

/// A sequential test of whether the first engine leads by `elo1`, or only by `elo0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    /// The lead under the null hypothesis.
    pub elo0: f64,
    /// The lead under the other, which is greater.
    pub elo1: f64,
    /// The chance of accepting the second when the first is true.
    pub alpha: f64,
    /// The chance of the reverse.
    pub beta: f64,
}

impl Sprt {
    /// The logarithm of the ratio of the likelihoods. Each is that of the distribution over the five
    /// results of a pair which fits best, among those with the hypothesis's score.
    pub fn log_ratio(&self, pairs: &Pairs) -> f64 {
        pairs.misfit(score_of(self.elo0)) - pairs.misfit(score_of(self.elo1))
    }

    /// The same by the normal approximation, which errs too often while there are few pairs. Stored
    /// matches have ended by it.
    #[doc(hidden)]
    pub fn normal_log_ratio(&self, pairs: &Pairs) -> f64 {
        let [low, high] = [self.elo0, self.elo1].map(score_of);
        pairs.number() * (high - low) * (2.0 * pairs.score() - low - high)
            / (2.0 * pairs.cautious().1)
    }

    /// So many pairs leave it undecided about once in a thousand times, if the true lead is halfway
    /// between its two, and far less often otherwise.
    pub fn enough_pairs(&self) -> u64 {
        // That of two games between equals that are never drawn.
        const VARIANCE: f64 = 0.125;
        const TIMES_THE_MEAN: f64 = 6.0;
        let ((lower, upper), gap) = (self.bounds(), score_of(self.elo1) - score_of(self.elo0));
        (TIMES_THE_MEAN * -lower * upper * VARIANCE / (gap * gap)) as u64
    }

    /// The ratios at which `elo0` and `elo1` are accepted.
    pub fn bounds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// Whether `elo1` is accepted, once either is.
    pub fn verdict(&self, pairs: &Pairs) -> Option<bool> {
        let (ratio, (lower, upper)) = (self.log_ratio(pairs), self.bounds());
        (ratio <= lower || ratio >= upper).then_some(ratio >= upper)
    }
}
