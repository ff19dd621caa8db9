use qfarm_blobs::{BlobName, Draft, Want};
use qfarm_engine::solve::SolveError;
use qfarm_engine::solve::claims::{Advice, Gathering, Tract, Trail};
use qfarm_engine::solve::shards::Layers;
use qfarm_proto::pb::{Answer, ClaimsUnit, Written};

use super::unit::Task;
use super::{FIRST_EXITS, read_directories};
use crate::blobs::write;
use crate::solving::compute::prover;
use crate::{Assignment, Compute, ComputeError, UnitKind};

impl Compute for ClaimsUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let task = Task::of(self)?;
        let mut gathering = Gathering::new(task.thesis, self.layer as usize, task.keys.clone());
        let mut bytes_read = 0;
        if let Some(parents) = task.parents {
            bytes_read += gather(&mut gathering, parents, assignment)?;
        }
        let tract = gathering.finish();
        let trail = if self.by_search {
            let prover = prover(assignment)?;
            tract.follow_by_search(&prover, self.sample_one_in, assignment.control)?
        } else {
            follow_tables(self, &task, &tract, assignment, &mut bytes_read)?
        };

        let mut draft = Draft::new(self.key().as_ref());
        draft.push(&trail.directory);
        trail.exits.iter().chain(&trail.claims).for_each(|piece| draft.push(piece));
        let written = Written {
            bytes_read,
            samples: trail.samples.iter().flat_map(|key| key.to_be_bytes()).collect(),
            positions: trail.positions,
            has_exits: !trail.exits.is_empty(),
            ..write(draft, assignment)?
        };
        Ok(written.into())
    }
}

/// Reads the exits that may lead to the tract, and says how many bytes that has fetched.
fn gather(
    gathering: &mut Gathering,
    parents: BlobName,
    &Assignment { blobs, control, .. }: &Assignment<'_>,
) -> Result<u64, ComputeError> {
    let patience = &|| control.proceed();
    let mut exits = Vec::new();
    let of_directories = read_directories(parents, blobs, patience, |name, directory| {
        let places = gathering.wanted(directory)?.into_iter();
        let pieces = Vec::from_iter(places.map(|place| FIRST_EXITS + place as u32));
        exits.extend((!pieces.is_empty()).then_some(Want { name, pieces }));
        Ok::<(), ComputeError>(())
    })?;
    let of_exits = blobs.read(&exits, patience, &mut |_, _, piece| {
        Ok::<(), ComputeError>(gathering.take(piece)?)
    })?;
    Ok(of_directories + of_exits)
}

fn follow_tables(
    unit: &ClaimsUnit,
    task: &Task,
    tract: &Tract,
    &Assignment { workbench, blobs, control, .. }: &Assignment<'_>,
    bytes_read: &mut u64,
) -> Result<Trail, ComputeError> {
    let layers = Layers::new(&task.thesis.root);
    if layers.stored().contains(&(unit.layer as usize + 1)) != task.children.is_some() {
        return Err("the solve has no such layer".into());
    }
    let needed = Advice::bytes(&layers, tract);
    let _berth = workbench.room.take(needed, control).ok_or(SolveError::Cancelled)?;
    let _loan = workbench.tables.lend(needed);

    let block_ranks = task.children.map_or(1, |children| children.block_ranks);
    let mut advice = Advice::new(&layers, tract, block_ranks);
    if let Some(children) = task.children {
        *bytes_read += children.feed(&mut advice, blobs, &|| control.proceed())?;
    }
    Ok(advice.follow(workbench.equipment.instructions, unit.sample_one_in, control)?)
}
