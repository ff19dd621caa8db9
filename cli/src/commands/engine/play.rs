//! One move for a protocol that shows no analysis: from the tables, from the book, or by the search.

use qfarm_engine::Control;
use qfarm_engine::play::{Limits, Thinker};
use qfarm_engine::search::{GameOver, History, Score};
use qfarm_rules::Move;

use super::settings::{BookLine, Settings};

pub(super) struct Decision {
    pub(super) mv: Move,
    pub(super) expected_reply: Option<Move>,
    pub(super) score: Score,
    pub(super) nodes: u64,
}

impl Decision {
    fn of(variation: &[Move], score: Score, nodes: u64) -> Option<Decision> {
        Some(Decision {
            mv: *variation.first()?,
            expected_reply: variation.get(1).copied(),
            score,
            nodes,
        })
    }
}

impl Settings {
    pub(super) fn decide(
        &self,
        history: &History,
        mut limits: Limits,
        thinker: &mut Thinker,
    ) -> Result<Decision, String> {
        if let Some(winner) = history.position().winner() {
            return Err(GameOver(winner).to_string());
        }
        let control = Control::new();
        let solved = self.exact_scores(history.position(), &mut limits, &control);
        let mut decision = None;
        if let Some(BookLine { variation, score, .. }) =
            self.book_line(history).filter(|_| solved.is_empty())
        {
            decision = Decision::of(&variation, score, 0);
        } else {
            thinker.know(solved);
            let thought = thinker.think(history, (limits, 1), &control, |report| {
                decision = report
                    .lines
                    .first()
                    .and_then(|line| Decision::of(&line.variation, line.score, report.nodes));
            });
            thought.map_err(|why| why.to_string())?;
        }
        decision.ok_or_else(|| "there is no move".into())
    }
}
