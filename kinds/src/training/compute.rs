use prost::Message;
use qfarm_blobs::{BlobName, Blobs, Draft, Patience, Want};
use qfarm_engine::network::{Lesson, Network, Training};
use qfarm_engine::play::{self, Contestant, Ending, Limits, Openings, SelfPlay, Style, Thinker};
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{
    Answer, Guide, PracticeUnit, ScoredGames, StudyUnit, TrialResults, TrialUnit, Written,
};
use qfarm_rules::{ByPlayer, Player, Position};

use super::unit::{blobs_of, check_edition};
use crate::blobs::write;
use crate::games::{game_to_study, self_play_games};
use crate::{Assignment, CheckUnit, Compute, ComputeError, UnitKind};

const CANCELLED: &str = "the training was cancelled";
const PIECE_BYTES: usize = 1 << 20;
/// A trial's games must not depend on a worker's memory.
const TRIAL_TABLE_BYTES: usize = 2 << 20;
const TRIAL_PLIES: usize = 200;
/// So many positions are studied between two looks at the control. It is a whole number of batches.
const POSITIONS_PER_LOT: usize = 1 << 15;

/// Each blob's pieces after its label, joined.
fn read(
    names: &[BlobName],
    blobs: &Blobs,
    patience: Patience<'_>,
) -> Result<Vec<Vec<u8>>, ComputeError> {
    let want = |&name: &BlobName| Want { name, pieces: (1..name.pieces()).collect() };
    let mut contents = vec![Vec::new(); names.len()];
    blobs.read(&Vec::from_iter(names.iter().map(want)), patience, &mut |at, _, piece| {
        contents[at].extend(piece);
        Ok::<(), ComputeError>(())
    })?;
    Ok(contents)
}

fn read_one(name: &[u8], blobs: &Blobs, patience: Patience<'_>) -> Result<Vec<u8>, ComputeError> {
    Ok(read(&[BlobName::from_bytes(name)?], blobs, patience)?.concat())
}

fn write_whole(
    unit: &dyn UnitKind,
    bytes: &[u8],
    assignment: &Assignment<'_>,
) -> Result<Written, ComputeError> {
    let mut draft = Draft::new(unit.key().as_ref());
    bytes.chunks(PIECE_BYTES).for_each(|piece| draft.push(piece));
    write(draft, assignment)
}

/// The one whose file is in the blob with that `name`.
pub fn network_in(
    name: &[u8],
    blobs: &Blobs,
    patience: Patience<'_>,
) -> Result<Network, ComputeError> {
    Ok(Network::from_bytes(&read_one(name, blobs, patience)?)?)
}

fn evaluation(
    guide: &Option<Guide>,
    assignment: &Assignment<'_>,
) -> Result<Evaluation, ComputeError> {
    let Guide { version, blob } = guide.as_ref().ok_or("the unit names no network")?;
    if blob.is_empty() {
        return Ok(assignment.workbench.networks.evaluation(version)?);
    }
    Ok(Evaluation::Network(network_in(blob, assignment.blobs, &|| assignment.control.proceed())?))
}

fn lessons_in(games: &ScoredGames) -> Result<Vec<Lesson>, ComputeError> {
    let mut lessons = Vec::new();
    for game in &games.games {
        lessons.extend(Lesson::all_of(&game_to_study(game)?));
    }
    Ok(lessons)
}

impl Compute for PracticeUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        check_edition(self.edition).and(self.check())?;
        let evaluation = evaluation(&self.guide, assignment)?;
        let rules = SelfPlay { evaluation, nodes: self.nodes, seed: self.seed };
        let games =
            self_play_games(&rules, Position::default(), self.first, self.games, assignment)?;
        let positions = lessons_in(&games)?.len() as u64;
        Ok(Written { positions, ..write_whole(self, &games.encode_to_vec(), assignment)? }.into())
    }
}

impl Compute for StudyUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, blobs, control, .. } = assignment;
        check_edition(self.edition).and(self.check())?;
        let (instructions, patience) = (workbench.equipment.instructions, &|| control.proceed());
        let mut training = if self.state.is_empty() {
            let from = match evaluation(&self.from, assignment)? {
                Evaluation::Network(network) => Some(network),
                _ => None,
            };
            Training::new(from.as_ref(), self.positions, self.rate, self.seed, instructions)
        } else {
            let state = read_one(&self.state, blobs, patience)?;
            Training::resume(&state, instructions).ok_or("the step before has left no study")?
        };
        let mut lessons = Vec::new();
        for games in read(&blobs_of(self)?, blobs, patience)? {
            lessons.extend(lessons_in(&ScoredGames::decode(&games[..])?)?);
        }
        fastrand::Rng::with_seed(self.seed).shuffle(&mut lessons);
        for lot in lessons.chunks_mut(POSITIONS_PER_LOT) {
            if !control.proceed() {
                return Err(CANCELLED.into());
            }
            training.epoch(lot);
        }
        let result = if self.is_last { training.network().to_bytes() } else { training.to_bytes() };
        Ok(write_whole(self, &result, assignment)?.into())
    }
}

impl Compute for TrialUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        check_edition(self.edition).and(self.check())?;
        let candidate = evaluation(&self.candidate, assignment)?;
        let champion = evaluation(&self.champion, assignment)?;
        let player = |is_candidate: bool| -> Box<dyn Contestant> {
            let mut style = Style::default();
            style.evaluation = Some(if is_candidate { &candidate } else { &champion }.clone());
            style.memory = TRIAL_TABLE_BYTES;
            style.instructions = assignment.workbench.equipment.instructions;
            let mut limits = Limits::default();
            limits.nodes = self.nodes;
            Box::new((Thinker::new(style), limits))
        };
        let start = Position::default();
        let mut results = TrialResults::default();
        for pair in (u64::from(self.first)..).take(self.pairs as usize) {
            let opening = Openings::lone(start, play::mixed([self.seed, pair]))?;
            let mut half_points = 0;
            for side in Player::ALL {
                let players =
                    ByPlayer::new(player(side == Player::One), player(side == Player::Two));
                let game = play::referee(start, &opening, players, TRIAL_PLIES, assignment.control);
                half_points += match game.ok_or(CANCELLED)?.ending {
                    Ending::Goal(winner) => 2 * u32::from(winner == side),
                    Ending::Cap => 1,
                    other => {
                        return Err(format!("a game of the trial has ended by {other:?}").into());
                    }
                };
            }
            results.half_points.push(half_points);
        }
        Ok(results.into())
    }
}
