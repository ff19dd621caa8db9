//! The ways in which a layer's walls can have come from the two hands, and the tables that these need.

use std::ops::Range;

/// The walls that the attacker and the defender hold at the root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Hands {
    pub(super) attacker: usize,
    pub(super) defender: usize,
}

impl Hands {
    /// A *split* is how many of the layer's walls the attacker has placed.
    pub(super) fn splits(self, layer: usize) -> Range<usize> {
        layer.saturating_sub(self.defender)..layer.min(self.attacker) + 1
    }

    /// The shape of a record in `layer`, if another layer follows it.
    pub(super) fn shape(self, layer: usize) -> Shape {
        let Range { start, end } = self.splits(layer);
        Shape {
            wins: start..end.min(self.attacker),
            escapes: (layer + 1).saturating_sub(self.defender)..end,
        }
    }
}

/// A layout's *record* is what its children have told it. For each split in which the attacker has a
/// wall, a table of *wins* has the states in which some wall wins. For each in which the defender has
/// one, a table of *escapes* has those in which some wall does not lose. The first halves of all these
/// tables come first, and then the second halves.
#[derive(Clone, Default)]
pub(super) struct Shape {
    wins: Range<usize>,
    escapes: Range<usize>,
}

impl Shape {
    pub(super) fn tables(&self) -> usize {
        self.wins.len() + self.escapes.len()
    }

    /// The place among the tables of a split's wins.
    pub(super) fn wins(&self, split: usize) -> Option<usize> {
        self.wins.contains(&split).then(|| split - self.wins.start)
    }

    pub(super) fn escapes(&self, split: usize) -> Option<usize> {
        self.escapes.contains(&split).then(|| self.wins.len() + split - self.escapes.start)
    }
}
