use qfarm_engine::InstructionSet;
use qfarm_engine::search::{self, Aim, Batch, Probe, Score, Search, VERSION};
use qfarm_proto::pb::{
    AnalyzeQuestion, Answer, Finding, Findings, Job, ReviewQuestion, SearchUnit, TeamUnit,
    TreeUnit, Unit,
};
use qfarm_proto::{Game, Invalid, Sum, words};

use super::analysed_game;
use super::plan::rests_on_another;
use super::unit::{
    ballots_of, batch_of, findings_of, root_of, search_of, searched_position, team_findings_of,
};
use crate::contract::check::units_are_checked;
use crate::positions::may_lead_to;
use crate::{CheckJob, CheckUnit, Narrowed, Networks, Stake, Words, solving};

/// An exact score is that of the last position of its variation. Says so of a finding that is not.
fn invention(
    unit: &SearchUnit,
    findings: &[search::Finding],
    networks: &Networks,
) -> Option<String> {
    let Batch { history, probes } = batch_of(unit).ok()?;
    let evaluation = networks.evaluation(&unit.version).ok()?;
    let judge = Search::new(0, InstructionSet::best()).ok()?.with(evaluation);
    findings.iter().zip(probes).find_map(|(finding, Probe { aim, .. })| {
        let Aim::Score { depth, alpha, beta } = aim else { return None };
        let search::Finding { score, variation, .. } = finding;
        if finding.is_skipped() || *score <= alpha || *score >= beta {
            return None;
        }
        let own = match judge.score_of(&history, variation, depth) {
            Some(own) if own == *score => return None,
            Some(own) => format!("is worth {own}"),
            None => format!("is short of {depth} plies"),
        };
        Some(format!("{}: it gave {score} for {}, which {own}", unit.words(), words(variation)))
    })
}

impl CheckUnit for TeamUnit {
    fn check(&self) -> Result<(), Invalid> {
        batch_of(search_of(self)?).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        team_findings_of(self, answer).map(drop)
    }

    fn refute(&self, answer: &Answer, networks: &Networks) -> Option<String> {
        invention(search_of(self).ok()?, &team_findings_of(self, answer).ok()?, networks)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for SearchUnit {
    fn check(&self) -> Result<(), Invalid> {
        batch_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        findings_of(self, answer).map(drop)
    }

    /// By the routes, a leaf's score depends a little on its window, which only a team makes up for.
    fn refute(&self, answer: &Answer, networks: &Networks) -> Option<String> {
        let findings = findings_of(self, answer).ok().filter(|_| self.version != VERSION)?;
        invention(self, &findings, networks)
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

/// Whether `job` was to start from another's exact values, and found them gone.
pub(super) fn has_gone_without(question: &AnalyzeQuestion, job: &Job) -> bool {
    rests_on_another(question) && job.rests_on.is_empty() && job.recalled_from.is_empty()
}

impl CheckJob for AnalyzeQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        (!verify || units_are_checked(job)) && !has_gone_without(self, job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        let Ok(root) = analysed_game(self).map(|game| game.end()) else { return false };
        // A second opinion is always repeatable, and so are a team's proofs.
        let replays = |version: &String| {
            (self.repeatable || self.in_teams) && *version == self.version
                || *version == self.second_opinion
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
        let has_gone_without_tables = self.from_tables && job.rests_on.is_empty();
        (!verify || units_are_checked(job)) && !has_gone_without_tables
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
