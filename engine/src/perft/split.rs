use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use qfarm_rules::{Move, Position};

use super::{CountError, checked_sum};
use crate::Control;

/// A root expanded some plies by divide, with transpositions and mirror images merged.
///
/// The root's perft at depth `plies + d` is the sum of `weight × perft(d)` over the
/// [`positions`](Split::positions). These are canonical, and in an order that depends only on the
/// canonical root. Neighbours in it are close relatives, whose subtrees overlap most.
///
/// ```
/// use qfarm_engine::perft::Split;
/// use qfarm_rules::Position;
///
/// let mut split = Split::new(Position::default());
/// split.deepen(usize::MAX)?;
/// assert_eq!(split.positions().len(), 66);
/// assert_eq!(split.weights().iter().sum::<u128>(), 131);
/// # Ok::<(), qfarm_engine::perft::SplitError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Split {
    root: Position,
    plies: Vec<Ply>,
    positions: Vec<Position>,
    weights: Vec<u128>,
}

/// Where each move leads, from the positions of one ply to those of the next.
#[derive(Clone, Debug, Default)]
struct Ply {
    /// For each position, how many of `children` are its own.
    move_counts: Vec<u8>,
    children: Vec<u32>,
}

/// Why a [`Split`] cannot go one ply deeper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(hidden)]
pub enum SplitError {
    /// It would need about this many bytes.
    #[error("the split would need about {} MiB", .0 >> 20)]
    Memory(usize),
    /// A weight does not fit in a `u128`.
    #[error("{}", CountError::Overflow)]
    Overflow,
    /// It was stopped through its [`Control`](crate::Control).
    #[error("{}", CountError::Cancelled)]
    Cancelled,
}

/// A position, its weight, its place in the index, and the count that will come back for it.
const BYTES_PER_POSITION: usize = size_of::<Position>() + 16 + 8 + 16;

impl Split {
    /// The split of no plies: the root alone.
    pub fn new(root: Position) -> Split {
        Split { root, plies: Vec::new(), positions: vec![root.canonical()], weights: vec![1] }
    }

    /// How many plies have been expanded.
    pub fn plies(&self) -> u32 {
        self.plies.len() as u32
    }

    /// The distinct positions at the last ply.
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    /// For each of the [`positions`](Split::positions), how many lines lead to it or its image.
    pub fn weights(&self) -> &[u128] {
        &self.weights
    }

    /// About how much memory it takes, together with a count for each position.
    pub fn bytes(&self) -> usize {
        let moves: usize = self.plies.iter().map(|ply| ply.children.len()).sum();
        self.positions.len() * BYTES_PER_POSITION + moves * 4
    }

    /// Expands one more ply within about `memory` bytes in all. On an error nothing changes.
    pub fn deepen(&mut self, memory: usize) -> Result<(), SplitError> {
        self.deepen_under(&Control::new(), memory)
    }

    /// The same, but it ends with [`SplitError::Cancelled`] as soon as `control` is cancelled.
    pub fn deepen_under(&mut self, control: &Control, memory: usize) -> Result<(), SplitError> {
        let held = self.bytes();
        // Indices must fit in 32 bits.
        let memory = memory.min(u32::MAX as usize);
        let mut ply = Ply::default();
        // Growing costs more than filling. A third of the moves is about how many are distinct.
        let moves = self.positions.first().map_or(0, |first| first.legal_moves().len());
        let expected = (self.positions.len() * moves / 3).min(memory / BYTES_PER_POSITION);
        let (mut positions, mut weights) =
            (Vec::<Position>::with_capacity(expected), Vec::<u128>::with_capacity(expected));
        let mut index = HashTable::<u32>::with_capacity(expected);

        for (done, (parent, &weight)) in (1..).zip(self.positions.iter().zip(&self.weights)) {
            if !control.proceed() {
                return Err(SplitError::Cancelled);
            }
            let (moves, image) = (parent.legal_moves(), parent.mirrored());
            ply.move_counts.push(moves.len() as u8);
            for mv in moves {
                let child = parent.after(mv).min(image.after(mv.mirrored(parent.board())));
                let is_child = |&at: &u32| positions[at as usize] == child;
                let key_at = |&at: &u32| positions[at as usize].key();
                let at = match index.entry(child.key(), is_child, key_at) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(free) => {
                        let at = *free.insert(positions.len() as u32).get();
                        positions.push(child);
                        weights.push(0);
                        at
                    }
                };
                let total = &mut weights[at as usize];
                *total = total.checked_add(weight).ok_or(SplitError::Overflow)?;
                ply.children.push(at);
            }
            let added = positions.len() * BYTES_PER_POSITION + ply.children.len() * 4;
            if held + added > memory {
                let projected = (added / done + 1).saturating_mul(self.positions.len());
                return Err(SplitError::Memory(projected.saturating_add(held)));
            }
        }
        self.plies.push(ply);
        (self.positions, self.weights) = (positions, weights);
        Ok(())
    }

    /// The count under each legal move of the root, given one for each of the
    /// [`positions`](Split::positions). Empty if no ply has been expanded.
    ///
    /// # Panics
    ///
    /// If there are fewer counts than positions.
    pub fn divide(&self, counts: &[u128]) -> Result<Vec<(Move, u128)>, CountError> {
        let Some((first, deeper)) = self.plies.split_first() else {
            return Ok(Vec::new());
        };
        let mut folded: Option<Vec<u128>> = None;
        for ply in deeper.iter().rev() {
            folded = Some(ply.fold(folded.as_deref().unwrap_or(counts))?);
        }
        let counts = folded.as_deref().unwrap_or(counts);

        let canonical = self.root.canonical();
        let as_asked =
            |mv: Move| if canonical == self.root { mv } else { mv.mirrored(self.root.board()) };
        let mut lines: Vec<(Move, u128)> = (canonical.legal_moves().into_iter())
            .zip(&first.children)
            .map(|(mv, &child)| (as_asked(mv), counts[child as usize]))
            .collect();
        lines.sort_unstable();
        Ok(lines)
    }
}

impl Ply {
    /// The count of each parent, from those of the children.
    fn fold(&self, counts: &[u128]) -> Result<Vec<u128>, CountError> {
        let mut children = self.children.iter().map(|&child| counts[child as usize]);
        self.move_counts.iter().map(|&n| checked_sum(children.by_ref().take(n.into()))).collect()
    }
}
