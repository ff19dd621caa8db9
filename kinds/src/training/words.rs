use qfarm_proto::pb::{
    EvolveOutcome, EvolveQuestion, Job, PracticeUnit, Stage, StudyUnit, TrialUnit,
};

use super::rounds_done;
use crate::contract::words::{counted, replays_differ, time_limit};
use crate::games::seconds_of_games;
use crate::{Diagram, Nodes, Report, Share, Words};

/// Such as `training of 10 rounds of 20000 games`.
impl Words for EvolveQuestion {
    fn words(&self) -> String {
        let (rounds, games) = (counted(self.rounds, "round"), counted(self.games, "game"));
        format!("training of {rounds} of {games}{}", time_limit(self.time_ms))
    }
}

/// Such as `2 of 3 candidates promoted; round 4 is studying`.
impl Words for EvolveOutcome {
    fn words(&self) -> String {
        let promoted = self.rounds.iter().filter(|round| round.stage() == Stage::Promoted).count();
        let done = rounds_done(self);
        let verdicts =
            (done > 0).then(|| format!("{promoted} of {} promoted", counted(done, "candidate")));
        let under_way = self.rounds.get(done as usize);
        let under_way = under_way.map(|round| format!("round {} is {}", done + 1, round.stage()));
        Vec::from_iter(verdicts.into_iter().chain(under_way)).join("; ")
    }
}

impl Words for PracticeUnit {
    fn words(&self) -> String {
        format!("{} of practice from number {}", counted(self.games, "game"), self.first)
    }
}

impl Words for StudyUnit {
    fn words(&self) -> String {
        "a step of a study".into()
    }
}

impl Words for TrialUnit {
    fn words(&self) -> String {
        format!("{} of a trial from number {}", counted(self.pairs, "pair"), self.first)
    }
}

impl Report for EvolveQuestion {
    fn command(&self) -> &'static str {
        "evolve"
    }

    fn forecast(&self) -> Option<f64> {
        // A trial takes about half of its pairs.
        let round = seconds_of_games(self.games, self.nodes)
            + seconds_of_games(self.trial_pairs, self.trial_nodes);
        (self.time_ms == 0).then(|| f64::from(self.rounds) * round)
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        let shares = Share::of_time(job, self.time_ms).into_iter().chain([Share::of_steps(job)]);
        shares.max_by(|one, other| one.ratio().total_cmp(&other.ratio()))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::SomeWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        replays_differ("a piece of the training", job)
    }
}
