//! Some seeded positions deep inside a count, each counted to the count's last ply by both methods.

use qfarm_engine::perft::Costs;
use qfarm_proto::pb::{Answer, Method, Outcome, Unit};
use qfarm_rules::{Move, Position};

use crate::counting::check::first_disagreement;
use crate::counting::count_unit;
use crate::{Agenda, Handling, Plan, Progress, Setback, UnitStates};

const POSITIONS: u32 = 8;
const METHODS: [Method; 2] = [Method::Tree, Method::Sets];

pub(super) struct Seeded {
    /// Each with the plies that are left.
    counts: Vec<(Position, u32)>,
    /// For each, one by each method.
    answers: Vec<Option<Answer>>,
}

/// The positions of a random line of fewer than `depth` plies, in which the game goes on.
fn line(
    root: &Position,
    depth: u32,
    has_many_steps: bool,
    random: &mut fastrand::Rng,
) -> Vec<Position> {
    let next = |position: &Position| {
        let mut moves = Vec::from_iter(position.legal_moves());
        if has_many_steps && random.bool() {
            moves.retain(|mv| matches!(mv, Move::Pawn(_)));
        }
        let mv = moves.get(random.u32(..moves.len().max(1) as u32) as usize)?;
        Some(position.after(*mv)).filter(|next| next.winner().is_none())
    };
    std::iter::successors(Some(*root), next).take(depth as usize).collect()
}

impl Seeded {
    /// They take about so many `seconds` of one core in all.
    pub(super) fn new(root: &Position, depth: u32, seconds: f64) -> Seeded {
        let mut random = fastrand::Rng::with_seed(root.stable_hash() as u64 ^ u64::from(depth));
        let is_too_long = |&(position, plies): &(Position, u32)| {
            let Costs { tree, sets, .. } = Costs::new(&position, plies);
            tree + sets > seconds / f64::from(POSITIONS)
        };
        // A typical line is nearly all walls, so every other one moves the pawns more.
        let first_affordable = |number: u32| {
            let line = line(root, depth, number % 2 == 1, &mut random);
            let counts = Vec::from_iter(line.into_iter().zip((1..=depth).rev()).skip(1));
            counts.get(counts.partition_point(is_too_long)).copied()
        };
        let counts = Vec::from_iter((0..POSITIONS).filter_map(first_affordable));
        Seeded { answers: vec![None; METHODS.len() * counts.len()], counts }
    }

    /// How many they are, and the most plies that one is counted to.
    pub(super) fn size(&self) -> (u32, u32) {
        (self.counts.len() as u32, self.counts.iter().map(|&(_, plies)| plies).max().unwrap_or(0))
    }
}

impl Plan for Seeded {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.answers.len() as u32)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let &(position, plies) = self.counts.get(index as usize / METHODS.len())?;
        Some(count_unit(METHODS[index as usize % METHODS.len()], plies, &[position.canonical()]))
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        Some(Handling::by(METHODS[index as usize % METHODS.len()]))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        self.answers[index as usize] = Some(answer.clone());
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        Progress::default()
    }

    /// It is empty, unless the methods differ.
    fn outcome(&self) -> Result<Outcome, Setback> {
        let differs = |((position, plies), answers): (&(Position, u32), &[Option<Answer>])| {
            let found = first_disagreement(answers[0].as_ref()?, answers[1].as_ref()?)?;
            Some(found.on(position, *plies))
        };
        match self.counts.iter().zip(self.answers.chunks(METHODS.len())).find_map(differs) {
            Some(difference) => Err(Setback::Disputed(Box::new(difference.into()))),
            None => Ok(Outcome::default()),
        }
    }
}
