//! Fitting a network to lessons, by AdamW.

mod lessons;
mod pass;

use std::ops::Add;

use fastrand::Rng;
use rayon::prelude::*;

pub use self::lessons::Lesson;
use super::detours::Detours;
use super::features::{COUNTING_GROUPS, PAWN_STARTS};
use super::weights::{NUMBERS, POLICY, SUMS, VALUE_HIDDEN, WEIGHT_LIMIT, scale_of};
use super::{Network, Shape, first_shape};
use crate::InstructionSet;
use crate::dispatch::dispatch_vector;
use crate::terrain::Terrain;

/// A step is taken for so many lessons, which are studied in so many shares. Neither depends on the
/// threads, and so the network does not.
const BATCH: usize = 4096;
const SHARES: usize = 4;
/// How much of the mean gradient and of its mean square is kept at each step.
const MEAN_KEPT: f32 = 0.9;
const SQUARE_KEPT: f32 = 0.995;
const WEIGHT_DECAY: f32 = 0.1;
/// The rate rises over so many steps, and then falls evenly to nothing.
const WARM_UP: f32 = 50.0;

/// How far a network is from some lessons.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Loss {
    lessons: u64,
    score: f64,
    moves: u64,
    hits: u64,
    policy: f64,
}

impl Loss {
    /// The root of the mean squared error in the chance of winning.
    pub fn score_error(&self) -> f64 {
        (self.score / self.lessons.max(1) as f64).sqrt()
    }

    /// The mean of minus the natural logarithm of the best move's probability.
    pub fn move_surprise(&self) -> f64 {
        self.policy / self.moves.max(1) as f64
    }

    /// How often the policy's first move is the best, from 0 to 1.
    pub fn move_hits(&self) -> f64 {
        self.hits as f64 / self.moves.max(1) as f64
    }
}

impl Add for Loss {
    type Output = Loss;

    fn add(self, other: Loss) -> Loss {
        Loss {
            lessons: self.lessons + other.lessons,
            score: self.score + other.score,
            moves: self.moves + other.moves,
            hits: self.hits + other.hits,
            policy: self.policy + other.policy,
        }
    }
}

/// A network that is being trained. The same lessons and seed give the same network.
pub struct Training {
    numbers: Vec<f32>,
    /// Of each number's gradient: its mean, and its mean square.
    moments: [Vec<f32>; 2],
    gradients: [Vec<f32>; SHARES],
    random: Rng,
    instructions: InstructionSet,
    steps: i32,
    /// The greatest rate of learning.
    rate: f32,
    /// How many lessons it has studied, and how many it will.
    studied: (u64, u64),
}

impl Training {
    /// Starts from a network, or else from chance, to study so many `lessons` in all: their number
    /// times the epochs. `rate` is the greatest rate of learning, such as 0.003.
    pub fn new(
        from: Option<&Network>,
        lessons: u64,
        rate: f32,
        seed: u64,
        instructions: InstructionSet,
    ) -> Training {
        let mut random = Rng::with_seed(seed);
        let as_floats = |numbers: &[i16]| {
            let numbers = numbers.iter().enumerate();
            numbers.map(|(index, &number)| f32::from(number) / scale_of(index)).collect()
        };
        let numbers = match from.map(|network| (network.shape(), &network.0.numbers)) {
            Some((Shape::First, numbers)) => as_floats(&first_shape::renewed(numbers)),
            Some((Shape::Second, numbers)) => as_floats(numbers),
            None => untrained(&mut random),
        };
        Training {
            numbers,
            moments: std::array::from_fn(|_| vec![0.0; NUMBERS]),
            gradients: std::array::from_fn(|_| vec![0.0; NUMBERS]),
            random,
            instructions,
            steps: 0,
            rate,
            studied: (0, lessons.max(1)),
        }
    }

    /// All that it has learnt and has yet to, for [`resume`](Training::resume).
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        let counters = [self.random.get_seed(), self.steps as u64, self.studied.0, self.studied.1];
        let floats = self.numbers.iter().chain(self.moments.iter().flatten()).chain([&self.rate]);
        let counters = counters.into_iter().flat_map(u64::to_le_bytes);
        counters.chain(floats.flat_map(|float| float.to_le_bytes())).collect()
    }

    /// `None` unless `bytes` are from [`to_bytes`](Training::to_bytes).
    #[doc(hidden)]
    pub fn resume(bytes: &[u8], instructions: InstructionSet) -> Option<Training> {
        let (counters, floats) = bytes.split_first_chunk::<32>()?;
        let [seed, steps, studied, all] =
            [0, 1, 2, 3].map(|at| u64::from_le_bytes(counters.as_chunks().0[at]));
        let floats = Vec::from_iter(floats.as_chunks().0.iter().copied().map(f32::from_le_bytes));
        let ([numbers, means, squares], &[rate]) = floats.as_chunks::<NUMBERS>() else {
            return None;
        };
        Some(Training {
            numbers: numbers.to_vec(),
            moments: [means.to_vec(), squares.to_vec()],
            gradients: std::array::from_fn(|_| vec![0.0; NUMBERS]),
            random: Rng::with_seed(seed),
            instructions,
            steps: steps.try_into().ok()?,
            rate,
            studied: (studied, all),
        })
    }

    /// Shuffles `lessons` and studies each once, on the current rayon pool.
    pub fn epoch(&mut self, lessons: &mut [Lesson]) -> Loss {
        self.random.shuffle(lessons);
        let mut loss = Loss::default();
        for batch in lessons.chunks(BATCH) {
            let (numbers, instructions) = (&self.numbers, self.instructions);
            let shares = self.gradients.par_iter_mut().zip(batch.par_chunks(BATCH / SHARES));
            let losses: Vec<Loss> = shares
                .map(|(gradient, share)| study(numbers, share, Some(gradient), instructions))
                .collect();
            loss = losses.into_iter().fold(loss, Loss::add);
            self.step(batch.len());
        }
        loss
    }

    /// The loss on `lessons`, which it does not learn from.
    pub fn loss(&self, lessons: &[Lesson]) -> Loss {
        let shares = lessons.par_chunks(BATCH);
        let losses: Vec<Loss> =
            shares.map(|share| study(&self.numbers, share, None, self.instructions)).collect();
        losses.into_iter().fold(Loss::default(), Loss::add)
    }

    /// The network as it is now, rounded to integers.
    pub fn network(&self) -> Network {
        let rounded = |(index, number): (usize, &f32)| (number * scale_of(index)).round() as i16;
        Network::of(Shape::LATEST, self.numbers.iter().enumerate().map(rounded).collect())
    }

    fn step(&mut self, lessons: usize) {
        self.steps = self.steps.saturating_add(1);
        let left = (1.0 - self.studied.0 as f64 / self.studied.1 as f64).max(0.0) as f32;
        let rate = self.rate * left * (self.steps as f32 / WARM_UP).min(1.0);
        self.studied.0 += lessons as u64;
        let unbiased =
            (1.0 - SQUARE_KEPT.powi(self.steps)).sqrt() / (1.0 - MEAN_KEPT.powi(self.steps));
        let [sum, others @ ..] = &mut self.gradients;
        for other in others {
            sum.iter_mut().zip(other).for_each(|(sum, share)| *sum += std::mem::take(share));
        }
        let [means, squares] = &mut self.moments;
        for (((number, sum), mean), square) in
            self.numbers.iter_mut().zip(sum).zip(means).zip(squares)
        {
            // The slight push keeps the moments of an unused row from becoming denormal, which is slow.
            let gradient = std::mem::take(sum) + 1e-12;
            *mean = MEAN_KEPT * *mean + (1.0 - MEAN_KEPT) * gradient;
            *square = SQUARE_KEPT * *square + (1.0 - SQUARE_KEPT) * gradient * gradient;
            let change = unbiased * *mean / (square.sqrt() + 1e-4) + WEIGHT_DECAY * *number;
            *number = (*number - rate * change).clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT);
        }
    }
}

fn study(
    numbers: &[f32],
    lessons: &[Lesson],
    mut gradient: Option<&mut [f32]>,
    instructions: InstructionSet,
) -> Loss {
    dispatch_vector!(instructions, simd => {
        let (mut loss, mut layers, mut detours) = (Loss::default(), [0; _], Detours::NONE);
        for lesson in lessons {
            let terrain = Terrain::new(&lesson.position, &mut layers);
            detours.find(simd, &lesson.position, &terrain);
            loss = loss + pass::study(numbers, lesson, &terrain, &detours, gradient.as_deref_mut());
        }
        loss
    })
}

fn untrained(random: &mut Rng) -> Vec<f32> {
    let mut within = |limit: f32| limit * (2.0 * random.f32() - 1.0);
    let mut numbers: Vec<f32> = (0..NUMBERS)
        .map(|index| match index {
            // Slightly above 0, so that most products start alive.
            ..VALUE_HIDDEN => 0.006 + within(0.03),
            VALUE_HIDDEN..POLICY => within(0.2),
            _ => within(0.15),
        })
        .collect();
    // The rows of a count start on a line, so that rare counts begin near their neighbours.
    let groups =
        PAWN_STARTS.map(|starts| COUNTING_GROUPS.map(|group| starts[group]..starts[group + 1]));
    for group in groups.into_iter().flatten() {
        let rows = &mut numbers[group.start * SUMS..group.end * SUMS];
        for sum in 0..SUMS {
            let slope = within(0.5) / group.len() as f32;
            for (count, row) in rows.chunks_exact_mut(SUMS).enumerate() {
                row[sum] = slope * (count as f32 - group.len() as f32 / 3.0);
            }
        }
    }
    numbers
}
