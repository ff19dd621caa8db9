//! Kept tables: the first layers of a solve. A position before the last of them is read from the layer
//! after it, and a later one is solved afresh, which is quick.

use qfarm_blobs::{BlobName, Blobs};
use qfarm_engine::search::Score;
use qfarm_engine::solve::shards::{Layers, Probe, covering_view};
use qfarm_engine::solve::{Retrograde, Solution, Value};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{
    AnalysisLine, BookMove, Job, JobState, KeptTables, LookupReply, StoredPass, Tables,
};
use qfarm_proto::{Invalid, position_of};
use qfarm_rules::{ByPlayer, Move, Player, Position};

use super::stored::{Stored, blobs_in_index};
use super::unit::check_edition;
use crate::ComputeError;
use crate::positions::unfinished;
use crate::solving::solutions_of;

/// What the key of every question that keeps tables begins with.
pub const KEY_LETTER: u8 = b'k';
/// Tables whose later positions need more are not as a solve keeps them.
const MOST_BYTES_AFRESH: u64 = 1 << 30;
/// The winner makes progress, so a longer line is a fault.
const LONGEST_LINE: usize = 2000;

/// The tables of a job that is done.
pub fn kept_by(job: &Job) -> Option<KeptTables> {
    let solution =
        solutions_of(job).filter(|_| job.state() == JobState::Done)?.solutions.first()?;
    Some(KeptTables {
        job: job.id,
        tables: Some(solution.tables.clone()?),
        winner: solution.winner,
    })
}

/// The first of `all` that has `position`.
pub fn find<'k>(all: &'k [KeptTables], position: &Position) -> Option<(&'k KeptTables, Table)> {
    all.iter().find_map(|kept| {
        let table = Table::of(kept.tables.as_ref()?).ok()?;
        table.has(position).then_some((kept, table))
    })
}

/// [`Tables`] that are well formed.
pub struct Table {
    root: Position,
    /// For each pass, its layers from the first on.
    passes: Vec<Vec<Stored>>,
}

impl Table {
    /// It reads no blob.
    pub fn of(tables: &Tables) -> Result<Table, Invalid> {
        check_edition(tables.edition)?;
        let root = unfinished(position_of(&tables.board, &tables.fen)?)?;
        let layers = |pass: &StoredPass| pass.layers.iter().map(Stored::of).collect();
        let passes: Vec<Vec<Stored>> =
            tables.passes.iter().map(layers).collect::<Result<_, _>>()?;
        let is_whole = passes.len() == Layers::roots(&root).len()
            && passes.iter().all(|layers| layers.len() == passes[0].len());
        is_whole
            .then_some(Table { root, passes })
            .ok_or_else(|| Invalid::because("the tables lack a pass"))
    }

    /// The position that was solved.
    pub fn root(&self) -> Position {
        self.root
    }

    /// Whether the game goes on at `position`, and its walls and hands can follow from the root's.
    pub fn has(&self, position: &Position) -> bool {
        position.winner().is_none() && covering_view(&self.root, position).is_some()
    }

    /// All of its own, but for the shards of an index that cannot be read.
    pub fn blobs(&self, blobs: &Blobs) -> Vec<BlobName> {
        let of_layer = |layer: &Stored| {
            blobs_in_index(layer.index, blobs, &|| true).into_iter().flatten().chain([layer.index])
        };
        self.passes.iter().flatten().flat_map(of_layer).collect()
    }

    /// The score of each move of a position that it has, best first.
    pub fn scores(
        &self,
        position: &Position,
        blobs: &Blobs,
    ) -> Result<Vec<(Move, Score)>, ComputeError> {
        let control = Control::new();
        let solution =
            Lookups::new(self, blobs, InstructionSet::best(), &control).solve(position, false)?;
        Ok(scores_of(position, &solution))
    }

    /// What `lookup` says of such a position.
    pub fn look_up(&self, position: &Position, blobs: &Blobs) -> Result<LookupReply, ComputeError> {
        let scores = self.scores(position, blobs)?;
        let known = |&(mv, score): &(Move, Score)| {
            let variation = mv.to_string();
            let line = AnalysisLine {
                variation,
                score: score.value(),
                proven: true,
                ..AnalysisLine::default()
            };
            BookMove { line: Some(line), ..BookMove::default() }
        };
        let moves = scores.iter().map(known).collect();
        Ok(LookupReply {
            moves,
            proven: true,
            score: scores[0].1.value(),
            ..LookupReply::default()
        })
    }
}

/// A table, with what it takes to read it. Fresh solves run on the current rayon pool.
pub(super) struct Lookups<'a> {
    table: &'a Table,
    /// Of each pass.
    layers: Vec<Layers>,
    blobs: &'a Blobs,
    instructions: InstructionSet,
    control: &'a Control,
}

impl<'a> Lookups<'a> {
    pub(super) fn new(
        table: &'a Table,
        blobs: &'a Blobs,
        instructions: InstructionSet,
        control: &'a Control,
    ) -> Lookups<'a> {
        let layers = Layers::roots(&table.root).iter().map(Layers::new).collect();
        Lookups { table, layers, blobs, instructions, control }
    }

    /// The value of each move of a position that the table [has](Table::has). Stored layers have had their
    /// audit, and a fresh solve gets one if it `audits`.
    pub(super) fn solve(
        &self,
        position: &Position,
        audits: bool,
    ) -> Result<Solution, ComputeError> {
        let view =
            covering_view(&self.table.root, position).ok_or("the tables lack the position")?;
        let layer = view.walls().len() - self.table.root.walls().len();
        if layer >= self.table.passes[0].len() || !self.layers[0].stored().contains(&(layer + 1)) {
            if Retrograde::forecast(position).memory > MOST_BYTES_AFRESH {
                return Err("the tables lack a layer".into());
            }
            let mut retrograde = Retrograde::new(self.instructions);
            retrograde.audits = audits;
            return Ok(retrograde.solve(position, self.control, |_| {})?);
        }
        let probe = |player: Player| -> Result<Probe<'_>, ComputeError> {
            let pass = (player as usize).min(self.layers.len() - 1);
            let children = &self.table.passes[pass][layer];
            let mut probe = Probe::new(&self.layers[pass], &view, player, children.block_ranks)?;
            children.feed(&mut probe, self.blobs, &|| self.control.proceed())?;
            Ok(probe)
        };
        let mut solution =
            Probe::solution(ByPlayer::new(probe(Player::One)?, probe(Player::Two)?))?;
        for (mv, _) in solution.moves.iter_mut().filter(|_| view != *position) {
            *mv = mv.mirrored(position.board());
        }
        Ok(solution)
    }

    /// A winning line to the end from a position with that `solution`. A draw has none.
    pub(super) fn line(
        &self,
        mut position: Position,
        mut solution: Solution,
    ) -> Result<Vec<Move>, ComputeError> {
        let mut line = Vec::new();
        while let (best, Value::Win | Value::Loss) = solution.moves[0] {
            line.push(best);
            position.make(best);
            if position.winner().is_some() {
                break;
            } else if line.len() == LONGEST_LINE {
                return Err("the tables' winning line goes round in a circle".into());
            }
            solution = self.solve(&position, false)?;
        }
        Ok(line)
    }
}

/// Best first. A solve knows no distance, but for a move that ends the game.
pub fn scores_of(position: &Position, solution: &Solution) -> Vec<(Move, Score)> {
    let score = |mv: Move, value: Value| match value {
        Value::Win if position.after(mv).winner().is_some() => Score::win_in(1),
        Value::Win => Score::WON,
        Value::Draw => Score::default(),
        Value::Loss => -Score::WON,
    };
    solution.moves.iter().map(|&(mv, value)| (mv, score(mv, value))).collect()
}
