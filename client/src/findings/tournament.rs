//! How all pairings of a match stand together.

use qfarm_kinds::games::{games_played, names_of};
use qfarm_proto::pb::Job;
use serde::Serialize;
use serde_json::{Value, json};

use super::Score;
use super::ratings::ratings;

/// A match of two engines or more.
pub struct Tournament<'a> {
    /// One for each pairing.
    pub scores: Vec<Score<'a>>,
    /// In the order of the contestants.
    pub names: Vec<String>,
}

/// One engine's row of the crosstable.
#[derive(Serialize)]
pub struct Standing {
    /// It is unlike the others.
    pub name: String,
    /// A draw is a half.
    pub points: f64,
    /// Those that are counted.
    pub games: u32,
    /// Those that it has lost by a fault.
    pub forfeits: u32,
    /// Its moves that took too long.
    pub overruns: u32,
    /// The ratings average 0.
    pub elo: f64,
    /// At 95%.
    pub elo_interval: [f64; 2],
    /// Its points against the engine of each row, if they meet.
    pub against: Vec<Option<f64>>,
}

impl Tournament<'_> {
    /// If `job` is a match that has begun.
    pub fn of(job: &Job) -> Option<Tournament<'_>> {
        let scores = Score::all_of(job)?;
        Some(Tournament { names: names_of(scores.first()?.question, job), scores })
    }

    /// Of all pairings.
    pub fn games(&self) -> u32 {
        self.scores.iter().fold(0, |games, score| games.saturating_add(games_played(score.outcome)))
    }

    /// The pairings of the engine at `place`, each with its side in that.
    pub fn sides_of(&self, place: usize) -> impl Iterator<Item = (&Score<'_>, usize)> + Clone {
        let sides = self.scores.iter().flat_map(|score| [(score, 0), (score, 1)]);
        sides.filter(move |(score, side)| score.places[*side] == place)
    }

    /// The highest rating first.
    pub fn standings(&self) -> Vec<Standing> {
        let ratings =
            ratings(self.names.len(), self.scores.iter().map(|score| (score.places, score.pairs)));
        let mut order = Vec::from_iter(0..self.names.len());
        order.sort_by(|&one, &other| ratings[other].elo.total_cmp(&ratings[one].elo));
        let standing = |&place: &usize| {
            let own = self.sides_of(place);
            let sum = |of: fn(&Score<'_>, usize) -> u32| {
                own.clone().fold(0_u32, |sum, (score, side)| sum.saturating_add(of(score, side)))
            };
            let against = |&other: &usize| {
                let (score, side) =
                    own.clone().find(|(score, side)| score.places[1 - side] == other)?;
                Some(score.points(side))
            };
            let (elo, margin) = (ratings[place].elo, ratings[place].margin);
            Standing {
                name: self.names[place].clone(),
                points: own.clone().map(|(score, side)| score.points(side)).sum(),
                games: sum(|score, _| games_played(score.outcome)),
                forfeits: sum(|score, side| score.forfeits(side)),
                overruns: sum(|score, side| score.effort(side).overruns),
                elo,
                elo_interval: [elo - margin, elo + margin],
                against: order.iter().map(against).collect(),
            }
        };
        order.iter().map(standing).collect()
    }

    /// Of two engines, it is that of their score.
    pub fn to_json(&self) -> Value {
        if let [score] = &self.scores[..] {
            return score.to_json();
        }
        let pairings = Value::from_iter(self.scores.iter().map(Score::to_json));
        json!({ "games": self.games(), "standings": self.standings(), "pairings": pairings })
    }
}
