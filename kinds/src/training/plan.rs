//! The rounds, one stage at a time. Each stage's units follow from the stages before it alone, so the
//! networks are the same whatever the workers and the order of their answers.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_engine::play::{Sprt, mixed};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{
    Answer, EvolveOutcome, EvolveQuestion, Failure, Guide, Method, Outcome, PracticeUnit, Round,
    Stage, StudyUnit, TrialResults, TrialUnit, Unit,
};

use super::question::check;
use super::unit::{MOST_BLOBS_STUDIED, MOST_GAMES, check_edition};
use super::{rounds_done, trial_pairs};
use crate::blobs::written;
use crate::contract::check::answer_as;
use crate::plan::checked;
use crate::{
    Agenda, Demand, Handling, Past, Plan, Planned, Planning, Progress, Setback, Share, UnitStates,
};

/// A unit has as many games as make so many nodes a move together, which take a few seconds.
const NODES_PER_UNIT: u64 = 40_000;
/// A stage has at least so many units, if it has the games.
const LEAST_UNITS: u32 = 4;
/// A step takes some ten seconds, which is the most that a kill can lose.
const POSITIONS_PER_STEP: u64 = 400_000;
/// Promoting a network that is no better costs little, so the test need not be strict.
const TRIAL: Sprt = Sprt { elo0: 0.0, elo1: 20.0, alpha: 0.1, beta: 0.1 };

impl Planned for EvolveQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        check(self).and(check_edition(self.edition))?;
        planning.past.list_blobs().map_err(Failure::fault)?;
        // A check of a step reads the state before it.
        let keeps_states = planning.verify;
        let studied = if keeps_states {
            0
        } else {
            rounds_studied(self, planning.past).map_err(Failure::fault)?
        };
        Ok(Box::new(Evolution::new(self, studied, keeps_states)))
    }
}

/// How many rounds have their candidate in the store, and so need the states of their studies no more.
fn rounds_studied(question: &EvolveQuestion, past: &dyn Past) -> Result<usize, BlobError> {
    let mut rehearsal = Evolution::new(question, 0, false);
    while let Some((&index, (_, unit))) = rehearsal.open.first_key_value()
        && let Some(answer) = past.answer(unit)
    {
        rehearsal.absorb(index, &answer);
    }
    for (studied, round) in rehearsal.rounds.iter().enumerate() {
        match BlobName::from_bytes(&round.candidate) {
            Ok(candidate) if past.has_intact_blob(candidate)? => {}
            Ok(_) | Err(Invalid(_)) => return Ok(studied),
        }
    }
    Ok(rehearsal.rounds.len())
}

/// The games of one unit of practice.
#[derive(Clone, Copy)]
struct Parcel {
    blob: BlobName,
    positions: u64,
}

struct Evolution {
    question: EvolveQuestion,
    /// As [`rounds_studied`] has found at the start.
    studied_before: usize,
    keeps_states: bool,
    champion: Guide,
    /// The latest candidate. One that has lost its trial has still learnt the most.
    pupil: Guide,
    /// The last is under way, unless all have ended.
    rounds: Vec<Round>,
    /// For each round, by the number of their first game.
    parcels: Vec<BTreeMap<u32, Parcel>>,
    /// The games for each step of the study that is not yet asked for.
    steps: VecDeque<Vec<Parcel>>,
    states: Vec<BlobName>,
    /// By the number of their first pair, the results that wait for earlier ones.
    early: BTreeMap<u32, Vec<u32>>,
    /// Each with the number of its first game or pair.
    open: BTreeMap<u32, (u32, Unit)>,
    agenda: Agenda,
}

/// The numbers of `games` in units that take a few seconds, at so many `nodes` a move.
fn in_units(games: u32, nodes: u64) -> impl Iterator<Item = Range<u32>> {
    let size =
        ((NODES_PER_UNIT / nodes) as u32).clamp(1, MOST_GAMES).min(games.div_ceil(LEAST_UNITS));
    (0..games).step_by(size as usize).map(move |first| first..games.min(first + size))
}

impl Evolution {
    fn new(question: &EvolveQuestion, studied_before: usize, keeps_states: bool) -> Evolution {
        let champion = Guide { version: question.version.clone(), blob: Vec::new() };
        let mut evolution = Evolution {
            question: question.clone(),
            studied_before,
            keeps_states,
            pupil: champion.clone(),
            champion,
            rounds: Vec::new(),
            parcels: Vec::new(),
            steps: VecDeque::new(),
            states: Vec::new(),
            early: BTreeMap::new(),
            open: BTreeMap::new(),
            agenda: Agenda::default(),
        };
        evolution.begin_round();
        evolution
    }

    fn round(&mut self) -> &mut Round {
        self.rounds.last_mut().expect("the first round begins with the plan")
    }

    fn seed_for(&self, stage: Stage) -> u64 {
        mixed([self.question.seed, self.rounds.len() as u64, stage as u64])
    }

    fn ask(&mut self, first: u32, unit: impl Into<Unit>) {
        self.open.insert(self.agenda.unit_count, (first, unit.into()));
        self.agenda.unit_count += 1;
    }

    fn begin_round(&mut self) {
        self.rounds.push(Round { pairs: vec![0; 5], ..Round::default() });
        self.parcels.push(BTreeMap::new());
        let EvolveQuestion { edition, games, nodes, .. } = self.question;
        let seed = self.seed_for(Stage::Playing);
        for games in in_units(games, nodes) {
            let (first, games, guide) =
                (games.start, games.len() as u32, Some(self.champion.clone()));
            self.ask(first, PracticeUnit { edition, guide, nodes, seed, first, games });
        }
    }

    fn absorb_games(&mut self, first: u32, games: u32, parcel: Parcel) {
        self.round().games += games;
        self.round().positions += parcel.positions;
        self.parcels[self.rounds.len() - 1].insert(first, parcel);
        if self.open.is_empty() {
            self.begin_study();
        }
    }

    /// Each epoch goes through the parcels in an order of its own, and a step mixes those that it has.
    fn begin_study(&mut self) {
        let recent = self.parcels.iter().rev().take(self.question.window as usize);
        let mut parcels = Vec::from_iter(recent.flat_map(BTreeMap::values).copied());
        let positions: u64 = parcels.iter().map(|parcel| parcel.positions).sum();
        let steps = positions.div_ceil(POSITIONS_PER_STEP).max(1) as usize;
        let size = parcels.len().div_ceil(steps).min(MOST_BLOBS_STUDIED);
        let mut random = fastrand::Rng::with_seed(self.seed_for(Stage::Studying));
        for _ in 0..self.question.epochs {
            random.shuffle(&mut parcels);
            self.steps.extend(parcels.chunks(size).map(Vec::from));
        }
        self.round().set_stage(Stage::Studying);
        self.round().steps = self.steps.len() as u32;
        self.ask_for_step(StudyUnit {
            from: Some(self.pupil.clone()),
            positions: positions * u64::from(self.question.epochs),
            rate: self.question.rate,
            ..StudyUnit::default()
        });
    }

    /// `unit` has what the step starts from.
    fn ask_for_step(&mut self, unit: StudyUnit) {
        let games = self.steps.pop_front().into_iter().flatten();
        let unit = StudyUnit {
            edition: self.question.edition,
            seed: mixed([self.seed_for(Stage::Studying), self.steps.len() as u64]),
            games: games.flat_map(|parcel| parcel.blob.to_bytes()).collect(),
            is_last: self.steps.is_empty(),
            ..unit
        };
        self.ask(0, unit);
    }

    fn absorb_step(&mut self, blob: BlobName) {
        self.round().steps_done += 1;
        if !self.steps.is_empty() {
            self.states.push(blob);
            return self.ask_for_step(StudyUnit { state: blob.to_bytes(), ..StudyUnit::default() });
        }
        if !self.keeps_states {
            self.agenda.released.append(&mut self.states);
        }
        self.pupil = Guide { version: String::new(), blob: blob.to_bytes() };
        self.round().candidate = blob.to_bytes();
        self.round().set_stage(Stage::Trying);
        let EvolveQuestion { edition, trial_pairs, trial_nodes: nodes, .. } = self.question;
        let seed = self.seed_for(Stage::Trying);
        for pairs in in_units(trial_pairs, 2 * nodes) {
            let (first, pairs) = (pairs.start, pairs.len() as u32);
            let (candidate, champion) = (Some(self.pupil.clone()), Some(self.champion.clone()));
            self.ask(first, TrialUnit { edition, candidate, champion, nodes, seed, first, pairs });
        }
    }

    /// Pairs count in their order, as in a match. A trial that runs out of them goes by the score.
    fn absorb_pairs(&mut self, first: u32, half_points: Vec<u32>) {
        self.early.insert(first, half_points);
        while let counted = self.round().pairs.iter().sum()
            && let Some(half_points) = self.early.remove(&counted)
        {
            half_points.into_iter().for_each(|halves| self.round().pairs[halves as usize] += 1);
            let pairs = trial_pairs(self.round());
            let is_over = self.open.is_empty() && self.early.is_empty();
            if let Some(is_better) = TRIAL.verdict(&pairs).or(is_over.then(|| pairs.score() > 0.5))
            {
                return self.end_round(is_better);
            }
        }
    }

    fn end_round(&mut self, is_better: bool) {
        self.agenda.dropped.extend(std::mem::take(&mut self.open).into_keys());
        self.early.clear();
        self.round().set_stage(if is_better { Stage::Promoted } else { Stage::Rejected });
        if is_better {
            self.champion = self.pupil.clone();
        }
        self.agenda.has_ended = self.rounds.len() == self.question.rounds as usize;
        if !self.agenda.has_ended {
            self.begin_round();
        }
    }

    fn so_far(&self) -> EvolveOutcome {
        EvolveOutcome { rounds: self.rounds.clone(), champion: Some(self.champion.clone()) }
    }
}

impl Plan for Evolution {
    fn agenda(&mut self) -> Agenda {
        let dropped = std::mem::take(&mut self.agenda.dropped);
        Agenda { dropped, released: std::mem::take(&mut self.agenda.released), ..self.agenda }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(self.open.get(&index)?.1.clone())
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        self.open.get(&index)?;
        let stage = self.rounds.last()?.stage();
        let is_state = stage == Stage::Studying && !self.steps.is_empty();
        let needs_blob = !is_state || self.rounds.len() > self.studied_before;
        // A trial's later pairs may prove needless.
        let rank = if stage == Stage::Trying { index.to_be_bytes().into() } else { Vec::new() };
        let demand = Demand { rank, ..Demand::by(Method::Training) };
        Some(Handling { needs_blob, ..Handling::awaited(demand) })
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some((first, unit)) = self.open.remove(&index) else { return };
        if self.round().stage() == Stage::Trying {
            let Some(results) = checked(answer_as::<TrialResults>(answer)) else { return };
            return self.absorb_pairs(first, results.half_points.clone());
        }
        let Some((blob, written)) = checked(written(answer)) else { return };
        match qfarm_proto::Sum::arm::<PracticeUnit>(&unit) {
            Some(unit) => {
                self.absorb_games(first, unit.games, Parcel { blob, positions: written.positions })
            }
            None => self.absorb_step(blob),
        }
    }

    fn blobs(&self) -> Vec<BlobName> {
        let games = self.parcels.iter().flat_map(BTreeMap::values).map(|parcel| parcel.blob);
        let candidates =
            self.rounds.iter().flat_map(|round| BlobName::from_bytes(&round.candidate));
        games.chain(candidates).chain(self.states.iter().copied()).collect()
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let so_far = self.so_far();
        // Playing is nearly all of the time. One more step for each round stands for the rest.
        let played: u64 = so_far.rounds.iter().map(|round| u64::from(round.games)).sum();
        let whole = u64::from(self.question.rounds) * (u64::from(self.question.games) + 1);
        let parcels: usize = self.parcels.iter().map(BTreeMap::len).sum();
        Progress {
            steps: Share { part: played + u64::from(rounds_done(&so_far)), whole },
            bytes: parcels * size_of::<Parcel>() + self.open.len() * size_of::<Unit>(),
            so_far: Some(so_far.into()),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(self.so_far().into())
    }
}
