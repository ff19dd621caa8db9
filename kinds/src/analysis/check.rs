use qfarm_engine::search::Score;
use qfarm_proto::pb::{
    AnalyzeQuestion, Answer, Finding, Findings, Job, ReviewQuestion, SearchUnit, TreeUnit, Unit,
};
use qfarm_proto::{Game, Invalid, Sum};

use super::analysed_game;
use super::unit::{ballots_of, batch_of, findings_of, root_of, searched_position};
use crate::contract::check::units_are_checked;
use crate::positions::may_lead_to;
use crate::{CheckJob, CheckUnit, Narrowed, Stake, Words, solving};

impl CheckUnit for SearchUnit {
    fn check(&self) -> Result<(), Invalid> {
        batch_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        findings_of(self, answer).map(drop)
    }

    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed {
        let both = first.arm::<Findings>().zip(second.arm::<Findings>());
        let differing = both.and_then(|(first, second)| {
            first.findings.iter().zip(&second.findings).find(|(first, second)| first != second)
        });
        let Some((first, second)) = differing else { return Narrowed::whole(self) };
        let describe = |Finding { score, nodes, variation, .. }: &Finding| {
            format!("{} in {nodes} nodes by {variation}", Score::new(*score))
        };
        let words = format!("{}: {} against {}", self.words(), describe(first), describe(second));
        Narrowed::in_words(words)
    }
}

impl CheckUnit for TreeUnit {
    fn check(&self) -> Result<(), Invalid> {
        root_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        ballots_of(self, answer).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckJob for AnalyzeQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        let Ok(root) = analysed_game(self).map(|game| game.end()) else { return false };
        // A second opinion is always repeatable.
        let replays = |version: &String| {
            self.repeatable && *version == self.version || *version == self.second_opinion
        };
        let is_own_search = |unit: &SearchUnit| {
            replays(&unit.version)
                && searched_position(unit).is_ok_and(|position| may_lead_to(&root, &position))
        };
        let is_own_tree = |unit: &TreeUnit| replays(&unit.version) && root_of(unit) == Ok(root);
        unit.arm().is_some_and(is_own_search) || unit.arm().is_some_and(is_own_tree)
    }

    /// The solve that it starts from is at most audited, which has not found the fault.
    fn stake(&self, disputed: &Job) -> Stake {
        let rests_on_it = !self.solved_by.is_empty()
            && analysed_game(self).is_ok_and(|game| solving::is_disputed(&game.end(), disputed));
        if rests_on_it { Stake::Dispute } else { Stake::None }
    }
}

impl CheckJob for ReviewQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        let search = unit.arm::<SearchUnit>();
        let search = search.filter(|search| self.repeatable && search.version == self.version);
        let Some(Ok(position)) = search.map(searched_position) else { return false };
        self.games.iter().flat_map(Game::try_from).any(|game| may_lead_to(&game.start, &position))
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}
