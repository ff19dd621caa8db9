use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use qfarm_engine::solve::{Inquiry, Notice, Prover, Retrograde, Value};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{Answer, Bounds, ProofUnit, RetrogradeUnit, Task, Values};
use qfarm_proto::{mebibytes_up, words};

use crate::Settings;
use crate::tables::Tables;

/// Even a worker that is to use no memory can spare this.
const SPARE_MEMORY: usize = 16 << 20;
const COLD_TABLE: usize = 1 << 18;

pub(crate) struct Solver {
    memory: usize,
    instructions: InstructionSet,
    scratch: Option<PathBuf>,
}

impl Solver {
    pub(crate) fn new(settings: &Settings) -> Solver {
        let &Settings { memory, instructions, ref scratch, .. } = settings;
        Solver { memory, instructions, scratch: scratch.clone() }
    }

    pub(crate) fn retrograde(
        &self,
        unit: &RetrogradeUnit,
        task: &Task,
        tables: &Tables,
        control: &Control,
    ) -> Result<Answer, String> {
        let (position, began) = (unit.position().map_err(|why| why.0)?, Instant::now());
        let needed = Retrograde::forecast(&position).memory;
        if needed > self.memory.max(SPARE_MEMORY) as u64 {
            return Err(format!("it needs {}, which this worker lacks", mebibytes_up(needed)));
        }
        let is_long = task.memory > 0;
        let _loan = is_long.then(|| tables.lend(needed as usize));
        let mut retrograde = Retrograde::new(self.instructions);
        retrograde.audits = unit.audit;
        retrograde.scratch = self.scratch.clone().filter(|_| is_long);

        let mut has_complained = false;
        let solution = retrograde.solve(&position, control, |notice| match notice {
            Notice::Resumed(path, share) => tracing::info!(
                target: crate::NEWS,
                "resuming at {:.0}% from the checkpoint {}",
                100.0 * share,
                path.display()
            ),
            Notice::Damaged(path) => {
                tracing::warn!("the checkpoint {} is damaged; starting anew", path.display());
            }
            Notice::NotSaved(path, why) if !std::mem::replace(&mut has_complained, true) => {
                tracing::warn!("cannot write the checkpoint {}: {why}; solving on", path.display());
            }
            _ => {}
        });
        let solution = solution.map_err(|why| why.to_string())?;
        let valued =
            |wanted| words(solution.moves.iter().filter(|it| it.1 == wanted).map(|it| it.0));
        let [wins, draws, losses] = [Value::Win, Value::Draw, Value::Loss].map(valued);
        let (audited, busy_us) = (solution.audited, began.elapsed().as_micros() as u64);
        Ok(Values { wins, draws, losses, audited, busy_us }.into())
    }

    pub(crate) fn proof(
        &self,
        unit: &ProofUnit,
        task: &Task,
        tables: &Tables,
        control: &Control,
    ) -> Result<Answer, String> {
        let (position, attacker, moves) = unit.checked().map_err(|why| why.0)?;
        let &ProofUnit { plies, budget, second_way: is_second_way, .. } = unit;
        let inquiry = Inquiry { position, attacker, plies, moves, budget, is_second_way };
        let cold = || Prover::new(COLD_TABLE, self.instructions).map(Arc::new);
        let prover = if task.cold { cold() } else { tables.prover() };
        let (prover, began) = (prover.map_err(|why| why.to_string())?, Instant::now());
        let reply = prover.answer(&inquiry, control).map_err(|why| why.to_string())?;
        let busy_us = began.elapsed().as_micros() as u64;
        Ok(Bounds { plies: reply.plies, hint: words(reply.hint), nodes: reply.nodes, busy_us }
            .into())
    }
}
